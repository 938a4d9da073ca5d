//! A block that counts as in use, and is kept for reuse afterwards.

use std::mem::ManuallyDrop;

use super::block::Block;
use super::budget::{self, Charge, OutOfMemory};
use super::{headroom, local, plans, pool, reclaim};

/// A block with arbitrary contents.
pub(super) struct Lease {
    block: ManuallyDrop<Block>,
    _charge: Charge,
}

impl Lease {
    // Returned through memory, a lease would be copied before its stores had landed.
    #[inline(always)]
    pub fn new(bytes: usize) -> Result<Lease, OutOfMemory> {
        let charge = Charge::new(bytes)?;
        let block = match local::take(bytes) {
            Some(block) => block,
            None => shared_or_fresh(bytes).ok_or(OutOfMemory { bytes })?,
        };
        Ok(Lease { block: ManuallyDrop::new(block), _charge: charge })
    }

    /// For the length of one kernel, any large enough block will do. So the pool need not hold one of each size.
    pub fn brief(bytes: usize) -> Result<Lease, OutOfMemory> {
        const WORTH_A_SEARCH: usize = 64 << 10;

        if bytes >= WORTH_A_SEARCH {
            let charge = Charge::new(bytes)?;
            if let Some(block) = pool::take_at_least(bytes) {
                return Ok(Lease { block: ManuallyDrop::new(block), _charge: charge });
            }
        }
        Lease::new(bytes)
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.block.as_ptr()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let vacancy = local::Vacancy::find(self.block.capacity());
        // SAFETY: the lease is being dropped, so nothing uses the block again.
        let mut block = || unsafe { ManuallyDrop::take(&mut self.block) };
        match vacancy {
            Some(vacancy) => vacancy.fill(block()),
            None => share(block()),
        }
    }
}

#[inline(never)]
fn share(block: Block) {
    pool::keep(block, budget::shared_cache_limit().saturating_sub(plans::bytes()));
}

#[inline(never)]
fn shared_or_fresh(bytes: usize) -> Option<Block> {
    // Rounding up by at most a sixteenth lets arrays of nearly one size share blocks.
    let rounded = || bytes.checked_next_multiple_of(1 << bytes.ilog2().saturating_sub(4));
    let capacity = local::capacity(bytes).or_else(rounded)?;
    pool::take(capacity).or_else(|| {
        reclaim::trim(budget::room());
        let block = reclaim::retrying(|| Block::new(capacity));
        block.filter(|_| headroom::check_margin(capacity).is_ok())
    })
}
