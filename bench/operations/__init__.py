"""Single operations and short formulas, on the CPU."""
