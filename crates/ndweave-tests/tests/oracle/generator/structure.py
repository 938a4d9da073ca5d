"""Making arrays, rearranging them, and reading and writing parts of them."""

import itertools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import rules
from rules import axes_of, in_double, matrices, stored
from samples import ALL, DTYPES, NAN, SOME, Array, awkward, edges, make, ordinary
from sheet import Reference, Region, Sheet, Within

Trials = list[tuple[Any, ...]]


def region(*items: Any) -> Region:
    return Region(items)


def singly(*arguments: Any) -> Trials:
    return [(argument,) for argument in arguments]


def windows(x: Array, lengths: tuple[int, ...], steps: tuple[int, ...], axes: Any) -> Array:
    index = [slice(None)] * x.ndim
    for axis, step in zip(axes_of(x, axes), steps, strict=True):
        index[axis] = slice(None, None, step)
    return sliding_window_view(x, lengths, axes)[tuple(index)]


def places(x: Array, shape: tuple[int, ...], strides: tuple[int, ...], offset: int) -> Array:
    """The row-major positions of a strided region."""
    steps = zip(np.indices(shape), strides, strict=True)
    positions = np.asarray(sum((index * stride for index, stride in steps), offset))
    if ((positions < 0) | (positions >= x.size)).any():
        raise IndexError
    return positions


def at_axis(x: Array, axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axes_of(x, axis)[0], index)


def like_axes(x: Array, other: Array, axes: tuple[int, ...], like: tuple[int, ...]) -> Array:
    shape = list(np.expand_dims(x.squeeze(axes), axes).shape)
    for axis, source in zip(axes, like, strict=True):
        shape[axis] = other.shape[source]
    return np.broadcast_to(x, shape)


def get(x: Array, index: tuple[int, ...]) -> Array:
    if len(index) != x.ndim:
        raise IndexError
    return np.array(x[index], complex)


def take(x: Array, indices: Array, axis: int) -> Any:
    return x[at_axis(x, axis, rules.indices(x, indices, axis))]


def take_along_axis(x: Array, indices: Array, axis: int) -> Any:
    return np.take_along_axis(x, rules.indices_along(x, indices, axis), axis)


def stack(axis: int, *parts: Array) -> Any:
    """The axis is checked before the shapes."""
    if parts:
        np.expand_dims(parts[0], axis)
    return np.stack(parts, axis)


def pick(x: Array, labels: Array, axis: int) -> Any:
    indices = np.expand_dims(labels.astype(np.int64), axis)
    return take_along_axis(x, indices, axis).squeeze(axis)


def pad(x: Array, widths: tuple[int, ...], value: Any) -> Any:
    pairs = np.broadcast_to(np.reshape(widths, (-1, 2)), (x.ndim, 2))
    return np.pad(x, pairs, constant_values=stored(value, x.dtype)) if x.ndim else x


REGIONS = [
    region(-1),
    region(slice(1, None)),
    region(slice(None, None, -1), slice(-9, 9, 2)),
    region(..., slice(2, 0, -1)),
    region(None, ..., None, 0),
    region(slice(2, 1)),
    region(1, 2, 1),
    region(2),
    region(..., ...),
]
INDICES = [
    make("I64", 1),
    make("I8", [-1, 0, -1]),
    make("U64", [[1], [0]]),
    make("I32", []),
    make("I64", [0, 3]),
    make("I64", [-4]),
    make("F32", [0]),
]
STRIDED: Trials = [((2, 2), (3, 1), 1), ((3,), (-2,), 4), ((2, 2), (1, 1), 0), ((2,), (0,), 0)]
STRIDED += [((), (), 0), ((2,), (-1,), 0), ((2,), (12,), 0), ((2,), (1, 1), 0)]

