"""Sparse matrices, against SciPy. `src/sparse.rs` has our side, and those of `sprs` and faer.

A row's first three inputs are the values, rows and columns of a square matrix, and its fourth is a dense operand.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.arrays import Array, Input, integers, normal
from harness.rows import Family, Lazy, Row

scipy_sparse, solvers = Lazy("scipy.sparse"), Lazy("scipy.sparse.linalg")

ORDER, ENTRIES = 1_000_000, 10_000_000
SIDE, STEPS = 500, 200


def matrix(values: Array, rows: Array, columns: Array, x: Array) -> Any:
    """SciPy keeps the dtype of the indices that it is given, and is quicker with 32 bits."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return scipy_sparse.csr_array((values, places), shape=(len(x), len(x)))


def row(name: str, inputs: list[Input], work: Callable[[Any, Array], Any], **options: Any) -> Row:
    """A row that times `work` on the matrix and the operand, once those are made."""
    return Row(
        name,
        inputs,
        lambda _, *arrays: work(matrix(*arrays), arrays[3]),
        numpy=work,
        prepare=lambda *arrays: [matrix(*arrays), arrays[3]],
        **options,
    )


def scattered(order: int, entries: int, *width: int, rows: Input | None = None) -> list[Input]:
    anywhere = integers(entries, below=order)
    return [
        normal(entries, dtype="float64"),
        rows or anywhere,
        anywhere,
        normal(order, *width, dtype="float64"),
    ]


def heavy_rows(rng: np.random.Generator) -> Array:
    """A third of the entries are in the first thousandth of the rows, and a tenth in the very first."""
    return (rng.random(ENTRIES) ** 6 * ORDER).astype(np.int64)


def laplacian(part: str) -> Input:
    def make(_: np.random.Generator) -> Array:
        line = scipy_sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(SIDE, SIDE))
        found: Array = getattr(scipy_sparse.kronsum(line, line).tocoo(), part)
        return found if part == "data" else found.astype(np.int64)

    return make


def some_cg_steps(a: Any, b: Array) -> Any:
    return solvers.cg(a, b, rtol=0, maxiter=STEPS)[0]


def assemble(_: Any, values: Array, rows: Array, columns: Array, x: Array) -> Any:
    return scipy_sparse.csr_array((values, (rows, columns)), shape=(len(x), len(x))).data


def square(a: Any, _: Array) -> Any:
    """Its rows are sorted, as ours are."""
    product = a @ a
    product.sort_indices()
    return product.data


GRID = [*map(laplacian, ["data", "row", "col"]), normal(SIDE * SIDE, dtype="float64")]
TARGETED = [
    row("spmv/10M", scattered(ORDER, ENTRIES), lambda a, x: a @ x, terms=30),
    # Each step magnifies the rounding of those before it.
    row("cg/500x500", GRID, some_cg_steps, tolerance=1e-9),
]
OTHERS = [
    row(
        "spmv/10M-heavy-rows",
        scattered(ORDER, ENTRIES, rows=heavy_rows),
        lambda a, x: a @ x,
        terms=ORDER,
    ),
    row("spmv-transposed/10M", scattered(ORDER, ENTRIES), lambda a, x: a.T @ x, terms=30),
    row("spmm/1M-by-64", scattered(100_000, 1_000_000, 64), lambda a, x: a @ x, terms=30),
    row("spgemm/1M", scattered(100_000, 1_000_000), square, terms=30),
    Row("from-coo/10M", scattered(ORDER, ENTRIES), assemble),
    # The Laplacian's condition number is 100,000.
    row("spsolve/500x500", GRID, lambda a, b: solvers.spsolve(a, b), tolerance=1e-9),
]
SPARSE = [*TARGETED, *OTHERS]
FAMILIES = [
    Family("products", 1.6, TARGETED, rival="numpy", floor=1.0),
    Family("others", 1.0, OTHERS, rival="numpy", floor=1.0),
]
