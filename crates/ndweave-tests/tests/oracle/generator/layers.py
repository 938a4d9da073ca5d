"""Convolution layers and pooling, which PyTorch judges, and resampling."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from errors import NumberError
from rules import from_parts, in_double
from samples import ALL, INF, NAN, SOME, Array, awkward, kind, make, ordinary
from sheet import EITHER_ZERO, Reference, Sheet, Within

# The samples' products and sums are exact, so only a mean's division rounds.
MEAN = Within(2, 0)


def in_torch(function: str, arrays: list[Array], *options: Any, **named: Any) -> Array:
    """Calls a function of `torch.nn.functional`, and refuses what it refuses."""
    import torch

    tensors = [torch.from_numpy(array) for array in arrays]
    try:
        return np.asarray(getattr(torch.nn.functional, function)(*tensors, *options, **named))
    except RuntimeError as error:
        raise ValueError(error) from error


def conv(x: Array, w: Array, _: str, *options: Any, function: str = "conv2d") -> Array:
    dtype = np.result_type(x, w)
    wide = np.result_type(dtype, np.float64) if dtype.kind in "fc" else np.int64
    return in_torch(function, [x.astype(wide), w.astype(wide)], None, *options).astype(dtype)


def pooling(function: str, like: Reference, **named: Any) -> Reference:
    """Pools any leading axes and any dtype, to the dtype that the reduction `like` gives."""

    def answer(x: Array, window: tuple[int, ...], edge: str, _: str, *options: Any) -> Array:
        def pool(part: Array) -> Array:
            images = part.astype(np.float64).reshape(math.prod(x.shape[:-n]), 1, *x.shape[-n:])
            ceil = edge == "partial"
            out = in_torch(f"{function}{n}d", [images], window, *options, ceil_mode=ceil, **named)
            return out.reshape(x.shape[:-n] + out.shape[-n:])

        if x.ndim < (n := len(window)):
            raise ValueError
        pooled = from_parts(pool(x.real), pool(x.imag)) if x.dtype.kind == "c" else pool(x)
        return pooled.astype(like(np.ones(1, x.dtype)).dtype)

    return answer


def spoilt(x: Array, places: dict[Any, float]) -> Array:
    for place, value in places.items():
        x[place] = value
    return x


def torch_conv2d(sheet: Sheet) -> None:
    def case(x: Array, w: Array, *options: Any) -> None:
        word = "with" if options else "default"
        sheet.case("Conv2d::apply", conv, x, w, word, *options, within=EITHER_ZERO)

    for name in ALL:
        x, w = ordinary(name, (2, 2, 4, 5)), ordinary(name, (3, 2, 2, 3))
        case(x, w)
        case(x[0], w, (2,), (1,), (1,), 1)
    for left, right in [("U8", "F32"), ("I8", "U8"), ("F32", "F64"), ("C64", "F64")]:
        case(ordinary(left, (2, 3, 3)), ordinary(right, (1, 2, 2, 2)))
    for name in ["I8", "U16", "I32", "U32", "I64", "U64"]:
        most = np.iinfo(make(name, 0).dtype).max
        case(make(name, [[[most, most - 1, 3]]]), make(name, [[[[most // 3, 7]]]]))

    x = ordinary("F32", (4, 7, 8))
    strides, paddings = [(1,), (2,), (3, 1), (2, 9)], [(0,), (1,), (4, 2)]
    for stride, padding, dilation in itertools.product(strides, paddings, [(1,), (2,), (3, 2)]):
        case(x, ordinary("F32", (1, 4, 3, 2)), stride, padding, dilation, 1)
    for filters, groups in [(2, 2), (4, 4), (8, 4), (10, 2), (3, 2), (3, 3), (4, 0)]:
        w = ordinary("F32", (filters, 4 // max(groups, 1), 3, 3))
        case(x, w, (2,), (1,), (1,), groups)
    for shape in [(5, 4, 1, 1), (2, 4, 7, 8), (1, 4, 1, 5), (1, 4, 5, 1)]:
        case(x, ordinary("F32", shape))
    case(ordinary("F32", (0, 4, 3, 3)), ordinary("F32", (2, 4, 2, 2)))
    case(np.ones((2, 2, 4, 4), np.float32), np.ones((2, 2, 3, 3), np.float32), (1,), (1,), (1,), 1)

    for name in ["F16", "F32", "F64"]:
        holes = spoilt(ordinary(name, (2, 6, 7)), {(0, 0, 6): NAN, (1, 3, 0): INF, (1, 5, 2): -INF})
        case(holes, ordinary(name, (2, 2, 3, 3)), (1,), (1,), (1,), 1)
        case(holes, ordinary(name, (2, 1, 2, 2)), (1,), (1,), (2,), 2)

    w = ordinary("F32", (1, 4, 3, 2))
    for shape in [(1, 3, 2, 2), (1, 4, 8, 1), (1, 4, 1, 9), (1, 4, 0, 1)]:
        case(x, ordinary("F32", shape))
    case(x, w[None])
    case(x[None, None], w)
    for stride, dilation in [((0,), (1,)), ((1,), (1, 0)), ((1, 1, 1), (1,)), ((1,), (4,))]:
        case(x, w, stride, (0,), dilation, 1)


def transposed(x: Array, w: Array, _: str, extra: Any, word: str, *options: Any) -> Array:
    stride, padding, dilation, groups = options
    function = f"conv_transpose{w.ndim - 2}d"
    return conv(x, w, word, stride, padding, extra, groups, dilation, function=function)


def torch_layers(sheet: Sheet) -> None:
    """Layers over one axis and three, and transposed ones."""
    options = [(1, 0, 1, 1), (2, 1, 1, 2), (3, 2, 2, 1), (2, 0, 2, 2), (4, 1, 1, 1), (1, 3, 2, 1)]
    for n, sides, taps in [(1, (9,), (4,)), (2, (5, 4), (3, 2)), (3, (5, 3, 4), (3, 1, 2))]:
        for name, (stride, padding, dilation, groups) in zip(
            ["F32", "F64", "F32", "I32", "F16", "C64"], options, strict=True
        ):
            x = ordinary(name, (2, 2, *sides))
            given = "with", (stride,), (padding,), (dilation,), groups
            w = ordinary(name, (2, 2 // groups, *taps))
            forward = partial(conv, function=f"conv{n}d")
            if n != 2:
                sheet.case(f"Conv{n}d::apply", forward, x, w, *given, within=EITHER_ZERO)
            if n == 1 or padding < 2:
                arguments = x[:1] if n == 3 else x[0], w, "more", (stride - 1,), *given
                sheet.case(f"Conv{n}d::transposed", transposed, *arguments, within=EITHER_ZERO)


def resize(x: Array, shape: tuple[int, ...], how: str) -> Array:
    mode = how if how == "nearest" else ["", "bi", "tri"][len(shape) - 1] + how
    images = x.reshape(-1, 1, *x.shape[-len(shape) :]).astype(np.float64)
    resized = in_torch("interpolate", [images], shape, mode=mode)
    dtype = np.float64 if how == "linear" and x.dtype.kind != "f" else x.dtype
    return resized.reshape(x.shape[: -len(shape)] + shape).astype(dtype)


def torch_resize(sheet: Sheet) -> None:
    shapes = [(7,), (1,), (3, 5), (6, 10), (2, 3), (5, 2), (3, 4, 2)]
    for how in ["nearest", "linear"]:
        for name, shape in [*(("F64", shape) for shape in shapes), ("U8", (4, 4)), ("F16", (4, 9))]:
            x = ordinary(name, (2, 3, 5))
            sheet.case("resize", resize, x, shape, how, within=Within(8, 4), batch=True)


def torch_pooling(sheet: Sheet) -> None:
    pools = [
        ("Pool::max", pooling("max_pool", np.max), EITHER_ZERO),
        ("Pool::sum", pooling("avg_pool", np.sum, divisor_override=1), EITHER_ZERO),
        ("Pool::mean", pooling("avg_pool", np.mean, count_include_pad=False), MEAN),
    ]

    def case(x: Array, window: tuple[int, ...], edge: str, *options: Any) -> None:
        arguments = (x, window, edge, "with" if options else "default", *options)
        # PyTorch doesn't order complex numbers.
        for operation, reference, within in pools[x.dtype.kind == "c" :]:
            if len(window) == 1 and operation == "Pool::sum":
                continue  # PyTorch has no sums over one axis.
            sheet.case(operation, reference, *arguments, within=within, batch=x.ndim >= len(window))

    for name in ALL:
        case(ordinary(name, (2, 3, 4)), (2, 2), "whole")
        case(ordinary(name, (4, 5)), (3, 2), "partial", (2,), (1,))
    for edge in ["whole", "partial"]:
        x = ordinary("F32", (5, 7))
        for window in [(1, 1), (2, 2), (2, 3), (5, 1), (5, 7), (4, 6), (0, 1)]:
            case(x, window, edge)
        strides, paddings = [(1,), (2,), (3, 4)], [(0,), (1,), (0, 2)]
        for window, stride, padding in itertools.product([(2, 2), (3, 4)], strides, paddings):
            case(x, window, edge, stride, padding)
        case(x, (3,), edge, (2,), (1,))
        case(ordinary("F32", (2, 4, 5, 3)), (2, 3, 2), edge, (1, 2, 2), (1, 0, 1))
        case(x, (6, 8), edge)
        case(x, (7, 9), edge, (1,), (3, 4))
        case(x, (2, 2), edge, (0,), (0,))
        case(ordinary("F32", (19, 23)), (17, 10), edge, (2, 5), (0, 3))
        for shape in [(3,), (0, 2, 2), (2, 0), (0, 2)]:
            case(ordinary("F32", shape), (2, 2), edge)
    for name in ["F16", "F32", "F64"]:
        holes = {(0, 0): NAN, (1, 3): INF, (2, 4): -INF, (3, 0): -INF, (3, 1): -INF}
        x = spoilt(ordinary(name, (4, 6)), holes)
        case(x, (1, 2), "whole")
        case(x, (2, 2), "whole", (1,), (1,))


def last_axes(x: Array, numbers: tuple[int, ...], least: int) -> list[tuple[int, int]]:
    if any(number < least for number in numbers):
        raise NumberError
    if len(numbers) > x.ndim:
        raise ValueError
    return list(enumerate(numbers, x.ndim - len(numbers)))


def center(x: Array, shape: tuple[int, ...]) -> Array:
    for axis, length in last_axes(x, shape, 0):
        if length > x.shape[axis]:
            raise ValueError
        x = x.take(np.arange(length) + (x.shape[axis] - length) // 2, axis)
    return x


def upsample(x: Array, factors: tuple[int, ...]) -> Array:
    for axis, factor in last_axes(x, factors, 1):
        x = x.repeat(factor, axis)
    return x


def downsample(x: Array, factors: tuple[int, ...]) -> Any:
    shape = list(x.shape[: x.ndim - len(factors)])
    for axis, factor in last_axes(x, factors, 1):
        x = x.take(np.arange(x.shape[axis] // factor * factor), axis)
        shape += [x.shape[axis] // factor, factor]
    return x.reshape(shape).mean(tuple(range(-1, -2 * len(factors), -2)))


def resampling(sheet: Sheet) -> None:
    def cases(x: Array, numbers: tuple[int, ...]) -> None:
        batch = len(numbers) <= x.ndim
        sheet.case("center", center, x, numbers, batch=batch)
        sheet.case("upsample", upsample, x, numbers, batch=batch)
        sheet.case("downsample", in_double(downsample), x, numbers, within=MEAN, batch=batch)

    for name in ALL:
        cases(ordinary(name, (3, 4)), (2, 2) if kind(name) == "f" else (1, 3))
    for numbers in [(), (2,), (5,), (6,), (3, 1), (2, 2, 2), (1, 1, 1), (0, 2), (1, 1, 1, 1)]:
        cases(ordinary("F32", (2, 3, 5)), numbers)
    cases(ordinary("F64", (21,)), (10,))
    for name in SOME:
        for x, numbers in itertools.product(awkward(name), [(), (1,), (2, 1)]):
            cases(x, numbers)


FAMILIES: list[Callable[[Sheet], None]] = [
    torch_conv2d,
    torch_layers,
    torch_pooling,
    torch_resize,
    resampling,
]
