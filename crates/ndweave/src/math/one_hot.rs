//! Class numbers as indicator rows.

use ndweave_core::{DType, Kind};

use super::select;
use crate::array::{NdArray, arange};
use crate::error::{Result, ensure, named};

impl NdArray {
    /// Adds a last axis of length `classes`, with 1 at each element's value and 0 elsewhere.
    ///
    /// Fractions truncate towards zero. NaN, or a value outside `0..classes`, gives all zeros.
    ///
    /// # Errors
    ///
    /// Fails if the array is complex, or if the result is too large.
    ///
    /// ```
    /// let rows = ndweave::array![1.9, 3.0, -1.0].one_hot(3, ndweave::DType::F32)?;
    /// assert_eq!(rows, ndweave::array![[0, 1, 0], [0, 0, 0], [0, 0, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("onehotEncode", "toOutcomeMatrix", "toOutcomeVector"))]
    pub fn one_hot(&self, classes: usize, dtype: DType) -> Result<NdArray> {
        named("one_hot", || {
            ensure!(
                Kind::of(self.dtype()) != Kind::Complex,
                DType,
                "not defined for {}",
                self.dtype()
            );
            self.shape().concat(classes).checked()?;
            let class = select(self.isnan(), -1, self.cast(DType::I64))?;
            let rows = class
                .expand_dims(-1)?
                .equal(arange(0, classes, 1, (DType::I64, self.context()))?)?
                .cast(dtype);
            rows.eval()?;
            Ok(rows)
        })
    }
}
