//! Progress on standard error. It is drawn only on a terminal, and erased when it is dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text::{abridge, escape};

pub struct Progress(ProgressBar);

impl Progress {
    /// For work on a known number of bytes.
    pub fn bar(verb: &'static str, bytes: impl IntoIterator<Item = u64>) -> Progress {
        let bar = ProgressBar::new(bytes.into_iter().fold(0, u64::saturating_add));
        Progress::start(bar, verb, "{spinner} {prefix} [{bar:20}] {bytes}/{total_bytes} {wide_msg}")
    }

    /// For one step of unknown length. It names no file, as an unchecked URL may hold a password.
    pub fn spinner(verb: &'static str) -> Progress {
        Progress::start(ProgressBar::no_length(), verb, "{spinner} {prefix} ({elapsed})")
    }

    fn start(bar: ProgressBar, verb: &'static str, template: &str) -> Progress {
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        let bar = bar.with_style(style.progress_chars("=> ")).with_prefix(verb);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Progress(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn working_on(&self, subject: &str) {
        self.0.set_message(abridge(&escape(subject), 50));
    }

    pub fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}
