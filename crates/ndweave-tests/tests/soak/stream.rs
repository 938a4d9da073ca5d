//! A stream that moves a random number of bytes at a time, is interrupted, and may fail.

use std::io::{self, ErrorKind, Read, Write};

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// It gives an error.
    Breaks,
    /// It has no more bytes, or no more room.
    Ends,
}

pub struct Flaky<S> {
    inner: S,
    rng: Rng,
    /// A fault, and how many more bytes pass before it.
    ahead: Option<(Fault, usize)>,
    /// The fault, once a call has met it.
    pub met: Option<Fault>,
}

impl<S> Flaky<S> {
    /// Has one of `faults` within `len` bytes, or as often none.
    pub fn new(inner: S, rng: &mut Rng, faults: &[Fault], len: usize) -> Flaky<S> {
        // Headers are short, and deserve as many faults as what follows them.
        let within = if rng.bool() { len } else { len.min(200) };
        let fault = rng.choice(faults).filter(|_| rng.bool());
        let ahead = fault.map(|&fault| (fault, rng.usize(..within)));
        Flaky { inner, rng: rng.fork(), ahead, met: None }
    }

    /// Has `transfer` move some of the `wanted` bytes.
    fn pass(
        &mut self,
        wanted: usize,
        transfer: impl FnOnce(&mut S, usize) -> io::Result<usize>,
    ) -> io::Result<usize> {
        match &mut self.ahead {
            _ if wanted == 0 => Ok(0),
            _ if self.rng.u8(..8) == 0 => Err(ErrorKind::Interrupted.into()),
            None => transfer(&mut self.inner, self.rng.usize(1..=wanted)),
            Some((fault, 0)) => match self.met.insert(*fault) {
                Fault::Breaks => Err(ErrorKind::BrokenPipe.into()),
                Fault::Ends => Ok(0),
            },
            Some((_, left)) => transfer(&mut self.inner, self.rng.usize(1..=wanted).min(*left))
                .inspect(|moved| *left -= moved),
        }
    }
}

impl<S: Read> Read for Flaky<S> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.pass(out.len(), |inner, len| inner.read(&mut out[..len]))
    }
}

impl<S: Write> Write for Flaky<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pass(bytes.len(), |inner, len| inner.write(&bytes[..len]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
