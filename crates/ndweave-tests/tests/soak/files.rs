//! The steps that write arrays out and read them back.

use std::fs;
use std::path::{Path, PathBuf};

use ndweave::DType::{F64, I64, U64};
use ndweave::io::{self, Bundle, Format, Format::*};
use ndweave::{ErrorKind, NdArray, Result};
use ndweave_tests::model::Naive;
use ndweave_tests::model::random::pick;

use crate::counts::Event;
use crate::pair::{Pair, patiently};
use crate::program::Program;
use crate::stream::{Fault, Flaky};

/// A thread's own folder, which holds one file and one empty folder.
pub struct Folder<'a> {
    path: &'a Path,
    /// What the file must read as, once this program has saved it.
    saved: Option<Naive>,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Folder<'a> {
        let folder = Folder { path, saved: None };
        fs::write(folder.file(), "").unwrap();
        fs::create_dir_all(path.join("folder")).unwrap();
        folder
    }

    fn file(&self) -> PathBuf {
        self.path.join("file")
    }

    /// Reads back what was saved last, and checks that no save has left anything else behind.
    fn load(&self) -> Option<Pair> {
        let names = fs::read_dir(self.path).unwrap().map(|entry| entry.unwrap().file_name());
        let strays: Vec<_> = names.filter(|name| name != "file" && name != "folder").collect();
        assert!(strays.is_empty(), "a save left {strays:?}");

        let model = self.saved.clone()?;
        let pair = Pair::new(patiently(|| io::load(self.file())), model);
        patiently(|| pair.check());
        Some(pair)
    }
}

/// An array, a format that holds it, and what it will read back as.
fn subject(p: &mut Program) -> (NdArray, Format, Naive) {
    const FORMATS: [Format; 10] =
        [Npy, Npz, NpzDeflated, Safetensors, Mxnet, MxnetRecord, Nd4j, Nd4jText, Csv, Tsv];
    let Pair { array, model } = p.operand();
    let format = match pick(&mut p.rng, &FORMATS) {
        // Text is read as `F64`, and refused if that would round an integer.
        Csv | Tsv if array.ndim() != 2 || matches!(model.dtype, I64 | U64) => Npy,
        format => format,
    };
    let dtype = if matches!(format, Nd4jText | Csv | Tsv) { F64 } else { model.dtype };
    let values = model.values.iter().map(|value| value.cast(dtype)).collect();
    (array, format, Naive { shape: model.shape.clone(), dtype, values })
}

/// Passes if a call met an injected fault, and gave the error of this `kind`. It may have run out of
/// memory first.
fn expect_failure<T>(
    p: &mut Program,
    result: Result<T>,
    kind: ErrorKind,
    event: Event,
) -> Result<()> {
    match result {
        Ok(_) => panic!("a call succeeded in spite of its {kind:?} fault"),
        Err(error) if error.kind() != kind => return Err(error),
        Err(_) => p.counts.note(event),
    }
    Ok(())
}

pub fn stream(p: &mut Program) -> Result<()> {
    use Fault::*;
    let (array, format, expected) = subject(p);
    let mut bytes = Vec::new();

    let mut writer = Flaky::new(&mut bytes, &mut p.rng, &[Breaks, Ends], 4 * array.size() + 200);
    let written = io::write_all(&mut writer, &Bundle::unnamed([array]), format);
    match writer.met {
        Some(Breaks) => return expect_failure(p, written, ErrorKind::Io, Event::BrokenWriter),
        Some(Ends) => return expect_failure(p, written, ErrorKind::Io, Event::FullWriter),
        None => written?,
    }

    // Delimited text has no end mark, so when cut short it may look whole.
    let faults: &[Fault] = if matches!(format, Csv | Tsv) { &[Breaks] } else { &[Breaks, Ends] };
    let mut reader = Flaky::new(&bytes[..], &mut p.rng, faults, bytes.len());
    let read = io::read_all(&mut reader);
    match reader.met {
        Some(Breaks) => expect_failure(p, read, ErrorKind::Io, Event::BrokenReader),
        Some(Ends) => expect_failure(p, read, ErrorKind::Format, Event::ShortReader),
        None => {
            let pair = Pair::new(read?.arrays()[0].clone(), expected);
            pair.check()?;
            p.counts.note(Event::RoundTrip);
            p.keep(pair)
        }
    }
}

/// Saves over the last file, which must stay whole if that fails.
pub fn save(p: &mut Program) -> Result<()> {
    let (array, format, expected) = subject(p);
    let outcome = io::save_as(p.folder.file(), array, format);
    if outcome.is_ok() {
        p.folder.saved = Some(expected);
    }
    p.counts.note(if outcome.is_ok() { Event::RoundTrip } else { Event::FailedSave });
    outcome.and(p.folder.load().map_or(Ok(()), |pair| p.keep(pair)))
}

/// Saves to a path that not even the superuser can write.
pub fn save_to_bad_path(p: &mut Program) -> Result<()> {
    let (array, format, _) = subject(p);
    let path = p.folder.path.join(pick(&mut p.rng, &["folder", "file/a", "missing/a"]));
    let outcome = io::save_as(path, array, format);
    p.folder.load();
    expect_failure(p, outcome, ErrorKind::Io, Event::BadPath)
}
