"""The same source gives the same results with `import ndweave as np`."""

import io
import warnings
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import ndweave as nd
from checks import same

RNG = np.random.default_rng(0)
INPUTS = {
    "a": RNG.uniform(0.1, 0.9, (4, 4)),
    "b": RNG.normal(size=(3, 4, 5)),
    "v": RNG.normal(size=9),
    "n": RNG.integers(0, 5, 9),
    "k": RNG.integers(-9, 9, (4, 4)).astype("int16"),
    "z": RNG.normal(size=6) + 1j * RNG.normal(size=6),
    "g": np.array([[1, np.nan, 3], [np.nan, 2, 7], [0, 5, -1]], "float32"),
}

# Calls are parted by two spaces or a line's end.
NATIVE = """
array([[1, 2.5]], ndmin=3)  identity(3, int)  indices((2, 3))  mgrid[:2, 0:1:3j]  ogrid[:2, 1:7:2]  ix_([0, 2], n > 1)
r_[1, v, 2:5]  c_[v, n]  logspace(0, 2, 5)  geomspace(1, 9, 4)  vander(v, 3, True)  tri(3, 4, 1)  diag(v, -1)  diagflat(k)
tril_indices(4, -1)  triu_indices_from(a)  diag_indices(3)  unravel_index(n, (2, 3))  ravel_multi_index((n, n), (5, 6))
hanning(5)  hamming(4)  blackman(6)  bartlett(5)  kaiser(5, 3.0)  linspace(0, 1)  linspace(v, 2, 3, axis=1)  asarray(n, float)
float32(1.5)  fromfunction(lambda i, j: i - j, (2, 3))  meshgrid(v, n, sparse=True)  full_like(k, 2.7)  eye(2, 3, 1, order="F")
hstack([v, 1])  vstack([v, n])  dstack([a, k])  column_stack([v, n])  stack([a, k], -1)  concatenate([a, v], None)
split(v, 3)  array_split(b, 3, 2)  hsplit(a, [1, 3])  vsplit(a, 2)  dsplit(b, [2])  atleast_1d(1, v)  atleast_2d(v)  atleast_3d(a)
block([[a, k], [k, a]])  append(a, v)  insert(a, [1, 1, 3], 7, 1)  insert(v, 2, [1, 2])  delete(b, slice(0, 4, 2), 1)
pad(a, 1)  pad(a, ((0, 2), (9, 1)), "reflect")  pad(v, 12, "wrap")  pad(k, 2, "edge")  pad(a, 5, "symmetric")
lib.stride_tricks.sliding_window_view(a, (2, 3))  rot90(b, 3, (2, 0))  roll(a, (1, -2), (0, 1))  reshape(b, (6, 10), order="F")
add(a, k, where=k > 0, out=np.zeros((4, 4)))  multiply(k, k, dtype="int32")  divmod(k, 3)  modf(v)  frexp(v)  ldexp(v, n)
add.reduce(b, (0, 2))  maximum.reduce(a, initial=0.7, where=k > 0)  subtract.reduce(a)  bitwise_xor.reduce(n)  gcd.reduce(k, 1)
maximum.accumulate(b, 1)  minimum.accumulate(n)  logical_or.accumulate(n > 3)  add.reduceat(b, [0, 2, 3], 2)  subtract.outer(v, n)
median(b, (0, 1))  percentile(b, [5, 50], 1, keepdims=True)  average(a, 0, k[0] + 20, True)  ptp(k, 1)  cov(a, k)  corrcoef(a)
std(a, ddof=1)  var(z)  round(a, 2)  nansum(g, 0)  nanprod(g)  nanmean(g, 1)  nanstd(g, 0)  nanvar(g, ddof=1)  nanmedian(g, 1)
nanmax(g, 0)  nanargmin(g, 1)  nanquantile(g, 0.3)  nanpercentile(g, 70, 0)  nancumsum(g, 1)  nancumprod(g)
histogram(v, 4, weights=v * v)  histogram(b, [-1, 0, 2], density=True)  histogram2d(v, v * v, (2, 3))  bincount(n, v, 7)
digitize(v, [-1, 0, 1], True)  unique(n, True, True, True)  unique(k // 5, axis=0)  unique(g)  argsort(v, kind="stable")
partition(v, 4)[4]  argpartition(v, -2)[-2]  lexsort((v, n))  argwhere(k > 0)  flatnonzero(n)  searchsorted(v, 0, sorter=v.argsort())
union1d(n, k)  intersect1d(n, k)  setdiff1d(k, n)  setxor1d(n, k)  isin(k, n, invert=True)
dot(b, b.mT)  inner(a, k)  outer(v, z)  vdot(z, z)  kron(a, k)  cross(b[..., :3], v[:3])  trace(b, 1, 2, 0)  einsum("ii,ij", a, a)
interp(v, [-1, 0, 1], [3, 1, 2], left=9)  gradient(b, axis=(0, 2))  gradient(v, v.cumsum(), edge_order=2)  trapezoid(a, k[0])
interp(0.3, np.sort(v), v)  interp(v[0] + 9, np.sort(v), v)  array(range(9, -4, -3))  zeros_like(k.T)  flip(v)
average([1, np.nan], returned=True)  histogram([1.2, 1.3], np.arange(1, 1.45, 0.1))  clip(a, a_max=0.5, a_min=0.2)
convolve(v, n[:3], "same")  correlate(z[:2], z, "full")  polyfit(v, n, 2)  polyval(n, a)  unwrap(v * 5)  diff(v, 2, prepend=0)
nan_to_num(g, nan=-1)  allclose(a, a + 1e-9)  array_equal(g, g, True)  isclose(a, 0.5, 0.5)  select([k > 3, k < 0], [a, 1], -1)
linalg.norm(b, 1, (0, 2))  linalg.cond(a)  linalg.lstsq(b[0].T, v[:5])  linalg.multi_dot([a, k, a[0]])  linalg.pinv(b)
linalg.eigvalsh(a, "U")  linalg.tensorinv(a.reshape(4, 2, 2), 1)  linalg.slogdet(a)  linalg.svd(b, compute_uv=False)
fft.fft2(b)  fft.irfft2(b, (3, 4))  fft.rfft(v, 6, norm="ortho")  fft.hfft(z)  fft.fftshift(a, 1)  where(k > 0)  fix(v * 3)
"""
LEFT_TO_NUMPY = """
quantile(a, 0.3, method="nearest")  pad(v, 2, "mean")  sum(a, where=k > 0)  roots(n + 1)  apply_along_axis(np.sort, 0, a)
packbits(n)  histogram(v, "auto")  linalg.norm(a, keepdims=True) * np.i0(a)  vectorize(max)(v, 0)  subtract.accumulate(v)
array(["x", "yz"])  array([Fraction(1, 3)]) * 3  array([2**70, 1])  where(n > 2, None, None)  geomspace(1j, 16j, 5)
fft.rfftn(a, (3, 5), (0, 0))  arange(300, dtype="uint8")  amax(1, axis=0)  mgrid[: np.float32(1) : np.float32(0.5)]
histogram(np.float32([1]), 1, np.array([1 + 1e-15, 2]))  interp(0.5, [np.nan, 1], [0, 9])  roll(v, np.uint64(2**63))
arange(-2.5, 3, 1, dtype=int)  isclose(np.float32([1]), 2, np.float64(0.5 - 1e-15), 0)
multiply(n, 1) * Decimal("0.2")  multiply(n, 1) * timedelta(1)  add(v, 1) + np.longdouble(1)  add(n, 0) == np.array(["a"])
"""
REFUSED = """
arange(0, 1, 0)  zeros(-1)  zeros((1,) * 65)  reshape(a, 5)  sum(a, 2)  stack([a, v])  split(v, 2)  insert(v, 10, 1)  delete(v, 9)
pad(v, -1)  percentile(v, 101)  histogram(v, 0)  bincount(-n - 1)  average(v, weights=v * 0)  partition(v, 9)  nanargmax(g[0, 1:2])
searchsorted(v, 0, sorter=[0])  unravel_index([0], ())  unravel_index(7, (2, 3))  column_stack(x for x in a)  add(a, 1, out=k)
add.reduce(a, 2)  add.at(v, [9], 1)  add.at(a.T, ([0], [-5]), 1)  linalg.inv(v)  linalg.solve(a * 0, a)  fft.fft(v, 0)  sum(a, colour=1)
concatenate([a, a], out=np.zeros((8, 4)), dtype=float)  interp(0, v, n[:2])  convolve(v, [])  random.default_rng().gamma(-1)
random.randint(3, 3)  random.choice(3, 5, False)  random.choice(2, p=[1, 1])  array([1, [2]])  sort(v, kind="x")
"""


