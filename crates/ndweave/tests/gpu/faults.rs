//! What is missing, full or broken gives an error that says what to do, and the process carries on.
//!
//! Libraries are loaded once, so most of these tests run again in a process of their own.

use std::path::Path;
use std::process::Command;
use std::sync::PoisonError;

use ndweave::DType::{F32, U8};
use ndweave::{self as nd, Context, Error, ErrorKind, Result, array};

use crate::both::{CARD, find_gpu, skip, with_gpu};

#[track_caller]
fn assert_says(error: Error, kind: ErrorKind, parts: &[&str]) {
    let message = error.to_string();
    assert!(error.kind() == kind && parts.iter().all(|part| message.contains(part)), "{error:?}");
    assert_eq!(array![1, 2].sum(..).unwrap().item::<i32>().unwrap(), 3);
}

/// Runs the calling test again with these variables, and there runs `body`. Gives what it printed.
fn alone(variables: &[(&str, &str)], body: impl FnOnce() -> Result<()>) -> Option<String> {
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
fn stand_in() -> Option<String> {
    std::env::var("STAND_IN").inspect_err(|_| skip("it needs the stand-in driver")).ok()
}

/// Runs `body` with only these of the stand-in's libraries. It must fail, unless the system has its own.
fn without_the_rest(libraries: &[&str], body: impl FnOnce() -> Result<()>, parts: &[&str]) {
    let Some(home) = stand_in() else { return };
    let folder = tempfile::tempdir().unwrap();
    for name in libraries.iter().map(|name| format!("lib{name}.so")) {
        #[cfg(unix)]
        std::os::unix::fs::symlink(Path::new(&home).join(&name), folder.path().join(&name))
            .unwrap();
    }
    let installed = Command::new("/sbin/ldconfig").arg("-p").output().unwrap().stdout;
    if ["libcuda.", "libnvrtc.", "libcublas."]
        .iter()
        .any(|name| String::from_utf8_lossy(&installed).contains(name))
    {
        return skip("this machine's own CUDA libraries cannot be hidden");
    }
    alone(&[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())], || {
        assert_says(body().unwrap_err(), ErrorKind::Unsupported, parts);
        nd::wait_all()
    });
}

fn open() -> Result<()> {
    Context::gpu(0).map(drop)
}

#[test]
fn no_driver() {
    without_the_rest(&[], open, &["Context::gpu: no NVIDIA driver", "install"]);
}

#[test]
fn no_nvrtc() {
    without_the_rest(&["cuda"], open, &["libnvrtc", "nvidia-cuda-nvrtc", "LD_LIBRARY_PATH"]);
}

#[test]
fn no_cublas_or_cufft() {
    let body = || {
        let a = nd::ones([2, 2], (F32, Context::gpu(0)?))?;
        assert_says(nd::fft::fft(&a, 0).unwrap_err(), ErrorKind::Unsupported, &["fft: cuFFT"]);
        assert_eq!(a.sum(..)?.item::<f32>()?, 4.0);
        a.matmul(&a).map(drop)
    };
    without_the_rest(&["cuda", "nvrtc"], body, &["matmul: cuBLAS", "nvidia-cublas"]);
}

#[test]
fn versions_that_do_not_go_together() {
    let cases = [
        ("STAND_IN_DRIVER_VERSION", "11080", "supports CUDA 11, not 12"),
        ("STAND_IN_DRIVER_VERSION", "12040", "NVRTC is from CUDA 13, but the driver"),
        ("STAND_IN_NVRTC_VERSION", "11", "is older than CUDA 12"),
        ("STAND_IN_ARCHITECTURE", "35", "the card is sm_35"),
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
        assert!(!lost.to_string().is_empty() && lost != lost.exp());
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
    alone(&[("STAND_IN_MAX_KERNELS", "1")], || {
        let x = nd::zeros([9, 40], (F32, Context::gpu(0)?))?;
        for k in 1..6 {
            let part = x.slice(nd::s![k.., k..;k])?;
            assert_eq!((&part * k + k + 3).get::<usize>([1, 1])?, k + 3);
        }
        assert_says(x.exp().eval().unwrap_err(), ErrorKind::Device, &["NVRTC", "too many kernels"]);
        Ok(())
    });
}
