//! Any bytes give an error, or arrays that lie within their elements. The first bytes pick the parser.

#![no_main]

use ndweave_formats::{Body, HEAD_LEN, Header, Joined, open};

/// A sparse or deflated array may rightly be far larger than its file.
const ROOM: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Some(catalog)) = open(&bytes, &bytes[..bytes.len().min(HEAD_LEN)], ROOM) else { return };
    let joined = catalog.joined.iter().map(|Joined { entry, .. }| (&entry.header, &entry.body));
    catalog
        .headers
        .iter()
        .zip(&catalog.bodies)
        .chain(joined)
        .for_each(|(header, body)| check(bytes, header, body));
});

fn check(bytes: &[u8], header: &Header, body: &Body) {
    if let Some(parts) = body.parts() {
        return parts.arrays.iter().for_each(|part| check(bytes, &part.header, &part.body));
    }
    let read = |body: &Body, shape: &[usize]| {
        let (len, layout) = body.layout(shape);
        let extent = layout.extent();
        assert!(extent.start >= 0 && extent.end as usize <= len);
        let len = len * header.dtype.itemsize();
        if len <= ROOM {
            let _ = body.read(&bytes, &mut vec![0; len], 1);
        }
    };
    read(body, &header.shape);
    if let [len, rest @ ..] = &header.shape[..]
        && let Some(rows) = body.rows(&header.shape, len / 2..*len)
    {
        read(&rows, &[&[len - len / 2], rest].concat());
    }
}
