//! Putting a kernel together: its source, and its argument.
//!
//! A kernel is a struct from `device/` with a method `run`, and the one argument of a launch is an
//! instance of it. So the host names its type, and gives its fields in order, as 8-byte words. The
//! source asserts that the sizes agree. Only types and programs reach the source, which is the key of
//! the cache: numbers, sizes, strides and addresses are all fields.

mod print;
mod space;
mod values;

use std::fmt::Write;

use ndweave_core::{Layout, Scalar, Strides};

pub(crate) use self::print::type_name;
pub(crate) use self::space::{Axis, Split, merge};
pub use self::values::Values;
use crate::driver::THREADS;
use crate::{Buffer, Card, Result};

/// Counts and offsets below this are held in 32 bits. Kernels may overshoot them by a little, and
/// must stay below 2³¹.
const NARROW: usize = 1 << 30;
/// Spaces have room for at least this many axes, so that the common ranks share a kernel.
const MIN_RANK: usize = 4;

pub(crate) struct Kernel {
    pub card: Card,
    /// The file in `device/` that has its template.
    header: &'static str,
    /// Whether it needs `complex.cuh` too, which takes a while to parse.
    complex: bool,
    /// The structs of its programs.
    declarations: String,
    programs: usize,
    words: Vec<u64>,
    /// The strides of each array that moves through its spaces.
    columns: Vec<Strides>,
    spaces: Vec<Vec<Axis>>,
    /// The greatest count or offset that it works with.
    reach: usize,
}

impl Kernel {
    pub fn new(card: Card, header: &'static str) -> Kernel {
        Kernel {
            card,
            header,
            complex: false,
            declarations: String::with_capacity(1024),
            programs: 0,
            words: Vec::with_capacity(64),
            columns: Vec::new(),
            spaces: Vec::new(),
            reach: 0,
        }
    }

    /// Notes that the kernel counts up to `count`.
    pub fn reach(&mut self, count: usize) {
        self.reach = self.reach.max(count);
    }

    /// Adds fields that the kernel doesn't use as indices.
    pub fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        self.words.extend(words);
    }

    /// Adds fields that it may.
    pub fn counts(&mut self, counts: impl IntoIterator<Item = usize>) {
        for count in counts {
            self.reach(count);
            self.words.push(count as u64);
        }
    }

    /// Adds a `Divisor`, which is not 0.
    pub fn divisor(&mut self, value: usize) {
        self.counts([value]);
        self.words.push(space::reciprocal(value));
    }

    /// Adds a `Given`.
    fn scalar(&mut self, scalar: &Scalar) {
        self.bytes(scalar.bytes());
    }

    /// Adds the words that hold `bytes`.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.words(bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        }));
    }

    /// Adds a pointer to the start of `buffer`, any element of which the kernel may use.
    pub fn buffer(&mut self, buffer: &Buffer) {
        self.pointer(buffer, &Layout::row_major(&[buffer.size()]));
    }

    /// Adds a pointer to the first element of `layout`.
    pub fn pointer(&mut self, buffer: &Buffer, layout: &Layout) {
        self.reach(layout.extent().len());
        self.words.push(buffer.origin(self.card, layout));
    }

    /// Adds a column to the spaces, and gives its number. Axes that `layout` lacks have no step.
    pub fn column(&mut self, layout: &Layout) -> usize {
        self.reach(layout.extent().len());
        self.columns.push(layout.strides.clone());
        self.columns.len() - 1
    }

    /// Adds a pointer and its column.
    pub fn array(&mut self, buffer: &Buffer, layout: &Layout) -> usize {
        self.pointer(buffer, layout);
        self.column(layout)
    }

    /// The `axes` of `shape`, given outermost first, as a space has them. All columns must be known.
    pub fn merge(
        &self,
        shape: &[usize],
        axes: impl DoubleEndedIterator<Item = usize>,
    ) -> Vec<Axis> {
        merge(shape, axes, &self.columns)
    }

    /// Adds a `Space`. Those come after all other fields, since their size is the last to be known.
    pub fn space(&mut self, axes: Vec<Axis>) {
        self.reach(axes.iter().map(|axis| axis.len).product());
        self.spaces.push(axes);
    }

    /// Queues at least `threads` of the kernel whose type is `name`.
    pub fn launch(self, name: &str, threads: usize) -> Result<()> {
        self.launch_blocks(name, threads.div_ceil(THREADS))
    }

    pub fn launch_blocks(mut self, name: &str, blocks: usize) -> Result<()> {
        let rank = self.spaces.iter().map(Vec::len).fold(MIN_RANK, usize::max);
        // C++ has no empty arrays.
        let columns = self.columns.len().max(1);
        self.spaces.iter().for_each(|axes| space::encode(axes, rank, columns, &mut self.words));
        let bits = if self.reach.max(blocks.saturating_mul(THREADS)) < NARROW { 32 } else { 64 };

        let Kernel { header, declarations, .. } = &self;
        let complex = if self.complex { "#include \"complex.cuh\"\n" } else { "" };
        let bytes = size_of_val(&self.words[..]);
        let mut source = String::with_capacity(declarations.len() + 512);
        let _ = write!(
            source,
            "#include \"ops.cuh\"\n\
             typedef u{bits} Index;\n\
             typedef i{bits} Offset;\n\
             constexpr int THREADS = {THREADS}, COLUMNS = {columns}, RANK = {rank};\n\
             {complex}#include \"{header}.cuh\"\n\
             {declarations}\
             typedef {name} Kernel;\n\
             static_assert(sizeof(Kernel) == {bytes});\n\
             extern \"C\" __global__ void __launch_bounds__(THREADS) run(ARGUMENT Kernel kernel) {{ kernel.run(); }}\n"
        );
        if blocks == 0 { Ok(()) } else { self.card.launch(source, &self.words, blocks) }
    }
}
