//! Axes and indices of any integer type.

/// A primitive integer of up to 64 bits.
///
/// `ndweave::Integer` extends it. That is a trait of its own, because only the crate that defines a
/// trait may rely on ranges and lists not implementing it.
pub trait Integer: sealed::Sealed + Copy {}

mod sealed {
    pub trait Sealed {
        #[doc(hidden)]
        fn widen(self) -> i128;
    }
}

macro_rules! integers {
    ($($T:ty),*) => {$(
        impl Integer for $T {}

        impl sealed::Sealed for $T {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
