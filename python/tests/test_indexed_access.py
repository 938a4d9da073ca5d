"""Reading and writing by indices or a mask, through large views: NumPy's values, at a small cost."""

import math
import random
from functools import partial

import numpy as np
import pytest

import ndweave as nd
from checks import same, twins
from ndweave._native import bytes_moved
from test_views import basic_item, derive

# A view of up to so many elements may be copied.
LARGE = 2**15


def exported(a):
    return a, np.asarray(a)


def column_major(a):
    stored = nd.asarray(a.T, copy=True).T + 0
    nd.eval(stored)
    return stored, None


# Each makes an owner with the values of `a`, and gives what must be kept alive beside it.
OWNERS = {
    "plain": lambda a: (a, None),
    "column-major": column_major,
    "exported": exported,
    "foreign": lambda a: (nd.asarray(np.array(a), copy=False), None),
}


def sparse_key(rng, shape):
    """A key with at least one array, which mostly chooses a small share of the elements."""
    values = np.random.default_rng(rng.randrange(1000))
    if rng.random() < 0.25:
        return values.random(shape[: rng.randint(1, len(shape))]) < rng.choice([0, 0.02, 0.02, 0.5])
    points = [rng.choice([0, 1, 2, 2, 3, 3, 4]) for _ in range(rng.randint(0, 2))]
    items, listed = [], rng.randrange(len(shape))
    for axis, length in enumerate(shape):
        if rng.random() < 0.15:
            items.append(None)
        if axis == listed and rng.random() < 0.15:
            items.append(np.arange(length) == rng.randrange(length))
        elif axis == listed or rng.random() < 0.4:
            indices = values.integers(-length, length, [rng.choice([n, n, 1]) for n in points])
            items.append(rng.choice([indices, np.array(indices % length, "uint32")]))
        else:
            items.append(basic_item(rng, length))
    return tuple(items)


def large_view(rng, ours, theirs):
    for _ in range(rng.randint(1, 4)):
        ways = [derive(rng, theirs)] * 4
        if theirs.dtype.kind == "c":
            ways += [lambda xp, x: x.real, lambda xp, x: x.imag]
        if theirs.ndim > 1:
            ways.append(lambda xp, x: xp.linalg.diagonal(x, offset=1))
        way = rng.choice(ways)
        view = way(np, theirs)
        if view.size > LARGE and np.may_share_memory(view, theirs):
            view.flags.writeable = True
            ours, theirs = way(nd, ours), view
    return ours, theirs


@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize("seed", range(24))
def test_random_keys_through_random_views(seed, owner):
    rng = random.Random(seed)
    shape = [(150_000,), (350, 420), (5000, 5, 6), (28, 20, 18, 15)][seed % 4]
    base, twin = twins(*shape, dtype=["float64", "complex64", "int32"][seed % 3])
    base, _kept = OWNERS[owner](base)
    for step in range(30):
        ours, theirs = large_view(rng, base, twin)
        key = sparse_key(rng, theirs.shape)
        try:
            chosen = np.array(theirs[key])
        except IndexError:
            with pytest.raises(IndexError):
                ours[key] = 0
            continue
        same(ours[key], chosen)
        # A pending result makes the write go to a copy of the owner.
        pending = [(base + 0, twin.copy())] if rng.random() < 0.3 else []
        values = -np.arange(chosen.size).reshape(chosen.shape)
        if rng.random() < 0.25:
            ours[key] += step
            theirs[key] += step
        elif chosen.size and len(np.unique(chosen)) < chosen.size:
            # NumPy doesn't say which of several writes to one element lasts.
            ours[key] = theirs[key] = step
        else:
            ours[key] = theirs[key] = rng.choice([values, values, step])
        assert bool(nd.all(base == twin))
        for result, expected in pending:
            same(result, expected)
    same(base, twin)


@pytest.mark.parametrize("view", ["a.T", "a[:, ::-2]", "a.reshape(-1)[::3]", "a.imag", "a.T.real"])
def test_take_through_a_view(view):
    ours, theirs = (eval(view, {"a": a}) for a in twins(350, 420, dtype="complex128"))
    for indices in np.array([[5, -1], [0, -77]]), np.array(3), np.arange(-20_000, 20_000):
        same(nd.take(ours, indices), np.take(theirs, indices))
        same(nd.take(ours, indices % 99, axis=0), np.take(theirs, indices % 99, axis=0))
        flat = indices.ravel()
        same(nd.take_along_axis(ours, flat, None), np.take_along_axis(theirs, flat, None))
    with pytest.raises(IndexError, match=rf"take: .* axis 0 of shape \({theirs.size}\)"):
        nd.take(ours, [theirs.size])


@pytest.mark.parametrize(
    "view", ["a[1:]", "a[::-2, 1:]", "a.reshape(-1, 6)[3:]", "a.reshape(-1)[1:-5].reshape(-1, 6)"]
)
@pytest.mark.parametrize("owner", OWNERS)
def test_whole_rows_are_written_through_a_view(owner, view):
    ours, theirs = twins(5000, 5, 6)
    ours, _kept = OWNERS[owner](ours)
    for a in ours, theirs:
        rows = eval(view, {"a": a})
        rows[[3, -1]] = rows[7:9]
        rows[np.array([[10], [12]]), 1:] = -1
    same(ours, theirs)


def test_the_last_of_repeated_indices_wins():
    a = nd.zeros((100, 1000))
    a.T[::-1][[1, 2, 1], [3, 3, -97]] = [7, 8, 9]
    assert (a[3, 998], a[3, 997], a.sum()) == (9, 8, 17)


