"""The worker process of one Python peer on a GPU: `python -m gpu.peer PEER DEVICE SHRINK`.

A call only queues its work, so a batch of calls ends with one wait. No peer may use TF32.
"""

import os
import sys
import timeit
from abc import ABC, abstractmethod
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from gpu import rows as gpu_rows
from gpu.rows import cupy
from harness.arrays import Array
from harness.rows import Idiom, Row, jax, torch
from harness.serve import Job, serve
from peers.cpu import jax_call


class GpuPeer(ABC):
    @abstractmethod
    def __init__(self, device: str) -> None:
        """Fails unless the library can use `device`, which is `cuda` or `cpu`."""

    @abstractmethod
    def about(self) -> dict[str, object]: ...

    @abstractmethod
    def load(self, row: Row, inputs: list[Array]) -> Job: ...

    @abstractmethod
    def fetch(self, result: Any) -> Array: ...

    @abstractmethod
    def wait(self, result: Any) -> None:
        """Waits for the call that gave `result`, and so for all before it."""

    def time(self, job: Job, calls: int) -> float:
        start = perf_counter()
        timeit.timeit(job, number=calls - 1)
        self.wait(job())
        return perf_counter() - start


class Torch(GpuPeer):
    def __init__(self, device: str) -> None:
        self.device = torch.zeros(1, device=device).device
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True

    def about(self) -> dict[str, object]:
        return {"torch": torch.__version__}

    def load(self, row: Row, inputs: list[Array]) -> Job:
        torch.cuda.empty_cache()
        tensors = [torch.from_numpy(a).to(self.device) for a in inputs]
        idiom = row.torch or partial(row.formula, torch)
        return partial(self.prepare(idiom, tensors), *tensors)

    def prepare(self, idiom: Idiom, tensors: list[Any]) -> Idiom:
        return idiom

    def fetch(self, result: Any) -> Array:
        return np.asarray(result.cpu())

    def wait(self, result: Any) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()


class CompiledTorch(Torch):
    def __init__(self, device: str) -> None:
        # A row is a kernel or two, and a pool of compilers would outlive this process.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        super().__init__(device)

    def prepare(self, idiom: Idiom, tensors: list[Any]) -> Idiom:
        # The tracer cannot follow an import, so an eager call settles the `Lazy` modules first.
        idiom(*tensors)
        # Rows that share a formula would add to one another's guards.
        torch.compiler.reset()
        # With `fullgraph`, what cannot be compiled fails, where it would quietly run eagerly.
        compiled: Idiom = torch.compile(idiom, fullgraph=True, dynamic=False)
        return compiled


class Cupy(GpuPeer):
    def __init__(self, device: str) -> None:
        if device != "cuda":
            sys.exit("CuPy runs only on a GPU")
        os.environ["CUPY_TF32"] = "0"
        cupy.zeros(1)

    def about(self) -> dict[str, object]:
        return {"cupy": cupy.__version__}

    def load(self, row: Row, inputs: list[Array]) -> Job:
        cupy.get_default_memory_pool().free_all_blocks()
        return partial(row.cupy or partial(row.formula, cupy), *map(cupy.asarray, inputs))

    def fetch(self, result: Any) -> Array:
        return np.asarray(result.get())

    def wait(self, result: Any) -> None:
        cupy.cuda.runtime.deviceSynchronize()


class Jax(GpuPeer):
    def __init__(self, device: str) -> None:
        # Left alone, JAX takes three quarters of the card, or falls back on the CPU.
        os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_PLATFORMS=device)
        jax.config.update("jax_default_matmul_precision", "highest")
        jax.devices()

    def about(self) -> dict[str, object]:
        return {"jax": jax.__version__}

    def load(self, row: Row, inputs: list[Array]) -> Job:
        return jax_call(row, inputs)

    def fetch(self, result: Any) -> Array:
        return np.asarray(result)

    def wait(self, result: Any) -> None:
        jax.block_until_ready(result)


PEERS: dict[str, type[GpuPeer]] = {
    "torch": Torch,
    "torch.compile": CompiledTorch,
    "cupy": Cupy,
    "jax": Jax,
}


def main(name: str, device: str, shrink: str) -> None:
    rows = {row.name: row for family in gpu_rows.families(int(shrink)) for row in family.rows}
    serve(lambda: PEERS[name](device), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