# For each operation, its reference and the arguments that follow the array.
REARRANGEMENTS: dict[str, tuple[Reference, Trials]] = {
    "copy": (np.copy, [()]),
    "zeros_like": (np.zeros_like, [()]),
    "ones_like": (np.ones_like, [()]),
    "ravel": (np.ravel, [()]),
    "t": (np.transpose, [()]),
    "matrix_transpose": (np.matrix_transpose, [()]),
    "item": (lambda x: np.array(x.item(), complex), [()]),
    "get": (get, singly((1, -1, 0), (0, 2), (), (2,))),
    "reshape": (np.reshape, singly((3, -1), (-1,), (), (2, 1, 6), (0, -1), (-1, -1), (5, 0))),
    "expand_dims": (np.expand_dims, singly(0, -1, (2, 0), (0, 0), 4)),
    "squeeze": (lambda x, a: x.squeeze(None if a is None else axes_of(x, a)), singly(None, 0, ())),
    "flip": (np.flip, singly(None, -1, (2, 0), (), (0, 0))),
    "permute": (np.transpose, singly((2, 0, 1), (-1, 0), (), (0, 0, 1))),
    "swap_axes": (np.swapaxes, [(0, -1), (1, 1), (0, 3)]),
    "moveaxis": (np.moveaxis, [(0, -1), (2, 0), (0, 3)]),
    "rot90": (np.rot90, singly(1, 2, -1, 4)),
    "broadcast_to": (np.broadcast_to, singly((2, 2, 3, 2), (2, 3), (0, 1), ())),
    "broadcast_like": (lambda x, y: np.broadcast_to(x, y.shape), singly(ordinary("I8", (2, 3)))),
    "broadcast_like_axes": (like_axes, [(ordinary("I8", (2, 3)), (1, 0), (0, -1))]),
    "slice": (lambda x, index: x[index.items], singly(*REGIONS)),
    "slice_axis": (lambda x, k, at: x[at_axis(x, k, at.items[0])], [(-1, r) for r in REGIONS[:2]]),
    "row": (lambda x, i: x[i], singly(-1, 2)),
    "column": (lambda x, j: x[:, j], singly(-1, 3)),
    "split": (lambda x, axis: np.split(x, 2, axis), singly(0, 1)),
    "split_at": (np.split, [((1, 2), 1), ((-1, 9, 1), 0), ((), -1)]),
    "axis_iter": (lambda x, axis: list(np.moveaxis(x, axis, 0)), singly(1, 0, 3)),
    "lanes": (
        lambda x, k: [np.moveaxis(x, k, -1)[i] for i in np.ndindex(*np.delete(x.shape, k))],
        singly(1, 0),
    ),
    "windows": (windows, [((2,), (1,), (1,)), ((1, 2), (2, 1), (1, 0)), ((0,), (3,), (0,))]),
    "as_strided": (lambda x, *where: x.ravel()[places(x, *where)], STRIDED),
    "tile": (np.tile, singly((2,), (2, 1, 1, 1), (0, 1), ())),
    "repeat": (
        rules.repeat,
        [(make("I64", n), k) for n, k in [([2, 0, 1], 1), (2, 0), ([0], -1), (-1, 0), ([], 0)]],
    ),
    "roll": (lambda x, n, k: np.roll(x, n, axes_of(x, k)), [(1, 1), (-7, 0), (0, -1), (1, 3)]),
    "pad": (pad, [((0, 1), 1), ((1, 0, 0, 0, 0, 1), 0), ((1, 0, 0, 2), 0)]),
    "tril": (lambda x, k: np.tril(matrices(x), k), singly(0, -1, 9)),
    "triu": (lambda x, k: np.triu(matrices(x), k), singly(0, -1, 9)),
    "diagonal": (lambda x, k: np.diagonal(x, k, -2, -1), singly(0, -1, 1, 9)),
    "take": (take, [*((index, 1) for index in INDICES), (INDICES[1], 0), (INDICES[3], 0)]),
    "nonzero": (np.nonzero, [()]),
}


def subjects() -> list[Array]:
    return [np.arange(12, dtype=np.int8).reshape(2, 3, 2), *awkward("I8")]


def each_subject(sheet: Sheet, table: dict[str, tuple[Reference, Trials]]) -> None:
    """Tries all the arguments on every shape, and the first on each width of element."""
    for operation, (reference, trials) in table.items():
        for x, rest in itertools.product(subjects(), trials):
            sheet.case(operation, reference, x, *rest)
        for name in SOME:
            sheet.case(operation, reference, np.resize(edges(name)[::-1], (2, 3, 2)), *trials[0])


