//! Products against naive loops.
//!
//! Most elements are small whole numbers, whose sums are exact in any order, so that results can be
//! compared for equality. Rounding has a test of its own.

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::linalg::{self, blas};
use ndweave::{self as nd, ErrorKind, NdArray, Order, Result, array, einsum, runtime, s};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, DTYPES, Naive, Value, epsilon, indices, is_exact};
use ndweave_tests::turn::{for_each_seed, turn};

/// Whole numbers from -2 to 2, in a random layout.
fn whole(rng: &mut Rng, shape: &[usize], dtype: DType) -> (NdArray, Naive) {
    let mut number = || f64::from(rng.i8(-2..=2));
    let naive = Naive::from_fn(shape, dtype, |_| Value::Float(C::new(number(), number())));
    (random::layout(rng, &naive), naive)
}

/// Numbers between 0 and 1, whose products round.
fn fractions(shape: &[usize], dtype: DType) -> NdArray {
    let mut rng = Rng::with_seed(shape.iter().sum::<usize>() as u64);
    NdArray::from_fn(shape, |_| rng.f64()).unwrap().cast(dtype).copy()
}

/// The product of two matrices, from their elements in row-major order.
fn triple_loop<T: Copy>(a: &[T], b: &[T], k: usize, zero: T, add: fn(T, T, T) -> T) -> Vec<T> {
    let n = b.len() / k;
    let dot = |row: &[T], j| (0..k).fold(zero, |sum, p| add(sum, row[p], b[p * n + j]));
    a.chunks(k).flat_map(|row| (0..n).map(move |j| dot(row, j))).collect()
}

fn complex_product(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    let ([m, k], [_, n]) = (a.dims()?, b.dims()?);
    let product = triple_loop(&a.to_vec()?, &b.to_vec()?, k, C::ZERO, |sum, x, y| sum + x * y);
    NdArray::from_vec(product, [m, n])
}

/// `[m, k, n]` for each way in which the kernel cuts a product up.
const CUTS: [[usize; 3]; 12] = [
    [3, 5, 2],
    [33, 17, 50],
    [150, 70, 131],
    [331, 531, 325],
    [400, 1, 300],
    [700, 301, 1],
    [1, 301, 700],
    [1, 100_003, 1],
    [3, 40_001, 1],
    [1, 30_001, 5],
    [9, 9001, 20],
    [20_000, 5, 1],
];

#[test]
fn matmul_and_gemm_agree_with_a_triple_loop_however_they_are_cut() {
    for_each_seed(48, |seed, rng| {
        runtime::set_num_threads(rng.usize(1..4)).unwrap();
        let [m, k, n] = CUTS[seed as usize / 4];
        let dtype = [F32, F64, C64, C128][seed as usize % 4];
        let [a, b, mut c] = [[m, k], [k, n], [m, n]].map(|shape| whole(rng, &shape, dtype).0);
        let product = complex_product(&a, &b).unwrap();
        assert!(a.matmul(&b).unwrap() == product, "seed {seed}");

        let (alpha, beta) = (pick(rng, &[1.0, -0.5]), pick(rng, &[0.0, 1.0, 3.0]));
        let expected = (product * alpha + &c * beta).copy();
        if beta == 0.0 {
            c *= f64::NAN;
        }
        blas::gemm(alpha, &a, &b, beta, &mut c).unwrap();
        assert!(c == expected, "seed {seed}");
    });
}

#[test]
fn large_real_products_are_right_in_each_order_at_each_level() -> Result<()> {
    let (_turn, rng) = (turn(), &mut Rng::with_seed(0));
    let [a, b] = [[331, 531], [531, 325]].map(|shape| whole(rng, &shape, F64).1.array());
    let product = complex_product(&a, &b)?.real().copy();
    for case in 0..16 {
        runtime::set_simd_level(runtime::simd_levels()[case / 8 % runtime::simd_levels().len()])?;
        let arrange = |x: &NdArray, bit: usize| {
            let order = if case >> bit & 1 == 0 { Order::C } else { Order::F };
            x.cast([F32, F64][case.count_ones() as usize % 2]).to_order(order)
        };
        let (a, b, mut out) =
            (arrange(&a, 0)?, arrange(&b, 1)?, arrange(&(&product * f64::NAN), 2)?);
        blas::gemm(2, &a, &b, 0, &mut out)?;
        blas::gemm(-1, &a, &b, 3, &mut out)?;
        assert!(out == &product * 5, "case {case}");
    }
    Ok(())
}

