"""Cases for products. The samples are small multiples of 1/4, so every sum of products is exact."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from rules import counting_bools, in_double
from samples import ALL, INF, NAN, SOME, Array, awkward, edges, kind, make, ordinary
from sheet import EITHER_ZERO, Reference, Sheet

Shapes = list[tuple[int, ...]]

# Subscripts, with `_` for a space, and the shapes of their arrays.
SUMS: list[tuple[str, Shapes]] = [
    ("", [()]),
    ("->", [()]),
    (",", [(), ()]),
    ("i", [(3,)]),
    ("i->", [(3,)]),
    ("ji", [(2, 3)]),
    ("aB", [(2, 3)]),
    ("Az,zb", [(2, 3), (3, 4)]),
    ("aA,Aa", [(2, 3), (3, 2)]),
    ("ii", [(3, 3)]),
    ("ii->i", [(3, 3)]),
    ("iii->i", [(2, 2, 2)]),
    ("iji->ji", [(2, 3, 2)]),
    ("ijij->ji", [(2, 3, 2, 3)]),
    ("ijji", [(2, 3, 3, 2)]),
    ("ii->i", [(1, 1)]),
    ("ijk->kj", [(2, 3, 2)]),
    (",ij", [(), (2, 3)]),
    ("i,i", [(3,), (3,)]),
    ("i,j", [(3,), (2,)]),
    ("i,j->", [(3,), (2,)]),
    ("ij,ij->i", [(2, 3), (2, 3)]),
    ("ij,ji->ij", [(2, 3), (3, 2)]),
    ("ij,j", [(2, 3), (3,)]),
    ("i,ij", [(2,), (2, 3)]),
    ("ij,kj->ki", [(2, 3), (4, 3)]),
    ("ij,jk->i", [(2, 3), (3, 4)]),
    ("_i_j_,_jk_->_ik_", [(2, 3), (3, 4)]),
    ("iij,jkk->ik", [(2, 2, 3), (3, 2, 2)]),
    ("bij,bjk->bik", [(2, 2, 3), (2, 3, 2)]),
    ("ibj,kjb->kib", [(2, 3, 2), (2, 2, 3)]),
    ("ijk,jil->kl", [(2, 3, 2), (3, 2, 4)]),
    ("i,sij,j->s", [(3,), (2, 3, 3), (3,)]),
    ("i,i,i", [(3,), (3,), (3,)]),
    ("ij,jk,kl,li", [(2, 3), (3, 2), (2, 4), (4, 2)]),
    ("ia,ja,ka->ijk", [(2, 3), (2, 3), (2, 3)]),
    # Ellipses.
    ("...", [(2, 3)]),
    ("i->...i", [(3,)]),
    ("...i->i", [(3,)]),
    ("i...", [(2, 3, 2)]),
    ("i...i->i...", [(2, 3, 2)]),
    ("...,...", [(2, 1), (3,)]),
    ("...ij,...jk", [(2, 1, 2, 3), (3, 3, 2)]),
    ("i...j,j...->...i", [(2, 2, 1, 3), (3, 2)]),
    ("ij...,jk...->ik...", [(2, 3), (3, 2, 2)]),
    # Lengths of 1 and 0.
    ("ij,jk", [(2, 1), (3, 2)]),
    ("ij,ij->ij", [(2, 1), (1, 3)]),
    ("bij,bjk->bik", [(1, 2, 3), (2, 3, 2)]),
    ("ii,i->i", [(1, 1), (3,)]),
    ("ij,jk", [(2, 0), (0, 3)]),
    ("ij,jk", [(2, 1), (0, 3)]),
    ("ij,jk", [(0, 2), (2, 3)]),
    ("ii", [(0, 0)]),
    # Errors.
    ("ij", []),
    ("ij", [(2, 2), (2, 2)]),
    ("ii", [(2, 3)]),
    ("ii", [(1, 3)]),
    ("ij,jk", [(2, 3), (2, 3)]),
    ("i,i", [(0,), (2,)]),
    ("...,...", [(2,), (3,)]),
]
WRONG_FOR_A_MATRIX = """i ijk ijk... ij, i1 i.j ..ij ...i...j ij-i ij> ij-_>i ij->k ij->ii ij->i->i
    ij->i,j ...j->j ij->...... ._..ij ij->I"""


def arrays(name: str, shapes: Shapes) -> list[Array]:
    return [ordinary(name, shape, seed) for seed, shape in enumerate(shapes)]


def einsum(sheet: Sheet) -> None:
    def reference(text: str, *operands: Array) -> Any:
        return np.einsum(text.strip('"').replace("_", " "), *operands)

    def case(text: str, *operands: Array, batch: bool = False) -> None:
        answer = in_double(reference)
        sheet.case("einsum", answer, f'"{text}"', *operands, within=EITHER_ZERO, batch=batch)

    for (text, shapes), name in itertools.product(SUMS, ["Bool", "I8", "F32"]):
        case(text, *arrays(name, shapes))
    for text in WRONG_FOR_A_MATRIX.split():
        case(text, ordinary("F32", (2, 2)))
    for name in ALL:
        case("...ij,...jk,...kl", *arrays(name, [(2, 3), (3, 4), (4, 2)]), batch=True)
        case("...ij,...ij->...i", *arrays(name, [(2, 3), (2, 3)]), batch=True)
        case("...ii", ordinary(name, (3, 3)), batch=True)
        case("ij,j", ordinary("U8", (2, 3)), ordinary(name, (3,)))
        if kind(name) in "iu":
            case("i,j,j", edges(name), edges(name), edges(name))
    case("ij,jk", make("F64", [[0, 1], [NAN, 1], [INF, 1]]), make("F64", [[0, 2], [1, 1]]))


def tensors(sheet: Sheet) -> None:
    def case(operation: str, reference: Reference, *arguments: Any, batch: bool = False) -> None:
        sheet.case(operation, in_double(reference), *arguments, within=EITHER_ZERO, batch=batch)

    def trace(x: Array, offset: int) -> Any:
        return np.linalg.trace(x, offset=offset)

    def outer(_: str, x: Array, y: Array) -> Any:
        return np.linalg.outer(x, y)

    def vecdot(x: Array, y: Array, axis: int) -> Any:
        return np.vecdot(x, y, axis=axis)  # type: ignore[call-overload]

    def cross(_: str, x: Array, y: Array, axis: int) -> Any:
        return counting_bools(lambda p, q: np.linalg.cross(p, q, axis=axis))(x, y)

    def tensordot(x: Array, y: Array, how: str, *axes: Any) -> Any:
        if how == "count" and axes[0] > min(x.ndim, y.ndim):
            raise np.exceptions.AxisError("too few axes")
        return np.tensordot(x, y, axes[0] if how == "count" else axes)

    for name in ALL:
        x, y, v = arrays(name, [(2, 3), (2, 3), (3,)])
        case("trace", trace, x, 0, batch=True)
        case("outer", outer, "given", v, ordinary("I8", (2,)))
        case("vecdot", vecdot, x, y, -1, batch=True)
        case("cross", cross, "given", x, v, -1, batch=True)
        case("kron", np.kron, x, v)
        case("tensordot", tensordot, x, y, "lists", 0, 0)
    case("trace", trace, make("I8", [[127, 0], [0, 127]]), 0)
    for x, offset in itertools.product(
        [*awkward("I16"), ordinary("F32", (2, 3, 2))], [-2, 0, 1, 9]
    ):
        case("trace", trace, x, offset)

    shapes: Shapes = [(), (0,), (3,), (1, 3), (3, 2), (2, 3), (3, 0), (2, 3, 1)]
    for left, right in itertools.product(shapes, repeat=2):
        x, y = ordinary("I16", left), ordinary("F32", right, 1)
        case("outer", outer, "given", x, y)
        case("kron", np.kron, x, y)
        for axis in [0, -1, -2]:
            case("vecdot", vecdot, x, y, axis)
            case("cross", cross, "given", x, y, axis)
        for count in range(3):
            case("tensordot", tensordot, x, y, "count", count)
    pairs = [((), ()), ((1, 0), (0, 1)), ((0, 1), (1, 0)), (-1, 1), ((2, 1, 0), (2, 0, 1))]
    pairs += [((0, 1), (0, 1)), ((0, 1), (1,)), ((0, 0), (1, 1)), (3, 0), (0, -4)]
    for axes, name in itertools.product(pairs, ["I8", "C64"]):
        case("tensordot", tensordot, *arrays(name, [(2, 3, 2), (3, 2, 2)]), "lists", *axes)


def blas(sheet: Sheet) -> None:
    def stored(target: Array, *terms: tuple[Any, Array]) -> Array:
        """`target` after it takes the sum of the scaled terms, if `+=` would let it."""
        for coefficient, term in terms:
            if np.ndim(coefficient) or term.shape != target.shape:
                raise ValueError
            trial = target.copy()
            trial += coefficient
            trial += term
        kept = [coefficient * term for coefficient, term in terms if coefficient != 0]
        return sum(kept, np.zeros_like(target)).astype(target.dtype)

    def wide(x: Array, target: Array) -> Array:
        return x.astype(np.result_type(x, target))

    def gemm(_: str, a: Array, b: Array, c: Array, alpha: Any, beta: Any) -> Any:
        if min(a.ndim, b.ndim) < 2:
            raise ValueError
        return stored(c, (alpha, wide(a, c) @ b), (beta, c))

    def gemv(_: str, a: Array, x: Array, y: Array, alpha: Any, beta: Any) -> Any:
        if (a.ndim, x.ndim) != (2, 1):
            raise ValueError
        return stored(y, (alpha, wide(a, y) @ x), (beta, y))

    def ger(_: str, x: Array, y: Array, a: Array, alpha: Any) -> Any:
        return stored(a, (alpha, np.linalg.outer(wide(x, a), y)), (True, a))

    def axpy(_: str, x: Array, y: Array, alpha: Any) -> Any:
        return stored(y, (alpha, wide(x, y)), (True, y))

    def scal(x: Array, alpha: Any) -> Any:
        stored(x, (alpha, x))
        return (alpha * x).astype(x.dtype)

    def case(reference: Reference, *arguments: Any, batch: bool = False) -> None:
        name, given = reference.__name__, ["given"] * (reference is not scal)
        sheet.case(name, in_double(reference), *given, *arguments, within=EITHER_ZERO, batch=batch)

    def all_five(name: str, target: str, alpha: Any, beta: Any) -> None:
        a, b, x, y = arrays(name, [(2, 3), (3, 2), (3,), (2,)])
        batch = not isinstance(alpha, np.ndarray) and not isinstance(beta, np.ndarray)
        case(gemm, a, b, ordinary(target, (2, 2)), alpha, beta, batch=batch)
        case(gemv, a, x, ordinary(target, (2,)), alpha, beta)
        case(ger, y, x, ordinary(target, (2, 3)), alpha)
        case(axpy, x, ordinary(target, (3,)), alpha, batch=batch)
        case(scal, ordinary(target, (3,)), alpha, batch=batch)

    for name in ALL:
        all_five(name, name, *((True, make(name, True)) if name == "Bool" else (3, 2)))
    for name, target in itertools.permutations([*SOME, "F64"], 2):
        all_five(name, target, True, 2)
    coefficients: list[tuple[Any, Any]] = [(0, 0), (1, 0), (0, 1), (1, 1), (-0.5, 0.25)]
    coefficients += [(1 - 2j, make("C64", 0.5j))]
    coefficients += [(make("I8", 2), make("F64", 0)), (make("I8", [2]), 1), (40000, 1)]
    for (alpha, beta), name in itertools.product(coefficients, ["I16", "F32", "C128"]):
        all_five(name, name, alpha, beta)
    for name, (alpha, beta) in itertools.product(["F16", "F64"], [(2, 0), (0, 2), (0, 0), (1, 1)]):
        x, y = make(name, [[1, NAN], [2, 3]]), make(name, [[INF, 1], [NAN, 2]])
        case(gemm, x, x, y, alpha, beta)
        case(axpy, x, y, alpha)
        case(scal, y, alpha)
    case(gemm, *[make("I8", [[100]])] * 2, make("I32", [[1]]), 1, 1)
    shapes: list[Shapes] = [
        [(2, 0), (0, 2), (2, 2)],
        [(0, 2), (2, 2), (0, 2)],
        [(2, 2, 3), (3, 2), (2, 2, 2)],
        [(2, 3), (2, 3, 2), (2, 2, 2)],
        [(2, 3), (3, 2), (1, 2, 2)],
        [(2, 3), (2, 3), (2, 3)],
        [(2, 0), (0,), (2,)],
        [(2, 3), (3,), (3,)],
        [(2,), (3,), (3, 2)],
        [(2,), (0,), (2, 0)],
    ]
    for operands in (arrays("F32", each) for each in shapes):
        case(gemm, *operands, 2, 3)
        case(gemv, *operands, 2, 3)
        case(ger, *operands, 2)
        case(axpy, *operands[1:], 2)


FAMILIES: list[Callable[[Sheet], None]] = [einsum, tensors, blas]
