"""The random generator. A seed gives the same values as in Rust, whatever the number of threads."""

import operator
from collections.abc import Callable, MutableSequence
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from . import _native
from ._dtypes import float64, int64
from ._errors import Unsupported
from ._fallback import in_numpy
from ._manipulation import broadcast_shapes, take
from ._native import Array, asarray
from ._replay import drawing_from
from ._types import ArrayLike, Device, DTypeLike, Lengths

Size = Lengths | None
Method = Callable[..., Any]


def seed_of(seed: Any) -> int | None:
    """The 64 bits that stand for anything that NumPy takes for a seed."""
    if isinstance(seed, np.random.BitGenerator):
        return int(np.random.Generator(seed).integers(2**64, dtype=np.uint64))
    if seed is None or (np.ndim(seed) == 0 and hasattr(seed, "__index__") and 0 <= seed < 2**64):
        return None if seed is None else operator.index(seed)
    entropy = seed.tolist() if isinstance(seed, Array) else seed
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(entropy)
    return int(sequence.generate_state(1, np.uint64)[0])


def like(theirs: type, path: str) -> Callable[[Any], Any]:
    """Gives a class every method of NumPy's generator. That draws what the class lacks or refuses.

    It is seeded with the next word of the object's own stream.
    """

    def either(name: str, native: Method | None) -> Method:
        @wraps(native or getattr(theirs, name))
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            if native is not None:
                try:
                    return native(self, *args, **kwargs)
                except TypeError:
                    pass
            drawn = in_numpy(f"{path}.{name}", getattr(theirs(self._bits()), name), args, kwargs)
            return asarray(drawn, device=self._device) if type(drawn) is Array else drawn

        return method

    def complete(ours: Any) -> Any:
        for name, member in vars(theirs).items():
            if callable(member) and not name.startswith("_"):
                setattr(ours, name, either(name, vars(ours).get(name)))
        ours.__module__ = "ndweave.random"
        return ours

    return complete