@pytest.mark.parametrize("length", [10, LARGE])
def test_a_write_to_memory_that_a_view_shows_twice_lasts(length):
    memory = np.zeros(length)
    windows = np.lib.stride_tricks.sliding_window_view(memory, 3, writeable=True)
    ours = nd.asarray(windows, copy=False)
    ours[[0], [2]] = 1
    ours[np.arange(windows.size).reshape(windows.shape) == 11] = 2
    assert memory[:7].tolist() == [0, 0, 1, 0, 0, 2, 0]


@pytest.mark.parametrize("view", ["a.T", "a.reshape(400, -1)[::-1]", "(a * 1j).imag.T"])
def test_a_failed_write_speaks_of_the_view_and_changes_nothing(view):
    view = eval(view, {"a": twins(100, 400)[0]})
    expected, mask = np.array(view), np.arange(view.size).reshape(view.shape) == 5
    for key, value, error, message in [
        (([1, 2], [3, 100]), 0, IndexError, r"put_points: index 100 .* 1 of shape \(400,100\)"),
        ([1, -401], 0, IndexError, r"put_points: index -401 .* axis 0 of shape \(400,100\)"),
        (np.array([2**64 - 1], "uint64"), 0, IndexError, f"put_points: index {2**64 - 1}"),
        (([1, 2], [3, 4, 5]), 0, ValueError, "put_points: "),
        (([1, 2], [3, 4]), [1, 2, 3], ValueError, r"put_points: cannot broadcast \(3\) to \(2\)"),
        ([], [1, 2, 3], ValueError, "put_points: cannot broadcast"),
        ([1], nd.asarray(1j), TypeError, "put_points: "),
        (mask, nd.asarray(1j), TypeError, "set_where: "),
    ]:
        with pytest.raises(error, match=message):
            view[key] = value
    same(view, expected)


def test_a_number_that_does_not_fit_changes_nothing():
    ours, theirs = twins(100, 400, dtype="int32")
    for key in [1], [], ours.T == 7, ours.T < 0:
        for number in 2**40, math.nan:
            with pytest.raises(nd.RangeError):
                ours.T[key] = number
    same(ours, theirs)


# Each is of an owner of shape (n, 4, 4), and has two axes or more, of which the first is long.
VIEWS = {
    "whole": lambda a: a,
    "split": lambda a: a.reshape(-1, 2, 2, 4),
    "merged": lambda a: a.reshape(-1, 16),
    "cut across": lambda a: a.reshape(-1)[3:-5].reshape(-1, 8),
    "later rows": lambda a: a[1:],
    "column": lambda a: a[:, 0],
    "transposed": lambda a: a.mT,
    "stepped": lambda a: a[1::2, ::3],
    "reversed": lambda a: a[::-1, :, ::-1],
    "diagonal": lambda a: nd.linalg.diagonal(a),
    "real": lambda a: a.real,
    "imag of a reshape": lambda a: (a if a.dtype.kind != "c" else a.imag).reshape(-1, 8),
}
ACCESSES = [
    "nd.add.at(v, ix, v[0])",
    "v[[1, 2], [0, 1]] = 0",
    "v[[-1, 5]] = 1",
    "v[:, 0][ix] = 1",
    "v.T[..., None, ix] = 1",
    "v[ix[:, None], ::-2] = 1",
    "v[ix, 1] = v[5:8, 1]",
    "v[ix] *= True",
    "v[[]] = 1",
    "v.T[:, ..., []] = 1",
    "v[ix]",
    "v.T[..., -1, ix]",
    "nd.take(v, ix, axis=0)",
    "nd.take(v.T, ix)",
    "nd.take_along_axis(v[:, 0].T, ix.reshape((1,) * (v.ndim - 2) + (3,)))",
]
MASKED = ["v[mask] = 1", "v[mask] = v[mask]", "v[mask] *= True"]


def costs(view, owner, dtype, length):
    """The bytes that each statement moves, by the statement and the rank of its mask."""
    a, _kept = OWNERS[owner](nd.zeros((length, 4, 4), dtype=dtype))
    v, found = view(a), {}
    names = {"nd": nd, "v": v, "ix": nd.asarray([7, -2, 3])}
    for rank, statements in (0, ACCESSES), (1, MASKED), (2, MASKED), (v.ndim, MASKED):
        names["mask"] = nd.zeros(v.shape[:rank], dtype=nd.bool)
        names["mask"][(1,) * rank] = True
        for statement in statements:
            found[statement, rank] = bytes_moved(partial(exec, statement, names))
    return found


@pytest.mark.parametrize("dtype", ["bool", "complex64"])
@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_few_elements_cost_the_same_in_an_array_ten_times_as_long(view, owner, dtype):
    short, long = (costs(view, owner, dtype, length) for length in (40_000, 400_000))
    for case in short:
        assert long[case] <= short[case] < 10_000, case


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_numpys_writers_make_us_copy_nothing(view):
    v = view(nd.zeros((40_000, 4, 4), dtype=nd.complex64))
    assert bytes_moved(lambda: np.put(v, nd.asarray([7, -2]), 1)) < 1000
    assert nd.any(v)


def test_a_flat_view_stays_cheap_to_read_when_its_owner_is_laid_out_anew():
    a = nd.zeros((300, 300))
    flat, _reader = a.reshape(-1), a + 1
    a[...] = twins(300, 300)[0].T
    assert flat[[1, 2]].tolist() == [300, 600]
    assert bytes_moved(lambda: flat[[1, 2]]) < 1000
