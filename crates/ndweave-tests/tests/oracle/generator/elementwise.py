"""Functions of each element, and promotion."""

import itertools
import math
import operator
from typing import Any

import numpy as np

import rules
from rules import by_parts, counting_bools, in_double, keeping_bools
from samples import ALL, DTYPES, Array, awkward, domain, edges, finite, kind, make, ordinary
from sheet import EITHER_ZERO, EXACT, Reference, Sheet, Within

# Four units in the last place are ndweave's, and one is the reference's.
CLOSE = Within(5)


def inexact(x: Array) -> Array:
    return x.astype(np.result_type(x, np.float16))


def erf(x: Array) -> Any:
    x = inexact(x)
    if x.dtype.kind != "c":
        return np.vectorize(math.erf, otypes=[x.dtype])(x)
    terms = ((-1) ** n / math.factorial(n) / (2 * n + 1) * x ** (2 * n + 1) for n in range(40))
    return 2 / math.sqrt(math.pi) * sum(terms)


def sigmoid(x: Array) -> Any:
    x = inexact(x)
    return np.where(x.real > 0, 1 / (1 + np.exp(-x)), np.exp(x) / (1 + np.exp(x)))


def isclose(x: Array, y: Array, rtol: float, atol: float) -> Any:
    return np.isclose(rules.fractional(x), y, rtol, atol)


def difference(x: Array, y: Array) -> Any:
    return rules.cast(x, DTYPES["F64"]) - y


EXACT_UNARY: dict[str, Reference] = {
    "negative": counting_bools(np.negative),
    "floor": by_parts(np.floor),
    "ceil": by_parts(np.ceil),
    "trunc": by_parts(np.trunc),
    "round": keeping_bools(np.round),
    "conj": keeping_bools(np.conj),
    "signbit": rules.signbit,
    "real": np.real,
    "imag": np.imag,
    "isnan": np.isnan,
    "isinf": np.isinf,
    "isfinite": np.isfinite,
    "logical_not": np.logical_not,
    "bitwise_invert": np.invert,
}
ACTIVATIONS: dict[str, Reference] = {
    "relu": lambda x: np.where(x < 0, np.zeros_like(x), x),
    "hard_tanh": lambda x: np.where((x > 1) | (x < -1), np.sign(x * 1.0).astype(x.dtype), x),
    "hard_tanh_derivative": lambda x: ((x >= -1) & (x <= 1)).astype(x.dtype),
}
# These have fixed values at complex infinities.
TRANSCENDENTAL: dict[str, Reference] = {
    **{name: getattr(np, name) for name in ["exp", "log", "log2", "log10", "sqrt"]},
    **{name: getattr(np, name) for name in ["sin", "cos", "asin", "acos", "atan"]},
    **{name: getattr(np, name) for name in ["sinh", "cosh", "asinh", "acosh", "atanh"]},
    **{name: getattr(rules, name) for name in ["expm1", "log1p", "tan", "tanh"]},
}
COMPOSED: dict[str, Reference] = {
    "erf": erf,
    "sigmoid": sigmoid,
    "sigmoid_derivative": lambda x: sigmoid(x) * sigmoid(-inexact(x)),
}
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
LOGIC = ["logical_and", "logical_or", "logical_xor"]
EXACT_BINARY: dict[str, Reference] = {
    "add": np.add,
    "subtract": counting_bools(np.subtract),
    "multiply": np.multiply,
    "divide": np.divide,
    "floor_divide": rules.floor_divide,
    **{name: getattr(np, name) for name in ["remainder", "copysign"]},
    "nextafter": rules.nextafter,
    **{name: rules.any_size(getattr(np, name)) for name in COMPARISONS + LOGIC},
    **{f"bitwise_{name}": getattr(np, f"bitwise_{name}") for name in ["and", "or", "xor"]},
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
    "complex": rules.from_parts,
}
BINARY: dict[str, tuple[Reference, Within]] = {
    **{name: (reference, EXACT) for name, reference in EXACT_BINARY.items()},
    "maximum": (np.maximum, EITHER_ZERO),
    "minimum": (np.minimum, EITHER_ZERO),
    "pow": (in_double(counting_bools(np.power)), CLOSE),
    "atan2": (in_double(np.atan2), CLOSE),
    "hypot": (in_double(np.hypot), CLOSE),
    # Near 0 the result is a difference of larger numbers.
    "logaddexp": (in_double(np.logaddexp), Within(5, 1)),
}
COMPLEX_PRODUCT = Within(8, 0)


