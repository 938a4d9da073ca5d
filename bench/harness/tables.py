"""How every kind of work reports: figures, Markdown tables and JSON."""

import json
from dataclasses import asdict


def duration(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
    scale, unit = next((u for u in units if seconds >= 0.9995 * u[0]), (1e-9, "ns"))
    return f"{seconds / scale:#.3g}".rstrip(".") + f" {unit}"


def size(n: int) -> str:
    return f"{n / 2**20:.1f} MiB"


def times(value: float | None) -> str:
    return f"{value:.2f}×" if value else ""


def verdict(met: bool | None) -> str:
    return {True: "met", False: "**MISSED**", None: ""}[met]


def table(header: list[str], body: list[list[str]]) -> str:
    """Lays out a table whose first column is names and whose others are figures."""
    # A column with nothing in it, as in a quick run, is left out.
    first, *rest = (column for column in zip(header, *body, strict=True) if any(column[1:]))
    width = max(map(len, first))
    columns = [[cell.ljust(width) for cell in (first[0], "-" * width, *first[1:])]]
    for column in rest:
        width = max(map(len, column))
        rule = "-" * (width - 1) + ":"
        columns.append([cell.rjust(width) for cell in (column[0], rule, *column[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def as_json(results: object) -> str:
    """Dataclasses among the `results` become objects."""
    return json.dumps(results, indent=2, default=asdict) + "\n"
