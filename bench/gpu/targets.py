"""What ndweave aims for on a GPU, and whether a run got there."""

from dataclasses import dataclass
from statistics import geometric_mean

from gpu import rows as gpu_rows
from gpu.measure import GpuRun

BANDWIDTH_SHARE = 0.85


@dataclass(frozen=True)
class Goal:
    name: str
    value: float | None
    target: float
    # `None` unless every row and every peer that it names has run.
    met: bool | None


def goal(name: str, value: float | None, target: float, complete: bool = True) -> Goal:
    return Goal(name, value, target, value >= target if value and complete else None)


def against(run: GpuRun, family: str, peers: tuple[str, ...], name: str, target: float) -> Goal:
    """The geometric mean, over a family, of the fastest of these peers' times over ndweave's."""
    ratios = [
        min(r.peers[peer].seconds for peer in peers) / r.ndweave.seconds
        for r in run.results
        if r.family.name == family and all(peer in r.peers for peer in peers)
    ]
    rows = next(f.rows for f in gpu_rows.families(run.shrink) if f.name == family)
    mean = geometric_mean(ratios) if ratios else None
    return goal(f"{family}, against {name}", mean, target, complete=len(ratios) == len(rows))


def speed_goals(run: GpuRun) -> list[Goal]:
    return [
        against(run, "fused", ("torch",), "eager PyTorch", 3.0),
        against(run, "fused", gpu_rows.COMPILERS, "the faster compiler", 1.0),
        against(run, "matmul", ("torch",), "eager PyTorch", 1 / 1.05),
    ]


def copy_bandwidth(run: GpuRun) -> float | None:
    """The bytes read and written in a second by the fastest copy, once a peer has made one."""
    for r in run.results:
        if r.family.name == "copy" and r.peers:
            return run.traffic[r.row.name] / min(t.seconds for t in [r.ndweave, *r.peers.values()])
    return None


def bandwidths(run: GpuRun) -> dict[str, float]:
    """The bytes that ndweave reads and writes in a second, for each row."""
    return {r.row.name: run.traffic[r.row.name] / r.ndweave.seconds for r in run.results}


def bandwidth_goals(run: GpuRun) -> list[Goal]:
    """Each large element-wise row and sum, as a share of the copy's bandwidth."""
    copy, ours = copy_bandwidth(run), bandwidths(run)
    names = (row.name for row in gpu_rows.streaming(run.shrink))
    return [
        goal(name, ours[name] / copy if copy and name in ours else None, BANDWIDTH_SHARE)
        for name in names
    ]
