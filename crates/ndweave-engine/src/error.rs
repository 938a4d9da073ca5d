//! The one error type.

use std::sync::Arc;
use std::{error, fmt, io};

use ndweave_core::dtype::ParseDTypeError;
use ndweave_cpu::{OutOfMemory, memory};

/// A `Result` whose error defaults to [`Error`].
///
/// ```
/// let total: ndweave::Result<i32> = ndweave::array![1, 2].sum(..).and_then(|sum| sum.item());
/// assert_eq!(total.ok(), Some(3));
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs to match on.
///
/// ```
/// assert_eq!(ndweave::array![1].row(5).unwrap_err().kind(), ndweave::ErrorKind::Index);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes don't fit together, or one is too large.
    Shape,
    /// An axis is out of range, or repeated.
    Axis,
    /// An index is out of range, or malformed.
    Index,
    /// The operation is not defined for a dtype.
    DType,
    /// Arrays are on different contexts, or on one that the call is not for.
    Context,
    /// A number is not allowed, or doesn't fit its dtype.
    Value,
    /// A matrix could not be factorised.
    LinAlg,
    /// The memory limit or the system refused an allocation.
    OutOfMemory,
    /// A GPU, its driver or one of its libraries failed.
    Device,
    /// A file could not be read or written. The error's `source` is an [`io::Error`], whose kind
    /// tells, for instance, that it was not found.
    Io,
    /// A file's contents are malformed.
    Format,
    /// This build or this machine cannot do it.
    Unsupported,
    /// It came from [`Error::other`].
    Other,
    /// The call would lose a gradient.
    Gradient,
}

/// Why a call failed. Its message names the operation, the values and the rule that they break.
///
/// The message is complete: it quotes any `source`, which is there for programs to inspect.
///
/// ```
/// use ndweave::{ErrorKind, array};
///
/// let error = array![1, 2].try_add(array![1, 2, 3]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// assert!(error.to_string().starts_with("add: cannot broadcast (2) with (3)"));
/// ```
#[derive(Clone)]
pub struct Error(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    operation: Option<&'static str>,
    message: String,
    source: Option<Arc<dyn error::Error + Send + Sync>>,
}

impl Error {
    #[cold]
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error(Arc::new(Inner { kind, operation: None, message: message.to_string(), source: None }))
    }

    /// Wraps an error or a message of your own, for instance to return it from a closure.
    ///
    /// As with [`io::Error::other`], the message and the `source` are those of `error`, and
    /// [`get_ref`](Error::get_ref) gives `error` itself.
    ///
    /// ```
    /// assert_eq!(ndweave::Error::other("no rows").to_string(), "no rows");
    /// ```
    pub fn other(error: impl Into<Box<dyn error::Error + Send + Sync>>) -> Error {
        let error = error.into();
        Error::new(ErrorKind::Other, &error).caused_by(error)
    }

    /// The category of the error.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1].sum(5).unwrap_err().kind(), ndweave::ErrorKind::Axis);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What [`Error::other`] wrapped, if this came from there.
    ///
    /// ```
    /// let error = ndweave::Error::other(std::fmt::Error);
    /// assert!(error.get_ref().is_some_and(|inner| inner.is::<std::fmt::Error>()));
    /// ```
    pub fn get_ref(&self) -> Option<&(dyn error::Error + Send + Sync + 'static)> {
        self.0.source.as_deref().filter(|_| self.kind() == ErrorKind::Other)
    }

    #[doc(hidden)]
    pub fn caused_by(mut self, source: impl Into<Box<dyn error::Error + Send + Sync>>) -> Error {
        Arc::make_mut(&mut self.0).source = Some(source.into().into());
        self
    }

    #[cold]
    fn during(mut self, operation: &'static str) -> Error {
        Arc::make_mut(&mut self.0).operation = Some(operation);
        self
    }
}

/// Runs `body`, and puts `operation` at the head of any error. The outermost name wins, since that
/// is the one that the user wrote.
#[inline(always)]
pub fn named<T>(operation: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    /// About what a call leaves behind, in the node of its result.
    const SMALL_ALLOCATIONS: usize = 512;

    let outcome = match check_room(SMALL_ALLOCATIONS) {
        Ok(()) => body(),
        Err(error) => Err(error),
    };
    outcome.map_err(|error| error.during(operation))
}

/// Fails unless the system has room for `bytes` of ordinary allocations, which abort if refused.
#[inline]
pub fn check_room(bytes: usize) -> Result<()> {
    memory::check_room(bytes).map_err(no_room)
}

/// The error for working memory that the system refused.
#[cold]
pub fn no_room(OutOfMemory { bytes }: OutOfMemory) -> Error {
    Error::new(
        ErrorKind::OutOfMemory,
        format_args!("out of memory: the system cannot spare {bytes} bytes to work in"),
    )
}

/// Makes an [`Error`] of this [`ErrorKind`] from a format string.
#[macro_export]
macro_rules! failure {
    ($kind:ident, $($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)*))
    };
}

/// Returns that error unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::failure!($($error)*));
        }
    };
}

pub use {ensure, failure};

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operation) = self.0.operation {
            write!(f, "{operation}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

/// The message and the kind, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} [{:?}]", self.0.kind)
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        match self.get_ref() {
            Some(wrapped) => wrapped.source(),
            None => self.0.source.as_deref().map(|source| source as _),
        }
    }
}

/// An error of the kind [`Io`](ErrorKind::Io), unless `error` was made from one of ours.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error| Error::new(ErrorKind::Io, &error).caused_by(error))
    }
}

/// Wraps the error, under the nearest [`io::ErrorKind`]: for a file, that of its `source`.
///
/// ```
/// let error = std::io::Error::from(ndweave::io::load("no such file").unwrap_err());
/// assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
/// ```
impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        use ErrorKind::*;
        let kind = match error.kind() {
            Shape | Axis | Index | DType | Context | Value | Gradient => {
                io::ErrorKind::InvalidInput
            }
            Format => io::ErrorKind::InvalidData,
            OutOfMemory => io::ErrorKind::OutOfMemory,
            Unsupported => io::ErrorKind::Unsupported,
            Io | LinAlg | Device | Other => (error.0.source.as_deref())
                .and_then(|source| source.downcast_ref())
                .map_or(io::ErrorKind::Other, io::Error::kind),
        };
        io::Error::new(kind, error)
    }
}

impl From<ParseDTypeError> for Error {
    fn from(error: ParseDTypeError) -> Error {
        Error::new(ErrorKind::Value, error)
    }
}
