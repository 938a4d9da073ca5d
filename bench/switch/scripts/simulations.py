"""Gray-Scott on 512x512, a lid-driven cavity on 129x129 and the Lorenz system by RK4."""

import numpy as np

N = 512
U, V = np.ones((N + 2, N + 2)), np.zeros((N + 2, N + 2))
U[230:280, 230:280], V[230:280, 230:280] = 0.5, 0.25
n = 129
u, v, p = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n))
state = np.array([1.0, 1.0, 1.0])
# inputs: U V u v p state


def lap(Z):
    return Z[:-2, 1:-1] + Z[2:, 1:-1] + Z[1:-1, :-2] + Z[1:-1, 2:] - 4 * Z[1:-1, 1:-1]


a, b = U[1:-1, 1:-1], V[1:-1, 1:-1]
for step in range(300):
    La, Lb = lap(U), lap(V)
    abb = a * b * b
    a += 0.16 * La - abb + 0.035 * (1 - a)
    b += 0.08 * Lb + abb - 0.1 * b
    for Z in (U, V):
        Z[0, :], Z[-1, :] = Z[-2, :], Z[1, :]
        Z[:, 0], Z[:, -1] = Z[:, -2], Z[:, 1]

dx, dt, nu = 2 / (n - 1), 0.0002, 0.1
c = np.s_[1:-1, 1:-1]
for step in range(100):
    un, vn = u.copy(), v.copy()
    src = ((u[1:-1, 2:] - u[1:-1, :-2]) + (v[2:, 1:-1] - v[:-2, 1:-1])) / (2 * dx * dt)
    for it in range(50):
        p[c] = (p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1] - dx**2 * src) / 4
        p[:, -1], p[0, :], p[:, 0], p[-1, :] = p[:, -2], p[1, :], p[:, 1], 0
    u[c] = (
        un[c]
        - dt / dx * (un[c] * (un[c] - un[1:-1, :-2]) + vn[c] * (un[c] - un[:-2, 1:-1]))
        - dt / (2 * dx) * (p[1:-1, 2:] - p[1:-1, :-2])
        + nu * dt / dx**2 * lap(un)
    )
    v[c] = (
        vn[c]
        - dt / dx * (un[c] * (vn[c] - vn[1:-1, :-2]) + vn[c] * (vn[c] - vn[:-2, 1:-1]))
        - dt / (2 * dx) * (p[2:, 1:-1] - p[:-2, 1:-1])
        + nu * dt / dx**2 * lap(vn)
    )
    u[-1, :] = 1
vort = np.gradient(v, dx, axis=1) - np.gradient(u, dx, axis=0)


def lorenz(s):
    x, y, z = s
    return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


h = 0.001
traj = np.empty((5000, 3))
for k in range(len(traj)):
    k1 = lorenz(state)
    k2 = lorenz(state + h / 2 * k1)
    k3 = lorenz(state + h / 2 * k2)
    k4 = lorenz(state + h * k3)
    state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    traj[k] = state
print("mass", b.sum(), "vorticity", np.abs(vort).max(), "end", traj[-1])
RESULT = dict(V=V, vort=vort, traj=traj)
