"""The Dask example, on ndweave's chunks and on NumPy's, on one cluster."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

import ndweave.dask
from harness.arrays import Array
from harness.install import ROOT, BenchError

sys.path.append(str(ROOT / "python" / "examples"))
import dask_pca


def read_rows(path: Path, block_info: dict[None, Any]) -> Array:
    """NumPy's quickest way to a chunk: mapped, with no copy."""
    start, stop = block_info[None]["array-location"][0]
    return np.asarray(np.load(path, mmap_mode="r")[start:stop])


def race(rounds: int) -> tuple[float, float]:
    """The least time with ndweave's chunks, and that with NumPy's."""
    with (
        TemporaryDirectory() as folder,
        dask_pca.local_cluster() as cluster,
        Client(cluster) as client,
    ):
        path = Path(folder, "table.npy")
        dask_pca.write_table(path)
        os.sync()
        ndweave.dask.share_workers(client)
        ours = ndweave.dask.from_file(path, chunk_rows=dask_pca.CHUNK_ROWS)
        theirs = da.map_blocks(
            read_rows, path, chunks=ours.chunks, meta=np.empty((0, 0), ours.dtype)
        )
        seconds, variances = [], []
        for table in [ours, theirs] * rounds:
            start = perf_counter()
            variances.append(np.asarray(dask_pca.principal_components(table).eigenvalues))
            seconds.append(perf_counter() - start)
    if not np.allclose(variances, variances[0], rtol=1e-3):
        raise BenchError("dask: ndweave's chunks and NumPy's give different variances")
    return min(seconds[::2]), min(seconds[1::2])
