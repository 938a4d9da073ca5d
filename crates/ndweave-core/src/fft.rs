//! Fourier transforms along one axis, as a back end is asked for them.

/// Which way a transform goes. None of them divides by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a complex signal to its spectrum.
    Forward,
    /// From a spectrum to its complex signal.
    Inverse,
    /// From a real signal to the half of its spectrum that determines the rest.
    FromReal,
    /// From that half to the real signal. Imaginary parts that it cannot have are ignored.
    ToReal,
}

/// What is done to each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transform {
    /// Which way it goes.
    pub direction: Direction,
    /// The length of the signal, which is not zero.
    pub len: usize,
}

impl Transform {
    /// The length of a lane that goes in.
    pub fn input_len(self) -> usize {
        if self.direction == Direction::ToReal { self.len / 2 + 1 } else { self.len }
    }

    /// The length of a lane that comes out.
    pub fn output_len(self) -> usize {
        if self.direction == Direction::FromReal { self.len / 2 + 1 } else { self.len }
    }
}
