"""Times the Python package: its rows against the same rows in Rust, and Dask against NumPy's chunks."""

import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import measure, system
from harness.report import setting
from harness.rows import Family, Row
from harness.tables import duration, table, times, verdict
from harness.worker import CpuWorker, Worker

# Where a process's memory happens to lie changes its times by more than the tenth that is looked
# for. So the rows are run in several pairs of processes, and each side keeps its least time.
PASSES, ROUNDS = 5, 3
# A row is large if it takes Rust this many seconds.
LARGE = 1e-3


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    rival: str
    rival_seconds: float
    target: float | None


@dataclass(frozen=True)
class Run(measure.Setting):
    results: list[Result]


def run(rows: list[tuple[Family, Row]], with_dask: bool, rust_worker: Path, quick: bool) -> Run:
    passes = 1 if quick else PASSES
    command = [sys.executable, "-m", "package.peer"]
    ours, theirs = ({row.name: math.inf for _, row in rows} for _ in range(2))
    for done in range(passes):
        print(f"[{done + 1}/{passes}]", file=sys.stderr)
        with (
            CpuWorker("ndweave", rust_worker) as rust,
            Worker("python", command, dict(os.environ)) as python,
            CpuWorker("numpy", rust_worker) as numpy,
        ):
            contenders = {worker.name: worker.about() for worker in (rust, python, numpy)}
            for family, row in rows:
                workers = [rust, python, numpy] if family.rival else [rust, python]
                timed = measure.run_row(family, row, workers, ROUNDS, None)
                rival = timed.peers["numpy"] if family.rival else timed.ndweave
                ours[row.name] = min(ours[row.name], timed.peers["python"].seconds)
                theirs[row.name] = min(theirs[row.name], rival.seconds)
    results = []
    for family, row in rows:
        target = 1.0 if family.rival else 1 / 1.1 if theirs[row.name] >= LARGE else None
        against = "NumPy" if family.rival else "Rust"
        results.append(Result(row.name, ours[row.name], against, theirs[row.name], target))
    if with_dask:
        from package import dask_example as python_dask

        seconds, with_numpy = python_dask.race(ROUNDS)
        results.append(Result("dask/pca-2.4GB", seconds, "NumPy chunks", with_numpy, 1.5))
    return Run(system.machine(), measure.toolchain(), contenders, passes * ROUNDS, results)


def markdown(run: Run) -> str:
    def line(r: Result) -> list[str]:
        ratio = r.rival_seconds / r.seconds
        judged = [times(ratio), times(r.target), verdict(ratio >= r.target if r.target else None)]
        return [r.name, duration(r.seconds), r.rival, duration(r.rival_seconds), *judged]

    header = ["row", "from Python", "against", "its time", "ratio", "target", "result"]
    return (
        f"{setting(run, rival='the other time')}\n\n{table(header, list(map(line, run.results)))}"
    )
