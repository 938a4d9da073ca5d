//! A run of elements of one dtype, wherever its memory came from.

use std::any::Any;
use std::slice;
use std::sync::Arc;

use ndweave_core::{DType, Layout, Native};

use super::budget::{Charge, OutOfMemory};
use super::lease::Lease;
use super::shared::SharedPtr;

/// Up to two cache lines live in the buffer itself, which saves small arrays an allocation.
const INLINE_WORDS: usize = 16;

enum Memory {
    Inline([u64; INLINE_WORDS]),
    Pooled(Lease),
    /// Part of another buffer.
    Lent(SharedPtr),
    Vec {
        ptr: SharedPtr,
        vec: Box<dyn Any + Send + Sync>,
        _charge: Charge,
    },
    /// An `Arc`, because moving a `Box` would invalidate a pointer into the owner.
    Foreign {
        ptr: SharedPtr,
        is_writable: bool,
        _owner: Arc<dyn Send + Sync>,
    },
}

/// Initialised, aligned elements of one dtype.
///
/// A `Bool` buffer that leaves this crate holds only 0 and 1.
pub struct Buffer {
    dtype: DType,
    len: usize,
    memory: Memory,
}

impl Buffer {
    /// Allocates elements with arbitrary bytes. The caller overwrites them all, unless any bytes
    /// are valid for `dtype`.
    #[inline]
    pub(crate) fn new(dtype: DType, len: usize) -> Result<Buffer, OutOfMemory> {
        let bytes = len.saturating_mul(dtype.itemsize());
        let memory = if bytes <= INLINE_WORDS * size_of::<u64>() {
            Memory::Inline([0; INLINE_WORDS])
        } else {
            Memory::Pooled(Lease::new(bytes)?)
        };
        Ok(Buffer { dtype, len, memory })
    }

    /// As [`Buffer::new`], for a kernel to work in.
    pub(crate) fn brief(dtype: DType, len: usize) -> Result<Buffer, OutOfMemory> {
        match len.saturating_mul(dtype.itemsize()) {
            bytes if bytes <= INLINE_WORDS * size_of::<u64>() => Buffer::new(dtype, len),
            bytes => Ok(Buffer { dtype, len, memory: Memory::Pooled(Lease::brief(bytes)?) }),
        }
    }

    /// Allocates elements with arbitrary, valid values.
    #[inline(always)]
    pub fn blank(dtype: DType, len: usize) -> Result<Buffer, OutOfMemory> {
        if len.saturating_mul(dtype.itemsize()) <= INLINE_WORDS * size_of::<u64>() {
            return Ok(Buffer { dtype, len, memory: Memory::Inline([0; INLINE_WORDS]) });
        }
        let lease = Lease::new(len.saturating_mul(dtype.itemsize()))?;
        if dtype == DType::Bool {
            // SAFETY: the lease has `len` bytes.
            unsafe { lease.as_ptr().write_bytes(0, len) };
        }
        Ok(Buffer { dtype, len, memory: Memory::Pooled(lease) })
    }

    /// Becomes what [`Buffer::blank`] gives, without moving. If that fails, it is unchanged.
    #[inline(always)]
    pub fn renew(&mut self, dtype: DType, len: usize) -> Result<(), OutOfMemory> {
        let bytes = len.saturating_mul(dtype.itemsize());
        match &mut self.memory {
            _ if dtype == DType::Bool => *self = Buffer::blank_flags(len)?,
            memory if bytes > INLINE_WORDS * size_of::<u64>() => {
                *memory = Memory::Pooled(Lease::new(bytes)?)
            }
            Memory::Inline(_) => {}
            memory => *memory = Memory::Inline([0; INLINE_WORDS]),
        }
        (self.dtype, self.len) = (dtype, len);
        Ok(())
    }

    #[inline(never)]
    fn blank_flags(len: usize) -> Result<Buffer, OutOfMemory> {
        Buffer::blank(DType::Bool, len)
    }

