//! A buffer as values share it, and the small views that can be moved out of it.
//!
//! A small view would cost far more than its size in two cases: a write to the array that it came from
//! would have to copy that whole array, and the view would keep the whole buffer alive after that array
//! is gone. So a buffer lists its small views, and in both cases gives each a copy of its own.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use ndweave_core::{DType, Layout, same, volume};

use crate::backend::Buffer;
use crate::context::Context;
use crate::profile::{self, Counts};
use crate::shape::Shape;

/// What is known of a value without computing it.
#[derive(Clone)]
pub struct Header {
    /// The length of each axis.
    pub shape: Shape,
    /// The type of the elements.
    pub dtype: DType,
    /// The device that holds them.
    pub context: Context,
}

impl Header {
    /// The number of elements.
    #[inline(always)]
    pub fn size(&self) -> usize {
        volume(&self.shape)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.size() * self.dtype.itemsize()
    }

    /// The window that shows every element where it is.
    #[inline(always)]
    pub fn whole(&self) -> Layout {
        Layout::row_major(&self.shape)
    }
}

/// A buffer, and the array that it was made for.
#[repr(C)]
pub(crate) struct Storage {
    pub header: Header,
    pub buffer: Buffer,
    views: OnceLock<Box<Views>>,
    /// The row-major layout of that array, once its strides have been lent out.
    layout: OnceLock<Box<Layout>>,
}

/// A small view, which can be asked to read a copy of its elements from now on.
pub(crate) trait Movable: Send + Sync {
    /// Says whether it no longer reads `storage`.
    fn move_out_of(&self, storage: &Storage, cause: Eviction) -> bool;
}

/// Why a buffer's small views are moved out of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Eviction {
    /// Their parent is being written to.
    Write,
    /// Their parent is gone.
    Drop,
}

/// The small views of a buffer. The totals change only under the lock, and can be read without it.
#[derive(Default)]
struct Views {
    slots: Mutex<Slots>,
    count: AtomicUsize,
    bytes: AtomicUsize,
}

#[derive(Default)]
struct Slots {
    all: Vec<Slot>,
    /// The first slot to reuse. The chain of free slots ends at `all.len()`.
    free: usize,
}

enum Slot {
    Taken { view: Weak<dyn Movable>, bytes: usize },
    Free { next: usize },
}

impl Views {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage {
    /// A buffer of up to so many bytes is cheap to copy and to keep, so its views are not listed.
    pub const NEGLIGIBLE: usize = 8 << 10;
    /// Views that come to no more than one part in so many of a buffer don't keep it alive.
    pub const SLIVER: usize = 8;

    /// The row-major layout of the array that it holds.
    pub fn lent_layout(&self) -> &Layout {
        self.layout.get_or_init(|| Box::new(self.header.whole()))
    }

    /// Makes it the storage of an array of another `shape`.
    #[inline(always)]
    pub fn reshape(&mut self, shape: &[usize]) {
        #[inline(never)]
        fn change(storage: &mut Storage, shape: &[usize]) {
            storage.header.shape = shape.into();
            storage.layout.take();
        }
        if !same(&self.header.shape, shape) {
            change(self, shape);
        }
    }

    /// Lists a view of so many `bytes`, and gives its slot, unless there is no room to list it.
    #[inline]
    pub fn list(&self, view: Weak<dyn Movable>, bytes: usize) -> Option<usize> {
        let views = self.views.get_or_init(Box::default);
        let slots = &mut *views.lock();
        let (number, taken) = (slots.free, Slot::Taken { view, bytes });
        match slots.all.get_mut(number) {
            Some(slot @ &mut Slot::Free { next }) => (*slot, slots.free) = (taken, next),
            _ => {
                slots.all.try_reserve(1).ok()?;
                slots.all.push(taken);
                slots.free += 1;
            }
        }
        views.count.store(views.count.load(Relaxed) + 1, Relaxed);
        views.bytes.store(views.bytes.load(Relaxed).wrapping_add(bytes), Relaxed);
        Some(number)
    }

    /// The number of views that are listed.
    pub fn listed(&self) -> usize {
        self.views.get().map_or(0, |views| views.count.load(Relaxed))
    }

