//! Why a kernel did not run.

use ndweave_core::DType;
use ndweave_cpu::{OutOfMemory, memory};

use crate::error::{Error, failure};
use crate::vocabulary::Shape;

/// A back end's failure, before it is known which array was being made.
pub(crate) enum Fault {
    Host(OutOfMemory),
    #[cfg(feature = "cuda")]
    Card(ndweave_cuda::Error),
    Other(Error),
}

/// The error for a fault on the way to an array of `shape` and `dtype`.
pub(crate) fn making<F: Into<Fault>>(shape: &[usize], dtype: DType) -> impl FnOnce(F) -> Error {
    move |fault| {
        fault.into().explain(&format!(" for a {dtype} array of shape {}", Shape::from(shape)))
    }
}

impl Fault {
    /// The error, where no particular array was being made.
    pub fn error(fault: impl Into<Fault>) -> Error {
        fault.into().explain("")
    }

    /// The size of the allocation that was refused, or 0 if that is not the cause.
    pub fn bytes(&self) -> usize {
        match self {
            Fault::Host(OutOfMemory { bytes }) => *bytes,
            #[cfg(feature = "cuda")]
            Fault::Card(ndweave_cuda::Error::OutOfMemory { bytes, .. }) => *bytes,
            _ => 0,
        }
    }

    #[cold]
    fn explain(self, purpose: &str) -> Error {
        #[cfg(feature = "cuda")]
        use ndweave_cuda::Error as Card;

        match self {
            Fault::Host(OutOfMemory { bytes }) => failure!(
                OutOfMemory,
                "out of memory: cannot allocate {bytes} bytes{purpose}, with {} bytes in use and a \
                 limit of {}",
                memory::in_use(),
                memory::limit()
            ),
            #[cfg(feature = "cuda")]
            Fault::Card(Card::OutOfMemory { card, bytes, free, total }) => {
                let amount =
                    if bytes > 0 { format!("{bytes} bytes") } else { "working memory".into() };
                failure!(
                    OutOfMemory,
                    "out of memory on GPU {card}: cannot allocate {amount}{purpose}, with {free} of \
                     its {total} bytes free. Drop other arrays, use smaller ones, or move the work \
                     to the CPU"
                )
            }
            #[cfg(feature = "cuda")]
            Fault::Card(Card::Unsupported(message)) => failure!(Unsupported, "{message}"),
            #[cfg(feature = "cuda")]
            Fault::Card(Card::Fault(message)) => failure!(Device, "{message}"),
            Fault::Other(error) => error,
        }
    }
}

impl From<OutOfMemory> for Fault {
    fn from(refused: OutOfMemory) -> Fault {
        Fault::Host(refused)
    }
}

#[cfg(feature = "cuda")]
impl From<ndweave_cuda::Error> for Fault {
    fn from(error: ndweave_cuda::Error) -> Fault {
        Fault::Card(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Other(error)
    }
}
