//! The trait that every device implements.

use ndweave_core::{DType, Program};

use super::buffer::Buffer;
use super::fault::Fault;
use super::kernel::{Kernel, Launch, Outputs};

/// A device: memory that holds elements of any dtype, and some of the kernels that work on them.
///
/// The engine runs what a device lacks on the CPU, and moves the operands and the results.
pub trait Backend: Send + Sync {
    /// What the scheduler needs to know of it. This never changes.
    fn traits(&self) -> Traits;

    /// The most bytes that its arrays can hold.
    fn capacity(&self) -> usize;

    /// Allocates elements with arbitrary, valid values.
    fn allocate(&self, dtype: DType, len: usize) -> Result<Buffer, Fault>;

    /// Copies elements from main memory to a new buffer.
    fn upload(&self, dtype: DType, bytes: &[u8]) -> Result<Buffer, Fault>;

    /// Fills `out` with the elements of `buffer` from `start` on.
    fn download(&self, buffer: &Buffer, start: usize, out: &mut [u8]) -> Result<(), Fault>;

    /// Whether it has `kernel` for `dtype`. It is asked about every dtype in a launch.
    fn supports(&self, kernel: &Kernel<'_>, dtype: DType) -> bool;

    /// Whether it has every operation of `program`, and can bind so many inputs.
    fn supports_program(&self, _program: &Program) -> bool {
        true
    }

    /// Says for people how it would run `program`.
    fn explain(&self, _program: &Program) -> String {
        "run by its device".into()
    }

    /// Runs or queues a kernel that it supports, on buffers of its own.
    fn run(&self, launch: Launch<'_>) -> Result<Outputs, Fault>;

    /// Waits for the kernels that it has queued.
    fn wait(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Gives back the memory that it keeps for reuse.
    fn release(&self) {}
}

/// The facts about a device that decide how work is cut up for it.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// Its number among the GPUs, or `None` for the CPU.
    pub number: Option<usize>,
    /// Whether a kernel starts so quickly that small results are best computed at their call.
    pub starts_quickly: bool,
    /// Whether it compiles each new list of instructions, which then must not depend on which
    /// constants happen to be equal.
    pub compiles: bool,
    /// The number of elements that it takes to keep it busy.
    pub saturation: usize,
}
