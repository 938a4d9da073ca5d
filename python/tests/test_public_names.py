"""The public names that are not NumPy's, and their signatures, are those in `public_names.txt`.

Programs depend on them, so the list may gain names and optional parameters, and lose nothing.
Running this file prints it.
"""

import dataclasses
import inspect
from pathlib import Path

import numpy as np
import pytest

import ndweave as nd
import ndweave.dask

MODULES = [nd, nd.fft, nd.learn, nd.linalg, nd.random, nd.signal, nd.sparse, ndweave.dask]
# What a class gets from only some versions of Python.
INCIDENTAL = {"__annotate_func__", "__buffer__", "__release_buffer__"}


def signature(function):
    """Without the annotations, whose text depends on the versions of Python and NumPy."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def members(name, cls):
    is_record = dataclasses.is_dataclass(cls) or issubclass(cls, tuple)
    bases = ", ".join(base.__name__ for base in cls.__bases__)
    yield f"class {name}({bases})" + (f": {', '.join(cls.__match_args__)}" if is_record else "")
    inherited = vars(cls.__base__) if cls.__base__.__name__.startswith("_") else {}
    for key, member in sorted({**inherited, **vars(cls)}.items()):
        is_special = key.startswith("__") and callable(member) and not is_record
        is_numpys = cls is nd.Array and key in vars(np.ndarray) and not is_special
        if is_numpys or key in INCIDENTAL or (key.startswith("_") and not is_special):
            continue
        if inspect.isfunction(member) or (callable(member) and not is_special):
            yield f"{name}.{key}{signature(member)}"
        elif key not in getattr(cls, "__match_args__", ()):
            yield f"{name}.{key}"


def public_names():
    """Each export, and each class that is not exported but is what a function returns."""
    results = set()
    for module in MODULES:
        theirs = np if module is nd else getattr(np, module.__name__.partition(".")[2], None)
        for key in sorted({*module.__all__} - {*getattr(theirs, "__all__", ())}):
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if inspect.isclass(value):
                yield from members(name, value)
            elif callable(value):
                yield name + signature(value)
                results.add(inspect.signature(value).return_annotation)
            else:
                yield name
    results -= {nd.Array, nd.random.Generator}
    ours = [cls for cls in results if inspect.isclass(cls) and cls.__module__.startswith("ndweave")]
    for cls in sorted(ours, key=lambda cls: cls.__name__):
        yield from members(cls.__name__, cls)


def test_the_public_names_are_those_listed():
    listed = Path(__file__).with_name("public_names.txt").read_text().splitlines()
    assert list(public_names()) == listed


def test_a_number_that_does_not_fit_raises_the_exported_error():
    with pytest.raises(nd.RangeError):
        nd.ones(1, dtype=nd.uint8) + 300


if __name__ == "__main__":
    print(*public_names(), sep="\n")
