"""The worker that runs each row through ndweave's Python package, as `ndweave_rows.rs` does in Rust."""

import operator
import timeit
from functools import partial

import numpy as np

import ndweave as nd
from harness.arrays import Array
from harness.rows import Idiom, Row
from harness.serve import Job, serve
from operations.rows import NORM_EPS, ROWS

# Where a row's formula does not run on this namespace, or Rust's side calls something else.
IDIOMS: dict[str, Idiom] = {
    "softmax": nd.softmax,
    "layer-norm": lambda x, gain, bias: nd.standardize(x, eps=NORM_EPS) * gain + bias,
    "standardize": lambda x: nd.standardize(x, axis=0),
    "normal": lambda seed: nd.random.default_rng(int(seed[0])).standard_normal(
        16 << 20, nd.float32
    ),
    "convolve": lambda a, kernel: nd.signal.convolve(a, kernel, "same"),
    "conv2d": lambda x, weights: nd.signal.conv2d(x, weights, padding=1),
}


class PythonPeer:
    def about(self) -> dict[str, object]:
        return {}

    def load(self, row: Row, inputs: list[Array]) -> Job:
        arrays = [nd.asarray(a) for a in inputs]
        if row.name == "add/16":
            # So small a result is computed at once.
            return partial(operator.add, *arrays)
        idiom = IDIOMS.get(row.kernel, partial(row.formula, nd))

        def job() -> object:
            result = idiom(*arrays)
            nd.eval(*(result if isinstance(result, tuple) else [result]))
            return result

        return job

    def fetch(self, result: object) -> Array:
        return np.asarray(result)

    def time(self, job: Job, calls: int) -> float:
        return timeit.timeit(job, number=calls)


if __name__ == "__main__":
    serve(PythonPeer, ROWS)
