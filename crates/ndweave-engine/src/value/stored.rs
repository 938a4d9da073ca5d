//! An array's elements in memory.

use ndweave_core::{DType, Layout, Native, same};

use super::storage::{Header, Share, Storage};
use crate::backend::{Array, Buffer};
use crate::context::Context;
use crate::shape::Shape;

/// A buffer, and where an array's elements are in it.
#[derive(Clone)]
pub(crate) struct Stored {
    pub storage: Share,
    pub layout: Layout,
}

impl Stored {
    /// Wraps a buffer that a back end has just allocated.
    #[inline]
    pub fn new(buffer: Buffer, layout: Layout, context: Context) -> Stored {
        let header =
            Header { shape: Shape::from(&layout.shape[..]), dtype: buffer.dtype(), context };
        Stored { storage: Share::new(header, buffer, Some(&layout)), layout }
    }

    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.storage.buffer
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.storage.header.dtype
    }

    #[inline]
    pub fn context(&self) -> Context {
        self.storage.header.context
    }

    /// The elements, for a back end.
    #[inline]
    pub fn array(&self) -> Array<'_> {
        (self.buffer(), &self.layout)
    }

    /// Whether the elements are just those of the array that the buffer was made for, in row-major order.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.layout.offset == 0
            && same(&self.layout.shape, &self.storage.header.shape)
            && self.layout.size() == self.buffer().size()
            && self.layout.is_row_major()
    }

    /// The size of the distinct elements, if the buffer should list them as a small view.
    #[inline(always)]
    pub fn bytes_if_small(&self) -> Option<usize> {
        let all = Some(self.buffer().bytes()).filter(|&all| all > Storage::NEGLIGIBLE)?;
        let distinct =
            self.layout.shape.iter().zip(&self.layout.strides).filter(|(_, stride)| **stride != 0);
        let bytes =
            distinct.fold(self.dtype().itemsize(), |bytes, (len, _)| bytes.saturating_mul(*len));
        (bytes < all / 2).then_some(bytes)
    }

    /// The elements, which must be row-major, in main memory and of type `T`.
    pub fn as_slice<T: Native>(&self) -> &[T] {
        let buffer = self.buffer().host().expect("the context was checked");
        &buffer.as_slice()[self.layout.offset..][..self.layout.size()]
    }
}
