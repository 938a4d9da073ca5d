//! Operations looked up by name, for programs that choose them at run time.
//!
//! Every element-wise primitive goes by its name in the Python Array API standard, and ND4J's
//! transforms and accumulations by theirs. `var` and `std` have `ddof` 1, `stabilize` has `k` 1,
//! and `maxout` takes runs of 2 along the last axis.
//!
//! ```
//! use ndweave::{array, ops};
//!
//! let a = array![[-3.0, 4.0], [6.0, 8.0]];
//! assert_eq!(ops::get("relu")?.apply([&a])?, array![[0, 4], [6, 8]]);
//! assert_eq!(ops::get("norm2")?.apply_along([&a], 1)?, array![5, 10]);
//! # Ok::<(), ndweave::Error>(())
//! ```

use std::fmt;

use ndweave_core::Op;
use smallvec::SmallVec;

use crate::array::{Arg, NdArray, Operand};
use crate::error::{Result, failure, named};
use crate::select::Indices;
use crate::vocabulary::{Axes, Integer};
use crate::{linalg, math};
use ndweave_engine::common_context;

/// An operation that [`get`] found.
///
/// ```
/// assert_eq!(ndweave::ops::get("abs")?.apply([ndweave::array![-2]])?, ndweave::array![2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("BaseOp", "BaseAccumulation", "BaseScalarOp", "BaseTransformOp"))]
pub struct Operation {
    name: &'static str,
    body: Body,
}

