"""Making the array type known to the libraries that must be told of it, whenever they are imported."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from ._native import pose_in

# Each library's module, and ours that tells it.
ADAPTERS = {"dask.array": "ndweave.dask", "einops": "ndweave._einops", "pandas": "ndweave._pandas"}

# These functions know an array by `isinstance(x, numpy.ndarray)` alone, though they work on any. Without that pandas would
# take a mask for positions, and `assert_equal` an array for a number. So here, and nowhere else, ours say yes.
TRUSTING = {
    "numpy.testing._private.utils": ("assert_almost_equal", "assert_equal"),
    "pandas.core.algorithms": ("_ensure_arraylike", "factorize"),
    "pandas.core.common": ("is_bool_indexer",),
    "pandas.core.groupby.grouper": ("<genexpr>", "__init__", "_convert_grouper", "get_grouper"),
    "sklearn.model_selection._search": ("__init__",),
}


class _Watcher:
    """Finds those modules as Python does, and has each followed by its adapter."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in ADAPTERS else None
        if spec is not None and spec.loader is not None:
            spec.loader = _Following(spec.loader, ADAPTERS[name])  # type: ignore[assignment]
        return spec


class _Following:
    def __init__(self, loader: Any, adapter: str) -> None:
        self._loader, self._adapter = loader, adapter

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["_loader"], name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        import_module(self._adapter)


def watch() -> None:
    pose_in(TRUSTING)
    for name in ADAPTERS.keys() & sys.modules.keys():
        import_module(ADAPTERS[name])
    sys.meta_path.insert(0, _Watcher)
