"""Follows the two walk-throughs in a copy of the checkout, and compiles the result.

They are CONTRIBUTING.md's new operation and bench/README.md's new row. Their code is taken from the
pages, so neither can go stale unnoticed. It needs the Python that `.ci/run` sets up.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "walkthroughs"
COPY = WORK / "copy"
TESTS = "crates/ndweave-tests/tests"

BLOCK = re.compile(r"^( *)(`{3,})\w+\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)


def copy_checkout() -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, COPY / name)


def blocks(page: str, heading: str) -> list[str]:
    """The code from `heading` to the end of `page`."""
    _, text = (ROOT / page).read_text().split(f"## {heading}\n")
    return [textwrap.dedent(code).rstrip() for _, _, code in BLOCK.findall(text)]


def insert(file: str, landmark: str, code: str) -> None:
    """Puts `code` under the one line of `file` that starts with `landmark`, indented alike."""
    line = re.compile(rf"^( *){re.escape(landmark)}.*\n", re.MULTILINE)
    text, count = line.subn(
        lambda found: f"{found[0]}{textwrap.indent(code, found[1])}\n", (COPY / file).read_text()
    )
    if count != 1:
        sys.exit(f"{count} lines of {file} start with {landmark!r}, not one")
    (COPY / file).write_text(text)


def run(*command: str) -> None:
    print("==", *command, file=sys.stderr, flush=True)
    environment = os.environ | {"CARGO_TARGET_DIR": str(WORK / "target")}
    if status := subprocess.call(command, cwd=COPY, env=environment):
        sys.exit(status)


def add_operation() -> None:
    row, loop, cuda, slope, method = blocks("CONTRIBUTING.md", "Adding an element-wise operation")
    insert("crates/ndweave-core/src/op.rs", "Log10:", row)
    insert("crates/ndweave-cpu/src/kernels/table.rs", "Op::Log10 =>", loop)
    insert("crates/ndweave-cuda/src/device/ops.cuh", "UNARY(log, log)", cuda)
    insert("crates/ndweave/src/autodiff/rules/elementwise.rs", "(Log10, _) =>", slope)
    with (COPY / "crates/ndweave/src/math/unary.rs").open("a") as file:
        file.write(f"impl NdArray {{\n{method}\n}}\n")

    insert("crates/ndweave-tests/src/calls/arrays.rs", "() abs square", "() exp10;")
    insert(
        f"{TESTS}/oracle/generator/elementwise.py",
        "TRANSCENDENTAL:",
        '"exp10": scipy.special.exp10,',
    )
    insert(f"{TESTS}/oracle/generator/elementwise.py", "import numpy as np", "import scipy.special")
    run(sys.executable, f"{TESTS}/oracle/generator/generate.py", "unary")


def add_row() -> None:
    row, kernel, size = blocks("bench/README.md", "Adding a row")
    insert("bench/operations/rows.py", 'Row("sum-axis0/', f"{row},")
    insert("bench/src/ndweave_rows.rs", '"sum-axis0" =>', kernel)
    insert("bench/gpu/rows.py", 'matrix("sum-axis0"', f"{size},")
    select = (
        "import gpu.rows as g, harness.rows as h; assert h.select(['mean-axis0'], g.families(4096))"
    )
    run("env", "PYTHONPATH=bench", sys.executable, "-c", select)


def test() -> None:
    cargo_test = ["cargo", "test", "--quiet", "--locked", "--features", "ndweave-tests/cuda"]
    run(*cargo_test, "--lib", "kernels::tests::forms")
    run(*cargo_test, "--test", "oracle", "--test", "api")
    run(*cargo_test, "--doc", "exp10")
    run("crates/ndweave-cuda/stand-in/run", *cargo_test, "--test", "gpu", "every_element_wise")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="run the new operation's tests too")
    options = parser.parse_args()
    copy_checkout()
    add_operation()
    add_row()
    run("cargo", "check", "--quiet", "--locked", "--package", "ndweave-bench")
    if options.test:
        test()


if __name__ == "__main__":
    main()
