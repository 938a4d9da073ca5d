//! A run of elements on any device.

use std::any::Any;

use ndweave_core::DType;

/// Elements of one dtype, in main memory or in whatever a device keeps them in.
pub struct Buffer(Memory);

enum Memory {
    Host(ndweave_cpu::Buffer),
    Device { dtype: DType, len: usize, memory: Box<dyn Any + Send + Sync> },
}

impl Buffer {
    /// Wraps a back end's own `memory`, which holds `len` elements.
    pub fn on_device(dtype: DType, len: usize, memory: impl Any + Send + Sync) -> Buffer {
        Buffer(Memory::Device { dtype, len, memory: Box::new(memory) })
    }

    /// What [`Buffer::on_device`] wrapped. The engine gives a back end only its own buffers.
    pub fn memory<T: Any>(&self) -> &T {
        let Memory::Device { memory, .. } = &self.0 else {
            unreachable!("the context was checked")
        };
        memory.downcast_ref().expect("the context was checked")
    }

    /// As [`Buffer::memory`], to be written.
    pub fn memory_mut<T: Any>(&mut self) -> &mut T {
        let Memory::Device { memory, .. } = &mut self.0 else {
            unreachable!("the context was checked")
        };
        memory.downcast_mut().expect("the context was checked")
    }

    /// The dtype of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        match &self.0 {
            Memory::Host(buffer) => buffer.dtype(),
            Memory::Device { dtype, .. } => *dtype,
        }
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        match &self.0 {
            Memory::Host(buffer) => buffer.size(),
            Memory::Device { len, .. } => *len,
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.size() * self.dtype().itemsize()
    }

    /// The buffer, if it is in main memory.
    #[inline]
    pub(crate) fn host(&self) -> Option<&ndweave_cpu::Buffer> {
        if let Memory::Host(buffer) = &self.0 { Some(buffer) } else { None }
    }

    #[inline]
    pub(crate) fn host_mut(&mut self) -> Option<&mut ndweave_cpu::Buffer> {
        if let Memory::Host(buffer) = &mut self.0 { Some(buffer) } else { None }
    }

    /// Whether someone else owns the memory.
    #[inline]
    pub(crate) fn is_foreign(&self) -> bool {
        self.host().is_some_and(ndweave_cpu::Buffer::is_foreign)
    }

    /// False if its owner lets the memory only be read.
    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        self.host().is_none_or(ndweave_cpu::Buffer::is_writable)
    }
}

impl From<ndweave_cpu::Buffer> for Buffer {
    #[inline(always)]
    fn from(buffer: ndweave_cpu::Buffer) -> Buffer {
        Buffer(Memory::Host(buffer))
    }
}
