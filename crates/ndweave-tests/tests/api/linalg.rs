//! Products against a triple loop, and norms at the edges of their range.

use fastrand::Rng;
use ndweave::DType::{F32, F64};
use ndweave::{self as nd, Result, array};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, DTYPES, Naive, Value, epsilon, indices, is_exact};

#[test]
fn matmul_agrees_with_a_triple_loop() -> Result<()> {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let dtype = if rng.bool() { pick(rng, &[F32, F64]) } else { pick(rng, &DTYPES) };
        let lengths: &[usize] =
            if seed % 20 == 0 { &[1, 70, 131, 150] } else { &[0, 1, 1, 2, 3, 7, 16, 17, 33, 40] };
        let [m, k, n] = [(); 3].map(|()| pick(rng, lengths));
        let batch: Vec<usize> =
            (0..rng.usize(..3) * usize::from(seed % 20 > 0)).map(|_| rng.usize(1..4)).collect();
        let [(a, a_model), (b, b_model)] = [[m, k], [k, n]].map(|matrix| {
            // Some operands repeat one row or column, through a zero stride.
            let shape = [random::narrower(rng, &batch), matrix.to_vec()].concat();
            let stored =
                if rng.u8(..4) == 0 { random::narrower(rng, &shape) } else { shape.clone() };
            let model = random::values(rng, &stored, dtype, u32::MAX);
            (random::layout(rng, &model).broadcast_to(shape).unwrap(), model)
        });
        let found = Naive::of(&a.matmul(&b)?);
        assert_eq!((&found.shape[found.shape.len() - 2..], found.dtype), (&[m, n][..], dtype));
        for (index, got) in indices(&found.shape).zip(found.values) {
            let (outer, &[i, j]) = index.split_last_chunk().unwrap();
            let term = |p: usize| {
                (a_model.at(&[outer, &[i, p]].concat()), b_model.at(&[outer, &[p, j]].concat()))
            };
            if is_exact(dtype) {
                let product = |pair| {
                    if let (Value::Int(x), Value::Int(y)) = pair {
                        (x as i64).wrapping_mul(y as i64)
                    } else {
                        0
                    }
                };
                let sum = (0..k).map(term).map(product).fold(0, i64::wrapping_add);
                assert!(got.is(Value::Int(sum.into()).cast(dtype)), "seed {seed}");
            } else {
                let terms: Vec<C> =
                    (0..k).map(term).map(|(x, y)| x.complex() * y.complex()).collect();
                let (sum, size) =
                    (terms.iter().sum::<C>(), terms.iter().map(|z| z.norm()).sum::<f64>());
                let allowed = (k + 2) as f64 * epsilon(dtype).min(epsilon(F32)) * size
                    + epsilon(dtype) * sum.norm().max(1e-4);
                assert!(
                    (got.complex() - sum).norm() <= allowed,
                    "seed {seed}: {got:?} is not {sum}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn matmul_of_vectors_and_broadcast_batches() -> Result<()> {
    let (a, v) = (array![[1.0, 2.0], [3.0, 4.0]], array![1, 10]);
    assert_eq!(
        (v.matmul(&a)?, a.matmul(&v)?, v.matmul(&v)?),
        (array![31, 42], array![21, 43], nd::scalar(101))
    );
    let batch = nd::arange(0, 8, 1, F64)?.reshape([2, 2, 2])?;
    assert_eq!(
        a.broadcast_to([2, 2, 2])?.matmul(&batch)?,
        array![[[4, 7], [8, 15]], [[16, 19], [36, 43]]]
    );
    assert_eq!(v.matmul(&batch)?, array![[20, 31], [64, 75]]);
    Ok(())
}

#[test]
fn norms_and_distances_hold_at_the_edges() -> Result<()> {
    use ndweave::array;
    use ndweave::linalg::{cosine_similarity, manhattan, vector_norm};

    let huge = array![3e38f32, 3e38];
    assert!(cosine_similarity(&huge, &huge, 0)?.allclose(1.0, 1e-6, 0.0)?);
    assert_eq!(
        manhattan(array![(1i64 << 53) + 1, -3], array![1i64 << 53, 4], 0)?.item::<f64>()?,
        8.0
    );
    // A zero row, which needs rescaling, leaves the others' bits alone.
    let rows = ndweave::NdArray::from_fn([50, 7], |ix| (ix[0] * (ix[1] + 3)) as f32 / 7.0)?;
    assert_eq!(vector_norm(&rows, 2.0, 1)?.slice(1..)?, vector_norm(rows.slice(1..)?, 2.0, 1)?);
    Ok(())
}
