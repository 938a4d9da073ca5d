"""The operations on a GPU."""
