//! Each operation and cast, compiled by itself, against the interpreter's loop.

use ndweave_core::dtype::ALL;
use ndweave_core::{DType, Input, Instr, Kind, Layout, Number, Op, Program};

use super::{Column, edges, random_bits, same};
use crate::compiler::{self, Stream};
use crate::simd::{Level, SimdLevel};
use crate::tile::{self, Frame, Variant};

/// Numbers that no guard may refuse, whatever is done to them.
fn ordinary(dtype: DType) -> Number {
    if Kind::of(dtype) == Kind::Float { Number::Float(0.75) } else { Number::Int(3) }
}

/// An ordinary element, then every combination of edges, then random numbers of any size.
fn operands(dtypes: &[DType]) -> Vec<Column> {
    let counts = || dtypes.iter().map(|&dtype| edges(dtype).len());
    let (combinations, mut bits) = (counts().product::<usize>().min(600), random_bits());
    let column = |(k, &dtype): (usize, &DType)| {
        let (edges, period) = (edges(dtype), counts().take(k).product::<usize>());
        let combined = (0..combinations).map(|i| edges[i / period % edges.len()]);
        let random = bits.by_ref().take(200).map(|bits| match Kind::of(dtype) {
            Kind::Float => Number::Float((bits as i64 >> (bits % 64)) as f64 / 4096.0),
            _ => Number::Int((bits as i64 >> (bits % 64)).into()),
        });
        Column::new(dtype, [ordinary(dtype)].into_iter().chain(combined).chain(random))
    };
    dtypes.iter().enumerate().map(column).collect()
}

/// Compares every element that passes its guards. Says whether the program was compiled.
fn check(level: Level, dtypes: &[DType], build: impl Fn(&mut Program, &[usize])) -> bool {
    let columns = operands(dtypes);
    let (len, mut leaves) = (columns[0].len, Vec::new());
    let mut program = Program::new(&[len]);
    for (number, &dtype) in dtypes.iter().enumerate() {
        let input = program.input(Input { dtype, layout: Layout::row_major(&[len]) });
        leaves.push((program.load(input), Stream { number, step: 1 }));
    }
    build(&mut program, &leaves.iter().map(|&(value, _)| value).collect::<Vec<_>>());
    let result = program.result();
    let Some(kernel) =
        compiler::compile(&program, &leaves, &[(result, dtypes.len())], &[], level, true)
    else {
        return false;
    };

    let blank = || Column::new(program.dtype(), vec![Number::Int(0); len]);
    let (mut expected, mut got) = (blank(), blank());
    let mut streams: Vec<_> =
        columns.iter().map(|column| column.from(0).as_ptr().cast_mut()).collect();
    let variant = Variant::interpreted(level, dtypes.iter().map(|_| 1));
    let code = tile::lowered(&program, &[result], variant);
    let mut frame = Frame::new(&code, &program, len, 0);
    code.loads.iter().for_each(|load| frame.bind(load.slot, streams[load.source]));
    // SAFETY: every column has `len` elements of its dtype, which are less than a tile.
    unsafe { frame.run(len, Some(expected.words.as_mut_ptr().cast()), |_| None) };

    streams.push(got.words.as_mut_ptr().cast());
    let mut spill = vec![0; kernel.spill_bytes()];
    for i in 0..len {
        // Whole vectors first, and if they fail a guard, the element alone.
        // SAFETY: as above, and the kernel is for this CPU.
        let mut run =
            |end: usize| unsafe { kernel.run(&streams, i, end.min(len), spill.as_mut_ptr()) } > i;
        let is_done = run(i + 1 + i % 100) || run(i + 1);
        let operands: Vec<_> = columns.iter().map(|column| column.get(i)).collect();
        let acosh = matches!(program.instrs()[result].0, Instr::Apply(Op::Acosh, _));
        assert!(is_done || i > 0 || acosh, "{operands:?} fail a guard in\n{program}");
        let (got, expected) = (got.get(i), expected.get(i));
        assert!(
            !is_done || same(got, expected),
            "{got} for {expected} from {operands:?} on {level:?} in\n{program}"
        );
    }
    true
}

fn levels() -> impl Iterator<Item = Level> {
    Level::available().iter().copied().filter(|level| level.name() != SimdLevel::Portable)
}

fn real_dtypes() -> impl Iterator<Item = DType> {
    ALL.iter().copied().filter(|&dtype| Kind::of(dtype) != Kind::Complex)
}

#[test]
fn every_operation_has_the_interpreters_bits() {
    for (level, &op) in levels().flat_map(|level| Op::ALL.iter().map(move |op| (level, op))) {
        for dtype in
            real_dtypes().filter(|&dtype| op.signature(dtype).is_some_and(|it| it.operand == dtype))
        {
            let dtypes: Vec<_> = (0..op.arity()).map(|k| op.operand_dtype(k, dtype)).collect();
            let is_compiled =
                check(level, &dtypes, |program, operands| _ = program.apply(op, dtype, operands));
            // A costly function that is not vectorised would gain nothing.
            let may_be_left_out = matches!(op, Op::Complex | Op::NextAfter) || op.cost() >= 30;
            assert!(is_compiled || may_be_left_out, "{op:?} of {dtype}");
        }
    }
}

#[test]
fn every_cast_has_the_interpreters_bits() {
    use DType::*;
    for (level, from) in levels().flat_map(|level| real_dtypes().map(move |from| (level, from))) {
        for to in real_dtypes().filter(|&to| to != from) {
            let is_compiled =
                check(level, &[from], |program, operands| _ = program.cast(operands[0], to));
            let rounds_twice =
                matches!((from, to), (F64, F16 | BF16) | (I32 | U32 | I64 | U64, BF16));
            assert_ne!(is_compiled, rounds_twice, "{from} to {to}");
        }
    }
}
