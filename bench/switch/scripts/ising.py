"""Metropolis sweeps of a 32 by 32 Ising model, a spin at a time."""

import numpy as np

rng = np.random.default_rng(6)
n, steps = 32, 60_000
spins, sites, luck = rng.choice([-1, 1], (n, n)), rng.integers(0, n, (steps, 2)), rng.random(steps)
# inputs: spins sites luck

magnetisation = []
for step in range(steps):
    i, j = sites[step]
    around = spins[(i + 1) % n, j] + spins[i - 1, j] + spins[i, (j + 1) % n] + spins[i, j - 1]
    cost = 2 * spins[i, j] * around
    if cost <= 0 or luck[step] < np.exp(-cost / 2.2):
        spins[i, j] *= -1
    if step % 100 == 0:
        magnetisation.append(spins.mean())
RESULT = {"spins": spins, "magnetisation": np.array(magnetisation)}
