"""Fits a damped wave to noisy samples. SciPy searches, and ndweave gives it exact gradients."""

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]

import ndweave as nd

TIMES = nd.linspace(0, 10, 100_000)
TRUTH = nd.asarray([2.0, 0.3, 1.5])


def wave(parameters: nd.Array) -> nd.Array:
    height, damping, frequency = parameters
    return height * nd.exp(-damping * TIMES) * nd.cos(frequency * TIMES)


def main() -> None:
    samples = wave(TRUTH) + nd.random.default_rng(1).normal(0, 0.1, TIMES.shape)
    misfit = nd.value_and_grad(lambda parameters: nd.mean((wave(parameters) - samples) ** 2))
    found = minimize(misfit, np.array([1.0, 0.5, 1.0]), jac=True, method="L-BFGS-B")
    print(f"found {found.x.round(3)} in {found.nfev} evaluations, and the truth is {TRUTH}")


if __name__ == "__main__":
    main()
