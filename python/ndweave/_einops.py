"""A back end for einops, which finds it among the subclasses of its own."""

from typing import Any

from einops._backends import NumpyBackend

import ndweave


class Backend(NumpyBackend):
    framework_name = "ndweave"

    def __init__(self) -> None:
        self.np = ndweave

    def from_numpy(self, x: Any) -> Any:
        return ndweave.asarray(x)

    def to_numpy(self, x: Any) -> Any:
        return x.to_numpy()
