#!/usr/bin/env python3
"""Builds the GPU tests, the digits example and the benchmark for a host with no Rust or network."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUNDLE = ROOT / "target" / "gpu-bundle"
ARCHIVE = BUNDLE.with_suffix(".tar.gz")
LIMIT = 50_000_000

# One build, so that ndweave is compiled once.
BUILD = (
    "cargo build --locked --package ndweave --package ndweave-bench --package ndweave-tests"
    " --features cuda"
    " --test gpu --example digits --bin ndweave-bench --message-format json-render-diagnostics"
)

# The parts of the benchmark that a GPU needs.
BENCHMARK = ["gpu", "harness", "operations", "peers", "programs"]
# Each folder of the bundle, and the files that are copied there.
FILES = {
    ".": [
        "tools/gpu/run_bundle.py",
        "tools/gpu/stages.py",
        "crates/ndweave/examples/digits/digits.csv",
    ],
    "gpu": ["bench/gpu/__init__.py", "bench/gpu/cuda_host.py"],
    "bench": ["bench/run.py"],
    **{f"bench/{part}": [f"bench/{part}/*.py"] for part in BENCHMARK},
    "tests/oracle/golden": ["crates/ndweave-tests/tests/oracle/golden/*"],
}


def output_of(*command: str | Path) -> str:
    # Flags such as `target-cpu=native` would tie the programs to this machine.
    env = {name: value for name, value in os.environ.items() if not name.endswith("RUSTFLAGS")}
    done = subprocess.run(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.strip()


def provenance(profile: str) -> dict[str, str]:
    changed = " with uncommitted changes" if output_of("git", "status", "--porcelain") else ""
    commit = output_of("git", "rev-parse", "--short=12", "HEAD") + changed
    return {"commit": commit, "profile": profile, "rustc": output_of("rustc", "-V").split()[1]}


def build(profile: str) -> dict[str, str]:
    """The path of each program, by the name of its target."""
    messages = map(json.loads, output_of(*BUILD.split(), "--profile", profile).splitlines())
    return {m["target"]["name"]: m["executable"] for m in messages if m.get("executable")}


def assemble(programs: dict[str, str], facts: dict[str, str]) -> None:
    (BUNDLE / "bin").mkdir(parents=True)
    for name, path in programs.items():
        output_of("strip", "-o", BUNDLE / "bin" / name, path)
    for folder, patterns in FILES.items():
        (BUNDLE / folder).mkdir(parents=True, exist_ok=True)
        for file in (file for pattern in patterns for file in ROOT.glob(pattern)):
            shutil.copy(file, BUNDLE / folder)
    (BUNDLE / "bundle.json").write_text(json.dumps(facts, indent=2) + "\n")


def megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="release", help="cargo's profile (default: release)")
    profile = parser.parse_args().profile

    # A failure must not leave an older bundle to be taken for this one.
    shutil.rmtree(BUNDLE, ignore_errors=True)
    ARCHIVE.unlink(missing_ok=True)
    facts = provenance(profile)
    assemble(build(profile), facts)
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        archive.add(BUNDLE, BUNDLE.name)
    if (packed := ARCHIVE.stat().st_size) >= LIMIT:
        sys.exit(f"error: {ARCHIVE} is {megabytes(packed)}, and must be under {megabytes(LIMIT)}")
    size = sum(file.stat().st_size for file in BUNDLE.rglob("*") if file.is_file())
    print(f"Bundled {facts['commit']}, in the {profile} profile:")
    print(f"  {BUNDLE}  {megabytes(size)}\n  {ARCHIVE}  {megabytes(packed)}")


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