@like(np.random.Generator, "random.Generator")
class Generator(np.random.Generator):
    """Draws arrays, as NumPy's `Generator` does, though from other streams.

    A parameter may be an array. Without a `size`, the result has the parameters' shape. The results
    are on `device`. It derives from NumPy's, so that other libraries take it. Its `bit_generator` is
    for their compiled code, and has a stream of its own.
    """

    def __init__(self, seed: Any = None, *, device: Device = None) -> None:
        self.__setstate__((_native.Rng(seed_of(seed)).state(), device))

    def __reduce__(self) -> Any:
        return Generator, (0,), self.__getstate__()

    def __getstate__(self) -> Any:
        """Stored pickles hold this, so its form must stay."""
        return self._rng.state(), self._device

    def __setstate__(self, state: Any) -> None:
        self._rng, self._device = _native.Rng.from_state(state[0]), _native.device(state[1])
        super().__init__(np.random.PCG64(state[0]))

    def __repr__(self) -> str:
        return f"Generator(Philox4x32-10) at {id(self):#X}"

    @property
    def _source(self) -> _native.Rng:
        return drawing_from(self._rng)

    def _bits(self) -> np.random.BitGenerator:
        return np.random.PCG64(
            int(self._source.integers_inclusive(0, 2**64 - 1, ((), "uint64", "cpu")))
        )

    def _float(
        self,
        name: str,
        size: Size,
        dtype: DTypeLike,
        a: ArrayLike,
        b: ArrayLike,
    ) -> Array:
        """As `_draw`, for "uniform" or "normal", and quicker for a single value."""
        is_single = size is None and dtype is float64 and self._device == "cpu"
        if (
            is_single
            and (number := drawing_from(self._rng).number(name == "uniform", a, b)) is not None
        ):
            return number
        return self._draw(name, size, dtype, a, b)

    def _draw(self, name: str, size: Size, dtype: DTypeLike, *given: ArrayLike) -> Array:
        values = [*given]
        shape: Any = () if size is None else size
        for k, x in enumerate(given):
            if not isinstance(x, int | float):
                values[k] = array = asarray(x, device=self._device)
                shape = (
                    broadcast_shapes(shape, array.shape) if size is None and array.ndim else shape
                )
        result: Array = getattr(self._source, name)(*values, (shape, dtype, self._device))
        return result if size is None else asarray(result)

    def _draw_vectors(self, name: str, size: Size, dtype: DTypeLike, *given: ArrayLike) -> Array:
        values = (x if isinstance(x, int) else asarray(x, device=self._device) for x in given)
        result: Array = getattr(self._source, name)(
            *values, (() if size is None else size, dtype, self._device)
        )
        return result

    def spawn(self, n_children: int) -> list["Generator"]:
        """New generators, whose values are independent of each other's and of this one's."""
        children = [Generator(0) for _ in range(n_children)]
        for child in children:
            child.__setstate__((self._source.spawn().state(), self._device))
        return children

    def random(self, size: Size = None, dtype: DTypeLike = float64) -> Array:
        """Floats from 0 up to 1."""
        return self._float("uniform", size, dtype, 0.0, 1.0)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Floats spread evenly from `low` up to `high`."""
        return self._float("uniform", size, dtype, low, high)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = float64) -> Array:
        """Normal floats of mean 0 and deviation 1."""
        return self._float("normal", size, dtype, 0.0, 1.0)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Normal floats of mean `loc` and deviation `scale`."""
        return self._float("normal", size, dtype, loc, scale)

    def exponential(
        self, scale: ArrayLike = 1.0, size: Size = None, *, dtype: DTypeLike = float64
    ) -> Array:
        """Exponential floats of mean `scale`."""
        return self._draw("exponential", size, dtype, scale)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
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
        self, n: ArrayLike, p: ArrayLike, size: Size = None, *, dtype: DTypeLike = int64
    ) -> Array:
        """The number of successes in `n` trials that each have the chance `p`."""
        return self._draw("binomial", size, dtype, n, p)

    def standard_exponential(self, size: Size = None, dtype: DTypeLike = float64) -> Array:
        """Exponential floats of mean 1."""
        return self._draw("exponential", size, dtype, 1.0)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: DTypeLike = float64
    ) -> Array:
        """Gamma floats of mean `shape`."""
        return self._draw("gamma", size, dtype, shape, 1.0)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Gamma floats of mean `shape * scale`."""
        return self._draw("gamma", size, dtype, shape, scale)

    def beta(
        self, a: ArrayLike, b: ArrayLike, size: Size = None, *, dtype: DTypeLike = float64
    ) -> Array:
        """Beta floats of mean `a / (a + b)`."""
        return self._draw("beta", size, dtype, a, b)

    def chisquare(self, df: ArrayLike, size: Size = None, *, dtype: DTypeLike = float64) -> Array:
        """Chi-square floats with `df` degrees of freedom."""
        return self._draw("chisquare", size, dtype, df)

    def standard_t(self, df: ArrayLike, size: Size = None, *, dtype: DTypeLike = float64) -> Array:
        """Floats from Student's t distribution with `df` degrees of freedom."""
        return self._draw("standard_t", size, dtype, df)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Floats whose logarithms are normal, with this mean and deviation."""
        return self._draw("lognormal", size, dtype, mean, sigma)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
    ) -> Array:
        """Exponential floats of mean `scale`, on either side of `loc`."""
        return self._draw("laplace", size, dtype, loc, scale)

    def poisson(
        self, lam: ArrayLike = 1.0, size: Size = None, *, dtype: DTypeLike = int64
    ) -> Array:
        """Counts of rare events, of mean `lam`."""
        return self._draw("poisson", size, dtype, lam)

    def geometric(self, p: ArrayLike, size: Size = None, *, dtype: DTypeLike = int64) -> Array:
        """The number of trials up to and with the first success, where each has the chance `p`."""
        return self._draw("geometric", size, dtype, p)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Array:
        """Vectors of shares that sum to 1, whose mean is in proportion to `alpha`."""
        return self._draw_vectors("dirichlet", size, float64, alpha)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> Array:
        """How many of `n` trials have each outcome. The last has the chance that the others leave."""
        chances = _native.array(pvals, float64, device=self._device)
        if (
            chances.ndim != 1
            or not chances.size
            or np.ndim(n)
            or not (0 <= chances[-1] <= 1 and chances[:-1].sum() <= 1 + 1e-12)
        ):
            raise Unsupported("the chances are not one vector that sums to at most 1")
        chances[-1] = (1 - chances[:-1].sum()).clip(0)
        return self._draw_vectors("multinomial", size, int64, n, chances)

    def multivariate_normal(self, mean: ArrayLike, cov: ArrayLike, size: Size = None) -> Array:
        """Normal vectors with this mean and covariance."""
        cov = asarray(cov)
        if (
            cov.ndim == 2
            and cov.shape[0] == cov.shape[1]
            and _native.all(_native.isclose(cov, cov.T, 1e-8, 1e-8))
        ):
            with suppress(LinAlgError):
                return self._draw_vectors("multivariate_normal", size, float64, mean, cov)
        raise Unsupported("the covariance is not symmetric and positive semidefinite")

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """The integers below `x`, or the slices of an array along `axis`, in a random order."""
        x = asarray(x, device=self._device)
        if not x.ndim:
            return self._source.permutation(x, self._device)
        length = x.shape[np.lib.array_utils.normalize_axis_index(axis, x.ndim)]
        return take(x, self._source.permutation(length, self._device), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts the slices of an array along `axis`, or the items of a list, in a random order, in place."""
        if isinstance(x, MutableSequence) and axis == 0:
            for place, item in enumerate([x[k] for k in self.permutation(len(x)).tolist()]):
                x[place] = item
        elif type(x) is Array and x.ndim:
            x[...] = asarray(self.permutation(x, axis), device=x.device)
        else:
            raise Unsupported("it is neither a list nor one of our arrays")

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
    ) -> Array:
        """Picks among the integers below `a`, or the slices of an array along `axis`, with the weights `p`.

        They need not sum to 1.
        """
        a, shape = asarray(a, device=self._device), () if size is None else size
        count = a.shape[np.lib.array_utils.normalize_axis_index(axis, a.ndim)] if a.ndim else a
        picks = self._source.choice(count, shape, bool(replace), p, self._device)
        return take(a, picks, axis) if a.ndim else picks


def default_rng(seed: Any = None, *, device: Device = None) -> Generator:
    """A `Generator`, or `seed` if that is one. Without a seed, it takes one from the operating system."""
    if isinstance(seed, Generator):
        return seed
    return Generator(
        seed.bit_generator if isinstance(seed, np.random.Generator) else seed, device=device
    )
