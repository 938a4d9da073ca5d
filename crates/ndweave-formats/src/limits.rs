//! The most that a file may ask for. `docs/files.md` states them.

/// Arrays in one file.
pub const ENTRIES: usize = 1 << 20;
/// Bytes in a name: what a zip has room for, less `.npy`.
pub const NAME_BYTES: usize = u16::MAX as usize - 4;
/// Bytes in the header of a `.npy`. NumPy itself stops at 10,000.
pub const NPY_HEADER_BYTES: usize = 1 << 20;
/// Bytes in the header of a safetensors file, as in that library.
pub const SAFETENSORS_HEADER_BYTES: usize = 100_000_000;
/// Bytes in a line of a Matrix Market file, whose own rules allow 1,024.
pub const LINE_BYTES: usize = 1 << 20;
/// What a byte of a zip may inflate to. Deflate can reach no more, so it refuses only false sizes.
pub const INFLATION: u64 = 1032;
/// Elements in an array, as everywhere in ndweave. An axis of length 0 counts as 1.
pub const ELEMENTS: usize = i64::MAX as usize / 16;
