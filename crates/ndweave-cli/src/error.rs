//! The ways in which a command ends early, and the status of each.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::text::{escape, shorten};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The arguments could not be parsed.
    Arguments(clap::Error),
    /// The arguments make no sense, whatever the files hold.
    Usage(String),
    /// The work could not be done.
    Failed(String),
    /// The status is 1, and the user has been told why.
    Reported,
    /// Nobody reads standard output any more, as after `| head`.
    Closed,
}

impl Error {
    /// Tells the user, and gives the exit status.
    pub fn report(self) -> ExitCode {
        match &self {
            Error::Arguments(error) => {
                error.render().to_string().lines().for_each(tell);
            }
            Error::Usage(message) | Error::Failed(message) => tell(&format!("error: {message}")),
            Error::Reported | Error::Closed => {}
        }
        ExitCode::from(match self {
            Error::Closed => 0,
            Error::Failed(_) | Error::Reported => 1,
            Error::Arguments(_) | Error::Usage(_) => 2,
        })
    }
}

impl From<ndweave::Error> for Error {
    fn from(error: ndweave::Error) -> Error {
        Error::Failed(explain(&error))
    }
}

/// The library's message, without the Rust function that it starts with, and with flags for options.
pub fn explain(error: &ndweave::Error) -> String {
    let message = with_flags(&error.to_string());
    let in_path = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | ':');
    match message.split_once(": ") {
        Some((function, rest)) if function.chars().all(in_path) => rest.to_owned(),
        _ => message,
    }
}

/// A message with each option of delimited text spelt as its flag.
fn with_flags(message: &str) -> String {
    let mut parts = message.split("`Csv::");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (option, rest) = part.split_at(part.find('`').unwrap_or(0));
        format!("{text}`--{}{rest}", option.replace('_', "-"))
    })
}

/// Returns [`Error::Failed`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Failed(format!($($message)*)))
    };
}

pub(crate) use fail;

pub fn warn(message: impl Display) {
    tell(&format!("warning: {message}"));
}

/// Writes one line to standard error. Any message may quote a file, so all are cut and escaped here.
fn tell(line: &str) {
    const LONGEST: usize = 2000;
    // If this fails there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}", escape(&shorten(line, LONGEST)));
}

impl From<ndweave_plot::Error> for Error {
    fn from(error: ndweave_plot::Error) -> Error {
        Error::Failed(format!("cannot draw: {error}"))
    }
}
