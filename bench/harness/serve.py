"""A Python peer's end of the pipe. `worker.py` describes the requests that it answers."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from harness import arrays
from harness.arrays import Array
from harness.rows import Row
from harness.timing import least_time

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
                reply = [
                    *map(str, least_time(partial(peer.time, job), float(seconds), float(batch)))
                ]
            case _:
                sys.exit(f"unexpected request {line!r}")
        print(*reply, sep="\t", file=replies, flush=True)
