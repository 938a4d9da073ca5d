"""What a bundle runs, and how each stage is judged."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

from gpu import cuda_host

BUNDLE = Path(__file__).resolve().parent
# Captured messages come out only at the end, which a stage that is stopped never reaches.
TESTS = [str(BUNDLE / "bin" / "gpu"), "--nocapture"]
# A filter that matches no test would pass too.
SOME_PASSED = r"test result: ok\. [1-9]"
# The benchmark stops this many seconds before its limit, to write up the rows that are done.
WRITE_UP = 15


class Status(StrEnum):
    PASSED = "passed"
    SKIPPED = "SKIPPED"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Outcome:
    status: Status
    why: str = ""


@dataclass(frozen=True)
class Turn:
    """What a stage is given."""

    seconds: float
    log: Path
    benchmark_options: list[str]


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Turn], Outcome]
    # The part of the time that is kept for it. It also gets what earlier stages leave.
    share: int


def kill(process: subprocess.Popen[str]) -> None:
    """Ends the process and whatever it has started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def execute(command: list[str | Path], turn: Turn, env: dict[str, str], cwd: Path) -> int | None:
    """Copies the output to the screen and the log. Gives the status, or `None` if time ran out."""
    late = threading.Event()
    with (
        turn.log.open("w", buffering=1) as log,
        subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        ) as process,
    ):

        def expire() -> None:
            late.set()
            kill(process)

        timer = threading.Timer(turn.seconds, expire)
        timer.start()
        try:
            for line in process.stdout or []:
                log.write(line)
                print(line.removesuffix("\n"))
            status = process.wait()
        finally:
            timer.cancel()
            kill(process)
    return None if late.is_set() else status


def judge(status: int | None, turn: Turn, expected: str = "") -> Outcome:
    if status is None:
        return Outcome(Status.FAILED, f"it was stopped after {turn.seconds:.0f} s")
    if status:
        return Outcome(Status.FAILED, f"it exited with status {status}")
    if not re.search(expected, turn.log.read_text()):
        return Outcome(Status.FAILED, f"nothing in its output matches `{expected}`")
    return Outcome(Status.PASSED)


def ndweave(command: list[str | Path], turn: Turn, cwd: Path = BUNDLE) -> int | None:
    return execute(command, turn, {**cuda_host.environment(), "NDWEAVE_REQUIRE_GPU": "1"}, cwd)


def tests(turn: Turn) -> Outcome:
    return judge(ndweave([*TESTS, "--skip", "faults::"], turn), turn, SOME_PASSED)


def faults(turn: Turn) -> Outcome:
    """One of these fills the card, which would starve any test beside it."""
    return judge(ndweave([*TESTS, "faults::", "--test-threads", "1"], turn), turn, SOME_PASSED)


def digits(turn: Turn) -> Outcome:
    # It draws a picture in its working directory.
    with TemporaryDirectory(prefix="ndweave-digits-") as folder:
        command: list[str | Path] = [BUNDLE / "bin" / "digits", "--gpu", BUNDLE / "digits.csv"]
        status = ndweave(command, turn, Path(folder))
    # The CPU gets 88%.
    return judge(status, turn, r"test accuracy:.*\((8[5-9]|9\d)\.")


def sanitize(tool: str, turn: Turn, must_finish: bool) -> Outcome:
    if not (sanitizer := cuda_host.tool("compute-sanitizer")):
        return Outcome(Status.SKIPPED, "compute-sanitizer is not on PATH or in a CUDA toolkit")
    options = ["--tool", tool, "--error-exitcode", "1"]
    if tool == "memcheck":
        # ndweave checks each status itself, and NVIDIA's libraries make calls that they expect to
        # fail. Every buffer comes from the stream-ordered pool.
        options += ["--report-api-errors", "no", "--track-stream-ordered-races", "all"]
    status = ndweave([sanitizer, *options, *TESTS, "kernels::"], turn)
    if status is None and not must_finish and "Race reported" not in turn.log.read_text():
        return Outcome(Status.SKIPPED, f"it did not finish in {turn.seconds:.0f} s: run it alone")
    return judge(status, turn, SOME_PASSED)


def benchmark(turn: Turn) -> Outcome:
    command: list[str | Path] = [sys.executable, BUNDLE / "bench" / "run.py", "--gpu"]
    command += ["--worker", BUNDLE / "bin" / "ndweave-bench"]
    command += ["--json", turn.log.with_suffix(".json")]
    command += ["--seconds", str(max(turn.seconds - WRITE_UP, 0)), *turn.benchmark_options]
    # It finds the libraries itself, and keeps them from the peers.
    outcome = judge(execute(command, turn, dict(os.environ), BUNDLE), turn)
    if outcome.status == Status.PASSED and (missed := turn.log.read_text().count("MISSED")):
        return Outcome(Status.PASSED, f"targets MISSED: {missed}")
    return outcome


# The shares add up to the default limit, so they are seconds in a full run.
STAGES = [
    Stage("tests", tests, 120),
    Stage("faults", faults, 20),
    Stage("digits", digits, 20),
    Stage("memcheck", lambda turn: sanitize("memcheck", turn, must_finish=True), 80),
    Stage("benchmark", benchmark, 325),
    Stage("racecheck", lambda turn: sanitize("racecheck", turn, must_finish=False), 5),
]
