"""A peer that lives in another process, since it is slow to start."""

import subprocess
from pathlib import Path
from typing import Self

from ours import TARGET

HERE = Path(__file__).resolve().parent
INSTALLED = TARGET / "peers"


class PeerError(Exception):
    """The peer raised an exception."""


class Process:
    """Sends a line of tab-separated words, and gets back `ok` or `error` and one more."""

    def __init__(self, *command: str | Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def ask(self, *words: object) -> str:
        assert self.process.stdin and self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        status, _, reply = self.process.stdout.readline().rstrip("\n").partition("\t")
        if status == "error":
            raise PeerError(reply)
        assert status == "ok", f"the peer has ended, or printed {status!r}"
        return str(reply)


def java(nd4j_version: str, source: str, *options: str) -> list[str | Path]:
    """The command that runs one of our Java files with that release of ND4J."""
    jars = INSTALLED / f"nd4j-{nd4j_version}"
    # Native libraries are unpacked beside the jars, and not into the home directory.
    unpack = f"-Dorg.bytedeco.javacpp.cachedir={jars / 'unpacked'}"
    fixed = ["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", unpack]
    return ["java", *fixed, *options, "-cp", jars / "*", HERE / source]
