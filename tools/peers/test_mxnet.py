"""MXNet 1.9.1."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

import ours
import specimens
from process import HERE, INSTALLED, PeerError, Process
from specimens import Array, assert_all_same, assert_same, counting, unnamed

DTYPES = ["bool", "int8", "uint8", "int32", "int64", *specimens.FLOATS, "bfloat16"]
BUNDLES = {
    "dtypes": specimens.of_dtypes(DTYPES),
    "shapes": specimens.of_shapes(shape for shape in specimens.SHAPES if shape),
    "empty": specimens.of_shapes([*specimens.EMPTY_SHAPES, (2,)]),
    "names": specimens.of_names(),
    "large": {"w": counting(1500, 1001)},
}
# With an array after it, which a record of the wrong length would spoil.
SCALAR = specimens.of_shapes([(), (2,)])


class Mxnet(Process):
    def save(
        self,
        folder: Path,
        arrays: dict[str, Array],
        container: str = "named",
        storage: str = "default",
        mode: str = "legacy",
    ) -> Path:
        source, path = folder / "for-mxnet.npz", folder / "theirs"
        np.savez(source, allow_pickle=False, **arrays)
        self.ask("save", mode, path, source, container, storage)
        return path

    def load(self, path: Path, container: str = "named") -> dict[str, Array]:
        destination = path.with_name("from-mxnet.npz")
        self.ask("load", "legacy", path, destination, container)
        with np.load(destination) as members:
            return dict(members)


@pytest.fixture(scope="module")
def mxnet() -> Iterator[Mxnet]:
    with Mxnet(INSTALLED / "mxnet-venv/bin/python", HERE / "mxnet_side.py") as process:
        yield process


@pytest.mark.parametrize("mode", ["legacy", "numpy"])
@pytest.mark.parametrize("bundle", BUNDLES)
def test_we_read_its_named_arrays(mxnet: Mxnet, tmp_path: Path, bundle: str, mode: str) -> None:
    theirs = mxnet.save(tmp_path, BUNDLES[bundle], mode=mode)
    assert_all_same(ours.read_all(theirs), BUNDLES[bundle])


@pytest.mark.parametrize("bundle", BUNDLES)
def test_it_reads_our_named_arrays(mxnet: Mxnet, tmp_path: Path, bundle: str) -> None:
    assert_all_same(mxnet.load(ours.write(tmp_path, BUNDLES[bundle], "mxnet")), BUNDLES[bundle])


@pytest.mark.parametrize("bundle", BUNDLES)
def test_we_write_its_bytes(mxnet: Mxnet, tmp_path: Path, bundle: str) -> None:
    theirs = mxnet.save(tmp_path, BUNDLES[bundle])
    assert ours.write(tmp_path, BUNDLES[bundle], "mxnet").read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("count", [0, 1, 3])
def test_an_unnamed_list(mxnet: Mxnet, tmp_path: Path, count: int) -> None:
    arrays = unnamed(counting(2, n + 1) for n in range(count))
    theirs = mxnet.save(tmp_path, arrays, "list")
    assert_all_same(ours.read_all(theirs), arrays)
    rewritten = ours.convert(theirs, "mxnet")
    assert rewritten.read_bytes() == theirs.read_bytes()
    assert_all_same(mxnet.load(rewritten, "list"), arrays)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_bare_record(mxnet: Mxnet, tmp_path: Path, dtype: str) -> None:
    array = specimens.extremes(dtype)
    theirs = mxnet.save(tmp_path, unnamed([array]), "record")
    assert_same(ours.read(theirs), array)
    written = ours.write(tmp_path, array, "mxnet-record")
    assert written.read_bytes() == theirs.read_bytes()
    assert_all_same(mxnet.load(written, "record"), unnamed([array]))


@pytest.mark.parametrize("mode", ["legacy", "numpy"])
def test_we_read_its_scalar(mxnet: Mxnet, tmp_path: Path, mode: str) -> None:
    assert_all_same(ours.read_all(mxnet.save(tmp_path, SCALAR, mode=mode)), SCALAR)


def test_it_reads_our_scalar_though_not_its_own(mxnet: Mxnet, tmp_path: Path) -> None:
    assert_all_same(mxnet.load(ours.write(tmp_path, SCALAR, "mxnet")), SCALAR)
    theirs = mxnet.save(tmp_path, SCALAR)
    with pytest.raises(PeerError):
        mxnet.load(theirs)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64", "uint8"])
@pytest.mark.parametrize("storage", ["row_sparse", "csr"])
def test_we_read_sparse_storage(mxnet: Mxnet, tmp_path: Path, storage: str, dtype: str) -> None:
    gaps = counting(6, 5, dtype=dtype)
    gaps[[0, 3, 5]] = gaps[:, 1] = 0
    arrays = {"gaps": gaps, "zeros": np.zeros_like(gaps), "full": gaps + 1}
    if storage == "row_sparse":
        arrays |= {"vector": gaps[:, 2], "cube": gaps.reshape(6, 1, 5)}
    theirs = mxnet.save(tmp_path, arrays, storage=storage)
    # The first record's storage type.
    assert theirs.read_bytes()[28] == {"row_sparse": 1, "csr": 2}[storage]
    assert_all_same(ours.read_all(theirs), arrays)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_it_reads_our_sparse_matrices(mxnet: Mxnet, tmp_path: Path, dtype: str) -> None:
    gaps = counting(6, 5, dtype=dtype)
    gaps[[0, 3, 5]] = gaps[:, 1] = 0
    arrays = {"gaps": gaps, "zeros": np.zeros_like(gaps)}
    theirs = mxnet.save(tmp_path, arrays, storage="csr")
    assert_all_same(mxnet.load(ours.convert(ours.convert(theirs, "npz"), "mxnet")), arrays)

    theirs = mxnet.save(tmp_path, {"gaps": gaps}, container="list", storage="csr")
    again = ours.convert(ours.convert(theirs, "npz"), "mxnet")
    assert again.read_bytes()[28] == 2
    assert_all_same(mxnet.load(again, "list"), {"arr_0": gaps})
