"""The one table of names. The modules, NumPy's dispatch and the type stubs are all made from it.

A row has a place and the names that are found there. `name=other` is found under another name. Any
function of NumPy's that has no row is left to NumPy, and its classes and constants are its own.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from inspect import signature
from types import ModuleType
from typing import Any

import numpy as np

from . import (
    _autodiff,
    _calculus,
    _conversion,
    _creation,
    _custom,
    _dtypes,
    _elementwise,
    _errors,
    _errstate,
    _fallback,
    _fft,
    _files,
    _generator,
    _indices,
    _info,
    _joining,
    _linalg,
    _manipulation,
    _native,
    _ndarray,
    _ordering,
    _products,
    _random_state,
    _rounding,
    _runtime,
    _scalars,
    _statistics,
    _ufuncs,
)
from ._dispatch import Function
from ._ufuncs import Ufunc


class _Operations:
    """The place of the engine's element-wise operations."""

    def __getattr__(self, name: str) -> _native.Operation:
        return _native.Operation(name)


OPERATIONS = _Operations()

ROWS: Mapping[str, Mapping[Any, str]] = {
    "": {
        OPERATIONS: """
            abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_count bitwise_invert
            bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor cbrt ceil conj copysign cos cosh
            deg2rad degrees=rad2deg divide equal exp exp2 expm1 floor floor_divide fmax fmin fmod gcd
            greater greater_equal heaviside hypot isfinite isinf isnan lcm ldexp less less_equal log
            log10 log1p log2 logaddexp logaddexp2 logical_and logical_not logical_or logical_xor maximum
            minimum multiply negative nextafter not_equal pow rad2deg radians=deg2rad reciprocal remainder sign
            signbit sin sinh spacing sqrt square subtract tan tanh trunc
        """,
        _native: """
            Array __version__ bfloat16 eval array asarray asanyarray=asarray copy empty ones zeros
            all any argmax argmin count_nonzero max amax=max mean median min amin=min nanargmax nanargmin nanmax
            nanmedian nanmin prod ptp sum dot matmul sinc union1d
        """,
        _autodiff: "grad hessian jacobian jvp stop_gradient value_and_grad vjp",
        _calculus: """
            convolve correlate cumprod cumsum cumulative_prod cumulative_sum diff ediff1d gradient interp
            nancumprod nancumsum polyfit polyval trapezoid unwrap
        """,
        _conversion: "ascontiguousarray asfortranarray astype from_dlpack",
        _creation: """
            arange bartlett blackman diag diagflat empty_like eye full full_like geomspace hamming hanning
            identity kaiser linspace logspace meshgrid ones_like tri tril triu vander zeros_like
        """,
        _custom: "checkpoint custom_vjp",
        _dtypes: "can_cast finfo iinfo iscomplexobj isdtype isrealobj isscalar result_type",
        _elementwise: """
            allclose angle array_equal clip divmod erf erfc fabs fix float_power frexp imag isclose lgamma iscomplex isneginf
            isposinf isreal modf nan_to_num positive real rint select=choose_first where
        """,
        _errors: "RangeError",
        _errstate: "errstate seterr",
        _fallback: "profile vectorize",
        _files: "Entry Reader load load_all load_csv save save_all save_csv",
        _indices: """
            argwhere c_ compress copyto diag_indices diag_indices_from extract fill_diagonal flatiter=Flat
            flatnonzero fromfunction indices ix_ mgrid nonzero ogrid put_along_axis r_ ravel_multi_index
            tril_indices tril_indices_from triu_indices triu_indices_from unravel_index
        """,
        _info: "__array_namespace_info__",
        _joining: """
            append array_split block column_stack concatenate delete dsplit dstack hsplit hstack insert pad split
            stack vsplit vstack
        """,
        _manipulation: """
            atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_like broadcast_shapes broadcast_to diagonal
            expand_dims flip fliplr flipud matrix_transpose moveaxis ndim ravel repeat reshape roll rot90 shape size
            squeeze swapaxes take take_along_axis tile transpose unstack
        """,
        _ndarray: "ndarray",
        _ordering: """
            argpartition argsort bottom_k intersect1d isin lexsort partition searchsorted setdiff1d setxor1d sort
            top_k unique unique_all unique_counts unique_inverse unique_values
        """,
        _products: "cross einsum inner kron matvec outer tensordot trace vdot vecdot vecmat",
        _rounding: "round around=round",
        _runtime: "explain memory_limit num_threads set_memory_limit set_num_threads",
        _statistics: """
            average bincount corrcoef cov digitize histogram histogram2d log_softmax nanmean nanpercentile nanprod
            nanquantile nanstd nansum nanvar percentile quantile softmax standardize std var
        """,
        _ufuncs: "ufunc=Ufunc",
    },
    "fft": {
        _fft: """
            fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn rfft rfft2
            rfftfreq rfftn
        """,
    },
    "linalg": {
        _linalg: """
            cholesky cond cross det diagonal eig eigh eigvals eigvalsh inv lstsq matrix_norm matrix_power
            matrix_rank multi_dot norm outer pinv qr slogdet solve svd svdvals tensorinv tensorsolve trace
            vector_norm EigResult EighResult QRResult SlogdetResult SVDResult
        """,
        _manipulation: "matrix_transpose",
        _native: "matmul",
        _products: "tensordot vecdot",
    },
    "lib.stride_tricks": {_manipulation: "as_strided sliding_window_view"},
    "random": {
        _generator: "Generator default_rng",
        _random_state: "RandomState",
        _random_state.GLOBAL: " ".join(_random_state.FUNCTIONS),
    },
}

