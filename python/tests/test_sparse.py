"""`nd.sparse` against SciPy."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import ndweave as nd
from checks import close, same

SHAPES = [(0, 0), (0, 3), (3, 0), (1, 1), (6, 4), (5, 5), (40, 300)]
DTYPES = ["bool", "int8", "uint64", "float32", "float64", "complex64"]


def twins(seed, shape, dtype="float64"):
    """Ours and SciPy's, from unsorted entries with repeats, zeros and empty rows. Some have none."""
    rng = np.random.default_rng(seed)
    count = int(np.prod(shape) * [0, 0.3, 1.5][seed % 3])
    rows, columns = (rng.integers(max(n, 1), size=count) for n in shape)
    values = rng.integers(0, 5, count).astype(dtype)
    if values.dtype.kind == "c":
        values *= 1 - 2j
    source = values, (rows // 2 * 2, columns)
    return nd.sparse.csr_array(source, shape), sp.csr_array(source, shape)


def alike(ours, theirs):
    """Passes if they have the same entries, zeros included."""
    assert nd.sparse.issparse(ours)
    ours, theirs = ours.tocsr(), theirs.tocsr().sorted_indices()
    assert ours.shape == theirs.shape
    same(ours.data, theirs.data)
    assert ours.indices.tolist() == theirs.indices.tolist()
    assert ours.indptr.tolist() == theirs.indptr.tolist()


def grid(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line).tocsr()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_operations(seed, shape, dtype):
    (a, p), (b, q) = twins(seed, shape, dtype), twins(seed + 4, shape[::-1], dtype)
    x = np.arange(shape[1] * 3).reshape(-1, 3).astype(dtype) if shape[1] else np.ones((0, 3), dtype)
    alike(a, p)
    alike(a.T, p.T)
    same(a.toarray(), p.toarray())
    same(a.diagonal(), p.diagonal())
    for ours, theirs in (a, p), (b.T, q.T):
        same(ours @ x, theirs @ x)
        same(ours @ nd.asarray(x[:, 1]), theirs @ x[:, 1])
        same(x.T @ ours.T, x.T @ theirs.T)
        same(nd.asarray(x[:, 0]) @ ours.T, x[:, 0] @ theirs.T)
        for axis in None, 0, -1:
            same(ours.sum(axis), theirs.toarray().sum(axis))
    alike(a @ b, p @ q)
    alike(a.T @ b.T, p.T @ q.T)
    alike(a + b.T, p + q.T)
    alike(a + a, p + p)
    alike(a * b.T, p * q.T)
    alike(a * 2.5, p * 2.5)
    same((a * x[:, 2]).toarray(), p.toarray() * x[:, 2])
    if dtype != "bool":
        alike(a - b.T, p - q.T)
    rows = [-1, 0, 0][: shape[0]]
    alike(a[rows], p[rows])
    alike(b.T[rows], q.T[rows])
    everywhere = tuple(np.indices(shape).reshape(2, -1))
    same(a[everywhere], p.toarray().ravel())
    same(b.T[everywhere], q.T.toarray().ravel())


def test_it_takes_what_scipys_does():
    a, p = twins(1, (6, 4))
    messy = [1.0, 2.0, 3.0, 0.0], [2, 0, 2, 1], [0, 3, 3, 4]
    for kind in "csr_array", "csc_array":
        for source in messy, (3, 2), [[0, 1], [2, 0]], (messy[0], ([0, 4, 0, 1], messy[1])):
            theirs = getattr(sp, kind)(source)
            theirs.sum_duplicates()
            alike(getattr(nd.sparse, kind)(source), theirs)
    for source in (
        *(p.asformat(f) for f in ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"]),
        a.T.T,
    ):
        same(nd.sparse.csr_array(source, dtype="float32").toarray(), p.toarray().astype("float32"))
    alike(nd.sparse.csr_array(sp.csr_matrix(p)), p)
    alike(nd.sparse.csr_array(([5], ([1.0], [2.0]))), sp.csr_array(([5], ([1], [2]))))
    for ours in a, a.T:
        alike(ours, ours.to_scipy())
        alike(pickle.loads(pickle.dumps(ours)), ours.to_scipy())
    alike(nd.sparse.eye_array(3, 4, k=1), sp.eye_array(3, 4, k=1))
    alike(
        nd.sparse.diags_array([[1.0, 2.0], [7.0]], offsets=[-1, 0]),
        sp.diags_array([[1.0, 2.0], [7.0] * 3], offsets=[-1, 0]),
    )
    alike(nd.sparse.kron(a, a.T), sp.kron(p, p.T, "csr"))
    alike(p @ a.T, p @ p.T)


def test_keys_and_writes():
    a, p = twins(2, (6, 4))
    mask, dense = np.arange(6) % 2 == 0, p.toarray()
    for key in np.s_[1:5], np.s_[::-1, 1::2], np.s_[:, [3, 0]], mask, np.ix_([2, 0], [1, 3]):
        same(a[key].toarray(), dense[key])
    for key in (2, -1), ([0, 2, 2], [1, -1, 0]), (4, [0, 1]):
        same(a[key], dense[key])
    transpose, copy = a.T, nd.sparse.csr_array(a)
    a.data *= 2
    a.data[0] = 0
    same(transpose.data, np.r_[0, 2 * p.data[1:]])
    alike(copy, p)
    with pytest.raises(ValueError, match="read-only"):
        a.indices[0] = 99


@pytest.mark.parametrize(
    ("source", "shape", "error", "cause"),
    [
        (([1, 2], ([0, 2], [0, 0])), (2, 2), IndexError, "entry 1 has the row 2"),
        (([1], ([0.5], [0])), (2, 2), ValueError, "entry 0 has the index 0.5"),
        (([1, 2], [0, 1], [0, 2, 1, 2]), None, ValueError, "pointer 2 falls"),
        (([1, 2], [0], [0, 2]), None, ValueError, "one index for each"),
        (([], ([], [])), None, ValueError, "needs `shape`"),
        ((2, -1), None, ValueError, "two axes"),
        ([1, 2], None, ValueError, "rank 2"),
        ([[1, 2]], (2, 1), ValueError, "has shape"),
    ],
)
def test_bad_input_is_named(source, shape, error, cause):
    with pytest.raises(error, match=cause):
        nd.sparse.csr_array(source, shape)


def test_nothing_takes_memory_for_a_long_axis(tmp_path):
    wide = nd.sparse.csr_array(([2.0], ([1], [2**40 - 1])), (3, 2**40))
    tall = nd.sparse.csc_array(([2.0], ([2**40 - 1], [1])), (2**40, 3))
    nd.sparse.save(tmp_path / "a.npz", tall * wide.T + tall)
    same(nd.sparse.load(tmp_path / "a.npz")[-2:].toarray(), [[0.0, 0, 0], [0, 6, 0]])
    same(wide.sum(1), [0.0, 2, 0])
    same(wide[1, [0, -1]], [0.0, 2])


def test_a_mean_does_not_overflow():
    for dense in np.ones((300, 300), "float16"), np.full((2, 2), 2**62):
        same(nd.sparse.csr_array(dense).mean(), dense.mean())


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/sparse.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})


