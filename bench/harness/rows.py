"""A row is one piece of work, and a family is some rows with a target.

The part of a row's name before the slash is its kernel, which is what the Rust side goes by.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.arrays import Input
from harness.install import BenchError

Idiom = Callable[..., Any]


@dataclass(frozen=True)
class Row:
    name: str
    inputs: list[Input]
    # The definition, over an array module `xp` and the inputs. NumPy, JAX, PyTorch and CuPy run it
    # unless they have a faster idiom below, and in float64 it gives the reference result.
    formula: Idiom
    numpy: Idiom | None = None
    jax: Idiom | None = None
    torch: Idiom | None = None
    numexpr: Idiom | None = None
    cupy: Idiom | None = None
    # A shorter way to the reference result, where NumPy would take too long over the formula.
    reference: Idiom | None = None
    # Turns the inputs into those of the `numpy` idiom, before any timing.
    prepare: Idiom = lambda *inputs: inputs
    # The GPU peers that sit this row out.
    without: tuple[str, ...] = ()
    # JAX cannot compile a formula whose result's shape depends on the values.
    jit: bool = True
    # How many rounded terms add up to one result, which sets the tolerance.
    terms: int = 1
    # Maps results that are not unique to ones that are, before they are compared.
    canonical: Idiom = lambda *results: results
    # The error allowed, over the greatest result, where it is not that of rounding.
    tolerance: float | None = None

    @property
    def kernel(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True)
class Family:
    name: str
    # The least geometric mean of the rows' ratios.
    target: float | None
    rows: list[Row]
    # The peer to compare with, if not the fastest.
    rival: str | None = None
    # The least ratio of any one row.
    floor: float = 0.9
    # Whether peak memory is measured, and whether a row is set beside the machine's limit.
    is_weighed: bool = False
    is_bounded: bool = False
    times_first_calls: bool = True
    # With this, peak memory is set beside PyTorch's. Each side runs it first, so that loading code doesn't count.
    warm_up: Row | None = None


class Lazy:
    """A module that is imported on first use, so that a worker loads only its own library."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


jax, ne, special, torch = map(Lazy, ["jax", "numexpr", "scipy.special", "torch"])
functional, ndimage, scipy_fft = map(Lazy, ["torch.nn.functional", "scipy.ndimage", "scipy.fft"])


def select(names: list[str], families: list[Family]) -> list[tuple[Family, Row]]:
    """The rows that any of `names` picks by family, kernel or full name; all if there are none."""
    keys = [({f.name, row.kernel, row.name}, f, row) for f in families for row in f.rows]
    for name in names:
        if not any(name in known for known, _, _ in keys):
            listing = (f"\n  {f.name}: {' '.join(row.name for row in f.rows)}" for f in families)
            raise BenchError(f"no family, kernel or row is called {name!r}:{''.join(listing)}")
    return [(f, row) for known, f, row in keys if not names or known.intersection(names)]
