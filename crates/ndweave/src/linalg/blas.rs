//! Updates in place, under their BLAS names.
//!
//! A target is an array, or a part of one that [`row_mut`](NdArray::row_mut) and its kin borrow. Each
//! function writes into its target's own memory, in any layout, with no large temporary. If another
//! array shares that memory, the target gets a copy first, so no other array ever changes.
//!
//! - The target keeps its shape and dtype. As with `+=`, it cannot take a result of a higher kind,
//!   such as a float into integers. The arithmetic is in the dtype that the target and the arrays
//!   promote to, or in `f32` for half floats.
//! - A coefficient is a number or an array of rank 0.
//! - As in BLAS, a term whose coefficient is 0 is left out, so a NaN in it does no harm. [`scal`]
//!   always multiplies, and so does a coefficient that is being differentiated.
//! - A call that fails changes nothing.
//!
//! [`gemm`] and [`gemv`] do need a temporary for integers, half floats and mixed dtypes.
//!
//! ```
//! use ndweave::{array, linalg::blas};
//!
//! let (x, mut y) = (array![1.0, 2.0], array![10.0, 20.0]);
//! let before = y.clone();
//! blas::axpy(x.dot(&x)?, &x, &mut y)?;
//! assert_eq!((y, before), (array![15.0, 30.0], array![10.0, 20.0]));
//! # Ok::<(), ndweave::Error>(())
//! ```
#![doc(alias = "BlasWrapper")]

use ndweave_core::dtype::{promote, working};
use ndweave_core::{DType, Kind, Native, Op, Scalar, same};
use ndweave_engine::{Write, common_dtype, fit};

use super::outer;
use crate::array::{Arg, NdArray, Operand, OwnedArg, SliceMut, Target};
use crate::error::{Result, ensure, named};
use crate::math::{multiplies_in, primitive};
use crate::vocabulary::Shape;

/// `c ← alpha a b + beta c` for matrices. Leading axes are a batch, as in
/// [`matmul`](NdArray::matmul). For a transposed factor, pass `a.t()`.
///
/// # Errors
///
/// Fails if a factor is below rank 2, if they cannot be multiplied, if `c` doesn't have their
/// product's shape, or if a dtype or a coefficient breaks the [module's rules](self).
///
/// ```
/// use ndweave::{array, linalg::blas};
///
/// let (a, mut c) = (array![[1.0, 2.0], [3.0, 4.0]], array![[1.0, 0.0], [0.0, 1.0]]);
/// blas::gemm(2.0, &a, a.t(), -1.0, &mut c)?;
/// assert_eq!(c, array![[9.0, 22.0], [22.0, 49.0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "mmuli")]
#[track_caller]
pub fn gemm(
    alpha: impl Operand,
    a: impl AsRef<NdArray>,
    b: impl AsRef<NdArray>,
    beta: impl Operand,
    c: &mut impl Target,
) -> Result<()> {
    c.write_with(|c| {
        named("gemm", || {
            let (a, b) = (a.as_ref(), b.as_ref());
            ensure!(
                a.ndim() >= 2 && b.ndim() >= 2,
                Shape,
                "{} and {} must both be matrices, or batches of them",
                a.shape(),
                b.shape()
            );
            add_product(alpha.arg(), [a, b], beta.arg(), c)
        })
    })
}

