"""A convolution, a ReLU and max pooling, each as a loop over windows."""

import numpy as np

rng = np.random.default_rng(9)
images = rng.normal(size=(6, 28, 28, 3)).astype(np.float32)
filters = rng.normal(size=(4, 3, 3, 3)).astype(np.float32)
# inputs: images filters

maps, pooled = np.zeros((6, 26, 26, 4), np.float32), np.zeros((6, 13, 13, 4), np.float32)
for n, image in enumerate(images):
    for i in range(26):
        for j in range(26):
            for k in range(4):
                maps[n, i, j, k] = np.sum(image[i : i + 3, j : j + 3] * filters[k])
    maps[n] = np.maximum(maps[n], 0)
    for i in range(13):
        for j in range(13):
            pooled[n, i, j] = np.max(maps[n, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2], axis=(0, 1))
RESULT = {"pooled": pooled}
