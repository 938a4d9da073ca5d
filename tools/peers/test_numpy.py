"""NumPy."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

import ours
import specimens
from specimens import Array, assert_all_same, assert_same, counting, extremes

ARRAYS = specimens.of_dtypes([*specimens.REAL, *specimens.COMPLEX]) | specimens.of_shapes(
    [*specimens.SHAPES, *specimens.EMPTY_SHAPES, (1500, 1001)]
)
BUNDLE = ARRAYS | specimens.of_names()


def save(folder: Path, array: Array, version: int = 1) -> Path:
    path = folder / "theirs"
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
    return path


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", ARRAYS)
def test_npy_both_ways(tmp_path: Path, name: str, version: int) -> None:
    assert_same(ours.read(save(tmp_path, ARRAYS[name], version)), ARRAYS[name])


@pytest.mark.parametrize("dtype", [*specimens.INTEGERS, *specimens.FLOATS])
def test_we_see_the_values_that_it_saved(tmp_path: Path, dtype: str) -> None:
    """A reader and a writer with the same mistake would pass a round trip, but not this."""
    array = counting(3, 4, dtype=dtype)
    if array.dtype.kind != "u":
        array -= 5
    text = ours.convert(save(tmp_path, array), "csv").read_text()
    assert [list(map(float, line.split(","))) for line in text.splitlines()] == array.tolist()


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [*specimens.INTEGERS, *specimens.FLOATS, *specimens.COMPLEX])
def test_we_read_big_endian(tmp_path: Path, dtype: str, order: str) -> None:
    array = extremes(dtype)
    swapped = array.astype(array.dtype.newbyteorder(">"))
    stored = np.asfortranarray(swapped) if order == "F" else swapped
    assert_same(ours.read(save(tmp_path, stored)), array)


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4), (2, 1, 3, 5), (700, 300)], ids=str)
def test_we_read_fortran_order(tmp_path: Path, shape: tuple[int, ...]) -> None:
    path = save(tmp_path, np.asfortranarray(counting(*shape)))
    assert b"'fortran_order': True" in path.read_bytes()
    assert_same(ours.read(path), counting(*shape))


def test_it_maps_our_npy(tmp_path: Path) -> None:
    mapped = np.load(ours.write(tmp_path, counting(3, 5), "npy"), mmap_mode="r")
    assert mapped.offset % 64 == 0
    assert_same(mapped, counting(3, 5))


class Unseekable(io.BytesIO):
    """Makes `zipfile` put each member's size after its data, as it does on a pipe."""

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        raise io.UnsupportedOperation


@pytest.mark.parametrize("layout", ["plain", "streamed", "zip64"])
@pytest.mark.parametrize("deflated", [False, True])
def test_we_read_its_npz(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, deflated: bool, layout: str
) -> None:
    bundle = BUNDLE | {"swapped": np.asfortranarray(counting(2, 3, 4, dtype=">i4"))}
    file = Unseekable() if layout == "streamed" else io.BytesIO()
    with monkeypatch.context() as patch:
        if layout == "zip64":
            # Every size and offset is then written as those past 2 GiB are.
            patch.setattr(zipfile, "ZIP64_LIMIT", 0)
        (np.savez_compressed if deflated else np.savez)(file, allow_pickle=False, **bundle)
    assert (b"PK\6\6" in file.getvalue()[-100:]) == (layout == "zip64")
    (tmp_path / "theirs").write_bytes(file.getvalue())
    want = bundle | {"swapped": counting(2, 3, 4, dtype="int32")}
    assert_all_same(ours.read_all(tmp_path / "theirs"), want)


@pytest.mark.parametrize(
    ("format", "method"), [("npz", zipfile.ZIP_STORED), ("npz-deflated", zipfile.ZIP_DEFLATED)]
)
def test_it_reads_our_npz(tmp_path: Path, format: str, method: int) -> None:
    path = ours.write(tmp_path, BUNDLE, format)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        assert {member.compress_type for member in archive.infolist()} == {method}
    with np.load(path) as members:
        assert_all_same(members, BUNDLE)


def test_more_members_than_a_plain_zip_holds(tmp_path: Path) -> None:
    bundle = {str(i): np.array(i) for i in range(2**16 + 1)}
    with np.load(ours.write(tmp_path, bundle, "npz")) as members:
        assert members.files == list(bundle)
        for name in members.files[::4096]:
            assert_same(members[name], bundle[name])


def test_an_npz_with_no_members(tmp_path: Path) -> None:
    with np.load(ours.write(tmp_path, {}, "npz")) as members:
        assert members.files == []


@pytest.mark.parametrize(
    ("dtype", "cause"),
    [("O", "object"), ("U3", "U3"), ("M8[s]", "M8"), ("f4,i4", "records"), ("longdouble", "f16")],
)
def test_we_refuse_other_dtypes_by_name(tmp_path: Path, dtype: str, cause: str) -> None:
    assert cause in ours.refusal_to_read(save(tmp_path, np.zeros(2, dtype)))


def awkward_floats() -> Array:
    bits = np.random.default_rng(0).integers(2**64, size=(500, 4), dtype="uint64").view("float64")
    return np.concatenate([extremes("float64"), np.where(np.isnan(bits), 0, bits)])


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
def test_we_read_savetxt(tmp_path: Path, delimiter: str) -> None:
    path = tmp_path / "theirs.txt"
    np.savetxt(path, awkward_floats(), delimiter=delimiter, header=delimiter.join("abcd"))
    assert_same(ours.read(path), awkward_floats())


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_loadtxt_reads_our_text(tmp_path: Path, format: str, delimiter: str) -> None:
    path = ours.write(tmp_path, awkward_floats(), format)
    assert_same(np.loadtxt(path, delimiter=delimiter), awkward_floats())
