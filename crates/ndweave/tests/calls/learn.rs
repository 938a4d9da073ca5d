//! The calls of learn.

use ndweave::{Element, Integer};

use super::Call;

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    Vec::new()
}