    /// Lets go of its elements, and of any memory outside itself.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
        if !self.is_inline() {
            self.memory = Memory::Inline([0; INLINE_WORDS]);
        }
    }

    /// Whether it holds no memory outside itself.
    #[inline(always)]
    pub fn is_inline(&self) -> bool {
        matches!(self.memory, Memory::Inline(_))
    }

    /// Allocates `len` elements, and takes them from `next` in order.
    pub fn from_fn<T: Native>(
        len: usize,
        mut next: impl FnMut() -> T,
    ) -> Result<Buffer, OutOfMemory> {
        let mut buffer = Buffer::new(T::STORED_AS, len)?;
        let ptr = buffer.as_mut_ptr().cast::<T>();
        // SAFETY: the buffer has room for `len` aligned elements of `T`.
        (0..len).for_each(|i| unsafe { ptr.add(i).write(next()) });
        Ok(buffer)
    }

    /// Copies `values`.
    pub fn from_slice<T: Native>(values: &[T]) -> Result<Buffer, OutOfMemory> {
        let mut buffer = Buffer::new(T::STORED_AS, values.len())?;
        // SAFETY: the buffer is new, and has room for `values`.
        unsafe {
            buffer.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(values.as_ptr(), values.len())
        };
        Ok(buffer)
    }

    /// Takes over `vec`'s allocation.
    pub fn from_vec<T: Native>(mut vec: Vec<T>) -> Buffer {
        let (len, ptr) = (vec.len(), SharedPtr::new(vec.as_mut_ptr()));
        let _charge = Charge::adopt(size_of_val(&vec[..]));
        Buffer {
            dtype: T::STORED_AS,
            len,
            memory: Memory::Vec { ptr, vec: Box::new(vec), _charge },
        }
    }

    /// Reads the elements that `owner` holds. They are never written, and not counted as in use.
    pub fn from_owner<T: Native>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Buffer {
        let owner = Arc::new(owner);
        let values: &[T] = (*owner).as_ref();
        let (len, ptr) = (values.len(), SharedPtr::new(values.as_ptr()));
        let memory = Memory::Foreign { ptr, is_writable: false, _owner: owner };
        Buffer { dtype: T::STORED_AS, len, memory }
    }

    /// Reads and writes the elements that `owner` holds. They are not counted as in use.
    pub fn from_owner_mut<T: Native>(owner: impl AsMut<[T]> + Send + Sync + 'static) -> Buffer {
        let mut owner = Arc::new(owner);
        let values: &mut [T] = Arc::get_mut(&mut owner).expect("it is new").as_mut();
        let (len, ptr) = (values.len(), SharedPtr::new(values.as_mut_ptr()));
        let memory = Memory::Foreign { ptr, is_writable: true, _owner: owner };
        Buffer { dtype: T::STORED_AS, len, memory }
    }

    /// The `len` elements from `start` on, in another buffer.
    ///
    /// # Safety
    ///
    /// That buffer has this `dtype` and outlives this one. Meanwhile nothing else touches those elements.
    pub(crate) unsafe fn lent(dtype: DType, start: *mut u8, len: usize) -> Buffer {
        Buffer { dtype, len, memory: Memory::Lent(SharedPtr::new(start)) }
    }

    /// Gives back the `Vec<T>` that this buffer was made from, if any, and leaves it empty.
    pub fn take_vec<T: Native>(&mut self) -> Option<Vec<T>> {
        let Memory::Vec { vec, .. } = &mut self.memory else { return None };
        let vec = std::mem::take(vec.downcast_mut::<Vec<T>>()?);
        (self.len, self.memory) = (0, Memory::Inline([0; INLINE_WORDS]));
        Some(vec)
    }

    /// The dtype of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.len
    }

    /// The size in bytes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.len * self.dtype.itemsize()
    }

    /// Whether someone else owns the memory.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        matches!(self.memory, Memory::Foreign { .. })
    }

    /// False if its owner lets the memory only be read.
    #[inline]
    pub fn is_writable(&self) -> bool {
        !matches!(self.memory, Memory::Foreign { is_writable: false, .. })
    }

    /// The elements. Panics if `T` is not their type.
    #[inline]
    pub fn as_slice<T: Native>(&self) -> &[T] {
        assert_eq!(T::STORED_AS, self.dtype);
        // SAFETY: the buffer holds `len` valid elements of this dtype, which `Native` vouches are `T`s.
        unsafe { slice::from_raw_parts(self.as_ptr().cast(), self.len) }
    }

    /// The elements. Panics if `T` is not their type, or if they are not writable.
    #[inline]
    pub fn as_mut_slice<T: Native>(&mut self) -> &mut [T] {
        assert_eq!(T::STORED_AS, self.dtype);
        // SAFETY: as in `as_slice`, and `&mut self` is the only way to this memory.
        unsafe { slice::from_raw_parts_mut(self.as_mut_ptr().cast(), self.len) }
    }

    /// The elements as they are stored.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the buffer holds that many initialised bytes.
        unsafe { slice::from_raw_parts(self.as_ptr(), self.bytes()) }
    }

    /// Has `write` overwrite the stored bytes. In a `Bool` buffer, any that is not 0 means true.
    pub fn write_bytes<T>(&mut self, write: impl FnOnce(&mut [u8]) -> T) -> T {
        /// Restores the buffer's promise, even if `write` panics.
        struct Tidy<'a>(&'a mut Buffer);

        impl Drop for Tidy<'_> {
            fn drop(&mut self) {
                if self.0.dtype == DType::Bool {
                    self.0.as_mut_bytes().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
                }
            }
        }

        write(Tidy(self).0.as_mut_bytes())
    }

    /// The caller leaves only 0 and 1 in a `Bool` buffer.
    #[inline]
    pub(crate) fn as_mut_bytes(&mut self) -> &mut [u8] {
        // SAFETY: as in `as_bytes`, and `&mut self` is the only way to this memory.
        unsafe { slice::from_raw_parts_mut(self.as_mut_ptr(), self.bytes()) }
    }

    /// Panics unless `layout` addresses only this buffer's elements, which are of `dtype`.
    #[inline]
    pub(crate) fn check(&self, dtype: DType, layout: &Layout) {
        let (mut least, mut most) = (layout.offset as isize, layout.offset as isize);
        let mut is_empty = false;
        for (&len, &stride) in layout.shape.iter().zip(&layout.strides) {
            let reach = len.saturating_sub(1) as isize * stride;
            (least, most) = (least + reach.min(0), most + reach.max(0));
            is_empty |= len == 0;
        }
        assert!(dtype == self.dtype && (is_empty || least >= 0 && (most as usize) < self.len));
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *const u8 {
        match &self.memory {
            Memory::Inline(words) => words.as_ptr().cast(),
            Memory::Pooled(lease) => lease.as_ptr(),
            Memory::Lent(ptr) | Memory::Vec { ptr, .. } | Memory::Foreign { ptr, .. } => ptr.get(),
        }
    }

    #[inline(always)]
    pub(crate) fn as_mut_ptr(&mut self) -> *mut u8 {
        match &mut self.memory {
            Memory::Inline(words) => words.as_mut_ptr().cast(),
            Memory::Pooled(lease) => lease.as_ptr(),
            Memory::Lent(ptr)
            | Memory::Vec { ptr, .. }
            | Memory::Foreign { ptr, is_writable: true, .. } => ptr.get(),
            Memory::Foreign { .. } => panic!("read-only memory is copied before a write"),
        }
    }
}
