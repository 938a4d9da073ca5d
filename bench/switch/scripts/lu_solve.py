"""Doolittle's LU factorisation of order 160, and two triangular solves for 30 sides."""

import numpy as np

rng = np.random.default_rng(1)
n = 160
a, sides = rng.random((n, n)) + n * np.eye(n), rng.random((30, n))
# inputs: a sides

for i in range(n):
    for j in range(i):
        a[i, j] -= a[i, :j] @ a[:j, j]
        a[i, j] /= a[j, j]
    for j in range(i, n):
        a[i, j] -= a[i, :i] @ a[:i, j]
for x in sides:
    for i in range(n):
        x[i] -= np.dot(a[i, :i], x[:i])
    for i in reversed(range(n)):
        x[i] = (x[i] - np.dot(a[i, i + 1 :], x[i + 1 :])) / a[i, i]
RESULT = {"a": a, "x": sides}