def unary(sheet: Sheet) -> None:
    def case(operation: str, reference: Reference, *arguments: Any, within: Within = EXACT) -> None:
        sheet.case(operation, reference, *arguments, within=within, batch=True)

    for name in ALL:
        x, is_complex = domain(name), kind(name) == "c"
        tame, product = (finite(name), COMPLEX_PRODUCT) if is_complex else (x, EXACT)
        for operation, reference in EXACT_UNARY.items():
            case(operation, reference, x)
        for operation, reference in ACTIVATIONS.items():
            case(operation, by_parts(reference), x, within=EITHER_ZERO)
        for operation, reference in TRANSCENDENTAL.items():
            case(operation, in_double(reference), x, within=CLOSE)
        for operation, reference in COMPOSED.items():
            case(operation, in_double(reference), tame, within=product if is_complex else CLOSE)
        case("abs", np.abs, x, within=CLOSE if is_complex else EXACT)
        case("angle", in_double(lambda x: np.atan2(x.imag, x.real)), x, within=CLOSE)
        case("sign", counting_bools(rules.sign), x, within=Within(5 * is_complex, 0))
        case("square", np.square, tame, within=product)
        case("reciprocal", rules.reciprocal, tame, within=product)
        limit = -math.log(1.1755e-38) / 8
        stabilize = by_parts(lambda x, _, c=limit: rules.fractional(x).clip(-c, c))
        case("stabilize", stabilize, edges(name), 8.0)
        for dtype in DTYPES.values():
            case("cast", rules.cast, edges(name), dtype)
        case("map", lambda x: rules.cast(x, DTYPES["I32"]) * 0.5, edges(name))
    for x in awkward("F32"):
        case("negative", np.negative, x)
        case("exp", in_double(np.exp), x, within=CLOSE)
        case("cast", rules.cast, x, DTYPES["I8"])
    # Each is just past a tie in some narrower dtype, which rounding twice would miss.
    ties = make("I64", [2049, 2**24 + 1, 2**53 + 1, 2**60 + 2**36 + 1, 65519, 65520])
    for x in [ties, make("F64", [1 + 2**-11 + 2**-40, 1 + 2**-24 + 2**-50, 2**-25 + 2**-60])]:
        for name in ["F16", "F32", "F64", "C64"]:
            case("cast", rules.cast, x, DTYPES[name])


def pair(sheet: Sheet, operation: str, x: Any, y: Any) -> None:
    reference, within = BINARY[operation]
    if operation in ("multiply", "divide", "pow") and np.result_type(x, y).kind == "c":
        within = COMPLEX_PRODUCT
    sheet.case(operation, reference, x, y, within=within, batch=True)


