"""PyTorch's gradients, above all at kinks and ties, and for complex numbers.

The results of a case are the gradients, by each array of floats, of one number: in each of the
operation's results, element `k` counts `cos(k + 1)` times its real part and `sin(k + 1)` times its
imaginary part.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, fft, linalg
from torch.nn import functional

from samples import INF, Array, make, ordinary
from sheet import Reference, Sheet, Within
from trainers import softmax_cross_entropy

Add = Callable[..., None]


def gradient_of(function: Reference) -> Reference:
    def answer(*arguments: Any) -> list[Array]:
        def tensor(x: Array) -> Tensor:
            return torch.tensor(x, requires_grad=x.dtype.kind in "fc")

        given = [tensor(x) if isinstance(x, np.ndarray) else x for x in arguments]
        results, total = function(*given), torch.zeros((), dtype=torch.float64)
        for y in results if isinstance(results, tuple) else [results]:
            turns = torch.exp(-1j * torch.arange(1, y.numel() + 1, dtype=torch.float64))
            total = total + (y.reshape(-1) * turns).real.sum()
        inputs = [x for x in given if isinstance(x, Tensor) and x.requires_grad]
        found = torch.autograd.grad(total, inputs, allow_unused=True, materialize_grads=True)
        return [gradient.resolve_conj().numpy() for gradient in found]

    return answer


def kinks(case: Add) -> None:
    x, y = make("F64", [-1, 0, 0, 1, 2, 0.5]), make("F64", [-1, 0, 2, 0, 2, 3])
    for name in ["abs", "relu", "sqrt", "sign", "floor"]:
        case(name, getattr(torch, name), abs(x) if name == "sqrt" else x)
    case("hard_tanh", functional.hardtanh, x)
    for name in ["maximum", "minimum", "copysign", "logaddexp", "atan2"]:
        case(name, getattr(torch, name), x, y)
    case("clip", torch.clamp, make("F64", [-2, -1, 0, 1, 2]), -1.0, 1.0)
    case("clip", torch.clamp, x, make("F64", [-1, 1, -1, 3, 0, 0]), make("F64", [0, 2, 0, 2, 1, 1]))
    case("pow", torch.pow, abs(x), make("F64", [0, 0, 2, 1, 0, 3]))
    case("pow", torch.pow, 0.0, make("F64", [0, 1, 2]))
    for exponent in [0.0, 0.5, 1.0, 2.0, 3.0, 2.5]:
        case("pow", torch.pow, abs(x), exponent)
    case("sigmoid_cross_entropy", functional.binary_cross_entropy_with_logits, x, y / 3)


def lanes(case: Add) -> None:
    x = make("F64", [[1, 3, 3, 0], [2, 2, 2, 2], [0, 0, 0, 0], [0, -1, 0, 4], [5, -1, 2, 0]])
    for name, function in [("max", torch.amax), ("min", torch.amin)]:
        case(name, function, x, (1,))
    case("prod", lambda x, _: x.prod(1), x, (1,))
    case("cumprod", torch.cumprod, x, 1)
    case("std", lambda x, _, ddof: x.std(1, correction=ddof), x, (1,), 1)
    case("sort", lambda x, axis: x.sort(dim=axis, stable=True).values, x, 1)
    case("quantile", lambda x, _, q: x.quantile(q, 0), x[:, 3:], (0,), make("F64", [0.1, 0.5]))
    for p in [1.0, 2.0, 3.0, 0.5, INF]:
        case("vector_norm", lambda x, axes, p: linalg.vector_norm(x, p, axes), x, (1,), p)
    masked = make("F64", [[-INF, 0, 1], [700, 700, -700]])
    for name in ["logsumexp", "softmax"]:
        case(name, lambda x, _, name=name: getattr(torch, name)(x, 1), masked, (1,))
    case("softmax_cross_entropy", softmax_cross_entropy, masked, make("I64", [1, 2]))
    case("standardize", lambda x, _, eps: functional.layer_norm(x, [4], eps=eps), x, (1,), 0.25)

    def pool(x: Tensor, window: tuple[int, ...], edge: str, _: str, *options: Any) -> Tensor:
        stride, padding = options or (window, 0)
        pooled: Tensor = functional.max_pool2d(x, window, stride, padding, 1, edge == "partial")
        return pooled

    image = make("F64", [[[0, 1, 1, 0, 2], [1, 0, 1, 1, 2], [3, 3, -INF, 0, 0]]])
    case("Pool::max", pool, image, (2, 2), "partial", "default")
    case("Pool::max", pool, image, (3, 2), "whole", "with", (1,), (1,))


def matrices(case: Add, name: str) -> None:
    a, tall = ordinary(name, (3, 3)), ordinary(name, (4, 2))
    case("matmul", torch.matmul, ordinary(name, (2, 3, 4)), tall)
    case("solve", linalg.solve, a, ordinary(name, (3,)))
    case("slogdet", lambda a: tuple(linalg.slogdet(a)), a)
    case("pinv", lambda a, _: linalg.pinv(a), make(name, 2 * np.eye(3, 2)), 0.0)
    case("pinv", lambda a, _: linalg.pinv(a), make(name, [[1, 2, 0], [2, 4, 0]]), 0.0)
    case("qr", lambda a: tuple(x.abs() for x in linalg.qr(a)), tall)
    case("svd", lambda a: tuple(x.abs() for x in linalg.svd(a, full_matrices=False)), tall.T)

    def hermitian(a: Tensor) -> Tensor:
        return a.tril(-1) + a.tril(-1).mH + a.diagonal().real.diag()

    case("eigh", lambda a: ((e := linalg.eigh(hermitian(a)))[0], e[1].abs()), a)
    case("cholesky", lambda a: linalg.cholesky(hermitian(a)), a + 9 * np.eye(3))
    case(
        "Conv2d::apply",
        lambda x, w, _, *options: functional.conv2d(x, w, None, *options),
        ordinary(name, (2, 2, 4, 5)),
        ordinary(name, (2, 1, 2, 3)),
        "with",
        (2, 1),
        (1,),
        (1, 2),
        2,
    )


def complex_numbers(case: Add) -> None:
    z = make("C128", [0.5 + 0.25j, -1.5 + 0.75j, 0.3 - 1.1j, -2 - 0.5j])
    for name in ["exp", "log", "sqrt", "tanh", "asin", "acosh", "angle", "real", "imag", "conj"]:
        case(name, getattr(torch, name), z)
    case("abs", torch.abs, np.append(z, 0))
    case("sign", torch.sgn, np.append(z, 0))
    case("divide", torch.div, z.real, z[::-1])
    case("complex", torch.complex, z.real, z.imag)
    case("std", lambda z, *_: z.std(1), np.stack([z, 0 * z]), (1,), 1)
    case("fft", lambda z, *_: fft.fft(z, 6, norm="ortho"), z, (0,), 1, "len", (6,))
    case("rfft", lambda x, *_: fft.rfft(x), z.real, (0,), 0, "whole")
    for length in [5, 6]:
        case("irfft", lambda z, *rest: fft.irfft(z, *rest[-1]), z, (0,), 0, "len", (length,))


def torch_gradients(sheet: Sheet) -> None:
    def case(operation: str, function: Reference, *arguments: Any) -> None:
        sheet.case(f"grad.{operation}", gradient_of(function), *arguments, within=Within(1000, 1))

    kinks(case)
    lanes(case)
    matrices(case, "F64")
    matrices(case, "C128")
    complex_numbers(case)
