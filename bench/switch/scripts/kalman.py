"""A Kalman filter of four states over 5,000 readings."""

import numpy as np

rng = np.random.default_rng(10)
readings = np.cumsum(np.cumsum(rng.normal(0, 0.1, (5000, 2)), axis=0), axis=0) + rng.normal(
    size=(5000, 2)
)
# inputs: readings

F = np.array([[1.0, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]])
H, Q, R = np.eye(2, 4), 0.01 * np.eye(4), np.eye(2)
x, P, track = np.zeros(4), np.eye(4), []
for z in readings:
    x, P = F @ x, F @ P @ F.T + Q
    gain = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
    x = x + gain @ (z - H @ x)
    P = (np.eye(4) - gain @ H) @ P
    track.append(x[:2])
RESULT = {"track": np.array(track), "P": P}
