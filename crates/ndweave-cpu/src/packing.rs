//! Getting a thread the workspace of faer's products, where a refusal can still be handled.

use ndweave_faer::packing;

use crate::memory::{self, OutOfMemory};

/// Gives this thread the workspace, for a routine that cannot do without.
#[inline]
pub fn require() -> Result<(), OutOfMemory> {
    if packing::is_held() { Ok(()) } else { memory::with_room(packing::bytes(), packing::allocate) }
}

/// Gives this thread the workspace if room is plentiful, for an `[m, k, n]` product, which is only
/// slower without. The thread keeps it, and a later array may need that room more.
#[inline]
pub(crate) fn offer(sides: [usize; 3]) {
    const LEFT_OVER: usize = 64 << 20;

    if packing::serves(sides) && !packing::is_held() {
        let _ = memory::with_room(packing::bytes() + LEFT_OVER, packing::allocate);
    }
}
