"""Whole programs: the twins of `crates/ndweave/examples`, written once for NumPy, JAX and PyTorch."""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harness.arrays import Array, Input, integers, normal
from harness.install import GPT2_WEIGHTS, ROOT, BenchError
from harness.rows import Family, Lazy, Row, functional, jax, special, torch
from operations.rows import GELU_CUBIC, GELU_SCALE, NORM_EPS, M, standardize
from programs import formulas

safetensors = Lazy("safetensors")

RATE, VOLATILITY = 0.02, 0.3
JACOBI_STEPS, MANDELBROT_STEPS = 100, 50
COMPONENTS, DIGIT_STEPS = 32, 200
HEAD, LAYERS = 64, 6


def repeat(
    xp: Any, count: int, step: Callable[[Any], Any], state: Any, unroll: bool = False
) -> Any:
    """A loop, which JAX compiles as one, or if that is quicker, with every step written out."""
    if xp.__name__ == "jax.numpy":
        return jax.lax.fori_loop(0, count, lambda _, state: step(state), state, unroll=unroll)
    for _ in range(count):
        state = step(state)
    return state


def uniform(low: float, high: float) -> Input:
    return lambda rng: rng.uniform(low, high, 4 * M).astype(np.float32)


def black_scholes(xp: Any, spot: Any, strike: Any, years: Any) -> Any:
    erf = special.erf if xp is np else getattr(xp, "erf", None) or jax.lax.erf
    spread = VOLATILITY * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
    n1, n2 = (0.5 + 0.5 * erf(d * math.sqrt(0.5)) for d in (d1, d1 - spread))
    discounted = strike * xp.exp(-RATE * years)
    call = spot * n1 - discounted * n2
    return call, call - spot + discounted


def jacobi(xp: Any, start: Any) -> Any:
    u, new = start + 0, start + 0
    for _ in range(JACOBI_STEPS):
        inner = xp.add(u[:-2, 1:-1], u[2:, 1:-1], out=new[1:-1, 1:-1])
        inner += u[1:-1, :-2]
        inner += u[1:-1, 2:]
        inner *= 0.25
        u, new = new, u
    return u


def jacobi_jax(start: Any) -> Any:
    def step(u: Any) -> Any:
        return u.at[1:-1, 1:-1].set(
            0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        )

    return repeat(jax.numpy, JACOBI_STEPS, step, start)


def mandelbrot(xp: Any, re: Any, im: Any) -> Any:
    def step(state: Any) -> Any:
        x, y, counts = state
        xx, yy = x * x, y * y
        return xx - yy + re, 2 * x * y + im, counts + (xx + yy <= 4)

    zeros = xp.zeros_like(re + im)
    with np.errstate(all="ignore"):
        return repeat(xp, MANDELBROT_STEPS, step, (zeros + re, zeros + im, zeros), unroll=True)[2]


def digit_columns(columns: slice | int, dtype: str) -> Input:
    def read(_: np.random.Generator) -> Array:
        path = ROOT / "crates/ndweave/examples/digits/digits.csv"
        return np.tile(np.loadtxt(path, dtype, delimiter=",", skiprows=1), (100, 1))[:, columns]

    return read


def digits(xp: Any, x: Any, labels: Any) -> Any:
    """The loss after training."""
    rows = x.shape[0]
    # Totals of this many float32s are taken as products, since NumPy's column sums drift.
    ones = xp.ones_like(x[:, 0])
    x = x - ones @ x / rows
    deviation = xp.sqrt(ones @ (x * x) / rows)
    x = x / xp.where(deviation > 0, deviation, 1)
    x = x @ xp.linalg.eigh(x.T @ x)[1][:, -COMPONENTS:]
    y = xp.asarray(labels[:, None] == xp.arange(10), dtype=x.dtype)

    def log_softmax(z: Any) -> Any:
        if xp.__name__ == "torch":
            return z.log_softmax(1)
        return (special if xp is np else jax.nn).log_softmax(z, 1)

    def step(state: Any) -> Any:
        weights, bias, weight_sums, bias_sums, _ = state
        log_p = log_softmax(x @ weights + bias)
        gradient = (xp.exp(log_p) - y) / rows
        to_weights, to_bias = x.T @ gradient, ones @ gradient
        weight_sums, bias_sums = weight_sums + to_weights**2, bias_sums + to_bias**2
        weights = weights - 0.5 * to_weights / (xp.sqrt(weight_sums) + 1e-8)
        bias = bias - 0.5 * to_bias / (xp.sqrt(bias_sums) + 1e-8)
        return weights, bias, weight_sums, bias_sums, -(y * log_p).sum() / rows

    weights, bias = xp.zeros((COMPONENTS, 10), dtype=x.dtype), xp.zeros(10, dtype=x.dtype)
    return repeat(xp, DIGIT_STEPS + 1, step, (weights, bias, weights, bias, bias.sum()))[4]


