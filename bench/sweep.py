"""Looks for cliffs: times every case from Python, on NumPy and on ndweave, and lists where NumPy wins."""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import groupby
from json import dumps
from statistics import geometric_mean
from time import perf_counter, sleep
from timeit import timeit
from typing import Any

import numpy as np

import ndweave as nd
from install import BenchError
from report import duration, table, times
from sweep_cases import CASES, Case

ROUNDS, TURN_SECONDS, BATCH_SECONDS = 3, 0.01, 0.0005
# Results of up to so many elements are computed at once, and need no `eval`.
AT_ONCE = 1024
# How long OpenBLAS's threads may go on spinning, and so take a core from the next turn.
BLAS_SPIN_SECONDS = 0.15


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    ndweave: float
    numpy: float

    @property
    def ratio(self) -> float:
        return self.numpy / self.ndweave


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


def least_time(job: Callable[[], Any]) -> float:
    deadline, best, calls = perf_counter() + TURN_SECONDS, math.inf, 1
    while best == math.inf or perf_counter() < deadline:
        if (elapsed := timeit(job, number=calls)) < BATCH_SECONDS:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return best


def run_case(case: Case) -> Result:
    inputs = case.inputs()
    arrays = {name: nd.asarray(values) for name, values in inputs.items()}
    theirs, ours = bind(case.formula, xp=np, **inputs), bind(case.formula, xp=nd, **arrays)
    want, got = theirs(), np.asarray(ours())
    # Loose, as NumPy's own sums drift by this much. Accuracy has tests of its own.
    if got.dtype != want.dtype or not np.allclose(got, want, rtol=1e-2, atol=1e-2):
        raise BenchError(f"{case.name}: ndweave's result is not NumPy's")
    if got.size > AT_ONCE:
        ours = bind(f"xp.eval({case.formula})", xp=nd, **arrays)
    del want, got
    turns = []
    for _ in range(ROUNDS):
        sleep(BLAS_SPIN_SECONDS if case.group == "products" else 0)
        turns.append((least_time(ours), least_time(theirs)))
    return Result(case.group, case.name, *map(min, zip(*turns, strict=True)))


def run(cases: list[Case]) -> list[Result]:
    results: list[Result] = []
    with np.errstate(all="ignore"):
        for group, members in groupby(cases, lambda case: case.group):
            print(f"[{len(results)}/{len(cases)}] {group}", file=sys.stderr)
            results += map(run_case, members)
    return results


def markdown(results: list[Result]) -> str:
    groups = [(name, list(members)) for name, members in groupby(results, lambda r: r.group)]
    summary = []
    for name, members in [*groups, ("all", results)]:
        ratios = [result.ratio for result in members]
        behind = sum(ratio < 1 for ratio in ratios)
        summary.append(
            [name, str(len(ratios)), times(geometric_mean(ratios)), times(min(ratios)), str(behind)]
        )
    losses = [
        [f"`{r.name}`", duration(r.ndweave), duration(r.numpy), times(r.ratio)]
        for r in sorted(results, key=lambda r: r.ratio)
        if r.ratio < 1
    ]
    tables = [
        (["group", "cases", "geometric mean", "least", "behind NumPy"], summary),
        (["case", "ndweave", "numpy", "ratio"], losses),
    ]
    return "\n\n".join(table(header, body) for header, body in tables if body)


def json(results: list[Result]) -> str:
    return dumps([asdict(result) for result in results], indent=2) + "\n"
