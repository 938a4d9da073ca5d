//! The examples in the manual print what it says that they do.

use std::path::Path;
use std::process::Command;

use crate::sandbox::{Run, Sandbox};

#[test]
fn the_manuals_examples_hold() {
    let sandbox = Sandbox::new();
    let directory = Path::new(env!("CARGO_BIN_EXE_ndweave")).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());

    let blocks = include_str!("../../../../docs/command.md").split("```");
    let transcript: String = blocks.filter_map(|block| block.strip_prefix("console\n")).collect();
    assert!(transcript.starts_with("$ "));
    for example in transcript.split("$ ").skip(1) {
        let (line, expected) = example.split_once('\n').unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).env("PATH", &path).current_dir(sandbox.path("."));
        let run = Run::from(shell.output().unwrap());
        assert_eq!(run.stdout + &run.stderr, expected, "{line}");
    }
}