def rearranging(sheet: Sheet) -> None:
    each_subject(sheet, REARRANGEMENTS)
    for x in subjects():
        for rank in range(x.ndim + 1):
            mask = ordinary("Bool", x.shape[:rank], 1)
            sheet.case("filter", lambda x, mask: x[mask], x, mask)
        sheet.case("filter", lambda x, mask: x[mask], x, ordinary("Bool", (4,)))
        for shape in [(2, 1, 2), (1, 2, 1), (2, 0, 2), (2, 2), (1, 0)]:
            indices = ordinary("I8", shape) % 3 - 1
            sheet.case("take_along_axis", take_along_axis, x, indices, 1)
        for shape, axis in [(x.shape[1:], 0), (x.shape[:-1], -1), ((1, 2), 1), (x.shape, 0)]:
            indices = np.asarray(ordinary("I8", shape) % 3 - 1)
            sheet.case("pick", pick, x, indices, axis)
            sheet.case("pick", pick, x, np.asarray(indices * 1.75, np.float32), axis)
        for trial in POINTS:
            sheet.case("take_points", take_points, x, *trial)
    joins: dict[str, Reference] = {
        "concat": lambda axis, *parts: np.concat(parts, axis),
        "stack": stack,
    }
    lists: list[tuple[Array, ...]] = [(), *((x, x + 1) for x in subjects())]
    lists += [*itertools.combinations(awkward("I8"), 2), tuple(ordinary(n, (2,)) for n in SOME)]
    for parts in [tuple(map(np.asarray, parts)) for parts in lists]:
        for (operation, reference), axis in itertools.product(joins.items(), [0, -1, 2]):
            sheet.case(operation, reference, axis, *parts)
        sheet.case("hstack", lambda *parts: np.hstack(parts), *parts)
        sheet.case("vstack", lambda *parts: np.vstack(parts), *parts)


# One list of indices, the number of neighbouring axes that it indexes, and the first of those.
POINTS = [(make("I64", [1, -2, 1]), 2, 0), (make("I8", [0, -1]), 2, 1), (make("I64", [7]), 1, -1)]


def points(x: Array, at: Array, count: int, axis: int) -> tuple[Any, ...]:
    return (*at_axis(x, axis, at), *[at] * (count - 1))


def take_points(x: Array, at: Array, count: int, axis: int) -> Array:
    return np.asarray(x[points(x, at, count, axis)])


def put_points(x: Array, at: Array, count: int, value: Any, axis: int) -> Array:
    return put(x, points(x, at, count, axis), value)


def put(x: Array, index: Any, value: Any) -> Array:
    x[index] = np.broadcast_to(rules.unwrapped(stored(value, x.dtype), x[index]), x[index].shape)
    return x


def put_add(x: Array, indices: Array, value: Any, axis: int) -> Array:
    index = at_axis(x, axis, rules.indices(x, indices, axis))
    np.add.at(x, index, rules.addend(value, x))
    return x


def put_along_axis(x: Array, indices: Array, value: Any, axis: int) -> Array:
    np.put_along_axis(x, rules.indices_along(x, indices, axis), stored(value, x.dtype), axis)
    return x


def set_where(x: Array, mask: Array, value: Any) -> Array:
    np.copyto(x, stored(value, x.dtype), where=rules.unwrapped(mask, x))
    return x


def set_diagonal(x: Array, value: Any) -> Array:
    steps = np.arange(min(matrices(x).shape[-2:]))
    return put(x, (..., steps, steps), value)


def set_strided(x: Array, shape: Any, strides: Any, offset: int, value: Any) -> Array:
    return put(x.flatten(), places(x, shape, strides, offset), value).reshape(x.shape)


def writing(sheet: Sheet) -> None:
    pair, column = make("I8", [21, 22]), make("I16", [[31], [32], [33]])
    values = [pair, 1, column]
    indexed = [(index, value, 1) for index in INDICES[1::-1] + INDICES[2:] for value in values[1:]]
    masks = [ordinary("Bool", (3, 2)), make("Bool", [1, 0, 1]), make("Bool", 1)]
    along = [ordinary("I8", shape) % 3 - 1 for shape in [(2, 1, 2), (1, 3, 1), (2, 2)]]
    table: dict[str, tuple[Reference, Trials]] = {
        "set": (lambda x, at, v: put(x, at.items, v), [*itertools.product(REGIONS, values)]),
        "set_where": (set_where, [*itertools.product(masks, values)]),
        "put": (
            lambda x, at, v, k: put(x, at_axis(x, k, rules.indices(x, at, k)), v),
            indexed,
        ),
        "put_add": (put_add, indexed),
        "put_points": (put_points, [(at, n, v, k) for at, n, k in POINTS for v in values[:2]]),
        "put_along_axis": (put_along_axis, [(at, v, 1) for at in along for v in values]),
        "set_diagonal": (set_diagonal, singly(*values)),
        "set_strided": (set_strided, [(*where, v) for where in STRIDED for v in values[:2]]),
    }
    each_subject(sheet, table)
    for x, at in itertools.product(subjects(), REGIONS):
        sheet.case("update", lambda x, at: put(x, at.items, x[at.items] * 2), x, at)
    for x in subjects():
        for shape in [*(x.shape[:rank] for rank in range(x.ndim + 1)), (4,)]:
            mask = ordinary("Bool", shape, 1)
            for chosen in (mask, np.asarray(~mask)):
                own = [np.asarray(x[chosen] + 40)] if shape == x.shape[: len(shape)] else []
                for new in [*values, *own]:
                    sheet.case("set_filtered", put, x, chosen, new)
    first = make("I64", [0, 0])
    numbers = [True, -1, 300, 1.5, 1e10, NAN, 1j]
    for name, value in itertools.product(DTYPES, [*numbers, *(edges(n)[-2:] for n in SOME)]):
        x = ordinary(name, (2,))
        sheet.case("set", table["set"][0], x, region(...), value)
        sheet.case("put_add", put_add, x, first, value, 0)
        sheet.case("full", lambda n, v, t: np.full(n, stored(v, t)), (2,), value, x.dtype)


