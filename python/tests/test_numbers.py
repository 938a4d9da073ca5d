"""Results at the edges of a dtype's range and precision, judged by exact arithmetic."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np
import pytest

import ndweave as nd

A = nd.asarray


def check(ours: Any, expected: Any, dtype: str, rtol: float = 0) -> None:
    np.testing.assert_allclose(np.asarray(ours), np.asarray(expected, dtype), rtol, strict=True)


def test_partial_results_stay_in_range() -> None:
    check(nd.prod(nd.arange(400.0)), 0, "float64")
    check(np.nanprod(A([1e200, 1e200, math.nan, 1e-200])), 1e200, "float64", 1e-15)
    check(nd.cumulative_prod(A([1e-200, 1e-200, 1e300])), [1e-200, 0, 1e-100], "float64", 1e-15)
    check(nd.cumulative_sum(A([1e308, 1e308, -1e308])), [1e308, math.inf, 1e308], "float64")
    check(nd.mean(A([3e38] * 4, dtype="float32")), 3e38, "float32")
    check(np.nanmean(A([1e308, math.nan, 1e308])), 1e308, "float64")


@pytest.mark.parametrize(
    ("dtype", "size"),
    [("float32", 3e38), ("float32", 1e-30), ("float64", 1e-200), ("float16", 6e4)],
)
def test_a_deviation_is_right_at_any_scale(dtype: str, size: float) -> None:
    check(nd.std(A([size, -size], dtype=dtype)), size, dtype, 1e-6)
    check(nd.std(A([size, -size], dtype=dtype), correction=-6), size / 2, dtype, 1e-6)
    rows = A([[size, math.nan, -size], [1, 3, math.nan], [math.nan] * 3], dtype=dtype)
    check(np.nanstd(rows, axis=1), [size, 1, math.nan], dtype, 1e-6)


def test_a_count_is_not_held_in_a_half_float() -> None:
    a = A([0, 1] * 35000, dtype="float16")
    check(np.nanvar(a), 0.25, "float16")
    check(np.nanstd(a, ddof=1), 0.5, "float16")
    check(np.nanmean(a), 0.5, "float16")
    check(nd.var(a, correction=0.5), 0.25, "float16")
    check(nd.std(a, correction=0.5), 0.5, "float16")


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int16", "bool"])
def test_nanvar_agrees_with_numpy(dtype: str) -> None:
    a = (np.arange(12).reshape(3, 4) % 5).astype(dtype)
    if a.dtype.kind in "fc":
        a[1, 2] = np.nan
    for axis in (None, 0, 1):
        expected = np.nanvar(a, axis, ddof=1, keepdims=True)
        check(np.nanvar(A(a), axis, ddof=1, keepdims=True), expected, expected.dtype.name, 1e-6)


@pytest.mark.parametrize(
    ("dtype", "value", "decimals", "expected"),
    [
        ("float16", 100, 3, 100),
        ("float16", 0.123456, 5, 0.123456),
        ("float16", 60000, -5, math.inf),
        ("float16", 40000, -5, 0),
        ("float32", 1e38, 3, 1e38),
        ("float32", 1.26e-40, 41, 1.3e-40),
        ("float32", 5, -39, 0),
        ("float64", 1e300, 20, 1e300),
        ("float64", 1.26e-310, 311, 1.3e-310),
        ("float64", 0.1, 10**9, 0.1),
        ("float64", 0, 400, 0),
        ("float64", 1e300, -400, 0),
        ("complex64", 1e38 + 0.26j, 1, 1e38 + 0.3j),
    ],
)
def test_rounding_scales_in_a_dtype_that_has_room(
    dtype: str, value: complex, decimals: int, expected: complex
) -> None:
    check(np.round(A([value], dtype=dtype), decimals), [expected], dtype, 1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_ordinary_rounding_has_numpys_bits(dtype: str) -> None:
    a = np.random.default_rng(0).normal(0, 300, 500).astype(dtype)
    for decimals in range(-3, 8):
        check(np.round(A(a), decimals), np.round(a, decimals), dtype)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_integers_are_rounded_exactly(dtype: str) -> None:
    info = np.iinfo(dtype)
    values = [*range(-125, 126, 5), 2**55 + 3, -(2**62) - 51, 2**63 + 15]
    values = [n for n in (*values, info.min, info.max) if info.min <= n <= info.max]
    for decimals in (-1, -2, -3, -18, -19, -20, -400):
        expected = np.array([round(n, decimals) % 2**64 for n in values], "uint64").astype(dtype)
        assert np.round(A(values, dtype=dtype), decimals).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("start", "stop", "dtype"),
    [(0, 2**55 + 3, "int64"), (2**63 - 1, -(2**63), "int64"), (3, 2**64 - 1, "uint64")],
)
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace_of_integers_is_exact(start: int, stop: int, dtype: str, endpoint: bool) -> None:
    for count in (2, 7):
        step = Fraction(stop - start, count - endpoint)
        expected = [math.floor(start + i * step) for i in range(count)]
        for ends in ((start, stop), A([start, stop], dtype=dtype)):
            assert nd.linspace(*ends, count, dtype=dtype, endpoint=endpoint).tolist() == expected


def test_ranges_refuse_integers_that_would_be_rounded() -> None:
    assert nd.arange(2**55 + 1, 2**55 + 3, 1.0, dtype="int64").tolist() == [2**55 + 1, 2**55 + 2]
    with pytest.raises(TypeError):
        nd.linspace(-(2**63) - 1, 0, 2, dtype="int64")


@contextmanager
def memory_for(size: int) -> Iterator[None]:
    before = nd.memory_limit()
    nd.set_memory_limit(size)
    try:
        yield
    finally:
        nd.set_memory_limit(before)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.cumulative_sum(a, axis=1, dtype=xp.uint8),
        lambda xp, a: xp.cumulative_prod(a, axis=0, dtype=xp.uint8),
        lambda xp, a: xp.sum(a[None], axis=0, dtype=xp.uint8),
        lambda xp, a: xp.prod(a[None], axis=0, dtype=xp.uint8),
        lambda xp, a: a[:, :8] @ a[:8],
    ],
)
def test_a_narrow_result_is_not_stored_wide(call: Callable[[Any, Any], Any]) -> None:
    values = np.random.default_rng(0).integers(0, 128, (3000, 3000), "uint8") * 2 + 1
    a = A(values, copy=True)
    with memory_for(4 * values.size):
        result = call(nd, a)
        nd.eval(result)
    np.testing.assert_array_equal(np.asarray(result), call(np, values), strict=True)
