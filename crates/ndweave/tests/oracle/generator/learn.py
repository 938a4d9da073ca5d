"""Cases for learn."""

from collections.abc import Callable

from sheet import Sheet

FAMILIES: list[Callable[[Sheet], None]] = []
