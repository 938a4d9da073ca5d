//! Buffers, the pool that recycles them, and the limit on their total size.

mod block;
mod budget;
mod buffer;
mod cache;
mod pool;
mod scratch;
mod shared;

pub use budget::{OutOfMemory, in_use, limit, peak, room, set_limit};
pub use buffer::Buffer;
pub(crate) use cache::{LINE, MIN_STREAMED_BYTES, end_streaming, prefetch, stream};
pub use pool::cached;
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
