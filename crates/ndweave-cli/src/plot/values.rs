//! The real, finite numbers that a picture shows of an array.

use ndweave::NdArray;

use crate::error::{Result, fail};
use crate::statistics::{Statistics, is_complex, is_integer};
use crate::text::counted;

/// The elements that are widened to `f64` at once.
const BATCH: usize = 1 << 16;

pub struct Values {
    array: NdArray,
    pub min: f64,
    pub max: f64,
    /// What the picture should say about them.
    pub notes: Vec<String>,
}

impl Values {
    pub fn new(array: &NdArray) -> Result<Values> {
        let mut notes = vec![format!("{} {}", array.dtype(), array.shape())];
        let mut array = array.clone();
        if is_complex(array.dtype()) {
            array = array.abs();
            notes.push("magnitudes".to_owned());
        }
        let Statistics { min: Some(min), max: Some(max), nan, inf, .. } = Statistics::of(&array)?
        else {
            let why = if array.size() == 0 { "is empty" } else { "has no finite values" };
            fail!("there is nothing to plot: the array of shape {} {why}", array.shape());
        };
        if nan + inf > 0 {
            notes.push(format!("{} left out", counted(nan + inf, "NaN or infinite value")));
        }
        Ok(Values { array, min: min.parts().0, max: max.parts().0, notes })
    }

    pub fn shape(&self) -> &ndweave::Shape {
        self.array.shape()
    }

    /// The shape without its axes of length 1.
    pub fn long_axes(&self) -> Vec<usize> {
        self.shape().iter().copied().filter(|&len| len != 1).collect()
    }

    pub fn are_integers(&self) -> bool {
        is_integer(self.array.dtype())
    }

    /// Visits each finite value with its row-major position, in order.
    pub fn for_each(&self, mut visit: impl FnMut(usize, f64)) -> Result<()> {
        let flat = self.array.ravel();
        for start in (0..flat.size()).step_by(BATCH) {
            let batch = flat.slice(start..start + BATCH)?.to_vec::<f64>()?;
            let finite = (start..).zip(batch).filter(|(_, value)| value.is_finite());
            finite.for_each(|(position, value)| visit(position, value));
        }
        Ok(())
    }
}
