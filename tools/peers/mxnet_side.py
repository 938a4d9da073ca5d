"""MXNet 1.9.1, in its own Python. It answers `process.py`, and arrays come and go as `.npz`."""

import sys
from typing import Any

import mxnet as mx  # type: ignore[import-not-found]
import numpy as np


def save(path: str, source: str, container: str, storage: str) -> None:
    with np.load(source) as members:
        arrays = {name: mx.nd.array(a, dtype=a.dtype) for name, a in members.items()}
    if storage != "default":
        arrays = {name: array.tostype(storage) for name, array in arrays.items()}
    if container == "record":
        [array] = arrays.values()
        with open(path, "wb") as file:
            # MXNDArraySaveRawBytes, which is also Scala's `serialize`.
            file.write(array.__getstate__()["handle"])
    else:
        mx.nd.save(path, arrays if container == "named" else list(arrays.values()))


def load(path: str, destination: str, container: str) -> None:
    loaded: Any
    if container == "record":
        loaded = [mx.nd.NDArray(None)]
        with open(path, "rb") as file:
            loaded[0].__setstate__({"handle": bytearray(file.read())})
    else:
        loaded = mx.nd.load(path)
    if container == "named":
        np.savez(destination, **{name: array.asnumpy() for name, array in loaded.items()})
    else:
        np.savez(destination, *(array.asnumpy() for array in loaded))


def main() -> None:
    for line in sys.stdin:
        verb, mode, *arguments = line.rstrip("\n").split("\t")
        try:
            with mx.np_shape(mode == "numpy"):
                (save if verb == "save" else load)(*arguments)
            print("ok", flush=True)
        except mx.MXNetError as error:
            print(f"error\t{error!r}", flush=True)


if __name__ == "__main__":
    main()
