"""Parts for training: optimisers, losses, activations and dropout.

A model is its arrays, in any nest of dicts, lists and tuples. Each has a name such as `layers.0.weight`.
"""

from collections.abc import Mapping
from typing import Any

from . import _native
from ._generator import Generator
from ._native import Array, Operation, Optimiser, asarray
from ._trees import Tree, named
from ._types import ArrayLike

__all__ = [
    "AdaGrad",
    "Adam",
    "Sgd",
    "clip_norm",
    "dropout",
    "fill",
    "gelu",
    "named_arrays",
    "relu",
    "sigmoid",
    "sigmoid_cross_entropy",
    "silu",
    "softmax_cross_entropy",
    "softplus",
]

_sigmoid = Operation("sigmoid")


class _Optimiser:
    """`rate` is the learning rate, and may be set between updates."""

    def __init__(self, kind: str, rate: float, *options: Any) -> None:
        self.rate, self._kind, self._options = rate, kind, options
        self._native: Optimiser = getattr(Optimiser, kind)(rate, *options)

    def update(self, model: Tree, gradients: Tree) -> None:
        """Changes each array of `model` in place, by its gradient. If it fails, it changes none."""
        self._native.update(self.rate, named(model), named(gradients))

    def state(self) -> dict[str, Array]:
        """All that it has learnt, for `save_all`. The rate and the other options are not part of that."""
        return dict(self._native.state())

    def set_state(self, state: Mapping[str, ArrayLike]) -> None:
        """Goes on from a `state`, with the same bits as if it had never stopped."""
        self._native.set_state(named(state))

    def __getstate__(self) -> tuple[Any, ...]:
        """Stored pickles hold this, so its form must stay."""
        return self._kind, self.rate, self._options, self.state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        kind, rate, options, arrays = state
        _Optimiser.__init__(self, kind, rate, *options)
        self.set_state(arrays)


class Sgd(_Optimiser):
    """Steps against the gradient, or against a sum of past ones that each step scales by `momentum`."""

    def __init__(self, rate: float, *, momentum: float = 0.0, weight_decay: float = 0.0) -> None:
        super().__init__("sgd", rate, momentum, weight_decay)


class Adam(_Optimiser):
    """Steps along a running mean of the gradient, over the root of a running mean of its square.

    With a `weight_decay` it is PyTorch's `AdamW`.
    """

    def __init__(
        self,
        rate: float,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__("adam", rate, betas, epsilon, weight_decay)


class AdaGrad(_Optimiser):
    """Steps against the gradient, over the root of the sum of all its squares so far."""

    def __init__(self, rate: float, *, epsilon: float = 1e-5) -> None:
        super().__init__("adagrad", rate, epsilon)


def clip_norm(gradients: Tree, most: float, /) -> float:
    """Scales all the arrays alike, in place, to a joint length of at most `most`. It gives the old one."""
    return _native.clip_norm(named(gradients), most)


def named_arrays(model: Tree, /) -> dict[str, Array]:
    """The arrays of `model` by their names, for `save_all`."""
    arrays: dict[str, Array] = {}
    for name, leaf in zip(*named(model), strict=True):
        if name in arrays:
            raise ValueError(f"two arrays in the model have the name {name!r}")
        arrays[name] = asarray(leaf)
    return arrays


def fill(model: Tree, arrays: Mapping[str, ArrayLike], /) -> None:
    """Overwrites each array of `model` with the one of its name, shape and dtype, or fails and changes none."""
    _native.fill(named(model), named(arrays))


def softmax_cross_entropy(logits: ArrayLike, labels: ArrayLike, /) -> Array:
    """The mean of `-log(softmax(logits))` at each label. The classes are the last axis of `logits`.

    `labels` are class numbers, or have the shape of `logits` and are each class's share.
    """
    return _native.softmax_cross_entropy(logits, labels)


def sigmoid_cross_entropy(logits: ArrayLike, targets: ArrayLike, /) -> Array:
    """The mean cross entropy between `sigmoid(logits)` and `targets` from 0 to 1."""
    return _native.sigmoid_cross_entropy(logits, targets)


def dropout(x: ArrayLike, chance: float, rng: Generator, /) -> Array:
    """`x` with each element zeroed by this chance, and the others scaled so that the mean stays."""
    if not isinstance(rng, Generator):
        raise TypeError(f"dropout takes an ndweave.random.Generator, not {type(rng)}")
    return rng._source.dropout(x, chance)


def relu(x: ArrayLike, /) -> Array:
    """`x` where it is positive, and otherwise 0."""
    return _native.relu(x)


def sigmoid(x: ArrayLike, /) -> Array:
    """`1 / (1 + exp(-x))`."""
    return _sigmoid(x)


def gelu(x: ArrayLike, /) -> Array:
    """`x` times the chance that a standard normal number is below it."""
    return _native.gelu(x)


def silu(x: ArrayLike, /) -> Array:
    """`x * sigmoid(x)`."""
    return _native.silu(x)


def softplus(x: ArrayLike, /) -> Array:
    """`log(1 + exp(x))`, which doesn't overflow."""
    return _native.softplus(x)