def weight_names(layers: int) -> list[str]:
    parts = "ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"
    pairs = [*(f"h.{layer}.{part}" for layer in range(layers) for part in parts), "ln_f"]
    return [
        "wte.weight",
        "wpe.weight",
        *(f"{p}.{end}" for p in pairs for end in ("weight", "bias")),
    ]


def read_weight(name: str, _: np.random.Generator) -> Array:
    try:
        with safetensors.safe_open(os.environ[GPT2_WEIGHTS], "numpy") as file:
            weight: Array = file.get_tensor(f"transformer.{name}")
            return weight
    except safetensors.SafetensorError as error:
        raise BenchError(f"--gpt2 takes distilgpt2's model.safetensors: {error}") from error


def gpt2(xp: Any, tokens: Any, words: Any, places: Any, *weights: Any) -> Any:
    pairs = zip(weights[::2], weights[1::2], strict=True)
    count, is_torch = tokens.shape[0], xp.__name__ == "torch"

    def linear(x: Any) -> Any:
        weight, bias = next(pairs)
        return torch.addmm(bias, x, weight) if is_torch else x @ weight + bias

    def norm(x: Any) -> Any:
        gain, bias = next(pairs)
        if is_torch:
            return functional.layer_norm(x, gain.shape, gain, bias, NORM_EPS)
        return standardize(xp, x, -1, NORM_EPS) * gain + bias

    def gelu(x: Any) -> Any:
        if is_torch:
            return functional.gelu(x, approximate="tanh")
        return 0.5 * x * (1 + xp.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))

    def attend(q: Any, k: Any, v: Any) -> Any:
        if is_torch:
            heads = q[None], k[None], v[None]
            return functional.scaled_dot_product_attention(*heads, is_causal=True)[0]
        scores = xp.where(xp.tri(count) > 0, q @ k.mT / math.sqrt(HEAD), -math.inf)
        return (special if xp is np else jax.nn).softmax(scores, -1) @ v

    x = words[tokens] + places[:count]
    for _ in range(len(weights) // 12):
        heads = xp.moveaxis(linear(norm(x)).reshape(count, 3, -1, HEAD), 0, 2)
        x = x + linear(attend(*heads).swapaxes(0, 1).reshape(count, -1))
        x = x + linear(gelu(linear(norm(x))))
    return norm(x) @ words.T


PROGRAMS = [
    Row("black-scholes/4M", [uniform(5, 30), uniform(1, 100), uniform(0.25, 10)], black_scholes),
    Row("jacobi/1024x1024", [normal(1024, 1024)], jacobi, jax=jacobi_jax, terms=JACOBI_STEPS),
    Row(
        "mandelbrot/1024x1024",
        [
            lambda _: np.linspace(-2, 0.5, 1024, dtype=np.float32),
            lambda _: np.linspace(-1.25, 1.25, 1024, dtype=np.float32)[:, None],
        ],
        mandelbrot,
        # Rounding decides when a point on the set's edge leaves, so compare each row's mean.
        canonical=lambda counts: (counts.mean(1),),
        tolerance=1e-3,
    ),
    Row(
        "digits/179700x64",
        [digit_columns(slice(-1), "float32"), digit_columns(-1, "int64")],
        digits,
        # AdaGrad's first step is the sign of each gradient, however small and rounded.
        tolerance=1e-3,
    ),
    Row(
        "gpt2/128-tokens",
        [integers(128, below=50257), *(partial(read_weight, n) for n in weight_names(LAYERS))],
        gpt2,
        terms=3072 * LAYERS,
    ),
]

FAMILIES = [Family("programs", 1.0, PROGRAMS, floor=1.0), formulas.FAMILY]
