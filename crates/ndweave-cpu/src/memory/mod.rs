//! Buffers, the pool that recycles them, and the limit on their total size.

mod block;
mod budget;
mod buffer;
mod cache;
mod pool;

pub use budget::{OutOfMemory, in_use, limit, peak, room, set_limit};
pub use buffer::Buffer;
pub(crate) use buffer::SharedPtr;
pub(crate) use cache::{LINE, end_streaming, prefetch, stream};
pub use pool::cached;
