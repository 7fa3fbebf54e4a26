"""Files, downloads, plug-ins and the event loop."""
