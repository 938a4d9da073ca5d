"""NumPy's older way to draw: `RandomState`, and the functions that draw from one that is shared."""

from typing import Any

import numpy as np

from . import _native
from ._dtypes import float64
from ._generator import Generator, Method, Size, like
from ._native import Array, Scalar, asarray
from ._types import ArrayLike, DTypeLike

# The methods that are those of `Generator`.
ALIKE = """
    beta binomial chisquare dirichlet exponential gamma geometric laplace lognormal multinomial multivariate_normal
    normal permutation poisson random shuffle standard_exponential standard_gamma standard_normal standard_t
"""


def _plain(drawn: Any) -> Any:
    """A single value is a Python number here."""
    return drawn._item() if isinstance(drawn, Scalar) and not drawn._is_traced() else drawn


def _as_in_generator(ours: Any) -> Any:
    def borrowed(native: Method) -> Method:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            return _plain(native(self._generator, *args, **kwargs))

        method.__name__, method.__doc__ = native.__name__, native.__doc__
        return method

    for name in ALIKE.split():
        setattr(ours, name, borrowed(getattr(Generator, name).__wrapped__))
    return ours


@like(np.random.RandomState, "random")
@_as_in_generator
class RandomState(np.random.RandomState):
    """A `Generator` under NumPy's older names."""

    _device = "cpu"

    def __init__(self, seed: Any = None) -> None:
        self._generator = Generator(seed)
        super().__init__(self._generator.bit_generator)

    def __reduce__(self) -> Any:
        return RandomState, (0,), self.get_state()

    def __setstate__(self, state: Any) -> None:
        self.set_state(state)

    def _bits(self) -> np.random.BitGenerator:
        return self._generator._bits()

    def seed(self, seed: Any = None) -> None:
        """Starts again from `seed`, or from one that the operating system gives."""
        RandomState.__init__(self, seed)
        if self is GLOBAL:
            # SciPy, scikit-learn and pandas draw from NumPy's.
            np.random.seed(seed if np.ndim(seed) or seed is None else seed % 2**32)

    def get_state(self, legacy: bool = True) -> tuple[Any, ...]:
        """All that decides the values to come, as `set_state` takes it."""
        return "ndweave", *self._generator._rng.state()

    def set_state(self, state: tuple[Any, ...]) -> None:
        """Goes on from what `get_state` gave."""
        if not isinstance(state, tuple | list) or len(state) != 3 or state[0] != "ndweave":
            raise ValueError("the state must be one that ndweave's `get_state` gave")
        self._generator._rng = _native.Rng.from_state(state[1:])

    def rand(self, *shape: int) -> Any:
        """Floats from 0 up to 1, with these lengths."""
        return _plain(self._generator._float("uniform", shape or None, float64, 0.0, 1.0))

    def randn(self, *shape: int) -> Any:
        """Normal floats of mean 0 and deviation 1, with these lengths."""
        return _plain(self._generator._float("normal", shape or None, float64, 0.0, 1.0))

    def random_sample(self, size: Size = None) -> Any:
        """Floats from 0 up to 1."""
        return _plain(self._generator._float("uniform", size, float64, 0.0, 1.0))

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Any:
        """Floats spread evenly between `low` and `high`, whichever is the greater."""
        if isinstance(low, int | float) and isinstance(high, int | float):
            return _plain(self._generator._float("uniform", size, float64, *sorted([low, high])))
        ends = _native.Operation("minimum")(low, high), _native.Operation("maximum")(low, high)
        return _plain(self._generator._float("uniform", size, float64, *ends))

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
    ) -> Any:
        """Integers from `low` up to `high`, or from 0 up to `low`."""
        drawn = Generator.integers.__wrapped__(self._generator, low, high, size, dtype)  # type: ignore[attr-defined]
        return _plain(drawn) if dtype is int else drawn

    def choice(
        self, a: ArrayLike, size: Size = None, replace: bool = True, p: ArrayLike | None = None
    ) -> Any:
        """Picks among the integers below `a`, or the elements of a vector, with the chances `p`."""
        choices: Array = asarray(a)
        if choices.ndim > 1:
            raise ValueError("a must be 1-dimensional")
        if p is not None and not abs(_native.sum(p, None, float) - 1) <= _slack(asarray(p)):
            raise ValueError("probabilities do not sum to 1")
        picks = self._generator.choice(choices, size, replace, p)
        return picks if choices.ndim else _plain(picks)


def _slack(chances: Array) -> float:
    """How far from 1 rounding may leave the sum of some chances."""
    return 2.0**-26 if chances.itemsize > 4 else 2.0**-11 if chances.itemsize == 4 else 2.0**-5


GLOBAL = RandomState()
FUNCTIONS = [
    *(name for name in np.random.__all__ if hasattr(RandomState, name)),
    *("ranf=random_sample", "sample=random_sample"),
]