def calls(text):
    return [call for line in text.strip().splitlines() for call in line.split("  ")]


def names(xp):
    classes = {cls.__name__: cls for cls in (Decimal, Fraction, timedelta)}
    return classes | {"np": xp} | {name: xp.array(x) for name, x in INPUTS.items()}


def agree(ours, theirs):
    if isinstance(theirs, tuple | list):
        assert isinstance(ours, type(theirs).__mro__[-2])
        for own, other in zip(ours, theirs, strict=True):
            agree(own, other)
    elif isinstance(theirs, np.ndarray | np.generic) and theirs.dtype.char not in "OUg":
        assert isinstance(ours, nd.Array) and nd.isscalar(ours) == np.isscalar(theirs)
        error = 1e-6 if theirs.dtype == "float32" else 1e-11
        np.testing.assert_allclose(np.array(ours), theirs, error, error, strict=True)
    else:
        assert type(ours) is type(theirs) and np.all(ours == theirs)


@pytest.mark.parametrize("call", calls(NATIVE))
def test_a_native_function_has_numpys_result(call):
    with nd.profile() as profile:
        ours = eval(f"np.{call}", names(nd))
    assert not profile.fallbacks
    agree(ours, eval(f"np.{call}", names(np)))


@pytest.mark.parametrize("call", calls(LEFT_TO_NUMPY))
@pytest.mark.filterwarnings("ignore")
def test_the_rest_is_left_to_numpy_and_counted(call):
    with nd.profile() as profile:
        ours = eval(f"np.{call}", names(nd))
    assert profile.fallbacks
    agree(ours, eval(f"np.{call}", names(np)))


