"""Programs' strings, by key. Each module or folder is one format."""
