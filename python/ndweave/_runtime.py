"""How work is run."""

from . import _native
from ._native import Array


def explain(x: Array, /) -> str:
    """Says how `x` is stored, or which fused program would compute it. The text may change."""
    return _native.explain(x)


def num_threads() -> int:
    """The most threads that one operation uses: at first `NDWEAVE_NUM_THREADS`, or all cores."""
    return _native.num_threads()


def set_num_threads(count: int, /) -> None:
    """Sets `num_threads` for the whole process."""
    _native.set_num_threads(count)


def memory_limit() -> int:
    """The most bytes that arrays may hold, beyond which there is a `MemoryError`."""
    return _native.memory_limit()


def set_memory_limit(limit: int, /) -> None:
    """Sets `memory_limit`, of which freed memory that is kept for reuse takes up to a sixteenth."""
    _native.set_memory_limit(limit)
