//! What deferring may cost in memory, and what happens when there is too little.

use ndweave::DType::F32;
use ndweave::runtime::{memory, set_memory_limit};
use ndweave::{self as nd, ErrorKind, NdArray, Result, s};
use ndweave_tests::turn::turn;

/// Makes any use of more than `bytes` from now on an error.
fn allow(bytes: usize) {
    set_memory_limit(memory().in_use + bytes);
}

#[test]
fn a_million_steps_without_a_read_stay_bounded() -> Result<()> {
    let _turn = turn();
    const LEN: usize = 1100;
    let (a, b) = (nd::ones(LEN, F32)?, nd::ones(LEN, F32)?);
    allow(3 * 4 * LEN);
    // Recursion that grew with the steps, on drop too, would overflow this stack.
    let steps = std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
        let x = (0..1_000_000).fold(nd::zeros(LEN, F32)?, |x, _| x * &a + &b);
        assert!(x.explain().lines().count() < 80);
        x.min(..)?.item::<f32>()
    });
    assert_eq!(steps?.join().unwrap()?, 1e6);
    Ok(())
}

#[test]
fn slicing_a_pending_array_over_and_over_stays_bounded() -> Result<()> {
    let _turn = turn();
    let mut x = nd::ones(20_000, F32)?;
    for _ in 0..3000 {
        x = (x.slice(1..)? + x.slice(..-1)?).flip(0)? * 0.5;
        assert!(x.explain().lines().count() < 100);
    }
    assert_eq!(x, nd::ones(17_000, F32)?);
    Ok(())
}

#[test]
fn summing_arrays_as_they_are_made_keeps_few_alive() -> Result<()> {
    let _turn = turn();
    const LEN: usize = 1 << 16;
    allow(5 * 4 * LEN);
    let mut total = nd::zeros(LEN, F32)?;
    for _ in 0..10_000 {
        total = &total + &nd::ones(LEN, F32)?;
    }
    assert_eq!(total.max(..)?.item::<f32>()?, 10_000.0);
    Ok(())
}

#[test]
fn running_out_is_an_error_that_changes_nothing() -> Result<()> {
    let _turn = turn();
    let mut a = nd::ones([1000, 1000], F32)?;
    let (shared, pending) = (a.clone(), &a + 1.0);
    allow(1 << 20);
    let (failed, failed_zeros) = (a.t().ravel(), a.zeros_like());
    let errors = [
        ("zeros", nd::zeros([1000, 1000], F32).map(drop)),
        ("from_fn", NdArray::from_fn([1000, 1000], |_| 0u32).map(drop)),
        ("eval", pending.eval()),
        ("to_vec", a.to_vec::<f32>().map(drop)),
        ("matmul", a.matmul(&a).map(drop)),
        ("softmax", a.softmax(1).map(drop)),
        ("set", a.set(s![0], 5.0)),
        ("add", a.try_add_assign(1.0)),
        ("as_mut_slice", a.as_mut_slice::<f32>().map(drop)),
        ("sum", (&failed + 1.0).sum(..).map(drop)),
        ("item", failed_zeros.slice([0, 0])?.item::<f32>().map(drop)),
    ];
    for (operation, result) in errors {
        let error = result.unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{message}");
        assert!(message.starts_with(operation) && message.contains("4000000 bytes"), "{message}");
    }

    // Even with no room to store it, a costly array can be reduced again and again.
    let costly = (&a - 1.0).exp();
    (0..3).try_for_each(|_| costly.sum(..)?.item().map(|sum: f32| assert_eq!(sum, 1e6)))?;
    allow(1 << 30);
    assert!(a == shared && pending == &a * 2.0 && a.equal(1)?.all(..)?.item()?);
    Ok(())
}

