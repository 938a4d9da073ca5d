//! Random arrays, from a seeded generator whose values are the same at any thread count and on any
//! instruction set.
//!
//! ```
//! use ndweave::{DType::F32, random::Rng};
//!
//! let x = Rng::new(7).normal(0.0, 1.0, [100, 100], F32)?;
//! assert!(x.std(.., 0)?.allclose(1.0, 0.0, 0.05)?);
//! assert_eq!(x, Rng::new(7).normal(0.0, 1.0, [100, 100], F32)?);
//! # Ok::<(), ndweave::Error>(())
//! ```

mod choice;
mod derived;
mod distributions;
mod draw;
mod vectors;

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

pub use choice::Choice;
use ndweave_engine::cpu::{Stream, first_draw};

use crate::error::{Result, named};

/// A generator of random arrays, on Philox4x32-10. It is not for cryptography.
///
/// Each call gives new values. A call that fails leaves the generator as it was, and a clone
/// repeats what the original gives. For several threads, [`spawn`](Rng::spawn) one for each.
///
/// A distribution's parameters are numbers, or arrays that broadcast to the shape asked for.
///
/// ```
/// use ndweave::{DType::F64, array, random::Rng};
///
/// let mut rng = Rng::new(1);
/// let mut saved = rng.clone();
/// let x = rng.normal(array![0.0, 100.0], 1.0, [1000, 2], F64)?;
/// assert!(x.mean(0)?.allclose(array![0.0, 100.0], 0.0, 0.2)?);
/// assert_ne!(x, rng.normal(array![0.0, 100.0], 1.0, [1000, 2], F64)?);
/// assert_eq!(x, saved.normal(array![0.0, 100.0], 1.0, [1000, 2], F64)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[doc(alias("Generator", "default_rng"))]
pub struct Rng {
    next: Stream,
}

impl Rng {
    /// The generator for `seed`. Different seeds give independent values, neighbours too.
    ///
    /// ```
    /// use ndweave::random::Rng;
    ///
    /// assert_eq!(Rng::new(1).permutation(50)?, Rng::new(1).permutation(50)?);
    /// assert_ne!(Rng::new(1).permutation(50)?, Rng::new(2).permutation(50)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn new(seed: u64) -> Rng {
        Rng { next: Stream::new(seed) }
    }

    /// A generator with a seed from the operating system, which differs on every call.
    ///
    /// ```
    /// use ndweave::random::Rng;
    ///
    /// assert_ne!(Rng::from_entropy(), Rng::from_entropy());
    /// ```
    pub fn from_entropy() -> Rng {
        // The hasher's keys come from the system, but a forked process inherits them.
        Rng::new(RandomState::new().hash_one((std::process::id(), SystemTime::now())))
    }

    /// All that decides the values to come: the seed, and how far the generator has got.
    ///
    /// ```
    /// use ndweave::random::Rng;
    ///
    /// let mut rng = Rng::new(1);
    /// let _ = rng.permutation(50)?;
    /// let saved = rng.state();
    /// assert_eq!(rng.permutation(50)?, Rng::from_state(saved).permutation(50)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn state(&self) -> [u64; 2] {
        self.next.words()
    }

    /// The generator that goes on from a [`state`](Rng::state).
    ///
    /// ```
    /// use ndweave::random::Rng;
    ///
    /// assert_eq!(Rng::from_state(Rng::new(7).state()), Rng::new(7));
    /// ```
    pub fn from_state(state: [u64; 2]) -> Rng {
        Rng { next: Stream::from_words(state) }
    }

    /// A new generator, whose values are independent of this one's and of any other that it spawns.
    ///
    /// ```
    /// let mut rng = ndweave::random::Rng::new(1);
    /// assert_ne!(rng.spawn().permutation(50)?, rng.spawn().permutation(50)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn spawn(&mut self) -> Rng {
        Rng { next: self.take_stream().offspring() }
    }

    /// What `uniform`, or else `normal`, gives for an `F64` of rank 0, unless the parameters are in doubt.
    #[doc(hidden)]
    pub fn number(&mut self, is_uniform: bool, [a, b]: [f64; 2]) -> Option<f64> {
        let are_sound = a.is_finite() && b.is_finite() && b >= if is_uniform { a } else { 0.0 };
        are_sound.then(|| first_draw(self.take_stream(), is_uniform, [a, b]))
    }

    /// Runs the body of `operation`, and takes back its draws if it fails.
    pub(crate) fn attempt<T>(
        &mut self,
        operation: &'static str,
        body: impl FnOnce(&mut Rng) -> Result<T>,
    ) -> Result<T> {
        let before = self.next;
        named(operation, || body(self)).inspect_err(|_| self.next = before)
    }

    fn take_stream(&mut self) -> Stream {
        let stream = self.next;
        self.next = stream.following();
        stream
    }
}
