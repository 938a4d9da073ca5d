//! Where arrays live.

use std::cell::Cell;
use std::fmt;

use crate::error::{Result, ensure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Device {
    #[default]
    Cpu,
    #[cfg(feature = "cuda")]
    Gpu(ndweave_cuda::Card),
}

/// The device that holds an array and runs its operations. It prints as `cpu` or as `gpu(0)`.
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

    /// The number that [`gpu`](Context::gpu) was given, unless this is the CPU.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::cpu().gpu_number(), None);
    /// ```
    pub fn gpu_number(self) -> Option<usize> {
        match self.0 {
            Device::Cpu => None,
            #[cfg(feature = "cuda")]
            Device::Gpu(card) => Some(card.number()),
        }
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

    #[cfg(feature = "cuda")]
    pub(crate) fn of(card: ndweave_cuda::Card) -> Context {
        Context(Device::Gpu(card))
    }

    #[inline]
    pub(crate) fn device(self) -> Device {
        self.0
    }

    #[inline]
    pub(crate) fn is_cpu(self) -> bool {
        self == Context::cpu()
    }

    /// This context, if it is `other` too.
    #[inline]
    pub(crate) fn shared_with(self, other: Context) -> Result<Context> {
        ensure!(
            self == other,
            Context,
            "cannot mix arrays on {self} and {other}: move one with `to`"
        );
        Ok(self)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu_number() {
            None => f.pad("cpu"),
            Some(number) => f.pad(&format!("gpu({number})")),
        }
    }
}
