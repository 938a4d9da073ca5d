//! Finding arrays by name, keeping notes, and what a message repeats of either.

use std::collections::{BTreeMap, HashMap};

use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{self as nd, Result, array};

use crate::bytes_of;

fn word(rng: &mut fastrand::Rng) -> String {
    (0..rng.usize(..4)).map(|_| ['a', 'b', '\0', 'é'][rng.usize(..4)]).collect()
}

#[test]
fn the_last_array_of_each_name_is_found() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let names: Vec<_> = (0..100).map(|_| word(rng)).collect();
    let bundle: Bundle = names.iter().zip((0..).map(nd::scalar::<i32>)).collect();
    let reader = Reader::from_stream(&bytes_of(&bundle, Format::Mxnet)?[..])?;
    let last: HashMap<_, _> = names.iter().zip(0..).collect();
    for wanted in (0..500).map(|_| word(rng)) {
        let position = last.get(&wanted).copied();
        assert_eq!(reader.position(&wanted).ok(), position);
        assert_eq!(bundle.get(&wanted).ok().map(|array| array.item().unwrap()), position);
    }
    Ok(())
}

#[test]
fn the_last_note_of_each_key_is_kept() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(2);
    let (mut bundle, mut wanted) = (Bundle::default(), BTreeMap::new());
    for _ in 0..100 {
        let (key, value) = (word(rng), word(rng));
        bundle = bundle.with_metadata([(&key, &value)]);
        wanted.insert(key, value);
        assert_eq!(*bundle.metadata(), wanted);
    }
    let reader = Reader::from_stream(&bytes_of(&bundle, Format::Safetensors)?[..])?;
    assert_eq!(*reader.metadata(), wanted);
    assert!(reader.iter_metadata().eq(wanted));
    Ok(())
}

#[test]
fn a_slip_anywhere_in_a_name_gets_that_name_first() {
    let names = (0..3000).map(|k| format!("model.layers.{}.{}", k / 2, ["weight", "bias"][k % 2]));
    let bundle: Bundle = names.map(|name| (name, array![0])).collect();
    for slip in ["modle.layers.734.bias", "model.layer.734.bias", "model.layers.734.bais"] {
        let message = bundle.get(slip).unwrap_err().to_string();
        assert!(
            message.contains(r#"of the 3000 names are "model.layers.734.bias", "#),
            "{message}"
        );
    }
}

#[test]
fn a_message_repeats_only_part_of_a_long_text() {
    let long = "é".repeat(1 << 20);
    let named =
        |count: usize| Bundle::from_iter((0..count).map(|k| (format!("{long}{k}"), array![0])));
    for error in [
        named(2).get("nope").unwrap_err(),
        named(20).get(&long).unwrap_err(),
        long.parse::<Format>().unwrap_err(),
        io::load(&long).unwrap_err(),
        io::save(&long, array![0]).unwrap_err(),
        io::save_as(&long, array![0], Format::Npy).unwrap_err(),
    ] {
        let message = error.to_string();
        assert!(message.contains("éé") && message.len() < 3000, "{} bytes", message.len());
    }
}
