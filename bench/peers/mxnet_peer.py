"""MXNet 1.9.1's worker. It runs in a Python of its own, since it needs an older NumPy."""

import timeit
from typing import Any

import mxnet as mx  # type: ignore[import-not-found]

from harness.arrays import Array, as_list
from harness.rows import Idiom, Row
from harness.serve import Job, serve
from operations.rows import DAMPING, GELU_CUBIC, GELU_SCALE, NORM_EPS, RATE, ROWS, M, stencil

nd = mx.nd


def adagrad(w: Any, g: Any, h: Any) -> Any:
    h = h + g.square()
    return h, w - RATE * g / (h.sqrt() + DAMPING)


def standardize(x: Any) -> Any:
    centred = x - x.mean(0, keepdims=True)
    centred /= centred.square().mean(0, keepdims=True).sqrt()
    return centred


def eigh(a: Any) -> Any:
    vectors, values = nd.linalg.syevd(a)
    return values, vectors.T


def convolution(x: Any, w: Any) -> Any:
    count, _, side, _ = w.shape
    return nd.Convolution(
        x, w, kernel=(side,) * 2, pad=(side // 2,) * 2, num_filter=count, no_bias=True
    )


KERNELS: dict[str, Idiom] = {
    "axpby": lambda x, y, c: 2.5 * x + 1.5 * y - c,
    "gelu": lambda x: 0.5 * x * (1 + (GELU_SCALE * (x + GELU_CUBIC * x * x * x)).tanh()),
    "adagrad": adagrad,
    "softmax": nd.softmax,
    "layer-norm": lambda x, gain, bias: nd.LayerNorm(x, gain, bias, eps=NORM_EPS),
    "stencil": lambda u: stencil(lambda n, s, w, e, c: nd.add_n(n, s, w, e, -4 * c), u),
    "distances": lambda a, b: (a.expand_dims(1) - b.expand_dims(0)).square().sum(-1),
    "standardize": standardize,
    "add": nd.elemwise_add,
    "exp": nd.exp,
    "cumsum": nd.cumsum,
    "normal": lambda _: nd.random.normal(shape=16 * M),
    "sum": nd.sum,
    "sum-axis0": lambda a: a.sum(0),
    "sum-axis1": lambda a: a.sum(1),
    "var-axis0": lambda a: (a - a.mean(0, keepdims=True)).square().mean(0),
    "argmax-axis1": lambda a: a.argmax(1),
    "transpose": nd.transpose,
    "add-transpose": lambda a: a + a.T,
    "take": nd.take,
    "filter": nd.contrib.boolean_mask,
    "sort": nd.sort,
    "argsort": nd.argsort,
    "matmul": nd.dot,
    "batched-matmul": nd.batch_dot,
    "eigh": eigh,
    "convolve": lambda a, k: convolution(a[None, None], k.flip((0, 1))[None, None])[0, 0],
    "conv2d": convolution,
}


class Mxnet:
    def about(self) -> dict[str, object]:
        return {"mxnet": mx.__version__}

    def load(self, row: Row, inputs: list[Array]) -> Job | None:
        if not (idiom := KERNELS.get(row.kernel)):
            return None
        arrays = [nd.array(a, dtype="int8" if a.dtype == bool else a.dtype) for a in inputs]

        def job() -> Any:
            results = idiom(*arrays)
            for result in as_list(results):
                result.wait_to_read()
            return results

        return job

    def fetch(self, result: Any) -> Array:
        # MXNet has no rank 0.
        values: Array = result.asnumpy()
        return values.reshape(()) if values.size == 1 else values

    def time(self, job: Job, calls: int) -> float:
        return timeit.timeit(job, number=calls)


if __name__ == "__main__":
    serve(Mxnet, ROWS)
