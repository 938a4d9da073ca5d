"""Runs each row: checks that the contenders agree, then times them in turns."""

import os
import platform
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import arrays
import system
from check import Reference
from install import PEERS, BenchError, output_of
from limits import Limit, limit
from rows import ROWS, Family, Row
from worker import CpuWorker, Timing, Worker

ROUNDS, QUICK_ROUNDS = 6, 3
TURN_SECONDS = 0.04
# After two rounds, a peer this many times slower than the fastest one sits out the rest.
HOPELESS = 2.5
HUGE_PAGE = 2 << 20


@dataclass(frozen=True)
class Memory:
    peak: int
    inputs_and_outputs: int
    # Each array may be rounded up to a whole huge page.
    allowance: int


@dataclass(frozen=True)
class Result:
    family: Family
    row: Row
    ndweave: Timing
    peers: dict[str, Timing]
    recycling_peers: dict[str, Timing]
    memory: Memory | None
    limit: Limit | None = None


@dataclass(frozen=True)
class Setting:
    machine: dict[str, str | int | None]
    toolchain: dict[str, str]
    contenders: dict[str, dict[str, str]]
    rounds: int


@dataclass(frozen=True)
class Run(Setting):
    results: list[Result]


def run(rows: list[tuple[Family, Row]], peers: list[str], rust_worker: Path, quick: bool) -> Run:
    rounds = QUICK_ROUNDS if quick else ROUNDS
    with ExitStack() as stack:

        def start(name: str, recycles: bool = False) -> Worker:
            return stack.enter_context(CpuWorker(name, rust_worker, recycles))

        workers = [start(name) for name in ["ndweave", *peers]]
        if not quick and system.HAS_GLIBC:
            workers += [start(peer, recycles=True) for peer in peers if peer in PEERS]
        contenders = {worker.name: worker.about() for worker in workers}
        results = []
        for i, (family, row) in enumerate(rows, 1):
            print(f"[{i}/{len(rows)}] {row.name}", file=sys.stderr)
            weigh = family.name == "fused" and not quick and system.HAS_PROC
            result = run_row(family, row, workers, rounds, rust_worker if weigh else None)
            if not quick and row.name in ROWS and family.name != "small":
                result = replace(result, limit=row_limit(row, workers[0], rust_worker))
            results.append(result)
    return Run(system.machine(), toolchain(), contenders, rounds, results)


def toolchain() -> dict[str, str]:
    return {"rustc": output_of("rustc", "-V").split()[1], "python": platform.python_version()}


def run_row(
    family: Family, row: Row, workers: list[Worker], rounds: int, weigh_with: Path | None
) -> Result:
    rng = np.random.default_rng(0)
    inputs = [make(rng) for make in row.inputs]
    reference = Reference(row, inputs)
    best: dict[Worker, Timing] = {}
    with TemporaryDirectory(prefix="ndweave-bench-") as name:
        folder = Path(name)
        files = arrays.write(inputs, folder / "input")
        for worker in workers:
            # Recycling has nothing to save a peer that takes no page faults.
            faults = any(w.name == worker.name and t.page_faults >= 1 for w, t in best.items())
            if (faults or not worker.recycles) and worker.load(row.name, files):
                reference.check(worker.name, worker.results(folder))
                # The check may have woken this process's own BLAS threads.
                system.wait_until_idle(os.getpid())
                best[worker] = worker.time(TURN_SECONDS)
        if workers[0] not in best:
            raise BenchError(f"{row.name}: bench/src/ndweave_rows.rs has no kernel {row.kernel!r}")
        memory = peak_memory(row, files, folder, weigh_with) if weigh_with else None
    race(best, rounds, family.rival)
    ours = best.pop(workers[0])
    peers, recycling = ({w.name: best[w] for w in best if w.recycles == r} for r in (False, True))
    return Result(
        family, row, ours, peers, peers | recycling if workers[-1].recycles else {}, memory
    )


def row_limit(row: Row, loaded: Worker, rust_worker: Path) -> Limit:
    rng = np.random.default_rng(0)
    with TemporaryDirectory(prefix="ndweave-bench-") as folder:
        written = sum(result.nbytes for result in loaded.results(Path(folder)))
    return limit(row, [make(rng) for make in row.inputs], written, rust_worker)


def race(best: dict[Worker, Timing], rounds: int, rival: str | None) -> None:
    """Improves on the first round, in turns, so that a slow spell of the machine falls on all."""

    def contends(worker: Worker) -> bool:
        others = (w for w in best if w.name != "ndweave" and (worker.recycles or not w.recycles))
        fastest = min(best[w].seconds for w in [worker, *others])
        return worker.name in ("ndweave", rival) or best[worker].seconds < HOPELESS * fastest

    for done in range(1, rounds):
        for worker in [w for w in best if done < 2 or contends(w)]:
            best[worker] = best[worker].best(worker.time(TURN_SECONDS))


def peak_memory(row: Row, files: list[str], folder: Path, rust_worker: Path) -> Memory:
    """Measures ndweave in a fresh process, whose peak owes nothing to earlier rows."""
    with CpuWorker("ndweave", rust_worker) as worker:
        worker.about()
        baseline = system.peak_bytes(worker.pid)
        worker.load(row.name, files)
        worker.time(TURN_SECONDS)
        peak = system.peak_bytes(worker.pid) - baseline
        held = [*map(arrays.read, files), *worker.results(folder)]
    return Memory(peak, sum(array.nbytes for array in held), HUGE_PAGE * len(held))