#[test]
fn gemm_is_right_around_the_edges_of_tiles() {
    for_each_seed(600, |seed, rng| {
        let dtype = pick(rng, &[F32, F64]);
        let [m, n] =
            [(); 2].map(|()| pick(rng, &[2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 17, 24, 35, 140]));
        let k = pick(rng, &[1, 3, 8, 31, 64, 256, 270]);
        let [a, b, mut c] = [[m, k], [k, n], [m, n]].map(|shape| whole(rng, &shape, dtype).0);
        let product = complex_product(&a, &b).unwrap();
        assert!(a.matmul(&b).unwrap() == product, "seed {seed}");
        let expected = (product * -2 + &c * 3).copy();
        blas::gemm(-2, &a, &b, 3, &mut c).unwrap();
        assert!(c == expected, "seed {seed}");
    });
}

#[test]
fn gemv_is_right_around_the_edges_of_vectors() {
    for_each_seed(400, |seed, rng| {
        let dtype = pick(rng, &[F32, F64]);
        let [m, k] = [(); 2].map(|()| pick(rng, &[1, 2, 5, 15, 16, 17, 33, 64, 71, 135]));
        let [a, x, mut y] = [&[m, k][..], &[k], &[m]].map(|shape| whole(rng, shape, dtype).0);
        let product = complex_product(&a, &x.expand_dims(1).unwrap()).unwrap().ravel();
        assert_eq!(x.matmul(a.t()).unwrap(), product, "seed {seed}");
        let beta = pick(rng, &[0.0, 1.0, 3.0]);
        let expected = (product * -2 + &y * beta).copy();
        if beta == 0.0 {
            y.set(.., f64::NAN).unwrap();
        }
        blas::gemv(-2, &a, &x, beta, &mut y).unwrap();
        assert_eq!(y, expected, "seed {seed}");
    });
}

#[test]
fn gemm_writes_each_matrix_of_a_batch_in_any_layout() {
    for_each_seed(200, |seed, rng| {
        let dtype = pick(rng, &[F32, F64, C64, C128, F16, I32]);
        let batch: Vec<_> = (0..rng.usize(..3)).map(|_| rng.usize(1..4)).collect();
        let [m, k, n] = match seed % 20 {
            0 => [2, 20_000, 3],
            _ => [(); 3].map(|()| pick(rng, &[1, 1, 2, 7, 16, 25])),
        };
        let dtype = if k > 25 { F64 } else { dtype };
        let shapes = [(batch.clone(), [m, k]), (random::narrower(rng, &batch), [k, n])];
        let [a, b] =
            shapes.map(|(batch, sides)| whole(rng, &[&batch[..], &sides].concat(), dtype).0);
        let (mut c, before) = whole(rng, &[&batch[..], &[m, n]].concat(), dtype);
        blas::gemm(2, &a, &b, -1, &mut c).unwrap();
        let terms = a.expand_dims(-1).unwrap() * b.expand_dims(-3).unwrap();
        assert_eq!(c, terms.sum(-2).unwrap() * 2 - before.array(), "seed {seed}");
    });
}

#[test]
fn rounding_is_bounded_and_ignores_the_thread_count() -> Result<()> {
    let _turn = turn();
    for ([m, k, n], dtype) in CUTS.into_iter().zip([F32, F64].into_iter().cycle()) {
        let (a, b) = (fractions(&[m, k], dtype), fractions(&[k, n], dtype));
        runtime::set_num_threads(1)?;
        let alone = a.matmul(&b)?;
        let bound = k as f64 * epsilon(dtype);
        assert!(alone.cast(F64).allclose(complex_product(&a, &b)?.real(), bound, 0.0)?);
        for threads in [2, 5] {
            runtime::set_num_threads(threads)?;
            assert!(a.matmul(&b)? == alone, "{m} by {k} by {n} on {threads} threads");
        }
    }
    Ok(())
}

