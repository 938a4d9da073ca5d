"""The scalers, judged by scikit-learn, and the losses, AdaGrad and parameter helpers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import xlog1py, xlogy  # type: ignore[import-untyped]
from sklearn.preprocessing import MinMaxScaler, StandardScaler  # type: ignore[import-untyped]

from errors import NumberError
from rules import fractional
from samples import ALL, INF, NAN, SOME, Array, awkward, make, ordinary
from sheet import Region, Sheet, Within

FLOATS = ["F16", "BF16", "F32", "F64"]
# The table that the calls of `transform` and `inverse_transform` fit.
FITTED = np.array([[1, 5], [3, 5], [8, 5]], np.float32)
JOINED: list[list[tuple[int, ...]]]
JOINED = [[(2,), (3,)], [(2, 1), (1, 1)], [(2, 3)], [(0,)], [(2,), (2, 1)], [()]]
# A shift cancels, so its error is measured against a term of about 2.
SHIFTED = Within(4, 2)


def double(x: Array) -> Array:
    if x.dtype.kind == "c":
        raise TypeError
    return x.astype(np.float64)


def fittable(x: Array) -> Array:
    """scikit-learn skips a NaN, where ndweave reports its column."""
    if np.isnan(x).any():
        raise NumberError
    return double(x)


def both_ways(scaler: Any, x: Array) -> Any:
    results = scaler.transform(double(x)), scaler.inverse_transform(double(x))
    return [result.astype(fractional(x).dtype) for result in results]


def standard(x: Array, _form: str, ddof: int) -> Any:
    scaler = StandardScaler().fit(fittable(x))
    scaler.scale_[np.ptp(double(x), axis=0) > 0] *= math.sqrt(len(x) / (len(x) - ddof))
    return both_ways(scaler, x)


def min_max(x: Array, _form: str, low: float, high: float) -> Any:
    return both_ways(MinMaxScaler((low, high)).fit(fittable(x)), x)


def applying(method: str) -> Callable[[str, Array], Any]:
    def answer(kind: str, x: Array) -> Any:
        scaler = StandardScaler() if kind == "standard" else MinMaxScaler((-1, 2))
        rows = double(x).reshape(-1, x.shape[-1])
        result = getattr(scaler.fit(double(FITTED)), method)(rows)
        return result.reshape(x.shape).astype(np.result_type(x, FITTED))

    return answer


def scale_by_max(x: Array, _form: str) -> Any:
    rows, _ = double(x).shape
    most = fractional(x).max(1, keepdims=True)
    if rows == 0:
        raise ValueError
    return x / np.where(most == 0, 1, most)


def scalers(sheet: Sheet) -> None:
    tables = [ordinary(name, (5, 3)) for name in ALL]
    tables += [make(name, [[0.1, 7, -3], [0.1, 7, 5], [0.1, 7, 2]]) for name in FLOATS]
    tables += [make("F32", [[1, bad], [2, 3]]) for bad in (NAN, INF)]
    tables += [make("I8", [[-128], [127], [0]])]
    # scikit-learn refuses a table with no columns, so it cannot judge one.
    tables += [x for x in awkward("F64") if x.shape != (2, 0)]
    for x in tables:
        for ddof in (0, 1):
            sheet.case("Scaler::standard", standard, x, "table", ddof, within=SHIFTED)
        sheet.case("Scaler::min_max", min_max, x, "table", -1.0, 3.0, within=SHIFTED)
        sheet.case("scale_by_max", scale_by_max, x, "table", within=Within(1))
    for low, high in [(0.0, 1.0), (1.0, 1.0), (2.0, -2.0)]:
        sheet.case("Scaler::min_max", min_max, tables[3], "table", low, high, within=SHIFTED)
    for method in ("transform", "inverse_transform"):
        for kind in ("standard", "min_max"):
            others = [ordinary(name, (3, 2)) for name in ("U8", "I32", "F16", "F32")]
            others += [ordinary("F32", shape) for shape in [(2,), (2, 2, 2), (2, 3), ()]]
            for x in [*others, make("F32", [[NAN, 1], [2, NAN]])]:
                # The fitted statistics are rounded to F32, whatever the dtype of the result.
                wide = np.result_type(x, FITTED) == np.float64
                within = Within(SHIFTED.epsilons << 29, 2) if wide else SHIFTED
                sheet.case(f"Scaler::{method}", applying(method), kind, x, within=within)


# In the order of the variants of `Loss`.
TERMS: list[Callable[[Array, Array], Any]] = [
    lambda y, z: (y - z) ** 2 / 2,
    lambda y, z: (y - z) ** 2,
    lambda y, z: abs(y - z),
    lambda y, z: z - xlogy(y, z),
    lambda y, z: -xlogy(y, z),
    lambda y, z: -xlogy(y, z) - xlog1py(1 - y, -z),
]


def score(loss: int, y: Array, z: Array, l2: float = 0) -> Any:
    if y.shape != z.shape:
        raise ValueError
    total = TERMS[loss](double(y), double(z)).sum() + l2 / 2
    return fractional(np.empty(0, np.result_type(y, z))).dtype.type(total / len(y))


def losses(sheet: Sheet) -> None:
    labels = [[0, 1, 0], [1, 0, 0.25]]
    chances = [[0.125, 0.75, 0.125], [0.5, 0.0625, 0.4375]]
    pairs = [(make(name, labels), make(name, chances)) for name in FLOATS]
    pairs += [(make(name, labels), make("F32", chances)) for name in ("Bool", "I64", "C64")]
    pairs += [(make("U8", [0, 1, 200]), make("U8", [9, 1, 3]))]
    pairs += [(make("F16", [300, 0]), make("F16", [0.5, 0.5]))]
    pairs += [(make("F32", [0, 0]), make("F32", [1e-20, 1e-9]))]
    pairs += [
        (make("F64", [y]), make("F64", [z])) for y in (0, 1, NAN) for z in (0, 1, -1, 2, INF, NAN)
    ]
    pairs += [(x, x) for x in awkward("U8")]
    pairs += [(ordinary("F32", (2, 3)), ordinary("F32", (3,)))]
    for loss in range(len(TERMS)):
        for y, z in pairs:
            sheet.case("Loss::score", score, loss, y, z, within=Within(8, 0))
        for y, z in pairs[:4]:
            sheet.case("Loss::score_l2", score, loss, y, z, 3.0, within=Within(8, 0))


def step(rate: float, epsilon: float, *gradients: Array) -> Any:
    if not (rate >= 0 and epsilon >= 0):
        raise NumberError
    histories = np.cumsum(np.stack([double(g) ** 2 for g in gradients]), 0)
    return [
        (rate * double(g) / (np.sqrt(h) + epsilon)).astype(fractional(g).dtype)
        for g, h in zip(gradients, histories, strict=True)
    ]


def step_at(history: Array, region: Region, gradient: Array) -> Any:
    history = abs(history)
    history[region.items] += gradient**2
    return 0.5 * gradient / (np.sqrt(history[region.items]) + 1e-5), history


def append_bias(*arrays: Array) -> Any:
    return np.concatenate([*arrays, np.ones((1, *arrays[0].shape[1:]), arrays[0].dtype)])


def flatten_params(*arrays: Array) -> Any:
    return np.concatenate(arrays, axis=None)


def set_params(*arguments: Array) -> Any:
    *arrays, theta = arguments
    (_,) = theta.shape
    parts = np.split(theta, np.cumsum([x.size for x in arrays])[:-1])
    return [part.reshape(x.shape).astype(x.dtype) for x, part in zip(arrays, parts, strict=True)]


def parameters(sheet: Sheet) -> None:
    close = Within(4)
    for name in [*FLOATS, "I8", "C64"]:
        gradients = [ordinary(name, (2, 3), seed) for seed in range(3)]
        sheet.case("AdaGrad::step", step, 0.1, 1e-5, *gradients, within=close, batch=True)
    extreme = make("F16", [1e-4, 60000, 0])
    sheet.case("AdaGrad::step", step, 0.1, 1e-8, extreme, extreme, within=close)
    for rate, epsilon in [(NAN, 0.0), (-1.0, 0.0), (1.0, -1.0), (1.0, 0.0)]:
        sheet.case("AdaGrad::step", step, rate, epsilon, make("F32", [3, -2]), within=close)
    sheet.case("AdaGrad::step", step, 1.0, 0.0, make("F32", [3, -2]), make("F32", [1]))
    history = ordinary("F32", (3, 2))
    for items, shape in [((1,), (2,)), ((slice(None), -1), (3,)), ((2, 0), ()), ((3,), (2,))]:
        gradient = ordinary("F32", shape)
        sheet.case("AdaGrad::step_at", step_at, history, Region(items), gradient, within=close)

    for name in SOME:
        for shapes in JOINED:
            arrays = [ordinary(name, shape) for shape in shapes]
            sheet.case("append_bias", append_bias, *arrays)
            sheet.case("flatten_params", flatten_params, *arrays)
    arrays = [ordinary("F32", (2, 2)), ordinary("I16", ()), ordinary("U8", (0, 3))]
    sheet.case("flatten_params", flatten_params, *arrays)
    for shape in [(5,), (4,), (6,), (5, 1)]:
        sheet.case("set_params", set_params, *arrays, ordinary("F64", shape))


FAMILIES: list[Callable[[Sheet], None]] = [scalers, losses, parameters]
