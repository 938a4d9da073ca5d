"""The arrays that are exchanged, and how they are compared."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# NumPy has no such type. This is how MXNet, and we, spell it in a `.npy` header.
BFLOAT16 = np.dtype([("bfloat16", "<u2")])

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
REAL = ["bool", *INTEGERS, *FLOATS, "bfloat16"]
COMPLEX = ["complex64", "complex128"]

SHAPES = [(), (1,), (5,), (1, 1), (1, 4), (4, 1), (2, 3, 4), (1, 1, 3), (2, 1, 3, 1), (2,) * 7]
EMPTY_SHAPES = [(0,), (0, 3), (3, 0), (2, 0, 3)]

NAMES = ["z", "arg:fc1_weight", "0.bias", "a/b c", "größe 重み", 'say "hi"\\', "a"]


def extremes(dtype: str) -> Array:
    """A 2×4 array of the values that a mistake in width, sign or byte order would spoil."""
    if dtype == "bfloat16":
        return np.asarray(extremes("float32").view("uint32") >> 16, "uint16").view(BFLOAT16)
    if dtype in COMPLEX:
        parts = extremes("float32" if dtype == "complex64" else "float64")
        return np.stack([parts, parts[::-1]], axis=-1).view(dtype)[..., 0]
    values: list[Any]
    if dtype in INTEGERS:
        ints = np.iinfo(dtype)
        values = [0, 1, 2, 100, ints.min, ints.min + 1, ints.max - 1, ints.max]
    elif dtype in FLOATS:
        floats = np.finfo(dtype)
        values = [0.1, -0.0, np.nan, np.inf, -np.inf, floats.smallest_subnormal, floats.max, -np.pi]
    else:
        values = [True, False, False, True, True, True, False, True]
    return np.array(values, dtype).reshape(2, 4)


def counting(*shape: int, dtype: str = "float32") -> Array:
    return np.arange(math.prod(shape)).astype(dtype).reshape(shape)


def of_dtypes(dtypes: Iterable[str]) -> dict[str, Array]:
    return {dtype: extremes(dtype) for dtype in dtypes}


def of_shapes(shapes: Iterable[tuple[int, ...]]) -> dict[str, Array]:
    # Counted from 1, so that a lone element is not the zero of fresh memory.
    return {"x".join(map(str, s)) or "scalar": np.asarray(counting(*s) + 1) for s in shapes}


def of_names() -> dict[str, Array]:
    return {name: counting(i + 1) for i, name in enumerate(NAMES)}


def assert_same(got: Array, want: Array) -> None:
    """Compares bits, so that NaN equals itself and -0 differs from 0."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert got.tobytes() == want.tobytes(), f"{got} is not {want}"


def assert_all_same(got: Mapping[str, Array], want: Mapping[str, Array]) -> None:
    assert list(got) == list(want)
    for name in want:
        assert_same(got[name], want[name])


def unnamed(arrays: Iterable[Array]) -> dict[str, Array]:
    """The names that an `.npz` gives to a list."""
    return {f"arr_{i}": array for i, array in enumerate(arrays)}
