"""In-place operators fuse where that costs no memory, and are still seen by every view at once."""

import numpy as np
import pytest

import ndweave as nd
from ndweave._native import bytes_in_use, bytes_moved

SHAPE = (500, 400)


def ramp():
    return np.linspace(0, 1, SHAPE[0] * SHAPE[1], dtype=np.float32).reshape(SHAPE)


def test_updates_of_a_temporary_are_one_formula():
    def program(a, b):
        t = a * b
        t += a
        t /= b + 1
        np.subtract(t, a, out=t)
        return t

    a, b = nd.asarray(ramp(), copy=True), nd.asarray(ramp()[::-1], copy=True)
    assert bytes_moved(lambda: program(a, b)) < a.size
    assert np.array_equal(program(a, b), program(ramp(), ramp()[::-1]))


def test_updates_by_numbers_and_rows_are_one_pass_in_the_same_memory():
    def program(x, row):
        view = x[3]
        x -= 0.5
        x *= row
        x **= 2
        row[...] = 7
        return view

    x, expected = nd.asarray(ramp(), copy=True), ramp()
    view = program(x, nd.asarray(ramp()[1], copy=True))
    assert "pending" in nd.explain(x)
    assert bytes_moved(lambda: nd.eval(x)) == 0
    assert np.array_equal(view, program(expected, ramp()[1]))
    assert np.array_equal(x, expected)


def test_a_running_total_holds_none_of_its_terms():
    total = nd.asarray(ramp(), copy=True)
    before = bytes_in_use()
    for k in range(5):
        total += nd.asarray(ramp() * k, copy=True)
        assert bytes_in_use() <= before


def test_an_update_of_shared_memory_is_there_at_once():
    x = nd.asarray(ramp(), copy=True)
    shared = np.asarray(x)
    x += 1
    assert np.array_equal(shared, ramp() + 1)


def test_an_update_that_finds_no_room_raises_and_keeps_the_array():
    x = nd.asarray(np.zeros(SHAPE), copy=True)
    y, done, limit = x * 1.0, 0, nd.memory_limit()
    nd.set_memory_limit(bytes_in_use() + 1000)
    try:
        with pytest.raises(MemoryError):
            while done < 200:
                y += 1
                done += 1
    finally:
        nd.set_memory_limit(limit)
    assert np.all(np.asarray(y) == done)


def test_an_update_under_a_tight_limit_leaves_room_to_read_a_part():
    x, limit = nd.asarray(np.ones((2048, 1024)), copy=True), nd.memory_limit()
    nd.set_memory_limit(bytes_in_use() + x.nbytes // 2)
    try:
        x += 1
        assert np.all(np.asarray(x[:1500] @ nd.ones(1024)) == 2048)
    finally:
        nd.set_memory_limit(limit)
