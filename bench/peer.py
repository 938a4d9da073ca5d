"""The worker process of one Python peer. `worker.py` describes the requests that it answers."""

import math
import sys
import timeit
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np

import arrays
from arrays import Array
from install import PEERS
from rows import ROWS, Row, jax, ne, torch

# Calls are timed in batches of at least this many seconds, as in `src/job.rs`.
BATCH = 0.0005

Job = Callable[[], Any]


def numpy_job(row: Row, inputs: list[Array]) -> Job:
    return partial(row.numpy or partial(row.formula, np), *inputs)


def numexpr_job(row: Row, inputs: list[Array]) -> Job | None:
    return partial(row.numexpr, *inputs) if row.numexpr else None


def jax_job(row: Row, inputs: list[Array]) -> Job:
    # Handing each call to another thread, only to wait for it, slows the short rows by a quarter.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_enable_x64", any(a.dtype in ("float64", "complex128") for a in inputs))
    idiom = row.jax or partial(row.formula, jax.numpy)
    compiled = jax.jit(idiom) if row.jit else idiom
    own = [jax.numpy.array(a) for a in inputs]
    return lambda: jax.block_until_ready(compiled(*own))


def torch_job(row: Row, inputs: list[Array]) -> Job:
    return partial(row.torch or partial(row.formula, torch), *map(torch.tensor, inputs))


JOBS: dict[str, Callable[[Row, list[Array]], Job | None]] = {
    "numpy": numpy_job,
    "numexpr": numexpr_job,
    "jax": jax_job,
    "torch": torch_job,
}
THREADS = {"numexpr": lambda: ne.get_num_threads(), "torch": lambda: torch.get_num_threads()}


def about(peer: str) -> list[str]:
    facts = [f"{package}={version(package)}" for package in PEERS[peer]]
    return [*facts, f"threads={THREADS[peer]()}"] if peer in THREADS else facts


def time(job: Job, seconds: float) -> list[str]:
    timer, deadline = timeit.Timer(job), perf_counter() + seconds
    best, calls, total = math.inf, 1, 0
    while best == math.inf or perf_counter() < deadline:
        elapsed = timer.timeit(calls)
        total += calls
        if elapsed < BATCH:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return [str(best), str(total)]


def serve(peer: str) -> None:
    # Before the first request, so that the workers' slow imports overlap.
    import_module(peer)
    job: Job | None = None
    for line in sys.stdin:
        match line.rstrip("\n").split("\t"):
            case ["about"]:
                reply = about(peer)
            case ["load", name, *files]:
                job = None  # Frees the last row's inputs first.
                job = JOBS[peer](ROWS[name], [arrays.read(file) for file in files])
                reply = ["ready" if job else "absent"]
            case ["save", prefix] if job:
                reply = arrays.write([np.asarray(a) for a in arrays.as_list(job())], prefix)
            case ["time", seconds] if job:
                reply = time(job, float(seconds))
            case _:
                sys.exit(f"{peer}: unexpected request {line!r}")
        print(*reply, sep="\t", flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
