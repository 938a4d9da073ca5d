"""Fourier transforms by NumPy, and convolution by SciPy."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft  # type: ignore[import-untyped]
import scipy.signal  # type: ignore[import-untyped]

from errors import NumberError
from rules import axes_of, in_double
from samples import ALL, DTYPES, INF, NAN, Array, awkward, edges, kind, make, ordinary
from sheet import EITHER_ZERO, Reference, Sheet, Within

# A case gives these by their place in the list.
NORMS = ["backward", "ortho", "forward"]
MODES = ["full", "same", "valid"]
TRANSFORMS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]

# The entries of a spectrum cancel, so their error is measured against a typical one.
SPECTRUM = Within(8, 8)


def transform(name: str) -> Reference:
    def answer(x: Array, axes: Any, norm: int, _: str, lengths: Any = None) -> Any:
        axes = axes_of(x, axes)
        if lengths is not None:
            lengths = lengths * len(axes) if len(lengths) == 1 else lengths
            if len(lengths) != len(axes):
                raise ValueError
        if len(axes) == 1:
            return getattr(np.fft, name)(x, lengths and lengths[0], axes[0], NORMS[norm])
        # NumPy has no Hermitian transform over several axes.
        module = scipy.fft if "hfft" in name else np.fft
        return getattr(module, name + "n")(x, lengths, axes, NORMS[norm])

    return in_double(answer)


def frequencies(reference: Reference) -> Reference:
    def answer(n: int, spacing: float, dtype: np.dtype[Any]) -> Any:
        if dtype.kind != "f":
            raise TypeError
        if not np.isfinite(spacing):
            raise NumberError
        return reference(n, spacing).astype(dtype)

    return answer


def transforms(sheet: Sheet) -> None:
    def case(name: str, x: Array, axes: Any, norm: int = 0, lengths: Any = None) -> None:
        length = ["whole"] if lengths is None else ["len", lengths]
        batch = axes is not None and bool(np.all(np.array(axes) < 0))
        sheet.case(name, transform(name), x, axes, norm, *length, within=SPECTRUM, batch=batch)

    for name in TRANSFORMS:
        narrow, wide = ("F32", "F64") if name in ("rfft", "ihfft") else ("C64", "C128")
        # BF16 is left out, since the answer for F32 has another dtype where F16's has.
        for dtype in DTYPES:
            case(name, ordinary(dtype, (4,)), -1)
        for n, dtype in itertools.product([1, 2, 3, 5, 6, 12, 37], [narrow, wide]):
            case(name, ordinary(dtype, (n,)), -1, n % 3)
        for norm, n in enumerate([1, 4, 5, 9, 12, 7]):
            case(name, ordinary(narrow, (2, 5)), -1, norm % 3, (n,))
            case(name, ordinary(narrow, (5, 2)), -2, (norm + 1) % 3, (n,))
        cube = ordinary(narrow, (2, 3, 4))
        for norm, axes in enumerate([None, 0, (-3, -1), (2, 1)]):
            case(name, cube, axes, norm % 3)
        for lengths in [(3,), (5, 2), (1, 5), (2, 0), (2, 2, 2)]:
            case(name, cube, (-1, -2), 1, lengths)
        case(name, cube, 3)
        case(name, ordinary("F16", (2, 3)), None)
        for x in awkward(narrow):
            case(name, x, -1)
        case(name, ordinary(narrow, (0, 3)), 1, 0, (4,))
    case("fft", ordinary("F32", (2, 0)), 1, 0, (3,))
    case("fft", ordinary("I8", (2,)), ())
    case("rfft", ordinary("F32", (2,)), ())

    for name in ["fftshift", "ifftshift"]:

        def shift(x: Array, axes: Any, name: str = name) -> Any:
            return getattr(np.fft, name)(x, axes_of(x, axes)) if x.ndim else x

        for axes in [None, 0, -1, (2, 0), 3]:
            sheet.case(name, shift, ordinary("I16", (3, 4, 5)), axes)
        for x in awkward("F32"):
            sheet.case(name, shift, x, None)
    for name in ["fftfreq", "rfftfreq"]:
        reference = frequencies(getattr(np.fft, name))
        for n, spacing in [(1, 1), (2, 1), (7, 0.1), (8, -3), (0, 1), (4, 0), (4, NAN), (4, INF)]:
            sheet.case(name, reference, n, spacing, DTYPES["F64"], within=Within(2))
        for dtype in ["F16", "F32", "I32", "C64"]:
            sheet.case(name, reference, 5, 0.3, DTYPES[dtype], within=Within(1))


def sliding(name: str) -> Reference:
    """SciPy's direct sums, once for each entry of the batch."""

    def answer(a: Array, kernel: Array, mode: int, axes: Any = None) -> Any:
        rank, dtype = max(a.ndim, kernel.ndim), np.result_type(a, kernel)
        # SciPy has no sums of F16, and does those of narrow integers in floats, which don't wrap.
        wide = {"f": np.float64, "c": np.complex128, "u": np.uint64}.get(dtype.kind, np.int64)
        a, kernel = np.array(a, wide, ndmin=rank), np.array(kernel, wide, ndmin=rank)
        inner = axes_of(a, axes)
        if any(x.shape[axis] == 0 for x in (a, kernel) for axis in inner):
            raise ValueError
        last, core = range(rank - len(inner), rank), range(len(inner))
        n, k, m = (",".join(f"{letter}{axis}" for axis in core) for letter in "nkm")
        each = np.vectorize(
            lambda x, y: getattr(scipy.signal, name)(x, y, MODES[mode], "direct"),
            signature=f"({n}),({k})->({m})",
        )
        sums = each(np.moveaxis(a, inner, last), np.moveaxis(kernel, inner, last))
        return np.moveaxis(sums, last, inner).astype(dtype)

    return answer


