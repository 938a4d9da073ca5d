//! The fast path agrees with the general one on any bytes, and what is read can be written and read again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ndweave_csv::check(bytes));
