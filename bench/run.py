#!/usr/bin/env python3
"""Compares ndweave with its peers on the same inputs, and prints a table."""

import argparse
import os
import sys
from pathlib import Path

import install


def peer_list(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in install.PEERS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(install.PEERS)}")
    return [name for name in install.PEERS if name in names]


def parse_options() -> argparse.Namespace:
    target = install.ROOT / "target"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="families, kernels or rows, such as fused, sum or matmul/f32-64")
    add("--peers", type=peer_list, default=list(install.PEERS), help=",".join(install.PEERS))
    add("--quick", action="store_true", help="fewer rounds, no recycling malloc, no peak memory")
    add("--venv", type=Path, default=target / "bench-venv", help="where the peers are installed")
    add("--json", type=Path, default=target / "bench.json", help="where the results are written")
    return parser.parse_args()


def compare(options: argparse.Namespace) -> None:
    # These need NumPy, which only the venv is sure to have.
    import measure
    import report
    import rows

    chosen = rows.select(options.rows)
    options.json.parent.mkdir(parents=True, exist_ok=True)
    run = measure.run(chosen, options.peers, install.rust_worker(), options.quick)
    print(report.markdown(run))
    options.json.write_text(report.json(run))
    print(f"\nWrote {options.json}", file=sys.stderr)


def main() -> None:
    options = parse_options()
    python = install.python_peers(options.venv, options.peers)
    if Path(sys.prefix).resolve() != options.venv.resolve():
        os.execv(python, [str(python), *sys.argv])
    compare(options)


if __name__ == "__main__":
    try:
        main()
    except (install.BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
