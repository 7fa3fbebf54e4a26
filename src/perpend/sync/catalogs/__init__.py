"""Keeps the translation of a catalog current, by its keys."""
