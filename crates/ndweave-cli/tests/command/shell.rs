//! How the command gets on with shells, pipes and terminals.

use crate::sandbox::{Run, Sandbox};

#[test]
fn help_succeeds_and_wrong_usage_has_status_2() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("--help").succeeds().contains("Usage: ndweave"));
    assert!(sandbox.run("--version").succeeds().contains(env!("CARGO_PKG_VERSION")));
    assert_eq!(sandbox.run("").status, Some(2));
    sandbox.run("info").fails(2, "<FILE>");
    sandbox.run("info --\u{1b}[2J\u{202e}").fails(2, r"--\u{1b}[2J\u{202e}");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).succeeds();
        assert!(script.contains("ignore-dtype"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", ndweave::NdArray::from_iter(0..100_000));
    let commands = [
        ("--help", 0),
        ("completions bash", 0),
        ("info a.npy", 0),
        ("show a.npy", 0),
        ("plot a.npy -o -", 0),
        ("convert a.npy - --format csv", 0),
        ("convert a.npy - --format npz-deflated", 0),
        ("diff a.npy model.safetensors", 1),
    ];
    for (arguments, status) in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::from(sandbox.command(arguments).stdout(writer).output().unwrap()).quietly(status);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::fs::File;
    use std::io::Read;
    use std::os::unix::ffi::OsStrExt;

    use rustix::pty::{self, OpenptFlags};

    use super::*;
    use crate::sandbox::HOSTILE;

    #[test]
    fn a_full_disk_is_an_error() {
        let sandbox = Sandbox::new();
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = sandbox.command("show model.safetensors").stdout(full).output().unwrap();
        Run::from(output).fails(1, "standard output");
    }

    #[test]
    fn paths_need_not_be_utf8() {
        let sandbox = Sandbox::new();
        let path = OsStr::from_bytes(b"caf\xe9.safetensors");
        let run = |arguments| Run::from(sandbox.command(arguments).arg(path).output().unwrap());
        run("convert model.safetensors").succeeds();
        assert!(sandbox.path(path).exists());
        assert!(run("info").succeeds().starts_with("caf\u{fffd}.safetensors: safetensors"));
    }

    /// The status, and what the command writes to a terminal.
    fn on_terminal(sandbox: &Sandbox, arguments: &str) -> (Option<i32>, String) {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let screen = pty::openpt(flags).unwrap();
        pty::unlockpt(&screen).unwrap();
        let terminal = pty::ioctl_tiocgptpeer(&screen, flags).unwrap();
        let mut child = (sandbox.command(arguments).env("TERM", "xterm").env_remove("NO_COLOR"))
            .stdout(terminal.try_clone().unwrap())
            .stderr(terminal)
            .spawn()
            .unwrap();
        let mut shown = Vec::new();
        // The end of a terminal's output is reported as an error.
        File::from(screen).read_to_end(&mut shown).unwrap_err();
        (child.wait().unwrap().code(), String::from_utf8(shown).unwrap())
    }

    #[test]
    fn a_terminal_gets_a_progress_bar_and_no_binary() {
        let sandbox = Sandbox::new();
        let bundle = ndweave::io::Bundle::named([(HOSTILE, ndweave::array![1.0])]);
        sandbox.save_all("a.safetensors", bundle);
        let (status, shown) = on_terminal(&sandbox, "convert a.safetensors b.safetensors");
        assert_eq!(status, Some(0));
        assert!(shown.contains("Reading [") && shown.contains("0 B/8 B"), "{shown:?}");
        assert!(shown.contains(r"\u{1b}[2J") && !shown.contains("\u{1b}[2J"), "{shown:?}");
        assert!(shown.ends_with("\u{1b}[2K"), "the bar is not erased: {shown:?}");

        let (status, shown) = on_terminal(&sandbox, "convert a.safetensors - --format npz");
        assert_eq!(status, Some(2));
        assert!(shown.contains("npz is binary"));
    }
}
