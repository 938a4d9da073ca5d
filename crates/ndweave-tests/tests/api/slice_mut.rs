//! Writing through a slice, and the warning for a write that goes to a value instead.

use std::process::Command;

use fastrand::Rng;
use ndweave::DType::{F32, I32};
use ndweave::{self as nd, ErrorKind, Result, array, linalg::blas, s};
use ndweave_tests::model::random::{self, take};
use ndweave_tests::model::{Naive, Value, indices};

#[test]
fn writes_through_random_nested_slices_agree_with_a_naive_array() -> Result<()> {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random::shape(rng, 6000);
        let mut model = random::values(rng, &shape, I32, 50);
        let mut a = random::layout(rng, &model);
        let mut count = 0..;
        let places = Naive::from_fn(&shape, I32, |_| Value::Int(count.next().unwrap()));
        for _ in 0..6 {
            let (before, kept) = (model.clone(), rng.bool().then(|| a.clone()));
            let (outer, chosen) = random::region(rng, &shape);
            let places = take(&places, &chosen);
            let (inner, chosen) = random::region(rng, &places.shape);
            let places = take(&places, &chosen);
            let mut outer = a.slice_mut(outer)?;
            let mut part = outer.slice_mut(inner)?;
            assert_eq!(part.shape(), &places.shape[..]);

            let old = part.value().to_vec::<i32>()?;
            let (number, last) = (rng.i32(1..100), old.len().wrapping_sub(1));
            let new: &dyn Fn(usize) -> i32 = match rng.u8(..6) {
                0 => {
                    part.set(.., number)?;
                    &|_| number
                }
                1 => {
                    part += number;
                    &|k| old[k].wrapping_add(number)
                }
                2 => {
                    part -= part.value().flip(..)?;
                    &|k| old[k].wrapping_sub(old[last - k])
                }
                3 => {
                    blas::axpy(number, part.value(), &mut part)?;
                    &|k| old[k].wrapping_mul(number + 1)
                }
                4 => {
                    part.set_where(nd::scalar(0).less(&part)?, number)?;
                    &|k| if old[k] > 0 { number } else { old[k] }
                }
                _ => {
                    part.update(.., |x| Ok(x.flip(..)? ^ 1))?;
                    &|k| old[last - k] ^ 1
                }
            };
            for (k, index) in indices(&places.shape).enumerate() {
                model.values[places.at(&index).complex().re as usize] = Value::Int(new(k).into());
            }
            assert!(part.as_ref().to_vec::<i32>()?.into_iter().eq((0..old.len()).map(new)));
            model.assert_is(&a, &seed);
            kept.inspect(|kept| before.assert_is(kept, &seed));
        }
    }
    Ok(())
}

#[test]
fn a_part_keeps_its_shape_and_dtype_and_a_failed_write_changes_nothing() -> Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    let mut row = a.row_mut(1)?;
    let refusals = [
        (row.try_add_assign(0.5), ErrorKind::DType),
        (row.try_add_assign(array![[1, 2, 3], [1, 2, 3]]), ErrorKind::Shape),
        (row.set(3, 0), ErrorKind::Index),
        (row.put([0, 3], 0, 0), ErrorKind::Index),
        (row.set(.., 1i64 << 40), ErrorKind::Value),
        (row.column_mut(0).map(drop), ErrorKind::Axis),
        (blas::axpy(1, array![1, 2], &mut row), ErrorKind::Shape),
    ];
    refusals.into_iter().for_each(|(outcome, kind)| assert_eq!(outcome.unwrap_err().kind(), kind));
    let error = a.row_mut(2).unwrap_err().to_string();
    assert_eq!(error, "row_mut: index 2 is out of range for axis 0 of shape (2,3)");
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
    Ok(())
}

#[test]
fn each_write_lands_at_its_call() -> Result<()> {
    let mut a = nd::zeros([3, 2000], F32)? + 1.0;
    let mut rows = a.slice_mut(1..)?;
    assert_eq!(rows.as_ref().sum(..)?, nd::scalar(4000));
    rows.for_each_mut(0, |mut row| row.set(s![..;2], 3))?;
    assert_eq!(nd::scalar(0).try_add(&rows)?.sum(..)?, nd::scalar(8000));
    std::mem::forget(rows);
    assert_eq!(a.sum(1)?, array![2000, 4000, 4000]);
    Ok(())
}

#[test]
fn blas_still_takes_a_smart_pointer_to_an_array() -> Result<()> {
    let (mut boxed, locked) = (Box::new(array![1, 2]), std::sync::Mutex::new(array![3, 4]));
    blas::scal(2, &mut boxed)?;
    blas::axpy(1, &*boxed, &mut locked.lock().unwrap())?;
    assert_eq!(*locked.lock().unwrap(), array![5, 8]);
    Ok(())
}

/// Each lost write is on a line that ends in a comment which says so.
fn lost_and_sound_writes() -> Result<()> {
    let (a, x) = (nd::zeros([3, 2000], F32)?, nd::ones(2000, F32)?);
    for i in 0..3 {
        a.row(i)?.set(0, 9)?; // lost
    }
    blas::axpy(1, &x, &mut a.row(0)?)?; // lost
    a.t().put([0], 1, 0)?; // lost
    for mut column in a.axis_iter(1)?.take(2) {
        column += 1.0; // lost
        column *= 2.0;
    }
    for mut row in a.axis_iter(0)? {
        row -= row.mean(..)?;
        row /= row.max(..)?; // lost
    }
    let part = nd::zeros([100, 2000], F32)?.slice(..20)?;
    part.row(0)?.set(0, 9)?; // lost

    let (mut kept, mut empty) = (a.row(1)?, a.slice(3..)?);
    for _ in 0..2 {
        kept += &x;
        empty *= 2.0;
    }
    assert_eq!(kept.get::<f32>(0)? + empty.sum(..)?.item::<f32>()?, 2.0);
    let (mut source, mut other) = (a.row(2)?, a.clone());
    source += 1.0;
    other.set(0, source)?;
    let mut own = nd::zeros(6000, F32)?.reshape([-1, 3])?;
    let _row = own.row(0)?;
    own.set(0, 1)?;
    assert!(a.row(0)?.set(2000, 1).is_err());
    a.row(0)?.as_mut_slice::<f32>()?.reverse();
    Ok(())
}

#[test]
fn a_write_to_a_slice_that_is_never_read_is_reported_once_with_its_line() -> Result<()> {
    const NAME: &str =
        "slice_mut::a_write_to_a_slice_that_is_never_read_is_reported_once_with_its_line";
    if std::env::var_os("NDWEAVE_TEST_CHILD").is_some() {
        return lost_and_sound_writes();
    }
    let child = Command::new(std::env::current_exe()?)
        .args(["--exact", NAME])
        .env("NDWEAVE_TEST_CHILD", "1")
        .output()?;
    let warnings = String::from_utf8_lossy(&child.stderr);
    assert!(child.status.success(), "{child:?}");
    let lost = (1..)
        .zip(include_str!("slice_mut.rs").lines())
        .filter(|(_, line)| line.ends_with("; // lost"));
    assert_eq!(warnings.lines().count(), lost.clone().count(), "{warnings}");
    for (warning, (line, _)) in warnings.lines().zip(lost) {
        assert!(
            warning.contains(&format!("slice_mut.rs:{line}:")) && warning.contains("`row_mut`"),
            "{warning}"
        );
    }
    Ok(())
}
