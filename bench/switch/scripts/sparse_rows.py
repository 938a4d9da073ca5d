"""Power iteration on a sparse matrix of 2,000 rows, which is multiplied a row at a time."""

import numpy as np

rng = np.random.default_rng(8)
n = 2000
starts = np.concatenate([[0], np.cumsum(rng.integers(5, 40, n))])
columns, values = rng.integers(0, n, starts[-1]), rng.random(starts[-1])
# inputs: starts columns values

x = np.ones(n)
for _ in range(30):
    y = np.empty(n)
    for i in range(n):
        row = slice(starts[i], starts[i + 1])
        y[i] = values[row] @ x[columns[row]]
    x = y / np.linalg.norm(y)
RESULT = {"x": x}
