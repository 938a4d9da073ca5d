"""Scalars and small arrays take ways of their own, which must give the bits that large arrays do."""

import itertools
import operator
import weakref

import numpy as np
import pytest

import ndweave as nd
from checks import DTYPES, same

OPERATORS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
    "lt",
    "le",
    "eq",
    "ne",
    "gt",
    "ge",
]
# More elements than a small operation takes.
LARGE = 1100


def edges(dtype):
    if (kind := np.dtype(dtype).kind) in "iu":
        limits = np.iinfo(dtype)
        return np.array(
            [0, 1, 3, 64, limits.max, limits.min, -(kind == "i"), limits.max // 3], dtype
        )
    return np.array([0, -0.0, 1, -2.5, 1e-7, 6e4, np.inf, np.nan]).astype(dtype)


def outcome(function, *operands):
    try:
        result = function(*operands)
    except (OverflowError, TypeError, ValueError) as error:
        return type(error)
    first = np.asarray(result).ravel()[:1]
    return first.dtype, repr(first.item())


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_scalar_a_small_array_and_a_large_one_agree(dtype):
    rng = np.random.default_rng(0)
    others = [*itertools.chain(*map(edges, DTYPES))]
    numbers = [0, 1, -1, 7, 255, 2**31, 2**63, -(2**63), 2**64, 0.5, -0.0, float("nan"), True, 1j]
    for x, name in itertools.product(edges(dtype), OPERATORS):
        function, forms = getattr(operator, name), [nd.full(shape, x) for shape in ((), 3, LARGE)]
        forms[0] = forms[0][()]
        for k in rng.integers(len(numbers), size=3):
            assert len({outcome(function, a, numbers[k]) for a in forms}) == 1, (
                x,
                name,
                numbers[k],
            )
            assert len({outcome(function, numbers[k], a) for a in forms}) == 1, (
                numbers[k],
                name,
                x,
            )
        for y in [
            *rng.choice(edges(dtype), 2),
            *(others[k] for k in rng.integers(len(others), size=2)),
        ]:
            assert len({outcome(function, a, nd.full(a.shape, y)[()]) for a in forms}) == 1, (
                x,
                name,
                y,
            )


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "bool"])
def test_windows_of_a_matrix_are_read_and_written_as_numpys_are(dtype):
    rng = np.random.default_rng(1)
    theirs = rng.integers(-3, 4, (12, 12)).astype(dtype)
    ours = nd.asarray(theirs)

    def key(length):
        start, step = int(rng.integers(3)), int(rng.integers(1, 3))
        run, line = slice(start, start + step * length, step), int(rng.integers(-12, 12))
        return [(line, run), (run, line), (slice(length - 1, None, -1), line)][rng.integers(3)]

    for _ in range(300):
        length = int(rng.integers(1, 6))
        i, j, chosen = key(length), key(length), rng.integers(-length, length, 4)
        same(ours[i][nd.asarray(chosen)], theirs[i][chosen])
        same(ours[i] @ ours[j], theirs[i] @ theirs[j])
        same(ours[i][:, None] * ours[j], theirs[i][:, None] * theirs[j])
        same(nd.stack([ours[i], ours[j]], 1).max(0), np.stack([theirs[i], theirs[j]], 1).max(0))
        same(ours[i].argmin(), theirs[i].argmin())
        for a in ours, theirs:
            a[i] += a[j]
            a[j] = a[i][::-1] > 0
    same(ours, theirs)


def test_an_index_out_of_range_writes_nothing():
    a = nd.zeros(3)
    for use in lambda i: a[i], lambda i: a.__setitem__(i, 1):
        for index in 3, -4, nd.asarray([0, 3]), nd.asarray([0, -4]), nd.asarray([-(2**63)]):
            with pytest.raises(IndexError):
                use(index)
    assert not a.any()


def test_a_scalar_keeps_its_value_while_anything_can_see_it():
    a = nd.arange(1000.0)
    kept, weak, view = [a[k] for k in range(100)], weakref.ref(a[500]), a[600][None]
    assert sum(a[k] * 2 for k in range(1000)) == 999_000
    assert kept == [*range(100)] and weak() in (None, 500) and view.tolist() == [600]
