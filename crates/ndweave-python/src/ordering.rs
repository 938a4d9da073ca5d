//! Sorting, searching and sets.

use ndweave::{self as nd, NdArray};
use pyo3::prelude::*;

use crate::argument::*;
use crate::cell::Glance;
use crate::functions::{Many, functions};
use crate::operand::Operand;

functions! {
    sort(x: Values, axis: Axis, descending: bool) -> NdArray =
        if descending { x.0.sort_descending(axis.0) } else { x.0.sort(axis.0) };
    argsort(x: Values, axis: Axis, descending: bool) -> NdArray =
        if descending { x.0.argsort_descending(axis.0) } else { x.0.argsort(axis.0) };
    top_k(x: Values, k: Count, axis: Axis) -> Many =
        x.0.top_k(k.0, axis.0).map(|top| vec![top.values, top.indices]);
    nonzero(x: Values) -> Many = x.0.nonzero();
    searchsorted(x: Glance, values: Operand, side: Side) -> NdArray =
        x.read(|x| x.searchsorted(values.get(), side.0));
    isin(x: Values, other: Operand) -> NdArray = x.0.isin(other.get());
    unique_values(x: Values) -> NdArray = x.0.unique_values();
    unique_all(x: Values) -> Many =
        x.0.unique_all().map(|all| vec![all.values, all.indices, all.inverse_indices, all.counts]);
    unique_along(x: Values, axis: Axis) -> Many =
        x.0.unique_along(axis.0).map(|all| vec![all.values, all.indices, all.inverse_indices, all.counts]);
    bottom_k(x: Values, k: Count, axis: Axis) -> Many = x.0.bottom_k(k.0, axis.0).map(|least| vec![least.values, least.indices]);
    partition(x: Values, rank: Count, axis: Axis) -> NdArray = x.0.partition(rank.0, axis.0);
    argpartition(x: Values, rank: Count, axis: Axis) -> NdArray = x.0.argpartition(rank.0, axis.0);
    lexsort(keys: Vec<Values>, axis: Axis) -> NdArray = nd::lexsort(keys, axis.0);
    argwhere(x: Values) -> NdArray = x.0.argwhere();
    unravel_index(positions: Values, shape: Lengths) -> Many = positions.0.unravel_index(shape.0);
    ravel_multi_index(indices: Vec<Values>, shape: Lengths) -> NdArray = nd::ravel_multi_index(indices, shape.0);
    union1d(a: Values, b: Values) -> NdArray = a.0.union1d(b);
    intersect1d(a: Values, b: Values) -> NdArray = a.0.intersect1d(b);
    setdiff1d(a: Values, b: Values) -> NdArray = a.0.setdiff1d(b);
    setxor1d(a: Values, b: Values) -> NdArray = a.0.setxor1d(b);
}
