"""Training steps and the gradient of a simulation, in JAX and PyTorch. `src/training.rs` has ours.

One call of a training row takes `STEPS` steps of Adam from the same start, and gives the last loss.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from harness.arrays import Input, normal
from harness.rows import Family, Row, functional, jax, torch
from operations.rows import NORM_EPS, standardize

STEPS, RATE, BETAS, EPSILON = 20, 1e-4, (0.9, 0.999), 1e-8
HEADS, HEAT_STEPS = 4, 200

# The logits, from an array module, the inputs and the weights.
Model = Callable[[Any, Any, list[Any]], Any]


def is_torch(xp: Any) -> bool:
    return bool(xp.__name__ == "torch")


def linear(xp: Any, x: Any, weight: Any, bias: Any) -> Any:
    return functional.linear(x, weight.T, bias) if is_torch(xp) else x @ weight + bias


def mlp(xp: Any, x: Any, weights: list[Any]) -> Any:
    relu = torch.relu if is_torch(xp) else jax.nn.relu
    for k in range(0, len(weights), 2):
        x = linear(xp, relu(x) if k else x, *weights[k : k + 2])
    return x


def cnn(xp: Any, x: Any, weights: list[Any]) -> Any:
    convolutions = zip(weights[0:4:2], weights[1:4:2], strict=True)
    if is_torch(xp):
        for weight, bias in convolutions:
            x = functional.max_pool2d(functional.conv2d(x, weight, bias, padding=1).relu_(), 2)
    else:
        # It is fastest with the channels last, and with pooling as a reshape.
        x, layouts = x.transpose(0, 2, 3, 1), ("NHWC", "OIHW", "NHWC")
        for weight, bias in convolutions:
            x = jax.lax.conv_general_dilated(x, weight, (1, 1), "SAME", dimension_numbers=layouts)
            batch, side, _, channels = x.shape
            x = jax.nn.relu(x + bias).reshape(batch, side // 2, 2, -1, 2, channels).max((2, 4))
        x = x.transpose(0, 3, 1, 2)
    return linear(xp, x.reshape(x.shape[0], -1), weights[4].T, weights[5])


def transformer(xp: Any, tokens: Any, weights: list[Any]) -> Any:
    (words, places), pairs = weights[:2], zip(weights[2::2], weights[3::2], strict=True)
    batch, count = tokens.shape
    gelu = functional.gelu if is_torch(xp) else partial(jax.nn.gelu, approximate=False)

    def dense(x: Any) -> Any:
        return linear(xp, x, *next(pairs))

    def norm(x: Any) -> Any:
        gain, bias = next(pairs)
        if is_torch(xp):
            return functional.layer_norm(x, gain.shape, gain, bias, NORM_EPS)
        return standardize(xp, x, -1, NORM_EPS) * gain + bias

    def attend(q: Any, k: Any, v: Any) -> Any:
        if is_torch(xp):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        scores = xp.where(xp.tri(count) > 0, q @ k.mT / math.sqrt(q.shape[-1]), -math.inf)
        return jax.nn.softmax(scores, -1) @ v

    x = (functional.embedding(tokens, words) if is_torch(xp) else words[tokens]) + places
    for _ in range(len(weights) // 12):
        heads = xp.moveaxis(dense(norm(x)).reshape(batch, count, 3, HEADS, -1), (2, 1), (0, 3))
        x = x + dense(attend(*heads).swapaxes(1, 2).reshape(batch, count, -1))
        x = x + dense(gelu(dense(norm(x))))
    return dense(norm(x))


def train_in_torch(model: Model, x: Any, labels: Any, *start: Any) -> Any:
    weights = [weight.clone().requires_grad_() for weight in start]
    adam = torch.optim.Adam(weights, RATE, BETAS, EPSILON, fused=True)
    for _ in range(STEPS):
        adam.zero_grad()
        loss = functional.cross_entropy(model(torch, x, weights).flatten(0, -2), labels.flatten())
        loss.backward()
        adam.step()
    return loss.detach()


@cache
def compiled(model: Model) -> tuple[Any, Any]:
    """What makes JAX's state, and its whole step, which may overwrite that."""
    xp = jax.numpy

    def loss(weights: list[Any], x: Any, labels: Any) -> Any:
        log_p = jax.nn.log_softmax(model(xp, x, weights))
        return -xp.take_along_axis(log_p, labels[..., None], -1).mean()

    def begin(weights: list[Any]) -> Any:
        return xp.zeros(()), [(w + 0, xp.zeros_like(w), xp.zeros_like(w)) for w in weights]

    def step(state: Any, x: Any, labels: Any) -> Any:
        count, moved = state[0] + 1, []
        value, gradients = jax.value_and_grad(loss)([w for w, _, _ in state[1]], x, labels)
        of_mean, of_square = (1 - beta**count for beta in BETAS)
        for (w, mean, square), g in zip(state[1], gradients, strict=True):
            mean = BETAS[0] * mean + (1 - BETAS[0]) * g
            square = BETAS[1] * square + (1 - BETAS[1]) * g * g
            change = RATE / of_mean * mean / (xp.sqrt(square / of_square) + EPSILON)
            moved.append((w - change, mean, square))
        return (count, moved), value

    return jax.jit(begin), jax.jit(step, donate_argnums=0)


