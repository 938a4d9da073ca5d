"""Looks for cliffs: times every case from Python, on ndweave, NumPy and jitted JAX."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from statistics import geometric_mean
from timeit import Timer
from typing import Any

import numpy as np

import ndweave as nd
from harness import system
from harness.install import BenchError
from harness.rows import jax
from harness.tables import duration, table, times
from harness.timing import least_time
from sweep.cases import CASES, Case

ROUNDS, TURN_SECONDS = 3, 0.01
# The least ratio to the faster peer that is not listed.
FLOOR = 0.8


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    ndweave: float
    numpy: float
    jax: float | None

    @property
    def ratio(self) -> float:
        """Against NumPy."""
        return self.numpy / self.ndweave

    @property
    def best_ratio(self) -> float:
        """Against the faster peer."""
        return min(self.numpy, self.jax or math.inf) / self.ndweave


def select(words: list[str]) -> list[Case]:
    """The cases of these groups, or with one of these in their names; all if there are none."""
    chosen = [c for c in CASES if not words or any(w == c.group or w in c.name for w in words)]
    if not chosen:
        groups = ", ".join(dict.fromkeys(case.group for case in CASES))
        raise BenchError(f"no case matches; the groups are {groups}")
    return chosen


def bind(formula: str, **names: Any) -> Callable[[], Any]:
    job: Callable[[], Any] = eval(f"lambda: {formula}", names)
    return job


def jitted(case: Case, inputs: dict[str, Any]) -> Callable[[], Any]:
    function = jax.jit(eval(f"lambda {', '.join(inputs)}: {case.formula}", {"xp": jax.numpy}))
    arrays = list(map(jax.numpy.asarray, inputs.values()))
    return lambda: function(*arrays).block_until_ready()


def agrees(got: Any, want: Any) -> bool:
    """Loosely, as NumPy's own sums drift by this much. Accuracy has tests of its own."""
    got = np.asarray(got)
    return bool(got.dtype == want.dtype and np.allclose(got, want, rtol=1e-2, atol=1e-2))


def turn(job: Callable[[], Any]) -> float:
    # Threads that spin in wait for more work would take a core from this turn.
    system.wait_until_idle(os.getpid())
    return least_time(Timer(job).timeit, TURN_SECONDS)[0]


def run_case(case: Case, with_jax: bool) -> Result:
    inputs = case.inputs()
    arrays = {name: nd.asarray(values) for name, values in inputs.items()}
    theirs, ours = bind(case.formula, xp=np, **inputs), bind(case.formula, xp=nd, **arrays)
    want = theirs()
    if not agrees(ours(), want):
        raise BenchError(f"{case.name}: ndweave's result is not NumPy's")
    if "pending" in nd.explain(ours()):
        ours = bind(f"xp.eval({case.formula})", xp=nd, **arrays)
    jobs = [ours, theirs]
    # JAX sits out where it promotes to another dtype.
    if with_jax and agrees((compiled := jitted(case, inputs))(), want):
        jobs.append(compiled)
    del want
    turns = [list(map(turn, jobs)) for _ in range(ROUNDS)]
    mine, numpy, *rest = map(min, zip(*turns, strict=True))
    return Result(case.group, case.name, mine, numpy, min(rest, default=None))


def run(cases: list[Case], with_jax: bool) -> list[Result]:
    if with_jax:
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jax.config.update("jax_enable_x64", True)
    results: list[Result] = []
    with np.errstate(all="ignore"):
        for group, members in groupby(cases, lambda case: case.group):
            print(f"[{len(results)}/{len(cases)}] {group}", file=sys.stderr)
            results += (run_case(case, with_jax) for case in members)
    return results


def figures(ratios: list[float], floor: float) -> list[str]:
    behind = sum(ratio < floor for ratio in ratios)
    return [times(geometric_mean(ratios)), times(min(ratios)), str(behind)]


def markdown(results: list[Result]) -> str:
    groups = [(name, list(members)) for name, members in groupby(results, lambda r: r.group)]
    summary = [
        [
            name,
            str(len(members)),
            *figures([r.ratio for r in members], 1),
            *figures([r.best_ratio for r in members], FLOOR),
        ]
        for name, members in [*groups, ("all", results)]
    ]
    losses = [
        [
            f"`{r.name}`",
            *(duration(t) if t else "" for t in (r.ndweave, r.numpy, r.jax)),
            times(r.best_ratio),
        ]
        for r in sorted(results, key=lambda r: r.best_ratio)
        if r.ratio < 1 or r.best_ratio < FLOOR
    ]
    against_numpy, against_both = ["NumPy", "least", "behind"], ["the faster peer", "least"]
    tables = [
        (["group", "cases", *against_numpy, *against_both, f"under {FLOOR}×"], summary),
        (["case", "ndweave", "numpy", "jax", "ratio"], losses),
    ]
    return "\n\n".join(table(header, body) for header, body in tables if body)
