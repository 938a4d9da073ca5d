"""A million sensor rows with gaps: describe, clip outliers, fill, group, correlate, PCA."""

import numpy as np

rng = np.random.default_rng(6)
rows, cols = 1_000_000, 12
X = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, cols)) + rng.lognormal(0, 0.5, (rows, cols))
X[rng.random(X.shape) < 0.05] = np.nan
X[rng.random(X.shape) < 0.001] = -9999
station = rng.integers(0, 200, rows)
# inputs: X station

X[X == -9999] = np.nan
missing = np.isnan(X).mean(axis=0)
mean, sd = np.nanmean(X, axis=0), np.nanstd(X, axis=0, ddof=1)
lo, hi = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
q1, med, q3 = np.nanpercentile(X, [25, 50, 75], axis=0)
for k in range(cols):
    print(f"{k:2d} {missing[k]:.1%} {mean[k]:8.3f} {sd[k]:8.3f} {med[k]:8.3f}")

iqr = q3 - q1
outlier = (q1 - 3 * iqr > X) | (q3 + 3 * iqr < X)
X[outlier] = np.nan
complete = X[~np.isnan(X).any(axis=1)]
corr = np.corrcoef(complete, rowvar=False)

last = np.where(~np.isnan(X[:, 0]), np.arange(rows), 0)
np.maximum.accumulate(last, out=last)
ffill = X[last, 0]
filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)

ids, inv, counts = np.unique(station, return_inverse=True, return_counts=True)
sums = np.zeros((len(ids), cols))
np.add.at(sums, inv, filled)
group_mean = sums / counts[:, None]
anomaly = filled - group_mean[inv]
spread = {int(s): np.nanstd(X[station == s, 1]) for s in ids[:20]}

c = np.cumsum(np.insert(filled[:, 2], 0, 0))
rolling = (c[60:] - c[:-60]) / 60
decile = np.digitize(filled[:, 3], np.quantile(filled[:, 3], np.linspace(0.1, 0.9, 9)))
by_decile = np.bincount(decile, weights=filled[:, 4]) / np.bincount(decile)

w, vec = np.linalg.eigh(np.cov(anomaly.T))
explained = w[::-1] / w.sum()
worst = np.argsort(np.linalg.norm(anomaly, axis=1))[-10:]
print("explained", np.round(explained[:3], 3))
RESULT = dict(
    mean=mean,
    sd=sd,
    lo=lo,
    corr=corr,
    ffill=np.nansum(ffill),
    gm=group_mean,
    spread=list(spread.values()),
    roll=rolling.max(),
    bd=by_decile,
    ex=explained,
    worst=worst,
)
