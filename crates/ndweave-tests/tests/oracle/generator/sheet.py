"""The text of a golden file.

A case is one line: an operation, its arguments, a relation and the results, or else the word
`error` and the kind that it must have.

    floor_divide* I8(2):7,-7 2 = I8(2):3,-4

After `grad.`, the results are the operation's gradients, as `gradients.py` describes.

A `*` says that the case also holds with a leading axis added to every array. A long argument is
written once, on a line that starts with its `$name`. A complex number is `real_imaginary`.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from errors import kind_of
from samples import Array, Brain, name_of, to_brain

Reference = Callable[..., Any]


@dataclass(frozen=True)
class Within:
    """An error of at most `epsilons` times the greater of the result's magnitude and `scale`.

    The sign of a zero counts unless there is a scale. Integers are always exact. Half floats get
    the epsilons of `F32`, in which they are computed, and one of their own for the last rounding.
    """

    epsilons: int
    scale: float | None = None

    def __str__(self) -> str:
        if self.scale is None:
            return f"~{self.epsilons}" if self.epsilons else "="
        return f"~{self.epsilons},{self.scale:g}"


EXACT = Within(0)
EITHER_ZERO = Within(0, 0)


@dataclass(frozen=True)
class Keep:
    """Axes that stay in the result."""

    axes: tuple[int, ...] | None


@dataclass(frozen=True)
class Region:
    """A basic index."""

    items: tuple[Any, ...]

    def __str__(self) -> str:
        def item(at: Any) -> str:
            if isinstance(at, slice):
                return ":".join("" if n is None else str(n) for n in (at.start, at.stop, at.step))
            return str(at)

        return f"s[{','.join(map(item, self.items))}]"


def element(value: Any, nan_has_sign: bool) -> str:
    if isinstance(value, np.complexfloating):
        return f"{element(value.real, nan_has_sign)}_{element(value.imag, nan_has_sign)}"
    if not isinstance(value, np.floating):
        return str(int(value))
    if np.isnan(value):
        return "-nan" if nan_has_sign and np.signbit(value) else "nan"
    return str(value).removesuffix(".0")


def literal(array: Array, nan_has_sign: bool = False) -> str:
    values = ",".join(element(value, nan_has_sign) for value in array.flat)
    return f"{name_of(array)}({','.join(map(str, array.shape))}):{values}"


class Sheet:
    """The lines of one golden file."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[str, str] = {}

    def case(
        self,
        operation: str,
        reference: Reference,
        *arguments: Any,
        within: Within = EXACT,
        batch: bool = False,
    ) -> None:
        """Records what `reference` returns or raises. It may write to its arguments."""
        words = [self.word(argument) for argument in arguments]
        try:
            answer = reference(
                *(np.array(a) if isinstance(a, np.ndarray) else a for a in arguments)
            )
        except (IndexError, OverflowError, TypeError, ValueError, ZeroDivisionError) as error:
            self.lines.append(" ".join([operation, *words, "= error", kind_of(operation, error)]))
            return
        results = [
            np.asarray(r) for r in (answer if isinstance(answer, tuple | list) else [answer])
        ]
        # NumPy has no BF16: the answer is that for F32, rounded.
        if any(isinstance(argument, Brain) for argument in arguments) and operation != "cast":
            results = [to_brain(r) if r.dtype == np.float32 else r for r in results]
        relation = within if any(r.dtype.kind in "fc" for r in results) else EXACT
        head = operation + "*" * batch
        self.lines.append(" ".join([head, *words, str(relation), *map(literal, results)]))

    def word(self, argument: Any) -> str:
        match argument:
            case np.ndarray():
                return self.shorten(literal(argument, nan_has_sign=True))
            case np.dtype():
                return name_of(np.empty(0, argument))
            case None:
                return ".."
            case tuple():
                return f"[{','.join(map(str, argument))}]"
            case Keep(axes):
                return "keep" + self.word(axes)
            case bool():
                return str(argument).lower()
            case complex():
                return f"{argument.real}_{argument.imag}"
            case _:
                return str(argument)

    def shorten(self, text: str) -> str:
        if len(text) > 20 and text not in self.names:
            name = f"${text.partition('(')[0]}.{zlib.crc32(text.encode()) >> 12:05x}"
            assert name not in self.names.values()
            self.names[text] = name
            self.lines.append(f"{name} {text}")
        return self.names.get(text, text)
