"""Whole programs: the examples, long formulas, training and sparse matrices."""
