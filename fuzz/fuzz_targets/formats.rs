//! Any bytes give an error, or arrays that lie within their elements. The first bytes pick the parser.

#![no_main]

use ndweave_formats::{HEAD_LEN, open};

/// A sparse or deflated array may rightly be far larger than its file.
const ROOM: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Some(catalog)) = open(&bytes, &bytes[..bytes.len().min(HEAD_LEN)], ROOM) else { return };
    for entry in catalog.entries {
        let extent = entry.layout.extent();
        assert!(extent.start >= 0 && extent.end as usize <= entry.stored_len());
        let rows = entry.layout.shape.first().and_then(|&len| entry.rows(len / 2..len));
        for entry in rows.iter().chain([&entry]) {
            let len = entry.stored_len() * entry.dtype.itemsize();
            if len <= ROOM {
                let _ = entry.read(&bytes, &mut vec![0; len], 1);
            }
        }
    }
});