# The methods that are a function with the array as its first argument. `_methods.py` has the others.
METHODS: Mapping[Any, str] = {
    _native: "all any argmax argmin dot max mean min prod sum",
    _calculus: "cumprod cumsum",
    _elementwise: "clip=widening_clip",
    _indices: "nonzero",
    _manipulation: "diagonal ravel repeat squeeze swapaxes take",
    _ordering: "argpartition argsort searchsorted",
    _products: "trace",
    _rounding: "round",
    _statistics: "std var",
}

# The standard differs from NumPy here, so a call of NumPy's own function needs another, or none.
AS_IN_NUMPY = {
    "clip": _elementwise.numpys_clip,
    "reciprocal": _elementwise.numpys_reciprocal,
    "linalg.eig": None,
    "linalg.eigvals": None,
}

# These take another library's array for its values alone.
CONVERTING = ("array", "asarray", "ascontiguousarray", "asfortranarray", "from_dlpack", "save")

# NumPy's functions that neither take nor give arrays, and so need no fallback.
UNCHANGED = """
    base_repr binary_repr datetime_data format_float_positional format_float_scientific frompyfunc get_include
    get_printoptions getbufsize geterr geterrcall info issubdtype iterable mintypecode printoptions promote_types
    set_printoptions setbufsize seterr seterrcall show_config show_runtime typename
"""
# These are of no use to a program that runs on ndweave.
LEFT_OUT = ("core", "f2py", "test")


def rows(places: Mapping[Any, str]) -> Iterator[tuple[str, Any]]:
    for place, names in places.items():
        for name, _, other in (word.partition("=") for word in names.split()):
            yield name, getattr(place, other or name)


def _namespace(module: str) -> dict[str, Any]:
    theirs: ModuleType = import_module(f"numpy.{module}".rstrip("."))
    ours, prefix = dict(rows(ROWS[module])), module and f"{module}."
    # Its submodules are imported when they are first asked for.
    public = {
        name: x for name, x in vars(theirs).items() if name in getattr(theirs, "__all__", ours)
    }
    public = {
        name: x
        for name, x in public.items()
        if not isinstance(x, ModuleType) and name not in LEFT_OUT
    }
    # By the ids of NumPy's functions, so that its aliases are ours.
    made: dict[int, Function] = {}
    found: dict[str, Any] = {}
    for name in dict.fromkeys([*ours, *public]):
        native: Any = ours.get(name)
        original: Any = public.get(name)
        if id(original) in made:
            found[name] = made[id(original)]
        elif isinstance(original, np.ufunc):
            found[name] = made[id(original)] = Ufunc(name, original, native)
        elif isinstance(original, type) and issubclass(original, np.generic):
            found[name] = _scalars.standing_for(original)
        elif _is_function(name, original) and module != "random" and not name.startswith("_"):
            function = Function(prefix + name, original, native, converts=name in CONVERTING)
            found[name] = made[id(original)] = function
        else:
            found[name] = original if native is None else native
    return found


def _is_function(name: str, original: Any) -> bool:
    is_class = isinstance(original, type) and name not in ("finfo", "iinfo", "nditer")
    return callable(original) and not is_class and name not in UNCHANGED.split()


NAMESPACES = {module: _namespace(module) for module in ROWS}
# The standard's names for the bounds come first.
NAMESPACES[""]["clip"].__signature__ = signature(
    lambda a, min=None, max=None, out=None, *, a_min=None, a_max=None, **kwargs: a
)


def _for_numpy(function: Function) -> Function:
    if function._path not in AS_IN_NUMPY:
        return function
    return type(function)(function._path, function._theirs, AS_IN_NUMPY[function._path])


# What answers each of NumPy's functions when it is given our arrays.
DISPATCH = {
    function._theirs: _for_numpy(function)
    for namespace in NAMESPACES.values()
    for function in namespace.values()
    if isinstance(function, Function)
}


def fill(module: dict[str, Any]) -> None:
    """Gives a module, by its globals, its names."""
    names = NAMESPACES[module["__name__"].partition(".")[2]]
    module.update(names, __all__=sorted(names))
