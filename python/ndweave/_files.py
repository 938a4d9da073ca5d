"""Files in NumPy's, safetensors', MXNet's and ND4J's formats and CSV, on disk, S3 and HDFS."""

import operator
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import fspath
from pathlib import Path
from tokenize import TokenError
from types import EllipsisType
from typing import Any, Literal, Self

from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from . import _native
from ._errors import Unsupported
from ._fallback import CODES
from ._native import Array
from ._types import ArrayLike, Device, DType, DTypeLike, Location


@dataclass(frozen=True)
class Entry:
    """An array in a file.

    One that cannot be read, such as strings, has no `dtype`, and reading it gives the reason.
    """

    name: str | None
    shape: tuple[int, ...]
    dtype: DType | None


class Reader:
    """An open file, whose arrays are fetched only when they are asked for.

    Leaving a `with` block closes it.
    """

    def __init__(self, location: Location) -> None:
        file = _native.Reader(location)
        self._file: _native.Reader | None = file
        self._format, self._metadata = file.format, file.metadata
        self._entries = tuple(
            Entry(name, tuple(shape), dtype) for name, shape, dtype in file.entries
        )

    @property
    def format(self) -> str:
        """The format that the file was found to have."""
        return self._format

    @property
    def metadata(self) -> dict[str, str]:
        """A copy of the file's notes, which only safetensors has."""
        return self._metadata.to_dict()

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The file's arrays, in order."""
        return self._entries

    def position(self, key: str | int) -> int:
        """Where among the `entries` the last array of a name is, or that of an index.

        As in NumPy, "w.npy" finds "w" too. A name that is not there raises `KeyError`.
        """
        file, count = self._open_file(), len(self._entries)
        if isinstance(key, str):
            return file.position(key)
        index = operator.index(key)
        if not -count <= index < count:
            raise IndexError(f"there is no array {index} among {count}")
        return index % count

    def read(
        self, key: str | int = 0, *, rows: slice | None = None, device: Device = None
    ) -> Array:
        """The array of a name or an index. `rows` fetches only that part of axis 0."""
        file, position = self._open_file(), self.position(key)
        if rows is None:
            return file.read(position, None, device)
        if not isinstance(rows, slice):
            raise TypeError(f"rows is a slice, not {type(rows)}")
        [count] = self._entries[position].shape[:1] or [0]
        start, stop, step = rows.indices(count)
        if step != 1:
            raise ValueError(f"rows are read in one run, not with a step of {step}")
        return file.read(position, (start, max(start, stop)), device)

    def close(self) -> None:
        """Lets go of the file, once any reads in progress end. Arrays that were read stay valid."""
        self._file = None

    def __enter__(self) -> Self:
        self._open_file()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_file(self) -> _native.Reader:
        if (file := self._file) is None:
            raise ValueError("the Reader is closed")
        return file


