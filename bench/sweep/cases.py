"""The sweep's cases: one formula each, written as a NumPy user would, over many sizes and layouts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.arrays import Array
from sweep.idioms import IDIOMS

M = 1 << 20
# Large enough for threads, and too large for a core's own cache.
USUAL = 2 * M


@dataclass(frozen=True)
class Case:
    group: str
    # An expression over the module `xp` and the arrays `a`, `b` and so on.
    formula: str
    shapes: tuple[tuple[int, ...], ...]
    dtypes: tuple[str, ...] = ("float32",)
    # What to call it, if the formula is too long.
    label: str = ""

    @property
    def name(self) -> str:
        shapes = " ".join("x".join(map(str, shape)) for shape in dict.fromkeys(self.shapes))
        return f"{self.label or self.formula} [{shapes}] {','.join(self.dtypes)}"

    def inputs(self) -> dict[str, Array]:
        """Values from 0.1 to 0.9, which every function takes, or integers from 1 to 9."""
        rng, arrays = np.random.default_rng(0), {}
        for k, shape in enumerate(self.shapes):
            dtype = np.dtype(self.dtypes[k % len(self.dtypes)])
            values: Array = 0.1 + 0.8 * rng.random(shape, np.float32)
            values = values + 1j * values[::-1] if dtype.kind == "c" else values
            arrays["abc"[k]] = (10 * values if dtype.kind in "iu" else values).astype(dtype)
        return arrays


def sizes() -> Iterator[Case]:
    # Each threshold of the engine has a length on either side.
    for n in 1, 17, 255, 1023, 1025, 4097, 16_385, 65_537, 262_147, M + 1, 8 * M + 1, 64 * M - 1:
        for formula in "a + b", "2 * a + b * b", "xp.exp(a)", "a.sum()", "a.max()":
            yield Case("sizes", formula, ((n,), (n,)))


def axes() -> Iterator[Case]:
    for k in 2, 3, 4, 7, 16, 33, 100:
        tall, wide = (USUAL // k, k), (k, USUAL // k)
        for formula in "a.sum(1)", "a.max(1)", "a.argmax(1)", "a.sum(0)", "a.var(1)", "a.cumsum(1)":
            yield Case("axes", formula, (tall,))
        yield Case("axes", "a.sum(0)", (wide,))
        yield Case("axes", "a * b", (tall, (k,)))
        yield Case("axes", "a * b", (tall, (tall[0], 1)))
        yield Case("axes", "xp.sort(a, axis=1)", (tall,))


def ranks() -> Iterator[Case]:
    for shape, choices in [
        ((128, 128, 128), [1, (0, 2)]),
        ((32, 64, 32, 32), [1, (0, 2, 3), (1, 3), (2, 3)]),
        ((16, 20, 24, 28, 3), [2, (0, 2, 4), (1, 3), (0, 1, 2, 3)]),
    ]:
        for axis in choices:
            for formula in "a.sum({0})", "a.max({0})", "a - a.mean({0}, keepdims=True)":
                yield Case("ranks", formula.format(axis), (shape,))
        yield Case("ranks", "a.T.copy()", (shape,))
        yield Case("ranks", "xp.moveaxis(a, 1, -1).copy()", (shape,))


def layouts() -> Iterator[Case]:
    for view in "a.T", "a[::2]", "a[:, ::2]", "a[:, ::3]", "a[::-1]", "a[:, ::-1]", "a[1:, 1:]":
        for formula in "{0} * 2", "{0} + {1}", "{0}.sum()", "{0}.sum(0)", "{0}.sum(1)":
            yield Case("layouts", formula.format(view, view.replace("a", "b")), ((1500, 1500),) * 2)
    for formula in (
        "a + b.T",
        "a + b[0]",
        "a + b[:, :1]",
        "a[0] * b[:, :1]",
        "xp.concat([a, b], axis=1)",
    ):
        yield Case("layouts", formula, ((1500, 1500),) * 2)


def dtypes() -> Iterator[Case]:
    formulas = [
        "a + b",
        "a * b",
        "a / b",
        "a < b",
        "abs(a)",
        "a.sum()",
        "a.max()",
        "a ** 2",
        "a ** 5",
    ]
    for dtype in [
        "float64",
        "float16",
        "complex64",
        "complex128",
        "int8",
        "uint8",
        "int16",
        "int32",
        "int64",
    ]:
        for formula in formulas + (["a // b", "a % 7"] if "int" in dtype else []):
            yield Case("dtypes", formula, ((USUAL,),) * 2, (dtype,))
    for pair in (
        ("float32", "float64"),
        ("int32", "float32"),
        ("uint8", "float32"),
        ("int8", "int64"),
    ):
        yield Case("dtypes", "a * b", ((USUAL,),) * 2, pair)


def functions() -> Iterator[Case]:
    names = (
        "sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh atanh"
    )
    formulas = [f"xp.{name}(a)" for name in names.split()]
    formulas += [f"xp.{name}(a, b)" for name in ("atan2", "hypot", "logaddexp", "pow")]
    formulas += ["xp.acosh(a + 1)", "a ** 3", "a ** 7", "a ** -1", "a ** -2", "a ** 0.5", "a % b"]
    for formula in formulas:
        for dtype in "float32", "float64":
            yield Case("functions", formula, ((M,),) * 2, (dtype,))


def shared() -> Iterator[Case]:
    for shape in (2048, 1024), (200_000, 10):
        for formula in [
            "(e := xp.exp(a - a.max(1, keepdims=True))) / e.sum(1, keepdims=True)",
            "(d := a - a.mean(1, keepdims=True)) / xp.sqrt((d * d).mean(1, keepdims=True) + 1e-5)",
            "(e := xp.tanh(a)).sum() + e.max() + e.min() + (e * e).mean()",
        ]:
            yield Case("shared", formula, (shape,))


def products() -> Iterator[Case]:
    shapes = [(4, 4, 4), (16, 16, 16), (100, 100, 100), (1, 2048, 2048), (2048, 2048, 1)]
    shapes += [(8, 768, 3072), (100_000, 8, 8), (8, 100_000, 8), (1000, 3, 1000), (500, 500, 500)]
    for m, k, n in shapes:
        for dtype in "float32", "float64":
            yield Case("products", "a @ b", ((m, k), (k, n)), (dtype,))
        yield Case("products", "a.T @ b", ((k, m), (k, n)))
        yield Case("products", "a @ b.T", ((m, k), (n, k)))


def idioms() -> Iterator[Case]:
    for label, formula, shapes in IDIOMS:
        for dtype in "float32", "float64":
            yield Case("idioms", formula, tuple(shapes), (dtype,), label)


CASES = [
    case
    for group in (sizes, axes, ranks, layouts, dtypes, functions, shared, products, idioms)
    for case in group()
]
