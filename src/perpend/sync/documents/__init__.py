"""Keeps the translation of a document, subtitles or a table current, by alignment."""
