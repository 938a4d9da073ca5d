"""A contender: a long-lived process that is driven over a pipe.

A request and its reply are each one line of tab-separated words. An array is a raw row-major file,
written as `dtype:shape:path`.

    about                  name=value ...
    load ROW ARRAY ...     ready, or absent if the contender lacks that row
    save PREFIX            ARRAY ...: the results of one call
    time SECONDS BATCH     the least seconds a call took, and the number of calls

Calls are timed in batches of at least BATCH seconds, each of which ends with a wait for the device.
"""

import os
import select
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import arrays, system
from harness.install import BENCH, OTHER_PEERS, UNSET, BenchError, other_peer
from harness.timing import BATCH_SECONDS

# Keeps every block on one heap that never shrinks, so that a result reuses pages already mapped.
# Raising `mmap_threshold` is not enough: the arenas of other threads hold at most 64 MiB a heap.
RECYCLE = f"glibc.malloc.mmap_max=0:glibc.malloc.arena_max=1:glibc.malloc.trim_threshold={1 << 40}"


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Per call. It shows whether a recycling malloc really recycles.
    page_faults: float

    def best(self, other: "Timing") -> "Timing":
        return Timing(min(self.seconds, other.seconds), min(self.page_faults, other.page_faults))


class WorkerError(BenchError):
    """A worker has ended, and takes no more requests."""

    def __init__(self, worker: "Worker", what: str) -> None:
        super().__init__(f"the {worker.name} worker {what}")
        self.worker = worker


class Worker:
    batch_seconds = BATCH_SECONDS
    recycles = False

    def __init__(self, name: str, command: list[str], env: dict[str, str]) -> None:
        self.name = name
        path = os.pathsep.join(filter(None, [str(BENCH), env.get("PYTHONPATH")]))
        # A folder in the working directory must not pass for one of ours.
        env = env | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1"}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True
        )
        self.pid = self.process.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def patience(self) -> float | None:
        """The seconds that the next reply may take, if there is a limit."""
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in filter(None, [self.process.stdin, self.process.stdout]):
            with suppress(BrokenPipeError):
                pipe.close()

    def ask(self, *words: object) -> list[str]:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            print(*words, sep="\t", file=self.process.stdin, flush=True)
        limit = self.patience()
        if limit is not None and not select.select([self.process.stdout], [], [], limit)[0]:
            self.stop()
            raise WorkerError(self, f"did not answer `{words[0]}` in {limit:.0f} s")
        reply: str = self.process.stdout.readline()
        if not reply:
            status = self.process.wait()
            raise WorkerError(self, f"exited with status {status} on `{words[0]}`")
        # Threads that spin in wait for more work would take cores from the next contender.
        system.wait_until_idle(self.pid)
        return reply.rstrip("\n").split("\t")

    def about(self) -> dict[str, str]:
        return dict(fact.split("=", 1) for fact in self.ask("about") if fact)

    def load(self, row: str, files: list[str]) -> bool:
        return self.ask("load", row, *files) == ["ready"]

    def results(self, folder: Path) -> list[arrays.Array]:
        results = [arrays.read(file) for file in self.ask("save", folder / "result")]
        # Deleted at once, so that the kernel doesn't write them to disk during a timing.
        for path in folder.glob("result*"):
            path.unlink()
        return results

    def time_once(self) -> float:
        return float(self.ask("time", 0, 0)[0])

    def time(self, seconds: float) -> Timing:
        before = system.page_faults(self.pid)
        best, calls = self.ask("time", seconds, self.batch_seconds)
        return Timing(float(best), (system.page_faults(self.pid) - before) / int(calls))


class CpuWorker(Worker):
    def __init__(self, name: str, rust_worker: Path, recycles: bool = False) -> None:
        self.recycles = recycles
        env = {key: value for key, value in os.environ.items() if key not in UNSET}
        env["JAX_PLATFORMS"] = "cpu"
        if recycles:
            env["GLIBC_TUNABLES"] = RECYCLE
        python_worker = [sys.executable, "-m", "peers.cpu"]
        program = (
            [str(rust_worker)] if name in ("ndweave", "ndarray", "sprs", "faer") else python_worker
        )
        super().__init__(name, other_peer(name) if name in OTHER_PEERS else [*program, name], env)
