//! Sums of products over labelled axes.

mod labels;
mod order;
mod subscripts;
mod term;

use ndweave_core::dtype::{promote, working};

pub(crate) use self::labels::Label;
use self::labels::{Labels, Lengths};
use self::term::Term;
use crate::array::{NdArray, zeros};
use crate::error::{Result, named};
use crate::vocabulary::Shape;
use ndweave_engine::common_context;

/// A sum of products in Einstein's notation, as NumPy writes it.
///
/// `subscripts` has a letter for each axis of each array, with commas between the arrays, then `->`
/// and the letters of the result's axes. The other letters are summed over.
///
/// - Without `->`, the result has the letters that appear once, in the order `A` to `Z`, `a` to `z`.
/// - A letter that is repeated within one array takes its diagonal.
/// - `...` stands for the axes without a letter. They broadcast, and lead the result without `->`.
/// - An axis of length 1 stretches to the length that its letter has in the other arrays.
/// - Spaces are ignored.
///
/// The dtypes promote, and the sums are in that dtype: integers wrap, and `Bool` gives whether any
/// product is true. Half floats accumulate in `f32`. A sum over no elements is 0.
///
/// The arrays are multiplied two at a time, in an order that keeps the work low.
///
/// # Errors
///
/// Fails if `subscripts` is malformed or doesn't suit the arrays' number and ranks, or if a letter
/// has two lengths.
///
/// ```
/// use ndweave::{array, einsum, scalar};
///
/// let (a, x) = (array![[1, 2], [3, 4]], array![1, -1]);
/// assert_eq!(einsum("ij,jk->ik", [&a, &a])?, array![[7, 10], [15, 22]]);
/// assert_eq!(einsum("...j,...j", [&a, &x])?, array![-1, -1]);
/// assert_eq!(einsum("i,ij,j", [&x, &a, &a.row(0)?])?, scalar(-6));
/// assert_eq!(einsum("ii->i", [&a])?, array![1, 4]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "bilinearProducts")]
pub fn einsum(
    subscripts: &str,
    arrays: impl IntoIterator<Item: AsRef<NdArray>>,
) -> Result<NdArray> {
    fn body(subscripts: &str, arrays: &[NdArray]) -> Result<NdArray> {
        let (inputs, output) = subscripts::resolve(subscripts, arrays)?;
        contract(arrays, &inputs, &output)
    }
    let arrays: Vec<_> = arrays.into_iter().map(|array| array.as_ref().clone()).collect();
    named("einsum", || body(subscripts, &arrays))
}

/// The product of one or more `arrays`, whose axes have the labels in `inputs`, summed over the
/// labels that `output` lacks. The axes with one label are of one length, or of length 1.
pub(crate) fn contract(
    arrays: &[NdArray],
    inputs: &[Vec<Label>],
    output: &[Label],
) -> Result<NdArray> {
    let dtype = arrays.iter().map(NdArray::dtype).fold(arrays[0].dtype(), promote);
    let lengths = Lengths::of(arrays, inputs);
    let shape = output.iter().map(|&label| lengths[label]).collect::<Shape>().checked()?;
    let context = common_context(&arrays.iter().map(NdArray::arg).collect::<Vec<_>>())?;
    if arrays.iter().any(|array| array.size() == 0) {
        return zeros(shape, (dtype, context));
    }

    let term = |(array, labels): (&NdArray, &Vec<Label>)| {
        Term::new(array, labels).map(|term| term.cast(working(dtype)))
    };
    let terms = arrays.iter().zip(inputs).map(term).collect::<Result<Vec<_>>>()?;
    // A label that only one term has, and that the result lacks, is summed before any product.
    let wanted: Labels = output.iter().copied().collect();
    let needed = wanted | Labels::shared(terms.iter().map(Term::labels));
    let terms = terms.into_iter().map(|term| term.sum_to(needed)).collect::<Result<Vec<_>>>()?;

    let steps = order::plan(&terms.iter().map(Term::labels).collect::<Vec<_>>(), wanted, &lengths);
    let mut terms: Vec<_> = terms.into_iter().map(Some).collect();
    for order::Step { pair, kept } in steps {
        let [a, b] = pair.map(|number| terms[number].take().expect("a term is used once"));
        terms.push(Some(a.times(b, kept, output.last().copied())?));
    }
    let result = terms.pop().flatten().expect("the last term is never used");
    Ok(result.aligned(output).cast(dtype))
}
