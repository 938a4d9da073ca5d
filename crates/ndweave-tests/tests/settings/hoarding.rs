//! A small result must not keep a large input alive.

use ndweave::DType::F32;
use ndweave::{self as nd, NdArray, Result, runtime, s};
use ndweave_tests::turn::turn;

#[test]
fn what_is_kept_of_an_array_does_not_grow_with_that_array() -> Result<()> {
    type Part = fn(&NdArray) -> Result<NdArray>;
    let parts: [Part; 9] = [
        |b| (b * 2).slice(..2000),
        |b| Ok(b.slice(..2000)? * 2),
        |b| b.slice(..2000),
        |b| Ok((b * 2).slice(..2000)? + 1),
        |b| Ok(b.exp().reshape([-1, 2000])?.row(1)?.cast(nd::DType::I32)),
        |b| Ok(b.slice(s![..4000;2])? - b.slice(-2000..)?),
        |b| b.slice(..2000)?.broadcast_to([1000, 2000]),
        |b| Ok(b.reshape([2000, -1])?.column(3)?.sin()),
        |b| b.reshape([2000, -1])?.diagonal(0),
    ];
    let _turn = turn();
    for (number, part) in parts.into_iter().enumerate() {
        for n in [100_000, 1_000_000] {
            let input = |k| nd::full(n, k, F32);
            let before = runtime::memory().in_use;
            let kept: Vec<_> = (0..10).map(|k| part(&input(k)?)).collect::<Result<_>>()?;
            let held = runtime::memory().in_use - before;
            // Up to two slices are held, and a stepped one keeps a gap after each element.
            let slices = if number == 5 { 3 } else { 2 };
            assert!(
                held <= 10 * slices * 4 * 2000,
                "part {number} of {n} elements holds {held} bytes"
            );
            let whole = input(9)?;
            assert_eq!(kept[9], part(&whole)?);
        }
    }
    Ok(())
}

#[test]
fn the_last_few_rows_let_their_matrix_go() -> Result<()> {
    let _turn = turn();
    let before = runtime::memory().in_use;
    let mut rows: Vec<_> = NdArray::from_fn([200, 500], |ix| ix[0] as f32)?.axis_iter(0)?.collect();
    assert_eq!(runtime::memory().in_use - before, 200 * 500 * 4);
    rows.truncate(3);
    assert_eq!(runtime::memory().in_use - before, 3 * 500 * 4);
    assert_eq!(rows[2], nd::full(500, 2, F32)?);
    Ok(())
}

#[test]
fn a_value_survives_finding_no_spare_buffer_and_no_room_for_another() -> Result<()> {
    let _turn = turn();
    let x = nd::arange(0, 5000, 1, F32)?;
    let y = nd::select(x.cast(nd::DType::I32).less(2)?, -1.0, &x * 2.0)?;
    let limit = runtime::memory_limit();
    runtime::set_memory_limit(0);
    let refused = y.eval();
    runtime::set_memory_limit(limit);
    assert_eq!(refused.unwrap_err().kind(), nd::ErrorKind::OutOfMemory);
    assert_eq!((y.slice(s![3..;-1])? + 1).to_vec::<f32>()?, [7.0, 5.0, 0.0, 0.0]);
    assert_eq!(y.as_slice::<f32>()?[..4], [-1.0, -1.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn a_view_that_lets_its_parent_go_keeps_its_order_and_its_products_bits() -> Result<()> {
    let _turn = turn();
    let mut rng = nd::random::Rng::new(1);
    let (big, x) = (rng.normal(0, 1, [1000, 100], F32)?, rng.normal(0, 1, 1000, F32)?);
    let (column, by_columns) = (big.column(3)?, big.slice(..10)?.t());
    let products = || Ok::<_, nd::Error>([column.dot(&x)?, by_columns.matmul(x.slice(..10)?)?]);
    let (before, in_use) = (products()?, runtime::memory().in_use);
    drop(big);
    assert!(runtime::memory().in_use < in_use - 300_000);
    assert_eq!(products()?, before);
    assert_eq!(by_columns.as_raw_parts::<f32>()?.strides, [1, 100]);
    Ok(())
}
