"""Functions of each lane: reductions, scans, norms and sorting."""

import itertools
import math
from typing import Any

import numpy as np

import rules
from rules import axes_of, fractional, in_double
from samples import (
    ALL,
    DTYPES,
    INF,
    NAN,
    Array,
    awkward,
    edges,
    lanes,
    limits,
    make,
    ordinary,
)
from sheet import EITHER_ZERO, EXACT, Keep, Reference, Sheet, Within

Axes = int | tuple[int, ...] | Keep | None

# Sums of the samples cancel, so their error is measured against a term of about 1.
SUM = Within(8, 1)
RELATIVE = Within(8, 0)


def reducing(reference: Reference) -> Reference:
    """Takes `Axes`, for a function that reduces the last axis alone."""

    def answer(x: Array, axes: Axes, *rest: Any) -> Any:
        inner = sorted(axes_of(x, axes.axes if isinstance(axes, Keep) else axes))
        outer = [axis for axis in range(x.ndim) if axis not in inner]
        shape = [x.shape[axis] for axis in outer]
        rows = x.transpose(outer + inner).reshape(*shape, math.prod(x.shape[k] for k in inner))
        result = np.asarray(reference(rows, *rest, axis=-1))
        if isinstance(axes, Keep):
            return np.expand_dims(result, [axis + result.ndim - len(outer) for axis in inner])
        return result

    return answer


def along(reference: Reference) -> Reference:
    return lambda x, axis, *rest: reference(x, *rest, axis=axes_of(x, axis)[0])


def real_only(x: Array) -> Array:
    if x.dtype.kind == "c":
        raise TypeError
    return fractional(x)


def logsumexp(x: Array, axis: int) -> Any:
    return np.logaddexp.reduce(real_only(x), axis)


def log_softmax(x: Array, axes: Any) -> Any:
    x, axes = real_only(x), axes_of(x, axes)
    shifted = x - x.max(axes, keepdims=True, initial=-INF)
    return shifted - np.log(np.exp(shifted).sum(axes, keepdims=True))


def softmax(x: Array, axes: Any) -> Any:
    return np.exp(log_softmax(x, axes))


def standardize(x: Array, axes: Any, eps: float) -> Any:
    x, axes = real_only(x), axes_of(x, axes)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def norm(x: Array, p: float, axis: int) -> Any:
    return np.linalg.norm(x, p, axis)


def normalize(x: Array, axes: Any) -> Any:
    length = reducing(norm)(x, Keep(axes), 2)
    return x / np.where(length == 0, 1, length)


def distance(p: float, power: int = 1) -> Reference:
    return lambda x, y, axes: reducing(norm)(fractional(x) - fractional(y), axes, p) ** power


def cosine(x: Array, y: Array, axes: Any) -> Any:
    x, y = np.broadcast_arrays(x, y)
    return reducing(np.sum)(normalize(x, axes).conj() * normalize(y, axes), axes)


