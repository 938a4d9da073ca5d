//! The reductions that loops use, with NumPy's signatures.

use ndweave::__private::Reduction::{self, *};
use ndweave::{self as nd, NdArray};
use pyo3::prelude::*;

use crate::argument::{Axes, Axis, Flag};
use crate::cell::Glance;
use crate::dtype::Dtype;
use crate::gil::released;
use crate::scalar::Computed;
use crate::small;
use crate::statistics::one_or_all;

type Object<'py> = Bound<'py, PyAny>;

/// What `general` gives. A small array is folded by `quick` instead, and made `bool` first if its flag is set.
fn reduce<'py>(
    a: &Object<'py>,
    axes: nd::Axes,
    quick: Option<(Reduction, bool)>,
    general: impl FnOnce(NdArray, nd::Axes) -> nd::Result<NdArray> + Send,
) -> PyResult<Object<'py>> {
    if let Some(result) =
        quick.and_then(|(reduction, test)| small::reduce(a, reduction, &axes, test))
    {
        return Ok(result);
    }
    let values: Glance = a.extract()?;
    Computed(released(a.py(), || values.read(|values| general(values, axes)))?)
        .into_pyobject(a.py())
}

macro_rules! reductions {
    (
        totals { $($(#[$total_doc:meta])* $total:ident: $of_total:ident, $in_dtype:expr;)* }
        others { $($(#[$doc:meta])* $name:ident($Axes:ty = $all:expr, $axes:path): $reduction:ident, $test:literal;)* }
    ) => {
        $(
            $(#[$total_doc])*
            #[pyfunction]
            #[pyo3(signature = (a, axis = Axes::all(), dtype = None, *, keepdims = Flag(false)))]
            fn $total<'py>(a: &Object<'py>, axis: Axes, dtype: Option<Dtype>, keepdims: Flag) -> PyResult<Object<'py>> {
                let in_dtype: fn(NdArray, nd::Axes, nd::DType) -> _ = $in_dtype;
                match dtype {
                    Some(dtype) => reduce(a, axis.kept(keepdims.0), None, |a, axes| in_dtype(a, axes, dtype.0)),
                    None => reduce(a, axis.kept(keepdims.0), Some(($of_total, false)), |a, axes| a.$total(axes)),
                }
            }
        )*
        $(
            $(#[$doc])*
            #[pyfunction]
            #[pyo3(signature = (a, axis = $all, *, keepdims = Flag(false)))]
            fn $name<'py>(a: &Object<'py>, axis: $Axes, keepdims: Flag) -> PyResult<Object<'py>> {
                reduce(a, $axes(axis).kept(keepdims.0), Some(($reduction, $test)), |a, axes| a.$name(axes))
            }
        )*

        pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($total, module)?)?;)*
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            Ok(())
        }
    };
}

reductions! {
    totals {
        /// The sum. Integers are summed in 64 bits unless `dtype` is given.
        sum: Sum, |a, axes, dtype| a.sum_as(axes, dtype);
        /// The product. Integers are multiplied in 64 bits unless `dtype` is given.
        prod: Prod, |a, axes, dtype| a.prod_as(axes, dtype);
        /// The arithmetic mean.
        mean: Mean, |a, axes, dtype| Ok(a.cast(dtype).mean(axes)?.cast(dtype));
    }
    others {
        /// The greatest value, or NaN if there is one.
        max(Axes = Axes::all(), Axes::from): Max, false;
        /// The least value, or NaN if there is one.
        min(Axes = Axes::all(), Axes::from): Min, false;
        /// Whether any value is true or not zero.
        any(Axes = Axes::all(), Axes::from): Max, true;
        /// Whether every value is true or not zero.
        all(Axes = Axes::all(), Axes::from): Min, true;
        /// The position of the first greatest value.
        argmax(Option<Axis> = None, one_or_all): ArgMax, false;
        /// The position of the first least value.
        argmin(Option<Axis> = None, one_or_all): ArgMin, false;
    }
}
