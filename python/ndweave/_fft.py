"""Discrete Fourier transforms, of any length."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from . import _native
from ._dtypes import float64
from ._native import Array, asarray
from ._types import ArrayLike, Axes, Device, DTypeLike

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Integers: TypeAlias = Sequence[int] | None


def _extent(x: ArrayLike, s: Integers, axes: Integers) -> tuple[Array, Integers, Integers]:
    """Spells out the axes that `s` implies, and the lengths that it gives as -1."""
    x = asarray(x)
    if s is None:
        return x, axes, None
    axes = range(-len(s), 0) if axes is None else axes
    if len(s) != len(axes):
        raise ValueError(f"there are {len(s)} lengths for {len(axes)} axes")
    return x, axes, [x.shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True)]


def _one_axis(axis: int, n: int | None) -> tuple[Integers, Integers]:
    return [axis], None if n is None else [n]


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The transform along `axis`, after it is cut or padded to `n` values."""
    return _native.fftn(x, *_one_axis(axis, n), norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _native.ifftn(x, *_one_axis(axis, n), norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The first `n // 2 + 1` values of the `fft` of a real signal."""
    return _native.rfftn(x, *_one_axis(axis, n), norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `rfft`. A signal of odd length needs `n`."""
    return _native.irfftn(x, *_one_axis(axis, n), norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The real `fft` of a signal with Hermitian symmetry, from its first half."""
    return _native.hfft(x, *_one_axis(axis, n), norm)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _native.ihfft(x, *_one_axis(axis, n), norm)


def fftn(
    x: ArrayLike, /, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Array:
    """`fft` along several axes, or all, with the lengths `s`."""
    return _native.fftn(*_extent(x, s, axes), norm)


def ifftn(
    x: ArrayLike, /, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Array:
    """The inverse of `fftn`."""
    return _native.ifftn(*_extent(x, s, axes), norm)


def rfftn(
    x: ArrayLike, /, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Array:
    """`fftn` of a real signal, with the last of the axes halved."""
    return _native.rfftn(*_extent(x, s, axes), norm)


def irfftn(
    x: ArrayLike, /, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Array:
    """The inverse of `rfftn`."""
    return _native.irfftn(*_extent(x, s, axes), norm)


def _in_a_plane(transform: Callable[..., Array]) -> Callable[..., Array]:
    def planar(
        x: ArrayLike, /, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = "backward"
    ) -> Array:
        return transform(x, s, axes, norm)

    planar.__doc__ = f"`{transform.__name__}`, by default along the last two axes."
    return planar


fft2, ifft2, rfft2, irfft2 = map(_in_a_plane, [fftn, ifftn, rfftn, irfftn])


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device = None
) -> Array:
    """The frequency of each value of the `fft` of `n` samples that are `d` apart."""
    return _native.fftfreq(n, d, float64 if dtype is None else dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device = None
) -> Array:
    """As `fftfreq`, for `rfft`."""
    return _native.rfftfreq(n, d, float64 if dtype is None else dtype, device)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """A spectrum rolled so that its frequencies ascend, with zero in the middle."""
    return _native.fftshift(x, axes)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _native.ifftshift(x, axes)
