"""Runs each row on a GPU: checks the contenders all at once, then times them in turns."""

import os
import platform
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gpu import cuda_host
from gpu.team import Setup, Team
from harness import arrays, system
from harness.check import Reference
from harness.install import BenchError
from harness.measure import QUICK_ROUNDS, ROUNDS, TURN_SECONDS, Result, Run, race
from harness.rows import Family, Row
from harness.worker import Timing, Worker, WorkerError


@dataclass(frozen=True)
class GpuRun(Run):
    peer_device: str
    shrink: int
    # The bytes of each row's inputs and results, which is the least that it can move.
    traffic: dict[str, int]
    failures: list[str]


def run(rows: list[tuple[Family, Row]], setup: Setup, quick: bool) -> GpuRun:
    rounds = QUICK_ROUNDS if quick else ROUNDS
    start, results, traffic = time.monotonic(), [], {}
    with Team(setup) as team:
        contenders = team.roll_call()
        for i, (family, row) in enumerate(rows):
            if (now := time.monotonic()) >= setup.deadline:
                team.fail(f"no time was left for {', '.join(row.name for _, row in rows[i:])}")
                break
            print(f"[{i + 1}/{len(rows)}, {now - start:.0f} s] {row.name}", file=sys.stderr)
            try:
                agreed = check_all(row, team)
            except (MemoryError, OSError) as error:
                team.fail(f"{row.name}: {error}")
                continue
            timings = time_all(row, team, list(agreed), rounds)
            if ours := timings.pop("ndweave", None):
                results.append(Result(family, row, ours, timings, {}, None))
                traffic[row.name] = max(agreed.values())
    return GpuRun(
        machine={**system.machine(), "card": cuda_host.card()},
        toolchain={"python": platform.python_version()},
        contenders=contenders,
        rounds=rounds,
        results=results,
        peer_device=setup.peer_device,
        shrink=setup.shrink,
        traffic=traffic,
        failures=team.failures,
    )


def check_all(row: Row, team: Team) -> dict[Worker, int]:
    """The workers that have loaded the row and got it right, each with the bytes that it moved.

    Compiling and checking take far longer than timing, so every contender has a thread for them.
    """
    rng = np.random.default_rng(0)
    inputs = [make(rng) for make in row.inputs]
    workers = [worker for worker in team.workers.values() if worker.name not in row.without]
    with (
        TemporaryDirectory(prefix="ndweave-bench-") as name,
        ThreadPoolExecutor(len(workers) + 1) as pool,
    ):
        folder = Path(name)
        reference = pool.submit(Reference, row, inputs)
        files = arrays.write(inputs, folder / "input")
        checks = {w: pool.submit(check, w, row, files, folder / w.name, reference) for w in workers}
    agreed: dict[Worker, int] = {}
    for worker, outcome in checks.items():
        try:
            agreed[worker] = sum(a.nbytes for a in inputs) + outcome.result()
        except WorkerError as error:
            team.replace(row.name, error)
        except BenchError as error:
            team.fail(str(error))
    return agreed


def check(
    worker: Worker, row: Row, files: list[str], folder: Path, reference: Future[Reference]
) -> int:
    """Has the worker run the row once, and gives the bytes of its results."""
    if not worker.load(row.name, files):
        raise BenchError(f"{row.name}: {worker.name} has no kernel {row.kernel!r}")
    folder.mkdir()
    results = worker.results(folder)
    reference.result().check(worker.name, results)
    return sum(a.nbytes for a in results)


def time_all(row: Row, team: Team, workers: list[Worker], rounds: int) -> dict[str, Timing]:
    """Races the workers, and starts again without any that ends on the way."""
    # The check may have woken this process's own BLAS threads.
    system.wait_until_idle(os.getpid())
    while True:
        try:
            best = {worker: worker.time(TURN_SECONDS) for worker in workers}
            # Two targets are set by eager PyTorch, so it never sits out.
            race(best, rounds, rival="torch")
        except WorkerError as error:
            workers.remove(error.worker)
            team.replace(row.name, error)
        else:
            for worker in workers:
                team.finished(worker)
            return {worker.name: timing for worker, timing in best.items()}
