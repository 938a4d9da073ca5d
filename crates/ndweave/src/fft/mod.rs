//! Discrete Fourier transforms of any length, over one axis or several.
//!
//! ```
//! use ndweave::fft::{Fft, irfft, rfft};
//!
//! let signal = ndweave::array![3.0, 1.0, 4.0, 1.0, 5.0];
//! let spectrum = rfft(&signal, -1)?;
//! assert!(irfft(&spectrum, Fft::axes(-1).len(5))?.allclose(&signal, 1e-14, 0.0)?);
//! # Ok::<(), ndweave::Error>(())
//! ```
//!
//! As in NumPy, single precision stays single, half floats are transformed in single precision, and
//! integers in double. A NaN or an infinity may spread to the whole of its lane.

mod frequencies;
mod options;
mod transforms;

pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
pub use options::{Fft, Norm};
pub use transforms::{fft, hfft, ifft, ihfft, irfft, rfft};
