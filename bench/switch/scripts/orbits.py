"""Twenty bodies under gravity: pair by pair, and then all pairs at once."""

import numpy as np

rng = np.random.default_rng(7)
n = 20
place, speed, mass = rng.normal(size=(n, 3)) * 5, rng.normal(size=(n, 3)), rng.random(n)
# inputs: place speed mass

for _ in range(60):
    for i in range(n):
        for j in range(i + 1, n):
            gap = place[j] - place[i]
            pull = 0.01 * gap / (np.sum(gap**2) + 0.1) ** 1.5
            speed[i] += mass[j] * pull
            speed[j] -= mass[i] * pull
    place += 0.01 * speed
for _ in range(1000):
    gaps = place[None, :, :] - place[:, None, :]
    weights = mass * ((gaps**2).sum(axis=-1) + 0.1) ** -1.5
    speed += 0.001 * (weights[:, :, None] * gaps).sum(axis=1)
    place += 0.001 * speed
RESULT = {"place": place, "energy": 0.5 * np.sum(mass * np.sum(speed**2, axis=1))}
