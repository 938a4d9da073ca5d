//! Finding NVIDIA's libraries. cudarc panics on a missing library or function, so each is checked
//! here before it is called.

use cudarc::driver::sys::{self, CUresult};
use cudarc::{cublas, cufft};

use super::{answer, ask, describe, nvrtc};
use crate::{Error, Result};

/// The oldest major version of CUDA that has all that we call.
const OLDEST: i32 = 12;

/// The variable that lists the directories of libraries.
const SEARCH_PATH: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

#[cold]
fn missing(name: &str, file: &str, wheel: &str) -> Error {
    Error::Unsupported(format!(
        "{name} ({file}) of CUDA 12 or 13 was not found: install the CUDA toolkit or the Python \
         wheel {wheel}, and add the library's directory to {SEARCH_PATH}"
    ))
}

#[cold]
fn too_old(name: &str, file: &str) -> Error {
    Error::Unsupported(format!(
        "the {name} that was found is older than CUDA {OLDEST}: install a newer one. A {file}.so with \
         no version in its name is preferred to any other, so if the system has an old one, put a \
         link of that name to the new one in a directory on {SEARCH_PATH}"
    ))
}

/// The major version of CUDA that the loaded driver supports.
fn driver_version() -> i32 {
    // SAFETY: the callers have found the driver, and every version has this function.
    unsafe { ask!(cuDriverGetVersion()) }.map_or(0, |version| version / 1000)
}

/// Loads and initialises the driver, and counts its cards.
pub(super) fn driver() -> Result<usize> {
    let unsupported = |message: String| Err(Error::Unsupported(message));
    // SAFETY: loading the driver runs only its own initialisers.
    if !unsafe { sys::is_culib_present() } {
        return unsupported(
            "no NVIDIA driver (libcuda) was found: install one of version 525 or later, or give this \
             container the host's, or use Context::cpu()"
                .into(),
        );
    }
    let version = driver_version();
    if version < OLDEST {
        return unsupported(format!(
            "the NVIDIA driver supports CUDA {version}, not {OLDEST}: install version 525 or later"
        ));
    }
    // SAFETY: the driver is loaded, and new enough.
    match unsafe { answer(sys::cuInit(0), ()).and_then(|()| ask!(cuDeviceGetCount())) } {
        Ok(count) => Ok(count as usize),
        Err(CUresult::CUDA_ERROR_NO_DEVICE) => Ok(0),
        Err(status) => unsupported(format!(
            "the NVIDIA driver does not start: {}. Check that nvidia-smi works, and that this process \
             is not a fork of one that used a GPU",
            describe(status)
        )),
    }
}

/// Loads NVRTC, which needs no driver, and gives its major version.
pub(super) fn nvrtc() -> Result<i32> {
    // SAFETY: loading NVRTC runs only its own initialisers.
    if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
        return Err(missing("NVRTC", "libnvrtc", "nvidia-cuda-nvrtc"));
    }
    Some(nvrtc::version())
        .filter(|&version| version >= OLDEST)
        .ok_or_else(|| too_old("NVRTC", "libnvrtc"))
}

/// Checks that NVRTC can make code that the driver runs on a card of this `architecture`.
pub(super) fn compiler(architecture: i32) -> Result<()> {
    let (version, driver) = (nvrtc()?, driver_version());
    if version > driver {
        return Err(Error::Unsupported(format!(
            "NVRTC is from CUDA {version}, but the driver supports only CUDA {driver}: update the \
             driver, or leave only CUDA {driver}'s libraries on {SEARCH_PATH}"
        )));
    }
    let known = nvrtc::architectures();
    if !known.contains(&architecture) {
        return Err(Error::Unsupported(format!(
            "the card is sm_{architecture}, but this NVRTC compiles only for {known:?}: install one \
             from a CUDA that supports the card"
        )));
    }
    Ok(())
}

/// Loads cuBLAS.
pub(super) fn cublas() -> Result<()> {
    // SAFETY: loading cuBLAS runs only its own initialisers.
    if !unsafe { cublas::sys::is_culib_present() } {
        return Err(missing("cuBLAS", "libcublas", "nvidia-cublas"));
    }
    // SAFETY: the symbol is not called. Of the functions that we use it came last, with CUDA 12.0.
    let newest = unsafe { cublas::sys::culib().get::<fn()>(b"cublasGemmStridedBatchedEx_64") };
    newest.map(drop).map_err(|_| too_old("cuBLAS", "libcublas"))
}

/// Loads cuFFT, every version of which has all that we call.
pub(super) fn cufft() -> Result<()> {
    // SAFETY: loading cuFFT runs only its own initialisers.
    if !unsafe { cufft::sys::is_culib_present() } {
        return Err(missing("cuFFT", "libcufft", "nvidia-cufft"));
    }
    Ok(())
}
