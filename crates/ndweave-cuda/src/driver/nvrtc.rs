//! Compiling CUDA C++ to a card's machine code. `libraries::nvrtc` must have found the library.

use std::ffi::CString;
use std::hash::Hash;
use std::ptr;
use std::sync::LazyLock;

use super::cubins::Key;
use super::sys::Handle;
use super::sys::nvrtc::{self as sys, Status};
use crate::{Error, Result};

/// The names and the texts of the files in `device/`, each ending in a NUL.
macro_rules! headers {
    ($($name:literal),*) => {
        ([$(concat!($name, ".cuh\0")),*], [$(concat!(include_str!(concat!("../device/", $name, ".cuh")), "\0")),*])
    };
}

const HEADERS: ([&str; 13], [&str; 13]) = headers![
    "complex", "convolve", "folds", "numbers", "ops", "random", "reduce", "scan", "select", "sort",
    "space", "sparse", "store"
];

/// The major and the minor version.
pub(super) fn version() -> (i32, i32) {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: every version has this function, which writes two integers.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) };
    (major, minor)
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

struct Program(Handle);

impl Program {
    /// What a pair of functions give: one its size, and the other its bytes.
    fn output(
        &self,
        size: unsafe fn(Handle, *mut usize) -> Status,
        read: unsafe fn(Handle, *mut std::ffi::c_char) -> Status,
    ) -> Option<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is live, and `read` writes as many bytes as `size` says.
        unsafe {
            (size(self.0, &mut len) == Status::SUCCESS).then_some(())?;
            let mut bytes = vec![0; len];
            (read(self.0, bytes.as_mut_ptr().cast()) == Status::SUCCESS).then_some(bytes)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: NVRTC made the program, and nothing else holds it.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

fn options(architecture: i32) -> [String; 3] {
    // Division, square roots and subnormal numbers follow IEEE 754 by default.
    [format!("-arch=sm_{architecture}"), "--std=c++17".into(), "--fmad=false".into()]
}

/// The key of all that decides what [`compile`] gives.
pub(super) fn key(source: &str, architecture: i32) -> Key {
    static COMPILER: LazyLock<Key> = LazyLock::new(|| Key::of((version(), build(), HEADERS)));
    Key::of((*COMPILER, options(architecture), source))
}

/// The length and the time of the library's file, since its version leaves out the patch level.
#[cfg(unix)]
fn build() -> Option<impl Hash> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the answer is a struct of pointers. Its name is a C string that lasts while the
    // library is loaded, which is for good.
    let path = unsafe {
        let mut found = std::mem::zeroed();
        (libc::dladdr(sys::address()?, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    let metadata = std::fs::metadata(OsStr::from_bytes(path.to_bytes())).ok()?;
    Some((metadata.len(), metadata.modified().ok()))
}

#[cfg(windows)]
fn build() -> impl Hash {}

/// The cubin of `source`, which may include the files in `device/`.
pub(super) fn compile(source: &str, architecture: i32) -> Result<Vec<u8>> {
    let text = |text: String| CString::new(text).expect("generated source has no NUL");
    let (source, options) = (text(source.into()), options(architecture).map(text));
    let options = options.each_ref().map(|option| option.as_ptr());
    let [names, headers] = [HEADERS.0, HEADERS.1].map(|list| list.map(|text| text.as_ptr().cast()));

    let mut program = ptr::null_mut();
    // SAFETY: every string ends in a NUL, and each list has the length that is given for it.
    let status = unsafe {
        let (name, count) = (c"kernel.cu".as_ptr(), names.len() as i32);
        let (headers, names) = (headers.as_ptr(), names.as_ptr());
        sys::nvrtcCreateProgram(&mut program, source.as_ptr(), name, count, headers, names)
    };
    if status != Status::SUCCESS {
        return Err(Error::Fault(format!("NVRTC failed to start on a kernel: {status}")));
    }
    let program = Program(program);
    // SAFETY: the program is live, each option ends in a NUL, and their number is given.
    let status =
        unsafe { sys::nvrtcCompileProgram(program.0, options.len() as i32, options.as_ptr()) };
    let cubin = (status == Status::SUCCESS)
        .then(|| program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN));
    cubin.flatten().ok_or_else(|| {
        let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog);
        Error::Fault(format!(
            "NVRTC failed to compile a kernel ({status}). Check that libnvrtc-builtins is beside \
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
        if let Err(error) = libraries::nvrtc(&[13, 12]) {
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