class Archive(Mapping[str, Array]):
    """The arrays of an `.npz` file by their names, as NumPy's `load` gives them. Each is read when it is asked for."""

    def __init__(self, file: Reader, device: Device) -> None:
        self._file, self._device = file, device
        self.files = [entry.name or "" for entry in file.entries]

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str):
            raise KeyError(name)
        return self._file.read(name, device=self._device)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        """Lets go of the file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_for_numpy(path: Path, allow_pickle: bool) -> bool:
    """Whether it is an `.npy` of a dtype that we lack, or a pickle that may be loaded."""
    with path.open("rb") as file, suppress(ValueError, TokenError):
        if file.peek(1).startswith(pickle.PROTO):
            return allow_pickle and path.suffix not in (".bin", ".safetensors")
        header = read_array_header_1_0 if read_magic(file) == (1, 0) else read_array_header_2_0
        return header(file)[2].char not in CODES
    return False


def load(file: Location, *, allow_pickle: bool = False, device: Device = None) -> Any:
    """The one array in a file, whose format is told from the content.

    An `.npz` gives a mapping of its arrays instead, unless it has just one that was saved without a name.
    """
    is_local = "://" not in fspath(file) and Path(file).is_file()
    try:
        if Path(file).suffix == ".npz" and (is_local or "://" in fspath(file)):
            return _load_npz(file, is_local, device)
        return _native.Reader.load(file, device)
    except ValueError:
        if is_local and _is_for_numpy(Path(file), allow_pickle):
            raise Unsupported("the file holds more than numbers") from None
        raise


def _load_npz(file: Location, is_local: bool, device: Device) -> Any:
    reader = Reader(file)
    if is_local and any(entry.dtype is None for entry in reader.entries):
        raise Unsupported("the file holds more than numbers")
    names = [entry.name for entry in reader.entries]
    if reader.format.startswith("npz") and names != ["arr_0"]:
        return Archive(reader, device)
    return reader.read(device=device) if len(names) == 1 else _native.Reader.load(file, device)


def load_all(location: Location, *, device: Device = None) -> dict[str, Array] | list[Array]:
    """All the arrays in a file: a dict if they have names, and otherwise a list.

    It is an error if a name is repeated, or if one cannot be read. A `Reader` reaches the arrays of
    such a file one at a time, and has the metadata.
    """
    return _native.Reader.load_all(location, device)


def save(
    file: Location, arr: ArrayLike, allow_pickle: bool = True, *, format: str | None = None
) -> None:
    """Writes an array, atomically, in `format` or in the one that the extension names.

    If neither does, `.npy` is added to the name.
    """
    is_known = format is not None or _native.names_format(file)
    save_all(file if is_known else f"{fspath(file)}.npy", [arr], format=format)


def save_all(
    location: Location,
    arrays: Mapping[str, ArrayLike] | Sequence[ArrayLike],
    *,
    format: str | None = None,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """As `save`, for named or unnamed arrays.

    It is an error if the format has no place for the names of several, or for `metadata`, which
    only safetensors has.
    """
    if isinstance(arrays, Mapping):
        _native.save(location, list(arrays.values()), list(arrays), dict(metadata or {}), format)
    elif isinstance(arrays, Sequence):
        _native.save(location, list(arrays), None, dict(metadata or {}), format)
    else:
        raise TypeError(f"save_all takes a dict or a list of arrays, not {type(arrays)}")


def load_csv(
    location: Location,
    *,
    header: bool | None = None,
    columns: Sequence[str] | Sequence[int] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip_rows: int = 0,
    skip_footer: int = 0,
    missing: str | Sequence[str] = (),
    comment: str | EllipsisType | None = ...,
    empty_rows: Literal["skip", "nan"] | None = None,
    dtype: DTypeLike | None = None,
    device: Device = None,
) -> Array:
    """A table of numbers. What is not given is worked out from the file.

    `columns` are names or positions. `skip_rows` and `skip_footer` count lines. The cells in
    `missing` are NaN too. `comment` is the prefix of comments, or None if there are none; by
    default it is #, % or //. `empty_rows` says whether a row of bare separators is a gap or NaN.
    Without a `dtype` the result is float64, and an integer that this would round is an error.
    """
    if header is None and isinstance(columns, Sequence) and columns and isinstance(columns[0], str):
        header = True
    dialect = {
        "header": header,
        "columns": columns,
        "delimiter": delimiter,
        "decimal": decimal,
        "skip_rows": skip_rows,
        "skip_footer": skip_footer,
        "missing": [missing] if isinstance(missing, str) else missing,
        "comment": None if comment is ... else "" if comment is None else comment,
        "empty_rows": empty_rows,
    }
    return _native.load_csv(location, dialect, dtype, device)


def save_csv(
    location: Location,
    x: ArrayLike,
    *,
    columns: Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> None:
    """Writes a table that reads back exactly, under a header if `columns` are named."""
    _native.save_csv(location, x, {"columns": columns, "delimiter": delimiter, "decimal": decimal})
