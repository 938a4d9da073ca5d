"""The files that `--files` loads, each peer's best idiom for them, and the targets.

A row is named `load/FILE`, and the workers run in the folder that holds the files.
"""

import json
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.arrays import Array, normal
from harness.rows import Family, Lazy, Row

pandas, polars, safetensors = map(Lazy, ["pandas", "polars", "safetensors.numpy"])

# Just over 1 GiB of `float32`, so that ndweave's pool cannot keep it and must free it, as peers do.
SHAPE = (270_000, 1000)
CSV_BYTES, CSV_COLUMNS = 200_000_000, 20
# The most memory that loading a binary file may take, over the size of its data.
PEAK = 1.1

Writer = Callable[[Path], Array]


@dataclass(frozen=True)
class Target:
    """The least ratio against the fastest of some peers."""

    peers: tuple[str, ...]
    ratio: float


@dataclass(frozen=True)
class File:
    # Writes the file without ndweave's help, and gives the array that is in it.
    write: Writer
    loaders: Mapping[str, Callable[[str], object]]
    targets: list[Target]
    peak: float | None = None


def binary(head: bytes = b"", tail: bytes = b"") -> Writer:
    """Also writes the array as `.npy`, which is what `numpy.load` is given in every row."""

    def write(path: Path) -> Array:
        array = normal(*SHAPE)(np.random.default_rng(0))
        np.save(path.with_suffix(".npy"), array)
        if head:
            with path.open("wb") as file:
                file.writelines([head, array.data, tail])
        return array

    return write


def params() -> Writer:
    one_record = struct.pack("<3Q", 0x112, 0, 1)
    dense_f32_on_cpu = struct.pack("<I2i2q3i", 0xF993FAC9, 0, len(SHAPE), *SHAPE, 1, 0, 0)
    return binary(one_record + dense_f32_on_cpu, struct.pack("<2Q1s", 1, 1, b"w"))


def tensors() -> Writer:
    entry = {"dtype": "F32", "shape": SHAPE, "data_offsets": [0, 4 * SHAPE[0] * SHAPE[1]]}
    header = json.dumps({"w": entry}).encode().ljust(120)
    return binary(struct.pack("<Q", len(header)) + header)


def table(spell: Callable[[float], str]) -> Writer:
    """A header, then one block of rows again and again, since spelling 200 MB takes long."""

    def write(path: Path) -> Array:
        numbers = np.random.default_rng(0).normal(0, 100, (50_000, CSV_COLUMNS))
        cells = [list(map(spell, row)) for row in numbers.tolist()]
        header = ",".join(f"x{i}" for i in range(CSV_COLUMNS)) + "\n"
        block = "".join(",".join(row) + "\n" for row in cells)
        repeats = round(CSV_BYTES / len(block))
        path.write_text(header + block * repeats)
        return np.tile([list(map(float, row)) for row in cells], (repeats, 1))

    return write


NUMPY_LOAD = {"numpy": lambda name: np.load(Path(name).with_suffix(".npy"))}
SAFETENSORS = {"safetensors": lambda name: safetensors.load_file(name)["w"]}
# A data frame is not turned into a matrix until the clock has stopped.
CSV_LOADERS = {
    "numpy": lambda name: np.loadtxt(name, delimiter=",", skiprows=1),
    "pandas": lambda name: pandas.read_csv(name, engine="pyarrow"),
    "polars": lambda name: polars.read_csv(name),
}
BINARY_TARGETS = [Target(("numpy",), 1.0)]
CSV_TARGETS = [Target(("numpy",), 3.0), Target(("pandas", "polars"), 1.0)]

BINARY = {
    "1GB.npy": File(binary(), NUMPY_LOAD, BINARY_TARGETS, PEAK),
    "1GB.params": File(params(), NUMPY_LOAD, BINARY_TARGETS, PEAK),
    "1GB.safetensors": File(tensors(), NUMPY_LOAD | SAFETENSORS, BINARY_TARGETS, PEAK),
}
CSV = {
    "200MB-4-decimals.csv": File(table("{:.4f}".format), CSV_LOADERS, CSV_TARGETS),
    "200MB-all-digits.csv": File(table(repr), CSV_LOADERS, CSV_TARGETS),
}
FILES = BINARY | CSV

FAMILIES = [
    Family(family, None, [Row(f"load/{name}", [], np.asarray) for name in files])
    for family, files in [("binary", BINARY), ("csv", CSV)]
]


def file_name(row: Row) -> str:
    return row.name.partition("/")[2]
