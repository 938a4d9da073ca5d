"""Formulas of many operations, written out as a user would. They run with the whole programs."""

from typing import Any

from harness.arrays import normal
from harness.rows import Family, Row
from operations.rows import GELU_CUBIC, GELU_SCALE, NORM_EPS, M

SOFTENING = 0.01


def piecewise(xp: Any, x: Any, y: Any) -> Any:
    gap = x - y
    return xp.where(abs(gap) < 1, 0.5 * gap * gap, abs(gap) - 0.5) * x + 2 * y


def stencil(xp: Any, u: Any) -> Any:
    inner = slice(1, -1)
    around = u[:-2, inner, inner] + u[2:, inner, inner] + u[inner, :-2, inner]
    around = around + u[inner, 2:, inner] + u[inner, inner, :-2] + u[inner, inner, 2:]
    return around - 6 * u[inner, inner, inner]


def forces(xp: Any, places: Any) -> Any:
    gaps = places[None] - places[:, None]
    squares = (gaps * gaps).sum(-1) + SOFTENING
    return (gaps / (squares * xp.sqrt(squares))[..., None]).sum(1)


def forces_by_axis(places: Any) -> Any:
    gaps = [along[None] - along[:, None] for along in places.T]
    squares = gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2] + SOFTENING
    cubes = squares * squares**0.5
    return places.__array_namespace__().stack([(gap / cubes).sum(1) for gap in gaps], 1)


def grey_by_channel(image: Any, weights: Any) -> Any:
    return image[..., 0] * weights[0] + image[..., 1] * weights[1] + image[..., 2] * weights[2]


def rms_norm(xp: Any, x: Any, gain: Any) -> Any:
    return x / xp.sqrt((x * x).mean(-1)[:, None] + NORM_EPS) * gain


def dense_gelu(xp: Any, x: Any, weights: Any, bias: Any) -> Any:
    z = x @ weights + bias
    return 0.5 * z * (1 + xp.tanh(GELU_SCALE * (z + GELU_CUBIC * z * z * z)))


FORMULAS = [
    Row("piecewise/100k", [normal(100_000)] * 2, piecewise),
    Row("piecewise/4M", [normal(4 * M)] * 2, piecewise),
    Row("stencil-3d/150x150x150", [normal(150, 150, 150)], stencil, terms=7),
    Row(
        "grey/1080x1920x3",
        [normal(1080, 1920, 3), normal(3)],
        lambda xp, image, weights: (image * weights).sum(-1),
        numpy=lambda image, weights: image @ weights,
        jax=grey_by_channel,
        torch=lambda image, weights: image @ weights,
        terms=3,
    ),
    Row("n-body/1500x3", [normal(1500, 3)], forces, jax=forces_by_axis, terms=1500),
    Row("rms-norm/4096x1024", [normal(4096, 1024), normal(1024)], rms_norm, terms=1024),
    Row("rms-norm/65536x64", [normal(65536, 64), normal(64)], rms_norm, terms=64),
    Row(
        "dense-gelu/1024x256x1024",
        [normal(1024, 256), normal(256, 1024), normal(1024)],
        dense_gelu,
        terms=256,
    ),
]

FAMILY = Family("formulas", 1.0, FORMULAS, floor=1.0, is_weighed=True)
