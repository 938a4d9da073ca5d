//! Listing a file and reading one array fetch little else.

use std::io;
use std::sync::Mutex;

use ndweave_core::DType;
use ndweave_formats::{HEAD_LEN, Item, Metadata, Result, mxnet, nd4j, npz, open, safetensors};
use ndweave_store::Source;

/// A file, and the length of each read of it.
struct Counted(Vec<u8>, Mutex<Vec<usize>>);

impl Source for Counted {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.1.lock().unwrap().push(out.len());
        self.0.read_at(offset, out)
    }

    fn is_remote(&self) -> bool {
        true
    }
}

#[test]
fn one_array_of_many_costs_its_own_bytes_and_the_headers() -> Result<()> {
    const LEN: usize = 1 << 20;
    let noise = |seed: u64| {
        (1..=LEN as u64)
            .map(|k| ((k * k * (2 * seed + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8)
            .collect()
    };
    let all: Vec<Vec<u8>> = (0..8).map(noise).collect();
    let items: Vec<_> = all.iter().map(|elements| Item::new(DType::U8, &[LEN], elements)).collect();

    let mut files = [(); 5].map(|()| Vec::new());
    mxnet::write_list(&items, &mut files[0])?;
    nd4j::write(&items, &mut files[1])?;
    safetensors::write(&items, &Metadata::default(), &mut files[2])?;
    npz::write(&items, false, &mut files[3])?;
    npz::write(&items, true, &mut files[4])?;
    for file in files {
        let (source, mut out) = (Counted(file, Mutex::default()), vec![0; LEN]);
        let catalog = open(&source, &source.0[..HEAD_LEN], 0)?.unwrap();
        catalog.bodies[5].read(&source, &mut out, 2)?;
        assert!(out == all[5]);
        let reads = source.1.lock().unwrap();
        assert!(
            reads.len() < 40 && reads.iter().sum::<usize>() < LEN + LEN / 4,
            "{:?}: {reads:?}",
            catalog.kind
        );
    }
    Ok(())
}
