"""Writes the golden files beside this directory from NumPy's answers, or checks them."""

import argparse
import itertools
import sys
import warnings
from pathlib import Path

import numpy as np

import elementwise
import fourier
import gradients
import lanewise
import layers
import learn
import linalg
import numerics
import products
import structure
import trainers
from samples import DTYPES, limits
from sheet import Sheet

NUMPY = "2.4.6"
GOLDEN = Path(__file__).parent.parent / "golden"
FAMILIES = [
    elementwise.unary,
    elementwise.binary,
    elementwise.promotion,
    lanewise.reductions,
    lanewise.scans,
    lanewise.order,
    lanewise.histograms,
    structure.making,
    structure.rearranging,
    structure.writing,
    *fourier.FAMILIES,
    gradients.torch_gradients,
    trainers.torch_training,
    *layers.FAMILIES,
    *learn.FAMILIES,
    *linalg.FAMILIES,
    *numerics.FAMILIES,
    *products.FAMILIES,
]


def results_agree(old: str, new: str, relation: str) -> bool:
    """Whether two arrays differ by no more than a relation such as `~8,1` allows."""
    (head, _, olds), (new_head, _, news) = old.partition(":"), new.partition(":")
    name = head.partition("(")[0]
    if head != new_head or not name.startswith(("F", "BF", "C")):
        return False
    epsilons, _, scale = relation[1:].partition(",")
    epsilon = 2.0**-7 if name == "BF16" else float(np.finfo(DTYPES[name]).eps)
    x, y = (
        np.array([[float(part) for part in value.split("_")] for value in text.split(",")])
        for text in (olds, news)
    )
    size = np.maximum(abs(x).max(1, keepdims=True), max(float(scale or 0), limits(name)[1]))
    count = min(int(epsilons), 1) if name in ("F16", "BF16") else int(epsilons)
    near = np.isfinite(x) & (abs(x - y) <= count * epsilon * size)
    return bool((near | (x == y) | (np.isnan(x) & np.isnan(y))).all())


def lines_agree(old: str, new: str) -> bool:
    relation = None
    for before, after in itertools.zip_longest(old.split(), new.split(), fillvalue=""):
        if before != after and not (relation and results_agree(before, after, relation)):
            return False
        if before.startswith("~"):
            relation = before
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    parser.add_argument("families", nargs="*", help="only these golden files, by stem")
    options = parser.parse_args()
    unknown = set(options.families) - {family.__name__ for family in FAMILIES}
    if unknown:
        parser.error(f"no golden file is called {', '.join(sorted(unknown))}")
    if np.__version__ != NUMPY:
        sys.exit(f"the golden files come from NumPy {NUMPY}, not {np.__version__}")
    warnings.simplefilter("ignore")

    differences = 0
    for family in FAMILIES:
        if options.families and family.__name__ not in options.families:
            continue
        sheet, path = Sheet(), GOLDEN / f"{family.__name__}.txt"
        family(sheet)
        if not options.check:
            path.write_text("".join(f"{line}\n" for line in sheet.lines), newline="\n")
            continue
        pairs = itertools.zip_longest(path.read_text().splitlines(), sheet.lines, fillvalue="")
        for number, (old, new) in enumerate(pairs, 1):
            if not lines_agree(old, new):
                differences += 1
                print(f"{path}:{number}\n- {old}\n+ {new}")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
