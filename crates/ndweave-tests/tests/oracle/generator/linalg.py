"""Factorisations, judged by NumPy and SciPy, and principal components, by scikit-learn.

Answers are computed in double precision, and reduced as in `calls/linalg.rs` to what is unique.
"""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg  # type: ignore[import-untyped]
from sklearn.decomposition import PCA  # type: ignore[import-untyped]

from samples import INF, NAN, Array, kind, make, ordinary
from sheet import Reference, Sheet, Within

FIELDS = ["F32", "F64", "C64", "C128"]
NORMS: list[Any] = ["fro", "nuc", 2, -2, 1, -1, INF, -INF]
# Orders are at most 4. The condition numbers, and the norms over the gaps between values, are
# mostly under 10, and their product with the order and a few roundings bounds the error.
STABLE = Within(128, 1)


def matrix(name: str, *shape: int, seed: int = 0) -> Array:
    """Entries with no ties, and a graded diagonal that keeps the values apart and away from 0."""
    rng = random.Random(f"{shape} {seed}")

    def value() -> complex:
        re, im = (int(rng.random() * 127) / 64 - 1 for _ in range(2))
        return complex(re, im) if kind(name) == "c" else re

    noise = np.array([value() for _ in range(math.prod(shape))]).reshape(shape)
    return make(name, noise + np.eye(shape[-2], shape[-1]) * (2.5 + 1.5 * np.arange(shape[-1])))


def factorising(reference: Reference) -> Reference:
    """Gives `reference` finite doubles, and rounds its results to the precision of ours."""

    def wrapped(*arguments: Any) -> Any:
        arrays = [a for a in arguments if isinstance(a, np.ndarray)]
        common = np.result_type(*arrays)
        single = common in (np.float16, np.float32, np.complex64)
        wide = np.result_type(common, np.float64)
        if arrays[0].ndim < 2:
            raise ValueError
        if not np.isfinite(arrays[0]).all():
            raise np.linalg.LinAlgError
        found = reference(*(a.astype(wide) for a in arrays), *arguments[len(arrays) :])
        narrow = {"f": np.float32, "c": np.complex64} if single else {}
        results = map(np.asarray, found if isinstance(found, tuple) else (found,))
        return [r.astype(narrow.get(r.dtype.kind, r.dtype)) for r in results]

    return wrapped


def lu(a: Array) -> Any:
    p, lower, upper = scipy.linalg.lu(a, p_indices=True)
    return p.astype(np.int64), lower, upper


def svd(a: Array, full: bool) -> Any:
    u, s, vh = np.linalg.svd(a, full_matrices=full)
    return abs(u), s, abs(vh)


def eigh(values: Array, vectors: Array) -> Any:
    return values, abs(vectors)


def eig(a: Array) -> Any:
    values, vectors = np.linalg.eig(a)
    order = np.argsort(values.real + 0.7 * values.imag)
    vectors = np.take_along_axis(vectors, order[..., None, :], -1)
    return np.take_along_axis(values, order, -1).astype(np.complex128), abs(vectors)


def lstsq(a: Array, b: Array, rtol: float) -> Any:
    x, _, rank, s = np.linalg.lstsq(a, b, rtol)
    return x, (abs(b - a @ x) ** 2).sum(0), np.int64(rank), s


RECTANGULAR: dict[str, Reference] = {
    "lu": lu,
    "qr": lambda a: tuple(map(abs, np.linalg.qr(a))),
    "qr_full": lambda a: tuple(map(abs, np.linalg.qr(a, "complete"))),
    "svd": lambda a: svd(a, False),
    "svd_full": lambda a: svd(a, True),
    "svdvals": np.linalg.svdvals,
}
SQUARE: dict[str, Reference] = {
    "inv": np.linalg.inv,
    "det": np.linalg.det,
    "slogdet": lambda a: tuple(np.linalg.slogdet(a)),
    "cholesky": np.linalg.cholesky,
    "eigh": lambda a: eigh(*np.linalg.eigh(a)),
    "eigvalsh": np.linalg.eigvalsh,
    "eig": eig,
    "eigvals": lambda a: eig(a)[0],
}


def factorisations(sheet: Sheet) -> None:
    def case(operation: str, reference: Reference, *arguments: Any, batch: bool = False) -> None:
        sheet.case(operation, factorising(reference), *arguments, within=STABLE, batch=batch)

    integers = np.array([[9, 1], [2, 5]])
    odd = [*(make(name, integers) for name in ["U8", "I64", "F16"]), np.eye(1, dtype=bool)]
    bad = [np.ones(2), np.array([[1, 0], [NAN, 1]]), np.array([[INF]])]
    for operation, reference in SQUARE.items():
        squares = [matrix(name, *shape) for name in FIELDS for shape in [(1, 1), (4, 4), (2, 2, 2)]]
        for a in [*squares, *odd]:
            case(operation, reference, a, batch=a.shape == (4, 4))
        for a in [*bad, np.zeros((0, 0)), np.zeros((0, 2, 2)), np.ones((2, 3))]:
            case(operation, reference, a)
    for operation in ["inv", "det", "slogdet", "cholesky"]:
        for values in [[[1, 2], [2, 4]], [[0, 0], [0, 0]], [[0, 1], [1, 0]]]:
            case(operation, SQUARE[operation], make("F64", values))
    for operation in ["eig", "eigvals"]:
        case(operation, SQUARE[operation], make("F32", [[1, -2, 0], [2, 1, 1], [0, 1, 4]]))
    for operation, reference in RECTANGULAR.items():
        # With one more row or column, the last vector of a full basis is unique too.
        shapes = [(3, 3), (4, 3), (2, 1), (2, 2, 3)]
        for a in [
            *(matrix(name, *shape)[..., ::-1, :] for name in FIELDS for shape in shapes),
            *odd,
        ]:
            case(operation, reference, a, batch=a.shape == (4, 3))
        for a in bad:
            case(operation, reference, a)
    for operation in ["qr", "qr_full", "svd", "svd_full", "svdvals"]:
        for empty in [(0, 2), (2, 0), (0, 2, 3)]:
            case(operation, RECTANGULAR[operation], np.zeros(empty))
    case("lu", lu, make("F64", [[0, 1, 2], [0, 2, 4], [0, 4, 1]]))
    for name in FIELDS:
        a, b = matrix(name, 3, 3)[::-1], matrix(name, 3, 3, seed=1)
        for second in [b, -b, b[:2, :2]]:
            case("eigh_generalized", lambda a, b: eigh(*scipy.linalg.eigh(a, b)), a, second)


