//! The door that every operation passes through.

use std::ops::Range;

use ndweave_core::fft::Transform;
use ndweave_core::kernel::{Direction, Distribution, Query, Slide};
use ndweave_core::{AxisSet, DType, Layout, Op, Reduction};
use ndweave_cpu::random::Stream;
use smallvec::SmallVec;

use crate::backend::Kernel;
use crate::context::Context;
use crate::error::Result;
use crate::operations::{self as run, Closure, Selection, Update};
use crate::shape::Shape;
use crate::value::{Arg, AsValue, Header, Value};

/// An operation that is not composed of others.
///
/// Unless it says otherwise, it takes one array and gives one. A *lane* is the elements along the axes
/// that it works on. The first three may be deferred, and so may a large `Concat`, `Pad`, `Reduce`, `MatMul` or
/// `Gather`. The rest run at their call.
#[derive(Clone)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Primitive<'a> {
    /// An element-wise operation on arrays and numbers, whose shapes and dtypes it checks.
    Map(Op),
    /// Converts each element.
    Cast(DType),
    /// The elements that this window shows. It copies only if strides cannot express them.
    View(&'a Layout),
    /// The same elements in row-major order, copied only if need be.
    Compact,
    /// A number or an array, broadcast and converted into new row-major memory.
    Fill(Header),
    /// Arbitrary, valid elements, from no input.
    Empty(Header),
    /// A vector of the `I64`s from 0 on, from no input.
    Iota { len: usize, context: Context },
    /// Joins arrays along `axis`. They have the `result`'s other lengths, give or take axes of length 1.
    Concat { result: Header, axis: usize },
    /// Puts an array at the index `before` in the `result`, and a number or one element all around it.
    Pad { result: Header, before: &'a [usize] },
    /// The same elements on another device.
    Transfer(Context),
    /// Converts to `operand`, and folds lanes that are not empty. It may `keep` the `axes` at length 1.
    Reduce { reduction: Reduction, axes: AxisSet, keep: bool, operand: DType },
    /// The running sum, product, maximum or minimum along `axis`, as `dtype`.
    Scan { reduction: Reduction, axis: usize, dtype: DType },
    /// Converts to `operand`, transforms each lane along `axis`, and multiplies by `scale`.
    Fft { axis: usize, transform: Transform, scale: f64, operand: DType },
    /// The product of two arrays of one dtype that their device multiplies in, neither of them empty.
    MatMul,
    /// A sparse matrix, or its transpose, times a vector or a matrix that has some columns, for a result with so many
    /// `rows`. It takes the values, indices and pointers of a matrix that is compressed by rows, and then the dense one.
    SparseTimesDense { rows: usize, is_transposed: bool },
    /// The product of two sparse matrices, of which the second has so many `columns`. It gives three arrays.
    SparseTimesSparse { columns: usize },
    /// Orders entries by their rows and columns, which are not empty. It gives the column and the old position of each
    /// in turn, and the pointers to so many `rows` of those pairs.
    SortEntries { rows: usize },
    /// The `wanted` ranges of the full convolution of two arrays, which have this `shape`.
    Convolve { wanted: &'a [Option<Range<usize>>], shape: &'a Shape },
    /// Correlates images with filters, for a result of this `shape`.
    Conv2d { slides: [Slide; 2], shape: &'a Shape },
    /// Reads the first array at the indices in the others.
    Gather(&'a Selection),
    /// The elements of an array for which a mask of its shape is true.
    Compress,
    /// The positions at which a mask is true, in row-major order.
    NonZero,
    /// Sorts along the last axis of an array that is not empty.
    Sort(Direction),
    /// The positions of the first `count` elements that `Sort` would give. `count` is not 0.
    ArgSort { direction: Direction, count: usize },
    /// For each `lane` consecutive elements, a row of those that sorting would put at `ranks`.
    Select { lane: usize, ranks: &'a [i64] },
    /// Looks up each element of the second array in the first, which ascends. Neither is empty.
    Search(Query),
    /// Factorises matrices, perhaps with right-hand sides. It gives three arrays.
    #[cfg(feature = "linalg")]
    Factor(run::Factorisation<'a>),
    /// Draws from a distribution, given its two parameters in the dtypes that it wants.
    Random { result: Header, stream: Stream, distribution: Distribution },
    /// Calls a function of the user's on each element of one or two arrays.
    Custom { closure: Closure<'a>, shape: &'a Shape },
}

/// Applies `primitive` to `inputs`, and gives its `N` results.
///
/// Callers name the primitive, so once this is inlined only its own arm is left.
#[inline(always)]
pub fn call<A: AsValue, const N: usize>(
    primitive: Primitive<'_>,
    inputs: &[Arg<'_, A>],
) -> Result<[Value; N]> {
    use Primitive::*;

    inputs.iter().filter_map(|input| input.array()).for_each(Value::note_read);
    let array = |k: usize| inputs[k].array().expect("this input is an array");
    let result = match primitive {
        Map(op) => run::map(op, inputs),
        Cast(dtype) => Ok(run::cast(array(0), dtype)),
        View(window) => run::view(array(0), window),
        Compact => run::compact(array(0)),
        Fill(result) => run::fill(result, inputs[0].plain()),
        Empty(result) => run::empty(result),
        Iota { len, context } => run::iota(len, context),
        Concat { result, axis } => run::concat(result, axis, inputs),
        Pad { result, before } => run::pad(result, before, array(0), inputs[1].plain()),
        Transfer(context) => run::transfer(array(0), context),
        Reduce { reduction, axes, keep, operand } => {
            run::reduce(array(0), operand, reduction, axes, keep)
        }
        Scan { reduction, axis, dtype } => {
            let operand = (array(0), Reduction::Sum.operand(array(0).dtype));
            run::along_lanes(
                Kernel::Scan { reduction, axis, dtype },
                operand,
                &array(0).shape,
                dtype,
            )
        }
        Fft { axis, transform, scale, operand } => {
            run::fft(array(0), operand, axis, transform, scale)
        }
        MatMul => run::matmul(array(0), array(1)),
        SparseTimesDense { rows, is_transposed } => {
            run::sparse_times_dense(rows, is_transposed, &plain(inputs))
        }
        SparseTimesSparse { columns } => {
            return run::as_vectors(Kernel::SparseTimesSparse { columns }, &plain(inputs));
        }
        SortEntries { rows } => {
            return run::as_vectors(Kernel::SortEntries { rows }, &plain(inputs));
        }
        Convolve { wanted, shape } => {
            run::on_pair(Kernel::Convolve(wanted), [array(0), array(1)], shape)
        }
        Conv2d { slides, shape } => {
            run::on_pair(Kernel::Conv2d(slides), [array(0), array(1)], shape)
        }
        Gather(selection) => run::gather(array(0), selection, &plain(&inputs[1..])),
        Compress => run::compress(array(0), array(1)),
        NonZero => run::nonzero(array(0)),
        Sort(direction) => run::sort(array(0), direction),
        ArgSort { direction, count } => run::argsort(array(0), direction, count),
        Select { lane, ranks } => run::select(array(0), lane, ranks),
        Search(query) => run::search(array(0), array(1), query),
        #[cfg(feature = "linalg")]
        Factor(factorisation) => return run::factor(factorisation, &plain(inputs)).map(results),
        Random { result, stream, distribution } => {
            run::random(result, stream, distribution, &plain(inputs))
        }
        Custom { closure, shape } => run::custom(closure, shape, &plain(inputs)),
    };
    result.map(|value| results([value]))
}

/// Replaces the target of `update` by a value that differs in some elements.
#[inline(always)]
pub fn update<A: AsValue>(update: Update<'_>, inputs: &[Arg<'_, A>]) -> Result<()> {
    if inputs.is_empty() {
        return run::update(update, &[]);
    }
    inputs.iter().filter_map(|input| input.array()).for_each(Value::note_read);
    run::update(update, &plain(inputs))
}

fn plain<'a, A: AsValue>(inputs: &[Arg<'a, A>]) -> SmallVec<[Arg<'a>; 2]> {
    inputs.iter().map(Arg::plain).collect()
}

#[inline(always)]
fn results<const M: usize, const N: usize>(values: [Value; M]) -> [Value; N] {
    assert!(M == N, "the primitive has another number of results");
    let mut values = values.into_iter();
    std::array::from_fn(|_| values.next().expect("there are as many"))
}
