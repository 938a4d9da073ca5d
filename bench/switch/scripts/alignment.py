"""Smith and Waterman's alignment of two sequences of 300, cell by cell."""

import numpy as np

rng = np.random.default_rng(3)
first, second = rng.integers(0, 4, 300), rng.integers(0, 4, 300)
# inputs: first second

score = np.zeros((301, 301), dtype=np.int32)
for i in range(1, 301):
    for j in range(1, 301):
        gain = 2 if first[i - 1] == second[j - 1] else -1
        score[i, j] = max(0, score[i - 1, j - 1] + gain, score[i - 1, j] - 2, score[i, j - 1] - 2)
RESULT = {"score": score, "end": np.unravel_index(score.argmax(), score.shape)}
