//! A fused element-wise expression, ready for a back end.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use crate::{DType, Dims, Layout, Op, Scalar, axis_order};

/// A virtual register: the number of the instruction that sets it.
pub type Value = usize;

/// An array that a program reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The dtype of its buffer.
    pub dtype: DType,
    /// Where its elements are, already broadcast to the program's shape.
    pub layout: Layout,
}

/// One step of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instr {
    /// Reads the input with this number.
    Load(usize),
    /// The same value everywhere.
    Const(Scalar),
    /// Converts a value to the instruction's dtype.
    Cast(Value),
    /// Applies an operation, and rounds to the instruction's dtype.
    Apply(Op, SmallVec<[Value; 3]>),
}

impl Instr {
    /// The values that this reads.
    pub fn operands(&self) -> &[Value] {
        match self {
            Instr::Load(_) | Instr::Const(_) => &[],
            Instr::Cast(value) => std::slice::from_ref(value),
            Instr::Apply(_, values) => values,
        }
    }
}

/// Straight-line code that gives one value for each index of a shape.
///
/// The methods that add instructions merge common subexpressions, and panic rather than build an
/// ill-typed program, so back ends may rely on the types. The result is the last value asked for.
#[derive(Clone, Debug)]
pub struct Program {
    shape: Dims,
    inputs: Vec<Input>,
    instrs: Vec<(Instr, DType)>,
    result: Value,
}

impl Program {
    /// A program over `shape`, with no instructions yet.
    pub fn new(shape: &[usize]) -> Program {
        Program {
            shape: shape.into(),
            inputs: Vec::new(),
            instrs: Vec::with_capacity(8),
            result: 0,
        }
    }

    /// The shape of the result, and of every input.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of results.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The arrays read.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The instructions, each with the dtype that it gives.
    pub fn instrs(&self) -> &[(Instr, DType)] {
        &self.instrs
    }

    /// The value that is stored or reduced.
    pub fn result(&self) -> Value {
        self.result
    }

    /// The dtype of the result.
    pub fn dtype(&self) -> DType {
        self.dtype_of(self.result)
    }

    /// The dtype of `value`.
    pub fn dtype_of(&self, value: Value) -> DType {
        self.instrs[value].1
    }

    /// Adds an input, and returns its number.
    pub fn input(&mut self, input: Input) -> usize {
        assert_eq!(input.layout.shape, self.shape);
        self.inputs.push(input);
        self.inputs.len() - 1
    }

    /// Reads an input.
    pub fn load(&mut self, input: usize) -> Value {
        self.push(Instr::Load(input), self.inputs[input].dtype)
    }

    /// Gives `scalar` everywhere.
    pub fn constant(&mut self, scalar: Scalar) -> Value {
        self.push(Instr::Const(scalar), scalar.dtype())
    }

    /// As [`Program::constant`], but never merged with another, so that the instructions are the same
    /// whichever numbers happen to be equal.
    pub fn parameter(&mut self, scalar: Scalar) -> Value {
        self.result = self.instrs.len();
        self.instrs.push((Instr::Const(scalar), scalar.dtype()));
        self.result
    }

    /// Converts `value`, unless it has that dtype already.
    pub fn cast(&mut self, value: Value, dtype: DType) -> Value {
        if self.dtype_of(value) == dtype {
            self.result = value;
            return value;
        }
        self.push(Instr::Cast(value), dtype)
    }

    /// Casts `operands` to `dtype`, which must be one that `op` works in, and applies `op`.
    pub fn apply(&mut self, op: Op, dtype: DType, operands: &[Value]) -> Value {
        let signature = op.signature(dtype).filter(|s| s.operand == dtype);
        let signature = signature.expect("an operation is recorded in a dtype that it works in");
        assert_eq!(operands.len(), op.arity());
        let cast = |(k, &value): (usize, &Value)| self.cast(value, op.operand_dtype(k, dtype));
        let operands = operands.iter().enumerate().map(cast).collect();
        self.push(Instr::Apply(op, operands), signature.result)
    }

    /// The program that gives `value` and computes nothing else, and which of these inputs it reads.
    pub fn part(&self, value: Value) -> (Program, Vec<usize>) {
        let mut is_needed = vec![false; value + 1];
        is_needed[value] = true;
        for later in (0..=value).rev() {
            for &operand in self.instrs[later].0.operands() {
                is_needed[operand] |= is_needed[later];
            }
        }
        let (mut part, mut inputs, mut renamed) =
            (Program::new(&self.shape), Vec::new(), vec![0; value + 1]);
        for old in (0..=value).filter(|&old| is_needed[old]) {
            let instr = match &self.instrs[old].0 {
                Instr::Load(input) => {
                    inputs.push(*input);
                    Instr::Load(part.input(self.inputs[*input].clone()))
                }
                Instr::Const(scalar) => Instr::Const(*scalar),
                Instr::Cast(source) => Instr::Cast(renamed[*source]),
                Instr::Apply(op, operands) => {
                    Instr::Apply(*op, operands.iter().map(|&v| renamed[v]).collect())
                }
            };
            renamed[old] = part.instrs.len();
            part.instrs.push((instr, self.dtype_of(old)));
        }
        part.result = renamed[value];
        (part, inputs)
    }

    /// The program for the results whose index on `axis` is in `range`.
    pub fn narrowed(&self, axis: usize, range: Range<usize>) -> Program {
        let mut part = self.clone();
        part.shape[axis] = range.len();
        for input in &mut part.inputs {
            input.layout = input.layout.narrowed(axis, range.clone());
        }
        part
    }

    /// The time per element, in additions.
    pub fn cost(&self) -> u32 {
        let cost =
            |(instr, _): &(Instr, _)| if let Instr::Apply(op, _) = instr { op.cost() } else { 0 };
        self.instrs.iter().map(cost).sum()
    }

    /// The nesting of axes, outermost first, that follows the inputs' memory.
    pub fn natural_order(&self) -> Dims {
        axis_order(self.shape.len(), self.inputs.iter().map(|input| &input.layout))
    }

    /// The gapless layout that follows the inputs' memory.
    pub fn natural_layout(&self) -> Layout {
        Layout::dense(&self.shape, self.natural_order().into_iter())
    }

    fn push(&mut self, instr: Instr, dtype: DType) -> Value {
        let new = (instr, dtype);
        self.result = self.instrs.iter().position(|old| *old == new).unwrap_or_else(|| {
            self.instrs.push(new);
            self.instrs.len() - 1
        });
        self.result
    }
}

/// One line per instruction.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (value, (instr, dtype)) in self.instrs.iter().enumerate() {
            write!(f, "  %{value}: {dtype} = ")?;
            match instr {
                Instr::Load(k) => {
                    write!(f, "input {k}, strides {:?}", self.inputs[*k].layout.strides)
                }
                Instr::Const(scalar) => write!(f, "{}", scalar.number()),
                Instr::Cast(_) => write!(f, "cast"),
                Instr::Apply(op, _) => write!(f, "{}", op.name()),
            }?;
            instr.operands().iter().try_for_each(|operand| write!(f, " %{operand}"))?;
            writeln!(f)?;
        }
        write!(f, "  result %{}", self.result)
    }
}
