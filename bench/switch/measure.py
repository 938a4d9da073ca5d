"""Times NumPy programs, and single small calls, before and after the import is switched to ndweave.

A script in `scripts/` makes its data with NumPy, names it in an `# inputs:` line, and leaves its answers in
`RESULT`. What follows that line is timed, once in each of some fresh processes, so first calls count.
"""

import contextlib
import io
import pickle
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter, sleep
from timeit import Timer
from typing import Any

import numpy as np

from harness.install import BENCH, BenchError
from harness.tables import duration, table, times, verdict
from harness.timing import least_time

SCRIPTS = {path.stem: path for path in sorted((Path(__file__).parent / "scripts").glob("*.py"))}
LIBRARIES = ("numpy", "ndweave")
# The geometric mean that the scripts aim for, the least for any one, and the least for a call.
MEAN, FLOOR, CALL_FLOOR = 2.0, 0.8, 1 / 1.5
# How far an answer may be from NumPy's, as a share of its greatest value. A script in `float32` drifts further.
TOLERANCES = {"perceptron": 2e-3, "window_layers": 1e-5}

SETUP = """
A, v, w = np.ones((200, 200)), np.ones(200), np.ones(200)
s, t, I = A[1, 1], A[2, 2], np.arange(29) * 3
"""
CALLS = [
    *("A[3, 4]", "A[3, 4] = 1.5", "A[3, 4] += s", "s * t", "bool(s > t)", "A[3, :50]"),
    *("A[3, :50] @ A[:50, 4]", "A[3, :50] += v[:50] * 2", "A[:, 3] = v * w"),
    *("np.zeros(200)", "v[I]", "numpy.dot(v, w)"),
]


@dataclass(frozen=True)
class Result:
    name: str
    numpy: float
    ndweave: float

    @property
    def ratio(self) -> float:
        return self.numpy / self.ndweave


def execute(name: str, library: str) -> tuple[float, dict[str, Any]]:
    """The time that a script takes on `library`, and its answers."""
    xp, names = import_module(library), dict[str, Any]()
    setup, rest = SCRIPTS[name].read_text().split("# inputs:")
    inputs, work = rest.split("\n", 1)
    exec(setup, names)
    for key in inputs.split():
        given = names[key]
        names[key] = [*map(xp.array, given)] if isinstance(given, list) else xp.array(given)
    # The threads of NumPy's BLAS spin for a while after they have worked.
    sleep(0.3)
    names["np"], code, start = xp, compile(work, name, "exec"), perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code, names)
    answers = {key: np.asarray(value) for key, value in names["RESULT"].items()}
    return perf_counter() - start, answers


def time_script(name: str, rounds: int) -> Result:
    best: dict[str, float] = {}
    for _ in range(rounds):
        answers = {}
        for library in LIBRARIES:
            seconds, answers[library] = pickle.loads(
                subprocess.check_output([sys.executable, "-m", __name__, name, library], cwd=BENCH)
            )
            best[library] = min(seconds, best.get(library, seconds))
        for key, wanted in answers["numpy"].items():
            found, bound = (
                answers["ndweave"][key],
                TOLERANCES.get(name, 1e-8) * np.abs(wanted).max(),
            )
            if found.shape != wanted.shape or not np.allclose(found, wanted, rtol=0, atol=bound):
                raise BenchError(f"{name}: ndweave's `{key}` is not NumPy's")
    return Result(name, **best)


def time_call(call: str, rounds: int) -> Result:
    timers = {
        name: Timer(call, SETUP, globals={"np": import_module(name), "numpy": np})
        for name in LIBRARIES
    }
    turns = [
        {name: least_time(timer.timeit, 0.005)[0] for name, timer in timers.items()}
        for _ in range(5 * rounds)
    ]
    return Result(f"`{call}`", **{name: min(turn[name] for turn in turns) for name in LIBRARIES})


def run(names: list[str], quick: bool) -> dict[str, list[Result]]:
    if unknown := {*names} - {*SCRIPTS, "calls"}:
        raise BenchError(f"there is no {unknown.pop()!r}; there are calls, {', '.join(SCRIPTS)}")
    rounds = 2 if quick else 5
    return {
        "script": [time_script(name, rounds) for name in SCRIPTS if name in names or not names],
        "call": [time_call(call, rounds) for call in CALLS if "calls" in names or not names],
    }


def markdown(results: dict[str, list[Result]]) -> str:
    parts = []
    for (kind, rows), floor in zip(results.items(), (FLOOR, CALL_FLOOR), strict=True):
        body = [
            [
                r.name,
                duration(r.numpy),
                duration(r.ndweave),
                times(r.ratio),
                verdict(r.ratio >= floor),
            ]
            for r in rows
        ]
        if kind == "script" and len(rows) == len(SCRIPTS):
            mean = geometric_mean(r.ratio for r in rows)
            body.append(["geometric mean", "", "", times(mean), verdict(mean >= MEAN)])
        parts += [table([kind, "NumPy", "ndweave", "ratio", "target"], body)] if rows else []
    return "\n\n".join(parts)


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(execute(*sys.argv[1:])))
