//! The less common reductions, scans and counts. Those with a signature are NumPy's functions as they stand.

use ndweave::{self as nd, NdArray};
use pyo3::prelude::*;

use crate::argument::*;
use crate::cell::Glance;
use crate::dtype::Dtype;
use crate::functions::{Many, functions};
use crate::operand::Operand;

functions! {
    /// The greatest value less the least.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    ptp(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.ptp(axis.kept(keepdims.0)));
    /// The number of values that are true or not zero.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    count_nonzero(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.count_nonzero(axis.kept(keepdims.0)));
    /// The middle value, or the mean of the middle two.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    median(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.median(axis.kept(keepdims.0)));
    /// `max` of the values that are not NaN.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    nanmax(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.nanmax(axis.kept(keepdims.0)));
    /// `min` of the values that are not NaN.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    nanmin(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.nanmin(axis.kept(keepdims.0)));
    /// `median` of the values that are not NaN.
    #[pyo3(signature = (a, axis = Axes::all(), *, keepdims = Flag(false)))]
    nanmedian(a: Glance, axis: Axes, keepdims: Flag) -> NdArray =
        a.read(|a| a.nanmedian(axis.kept(keepdims.0)));
    /// `argmax` of the values that are not NaN.
    #[pyo3(signature = (a, axis = None, *, keepdims = Flag(false)))]
    nanargmax(a: Glance, axis: Option<Axis>, keepdims: Flag) -> NdArray = a.read(|a| a.nanargmax(one_or_all(axis).kept(keepdims.0)));
    /// `argmin` of the values that are not NaN.
    #[pyo3(signature = (a, axis = None, *, keepdims = Flag(false)))]
    nanargmin(a: Glance, axis: Option<Axis>, keepdims: Flag) -> NdArray = a.read(|a| a.nanargmin(one_or_all(axis).kept(keepdims.0)));

    var(x: Glance, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.read(|x| x.var(axes.kept(keepdims), ddof.0));
    deviation(x: Glance, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.read(|x| x.std(axes.kept(keepdims), ddof.0));
    cumsum(x: Values, axis: Axis) -> NdArray = x.0.cumsum(axis.0);
    cumprod(x: Values, axis: Axis) -> NdArray = x.0.cumprod(axis.0);
    cumsum_as(x: Values, axis: Axis, dtype: Dtype) -> NdArray = x.0.cumsum_as(axis.0, dtype.0);
    cumprod_as(x: Values, axis: Axis, dtype: Dtype) -> NdArray = x.0.cumprod_as(axis.0, dtype.0);
    diff(x: Values, order: Count, axis: Axis) -> NdArray = x.0.diff(order.0, axis.0);
    softmax(x: Values, axes: Axes) -> NdArray = x.0.softmax(axes.0);
    log_softmax(x: Values, axes: Axes) -> NdArray = x.0.log_softmax(axes.0);
    standardize(x: Values, axes: Axes, eps: f64) -> NdArray = x.0.standardize(axes.0, eps);
    cummax(x: Values, axis: Axis) -> NdArray = x.0.cummax(axis.0);
    cummin(x: Values, axis: Axis) -> NdArray = x.0.cummin(axis.0);
    nanmean(x: Values, axes: Axes, keepdims: bool) -> NdArray = x.0.nanmean(axes.kept(keepdims));
    nanvar(x: Values, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.0.nanvar(axes.kept(keepdims), ddof.0);
    nanstd(x: Values, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.0.nanstd(axes.kept(keepdims), ddof.0);
    quantile(x: Values, q: Operand, axes: Axes, keepdims: bool) -> NdArray = x.0.quantile(q.get(), axes.kept(keepdims));
    nanquantile(x: Values, q: Operand, axes: Axes, keepdims: bool) -> NdArray = x.0.nanquantile(q.get(), axes.kept(keepdims));
    average(x: Values, weights: Values, axes: Axes, keepdims: bool) -> NdArray = x.0.average(weights, axes.kept(keepdims));
    cov(x: Values, ddof: Count) -> NdArray = x.0.cov(ddof.0);
    corrcoef(x: Values) -> NdArray = x.0.corrcoef();

    bincount(x: Values, weights: Option<Values>, least: Count) -> NdArray =
        weights.map_or_else(|| x.0.bincount(least.0), |weights| x.0.bincount_weighted(weights, least.0));
    digitize(x: Values, edges: Values, closed: Side) -> NdArray = x.0.digitize(edges, closed.0);
    histogram(x: Values, bins: Bins, weights: Option<Values>) -> Many = match weights {
        Some(weights) => x.0.histogram_weighted(weights, bins.0),
        None => x.0.histogram(bins.0),
    }
    .map(|found| vec![found.counts, found.edges]);
    histogram2d(x: Values, y: Values, x_bins: Bins, y_bins: Bins, weights: Option<Values>) -> Many =
        nd::histogram2d(x, y, [x_bins.0, y_bins.0], weights.as_ref().map(|weights| &weights.0))
            .map(|found| [&[found.counts][..], &found.edges].concat());
}

pub fn one_or_all(axis: Option<Axis>) -> Axes {
    axis.map_or_else(Axes::all, |axis| Axes(axis.0.into()))
}
