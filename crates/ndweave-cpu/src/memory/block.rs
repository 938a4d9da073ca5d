//! Raw memory from the system. Every byte of it is initialised.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// An allocation, zeroed when new.
pub(super) struct Block {
    ptr: NonNull<u8>,
    capacity: usize,
    /// `None` if the global allocator gave the memory.
    mapping: Option<MmapMut>,
}

// SAFETY: a block owns its memory, as a `Vec<u8>` does.
unsafe impl Send for Block {}
// SAFETY: as above; `&Block` gives only a raw pointer.
unsafe impl Sync for Block {}

impl Block {
    /// Allocates `capacity` bytes, which must not be zero.
    pub fn new(capacity: usize) -> Option<Block> {
        assert!(capacity > 0);
        if capacity >= HUGE_PAGE {
            return Block::map(capacity);
        }
        // SAFETY: the size is not zero.
        let ptr = NonNull::new(unsafe { alloc::alloc_zeroed(heap_layout(capacity)) })?;
        Some(Block { ptr, capacity, mapping: None })
    }

    /// Maps whole huge pages: one page fault then does the work of 512.
    fn map(capacity: usize) -> Option<Block> {
        let mut mapping = MmapMut::map_anon(capacity.checked_add(HUGE_PAGE)?).ok()?;
        let skip = mapping.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        // A kernel without huge pages refuses, and the memory is merely slower.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise_range(memmap2::Advice::HugePage, skip, capacity);
        let ptr = NonNull::from(&mut mapping[skip..]).cast();
        Some(Block { ptr, capacity, mapping: Some(mapping) })
    }

    /// Gives up the memory of a block that is smaller than a huge page, without freeing it.
    #[inline]
    pub fn into_raw(self) -> NonNull<u8> {
        debug_assert!(self.mapping.is_none());
        ManuallyDrop::new(self).ptr
    }

    /// # Safety
    ///
    /// [`Block::into_raw`] gave `ptr` for a block of this capacity, and nobody else takes it back.
    #[inline]
    pub unsafe fn from_raw(ptr: NonNull<u8>, capacity: usize) -> Block {
        Block { ptr, capacity, mapping: None }
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.ptr.as_ptr()
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }
}

/// Aligns to a cache line, except where `malloc`'s quick path matters more.
fn heap_layout(capacity: usize) -> Layout {
    let align = if capacity < 1024 { align_of::<u64>() } else { 64 };
    Layout::from_size_align(capacity, align).expect("under a huge page")
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.mapping.is_none() {
            // SAFETY: `new` allocated this pointer with this layout.
            unsafe { alloc::dealloc(self.as_ptr(), heap_layout(self.capacity)) }
        }
    }
}
