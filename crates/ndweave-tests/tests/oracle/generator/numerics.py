"""Statistics, sets, calculus on samples and the less common functions."""

import itertools
import math
from typing import Any

import numpy as np
import scipy.special  # type: ignore[import-untyped]

import rules
from errors import NumberError
from lanewise import RELATIVE, SUM, along, each_lane, reducing
from rules import counting_bools, fractional, in_double
from samples import (
    ALL,
    DTYPES,
    INF,
    NAN,
    SOME,
    Array,
    awkward,
    domain,
    edges,
    kind,
    lanes,
    make,
    ordinary,
)
from sheet import EITHER_ZERO, EXACT, Keep, Reference, Sheet, Within

CLOSE = Within(5, 0)
REAL = [name for name in ALL if kind(name) != "c"]


def of_reals(function: Reference) -> Reference:
    """Takes its dtypes from `copysign`, which refuses complex numbers."""

    def answer(x: Array) -> Any:
        x = np.copysign(x, x)
        return function(x.astype(float)).astype(x.dtype)

    return answer


def lgamma(x: Array) -> Any:
    return np.where(np.isinf(x), INF, scipy.special.gammaln(np.where(x == 0, 0, x)))


def erfc(x: Array) -> Any:
    return np.vectorize(math.erfc, otypes=[float])(x)


OF_REALS: dict[str, Any] = {
    "cbrt": np.cbrt,
    "deg2rad": np.deg2rad,
    "rad2deg": np.rad2deg,
    "erfc": erfc,
}


def functions(sheet: Sheet) -> None:
    for name in [*REAL, "C64"]:
        x = domain(name)
        for operation, function in OF_REALS.items():
            sheet.case(operation, of_reals(function), x, within=CLOSE, batch=True)
        tame = x[(abs(x) > 1e-30) & (abs(x) < 1e30) | (x == 0)] if kind(name) == "f" else x
        sheet.case("lgamma", of_reals(lgamma), tame, within=Within(16, 1), batch=True)
        sheet.case("exp2", in_double(np.exp2), ordinary(name, (9,)), within=CLOSE, batch=True)
        sheet.case(
            "sinc",
            in_double(lambda x: np.sinc(fractional(x))),
            ordinary(name, (9,)),
            within=Within(16, 1),
            batch=True,
        )
        sheet.case("frexp", np.frexp, x, batch=True)
        sheet.case("modf", np.modf, x, batch=True)
        sheet.case("bitwise_count", np.bitwise_count, edges(name), batch=True)
        sheet.case(
            "nan_to_num",
            lambda x, a, b, c: np.nan_to_num(x, nan=a, posinf=b, neginf=c),
            edges(name),
            2.0,
            8.0,
            -INF,
            batch=True,
        )
        if name != "BF16":
            sheet.case("spacing", np.spacing, x, batch=True)
        sheet.case(
            "ldexp",
            np.ldexp,
            edges(name)[:, None],
            make("I64", [0, 3, -10, -1080, 5000]),
            batch=True,
        )
        a, b = edges(name)[:, None], edges(name)
        for operation in ["fmax", "fmin", "heaviside"]:
            sheet.case(operation, getattr(np, operation), a, b, within=EITHER_ZERO, batch=True)
        for operation in ["fmod", "gcd", "lcm"]:
            sheet.case(operation, counting_bools(getattr(np, operation)), a, b, batch=True)
        sheet.case("logaddexp2", in_double(np.logaddexp2), a, b, within=Within(5, 1), batch=True)
    sheet.case("exp2", np.exp2, make("F64", range(-1075, 1025, 7)))
    sheet.case("nan_to_num", lambda x, *_: np.nan_to_num(x), edges("F32"), 0.0, 1e300, -1e300)
    sheet.case("ldexp", np.ldexp, ordinary("F32", (3,)), 2.5)
    for operation, number in itertools.product(
        ["fmax", "fmod", "heaviside", "lcm", "ldexp"], [3, -2]
    ):
        for name in ["I8", "F32"]:
            sheet.case(
                operation, getattr(np, operation), ordinary(name, (7,)), number, within=EITHER_ZERO
            )

    for count, dtype in itertools.product([0, 1, 2, 7], [DTYPES["F64"], DTYPES["F32"]]):
        close = Within(32, 0)
        sheet.case(
            "logspace",
            lambda a, b, n, base, t: np.logspace(a, b, n, True, base, t),
            -1.0,
            2.5,
            count,
            3.0,
            dtype,
            within=close,
        )
        for ends in [(2.0, 500.0), (-8.0, -0.5)]:
            sheet.case(
                "geomspace",
                lambda a, b, n, t: np.geomspace(a, b, n, True, t),
                *ends,
                count,
                dtype,
                within=close,
            )
        for number in range(5):
            sheet.case("window", window, 6.5, number, count, dtype, within=SUM)


