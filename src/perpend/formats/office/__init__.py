"""Word, PowerPoint, Excel and OpenDocument files, and the charts and shapes that they share."""