/// `y ← alpha a x + beta y` for a matrix `a` and vectors `x` and `y`.
///
/// # Errors
///
/// Fails unless the shapes are `(m,n)`, `(n)` and `(m)`, or if a dtype or a coefficient breaks the
/// [module's rules](self).
///
/// ```
/// use ndweave::{array, linalg::blas};
///
/// let mut y = array![f64::NAN, f64::NAN];
/// blas::gemv(2.0, array![[1.0, 2.0], [3.0, 4.0]], array![1.0, 1.0], 0.0, &mut y)?;
/// assert_eq!(y, array![6.0, 14.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[track_caller]
pub fn gemv(
    alpha: impl Operand,
    a: impl AsRef<NdArray>,
    x: impl AsRef<NdArray>,
    beta: impl Operand,
    y: &mut impl Target,
) -> Result<()> {
    y.write_with(|y| {
        named("gemv", || {
            let (a, x) = (a.as_ref(), x.as_ref());
            ensure!(
                a.ndim() == 2 && x.ndim() == 1,
                Shape,
                "{} and {} must be a matrix and a vector",
                a.shape(),
                x.shape()
            );
            add_product(alpha.arg(), [a, x], beta.arg(), y)
        })
    })
}

/// `a ← alpha x yᵀ + a` for vectors `x` and `y`. Neither is conjugated.
///
/// # Errors
///
/// Fails unless the shapes are `(m)`, `(n)` and `(m,n)`, or if a dtype or `alpha` breaks the
/// [module's rules](self).
///
/// ```
/// use ndweave::{array, linalg::blas};
///
/// let mut a = array![[1, 0], [0, 1]];
/// blas::ger(10, array![1, 2], array![3, 4], &mut a)?;
/// assert_eq!(a, array![[31, 40], [60, 81]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "geru")]
#[track_caller]
pub fn ger(
    alpha: impl Operand,
    x: impl AsRef<NdArray>,
    y: impl AsRef<NdArray>,
    a: &mut impl Target,
) -> Result<()> {
    a.write_with(|a| {
        named("ger", || {
            let dtype = arithmetic(&[x.as_ref(), y.as_ref()], a)?;
            axpy(alpha, outer(x.as_ref().cast(dtype), y.as_ref().cast(dtype))?, a)
        })
    })
}

/// `y ← alpha x + y` for arrays of one shape.
///
/// # Errors
///
/// Fails if the shapes differ, or if a dtype or `alpha` breaks the [module's rules](self).
///
/// ```
/// use ndweave::{array, linalg::blas};
///
/// let mut y = array![10.0, 20.0];
/// blas::axpy(0.5, array![2.0, 4.0], &mut y)?;
/// assert_eq!(y, array![11.0, 22.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("saxpy", "daxpy"))]
#[track_caller]
pub fn axpy(alpha: impl Operand, x: impl AsRef<NdArray>, y: &mut impl Target) -> Result<()> {
    y.write_with(|y| {
        named("axpy", || {
            check_target(x.as_ref().shape(), y)?;
            let alpha = coefficient("alpha", alpha.arg(), y, arithmetic(&[x.as_ref()], y)?)?;
            if alpha.is_zero() {
                return Ok(());
            }
            y.write(Write::Apply(Op::Add, OwnedArg::Array(scaled(&alpha, x)?)), &[])
        })
    })
}

/// `x ← alpha x`.
///
/// # Errors
///
/// Fails if `alpha` breaks the [module's rules](self).
///
/// ```
/// let mut x = ndweave::array![1.0, -2.0];
/// ndweave::linalg::blas::scal(3.0, &mut x)?;
/// assert_eq!(x, ndweave::array![3.0, -6.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[track_caller]
pub fn scal(alpha: impl Operand, x: &mut impl Target) -> Result<()> {
    x.write_with(|x| {
        named("scal", || {
            let alpha = coefficient("alpha", alpha.arg(), x, working(x.dtype()))?;
            x.assign(scaled(&alpha, x.value())?)
        })
    })
}

