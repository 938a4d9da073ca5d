"""Derivatives from Python, against PyTorch's and against finite differences."""

import gc
import pickle
from collections import namedtuple

import numpy as np
import pytest
import scipy.optimize
import scipy.special
import scipy.stats
import torch

import ndweave as nd
from checks import close, same

X = np.random.default_rng(0).uniform(0.5, 1.5, (3, 4))


def differences(f, x, step=1e-6):
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + dx) - f(x - dx)) / (2 * step) for dx in steps], x.shape)


def through_views(xp, x):
    y = x * 1
    row, column = y[1], y.T[2]
    row *= x[0]
    column += row[:3] ** 2
    y[1:, ::-1] -= y[:-1] * y[0, 0]
    y.reshape(-1)[5] = xp.sin(column[2])
    return (y * row).sum()


def through_indices(xp, x):
    y = xp.zeros((3, 4))
    y[[0, 2], [1, 3]] = x[[1, 1], [0, 2]]
    y[x > 1] += x[x > 1] ** 2
    y[y == 0] = x[0, 0]
    y[1] = [x[2, 2], 1.0, x[0, 1] * x[0, 2], 2]
    return xp.sum(xp.exp(y) * xp.asarray([x[0, k] for k in range(4)]))


def through_loops(xp, x):
    x, total = x.copy(), 0.0
    for i in range(3):
        for j in range(1, 4):
            x[i, j] -= x[i, :j] @ x[0, :j] if x[i, j] > 1 else max(x[i, 0], x[0, j])
        total += sum(x[i] ** 2)
    return total


def through_complex_parts(xp, x):
    z = x * (1 + 2j)
    z.imag[0] = x[1] ** 2
    z.real *= x
    return xp.sum(abs(xp.fft.fft(z)) ** 3)


def through_numpys_names(_, x):
    return np.sum(np.tanh(np.concatenate([x, np.dot(x, x.T) @ x])) * np.mean(x))


def through_the_rest(xp, x):
    spaced = xp.linspace(x[0, 0], x[1, 1], 4) * xp.full(4, x[2, 0])
    parts = xp.clip(x, min=1.0), xp.sort(x), xp.linalg.inv(x @ x.T), xp.std(x, axis=0), spaced
    return sum(xp.sum(xp.sin(part)) for part in parts)


@pytest.mark.parametrize(
    "program",
    [
        through_views,
        through_indices,
        through_loops,
        through_complex_parts,
        through_numpys_names,
        through_the_rest,
    ],
)
def test_a_program_has_the_slope_of_its_twin_in_numpy(program):
    x, slope = nd.asarray(X), differences(lambda x: program(np, x), X)
    value, gradient = nd.value_and_grad(lambda x: program(nd, x))(x)
    close(value, program(np, X))
    close(gradient, slope, 1e-7)
    close(nd.jvp(lambda x: program(nd, x), (x,), (x,))[1], np.sum(slope * X), 1e-6)
    same(x, X)


@pytest.mark.parametrize(
    "function",
    [
        scipy.special.logsumexp,
        lambda x: scipy.special.softmax(x, axis=1)[1, 2],
        lambda x: scipy.special.log_softmax(x)[0, 0],
        lambda x: scipy.stats.zscore(x)[1, 1],
        lambda x: scipy.stats.skew(x, axis=None),
        lambda x: scipy.stats.gmean(x, axis=None),
        lambda x: scipy.optimize.rosen(x[0]),
    ],
)
def test_scipys_functions_are_differentiated_unchanged(function):
    close(nd.grad(function)(X), differences(function, X), 1e-7)


def test_scipy_minimises_with_our_gradient_and_hessian():
    def rosenbrock(x):
        return nd.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    both = nd.value_and_grad(rosenbrock)
    for options in {"method": "BFGS"}, {"method": "trust-ncg", "hess": nd.hessian(rosenbrock)}:
        found = scipy.optimize.minimize(both, np.zeros(5), jac=True, **options)
        np.testing.assert_allclose(found.x, 1, atol=1e-4)
    close(nd.hessian(rosenbrock)(X[0]), scipy.optimize.rosen_hess(X[0]))


