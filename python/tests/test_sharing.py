"""Memory that another library shares with an array, and may write to."""

import gc
import io
import random
import tracemalloc

import numpy as np
import pytest

import ndweave as nd
from checks import DTYPES, address, same, twins


def by_torch(a):
    return pytest.importorskip("torch").from_dlpack(a).numpy()


def by_old_dlpack(a):
    return pytest.importorskip("torch").from_dlpack(a.__dlpack__(copy=False)).numpy()


EXPORTS = [np.asarray, np.from_dlpack, nd.Array.to_numpy, by_torch, by_old_dlpack]
# Each gives a result that a later write must leave alone, though it may be pending or share memory.
RESULTS = {
    "sum": lambda xp, a: a + 1,
    "positive": lambda xp, a: +a,
    "copy": lambda xp, a: a.copy(),
    "cast": lambda xp, a: a.astype("float32"),
    "astype": lambda xp, a: a.astype(a.dtype),
    "of a view": lambda xp, a: a.T[::-2] * 2,
    "of a broadcast": lambda xp, a: xp.broadcast_to(a, (2, *a.shape)) * 2,
    "element": lambda xp, a: a[1, 1],
    "rows": lambda xp, a: a[[0, 1]],
    "filter": lambda xp, a: a[a >= 0],
    "no axes": lambda xp, a: xp.max(a, axis=()),
    "clip": lambda xp, a: xp.clip(a, None, None),
    "tile": lambda xp, a: xp.tile(a, (1, 1)),
    "roll": lambda xp, a: xp.roll(a, 0),
    "stack": lambda xp, a: xp.stack([a]),
    "full": lambda xp, a: xp.full((2, *a.shape), a),
    "reshape": lambda xp, a: xp.reshape(a, -1, copy=True),
    "dot": lambda xp, a: a.dot(2.0),
    "meshgrid": lambda xp, a: xp.meshgrid(a[0], a[1])[0],
}


@pytest.mark.parametrize("rows", [3, 100])
@pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)
def test_a_write_through_an_export_changes_no_result(result, rows):
    ours, theirs = twins(rows, 60)
    before = result(nd, ours)
    exported = np.asarray(ours)
    after = result(nd, ours)
    exported[...] = -1
    for made in before, after:
        same(made, np.array(result(np, theirs)))
    same(ours, np.full_like(theirs, -1))


@pytest.mark.parametrize("rows", [3, 100])
@pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)
def test_a_write_to_an_exported_result_leaves_its_source(result, rows):
    ours, theirs = twins(rows, 60)
    np.asarray(result(nd, ours))[...] = -1
    same(ours, theirs)


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_and_its_array_see_each_others_writes(export):
    ours, theirs = twins(100, 60)
    view, whole, transposed = ours[5:], export(ours), export(ours.T)
    assert whole.ctypes.data == transposed.ctypes.data
    ours += 1
    whole[7, 1] = transposed[2, 8] = ours[9, 3] = -1
    theirs += 1
    theirs[7, 1] = theirs[8, 2] = theirs[9, 3] = -1
    same(view, theirs[5:])
    del ours, view
    gc.collect()
    nd.eval(nd.full((100, 60), 3.0))
    assert np.array_equal(whole, theirs)


SOURCES = {
    "plain": lambda a: a,
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[1:, ::2],
    "reversed": lambda a: a[::-1, ::-3],
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("take", [nd.asarray, nd.from_dlpack])
def test_random_writes_from_both_sides(take, dtype, source):
    rng, values = random.Random(0), np.random.default_rng(0)
    memory = values.integers(0, 4, (50, 70)).astype(dtype)
    model = memory.copy()
    ours, theirs, twin = take(source(memory), copy=False), source(memory), source(model)
    assert address(ours) == address(theirs)

    def shift(a):
        a[1:] = a[:-1]

    def square(a):
        a *= a[::-1] != 0

    def masked(a):
        a[a == 0] = 1

    def points(a):
        a[[0, 2], [1, 3]] = 0

    def element(a):
        a[3, 4] = 1

    snapshots = []
    for _ in range(15):
        write = rng.choice([shift, square, masked, points, element])
        snapshots.append((ours * True, twin.copy()))
        write(rng.choice([ours, ours, theirs]))
        write(twin)
        assert np.array_equal(memory, model)
        same(ours, twin)
    for made, expected in snapshots:
        same(made, expected)


def test_what_cannot_be_shared_is_refused():
    records = np.zeros(5, "u1,f8")
    for source in [1.0], records["f1"], np.ones(2, ">f8"):
        with pytest.raises(ValueError, match="avoid copy"):
            nd.asarray(source, copy=False)
    with pytest.raises(ValueError, match="avoid copy"):
        nd.asarray(np.ones(2), dtype=nd.float32, copy=False)


def test_shared_memory_is_kept_alive_and_in_place():
    source = bytearray(b"abc")
    ours = nd.asarray(source, copy=False)[1:]
    with pytest.raises(BufferError):
        source.extend(bytes(1000))
    del source
    gc.collect()
    assert ours.tobytes() == b"bc"


def test_read_only_memory_stays_so():
    source = np.arange(3)
    source.flags.writeable = False
    stretched = nd.broadcast_to(nd.arange(3), (2, 3))
    for ours in nd.asarray(source, copy=False), nd.from_dlpack(source, copy=False), stretched:
        for a in ours, ours[...], np.asarray(ours), np.from_dlpack(ours):
            with pytest.raises(ValueError, match="read-only"):
                a[0] = 9


def test_an_export_that_is_a_copy_refuses_the_write_that_it_would_lose():
    a = nd.arange(4.0)
    for exported in np.asarray(a.astype(nd.bfloat16)), np.from_dlpack(a[::-1]):
        assert not exported.flags.writeable
    with pytest.raises(TypeError):
        io.BytesIO(bytes(8)).readinto(a[::2])
    io.BytesIO(np.float64(7).tobytes()).readinto(a[1:])
    assert a.tolist() == [0, 7, 2, 3]


def test_any_byte_but_zero_is_true():
    mask = nd.zeros(2000, dtype=nd.bool)
    exported = np.asarray(mask)
    exported.view("u1")[:3] = 7
    assert (mask.sum(), (~mask).sum()) == (3, 1997)
    del exported
    assert (mask.sum(), (~mask).sum()) == (3, 1997)


def test_work_is_deferred_again_once_the_export_is_gone():
    a = nd.zeros(1_000_000)
    nd.eval(a)
    np.asarray(a)[0] = 1
    limit = nd.memory_limit()
    nd.set_memory_limit(0)
    try:
        doubled = a * 2
    finally:
        nd.set_memory_limit(limit)
    assert doubled.sum() == 2


def test_a_function_that_is_left_to_numpy_copies_nothing():
    a = nd.zeros(1_000_000)
    before = address(a)
    tracemalloc.start()
    try:
        for i in range(5):
            np.add.at(a, [i], 1)
        assert tracemalloc.get_traced_memory()[1] < a.nbytes / 10
    finally:
        tracemalloc.stop()
    assert (address(a), a.sum()) == (before, 5)
