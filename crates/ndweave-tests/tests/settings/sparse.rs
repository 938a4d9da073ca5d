//! Sparse matrices against naive loops, on any number of threads. `python/tests` compares them with SciPy.

use std::collections::BTreeMap;

use ndweave::DType::{F32, F64, I32, I64};
use ndweave::sparse::{self, Cg, Matrix};
use ndweave::{self as nd, ErrorKind, NdArray, Result, array, runtime};
use ndweave_tests::turn::{for_each_seed, turn};

type Entries = BTreeMap<[usize; 2], f64>;

/// Small whole numbers, whose sums are exact. If it `is_skewed`, most are in a few rows and columns.
fn random(
    rng: &mut fastrand::Rng,
    shape: [usize; 2],
    count: usize,
    is_skewed: bool,
) -> Result<(Matrix, Entries)> {
    let power = if is_skewed { [8, 1 + rng.i32(0..2)] } else { [1, 1] };
    let mut place = |axis: usize| (rng.f64().powi(power[axis]) * shape[axis] as f64) as usize;
    let places = Vec::from_iter((0..count).map(|_| [place(0), place(1)]));
    let (values, mut entries) =
        (Vec::from_iter((0..count).map(|_| f64::from(rng.i8(-3..4)))), Entries::new());
    places
        .iter()
        .zip(&values)
        .for_each(|(&place, value)| *entries.entry(place).or_default() += value);
    let [rows, columns] = [0, 1].map(|axis| Vec::from_iter(places.iter().map(|place| place[axis])));
    Ok((Matrix::from_coo(NdArray::from(values), rows, columns, shape)?, entries))
}

fn listed(a: &Matrix) -> Result<Vec<([usize; 2], f64)>> {
    let [rows, columns] = a.coordinates()?.map(|indices| indices.to_vec::<usize>());
    Ok(rows?.into_iter().zip(columns?).map(<[_; 2]>::from).zip(a.values().to_vec()?).collect())
}

#[test]
fn building_and_multiplying_match_naive_loops() {
    for_each_seed(24, |seed, rng| {
        let mut check = || -> Result<()> {
            runtime::set_num_threads(1 + seed as usize % 5)?;
            let shape = [[1, 1], [7, 5], [3, 60_000], [60_000, 3], [2000, 3000], [300, 100_000]]
                [seed as usize % 6];
            let (count, width) =
                ([0, 40, 120_000, 120_000][seed as usize / 6], [1, 1, 3, 21][rng.usize(..4)]);
            let (a, entries) = random(rng, shape, count, seed % 4 > 0)?;
            assert!(listed(&a)? == Vec::from_iter(entries.clone()), "seed {seed}");

            for (a, [major, minor]) in [(a.clone(), [0, 1]), (a.t(), [1, 0])] {
                let x = Vec::from_iter((0..shape[minor] * width).map(|_| f64::from(rng.i8(-3..4))));
                let mut sums = vec![0.0; shape[major] * width];
                for (place, value) in &entries {
                    (0..width).for_each(|j| {
                        sums[place[major] * width + j] += value * x[place[minor] * width + j]
                    });
                }
                let product = a.matmul(NdArray::from_vec(x, [shape[minor], width])?)?;
                assert!(product.to_vec::<f64>()? == sums, "seed {seed}");
            }

            let ((b, others), mut products) =
                (random(rng, [shape[1], 1 << 40], shape[1].min(3000), false)?, Entries::new());
            for (&[i, k], value) in &entries {
                for (&[_, j], other) in others.range([k, 0]..[k + 1, 0]) {
                    *products.entry([i, j]).or_default() += value * other;
                }
            }
            products.retain(|_, value| *value != 0.0);
            assert!(listed(&a.matmul(&b)?)? == Vec::from_iter(products), "seed {seed}");
            Ok(())
        };
        check().unwrap();
    });
}

