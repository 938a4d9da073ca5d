"""The `safetensors` package."""

from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
import torch

import ours
import specimens
from specimens import Array, assert_all_same, assert_same, counting

BUNDLES = {
    "dtypes": specimens.of_dtypes(["bool", *specimens.INTEGERS, *specimens.FLOATS, "complex64"]),
    "shapes": specimens.of_shapes([*specimens.SHAPES, *specimens.EMPTY_SHAPES, (1500, 1001)]),
    "names": specimens.of_names(),
    "nothing": {},
}
METADATA = {"format": "pt", "note": 'größe "重み"\n\\ \x01 😀', "": ""}


def by_name(arrays: dict[str, Array]) -> dict[str, Array]:
    """The package keeps no order."""
    return {name: arrays[name] for name in sorted(arrays)}


@pytest.mark.parametrize("bundle", BUNDLES)
def test_we_read_its_file(tmp_path: Path, bundle: str) -> None:
    safetensors.numpy.save_file(BUNDLES[bundle], tmp_path / "theirs")
    assert_all_same(by_name(ours.read_all(tmp_path / "theirs")), by_name(BUNDLES[bundle]))


@pytest.mark.parametrize("bundle", BUNDLES)
def test_it_reads_our_file(tmp_path: Path, bundle: str) -> None:
    got = safetensors.numpy.load_file(ours.write(tmp_path, BUNDLES[bundle], "safetensors"))
    assert_all_same(by_name(got), by_name(BUNDLES[bundle]))


def test_metadata_both_ways(tmp_path: Path) -> None:
    theirs = tmp_path / "theirs"
    safetensors.numpy.save_file({"w": counting(2)}, theirs, METADATA)
    assert ours.info(theirs)["metadata"] == METADATA
    with safetensors.safe_open(ours.convert(theirs, "safetensors"), "numpy") as file:
        assert file.metadata() == METADATA


def test_bfloat16_both_ways(tmp_path: Path) -> None:
    array = specimens.extremes("bfloat16")
    tensor = torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    safetensors.torch.save_file({"w": tensor}, tmp_path / "theirs")
    assert_same(ours.read(tmp_path / "theirs"), array)
    got = safetensors.torch.load_file(ours.write(tmp_path, {"w": array}, "safetensors"))["w"]
    assert got.dtype == torch.bfloat16
    assert_same(got.view(torch.int16).numpy(), array.view("int16"))


def test_torch_reads_mixed_widths_in_place(tmp_path: Path) -> None:
    """It views the mapped file, so an odd number of bytes must not misalign the next array."""
    dtypes = ["uint8", "float64", "float16", "float32"]
    arrays = {dtype: counting(3, dtype=dtype) for dtype in dtypes}
    got = safetensors.torch.load_file(ours.write(tmp_path, arrays, "safetensors"))
    assert_all_same({name: got[name].numpy() for name in arrays}, arrays)


def test_we_refuse_8_bit_floats_by_name(tmp_path: Path) -> None:
    tensor = torch.zeros(2, dtype=torch.float8_e4m3fn)
    safetensors.torch.save_file({"w": tensor}, tmp_path / "theirs")
    assert "F8_E4M3" in ours.refusal_to_read(tmp_path / "theirs")


def test_a_header_of_the_length_that_is_mxnets_magic_number(tmp_path: Path) -> None:
    # Writers may pad a header with spaces to any length, and the package reads such a file.
    whole = safetensors.numpy.save({"w": counting(2)})
    header, data = whole[8:-8], whole[-8:]
    path = tmp_path / "theirs"
    path.write_bytes((0x112).to_bytes(8, "little") + header.ljust(0x112) + data)
    assert_all_same(ours.read_all(path), safetensors.numpy.load_file(path))


def test_diff_compares_its_file_with_numpys(tmp_path: Path) -> None:
    theirs, same, other = (tmp_path / name for name in ["theirs", "same.npz", "other.npz"])
    safetensors.numpy.save_file({"w": counting(2, 3)}, theirs)
    np.savez(same, w=counting(2, 3))
    np.savez(other, w=counting(2, 3) + 1)
    assert [ours.run("diff", theirs, path).returncode for path in (same, other)] == [0, 1]
