"""Our side of an exchange: the `ndweave` command.

Arrays reach it and come back as `.npy` and `.npz`, which `test_numpy.py` checks by themselves.
"""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from specimens import Array

TARGET = Path(__file__).resolve().parents[2] / "target"
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", TARGET)) / "debug" / "ndweave"


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)


def output(*arguments: str | Path) -> str:
    done = run(*arguments)
    assert done.returncode == 0, done.stderr or done.stdout
    return done.stdout


def refusal(*arguments: str | Path) -> str:
    """The message of a command that must fail, without the paths, which hold the test's name."""
    done = run(*arguments)
    assert done.returncode == 1, done.stderr or done.stdout
    message = done.stderr
    for path in (argument for argument in arguments if isinstance(argument, Path)):
        message = message.replace(str(path), "")
    return message


def info(path: Path) -> Any:
    [file] = json.loads(output("info", "--json", path))
    return file


def convert(source: Path, format: str, *options: str) -> Path:
    destination = source.with_name(f"{source.name}.ours.{format}")
    output("convert", source, destination, "--format", format, *options)
    return destination


def write(folder: Path, arrays: Array | Mapping[str, Array], format: str) -> Path:
    """Writes one unnamed array, or several named ones."""
    source = folder / "given"
    with source.open("wb") as file:
        if isinstance(arrays, Mapping):
            np.savez(file, allow_pickle=False, **arrays)
        else:
            np.save(file, arrays)
    return convert(source, format)


def read(path: Path) -> Array:
    array: Array = np.load(convert(path, "npy"))
    return array


def read_all(path: Path) -> dict[str, Array]:
    with np.load(convert(path, "npz", "--dense")) as members:
        return dict(members)


def refusal_to_read(path: Path) -> str:
    return refusal("convert", path, path.with_name("unread.npz"))