#[derive(Clone, Copy)]
enum Body {
    Primitive(Op),
    /// A primitive of two operands that are first made `Bool`.
    Logical(Op),
    /// A function of each element.
    Each(fn(&NdArray) -> Result<NdArray>),
    /// A function of each pair of elements.
    Both(fn([Arg<'_>; 2]) -> Result<NdArray>),
    /// A function of each lane of one array, or of two.
    Lanes(fn(&NdArray, &Axes) -> Result<NdArray>),
    Pairs(fn(&NdArray, &NdArray, &Axes) -> Result<NdArray>),
}

use Body::*;

/// What is not a row of the op table.
const COMPOSED: &[(&str, Body)] = &[
    ("angle", Each(|a| Ok(a.angle()))),
    ("bitwise_count", Each(NdArray::bitwise_count)),
    ("deg2rad", Each(NdArray::deg2rad)),
    ("exp2", Each(|a| Ok(a.exp2()))),
    ("fmax", Both(math::fmax)),
    ("fmin", Both(math::fmin)),
    ("fmod", Both(math::fmod)),
    ("heaviside", Both(math::heaviside)),
    ("lcm", Both(math::lcm)),
    ("logaddexp2", Both(math::logaddexp2)),
    ("rad2deg", Each(NdArray::rad2deg)),
    ("spacing", Each(NdArray::spacing)),
    ("hardtanh", Each(|a| Ok(a.hard_tanh()))),
    ("identity", Each(|a| Ok(a.clone()))),
    ("logical_and", Logical(Op::BitAnd)),
    ("logical_or", Logical(Op::BitOr)),
    ("logical_xor", Logical(Op::BitXor)),
    ("logical_not", Each(|a| Ok(a.logical_not()))),
    ("reciprocal", Each(|a| Ok(a.reciprocal()))),
    ("relu", Each(|a| Ok(a.relu()))),
    ("stabilize", Each(|a| a.stabilize(1.0))),
    ("argmax", Lanes(|a, axes| a.argmax(axes))),
    ("argmin", Lanes(|a, axes| a.argmin(axes))),
    ("max", Lanes(|a, axes| a.max(axes))),
    ("maxout", Lanes(|a, axes| a.maxout(2, last_of(axes, a)?))),
    ("mean", Lanes(|a, axes| a.mean(axes))),
    ("min", Lanes(|a, axes| a.min(axes))),
    ("norm1", Lanes(|a, axes| linalg::vector_norm(a, 1.0, axes))),
    ("norm2", Lanes(|a, axes| linalg::vector_norm(a, 2.0, axes))),
    ("normmax", Lanes(|a, axes| linalg::vector_norm(a, f64::INFINITY, axes))),
    ("prod", Lanes(|a, axes| a.prod(axes))),
    ("softmax", Lanes(|a, axes| a.softmax(axes))),
    ("std", Lanes(|a, axes| a.std(axes, 1))),
    ("sum", Lanes(|a, axes| a.sum(axes))),
    ("var", Lanes(|a, axes| a.var(axes, 1))),
    ("cosine", Pairs(|a, b, axes| linalg::cosine_similarity(a, b, axes))),
    ("euclidean", Pairs(|a, b, axes| linalg::euclidean(a, b, axes))),
    ("manhattan", Pairs(|a, b, axes| linalg::manhattan(a, b, axes))),
];

/// The last of `axes`, which is the array's last if they are all of them.
fn last_of(axes: &Axes, array: &NdArray) -> Result<usize> {
    let last = axes.resolve(array.ndim())?.pop();
    last.ok_or_else(|| failure!(Axis, "there is no axis to work along"))
}

fn all() -> impl Iterator<Item = Operation> {
    let primitives = Op::ALL.iter().map(|&op| (op.name(), Primitive(op)));
    COMPOSED.iter().copied().chain(primitives).map(|(name, body)| Operation { name, body })
}

/// The operation called `name`, in any letter case. The standard's `where` finds `select`.
///
/// # Errors
///
/// Fails if there is none. The message lists the names.
///
/// ```
/// assert_eq!(ndweave::ops::get("Tanh")?.name(), "tanh");
/// assert!(ndweave::ops::get("tan h").is_err());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("createTransform", "createAccum"))]
pub fn get(name: &str) -> Result<Operation> {
    let own = if name.eq_ignore_ascii_case("where") { Op::Select.name() } else { name };
    all().find(|operation| operation.name.eq_ignore_ascii_case(own)).ok_or_else(|| {
        failure!(
            Value,
            "ops::get: no operation is called {name:?}; there are {}",
            names().join(", ")
        )
    })
}

/// The names of all the operations, in alphabetical order.
///
/// ```
/// assert!(ndweave::ops::names().contains(&"softmax"));
/// ```
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = all().map(|operation| operation.name).collect();
    names.sort_unstable();
    names
}

impl Operation {
    /// The name, in lower case.
    ///
    /// ```
    /// assert_eq!(ndweave::ops::get("sum")?.name(), "sum");
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Applies the operation to whole arrays. `pow` of a single array squares it.
    ///
    /// Numbers are weak, as they are beside an operator. A list of arrays and numbers is one of
    /// `&dyn Operand`.
    ///
    /// # Errors
    ///
    /// Fails if the number of operands is wrong, or as the operation's own method does.
    ///
    /// ```
    /// use ndweave::{array, ops};
    ///
    /// assert_eq!(ops::get("pow")?.apply([array![2, 3]])?, array![4, 9]);
    /// assert_eq!(ops::get("pow")?.apply([array![2, 3], array![3]])?, array![8, 27]);
    /// let mixed: [&dyn ndweave::Operand; 2] = [&1, &array![2, 3]];
    /// assert_eq!(ops::get("subtract")?.apply(mixed)?, array![-1, -2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("exec", "execAndReturn"))]
    pub fn apply(&self, operands: impl IntoIterator<Item: Operand>) -> Result<NdArray> {
        self.gather(operands, None)
    }

    /// Applies the operation to each lane along `axes`. They make no difference to an element-wise one.
    ///
    /// # Errors
    ///
    /// Fails as [`apply`](Operation::apply) does, or if an axis is out of range or repeated.
    ///
    /// ```
    /// use ndweave::{array, ops};
    ///
    /// assert_eq!(ops::get("var")?.apply_along([array![[1, 3], [2, 8]]], 1)?, array![2, 18]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn apply_along(
        &self,
        operands: impl IntoIterator<Item: Operand>,
        axes: impl Into<Axes>,
    ) -> Result<NdArray> {
        self.gather(operands, Some(&axes.into()))
    }

    /// Replaces each slice of `target` at `indices` of `axis` by the operation of itself and its `values`,
    /// once for each time that its index occurs. The arguments are those of [`put_add`](NdArray::put_add).
    ///
    /// # Errors
    ///
    /// Fails as `put_add` does, or unless the operation is a primitive of two operands that gives the
    /// target's dtype. Only `add` has a gradient.
    ///
    /// ```
    /// use ndweave::{array, ops};
    ///
    /// let mut best = array![0, 0];
    /// ops::get("maximum")?.apply_at(&mut best, [0, 1, 0], array![5, 2, 3], 0)?;
    /// assert_eq!(best, array![5, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "scatter_reduce")]
    pub fn apply_at(
        &self,
        target: &mut NdArray,
        indices: impl Indices,
        values: impl Operand,
        axis: impl Integer,
    ) -> Result<()> {
        named("apply_at", || match self.body {
            Primitive(Op::Add) => target.put_add(indices, values, axis),
            Primitive(op) if op.arity() == 2 => target.put_with(op, indices, values.arg(), axis),
            _ => Err(failure!(Unsupported, "{} is no primitive of two operands", self.name)),
        })
    }

    /// Its row of the op table, if it has one.
    #[doc(hidden)]
    #[inline]
    pub fn primitive(&self) -> Option<Op> {
        if let Primitive(op) = self.body { Some(op) } else { None }
    }

    #[inline]
    fn gather<T: Operand>(
        &self,
        operands: impl IntoIterator<Item = T>,
        axes: Option<&Axes>,
    ) -> Result<NdArray> {
        let operands: SmallVec<[_; 3]> = operands.into_iter().collect();
        let args: SmallVec<[_; 3]> = operands.iter().map(|operand| operand.arg()).collect();
        named(self.name, || self.run(&args, axes))
    }

    fn run(&self, operands: &[Arg<'_>], axes: Option<&Axes>) -> Result<NdArray> {
        let array = |arg: Arg<'_>| match arg {
            Arg::Array(node) => Ok(node.clone()),
            Arg::Number(_, dtype) => {
                NdArray::from_arg(arg, (dtype, common_context(operands)?).into())
            }
        };
        let lanes = || axes.cloned().unwrap_or((..).into());
        let elementwise = match (self.body, operands) {
            (Primitive(op), _) if operands.len() == op.arity() => math::primitive(op, operands)?,
            (Primitive(Op::Pow), &[a]) => array(a)?.pow(2)?,
            (Logical(op), &[a, b]) => math::logical(op, &[a, b])?,
            (Both(body), &[a, b]) => body([a, b])?,
            (Each(body), &[a]) => body(&array(a)?)?,
            (Lanes(body), &[a]) => return body(&array(a)?, &lanes()),
            (Pairs(body), &[a, b]) => return body(&array(a)?, &array(b)?, &lanes()),
            (body, _) => {
                let arity = match body {
                    Primitive(op) => op.arity(),
                    Each(_) | Lanes(_) => 1,
                    Logical(_) | Both(_) | Pairs(_) => 2,
                };
                return Err(failure!(Value, "it takes {arity} operands, not {}", operands.len()));
            }
        };
        axes.map(|axes| axes.resolve(elementwise.ndim())).transpose()?;
        Ok(elementwise)
    }
}

/// The name.
impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
