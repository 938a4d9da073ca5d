"""Functions whose way back is not that of their steps."""

from collections.abc import Sequence
from functools import update_wrapper, wraps
from inspect import signature
from typing import Any

from . import _native
from ._autodiff import Call, Function
from ._conversion import asarray
from ._creation import zeros_like
from ._dtypes import finfo, float64
from ._native import Array
from ._replay import Replay
from ._statistics import sum
from ._trees import Named, flatten, named


def _any_traced(leaves: Sequence[Any]) -> bool:
    return any(isinstance(leaf, Array) and leaf._is_traced() for leaf in leaves)


def _sizes(leaves: Sequence[Any]) -> list[tuple[float, float]]:
    """For each leaf of floats, the sum of its magnitudes and the share of that which rounding may change."""
    arrays = [_native.stop_gradient(leaf) for leaf in leaves]
    return [
        (sum(abs(x), dtype=float64).item(), finfo(x).eps ** (2 / 3))
        for x in arrays
        if x.dtype.kind in "fc"
    ]


def checkpoint(fun: Function) -> Function:
    """`fun`, without keeping anything that it computes on the way: the backward pass calls it again.

    A `Generator` then repeats its draws. What is being differentiated must be among the arguments,
    and whatever else `fun` reads must not change until the gradient is done.
    """

    @wraps(fun)
    def forgetful(*args: Any, **kwargs: Any) -> Any:
        form, x = flatten((args, kwargs), constants=True)
        if not _any_traced(x[1]):
            return fun(*args, **kwargs)
        call, replay = Call(lambda given: fun(*given[0], **given[1]), form), Replay()
        first: list[list[tuple[float, float]]] = []

        def run(leaves: list[Array]) -> Named:
            with replay.running():
                y = call.tree(leaves)
            sizes = _sizes(y[1])
            if not first:
                first.append(sizes)
            elif any(abs(a - b) > share * a for (a, share), (b, _) in zip(first[0], sizes)):  # noqa: B905
                raise ValueError(
                    "the function of a checkpoint gave another result when it was called again: "
                    "pass in as arguments the arrays and variables that have changed since"
                )
            return y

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

        `fwd` gets plain arrays, so it can call NumPy. For forward mode and higher derivatives both
        are differentiated, and so must use ndweave's functions.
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
        constants = [args[k] for k in self._constant]
        if _any_traced(flatten(constants, constants=True)[1][1]):
            raise TypeError("an argument at nondiff_argnums is being differentiated")
        form, x = flatten({k: args[k] for k in places}, constants=True)
        others = dict(zip(self._constant, constants, strict=True))
        count = len(args)
        call = Call(lambda given: fwd(*map((others | given).get, range(count))), form, has_aux=True)

        def backward(leaves: list[Array], dy: list[Array]) -> Named:
            # An outer derivative has to see how the residuals depend on the arguments.
            residuals = call.fun(form.like(leaves))[1] if _any_traced(leaves) else call.aux
            gradients = bwd(*constants, residuals, call.output.like(dy))
            if not isinstance(gradients, tuple | list) or len(gradients) != len(places):
                raise TypeError(f"the custom rule must return a tuple of {len(places)} gradients")
            given = dict(zip(*named(dict(zip(places, gradients, strict=True))), strict=True))
            absent = {str(k) for k, dx in zip(places, gradients, strict=True) if dx is None}
            for name, leaf in zip(form.names, leaves, strict=True):
                if name.partition(".")[0] in absent or leaf.dtype.kind not in "fc":
                    given[name] = zeros_like(leaf)
            # A number among the arguments is a constant.
            names = [name for name in given if name in form.names]
            return names, [asarray(given[name]) for name in names]

        y = _native.custom(call.tree, backward, x)
        return call.output.like(y)
