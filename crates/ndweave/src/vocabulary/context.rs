//! Where arrays live.

use std::cell::Cell;
use std::fmt;

use crate::error::{Result, failure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Device {
    #[default]
    Cpu,
}

/// The device that holds an array and runs its operations.
///
/// ```
/// use ndweave::Context;
///
/// let a = Context::cpu().scope(|| ndweave::zeros(3, ndweave::DType::F32))?;
/// assert_eq!(a.context(), Context::current());
/// assert_eq!(a.context().to_string(), "cpu");
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context(Device);

thread_local! {
    static CURRENT: Cell<Context> = const { Cell::new(Context::cpu()) };
}

impl Context {
    /// The processor and main memory.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::cpu().to_string(), "cpu");
    /// ```
    pub const fn cpu() -> Context {
        Context(Device::Cpu)
    }

    /// The GPU with this number.
    ///
    /// # Errors
    ///
    /// Fails, since this version has no GPU back end.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::gpu(0).unwrap_err().kind(), ndweave::ErrorKind::Unsupported);
    /// ```
    pub fn gpu(number: usize) -> Result<Context> {
        Err(failure!(
            Unsupported,
            "Context::gpu: GPU {number} needs the `cuda` feature, which this version of ndweave lacks"
        ))
    }

    /// The context in which this thread's constructors and loaders put arrays.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::current(), ndweave::Context::cpu());
    /// ```
    pub fn current() -> Context {
        CURRENT.get()
    }

    /// Makes this the current context while `body` runs on this thread.
    ///
    /// ```
    /// let cpu = ndweave::Context::cpu();
    /// assert_eq!(cpu.scope(ndweave::Context::current), cpu);
    /// ```
    pub fn scope<T>(self, body: impl FnOnce() -> T) -> T {
        struct Restore(Context);

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let _restore = Restore(CURRENT.replace(self));
        body()
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Device::Cpu => f.pad("cpu"),
        }
    }
}