def test_scipys_solvers_take_ours():
    p, b = grid(7), np.arange(49.0)
    a = nd.sparse.csr_array(p)
    np.testing.assert_allclose(spla.cg(spla.aslinearoperator(a), b)[0], spla.cg(p, b)[0])
    a, p = twins(1, (40, 300), "complex128")
    operator, x = spla.aslinearoperator(a), np.arange(80.0).reshape(40, 2)
    np.testing.assert_allclose(operator.H @ x, p.conj().T @ x)
    np.testing.assert_allclose(spla.lsqr(operator, x[:, 0])[0], spla.lsqr(p, x[:, 0])[0])


def test_cg():
    p, b = grid(12), np.sin(np.arange(144.0))
    inverse = sp.diags_array(1 / p.diagonal())
    for options in {}, {"rtol": 1e-11, "x0": b}, {"rtol": 0, "atol": 1e-3, "M": inverse}:
        x, info = nd.sparse.cg(nd.sparse.csr_array(p), b, **options)
        close(x, spla.cg(p, b, **options)[0], 1e-9)
        assert info == 0
    with pytest.warns(RuntimeWarning, match="did not converge"):
        x, info = nd.sparse.cg(p, b, maxiter=3)
    close(x, spla.cg(p, b, maxiter=3)[0])
    assert info == 3


def test_spsolve():
    rng = np.random.default_rng(0)
    b, noise = rng.normal(size=(400, 2)), sp.random_array((400, 400), density=0.01, rng=rng)
    skew = 0.01j * (noise - noise.T)
    for p in grid(20), -grid(20), grid(20) + noise, grid(20) + skew, grid(20)[::-1]:
        for side in b, b[:, 0]:
            close(nd.sparse.spsolve(nd.sparse.csr_array(p), side), spla.spsolve(p.tocsc(), side))


