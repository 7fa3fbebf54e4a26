"""Small operations on text that several layers need."""
