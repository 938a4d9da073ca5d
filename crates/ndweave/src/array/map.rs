//! Element-wise functions of the user's own.

use ndweave_engine::{Closure, Primitive};

use super::{Element, NdArray};
use crate::error::{Result, named};
use crate::vocabulary::Context;

const OPAQUE: &str = "a function of single elements";

impl NdArray {
    /// Calls `f` on each element, converted to `T` as [`cast`](NdArray::cast) does.
    ///
    /// It runs at once, on many threads and in no set order, fusing the work that is pending before
    /// it. A panic in `f` reaches the caller. An array on a GPU goes to the CPU and back.
    ///
    /// # Errors
    ///
    /// Fails if the array [is traced](NdArray::is_traced), or if there is no room for the result.
    ///
    /// ```
    /// assert_eq!(ndweave::array![8, 27].map(|x: f32| x.cbrt())?, ndweave::array![2.0, 3.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("mapv", "vectorize"))]
    pub fn map<T: Element, U: Element>(&self, f: impl Fn(T) -> U + Sync) -> Result<NdArray> {
        named("map", || {
            self.check_untraced(OPAQUE)?;
            let (here, shape) = (self.to(Context::cpu())?, self.shape());
            Closure::unary(f, |closure| here.apply(Primitive::Custom { closure, shape }))?
                .to(self.context())
        })
    }

    /// As [`map`](NdArray::map), on each pair of elements of this array and `other`.
    ///
    /// # Errors
    ///
    /// Fails if the shapes don't broadcast, or as `map` does.
    ///
    /// ```
    /// let a = ndweave::array![3, 0].zip_map(ndweave::array![4], |x: f32, y: f32| x.hypot(y))?;
    /// assert_eq!(a, ndweave::array![5.0, 4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn zip_map<A: Element, B: Element, U: Element>(
        &self,
        other: impl AsRef<NdArray>,
        f: impl Fn(A, B) -> U + Sync,
    ) -> Result<NdArray> {
        named("zip_map", || {
            [self, other.as_ref()].iter().try_for_each(|array| array.check_untraced(OPAQUE))?;
            let shape = self.shape().broadcast(other.as_ref().shape())?;
            let context = self.context_with(other.as_ref())?;
            let (a, b) = (self.to(Context::cpu())?, other.as_ref().to(Context::cpu())?);
            let run = |closure: Closure<'_>| {
                NdArray::call(Primitive::Custom { closure, shape: &shape }, &[a.arg(), b.arg()])
            };
            Closure::binary(f, run)?.to(context)
        })
    }
}
