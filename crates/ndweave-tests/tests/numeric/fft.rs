//! Fourier transforms against their definition, at sizes that reach every path of the kernel.

use std::f64::consts::TAU;

use ndweave::DType::*;
use ndweave::fft::{Fft, Norm, fft, fftfreq, fftshift, hfft, ifft, ihfft, irfft, rfft};
use ndweave::{self as nd, ErrorKind, NdArray, Result, array, runtime};
use ndweave_tests::model::random::{self, pick};
use ndweave_tests::model::{C, Naive, epsilon};
use ndweave_tests::turn::{for_each_seed, turn};

/// A sum in pairs, which is accurate enough to judge `f64` by.
pub fn pairwise(terms: &[C]) -> C {
    let (left, right) = terms.split_at(terms.len() / 2);
    if terms.len() <= 8 { terms.iter().sum() } else { pairwise(left) + pairwise(right) }
}

/// `Σ x[j] exp(sign 2πi jk / n)` for each `k` below `n`.
fn by_definition(x: &[C], n: usize, sign: f64) -> Vec<C> {
    let roots: Vec<C> = (0..n).map(|k| C::cis(sign * TAU * k as f64 / n as f64)).collect();
    let terms =
        |k| x.iter().take(n).enumerate().map(|(j, x)| x * roots[j * k % n]).collect::<Vec<_>>();
    (0..n).map(|k| pairwise(&terms(k))).collect()
}

/// All `n` entries of a sequence with Hermitian symmetry, from the first of them.
fn mirrored(half: &[C], n: usize) -> Vec<C> {
    let at = |k: usize| half.get(k).copied().unwrap_or_default();
    (0..n).map(|k| if 2 * k <= n { at(k) } else { at(n - k).conj() }).collect()
}

#[test]
fn every_path_agrees_with_the_definition_at_any_thread_count() {
    const SHAPES: [(&[usize], usize); 12] = [
        (&[1], 0),
        (&[1031], 0),
        (&[3, 1280], 1),
        (&[700, 12], 1),
        (&[90, 127], 1),
        (&[5000, 2], 1),
        (&[128, 67], 0),
        (&[3, 3000], 0),
        (&[1100, 3], 0),
        (&[300, 9, 2], 1),
        (&[3, 83, 35], 1),
        (&[4, 64, 1], 1),
    ];
    type Transform = fn(&NdArray, &Fft) -> Result<NdArray>;
    // Each with the sign of its exponent, and whether its input and its result are real.
    let transforms: [(Transform, f64, bool, bool); 6] = [
        (|a, options| fft(a, options), -1.0, false, false),
        (|a, options| ifft(a, options), 1.0, false, false),
        (|a, options| rfft(a, options), -1.0, true, false),
        (|a, options| ihfft(a, options), 1.0, true, false),
        (|a, options| irfft(a, options), 1.0, false, true),
        (|a, options| hfft(a, options), -1.0, false, true),
    ];
    for_each_seed(216, |seed, rng| {
        let (shape, axis) = SHAPES[seed as usize / 6 % SHAPES.len()];
        let (transform, sign, from_real, to_real) = transforms[seed as usize % 6];
        let dtype = pick(rng, if from_real { &[F32, F64] } else { &[C64, C128, C64, F64] });
        let given = shape[axis];
        let n = pick(rng, &[given, given, given + 1, given.div_ceil(2), 2 * given + 3]);
        let values = random::values(rng, shape, dtype, u32::MAX);
        let a = random::layout(rng, &values);
        let a = if rng.bool() { a } else { a * 1 };

        let options = Fft::axes(axis).len(n).norm(Norm::Ortho);
        runtime::set_num_threads(1).unwrap();
        let found = Naive::of(&transform(&a, &options).unwrap());
        runtime::set_num_threads(pick(rng, &[2, 5])).unwrap();
        found.assert_is(&transform(&values.array(), &options).unwrap(), &seed);

        assert_eq!(found.shape[axis], if from_real { n / 2 + 1 } else { n }, "seed {seed}");
        for (lane, found) in values.lanes(&[axis]).1.iter().zip(found.lanes(&[axis]).1) {
            let lane: Vec<C> = lane.iter().map(|x| x.complex()).collect();
            let lane = if to_real { mirrored(&lane, n) } else { lane };
            // With this norm, an entry is about as large as the values, which are below 4 in each part.
            let bound = 4.0 * epsilon(dtype) * (8.0 + 2.0 * (n as f64).log2());
            for (found, wanted) in found.iter().zip(by_definition(&lane, n, sign)) {
                let wanted = if to_real { wanted.re.into() } else { wanted } / (n as f64).sqrt();
                assert!((found.complex() - wanted).norm() <= bound, "seed {seed}: not {wanted}");
            }
        }
    });
}

#[test]
fn a_long_tone_has_one_peak_at_its_frequency() -> Result<()> {
    let _turn = turn();
    // A power of two, and a prime. Two columns of these are too long for a strip.
    for n in [1 << 18, 150_001] {
        let angles = nd::arange(0, n, 1, I64)? * array![[1000], [-7]] % n * (TAU / n as f64);
        let tones = nd::complex(angles.cos(), angles.sin())?.t().copy();
        let spectra = fft(&tones, Fft::axes(0).norm(Norm::Forward))?;
        let cycles = (fftfreq(n as usize, 1.0, F64)? * n).round().expand_dims(1)?;
        assert!(spectra.allclose(cycles.equal(array![1000, -7])?, 0.0, 32.0 * f64::EPSILON)?);
    }
    Ok(())
}

