"""CSV, TSV and JSON Lines, by column."""
