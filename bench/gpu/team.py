"""The contenders on a GPU, and what has gone wrong with them.

Time on a GPU is scarce, so a worker that crashes or hangs loses only the row that it was on.
"""

import os
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gpu import cuda_host
from harness.install import BenchError
from harness.worker import Worker, WorkerError

# The seconds after which a worker is taken to hang. A compiler's first row is the slowest.
PATIENCE = 120
# A peer is slow to start, so after this many crashes in a row it is not started again.
LIVES = 3


@dataclass(frozen=True)
class Setup:
    rust_worker: Path
    peers: list[str]
    peer_device: str
    shrink: int
    # By `time.monotonic`.
    deadline: float


class GpuWorker(Worker):
    # The wait that ends a batch takes some microseconds, which must not show.
    batch_seconds = 0.005

    def __init__(self, name: str, setup: Setup) -> None:
        self.deadline = setup.deadline
        if name == "ndweave":
            super().__init__(name, [str(setup.rust_worker), "ndweave-gpu"], cuda_host.environment())
        else:
            command = [sys.executable, "-m", "gpu.peer", name, setup.peer_device, str(setup.shrink)]
            # Overrules the peer's own settings. ndweave has to keep off TF32 without it.
            super().__init__(name, command, {**os.environ, "NVIDIA_TF32_OVERRIDE": "0"})

    def patience(self) -> float:
        return max(0, min(PATIENCE, self.deadline - time.monotonic()))


class Team:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.workers = {name: GpuWorker(name, setup) for name in ["ndweave", *setup.peers]}
        self.crashes: Counter[str] = Counter()
        self.failures: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers.values():
            worker.stop()

    def fail(self, message: str) -> None:
        print(f"FAILED: {message}", file=sys.stderr)
        self.failures.append(message)

    def roll_call(self) -> dict[str, dict[str, str]]:
        """What each contender says of itself. A peer that cannot start leaves the team."""
        facts = {}
        for name, worker in list(self.workers.items()):
            try:
                facts[name] = worker.about()
            except WorkerError as error:
                if name == "ndweave":
                    raise BenchError(f"ndweave cannot use the GPU: {error}") from None
                self.fail(f"{name} is missing from every row: {error}")
                self.workers.pop(name).stop()
        return facts

    def replace(self, row: str, error: WorkerError) -> None:
        """Starts a new worker for one that has ended. A fault on the card spoils its process."""
        name = error.worker.name
        late = time.monotonic() >= self.setup.deadline
        self.fail(f"{row}: the time ran out for {name}" if late else f"{row}: {error}")
        error.worker.stop()
        self.crashes[name] += 1
        if name == "ndweave" or self.crashes[name] < LIVES:
            self.workers[name] = GpuWorker(name, self.setup)
        else:
            self.fail(f"{name} is missing after {row}: it failed on {LIVES} rows in turn")
            del self.workers[name]

    def finished(self, worker: Worker) -> None:
        self.crashes[worker.name] = 0
