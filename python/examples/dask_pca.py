"""Standardises a table that doesn't fit in the workers' memory, and finds its principal components.

python dask_pca.py                                   # a table of its own, on two local workers
python dask_pca.py s3://bucket/table.npy --scheduler tcp://scheduler:8786
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import dask
from distributed import Client, LocalCluster

import ndweave as nd
import ndweave.dask

WORKERS, WORKER_BYTES = 2, 300_000_000
COLUMNS, CHUNK_ROWS = 64, 65_536


def write_table(path: Path, size: int = 4 * WORKERS * WORKER_BYTES) -> None:
    """About `size` bytes of noisy mixtures of four factors, with a scale and a shift for each column."""
    rng, rows = nd.random.default_rng(0), -(-size // (4 * COLUMNS))
    mixing = rng.standard_normal((4, COLUMNS), nd.float32)
    table = rng.standard_normal((rows, COLUMNS), nd.float32)
    for start in range(0, rows, CHUNK_ROWS):
        part = table[start : start + CHUNK_ROWS]
        part += rng.standard_normal((len(part), 4), nd.float32) @ mixing
    table *= nd.linspace(1, 10, COLUMNS, dtype=nd.float32)
    table += nd.arange(COLUMNS, dtype=nd.float32)
    nd.save(path, table)


def principal_components(table: Any) -> nd.linalg.EigResult:
    """The variances along the principal axes, greatest first, and those axes as columns."""
    # Partial results are tiny, so one task may add up many of them.
    with dask.config.set(split_every=32):
        # Two passes, so that no chunk has to wait in memory for the statistics of them all.
        mean, deviation = dask.compute(table.mean(axis=0), table.std(axis=0))
        standard = (table - mean) / deviation
        correlation = (standard.T @ standard / len(table)).compute()
    variances, axes = nd.linalg.eigh(correlation)
    return nd.linalg.EigResult(variances[::-1], axes[:, ::-1])


def local_cluster() -> LocalCluster:
    return LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("table", nargs="?", help="a path or a URL that every worker can read")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    options = parser.parse_args()
    if options.scheduler and not options.table:
        parser.error("a cluster needs a table that its workers can read")

    with (
        tempfile.TemporaryDirectory() as folder,
        Client(options.scheduler or local_cluster()) as client,
    ):
        location = options.table or Path(folder, "table.npy")
        if not options.table:
            write_table(location)
        ndweave.dask.share_workers(client)
        table = ndweave.dask.from_file(location, chunk_rows=CHUNK_ROWS)
        start = time.perf_counter()
        variances, _ = principal_components(table)
        print(f"{table.nbytes / 1e9:.1f} GB in {time.perf_counter() - start:.1f} s")
        print("share of the variance:", variances[:6] / variances.sum())
        if client.cluster:
            client.shutdown()


if __name__ == "__main__":
    main()
