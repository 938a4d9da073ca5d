"""NumPy's functions on our arrays."""

from collections import deque
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import ndweave as nd
from checks import same

X = np.random.default_rng(0).uniform(0.1, 0.9, (4, 4))


def test_dtype_and_out():
    a = nd.asarray([200, 100], dtype=nd.uint8)
    same(np.add(a, a, dtype="int32"), np.array([400, 200], "int32"))
    assert np.add(a, 1, out=a) is a
    total = np.ones(2)
    total += a
    assert total.tolist() == [202, 102]


def test_the_rest_is_left_to_numpy():
    x = nd.asarray(X)
    assert np.median(x) == np.median(X)
    assert np.sum(x, where=X > 0.5) == np.sum(X, where=X > 0.5)
    assert np.array_equal(np.add.reduce(x), X.sum(0))
    assert np.add(x, np.ma.masked_less(X, 0.5)).count() == (X >= 0.5).sum()
    np.testing.assert_array_equal(x, X)
    assert (x + np.ma.masked_less(X, 0.5)).count() == (X >= 0.5).sum()
    assert np.var(nd.asarray([1 + 2j, 3 - 1j]), dtype=complex) == np.var([1 + 2j, 3 - 1j])
    assert np.zeros_like(x, dtype=object).dtype == object
    assert np.array_equal(np.equal(x, None), np.equal(X, None))
    assert np.array_equal(np.isclose(x, 0.5, rtol=X), np.isclose(X, 0.5, rtol=X))
    assert np.array_equal(np.einsum(x, [0, 1], [1]), np.einsum(X, [0, 1], [1]))
    assert np.result_type(x, object) == object


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.add(x, x, dtype=int),
        lambda x: np.divide(x.astype(int), 2, dtype=int),
        lambda x: np.einsum("ij,ij", x, x * 1j, dtype=float),
    ],
)
def test_a_dtype_that_cannot_hold_the_result_is_refused(call):
    for x in X, nd.asarray(X):
        with pytest.raises(TypeError):
            call(x)


def test_nanvar_skips_only_what_was_nan():
    x = np.array([[1, np.nan, 3], [1, np.inf, 3]])
    with np.errstate(invalid="ignore"):
        same(np.nanvar(nd.asarray(x), axis=1), np.nanvar(x, axis=1))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: np.add.at(x, [0, 0], 1),
        lambda x: np.copyto(x[1], 0),
        lambda x: np.fill_diagonal(x, 7),
        lambda x: np.sum(X, axis=1, out=x[2]),
        lambda x: np.add(x, 1, out=x, where=X > 0.5),
        lambda x: np.add(1, 2, out=x),
        lambda x: np.real(x).fill(3),
        lambda x: x.T.sort(),
        lambda x: np.clip(x, 0.25, 0.5, x),
        lambda x: np.cumsum(x, 0, None, x),
        lambda x: np.round(x[0], 1, x[1]),
        lambda x: x.clip(0, 0.5, x),
        lambda x: x.max(0, out=x[1]),
        lambda x: np.modf(x[0], x[1], x[2])[1],
        lambda x: np.putmask(x, X > 0.5, 0),
    ],
)
@pytest.mark.parametrize("dtype", [nd.float32, nd.bfloat16])
def test_numpy_can_write(write, dtype):
    ours = nd.asarray(X, dtype=dtype)
    theirs = np.array(ours)
    results = write(ours), write(theirs)
    same(ours, np.array(nd.asarray(theirs, dtype=dtype)))
    assert isinstance(results[0], nd.Array) == isinstance(results[1], np.ndarray)


def test_an_in_place_operator_writes_whatever_the_other_side_is():
    ours = row = nd.zeros(4)
    row += pd.Series(X[0])
    assert row is ours
    same(ours, X[0])


@pytest.mark.parametrize("other", [None, "text", Fraction(1), deque([0, 5, 2])], ids=repr)
def test_equality_with_any_object_is_by_element(other):
    same(nd.arange(3) == other, np.arange(3) == other)
    same(other != nd.arange(3), other != np.arange(3))


@pytest.mark.parametrize("length", [2, 5000])
def test_an_integer_has_no_negative_power(length):
    n = nd.arange(length)
    for power in lambda: 10**-n, lambda: n**-1, lambda: np.power(n, -n), lambda: n.__ipow__(-2):
        with pytest.raises(ValueError, match="fraction"):
            power()
    same(10.0 ** -n[:1], np.ones(1))
    same(n[:0] ** -1, np.arange(0))


@pytest.mark.parametrize("order", "CFK")
@pytest.mark.parametrize("turned", [False, True])
def test_astype_copies_to_change_the_order(order, turned):
    ours, theirs = nd.asarray(X), X.copy()
    for a in ours, theirs:
        (a.T if turned else a).astype(a.dtype, order=order, copy=False)[0, 1] = 9
    same(ours, theirs)


def test_large_integers_meet_other_numbers_as_in_numpy():
    ours = nd.asarray([2**62 + 1])
    assert np.multiply(ours, Fraction(1)).tolist() == [2**62 + 1]
    assert not np.equal(ours, Fraction(2**62)).any()
    same(ours / 2**70, np.array([2**62 + 1]) / 2**70)


def test_numpys_arrays_in_a_list_are_cast_as_they_are_alone():
    floats = np.array([np.nan, 1e30])
    same(nd.asarray([floats], dtype=nd.int64), np.array([[0, 2**63 - 1]]))
    same(nd.asarray([np.array([5], "m8[s]")], dtype=nd.int64), np.array([[5]]))


def test_to_numpy_takes_the_arguments_of_pandas():
    ours = nd.asarray([1.0, np.nan])
    ours.to_numpy(copy=True)[0] = 5
    assert ours.to_numpy(dtype=int, na_value=-1).tolist() == [1, -1]
