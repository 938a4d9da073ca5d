"""The arrays that cases are made of."""

import math
import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    "Bool": np.dtype(np.bool),
    **{f"I{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"U{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"F{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"C{bits}": np.dtype(f"complex{bits}") for bits in (64, 128)},
}
ALL = [*DTYPES, "BF16"]
# One dtype of each kind and each width, for operations that only move elements.
SOME = ["Bool", "I16", "F32", "U64", "C128"]

INF, NAN = math.inf, math.nan


class Brain(np.ndarray[Any, Any]):
    """A BF16 array, held as F32."""


def to_brain(values: Array) -> Array:
    bits = values.astype(np.float32).view(np.uint32).astype(np.uint64)
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(values), values.astype(np.float32), rounded).view(Brain)


def name_of(array: Array) -> str:
    if isinstance(array, Brain):
        return "BF16"
    return next(name for name, dtype in DTYPES.items() if dtype == array.dtype)


def make(name: str, values: Any) -> Array:
    return to_brain(np.array(values)) if name == "BF16" else np.array(values, DTYPES[name])


def kind(name: str) -> str:
    """NumPy's letter for the kind of a dtype."""
    return "f" if name == "BF16" else DTYPES[name].kind


def limits(name: str) -> tuple[float, float, float]:
    """The least positive number, the least normal one and the greatest of a float dtype."""
    if name == "BF16":
        return 2.0**-133, 2.0**-126, 2.0**128 - 2.0**120
    info = np.finfo(DTYPES[name])
    return float(info.smallest_subnormal), float(info.smallest_normal), float(info.max)


def ordinary(name: str, shape: tuple[int, ...], seed: int = 0) -> Array:
    """Small numbers, often repeated, that every dtype of their kind holds exactly."""
    rng = random.Random(f"{kind(name)} {shape} {seed}")

    def value() -> complex:
        n, m = int(rng.random() * 19), int(rng.random() * 5)
        x = (n - 9) / 4
        return {"b": n % 2, "u": n, "i": n - 9, "f": x, "c": complex(x, m - 2)}[kind(name)]

    return make(name, [value() for _ in range(math.prod(shape))]).reshape(shape)


def edges(name: str) -> Array:
    """Zeros, extremes, infinities and NaN, few enough to try every pair."""
    if kind(name) == "b":
        return make(name, [False, True])
    if kind(name) in "iu":
        info = np.iinfo(DTYPES[name])
        rest = [-1, -7, info.min] if info.min else [info.max // 2 + 1]
        return make(name, [0, 1, 2, 7, info.bits, info.max, *rest])
    if kind(name) == "c":
        parts = [(0, 0), (-0.0, -0.0), (1, 2), (1, -0.5), (-3, 0), (INF, 1), (2, -INF)]
        return make(name, [complex(*z) for z in [*parts, (NAN, 0), (1, NAN)]])
    least, _, most = limits(name)
    return make(name, [0, -0.0, 1, -1, 0.3, -2.5, 3, least, most, INF, -INF, NAN])


def finite(name: str) -> Array:
    """The edges, but for complex numbers, whose arithmetic has no fixed rules for infinity."""
    if kind(name) != "c":
        return edges(name)
    return make(name, [1, -1j, 0.5 + 0.25j, -1.5 + 0.75j, 0.3 - 1.1j, -0.125 - 0.5j])


def domain(name: str) -> Array:
    """The edges and more, for functions of one number."""
    if kind(name) == "c":
        parts = [0.0, -0.0, 0.5, -2.0, INF, -INF, NAN]
        grid = [complex(re, im) for re in parts for im in parts]
        return make(name, [*grid, *finite(name), 1e-10 + 3e-10j, 30 - 7j, 3 + 50j])
    if kind(name) != "f":
        return edges(name)
    least, normal, most = limits(name)
    more = [0.5, -0.5, 1.5, 2.5, -0.999, 1.001, 1e-4, math.pi, 11, -17, 88.5, -100, 710, 60000]
    return make(name, [*edges(name).tolist(), *more, -least, normal, -most])


def lanes(name: str) -> Array:
    """Rows of three, in which the edges meet each other."""
    if kind(name) in "biu":
        values = edges(name)
        return np.stack([values, np.roll(values, 1), values[::-1]], axis=1)
    rows = [[0, -0.0, 0], [-0.0] * 3, [1, INF, 2], [-INF, 1, 1], [INF, 3, -INF], [-INF] * 3]
    rows += [[NAN, 1, 2], [2, -NAN, 1], [-INF, INF, NAN], [NAN] * 3]
    if kind(name) == "c":
        return make(name, [[1 + 2j, 1 - 1j, 1], [2, complex(1, NAN), 3j], [NAN, 1j, -1], [NAN] * 3])
    return make(name, rows)


def awkward(name: str) -> list[Array]:
    """Arrays of rank 0, with no elements, with axes of length 1, and with repeating rows."""
    shapes: list[tuple[int, ...]] = [(), (0,), (0, 3), (2, 0), (1, 1)]
    repeating = np.broadcast_to(ordinary(name, (1, 3)), (2, 3), subok=True)
    return [*(ordinary(name, shape) for shape in shapes), repeating]
