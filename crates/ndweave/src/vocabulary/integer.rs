//! Axes and indices of any integer type.

/// A primitive integer of up to 64 bits. As an axis or an index, a negative one counts from the end.
///
/// ```
/// let a = ndweave::array![[1, 2, 3]];
/// assert_eq!(a.dim(1u8)?, a.dim(-1i64)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "this takes one axis or index; to work over all axes, `ravel` first",
    note = "read an index out of an array with `.item::<usize>()?`, or pass the array to `take`"
)]
pub trait Integer: ndweave_engine::Integer {}

macro_rules! integers {
    ($($T:ty),*) => {$(impl Integer for $T {})*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// The position in `0..len` that `index` names, if any.
#[inline]
pub(crate) fn wrap(index: i128, len: usize) -> Option<usize> {
    let position = if index < 0 { index + len as i128 } else { index };
    usize::try_from(position).ok().filter(|&position| position < len)
}
