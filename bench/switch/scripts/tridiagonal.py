"""Implicit heat steps on 400 points, each by Thomas's two recurrences."""

import numpy as np

n = 400
u = np.sin(np.linspace(0, np.pi, n)) ** 8
lower, middle, upper = np.full(n, -0.4), np.full(n, 1.8), np.full(n, -0.4)
# inputs: u lower middle upper

c, d = np.zeros(n), np.zeros(n)
for _ in range(150):
    c[0], d[0] = upper[0] / middle[0], u[0] / middle[0]
    for i in range(1, n):
        pivot = middle[i] - lower[i] * c[i - 1]
        c[i] = upper[i] / pivot
        d[i] = (u[i] - lower[i] * d[i - 1]) / pivot
    u[-1] = d[-1]
    for i in range(n - 2, -1, -1):
        u[i] = d[i] - c[i] * u[i + 1]
RESULT = {"u": u}
