"""An array's `flags`."""

from typing import Any

from ._native import Array

KEYS = {
    "C": "c_contiguous",
    "F": "f_contiguous",
    "W": "writeable",
    "O": "owndata",
    "A": "aligned",
    "X": "writebackifcopy",
}


class Flags:
    """How an array's elements are laid out, and whether they can be written to."""

    aligned, writebackifcopy = True, False

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return self._array._is_contiguous()

    @property
    def f_contiguous(self) -> bool:
        return self._array.T._is_contiguous()

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def behaved(self) -> bool:
        return self.writeable

    @property
    def carray(self) -> bool:
        return self.writeable and self.c_contiguous

    @property
    def farray(self) -> bool:
        return self.writeable and self.fnc

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return self._array._is_writable()

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array._set_writable(bool(value))

    def __getitem__(self, key: str) -> Any:
        if not (key.isupper() and hasattr(self, name := KEYS.get(key, key.lower()))):
            raise KeyError(f"there is no flag {key!r}")
        return getattr(self, name)

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"the flag {key!r} cannot be set")
        self.writeable = value

    def __eq__(self, other: object) -> bool:
        return all(getattr(other, name, None) == getattr(self, name) for name in KEYS.values())

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in KEYS.values())
