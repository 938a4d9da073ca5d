//! Every loop against a reference, in every form and at lengths around the vector widths.

use ndweave_core::dtype::{self, DType};
use ndweave_core::number::{Complex, bf16, f16};
use ndweave_core::{Number, Op};

use super::reference::exact;
use super::{Column, edges, random_bits, rounded, run, same};
use crate::kernels::{Kernel, apply, cast};
use crate::simd::Level;

const LENGTHS: [usize; 17] = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 129];

/// Columns that between them hold every pair of edge values, and are longer than all `LENGTHS`.
fn operands(dtypes: &[DType]) -> Vec<Column> {
    let count = dtypes.iter().map(|&dtype| edges(dtype).len()).max().unwrap();
    let column = |(k, &dtype): (usize, &DType)| {
        let values = edges(dtype);
        let index = |i: usize| [i, i / count, i / count + 5 * i][k] % values.len();
        Column::new(dtype, (0..(count * count).max(150)).map(|i| values[index(i)]))
    };
    dtypes.iter().enumerate().map(column).collect()
}

/// Checks `kernel` on the whole of `columns`, then on stretches of each length at varied offsets.
fn check(
    kernel: Kernel,
    columns: &[Column],
    scalars: u8,
    result: DType,
    expected: impl Fn(&[Number]) -> Number,
    what: &str,
) {
    let total = columns[0].len;
    let stretches = LENGTHS.into_iter().zip(random_bits());
    let stretches = stretches.map(|(len, bits)| (bits as usize % (total - len), len));
    for (start, len) in [(0, total)].into_iter().chain(stretches) {
        let bytes: Vec<_> = columns.iter().map(|column| column.from(start)).collect();
        let out = run(kernel, len, result, &bytes);
        let mut numbers = vec![Number::Bool(false); columns.len()];
        for i in 0..len {
            for (k, column) in columns.iter().enumerate() {
                numbers[k] = column.get(if scalars >> k & 1 != 0 { start } else { start + i });
            }
            let (got, want) = (out.get(i), rounded(expected(&numbers), result));
            assert!(same(got, want), "{what} of {numbers:?}, {i} of {len}: {got}, not {want}");
        }
    }
}

/// The result of the loop without scalars on a single element.
pub(super) fn alone(level: Level, op: Op, dtype: DType, numbers: &[Number]) -> Number {
    let columns: Vec<_> = numbers.iter().map(|&number| Column::new(dtype, [number])).collect();
    let bytes: Vec<_> = columns.iter().map(|column| column.from(0)).collect();
    run(apply(level, op, dtype, 0).unwrap(), 1, op.signature(dtype).unwrap().result, &bytes).get(0)
}

#[test]
fn every_operation_in_every_form() {
    for (&op, dtype) in Op::ALL.iter().flat_map(|op| dtype::ALL.map(|dtype| (op, dtype))) {
        let Some(signature) = op.signature(dtype) else { continue };
        if signature.operand != dtype || dtype::working(dtype) != dtype {
            continue;
        }
        let mut dtypes = vec![dtype; op.arity()];
        dtypes[..op.conditions()].fill(DType::Bool);
        let columns = operands(&dtypes);
        for &level in Level::available() {
            for scalars in 0..1 << op.arity() {
                let what = format!("{op:?} {dtype} {level:?} {scalars:03b}");
                let Some(kernel) = apply(level, op, dtype, scalars) else {
                    assert_ne!(scalars, 0, "{what} is missing");
                    continue;
                };
                // An approximate result must at least be the same wherever it is computed.
                let expected = |x: &[_]| exact(op, x).unwrap_or_else(|| alone(level, op, dtype, x));
                check(kernel, &columns, scalars, signature.result, expected, &what);
            }
        }
    }
}

#[test]
fn float_arithmetic_takes_a_scalar_on_either_side() {
    use Op::*;
    for (dtype, scalars) in [(DType::F32, 1), (DType::F32, 2), (DType::F64, 1), (DType::F64, 2)] {
        for op in [Add, Subtract, Multiply, Divide, Maximum, Minimum, Equal, Less, GreaterEqual] {
            assert!(apply(Level::current(), op, dtype, scalars).is_some(), "{op:?} {scalars}");
        }
        assert!(apply(Level::current(), Select, dtype, scalars << 1).is_some());
    }
}