def maxout(x: Array, axis: int, k: int) -> Any:
    rows = np.moveaxis(x, axis, -1)
    return np.moveaxis(rows.reshape(*rows.shape[:-1], rows.shape[-1] // k, k).max(-1), -1, axis)


def argsort_descending(x: Array, axis: int) -> Any:
    """Equal elements keep their order."""
    return np.flip(x.shape[axis] - 1 - np.argsort(np.flip(x, axis), axis, stable=True), axis)


def top_k(x: Array, k: int, axis: int) -> Any:
    indices = np.take(argsort_descending(x, axis), np.arange(k), axis)
    if k > x.shape[axis]:
        raise ValueError
    return np.take_along_axis(x, indices, axis), indices


REDUCTIONS: dict[str, tuple[Reference, Within, tuple[Any, ...]]] = {
    "sum": (in_double(reducing(np.sum)), SUM, ()),
    "mean": (in_double(reducing(rules.mean)), SUM, ()),
    **{name: (in_double(reducing(getattr(np, name))), SUM, ()) for name in ["nansum", "nanmean"]},
    **{
        name: (reducing(getattr(np, name)), EITHER_ZERO, ())
        for name in ["max", "min", "nanmax", "nanmin", "argmax", "argmin", "any", "all"]
    },
    "count_nonzero": (reducing(np.count_nonzero), EXACT, ()),
    "prod": (in_double(reducing(np.prod)), Within(32, 0), ()),
    "var": (in_double(reducing(lambda x, n, axis: np.var(x, axis, ddof=n))), RELATIVE, (0,)),
    "std": (in_double(reducing(lambda x, n, axis: np.std(x, axis, ddof=n))), RELATIVE, (1,)),
    "logsumexp": (in_double(reducing(logsumexp)), SUM, ()),
    "median": (in_double(reducing(np.median)), SUM, ()),
    "quantile": (in_double(reducing(rules.quantile)), SUM, (0.3,)),
    "vector_norm": (in_double(reducing(norm)), RELATIVE, (2.0,)),
}
RESCALINGS: dict[str, tuple[Reference, Within, tuple[Any, ...]]] = {
    # The exponent's rounding error grows with its size, which is at most 18 in the samples.
    "softmax": (in_double(softmax), Within(24, 0), ()),
    "log_softmax": (in_double(log_softmax), SUM, ()),
    "softmax_derivative": (in_double(lambda *a: softmax(*a) * (1 - softmax(*a))), SUM, ()),
    "standardize": (in_double(standardize), SUM, (0.25,)),
    "normalize": (in_double(normalize), RELATIVE, ()),
}
SCANS: dict[str, tuple[Reference, Within, tuple[Any, ...]]] = {
    "cumsum": (in_double(along(np.cumsum)), SUM, ()),
    "cumprod": (in_double(along(np.cumprod)), Within(32, 0), ()),
    "diff": (along(np.diff), EXACT, (2,)),
}
SORTS: dict[str, tuple[Reference, Within, tuple[Any, ...]]] = {
    "sort": (along(lambda x, axis: np.sort(x, axis, stable=True)), EXACT, ()),
    "argsort": (along(lambda x, axis: np.argsort(x, axis, stable=True)), EXACT, ()),
    "sort_descending": (along(lambda x, axis: top_k(x, x.shape[axis], axis)[0]), EXACT, ()),
    "argsort_descending": (along(argsort_descending), EXACT, ()),
    "top_k": (along(top_k), EXACT, (2,)),
}


def each_lane(
    sheet: Sheet, table: dict[str, tuple[Reference, Within, tuple[Any, ...]]], several: list[Axes]
) -> None:
    """Tries every dtype along one axis, and every awkward shape and choice of axes."""
    for operation, (reference, within, rest) in table.items():
        trials: list[tuple[Array, Axes]] = []
        for name in ALL:
            trials += [(ordinary(name, (5, 2)), -2), (lanes(name), -1)]
        trials += [(ordinary(name, (37,)), -1) for name in ["I8", "F32", "F64"]]
        trials += [(ordinary("F32", (2, 2, 3)), axes) for axes in [0, 1, 3, -4, *several]]
        trials += itertools.product(awkward("F32"), [0, -1, *several[:2]])
        trials += itertools.product([ordinary("U8", (0, 2)), ordinary("C64", (0, 2))], [0])
        for x, axes in trials:
            batch = isinstance(axes, int) and axes < 0
            sheet.case(operation, reference, x, axes, *rest, within=within, batch=batch)


def reductions(sheet: Sheet) -> None:
    each_lane(sheet, REDUCTIONS, [None, (), (2, 0), (1, -2), Keep((0, -1)), Keep(None)])
    for name in ["I8", "F16", "F32", "F64", "C64"]:
        x = ordinary(name, (2, 3))
        for operation, n in itertools.product(["var", "std"], [2, 3, 4]):
            sheet.case(operation, REDUCTIONS[operation][0], x, -1, n, within=RELATIVE, batch=True)
        for p in [0.0, 1.0, 3.0, 0.5, -1.0, INF, -INF]:
            for y in [x, lanes(name)]:
                reference = REDUCTIONS["vector_norm"][0]
                sheet.case("vector_norm", reference, y, -1, p, within=RELATIVE, batch=True)
        for q in [0.0, 1.0, 0.75, 1.5, -0.1, NAN, make("F64", [[0.5], [0.125]])]:
            sheet.case("quantile", REDUCTIONS["quantile"][0], x, 1, q, within=SUM)
    # Results that fit, though a step towards them may not.
    for name in ["F16", "BF16", "F32"]:
        _, normal, most = limits(name)
        x = make(name, [[most / 2, most / 2, most / 2], [3 * normal, 4 * normal, 0]])
        for operation in ["logsumexp", "median", "quantile", "vector_norm"]:
            reference, _, rest = REDUCTIONS[operation]
            sheet.case(operation, reference, x, -1, *rest, within=RELATIVE, batch=True)
        sheet.case("normalize", in_double(normalize), x, -1, within=RELATIVE, batch=True)

    pairs = {
        "manhattan": distance(1),
        "euclidean": distance(2),
        "squared_euclidean": distance(2, 2),
        "cosine_similarity": cosine,
    }
    for operation, reference in pairs.items():
        trials = [(ordinary(name, (2, 3)), ordinary(name, (3,))) for name in ALL]
        trials += [(x, ordinary("F32", (3,))) for x in awkward("F32")]
        for x, y in trials:
            sheet.case(operation, in_double(reference), x, y, -1, within=SUM, batch=True)

    x, y = ordinary("F64", (2, 4)), ordinary("F64", (2, 4), 1)
    by_name: dict[str, Reference] = {
        **{name: REDUCTIONS[name][0] for name in ["sum", "prod", "mean", "max", "min"]},
        **{name: REDUCTIONS[name][0] for name in ["argmax", "argmin"]},
        "var": lambda x, axes: np.var(x, axes, ddof=1),
        "std": lambda x, axes: np.std(x, axes, ddof=1),
        "norm1": lambda x, axes: reducing(norm)(x, axes, 1),
        "norm2": lambda x, axes: reducing(norm)(x, axes, 2),
        "normmax": lambda x, axes: reducing(norm)(x, axes, INF),
        "softmax": softmax,
        "identity": lambda x, _: x,
        "hardtanh": lambda x, _: x.clip(-1, 1),
        "maxout": lambda x, _: maxout(x, -1, 2),
        "pow": lambda x, _: x**2,
    }
    for axes in [None, 1]:
        for operation, reference in by_name.items():
            sheet.case(f"ops.{operation}", reference, x, axes, within=SUM)
        for operation in ["manhattan", "euclidean", "cosine_similarity"]:
            short = operation.removesuffix("_similarity")
            sheet.case(f"ops.{short}", pairs[operation], x, y, axes, within=SUM)


def scans(sheet: Sheet) -> None:
    each_lane(sheet, SCANS, [])
    each_lane(sheet, RESCALINGS, [None, (), (2, 0), (1, -2)])
    for name, order in itertools.product(["Bool", "U8", "F32"], [0, 1, 3, 4, 9]):
        sheet.case("diff", along(np.diff), ordinary(name, (2, 4)), -1, order, batch=True)
    for name, axis, k in itertools.product(["I8", "F32"], [-1, -2], [0, 1, 2, 3]):
        sheet.case("maxout", maxout, ordinary(name, (4, 6)), axis, k, batch=True)


def order(sheet: Sheet) -> None:
    each_lane(sheet, SORTS, [])
    for k in [0, 1, 4, 5]:
        sheet.case("top_k", along(top_k), ordinary("F32", (2, 4)), -1, k, batch=True)
    for x in [*map(lanes, ALL), *awkward("F32")]:
        sheet.case("unique_values", lambda x: rules.unique_all(x)[0], x, within=EITHER_ZERO)
        sheet.case("unique_all", rules.unique_all, x, within=EITHER_ZERO)
    for name in ALL:
        x, sorted_ = edges(name), make(name, np.sort(lanes(name), None, stable=True).tolist())
        for side in ["left", "right"]:
            sheet.case("searchsorted", np.searchsorted, sorted_, x, side)
        sheet.case("isin", np.isin, x, x[1::2])
        sheet.case("bincount", rules.bincount, ordinary(name, (9,)), 4)
    for left, right in itertools.permutations(["Bool", "I8", "U8", "I32", "F16", "F64"], 2):
        x, y = np.sort(edges(left), stable=True), edges(right)
        sheet.case("searchsorted", np.searchsorted, x, y, "left")
        sheet.case("isin", np.isin, x, y)
    for name, n in itertools.product(["U8", "F32"], [7, -1, 300, 1.5, NAN]):
        sheet.case("searchsorted", np.searchsorted, np.sort(edges(name), stable=True), n, "right")
        sheet.case("isin", np.isin, edges(name), n)
    for x, y in itertools.product(awkward("U8"), [ordinary("U8", (0,)), make("U8", [1, 5])]):
        sheet.case("searchsorted", np.searchsorted, y, x, "left")
        sheet.case("isin", np.isin, x, y)
        sheet.case("bincount", rules.bincount, x, y.size)
    for name, dtype in itertools.product(ALL, ["Bool", "F64"]):
        sheet.case("one_hot", one_hot, edges(name), 3, DTYPES[dtype], batch=True)


def histogram(x: Array, *how: Any) -> Any:
    """Takes `edges` and an array, `equal within` and a count and range, or `equal all` and a count."""
    x = rules.countable(x)
    match how:
        case ["edges", edges]:
            return np.histogram(x, edges)
        case [_, "within", count, low, high]:
            return np.histogram(x, count, (low, high))
    return np.histogram(x, how[2])


def histograms(sheet: Sheet) -> None:
    ways: list[tuple[Any, ...]] = [
        ("equal", "all", 4),
        ("equal", "within", 4, -1.0, 7.0),
        ("edges", make("F64", [-INF, 0, 1, 1, 2.5])),
        ("edges", make("I8", [0, 2, 7])),
    ]
    subjects = [x for name in DTYPES for x in (ordinary(name, (3, 7)), edges(name))]
    for x, how in itertools.product([*subjects, *awkward("F32")], ways):
        sheet.case("histogram", histogram, x, *how, within=Within(2, 1))
    tenths = np.arange(11) / 10
    ways = [("equal", "all", count) for count in (0, 1, 10)]
    ways += [
        ("equal", "within", 10, *span) for span in [(0.0, 1.0), (1.0, 0.0), (0.5, 0.5), (0.0, INF)]
    ]
    for how in [*ways, ("edges", tenths), ("edges", tenths[::-1]), ("edges", tenths[None])]:
        sheet.case("histogram", histogram, tenths, *how, within=Within(2, 1))


def one_hot(x: Array, classes: int, dtype: np.dtype[Any]) -> Any:
    return (np.trunc(real_only(x))[..., None] == np.arange(classes)).astype(dtype)
