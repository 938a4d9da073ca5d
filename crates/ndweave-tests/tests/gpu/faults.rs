//! What is missing, full or broken gives an error that says what to do, and the process carries on.
//!
//! Libraries are loaded once, so most of these tests run again in a process of their own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::PoisonError;

use ndweave::DType::{F32, U8};
use ndweave::{self as nd, Context, Error, ErrorKind, Result, array};

use crate::both::{CARD, find_gpu, skip, with_gpu};

#[track_caller]
pub fn assert_says(error: Error, kind: ErrorKind, parts: &[&str]) {
    let message = error.to_string();
    assert!(error.kind() == kind && parts.iter().all(|part| message.contains(part)), "{error:?}");
    assert_eq!(array![1, 2].sum(..).unwrap().item::<i32>().unwrap(), 3);
}

/// Runs the calling test again with these variables, and there runs `body`. Gives what it printed.
pub fn alone(variables: &[(&str, &str)], body: impl FnOnce() -> Result<()>) -> Option<String> {
    const MARK: &str = "NDWEAVE_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        body().unwrap();
        return None;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env(MARK, "1");
    // The real NVRTC needs the library path, which some of these tests replace.
    again.env_remove("STAND_IN_NVRTC");
    let output = again.envs(variables.iter().copied()).output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.contains("1 passed"), "{out}{err}");
    err.lines()
        .filter_map(|line| line.strip_prefix("SKIPPED ")?.split_once(": "))
        .for_each(|(_, why)| skip(why));
    Some(err.into_owned())
}

/// The stand-in's directory.
pub fn stand_in() -> Option<String> {
    std::env::var("STAND_IN").inspect_err(|_| skip("it needs the stand-in driver")).ok()
}

pub fn open() -> Result<()> {
    Context::gpu(0).map(drop)
}

#[test]
fn versions_that_do_not_go_together() {
    let cases = [
        ("STAND_IN_DRIVER_VERSION", "11080", "supports CUDA 11, not 12"),
        ("STAND_IN_DRIVER_VERSION", "12040", "NVRTC is from CUDA 13, but the driver"),
        ("STAND_IN_NVRTC_VERSION", "11", "is older than CUDA 12"),
        ("STAND_IN_ARCHITECTURE", "35", "the card is sm_35"),
        ("STAND_IN_INIT_STATUS", "34", "only the toolkit's stub"),
        ("STAND_IN_INIT_STATUS", "12345", "(status 12345)"),
        ("STAND_IN_CARDS", "0", "there is no GPU 0: CUDA shows 0"),
    ];
    for (name, value, part) in stand_in().map_or(vec![], |_| cases.to_vec()) {
        let ran_here = alone(&[(name, value), ("EXPECTED", part)], || {
            let part = std::env::var("EXPECTED").unwrap();
            assert_says(open().unwrap_err(), ErrorKind::Unsupported, &[&part]);
            Ok(())
        });
        if ran_here.is_none() {
            break;
        }
    }
}

#[test]
fn no_such_card() {
    with_gpu(|_| {
        for number in [1000, usize::MAX] {
            let parts = [&format!("there is no GPU {number}"), "CUDA_VISIBLE_DEVICES"];
            assert_says(Context::gpu(number).unwrap_err(), ErrorKind::Unsupported, &parts);
        }
        Ok(())
    });
}

