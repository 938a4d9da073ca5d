"""784-256-128-10 perceptron with dropout and Adam, in float32."""

import numpy as np

np.random.seed(7)
N, D, C = 20_000, 784, 10
y = np.random.randint(0, C, N)
X = (np.random.randn(C, D)[y] * 0.15 + np.random.randn(N, D)).astype(np.float32)
sizes = [D, 256, 128, C]
W = [(np.random.randn(a, b) * np.sqrt(2 / a)).astype(np.float32) for a, b in zip(sizes, sizes[1:])]
B = [np.zeros(b, dtype=np.float32) for b in sizes[1:]]
orders = [np.random.permutation(N) for _ in range(3)]
keep = (np.random.rand(128, 256) > 0.2).astype(np.float32) / 0.8
# inputs: X y W B orders keep


def forward(x, train=False):
    acts = [x]
    for k, (w, b) in enumerate(zip(W, B)):
        z = np.dot(acts[-1], w) + b
        if k < len(W) - 1:
            z = np.maximum(0, z)
        if train and k == 0:
            z *= keep[: len(z)]
        acts.append(z)
    e = np.exp(z - np.max(z, axis=1, keepdims=True))
    return acts, e / np.sum(e, axis=1, keepdims=True)


params = W + B
M, S = [np.zeros_like(p) for p in params], [np.zeros_like(p) for p in params]
t, losses = 0, []
for order in orders:
    total = 0.0
    for start in range(0, N, 128):
        batch = order[start : start + 128]
        xb, yb = X[batch], y[batch]
        acts, prob = forward(xb, True)
        total += -np.log(prob[np.arange(len(yb)), yb] + 1e-9).sum()
        delta = prob.copy()
        delta[range(len(yb)), yb] -= 1
        delta /= len(yb)
        gW, gB = [], []
        for k in reversed(range(len(W))):
            gW.insert(0, acts[k].T.dot(delta))
            gB.insert(0, delta.sum(axis=0))
            if k:
                delta = delta.dot(W[k].T)
                delta[acts[k] <= 0] = 0
        t += 1
        for p, g, m, s in zip(params, gW + gB, M, S):
            m[:] = 0.9 * m + 0.1 * g
            s[:] = 0.999 * s + 0.001 * np.power(g, 2)
            p -= 1e-3 * (m / (1 - 0.9**t)) / (np.sqrt(s / (1 - 0.999**t)) + 1e-8)
    losses.append(total / N)
pred = forward(X)[1].argmax(axis=1)
print("loss", losses[-1], "accuracy %.3f" % np.mean(pred == y))
RESULT = dict(loss0=losses[0], acc=np.mean(pred == y))
