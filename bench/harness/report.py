"""Turns timings into ratios, and a run into Markdown or JSON."""

from dataclasses import asdict, dataclass
from itertools import groupby
from statistics import geometric_mean

from harness.install import OTHER_PEERS
from harness.measure import Memory, Result, Run, Setting
from harness.tables import as_json, duration, size, table, times, verdict
from harness.worker import Timing

# A recycling peer that takes more page faults than this in a call is still mapping fresh memory.
STRAY_FAULTS = 16


@dataclass(frozen=True)
class Score:
    """The geometric means of some rows' ratios."""

    name: str
    rows: int
    ratio: float | None
    recycling_ratio: float | None
    target: float | None
    met: bool | None


def rival(result: Result, peers: dict[str, Timing]) -> str | None:
    """The peer that a row is judged against, if it ran."""
    eligible = [name for name in peers if result.family.rival in (None, name)]
    return min(eligible, key=lambda name: peers[name].seconds, default=None)


def ratio(result: Result, peers: dict[str, Timing]) -> float | None:
    name = rival(result, peers)
    return peers[name].seconds / result.ndweave.seconds if name else None


def score(name: str, results: list[Result], target: float | None) -> Score:
    plain = [x for r in results if (x := ratio(r, r.peers))]
    recycling = [x for r in results if (x := ratio(r, r.recycling_peers))]
    mean, recycling_mean = (geometric_mean(xs) if xs else None for xs in (plain, recycling))
    met = mean >= target if mean and target else None
    return Score(name, len(plain), mean, recycling_mean, target, met)


def scores(run: Run) -> list[Score]:
    families = groupby(run.results, lambda result: result.family)
    each = [score(family.name, list(results), family.target) for family, results in families]
    return [*each, score("all", run.results, run.target)] if len(each) > 1 else each


def setting(run: Setting, rival: str = "the time in bold") -> str:
    facts = [*run.contenders.values(), run.toolchain]
    versions = (f"{k} {v}" for f in facts for k, v in f.items() if k not in ("simd", "threads"))
    ours = run.contenders["ndweave"]
    return (
        "{cpu}, {cores} cores, {system}, huge pages: {huge_pages}.".format(**run.machine)
        + f" ndweave ran {ours['simd']} on {ours['threads']} threads.\n{', '.join(versions)}.\n"
        f"Times are the least of {run.rounds} interleaved rounds."
        f" A ratio is {rival} over ndweave's."
    )


def timings(run: Run) -> str:
    peers = [name for name in run.contenders if name != "ndweave"]

    def cell(result: Result, peer: str) -> str:
        text = duration(result.peers[peer].seconds) if peer in result.peers else ""
        return f"**{text}**" if peer == rival(result, result.peers) else text

    body = [
        [r.row.name, duration(r.ndweave.seconds)]
        + [cell(r, peer) for peer in peers]
        + [times(ratio(r, r.peers)), times(ratio(r, r.recycling_peers))]
        + [f"{r.limit.seconds / r.ndweave.seconds:.0%} {r.limit.kind}" if r.limit else ""]
        for r in run.results
    ]
    return table(["row", "ndweave", *peers, "ratio", "peers recycling", "of the limit"], body)


def first_calls(run: Run) -> str:
    body = [
        [r.row.name]
        + [
            duration(r.first_calls[name]) if name in r.first_calls else ""
            for name in run.contenders
        ]
        for r in run.results
        if r.first_calls
    ]
    return table(["first call", *run.contenders], body) if body else ""


def summary(run: Run) -> str:
    body = [
        [s.name, str(s.rows), *map(times, (s.ratio, s.recycling_ratio, s.target)), verdict(s.met)]
        for s in scores(run)
    ]
    return table(["family", "rows", "geometric mean", "peers recycling", "target", "result"], body)


def weak_rows(run: Run) -> str:
    weak = [
        f"{r.row.name} ({times(x)})"
        for r in run.results
        if (x := ratio(r, r.peers)) and x < r.family.floor
    ]
    floor = times(run.results[0].family.floor)
    return (
        f"**MISSED**, being under {floor}: {', '.join(weak)}."
        if weak
        else f"No row is under {floor}."
    )


def fits(memory: Memory) -> bool:
    return memory.peak <= memory.bound + memory.allowance


def peaks(run: Run) -> str:
    body = [
        [r.row.name, size(m.peak), size(m.bound), verdict(fits(m))]
        for r in run.results
        if (m := r.memory)
    ]
    names = [r.memory.bound_name for r in run.results if r.memory]
    return table(["row", "peak memory", names[0], "result"], body) if body else ""


def caveats(run: Run) -> str:
    faulting = [
        f"{name} on {r.row.name}"
        for r in run.results
        for name, timing in r.recycling_peers.items()
        if name not in OTHER_PEERS and timing.page_faults > STRAY_FAULTS
    ]
    return f"Recycling did not stop the page faults of {', '.join(faulting)}." if faulting else ""


def markdown(run: Run) -> str:
    parts = (
        part(run) for part in (setting, timings, summary, weak_rows, first_calls, peaks, caveats)
    )
    return "\n\n".join(filter(None, parts))


def json(run: Run, **more: object) -> str:
    rows = [
        {
            "name": r.row.name,
            "family": r.family.name,
            "ndweave": asdict(r.ndweave),
            "peers": {name: asdict(timing) for name, timing in r.peers.items()},
            "recycling_peers": {name: asdict(timing) for name, timing in r.recycling_peers.items()},
            "first_calls": r.first_calls,
            "rival": rival(r, r.peers),
            "ratio": ratio(r, r.peers),
            "recycling_ratio": ratio(r, r.recycling_peers),
            "limit": r.limit and asdict(r.limit),
            "memory": r.memory and {**asdict(r.memory), "met": fits(r.memory)},
        }
        for r in run.results
    ]
    head = {key: value for key, value in vars(run).items() if key != "results"}
    families = list(map(asdict, scores(run)))
    return as_json({**head, "rows": rows, "families": families, **more})


def bars(run: Run) -> str:
    """What the Rust worker draws a chart from."""

    def label(r: Result) -> str:
        return f"{r.row.name}, against {r.family.rival}" if r.family.rival else r.row.name

    lines = (
        [label(r), *filter(None, (ratio(r, r.peers), ratio(r, r.recycling_peers)))]
        for r in run.results
        if ratio(r, r.peers)
    )
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)
