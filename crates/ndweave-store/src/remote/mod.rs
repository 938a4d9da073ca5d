//! What S3 and HDFS share: blocking calls over asynchronous clients.

mod download;
mod patience;
mod per_process;
mod runtime;
mod upload;

pub(crate) use download::{Object, fill, source};
pub(crate) use patience::Patience;
pub(crate) use per_process::PerProcess;
pub(crate) use runtime::block_on;
pub(crate) use upload::{Blocks, sink};

/// The start of what a server said, fit for one line of a terminal.
pub(crate) fn first_line(text: &str) -> String {
    text.chars().take_while(|&c| c != '\n').filter(|c| !c.is_control()).take(300).collect()
}
