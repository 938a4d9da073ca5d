"""A Python peer's worker for the rows that load a file."""

import sys
import timeit
from functools import partial
from importlib import import_module
from importlib.metadata import version

import numpy as np

from files.rows import FAMILIES, FILES, file_name
from harness.arrays import Array
from harness.install import FILE_PEERS
from harness.rows import Row
from harness.serve import Job, serve

# What a first call would otherwise import while the clock runs.
MODULES = {"pandas": ["pandas", "pyarrow.csv"], "safetensors": ["safetensors.numpy"]}


class FilePeer:
    def __init__(self, name: str) -> None:
        self.name = name
        for module in MODULES.get(name, [name]):
            import_module(module)

    def about(self) -> dict[str, object]:
        return {name: version(name) for name in FILE_PEERS[self.name] if name != "scipy"}

    def load(self, row: Row, inputs: list[Array]) -> Job:
        return partial(FILES[file_name(row)].loaders[self.name], file_name(row))

    def fetch(self, result: object) -> Array:
        return np.asarray(result)

    def time(self, job: Job, calls: int) -> float:
        return timeit.timeit(job, number=calls)


if __name__ == "__main__":
    serve(lambda: FilePeer(sys.argv[1]), {row.name: row for f in FAMILIES for row in f.rows})
