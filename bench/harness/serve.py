"""A Python peer's end of the pipe. `worker.py` describes the requests that it answers."""

import math
import os
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, Protocol

from harness import arrays
from harness.arrays import Array
from harness.rows import Row

Job = Callable[[], Any]


class Peer(Protocol):
    def about(self) -> dict[str, object]:
        """Its versions and settings."""

    def load(self, row: Row, inputs: list[Array]) -> Job | None:
        """Binds the row's idiom to its own copy of the inputs, if it has that row."""

    def fetch(self, result: Any) -> Array:
        """One of its arrays, as NumPy's."""

    def time(self, job: Job, calls: int) -> float:
        """The seconds that it takes to finish this many calls."""


def least_time(peer: Peer, job: Job, seconds: float, batch: float) -> list[str]:
    deadline = perf_counter() + seconds
    best, calls, total = math.inf, 1, 0
    while best == math.inf or perf_counter() < deadline:
        elapsed = peer.time(job, calls)
        total += calls
        if elapsed < batch:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return [str(best), str(total)]


def serve(start: Callable[[], Peer], rows: dict[str, Row]) -> None:
    # Whatever a library prints goes to standard error, where it cannot pass for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    peer = start()
    job: Job | None = None
    for line in sys.stdin:
        match line.rstrip("\n").split("\t"):
            case ["about"]:
                reply = [f"{name}={value}" for name, value in peer.about().items()]
            case ["load", name, *files]:
                job = None  # Frees the last row's inputs first.
                job = peer.load(rows[name], [arrays.read(file) for file in files])
                reply = ["ready" if job else "absent"]
            case ["save", prefix] if job:
                reply = arrays.write([peer.fetch(a) for a in arrays.as_list(job())], prefix)
            case ["time", seconds, batch] if job:
                reply = least_time(peer, job, float(seconds), float(batch))
            case _:
                sys.exit(f"unexpected request {line!r}")
        print(*reply, sep="\t", file=replies, flush=True)
