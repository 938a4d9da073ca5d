"""Activations, losses from logits and optimisers, which PyTorch judges."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from samples import INF, Array, make, ordinary
from sheet import Reference, Sheet, Within

CLOSE = Within(16, 1)


def in_double(function: Reference) -> Reference:
    """Calls it on tensors, with floats in double precision, for a result in the first one's dtype."""

    def answer(*arguments: Any) -> list[Array]:
        def tensor(x: Array) -> torch.Tensor:
            return torch.tensor(
                x.astype(np.result_type(x, 0.0, np.float64)) if x.dtype.kind in "fc" else x
            )

        results = function(*(tensor(x) if isinstance(x, np.ndarray) else x for x in arguments))
        dtype = next(x.dtype for x in arguments if isinstance(x, np.ndarray))
        return [
            y.numpy().astype(dtype) for y in (results if isinstance(results, list) else [results])
        ]

    return answer


def softmax_cross_entropy(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    rows = logits.reshape(-1, logits.shape[-1])
    is_shares = labels.shape == logits.shape
    return functional.cross_entropy(
        rows, labels.reshape(rows.shape) if is_shares else labels.reshape(-1).long()
    )


def clip_norm(most: float, *arrays: torch.Tensor) -> list[torch.Tensor]:
    length = float(torch.nn.utils.get_total_norm(arrays))
    return [array * min(1, most / length) for array in arrays]


def trained(optimiser: Reference, model: torch.Tensor, *gradients: torch.Tensor) -> torch.Tensor:
    steps = optimiser([model])
    for model.grad in gradients:
        steps.step()
    return model


def sgd(rate: float, momentum: float, decay: float, *arrays: torch.Tensor) -> torch.Tensor:
    return trained(
        lambda model: torch.optim.SGD(model, rate, momentum, weight_decay=decay), *arrays
    )


def adam(rate: float, decay: float, word: str, *rest: Any) -> torch.Tensor:
    given: tuple[Any, ...] = (0.9, 0.999, 1e-8, *rest) if word == "default" else rest
    first, second, epsilon, *arrays = given
    return trained(
        lambda model: torch.optim.AdamW(model, rate, (first, second), epsilon, decay), *arrays
    )


def adagrad(rate: float, epsilon: float, *arrays: torch.Tensor) -> torch.Tensor:
    return trained(lambda model: torch.optim.Adagrad(model, rate, eps=epsilon), *arrays)


def torch_training(sheet: Sheet) -> None:
    def case(operation: str, function: Reference, *arguments: Any, batch: bool = False) -> None:
        sheet.case(operation, in_double(function), *arguments, within=CLOSE, batch=batch)

    for name in ["F16", "F32", "F64"]:
        x = make(name, [-800, -20, -3, -0.5, 0, 0.25, 1, 6, 40, 800])
        case("gelu", functional.gelu, x, batch=True)
        case("silu", functional.silu, x, batch=True)
        case("softplus", lambda x: functional.softplus(x, threshold=100), x, batch=True)
        targets = make(name, np.arange(10) % 3 / 2)
        case("sigmoid_cross_entropy", functional.binary_cross_entropy_with_logits, x, targets)

        logits = ordinary(name, (2, 3, 4))
        shares = make(name, np.eye(4)[[0, 3, 1]] * 0.5 + 0.125)
        for given, labels in [
            (logits, make("I64", [[0, 3, 1], [2, 2, 0]])),
            (logits[0, 0], make("U8", 2)),
            (logits[0] * 300, make("I32", [1, 0, 3])),
            (logits[1], make(name, [3, 0, 1])),
            (logits[1], shares),
            (make(name, [[-INF, 0, 1]]), make("I64", [1])),
        ]:
            case("softmax_cross_entropy", softmax_cross_entropy, given, labels)

    for name in ["F32", "F64", "C128"]:
        arrays = [ordinary(name, (2, 3), seed) for seed in range(5)]
        case("clip_norm", clip_norm, 1.5, arrays[0], arrays[1][0])
        case("clip_norm", clip_norm, 100.0, arrays[0])
        case("Sgd::update", sgd, 0.1, 0.0, 0.0, *arrays, batch=True)
        case("Sgd::update", sgd, 0.1, 0.9, 0.05, *arrays, batch=True)
        case("Adam::update", adam, 0.1, 0.0, "default", *arrays, batch=True)
        case("Adam::update", adam, 0.1, 0.2, "with", 0.5, 0.75, 0.01, *arrays, batch=True)
        case("AdaGrad::update", adagrad, 0.1, 0.01, *arrays, batch=True)
