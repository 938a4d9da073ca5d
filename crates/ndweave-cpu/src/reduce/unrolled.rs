//! A reduction of short lanes as an element-wise program, whose vectors run across the lanes.
//!
//! The program has a copy of the original for each item of a lane, and combines the items in the order
//! of [`tree`](super::tree), which for so few is one after another.

use ndweave_core::{
    AxisSet, DType, Input, Instr, Kind, Number, Op, Program, Reduction, Scalar, Value,
};

use super::accumulators::ACCUMULATORS;
use super::range::SHRINKING;
use crate::memory::Buffer;
use crate::{compiler, tuning};

const _: () = assert!(tuning::SHORT_COMPARED_LANE < ACCUMULATORS);

/// The program that gives each lane's result, and the buffers that it reads, if that is the quicker way.
/// It keeps `axes`, at length 1.
pub(super) fn unroll<'a>(
    program: &Program,
    inputs: &[&'a Buffer],
    reduction: Reduction,
    axes: AxisSet,
) -> Option<(Program, Vec<&'a Buffer>)> {
    use Reduction::*;

    let (shape, dtype) = (program.shape(), program.dtype());
    let lane = axes.volume(shape);
    let longest = match reduction {
        Sum | Mean => tuning::SHORT_LANE,
        Max | Min | ArgMax | ArgMin => tuning::SHORT_COMPARED_LANE,
        _ => return None,
    };
    let suits = lane <= longest
        && tuning::unrolls(lane, program.size() / lane, program.instrs().len())
        && dtype.itemsize() >= 4
        && program.instrs().iter().all(|&(_, dtype)| Kind::of(dtype) != Kind::Complex)
        && compiler::is_on();
    if !suits {
        return None;
    }
    let mut unrolled =
        Unrolled { program: Program::new(&axes.collapsed(shape)), buffers: Vec::new(), dtype };
    let items: Vec<_> = (0..lane).map(|item| unrolled.item(program, inputs, axes, item)).collect();
    let result = match reduction {
        Max => unrolled.fold(Op::Maximum, &items),
        Min => unrolled.fold(Op::Minimum, &items),
        ArgMax => unrolled.position(Op::Greater, &items),
        ArgMin => unrolled.position(Op::Less, &items),
        _ if Kind::of(dtype).is_integer() => unrolled.fold(Op::Add, &items),
        _ => unrolled.sum(&items, reduction == Mean),
    };
    unrolled.program.cast(result, reduction.result(dtype));
    Some((unrolled.program, unrolled.buffers))
}

struct Unrolled<'a> {
    program: Program,
    buffers: Vec<&'a Buffer>,
    /// That of the items.
    dtype: DType,
}

impl<'a> Unrolled<'a> {
    /// Adds the copy of `original` that gives one `item` of each lane.
    fn item(
        &mut self,
        original: &Program,
        inputs: &[&'a Buffer],
        axes: AxisSet,
        item: usize,
    ) -> Value {
        let mut renamed = Vec::with_capacity(original.instrs().len());
        for instr in original.instrs() {
            renamed.push(match instr {
                (Instr::Load(input), dtype) => {
                    let (mut layout, mut rest) = (original.inputs()[*input].layout.clone(), item);
                    for axis in (0..layout.shape.len()).rev().filter(|&axis| axes.contains(axis)) {
                        let index = rest % layout.shape[axis];
                        rest /= layout.shape[axis];
                        layout = layout.narrowed(axis, index..index + 1);
                    }
                    self.load(inputs[*input], Input { dtype: *dtype, layout })
                }
                other => self.program.redo(other, &renamed),
            });
        }
        renamed[original.result()]
    }

    /// An input that is broadcast along the lanes is loaded once, so what follows from it is shared too.
    fn load(&mut self, buffer: &'a Buffer, input: Input) -> Value {
        let mut known = self.buffers.iter().zip(self.program.inputs());
        let number =
            known.position(|(&other, known)| std::ptr::eq(other, buffer) && *known == input);
        let number = number.unwrap_or_else(|| {
            self.buffers.push(buffer);
            self.program.input(input)
        });
        self.program.load(number)
    }

    /// The running value is the second operand, which `Maximum` and `Minimum` give in a tie.
    fn fold(&mut self, op: Op, items: &[Value]) -> Value {
        items[1..]
            .iter()
            .fold(items[0], |so_far, &item| self.program.apply(op, self.dtype, &[item, so_far]))
    }

    /// The sum or the mean of floats: as it is, or if that is not finite, at a smaller scale.
    fn sum(&mut self, items: &[Value], is_mean: bool) -> Value {
        let total = |this: &mut Self, items: &[Value]| {
            let sum = this.fold(Op::Add, items);
            let sum = this.with_number(Op::Add, sum, 0.0);
            if is_mean { this.with_number(Op::Divide, sum, items.len() as f64) } else { sum }
        };
        let (plain, factor) = (total(self, items), 2f64.powi(SHRINKING as i32));
        let shrunk: Vec<_> =
            items.iter().map(|&item| self.with_number(Op::Multiply, item, factor)).collect();
        let shrunk = total(self, &shrunk);
        let revised = self.with_number(Op::Multiply, shrunk, factor.recip());
        let is_finite = self.program.apply(Op::IsFinite, self.dtype, &[plain]);
        self.program.apply(Op::Select, self.dtype, &[is_finite, plain, revised])
    }

    /// The position of the first NaN, or else of the first item that no other `beats`.
    fn position(&mut self, beats: Op, items: &[Value]) -> Value {
        let (program, dtype) = (&mut self.program, self.dtype);
        let number = |k: usize| Scalar::new(Number::Int(k as i128), DType::I32);
        let (mut best, mut position) = (items[0], program.constant(number(0)));
        for (k, &item) in items.iter().enumerate().skip(1) {
            let is_further = program.apply(beats, dtype, &[item, best]);
            let is_nan = program.apply(Op::IsNan, dtype, &[item]);
            let is_open = program.apply(Op::Equal, dtype, &[best, best]);
            let may_win = program.apply(Op::BitOr, DType::Bool, &[is_further, is_nan]);
            let wins = program.apply(Op::BitAnd, DType::Bool, &[may_win, is_open]);
            let here = program.constant(number(k));
            best = program.apply(Op::Select, dtype, &[wins, item, best]);
            position = program.apply(Op::Select, DType::I32, &[wins, here, position]);
        }
        position
    }

    fn with_number(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.program.constant(Scalar::new(Number::Float(number), self.dtype));
        self.program.apply(op, self.dtype, &[value, number])
    }
}
