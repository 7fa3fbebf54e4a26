"""From glyphs, or from a scan, to paragraphs in reading order."""