def equations(sheet: Sheet) -> None:
    def case(operation: str, reference: Reference, *arguments: Any, batch: bool = False) -> None:
        sheet.case(operation, factorising(reference), *arguments, within=STABLE, batch=batch)

    def triangular(a: Array, b: Array, half: str) -> Any:
        return scipy.linalg.solve_triangular(a, b, lower=half == "lower")

    for name in FIELDS:
        a = matrix(name, 3, 3)
        for shape in [(3,), (3, 2), (2, 3, 1), (3, 0), (2,), (2, 3), ()]:
            case("solve", np.linalg.solve, a, ordinary(name, shape), batch=shape == (3, 2))
        for shape in [(2,), (2, 1), (3, 2, 1), (2, 3, 2, 1)]:
            case("solve", np.linalg.solve, matrix(name, 2, 1, 2, 2), ordinary(name, shape))
        for other in ["I8", "F64", "C64"]:
            case("solve", np.linalg.solve, a, ordinary(other, (3,)))
        for half in ["lower", "upper"]:
            for shape in [(3,), (3, 2), (2,)]:
                case("solve_triangular", triangular, a, ordinary(name, shape), half)
            case("solve_triangular", triangular, a * make(name, [1, 0, 1]), a, half)
        for n in [0, 1, 2, 5, -1, -3]:
            case("matrix_power", np.linalg.matrix_power, a / 4, n, batch=True)

        deficient = make(
            name, np.outer([1, 2, 0, -1], [2, 1, 1]) + np.outer([1, 0, 1, 1], [0, 1, -1])
        )
        for a in [matrix(name, 4, 2), matrix(name, 2, 3), deficient, make(name, np.zeros((2, 3)))]:
            for rtol in [0.0, 0.8]:
                # 0 stands for the default, and these singular values are far from either.
                case("matrix_rank", lambda a, r: np.linalg.matrix_rank(a, rtol=r or 1e-9), a, rtol)
                case("pinv", lambda a, r: np.linalg.pinv(a, rtol=r or 1e-9), a, rtol, batch=True)
                for b in [ordinary(name, (len(a),)), ordinary(name, (len(a), 2))]:
                    case("lstsq", lambda a, b, r: lstsq(a, b, r or 1e-9), a, b, rtol)
        for k in range(len(NORMS)):
            for a in [matrix(name, 2, 3), matrix(name, 2, 3, 1), ordinary("I16", (2, 2))]:
                case("matrix_norm", lambda a, k: np.linalg.matrix_norm(a, ord=NORMS[k]), a, k)
    case("pinv", lambda a, _: np.linalg.pinv(a), np.zeros((0, 3)), 0.0)
    case("lstsq", lstsq, np.ones((2, 2)), np.ones(3), 0.5)
    for name in ["Bool", "I8", "U32"]:
        for n in [0, 3, 13]:
            sheet.case(
                "matrix_power", np.linalg.matrix_power, ordinary(name, (3, 3)), n, batch=True
            )
    case("matrix_power", np.linalg.matrix_power, make("I32", [[2, 1], [1, 1]]), -2)
    case("matrix_power", np.linalg.matrix_power, np.ones((2, 2)), -1)
    case("matrix_power", np.linalg.matrix_power, np.ones((2, 3)), 1)


def principal(x: Array, count: int) -> Any:
    pca = PCA(count, svd_solver="full").fit(x)
    scores = pca.transform(x)
    fitted = pca.components_, pca.explained_variance_, pca.explained_variance_ratio_
    return *fitted, pca.inverse_transform(scores), scores


def uncentered(x: Array, count: int) -> Any:
    axes = np.linalg.eigh(x.T @ x).eigenvectors.T[::-1][:count]
    axes *= np.sign(np.take_along_axis(axes, abs(axes).argmax(1, keepdims=True), 1))
    scores = (x - x.mean(0)) @ axes.T
    variance = scores.var(0, ddof=1)
    return axes, variance, variance / x.var(0, ddof=1).sum(), scores @ axes + x.mean(0), scores


def components(sheet: Sheet) -> None:
    for name in ["F32", "F64"]:
        for shape, count in [((30, 3), 2), ((5, 3), 3), ((4, 7), 2)]:
            x = matrix(name, *shape) + 1
            sheet.case("Pca::fit", factorising(principal), x, count, within=STABLE)
            sheet.case("Pca::fit_uncentered", factorising(uncentered), x, count, within=STABLE)
        sheet.case("Pca::fit", factorising(principal), matrix(name, 3, 5), 4)


FAMILIES: list[Callable[[Sheet], None]] = [factorisations, equations, components]
