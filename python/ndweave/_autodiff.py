"""Derivatives of functions, with JAX's signatures."""

import operator
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import accumulate
from typing import Any, TypeAlias

from . import _native
from ._conversion import astype
from ._dtypes import result_type
from ._joining import concatenate
from ._native import Array, asarray
from ._trees import ARRAYS, NUMBERS, Form, Named, Tree, flatten, named

Function: TypeAlias = Callable[..., Any]
Argnums: TypeAlias = int | Sequence[int]


class Call:
    """A function of a tree, as the extension calls it: from leaves to leaves."""

    def __init__(self, fun: Callable[[Tree], Any], input: Form, has_aux: bool = False) -> None:
        self.fun, self.input, self.has_aux = fun, input, has_aux
        self.aux: Any = None

    def result(self, leaves: list[Array]) -> Any:
        result = self.fun(self.input.like(leaves))
        if self.has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise TypeError(f"with has_aux the function must return a pair, not {type(result)}")
            result, self.aux = result
        return result

    def number(self, leaves: list[Array]) -> Any:
        result = self.result(leaves)
        if not isinstance(result, ARRAYS + NUMBERS):
            raise TypeError(
                f"the function must return one real number, not {type(result)}: has_aux allows a pair"
            )
        return result

    def tree(self, leaves: list[Array]) -> Named:
        self.output, result = flatten(self.result(leaves))
        return result


def _of_chosen(
    fun: Function, argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Callable[[Tree], Any], Tree]:
    """`fun` as a function of the arguments at `argnums` alone, and those."""
    is_one = not isinstance(argnums, Sequence)
    numbers = argnums if isinstance(argnums, Sequence) else [argnums]
    for number in numbers:
        if not -len(args) <= operator.index(number) < len(args):
            raise TypeError(
                f"argnums has {number}, but {len(args)} arguments are given by position"
            )
    places = [number % len(args) for number in numbers]
    if len(set(places)) < len(places):
        raise ValueError(f"argnums names an argument twice: {argnums}")

    def of_chosen(chosen: Tree) -> Any:
        given = list(args)
        for place, value in zip(places, [chosen] if is_one else chosen, strict=True):
            given[place] = value
        return fun(*given, **kwargs)

    return of_chosen, args[places[0]] if is_one else tuple(args[place] for place in places)


def value_and_grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives both what `fun` does, and its `grad`, from one call of `fun`."""

    @wraps(fun)
    def both(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen = _of_chosen(fun, argnums, args, kwargs)
        form, x = flatten(chosen)
        call = Call(of_chosen, form, has_aux)
        value, gradient = _native.value_and_grad(call.number, x)
        return (value, call.aux) if has_aux else value, form.like(gradient)

    return both


def grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The gradient of `fun`, which gives one real number, by its arguments at `argnums`.

    Each is an array, a float, or dicts, lists and tuples of them, and its gradient has the same form.
    With `has_aux`, `fun` gives a pair, and its second item comes back after the gradient.
    """
    both = value_and_grad(fun, argnums, has_aux)

    @wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return gradient


def vjp(fun: Function, *primals: Tree, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and a function from a loss's gradient by that to a tuple of those by `primals`."""
    form, x = flatten(primals)
    call = Call(lambda primals: fun(*primals), form, has_aux)
    y, pullback = _native.vjp(call.tree, x)

    def pull(cotangent: Tree) -> Tree:
        return form.like(pullback.apply(named(cotangent)))

    return (call.output.like(y), pull, call.aux)[: 2 + bool(has_aux)]


def jvp(
    fun: Function, primals: Sequence[Tree], tangents: Sequence[Tree], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)`, and how fast it changes as they move along `tangents`."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("the primals and the tangents are tuples, with an item for each argument")
    form, x = flatten(primals)
    call = Call(lambda primals: fun(*primals), form, has_aux)
    y, dy = _native.jvp(call.tree, x, named(tangents))
    return (call.output.like(y), call.output.like(dy), call.aux)[: 2 + bool(has_aux)]


class _Vector:
    """The leaves of a tree, end to end."""

    def __init__(self, tree: Named, what: str) -> None:
        leaves = [asarray(leaf) for leaf in tree[1]]
        for name, leaf in zip(tree[0], leaves, strict=True):
            if leaf.dtype.kind not in "fc":
                place = f"{name!r} in {what}" if name else what
                raise TypeError(f"{place} is {leaf.dtype}, but must be floats or complex numbers")
        ends = accumulate(leaf.size for leaf in leaves)
        self.parts = [
            (slice(end - leaf.size, end), leaf.shape, leaf.dtype)
            for end, leaf in zip(ends, leaves, strict=True)
        ]
        self.values = concatenate([leaf.reshape(-1) for leaf in leaves] or [[]])


def _as(values: Array, shape: tuple[int, ...], dtype: Any) -> Array:
    return astype((values if dtype.kind == "c" else values.real).reshape(shape), dtype)


def jacobian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The derivative of each element of `fun`'s result by each of its arguments at `argnums`.

    It has the result's axes, then the argument's. For trees, each leaf of the result's has the arguments'.
    """

    @wraps(fun)
    def derivatives(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen = _of_chosen(fun, argnums, args, kwargs)
        form, leaves = flatten(chosen)
        call, x, results = Call(of_chosen, form, has_aux), _Vector(leaves, "the input"), []

        def of_vector(given: list[Array]) -> Array:
            leaves = [_as(given[0][part], shape, dtype) for part, shape, dtype in x.parts]
            results.append(_Vector(call.tree(leaves), "the result"))
            return results[0].values

        matrix = _native.jacobian(of_vector, x.values)
        blocks = [
            form.like(
                _as(matrix[rows, columns], outer + inner, result_type(of_y, of_x))
                for columns, inner, of_x in x.parts
            )
            for rows, outer, of_y in results[0].parts
        ]
        tree = call.output.like(blocks)
        return (tree, call.aux) if has_aux else tree

    return derivatives


def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The second derivatives of `fun`, which gives one real number: the `jacobian` of its `grad`."""
    return jacobian(grad(fun, argnums, has_aux), argnums, has_aux)


def stop_gradient(x: Tree) -> Tree:
    """The same values, as constants to every derivative that is being taken."""
    form, (_, leaves) = flatten(x, constants=True)
    return form.like(map(_native.stop_gradient, leaves))
