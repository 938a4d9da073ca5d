//! Working memory for each thread of a kernel.

use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use ndweave_core::Native;
use smallvec::SmallVec;

use super::budget::OutOfMemory;
use super::buffer::Buffer;
use super::cache::LINE;

/// `N` slices for each of some threads. They are allocated before the threads start, so that a
/// refusal reaches the caller.
pub(crate) struct Scratch<T, const N: usize> {
    spare: Mutex<SmallVec<[Buffer; 2]>>,
    lengths: [usize; N],
    element: PhantomData<T>,
}

impl<T: Native, const N: usize> Scratch<T, N> {
    /// Allocates for as many of `threads` as there is room for, but for one at least.
    pub fn new(threads: usize, lengths: [usize; N]) -> Result<Self, OutOfMemory> {
        let total = lengths.map(pitch::<T>).into_iter().fold(0, usize::saturating_add);
        let allocate = || Buffer::brief(T::STORED_AS, total);
        let mut spare = SmallVec::new();
        spare.push(allocate()?);
        spare.extend((1..threads).map_while(|_| allocate().ok()));
        Ok(Scratch { spare: Mutex::new(spare), lengths, element: PhantomData })
    }

    /// Calls `worker` with slices of arbitrary values, unless they are all taken. A thread that gets
    /// none leaves its tasks to the others.
    pub fn lend(&self, worker: impl FnOnce([&mut [T]; N])) {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(mut buffer) = spare().pop() else { return };
        let mut rest = buffer.as_mut_slice();
        worker(self.lengths.map(|len| {
            &mut rest.split_off_mut(..pitch::<T>(len)).expect("`new` counted it")[..len]
        }));
        spare().push(buffer);
    }
}

/// How far apart to put rows of `len` elements: an odd number of cache lines, so that a column
/// spreads over all the cache's sets.
pub(crate) fn pitch<T>(len: usize) -> usize {
    let line = LINE / size_of::<T>();
    (len.div_ceil(line) | 1).saturating_mul(line)
}
