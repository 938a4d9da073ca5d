"""The rows of `operations` at a GPU's sizes.

A large array has 64M elements, which is five times an H100's 50 MB of L2 cache. Any more, and most
of a run would be NumPy making inputs and checking results.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from harness.arrays import (
    Array,
    Input,
    coin_flips,
    complex_normal,
    distinct,
    integers,
    normal,
    positive,
)
from harness.rows import Family, Lazy, Row
from operations import rows
from operations.rows import M

cupy, special, ndimage = map(Lazy, ["cupy", "cupyx.scipy.special", "cupyx.scipy.ndimage"])

LARGE = 64 * M
COMPILERS = ("torch.compile", "jax")
# The element-wise kernels and sums, which at a large size only the memory should hold back.
STREAMING = ("axpby", "gelu", "adagrad", "add", "exp", "sum", "sum-axis0", "sum-axis1")
VIA_CPU = "-via-cpu"

KERNELS = {row.kernel: row for family in rows.FAMILIES for row in family.rows}


def label(n: int) -> str:
    return str(n) if n % M else f"{n // M}M"


def resized(kernel: str, size: str, inputs: list[Input], **changes: Any) -> Row:
    return replace(KERNELS[kernel], name=f"{kernel}/{size}", inputs=inputs, **changes)


def vector(kernel: str, n: int, *others: Input, **changes: Any) -> Row:
    return resized(kernel, label(n), [normal(n), *others], **changes)


def matrix(kernel: str, m: int, n: int, *others: Input, **changes: Any) -> Row:
    return resized(kernel, f"{m}x{n}", [normal(m, n), *others], **changes)


def distances(a: Array, b: Array) -> Any:
    return (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T


class Rows:
    """Each family's rows, with about `shrink` times fewer elements than at full size."""

    def __init__(self, shrink: int) -> None:
        self.shrink = shrink
        self.large, self.square = LARGE // shrink, self.side(8192)

    def side(self, n: int) -> int:
        """One of two lengths that shrink together."""
        return n // math.isqrt(self.shrink)

    def copy(self) -> list[Row]:
        """The card's bandwidth. A compiler sits it out, since it might see nothing to do."""
        name, inputs = f"copy/{label(self.large)}", [normal(self.large)]
        return [
            Row(name, inputs, lambda xp, x: x.copy(), torch=lambda x: x.clone(), without=COMPILERS)
        ]

    def fused(self) -> list[Row]:
        n, points = self.large, self.side(4096)
        return [
            rows.axpby(label(n), n),
            rows.ROWS["axpby/100k"],
            vector("gelu", n),
            vector("adagrad", n, normal(n), positive(n)),
            matrix("softmax", n // 1024, 1024, cupy=lambda x: special.softmax(x, -1)),
            matrix("layer-norm", n // 1024, 1024, normal(1024), normal(1024)),
            matrix("stencil", self.square, self.square),
            resized(
                "distances", f"{points}x{points}x64", [normal(points, 64)] * 2, reference=distances
            ),
            matrix("standardize", n // 128, 128, terms=n // 128),
        ]

    def single(self) -> list[Row]:
        n = self.large
        ranks = np.arange(1, 100) * n // 100
        return [
            vector("add", n, normal(n)),
            vector("exp", n),
            vector("cumsum", n, terms=n),
            replace(
                rows.normal_random(label(n), n),
                cupy=lambda seed: cupy.random.standard_normal(n, "float32"),
                # Several times faster than `percentile`.
                canonical=lambda x: (np.sort(x)[ranks],),
            ),
        ]

    def reduce(self) -> list[Row]:
        n = self.square
        return [
            vector("sum", self.large, terms=self.large),
            matrix("sum-axis0", n, n, terms=n),
            matrix("sum-axis1", n, n, terms=n),
            matrix("var-axis0", n, n, terms=n, torch=lambda a: a.var(0, correction=0)),
            matrix("argmax-axis1", n, n),
        ]

    def matmul(self) -> list[Row]:
        batch = self.large // (64 * 64)
        return [
            *(
                rows.matmul(f"matmul/f{bits}-{n}", n, n, dtype=f"float{bits}")
                for bits in (32, 64)
                for n in map(self.side, (256, 1024, 4096))
            ),
            rows.matmul(f"batched-matmul/{batch}x64x64", batch, 64, 64, dtype="float32"),
        ]

    def layout(self) -> list[Row]:
        n = self.large // 128
        table = [normal(n, 128), integers(n // 2, below=n)]
        return [
            matrix("transpose", self.square, self.square),
            matrix("add-transpose", self.square, self.square),
            resized("take", f"{n // 2}-of-{n}x128", table),
            vector("filter", self.large, coin_flips(self.large), without=COMPILERS),
        ]

    def sort(self) -> list[Row]:
        # `distinct` can make no more than 16M values of float32.
        n = self.large // 4
        return [vector("sort", self.large), resized("argsort", label(n), [distinct(n)])]

    def signal(self) -> list[Row]:
        lanes, n = self.large // 2048, self.square
        return [
            resized("fft", f"c64-{lanes}x1024", [complex_normal(lanes, 1024)]),
            resized(
                "convolve",
                f"{n}x{n}-by-5x5",
                [normal(n, n), normal(5, 5)],
                cupy=lambda a, k: ndimage.convolve(a, k, mode="constant"),
            ),
        ]

    def layers(self) -> list[Row]:
        n, c = self.side(128), self.side(64)
        inputs = [normal(n, c, 56, 56), normal(c, c, 3, 3)]
        return [resized("conv2d", f"{n}x{c}x56x56-by-3x3", inputs, terms=c * 9, without=("cupy",))]

    def linalg(self) -> list[Row]:
        """At the CPU's size, since that is where ndweave factorises."""
        # cuSOLVER's Jacobi methods lose more digits than LAPACK's.
        return [replace(row, name=row.name + VIA_CPU, terms=512**3) for row in rows.LINALG]


def families(shrink: int) -> list[Family]:
    """Those with a target come first, in case the time runs out."""
    at = Rows(shrink)
    return [
        Family("copy", None, at.copy()),
        Family("fused", None, at.fused()),
        Family("single", None, at.single()),
        Family("reduce", None, at.reduce()),
        Family("matmul", None, at.matmul()),
        Family("small", None, rows.SMALL),
        Family("layout", None, at.layout()),
        Family("sort", None, at.sort()),
        Family("signal", None, at.signal()),
        Family("layers", None, at.layers()),
        Family("linalg", None, at.linalg()),
    ]


def streaming(shrink: int) -> list[Row]:
    """The rows that are held to the card's bandwidth. Those at the CPU's sizes are too small."""
    every = (row for family in families(shrink) for row in family.rows)
    return [row for row in every if row.kernel in STREAMING and row is not rows.ROWS.get(row.name)]
