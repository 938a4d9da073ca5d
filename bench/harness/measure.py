"""Runs each row: checks that the contenders agree, then times them in turns."""

import os
import platform
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from harness import arrays, system
from harness.check import Reference
from harness.install import PINS, BenchError, output_of
from harness.limits import Limit, limit
from harness.rows import Family, Row
from harness.worker import CpuWorker, Timing, Worker

ROUNDS, QUICK_ROUNDS = 6, 3
TURN_SECONDS = 0.04
# After two rounds, a peer this many times slower than the fastest one sits out the rest.
HOPELESS = 2.5
HUGE_PAGE = 2 << 20


@dataclass(frozen=True)
class Memory:
    peak: int
    # What the peak should not pass, and what that is.
    bound: int
    bound_name: str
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
    # Each contender's seconds for its first call, with whatever that compiles. Only programs have these.
    first_calls: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    machine: dict[str, str | int | None]
    toolchain: dict[str, str]
    contenders: dict[str, dict[str, str]]
    rounds: int


@dataclass(frozen=True)
class Run(Setting):
    results: list[Result]
    # The least geometric mean of all the rows' ratios.
    target: float | None = field(default=None, kw_only=True)


def run(rows: list[tuple[Family, Row]], peers: list[str], rust_worker: Path, quick: bool) -> Run:
    rounds = QUICK_ROUNDS if quick else ROUNDS
    with ExitStack() as stack:

        def start(name: str, recycles: bool = False) -> Worker:
            return stack.enter_context(CpuWorker(name, rust_worker, recycles))

        workers = [start(name) for name in ["ndweave", *peers]]
        if not quick and system.HAS_GLIBC:
            workers += [start(peer, recycles=True) for peer in peers if peer in PINS]
        contenders = {worker.name: worker.about() for worker in workers}
        results = []
        for i, (family, row) in enumerate(rows, 1):
            print(f"[{i}/{len(rows)}] {row.name}", file=sys.stderr)
            is_weighed = family.is_weighed or family.warm_up is not None
            weigh = is_weighed and not quick and system.HAS_PROC
            bound = not quick and family.is_bounded
            weigh_with, bound_with = (rust_worker if wanted else None for wanted in (weigh, bound))
            results.append(run_row(family, row, workers, rounds, weigh_with, bound_with))
    return Run(system.machine(), toolchain(), contenders, rounds, results)


def toolchain() -> dict[str, str]:
    return {"rustc": output_of("rustc", "-V").split()[1], "python": platform.python_version()}


def run_row(
    family: Family,
    row: Row,
    workers: list[Worker],
    rounds: int,
    weigh_with: Path | None,
    bound_with: Path | None = None,
) -> Result:
    rng = np.random.default_rng(0)
    inputs = [make(rng) for make in row.inputs]
    reference = Reference(row, inputs)
    best: dict[Worker, Timing] = {}
    first_calls: dict[str, float] = {}
    with TemporaryDirectory(prefix="ndweave-bench-") as name:
        folder = Path(name)
        files = arrays.write(inputs, folder / "input")
        for worker in workers:
            # Recycling has nothing to save a peer that takes no page faults.
            faults = any(w.name == worker.name and t.page_faults >= 1 for w, t in best.items())
            if (faults or not worker.recycles) and worker.load(row.name, files):
                if family.times_first_calls and not worker.recycles:
                    first_calls[worker.name] = worker.time_once()
                results = worker.results(folder)
                reference.check(worker.name, results)
                if worker is workers[0]:
                    written = sum(result.nbytes for result in results)
                del results
                # The check may have woken this process's own BLAS threads.
                system.wait_until_idle(os.getpid())
                best[worker] = worker.time(TURN_SECONDS)
        if workers[0] not in best:
            raise BenchError(f"{row.name}: bench/src/ndweave_rows.rs has no kernel {row.kernel!r}")
        memory = peak_memory(row, files, folder, weigh_with, family.warm_up) if weigh_with else None
    race(best, rounds, family.rival)
    ours = best.pop(workers[0])
    peers, recycling = ({w.name: best[w] for w in best if w.recycles == r} for r in (False, True))
    least = limit(row, inputs, written, bound_with) if bound_with else None
    recycling = peers | recycling if workers[-1].recycles else {}
    return Result(family, row, ours, peers, recycling, memory, least, first_calls)


def race(best: dict[Worker, Timing], rounds: int, rival: str | None) -> None:
    """Improves on the first round, in turns, so that a slow spell of the machine falls on all."""

    def contends(worker: Worker) -> bool:
        others = (w for w in best if w.name != "ndweave" and (worker.recycles or not w.recycles))
        fastest = min(best[w].seconds for w in [worker, *others])
        return worker.name in ("ndweave", rival) or best[worker].seconds < HOPELESS * fastest

    for done in range(1, rounds):
        for worker in [w for w in best if done < 2 or contends(w)]:
            best[worker] = best[worker].best(worker.time(TURN_SECONDS))


def first_row(fresh: Worker, row: Row, files: list[str], turns: int) -> tuple[float, int]:
    """A row's least seconds and peak bytes in a new process, whose peak owes nothing to other rows."""
    fresh.about()
    baseline = system.peak_bytes(fresh.pid)
    fresh.load(row.name, files)
    seconds = min(fresh.time(TURN_SECONDS).seconds for _ in range(turns))
    return seconds, system.peak_bytes(fresh.pid) - baseline


def peak_memory(
    row: Row, files: list[str], folder: Path, rust_worker: Path, warm_up: Row | None
) -> Memory:
    if warm_up:
        rng = np.random.default_rng(0)
        small = arrays.write([make(rng) for make in warm_up.inputs], folder / "warm-up")

        def peak_of(name: str) -> int:
            with CpuWorker(name, rust_worker) as worker:
                first_row(worker, warm_up, small, turns=1)
                return first_row(worker, row, files, turns=1)[1]

        return Memory(peak_of("ndweave"), peak_of("torch"), "PyTorch's", 0)
    with CpuWorker("ndweave", rust_worker) as worker:
        _, peak = first_row(worker, row, files, turns=1)
        held = [*map(arrays.read, files), *worker.results(folder)]
    bound = sum(array.nbytes for array in held)
    return Memory(peak, bound, "inputs + outputs", HUGE_PAGE * len(held))
