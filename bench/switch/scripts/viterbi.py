"""The likeliest path of a hidden Markov model with 12 states over 8,000 steps."""

import numpy as np

rng = np.random.default_rng(4)
moves, emits = np.log(rng.dirichlet(np.ones(12), 12)), np.log(rng.dirichlet(np.ones(20), 12))
seen = rng.integers(0, 20, 8000)
# inputs: moves emits seen

best, back = emits[:, seen[0]].copy(), np.zeros((len(seen), 12), dtype=int)
for t in range(1, len(seen)):
    paths = best[:, None] + moves
    back[t] = paths.argmax(axis=0)
    best = paths.max(axis=0) + emits[:, seen[t]]
path = np.empty(len(seen), dtype=int)
path[-1] = np.argmax(best)
for t in range(len(seen) - 1, 0, -1):
    path[t - 1] = back[t, path[t]]
RESULT = {"path": path, "best": best}
