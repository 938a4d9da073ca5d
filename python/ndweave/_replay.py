"""Running a function again with the random numbers that it drew the first time."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ._native import Rng

_RUNNING: ContextVar[tuple["Replay", ...]] = ContextVar("replays", default=())


class Replay:
    """Remembers the state of each generator that a function draws from."""

    def __init__(self) -> None:
        self._states: dict[Rng, list[int]] = {}
        # While the function runs again, the generator that stands in for each.
        self._copies: dict[Rng, Rng] | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _RUNNING.set((*_RUNNING.get(), self))
        try:
            yield
        finally:
            _RUNNING.reset(token)
            self._copies = {rng: Rng.from_state(state) for rng, state in self._states.items()}


def drawing_from(rng: Rng) -> Rng:
    """`rng`, or the copy that stands in for it in a function that is running again."""
    if not (running := _RUNNING.get()):
        return rng
    source = rng
    for replay in reversed(running):
        if replay._copies is not None and rng in replay._copies:
            source = replay._copies[rng]
            break
    for replay in running:
        if replay._copies is None and rng not in replay._states:
            replay._states[rng] = source.state()
    return source
