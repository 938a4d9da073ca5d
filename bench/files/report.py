"""Judges the rows that load a file, and turns their run into Markdown or JSON."""

from dataclasses import asdict, dataclass

from files.measure import Result, Run
from files.rows import FILES, file_name
from harness.report import setting
from harness.tables import as_json, duration, size, table, times, verdict


@dataclass(frozen=True)
class Score:
    against: str
    ratio: float
    target: float | None
    met: bool | None


def speeds(result: Result) -> list[Score]:
    """A score for each target whose peers all ran."""
    scores = []
    for target in FILES[file_name(result.row)].targets:
        if all(peer in result.seconds for peer in target.peers):
            rival = min(target.peers, key=result.seconds.__getitem__)
            ratio = result.seconds[rival] / result.seconds["ndweave"]
            scores.append(Score(rival, ratio, target.ratio, ratio >= target.ratio))
    return scores


def memory(result: Result) -> Score | None:
    if result.peak_bytes is None:
        return None
    ratio, most = result.peak_bytes / result.data_bytes, FILES[file_name(result.row)].peak
    return Score("data", ratio, most, ratio <= most if most else None)


def judged(score: Score) -> list[str]:
    return [times(score.ratio), times(score.target), verdict(score.met)]


def markdown(run: Run) -> str:
    timings = [
        [r.row.name, *(duration(r.seconds[n]) if n in r.seconds else "" for n in run.contenders)]
        for r in run.results
    ]
    ratios = [[r.row.name, s.against, *judged(s)] for r in run.results for s in speeds(r)]
    peaks = [
        [r.row.name, size(r.peak_bytes or 0), size(r.data_bytes), *judged(score)]
        for r in run.results
        if (score := memory(r))
    ]
    tables = [
        (["row", *run.contenders], timings),
        (["row", "against", "ratio", "target", "result"], ratios),
        (["row", "peak memory", "data", "ratio", "at most", "result"], peaks),
    ]
    head = setting(run, rival="the peer's time")
    return "\n\n".join([head, *(table(header, body) for header, body in tables if body)])


def json(run: Run) -> str:
    rows = [
        {
            **vars(r),
            "row": r.row.name,
            "speeds": list(map(asdict, speeds(r))),
            "memory": (score := memory(r)) and asdict(score),
        }
        for r in run.results
    ]
    return as_json({**vars(run), "results": rows})
