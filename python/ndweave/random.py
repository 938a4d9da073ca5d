"""Random arrays. A seed gives the same values as in Rust, whatever the number of threads."""

import operator

from . import _native
from ._conversion import asarray
from ._dtypes import float64, int64
from ._manipulation import broadcast_shapes, take
from ._native import Array
from ._replay import drawing_from
from ._types import ArrayLike, Device, DTypeLike, Lengths

__all__ = ["Generator", "default_rng"]


class Generator:
    """Draws arrays, as NumPy's `Generator` does, though from other streams.

    A parameter may be an array. Without a `size`, the result has the parameters' shape. The results
    are on `device`.
    """

    def __init__(self, seed: int | None = None, *, device: Device = None) -> None:
        if seed is not None and not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"a seed is from 0 up to 2**64, not {seed}")
        self._rng = _native.Rng(seed)
        self._device = _native.device(device)

    def __getstate__(self) -> tuple[list[int], str]:
        """Stored pickles hold this, so its form must stay."""
        return self._rng.state(), self._device

    def __setstate__(self, state: tuple[list[int], str]) -> None:
        self._rng, self._device = _native.Rng.from_state(state[0]), _native.device(state[1])

    @property
    def _source(self) -> _native.Rng:
        return drawing_from(self._rng)

    def _draw(self, name: str, size: Lengths | None, dtype: DTypeLike, *given: ArrayLike) -> Array:
        values = [
            x if isinstance(x, int | float) else asarray(x, device=self._device) for x in given
        ]
        shapes = (x.shape for x in values if isinstance(x, Array))
        shape = broadcast_shapes(*shapes) if size is None else size
        result: Array = getattr(self._source, name)(*values, (shape, dtype, self._device))
        return result if size is None else asarray(result)

    def random(self, size: Lengths | None = None, dtype: DTypeLike = float64) -> Array:
        """Floats from 0 up to 1."""
        return self.uniform(0.0, 1.0, size, dtype=dtype)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Lengths | None = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Floats spread evenly from `low` up to `high`."""
        return self._draw("uniform", size, dtype, low, high)

    def standard_normal(self, size: Lengths | None = None, dtype: DTypeLike = float64) -> Array:
        """Normal floats of mean 0 and deviation 1."""
        return self.normal(0.0, 1.0, size, dtype=dtype)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Lengths | None = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Normal floats of mean `loc` and deviation `scale`."""
        return self._draw("normal", size, dtype, loc, scale)

    def exponential(
        self, scale: ArrayLike = 1.0, size: Lengths | None = None, *, dtype: DTypeLike = float64
    ) -> Array:
        """Exponential floats of mean `scale`."""
        return self._draw("exponential", size, dtype, scale)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Lengths | None = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to `high`, or from 0 up to `low`. `endpoint` includes the end."""
        low, high = (0, low) if high is None else (low, high)
        if isinstance(high, int) and high == 2**64 and not endpoint:
            # No dtype holds that end.
            high, endpoint = high - 1, True
        return self._draw("integers_inclusive" if endpoint else "integers", size, dtype, low, high)

    def binomial(
        self, n: ArrayLike, p: ArrayLike, size: Lengths | None = None, *, dtype: DTypeLike = int64
    ) -> Array:
        """The number of successes in `n` trials that each have the chance `p`."""
        return self._draw("binomial", size, dtype, n, p)

    def permutation(self, x: ArrayLike) -> Array:
        """The integers below `x`, or the rows of an array, in a random order."""
        x = asarray(x, device=self._device)
        order = self._source.permutation(len(x) if x.ndim else x, self._device)
        return take(x, order, axis=0) if x.ndim else order

    def shuffle(self, x: Array) -> None:
        """Puts the rows of `x` in a random order, in place."""
        if not isinstance(x, Array):
            raise TypeError(f"shuffle takes an ndweave array, not {type(x)}")
        x[...] = take(x, self.permutation(len(x)), axis=0)

    def choice(
        self,
        a: ArrayLike,
        size: Lengths | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
    ) -> Array:
        """Picks among the integers below `a`, or the rows of an array, with the weights `p`.

        They need not sum to 1.
        """
        a, shape = asarray(a, device=self._device), () if size is None else size
        picks = self._source.choice(len(a) if a.ndim else a, shape, replace, p, self._device)
        return take(a, picks, axis=0) if a.ndim else picks


def default_rng(seed: int | None = None, *, device: Device = None) -> Generator:
    """A `Generator`. Without a seed, it takes one from the operating system."""
    return Generator(seed, device=device)
