//! The examples in the manual print what it says that they do.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

#[test]
fn the_manuals_examples_hold() {
    let sandbox = Sandbox::new();
    let directory = Path::new(env!("CARGO_BIN_EXE_ndweave")).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());

    let blocks = include_str!("../../../../docs/command.md").split("```").skip(1).step_by(2);
    let (mut transcript, mut json) = (String::new(), "");
    for block in blocks {
        match block.split_once('\n').unwrap() {
            ("console", text) => transcript += text,
            ("json", text) => json = text,
            // `tools/release/install` runs this one.
            ("sh", text) if text.starts_with("cargo install") => {}
            _ => panic!("nothing runs {block}"),
        }
    }
    assert!(transcript.starts_with("$ "));
    for example in transcript.split("$ ").skip(1) {
        let (line, expected) = example.split_once('\n').unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-c", line]).env("PATH", &path).current_dir(sandbox.path("."));
        let run = Run::from(shell.output().unwrap());
        assert_eq!(run.stdout + &run.stderr, expected, "{line}");
    }
    // The last digit of a sum depends on the width of the CPU's vectors.
    let parse = |text: &str| {
        let mut files: Value = serde_json::from_str(text).unwrap();
        for key in ["mean", "std"] {
            let number = &mut files[0]["arrays"][0]["stats"][key];
            *number = format!("{:.12}", number.as_f64().unwrap()).into();
        }
        files
    };
    assert_eq!(parse(&sandbox.run("info --json a.npy").succeeds()), parse(json));
}