def binary(sheet: Sheet) -> None:
    for name, operation in itertools.product(ALL, BINARY):
        x = finite(name) if operation in ("multiply", "divide", "pow") else edges(name)
        if (name, operation) != ("BF16", "nextafter"):
            pair(sheet, operation, x[:, None], x)
        if (kind(name), operation) == ("i", "pow"):
            pair(sheet, operation, x[:, None], x[x >= 0])
    for x, y in itertools.product(awkward("I16"), awkward("F32")):
        pair(sheet, "add", x, y)
    for name in ALL:
        x = edges(name)
        # NumPy takes a shortcut at some exponents, but not for an array of them.
        for n in [0, 1, 2, 3, 4, -1, 0.5, -0.5] if kind(name) == "f" else []:
            general = in_double(lambda x, n: np.power(x, np.full_like(x, n)))
            sheet.case("pow", general, domain(name), n, within=CLOSE, batch=True)
        sheet.case("select", rules.where, x[:, None], x[:2], x[-2:], batch=True)
        for low, high in [(1, 3), (3, 1), (-1, 300), (0.5, 2.5), (x[1:2], x[:, None])]:
            if kind(name) != "c":
                sheet.case("clip", np.clip, x, low, high, within=EITHER_ZERO, batch=True)
        for rtol, atol in [(0.0, 0.0), (0.5, 0.125)]:
            sheet.case("isclose", isclose, x[:, None], x, rtol, atol, batch=True)
        for y in [x, x[:2], x[:2] + x[1]]:
            sheet.case("allclose", np.allclose, x[:2], y, 0.0, 0.125)
            sheet.case("array_equal", np.array_equal, x[:2], y)
        sheet.case("zip_map", difference, ordinary(name, (2, 1)), edges("I8"), batch=True)


def promotion(sheet: Sheet) -> None:
    def ends(name: str) -> Array:
        """A small number, and one that a narrower dtype would not hold."""
        if kind(name) in "iu":
            return make(name, [3, np.iinfo(DTYPES[name]).max])
        return make(name, {"b": [1, 1], "f": [-2, 0.1], "c": [2, 0.1 + 1j]}[kind(name)])

    for x, y in itertools.product(map(ends, DTYPES), repeat=2):
        for operation in ["add", "divide", "floor_divide", "less", "copysign", "bitwise_and"]:
            pair(sheet, operation, x, y)
        pair(sheet, "complex", x[:1], y[:1])
        sheet.case("add_assign", operator.iadd, x, y, batch=True)
        sheet.case("select", rules.where, make("Bool", [1, 0]), x, y, batch=True)
        sheet.case("concat", lambda axis, *parts: np.concat(parts, axis), -1, x[1:], y[1:])
    for x, y in itertools.permutations([make("I64", [[-1], [2**63 - 1]]), edges("U64")]):
        for operation in COMPARISONS:
            pair(sheet, operation, x, y)
    x, y = make("I64", [2**63 - 1, 2**53 + 1]), make("U64", [2**63, 2**53])
    pair(sheet, "equal", x, y)

    numbers = [True, 2, -1, 300, 2**40, 2**64 - 1, 0.1, 1e10, 0.5 + 1j]
    for x, n in itertools.product(map(ends, DTYPES), numbers):
        for operation in ["add", "divide", "less", "equal", "maximum", "copysign", "logical_and"]:
            pair(sheet, operation, x, n)
        sheet.case("select", rules.where, make("Bool", [1, 0]), x, n, batch=True)
        sheet.case("add_assign", rules.in_place(operator.iadd), x, n, batch=True)
    for name, n in itertools.product(DTYPES, [2, 0.5]):
        pair(sheet, "pow", n, ends(name)[:1])

    updates: dict[str, Reference] = {
        "subtract": operator.isub,
        "multiply": operator.imul,
        "divide": operator.itruediv,
        "remainder": operator.imod,
        "bitwise_and": operator.iand,
        "bitwise_or": operator.ior,
        "bitwise_xor": operator.ixor,
        "bitwise_left_shift": operator.ilshift,
        "bitwise_right_shift": operator.irshift,
    }
    for (operation, update), name in itertools.product(updates.items(), ["U8", "I32", "F32"]):
        x = ordinary(name, (2, 3))
        for other in [3, ordinary(name, (3,)), ordinary("I64", (2, 1)), ordinary(name, (2, 2, 3))]:
            sheet.case(f"{operation}_assign", rules.in_place(update), x, other, batch=True)