#[test]
fn the_system_may_refuse_too() {
    let _turn = turn();
    set_memory_limit(usize::MAX);
    assert_eq!(nd::zeros(1 << 56, F32).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
fn freed_memory_is_reused_and_the_cache_is_bounded() -> Result<()> {
    let _turn = turn();
    allow(160 << 20);
    let before = memory().in_use;
    let address =
        || nd::zeros(1 << 20, F32)?.as_slice::<f32>().map(|values| values.as_ptr().addr());
    assert_eq!(address()?, address()?);
    drop((0..20).map(|_| nd::zeros(1 << 20, F32)).collect::<Result<Vec<_>>>()?);
    assert!(memory().peak >= 80 << 20 && memory().in_use == before);
    assert!((4 << 20..=nd::runtime::memory_limit() / 16).contains(&memory().cached));
    Ok(())
}

#[test]
fn positions_past_two_to_the_31_are_right() -> Result<()> {
    let _turn = turn();
    let len = (1 << 31) + 8;
    if nd::runtime::memory_limit() < 3 * len {
        // Past the test harness's capture.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            b"SKIPPED: positions past 2^31 need 6 GiB of memory\n",
        )?;
        return Ok(());
    }
    let mut z = nd::zeros(len, nd::DType::U8)?;
    z.set(-3, 1)?;
    assert_eq!(z.argmax(..)?.item::<usize>()?, 2_147_483_653);
    Ok(())
}

#[test]
fn a_table_that_passes_the_limit_is_refused() -> Result<()> {
    let (_turn, folder) = (turn(), tempfile::tempdir()?);
    let path = folder.path().join("table.csv");
    std::fs::write(&path, "1,2\n".repeat(10_000))?;
    allow(150_000);
    assert_eq!(nd::io::load(&path).unwrap_err().kind(), ErrorKind::OutOfMemory);
    // Enough for the numbers, but not for the text too.
    allow(170_000);
    assert_eq!(nd::io::load(&path)?.size(), 20_000);
    Ok(())
}

#[test]
fn operators_leave_running_out_of_memory_to_the_reader() -> Result<()> {
    let _turn = turn();
    let huge = nd::scalar(1.0).broadcast_to(1 << 50)?;
    let sum = (0..200).fold(huge, |sum, _| sum + 1.0);
    assert_eq!(sum.eval().unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_small_array_survives_a_compound_assignment_that_fails() -> Result<()> {
    let _turn = turn();
    let mut a = nd::ones(1000, F32)?;
    let shared = a.clone();
    allow(0);
    assert_eq!(a.try_add_assign(1.0).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(a.sum(..)?.item::<f32>()?, 1000.0);
    // Alone, it needs no memory.
    drop(shared);
    a += 1.0;
    assert_eq!(a.sum(..)?.item::<f32>()?, 2000.0);
    Ok(())
}

#[test]
fn indices_that_are_wider_than_the_elements_take_bounded_memory() -> Result<()> {
    const ROWS: usize = 3_000_000;
    let _turn = turn();
    let mut pixels = nd::array![1u8, 2, 3].broadcast_to([ROWS, 3])?.copy();
    allow(3 * ROWS);
    pixels.put([0], 7, 1)?;
    assert_eq!(pixels.take([0], 1)?.sum(..)?.item::<usize>()?, 7 * ROWS);
    assert_eq!(pixels.histogram(2)?.counts, nd::array![2 * ROWS, ROWS]);
    assert_eq!(nd::array![1u8, 2].repeat([ROWS - 5, 5], 0)?.sum(..)?.item::<usize>()?, ROWS + 5);
    let endless = nd::scalar(0).broadcast_to(1 << 50)?;
    assert_eq!(pixels.take(endless, 0).unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_convolution_layer_needs_little_more_than_its_result() -> Result<()> {
    let _turn = turn();
    nd::runtime::set_num_threads(2)?;
    let (x, w) = (nd::ones([4, 16, 128, 128], F32)?, nd::ones([4, 16, 3, 3], F32)?);
    let (layer, result) = (nd::signal::Conv2d::new().padding(1), 4 * 4 * 128 * 128 * 4);
    // Unfolding one image would take 9 MiB.
    allow(result + (1 << 20));
    let (features, counts) = nd::runtime::profile(|| layer.apply(&x, &w));
    assert_eq!(features?.get::<f32>([3, 3, 5, 5])?, 144.0);
    assert_eq!((counts.kernels(), counts.bytes_allocated()), (1, result));
    allow(result);
    assert_eq!(layer.apply(&x, &w).unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_real_signal_is_convolved_and_conjugated_where_it_lies() -> Result<()> {
    let _turn = turn();
    let (x, kernel) = (nd::ones([256, 256], F32)?.copy(), nd::ones([3, 3], F32)?.copy());
    nd::eval([&x, &kernel])?;
    let (done, counts) = nd::runtime::profile(|| nd::eval([x.real(), x.conj()]));
    assert_eq!((done?, counts.bytes_allocated()), ((), 0));

    let mode = nd::signal::Mode::Same;
    let (sums, counts) = nd::runtime::profile(|| nd::signal::convolve(&x, &kernel, mode));
    assert_eq!(sums?.get::<f32>([5, 5])?, 9.0);
    assert_eq!((counts.kernels(), counts.bytes_allocated()), (1, 256 * 256 * 4));
    Ok(())
}

#[test]
fn plans_are_counted_bounded_and_given_back() -> Result<()> {
    let _turn = turn();
    let x = nd::ones(1 << 16, nd::DType::C128)?.copy();
    x.eval()?;
    allow(64 << 20);
    let (before, limit) = (memory().in_use, nd::runtime::memory_limit());
    // A plan of this length has 1 MiB of twiddle factors.
    let spectrum = nd::fft::fft(&x, 0)?;
    let with_plan = memory().cached;
    for len in 10_000..10_040 {
        drop(nd::fft::fft(x.slice(..len)?, 0)?);
        assert!(memory().cached <= limit / 16);
    }
    drop(spectrum);
    assert!(with_plan >= 1 << 20 && memory().in_use == before);

    // An array that takes all the room leaves none for what is kept.
    let all = nd::zeros(16 << 20, F32)?;
    assert_eq!(memory().cached, 0);
    drop(all);
    drop(nd::fft::fft(&x, 0)?);
    set_memory_limit(limit);
    assert_eq!(memory().cached, 0);
    Ok(())
}
