//! A save loses nothing.

use std::fs;

use ndweave::DType::{C64, F32};
use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{self as nd, ErrorKind, Result, array};

use crate::round_trips::sample;

#[test]
fn a_refused_save_leaves_the_old_file_and_no_other() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.params");
    io::save(&path, array![1, 2])?;
    // The second of these fails only when its values are needed.
    let too_large = nd::ones(1, F32)?.broadcast_to(1usize << 50)?.copy();
    for bad in [array![1].cast(C64), too_large.slice(..9)?] {
        assert!(io::save_all(&path, &Bundle::unnamed([nd::ones(300_000, F32)?, bad])).is_err());
        assert_eq!(io::load(&path)?, array![1, 2]);
        assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    }
    Ok(())
}

#[test]
fn saving_over_a_file_changes_nothing_that_was_read_or_opened() -> Result<()> {
    let (folder, a) = (tempfile::tempdir()?, nd::arange(0, 100_000, 1, F32)?);
    let path = folder.path().join("a.NPY");
    io::save(&path, &a)?;
    let (loaded, reader) = (io::load(&path)?, Reader::open(&path)?);
    io::save(&path, loaded.flip(0)? * 2.0)?;
    assert_eq!((loaded, reader.read_at(0)?), (a.clone(), a.clone()));
    assert_eq!(io::load(format!("file://{}", path.display()))?, a.flip(0)? * 2.0);
    Ok(())
}

#[test]
fn errors_name_the_file_and_the_way_out() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let error = io::save(folder.path().join("weights"), array![1]).unwrap_err().to_string();
    assert!(
        error.starts_with("save: the name") && error.contains(".safetensors, .params"),
        "{error}"
    );

    let path = folder.path().join("a.npz");
    let missing = io::load(&path).unwrap_err();
    let cause = std::error::Error::source(&missing)
        .and_then(|cause| cause.downcast_ref::<std::io::Error>());
    assert_eq!(
        (missing.kind(), cause.unwrap().kind()),
        (ErrorKind::Io, std::io::ErrorKind::NotFound)
    );
    io::save_all(&path, &sample(Format::Npz))?;
    assert!(
        io::load(&path)
            .unwrap_err()
            .to_string()
            .ends_with("a.npz has 4 arrays, not 1: use `load_all` or a `Reader`")
    );
    Ok(())
}

#[test]
fn a_stream_that_fills_up_gives_its_error_and_no_whole_file() {
    let bundle = Bundle::unnamed([nd::arange(0, 200_000, 1, F32).unwrap()]);
    for format in
        [Format::Npy, Format::Npz, Format::NpzDeflated, Format::Safetensors, Format::Nd4jText]
    {
        let mut room = [0; 100_000];
        assert_eq!(
            io::write_all(&mut room[..], &bundle, format).unwrap_err().kind(),
            ErrorKind::Io
        );
        assert!(io::read_all(&room[..]).is_err(), "{format}");
    }
}
