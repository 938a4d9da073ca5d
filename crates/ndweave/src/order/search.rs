//! Looking values up.

use ndweave_core::dtype::promote;
use ndweave_core::kernel::Query;
use ndweave_core::{Kind, Native, Number, Scalar};

use crate::array::{Arg, NdArray, Operand, zeros};
use crate::error::{Result, ensure, named};
use crate::math::select;
use crate::{Complex, DType, s};
use ndweave_engine::{Primitive, common_dtype};

/// How many entries of a table that is not gapless a search copies at each step.
const SAMPLES: usize = 256;
/// More values than this are never looked up one by one, however long the table is.
const MOST_ALONE: usize = 1 << 14;
/// Comparing with up to so many values is quicker than searching them.
const FEW_VALUES: usize = 8;

/// Which side of its equals [`searchsorted`](NdArray::searchsorted) puts a value.
///
/// ```
/// assert_eq!(ndweave::array![1, 2, 2].searchsorted(2, ndweave::Side::Right)?.item::<i64>()?, 3);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

impl NdArray {
    /// Where each of `values` would go in this vector, as `I64`, to keep it in the order of
    /// [`sort`](NdArray::sort). If it is not in that order, the positions mean nothing.
    ///
    /// Integers compare exactly, whatever their dtypes.
    ///
    /// # Errors
    ///
    /// Fails unless the array has one axis.
    ///
    /// ```
    /// use ndweave::{Side, array};
    ///
    /// let sorted = array![10, 20, 20, 30];
    /// assert_eq!(sorted.searchsorted(array![20, 35], Side::Left)?, array![1, 4]);
    /// assert_eq!(sorted.searchsorted(20, Side::Right)?.item::<usize>()?, 3);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn searchsorted(&self, values: impl Operand, side: Side) -> Result<NdArray> {
        named("searchsorted", || self.insertion_points(values.arg(), side))
    }

    /// Whether each element equals any of `other`'s, whose shape doesn't matter. NaN equals nothing.
    ///
    /// Integers compare exactly, whatever their dtypes.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for the result, or for a sorted copy of `other`.
    ///
    /// ```
    /// use ndweave::array;
    ///
    /// assert_eq!(array![1, 2, 3].isin(array![3, 1, 7])?, array![true, false, true]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "in1d")]
    pub fn isin(&self, other: impl Operand) -> Result<NdArray> {
        named("isin", || match other.arg() {
            number @ Arg::Number(..) if Kind::of(self.dtype()) >= Kind::Float => {
                self.equal(NdArray::from_arg(number, self.spec(self.dtype_to_find(number)))?)
            }
            Arg::Number(..) => self.equal(&other),
            Arg::Array(node) => self.is_among(&node.clone()),
        })
    }

    fn insertion_points(&self, values: Arg<'_>, side: Side) -> Result<NdArray> {
        ensure!(self.ndim() == 1, Shape, "shape {} is not that of a vector", self.shape());
        let query = if side == Side::Left { Query::Before } else { Query::NotAfter };
        let values = NdArray::from_arg(values, self.spec(self.dtype_to_find(values)))?;
        let dtype = meeting(self, &values);
        let places = self.cast(dtype).look_up(&values.cast(dtype), query)?;
        let Some(outside) = values.outside(dtype)? else { return Ok(places) };
        select(outside, select(values.less(0)?, 0, self.size() as i64)?, places)
    }

    /// The dtype in which to take `values`. A float is weak, so that `0.1` finds the `F32` that was
    /// written as `0.1`. But an integer is not rounded, nor a finite number made infinite.
    fn dtype_to_find(&self, values: Arg<'_>) -> DType {
        let weak = common_dtype(&[self.arg(), values]);
        let is_finite = |number| Complex::<f64>::from_number(number).is_finite();
        match values {
            Arg::Array(node) => node.dtype(),
            Arg::Number(Number::Int(_), own) => {
                if Kind::of(weak) < Kind::Float {
                    own
                } else {
                    DType::F64
                }
            }
            Arg::Number(number, _) if is_finite(Scalar::new(number, weak).number()) => weak,
            Arg::Number(_, own) => own,
        }
    }

    fn is_among(&self, other: &NdArray) -> Result<NdArray> {
        let dtype = meeting(other, self);
        let (wanted, table) = (self.cast(dtype), other.cast(dtype).ravel());
        let found = if (1..=FEW_VALUES).contains(&table.size()) {
            let mut matches = table.axis_iter(0)?.map(|value| wanted.equal(&value));
            let first = matches.next().expect("there are values")?;
            matches.try_fold(first, |found, more| found.logical_or(more?))?
        } else {
            table.sort(0)?.look_up(&wanted, Query::Present)?
        };
        let Some(outside) = self.outside(dtype)? else { return Ok(found) };
        select(outside, false, found)
    }

    /// Answers `query` about each of `values` for this sorted vector of the same dtype.
    fn look_up(&self, values: &NdArray, query: Query) -> Result<NdArray> {
        let dtype = if query == Query::Present { DType::Bool } else { DType::I64 };
        self.context_with(values)?;
        if self.size() == 0 || values.size() == 0 {
            return zeros(values.shape(), self.spec(dtype));
        }
        let are_few = query != Query::Present
            && values.size() <= MOST_ALONE.min(self.size() / (16 * SAMPLES));
        if are_few && (self.is_pending() || !self.value.layout()?.is_row_major()) {
            let places = values.ravel().axis_iter(0)?.map(|value| self.place_of(&value, query));
            let places: Vec<i64> = places.collect::<Result<_>>()?;
            return self.context().scope(|| NdArray::from_vec(places, values.shape()));
        }
        NdArray::call(Primitive::Search(query), &[self.arg(), values.arg()])
    }

    /// Looks up one `value` in evenly spaced samples, then between two of those, and so on.
    fn place_of(&self, value: &NdArray, query: Query) -> Result<i64> {
        let (mut start, mut end) = (0, self.size());
        while start < end {
            let step = (end - start).div_ceil(SAMPLES);
            let samples = self.slice(s![start..end;step])?;
            let before: usize =
                NdArray::call(Primitive::Search(query), &[samples.arg(), value.arg()])?.item()?;
            end = end.min(start + before * step);
            start = end.min(start + before.saturating_sub(1) * step + 1);
        }
        Ok(start as i64)
    }

    /// Which elements a cast to `dtype` would wrap, if any could be.
    fn outside(&self, dtype: DType) -> Result<Option<NdArray>> {
        let fits = !Kind::of(dtype).is_integer() || promote(self.dtype(), dtype) == dtype;
        if fits { Ok(None) } else { self.cast(dtype).not_equal(self).map(Some) }
    }
}

/// The dtype in which to look for `values` in `table`. Between integers it is the table's own,
/// since `U64` and a signed dtype would meet in `F64` and be rounded.
fn meeting(table: &NdArray, values: &NdArray) -> DType {
    let integers = [table, values].iter().all(|array| Kind::of(array.dtype()).is_integer());
    if integers { table.dtype() } else { promote(table.dtype(), values.dtype()) }
}
