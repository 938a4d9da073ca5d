"""What the standard's own suite leaves out, or leaves open."""

import inspect
import itertools
import math
import operator
import pickle
from contextlib import suppress

import numpy as np
import pytest
import scipy.signal
import scipy.special

import ndweave as nd
from checks import DTYPES, close, same, twins

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 50))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainder_of_special_values(dtype):
    values = np.array([0.0, -0.0, 1, -1, 2.5, -7, math.inf, -math.inf, math.nan], dtype)
    with np.errstate(all="ignore"):
        expected = values[:, None] % values
    ours = nd.asarray(values)[:, None] % values
    same(ours, expected)
    assert np.array_equal(
        np.signbit(np.asarray(ours))[expected == 0], np.signbit(expected[expected == 0])
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_promotion_is_numpys(dtype):
    ours, theirs = (a + np.ones(1, dtype) for a in twins(3, dtype=dtype))
    others = [True, 2, 2.5, 1j, np.float32(2), np.int64(2), *(np.ones(3, d) for d in DTYPES)]
    for other, op in itertools.product(others, [operator.add, operator.mul, operator.lt]):
        same(op(ours, other), op(theirs, other))
        same(op(other, ours), op(other, theirs))
        assert nd.result_type(ours, other) == np.result_type(theirs, other)


def test_integers_beyond_the_dtype():
    small = nd.asarray([1, 255], dtype=nd.uint8)
    assert (small < 300).tolist() == nd.greater(2**70, small).tolist() == [True, True]
    assert nd.less(-1, small).tolist() == [True, True]
    assert (510 / small).tolist() == [510, 2]
    assert float(nd.asarray(1.0) * 10**30) == 1e30
    assert nd.clip(small, nd.asarray(300, dtype=nd.uint16)).tolist() == [255, 255]
    assert (small == range(1, 3)).tolist() == [True, False]


def test_functions_have_signatures_and_pickle():
    for name in nd.__all__:
        if inspect.isfunction(function := getattr(nd, name)):
            assert function.__doc__
            assert pickle.loads(pickle.dumps(function)) is function
    assert str(inspect.signature(nd.add)).count("/") == 1


def test_beyond_the_standard():
    x = nd.asarray(X)
    close(nd.softmax(x), scipy.special.softmax(X, -1))
    close(nd.log_softmax(x, axis=0), scipy.special.log_softmax(X, 0))
    close(nd.standardize(x, axis=0), (X - X.mean(0)) / X.std(0))
    close(nd.erf(x), scipy.special.erf(X))
    close(nd.einsum("ij,kj->ik", x, x), X @ X.T)
    same(nd.top_k(x, 3).indices, np.argsort(-X)[:, :3])
    same(nd.top_k(x, 2, axis=0).values, -np.sort(-X, 0)[:2])
    same(nd.broadcast_like(x[0], x), np.broadcast_to(X[0], X.shape))
    for correction in 0.5, -1:
        close(nd.std(x, axis=1, correction=correction), X.std(1, ddof=correction))


def test_a_tolerance_for_each_matrix():
    matrices, rtol = np.stack([np.diag([1.0, 0.1, 0.01])] * 2), np.array([0.5, 0.05])
    same(nd.linalg.matrix_rank(matrices, rtol=nd.asarray(rtol)), np.array([1, 2]))
    close(nd.linalg.pinv(matrices, rtol=nd.asarray(rtol)), np.linalg.pinv(matrices, rtol=rtol))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolution(mode):
    kernel = X[:3, :4]
    close(nd.signal.convolve(X, kernel, mode), scipy.signal.convolve(X, kernel, mode))
    close(nd.signal.correlate(X, kernel, mode), scipy.signal.correlate(X, kernel, mode))


def test_layers():
    layer = nd.signal.conv2d(X[None, None], X[None, None, :3, :3], stride=2, padding=1)
    close(layer[0, 0], scipy.signal.correlate(X, X[:3, :3], "same")[::2, ::2])
    blocks = X.reshape(15, 2, 10, 5)
    same(nd.signal.max_pool(X, (2, 5)), blocks.max((1, 3)))
    close(nd.signal.mean_pool(X, (2, 5)), blocks.mean((1, 3)))
    close(nd.signal.downsample(X, (2, 5)), blocks.mean((1, 3)))
    same(nd.signal.upsample(X, (2,)), X.repeat(2, 1))


def test_random_draws():
    rng, count = nd.random.default_rng(1), 100_000
    for draws, mean, deviation in [
        (rng.random(count), 0.5, 12**-0.5),
        (rng.uniform(2, 4, count, dtype=nd.float32), 3, 3**-0.5),
        (rng.normal(nd.full(count, 5.0), 2), 5, 2),
        (rng.exponential(3, count), 3, 3),
        (rng.integers(2, size=count, endpoint=True), 1, (2 / 3) ** 0.5),
        (rng.binomial(10, 0.5, count), 5, 2.5**0.5),
        (rng.choice([0, 10], count, p=[0.9, 0.1]), 1, 3),
    ]:
        assert draws.shape == (count,)
        assert float(draws.mean()) == pytest.approx(mean, abs=5 * deviation / count**0.5)
        assert float(draws.std()) == pytest.approx(deviation, rel=0.03)
    rng.shuffle(shuffled := nd.arange(50))
    for order in shuffled, rng.permutation(50), rng.choice(50, 50, replace=False):
        assert order.tolist() != sorted(order.tolist()) == list(range(50))
    first, second = (nd.random.default_rng(7).standard_normal(5).tolist() for _ in range(2))
    assert first == second != rng.standard_normal(5).tolist()


def test_integers_over_all_64_bits():
    draws = nd.random.default_rng(0).integers(2**64, size=100, dtype=nd.uint64)
    assert min(draws.tolist()) < 2**61 and max(draws.tolist()) > 7 * 2**61


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.sort(-a, None),
        lambda xp, a: xp.argsort(-a, None),
        lambda xp, a: xp.take_along_axis(a, xp.asarray([4, 1]), None),
        lambda xp, a: xp.roll(a, xp.asarray([1, 2]), (0, 1)),
        lambda xp, a: xp.repeat(a[:0], [], 0),
        lambda xp, a: xp.diff(a, 0, prepend=1),
        lambda xp, a: xp.linspace(np.float32(0), 1, 3),
        lambda xp, a: xp.linspace(np.int8(0), 1j, 3),
        lambda xp, a: xp.clip(a, -(2**70), 2**70),
        lambda xp, a: xp.clip(a, 300, 400.5),
        lambda xp, a: a.clip(-1),
        lambda xp, a: a.clip(2, 300),
        lambda xp, a: a.astype(None),
        lambda xp, a: a[0].transpose(xp.asarray(0)),
        lambda xp, a: (a[0, :2] * 1j).var(dtype=complex),
        lambda xp, a: xp.where(a > 2, 2**70, 1.5),
        lambda xp, a: xp.linalg.matrix_rank(xp.stack([a, a]), rtol=np.array([0.9, 0.01])),
    ],
)
def test_a_ported_call_means_the_same(call):
    ours, theirs = twins(2, 3, dtype="uint8")
    same(call(nd, ours), call(np, theirs))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.sum(a, True),
        lambda xp, a: xp.take(a, [0], False),
        lambda xp, a: xp.take(a, [0], 0.0),
        lambda xp, a: xp.argmax(a, (0, 1)),
        lambda xp, a: xp.fft.fft(a, axis=None),
        lambda xp, a: xp.fft.rfft(a, axis=(0, 1)),
        lambda xp, a: xp.expand_dims(a, None),
        lambda xp, a: xp.moveaxis(a, None, None),
        lambda xp, a: xp.tensordot(a, a, axes=(None, None)),
        lambda xp, a: a[0].swapaxes(None, None),
        lambda xp, a: a[0].sort(None),
        lambda xp, a: xp.zeros({2, 3}),
        lambda xp, a: xp.zeros(True),
        lambda xp, a: a.reshape({2: 0, 3: 0}),
        lambda xp, a: xp.arange(a[0, :1]),
        lambda xp, a: xp.zeros_like(a, device=""),
        lambda xp, a: xp.where(a > 0, 1),
        lambda xp, a: xp.can_cast(300, "uint8"),
        lambda xp, a: a.clip(300),
        lambda xp, a: a.round(1.5),
        lambda xp, a: (a / 2).fill([1, 2, 3]),
        lambda xp, a: a.copy("X"),
        lambda xp, a: a.astype(int, order="X"),
    ],
)
def test_what_numpy_refuses_is_refused(call):
    ours, theirs = twins(2, 3, dtype="uint8")
    with pytest.raises((TypeError, ValueError, OverflowError)) as refusal:
        call(np, theirs)
    with pytest.raises(refusal.type):
        call(nd, ours)


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda a: a + nd.ones(5)),
        (ValueError, lambda a: a.reshape(7)),
        (ValueError, lambda a: a[::0]),
        (ValueError, lambda a: bool(a)),
        (ValueError, lambda a: nd.zeros(-1)),
        (ValueError, lambda a: nd.zeros((2**40, 2**40))),
        (ValueError, lambda a: nd.zeros((1,) * 65)),
        (ValueError, lambda a: nd.zeros(3, device="tpu")),
        (ValueError, lambda a: nd.asarray([[1], [1, 2]])),
        (ValueError, lambda a: nd.asarray(LOOP)),
        (ValueError, lambda a: nd.max(a[:0])),
        (ZeroDivisionError, lambda a: nd.arange(0, 1, 0)),
        (ValueError, lambda a: nd.fft.fft(a, norm="both")),
        (ValueError, lambda a: nd.fft.fft(a, norm="None")),
        (ValueError, lambda a: nd.linalg.matrix_norm(a, ord="2")),
        (ValueError, lambda a: nd.random.default_rng().random(-1)),
        (ValueError, lambda a: nd.set_num_threads(0)),
        (np.exceptions.AxisError, lambda a: a.sum(2)),
        (np.exceptions.AxisError, lambda a: nd.flip(a, axis=2)),
        (IndexError, lambda a: a[2]),
        (IndexError, lambda a: a[2**80]),
        (IndexError, lambda a: a[0, 0, 0]),
        (IndexError, lambda a: a[[0, 1], [0, 1, 2]]),
        (IndexError, lambda a: a[nd.ones(3) > 0]),
        (IndexError, lambda a: a[0.5]),
        (IndexError, lambda a: a["x"]),
        (IndexError, lambda a: a[(None,) * 70]),
        (TypeError, lambda a: a & a),
        (TypeError, lambda a: a + "x"),
        (TypeError, lambda a: float(a)),
        (TypeError, lambda a: len(a.sum())),
        (TypeError, lambda a: iter(a.sum())),
        (TypeError, lambda a: hash(a)),
        (OverflowError, lambda a: a.astype(nd.uint8) + 300),
        (OverflowError, lambda a: a.astype(nd.int64) + 2**70),
        (OverflowError, lambda a: nd.asarray([-1], dtype=nd.uint8)),
        (MemoryError, lambda a: nd.zeros(2**50)),
        (MemoryError, lambda a: np.asarray(nd.broadcast_to(a, (2**45, 2, 3)) + 1)),
        (MemoryError, lambda a: nd.zeros((2**50, 0)).tolist()),
        (FileNotFoundError, lambda a: nd.load("no such file")),
        (np.linalg.LinAlgError, lambda a: nd.linalg.inv(nd.ones((2, 2)))),
        (np.linalg.LinAlgError, lambda a: nd.linalg.cholesky(-nd.eye(2))),
    ],
)
def test_errors_are_numpys(error, call):
    with pytest.raises(error):
        call(twins(2, 3)[0])


