"""SubRip, WebVTT and ASS, and the cues that they share."""
