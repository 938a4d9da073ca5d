"""The operations, their targets, and each Python peer's best idiom for them."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from harness.arrays import (
    Array,
    coin_flips,
    complex_normal,
    distinct,
    integers,
    normal,
    positive,
    symmetric,
)
from harness.rows import Family, Idiom, Row, functional, jax, ndimage, ne, scipy_fft, special, torch

M = 1 << 20
SQUARE = normal(4096, 4096)
GELU_SCALE, GELU_CUBIC = 0.7978845608028654, 0.044715
RATE, DAMPING = 0.01, 1e-8
NORM_EPS = 1e-5


def evaluate(expression: str, **operands: Any) -> Any:
    """Runs numexpr, with numbers as float32: a literal would promote the arrays to float64."""
    operands = {k: np.float32(v) if isinstance(v, float) else v for k, v in operands.items()}
    return ne.evaluate(expression, local_dict=operands, global_dict={})


def axpby(label: str, n: int) -> Row:
    return Row(
        f"axpby/{label}",
        [normal(n)] * 3,
        lambda xp, x, y, c: 2.5 * x + 1.5 * y - c,
        torch=lambda x, y, c: (2.5 * x).add_(y, alpha=1.5).sub_(c),
        numexpr=lambda x, y, c: evaluate("a*x + b*y - c", a=2.5, b=1.5, x=x, y=y, c=c),
    )


def adagrad(xp: Any, w: Any, g: Any, h: Any) -> Any:
    h = h + g * g
    return h, w - RATE * g / (xp.sqrt(h) + DAMPING)


def adagrad_numpy(w: Array, g: Array, h: Array) -> Any:
    h = g * g + h
    step = np.sqrt(h) + DAMPING
    np.divide(g, step, out=step)
    step *= RATE
    return h, np.subtract(w, step, out=step)


def adagrad_torch(w: Any, g: Any, h: Any) -> Any:
    h = h.addcmul(g, g)
    scale = h.sqrt().add_(DAMPING)
    return h, torch.addcdiv(w, g, scale, value=-RATE, out=scale)


def adagrad_numexpr(w: Array, g: Array, h: Array) -> Any:
    h = evaluate("h + g*g", h=h, g=g)
    return h, evaluate("w - r*g / (sqrt(h) + d)", w=w, g=g, h=h, r=RATE, d=DAMPING)


def standardize(xp: Any, x: Any, axis: int, eps: float) -> Any:
    centred = x - x.mean(axis, keepdims=True)
    centred /= xp.sqrt((centred * centred).mean(axis, keepdims=True) + eps)
    return centred


def stencil(formula: Idiom, u: Any) -> Any:
    return formula(n=u[:-2, 1:-1], s=u[2:, 1:-1], w=u[1:-1, :-2], e=u[1:-1, 2:], c=u[1:-1, 1:-1])


def normal_random(label: str, n: int) -> Row:
    return Row(
        f"normal/{label}",
        [integers(1, below=1000)],
        lambda xp, seed: xp.random.Generator(xp.random.SFC64(seed)).standard_normal(n, "f"),
        jax=lambda seed: jax.random.normal(jax.random.key(seed[0]), (n,)),
        torch=lambda seed: torch.randn(n, device=seed.device),
        # Streams differ, so compare percentiles. The 1st of 16M has a standard error of 0.0009.
        canonical=lambda x: (np.percentile(x, range(1, 100)).astype(x.dtype),),
        tolerance=0.004 * math.sqrt(16 * M / n),
    )


def matmul(label: str, *shape: int, dtype: str) -> Row:
    inputs = [normal(*shape, dtype=dtype)] * 2
    op = operator.matmul
    return Row(label, inputs, lambda xp, a, b: a @ b, numpy=op, torch=op, terms=shape[-1])


def shifted_sum(padded: Any, k: Any) -> Any:
    """A convolution that XLA fuses into one pass, which beats its own for one channel."""
    (m, n), (p, q) = padded.shape, k.shape
    taps = [(i, j) for i in range(p) for j in range(q)]
    return sum(k[-1 - i, -1 - j] * padded[i : m - p + 1 + i, j : n - q + 1 + j] for i, j in taps)


def conv2d(xp: Any, x: Array, w: Array) -> Any:
    padded = xp.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))
    return xp.einsum("nchwij,ocij->nohw", windows, w, optimize=True)


FUSED = [
    axpby("16M", 16 * M),
    axpby("100k", 100_000),
    Row(
        "gelu/4M",
        [normal(4 * M)],
        lambda xp, x: 0.5 * x * (1 + xp.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x))),
        torch=lambda x: functional.gelu(x, approximate="tanh"),
        numexpr=lambda x: evaluate(
            "h*x * (1 + tanh(s * (x + c*x*x*x)))", x=x, h=0.5, s=GELU_SCALE, c=GELU_CUBIC
        ),
    ),
    Row(
        "adagrad/4M",
        [normal(4 * M), normal(4 * M), positive(4 * M)],
        adagrad,
        numpy=adagrad_numpy,
        torch=adagrad_torch,
        numexpr=adagrad_numexpr,
    ),
    Row(
        "softmax/4096x1024",
        [normal(4096, 1024)],
        lambda xp, x: special.softmax(x, -1),
        jax=lambda x: jax.nn.softmax(x, -1),
        torch=lambda x: x.softmax(-1),
        terms=1024,
    ),
    Row(
        "layer-norm/4096x1024",
        [normal(4096, 1024), normal(1024), normal(1024)],
        lambda xp, x, gain, bias: standardize(xp, x, -1, NORM_EPS) * gain + bias,
        torch=lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias, NORM_EPS),
        terms=1024,
    ),
    Row(
        "stencil/2048x2048",
        [normal(2048, 2048)],
        lambda xp, u: stencil(lambda n, s, w, e, c: n + s + w + e - 4 * c, u),
        torch=lambda u: stencil(lambda n, s, w, e, c: (n + s).add_(w).add_(e).sub_(c, alpha=4), u),
        numexpr=lambda u: stencil(lambda **parts: evaluate("n + s + w + e - 4*c", **parts), u),
    ),
    Row(
        "distances/1000x1000x64",
        [normal(1000, 64)] * 2,
        lambda xp, a, b: ((a[:, None] - b) ** 2).sum(-1),
        numpy=lambda a, b: np.einsum("ijk,ijk->ij", d := a[:, None] - b, d),
        torch=lambda a, b: (a[:, None] - b).square_().sum(-1),
        terms=64,
    ),
    Row(
        "standardize/100000x128",
        [normal(100_000, 128)],
        lambda xp, x: standardize(xp, x, 0, 0.0),
        torch=lambda x: torch.batch_norm(x, None, None, None, None, True, 0.0, 0.0, False),
        terms=100_000,
    ),
]

SINGLE = [
    Row(
        "add/16M",
        [normal(16 * M)] * 2,
        lambda xp, a, b: a + b,
        numexpr=lambda a, b: evaluate("a + b", a=a, b=b),
    ),
    Row(
        "exp/4M",
        [normal(4 * M)],
        lambda xp, x: xp.exp(x),
        numexpr=lambda x: evaluate("exp(x)", x=x),
    ),
    Row("cumsum/16M", [normal(16 * M)], lambda xp, x: x.cumsum(0), terms=16 * M),
    normal_random("16M", 16 * M),
]

REDUCE = [
    Row("sum/16M", [normal(16 * M)], lambda xp, x: x.sum(), terms=16 * M),
    Row("sum-axis0/4096x4096", [SQUARE], lambda xp, a: a.sum(0), terms=4096),
    Row("sum-axis1/4096x4096", [SQUARE], lambda xp, a: a.sum(1), terms=4096),
    Row(
        "var-axis0/4096x4096",
        [SQUARE],
        lambda xp, a: a.var(0),
        torch=lambda a: (a - a.mean(0)).square_().mean(0),
        terms=4096,
    ),
    Row("argmax-axis1/4096x4096", [SQUARE], lambda xp, a: a.argmax(1)),
]

LAYOUT = [
    Row(
        "transpose/4096x4096", [SQUARE], lambda xp, a: a.T.copy(), torch=lambda a: a.T.contiguous()
    ),
    Row(
        "add-transpose/4096x4096",
        [SQUARE],
        lambda xp, a: a + a.T,
        numexpr=lambda a: evaluate("a + t", a=a, t=a.T),
    ),
    Row(
        "take/100k-of-200000x128",
        [normal(200_000, 128), integers(100_000, below=200_000)],
        lambda xp, a, rows: a.take(rows, 0),
        torch=lambda a, rows: a.index_select(0, rows),
    ),
    Row(
        "filter/16M",
        [normal(16 * M), coin_flips(16 * M)],
        lambda xp, x, mask: x[mask],
        numpy=lambda x, mask: x.compress(mask),
        jit=False,
    ),
]

SORT = [
    Row("sort/4M", [normal(4 * M)], lambda xp, x: xp.sort(x), torch=lambda x: x.sort().values),
    Row("argsort/1M", [distinct(M)], lambda xp, x: x.argsort()),
]

MATMUL = [
    *(matmul(f"matmul/f32-{n}", n, n, dtype="float32") for n in (64, 256, 2048)),
    *(matmul(f"matmul/f64-{n}", n, n, dtype="float64") for n in (64, 256, 2048)),
    matmul("batched-matmul/512x64x64", 512, 64, 64, dtype="float32"),
]

SQUARE_F64 = normal(512, 512, dtype="float64")

LINALG = [
    Row(
        "solve/f64-512",
        [SQUARE_F64, normal(512, dtype="float64")],
        lambda xp, a, b: xp.linalg.solve(a, b),
        # The error grows with the condition number too, which is about the order.
        terms=512**3,
    ),
    Row(
        "eigh/f64-512",
        [symmetric(512, dtype="float64")],
        lambda xp, a: xp.linalg.eigh(a),
        jax=lambda a: jax.numpy.linalg.eigh(a, symmetrize_input=False),
        terms=512 * 512,
        canonical=lambda values, vectors: (values, vectors * values @ vectors.T),
    ),
    Row(
        "svd/f64-512",
        [SQUARE_F64],
        lambda xp, a: xp.linalg.svd(a, full_matrices=False),
        terms=512 * 512,
        canonical=lambda u, s, vh: (s, u * s @ vh),
    ),
]

SIGNAL = [
    Row(
        "fft/c64-1024x1024",
        [complex_normal(1024, 1024)],
        lambda xp, a: xp.fft.fft(a),
        numpy=lambda a: scipy_fft.fft(a, workers=-1),
        terms=1024,
    ),
    Row(
        "convolve/1024x1024-by-5x5",
        [normal(1024, 1024), normal(5, 5)],
        lambda xp, a, k: ndimage.convolve(a, k, mode="constant"),
        jax=lambda a, k: shifted_sum(jax.numpy.pad(a, 2), k),
        torch=lambda a, k: functional.conv2d(a[None], k.flip(0, 1)[None, None], padding=2)[0],
        terms=25,
    ),
]

LAYERS = [
    Row(
        "conv2d/8x64x56x56-by-3x3",
        [normal(8, 64, 56, 56), normal(64, 64, 3, 3)],
        conv2d,
        jax=lambda x, w: jax.lax.conv(x, w, (1, 1), "SAME"),
        torch=lambda x, w: functional.conv2d(x, w, padding=1),
        terms=64 * 9,
    ),
]

# `operator.add` spares the peers a Python frame, which would show at this size.
SMALL = [
    Row("add/16", [normal(16)] * 2, lambda xp, a, b: a + b, numpy=operator.add, torch=operator.add),
]

large = partial(Family, is_bounded=True, times_first_calls=False)
FAMILIES = [
    large("fused", 2.0, FUSED, is_weighed=True),
    large("single", 3.0, SINGLE),
    large("reduce", 1.4, REDUCE),
    large("layout", 4.0, LAYOUT),
    large("sort", 1.3, SORT),
    large("matmul", 1.1, MATMUL),
    large("linalg", 1.0, LINALG),
    large("signal", 3.0, SIGNAL),
    large("layers", 0.9, LAYERS),
    Family("small", 4.0, SMALL, rival="numpy", times_first_calls=False),
]
# The least geometric mean of all the rows' ratios.
TARGET = 2.0

ROWS = {row.name: row for family in FAMILIES for row in family.rows}
