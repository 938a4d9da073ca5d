//! Turns the body of a vector loop into machine code, in a fraction of a millisecond.
//!
//! | module | step |
//! |---|---|
//! | `body` | a [`Body`] says what happens to one element, in a few [`Op`]s |
//! | `stepped` | a load with a step becomes whole loads and permutations |
//! | `nest` | what is the same for every element moves out of the loop, and the rest becomes three loops |
//! | `schedule` | values are ordered so that few are alive at once |
//! | `unroll` | each loop's body is repeated, to keep several vectors in flight |
//! | `allocate` | values get registers |
//! | `x86`, `arm` | an `Assembler` encodes the instructions |
//! | `executable` | the bytes become a [`Kernel`] |
//!
//! This crate is internal and has no stable interface. It knows nothing of arrays or dtypes.

mod allocate;
mod arm;
mod assembler;
mod body;
mod executable;
mod nest;
mod op;
mod schedule;
mod stepped;
mod unroll;
mod x86;

pub use body::{Body, Value};
pub use executable::{Kernel, is_allowed};
pub use op::{Element, Op, Rounding, Width};
pub use stepped::is_loadable;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

/// Compiles `body`, unless it is too large or the system refuses executable memory.
pub fn compile(body: &Body, target: Target) -> Option<Kernel> {
    is_allowed().then_some(())?;
    Kernel::new(&match target {
        Target::Avx2 => nest::generate(body, x86::X86::avx2()),
        Target::Avx512 => nest::generate(body, x86::X86::avx512()),
        Target::Neon => nest::generate(body, arm::Arm::default()),
    }?)
}
