//! The calls of products.

use ndweave::linalg::{self, SummedAxes, blas};
use ndweave::{self as nd, Element, Integer, NdArray};

use super::{Call, Source, written};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    calls! { |s|
        einsum => { let (subscripts, arrays) = s.subscripts(); nd::einsum(&subscripts, arrays) };
        trace => linalg::trace(s.array(), s.int());
        outer => { let [a, b] = given_or(s, [&[2], &[3]]); linalg::outer(a, b) };
        vecdot => linalg::vecdot(s.array(), s.array(), s.int());
        cross => { let [a, b] = given_or(s, [&[3, 3], &[3]]); linalg::cross(a, b, s.int()) };
        kron => linalg::kron(s.array(), s.array());
        tensordot => linalg::tensordot(s.array(), s.array(), if s.is("count") {
            SummedAxes::from(s.count())
        } else {
            SummedAxes::from((s.axes(), s.axes()))
        });
        gemm => {
            let [a, b, c] = given_or(s, [&[2, 3], &[3, 4], &[2, 4]]);
            written(c, |c| with!(s, alpha => with_real!(s, beta => blas::gemm(alpha, a, b, beta, c))))
        };
        gemv => {
            let [a, x, y] = given_or(s, [&[2, 3], &[3], &[2]]);
            written(y, |y| with!(s, alpha => with_real!(s, beta => blas::gemv(alpha, a, x, beta, y))))
        };
        ger => {
            let [x, y, a] = given_or(s, [&[2], &[3], &[2, 3]]);
            written(a, |a| with!(s, alpha => blas::ger(alpha, x, y, a)))
        };
        axpy => {
            let [x, y] = given_or(s, [&[3], &[3]]);
            written(y, |y| with!(s, alpha => blas::axpy(alpha, x, y)))
        };
        scal => written(s.array(), |x| with!(s, alpha => blas::scal(alpha, x)));
    }
}

/// The next arrays, or else some of `shapes`, since a fuzzer's seldom fit together.
fn given_or<I: Integer + Element, const N: usize>(
    source: &mut dyn Source<I>,
    shapes: [&[usize]; N],
) -> [NdArray; N] {
    let dtype = (!source.is("given")).then(|| source.dtype());
    shapes
        .map(|shape| dtype.map_or_else(|| source.array(), |dtype| nd::ones(shape, dtype).unwrap()))
}
