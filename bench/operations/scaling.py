"""Times ndweave on ten times each row's work, and then watches it idle."""

import math
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from harness import arrays, limits, system
from harness.arrays import Input, normal, symmetric
from harness.measure import first_row
from harness.rows import Row
from harness.tables import duration, size, table, times
from harness.worker import CpuWorker

FACTOR, ROUNDS, IDLE_SECONDS = 10, 3, 2.0
SIDE, ORDER = round(4096 * math.sqrt(FACTOR)), round(512 * FACTOR ** (1 / 3))
SQUARES: dict[str, list[Input]] = {
    "add-transpose": [normal(SIDE, SIDE)],
    "solve": [normal(ORDER, ORDER, dtype="float64"), normal(ORDER, dtype="float64")],
    "eigh": [symmetric(ORDER, dtype="float64")],
    "svd": [normal(ORDER, ORDER, dtype="float64")],
}
# The kernels whose other inputs keep their size.
FIRST_ONLY = ["layer-norm", "distances", "matmul", "convolve", "conv2d"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    least_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Run:
    rows: dict[str, tuple[Cost, Cost]]
    idle_cpu_seconds: float
    idle_bytes: int


def grown(row: Row) -> Row:
    def longer(make: Input) -> Input:
        return lambda rng: np.concatenate([make(rng) for _ in range(FACTOR)])

    if row.kernel == "normal":
        return replace(row, name=f"normal/{16 * FACTOR}M")
    count = 1 if row.kernel in FIRST_ONLY else len(row.inputs)
    inputs = [*map(longer, row.inputs[:count]), *row.inputs[count:]]
    return replace(row, inputs=SQUARES.get(row.kernel, inputs))


def cost(row: Row, rust_worker: Path, veteran: CpuWorker) -> Cost:
    """Measures a fresh process, and has `veteran` run the row too."""
    rng = np.random.default_rng(0)
    inputs = [make(rng) for make in row.inputs]
    with TemporaryDirectory() as folder, CpuWorker("ndweave", rust_worker) as worker:
        files = arrays.write(inputs, Path(folder, "input"))
        seconds, peak = first_row(worker, row, files, ROUNDS)
        veteran.load(row.name, files)
        written = sum(result.nbytes for result in veteran.results(Path(folder)))
    return Cost(seconds, limits.limit(row, inputs, written, rust_worker).seconds, peak)


def run(rows: list[Row], rust_worker: Path) -> Run:
    costs = {}
    with CpuWorker("ndweave", rust_worker) as veteran:
        for i, row in enumerate(rows, 1):
            print(f"[{i}/{len(rows)}] {row.name}", file=sys.stderr)
            costs[row.name] = (
                cost(row, rust_worker, veteran),
                cost(grown(row), rust_worker, veteran),
            )
        # Loading a row that it lacks makes it drop the last one's arrays.
        veteran.load("nothing", [])
        before = system.cpu_seconds(veteran.pid)
        time.sleep(IDLE_SECONDS)
        used = system.cpu_seconds(veteran.pid) - before
        return Run(costs, used, system.resident_bytes(veteran.pid))


def markdown(run: Run) -> str:
    body = [
        [
            name,
            duration(small.seconds),
            duration(large.seconds),
            times(large.seconds / small.seconds),
            times(large.least_seconds / small.least_seconds),
            times(large.peak_bytes / small.peak_bytes) if small.peak_bytes >= 1 << 20 else "",
        ]
        for name, (small, large) in run.rows.items()
    ]
    header = ["row", "time", f"at {FACTOR}×", "growth", "the limit's growth", "memory's growth"]
    return (
        f"{table(header, body)}\n\nAfter all of these, an idle process used {run.idle_cpu_seconds:.2f} s"
        f" of CPU in {IDLE_SECONDS:.0f} s, and held {size(run.idle_bytes)}."
    )