#[test]
fn floats_divide_and_raise_as_in_the_standard() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    // a, b, a // b, a % b, a ** b
    let cases = [
        [7.0, 2.0, 3.0, 1.0, 49.0],
        [-7.0, 2.0, -4.0, 1.0, 49.0],
        [4.0, -2.0, -2.0, -0.0, 0.0625],
        [4.0, -1.5, -3.0, -0.5, 0.125],
        [-7.0, -2.5, 2.0, -2.0, NAN],
        [1.0, 0.1, 9.0, NAN, 1.0],
        [-0.0, 3.0, -0.0, 0.0, -0.0],
        [0.0, -3.0, -0.0, -0.0, INF],
        [-1.0, 0.0, -INF, NAN, 1.0],
        [0.0, 0.0, NAN, NAN, 1.0],
        [INF, 2.0, INF, NAN, INF],
        [INF, -2.0, -INF, NAN, 0.0],
        [INF, INF, NAN, NAN, INF],
        [2.0, INF, 0.0, 2.0, INF],
        [-2.0, INF, -0.0, INF, INF],
        [1.0, NAN, NAN, NAN, 1.0],
    ];
    for (dtype, tenth_left) in
        [(DType::F32, 0.09999998658895493), (DType::F64, 0.09999999999999995)]
    {
        for [a, b, quotient, remainder, power] in cases {
            let remainder = if b == 0.1 { tenth_left } else { remainder };
            let wanted =
                [(Op::FloorDivide, quotient), (Op::Remainder, remainder), (Op::Pow, power)];
            for (op, want) in wanted {
                let got = alone(Level::current(), op, dtype, &[a, b].map(Number::Float));
                assert!(same(got, Number::Float(want)), "{op:?} {dtype} of {a}, {b}: {got}");
            }
        }
    }
}

#[test]
fn every_cast_matches_native() {
    let mut numbers: Vec<_> = dtype::ALL.into_iter().flat_map(edges).collect();
    for bits in (0..64).flat_map(|n| [1i128 << n, -1 << n]) {
        // The limits of each integer, and ties and near ties of each float.
        let nudged = [8, 11, 24, 53].map(|digits| bits + (bits >> digits));
        let near = nudged.into_iter().chain([bits]).flat_map(|x| [x - 1, x, x + 1]);
        numbers.extend(near.map(Number::Int));
        numbers.extend([-0.5, 0.5].map(|half| Number::Float(bits as f64 + half)));
    }
    numbers.extend(random_bits().take(300).map(|x| Number::Float(f32::from_bits(x as u32).into())));
    numbers.push(Number::Complex(Complex::new(1e300, 1e-300)));
    for from in dtype::ALL {
        let columns = [Column::new(from, numbers.iter().copied())];
        for (&level, to) in Level::available().iter().flat_map(|l| dtype::ALL.map(|to| (l, to))) {
            let what = format!("{from} to {to} {level:?}");
            check(cast(level, from, to), &columns, 0, to, |x| x[0], &what);
        }
    }
}

#[test]
fn half_floats_widen_and_round_at_every_value() {
    let f16s = (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f64()).collect::<Vec<_>>();
    let bf16s = (0..=u16::MAX).map(|bits| bf16::from_bits(bits).to_f64()).collect();
    for (dtype, values) in [(DType::F16, f16s), (DType::BF16, bf16s)] {
        let narrow = [Column::new(dtype, values.iter().map(|&x| Number::Float(x)))];
        let ties = values.windows(2).map(|two| ((two[0] + two[1]) / 2.0) as f32);
        let near_ties = ties.flat_map(|x| [x.next_down(), x, x.next_up()]);
        let wide = [Column::new(DType::F32, near_ties.map(|x| Number::Float(x.into())))];
        for &level in Level::available() {
            check(cast(level, dtype, DType::F32), &narrow, 0, DType::F32, |x| x[0], "widening");
            check(cast(level, DType::F32, dtype), &wide, 0, dtype, |x| x[0], "rounding");
        }
    }
}