def window(beta: float, number: int, count: int, dtype: Any) -> Any:
    kinds: list[Reference] = [
        np.bartlett,
        np.blackman,
        np.hamming,
        np.hanning,
        lambda n: np.kaiser(n, beta),
    ]
    return kinds[number](count).astype(dtype)


def with_values(function: Reference) -> Reference:
    """The position of the first extreme. NumPy may give that of a NaN beside an infinity."""

    def answer(x: Array, axis: int) -> Any:
        if x.size and np.isnan(x).all(axis).any():
            raise NumberError
        return np.argmax(x == function(x, axis, keepdims=True), axis)

    return answer


def skipping_nan(function: Reference) -> Reference:
    """Lane by lane, since NumPy's own `nan` forms take other steps beside an infinity."""

    def of_lane(lane: Array, *rest: Any) -> Any:
        values = lane[~np.isnan(lane)]
        return function(values, *rest, axis=-1) if values.size else lane[-1]

    return lambda x, *rest, axis: (
        np.apply_along_axis(of_lane, axis, x, *rest) if x.size else function(x, *rest, axis=axis)
    )


def partition(x: Array, rank: int, axis: int) -> Any:
    """The positions of the lesser, the equal and the greater elements, each in their order."""
    if rank >= x.shape[axis]:
        raise NumberError
    if x.dtype.kind == "c":
        return np.argsort(x, axis, stable=True)
    places = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    pivots = np.take(np.partition(places, rank, axis), [rank], axis)
    return np.argsort(np.sign(places - pivots), axis, stable=True)