#[test]
fn no_bit_depends_on_the_threads_and_a_product_allocates_only_its_result() -> Result<()> {
    let (_turn, rng) = (turn(), &mut fastrand::Rng::with_seed(1));
    let a = random(rng, [5000, 90_000], 400_000, true)?.0;
    let a = a.with_values(NdArray::from_fn([a.nnz()], |_| rng.f32())?)?;
    let (x, y) =
        (NdArray::from_fn([90_000], |_| rng.f32())?, NdArray::from_fn([5000, 5], |_| rng.f32())?);
    let results = |threads| -> Result<_> {
        runtime::set_num_threads(threads)?;
        Ok([
            a.matmul(&x)?,
            a.t().matmul(&y)?,
            a.sum(0)?,
            a.take_rows([0, 1, 900])?.matmul(a.t())?.values().clone(),
        ])
    };
    let alone = results(1)?;
    assert!([2, 3, 16].into_iter().all(|threads| results(threads).unwrap() == alone));

    assert_eq!((a.indices().dtype(), a.pointers().dtype()), (I32, I32));
    for (a, x) in [(a.clone(), &x), (a.t(), &y)] {
        let (product, profile) = runtime::profile(|| a.matmul(x));
        assert_eq!(
            (profile.bytes_allocated(), profile.kernels()),
            (product?.size() * F32.itemsize(), 1)
        );
    }
    assert_eq!(
        Matrix::from_coo(array![1], [0], [1i64 << 31], [1, 1 << 32])?.indices().dtype(),
        I64
    );
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    use ErrorKind::*;
    let _turn = turn();
    let (values, a) = (array![1.0, 2.0], Matrix::from_diagonals([1.0], [0], [2, 2])?);
    let mut replaced = a.clone();
    nd::Arrays::visit_mut(&mut replaced, nd::Name::ROOT, &mut |_, values| *values = array![1.0]);
    let cases = [
        (
            Matrix::from_coo(&values, [0, 2], [0, 0], [2, 2]).err(),
            Index,
            "entry 1 has the row 2, which is not in 0..2",
        ),
        (
            Matrix::from_coo(&values, [0, 0], [-1, 0], [2, 2]).err(),
            Index,
            "entry 0 has the column -1",
        ),
        (
            Matrix::from_coo(&values, [0, 0], [0, u64::MAX], [2, 2]).err(),
            Index,
            "column 18446744073709551615",
        ),
        (Matrix::from_coo(&values, [0], [0, 1], [2, 2]).err(), Shape, "one row for each"),
        (Matrix::from_coo(&values, &values, [0, 1], [2, 2]).err(), DType, "integers"),
        (Matrix::from_coo(&values, [0, 1], [0, 1], [1 << 40, 1 << 40]).err(), Shape, "too large"),
        (
            Matrix::from_coo(&values, [0, 1], [0, 1], [1 << 50, 2]).err(),
            OutOfMemory,
            "out of memory",
        ),
        (
            Matrix::from_csr(&values, [0, 1], [0, 2, 1, 2], [3, 2]).err(),
            Value,
            "pointer 2 falls from 2 to 1",
        ),
        (
            Matrix::from_csr(&values, [0, 1], [0, 1, 3], [2, 2]).err(),
            Value,
            "from 0 to 3, but must go from 0 to 2",
        ),
        (Matrix::from_csr(&values, [0, 1], [0, 2], [2, 2]).err(), Shape, "3 pointers"),
        (
            Matrix::from_csr(&values, [0, 5], [0, 1, 2], [2, 2]).err(),
            Index,
            "entry 1 has the index 5",
        ),
        (Matrix::from_diagonals([&values], [1], [2, 2]).err(), Shape, "offset 1 has 1 elements"),
        (a.take_rows([2]).err(), Index, "2"),
        (a.with_values(array![1.0]).err(), Shape, "2 entries"),
        (replaced.matmul(&values).err(), Shape, "2 entries"),
        (a.matmul(array![1.0]).err(), Shape, "inner lengths"),
        (sparse::cg(&a, array![1.0, f64::NAN]).err(), LinAlg, "NaN"),
        (sparse::cg(&a.take_rows([0, 0])?, &values).err(), LinAlg, "did not converge"),
    ];
    for (error, kind, cause) in cases {
        assert!(
            error.as_ref().is_some_and(|e| e.kind() == kind && e.to_string().contains(cause)),
            "{cause}: {error:?}"
        );
    }
    Ok(())
}

#[test]
fn conjugate_gradients_find_a_known_solution_at_any_scale() -> Result<()> {
    let _turn = turn();
    let (line, unit) = (
        Matrix::from_diagonals([-1, 2, -1], [-1, 0, 1], [30, 30])?,
        Matrix::from_diagonals([1], [0], [30, 30])?,
    );
    let a = line.kron(&unit)? + unit.kron(&line)?;
    let x = nd::arange(0, 900, 1, F64)?.sin() + 2.0;
    for (dtype, scale, error) in
        [(F64, 1.0, 1e-9), (F64, 1e300, 1e-9), (F64, 1e-300, 1e-9), (F32, 1e30, 1e-3)]
    {
        let (a, b) = (a.with_values(a.values().cast(dtype))?, (a.matmul(&x)? * scale).cast(dtype));
        assert!(
            (Cg::new().rtol(1e-12).solve(&a, &b)? / scale).allclose(&x, error, 0.0)?,
            "{dtype} at {scale}"
        );
    }
    let error = Cg::new().max_iterations(5).solve(&a, &x).unwrap_err();
    assert!(error.to_string().contains("did not converge: after 5 iterations"), "{error}");
    Ok(())
}
