#!/usr/bin/env python3
"""Compares ndweave with its peers on the same inputs, and prints a table."""

import argparse
import math
import os
import subprocess
import sys
import time
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from harness import install
from harness.tables import as_json
from programs import in_rust

SHRINKS = [4**power for power in range(7)]
GPU_DEFAULTS = {"shrink": 1, "seconds": math.inf, "peer_device": "cuda"}
PEERS = {
    "cpu": [*install.PEERS, *install.OTHER_PEERS],
    "programs": list(install.PROGRAM_PEERS),
    "training": ["jax", "torch", *install.RUST_PEERS],
    "sparse": ["numpy", "sprs", "faer"],
    "weights": [],
    "files": list(install.FILE_PEERS),
    "python": list(install.PYTHON_PEERS),
    "sweep": ["numpy", "jax"],
    "switch": ["numpy"],
    "scale": [],
    "loops": [],
    "gpu": install.GPU_PEERS,
}


def parse_options() -> argparse.Namespace:
    target = install.ROOT / "target"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="families, kernels or rows, such as fused, sum or matmul/f32-64")
    add("--peers", help="; ".join(f"{mode}: {','.join(peers)}" for mode, peers in PEERS.items()))
    add("--quick", action="store_true", help="fewer rounds, no recycling malloc, no peak memory")
    add("--venv", type=Path, default=target / "bench-venv", help="where the peers are installed")
    add("--json", type=Path, help="where the results are written")
    add("--chart", type=Path, help="an SVG file in which to draw the rows' ratios")
    add("--worker", type=Path, help="a built ndweave-bench, so that cargo is not needed")
    add(
        "--gpt2",
        type=Path,
        help="distilgpt2's model.safetensors, for --weights and a row of --programs",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--programs", action="store_true", help="time the example programs instead")
    add("--training", action="store_true", help="time training steps and gradients instead")
    add("--sparse", action="store_true", help="time sparse matrices instead")
    add("--weights", action="store_true", help="time GPT-2 on weights of each dtype instead")
    add("--files", action="store_true", help="time the loading of large files instead")
    add("--python", action="store_true", help="time the Python package against Rust, and Dask")
    add("--sweep", action="store_true", help="look for cases in which NumPy or JAX is faster")
    add("--switch", action="store_true", help="time NumPy programs with the import switched")
    add("--scale", action="store_true", help="time ndweave alone on ten times each row's work")
    add("--loops", action="store_true", help="time loops of small operations against plain Rust")
    add("--gpu", action="store_true", help="run on GPU 0, with the peers that this Python has")
    add = parser.add_argument_group("on a GPU").add_argument
    add("--shrink", type=int, choices=SHRINKS, help="use this many times fewer elements")
    add("--seconds", type=float, help="stop after this long, and report the rows that are done")
    add("--peer-device", choices=["cuda", "cpu"], help="cpu tries the benchmark out without a card")
    parser.set_defaults(**GPU_DEFAULTS)
    options = parser.parse_args()

    for name, default in GPU_DEFAULTS.items():
        if not options.gpu and getattr(options, name) != default:
            parser.error(f"--{name.replace('_', '-')} needs --gpu")
    options.mode = next((mode for mode in PEERS if getattr(options, mode, False)), "cpu")
    if options.chart and options.mode not in ("cpu", "programs", "training", "sparse"):
        parser.error(f"--{options.mode} draws no --chart")
    known = PEERS[options.mode]
    usual = [name for name in known if name not in install.OTHER_PEERS]
    named = {None: usual, "all": known}
    names = named[options.peers] if options.peers in named else options.peers.split(",")
    if unknown := [name for name in names if name not in known]:
        parser.error(f"argument --peers: {unknown[0]!r} is not one of {', '.join(known)}")
    options.peers = [name for name in known if name in names]
    suffix = "" if options.mode == "cpu" else f"-{options.mode}"
    options.json = options.json or target / f"bench{suffix}.json"
    return options


def publish(markdown: str, json: str, path: Path) -> None:
    print(markdown, flush=True)
    path.write_text(json)
    print(f"\nWrote {path}", file=sys.stderr)


def enter_venv(options: argparse.Namespace, *more: str) -> None:
    python = install.python_peers(options.venv, [*options.peers, *more])
    if Path(sys.prefix).resolve() != options.venv.resolve():
        os.execv(python, [str(python), *sys.argv])


def rust_worker(options: argparse.Namespace, *cargo_options: str) -> Path:
    return Path(options.worker or install.rust_worker(*cargo_options)).resolve()


def compare_rows(module: str, options: argparse.Namespace, *packages: str) -> None:
    """Runs the families of rows that `module` has."""
    enter_venv(options, *packages)
    # These need NumPy, which only the venv is sure to have.
    from harness import measure, report
    from harness.rows import select

    suite = import_module(module)
    chosen = select(options.rows, suite.FAMILIES)
    if options.gpt2:
        os.environ[install.GPT2_WEIGHTS] = str(options.gpt2.resolve(strict=True))
    elif any(row.kernel == "gpt2" for _, row in chosen):
        if not (chosen := [(family, row) for family, row in chosen if row.kernel != "gpt2"]):
            raise install.BenchError("the gpt2 row needs --gpt2")
        print("Skipping the gpt2 row, which needs --gpt2", file=sys.stderr)
    worker = rust_worker(options)
    run = measure.run(chosen, options.peers, worker, options.quick)
    if not options.rows:
        run = replace(run, target=getattr(suite, "TARGET", None))
    publish(report.markdown(run), report.json(run), options.json)
    if options.chart:
        svg = subprocess.check_output([worker, "chart"], input=report.bars(run).encode())
        options.chart.write_bytes(svg)


def compare_on_files(options: argparse.Namespace) -> None:
    enter_venv(options)
    from files import measure, report, rows
    from harness.rows import select

    chosen = [row for _, row in select(options.rows, rows.FAMILIES)]
    run = measure.run(chosen, options.peers, rust_worker(options), options.quick)
    publish(report.markdown(run), report.json(run), options.json)


def compare_from_python(options: argparse.Namespace) -> None:
    enter_venv(options)
    install.own_package()
    from harness.rows import select
    from operations import rows
    from package import measure

    names = [name for name in options.rows if name != "dask"]
    chosen = select(names, rows.FAMILIES) if names or not options.rows else []
    with_dask = "dask" in options.peers and ("dask" in options.rows or not options.rows)
    run = measure.run(chosen, with_dask, rust_worker(options), options.quick)
    publish(measure.markdown(run), as_json(run), options.json)


def look_for_cliffs(options: argparse.Namespace) -> None:
    enter_venv(options)
    install.own_package()
    from sweep import measure

    results = measure.run(measure.select(options.rows), with_jax="jax" in options.peers)
    publish(measure.markdown(results), as_json(results), options.json)


def switch_import(options: argparse.Namespace) -> None:
    enter_venv(options)
    install.own_package()
    from switch import measure

    results = measure.run(options.rows, options.quick)
    publish(measure.markdown(results), as_json(results), options.json)


def scale_up(options: argparse.Namespace) -> None:
    enter_venv(options)
    from harness.rows import select
    from operations import rows, scaling

    chosen = [row for _, row in select(options.rows, rows.FAMILIES)]
    run = scaling.run(chosen, rust_worker(options))
    publish(scaling.markdown(run), as_json(run), options.json)


def compare_loops(options: argparse.Namespace) -> None:
    rows = in_rust.run(rust_worker(options), "loops", *options.rows)
    publish(in_rust.loops(rows), as_json(rows), options.json)


def compare_weights(options: argparse.Namespace) -> None:
    if not options.gpt2:
        raise install.BenchError("--weights needs --gpt2")
    rows = in_rust.run(rust_worker(options), "weights", options.gpt2.resolve())
    publish(in_rust.weights(rows), as_json(rows), options.json)


def compare_on_gpu(options: argparse.Namespace) -> None:
    if not all(map(find_spec, ["numpy", "scipy"])):
        raise install.BenchError(f"--gpu needs NumPy, SciPy and the peers in {sys.executable}")
    from gpu import measure, report, rows, team
    from harness.rows import select

    # The copy measures the card, whichever rows are chosen.
    names = options.rows and ["copy", *options.rows]
    chosen = select(names, rows.families(options.shrink))
    worker = rust_worker(options, "--features", "cuda")
    deadline = time.monotonic() + options.seconds
    setup = team.Setup(worker, options.peers, options.peer_device, options.shrink, deadline)
    run = measure.run(chosen, setup, options.quick)
    publish(report.markdown(run), report.json(run), options.json)
    if run.failures:
        raise install.BenchError("the run is incomplete: the report ends with what failed")


def main() -> None:
    options = parse_options()
    for name in install.UNSET:
        os.environ.pop(name, None)
    compare = {
        "cpu": lambda options: compare_rows("operations.rows", options),
        "programs": lambda options: compare_rows("programs.examples", options, "safetensors"),
        "training": lambda options: compare_rows("programs.training", options, "torch"),
        "sparse": lambda options: compare_rows("programs.sparse", options),
        "weights": compare_weights,
        "files": compare_on_files,
        "python": compare_from_python,
        "sweep": look_for_cliffs,
        "switch": switch_import,
        "scale": scale_up,
        "loops": compare_loops,
        "gpu": compare_on_gpu,
    }
    options.json.parent.mkdir(parents=True, exist_ok=True)
    compare[options.mode](options)


if __name__ == "__main__":
    try:
        main()
    except (install.BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
