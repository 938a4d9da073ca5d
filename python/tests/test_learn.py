"""Training from Python, against PyTorch."""

import pickle
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional

import ndweave as nd
from checks import close, same

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=(6, 4)), RNG.integers(3, size=6)
START = {"weight": RNG.normal(size=(4, 3)), "bias": RNG.normal(size=3)}


def fresh():
    return {name: nd.asarray(values) for name, values in START.items()}


def train(model, optimiser, steps):
    def loss(p):
        return nd.learn.softmax_cross_entropy(X @ p["weight"] + p["bias"], LABELS)

    for _ in range(steps):
        gradients = nd.grad(loss)(model)
        nd.learn.clip_norm(gradients, 0.5)
        optimiser.update(model, gradients)


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (nd.learn.Sgd, torch.optim.SGD, {"momentum": 0.9, "weight_decay": 0.1}),
        (nd.learn.Adam, torch.optim.AdamW, {"betas": (0.8, 0.9), "weight_decay": 0.1}),
        (nd.learn.AdaGrad, partial(torch.optim.Adagrad, eps=1e-5), {}),
    ],
)
def test_an_optimiser_takes_pytorchs_steps(ours, theirs, options):
    weight, bias = (torch.tensor(values, requires_grad=True) for values in START.values())
    optimiser = theirs([weight, bias], 0.1, **options)
    for _ in range(5):
        optimiser.zero_grad()
        functional.cross_entropy(torch.tensor(X) @ weight + bias, torch.tensor(LABELS)).backward()
        torch.nn.utils.clip_grad_norm_([weight, bias], 0.5)
        optimiser.step()
    model = fresh()
    view = model["weight"].T
    train(model, ours(0.1, **options), 5)
    close(view, weight.detach().numpy().T, 1e-5)
    close(model["bias"], bias.detach().numpy(), 1e-5)


def test_views_and_shared_memory_are_updated_too():
    plain, shared = fresh(), np.concatenate([values.ravel() for values in START.values()])
    train(plain, nd.learn.Adam(0.1), 3)
    for flat in nd.asarray(shared), nd.asarray(shared, copy=False):
        train({"weight": flat[:12].reshape(4, 3), "bias": flat[12:]}, nd.learn.Adam(0.1), 3)
        same(flat[12:], np.array(plain["bias"]))
    np.testing.assert_array_equal(shared[:12], np.ravel(plain["weight"]))


@pytest.mark.parametrize("suffix", ["safetensors", "params"])
def test_training_resumes_bit_for_bit(tmp_path, suffix):
    model, adam = fresh(), nd.learn.Adam(0.1)
    train(model, adam, 3)
    nd.save_all(tmp_path / f"model.{suffix}", nd.learn.named_arrays(model))
    nd.save_all(tmp_path / f"adam.{suffix}", adam.state())
    loaded, unpickled = nd.learn.Adam(0.1), pickle.loads(pickle.dumps(adam))
    loaded.set_state(nd.load_all(tmp_path / f"adam.{suffix}"))
    train(model, adam, 3)
    for optimiser in loaded, unpickled:
        resumed = fresh()
        nd.learn.fill(resumed, nd.load_all(tmp_path / f"model.{suffix}"))
        train(resumed, optimiser, 3)
        same(resumed["weight"], np.array(model["weight"]))


def test_a_failed_update_changes_nothing():
    model, sgd = fresh(), nd.learn.Sgd(0.1)
    weight = model["weight"]
    for given, gradients, error, cause in [
        (model, {**START, "bias": X}, ValueError, '"bias" in the gradient has shape'),
        (model, {"weight": weight}, ValueError, '"bias" is in the model'),
        ({**model, "bias": START["bias"]}, START, TypeError, "cannot be changed in place"),
        ({**model, "bias": nd.broadcast_to(nd.ones(1), 3)}, START, ValueError, "read-only"),
        ([weight, weight.T], [weight, weight.T], ValueError, "share their elements"),
        ([weight[:3], weight[1:]], [weight[:3]] * 2, ValueError, "share their elements"),
    ]:
        with pytest.raises(error, match=cause):
            sgd.update(given, gradients)
        same(weight, START["weight"])


def test_a_training_loop_keeps_its_memory_flat():
    model, adam = fresh(), nd.learn.Adam(0.1)
    train(model, adam, 3)
    before = nd._native.bytes_in_use()
    train(model, adam, 50)
    assert nd._native.bytes_in_use() <= before


def layers(axes):
    images, filters = (2, 4, *[5] * axes), (4, 2, *[2] * axes)
    for name, more in (f"conv{axes}d", {}), (f"conv_transpose{axes}d", {"output_padding": 1}):
        options = {"stride": 2, "padding": 1, "groups": 2, **more}
        ours, theirs = (partial(getattr(xp, name), **options) for xp in (nd.signal, functional))
        yield ours, theirs, [images, filters]
    for ours, name in (nd.signal.max_pool, "max"), (nd.signal.mean_pool, "avg"):
        theirs = partial(getattr(functional, f"{name}_pool{axes}d"), kernel_size=2)
        yield lambda x, pool=ours: pool(x, 2, spatial_axes=axes), theirs, [images]
    mode = ["linear", "bilinear", "trilinear"][axes - 1]
    theirs = partial(functional.interpolate, size=[7] * axes, mode=mode)
    yield lambda x: nd.signal.resize(x, [7] * axes), theirs, [images]


ACTIVATIONS = ["gelu", "relu", "sigmoid", "silu", "softplus"]
LAYERS = [
    *(layer for axes in (1, 2, 3) for layer in layers(axes)),
    *((getattr(nd.learn, name), getattr(functional, name), [(9,)]) for name in ACTIVATIONS),
    (nd.learn.sigmoid_cross_entropy, functional.binary_cross_entropy_with_logits, [(9,), (9,)]),
]


@pytest.mark.parametrize(("ours", "theirs", "shapes"), LAYERS)
def test_a_layer_has_pytorchs_values_and_gradients(ours, theirs, shapes):
    inputs = [np.random.default_rng(1).normal(size=shape) for shape in shapes]
    y, pull = nd.vjp(ours, *inputs)
    expected, theirs = torch.func.vjp(theirs, *map(torch.tensor, inputs))
    close(y, expected.numpy())
    for gradient, wanted in zip(pull(y), theirs(expected), strict=True):
        close(gradient, wanted.numpy())
