"""What a PDF draws: its glyphs, rules, fonts and annotations."""
