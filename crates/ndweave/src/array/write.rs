//! Changing part or all of an array.

use ndweave_core::{DType, Kind, Op, same};
use ndweave_engine::{Primitive, Write};

use super::{Arg, NdArray, Operand, SliceMut, Spec};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Index, Shape};

/// `value` as an array of `spec`, if it may be assigned to a region of `shape`.
pub(super) fn assignable(value: Arg<'_>, shape: &Shape, spec: Spec) -> Result<NdArray> {
    check_assignable(value, shape, spec)?;
    NdArray::from_arg(value, spec)
}

/// Passes if `value` may be assigned to a region of `shape`. A number is checked as it is converted.
#[inline]
pub(crate) fn check_assignable(
    value: Arg<'_>,
    shape: &[usize],
    Spec { dtype, context }: Spec,
) -> Result<()> {
    let Some(value) = value.array() else { return Ok(()) };
    context.shared_with(value.context)?;
    ensure!(
        Kind::of(value.dtype) != Kind::Complex || Kind::of(dtype) == Kind::Complex,
        DType,
        "{} values would lose their imaginary parts in {dtype}: use `real`",
        value.dtype
    );
    if same(&value.shape, shape) { Ok(()) } else { value.shape.check_stretches_to(&shape.into()) }
}

impl NdArray {
    /// Overwrites the region that `index` selects. `..` is the whole array.
    ///
    /// `value` broadcasts to the region, converts as in [`cast`](NdArray::cast), and is read before
    /// anything is written. A pending value is computed straight into the array's memory.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the index is wrong, if `value` doesn't broadcast, if it is a
    /// number out of the dtype's range, or if it is complex and the array is not.
    ///
    /// ```
    /// use ndweave::{array, s};
    ///
    /// let mut a = array![[1, 2, 3], [4, 5, 6]];
    /// a.set([0, 0], 9)?;
    /// a.set(s![.., 1..], a.slice(s![.., ..-1])?)?;
    /// assert_eq!(a, array![[9, 9, 2], [4, 4, 5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    ///
    /// A slice is a value, so a write to it changes nothing else, and prints a warning if it is never
    /// read. To write through a part of an array, borrow that part:
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.row_mut(0)?.set(0, 9)?; // with `row`, this would change a temporary
    /// assert_eq!(a.get::<i32>([0, 0])?, 9);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("assign", "fill", "putScalar", "putRow", "putColumn", "putSlice"))]
    #[inline]
    #[track_caller]
    pub fn set(&mut self, index: impl Into<Index>, value: impl Operand) -> Result<()> {
        self.whole_mut().set(index, value)
    }

    /// Replaces a region by what `change` makes of it, in place where possible.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if `change` does, if it gives floats for an array that cannot hold
    /// their fractions, or as [`set`](NdArray::set) does.
    ///
    /// ```
    /// let mut a = ndweave::array![1, 2, 3];
    /// a.update(1.., |rest| Ok(rest * 10))?;
    /// assert_eq!(a, ndweave::array![1, 20, 30]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    ///
    /// `change` cannot borrow the array. To use another part of it, call `set`:
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.set(0, a.row(0)? + a.row(1)?)?;
    /// assert_eq!(a, ndweave::array![[4, 6], [3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[track_caller]
    pub fn update(
        &mut self,
        index: impl Into<Index>,
        change: impl FnOnce(NdArray) -> Result<NdArray>,
    ) -> Result<()> {
        self.whole_mut().update(index, change)
    }

    /// Overwrites the elements where `mask` is true with those of `value`, as [`set`](NdArray::set)
    /// converts them. Both broadcast to the array's shape, as in NumPy's `copyto`.
    ///
    /// So a vector as the mask of a matrix chooses columns. To choose rows, as NumPy's
    /// `a[mask] = value` does, use [`set_filtered`](NdArray::set_filtered).
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the mask is not `Bool` or doesn't broadcast, or as `set` does.
    ///
    /// ```
    /// let mut a = ndweave::array![1.0, f64::NAN];
    /// a.set_where(a.isnan(), 0.0)?;
    /// assert_eq!(a, ndweave::array![1.0, 0.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("applyWhere", "clearNans", "copyto", "masked_fill"))]
    #[track_caller]
    pub fn set_where(&mut self, mask: impl AsRef<NdArray>, value: impl Operand) -> Result<()> {
        self.whole_mut().set_where(mask, value)
    }

    /// Indices that were taken for truths would silently choose the wrong elements.
    pub(crate) fn check_is_mask(&self) -> Result<()> {
        ensure!(
            self.dtype() == DType::Bool,
            DType,
            "the mask must be Bool, not {}: for indices, use `take` or `put`",
            self.dtype()
        );
        Ok(())
    }
}

impl SliceMut<'_> {
    /// As [`NdArray::set`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.column_mut(1)?.set(-1, 9)?;
    /// assert_eq!(a, ndweave::array![[1, 2], [3, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn set(&mut self, index: impl Into<Index>, value: impl Operand) -> Result<()> {
        named("set", || match index.into() {
            all if all.is_all() => self.assign(value),
            index => self.part(index.resolve(&self.window())?).assign(value),
        })
    }

    /// Overwrites all of it.
    #[inline]
    pub(crate) fn assign(&mut self, value: impl Operand) -> Result<()> {
        check_assignable(value.arg(), self.dims(), self.spec())?;
        let value = value.into_arg();
        self.write(Write::Assign(value), &[])
    }

    /// As [`NdArray::update`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, -2], [-3, -4]];
    /// a.row_mut(1)?.update(.., |row| Ok(row.abs()))?;
    /// assert_eq!(a, ndweave::array![[1, -2], [3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn update(
        &mut self,
        index: impl Into<Index>,
        change: impl FnOnce(NdArray) -> Result<NdArray>,
    ) -> Result<()> {
        let mut region = self.part(named("update", || index.into().resolve(&self.window()))?);
        let value = change(named("update", || region.stored_value())?)?;
        named("update", || {
            let (own, new) = (region.dtype(), value.dtype());
            ensure!(
                Kind::of(own) >= Kind::Float || Kind::of(new) < Kind::Float,
                DType,
                "the result is {new}, which an array of {own} cannot hold: cast it first"
            );
            region.assign(value)
        })
    }

    /// As [`NdArray::set_where`], within this part.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, -2], [-3, 4]];
    /// let mut row = a.row_mut(0)?;
    /// row.set_where(row.value().less(0)?, 0)?;
    /// assert_eq!(a, ndweave::array![[1, 0], [-3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn set_where(&mut self, mask: impl AsRef<NdArray>, value: impl Operand) -> Result<()> {
        named("set_where", || self.assign(self.replaced_where(mask, value)?))
    }

    fn replaced_where(&self, mask: impl AsRef<NdArray>, value: impl Operand) -> Result<NdArray> {
        fn body(old: &NdArray, mask: &NdArray, value: Arg<'_>) -> Result<NdArray> {
            mask.check_is_mask()?;
            let stretches = mask.shape().check_stretches_to(old.shape());
            ensure!(
                stretches.is_ok() || !old.shape().starts_with(mask.shape()),
                Shape,
                "cannot broadcast {} to {}: for a mask of the first axes, use `set_filtered`",
                mask.shape(),
                old.shape()
            );
            stretches?;
            let value = assignable(value, old.shape(), old.into())?;
            NdArray::call(Primitive::Map(Op::Select), &[mask.arg(), value.arg(), old.arg()])
        }
        body(&self.value(), mask.as_ref(), value.arg())
    }
}
