"""Burgers's equation on 80 points, and a membrane on 24 by 24, by slices."""

import numpy as np

u = 1 + 0.5 * np.sin(np.linspace(0, 2 * np.pi, 80))
z = np.zeros((24, 24))
z[10:14, 10:14] = 1
# inputs: u z

for _ in range(6000):
    old = u.copy()
    u[1:-1] = (
        old[1:-1]
        - 0.1 * old[1:-1] * (old[1:-1] - old[:-2])
        + 0.2 * (old[2:] - 2 * old[1:-1] + old[:-2])
    )
    u[0], u[-1] = u[-2], u[1]
speed = np.zeros_like(z)
for _ in range(4000):
    speed[1:-1, 1:-1] += 0.1 * (
        z[2:, 1:-1] + z[:-2, 1:-1] + z[1:-1, 2:] + z[1:-1, :-2] - 4 * z[1:-1, 1:-1]
    )
    z += speed
RESULT = {"u": u, "z": z}