@pytest.mark.parametrize("call", calls(REFUSED))
@pytest.mark.filterwarnings("ignore")
def test_bad_input_raises_what_numpy_raises(call):
    with pytest.raises((ArithmeticError, LookupError, TypeError, ValueError)) as theirs:
        eval(f"np.{call}", names(np))
    with pytest.raises(theirs.type):
        eval(f"np.{call}", names(nd))


UFUNCS = {x.__name__: x for x in vars(np).values() if isinstance(x, np.ufunc) and x is not np.isnat}


@pytest.mark.parametrize("name", UFUNCS)
def test_every_ufunc_is_native_by_either_name(name):
    theirs, x = UFUNCS[name], INPUTS["a"] + (name == "arccosh")
    x = x if any(kinds.startswith("d") for kinds in theirs.types) else (10 * x).astype(int)
    operands = [x, INPUTS["k"] if name == "ldexp" else x.T][: theirs.nin]
    for function in getattr(nd, name), theirs:
        with nd.profile() as profile:
            agree(function(*map(nd.asarray, operands)), theirs(*operands))
        assert not profile.fallbacks


@pytest.mark.parametrize(
    "statement",
    [
        "a.shape = (2, 8)",
        "a.flat[::5] = [1, 2]",
        "a.T.flat[3] = 7",
        "a.view('int64')[0] = 0",
        "np.fill_diagonal(a, v[:4])",
        "np.add.at(a, (n % 4, n % 3), v)",
        "np.maximum.at(a.T[::-1], [0, -4, 2], k[:3])",
        "np.multiply.at(a[:, 1:], np.s_[1:, [0, 0]], 2)",
        "np.exp(a, out=a, where=k > 0)",
        "np.put_along_axis(a, k.argsort()[:, :2], 0, 1)",
        "a.resize((3, 7), refcheck=False)",
        "a.sort(0)",
        "a[0] = np.array(['1', '2', '3', '4.5'])",
        "a[1] = np.array([1, 2, 3, Fraction(1, 4)])",
        "a[2, 2] = Fraction(1, 4)",
        "a[0, 0], a[0, 1], a[1] = None, '1.5', '1 2 3 4'.split()",
        "a = np.array(a.flat > 0.5)",
        "a = np.array(a.strides + a.T[::2].strides)",
        "a = np.require(a, requirements='F').ravel('K')",
    ],
)
def test_a_statement_has_numpys_effect(statement):
    ours, theirs = names(nd), names(np)
    for scope in ours, theirs:
        exec(statement, scope)
    agree(ours["a"], theirs["a"])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_range_of_floats_has_numpys_bits(dtype):
    for start, step in RNG.uniform(-2, 2, (30, 2)).round(2).tolist():
        same(*(xp.arange(start, start + 9.5 * step, step, dtype) for xp in (nd, np)))