#[test]
fn a_full_card_refuses_and_recovers() {
    let _whole = CARD.write().unwrap_or_else(PoisonError::into_inner);
    let Some(gpu) = find_gpu() else { return };
    nd::runtime::set_memory_limit(nd::runtime::memory_limit());
    alone(&[("STAND_IN_MEMORY", "200000000")], || {
        const LEAST: usize = 1 << 20;
        let mut kept = nd::ones(LEAST, (F32, gpu))?;
        let (before, mut ballast, mut bytes) = (kept.clone(), Vec::new(), 1 << 50);
        while bytes >= LEAST {
            match nd::zeros(bytes, (U8, gpu)) {
                Ok(array) => ballast.push(array),
                Err(error) => {
                    let parts =
                        ["out of memory on GPU 0", &format!("allocate {bytes} bytes"), "smaller"];
                    assert_says(error, ErrorKind::OutOfMemory, &parts);
                    bytes /= 2;
                }
            }
        }
        let pending = &kept + 1.0;
        assert_eq!(pending.eval().unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(kept.set(0, 5.0).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(kept.copy().to_vec::<f32>().unwrap_err().kind(), ErrorKind::OutOfMemory);
        drop(ballast);
        assert_eq!(
            (pending.get::<f32>(7)?, kept.get::<f32>(0)?, before.get::<f32>(0)?),
            (2.0, 1.0, 1.0)
        );
        Ok(())
    });
}

#[test]
fn a_fault_reaches_whoever_waits_and_spares_the_other_contexts() {
    let Some(_) = stand_in() else { return };
    alone(&[("STAND_IN_FAULT_AT", "1")], || {
        // The call returns before its kernel has run.
        let lost = nd::ones(10, (F32, Context::gpu(0)?))?;
        assert_says(nd::wait_all().unwrap_err(), ErrorKind::Device, &["GPU 0 failed", "CPU"]);
        assert_eq!(lost.to_vec::<f32>().unwrap_err().kind(), ErrorKind::Device);
        assert_eq!(lost.sum(..).unwrap_err().kind(), ErrorKind::Device);
        assert!(!lost.to_string().is_empty());
        assert!(catch_unwind(AssertUnwindSafe(|| lost == lost.exp())).is_err());
        assert_eq!(nd::ones(10, (F32, Context::gpu(1)?))?.sum(..)?.item::<f32>()?, 10.0);
        Ok(())
    });
}

#[test]
fn work_beyond_one_launch_is_refused() {
    with_gpu(|gpu| {
        let enormous = nd::ones(1, (F32, gpu))?.broadcast_to(1usize << 58)?;
        assert_eq!(enormous.sum(..).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(enormous.slice(..9)?.sum(..)?.item::<f32>()?, 9.0);
        Ok(())
    });
}

#[test]
fn a_loop_compiles_once_and_a_failure_to_compile_is_an_error() {
    let Some(_) = stand_in() else { return };
    alone(&[("STAND_IN_MAX_KERNELS", "1"), ("STAND_IN_NVRTC_STATUS", "12345")], || {
        let x = nd::zeros([9, 40], (F32, Context::gpu(0)?))?;
        for k in 1..6 {
            let part = x.slice(nd::s![k.., k..;k])?;
            assert_eq!((&part * k + k + 3).get::<usize>([1, 1])?, k + 3);
        }
        let parts = ["NVRTC", "status 12345", "too many kernels"];
        assert_says(x.exp().eval().unwrap_err(), ErrorKind::Device, &parts);
        Ok(())
    });
}

/// Runs `operation` on squares of ones, of a side that `library` fails for and of one that it takes.
fn check_spares_the_card(
    library: (&str, &str),
    operation: impl Fn(&nd::NdArray) -> Result<nd::NdArray>,
    kind: ErrorKind,
    part: &str,
) {
    let Some(_) = stand_in() else { return };
    alone(&[library], || {
        let a = nd::ones([7, 7], (F32, Context::gpu(0)?))?;
        assert_says(operation(&a).unwrap_err(), kind, &[part, "The card still works"]);
        assert_eq!(operation(&a.slice(nd::s![..4, ..4])?)?.abs().get::<f32>([0, 0])?, 4.0);
        Ok(())
    });
}

#[test]
fn a_size_that_cufft_refuses_is_unsupported() {
    let (status, part) =
        (("STAND_IN_CUFFT_STATUS", "8"), "length 7 with cuFFT (CUFFT_INVALID_SIZE)");
    check_spares_the_card(status, |a| nd::fft::fft(a, 1), ErrorKind::Unsupported, part);
}

#[test]
fn an_unknown_status_of_cufft_is_reported() {
    let status = ("STAND_IN_CUFFT_STATUS", "10");
    check_spares_the_card(status, |a| nd::fft::fft(a, 1), ErrorKind::Device, "status 10");
}

#[test]
fn a_product_that_cublas_refuses_is_unsupported() {
    let status = ("STAND_IN_CUBLAS_STATUS", "15");
    check_spares_the_card(status, |a| a.matmul(a), ErrorKind::Unsupported, "NOT_SUPPORTED");
}

#[test]
fn an_unknown_status_of_cublas_is_reported() {
    let status = ("STAND_IN_CUBLAS_STATUS", "12345");
    check_spares_the_card(status, |a| a.matmul(a), ErrorKind::Device, "status 12345");
}

#[test]
fn a_later_process_takes_its_kernels_from_the_disk() {
    let (Some(_), home) = (stand_in(), tempfile::tempdir().unwrap()) else { return };
    // Gives false in the process that runs the kernel.
    let run = |variables: &[(&str, &str)]| {
        let cache = ("XDG_CACHE_HOME", home.path().to_str().unwrap());
        let body = || {
            let found = nd::ones(3, (F32, Context::gpu(0)?)).and_then(|a| a.to_vec::<f32>());
            match std::env::var_os("MISSES") {
                Some(_) => assert_says(found.unwrap_err(), ErrorKind::Device, &["NVRTC"]),
                None => assert_eq!(found?, [1.0; 3]),
            }
            Ok(())
        };
        alone(&[&[cache], variables].concat(), body).is_some()
    };
    if !run(&[]) {
        return;
    }
    let (no_compiler, misses) = (("STAND_IN_MAX_KERNELS", "0"), ("MISSES", "1"));
    run(&[no_compiler]);
    run(&[no_compiler, misses, ("STAND_IN_ARCHITECTURE", "80")]);
    run(&[no_compiler, misses, ("STAND_IN_NVRTC_VERSION", "12")]);

    for file in home.path().join("ndweave/kernels").read_dir().unwrap() {
        std::fs::write(file.unwrap().path(), "damaged beyond its checksum").unwrap();
    }
    run(&[no_compiler, misses]);
    run(&[]);
    run(&[no_compiler]);
}
