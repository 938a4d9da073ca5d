"""Elements and full reductions are numbers, as in NumPy."""

import copy
import math
import numbers
import operator
import pickle
import statistics
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import ndweave as nd
from checks import DTYPES, same, twins

CALLS = [
    *("a[0, 1]", "a[0, 1, ...]", "a[0][xp.asarray(1)]", "next(iter(a[0]))", "xp.unstack(a[0])[0]"),
    *("a.sum()", "a.sum(dtype='f4')", "a.mean()", "a.prod()", "a.var()", "a.std(ddof=0.5)"),
    *("a.max()", "a.argmin()", "a.any()", "a.trace()", "a.take(1)", "xp.count_nonzero(a)"),
    *("xp.sum(a, dtype=xp.int8)", "xp.prod(a)", "np.nanvar(a)", "np.nansum(a)", "np.nanmean(a)"),
    *("a[0] @ a[1]", "a[0].dot(a[1])", "xp.vecdot(a[0], a[1])", "xp.einsum('ii', a)"),
    *("xp.tensordot(a, a)", "xp.searchsorted(a[0], 1)", "xp.linalg.det(a)", "xp.linalg.trace(a)"),
    *("xp.linalg.slogdet(a)[1]", "xp.linalg.vector_norm(a)", "xp.linalg.matrix_norm(a)"),
    *("s + 1", "-s", "s > 0", "z + z", "xp.exp(z)", "np.add(s, 1)", "xp.clip(s, 0, 1)", "z[()]"),
    *("s[()]", "s[...]", "s.astype('f4')", "z.astype('f4')", "s.copy()", "z.copy()", "s.round(1)"),
    *("s.T", "s.squeeze()", "s.reshape(())", "s.transpose()", "s.to_device('cpu')"),
    *("np.nanstd(a * 0)", "np.round(z)", "a.argmax().round(-1)", "a.mean(dtype='f4')"),
    *("s.real", "s.imag", "(s * 1j).imag", "s.conj()", "copy.deepcopy(s)", "copy.copy(z)"),
    *("pickle.loads(pickle.dumps(s))", "pickle.loads(pickle.dumps(z))", "xp.asarray(s)"),
    *("xp.zeros(())", "xp.full((), s)", "xp.ones_like(s)", "xp.where(s > 0, s, 0)", "np.copy(s)"),
    *("xp.reshape(z, (), copy=True)", "xp.roll(z, 1)", "xp.isin(s, a)", "xp.squeeze(a[:1, 0])"),
    *("rng.normal()", "rng.normal(size=())", "rng.integers(5)", "rng.choice(a[0])"),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_result_is_a_scalar_where_numpys_is(call):
    def is_number(xp, a):
        names = {"a": a, "s": a[1, 1], "z": xp.asarray(2.0), "rng": xp.random.default_rng(0)}
        result = eval(call, {**names, "xp": xp, "np": np, "copy": copy, "pickle": pickle})
        assert np.ndim(result) == 0
        assert xp is np or isinstance(result, nd.Array)
        return type(result).__hash__ is not None

    ours, theirs = twins(2, 2)
    assert is_number(nd, ours) == is_number(np, theirs)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "xor"])
def test_an_in_place_operator_makes_a_new_scalar(name):
    ours, theirs = (a[7] for a in twins(9, dtype="int32"))
    operate = getattr(operator, f"i{name}")
    same(operate(ours, 2), operate(theirs, 2))
    same(ours, theirs)


def test_a_running_total_keeps_its_past():
    total, totals = 0.0, []
    for value in nd.asarray([1.0, 2, 3]):
        total += value
        totals.append(total)
    assert totals == [1, 3, 6]


def test_nothing_that_numpy_allows_changes_a_scalar():
    s = nd.arange(4.0).sum()
    for derived in s[...], s[None], s.reshape(1), s.ravel(), nd.asarray(s), np.asarray(s):
        derived[...] = 0
    s.fill(0)
    for write in (
        lambda: s.__setitem__(..., 0),
        lambda: s.__setitem__((), 0),
        lambda: np.add(1, 2, out=s),
        lambda: np.copyto(s, 0),
    ):
        with pytest.raises(TypeError):
            write()
    assert s == 6


