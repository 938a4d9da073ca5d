"""Writes the Python package's type stubs, and the list of what it leaves to NumPy, from its table of names.

It needs the package, and the NumPy of `.ci/requirements.txt`. A test checks that the files are current.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import ndweave
from ndweave import _scalars, _table
from ndweave._dispatch import Function
from ndweave._ufuncs import Ufunc

ROOT = Path(__file__).resolve().parent.parent
HEADER = '''"""Made by `tools/stubs.py` from `_table.py`."""

# ruff: noqa
# fmt: off
import builtins
from typing import Any

from ndweave._native import Array as _Array
'''
# What the package's own namespace has beside its table.
PACKAGE = """from . import fft as fft, learn as learn, lib as lib, linalg as linalg, random as random, signal as signal
from . import sparse as sparse
__array_api_version__: builtins.str
def __getattr__(name: builtins.str) -> Any: ...
class _GivingOne(_ufunc):
    def __call__(self, *args: Any, **kwargs: Any) -> _Array: ...
"""
LIST_IN_DOCS = re.compile(r"(?<=<!-- tools/stubs.py -->\n).*?(?=<!-- end -->)", re.DOTALL)


def definition(name: str, function: Any) -> str:
    """Its parameters take anything, as NumPy's do. The result is an array where the native function says so."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return f"def {name}(*args: Any, **kwargs: Any) -> Any: ..."
    parameters = [
        p.replace(annotation=Any, default=p.empty if p.default is p.empty else ...)
        for p in signature.parameters.values()
    ]
    native = getattr(function, "_native", function)
    gives = getattr(native, "__annotations__", {}).get("return")
    text = str(inspect.Signature(parameters)).replace("Ellipsis", "...").replace("typing.", "")
    is_array = gives is ndweave.Array or inspect.isbuiltin(native)
    return f"def {name}{text} -> {'_Array' if is_array else 'Any'}: ..."


def declaration(module: str, name: str, value: Any) -> str:
    if isinstance(value, Ufunc):
        return f"{name}: {'_GivingOne' if value.nout == 1 else 'ufunc'}"
    if isinstance(value, Function) or inspect.ismethod(value):
        return definition(name, value)
    if any(value is cls for cls in _scalars.CLASSES.values()):
        return f"{name}: Any"
    for place, names in _table.ROWS[module].items():
        for own, _, other in (word.partition("=") for word in names.split()):
            if own == name and not other:
                return f"from {place.__name__} import {name} as {name}"
            if own == name:
                return f"from {place.__name__} import {other} as _{name}\n{name} = _{name}"
    return f"from {f'numpy.{module}'.rstrip('.')} import {name} as {name}"


def files() -> Iterator[tuple[Path, str]]:
    package = ROOT / "python" / "ndweave"
    for module, names in _table.NAMESPACES.items():
        lines = [f"{declaration(module, name, names[name])}\n" for name in sorted(names)]
        path = package / f"{module.replace('.', '/') or '__init__'}.pyi"
        yield path, HEADER + "".join(lines) + ("" if module else PACKAGE)

    methods = sorted((k, v) for k, v in vars(ndweave.Array).items() if isinstance(v, Function))
    lines = [f"    {re.sub(r'[(]self: Any', '(self', definition(*method))}\n" for method in methods]
    yield package / "_members.pyi", f"{HEADER}\nclass Members:\n{''.join(lines)}"

    functions = {
        f._path
        for names in _table.NAMESPACES.values()
        for f in names.values()
        if isinstance(f, Function) and not f._native
    }
    groups = {
        "Functions": {*functions, "vectorize"},
        "Methods": {name for name, method in methods if not method._native},
        "Distributions": {
            name
            for name, method in vars(ndweave.random.Generator).items()
            if getattr(method, "__wrapped__", None) is getattr(np.random.Generator, name, ...)
        },
    }
    items = (
        f"- **{title}:** {', '.join(f'`{name}`' for name in sorted(names))}."
        for title, names in groups.items()
    )
    text = "".join(f"{textwrap.fill(item, 120, subsequent_indent='  ')}\n" for item in items)
    page = ROOT / "docs" / "python.md"
    yield page, LIST_IN_DOCS.sub(text, page.read_text())


if __name__ == "__main__":
    for path, text in files():
        path.write_text(text)
