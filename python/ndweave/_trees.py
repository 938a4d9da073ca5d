"""Trees: arrays in nested dicts, lists and tuples. `None` has no arrays, and a sparse matrix its `data`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._native import Array
from ._sparse_array import Sparse, wrap

Tree: TypeAlias = Any
# A tree as the extension takes it: the names of its leaves, and the leaves.
Named: TypeAlias = tuple[list[str], list[Any]]
# Makes a tree of the next leaves.
Builder: TypeAlias = Callable[[Iterator[Array]], Tree]
ARRAYS = (Array, np.ndarray)
NUMBERS = (int, float, complex, np.generic)


class Form(NamedTuple):
    """All of a tree but its leaves."""

    names: list[str]
    build: Builder

    def like(self, leaves: Iterable[Array]) -> Tree:
        """A tree of this form, with these leaves. A number's place gets a scalar."""
        return self.build(iter(leaves))


def flatten(tree: Tree, *, constants: bool = False) -> tuple[Form, Named]:
    """The form of `tree`, and its leaves, which are arrays and numbers.

    With `constants` only arrays are leaves, and anything else is part of the form.
    """
    found: Named = [], []
    return Form(found[0], _walk(tree, "", found, constants)), found


def named(tree: Tree) -> Named:
    return flatten(tree)[1]


def _walk(tree: Tree, name: str, found: Named, constants: bool) -> Builder:
    kind = type(tree)
    if kind is Array or isinstance(tree, ARRAYS if constants else ARRAYS + NUMBERS):
        found[0].append(name)
        found[1].append(tree)
        return next if kind is Array or isinstance(tree, np.ndarray) else _next_scalar
    dot = name and name + "."
    if isinstance(tree, list | tuple):
        keys = getattr(tree, "_fields", None) or range(len(tree))
        items = [_walk(tree[k], f"{dot}{key}", found, constants) for k, key in enumerate(keys)]
        make = getattr(kind, "_make", list if isinstance(tree, list) else tuple)
        return lambda leaves: make([build(leaves) for build in items])
    if isinstance(tree, Mapping):
        fields = [(key, _walk(x, f"{dot}{key}", found, constants)) for key, x in tree.items()]
        return lambda leaves: {key: build(leaves) for key, build in fields}
    if isinstance(tree, Sparse):
        pattern, data = tree._pair
        _walk(data, name, found, constants)
        return lambda leaves: wrap((pattern, next(leaves)))
    if tree is None or constants:
        return lambda _: tree
    raise TypeError(
        "expected arrays or numbers in dicts, lists and tuples, but "
        f"{repr(name) if name else 'it'} is a {kind.__name__}"
    )


def _next_scalar(leaves: Iterator[Any]) -> Any:
    leaf = next(leaves)
    return leaf[()] if type(leaf) is Array and not leaf.ndim else leaf