def test_gradients_have_the_form_of_the_arguments():
    Pair = namedtuple("Pair", "a b")

    def f(p, scale, *, shift):
        loss = nd.sum(p["w"][0] ** 2 * p["pair"].a) * scale + shift
        return loss, {"seen": p["w"][0] * 2, "note": "text"}

    p = {"w": [nd.asarray([1.0, 2.0]), np.ones(3, "f4")], "pair": Pair(3.0, None)}
    (dp, dscale), aux = nd.grad(f, (0, 1), has_aux=True)(p, 2.0, shift=1)
    same(dp["w"][0], np.array([12.0, 24.0]))
    same(dp["w"][1], np.zeros(3, "f4"))
    assert (dp["pair"], hash(dscale), aux["note"]) == (Pair(10.0, None), hash(15.0), "text")
    same(aux["seen"], np.array([2.0, 4.0]))
    assert nd.grad(nd.grad(nd.grad(lambda x: x**4)))(2.0) == 48


def test_jacobians_of_trees_are_pytorchs():
    def f(a, b):
        return a @ b, (a**2).sum() * b[0]

    expected = torch.func.jacrev(f, (0, 1))(torch.tensor(X), torch.tensor(X[0]))
    for ours, theirs in zip(nd.jacobian(f, (0, 1))(X, X[0]), expected, strict=True):
        for block, wanted in zip(ours, theirs, strict=True):
            close(block, wanted.numpy())
    (_, second), pull = nd.vjp(f, X, X[0])
    for _ in range(2):
        close(pull((np.zeros(3), 2.0))[0], 2 * expected[1][0].numpy())
    close(second, (X**2).sum() * X[0, 0])


def test_stop_gradient_makes_constants():
    f = nd.grad(lambda x: nd.sum(x * nd.stop_gradient({"x": x})["x"] * float(x.max().item() > 0)))
    same(f(X), X)


def test_a_checkpoint_repeats_its_draws():
    def gradient(wrap):
        rng = nd.random.default_rng(1)
        inner = wrap(lambda x: nd.learn.dropout(nd.sin(x), 0.3, rng))
        outer = wrap(lambda x, count: inner(x * rng.normal(size=x.shape)) * inner(x) ** count)
        return nd.grad(lambda x: outer(outer(x, 1), count=2).sum())(X), rng.random()

    (ours, after), (plain, expected) = gradient(nd.checkpoint), gradient(lambda f: f)
    close(ours, np.array(plain))
    assert after == expected and nd.any(ours != 0)


def test_a_checkpoint_refuses_what_would_give_a_wrong_gradient():
    def late(x):
        for scale in 1.0, -1.0:
            x = nd.checkpoint(lambda x: x * scale)(x)  # noqa: B023
        return x.sum()

    with pytest.raises(ValueError, match="another result"):
        nd.grad(late)(X)
    with pytest.raises(TypeError, match="captures"):
        nd.grad(lambda x: nd.checkpoint(lambda y: x * y)(x).sum())(X)
    with pytest.raises(ValueError, match="read-only"):
        nd.grad(lambda x: nd.checkpoint(lambda y: y.__imul__(2))(x).sum())(X)


def test_what_a_checkpoint_writes_elsewhere_keeps_its_gradient():
    def f(x):
        squares = nd.zeros(X.shape)

        @nd.checkpoint
        def step(u):
            squares[...] = u * u
            return u

        return step(x).sum() + squares.sum()

    close(nd.grad(f)(X), 1 + 2 * X)


def test_no_write_reaches_what_a_custom_rule_keeps():
    def backward(first, second, dy):
        second *= first
        return (second * dy,)

    scaled = nd.custom_vjp(lambda first, x: x, nondiff_argnums=(0,))
    first, second = np.full(4, 2.0), nd.full(4, 3.0)
    scaled.defvjp(lambda first, x: (x * first * second, second), backward)
    _, pull = nd.vjp(lambda x: scaled(first, x), X[0])
    first[:] = second[:] = 7
    for _ in range(2):
        same(pull(np.ones(4))[0], np.full(4, 6.0))


