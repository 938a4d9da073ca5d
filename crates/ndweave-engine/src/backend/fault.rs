//! Why a kernel did not run.

use ndweave_core::DType;
#[cfg(feature = "linalg")]
use ndweave_cpu::factor::Failure;
use ndweave_cpu::{OutOfMemory, memory};

use crate::error::{Error, failure};
use crate::shape::Shape;

/// A back end's failure, before it is known which array was being made.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Fault {
    /// Main memory has no room for so many bytes.
    HostMemory { bytes: usize },
    /// The GPU with this `number` has no room for so many `bytes`, or if those are 0 for working memory.
    DeviceMemory { number: usize, bytes: usize, free: usize, total: usize },
    /// The matrix with this number is the first of its batch that could not be factorised.
    #[cfg(feature = "linalg")]
    Matrix(usize, Failure),
    /// Anything else.
    Other(Error),
}

/// The error for a fault on the way to an array of `shape` and `dtype`.
#[inline]
pub(crate) fn making<F: Into<Fault>>(shape: &[usize], dtype: DType) -> impl FnOnce(F) -> Error {
    #[cold]
    fn explain(fault: Fault, shape: &[usize], dtype: DType) -> Error {
        fault.explain(&format!(" for a {dtype} array of shape {}", Shape::from(shape)))
    }
    move |fault| explain(fault.into(), shape, dtype)
}

impl Fault {
    /// The error, where no particular array was being made.
    pub(crate) fn error(self) -> Error {
        self.explain("")
    }

    /// The size of the allocation that was refused, or 0 if that is not the cause.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Fault::HostMemory { bytes } | Fault::DeviceMemory { bytes, .. } => *bytes,
            _ => 0,
        }
    }

    #[cold]
    fn explain(self, purpose: &str) -> Error {
        match self {
            Fault::HostMemory { bytes } => failure!(
                OutOfMemory,
                "out of memory: cannot allocate {bytes} bytes{purpose}, with {} bytes in use and a \
                 limit of {}",
                memory::in_use(),
                memory::limit()
            ),
            Fault::DeviceMemory { number, bytes, free, total } => {
                let amount =
                    if bytes > 0 { format!("{bytes} bytes") } else { "working memory".into() };
                failure!(
                    OutOfMemory,
                    "out of memory on GPU {number}: cannot allocate {amount}{purpose}, with {free} of \
                     its {total} bytes free. Drop other arrays, use smaller ones, or move the work \
                     to the CPU"
                )
            }
            #[cfg(feature = "linalg")]
            Fault::Matrix(number, _) => failure!(LinAlg, "matrix {number} cannot be factorised"),
            Fault::Other(error) => error,
        }
    }
}

impl From<OutOfMemory> for Fault {
    fn from(OutOfMemory { bytes }: OutOfMemory) -> Fault {
        Fault::HostMemory { bytes }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Other(error)
    }
}
