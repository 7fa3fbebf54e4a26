"""The Python API: joins the engine, which knows no files, to sync, which knows no models."""
