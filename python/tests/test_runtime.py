"""Fusion, threads, `fork` and devices."""

import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndweave as nd
from checks import close, same, twins


def test_work_fuses_across_statements_and_views():
    ours, theirs = twins(100, 100)
    y = ours * 0.001
    y = nd.exp(y)
    z = y.T[1:] + 1
    assert all(step in nd.explain(z) for step in ("multiply", "exp", "add"))
    nd.eval(z)
    assert "stored" in nd.explain(z)
    assert "pending" in nd.explain(y)
    close(z, np.exp(theirs * 0.001).T[1:] + 1)


def test_a_broadcast_into_a_sum_never_exists():
    limit, a = nd.memory_limit(), nd.ones((1000, 100))
    nd.set_memory_limit(200 << 20)
    try:
        assert float(((a[:, None] + a) ** 2).sum()) == 4e8
        with pytest.raises(MemoryError):
            nd.eval(a[:, None] + a)
    finally:
        nd.set_memory_limit(limit)


def test_the_thread_count_changes_no_bit():
    before, sums = nd.num_threads(), set()
    for count in 1, 3, before:
        nd.set_num_threads(count)
        assert nd.num_threads() == count
        sums.add(float(nd.random.default_rng(0).standard_normal(10**6, nd.float32).sum()))
    assert len(sums) == 1


@pytest.mark.parametrize(
    "kernel",
    [nd.sort, lambda a: nd.eval(nd.sin(a)), lambda a: np.asarray(a**a), lambda a: a.__ipow__(1.5)],
)
def test_the_gil_is_released(kernel):
    a = nd.random.default_rng(0).random(4_000_000)
    assert_other_threads_run(lambda: kernel(a))


@pytest.mark.parametrize(
    "use",
    [
        lambda pair: pair.pop(0),
        lambda pair: pair[0].__setitem__((0, 0), 1),
        lambda pair: pair[1][3],
        lambda pair: pair[1].tolist(),
        lambda pair: pair[1].__iadd__(1),
    ],
    ids=["drop its input", "write its input", "index", "tolist", "add"],
)
def test_the_gil_is_released_for_whatever_runs_a_small_deferred_result(use):
    inputs = (nd.random.default_rng(k).random((100, 10_000)) for k in range(10))
    pairs = [[x, nd.sum(nd.sin(x), axis=1)] for x in inputs]
    assert all("pending" in nd.explain(sums) for _, sums in pairs)
    waiting = iter(pairs)
    assert_other_threads_run(lambda: use(next(waiting)), tries=len(pairs))


def assert_other_threads_run(work, tries=100):
    may_go, went = threading.Event(), []
    other = threading.Thread(target=lambda: may_go.wait() and went.append(True))
    other.start()
    # Now the other thread runs only if this one lets go of its own accord.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_go.set()
        for _ in range(tries):
            if not went:
                work()
        assert went
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_write_their_own_rows_of_one_array():
    a = nd.zeros((8, 20_000))

    def work(row):
        for _ in range(30):
            a[row] += row
            float(a.sum())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    same(a, np.broadcast_to(30.0 * np.arange(8)[:, None], a.shape))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_use_an_array_that_another_thread_was_writing():
    a, done = nd.ones(1_000_000), threading.Event()

    def churn():
        while not done.is_set():
            a[...] = nd.cos(nd.sin(a) * 0)

    other = threading.Thread(target=churn)
    other.start()
    try:
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(30)
                os._exit(float(a.sum()) != 1e6 or float(nd.linalg.det(nd.eye(300))) != 1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        other.join()


def test_a_missing_gpu_is_an_error():
    with pytest.raises((RuntimeError, ValueError), match=r"(?i)gpu"):
        nd.zeros(3, device="gpu:99")


@pytest.fixture
def gpu():
    if "gpu:0" not in nd.__array_namespace_info__().devices():
        assert not os.environ.get("NDWEAVE_REQUIRE_GPU")
        pytest.skip("there is no GPU")
    return "gpu:0"


class Tensor:
    """Another library's array, on a device that DLPack knows by `code`."""

    def __init__(self, code):
        self.code = code

    def __dlpack_device__(self):
        return self.code, 0

    def __dlpack__(self, *, dl_device=None, **options):
        assert dl_device == (1, 0)
        return np.arange(3).__dlpack__(**options)


def test_a_tensor_of_an_unknown_device_comes_only_to_one_that_is_named():
    with pytest.raises(BufferError, match="device="):
        nd.from_dlpack(Tensor(10))
    same(nd.from_dlpack(Tensor(10), device="cpu"), np.arange(3))


def test_gpu_tensors_stay_on_their_device(gpu):
    ours = nd.from_dlpack(Tensor(2))
    assert (ours.device, ours.tolist()) == (gpu, [0, 1, 2])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_gpu_work_is_not_waited_for_by_a_child_on_the_cpu(gpu):
    nd.eval(nd.ones(3, device=gpu) * 2)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            nd.eval(nd.ones(5000) * 2)
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_gpu(gpu):
    ours, theirs = twins(3, 4)
    ours = ours.to_device("cuda:0")
    for a in ours, theirs:
        a[1:, ::2] += np.ones(2)
        a[[0, 2], [1, 3]] = [-1, -2]
        a[a > 8] = 0
    results = [
        nd.exp(ours).sum(axis=0),
        ours[1, 1],
        nd.zeros_like(ours),
        pickle.loads(pickle.dumps(ours)),
    ]
    assert {result.device for result in results} == {"gpu:0"}
    close(results[0], np.exp(theirs).sum(axis=0))
    close(ours @ theirs.T, theirs @ theirs.T)
    assert np.array_equal(np.from_dlpack(ours, device="cpu"), theirs)
    np.add.at(ours, (0, 0), 5)
    assert ours[0, 0] == 5
    with pytest.raises(ValueError, match="cannot mix"):
        ours + nd.ones(4)
