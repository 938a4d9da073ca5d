//! A temporary directory to run the command in.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ndweave::io::{self, Bundle};
use ndweave::{NdArray, array};

/// A name that would clear a terminal, reverse its text and run a script in a browser.
pub const HOSTILE: &str = "\u{1b}[2J\u{9b}\u{202e}<script>&\n\u{ffff}";
pub const HOSTILE_ESCAPED: &str = r"\u{1b}[2J\u{9b}\u{202e}<script>&\n\u{ffff}";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// It starts with `model.safetensors`, which holds `w`, `b` and some metadata.
    pub fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        let arrays = [("w", array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]]), ("b", array![7i32, -8])];
        sandbox
            .save_all("model.safetensors", Bundle::named(arrays).with_metadata([("epoch", "3")]));
        sandbox
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn save(&self, file: &str, array: NdArray) {
        io::save(self.path(file), &array).unwrap();
    }

    pub fn save_all(&self, file: &str, bundle: Bundle) {
        io::save_all(self.path(file), &bundle).unwrap();
    }

    pub fn load_all(&self, file: &str) -> Bundle {
        io::load_all(self.path(file)).unwrap()
    }

    /// The command with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ndweave"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn feed(&self, arguments: &str, input: &[u8]) -> Run {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        Run { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    /// Standard output, from a run that ended with `status` and had nothing else to say.
    #[track_caller]
    pub fn quietly(self, status: i32) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(status), ""), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        self.quietly(0)
    }

    #[track_caller]
    pub fn fails(self, status: i32, message: &str) {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{self:?}");
        assert!(self.stderr.starts_with("error: ") && self.stderr.contains(message), "{self:?}");
    }
}
