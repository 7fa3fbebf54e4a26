"""What formats of several kinds share: parsers that keep places, passages, and splicing."""
