"""Functions whose way back is not that of their steps."""

from collections.abc import Sequence
from functools import update_wrapper, wraps
from inspect import signature
from typing import Any

from . import _native
from ._autodiff import Call, Function
from ._creation import zeros_like
from ._native import Array, asarray
from ._replay import Replay
from ._trees import Named, Tree, flatten, named


def _any_traced(leaves: Sequence[Any]) -> bool:
    return any(isinstance(leaf, Array) and leaf._is_traced() for leaf in leaves)


def _snapshot(tree: Tree) -> Tree:
    """`tree` with arrays of its own, which no write to the others reaches."""
    form, (_, leaves) = flatten(tree, constants=True)
    return form.like(
        _native.convert(leaf, None, None) if isinstance(leaf, Array) else leaf.copy()
        for leaf in leaves
    )


def _read_only(leaves: list[Array]) -> list[Array]:
    """A write to one of these could not reach the caller's array, so it is refused."""
    return [leaf._read_only() for leaf in leaves]


def checkpoint(fun: Function) -> Function:
    """`fun`, without keeping anything that it computes on the way: the backward pass calls it again.

    A `Generator` then repeats its draws. What is being differentiated must be among the arguments,
    which are then read-only. Whatever else `fun` reads must not change until the gradient is done.
    """

    @wraps(fun)
    def forgetful(*args: Any, **kwargs: Any) -> Any:
        form, x = flatten((args, kwargs), constants=True)
        if not _any_traced(x[1]):
            return fun(*args, **kwargs)
        call, replay = Call(lambda given: fun(*given[0], **given[1]), form), Replay()

        def run(leaves: list[Array]) -> Named:
            with replay.running():
                return call.tree(_read_only(leaves))

        y = _native.checkpoint(run, x)
        return call.output.like(y)

    return forgetful


class custom_vjp:
    """A function with a rule of your own for its gradient, which `defvjp` gives it.

    The arguments at `nondiff_argnums` have no gradient.
    """

    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        update_wrapper(self, fun)
        self._fun, self._constant = fun, sorted(nondiff_argnums)
        self._rule: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` gives the result and any residuals. `bwd(residuals, dy)` gives a tuple of
        the gradients by the arguments, with `None` for zero. It first gets those at `nondiff_argnums`.

        `fwd` gets plain, read-only arrays, so it can call NumPy. For forward mode and higher
        derivatives both are differentiated, and so must use ndweave's functions.
        """
        self._rule = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not _any_traced(flatten((args, kwargs), constants=True)[1][1]):
            return self._fun(*args, **kwargs)
        if self._rule is None:
            raise TypeError("the function has no rule for its gradient yet: call its `defvjp`")
        if kwargs:
            bound = signature(self._fun).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"a custom rule has no place for {', '.join(bound.kwargs)}")
            args = bound.args
        return self._traced(args, *self._rule)

    def _traced(self, args: tuple[Any, ...], fwd: Function, bwd: Function) -> Any:
        places = [k for k in range(len(args)) if k not in self._constant]
        constants = _snapshot([args[k] for k in self._constant])
        if _any_traced(flatten(constants, constants=True)[1][1]):
            raise TypeError("an argument at nondiff_argnums is being differentiated")
        form, x = flatten({k: args[k] for k in places}, constants=True)
        count = len(args)

        def of_given(given: dict[int, Any]) -> Any:
            others = dict(zip(self._constant, _snapshot(constants), strict=True))
            return _snapshot(fwd(*map((others | given).get, range(count))))

        call = Call(of_given, form, has_aux=True)

        def backward(leaves: list[Array], dy: list[Array]) -> Named:
            # An outer derivative has to see how the residuals depend on the arguments.
            residuals = of_given(form.like(leaves))[1] if _any_traced(leaves) else call.aux
            gradients = bwd(*_snapshot([*constants, residuals]), call.output.like(dy))
            if not isinstance(gradients, tuple | list) or len(gradients) != len(places):
                raise TypeError(f"the custom rule must return a tuple of {len(places)} gradients")
            given = dict(zip(*named(dict(zip(places, gradients, strict=True))), strict=True))
            absent = {str(k) for k, dx in zip(places, gradients, strict=True) if dx is None}
            for name, leaf in zip(form.names, leaves, strict=True):
                if name.partition(".")[0] in absent or leaf.dtype.kind not in "fc":
                    given[name] = zeros_like(leaf)
            # A number among the arguments is a constant.
            names = [name for name in form.names if name in given]
            return names, [asarray(given[name]) for name in names]

        y = _native.custom(lambda leaves: call.tree(_read_only(leaves)), backward, x)
        return call.output.like(y)
