"""Finds the card and the CUDA toolkit, with the standard library alone."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

# ndweave opens these by name.
LIBRARIES = ["libnvrtc", "libcublas", "libcufft"]


def open_driver() -> ctypes.CDLL | None:
    # In the order in which ndweave tries them.
    for name in ("libcuda.so.1", "libcuda.so"):
        with suppress(OSError):
            return ctypes.CDLL(name)
    return None


def card() -> str | None:
    """Describes GPU 0 as the driver does, or gives `None` if there is no driver or no card."""
    if not (driver := open_driver()):
        return None
    if "STAND_IN" in os.environ:
        return "the stand-in driver, which is NOT A GPU"
    device, version, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    )
    major, minor = divmod(version.value // 10, 100)
    return None if failed else f"{name.value.decode()} (driver for CUDA {major}.{minor})"


def toolkits() -> list[Path]:
    return [Path(home) for home in (os.environ.get("CUDA_HOME"), "/usr/local/cuda") if home]


def library_path() -> list[Path]:
    return [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]


def libraries() -> dict[str, Path | None]:
    """The first folder with each library: on LD_LIBRARY_PATH, in a toolkit, or in a wheel."""
    wheels = [lib for site in sys.path for lib in sorted(Path(site).glob("nvidia/*/lib"))]
    installed = [home / lib for home in toolkits() for lib in ("lib64", "lib")]
    folders = [*library_path(), *installed, *wheels]
    return {
        name: next((folder for folder in folders if any(folder.glob(f"{name}.so*"))), None)
        for name in LIBRARIES
    }


def environment() -> dict[str, str]:
    """The environment in which ndweave finds the libraries.

    It is not for the Python peers, which it could part from the versions that they were built for.
    """
    folders = dict.fromkeys([*library_path(), *filter(None, libraries().values())])
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, folders))}


def tool(name: str) -> str | None:
    """One of the toolkit's programs."""
    in_toolkits = ":".join(str(home / "bin") for home in toolkits())
    return shutil.which(name) or shutil.which(name, path=in_toolkits)
