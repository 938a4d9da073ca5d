//! Buffers as nodes share them.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use ndweave_core::{DType, Layout, Native};
use ndweave_cpu::{Buffer, OutOfMemory, memory};

use super::{Node, Tally, events};
use crate::error::{Error, Result, failure};
use crate::vocabulary::Shape;

/// A buffer, and the small slices that read it.
pub(crate) struct Storage {
    pub buffer: Buffer,
    readers: Mutex<Vec<Weak<Node>>>,
}

impl Storage {
    #[inline(always)]
    pub(super) fn new(buffer: Buffer) -> Arc<Storage> {
        Arc::new(Storage { buffer, readers: Mutex::default() })
    }

    /// Notes that `node` reads this, so that a writer can move it out of the way. One that is too
    /// large to be moved, or of a buffer that is cheap to copy, is left out.
    pub(super) fn add_reader(&self, node: &Arc<Node>) {
        if self.buffer.size() > ndweave_cpu::TILE && node.size() < self.buffer.size() / 2 {
            let mut readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
            if readers.len() == readers.capacity() {
                readers.retain(|reader| reader.strong_count() > 0);
                // Leave room for as many again, so that pruning takes constant time per reader.
                let live = readers.len();
                readers.reserve(live);
            }
            readers.push(Arc::downgrade(node));
        }
    }

    /// The live nodes that were noted as readers.
    pub(super) fn readers(&self) -> Vec<Arc<Node>> {
        let readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        readers.iter().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn forget_readers(&mut self) {
        self.readers.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        events::note(self, None);
    }
}

/// An array's elements in memory.
#[derive(Clone)]
pub(crate) struct Stored {
    pub storage: Arc<Storage>,
    pub layout: Layout,
}

impl Stored {
    /// Wraps a buffer that a back end has just allocated.
    #[inline]
    pub fn new(buffer: Buffer, layout: Layout) -> Stored {
        Tally { bytes_allocated: buffer.bytes(), ..Tally::ZERO }.count();
        Stored::adopt(buffer, layout)
    }

    /// Wraps the row-major result of a kernel, and counts that kernel.
    pub fn from_kernel(
        result: Result<Buffer, OutOfMemory>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Stored> {
        let buffer = result.map_err(out_of_memory(shape, dtype))?;
        Tally::KERNEL.count();
        Ok(Stored::new(buffer, Layout::row_major(shape)))
    }

    /// Wraps a buffer that was allocated elsewhere.
    #[inline]
    pub fn adopt(buffer: Buffer, layout: Layout) -> Stored {
        let storage = Storage::new(buffer);
        events::note(&storage, Some(&layout));
        Stored { storage, layout }
    }

    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.storage.buffer
    }

    /// The same buffer, laid out differently.
    pub fn with_layout(&self, layout: Layout) -> Stored {
        Stored { storage: Arc::clone(&self.storage), layout }
    }

    /// The elements, which must be gapless and of type `T`.
    pub fn as_slice<T: Native>(&self) -> &[T] {
        &self.buffer().as_slice()[self.layout.offset..][..self.layout.size()]
    }
}

/// The error for a refused allocation, on the way to an array of `shape` and `dtype`.
pub(crate) fn out_of_memory(shape: &[usize], dtype: DType) -> impl FnOnce(OutOfMemory) -> Error {
    move |OutOfMemory { bytes }| {
        let (shape, used, limit) = (Shape::from(shape), memory::in_use(), memory::limit());
        failure!(
            OutOfMemory,
            "out of memory: cannot allocate {bytes} bytes for a {dtype} array of shape {shape}, \
             with {used} bytes in use and a limit of {limit}"
        )
    }
}