#[test]
fn integer_products_are_exact_until_they_wrap() {
    let dtypes: Vec<_> = DTYPES.into_iter().filter(|&dtype| is_exact(dtype)).collect();
    for_each_seed(300, |seed, rng| {
        let dtype = pick(rng, &dtypes);
        let [m, k, n] =
            pick(rng, &[[20, 32, 21], [17, 64, 9], [9, 257, 8], [40, 90, 1], [2, 3, 4]]);
        let [a, b] = [[m, k], [k, n]].map(|shape| {
            // Numbers of one sign and size make the largest sums that their bits allow.
            let (bits, kind) = (rng.u32(..64).min(rng.u32(..90)), rng.u8(..4));
            let naive = Naive::from_fn(&shape, dtype, |_| match kind {
                _ if dtype == Bool => Value::Int((rng.usize(..k.isqrt()) == 0).into()),
                0 => Value::Int((1 << bits) - 1 - rng.i128(0..2)),
                1 => Value::Int(rng.i128(0..2) - (1 << bits)),
                _ => Value::Int(rng.i128(-1 << bits..1 << bits)),
            });
            random::layout(rng, &naive)
        });
        let [x, y] = [&a, &b].map(|x| x.to_vec::<i64>().unwrap());
        let sums = triple_loop(&x, &y, k, 0, |sum, x, y| sum.wrapping_add(x.wrapping_mul(y)));
        let expected =
            Naive::from_fn(&[m, n], dtype, |at| Value::Int(sums[at[0] * n + at[1]].into()));
        expected.assert_is(&a.matmul(&b).unwrap(), &seed);
    });
}

#[test]
fn half_floats_are_rounded_once() -> Result<()> {
    // Neither the first product of two nor any running total fits `F16`.
    let (large, small) = (nd::full([4, 4], 512, F16)?, nd::full([4, 4], 2f64.powi(-12), F16)?);
    assert_eq!(einsum("ij,jk,kl->", [&large, &large, &small])?.item::<f64>()?, 16384.0);
    assert_eq!(
        linalg::cross(array![512, 512, 1].cast(F16), array![512, 513, 1].cast(F16), 0)?,
        array![-1, 0, 512]
    );
    let mut c = nd::zeros([4, 4], F16)?;
    blas::gemm(2f64.powi(-10), &large, &large, 0, &mut c)?;
    assert_eq!(c, nd::full([4, 4], 1024, F16)?);
    Ok(())
}

#[test]
fn einsum_agrees_with_one_loop_over_every_letter() {
    const LETTERS: [char; 5] = ['a', 'Z', 'k', 'B', 'c'];
    for_each_seed(600, |seed, rng| {
        let dtype = pick(rng, &[F64, F64, C128, I64, I8]);
        let mut lengths = [(); 5].map(|()| pick(rng, &[1, 2, 2, 3, 3, 4]));
        lengths[0] = pick(rng, &[2, 5, 17]);
        let count = pick(rng, &[1, 2, 2, 2, 2, 3, 3, 4, 6, 11]);
        let operands: Vec<_> = (0..count)
            .map(|_| {
                let mut labels = random::axes(rng, 5);
                if !labels.is_empty() && rng.u8(..6) == 0 {
                    labels.insert(rng.usize(..=labels.len()), pick(rng, &labels));
                }
                let stretched = rng.usize(..20);
                let len = |&label: &usize| if label == stretched { 1 } else { lengths[label] };
                let (array, naive) = whole(rng, &labels.iter().map(len).collect::<Vec<_>>(), dtype);
                (labels, array, naive)
            })
            .collect();
        let lengths_of = |label| {
            let axes =
                operands.iter().flat_map(|(labels, array, _)| labels.iter().zip(array.shape()));
            axes.filter(move |&(&own, _)| own == label).map(|(_, &len)| len)
        };
        let mut output = random::axes(rng, 5);
        output.retain(|&label| lengths_of(label).next().is_some());
        let lengths: Vec<_> = (0..5).map(|label| lengths_of(label).max().unwrap_or(1)).collect();

        let of =
            |labels: &[usize], all: &[usize]| labels.iter().map(|&l| all[l]).collect::<Vec<_>>();
        let shape = of(&output, &lengths);
        let mut sums = vec![C::ZERO; shape.iter().product()];
        for index in indices(&lengths) {
            let factors = operands.iter().map(|(labels, _, x)| x.at(&of(labels, &index)).complex());
            let position = output.iter().fold(0, |at, &label| at * lengths[label] + index[label]);
            sums[position] += factors.product::<C>();
        }
        let sums = NdArray::from_vec(sums, shape).unwrap();
        let expected = if is_exact(dtype) { sums.cast(I64).cast(dtype) } else { sums };

        let word =
            |labels: &[usize]| labels.iter().map(|&label| LETTERS[label]).collect::<String>();
        let words: Vec<_> = operands.iter().map(|(labels, ..)| word(labels)).collect();
        let text = format!("{}->{}", words.join(","), word(&output));
        let found = einsum(&text, operands.iter().map(|(_, array, _)| array)).unwrap();
        assert_eq!((found.dtype(), found), (dtype, expected), "seed {seed}: {text}");
    });
}

