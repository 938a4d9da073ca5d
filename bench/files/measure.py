"""Runs each row that loads a file: checks every contender's array, then times them in turns.

A program loads a file once, so each timing is the first call of a fresh process.
"""

import os
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from files.rows import FILES, file_name
from harness import system
from harness.install import BenchError
from harness.measure import QUICK_ROUNDS, ROUNDS, Setting, toolchain
from harness.rows import Row
from harness.worker import Worker


@dataclass(frozen=True)
class Result:
    row: Row
    data_bytes: int
    # The least of each contender's times, and the greatest of ndweave's peaks.
    seconds: dict[str, float]
    peak_bytes: int | None


@dataclass(frozen=True)
class Run(Setting):
    results: list[Result]


class FileWorker(Worker):
    def __init__(self, name: str, rust_worker: Path) -> None:
        python_worker = [sys.executable, "-m", "files.peer"]
        program = [str(rust_worker)] if name == "ndweave" else python_worker
        super().__init__(name, [*program, name], dict(os.environ))


def run(rows: list[Row], peers: list[str], rust_worker: Path, quick: bool) -> Run:
    rounds = QUICK_ROUNDS if quick else ROUNDS
    contenders = {}
    for name in ["ndweave", *peers]:
        with FileWorker(name, rust_worker) as worker:
            contenders[name] = worker.about()
    results = []
    for i, row in enumerate(rows, 1):
        print(f"[{i}/{len(rows)}] {row.name}", file=sys.stderr)
        names = ["ndweave", *(peer for peer in peers if peer in FILES[file_name(row)].loaders)]
        with TemporaryDirectory(prefix="ndweave-bench-") as folder, chdir(folder):
            data_bytes = write_and_check(row, names, rust_worker)
            results.append(Result(row, data_bytes, *race(row, names, rust_worker, rounds)))
    return Run(system.machine(), toolchain(), contenders, rounds, results)


def write_and_check(row: Row, names: list[str], rust_worker: Path) -> int:
    """Leaves the row's file in the page cache, and gives the size of its array."""
    want = FILES[file_name(row)].write(Path(file_name(row)))
    for name in names:
        with FileWorker(name, rust_worker) as worker:
            if not worker.load(row.name, []):
                raise BenchError(f"{rust_worker} has no kernel {row.kernel!r}")
            [got] = worker.results(Path.cwd())
        if got.dtype != want.dtype or not np.array_equal(got, want):
            raise BenchError(f"{row.name}: {name} did not load the array that was written")
    # So that the kernel doesn't write the files to disk during a timing.
    for path in Path.cwd().iterdir():
        with path.open("rb") as file:
            os.fsync(file)
    return want.nbytes


def race(
    row: Row, names: list[str], rust_worker: Path, rounds: int
) -> tuple[dict[str, float], int | None]:
    times: dict[str, list[float]] = {name: [] for name in names}
    peaks = []
    for name in names * rounds:
        with FileWorker(name, rust_worker) as worker:
            worker.load(row.name, [])
            weigh = name == "ndweave" and system.HAS_PROC
            baseline = system.peak_bytes(worker.pid) if weigh else 0
            times[name].append(worker.time(seconds=0).seconds)
            if weigh:
                peaks.append(system.peak_bytes(worker.pid) - baseline)
    return {name: min(times[name]) for name in names}, max(peaks, default=None)
