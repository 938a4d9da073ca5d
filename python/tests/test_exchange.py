"""Values coming from other objects and going to them."""

import array
import copy
import ctypes
import inspect
import mmap
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import ndweave as nd
from checks import DTYPES, address, same, twins

LAYOUTS = {
    "plain": lambda a: a,
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[1:, ::2],
    "reversed": lambda a: a[::-1],
    "rank 0": lambda a: a[1, 1, ...],
    "empty": lambda a: a[:0],
}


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
        [np.uint8(1), 300],
        [np.float32(1), 1.0],
        [[np.True_], [np.int8(-1)]],
    ],
)
def test_python_objects_get_numpys_dtypes(source):
    same(nd.asarray(source), np.asarray(source))


def test_a_list_is_converted_exactly():
    assert nd.asarray([2**64 - 1, 0], dtype=nd.uint64).tolist() == [2**64 - 1, 0]
    assert nd.asarray([2**53 + 1, 1.5], dtype=nd.int64).tolist() == [2**53 + 1, 1]
    for kind in np.int64, Fraction, Decimal, lambda n: nd.asarray(n)[()]:
        assert nd.asarray([kind(2**53 + 1), 1.5], dtype=nd.int64).tolist() == [2**53 + 1, 1]


@pytest.mark.parametrize("take", ["asarray", "array", "stack"])
@pytest.mark.parametrize(
    "source",
    [
        np.timedelta64(5, "s"),
        np.datetime64("2020-01-01"),
        np.arange(2).astype("m8[s]"),
        np.bytes_(b"12"),
        np.void(b"12"),
        np.zeros(1, "i4,i4")[0],
    ],
    ids=repr,
)
def test_what_is_more_than_its_bytes_stays_numpys(source, take):
    ours, theirs = (getattr(xp, take)([source, source]) for xp in (nd, np))
    assert type(ours) is np.ndarray
    np.testing.assert_array_equal(ours, theirs, strict=True)


def test_a_function_of_a_masked_array_keeps_the_mask():
    masked = np.ma.array([1.0, 999], mask=[0, 1])
    assert nd.mean(masked) == 1
    assert nd.exp(masked).mask.tolist() == [False, True]


def test_a_masked_array_is_refused_wherever_it_hides():
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return masked

    masked, a = np.ma.array([1.0, 999], mask=[0, 1]), nd.zeros(2)
    for use in (
        lambda: nd.asarray(Variable()),
        lambda: nd.asarray(masked, copy=False),
        lambda: nd.asarray(np.ma.masked),
        lambda: nd.asarray([masked, masked]),
        lambda: a.__setitem__(..., masked),
        lambda: a.__iadd__(masked),
    ):
        with pytest.raises(TypeError, match="mask"):
            use()
    same(nd.asarray(np.ma.array([1.0, 2])), np.array([1.0, 2]))


def test_an_object_that_refuses_its_buffer_is_asked_for_its_array():
    class Closed(mmap.mmap):
        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

    class Interface:
        __array_interface__ = (values := np.arange(3)).__array_interface__

    with Closed(-1, 8) as closed:
        pass
    for source in closed, Interface():
        same(nd.asarray(source), np.arange(3))


@pytest.mark.parametrize("take", [nd.asarray, nd.from_dlpack])
def test_deferred_work_never_sees_a_later_write(take):
    source = np.ones(5000)
    a = take(source)
    doubled = a * 2
    source[:] = 7
    a[:10] = 5
    same(doubled, np.full(5000, 2.0))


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
    before = address(ours)
    stream = pickle.dumps(ours, 5, buffer_callback=buffers.append)
    assert address(buffers[0]) == before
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


def test_a_generator_is_copied_with_its_place_in_the_stream():
    rng = nd.random.default_rng(7)
    rng.random(5)
    copies = [copy.deepcopy(rng), *(pickle.loads(pickle.dumps(rng, k)) for k in range(6))]
    expected = np.array(rng.normal(size=9))
    for duplicate in copies:
        same(duplicate.normal(size=9), expected)


def test_every_public_object_can_be_pickled():
    modules = [nd, nd.fft, nd.linalg, nd.random, nd.signal]
    things = [getattr(module, name) for module in modules for name in module.__all__]
    for thing in things:
        is_numpys = any(thing is x for x in vars(np).values())
        if not (inspect.ismodule(thing) or inspect.ismethod(thing) or is_numpys):
            assert pickle.loads(pickle.dumps(thing)) == thing


def test_text():
    assert repr(nd.asarray([[1, 2], [3, 4]], dtype=nd.uint8)) == (
        "array([[1, 2],\n       [3, 4]], dtype=uint8)"
    )
    assert repr(nd.zeros((0, 2))) == "array([], shape=(0, 2), dtype=float64)"
    assert str(nd.arange(2000)) == str(np.arange(2000))
    assert f"{nd.asarray(0.125):.1%}" == "12.5%"
