"""Modified Gram-Schmidt on 200 by 120, a column at a time."""

import numpy as np

a = np.random.default_rng(2).normal(size=(200, 120))
# inputs: a

for _ in range(4):
    work, q, r = a.copy(), np.zeros_like(a), np.zeros((120, 120))
    for k in range(120):
        r[k, k] = np.linalg.norm(work[:, k])
        q[:, k] = work[:, k] / r[k, k]
        for j in range(k + 1, 120):
            r[k, j] = np.dot(q[:, k], work[:, j])
            work[:, j] -= r[k, j] * q[:, k]
RESULT = {"q": q, "r": r}
