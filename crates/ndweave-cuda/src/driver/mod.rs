//! Every call of NVIDIA's libraries, and so all of the crate's `unsafe`.
//!
//! Each card has one stream, which all threads share. An array exists only once the work that makes
//! it is queued, so the stream's order is enough to keep reads after writes, and frees after both.

mod cubins;
pub(crate) mod cublas;
pub(crate) mod cufft;
mod libraries;
mod memory;
mod modules;
mod nvrtc;
mod recent;
mod sys;

use std::ffi::CStr;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr};

pub use self::memory::Buffer;
pub(crate) use self::modules::THREADS;
use self::sys::Handle;
use self::sys::cuda::{self, Status};
use crate::{Error, Result};

/// One GPU. Once opened, it stays open until the process ends.
#[derive(Clone, Copy)]
pub struct Card(&'static State);

struct State {
    number: usize,
    /// The compute capability, as in `sm_90`.
    architecture: i32,
    capacity: usize,
    context: Shared,
    stream: Shared,
    pool: Shared,
    modules: Mutex<modules::Cache>,
    blas: Mutex<Option<Shared>>,
    plans: Mutex<cufft::Cache>,
}

/// A handle of one of NVIDIA's libraries.
#[derive(Clone, Copy)]
struct Shared(Handle);

// SAFETY: handles are tied to no thread. The driver's may be used by several at once, and cuBLAS's
// is only used under a lock.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

static OPEN: Mutex<Vec<Card>> = Mutex::new(Vec::new());

/// What our locks guard is changed in single steps, so a panic leaves nothing half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a driver call writes through its first argument.
macro_rules! ask {
    ($function:ident($($argument:expr),*)) => {{
        let mut answer = std::mem::zeroed();
        $crate::driver::answer($crate::driver::sys::cuda::$function(&mut answer, $($argument),*), answer)
    }};
}

use ask;

fn answer<T>(status: Status, answer: T) -> Result<T, Status> {
    if status == Status::SUCCESS { Ok(answer) } else { Err(status) }
}

fn describe(status: Status) -> String {
    let mut text = ptr::null();
    // SAFETY: only a loaded driver gives a status, and it answers with a static C string or null.
    let text = unsafe {
        cuda::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} ({status})", text.to_string_lossy())
}

impl Card {
    /// The card with this number among those that CUDA shows this process.
    pub fn open(number: usize) -> Result<Card> {
        let mut open = lock(&OPEN);
        if let Some(card) = open.iter().find(|card| card.number() == number) {
            return Ok(*card);
        }
        let count = libraries::driver()?;
        if number >= count {
            return Err(Error::Unsupported(format!(
                "there is no GPU {number}: CUDA shows {count}, numbered from 0. Check nvidia-smi and \
                 CUDA_VISIBLE_DEVICES"
            )));
        }
        let unusable = |status| {
            Error::Unsupported(format!(
                "GPU {number} cannot be used: {}. Check with nvidia-smi that it is not full or \
                 reserved by another process",
                describe(status)
            ))
        };
        // SAFETY: the driver is loaded and initialised, and has such a card.
        let (device, architecture, has_pools) = unsafe { inspect(number) }.map_err(unusable)?;
        if !has_pools {
            return Err(Error::Unsupported(format!(
                "GPU {number} has no stream-ordered memory pools in its present mode: use another \
                 card, or the CPU"
            )));
        }
        libraries::compiler(architecture)?;
        // SAFETY: as above.
        let state = unsafe { start(number, device, architecture) }.map_err(unusable)?;
        let card = Card(Box::leak(Box::new(state)));
        open.push(card);
        Ok(card)
    }

    /// The number that it was opened by.
    pub fn number(self) -> usize {
        self.0.number
    }

    /// The size of its memory in bytes.
    pub fn capacity(self) -> usize {
        self.0.capacity
    }

    /// Waits for all the work that has been queued.
    pub fn wait(self) -> Result<()> {
        // SAFETY: the stream is the current context's.
        self.call("wait for its work", || unsafe { cuda::cuStreamSynchronize(self.0.stream.0) })
    }

    /// Runs `body` with the card's context current, and then gives the thread back the one it had.
    fn within<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained for good.
        let pushed = unsafe { cuda::cuCtxPushCurrent_v2(self.0.context.0) };
        answer(pushed, ()).map_err(|status| self.fault("start", &describe(status)))?;
        let result = body();
        // SAFETY: this pops what was pushed above.
        let _ = unsafe { ask!(cuCtxPopCurrent_v2()) };
        result
    }

    /// Makes one driver call, to `purpose`, in the card's context.
    fn call(self, purpose: &str, call: impl FnOnce() -> Status) -> Result<()> {
        self.within(|| match call() {
            Status::SUCCESS => Ok(()),
            Status::OUT_OF_MEMORY => Err(self.full(0)),
            status => Err(self.fault(purpose, &describe(status))),
        })
    }

    /// The error for a `status` of cuBLAS or cuFFT, which may only have met a card that had failed.
    #[cold]
    fn library_error(self, purpose: &str, status: impl fmt::Display, is_refusal: bool) -> Error {
        if let Err(fault) = self.wait() {
            return fault;
        }
        let failure = format!("GPU {} cannot {purpose} ({status})", self.number());
        if is_refusal {
            Error::Unsupported(format!(
                "{failure}: the library does not support that here. The card still works: use \
                 other sizes, a library that matches the driver, or the CPU"
            ))
        } else {
            Error::Fault(format!("{failure}. The card still works: use the CPU for this operation"))
        }
    }

    #[cold]
    fn fault(self, purpose: &str, cause: &str) -> Error {
        Error::Fault(format!(
            "GPU {} failed to {purpose}: {cause}. The cause may be earlier work. If later calls fail \
             too, its arrays are lost: carry on with the CPU, or restart the process",
            self.number()
        ))
    }
}