fn add_product(
    alpha: Arg<'_>,
    [a, b]: [&NdArray; 2],
    beta: Arg<'_>,
    c: &mut SliceMut<'_>,
) -> Result<()> {
    check_target(&a.product_shape(b)?, c)?;
    let dtype = arithmetic(&[a, b], c)?;
    let (alpha, beta) =
        (coefficient("alpha", alpha, c, dtype)?, coefficient("beta", beta, c, dtype)?);
    if alpha.is_zero() || a.size() == 0 || b.size() == 0 {
        return if beta.is_zero() { c.assign(false) } else { c.assign(scaled(&beta, c.value())?) };
    }
    // A GPU multiplies half floats as they are.
    let product = multiplies_in(c.context(), promote(c.dtype(), promote(a.dtype(), b.dtype())));
    if product == c.dtype()
        && Kind::of(dtype) >= Kind::Float
        && let (&Coefficient::Fixed(alpha), &Coefficient::Fixed(beta)) = (&alpha, &beta)
    {
        let [a, b] = a.factors(b, product)?;
        return c.write(Write::AddProduct([alpha, beta]), &[a.arg(), b.arg()]);
    }
    let mut sum = scaled(&alpha, a.cast(dtype).matmul(b.cast(dtype))?)?;
    if !beta.is_zero() {
        sum = sum.try_add(scaled(&beta, c.value())?)?;
    }
    c.assign(sum)
}

#[inline(always)]
fn check_target(shape: &Shape, target: &SliceMut<'_>) -> Result<()> {
    ensure!(
        same(target.dims(), shape),
        Shape,
        "the result has shape {shape}, but the array written to has {}: they must be the same, so `squeeze` or `reshape` one",
        target.shape()
    );
    Ok(())
}

/// The dtype in which to update `target` from `arrays`.
#[inline(always)]
fn arithmetic(arrays: &[&NdArray], target: &SliceMut<'_>) -> Result<DType> {
    arrays.iter().try_for_each(|array| target.context().shared_with(array.context()).map(drop))?;
    let dtype = arrays.iter().map(|array| array.dtype()).fold(target.dtype(), promote);
    check_kind(dtype, target)?;
    Ok(working(dtype))
}

#[inline(always)]
fn check_kind(result: DType, target: &SliceMut<'_>) -> Result<()> {
    let dtype = target.dtype();
    ensure!(
        Kind::of(result) <= Kind::of(dtype),
        DType,
        "the result is {result}, which an array of {dtype} cannot hold: cast it first"
    );
    Ok(())
}

/// What a term is multiplied by.
enum Coefficient {
    Fixed(Scalar),
    /// An array of rank 0 that is being differentiated. It has a gradient even where it is zero.
    Traced(NdArray),
}

impl Coefficient {
    #[inline(always)]
    fn is_zero(&self) -> bool {
        matches!(self, Coefficient::Fixed(scalar) if !bool::from_number(scalar.number()))
    }
}

/// The coefficient `value` in `dtype`, if it may scale a term of `target`.
#[inline(always)]
fn coefficient(
    name: &str,
    value: Arg<'_>,
    target: &SliceMut<'_>,
    dtype: DType,
) -> Result<Coefficient> {
    check_kind(common_dtype(&[target.like(), value]), target)?;
    let number = match value {
        Arg::Number(number, _) => number,
        Arg::Array(array) => {
            let shape = array.shape();
            ensure!(shape.rank() == 0, Shape, "{name} must be one number, but has shape {shape}");
            target.context().shared_with(array.context())?;
            if array.is_traced() {
                return Ok(Coefficient::Traced(array.cast(dtype)));
            }
            array.only_number()?
        }
    };
    fit(number, dtype).map(Coefficient::Fixed)
}

/// `coefficient * x`, in the coefficient's dtype.
#[inline(always)]
fn scaled(coefficient: &Coefficient, x: impl AsRef<NdArray>) -> Result<NdArray> {
    let coefficient = match coefficient {
        Coefficient::Fixed(scalar) => scalar,
        Coefficient::Traced(array) => return array.try_mul(x.as_ref()),
    };
    let (x, dtype) = (x.as_ref(), coefficient.dtype());
    let times =
        |x: &NdArray| primitive(Op::Multiply, &[x.arg(), Arg::Number(coefficient.number(), dtype)]);
    if x.dtype() == dtype { times(x) } else { times(&x.cast(dtype)) }
}