def test_a_class_may_give_one_of_our_arrays_as_its_own():
    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return nd.arange(3)

    same(nd.cumsum(Wrapper()), np.array([0, 1, 3]))


@pytest.mark.parametrize(
    "fault",
    [lambda x: 1 / x, lambda x: 1 / x[0], nd.log, nd.divide.reduce, lambda x: x.__itruediv__(0)],
)
def test_a_floating_point_error_is_raised_when_that_is_asked_for(fault):
    with pytest.raises(FloatingPointError), nd.errstate(all="raise"):
        fault(nd.zeros(2))
    with pytest.raises(FloatingPointError):
        nd.errstate(all="raise")(fault)(nd.zeros(2))
    before = nd.seterr(all="raise")
    try:
        with pytest.raises(FloatingPointError):
            fault(nd.zeros(2))
    finally:
        nd.seterr(**before)
    with nd.profile() as profile, warnings.catch_warnings(action="error"):
        assert not nd.isfinite(fault(nd.zeros(2))).any()
    assert not profile.fallbacks


def test_files_that_only_numpy_reads(tmp_path):
    nd.save(tmp_path / "text", nd.array(["a", "bc"]))
    assert nd.load(tmp_path / "text.npy").tolist() == ["a", "bc"]
    nd.savez(tmp_path / "both", x=nd.ones(2), names=["a"])
    with nd.load(tmp_path / "both.npz") as file:
        assert (file["x"].tolist(), file["names"].tolist()) == ([1, 1], ["a"])
    nd.arange(2).dump(tmp_path / "pickled")
    same(nd.load(tmp_path / "pickled", allow_pickle=True), np.arange(2))
    with pytest.raises(ValueError, match="cannot read"):
        nd.load(tmp_path / "pickled")
    nd.save(buffer := io.BytesIO(), nd.arange(2))
    same(nd.load(io.BytesIO(buffer.getvalue())), np.arange(2))


LAWS = {
    "gamma": (2.5, 2),
    "beta": (2, 5),
    "chisquare": (3,),
    "standard_t": (9,),
    "poisson": (4,),
    "lognormal": (0, 0.5),
    "geometric": (0.3,),
    "laplace": (1, 2),
    "dirichlet": ([1, 2, 3],),
    "multinomial": (9, [0.2, 0.3, 0.5]),
    "multivariate_normal": ([1, 2], [[2, 1], [1, 3]]),
    "weibull": (2,),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_distribution_has_numpys_parameters(name):
    theirs = getattr(np.random.default_rng(0), name)(*LAWS[name], size=50_000)
    nd.random.seed(1)
    for source in nd.random.default_rng(1), nd.random:
        with nd.profile() as profile:
            ours = getattr(source, name)(*LAWS[name], size=50_000)
        assert (ours.shape, ours.dtype, bool(profile.fallbacks)) == (
            theirs.shape,
            theirs.dtype,
            name == "weibull",
        )
        for moment in np.mean, np.std:
            assert np.all(abs(moment(ours, 0) - moment(theirs, 0)) < 0.04 * theirs.std(0))


def test_the_old_functions_repeat_from_a_seed_and_a_state():
    def draws():
        r = nd.random
        return [
            r.rand(),
            r.randn(2).tolist(),
            r.randint(9),
            r.choice(["a", "b"]),
            r.zipf(2, 5).tolist(),
        ]

    nd.random.seed(3)
    state, first = nd.random.get_state(), draws()
    assert (type(first[0]), type(first[2])) == (float, int) and draws() != first
    nd.random.set_state(state)
    assert draws() == first
    assert len({float(child.random()) for child in nd.random.default_rng(0).spawn(3)}) == 3
