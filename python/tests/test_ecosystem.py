"""The libraries that people use beside NumPy take our arrays as they take its."""

import io

import einops
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
import xarray as xr
from matplotlib.figure import Figure
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split

import ndweave as nd
from checks import close, same

X = np.random.default_rng(0).random((6, 4))
FRAME = pd.DataFrame(X, columns=[*"abcd"])


@pytest.mark.parametrize(
    "use",
    [
        lambda x: FRAME[x[:, 0] > 0.5],
        lambda x: FRAME.loc[x[:, 0] > 0.5],
        lambda x: FRAME.iloc[x[:, 0] > 0.5],
        lambda x: FRAME.iloc[:, x[0] > 0.5],
        lambda x: FRAME.loc[x[:, 0] > 0.5, "b"],
        lambda x: FRAME["a"][x[:, 0] > 0.5],
        lambda x: FRAME["a"].iloc[x[:, 0] > 0.5],
        lambda x: FRAME.iloc[x[:, 0].argsort()],
        lambda x: FRAME[FRAME["a"].apply(lambda v: v > 0.9 or x.mean() > v)],
        lambda x: FRAME[FRAME.apply(lambda row: x.mean() > row["b"], axis=1)],
        lambda x: FRAME["a"].map(lambda v: np.where(x.mean() > v, 1, 0)),
        lambda x: FRAME.iloc[x[:, 0].argmax()],
        lambda x: FRAME.loc[x[:, 0].argmax()],
        lambda x: FRAME.iloc[x[:, 0].argmax() :, x[0].argmin()],
        lambda x: FRAME.groupby((x[:, 0] * 3).astype(int)).mean(),
        lambda x: FRAME["a"].groupby(x[:, 1] > 0.5).sum(),
        lambda x: FRAME.assign(e=x[:, 0], f=x.max()),
        lambda x: FRAME["a"] * x[:, 1],
        lambda x: x[:, 1] - FRAME["a"],
        lambda x: FRAME - x.mean(0),
        lambda x: FRAME["a"].where(x[:, 0] > 0.5, x[:, 1]),
        lambda x: FRAME["a"].isin(x[:3, 0]),
        lambda x: pd.DataFrame(x).describe(),
        lambda x: pd.DataFrame({"u": x[:, 0], "v": x[:, 1] > 0.5}, index=x[:, 2]),
        lambda x: pd.Series(x[:, 0]).rolling(2).mean(),
        lambda x: pd.Series([x[0, 0], x[1, 1]]),
        lambda x: pd.Series(pd.cut(x[:, 0], 3)),
        lambda x: pd.Series(pd.unique((x[:, 0] * 3).astype(int))),
    ],
)
def test_pandas(use):
    ours, theirs = use(nd.asarray(X)), use(X)
    check = pd.testing.assert_frame_equal if theirs.ndim == 2 else pd.testing.assert_series_equal
    check(ours, theirs)


@pytest.mark.parametrize(
    "use",
    [
        lambda a: a.rolling(t=3).mean(),
        lambda a: a.rolling(t=3, center=True, min_periods=1).max(),
        lambda a: a.shift(t=2),
        lambda a: a.quantile(0.3, "t"),
        lambda a: a.quantile([0.1, 0.9]),
        lambda a: a.weighted(a.isel(k=0)).mean("t"),
        lambda a: a.where(a > 0.5).median("k"),
        lambda a: (a - a.mean("t")) / a.std("t"),
        lambda a: a.cumsum("t").diff("k"),
        lambda a: a.coarsen(t=2).sum(),
        lambda a: a.groupby(a["t"] % 2).mean(),
        lambda a: a.isel(t=[4, 1]).sortby("t").dot(a.isel(t=0, drop=True)),
        lambda a: xr.concat([a, a], "new").argmax("t"),
    ],
)
def test_xarray(use):
    ours, theirs = (use(xr.DataArray(x, {"t": range(6)}, ("t", "k"))) for x in (nd.asarray(X), X))
    assert ours.dims == theirs.dims
    np.testing.assert_allclose(ours.values, theirs.values, strict=True)


def surface(figure, x):
    u, v = np.meshgrid(x[0].cumsum(), x[:, 0].cumsum())
    figure.add_subplot(projection="3d").plot_surface(u, v, x)


