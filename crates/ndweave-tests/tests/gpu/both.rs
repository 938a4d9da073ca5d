//! Finding the GPU, and running one body on it and on the CPU.

use std::fmt::{Debug, Display};
use std::io::Write;
use std::sync::{Mutex, PoisonError, RwLock};

use fastrand::Rng;
use ndweave::{Context, NdArray, Result};
use ndweave_tests::calls::Outcome;
use ndweave_tests::golden::case::error_bound;
use ndweave_tests::model::{C, Naive, is_exact};

/// Tests share the card, but for the one that fills it.
pub static CARD: RwLock<()> = RwLock::new(());

/// Says that the running test did nothing. It goes straight to the stream, which is not captured.
pub fn skip(reason: impl Display) {
    let thread = std::thread::current();
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", thread.name().unwrap_or("a test"));
}

/// The first GPU, or else `None` after saying why.
pub fn find_gpu() -> Option<Context> {
    let required = std::env::var_os("NDWEAVE_REQUIRE_GPU").is_some();
    Context::gpu(0).inspect_err(|error| if required { panic!("{error}") } else { skip(error) }).ok()
}

pub fn with_gpu(test: impl FnOnce(Context) -> Result<()>) {
    let _shared = CARD.read().unwrap_or_else(PoisonError::into_inner);
    find_gpu().map_or(Ok(()), test).unwrap();
}

/// Runs `case` on each item, on every core, since most of the time goes into compiling kernels.
/// Then it lists those that failed.
pub fn check_each<T: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    case: impl Fn(Context, T) -> Result<(), String> + Sync,
) {
    let (items, failures) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    let next = || items.lock().unwrap().next();
    with_gpu(|gpu| {
        let work = || {
            let faults = std::iter::from_fn(next).filter_map(|item| case(gpu, item).err());
            faults.for_each(|fault| failures.lock().unwrap().push(fault));
        };
        let cores = std::thread::available_parallelism()?.get();
        std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
        Ok(())
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

/// How far a GPU's float may be from the CPU's, in the epsilons of [`error_bound`].
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    /// Not at all, but for the sign and the payload of a NaN.
    Bits,
    /// Times the magnitude of that result.
    OfEach(f64),
    /// Times the greatest finite magnitude among the results, or 1: for sums, whose terms may cancel.
    OfAll(f64),
}

/// Runs `body` on the CPU and on `gpu` with the same `seed`, and compares the results. Both must
/// succeed.
pub fn agree<T: Outcome>(
    gpu: Context,
    within: Within,
    case: (u64, impl Debug),
    body: impl Fn(&mut Rng) -> Result<T>,
) -> Result<(), String> {
    compare(gpu, within, false, case, body)
}

/// As [`agree`], for random arguments, which both sides may refuse with the same message.
pub fn agree_or_refuse<T: Outcome>(
    gpu: Context,
    within: Within,
    case: (u64, impl Debug),
    body: impl Fn(&mut Rng) -> Result<T>,
) -> Result<(), String> {
    compare(gpu, within, true, case, body)
}

fn compare<T: Outcome>(
    gpu: Context,
    within: Within,
    may_refuse: bool,
    (seed, what): (u64, impl Debug),
    body: impl Fn(&mut Rng) -> Result<T>,
) -> Result<(), String> {
    let run = |context: Context| -> Result<Vec<Naive>> {
        let results = context.scope(|| body(&mut Rng::with_seed(seed)).arrays())?;
        let fetch = |array: &NdArray| {
            assert_eq!(array.context(), context, "{what:?}");
            array.to(Context::cpu()).map(|array| Naive::of(&array))
        };
        results.iter().map(fetch).collect()
    };
    let fault = match (run(gpu), run(Context::cpu())) {
        (Ok(found), Ok(wanted)) if found.len() == wanted.len() => {
            let mut pairs = found.iter().zip(&wanted).enumerate();
            pairs.find_map(|(k, (a, b))| Some(format!("result {k} {}", difference(a, b, within)?)))
        }
        (Err(found), Err(wanted)) if may_refuse && found.to_string() == wanted.to_string() => None,
        (found, wanted) => Some(format!("errors {:?} and {:?}", found.err(), wanted.err())),
    };
    fault.map_or(Ok(()), |fault| Err(format!("seed {seed}, {what:?}: {fault}")))
}

fn difference(found: &Naive, wanted: &Naive, within: Within) -> Option<String> {
    let (dtype, shape) = (wanted.dtype, &wanted.shape);
    if (found.dtype, &found.shape) != (dtype, shape) {
        return Some(format!("is {} {:?}, not {dtype} {shape:?}", found.dtype, found.shape));
    }
    let size =
        |z: C| [z.re, z.im].into_iter().filter(|x| x.is_finite()).fold(0.0, |m, x| x.abs().max(m));
    let greatest = wanted.values.iter().map(|value| size(value.complex())).fold(1.0, f64::max);
    let is_near = |a: C, b: C| {
        let bound = match within {
            _ if is_exact(dtype) => return false,
            Within::Bits => return false,
            Within::OfEach(epsilons) => error_bound(epsilons, dtype, size(b), 0.0),
            Within::OfAll(epsilons) => error_bound(epsilons, dtype, size(b), greatest),
        };
        let near = |x: f64, y: f64| x == y || (x - y).abs() <= bound || (x.is_nan() && y.is_nan());
        near(a.re, b.re) && near(a.im, b.im)
    };
    let mut pairs = found.values.iter().zip(&wanted.values).enumerate();
    let (at, (a, b)) =
        pairs.find(|(_, (a, b))| !a.is(**b) && !is_near(a.complex(), b.complex()))?;
    Some(format!("of {dtype} {shape:?} has {a:?} at {at}, not {b:?}"))
}
