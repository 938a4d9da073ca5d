"""Random inputs, and the raw files in which arrays pass between processes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Input = Callable[[np.random.Generator], Array]


def normal(*shape: int, dtype: str = "float32") -> Input:
    return lambda rng: rng.standard_normal(shape, np.float32).astype(dtype, copy=False)


def complex_normal(*shape: int) -> Input:
    return lambda rng: normal(*shape)(rng) + 1j * normal(*shape)(rng)


def positive(*shape: int) -> Input:
    return lambda rng: rng.random(shape, np.float32) + 0.5


def distinct(n: int) -> Input:
    """Shuffled values without ties, on which stable and unstable sorts agree."""
    return lambda rng: (rng.permutation(n) - n // 2).astype(np.float32) / np.float32(3)


def integers(count: int, below: int) -> Input:
    return lambda rng: rng.integers(below, size=count)


def coin_flips(n: int) -> Input:
    return lambda rng: rng.random(n) < 0.5


def symmetric(n: int, dtype: str) -> Input:
    return lambda rng: (a := normal(n, n, dtype=dtype)(rng)) + a.T


def as_list(results: Any) -> list[Any]:
    """A kernel gives one array, or a tuple of them."""
    return list(results) if isinstance(results, tuple) else [results]


def write(arrays: list[Array], prefix: str | Path) -> list[str]:
    """Writes each array in row-major order, and describes it as `dtype:shape:path`."""
    files = []
    for i, array in enumerate(arrays):
        np.ascontiguousarray(array).tofile(f"{prefix}{i}")
        files.append(f"{array.dtype}:{'x'.join(map(str, array.shape))}:{prefix}{i}")
    return files


def read(file: str) -> Array:
    dtype, shape, path = file.split(":", 2)
    return np.fromfile(path, dtype).reshape([int(n) for n in shape.split("x") if n])
