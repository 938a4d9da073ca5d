//! The `ndweave` command. Each subcommand has a module, which holds its arguments too.

#![forbid(unsafe_code)]

mod compare;
mod convert;
mod dialect;
mod diff;
mod error;
mod info;
mod input;
mod output;
mod plot;
mod progress;
mod show;
mod slice;
mod statistics;
mod text;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::error::{Error, Result};

/// Inspect, convert, compare and plot array files
#[derive(Parser)]
#[command(name = "ndweave", version, after_help = AFTER_HELP)]
enum Command {
    Info(info::Info),
    Show(show::Show),
    Convert(convert::Convert),
    Diff(diff::Diff),
    Plot(plot::Plot),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell that will run the script
        shell: Shell,
    },
}

const AFTER_HELP: &str = "\
A file is a path, a file://, s3:// or hdfs:// URL, or - for standard input or output.
NumPy, SciPy, safetensors, MXNet, ND4J, Matrix Market and CSV files are recognised by their content.";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}

fn run() -> Result<()> {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if error.use_stderr() => return Err(Error::Arguments(error)),
        Err(help) => return output::print(help.render()),
    };
    match command {
        Command::Info(info) => info.run(),
        Command::Show(show) => show.run(),
        Command::Convert(convert) => convert.run(),
        Command::Diff(diff) => diff.run(),
        Command::Plot(plot) => plot.run(),
        Command::Completions { shell } => {
            // `generate` panics if a write fails, so it is not given standard output.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "ndweave", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::*;

    /// All that a script can depend on: the spellings, the values taken, and the default.
    fn describe(arg: &Arg) -> String {
        let mut words = Vec::from_iter(arg.get_short().map(|short| format!("-{short}")));
        words.push(arg.to_string());
        if arg.get_action().takes_values() {
            let choices = arg.get_possible_values();
            words.extend(choices.iter().map(|choice| choice.get_name().to_owned()));
            let defaults = arg.get_default_values().iter();
            words.extend(defaults.map(|value| format!("(default {})", value.to_string_lossy())));
        }
        if arg.is_required_set() {
            words.push("(required)".to_owned());
        }
        words.join(" ")
    }

    /// Scripts depend on these, so the list may gain lines, but none may change or go.
    #[test]
    fn the_arguments_are_those_listed() {
        let mut root = Command::command();
        root.build();
        let mut found = String::new();
        for command in [&root].into_iter().chain(root.get_subcommands()) {
            found += &format!("{}\n", command.get_name());
            found.extend(command.get_arguments().map(|arg| format!("    {}\n", describe(arg))));
        }
        assert!(found.lines().eq(include_str!("arguments.txt").lines()), "they are now:\n{found}");
    }
}