def train_in_jax(model: Model, x: Any, labels: Any, *start: Any) -> Any:
    begin, step = compiled(model)
    state = begin(list(start))
    for _ in range(STEPS):
        state, loss = step(state, x, labels)
    return loss


def change(u: Any, diffusivity: Any) -> Any:
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return diffusivity * (around - 4 * u[1:-1, 1:-1])


def heat_in_torch(start: Any, diffusivity: Any) -> Any:
    u, diffusivity = start.clone(), diffusivity.detach().requires_grad_()
    for _ in range(HEAT_STEPS):
        u[1:-1, 1:-1] += change(u, diffusivity)
    return torch.autograd.grad(u.square().sum(), diffusivity)[0]


def heat_in_jax(start: Any, diffusivity: Any) -> Any:
    def loss(diffusivity: Any) -> Any:
        def step(_: int, u: Any) -> Any:
            # This is quicker than `u.at[1:-1, 1:-1].add`.
            return u + jax.numpy.pad(change(u, diffusivity), 1)

        return (jax.lax.fori_loop(0, HEAT_STEPS, step, start) ** 2).sum()

    return jax.grad(loss)(diffusivity)


def row(name: str, inputs: list[Input], in_torch: Any, in_jax: Any, jit: bool) -> Row:
    """PyTorch in float64 gives the reference."""
    return Row(
        name,
        inputs,
        lambda _, *arrays: in_torch(*map(torch.tensor, arrays)).numpy(),
        torch=in_torch,
        jax=in_jax,
        jit=jit,
        tolerance=1e-3,
    )


def training(name: str, model: Model, x: Input, labels: Input, weights: list[Input]) -> Row:
    in_torch, in_jax = partial(train_in_torch, model), partial(train_in_jax, model)
    return row(name, [x, labels, *weights], in_torch, in_jax, jit=False)


def classes(count: int, *shape: int) -> Input:
    return lambda rng: rng.integers(count, size=shape)


def layer(inputs: int, outputs: int, *shape: int) -> list[Input]:
    """A weight, by default of shape `[inputs, outputs]`, and a bias."""
    weight = normal(*shape or (inputs, outputs))
    return [lambda rng: weight(rng) / math.sqrt(inputs), lambda _: np.zeros(outputs, np.float32)]


def mlp_row(batch: int, *widths: int) -> Row:
    weights = [part for pair in pairwise(widths) for part in layer(*pair)]
    name = f"mlp/{'-'.join(map(str, widths))}-batch-{batch}"
    return training(name, mlp, normal(batch, widths[0]), classes(widths[-1], batch), weights)


def transformer_row(batch: int, count: int, width: int, layers: int, words: int) -> Row:
    norm: list[Input] = [lambda _: np.ones(width, np.float32), layer(1, width)[1]]
    attention = [*norm, *layer(width, 3 * width), *layer(width, width)]
    block = [*attention, *norm, *layer(width, 4 * width), *layer(4 * width, width)]
    weights = [normal(words, width), normal(count, width), *block * layers, *norm]
    tokens = classes(words, batch, count)
    name = f"transformer/{layers}x{width}-batch-{batch}x{count}"
    return training(name, transformer, tokens, tokens, [*weights, *layer(width, words)])


def heat_row(side: int) -> Row:
    def diffusivity(rng: np.random.Generator) -> Any:
        return rng.uniform(0.05, 0.2, (side - 2, side - 2)).astype(np.float32)

    inputs = [normal(side, side), diffusivity]
    return row(f"heat/{side}x{side}", inputs, heat_in_torch, heat_in_jax, jit=True)


CNN_WEIGHTS = [
    *layer(9, 16, 16, 1, 3, 3),
    *layer(144, 32, 32, 16, 3, 3),
    *layer(1568, 10, 10, 1568),
]
TRAINING = [
    mlp_row(32, 64, 128, 10),
    mlp_row(256, 784, 1024, 1024, 10),
    training("cnn/28x28-batch-64", cnn, normal(64, 1, 28, 28), classes(10, 64), CNN_WEIGHTS),
    transformer_row(batch=8, count=64, width=128, layers=2, words=256),
]
SIMULATIONS = [heat_row(128), heat_row(512)]
WARM_UP = mlp_row(2, 2, 2, 2)
FAMILIES = [
    Family("training", 1.3, TRAINING, floor=1.0, warm_up=WARM_UP),
    Family("simulations", 1.5, SIMULATIONS, floor=1.0, warm_up=WARM_UP),
]
