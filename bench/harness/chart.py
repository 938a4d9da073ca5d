#!/usr/bin/env python3
"""Draws each row's ratio as a bar: `python3 bench/harness/chart.py target/bench.json > docs/speed.svg`."""

import json
import math
import sys
from html import escape
from pathlib import Path

WIDTH, TOP, PITCH, LABELS = 760, 64, 17, 200
# Where a ratio of 1 is, and the width of each doubling.
LEVEL, DOUBLING = 320, 120


def place(ratio: float) -> float:
    return min(max(LEVEL + DOUBLING * math.log2(ratio), LABELS + 10), WIDTH - 50)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(y: int, name: str, ratio: float, recycling: float | None) -> str:
    left, right = sorted([LEVEL, place(ratio)])
    colour = "#2b6cb0" if ratio >= 1 else "#c05621"
    shapes = [
        text(LABELS, y + 4, name, "end"),
        f'<rect x="{left:.0f}" y="{y - 6}" width="{right - left:.0f}" height="12" fill="{colour}"/>',
        text(WIDTH - 8, y + 4, f"{ratio:.2f}×", "end"),
    ]
    if recycling:
        shapes.append(
            f'<circle cx="{place(recycling):.0f}" cy="{y}" r="3" fill="#fff" stroke="#000"/>'
        )
    return "".join(shapes)


def draw(results: Path) -> str:
    rows = [row for row in json.loads(results.read_text())["rows"] if row["ratio"]]
    height = TOP + PITCH * len(rows)
    lines = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
            ' font-family="sans-serif" font-size="12">'
        ),
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(
            8,
            18,
            "The fastest peer's time over ndweave's. A dot is that with the peers recycling memory.",
        ),
    ]
    for ratio in 1, 2, 4, 8:
        lines.append(f'<path d="M{place(ratio):.0f} {TOP - 14}V{height}" stroke="#bbb"/>')
        lines.append(text(place(ratio), TOP - 20, f"{ratio}×", "middle"))
    for number, row in enumerate(rows):
        lines.append(bar(TOP + PITCH * number, row["name"], row["ratio"], row["recycling_ratio"]))
    return "\n".join([*lines, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(draw(Path(sys.argv[1])))
