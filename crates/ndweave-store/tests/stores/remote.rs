//! What both kinds of server must do, and a network that fails to order.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{env, panic, thread};

use ndweave_store::{Environment, Location};

use crate::common::{MIB, load, noise, read_all, save};

/// A variable that `.ci/stores` sets.
pub fn server(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/stores"))
}

/// Serves each connection on a thread, until the process ends. Returns the loopback address.
pub fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, serve) = (listener.local_addr().unwrap(), Arc::new(serve));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let serve = Arc::clone(&serve);
            thread::spawn(move || serve(client));
        }
    });
    address.to_string()
}

/// Some bytes on their way through a [`proxy`].
#[cfg_attr(not(feature = "s3"), expect(dead_code))]
pub struct Packet<'a> {
    pub bytes: &'a [u8],
    /// How many have come this way before, over all connections.
    pub before: usize,
}

impl Packet<'_> {
    pub fn has(&self, text: &str) -> bool {
        self.bytes.windows(text.len()).any(|window| window == text.as_bytes())
    }
}

pub enum Fate {
    Pass,
    /// The connection closes.
    Cut,
    /// The connection stays open, and nothing more goes this way.
    Stall,
}

/// Stands between the client and `server`. Returns its own address.
pub fn proxy(server: String, rule: impl Fn(Packet) -> Fate + Send + Sync + 'static) -> String {
    let totals = [AtomicUsize::new(0), AtomicUsize::new(0)];
    listen(move |client| {
        let server = TcpStream::connect(&server)?;
        let relay = |mut from: &TcpStream, mut to: &TcpStream, is_answer: bool| {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(len @ 1..) = from.read(&mut buffer) {
                let before = totals[usize::from(is_answer)].fetch_add(len, SeqCst);
                match rule(Packet { bytes: &buffer[..len], before }) {
                    Fate::Pass if to.write_all(&buffer[..len]).is_ok() => {}
                    Fate::Pass | Fate::Cut => break,
                    Fate::Stall => drop(io::copy(&mut from, &mut io::sink())),
                }
            }
            let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
        };
        thread::scope(|scope| {
            scope.spawn(|| relay(&server, &client, true));
            relay(&client, &server, false);
        });
        Ok(())
    })
}

pub fn check_inside_a_runtime(env: &Environment, location: &Location) {
    let bytes = noise(9 * MIB);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        drop(env.create(location, 0).unwrap());
        save(env, location, &bytes).unwrap();
        assert!(load(env, location).unwrap() == bytes);
    });
}

/// The process must have no other test running.
pub fn check_across_a_fork(env: &Environment, first: &Location, second: &Location) {
    let bytes = noise(10 * MIB);
    save(env, first, &bytes).unwrap();
    let source = env.open(first, 0).unwrap();
    assert!(read_all(&*source).unwrap() == bytes);
    let mut sink = env.create(second, 0).unwrap();
    sink.write_all(&bytes).unwrap();

    // SAFETY: the only other threads are the store's, whose state a child is meant not to touch,
    // and the C library keeps the allocator usable across a fork.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(move || {
            assert!(read_all(&*source).unwrap() == bytes);
            assert!(sink.commit().is_err());
            save(env, second, b"child").unwrap();
        }));
        // SAFETY: this takes no pointer, and keeps the child out of the test harness.
        unsafe { libc::_exit(outcome.is_err().into()) }
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { libc::waitpid(pid, &mut status, 0) }, status), (pid, 0));
    assert_eq!(load(env, second).unwrap(), b"child");
    assert!(read_all(&*source).unwrap() == bytes);
    sink.commit().unwrap();
    assert!(load(env, second).unwrap() == bytes);
}