def test_a_large_equation_is_not_taken_for_singular_nor_an_overflow_for_a_solution():
    close(nd.sparse.spsolve([[1e20, -3e20], [0, 7.0]], [1.0, 1.1]), np.array([3.3, 1.1]) / 7)
    for solve in nd.sparse.spsolve, nd.sparse.cg:
        with pytest.raises(np.linalg.LinAlgError, match="too large for F32"):
            solve(np.float32([[1e-30]]), np.float32([1e30]))


def test_spsolve_solves_a_system_or_says_that_it_is_singular():
    rng, refused = np.random.default_rng(0), 0
    for seed in range(300):
        n = int(rng.integers(1, [6, 30, 200][seed % 3]))
        dense = rng.integers(-2, 3, (n, n)) * (rng.random((n, n)) < rng.random() ** 2)
        dense, b = dense @ dense.T if seed % 2 else dense, rng.normal(size=n)
        if seed % 5 == 0:
            dense[0] = dense[-1]
        if np.linalg.matrix_rank(dense) == n:
            close(nd.sparse.spsolve(dense, b), np.linalg.solve(dense, b), 1e-6)
            continue
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            nd.sparse.spsolve(dense, b)
        refused += 1
    assert 50 < refused < 250


@pytest.mark.parametrize(
    "solve", [nd.sparse.spsolve, lambda a, b: nd.sparse.cg(a, b, rtol=1e-13)[0]]
)
def test_gradients_reach_the_data_and_the_dense_operand(solve):
    p, b = grid(3), np.arange(9.0)
    gradient, to_b = nd.grad(lambda x: solve(x[0], x[0] @ x[1] + x[1]).sum())(
        (nd.sparse.csr_array(p), b)
    )
    inverse, (rows, columns) = np.linalg.inv(p.toarray()), p.nonzero()
    close(gradient.data, -inverse.sum(0)[rows] * (inverse @ b)[columns])
    close(to_b, 1 + inverse.sum(0))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("seed", range(3))
def test_files_go_both_ways(tmp_path, seed, dtype):
    a, p = twins(seed, (6, 4), dtype)
    npz, mtx = tmp_path / "a.npz", tmp_path / "a.mtx"
    for theirs in p, p.tocsc(), p.tocoo(), p.todia(), p.tobsr((3, 2)), sp.csr_matrix(p):
        sp.save_npz(npz, theirs, compressed=seed == 1)
        alike(nd.sparse.load(npz), theirs.tocsr())
    for ours, theirs in (a, p), (a.T, p.T):
        for save in nd.sparse.save, nd.sparse.save_npz:
            save(npz, ours)
            assert type(sp.load_npz(npz)) is type(theirs)
            alike(ours, sp.load_npz(npz))
        nd.sparse.save(mtx, ours)
        np.testing.assert_array_equal(
            scipy.io.mmread(mtx, spmatrix=False).toarray(), theirs.toarray()
        )
    if dtype != "bool":
        square = p[:4]
        for theirs in p, square + square.T, square + square.conj().T, square.toarray():
            scipy.io.mmwrite(mtx, theirs)
            (tmp_path / "a.mtx.gz").write_bytes(gzip.compress(mtx.read_bytes()))
            for path in mtx, tmp_path / "a.mtx.gz":
                np.testing.assert_array_equal(
                    nd.sparse.load(path).toarray(), sp.csr_array(theirs).toarray()
                )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": [0, 9]}, "entry 1 has the index 9"),
        ({"indptr": [0, 3, 2]}, "pointer 2 falls"),
        ({"data": [1.0]}, "one index for each"),
        ({"indices": [0.0, 1.0]}, "integers"),
        ({"shape": [2, 2, 2]}, "two axes"),
        ({"format": "bsr"}, "do not tile"),
        ({"format": "coo"}, "row.npy: it is missing"),
        ({"format": "dia", "offsets": [0]}, "do not suit"),
    ],
)
def test_a_damaged_npz_is_named(tmp_path, change, cause):
    members = {
        "format": "csr",
        "shape": [2, 2],
        "data": [1.0, 2.0],
        "indices": [0, 1],
        "indptr": [0, 1, 2],
    }
    np.savez(tmp_path / "a.npz", **members | change)
    with pytest.raises(ValueError, match=f"a.npz.*{cause}"):
        nd.sparse.load(tmp_path / "a.npz")
