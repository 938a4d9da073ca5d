//! Compiling CUDA C++ to a card's machine code. `libraries::nvrtc` must have found the library.

use std::ffi::{CStr, CString};
use std::ptr;

use cudarc::nvrtc::sys::{self, nvrtcResult::NVRTC_SUCCESS};

use crate::{Error, Result};

/// The names and the texts of the files in `device/`, each ending in a NUL.
macro_rules! headers {
    ($($name:literal),*) => {
        ([$(concat!($name, ".cuh\0")),*], [$(concat!(include_str!(concat!("../device/", $name, ".cuh")), "\0")),*])
    };
}

const HEADERS: ([&str; 13], [&str; 13]) = headers![
    "complex",
    "convolve",
    "folds",
    "normalize",
    "numbers",
    "ops",
    "random",
    "reduce",
    "scan",
    "select",
    "sort",
    "space",
    "store"
];

/// The major version.
pub(super) fn version() -> i32 {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: every version has this function, which writes two integers.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) };
    major
}

/// The compute capabilities that it compiles for.
pub(super) fn architectures() -> Vec<i32> {
    let mut count = 0;
    // SAFETY: the second call writes as many integers as the first says.
    unsafe {
        sys::nvrtcGetNumSupportedArchs(&mut count);
        let mut architectures = vec![0; count as usize];
        sys::nvrtcGetSupportedArchs(architectures.as_mut_ptr());
        architectures
    }
}

struct Program(sys::nvrtcProgram);

impl Program {
    /// What a pair of functions give: one its size, and the other its bytes.
    fn output(
        &self,
        size: unsafe fn(sys::nvrtcProgram, *mut usize) -> sys::nvrtcResult,
        read: unsafe fn(sys::nvrtcProgram, *mut std::ffi::c_char) -> sys::nvrtcResult,
    ) -> Option<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is live, and `read` writes as many bytes as `size` says.
        unsafe {
            (size(self.0, &mut len) == NVRTC_SUCCESS).then_some(())?;
            let mut bytes = vec![0; len];
            (read(self.0, bytes.as_mut_ptr().cast()) == NVRTC_SUCCESS).then_some(bytes)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: NVRTC made the program, and nothing else holds it.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

/// The cubin of `source`, which may include the files in `device/`.
pub(super) fn compile(source: &str, architecture: i32) -> Result<Vec<u8>> {
    let text = |text: String| CString::new(text).expect("generated source has no NUL");
    let (source, target) = (text(source.into()), text(format!("-arch=sm_{architecture}")));
    // Division, square roots and subnormal numbers follow IEEE 754 by default.
    let options = [&target, c"--std=c++17", c"--fmad=false"].map(CStr::as_ptr);
    let [names, headers] = [HEADERS.0, HEADERS.1].map(|list| list.map(|text| text.as_ptr().cast()));

    let mut program = ptr::null_mut();
    // SAFETY: every string ends in a NUL, and each list has the length that is given for it.
    let status = unsafe {
        let (name, count) = (c"kernel.cu".as_ptr(), names.len() as i32);
        let (headers, names) = (headers.as_ptr(), names.as_ptr());
        sys::nvrtcCreateProgram(&mut program, source.as_ptr(), name, count, headers, names)
    };
    if status != NVRTC_SUCCESS {
        return Err(Error::Fault(format!("NVRTC failed to start on a kernel: {status:?}")));
    }
    let program = Program(program);
    // SAFETY: the program is live, each option ends in a NUL, and their number is given.
    let status =
        unsafe { sys::nvrtcCompileProgram(program.0, options.len() as i32, options.as_ptr()) };
    let cubin = (status == NVRTC_SUCCESS)
        .then(|| program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN));
    cubin.flatten().ok_or_else(|| {
        let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog);
        Error::Fault(format!(
            "NVRTC failed to compile a kernel ({status:?}). Check that libnvrtc-builtins is beside \
             libnvrtc. If it is, this is a fault in ndweave:\n{}",
            String::from_utf8_lossy(&log.unwrap_or_default()).trim_end_matches(['\0', '\n'])
        ))
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::driver::libraries;

    #[test]
    fn nvrtc_makes_a_cubin_without_a_driver_and_reports_bad_source() {
        if let Err(error) = libraries::nvrtc() {
            assert!(std::env::var_os("NDWEAVE_REQUIRE_NVRTC").is_none(), "{error:?}");
            // Straight to the stream, which the test harness doesn't capture.
            return writeln!(std::io::stderr(), "SKIPPED: the test of NVRTC: {error:?}").unwrap();
        }
        let source = "#include \"complex.cuh\"\n__global__ void f(c64* z) { *z = op::exp(*z); }";
        assert!(compile(source, 80).unwrap().starts_with(b"\x7fELF"));
        let Err(Error::Fault(message)) = compile("no_such_type x;", 80) else { panic!() };
        assert!(message.contains("no_such_type"), "{message}");
    }
}