def test_a_custom_rule_may_call_scipy_and_be_differentiated():
    gamma = nd.custom_vjp(scipy.special.gammaln)
    gamma.defvjp(lambda x: (gamma(x), np.array(x)), lambda x, dy: (dy * scipy.special.digamma(x),))
    close(nd.grad(lambda x: gamma(x).sum())(X), scipy.special.digamma(X))

    power = nd.custom_vjp(lambda n, x, unused: x**n, nondiff_argnums=(0,))
    power.defvjp(
        lambda n, x, unused: (power(n, x, unused), x ** (n - 1)),
        lambda n, less, dy: (n * less * dy, None),
    )
    assert nd.grad(nd.grad(lambda x: power(3, x, unused=x)))(2.0) == 12
    assert nd.jvp(lambda x: power(3, x, 1.0), (2.0,), (1.0,)) == (8, 12)

    power.defvjp(lambda n, x, unused: (x, None), lambda n, _, dy: (dy[0], None))
    with pytest.raises(ValueError, match=r"custom rule's result has shape \(4\)"):
        nd.grad(lambda x: power(1, x, 0).sum())(X)


def into_shared_memory(x):
    nd.asarray(np.zeros(4), copy=False)[...] = x[0]


@pytest.mark.parametrize(
    "lose",
    [
        lambda x: float(x[0, 0]),
        lambda x: complex(x.sum()),
        lambda x: np.zeros(2).__setitem__(0, x[0, 0]),
        lambda x: np.array([x[0, 0], x[0, 1]]),
        lambda x: np.zeros((3, 4)).__iadd__(x),
        np.asarray,
        lambda x: np.array(x[::-1]),
        np.i0,
        scipy.special.gammaln,
        torch.from_dlpack,
        lambda x: np.from_dlpack(x, copy=True),
        memoryview,
        pickle.dumps,
        lambda x: x.tobytes(),
        lambda x: nd.arange(x[0, 0], 5),
        into_shared_memory,
    ],
)
def test_what_would_lose_a_gradient_says_so(lose):
    with pytest.raises((TypeError, ValueError)) as caught:
        nd.grad(lambda x: (lose(x), x.sum())[1])(X)
    assert "being differentiated" in f"{caught.value} {caught.value.__cause__}"


def test_numbers_can_be_read_while_tracing():
    def f(x):
        assert (x.tolist(), x[0, 0].item(), int(x[0, 0])) == (X.tolist(), X[0, 0], int(X[0, 0]))
        return x.sum() if x[0, 0] and f"{x[0, 0]:.1f} {x!r}" else None

    same(nd.grad(f)(X), np.ones((3, 4)))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: nd.grad(lambda x: x)(X), ValueError, r"shape \(3,4\)"),
        (lambda: nd.grad(lambda x: x * 1j)(1.0), TypeError, "real float"),
        (lambda: nd.grad(lambda x: (x, x))(1.0), TypeError, "has_aux"),
        (lambda: nd.grad(lambda x: x, has_aux=True)(1.0), TypeError, "a pair"),
        (lambda: nd.grad(lambda p: p["a"])({"a": 1.0, "n": 3}), TypeError, '"n" in the input'),
        (lambda: nd.grad(lambda p: 0.0)({"a": ["text"]}), TypeError, "'a.0' is a str"),
        (lambda: nd.grad(lambda x: x, 1)(1.0), TypeError, "argnums"),
        (lambda: nd.jacobian(lambda x: x)([1.0, 2]), TypeError, "'1' in the input is int64"),
        (lambda: nd.jvp(lambda p: p, ({"a": 1.0},), ({"b": 1.0},)), ValueError, '"0.a"'),
        (lambda: nd.vjp(nd.sin, X)[1](X[0]), ValueError, "the cotangent has shape"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_an_exception_passes_through_and_leaves_nothing_behind():
    class Stop(BaseException):
        pass

    def fail(x):
        escaped.append(nd.exp(x).sum())
        raise Stop

    escaped, x = [], nd.ones(100_000)
    nd.eval(x)
    gc.collect()
    before = nd._native.bytes_in_use()
    with pytest.raises(Stop):
        nd.grad(nd.grad(fail))(x)
    assert float(escaped.pop()) == pytest.approx(100_000 * np.e)
    gc.collect()
    assert nd._native.bytes_in_use() <= before
