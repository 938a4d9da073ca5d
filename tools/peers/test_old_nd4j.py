"""Older releases of ND4J, one for each generation of its files. We only read these."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import ours
from process import java
from specimens import Array, assert_same, counting


@dataclass(frozen=True)
class Release:
    version: str
    # How its buffers are marked. The oldest release writes bare values.
    mode: str | None
    dtype: str = "float32"
    # What it can write besides the usual files. `OldNd4jSide.java` has the meanings.
    extras: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.version}-{self.mode}-{self.dtype}"


TEXT = ("text", "permuted")
RELEASES = [
    Release("0.0.3.5.5.5", None),
    Release("0.0.3.5.5.5", None, "float64"),
    Release("0.4-rc3.8", "HEAP"),
    Release("0.4-rc3.8", "DIRECT", "float64"),
    Release("0.4.0", "HEAP", "float64", (*TEXT, "numpy")),
    Release("0.4.0", "DIRECT", extras=TEXT),
    Release("0.9.1", "JAVACPP", extras=(*TEXT, "numpy", "compressed")),
    Release("1.0.0-beta2", "LONG_SHAPE", extras=TEXT),
]

SPECIAL = np.array([[np.nan, np.inf, -np.inf], [1234567.5, -1234.25, 123]])
MATRICES = {
    "matrix": counting(2, 3),
    "row": counting(1, 3),
    "column": counting(3, 1),
    "scalar": np.array([[2.5]]),
    "transposed": counting(2, 3).T,
    "special": SPECIAL,
}
VIEW = {"view": counting(3, 4)[1:2]}
CUBE = {"cube": counting(2, 3, 4)}
PERMUTED = {"permuted": counting(2, 3, 4).transpose(1, 2, 0)}


def assert_read(folder: Path, suffix: str, arrays: dict[str, Array], dtype: str) -> None:
    for name, array in arrays.items():
        assert_same(ours.read(folder / f"{name}{suffix}"), array.astype(dtype))


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_we_read_its_files(tmp_path: Path, release: Release) -> None:
    options = ["-Ddtype=double"] if release.dtype == "float64" else []
    options += [f"-Dmode={release.mode}"] if release.mode in ("HEAP", "DIRECT") else []
    command = java(release.version, "OldNd4jSide.java", f"-Djava.io.tmpdir={tmp_path}", *options)
    subprocess.run([*command, *release.extras], cwd=tmp_path, check=True)
    assert (release.mode or "real").encode() in (tmp_path / "matrix.bin").read_bytes()

    assert_read(tmp_path, ".bin", MATRICES | CUBE, release.dtype)
    if "text" in release.extras:
        assert_read(tmp_path, ".bin", VIEW | PERMUTED, release.dtype)
        texts = MATRICES | VIEW | CUBE | PERMUTED | {"semicolons": SPECIAL}
        assert_read(tmp_path, ".txt", texts, "float64")
    else:
        # A view is written with its parent's whole buffer and no offset.
        assert "view" in ours.refusal_to_read(tmp_path / "view.bin")
    if release.mode is None:
        # `writeTxt` gave delimited text then.
        assert_read(tmp_path, ".txt", MATRICES, "float64")
    if "numpy" in release.extras:
        assert_read(tmp_path, ".txt", {"numpy": SPECIAL}, "float64")
    if "compressed" in release.extras:
        assert "FLOAT16" in ours.refusal_to_read(tmp_path / "compressed.bin")
