//! The threads that run the programs, and the watchdog over them.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use fastrand::Rng;

use crate::counts::Counts;
use crate::program::{Program, Table};
use crate::{STEPS_PER_ROUND, THREADS};

/// A step takes milliseconds, so one that takes this long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);

/// The threads last the whole run, so that whatever else they keep for themselves counts as growth. They
/// are not scoped, because a scope would wait for one that is stuck.
pub struct Crew {
    seed: u64,
    members: Vec<Member>,
}

struct Member {
    rounds: Sender<Rng>,
    reports: Receiver<Counts>,
    /// The step that it is on, and since when.
    doing: Arc<Mutex<(&'static str, Instant)>>,
    thread: JoinHandle<()>,
}

impl Crew {
    pub fn start(seed: u64, table: &Arc<Table>, folder: &Path) -> io::Result<Crew> {
        let member = |number: usize| {
            let (table, folder) = (Arc::clone(table), folder.join(number.to_string()));
            fs::create_dir(&folder)?;
            let ((rounds, orders), (report, reports)) = (mpsc::channel(), mpsc::channel());
            let doing = Arc::new(Mutex::new(("", Instant::now())));
            let shown = Arc::clone(&doing);
            let begin = move |step| *shown.lock().unwrap() = (step, Instant::now());
            let work = move || {
                for rng in orders {
                    let counts = Program::new(rng, &table, &folder).run(STEPS_PER_ROUND, &begin);
                    // These caches have a bound, which a short run would not reach.
                    ndweave_engine::release_thread();
                    let Ok(()) = report.send(counts) else { return };
                }
            };
            let thread = thread::Builder::new().name(format!("program {number}")).spawn(work)?;
            Ok(Member { rounds, reports, doing, thread })
        };
        Ok(Crew { seed, members: (0..THREADS).map(member).collect::<io::Result<_>>()? })
    }

    /// Has each thread run one program. Panics if one of them does, or gets stuck.
    pub fn run_round(&self, rng: &mut Rng) -> Counts {
        for member in &self.members {
            *member.doing.lock().unwrap() = ("start", Instant::now());
            member.rounds.send(rng.fork()).unwrap();
        }
        let mut counts = Counts::default();
        (0..THREADS).for_each(|number| counts.merge(self.wait_for(number)));
        counts
    }

    fn wait_for(&self, number: usize) -> Counts {
        let Member { reports, doing, .. } = &self.members[number];
        loop {
            let report = reports.recv_timeout(Duration::from_secs(1));
            let (step, since) = *doing.lock().unwrap();
            let fate = match report {
                Ok(counts) => return counts,
                Err(RecvTimeoutError::Timeout) if since.elapsed() < PATIENCE => continue,
                Err(RecvTimeoutError::Timeout) => "is stuck",
                Err(RecvTimeoutError::Disconnected) => "panicked",
            };
            panic!("seed {}: program {number} {fate} in `{step}`", self.seed);
        }
    }

    pub fn finish(self) {
        for Member { rounds, thread, .. } in self.members {
            drop(rounds);
            thread.join().unwrap();
        }
    }
}