#[test]
fn einsum_copies_nothing_that_strides_can_describe() -> Result<()> {
    let _turn = turn();
    let cases: [(&str, [&[usize]; 2]); 8] = [
        ("ij,kj->ki", [&[40, 50], &[60, 50]]),
        ("bij,jk->bik", [&[3, 40, 50], &[50, 60]]),
        ("bchw,dc->bdhw", [&[3, 20, 8, 9], &[30, 20]]),
        ("bqhd,bkhd->bhqk", [&[2, 30, 3, 16], &[2, 40, 3, 16]]),
        ("ijk,jkl->il", [&[30, 8, 9], &[8, 9, 40]]),
        ("ij,ij->i", [&[300, 400], &[300, 400]]),
        ("ij,ji->", [&[300, 400], &[400, 300]]),
        ("iij,jk->ik", [&[30, 30, 50], &[50, 40]]),
    ];
    for (text, shapes) in cases {
        let arrays = shapes.map(|shape| fractions(shape, F32));
        let (result, profile) = runtime::profile(|| {
            let result = einsum(text, &arrays)?;
            result.eval().map(|()| result)
        });
        assert_eq!(
            (profile.kernels(), profile.bytes_allocated()),
            (1, 4 * result?.size()),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn einsum_takes_any_number_of_arrays_in_a_sensible_order() -> Result<()> {
    let _turn = turn();
    let (a, x) = (nd::eye(300, F64)?.copy(), fractions(&[300], F64));
    let (result, profile) = runtime::profile(|| einsum("ij,kl,jk,l", [&a, &a, &a, &x]));
    assert_eq!((result?, profile.bytes_allocated()), (x, 3 * 300 * 8));

    // A shuffled ring of 52 matrices. Taken as given, it would need arrays of 2²⁶ elements or so.
    let letters: Vec<_> = ('a'..='z').chain('A'..='Z').collect();
    let mut links: Vec<_> =
        (0..52).map(|k| format!("{}{}", letters[k], letters[(k + 1) % 52])).collect();
    Rng::with_seed(0).shuffle(&mut links);
    let fibonacci = array![[1i64, 1], [1, 0]];
    let lucas = (0..52).fold((2i64, 1), |(a, b), _| (b, a + b)).0;
    let (trace, profile) = runtime::profile(|| einsum(&links.join(","), vec![&fibonacci; 52]));
    assert_eq!(trace?, nd::scalar(lucas));
    assert!(profile.bytes_allocated() < 52 * 1024, "{profile}");

    let signs = array![1, -1, 0];
    assert_eq!(einsum(&(["i"; 1001].join(",") + "->i"), vec![&signs; 1001])?, signs);
    Ok(())
}

#[test]
fn einsum_says_where_and_why_it_fails() {
    let a = nd::ones([2, 3], F32).unwrap();
    for (text, kind, message) in [
        (
            "ij,j?",
            ErrorKind::Value,
            r#"unexpected "?" at position 4 of "ij,j?": expected a letter"#,
        ),
        ("ié,ij", ErrorKind::Value, r#"unexpected "é" at position 1"#),
        ("..j,ij", ErrorKind::Value, r#"unexpected "." at position 0"#),
        (
            "...j...,ij",
            ErrorKind::Value,
            "position 4 of \"...j...,ij\": an array can have only one",
        ),
        ("ij,ij->k", ErrorKind::Value, "position 7 of \"ij,ij->k\": the result can have only"),
        ("ij,ij->ii", ErrorKind::Value, "position 8 of \"ij,ij->ii\": the result cannot repeat"),
        ("ij,ij->i,j", ErrorKind::Value, "position 8 of \"ij,ij->i,j\": there can be only one"),
        ("ij", ErrorKind::Value, "the number of arrays must be 1 for \"ij\", not 2"),
        ("ij,i", ErrorKind::Shape, "array 1 has shape (2,3), but \"ij,i\" needs its rank to be 1"),
        (
            "ij,jk",
            ErrorKind::Shape,
            "`j` has length 3 in array 0, of shape (2,3), but 2 in a later",
        ),
        ("ij,kk", ErrorKind::Shape, "`k` is repeated for array 1, of shape (2,3)"),
        ("...j,ij->j", ErrorKind::Shape, "needs a `...` too"),
    ] {
        let error = einsum(text, [&a, &a]).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
    }
}

#[test]
fn the_greatest_rank_is_no_obstacle() -> Result<()> {
    let a = array![[1, 2], [3, 4]];
    let deep = |x: NdArray| x.reshape([&[1; 62], &x.shape()[..]].concat());
    let b = deep(a.clone())?;
    assert_eq!(b.matmul(&b)?, deep(a.matmul(&a)?)?);
    assert_eq!(einsum("...ij,...jk", [&b, &b])?, deep(a.matmul(&a)?)?);
    assert_eq!(linalg::kron(&b, &b)?, deep(linalg::kron(&a, &a)?)?);
    assert_eq!(linalg::tensordot(&b, &b, (.., ..))?, nd::scalar(30));
    assert_eq!(linalg::tensordot(&b, &b, 0).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

type Update = fn(&NdArray, &mut NdArray) -> Result<()>;
type Formula = fn(&NdArray, &NdArray) -> Result<NdArray>;

/// Each routine, from a square matrix into a target of the given rank, and what it should give.
const ROUTINES: [(usize, Update, Formula); 5] = [
    (2, |a, c| blas::gemm(2, a, a.t(), 3, c), |a, c| Ok(a.matmul(a.t())? * 2 + c * 3)),
    (1, |a, y| blas::gemv(2, a, a.row(1)?, 3, y), |a, y| Ok(a.matmul(a.row(1)?)? * 2 + y * 3)),
    (
        2,
        |a, c| blas::ger(2, a.row(0)?, a.column(1)?, c),
        |a, c| Ok(a.row(0)?.expand_dims(1)? * a.column(1)? * 2 + c),
    ),
    (2, |a, c| blas::axpy(2, a.t(), c), |a, c| Ok(a.t() * 2 + c)),
    (2, |_, c| blas::scal(2, c), |_, c| Ok(c * 2)),
];

#[test]
fn blas_allocates_nothing_for_a_target_of_its_own() {
    for_each_seed(60, |seed, rng| {
        let (rank, update, formula) = ROUTINES[seed as usize % 5];
        let dtype = pick(rng, &[F32, F64, C64, C128]);
        let a = whole(rng, &[48, 48], dtype).1.array();
        let (mut target, before) = whole(rng, &vec![48; rank], dtype);
        let strides = target.explain();
        let ((), profile) = runtime::profile(|| update(&a, &mut target).unwrap());
        assert_eq!((profile.kernels(), profile.bytes_allocated()), (1, 0), "seed {seed}");
        assert_eq!(target.explain(), strides);
        assert_eq!(target, formula(&a, &before.array()).unwrap(), "seed {seed}");
    });
}

#[test]
fn blas_changes_no_array_but_its_target() -> Result<()> {
    let _turn = turn();
    let rng = &mut Rng::with_seed(0);
    for (rank, update, formula) in ROUTINES {
        let naive = whole(rng, &[48, 48], F64).1;
        let a = naive.array();
        let shares = [a.clone(), a.t(), a.flip(0)?, a.row(2)?.broadcast_to([48, 48])?, &a + 1];
        for share in shares {
            let mut target = if rank == 1 { share.row(1)? } else { share };
            let expected = formula(&naive.array(), &target.copy())?.copy();
            update(&a, &mut target)?;
            assert_eq!(target, expected);
            naive.assert_is(&a, &rank);
        }
    }

    // The factors are parts of the target, and nothing else reads it.
    let mut c = whole(rng, &[48, 48], F64).1.array().to_order(Order::F)?;
    let (left, right) = (c.slice(s![.., ..2])?, c.slice(..2)?);
    let expected = (left.matmul(&right)? + &c).copy();
    blas::gemm(1, left, right, 1, &mut c)?;
    assert_eq!(c, expected);
    Ok(())
}

#[test]
fn blas_changes_nothing_when_memory_runs_out() -> Result<()> {
    let column = nd::ones([], F32)?.broadcast_to([1 << 28, 1])?;
    let mut c = nd::scalar(5f32).broadcast_to([1 << 28, 1 << 28])?;
    let error = blas::gemm(1, &column, column.t(), 2, &mut c).unwrap_err();
    assert_eq!((error.kind(), c.get::<f32>([7, 7])?), (ErrorKind::OutOfMemory, 5.0));
    Ok(())
}
