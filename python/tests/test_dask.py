"""A scheduler and two worker processes, on loopback."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client

import ndweave as nd
import ndweave.dask
from checks import close, same

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import dask_pca

X = np.random.default_rng(0).normal(size=(60, 40))


@pytest.fixture(scope="module")
def client():
    with dask_pca.local_cluster() as cluster, Client(cluster) as client:
        ndweave.dask.share_workers(client)
        yield client


CALLS = {
    "element-wise": lambda x: np.exp(-x * x) + 2 * abs(x),
    "sum": lambda x: x.sum(axis=0),
    "sum of all": lambda x: x.sum(),
    "mean": lambda x: x.mean(axis=1),
    "std": lambda x: x.std(axis=0),
    "max": lambda x: x.max(axis=0),
    "cumsum": lambda x: x.cumsum(axis=0),
    "matmul": lambda x: x.T @ x,
    "tensordot": lambda x: np.tensordot(x, x, ((1,), (1,))),
    "concatenate": lambda x: np.concatenate([x, x + 1], axis=1),
    "einsum": lambda x: np.einsum("ij,ik->jk", x, x),
    "nanmax": lambda x: np.nanmax(x, axis=0),
    "slices": lambda x: x[5:50:3, ::-1],
    "where": lambda x: np.where(x > 0, x, 0).astype("float32"),
    "reshape": lambda x: x.reshape(60, 2, 20),
}


def check_blocks(result, expected):
    assert all(isinstance(block, nd.Array) for block in dask.compute(*result.to_delayed().flat))
    close(result.compute(), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_blocks_keep_their_type(client, call):
    check_blocks(call(da.from_array(nd.asarray(X), chunks=20)), call(X))


def test_a_dask_array_beside_ours(client):
    x, row = da.from_array(nd.asarray(X), chunks=20), nd.asarray(X[0])
    check_blocks(row * (x - row), X[0] * (X - X[0]))


@pytest.mark.parametrize("method", ["tasks", "p2p"])
def test_rechunk(client, method):
    x = da.from_array(nd.asarray(X), chunks=(7, 40)) + 1
    check_blocks(x.rechunk((60, 9), method=method), X + 1)


def test_percentiles():
    assert da.percentile(da.from_array(nd.arange(5.0)), [50]).compute(
        scheduler="sync"
    ).tolist() == [2]


def test_topk_and_unique_keep_the_chunks_type():
    values = np.arange(40) * 7 % 13
    x = da.from_array(nd.asarray(values), chunks=9)
    same(da.topk(x, 3).compute(scheduler="sync"), np.sort(values)[:-4:-1])
    same(da.unique(x).compute(scheduler="sync"), np.unique(values))


def test_dask_knows_a_chunks_size():
    assert sizeof(nd.zeros(10**6)) == pytest.approx(8e6, rel=0.001)


def test_workers_are_fitted(client):
    assert set(client.run(nd.num_threads).values()) == {1}
    assert set(client.run(nd.memory_limit).values()) == {dask_pca.WORKER_BYTES}


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's count of bytes read")
def test_a_task_reads_only_its_rows(tmp_path):
    table = np.arange(2_000_000.0).reshape(-1, 10)
    np.save(tmp_path / "a.npy", table)
    x = ndweave.dask.from_file(tmp_path / "a.npy", chunk_rows="160kB")
    x[:1].compute(scheduler="sync")
    before = bytes_read()
    same(x[100_000:102_000].compute(scheduler="sync"), table[100_000:102_000])
    assert 160_000 <= bytes_read() - before < 250_000

    np.save(tmp_path / "a.npy", table[:5])
    with pytest.raises(OSError, match="has changed"):
        x.compute(scheduler="sync")


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_an_empty_file(tmp_path, shape):
    np.save(tmp_path / "a.npy", np.zeros(shape))
    same(ndweave.dask.from_file(tmp_path / "a.npy").compute(scheduler="sync"), np.zeros(shape))


@pytest.mark.parametrize("chunk_rows", [0, -5, "100"])
def test_a_chunk_has_rows(tmp_path, chunk_rows):
    np.save(tmp_path / "a.npy", X)
    with pytest.raises(ValueError, match="chunk_rows"):
        ndweave.dask.from_file(tmp_path / "a.npy", chunk_rows=chunk_rows)


@pytest.mark.parametrize(
    ("variable", "url"),
    [("NDWEAVE_TEST_S3", "s3://arrays"), ("NDWEAVE_TEST_HDFS", "hdfs://{}/arrays")],
)
def test_workers_read_from_a_store(client, variable, url):
    if variable not in os.environ:
        pytest.skip("needs the servers of .ci/stores")
    folder = url.format(os.environ[variable])
    nd.save(f"{folder}/dask.npy", X)
    check_blocks(ndweave.dask.from_file(f"{folder}/dask.npy", chunk_rows=7), X)
    with pytest.raises(FileNotFoundError):
        nd.load(f"{folder}/missing.npy")


def test_the_example_gives_the_same_answer_when_a_worker_is_killed(client, tmp_path):
    path = tmp_path / "table.npy"
    dask_pca.write_table(path)
    try:
        table = ndweave.dask.from_file(path, chunk_rows=dask_pca.CHUNK_ROWS)
        assert table.nbytes >= 4 * dask_pca.WORKERS * dask_pca.WORKER_BYTES
        workers = set(client.run(os.getpid).values())
        variances, axes = dask_pca.principal_components(table)
        assert set(client.run(os.getpid).values()) == workers, "one ran out of memory"

        with ThreadPoolExecutor(1) as pool:
            again = pool.submit(dask_pca.principal_components, table)
            scheduler = client.cluster.scheduler
            while not all(
                worker.has_what and worker.processing for worker in list(scheduler.workers.values())
            ):
                assert not again.done()
                time.sleep(0.01)
            os.kill(min(workers), signal.SIGKILL)
            same(again.result().eigenvalues, np.asarray(variances))
            same(again.result().eigenvectors, np.asarray(axes))

        sums, products = 0, 0
        for part in np.array_split(np.load(path, mmap_mode="r"), 500):
            part = part.astype(float)
            sums, products = sums + part.sum(0), products + part.T @ part
        covariance = products / len(table) - np.outer(sums, sums) / len(table) ** 2
        correlation = covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2))
        close((axes * variances @ axes.T).astype(float), correlation, tolerance=1e-4)
    finally:
        path.unlink()


CUBED = """
import cubed, cubed.array_api as xp, numpy as np, ndweave as nd

def check(block):
    assert type(block) is nd.Array
    return block

X = np.random.default_rng(0).normal(size=(12, 8))
spec = cubed.Spec(".", allowed_mem="100MB", executor_name="single-threaded")
x = xp.asarray(X, chunks=4, spec=spec)
for result, expected in [
    (xp.exp(x) + x, np.exp(X) + X),
    (xp.sum(x, axis=0), X.sum(0)),
    (xp.mean(x, axis=1), X.mean(1)),
    (x.T @ x, X.T @ X),
    (xp.concat([x, x]), np.concat([X, X])),
    (x.rechunk((12, 2)), X),
]:
    np.testing.assert_allclose(cubed.map_blocks(check, result, dtype=result.dtype).compute(), expected)
"""


def test_cubed(tmp_path):
    env = os.environ | {"CUBED_BACKEND_ARRAY_API_MODULE": "ndweave"}
    subprocess.run([sys.executable, "-c", CUBED], cwd=tmp_path, env=env, check=True)
