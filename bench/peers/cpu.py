"""The worker process of one Python peer on the CPU."""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version

import numpy as np

from harness.arrays import Array
from harness.install import PINS
from harness.rows import Row, jax, ne, torch
from harness.serve import Job, serve
from operations.rows import ROWS
from programs.examples import PROGRAMS
from programs.formulas import FORMULAS
from programs.sparse import SPARSE
from programs.training import SIMULATIONS, TRAINING, WARM_UP


def numpy_job(row: Row, inputs: list[Array]) -> Job:
    return partial(row.numpy or partial(row.formula, np), *row.prepare(*inputs))


def numexpr_job(row: Row, inputs: list[Array]) -> Job | None:
    return partial(row.numexpr, *inputs) if row.numexpr else None


def jax_call(row: Row, inputs: list[Array]) -> Job:
    """Starts the row's work, on whichever device JAX has."""
    jax.config.update("jax_enable_x64", any(a.dtype in ("float64", "complex128") for a in inputs))
    idiom = row.jax or partial(row.formula, jax.numpy)
    return partial(jax.jit(idiom) if row.jit else idiom, *map(jax.numpy.array, inputs))


def jax_job(row: Row, inputs: list[Array]) -> Job:
    # Handing each call to another thread, only to wait for it, slows the short rows by a quarter.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    call = jax_call(row, inputs)
    return lambda: jax.block_until_ready(call())


def torch_job(row: Row, inputs: list[Array]) -> Job:
    return partial(row.torch or partial(row.formula, torch), *map(torch.tensor, inputs))


def numba_job(row: Row, inputs: list[Array]) -> Job | None:
    twin = import_module("peers.numba_twins").compiled(row.kernel)
    return partial(twin, *inputs) if twin else None


JOBS: dict[str, Callable[[Row, list[Array]], Job | None]] = {
    "numpy": numpy_job,
    "numexpr": numexpr_job,
    "jax": jax_job,
    "torch": torch_job,
    "numba": numba_job,
}
THREADS = {"numexpr": lambda: ne.get_num_threads(), "torch": lambda: torch.get_num_threads()}


class CpuPeer:
    def __init__(self, name: str) -> None:
        self.name = name
        # Before the first request, so that the workers' slow imports overlap.
        import_module(name)

    def about(self) -> dict[str, object]:
        facts: dict[str, object] = {package: version(package) for package in PINS[self.name]}
        return facts | {"threads": THREADS[self.name]()} if self.name in THREADS else facts

    def load(self, row: Row, inputs: list[Array]) -> Job | None:
        return JOBS[self.name](row, inputs)

    def fetch(self, result: object) -> Array:
        return np.asarray(result)

    def time(self, job: Job, calls: int) -> float:
        return timeit.timeit(job, number=calls)


if __name__ == "__main__":
    others = {
        row.name: row for row in [*PROGRAMS, *FORMULAS, *TRAINING, *SIMULATIONS, *SPARSE, WARM_UP]
    }
    serve(lambda: CpuPeer(sys.argv[1]), ROWS | others)
