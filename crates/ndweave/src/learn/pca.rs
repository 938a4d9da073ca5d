//! Principal component analysis.

use ndweave_core::dtype::working;

use super::{check_columns, table_dims};
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::math::{fractional, select};
use crate::{linalg, s};

/// The directions in which a table varies most.
///
/// ```
/// use ndweave::{array, learn::Pca};
///
/// let x = array![[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]];
/// let pca = Pca::fit(&x, 1)?;
/// assert!(pca.transform(&x)?.allclose(array![[-5.0], [0.0], [5.0]], 0.0, 1e-12)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pca {
    mean: NdArray,
    components: NdArray,
    variance: NdArray,
    ratio: NdArray,
}

impl Pca {
    /// Finds the first `count` components of the rows of `x`, which it centres but doesn't scale.
    ///
    /// # Errors
    ///
    /// Fails unless `x` is a real, finite matrix with at least 2 rows, and `count` is from 1 to
    /// its number of columns.
    ///
    /// ```
    /// let pca = ndweave::learn::Pca::fit(ndweave::array![[0, 0], [3, 4], [6, 8]], 1)?;
    /// assert_eq!(pca.components().shape(), [1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "pca")]
    pub fn fit(x: impl AsRef<NdArray>, count: usize) -> Result<Pca> {
        let x = x.as_ref();
        named("Pca::fit", || {
            let [rows, columns] = table_dims(x)?;
            ensure!(rows >= 2, Shape, "a variance needs 2 rows, but the shape is {}", x.shape());
            ensure!(
                (1..=columns).contains(&count),
                Value,
                "cannot take {count} components of {columns} columns"
            );
            let x = x.cast(working(fractional(x.dtype())));
            let mean = x.mean(0)?;
            let centred = x.try_sub(&mean)?;
            let eigen = linalg::eigh(centred.t().matmul(&centred)?.try_div(rows - 1)?)?;

            let variance = eigen.values.flip(0)?.maximum(0)?;
            let total = variance.sum(..)?;
            let variance = variance.slice(..count)?;
            let ratio = select(total.equal(0)?, 0, variance.try_div(&total)?)?;
            let components = eigen.vectors.t().flip(0)?.slice(s![..count])?;
            let largest = components.abs().argmax(1)?.one_hot(columns, components.dtype())?;
            let flipped = components.try_mul(largest)?.sum(crate::keep(1))?.less(0)?;
            let components = select(flipped, -&components, &components)?.copy();
            crate::eval([&components, &variance, &ratio])?;
            Ok(Pca { mean, components, variance, ratio })
        })
    }

    /// Centres the rows of `x` as the fitted table was, and projects them on the components.
    ///
    /// # Errors
    ///
    /// Fails unless `x` has as many columns as that table.
    ///
    /// ```
    /// let pca = ndweave::learn::Pca::fit(ndweave::array![[0, 0], [3, 4], [6, 8]], 1)?;
    /// assert!(pca.transform(ndweave::array![[9, 12]])?.allclose(10.0, 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn transform(&self, x: impl AsRef<NdArray>) -> Result<NdArray> {
        named("Pca::transform", || {
            check_columns(x.as_ref(), self.mean.size())?;
            x.as_ref().try_sub(&self.mean)?.matmul(self.components.t())
        })
    }

    /// One unit row per component, whose entry of largest magnitude is positive.
    ///
    /// ```
    /// let pca = ndweave::learn::Pca::fit(ndweave::array![[0, 0], [3, 4], [6, 8]], 1)?;
    /// assert!(pca.components().allclose(ndweave::array![[0.6, 0.8]], 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn components(&self) -> &NdArray {
        &self.components
    }

    /// The variance along each component, with `ddof` 1, in descending order.
    ///
    /// ```
    /// let pca = ndweave::learn::Pca::fit(ndweave::array![[0, 0], [3, 4], [6, 8]], 1)?;
    /// assert!(pca.explained_variance().allclose(25.0, 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn explained_variance(&self) -> &NdArray {
        &self.variance
    }

    /// Each component's share of the table's whole variance.
    ///
    /// ```
    /// let pca = ndweave::learn::Pca::fit(ndweave::array![[0, 0], [3, 4], [6, 8]], 1)?;
    /// assert!(pca.explained_variance_ratio().allclose(1.0, 1e-12, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn explained_variance_ratio(&self) -> &NdArray {
        &self.ratio
    }
}