def test_a_library_may_patch_a_scalar_until_it_is_hashed():
    s = nd.arange(4.0).sum()
    s[s > 0] = 3
    s[...] -= 2
    assert {s: True}[1]
    with pytest.raises(TypeError, match="immutable"):
        s[s > 0] = 2


@pytest.mark.parametrize("dtype", DTYPES)
def test_scalars_are_hashed_and_classed_as_numpys(dtype):
    theirs = np.array([0, 1, 1, 3]).astype(dtype)
    ours = nd.asarray(theirs)
    assert set(ours) == set(theirs.tolist())
    assert [hash(x) for x in ours] == [hash(x) for x in theirs]
    for kind in numbers.Number, numbers.Complex, numbers.Real, numbers.Integral, np.floating:
        assert isinstance(ours[0], kind) == isinstance(theirs[0], kind)
    assert ours[0].__array_namespace__() is nd
    same(nd.asarray(list(ours)), theirs)


def test_a_nan_is_found_again():
    nan = nd.asarray([math.nan])[0]
    table, _others = {nan: 1}, [float(k) for k in range(99)]
    assert table[nan] == 1


@pytest.mark.parametrize(
    "use",
    [
        lambda n, x: [0] * n + n * [1],
        lambda n, x: ((1,) * n, "ab" * n, n * b"ab"),
        lambda n, x: operator.imul([1], n),
        lambda n, x: (list(range(n)), "abcd"[n], hex(n), f"{n:03d} {x:.2f} %d" % n),
        lambda n, x: (math.floor(x), math.ceil(x), round(x), x.is_integer(), n.bit_count()),
        lambda n, x: (Fraction(n, 4), x.as_integer_ratio(), statistics.fmean([n, x])),
        lambda n, x: (bool(x == Fraction(3, 2)), bool(n == Decimal(2)), bool(x < Fraction(7, 4))),
        lambda n, x: (statistics.mean([x, 2 * x]), type(n)(7)),
        lambda n, x: (pytest.approx(n) == 2, pd.Series([1.0, 2]).rolling(n).sum().iloc[1]),
        lambda n, x: (pd.DataFrame([[1.0, 2]]) > x).values.tolist(),
        lambda n, x: pd.DataFrame([[1.0, 2]]).clip(upper=x).replace(x, 7).values.tolist(),
        lambda n, x: (n in [None, "2", 2], np.isscalar(x), np.iterable(x)),
        lambda n, x: (pd.Series([x, x]).dtype, pd.DataFrame({"n": [n, 1]})["n"].dtype),
        lambda n, x: (pd.Series([4, 5, 6]).iloc[n], pd.Series([1.0, None]).fillna(x).tolist()),
        lambda n, x: pd.DataFrame({"a": [1]}).assign(b=x, c=n).dtypes.tolist(),
    ],
)
def test_a_scalar_serves_as_a_number(use):
    ours, theirs = (use((a > 0).sum(), a.max() * 0.75) for a in twins(3))
    assert ours == theirs


def test_a_large_integer_is_floored_exactly():
    assert math.floor(nd.asarray([2**60 + 1])[0]) == 2**60 + 1


@pytest.mark.parametrize("xp", [nd, np])
def test_a_scalar_must_fit_the_integers_that_it_is_written_to(xp):
    a = nd.zeros(2, dtype=nd.int8)
    for value, error in (math.nan, ValueError), (300.0, OverflowError), (300, OverflowError):
        with pytest.raises(error):
            a[0] = xp.asarray([value])[0]
    a[1] = xp.asarray([2.5])[0]
    assert a.tolist() == [0, 2]


def test_a_stranger_with_the_scalars_metaclass_is_no_scalar():
    class Stranger(bytes, metaclass=type(nd.float64)):
        dtype = np.dtype(object)

    # Whatever marks a scalar's memory as one, some stranger has it in the same place.
    for byte in range(256):
        assert (nd.float64(1) + Stranger([byte] * 512)).tolist() == [byte + 1] * 512
