//! The value of a scalar that needs no array.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use ndweave::__private::small::Small;
use ndweave::__private::{self, Native};
use ndweave::{DType, NdArray};

use crate::cell::Cell;
use crate::dtype::with_element;

/// A number with a dtype. It changes only while no Python code can see it.
pub struct Element {
    words: [AtomicU64; 2],
    dtype: DType,
    /// What takes over once something needs a cell.
    cell: OnceLock<Box<Mutex<Cell>>>,
}

impl Element {
    pub fn new(value: __private::Scalar) -> Element {
        Element {
            words: value.words().map(AtomicU64::new),
            dtype: value.dtype(),
            cell: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn is_bare(&self) -> bool {
        self.cell.get().is_none()
    }

    #[inline(always)]
    pub fn get(&self) -> __private::Scalar {
        __private::Scalar::from_words(
            [self.words[0].load(Relaxed), self.words[1].load(Relaxed)],
            self.dtype,
        )
    }

    /// Makes it another number of its dtype.
    #[inline(always)]
    pub fn replace(&self, first: u64, second: u64) {
        self.words[0].store(first, Relaxed);
        self.words[1].store(second, Relaxed);
    }

    pub fn array(&self) -> NdArray {
        let value = self.get();
        let checked =
            || with_element!(self.dtype, T => ndweave::scalar(T::from_number(value.number())));
        Small::Element(&value).copy(None, self.dtype).unwrap_or_else(checked)
    }

    pub fn cell(&self) -> &Mutex<Cell> {
        self.cell.get_or_init(|| Box::new(Mutex::new(Cell::Value(self.array()))))
    }
}
