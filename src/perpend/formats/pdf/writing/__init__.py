"""Takes the old text out of a page, and sets the new."""
