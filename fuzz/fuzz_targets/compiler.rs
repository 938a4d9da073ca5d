//! Any program on any layouts gives the interpreter's bits when it is compiled, and stays in its buffers.

#![no_main]

use ndweave_cpu_tests::{Choices, check};

/// Each choice takes as many bytes as it needs, or zeros once there are no more.
struct Bytes<'a>(std::slice::Iter<'a, u8>);

impl Choices for Bytes<'_> {
    fn below(&mut self, bound: usize) -> usize {
        let bytes = self.0.by_ref().take(1 + (bound.max(2) - 1).ilog(256) as usize);
        bytes.fold(0, |number, &byte| number << 8 | usize::from(byte)) % bound
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Bytes(bytes.iter())));
