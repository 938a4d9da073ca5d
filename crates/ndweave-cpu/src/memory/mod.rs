//! Buffers, what is kept for reuse, and the limit on their total size.

mod block;
mod budget;
mod buffer;
mod cache;
mod headroom;
mod lease;
mod local;
#[cfg_attr(not(feature = "fft"), expect(dead_code, reason = "no plan is made"))]
pub(crate) mod plans;
mod pool;
mod reclaim;
mod scratch;
mod shared;

#[cfg(feature = "fft")]
pub(crate) use budget::Charge;
pub use budget::{OutOfMemory, in_use, limit, peak, room};
pub use buffer::Buffer;
pub(crate) use cache::{LINE, MIN_STREAMED_BYTES, end_streaming, prefetch, stream};
pub(crate) use headroom::with_room;
pub use headroom::{check_room, reserve};
pub use reclaim::{cached, set_limit};
pub(crate) use scratch::{Scratch, pitch};
pub(crate) use shared::SharedPtr;

/// The instance of a function, generic over a number of bytes, for elements of `$width`.
macro_rules! by_width {
    ($width:expr, $function:ident) => {
        match $width {
            1 => $function::<1>,
            2 => $function::<2>,
            4 => $function::<4>,
            8 => $function::<8>,
            _ => $function::<16>,
        }
    };
}

pub(crate) use by_width;