/// A card's handle and architecture, and whether it has memory pools.
///
/// # Safety
///
/// The driver is loaded and initialised.
unsafe fn inspect(number: usize) -> Result<(i32, i32, bool), Status> {
    // SAFETY: the caller has initialised the driver.
    unsafe {
        let device = ask!(cuDeviceGet(number as i32))?;
        let major =
            ask!(cuDeviceGetAttribute(cuda::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
        let minor =
            ask!(cuDeviceGetAttribute(cuda::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
        let pools =
            ask!(cuDeviceGetAttribute(cuda::DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device))?;
        Ok((device, 10 * major + minor, pools != 0))
    }
}

/// Joins the card's primary context, which other libraries in the process use too, and makes a
/// stream and a pool of our own in it.
///
/// # Safety
///
/// The driver is loaded and initialised, and gave `device`.
unsafe fn start(number: usize, device: i32, architecture: i32) -> Result<State, Status> {
    // SAFETY: the caller has initialised the driver, and the context is current where one is needed.
    unsafe {
        let capacity = ask!(cuDeviceTotalMem_v2(device))?;
        let context = ask!(cuDevicePrimaryCtxRetain(device))?;
        answer(cuda::cuCtxPushCurrent_v2(context), ())?;
        let stream = ask!(cuStreamCreate(cuda::STREAM_NON_BLOCKING));
        let pool = memory::new_pool(device);
        ask!(cuCtxPopCurrent_v2())?;
        Ok(State {
            number,
            architecture,
            capacity,
            context: Shared(context),
            stream: Shared(stream?),
            pool: Shared(pool?),
            modules: Mutex::default(),
            blas: Mutex::default(),
            plans: Mutex::default(),
        })
    }
}

impl PartialEq for Card {
    fn eq(&self, other: &Card) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Card {}

impl Hash for Card {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number().hash(state);
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
