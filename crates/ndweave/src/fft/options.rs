//! What a transform is told.

use crate::vocabulary::{Axes, Shape};

/// Which of a transform and its inverse divides by the length `n`. Give both the same.
///
/// ```
/// use ndweave::fft::{Fft, Norm, fft};
///
/// let spectrum = fft(ndweave::array![1, 1, 1, 1], Fft::axes(0).norm(Norm::Ortho))?;
/// assert_eq!(spectrum, ndweave::array![2, 0, 0, 0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse divides by `n`.
    #[default]
    Backward,
    /// Both divide by `√n`, which keeps the sum of squares.
    Ortho,
    /// The forward transform divides by `n`.
    Forward,
}

impl Norm {
    /// The factor for a transform of `len`.
    pub(super) fn scale(self, len: usize, inverse: bool) -> f64 {
        match (self, inverse) {
            (Norm::Ortho, _) => (len as f64).sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => (len as f64).recip(),
            _ => 1.0,
        }
    }
}

/// The axes of a transform, with its options. Bare [`Axes`] convert to this.
///
/// ```
/// use ndweave::fft::{Fft, fft};
///
/// let a = ndweave::ones([2, 3], ndweave::DType::F32)?;
/// assert_eq!(fft(&a, -1)?, fft(&a, Fft::axes(-1))?);
/// assert_eq!(fft(&a, Fft::axes(..).len([4, 2]))?.shape(), [4, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Fft {
    pub(super) axes: Axes,
    pub(super) lengths: Option<Shape>,
    pub(super) norm: Norm,
}

impl Fft {
    /// A transform over `axes`. A real or Hermitian transform halves or doubles the last one listed.
    ///
    /// ```
    /// use ndweave::fft::{Fft, rfft};
    ///
    /// let a = ndweave::ones([8, 8], ndweave::DType::F32)?;
    /// assert_eq!(rfft(&a, Fft::axes([1, 0]))?.shape(), [5, 8]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn axes(axes: impl Into<Axes>) -> Fft {
        Fft { axes: axes.into(), lengths: None, norm: Norm::default() }
    }

    /// The length of the signal along each of the axes, or one length for them all. The input is cut
    /// to fit, or padded at its end with zeros.
    ///
    /// ```
    /// use ndweave::fft::{Fft, fft};
    ///
    /// assert_eq!(fft(ndweave::array![5, 2, 9], Fft::axes(0).len(2))?, ndweave::array![7, 3]);
    /// assert_eq!(fft(ndweave::array![5], Fft::axes(0).len(2))?, ndweave::array![5, 5]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn len(self, lengths: impl Into<Shape>) -> Fft {
        Fft { lengths: Some(lengths.into()), ..self }
    }

    /// The scaling, which is otherwise [`Norm::Backward`].
    ///
    /// ```
    /// use ndweave::fft::{Fft, Norm, fft};
    ///
    /// let spectrum = fft(ndweave::array![5, 3], Fft::axes(0).norm(Norm::Forward))?;
    /// assert_eq!(spectrum, ndweave::array![4, 1]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn norm(self, norm: Norm) -> Fft {
        Fft { norm, ..self }
    }
}

impl<A: Into<Axes>> From<A> for Fft {
    fn from(axes: A) -> Fft {
        Fft::axes(axes)
    }
}

impl From<&Fft> for Fft {
    fn from(options: &Fft) -> Fft {
        options.clone()
    }
}
