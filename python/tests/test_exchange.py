"""Values coming from other objects and going to them."""

import array
import copy
import ctypes
import gc
import io
import pickle

import numpy as np
import pytest

import ndweave as nd
from checks import DTYPES, same, twins

LAYOUTS = {
    "plain": lambda a: a,
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[1:, ::2],
    "reversed": lambda a: a[::-1],
    "rank 0": lambda a: a[1, 1, ...],
    "empty": lambda a: a[:0],
}


def address(a):
    return np.asarray(a).ctypes.data


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_way_in_and_out(dtype, layout):
    ours, theirs = map(layout, twins(40, 50, dtype=dtype))
    assert ours.dtype is np.dtype(dtype)
    swapped = theirs.astype(theirs.dtype.newbyteorder())
    for source in theirs, swapped, memoryview(theirs), ours, np.from_dlpack(ours):
        same(nd.asarray(source), theirs)
    same(nd.from_dlpack(theirs), theirs)
    assert (ours.tolist(), ours.tobytes()) == (theirs.tolist(), theirs.tobytes())
    assert memoryview(ours).tobytes() == theirs.tobytes()
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        same(pickle.loads(pickle.dumps(ours, protocol)), theirs)


def test_odd_buffers():
    records = np.zeros(5, "u1,f8,c8")
    records["f1"], records["f2"] = np.arange(5), 1j * np.arange(5)
    for source in (
        records["f1"],
        records["f2"],
        array.array("h", [1, -2]),
        (ctypes.c_float * 2)(1, 2),
    ):
        same(nd.asarray(source), np.asarray(source))
    assert nd.asarray(np.array([0, 2], "u1").view(bool)).tobytes() == b"\0\1"
    same(nd.asarray(np.broadcast_to(np.float32(2), (3, 2))), np.full((3, 2), 2, "f4"))


@pytest.mark.parametrize(
    "source",
    [
        True,
        1,
        2**63,
        1.5,
        1j,
        [],
        [[], []],
        range(3),
        [1, 2.5],
        [True, 2],
        ((1, 2j),),
        [np.float32(1)] * 2,
        [np.arange(2), [3, 4]],
        np.float16(2),
    ],
)
def test_python_objects_get_numpys_dtypes(source):
    same(nd.asarray(source), np.asarray(source))


def test_a_list_is_converted_exactly():
    assert nd.asarray([2**64 - 1, 0], dtype=nd.uint64).tolist() == [2**64 - 1, 0]
    assert nd.asarray([2**53 + 1, 1.5], dtype=nd.int64).tolist() == [2**53 + 1, 1]


@pytest.mark.parametrize("take", [nd.asarray, nd.from_dlpack])
def test_deferred_work_never_sees_a_later_write(take):
    source = np.ones(5000)
    a = take(source)
    doubled = a * 2
    source[:] = 7
    a[:10] = 5
    same(doubled, np.full(5000, 2.0))
    with pytest.raises((ValueError, BufferError)):
        take(source, copy=False)


@pytest.mark.parametrize(
    "export", [np.asarray, np.from_dlpack, lambda a: np.asarray(memoryview(a))]
)
def test_an_export_shares_memory_and_outlives_writes(export):
    ours, theirs = twins(100, 60)
    whole, transposed = export(ours), export(ours.T)
    assert whole.ctypes.data == transposed.ctypes.data == address(ours)
    assert not whole.flags.writeable
    ours += 1
    ours[0, 0] = -1
    del ours
    gc.collect()
    nd.eval(nd.full((100, 60), 3.0))
    assert np.array_equal(whole, theirs)
    assert np.array_equal(transposed, theirs.T)


def test_writes_are_in_place():
    a = nd.zeros((300, 300))
    before, view = address(a), a[1:].T
    a[3, 3] = a[5] = a[[1, 2], [3, 4]] = a[a > 5] = view[0] = 1
    a += 1
    view *= 2
    a[::2] -= a[1::2]
    assert address(a) == before


def test_a_copy_that_is_exported_can_be_written():
    ours, theirs = twins(2000)
    for exported in np.array(ours), np.from_dlpack(ours, copy=True):
        exported[:] = 0
    with pytest.raises(TypeError):
        io.BytesIO(bytes(8)).readinto(ours)
    same(ours, theirs)


def test_pytorch_both_ways():
    torch = pytest.importorskip("torch")
    a = nd.asarray([[1.5, -2], [3, 4]], dtype=nd.bfloat16)
    for source in torch.from_dlpack(a[::-1]), torch.from_dlpack(a[::-1].__dlpack__()):
        assert (source.dtype, source.tolist()) == (torch.bfloat16, [[3, 4], [1.5, -2]])
        back = nd.from_dlpack(source.T)
        assert (back.dtype, back.tolist()) == (nd.bfloat16, [[3, 1.5], [4, -2]])


def test_bfloat16_survives_pickling_and_reaches_numpy_as_float32():
    a = pickle.loads(pickle.dumps(nd.asarray([1.5, 3e38], dtype="bfloat16")))
    assert a.dtype is nd.bfloat16
    same(a, np.array([1.5, 3.0040553e38], "float32"))


def test_a_pickle_holds_only_a_views_own_elements_and_can_leave_them_out_of_band():
    ours, theirs = twins(100, 100)
    assert len(pickle.dumps(ours[0])) < 1200
    buffers = []
    stream = pickle.dumps(ours, 5, buffer_callback=buffers.append)
    assert address(buffers[0]) == address(ours)
    same(pickle.loads(stream, buffers=buffers), theirs)


def test_a_stored_pickle_still_opens():
    stored = b"cndweave._methods\n_unpickle\n(C\x04\x00\x01\x00\x02Vint16\n(I2\ntVbig\nVcpu\ntR."
    same(pickle.loads(stored), np.array([1, 2], "int16"))


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, nd.Array.copy, nd.positive, lambda a: nd.asarray(a, copy=True)],
)
def test_copies_are_independent(duplicate):
    ours, theirs = twins(3)
    duplicate(ours)[0] = duplicate(ours[1:])[0] = 9
    same(ours, theirs)


def test_a_copy_guards_against_a_library_that_writes_to_read_only_memory():
    ours, theirs = twins(3, 3)
    for duplicate in ours.copy(), copy.deepcopy(ours), nd.asarray(ours, copy=True):
        ctypes.memset(address(duplicate), 0, duplicate.nbytes)
    same(ours, theirs)


def test_text():
    assert repr(nd.asarray([[1, 2], [3, 4]], dtype=nd.uint8)) == (
        "Array([[1, 2],\n       [3, 4]], dtype=uint8)"
    )
    assert repr(nd.zeros((0, 2))) == "Array([], shape=(0, 2), dtype=float64)"
    assert str(nd.arange(2000)) == str(np.arange(2000))
    assert f"{nd.asarray(0.125):.1%}" == "12.5%"
