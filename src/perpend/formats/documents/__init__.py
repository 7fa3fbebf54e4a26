"""Running text. Each module or folder is one format."""