def test_no_arguments_cause_a_panic():
    """A `PanicException` is not an `Exception`, so it would get through."""
    arrays = [nd.ones(()), nd.ones((0, 2)), nd.arange(3), nd.ones((2, 2)) * 1j, nd.eye(2) > 0]
    odd = [*arrays, -1, 2**62, -(2**63), math.nan, None, "x", (), (2**62, 0), [[]], slice(None)]
    functions = [getattr(m, n) for m in (nd, nd.linalg, nd.fft, nd.signal) for n in m.__all__]
    functions = [f for f in functions if getattr(f, "__module__", "").startswith("ndweave")]
    functions = [getattr(f, "_native", f) for f in functions]
    functions += [operator.getitem, lambda a, key: operator.setitem(+a, key, a)]
    succeeded = 0
    for function in filter(callable, functions):
        if getattr(function, "__name__", "").startswith(("save", "load", "set", "Reader")):
            continue
        parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
        keywords = [name for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY]
        for first, second in itertools.product(odd, odd):
            for args, options in [
                ((first, second), {}),
                *(((first,), {k: second}) for k in keywords),
            ]:
                with suppress(Exception):
                    function(*args, **options)
                    succeeded += 1
    assert succeeded > 5000


@pytest.mark.parametrize("k", [2**63 - 1, 2**63, 10**30])
def test_a_diagonal_may_be_any_distance_outside(k):
    ones, zeros = [[1, 1], [1, 1]], [[0, 0], [0, 0]]
    a = nd.asarray(ones)
    assert nd.eye(2, k=k).tolist() == nd.eye(2, k=-k).tolist() == zeros
    assert nd.tril(a, k=k).tolist() == nd.triu(a, k=-k).tolist() == ones
    assert nd.tril(a, k=-k).tolist() == nd.triu(a, k=k).tolist() == zeros
    assert nd.linalg.diagonal(a, offset=k).shape == (0,)
    assert nd.linalg.trace(a, offset=-k).item() == 0
