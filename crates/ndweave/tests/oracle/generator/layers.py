"""Cases for layers."""

from collections.abc import Callable

from sheet import Sheet

FAMILIES: list[Callable[[Sheet], None]] = []
