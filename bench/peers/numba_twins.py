"""The programs and formulas as loops, for Numba. It sits out those that are nearly all products."""

import math

import numpy as np
from numba import njit, prange

from harness.arrays import Array
from harness.rows import Idiom
from operations.rows import GELU_CUBIC, GELU_SCALE, NORM_EPS
from programs.examples import JACOBI_STEPS, MANDELBROT_STEPS, RATE, VOLATILITY
from programs.formulas import SOFTENING

# A plain number would make the arithmetic around it float64.
f32 = np.float32


def black_scholes(spot: Array, strike: Array, years: Array) -> tuple[Array, Array]:
    call, put = np.empty_like(spot), np.empty_like(spot)
    half, root = f32(0.5), f32(math.sqrt(0.5))
    for i in prange(spot.size):
        spread = f32(VOLATILITY) * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + f32(RATE + 0.5 * VOLATILITY**2) * years[i]) / spread
        n1, n2 = half + half * math.erf(d1 * root), half + half * math.erf((d1 - spread) * root)
        discounted = strike[i] * math.exp(f32(-RATE) * years[i])
        call[i] = spot[i] * n1 - discounted * n2
        put[i] = call[i] - spot[i] + discounted
    return call, put


def jacobi(start: Array) -> Array:
    u, new = start.copy(), start.copy()
    for _ in range(JACOBI_STEPS):
        for i in prange(1, len(u) - 1):
            above, row, below, out = u[i - 1], u[i], u[i + 1], new[i]
            for j in range(len(row) - 2):
                out[j + 1] = f32(0.25) * (above[j + 1] + below[j + 1] + row[j] + row[j + 2])
        u, new = new, u
    return u


def mandelbrot(re: Array, im: Array) -> Array:
    """A row at a time, since a loop that stops for each point cannot be vectorised."""
    counts = np.zeros((len(im), len(re)), f32)
    for i in prange(len(im)):
        x, y, row, height = re.copy(), np.full(len(re), im[i, 0]), counts[i], im[i, 0]
        for _ in range(MANDELBROT_STEPS):
            for j in range(len(re)):
                xx, yy = x[j] * x[j], y[j] * y[j]
                row[j] += f32(xx + yy <= f32(4))
                x[j], y[j] = xx - yy + re[j], f32(2) * x[j] * y[j] + height
    return counts


def piecewise(x: Array, y: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(x.size):
        gap = x[i] - y[i]
        loss = f32(0.5) * gap * gap if abs(gap) < f32(1) else abs(gap) - f32(0.5)
        out[i] = loss * x[i] + f32(2) * y[i]
    return out


def stencil_3d(u: Array) -> Array:
    a, b, c = u.shape
    out = np.empty((a - 2, b - 2, c - 2), f32)
    for i in prange(a - 2):
        for j in range(b - 2):
            row = u[i + 1, j + 1]
            for k in range(c - 2):
                around = u[i, j + 1, k + 1] + u[i + 2, j + 1, k + 1] + u[i + 1, j, k + 1]
                around += u[i + 1, j + 2, k + 1] + row[k] + row[k + 2]
                out[i, j, k] = around - f32(6) * row[k + 1]
    return out


def grey(image: Array, weights: Array) -> Array:
    out = np.empty(image.shape[:2], f32)
    red, green, blue = weights[0], weights[1], weights[2]
    for i in prange(len(image)):
        row = image[i].ravel()
        for j in range(image.shape[1]):
            out[i, j] = row[3 * j] * red + row[3 * j + 1] * green + row[3 * j + 2] * blue
    return out


def n_body(places: Array) -> Array:
    x, y, z = places[:, 0].copy(), places[:, 1].copy(), places[:, 2].copy()
    out = np.empty_like(places)
    for i in prange(len(x)):
        fx = fy = fz = f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            square = dx * dx + dy * dy + dz * dz + f32(SOFTENING)
            scale = f32(1) / (square * np.sqrt(square))
            fx, fy, fz = fx + dx * scale, fy + dy * scale, fz + dz * scale
        out[i, 0], out[i, 1], out[i, 2] = fx, fy, fz
    return out


def rms_norm(x: Array, gain: Array) -> Array:
    out = np.empty_like(x)
    for i in prange(len(x)):
        total = f32(0)
        for j in range(len(gain)):
            total += x[i, j] * x[i, j]
        scale = f32(1) / np.sqrt(total / f32(len(gain)) + f32(NORM_EPS))
        for j in range(len(gain)):
            out[i, j] = x[i, j] * scale * gain[j]
    return out


def dense_gelu(x: Array, weights: Array, bias: Array) -> Array:
    out: Array = x @ weights
    for i in prange(len(out)):
        for j in range(len(bias)):
            z = out[i, j] + bias[j]
            inner = f32(GELU_SCALE) * (z + f32(GELU_CUBIC) * z * z * z)
            out[i, j] = f32(0.5) * z * (f32(1) + np.tanh(inner))
    return out


TWINS: dict[str, Idiom] = {
    "black-scholes": black_scholes,
    "jacobi": jacobi,
    "mandelbrot": mandelbrot,
    "piecewise": piecewise,
    "stencil-3d": stencil_3d,
    "grey": grey,
    "n-body": n_body,
    "rms-norm": rms_norm,
    "dense-gelu": dense_gelu,
}
# Every liberty but to assume that values are finite, which the Mandelbrot set's are not.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled(kernel: str) -> Idiom | None:
    """The twin of `kernel`, which is compiled at its first call."""
    compile_ = njit(parallel=True, fastmath=FAST_MATH, error_model="numpy")
    return compile_(TWINS[kernel]) if kernel in TWINS else None
