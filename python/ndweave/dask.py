"""Dask arrays whose chunks are ndweave's. Importing this makes the type known to Dask."""

import operator
import os
import uuid
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.array.dispatch import percentile_lookup

from . import _runtime
from ._files import Entry, Reader
from ._native import Array, bfloat16, empty
from ._types import Location

__all__ = ["from_file", "share_workers"]

da.register_chunk_type(Array)
# Dask has no default for this one.
percentile_lookup.register(Array, percentile_lookup.dispatch(np.ndarray))


def from_file(
    location: Location, key: str | int = 0, *, chunk_rows: int | str = "auto"
) -> da.Array:
    """An array in a file on disk, S3 or HDFS, as a Dask array with chunks of whole rows.

    `chunk_rows` is their number in a chunk, or a size such as "32MiB". Only the header is read now.
    Each worker opens the location for itself, and fetches only its chunk if the array is row-major
    and not compressed, as in a `.npy` by default. The file must not change meanwhile.
    """
    # Dask would take "100" for bytes.
    if chunk_rows.isdigit() if isinstance(chunk_rows, str) else operator.index(chunk_rows) < 1:
        raise ValueError(f"chunk_rows is 1 or more, or a size with a unit, not {chunk_rows!r}")
    location = os.fspath(location)
    # A worker may have another working directory.
    location = location if "://" in location else os.path.abspath(location)
    with Reader(location) as file:
        entry = file.entries[file.position(key)]
    if not entry.shape or entry.dtype is bfloat16:
        raise ValueError(f"Dask cannot cut shape {entry.shape} of {entry.dtype} into rows")
    wanted = (chunk_rows if all(entry.shape) else -1, *(-1 for _ in entry.shape[1:]))
    chunks = normalize_chunks(wanted, entry.shape, dtype=entry.dtype)
    # A name made from the arguments would let Dask reuse the chunks of an older file.
    name = f"from-file-{uuid.uuid4().hex}"
    tasks = {
        (name, k, *(0 for _ in entry.shape[1:])): (_Rows(location, key, entry, slice(*bounds)),)
        for k, bounds in enumerate(pairwise(accumulate(chunks[0], initial=0)))
    }
    return da.Array(tasks, name, chunks, meta=empty([0] * len(entry.shape), dtype=entry.dtype))


class _Rows:
    """The task that reads one chunk."""

    __name__ = "read_rows"

    def __init__(self, location: str, key: str | int, entry: Entry, rows: slice) -> None:
        self.location, self.key, self.entry, self.rows = location, key, entry, rows

    def __call__(self) -> Array:
        with Reader(self.location) as file:
            if file.entries[file.position(self.key)] != self.entry:
                raise OSError(f"{self.location} has changed since it was opened")
            return file.read(self.key, rows=self.rows)


def share_workers(client: Any, *, threads: int = 1) -> None:
    """Fits ndweave into each of a `distributed.Client`'s workers, now and when one is started.

    Dask runs a task on each of its threads, so by default each operation keeps to one. The memory
    that ndweave holds for reuse is bounded by a sixteenth of the worker's limit.
    """
    from distributed import WorkerPlugin

    class Share(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            _runtime.set_num_threads(threads)
            if limit := worker.memory_manager.memory_limit:
                _runtime.set_memory_limit(limit)

    client.register_plugin(Share(), name="ndweave")
