"""The syntax within a catalog's string: ICU, Java's messages, plurals and placeholders."""