#[test]
fn each_inverse_undoes_its_transform_over_several_axes() {
    for_each_seed(60, |seed, rng| {
        let shape: Vec<usize> = (0..rng.usize(1..4)).map(|_| rng.usize(1..24)).collect();
        let mut axes = random::axes(rng, shape.len());
        axes.resize(axes.len().max(1), 0);
        let lengths: Vec<usize> = axes.iter().map(|&axis| shape[axis]).collect();
        let norm = pick(rng, &[Norm::Backward, Norm::Ortho, Norm::Forward]);
        let options = &Fft::axes(axes).len(lengths).norm(norm);
        let values = random::values(rng, &shape, F32, u32::MAX);
        let a = &random::layout(rng, &values);
        let trips = [
            ifft(fft(a, options).unwrap(), options),
            irfft(rfft(a, options).unwrap(), options),
            hfft(ihfft(a, options).unwrap(), options),
        ];
        for back in trips {
            assert!(back.unwrap().allclose(a, 0.0, 64.0 * epsilon(F32)).unwrap(), "seed {seed}");
        }
    });
}

#[test]
fn a_real_round_trip_of_odd_length_needs_the_length() -> Result<()> {
    let _turn = turn();
    let signal = array![3, 1, 4, 1, 5];
    let spectrum = rfft(&signal, 0)?;
    assert!(irfft(&spectrum, Fft::axes(0).len(5))?.allclose(&signal, 0.0, 1e-14)?);
    assert_eq!(irfft(&spectrum, 0)?.shape(), [4]);
    Ok(())
}

#[test]
fn brain_floats_go_as_half_floats_do() -> Result<()> {
    let _turn = turn();
    let a = array![8, 2, 4].cast(BF16);
    assert_eq!((fft(&a, 0)?.dtype(), rfft(&a, 0)?.dtype()), (C64, C64));
    assert_eq!((irfft(&a, 0)?.dtype(), irfft(&a, 0)?), (BF16, array![4, 1, 2, 1]));
    Ok(())
}

#[test]
fn a_nan_stays_in_its_lane() -> Result<()> {
    let _turn = turn();
    let mut a = nd::ones([40, 40], F32)?;
    a.set([3, 5], f32::NAN)?;
    for (axis, lane) in [(1, 3), (0, 5)] {
        for spectrum in [fft(&a, axis)?, rfft(&a, axis)?, irfft(&a, axis)?] {
            let spoilt = spectrum.isnan().any(axis)?;
            assert_eq!(spoilt, nd::arange(0, 40, 1, I32)?.equal(lane)?);
        }
    }
    Ok(())
}

#[test]
fn windowing_fuses_into_the_transform_of_frames() -> Result<()> {
    let _turn = turn();
    let (signal, window) = (nd::arange(0, 9000, 1, F32)?, nd::linspace(0, 1, 256, F32)?);
    nd::eval([&signal, &window])?;
    let frames = signal.windows(256, 64, 0)?;
    let (spectra, work) = runtime::profile(|| rfft(&frames * &window, -1));
    let spectra = spectra?;
    assert_eq!((work.kernels(), work.bytes_allocated()), (1, spectra.size() * 8));
    assert_eq!(spectra, rfft((&frames * &window).copy(), -1)?);
    Ok(())
}

#[test]
fn what_is_too_long_for_memory_is_refused() -> Result<()> {
    let _turn = turn();
    let one = array![1.0f32];
    let refused = |len: usize| fft(&one, Fft::axes(0).len(len)).unwrap_err().kind();
    assert_eq!((refused(1 << 50), refused(usize::MAX)), (ErrorKind::OutOfMemory, ErrorKind::Shape));

    // The result of this prime length fits, but its plan doesn't.
    runtime::set_memory_limit(runtime::memory().in_use + (32 << 20));
    assert_eq!(refused(1_000_003), ErrorKind::OutOfMemory);

    // Neither an empty batch nor a part that is cut off needs any.
    assert_eq!(rfft(nd::zeros([0, 1 << 50], F32)?, 1)?.shape(), [0, (1 << 49) + 1]);
    assert_eq!(fft(one.broadcast_to(1 << 50)?, Fft::axes(0).len(2))?, array![2, 0]);
    Ok(())
}

#[test]
fn errors_name_the_value_and_the_rule() {
    let _turn = turn();
    let a = array![[1.0f32], [2.0]];
    let errors = [
        (irfft(&a, 1), "irfft: axis 1 of shape (2,1) needs at least 2 entries, unless a length"),
        (
            fft(&a, Fft::axes(1).len(0)),
            "fft: the transform along axis 1 of shape (2,1) has length 0",
        ),
        (
            fft(&a, Fft::axes(0).len([2, 2])),
            "fft: the lengths (2,2) must be one number, or one for each of the axes [0]",
        ),
        (ihfft(a.cast(C64), 0), "ihfft: the input must be real, not C64"),
        (rfft(nd::scalar(1), ..), "rfft: there must be an axis of shape ()"),
        (fftshift(&a, [0, -2]), "fftshift: axis 0 is repeated"),
        (fftfreq(4, f64::NAN, F32), "fftfreq: the spacing is NaN"),
    ];
    for (result, start) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}
