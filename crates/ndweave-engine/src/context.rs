//! Where arrays live.

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use ndweave_core::DType;

use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Fault, Kernel, Traits};
use crate::error::{Result, ensure, named};

/// A back end other than the CPU. It lasts until the process ends.
struct Device {
    traits: Traits,
    backend: Box<dyn Backend>,
}

// So that a `Context` can cross `catch_unwind`. A back end guards its own state.
impl std::panic::RefUnwindSafe for Device {}

static DEVICES: Mutex<Vec<Context>> = Mutex::new(Vec::new());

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
#[derive(Clone, Copy, Default)]
pub struct Context(Option<&'static Device>);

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
        Context(None)
    }

    /// The NVIDIA GPU with this number, counted from 0 among those that CUDA shows the process.
    ///
    /// # Errors
    ///
    /// Fails without the `cuda` feature, a driver for CUDA 12 or later, NVRTC, or such a card.
    ///
    /// ```
    /// use ndweave::Context;
    ///
    /// let context = Context::gpu(0).unwrap_or(Context::cpu());
    /// let total = context.scope(|| ndweave::array![1, 2].sum(..))?;
    /// assert_eq!((total.context(), total.item::<i32>()?), (context, 3));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn gpu(number: usize) -> Result<Context> {
        #[cfg(feature = "cuda")]
        let open = || match ndweave_cuda::Card::open(number) {
            Ok(card) => Ok(Context::register(card)),
            Err(error) => Err(Fault::from(error).error()),
        };
        #[cfg(not(feature = "cuda"))]
        let open = || {
            Err(crate::error::failure!(
                Unsupported,
                "GPU {number} needs ndweave's `cuda` feature, which is off in this build"
            ))
        };
        named("Context::gpu", open)
    }

    /// The number that [`gpu`](Context::gpu) was given, unless this is the CPU.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::cpu().gpu_number(), None);
    /// ```
    pub fn gpu_number(self) -> Option<usize> {
        self.traits().number
    }

    /// The context in which this thread's constructors and loaders put arrays.
    ///
    /// ```
    /// assert_eq!(ndweave::Context::current(), ndweave::Context::cpu());
    /// ```
    #[inline]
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
        ndweave_cpu::threads::scoped(&CURRENT, self, body)
    }

    /// As `wait_all`, for this device alone.
    ///
    /// # Errors
    ///
    /// Fails if it has faulted.
    ///
    /// ```
    /// assert!(ndweave::Context::cpu().wait().is_ok());
    /// ```
    pub fn wait(self) -> Result<()> {
        named("Context::wait", || self.backend().wait().map_err(Fault::error))
    }
}

/// For `ndweave` and for back ends, and not for users.
#[doc(hidden)]
impl Context {
    /// The context of `backend`, or of the one with its number that was registered before.
    pub fn register(backend: impl Backend + 'static) -> Context {
        let (traits, mut devices) =
            (backend.traits(), DEVICES.lock().unwrap_or_else(PoisonError::into_inner));
        let known = devices.iter().copied().find(|context| context.gpu_number() == traits.number);
        known.unwrap_or_else(|| {
            let context =
                Context(Some(Box::leak(Box::new(Device { traits, backend: Box::new(backend) }))));
            devices.push(context);
            context
        })
    }

    #[inline]
    pub fn traits(self) -> Traits {
        self.0.map_or(Cpu::TRAITS, |device| device.traits)
    }

    /// The most bytes that its arrays can hold.
    pub fn capacity(self) -> usize {
        self.backend().capacity()
    }

    /// Whether it runs `kernel` itself, on elements of `dtype`.
    #[inline]
    pub fn supports(self, kernel: &Kernel<'_>, dtype: DType) -> bool {
        self.device()
            .map_or_else(|| Cpu.supports(kernel, dtype), |device| device.supports(kernel, dtype))
    }

    /// Its back end, unless that is the CPU.
    #[inline]
    pub(crate) fn device(self) -> Option<&'static dyn Backend> {
        self.0.map(|device| &*device.backend)
    }

    #[inline]
    pub(crate) fn backend(self) -> &'static dyn Backend {
        self.device().unwrap_or(&Cpu)
    }

    /// This context, if it is `other` too.
    #[inline]
    pub fn shared_with(self, other: Context) -> Result<Context> {
        ensure!(
            self == other,
            Context,
            "cannot mix arrays on {self} and {other}: move one with `to`"
        );
        Ok(self)
    }
}

fn devices() -> Vec<Context> {
    DEVICES.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Waits for the work that every device has been given. One that has faulted doesn't hold up the rest.
pub fn wait_all() -> Result<()> {
    let outcomes: Vec<_> = devices().into_iter().map(Context::wait).collect();
    outcomes.into_iter().collect()
}

/// Has every device give back the memory that it keeps for reuse.
pub fn release_all() {
    devices().into_iter().for_each(|context| context.backend().release());
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Context) -> bool {
        self.0.map(std::ptr::from_ref) == other.0.map(std::ptr::from_ref)
    }
}

impl Eq for Context {}

impl Hash for Context {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.gpu_number().hash(state);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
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
