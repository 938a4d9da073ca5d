//! A fused element-wise expression, ready for a back end.

mod instr;
mod parts;

use std::fmt;
use std::ops::Range;

pub use self::instr::{Input, Instr, Operands, Value};
use self::parts::Recycled;
pub use self::parts::{Body, release_programs};
use crate::{DType, Dims, Layout, Op, Scalar, axis_order, dims};

/// Straight-line code that gives one value for each index of a shape.
///
/// The methods that add instructions merge common subexpressions, and panic rather than build an
/// ill-typed program, so back ends may rely on the types. The result is the last value asked for.
#[derive(Clone, Debug)]
pub struct Program {
    shape: Dims,
    parts: Recycled,
    result: Value,
}

impl Program {
    /// A program over `shape`, with no instructions yet.
    #[inline]
    pub fn new(shape: &[usize]) -> Program {
        Program { shape: dims(shape), parts: Recycled::new(), result: 0 }
    }

    /// The shape of the result, and of every input.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of results.
    #[inline]
    pub fn size(&self) -> usize {
        crate::volume(&self.shape)
    }

    /// The arrays read.
    #[inline]
    pub fn inputs(&self) -> &[Input] {
        &self.parts.inputs
    }

    /// The instructions, each with the dtype that it gives.
    #[inline]
    pub fn instrs(&self) -> &[(Instr, DType)] {
        &self.parts.instrs
    }

    /// What this has in common with the same formula on other arrays and numbers.
    #[inline]
    pub fn body(&self) -> Body<'_> {
        self.parts.body()
    }

    /// The value that is stored or reduced.
    #[inline]
    pub fn result(&self) -> Value {
        self.result
    }

    /// The dtype of the result.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype_of(self.result)
    }

    /// The dtype of `value`.
    #[inline]
    pub fn dtype_of(&self, value: Value) -> DType {
        self.parts.instrs[value].1
    }

    /// Adds an input, and returns its number.
    #[inline(always)]
    pub fn input(&mut self, input: Input) -> usize {
        let (inputs, shape) = (&mut self.parts.inputs, &self.shape);
        // Making room first lets the caller build the input in its place.
        inputs.extend(std::iter::once_with(|| input));
        let number = inputs.len() - 1;
        assert!(inputs[number].layout.shape.iter().eq(shape), "an input has its program's shape");
        number
    }

    /// Reads an input.
    #[inline]
    pub fn load(&mut self, input: usize) -> Value {
        self.push(Instr::Load(input), self.parts.inputs[input].dtype)
    }

    /// Gives `scalar` everywhere.
    #[inline]
    pub fn constant(&mut self, scalar: Scalar) -> Value {
        self.push(Instr::Const(scalar), scalar.dtype())
    }

    /// As [`Program::constant`], but never merged with another, so that the instructions are the same
    /// whichever numbers happen to be equal.
    #[inline]
    pub fn parameter(&mut self, scalar: Scalar) -> Value {
        self.result = self.parts.append(Instr::Const(scalar), scalar.dtype());
        self.result
    }

    /// Converts `value`, unless it has that dtype already.
    #[inline]
    pub fn cast(&mut self, value: Value, dtype: DType) -> Value {
        if self.dtype_of(value) == dtype {
            self.result = value;
            return value;
        }
        self.convert(value, dtype)
    }

    /// Casts `operands` to `dtype`, which must be one that `op` works in, and applies `op`.
    #[inline]
    pub fn apply(&mut self, op: Op, dtype: DType, operands: &[Value]) -> Value {
        let signature = op.signature(dtype).filter(|s| s.operand == dtype);
        let signature = signature.expect("an operation is recorded in a dtype that it works in");
        assert_eq!(operands.len(), op.arity());
        let operands = Operands::from_fn(operands.len(), |k| {
            let (value, wanted) = (operands[k], op.operand_dtype(k, dtype));
            if self.dtype_of(value) == wanted { value } else { self.convert(value, wanted) }
        });
        self.push(Instr::Apply(op, operands), signature.result)
    }

    /// Adds an instruction of another program, whose earlier values are `renamed` here. It is no load.
    pub fn redo(&mut self, (instr, dtype): &(Instr, DType), renamed: &[Value]) -> Value {
        let instr = match instr {
            Instr::Load(_) => panic!("only the caller knows what an input is here"),
            Instr::Const(scalar) => Instr::Const(*scalar),
            Instr::Cast(source) => Instr::Cast(renamed[*source]),
            Instr::Apply(op, old) => {
                Instr::Apply(*op, Operands::from_fn(old.len(), |k| renamed[old[k]]))
            }
        };
        self.push(instr, *dtype)
    }

    /// The program that gives `value` and computes nothing else, and which of these inputs it reads.
    pub fn part(&self, value: Value) -> (Program, Vec<usize>) {
        let mut is_needed = vec![false; value + 1];
        is_needed[value] = true;
        for later in (0..=value).rev() {
            for &operand in self.parts.instrs[later].0.operands() {
                is_needed[operand] |= is_needed[later];
            }
        }
        let (mut part, mut inputs, mut renamed) =
            (Program::new(&self.shape), Vec::new(), vec![0; value + 1]);
        for old in (0..=value).filter(|&old| is_needed[old]) {
            renamed[old] = match &self.parts.instrs[old] {
                (Instr::Load(input), _) => {
                    inputs.push(*input);
                    let input = part.input(self.parts.inputs[*input].clone());
                    part.load(input)
                }
                (Instr::Const(scalar), _) => part.parameter(*scalar),
                other => part.redo(other, &renamed),
            };
        }
        part.result = renamed[value];
        (part, inputs)
    }

    /// The program for the results whose index on each axis is in that axis's range.
    pub fn cropped(&self, ranges: &[Range<usize>]) -> Program {
        let mut part = self.clone();
        part.shape.iter_mut().zip(ranges).for_each(|(len, range)| *len = range.len());
        part.parts.inputs.iter_mut().for_each(|input| input.layout = input.layout.cropped(ranges));
        part
    }

    /// Has `input` start at another `offset`, for a buffer that holds only part of its old one.
    pub fn move_input(&mut self, input: usize, offset: usize) {
        self.parts.inputs[input].layout.offset = offset;
    }

    /// The time per element, in additions.
    pub fn cost(&self) -> u32 {
        let cost =
            |(instr, _): &(Instr, _)| if let Instr::Apply(op, _) = instr { op.cost() } else { 0 };
        self.parts.instrs.iter().map(cost).sum()
    }

    /// The nesting of axes, outermost first, that follows the inputs' memory.
    pub fn natural_order(&self) -> Dims {
        axis_order(self.shape.len(), self.parts.inputs.iter().map(|input| &input.layout))
    }

    /// The gapless layout that follows the inputs' memory.
    pub fn natural_layout(&self) -> Layout {
        Layout::dense(&self.shape, self.natural_order().into_iter())
    }

    #[inline(never)]
    fn convert(&mut self, value: Value, dtype: DType) -> Value {
        self.push(Instr::Cast(value), dtype)
    }

    #[inline(always)]
    fn push(&mut self, instr: Instr, dtype: DType) -> Value {
        self.result = self.parts.find_or_append(instr, dtype);
        self.result
    }
}

