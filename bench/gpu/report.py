"""Turns a run on a GPU into Markdown or JSON."""

from dataclasses import asdict

from gpu.measure import GpuRun
from gpu.rows import VIA_CPU
from gpu.targets import Goal, bandwidth_goals, bandwidths, copy_bandwidth, speed_goals
from harness import report
from harness.tables import table, times, verdict


def rate(bytes_a_second: float | None) -> str:
    return f"{bytes_a_second / 1e9:.4g} GB/s" if bytes_a_second else ""


def percent(share: float | None) -> str:
    return f"{share:.1%}" if share else ""


def judgement(goal: Goal) -> str:
    return verdict(goal.met) or "not judged"


def setting(run: GpuRun) -> str:
    facts = {k: v for f in [*run.contenders.values(), run.toolchain] for k, v in f.items()}
    versions = (f"{k} {v}" for k, v in facts.items() if k not in ("simd", "threads"))
    return (
        "{card}, beside {cpu}, {cores} cores, {system}.".format(**run.machine)
        + f"\n{', '.join(versions)}.\nTimes are the least of {run.rounds} interleaved rounds."
        " A ratio is the time in bold over ndweave's."
    )


def caveats(run: GpuRun) -> str:
    lines = []
    if any(r.row.name.endswith(VIA_CPU) for r in run.results):
        lines.append(f"In a `{VIA_CPU}` row ndweave works on the CPU, and is timed there and back.")
    if run.shrink > 1:
        lines.append(f"The rows are shrunk {run.shrink} times, and may fit in the card's cache.")
    if run.peer_device == "cpu":
        lines.append("**The peers ran on the CPU, so these figures say nothing of a GPU.**")
    return "\n".join(lines)


def timings(run: GpuRun) -> str:
    return f"{report.timings(run)}\n\n{report.summary(run)}" if run.results else ""


def speed(run: GpuRun) -> str:
    body = [[g.name, times(g.value), times(g.target), judgement(g)] for g in speed_goals(run)]
    return table(["family", "geometric mean", "target", "result"], body)


def bandwidth(run: GpuRun) -> str:
    copy, ours = rate(copy_bandwidth(run)), bandwidths(run)
    body = [
        [g.name, rate(ours.get(g.name)), percent(g.value), percent(g.target), judgement(g)]
        for g in bandwidth_goals(run)
    ]
    return (
        f"The card copies {copy}, counting bytes read and written.\n\n"
        if copy
        else "The card's bandwidth is unknown: that takes the copy row, and PyTorch or CuPy.\n\n"
    ) + table(["row", "ndweave", "of the copy", "target", "result"], body)


def failures(run: GpuRun) -> str:
    return "\n".join(f"- **FAILED**: {failure}" for failure in run.failures)


def markdown(run: GpuRun) -> str:
    parts = (part(run) for part in (setting, caveats, timings, speed, bandwidth, failures))
    return "\n\n".join(filter(None, parts))


def json(run: GpuRun) -> str:
    goals = [*speed_goals(run), *bandwidth_goals(run)]
    return report.json(run, copy_bandwidth=copy_bandwidth(run), targets=list(map(asdict, goals)))
