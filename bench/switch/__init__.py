"""NumPy programs, with the import switched to ndweave."""
