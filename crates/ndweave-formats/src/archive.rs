//! Zips: listing their members, and telling what kind they are.

use std::io;

use ndweave_store::Source;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::cursor::{Cursor, Member, Window};
use crate::error::{Error, Result, fail, quoted, require};
use crate::{Catalog, Kind, entry, limits, nd4j, npz};

/// The members of a Deeplearning4j model that are arrays.
const MODEL_ARRAYS: [&str; 2] = ["coefficients", "updaterState"];

pub(crate) fn read(source: &dyn Source) -> Result<Catalog> {
    let members = members(source)?;
    if !members.iter().any(|(name, _)| name == "coefficients.bin") {
        let deflated = members.iter().any(|(_, member)| member.deflated.is_some());
        let kind = if deflated { Kind::NpzDeflated } else { Kind::Npz };
        return Ok(Catalog::of(kind, npz::read(source, &members)?));
    }
    let array = |(file, member): &(String, Member)| {
        let name = file.strip_suffix(".bin").filter(|name| MODEL_ARRAYS.contains(name))?;
        // A model that has no parameters leaves the member empty.
        let entry = (member.len > 0).then(|| nd4j::read(&mut Cursor::new(source, *member)))?;
        Some(entry.map(|entry| entry.named(name)).map_err(|error| error.within(file)))
    };
    Ok(Catalog::of(Kind::Dl4j, members.iter().filter_map(array).collect::<Result<_>>()?))
}

/// The files of a zip, in order. Sizes come from the central directory, as local headers may hold zeros.
fn members(source: &dyn Source) -> Result<Vec<(String, Member)>> {
    let mut zip = ZipArchive::new(Window::new(source, 0, source.len())).map_err(unreadable)?;
    // Otherwise the directory that was found is that of a zip within a member, and ours is cut off.
    require!(zip.offset() == 0, "the zip has no directory of its own, so it is cut short");
    let (mut members, mut total) = (Vec::new(), 0u64);
    for number in 0..entry::count(zip.len() as u64)? {
        let file = zip.by_index_raw(number).map_err(unreadable)?;
        let (name, len, stored) =
            (file.name().map_err(unreadable)?.into_owned(), file.size(), file.compressed_size());
        let deflated = match file.compression() {
            _ if file.is_dir() => continue,
            _ if file.encrypted() => fail!(Unsupported, "{} is encrypted", quoted(name)),
            CompressionMethod::Stored => None,
            CompressionMethod::Deflated => Some(stored),
            other => fail!(
                Unsupported,
                "{} is compressed by {other}, not stored or deflated",
                quoted(name)
            ),
        };
        // Members that share their bytes could fill any memory.
        total = total.saturating_add(stored);
        let start = file.data_start().unwrap_or(u64::MAX);
        require!(
            start.saturating_add(stored).max(total) <= source.len(),
            "the zip is too short for the {stored} bytes of {}",
            quoted(name)
        );
        require!(
            deflated
                .map_or(len == stored, |stored| len <= stored.saturating_mul(limits::INFLATION)),
            "the {stored} bytes of {} cannot hold the {len} that the zip claims",
            quoted(name)
        );
        members.push((name, Member { start, len, deflated, crc: Some(file.crc32()) }));
    }
    Ok(members)
}

fn unreadable(error: ZipError) -> Error {
    match error {
        ZipError::Io(error)
            if ![io::ErrorKind::UnexpectedEof, io::ErrorKind::InvalidInput]
                .contains(&error.kind()) =>
        {
            Error::Io(error)
        }
        other => Error::Malformed(format!("the zip is damaged or cut short: {other}")),
    }
}