def making(sheet: Sheet) -> None:
    for dtype in DTYPES.values():
        sheet.case("zeros", np.zeros, (2,), dtype)
        sheet.case("ones", np.ones, (2,), dtype)
        sheet.case("eye", lambda n, dtype: np.eye(n, dtype=dtype), 2, dtype)
    for shape in [(), (0,), (2, 0, 3), (1, 2)]:
        sheet.case("zeros", np.zeros, shape, DTYPES["F32"])
        sheet.case("full", np.full, shape, make("F64", [1.5, 2]), DTYPES["F32"])
    sheet.case("eye", lambda n, dtype: np.eye(n, dtype=dtype), 0, DTYPES["F32"])

    whole: Trials = [(0, 5, 1), (5, 0, -2), (3, 3, 1), (0, 3, -1), (0, 1, 0), (-2, 300, 100)]
    whole += [(0, 3 * 2**55 + 1, 2**55), (-(2**63), 2**63 - 1, 2**62), (2**63, 2**63 + 2, 1)]
    for bounds, name in itertools.product(whole, ["U8", "I16", "I64", "U64", "F64", "C64"]):
        sheet.case("arange", rules.arange, *bounds, DTYPES[name])
    steps: Trials = [(0.0, 1.0, 0.1), (1.0, 1.3, 0.1), (2.0, -1.0, -0.75), (1.0, 0.0, 0.5)]
    steps += [(0.0, 1.0, 0.0), (0.0, NAN, 1.0), (0.0, 1e-300, 1e300)]
    for bounds, name in itertools.product(steps, ["F16", "F32", "F64"]):
        sheet.case("arange", rules.arange, *bounds, DTYPES[name])
    spans = [(0.0, 1.0), (7.0, -3.0), (2.0, 2.0), (0.1, 0.7)]
    for span, count, name in itertools.product(spans, [0, 1, 2, 7], ["I8", "F16", "F32", "F64"]):
        sheet.case("linspace", linspace, *span, count, DTYPES[name], within=Within(1, 1))
    sheet.case("linspace", linspace, 1j, 2.0, 3, DTYPES["C64"])

    vectors = [*(ordinary(name, (2,)) for name in SOME), *awkward("I8")[:2]]
    for x, k in itertools.product(vectors, [0, 1, -2]):
        sheet.case("diag", np.diag, x, k)
    axes = [make("I8", [1, 2]), make("F32", [3, 4, 5]), make("U8", 6), make("I8", [])]
    for indexing, count in itertools.product(["xy", "ij"], range(5)):
        sheet.case("meshgrid", lambda i, *v: np.meshgrid(*v, indexing=i), indexing, *axes[:count])

    product = in_double(np.matmul)
    for name in ALL:
        x, y = ordinary(name, (2, 3)), ordinary(name, (3, 2))
        sheet.case("matmul", product, x, y, within=Within(4, 1), batch=True)
        sheet.case("matmul", np.matmul, make("I8", [[100, -3, 1]] * 2), y, within=Within(4, 1))
    shapes: list[tuple[int, ...]] = [
        (),
        (2,),
        (0,),
        (2, 2),
        (0, 2),
        (2, 0),
        (3, 1, 2),
        (2, 1, 2, 1),
    ]
    for left, right, name in itertools.product(shapes, shapes, ["I8", "F32"]):
        x, y = ordinary(name, left), ordinary(name, right)
        sheet.case("matmul", product, x, y, within=Within(4, 1))


def linspace(start: complex, stop: complex, count: int, dtype: np.dtype[Any]) -> Any:
    return np.linspace(start, stop, count, dtype=dtype)
