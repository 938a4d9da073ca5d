"""The least time that the machine allows a row, going by bare loops in `src/limits.rs`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.arrays import Array
from harness.install import output_of
from harness.rows import Row

# The count of a kernel's operations, from its inputs. Those of `eigh` and `svd` are rough.
OPERATIONS: dict[str, Callable[..., float]] = {
    "matmul": lambda a, b: 2 * a.size * b.shape[-1],
    "batched-matmul": lambda a, b: 2 * a.size * b.shape[-1],
    "conv2d": lambda x, w: 2 * x.size * w.size / x.shape[1],
    "convolve": lambda a, k: 2 * a.size * k.size,
    # Each step rounds, so none is half of a multiply-add.
    "distances": lambda a, b: 2 * 3 * a.size * len(b),
    "solve": lambda a, b: 2 / 3 * len(a) ** 3,
    "eigh": lambda a: 4 * len(a) ** 3,
    "svd": lambda a: 8 * len(a) ** 3,
}


@dataclass(frozen=True)
class Limit:
    seconds: float
    # "memory" or "arithmetic".
    kind: str


@cache
def flops(rust_worker: Path) -> float:
    return float(output_of(rust_worker, "flops"))


def limit(row: Row, inputs: list[Array], written: int, rust_worker: Path) -> Limit:
    """The longer of a pass over as many bytes, and the row's arithmetic at the peak rate."""
    read = written + inputs[1].nbytes if row.kernel == "take" else sum(a.nbytes for a in inputs)
    memory = float(output_of(rust_worker, "stream", str(read), str(written)))
    count = OPERATIONS[row.kernel](*inputs) if row.kernel in OPERATIONS else 0
    arithmetic = count * (inputs[0].itemsize / 4) / flops(rust_worker)
    return Limit(arithmetic, "arithmetic") if arithmetic > memory else Limit(memory, "memory")
