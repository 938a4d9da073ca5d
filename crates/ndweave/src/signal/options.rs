//! Options that have a number for each axis of an image.

use ndweave_core::Dims;

use crate::error::{Result, ensure, failure};
use crate::vocabulary::Shape;

/// What the entries along `axis` are called, in an image that has `count` axes.
pub(super) fn axis_name(axis: usize, count: usize) -> &'static str {
    if count == 1 { "samples" } else { ["planes", "rows", "columns"][3 - count + axis] }
}

/// An option's value for each of `count` axes.
pub(super) fn per_axis(name: &str, option: &Shape, count: usize) -> Result<Dims> {
    match option[..] {
        [all] => Ok(Dims::from_elem(all, count)),
        _ if option.rank() == count => Ok(option.0.clone()),
        _ if count == 1 => Err(failure!(Value, "the {name} is {option}, but must be 1 number")),
        _ => Err(failure!(Value, "the {name} is {option}, but must be 1 or {count} numbers")),
    }
}

/// As [`per_axis`], for an option that cannot be 0.
pub(super) fn positive(name: &str, option: &Shape, count: usize) -> Result<Dims> {
    ensure!(!option.contains(&0), Value, "the {name} is {option}, but must be at least 1");
    per_axis(name, option, count)
}
