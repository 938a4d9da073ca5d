"""Every name of NumPy's is here, with its parameters, and the files that are made from the table are current."""

import inspect
import runpy
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import ndweave as nd
from ndweave import _table


@pytest.mark.parametrize("module", _table.ROWS)
def test_a_module_has_numpys_names_and_parameters(module):
    ours, theirs = (import_module(f"{xp}.{module}".rstrip(".")) for xp in ("ndweave", "numpy"))
    for name in {*getattr(theirs, "__all__", _table.NAMESPACES[module])} - {*_table.LEFT_OUT}:
        if not name.startswith("_") and inspect.isfunction(inspect.unwrap(getattr(theirs, name))):
            found, wanted = (inspect.signature(getattr(m, name)).parameters for m in (ours, theirs))
            is_in_order = [*wanted] == [key for key in found if key in wanted]
            assert is_in_order or (name == "clip" and {*wanted} == {*found}) or name == "seterr", (
                name
            )
        assert name.startswith("_") or hasattr(ours, name)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (nd.eye(2), np.eye(2)),
        (nd.add, np.add),
        (nd.random.default_rng(), np.random.default_rng()),
        (nd.random.RandomState(), np.random.RandomState()),
    ],
    ids=["array", "ufunc", "Generator", "RandomState"],
)
def test_an_object_has_numpys_members(ours, theirs):
    missing = {name for name in dir(theirs) if not name.startswith("_") and not hasattr(ours, name)}
    assert not missing


def test_the_stubs_and_the_list_in_the_docs_are_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/stubs.py"))
    assert [path.name for path, text in tool["files"]() if path.read_text() != text] == []


def test_ndarray_is_either_librarys_array_and_no_scalar():
    things = nd.ones(2), nd.array(["a"]), np.ones(2), nd.ones(2)[0], [1]
    assert [isinstance(x, nd.ndarray) for x in things] == [True, True, True, False, False]
    assert type(nd.ndarray(3)) is nd.Array
    assert not isinstance(nd.ones(2), np.ndarray)

    class Tagged(nd.ndarray):
        pass

    assert type(nd.ones(2).view(Tagged) + 1) is Tagged
    assert not isinstance(nd.ones(2), Tagged)


def test_the_classes_of_scalars_are_dtypes_and_kinds():
    assert nd.float32(1.5).dtype == nd.float32 == np.float32
    assert issubclass(nd.uint8, nd.unsignedinteger) and nd.issubdtype(nd.int8, nd.signedinteger)
    assert nd.complex64(1, 2) == 1 + 2j and nd.isnan(nd.float64(None)) and nd.int8("7") == 7
    assert all(isinstance(x, nd.generic) for x in (nd.bool(), np.bool())) and nd.issubdtype(
        int, nd.generic
    )
    assert not any(hasattr(nd.float64(1), name) for name in ("__len__", "__iter__"))
    np.testing.assert_equal(nd.ones(1, complex).dtype, nd.complex128)


def test_a_function_stands_for_numpys_in_a_table():
    assert {nd.add: 1, nd.concatenate: 2}[np.concatenate] == 2 and nd.add == np.add != nd.subtract
