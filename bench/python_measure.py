"""Times the Python package: its rows against the same rows in Rust, and Dask against NumPy's chunks."""

import os
import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from json import dumps
from pathlib import Path

import measure
import system
from report import duration, setting, table, times, verdict
from rows import Family, Row
from worker import CpuWorker, Worker

# A tenth is less than the drift between turns, so this takes more of them than the table of peers.
ROUNDS = 15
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
    rounds, results = measure.QUICK_ROUNDS if quick else ROUNDS, []
    with ExitStack() as stack:
        command = [sys.executable, str(Path(__file__).with_name("python_peer.py"))]
        python = stack.enter_context(Worker("python", command, dict(os.environ)))
        rust, numpy = (stack.enter_context(CpuWorker(n, rust_worker)) for n in ("ndweave", "numpy"))
        contenders = {worker.name: worker.about() for worker in (rust, python, numpy)}
        for i, (family, row) in enumerate(rows, 1):
            print(f"[{i}/{len(rows)}] {row.name}", file=sys.stderr)
            workers = [rust, python, numpy] if family.rival else [rust, python]
            timed = measure.run_row(family, row, workers, rounds, None)
            ours, in_rust = timed.peers["python"].seconds, timed.ndweave.seconds
            if family.rival:
                results.append(Result(row.name, ours, "NumPy", timed.peers["numpy"].seconds, 1.0))
            else:
                target = 1 / 1.1 if in_rust >= LARGE else None
                results.append(Result(row.name, ours, "Rust", in_rust, target))
    if with_dask:
        import python_dask

        ours, theirs = python_dask.race(measure.QUICK_ROUNDS)
        results.append(Result("dask/pca-2.4GB", ours, "NumPy chunks", theirs, 1.5))
    return Run(system.machine(), measure.toolchain(), contenders, rounds, results)


def markdown(run: Run) -> str:
    def line(r: Result) -> list[str]:
        ratio = r.rival_seconds / r.seconds
        judged = [times(ratio), times(r.target), verdict(ratio >= r.target if r.target else None)]
        return [r.name, duration(r.seconds), r.rival, duration(r.rival_seconds), *judged]

    header = ["row", "from Python", "against", "its time", "ratio", "target", "result"]
    return (
        f"{setting(run, rival='the other time')}\n\n{table(header, list(map(line, run.results)))}"
    )


def json(run: Run) -> str:
    return dumps(asdict(run), indent=2) + "\n"
