"""Reports the work that the Rust worker times by itself: loops of small operations, and narrow weights."""

from pathlib import Path

from harness.install import BenchError, output_of
from harness.tables import duration, size, table, times, verdict

Figures = dict[str, list[float]]


def run(*command: str | Path) -> Figures:
    """The figures of each row. `src/loops.rs` and `src/weights.rs` say what they are."""
    lines = [line.split("\t") for line in output_of(*command).splitlines()]
    if not lines:
        raise BenchError("no row has such a name")
    return {name: list(map(float, figures)) for name, *figures in lines}


def loops(rows: Figures) -> str:
    steps, set_ups = [], []
    for name, (first, second, *target) in rows.items():
        cells = [name, duration(first), duration(second)]
        if target:
            judged = [times(1 / target[0]), verdict(first <= target[0] * second)]
            steps.append([*cells, times(second / first), *judged])
        else:
            set_ups.append(cells)
    tables = [
        (["loop", "ndweave's step", "the plain one", "ratio", "target", "result"], steps),
        (["operations", "recording", "setting up"], set_ups),
    ]
    return "\n\n".join(table(header, body) for header, body in tables if body)


def weights(rows: Figures) -> str:
    body = [
        [
            dtype,
            duration(one),
            times(rows["F32"][2] / one),
            f"{reading / one:.0%}",
            size(int(allocated)),
            *(times(seconds / one) for seconds in several),
        ]
        for dtype, (reading, allocated, one, *several) in rows.items()
    ]
    header = ["weights", "a token", "speed over F32", "of the bandwidth", "allocated"]
    return table([*header, "2 at once", "4", "8", "16"], body)
