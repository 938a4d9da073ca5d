"""Loading large files."""
