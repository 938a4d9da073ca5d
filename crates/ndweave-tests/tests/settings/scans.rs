//! Running sums and products: accurate, and the same in any layout and at any thread count.

use ndweave::{self as nd, DType, NdArray, Result, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::turn::{for_each_seed, turn};

/// The sums of a lane in the documented order: blocks of 256, each after the last sum before it.
fn blocked(lane: &[f32]) -> Vec<f32> {
    let mut sums: Vec<f32> = Vec::new();
    for block in lane.chunks(256) {
        let (carry, mut sum) = (sums.last().copied().unwrap_or(0.0), 0.0);
        for item in block {
            sum += item;
            sums.push(carry + sum);
        }
    }
    sums
}

#[test]
fn every_path_gives_the_bits_of_a_plain_loop() {
    const SHAPES: [&[usize]; 10] = [
        &[1],
        &[257],
        &[4097],
        &[70_001],
        &[2, 40_000],
        &[40, 4100],
        &[900, 7],
        &[600, 17],
        &[3, 520, 40],
        &[5, 2100],
    ];
    for_each_seed(70, |seed, rng| {
        runtime::set_num_threads(pick(rng, &[1, 2, 5])).unwrap();
        let shape = SHAPES[seed as usize % SHAPES.len()];
        let axis = rng.usize(..shape.len());
        let values = NdArray::from_fn(shape, |_| 1.0 + (rng.f32() - 0.5) / 64.0).unwrap();
        let a = random::layout(rng, &ndweave_tests::model::Naive::of(&values));
        let lanes = |array: NdArray| array.moveaxis(axis, -1).unwrap().to_vec::<f32>().unwrap();
        let (items, sums, products) =
            (lanes(values), lanes(a.cumsum(axis).unwrap()), lanes((&a * 1).cumprod(axis).unwrap()));

        let expected: Vec<f32> = items.chunks(shape[axis]).flat_map(blocked).collect();
        assert!(sums == expected, "seed {seed}");
        let chained = |combine: fn(f32, f32) -> f32, first: f32| -> Vec<f32> {
            let step = move |total: &mut f32, &item: &f32| {
                *total = combine(*total, item);
                Some(*total)
            };
            items.chunks(shape[axis]).flat_map(|lane| lane.iter().scan(first, step)).collect()
        };
        assert!(products == chained(|a, b| a * b, 1.0), "seed {seed}");
        assert!(lanes(a.cummax(axis).unwrap()) == chained(f32::max, 0.0), "seed {seed}");
        assert!(lanes(a.cummin(axis).unwrap()) == chained(f32::min, 2.0), "seed {seed}");
    });
}

#[test]
fn a_long_f32_sum_does_not_stall() -> Result<()> {
    let _turn = turn();
    let ones = nd::scalar(1.0f32).broadcast_to(17_000_000)?;
    assert_eq!(ones.cumsum(0)?.get::<f32>(-1)?, 17_000_000.0);
    let count = nd::scalar(true).broadcast_to(100_000)?.cumsum(0)?;
    assert_eq!(count, nd::arange(1, 100_001, 1, DType::I64)?);
    Ok(())
}