    /// Undoes [`Storage::list`].
    #[inline]
    pub fn unlist(&self, number: usize) {
        const FEW_SLOTS: usize = 64;

        let Some(views) = self.views.get() else { return };
        let slots = &mut *views.lock();
        let next = std::mem::replace(&mut slots.free, number);
        if let Slot::Taken { bytes, .. } =
            std::mem::replace(&mut slots.all[number], Slot::Free { next })
        {
            views.count.store(views.count.load(Relaxed) - 1, Relaxed);
            views.bytes.store(views.bytes.load(Relaxed).wrapping_sub(bytes), Relaxed);
        }
        if slots.all.len() > FEW_SLOTS && views.count.load(Relaxed) == 0 {
            *slots = Slots::default();
        }
    }
}

/// The allocations that a thread keeps. A formula on small arrays has few temporaries alive at once.
const MAX_SPARE: usize = 8;

thread_local! {
    /// Storage that nothing else holds, and that has no memory outside itself.
    static SPARE: RefCell<Vec<Arc<Storage>>> = const { RefCell::new(Vec::new()) };
}

/// Frees this thread's spare storage.
pub(super) fn release_spare() {
    let _ = SPARE.try_with(RefCell::take);
}

#[cold]
fn blank() -> Arc<Storage> {
    let header = Header { shape: Shape::default(), dtype: DType::U8, context: Context::cpu() };
    let buffer = ndweave_cpu::Buffer::blank(DType::U8, 0).expect("it takes no memory").into();
    Arc::new(Storage { header, buffer, views: OnceLock::new(), layout: OnceLock::new() })
}

/// A counted reference to a [`Storage`]. The default is vacant, and only a spare node or a value
/// that is being dropped has that.
#[derive(Clone, Default)]
pub(crate) struct Share(Option<Arc<Storage>>);

impl Share {
    /// Wraps a buffer that was allocated elsewhere. It holds an array of `header`, row-major unless
    /// there is a `layout`.
    #[inline(always)]
    pub fn adopt(header: Header, buffer: Buffer, layout: Option<&Layout>) -> Share {
        let share = Share(Some(Arc::new(Storage {
            header,
            buffer,
            views: OnceLock::new(),
            layout: OnceLock::new(),
        })));
        share.note_made(layout);
        share
    }

    /// As [`Share::adopt`], for a buffer that a back end has just allocated.
    #[inline(always)]
    pub fn new(header: Header, buffer: Buffer, layout: Option<&Layout>) -> Share {
        let share = Share::adopt(header, buffer, layout);
        share.note_allocated();
        share
    }

    /// New storage in main memory, whose elements `fill` overwrites, if there is room. It is built in a
    /// recycled allocation, where it stays.
    #[inline(always)]
    pub fn filled(
        shape: &[usize],
        dtype: DType,
        fill: impl FnOnce(&mut ndweave_cpu::Buffer),
    ) -> Option<Share> {
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        let mut share = Share(Some(spare.unwrap_or_else(blank)));
        let storage = share.get_mut()?;
        storage.header.dtype = dtype;
        storage.reshape(shape);
        let buffer = storage.buffer.host_mut()?;
        buffer.renew(dtype, volume(shape)).ok()?;
        fill(buffer);
        share.note_made(None);
        share.note_allocated();
        Some(share)
    }

    fn address(&self) -> usize {
        (&raw const **self).addr()
    }

    #[inline(always)]
    fn note_made(&self, layout: Option<&Layout>) {
        let layout = move || layout.map_or_else(|| self.header.whole(), Layout::clone);
        profile::made(self.address(), self.header.dtype, layout);
    }

    #[inline(always)]
    fn note_allocated(&self) {
        profile::count(|| Counts { bytes_allocated: self.buffer.bytes(), ..Counts::default() });
    }

    /// Keeps the allocation of the last share for [`Share::filled`], and frees its elements.
    fn recycle(&mut self) {
        profile::freed(self.address(), self.header.dtype, || self.buffer.size());
        let Some(buffer) = self.buffer.host().filter(|buffer| !buffer.is_foreign()) else { return };
        if !buffer.is_inline()
            && let Some(buffer) = self.get_mut().and_then(|storage| storage.buffer.host_mut())
        {
            buffer.clear();
        }
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < MAX_SPARE {
                spare.extend(self.0.take());
            }
        });
    }

    #[inline]
    pub fn is(&self, storage: &Storage) -> bool {
        std::ptr::eq(&**self, storage)
    }

    /// The number of shares in this storage. Other threads may be changing it.
    #[inline]
    pub fn holders(&self) -> usize {
        self.0.as_ref().map_or(0, Arc::strong_count)
    }

    /// The storage, if this is its only share. Every write in place rests on this.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut Storage> {
        Arc::get_mut(self.0.as_mut()?)
    }

    /// Moves out the listed views, if they are the only other holders and have at most `bytes` in all.
    #[inline]
    pub fn evict_views(&self, cause: Eviction, bytes: impl FnOnce() -> usize) {
        #[inline(never)]
        fn evict(storage: &Storage, views: &Views, cause: Eviction) {
            for number in 0.. {
                // A view unlists itself as it moves, so the lock must be free by then.
                let view = match views.lock().all.get(number) {
                    Some(Slot::Taken { view, .. }) => view.upgrade(),
                    Some(Slot::Free { .. }) => None,
                    None => break,
                };
                if view.is_some_and(|view| !view.move_out_of(storage, cause))
                    || views.count.load(Relaxed) == 0
                {
                    break;
                }
            }
        }
        if let Some(views) = self.views.get()
            && let count @ 1.. = views.count.load(Relaxed)
            && count + 1 == self.holders()
            && views.bytes.load(Relaxed) <= bytes()
        {
            evict(self, views, cause);
        }
    }
}

impl Deref for Share {
    type Target = Storage;

    #[inline]
    fn deref(&self) -> &Storage {
        self.0.as_ref().expect("only a spare node has a vacant share")
    }
}

impl Drop for Share {
    #[inline]
    fn drop(&mut self) {
        match self.holders() {
            0 => {}
            1 => self.recycle(),
            // Someone else's memory, such as a mapped file, is read where it is and costs us nothing.
            _ if self.buffer.is_foreign() => {}
            _ => self.evict_views(Eviction::Drop, || self.buffer.bytes() / Storage::SLIVER),
        }
    }
}
