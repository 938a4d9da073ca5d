//! Which of NVIDIA's libraries are taken, and what is said if none will do.

use std::path::Path;
use std::process::Command;

use ndweave::DType::F32;
use ndweave::{self as nd, Context, ErrorKind, Result};

use crate::both::skip;
use crate::faults::{alone, assert_says, open, stand_in};

/// What a file of a library holds.
#[derive(Clone, Copy)]
enum Holds {
    StandIn,
    /// A second copy of the stand-in. It has no context, so any work for it ends the process.
    Decoy,
    Rubbish,
}

use Holds::*;

const DRIVER: (&str, Holds) = ("libcuda.so.1", StandIn);
const NVRTC: (&str, Holds) = ("libnvrtc.so.12", StandIn);

/// Runs `body` in a process whose loader finds only these `files`.
fn with_only(
    files: &[(&str, Holds)],
    variables: &[(&str, &str)],
    body: impl FnOnce() -> Result<()>,
) {
    let Some(home) = stand_in() else { return };
    let installed = Command::new("/sbin/ldconfig").arg("-p").output().unwrap().stdout;
    let installed = String::from_utf8_lossy(&installed);
    if ["libcuda.", "libnvrtc.", "libcublas.", "libcufft."].iter().any(|n| installed.contains(n)) {
        return skip("this machine's own CUDA libraries cannot be hidden");
    }
    let (real, folder) = (Path::new(&home).join("stand-in.so"), tempfile::tempdir().unwrap());
    for (name, holds) in files {
        let path = folder.path().join(name);
        match holds {
            StandIn => std::os::unix::fs::symlink(&real, path).unwrap(),
            Decoy => drop(std::fs::copy(&real, path).unwrap()),
            Rubbish => std::fs::write(path, [b'x'; 1000]).unwrap(),
        }
    }
    alone(&[variables, &[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())]].concat(), body);
}

fn check_unsupported(result: Result<()>, parts: &[&str]) -> Result<()> {
    assert_says(result.unwrap_err(), ErrorKind::Unsupported, parts);
    nd::wait_all()
}

fn multiply() -> Result<()> {
    let a = nd::ones([2, 2], (F32, Context::gpu(0)?))?;
    assert_eq!(a.matmul(&a)?.to_vec::<f32>()?, [2.0; 4]);
    Ok(())
}

#[test]
fn no_driver() {
    let parts = ["Context::gpu: no NVIDIA driver", "install", "libcuda.so.1: cannot open"];
    with_only(&[], &[], || check_unsupported(open(), &parts));
}

#[test]
fn no_nvrtc_that_loads() {
    let parts = ["libnvrtc", "nvidia-cuda-nvrtc", "LD_LIBRARY_PATH", "invalid ELF header"];
    with_only(&[DRIVER, ("libnvrtc.so.13", Rubbish)], &[], || check_unsupported(open(), &parts));
}

#[test]
fn no_cublas_or_cufft() {
    // Files with no version in their names will do, when there are no others.
    with_only(&[("libcuda.so", StandIn), ("libnvrtc.so", StandIn)], &[], || {
        let a = nd::ones([2, 2], (F32, Context::gpu(0)?))?;
        check_unsupported(nd::fft::fft(&a, 0).map(drop), &["fft: cuFFT"])?;
        assert_eq!(a.sum(..)?.item::<f32>()?, 4.0);
        check_unsupported(multiply(), &["matmul: cuBLAS", "nvidia-cublas"])
    });
}

#[test]
fn a_loaded_copy_wins_over_the_toolkits() {
    // The stand-in is one library, which is loaded by now as the driver.
    let loaded = ("libcublas.so.12", StandIn);
    let toolkit = ["libcublas.so.13", "libcublas.so", "libcuda.so"].map(|name| (name, Decoy));
    with_only(&[&[DRIVER, NVRTC, loaded], &toolkit[..]].concat(), &[], multiply);
}

#[test]
fn a_version_beyond_the_driver_is_not_taken() {
    let old = [("STAND_IN_DRIVER_VERSION", "12040"), ("STAND_IN_NVRTC_VERSION", "12")];
    let files = [DRIVER, NVRTC, ("libcublas.so.13", StandIn), ("libcublas.so", StandIn)];
    with_only(&files, &old, || {
        check_unsupported(multiply(), &["of CUDA 12 was not found", "libcublas.so.12"])
    });
}

#[test]
fn a_version_that_has_dropped_the_card_is_not_taken() {
    let files = [DRIVER, NVRTC, ("libcublas.so.13", StandIn)];
    with_only(&files, &[("STAND_IN_ARCHITECTURE", "70")], || {
        check_unsupported(multiply(), &["of CUDA 12 was not found"])
    });
}