def bottom_k(x: Array, k: int, axis: int) -> Any:
    if k > x.shape[axis]:
        raise NumberError
    indices = np.take(np.argsort(x, axis, stable=True), np.arange(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def statistics(sheet: Sheet) -> None:
    each_lane(
        sheet,
        {
            "nanprod": (in_double(reducing(np.nanprod)), Within(32, 0), ()),
            "nanvar": (
                in_double(reducing(lambda x, n, axis: np.nanvar(x, axis, ddof=n))),
                RELATIVE,
                (1,),
            ),
            "nanstd": (
                in_double(reducing(lambda x, n, axis: np.nanstd(x, axis, ddof=n))),
                RELATIVE,
                (0,),
            ),
            "nanargmax": (reducing(with_values(np.nanmax)), EXACT, ()),
            "nanargmin": (reducing(with_values(np.nanmin)), EXACT, ()),
            "nanmedian": (in_double(reducing(skipping_nan(np.median))), SUM, ()),
            "nanquantile": (in_double(reducing(skipping_nan(rules.quantile))), SUM, (0.3,)),
            "ptp": (
                reducing(lambda x, axis: np.ptp(x.astype(np.int8) if x.dtype == bool else x, axis)),
                EITHER_ZERO,
                (),
            ),
        },
        [None, (2, 0), Keep((0, -1))],
    )
    each_lane(
        sheet,
        {
            "cummax": (along(np.maximum.accumulate), EITHER_ZERO, ()),
            "cummin": (along(np.minimum.accumulate), EITHER_ZERO, ()),
            "nancumsum": (in_double(along(np.nancumsum)), SUM, ()),
            "nancumprod": (in_double(along(np.nancumprod)), Within(32, 0), ()),
            "bottom_k": (along(bottom_k), EXACT, (2,)),
            "argpartition": (along(partition), EXACT, (1,)),
            "partition": (
                along(lambda x, k, axis: np.take_along_axis(x, partition(x, k, axis), axis)),
                EXACT,
                (1,),
            ),
        },
        [],
    )
    for name in DTYPES:
        x, weights = ordinary(name, (3, 5)), make("F32", [1, 0, 2.5, 4, 0.5])
        sheet.case(
            "average",
            in_double(lambda x, w, axis: np.average(x, axis, w)),
            x,
            weights,
            -1,
            within=SUM,
            batch=True,
        )
        sheet.case("cov", lambda x, n: np.cov(x, ddof=n), x, 1, within=Within(16, 1))
        sheet.case("corrcoef", np.corrcoef, x, within=SUM)

    x, y, weights = (ordinary("F64", (20,), seed) for seed in range(3))
    cuts = make("F64", [-2, -0.5, 0, 1.25])
    sheet.case("bincount_weighted", np.bincount, ordinary("U8", (20,)), weights, 3, within=SUM)
    for w, (word, bins) in itertools.product(
        [weights, ordinary("I16", (20,))], [("count", 4), ("edges", cuts)]
    ):
        sheet.case(
            "histogram_weighted",
            lambda x, w, _, bins: np.histogram(x, bins, weights=w),
            x,
            w,
            word,
            bins,
            within=SUM,
        )
    sheet.case("histogram2d", histogram2d, x, y, "count", 4, "edges", cuts, "plain", within=SUM)
    sheet.case(
        "histogram2d", histogram2d, x, y, "edges", cuts, "count", 2, "weights", weights, within=SUM
    )
    for bins, side in itertools.product(
        [cuts, cuts[::-1], cuts[:0], make("I8", [1, 1])], ["left", "right"]
    ):
        sheet.case(
            "digitize",
            lambda x, bins, side: np.digitize(x, bins, side == "right"),
            np.append(x, [NAN, INF]),
            bins,
            side,
        )
    sheet.case("digitize", lambda x, bins, _: np.digitize(x, bins), x, cuts[[0, 2, 1]], "left")


def histogram2d(x: Array, y: Array, *rest: Any) -> Any:
    counts, *cuts = np.histogram2d(x, y, [rest[1], rest[3]], weights=rest[5] if rest[5:] else None)
    return [counts if rest[5:] else counts.astype(np.int64), *cuts]


def applied_at(number: int, a: Array, indices: Array, values: Any, axis: int) -> Any:
    key: Any = (*[slice(None)] * axis, indices)
    [np.add, np.maximum, np.multiply, np.bitwise_or][number].at(a, key, values)
    return a


def editing(sheet: Sheet) -> None:
    for name in SOME:
        x, y = ordinary(name, (3, 4)), ordinary(name, (7,), 1)
        for operation in ["union1d", "intersect1d", "setdiff1d", "setxor1d"]:
            for pair in [(x, y), (x, y[:0]), (lanes(name).real, y.real)]:
                sheet.case(operation, getattr(np, operation), *pair, within=EITHER_ZERO)
        for axis in [0, -1]:
            rows = x[[0, 1, 0, 2]][:, [3, 0, 3, 1, 2]]
            sheet.case(
                "unique_along", lambda x, axis: np.unique(x, True, True, True, axis), rows, axis
            )
            sheet.case(
                "lexsort",
                lambda axis, *keys: np.lexsort(keys, axis),
                axis,
                x,
                ordinary("Bool", (3, 4)),
            )
            for at in [[1], [-1, 0, 0], [], [3], [9]]:
                sheet.case("delete", np.delete, x, make("I64", at), axis)
                sheet.case("insert", np.insert, x, make("I64", at), y[:1], axis)
        sheet.case("insert", np.insert, y, make("I8", [2]), x[0], 0)
        sheet.case("insert", np.insert, y, make("I8", [7, -2, 5, 0]), x[0], 0)
        sheet.case("argwhere", np.argwhere, x)
    for x, widths, number in itertools.product(
        [ordinary("I16", (3, 4)), ordinary("F32", (1, 2))], [(1, 2), (0, 7, 9, 1)], range(4)
    ):
        sheet.case("extend", extended, x, widths, number)
    for name, number in itertools.product(["I16", "F16", "F64"], range(4)):
        x, places = ordinary(name, (2, 3)), make("I64", [2, 0, -1, 2])
        sheet.case("apply_at", applied_at, number, x, places, ordinary(name, (2, 4), 1), 1)
        sheet.case("apply_at", applied_at, number, x, places[1:3], 3, 0)
    positions = make("I16", [[0, 23], [7, 12]])
    sheet.case("unravel_index", np.unravel_index, positions, (2, 3, 4))
    sheet.case(
        "ravel_multi_index",
        lambda shape, *at: np.ravel_multi_index(at, shape),
        (24, 5),
        positions,
        make("U8", [4, 1]),
    )


def extended(x: Array, widths: tuple[int, ...], number: int) -> Any:
    modes: list[Any] = ["edge", "reflect", "symmetric", "wrap"]
    return np.pad(x, np.reshape(widths, (-1, 2)), modes[number])


def calculus(sheet: Sheet) -> None:
    places = make("F64", [-2, -0.5, 0, 0.25, 3])
    wide = Within(32, 1)
    for name in ["I16", "F32", "F64", "C128"]:
        y = ordinary(name, (3, 5))
        sheet.case(
            "interp",
            np.interp,
            make("F32", [[-9, -2, -1, 0.1], [0.25, 3, INF, NAN]]),
            places,
            y[0],
            within=SUM,
        )
        for spacing, order in itertools.product([2, 0.5, places], [1, 2]):
            sheet.case(
                "gradient",
                lambda y, h, axis, n: np.gradient(y, h, axis=axis, edge_order=n),
                y,
                spacing,
                -1,
                order,
                within=wide,
            )
        sheet.case(
            "gradient",
            lambda y, h, axis, _: np.gradient(y, h, axis=axis),
            y[:2],
            1,
            0,
            1,
            within=wide,
        )
        for spacing in [places, ordinary("F64", (3, 5), 1)]:
            sheet.case(
                "trapezoid",
                lambda y, x, axis: np.trapezoid(y, x, axis=axis),
                y,
                spacing,
                1,
                within=wide,
            )
        sheet.case(
            "trapezoid", lambda y, h, axis: np.trapezoid(y, dx=h, axis=axis), y, 0.5, 0, within=wide
        )
        for columns in [0, 1, 4]:
            sheet.case("vander", np.vander, y[0], columns, within=SUM)
        sheet.case("polyval", np.polyval, y[0], y[1:], within=wide)
        for fitted in [y[0], y.T]:
            sheet.case("polyfit", np.polyfit, places, fitted, 2, within=Within(256, 1))
    sheet.case(
        "interp",
        np.interp,
        make("F64", [-1.5, -0.25, 0.1, 1]),
        places,
        make("F64", [INF, INF, 1, -INF, 2]),
    )
    sheet.case("interp", np.interp, make("F64", [NAN, 1]), places[:1], places[1:2])
    for x, axis in itertools.product(
        [ordinary("F64", (3, 9)), ordinary("F32", (9, 2)), *awkward("F32")[1:]], [0, -1]
    ):
        sheet.case(
            "unwrap",
            lambda x, p, axis: np.unwrap(x, axis=axis, period=p),
            x,
            1.5,
            axis,
            within=wide,
        )


FAMILIES = [functions, statistics, editing, calculus]