def convolutions(sheet: Sheet) -> None:
    for dtype, mode in ("I16", 0), ("F64", 1), ("C64", 2):
        a, kernel = ordinary(dtype, (7,)), ordinary(dtype, (3,), 1)
        sheet.case("convolve_directly", sliding("convolve"), a, kernel, mode, within=EITHER_ZERO)
    for name in ["convolve", "correlate"]:

        def case(a: Array, kernel: Array, mode: int, *axes: Any, name: str = name) -> None:
            operation = f"{name}_axes" if axes else name
            batch = bool(axes) and bool(np.all(np.array(axes) < 0))
            # The samples' products and their sums are exact.
            sheet.case(
                operation, sliding(name), a, kernel, mode, *axes, within=EITHER_ZERO, batch=batch
            )

        for dtype in ALL:
            case(ordinary(dtype, (5,)), ordinary(dtype, (3,), 1), 0, -1)
            if kind(dtype) in "iu":
                case(edges(dtype), edges(dtype)[::-1], 1)
        for left, right in [("I8", "U8"), ("U64", "I8"), ("I16", "F16"), ("F64", "C64")]:
            case(ordinary(left, (4,)), ordinary(right, (2,)), 0)
            case(ordinary(right, (4,)), ordinary(left, (2,)), 0)

        shapes: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
            ((4,), (2,)),
            ((5,), (4,)),
            ((3,), (3,)),
            ((4,), (1,)),
            ((3, 4), (2, 3)),
            ((4, 2), (2, 3)),
            ((3, 1), (1, 4)),
            ((2, 4), (3,)),
            ((2, 3, 3), (2, 2, 1)),
            ((2,), ()),
            ((), ()),
            ((0,), (2,)),
        ]
        for (large, small), mode in itertools.product(shapes, range(3)):
            case(ordinary("I32", large), ordinary("I32", small, 1), mode)
            case(ordinary("C64", small), ordinary("C64", large, 1), mode)

        cube = ordinary("F32", (2, 3, 4))
        batches = [
            ((2,), -1),
            ((2, 1), -2),
            ((2, 2), (-1, -2)),
            ((2, 1, 3), -1),
            ((2, 4), -2),
            ((2, 3, 2), (0, 2)),
            ((2, 2), -1),
            ((3, 4), ()),
            ((2,), 3),
            ((2,), (2, -1)),
        ]
        for (shape, axes), mode in itertools.product(batches, range(3)):
            case(cube, ordinary("F32", shape), mode, axes)
        case(ordinary("F64", (5,)), ordinary("F64", (3, 2)), 1, -1)

        for odd, mode in itertools.product([NAN, INF], range(3)):
            long, short = make("F32", [1, 2, 3, 4, 5, 6]), make("F32", [2, 0, -1])
            case(make("F32", [1, 2, odd, 4, 5, 6]), short, mode)
            case(long, make("F32", [odd, 1, 2]), mode)


FAMILIES: list[Callable[[Sheet], None]] = [transforms, convolutions]
