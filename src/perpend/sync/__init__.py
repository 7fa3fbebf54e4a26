"""Keeps an output current with its source: lock, reconcile, write, review."""