/// One line per instruction.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (value, (instr, dtype)) in self.parts.instrs.iter().enumerate() {
            write!(f, "  %{value}: {dtype} = ")?;
            match instr {
                Instr::Load(k) => {
                    write!(f, "input {k}, strides {:?}", self.parts.inputs[*k].layout.strides)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Number;

    /// `(x + first) op second`, on `len` elements.
    fn formula(len: usize, dtype: DType, op: Op, numbers: [f64; 2]) -> Program {
        let mut program = Program::new(&[len]);
        let input = program.input(Input { dtype, layout: Layout::row_major(&[len]) });
        let x = program.load(input);
        let [first, second] =
            numbers.map(|x| program.parameter(Scalar::new(Number::Float(x), dtype)));
        let sum = program.apply(Op::Add, dtype, &[x, first]);
        program.apply(op, dtype, &[sum, second]);
        program
    }

    #[test]
    fn a_body_has_operations_and_dtypes_but_no_lengths_or_numbers() {
        let program = formula(3, DType::F32, Op::Multiply, [1.0, 2.0]);
        assert_eq!(program.body(), formula(9, DType::F32, Op::Multiply, [5.0, 5.0]).body());
        assert_eq!(program.body(), program.cropped(std::slice::from_ref(&(1..2))).body());
        assert_eq!(program.body(), program.part(program.result()).0.body());
        assert_ne!(program.body(), formula(3, DType::F64, Op::Multiply, [1.0, 2.0]).body());
        assert_ne!(program.body(), formula(3, DType::F32, Op::Divide, [1.0, 2.0]).body());
    }

    #[test]
    fn equal_instructions_merge_in_a_long_program_and_in_its_copy() {
        let add_all = |program: &mut Program| {
            let number = |k| Scalar::new(Number::Int(k), DType::I32);
            let first = program.constant(number(-1));
            (0..500).fold(first, |sum, k| {
                let term = program.constant(number(k));
                program.apply(Op::Add, DType::I64, &[sum, term])
            })
        };
        // The second round gets the memory of the first.
        for _ in 0..2 {
            let mut program = Program::new(&[]);
            let sum = add_all(&mut program);
            for mut program in [program.clone(), program] {
                assert_eq!(add_all(&mut program), sum);
                assert_eq!(program.instrs().len(), 2 + 3 * 500);
            }
        }
    }
}
