"""The search for cases in which NumPy or JAX is faster."""
