//! How far a model's outputs are from their labels.

use std::fmt;
use std::str::FromStr;

use ndweave_core::dtype::promote;

use super::widened;
use crate::array::NdArray;
use crate::error::{Error, Result, ensure, failure, named};
use crate::math::{SHRINK, fractional, select};

/// A sum over all labels `y` and outputs `z`, in which `0 ln 0` is 0.
///
/// It prints as its name in snake case. It parses from that or from ND4J's name, in any case.
///
/// ```
/// use ndweave::learn::Loss;
///
/// assert_eq!("MCXENT".parse::<Loss>()?, Loss::CrossEntropy);
/// assert_eq!(Loss::CrossEntropy.to_string(), "cross_entropy");
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias("createLossFunction", "BaseLossFunction", "input", "output"))]
pub enum Loss {
    /// `½ Σ (y - z)²`, as in ND4J. Like every loss, its score is per row.
    #[doc(alias = "MSE")]
    Mse,
    /// `Σ (y - z)²`
    #[doc(alias = "SQUARED_LOSS")]
    Squared,
    /// `Σ |y - z|`
    #[doc(alias = "RMSE_XENT")]
    Absolute,
    /// `Σ (z - y ln z)`, for rates `z`.
    #[doc(alias = "EXPLL")]
    Poisson,
    /// `-Σ y ln z`, for the chances `z` of each class.
    #[doc(alias = "MCXENT")]
    CrossEntropy,
    /// `-Σ (y ln z + (1 - y) ln(1 - z))`, for the chances `z` of separate events.
    #[doc(alias("XENT", "RECONSTRUCTION_CROSSENTROPY", "NEGATIVELOGLIKELIHOOD"))]
    BinaryCrossEntropy,
}

impl Loss {
    const ALL: [Loss; 6] = [
        Loss::Mse,
        Loss::Squared,
        Loss::Absolute,
        Loss::Poisson,
        Loss::CrossEntropy,
        Loss::BinaryCrossEntropy,
    ];

    /// The loss per row, at rank 0. Rows are the first axis.
    ///
    /// It has the dtype in which the two arrays meet, or `F64` for integers. It is NaN if there are
    /// no rows, if an element is NaN, or if the logarithm of a negative number has a weight other
    /// than 0.
    ///
    /// # Errors
    ///
    /// Fails unless the arrays are real, and have one shape with at least one axis.
    ///
    /// ```
    /// use ndweave::{array, learn::Loss};
    ///
    /// let (y, z) = (array![[1, 0], [0, 1]], array![[1.0, 0.0], [0.5, 0.5]]);
    /// assert_eq!(Loss::Squared.score(&y, &z)?.item::<f64>()?, 0.25);
    /// assert!(Loss::CrossEntropy.score(&y, &z)?.allclose(2f64.ln() / 2.0, 1e-15, 0.0)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn score(
        self,
        labels: impl AsRef<NdArray>,
        outputs: impl AsRef<NdArray>,
    ) -> Result<NdArray> {
        named("Loss::score", || self.per_row(labels.as_ref(), outputs.as_ref(), 0.0))
    }

    /// As [`score`](Loss::score), with half of the penalty `l2` added to the loss before it is
    /// divided by the rows.
    ///
    /// # Errors
    ///
    /// As for `score`, or if `l2` is negative.
    ///
    /// ```
    /// use ndweave::{array, learn::Loss};
    ///
    /// assert_eq!(Loss::Absolute.score_l2(array![1, 5], array![2, 2], 6.0)?.item::<f64>()?, 3.5);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn score_l2(
        self,
        labels: impl AsRef<NdArray>,
        outputs: impl AsRef<NdArray>,
        l2: f64,
    ) -> Result<NdArray> {
        named("Loss::score_l2", || self.per_row(labels.as_ref(), outputs.as_ref(), l2))
    }

    fn per_row(self, y: &NdArray, z: &NdArray, l2: f64) -> Result<NdArray> {
        ensure!(l2 >= 0.0 || l2.is_nan(), Value, "the penalty cannot be negative, as {l2} is");
        let (shape, other) = (y.shape(), z.shape());
        ensure!(shape == other, Shape, "the labels have shape {shape}, but the outputs {other}");
        let rows = shape.head().ok_or_else(|| failure!(Shape, "an array of rank 0 has no rows"))?;
        let dtype = fractional(promote(y.dtype(), z.dtype()));
        let (y, z) = (widened(&y.cast(dtype))?, widened(&z.cast(dtype))?);
        let score = |unit: f64| self.total(&y, &z, unit)?.try_add(l2 / 2.0 * unit)?.try_div(rows);
        let plain = score(1.0)?;
        // The total can overflow where its share for each row does not.
        Ok(if plain.is_all_finite()? { plain } else { score(SHRINK)?.try_div(SHRINK)? }.cast(dtype))
    }

    /// The loss times `unit`, which is an even power of two.
    fn total(self, y: &NdArray, z: &NdArray, unit: f64) -> Result<NdArray> {
        let scaled = |x: &NdArray, by: f64| if by == 1.0 { Ok(x.clone()) } else { x.try_mul(by) };
        let errors = |by: f64| scaled(y, by)?.try_sub(scaled(z, by)?);
        let hits = || scaled(y, unit)?.try_mul(where_counted(y, z, 1.0, 0.0)?.log());
        match self {
            Loss::Mse => Loss::Squared.total(y, z, unit)?.try_mul(0.5),
            Loss::Squared => errors(unit.sqrt())?.square().sum(..),
            Loss::Absolute => errors(unit)?.abs().sum(..),
            Loss::Poisson => scaled(z, unit)?.try_sub(hits()?)?.sum(..),
            Loss::CrossEntropy => Ok(-hits()?.sum(..)?),
            Loss::BinaryCrossEntropy => {
                let rest = 1.0 - y;
                let logs = (-where_counted(&rest, z, 0.0, 1.0)?).log1p();
                Ok(-hits()?.try_add(scaled(&rest, unit)?.try_mul(logs)?)?.sum(..)?)
            }
        }
    }

    /// Its own name, then ND4J's.
    fn names(self) -> &'static [&'static str] {
        match self {
            Loss::Mse => &["mse"],
            Loss::Squared => &["squared", "squared_loss"],
            Loss::Absolute => &["absolute", "rmse_xent"],
            Loss::Poisson => &["poisson", "expll"],
            Loss::CrossEntropy => &["cross_entropy", "mcxent"],
            Loss::BinaryCrossEntropy => &[
                "binary_cross_entropy",
                "xent",
                "reconstruction_crossentropy",
                "negativeloglikelihood",
            ],
        }
    }
}

/// `z`, but `harmless` where its `weight` is 0 and its logarithm, whose `pole` this is, would not be finite.
/// A NaN stays, so that it isn't hidden.
fn where_counted(weight: &NdArray, z: &NdArray, harmless: f64, pole: f64) -> Result<NdArray> {
    let is_beyond = if harmless > pole { z.less_equal(pole)? } else { z.greater_equal(pole)? };
    select(weight.equal(0)?.try_bitand(is_beyond.try_bitor(z.isinf())?)?, harmless, z)
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.names()[0])
    }
}

impl FromStr for Loss {
    type Err = Error;

    fn from_str(text: &str) -> Result<Loss> {
        let is_called =
            |loss: &Loss| loss.names().iter().any(|name| name.eq_ignore_ascii_case(text));
        Loss::ALL.into_iter().find(is_called).ok_or_else(|| {
            let known = Loss::ALL.map(|loss| loss.names()[0]).join(", ");
            failure!(Value, "{text:?} is not a loss: there are {known}")
        })
    }
}
