#!/usr/bin/env python3
"""Runs ndweave's tests, example and benchmark on GPU 0, from a bundle that bundle.py has built."""

import argparse
import json
import shlex
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gpu import cuda_host
from stages import BUNDLE, STAGES, Outcome, Stage, Status, Turn


def parse_options() -> argparse.Namespace:
    names = [stage.name for stage in STAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path, help="the directory for the logs and the JSON")
    add("--stage", action="append", choices=names, help="run only this; it may be repeated")
    add("--seconds", type=float, default=570, help="the limit for the whole run (default: 570)")
    add("--benchmark", type=shlex.split, default=[], help="as in --benchmark='--shrink 4 fused'")
    return parser.parse_args()


def describe_host() -> dict[str, Any]:
    """Prints and returns what was bundled, and what it will run on."""
    if not (BUNDLE / "bundle.json").exists():
        sys.exit("error: run the copy of this script that bundle.py puts in target/gpu-bundle")
    facts: dict[str, Any] = json.loads((BUNDLE / "bundle.json").read_text())
    facts["card"] = cuda_host.card()
    facts |= {name: folder and str(folder) for name, folder in cuda_host.libraries().items()}
    for name, value in facts.items():
        print(f"{name + ':':<11}{value or 'NOT FOUND'}")
    if not facts["card"]:
        sys.exit("error: there is no NVIDIA driver, or it has no card: see what nvidia-smi says")
    return facts


def run_stage(stage: Stage, seconds: float, options: argparse.Namespace) -> Outcome:
    print(f"\n== {stage.name}, for at most {seconds:.0f} s")
    log = options.out.resolve() / f"{stage.name}.log"
    try:
        outcome = stage.run(Turn(seconds, log, options.benchmark))
    except OSError as error:
        return Outcome(Status.FAILED, str(error))
    # A stage that was asked for by name has to run.
    skipped = outcome.status == Status.SKIPPED
    return Outcome(Status.FAILED, outcome.why) if skipped and options.stage else outcome


def main() -> None:
    options = parse_options()
    deadline = time.monotonic() + options.seconds
    stages = [stage for stage in STAGES if not options.stage or stage.name in options.stage]
    seconds_a_share = options.seconds / sum(stage.share for stage in stages)
    facts = describe_host()
    options.out.mkdir(parents=True, exist_ok=True)

    done: list[dict[str, Any]] = []
    for i, stage in enumerate(stages):
        start = time.monotonic()
        kept = seconds_a_share * sum(later.share for later in stages[i + 1 :])
        outcome = run_stage(stage, max(deadline - start - kept, 0), options)
        done.append({"name": stage.name, **asdict(outcome), "seconds": time.monotonic() - start})
        # After every stage, in case the host is taken away.
        summary = json.dumps({**facts, "stages": done}, indent=2)
        (options.out / "summary.json").write_text(summary + "\n")

    print(f"\n== {facts['commit']} on {facts['card']}")
    for entry in done:
        print("{name:<10} {status:<7} {seconds:4.0f} s  {why}".format(**entry).rstrip())
    sys.exit(any(entry["status"] == Status.FAILED for entry in done))


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # A stage has its own process group, so only this process can pass on the request to stop.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
