"""Checks a contender's results against the row's formula, evaluated in float64."""

import math

import numpy as np

from harness.arrays import Array, as_list
from harness.install import BenchError
from harness.rows import Row

# The roundings of a short formula, or of a vectorised `exp` or `tanh`, in units of epsilon.
ROUNDINGS = 8


class Reference:
    def __init__(self, row: Row, inputs: list[Array]) -> None:
        self.row = row
        self.dtype = next((a.dtype for a in inputs if a.dtype.kind in "fc"), np.dtype(np.float32))
        wide = [a.astype(np.result_type(a, float)) if a.dtype.kind in "fc" else a for a in inputs]
        results = as_list(row.reference(*wide) if row.reference else row.formula(np, *wide))
        self.count, self.results = len(results), row.canonical(*results)
        # Rounding errors add up like a random walk.
        rounding = ROUNDINGS * math.sqrt(row.terms) * float(np.finfo(self.dtype).eps)
        self.tolerance = row.tolerance or rounding

    def check(self, contender: str, results: list[Array]) -> None:
        if len(results) != self.count:
            raise BenchError(f"{self.row.name}: {contender} gave {len(results)} results")
        for got, want in zip(self.row.canonical(*results), self.results, strict=True):
            if fault := self.fault(got, want):
                raise BenchError(f"{self.row.name}: {contender} disagrees: {fault}")

    def fault(self, got: Array, want: Array) -> str | None:
        if got.shape != want.shape:
            return f"its shape is {got.shape}, not {want.shape}"
        if want.dtype.kind in "biu":
            wrong = np.count_nonzero(got != want)
            return f"{wrong} of {want.size} elements differ" if wrong else None
        if got.dtype != self.dtype:
            return f"its dtype is {got.dtype}, not {self.dtype}"
        error, limit = abs(got - want).max(), self.tolerance * abs(want).max()
        # Written so that a NaN fails.
        return None if error <= limit else f"its worst error is {error:.3g}, above {limit:.3g}"
