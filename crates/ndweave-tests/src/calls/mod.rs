//! Every operation by name, taking its arguments from a source: a golden file, or a fuzzer.

#[macro_use]
mod macros;

mod arrays;
mod fourier;
mod layers;
mod learn;
mod linalg;
mod numerics;
mod products;

use ndweave::{
    Axes, Complex, DType, Element, Histogram, Index, Integer, NdArray, Result, Shape, TopK, Unique,
};

/// An array, or a weak number of each type.
pub enum Operand {
    Array(NdArray),
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Complex(Complex<f64>),
}

/// Gives a call its arguments in order, with axes and indices of type `I`.
pub trait Source<I: Integer + Element> {
    fn array(&mut self) -> NdArray;
    /// All the arguments that are left.
    fn arrays(&mut self) -> Vec<NdArray>;
    fn operand(&mut self) -> Operand;
    fn indices(&mut self) -> NdArray;
    fn int(&mut self) -> I;
    fn ints(&mut self) -> Vec<I>;
    fn count(&mut self) -> usize;
    fn shape(&mut self) -> Shape;
    fn axes(&mut self) -> Axes;
    fn index(&mut self) -> Index;
    fn float(&mut self) -> f64;
    fn dtype(&mut self) -> DType;
    /// Subscripts for `einsum`, and the arrays that they describe.
    fn subscripts(&mut self) -> (String, Vec<NdArray>);
    /// Whether an option is `word`.
    fn is(&mut self, word: &str) -> bool;
}

pub type Call<I> = fn(&mut dyn Source<I>) -> Result<Vec<NdArray>>;

/// Every call, with its name.
pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    [
        arrays::table(),
        fourier::table(),
        layers::table(),
        learn::table(),
        linalg::table(),
        numerics::table(),
        products::table(),
    ]
    .concat()
}

/// Whatever an operation returns.
pub trait Outcome {
    fn arrays(self) -> Result<Vec<NdArray>>;
}

macro_rules! outcomes {
    ($($T:ty, |$this:ident| $arrays:expr;)*) => {$(
        impl Outcome for $T {
            fn arrays(self) -> Result<Vec<NdArray>> {
                let $this = self;
                Ok($arrays)
            }
        }
    )*};
}

outcomes! {
    NdArray, |array| vec![array];
    Vec<NdArray>, |arrays| arrays;
    bool, |flag| vec![ndweave::scalar(flag)];
    Complex<f64>, |number| vec![ndweave::scalar(number)];
    Histogram, |histogram| vec![histogram.counts, histogram.edges];
    TopK, |top| vec![top.values, top.indices];
    Unique, |all| vec![all.values, all.indices, all.inverse_indices, all.counts];
}

impl<T: Outcome> Outcome for Result<T> {
    fn arrays(self) -> Result<Vec<NdArray>> {
        self?.arrays()
    }
}

/// The array after `write`, which must change nothing if it fails.
fn written(mut array: NdArray, write: impl FnOnce(&mut NdArray) -> Result<()>) -> Result<NdArray> {
    let state = |array: &NdArray| {
        let values = (array.size() <= 4096).then(|| array.to_vec::<Complex<f64>>());
        format!("{} {} {values:?}", array.dtype(), array.shape())
    };
    let before = state(&array);
    write(&mut array).inspect_err(|error| assert_eq!(state(&array), before, "after {error}"))?;
    Ok(array)
}
