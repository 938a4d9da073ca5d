"""Cases for products."""

from collections.abc import Callable

from sheet import Sheet

FAMILIES: list[Callable[[Sheet], None]] = []