@pytest.mark.parametrize(
    "draw",
    [
        surface,
        lambda figure, x: figure.subplots().plot(x[0], color=x[1, :3], alpha=x[0, 0]),
        lambda figure, x: figure.subplots().scatter(x[:, 0], x[:, 1], color=x, alpha=x[:, 2]),
        lambda figure, x: figure.subplots().scatter(x[:, 0], x[:, 1], 99 * x[:, 2], x[:, 3]),
        lambda figure, x: figure.subplots().bar(range(6), x[:, 0], color=x[:, :3], yerr=x[:, 1]),
        lambda figure, x: figure.subplots().imshow(x, alpha=x),
        lambda figure, x: figure.subplots().contourf(x),
        lambda figure, x: figure.subplots().fill_between(x[0], x[1], x[2], where=x[3] > 0.1),
    ],
)
def test_matplotlib(draw):
    pictures = io.BytesIO(), io.BytesIO()
    for x, picture in zip((nd.asarray(X), X), pictures, strict=True):
        draw(figure := Figure((2, 2), 40), x)
        figure.savefig(picture, format="raw")
    assert pictures[0].getvalue() == pictures[1].getvalue()


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[::-1, :, 1], lambda x: x[..., 0] > 99])
def test_pillow(view):
    pixels = (X * 255).astype("uint8").reshape(2, 4, 3)
    same(nd.asarray(Image.fromarray(view(nd.asarray(pixels)))), view(pixels))


@pytest.mark.parametrize(
    "use",
    [
        lambda x: einops.rearrange(x, "(a b) c -> c b a", a=2),
        lambda x: einops.rearrange([x, x], "n a b -> a (n b)"),
        lambda x: einops.reduce(x, "(a 2) b -> a b", "max"),
        lambda x: einops.repeat(x, "a b -> a n b", n=3),
        lambda x: einops.einsum(x, x, "a b, c b -> a c"),
        lambda x: einops.pack([x, x[:, 0]], "a *")[0],
    ],
)
def test_einops(use):
    close(use(nd.asarray(X)), use(X))


@pytest.mark.parametrize(
    "name", ["equal", "almost_equal", "array_equal", "array_almost_equal", "allclose"]
)
def test_numpys_assertions(name):
    check, x = getattr(np.testing, f"assert_{name}"), nd.asarray(X)
    for a, b in (x, +x), (x, X.tolist()), (x * 0, 0), (x[0, 0], X[0, 0]), (x * np.nan, x * np.nan):
        check(a, b)
        with pytest.raises(AssertionError):
            check(nd.nan_to_num(a) + 1, b)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: scipy.stats.norm.rvs(size=3, random_state=rng),
        lambda rng: FRAME.sample(3, random_state=rng),
        lambda rng: train_test_split(X, random_state=rng)[0],
        lambda rng: KMeans(2, random_state=rng).fit(X).cluster_centers_,
        lambda rng: RandomForestRegressor(3, random_state=rng).fit(X, X[:, 0]).predict(X),
    ],
)
def test_a_seed_or_a_generator_of_ours_makes_other_libraries_repeat(draw):
    for make in nd.random.seed, nd.random.RandomState:
        np.testing.assert_array_equal(draw(make(5)), draw(make(5)))


def test_pandas_and_scipy_take_a_generator():
    rng = nd.random.default_rng(0)
    assert (
        len(FRAME.sample(3, random_state=rng))
        == len(scipy.stats.t.rvs(4, size=3, random_state=rng))
        == 3
    )


def test_a_grid_of_parameters():
    searches = (GridSearchCV(Ridge(), {"alpha": xp.logspace(-3, 1, 3)}, cv=2) for xp in (nd, np))
    np.testing.assert_allclose(
        *(s.fit(X, X[:, 0]).cv_results_["mean_test_score"] for s in searches)
    )


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_sparse_arrays_and_matrices_are_operands():
    sparse = scipy.sparse.csr_array(X)
    for use in lambda x: x + sparse, lambda x: sparse - x, lambda x: np.matrix(X) * x.T:
        np.testing.assert_array_equal(np.asarray(use(nd.asarray(X))), use(X))
