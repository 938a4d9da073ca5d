//! Random arrays, with the CPU's bits.

use ndweave_core::kernel::Distribution;

use crate::kernel::{Kernel, type_name};
use crate::{Buffer, Card, Result, Values};

/// The elements that a thread draws: those of one block of Philox, at the narrowest.
const PACK: usize = 4;

impl Card {
    /// Overwrites `out` with a draw from `distribution`, by the stream with this key and number.
    ///
    /// The parameters have the shape of the result, and the dtypes that the distribution asks for.
    pub fn draw(
        self,
        out: &mut Buffer,
        stream: [u64; 2],
        distribution: Distribution,
        [a, b]: &[Values<'_>; 2],
    ) -> Result<()> {
        assert!(
            a.shape() == b.shape()
                && [a.dtype(), b.dtype()] == distribution.parameters(out.dtype())
        );
        let distribution = match distribution {
            Distribution::Uniform => "Uniform",
            Distribution::Normal => "Normal",
            Distribution::Exponential => "Exponential",
            Distribution::Integers => "Integers",
            Distribution::Binomial => "Binomial",
            Distribution::Gamma | Distribution::Poisson => unreachable!("the CPU draws these"),
        };
        let mut kernel = Kernel::new(self, "random");
        let (first, second) = (kernel.values(a), kernel.values(b));
        kernel.words(stream);
        let name = format!("Drawn<{first}, {second}, {distribution}<{}>>", type_name(out.dtype()));
        kernel.overwrite(&name, (a.shape(), out), PACK)
    }
}
