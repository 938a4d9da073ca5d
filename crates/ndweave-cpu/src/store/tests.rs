//! Every strategy, on code from the cache, against a plain loop.

use ndweave_core::{DType, Input, Layout, Number, Op, Program, Reduction, Scalar};

use super::{evaluate_together, store};
use crate::{Buffer, Values, reduce, simd};

const F64: DType = DType::F64;

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn number(&mut self) -> f64 {
        (1 + self.below(1000)) as f64 / 7.0
    }
}

/// Gapless in row-major order but for `gap` elements after each row, and from `offset` on.
fn with_gaps(shape: &[usize], gap: usize, offset: usize) -> Layout {
    let mut padded = shape.to_vec();
    padded.last_mut().into_iter().for_each(|columns| *columns += gap);
    Layout { shape: shape.into(), offset, ..Layout::row_major(&padded) }
}

/// Usually [`with_gaps`], and otherwise transposed, stepped, reversed or, if allowed, broadcast.
fn any_layout(random: &mut Random, shape: &[usize], gap: usize, may_repeat: bool) -> Layout {
    let mut layout = with_gaps(shape, gap, random.below(9));
    let axis = random.below(shape.len());
    match random.below(16) {
        0 => layout = Layout::dense(shape, (0..shape.len()).rev()),
        1 => layout = with_gaps(shape, 3, 0),
        2 => layout.strides.iter_mut().for_each(|stride| *stride *= 2),
        3 => {
            layout.offset += (shape[axis] - 1) * layout.strides[axis] as usize;
            layout.strides[axis] *= -1;
        }
        4 | 5 if may_repeat => layout.strides[axis] = 0,
        6 if may_repeat => layout.strides.fill(0),
        _ => {}
    }
    layout
}

/// The positions of the elements, in row-major order.
fn positions(layout: &Layout) -> Vec<usize> {
    layout.shape.iter().zip(&layout.strides).fold(vec![layout.offset], |outer, (&len, &stride)| {
        let along =
            |first: usize| (0..len).map(move |i| first.wrapping_add_signed(i as isize * stride));
        outer.into_iter().flat_map(along).collect()
    })
}

/// Builds one of a few formulas on three inputs and `k`, and gives it as a function too.
fn formula(number: usize, layouts: &[Layout; 3], k: f64) -> (Program, fn([f64; 4]) -> f64) {
    let mut program = Program::new(&layouts[0].shape);
    let mut load = |input: usize| {
        let input = program.input(Input { dtype: F64, layout: layouts[input].clone() });
        // A copy or a fill has no other instruction.
        if number > 1 || number == 1 && input == 0 { program.load(input) } else { 0 }
    };
    let [a, b, c] = [load(0), load(1), load(2)];
    let k = if number == 1 { 0 } else { program.constant(Scalar::new(Number::Float(k), F64)) };
    let mut apply = |op, x, y| program.apply(op, F64, &[x, y]);
    let function: fn([f64; 4]) -> f64 = match number {
        0 => |[.., k]| k,
        1 => |[a, ..]| a,
        2 => {
            apply(Op::Subtract, a, b);
            |[a, b, ..]| a - b
        }
        3 => {
            let sum = apply(Op::Add, b, c);
            let scaled = apply(Op::Multiply, sum, k);
            apply(Op::Add, a, scaled);
            |[a, b, c, k]| a + (b + c) * k
        }
        4 => {
            let [sum, gap] = [apply(Op::Add, a, b), apply(Op::Subtract, a, c)];
            let [sum, gap] = [apply(Op::Add, sum, c), apply(Op::Subtract, gap, k)];
            apply(Op::Multiply, sum, gap);
            |[a, b, c, k]| (a + b + c) * (a - c - k)
        }
        _ => {
            let rest = apply(Op::Remainder, a, k);
            let signed = apply(Op::CopySign, rest, b);
            apply(Op::Divide, signed, c);
            |[a, b, c, k]| (a % k).copysign(b) / c
        }
    };
    (program, function)
}

#[test]
fn a_formula_is_right_at_every_length_layout_and_level_and_writes_nothing_else() {
    let mut random = Random(1);
    let (levels, _held) = (simd::available(), simd::hold_level());
    for case in 0..3000 {
        let columns = random.pick(&[1, 2, 7, 31, 32, 33, 64, 98, 257, 1025, 1100]);
        let shape = match random.below(4) {
            _ if case % 150 == 0 => vec![150_000 / columns, columns],
            0 => vec![columns * random.pick(&[1, 1, 5])],
            1 => vec![2, random.pick(&[1, 3]), columns],
            _ => vec![1 + random.below(2500 / columns).min(40), columns],
        };
        let gap = random.pick(&[0, 0, 1, 2, 2, 5, 70]);
        let target = any_layout(&mut random, &shape, gap, false);
        let mut layouts = [(); 3].map(|()| any_layout(&mut random, &shape, gap, true));
        let in_place = random.below(6);
        layouts.get_mut(in_place).into_iter().for_each(|layout| *layout = target.clone());
        let k = random.number();
        let (program, function) = formula(random.below(6), &layouts, k);

        let mut fill = |layout: &Layout| {
            Buffer::from_fn(layout.extent().end as usize, || random.number()).unwrap()
        };
        let (mut out, buffers) = (fill(&target), layouts.each_ref().map(&mut fill));
        let inputs = [0, 1, 2].map(|input| (input != in_place).then_some(&buffers[input]));
        let mut expected = out.as_slice::<f64>().to_vec();
        let places = layouts.each_ref().map(positions);
        for (i, position) in positions(&target).into_iter().enumerate() {
            let [a, b, c] = [0, 1, 2].map(|j| inputs[j].unwrap_or(&out).as_slice()[places[j][i]]);
            expected[position] = function([a, b, c, k]);
        }

        simd::choose(random.pick(&levels));
        store(&program, inputs.into_iter(), &mut out, &target);
        assert!(out.as_slice::<f64>() == expected, "case {case}: {target:?}\n{program}");
    }
    simd::choose(levels[0]);
}

#[test]
fn results_together_may_be_inputs_and_constants() {
    let layout = Layout::row_major(&[2500]);
    let x = Buffer::from_slice(&[3.0; 2500]).unwrap();
    for k in [2.0, 5.0] {
        let (program, _) = formula(3, &[(); 3].map(|()| layout.clone()), k);
        let outs = evaluate_together(Values(&program, &[&x; 3]), &[3, 0, 6, 4], &layout).unwrap();
        for (out, expected) in outs.iter().zip([k, 3.0, 3.0 + 6.0 * k, 6.0]) {
            assert_eq!(out.as_slice::<f64>(), [expected; 2500]);
        }
    }
}

#[test]
fn a_deep_formula_needs_little_stack() {
    let run = || {
        // The kernels get what is left of the 128 KiB.
        let mut taken = [0u8; 88 << 10];
        std::hint::black_box(&mut taken);

        let layout = Layout::row_major(&[100]);
        let x = Buffer::from_slice(&[1.0; 100]).unwrap();
        let mut program = Program::new(&[100]);
        let input = program.input(Input { dtype: F64, layout: layout.clone() });
        (0..64).fold(program.load(input), |value, _| program.apply(Op::Sin, F64, &[value]));
        let expected = (0..64).fold(1.0, |x: f64, _| x.sin());
        let (sum, _) = reduce(&program, &[&x], Reduction::Sum, [0].into_iter().collect()).unwrap();
        assert!((sum.as_slice::<f64>()[0] - 100.0 * expected).abs() < 1e-10);
        let values = evaluate_together(Values(&program, &[&x]), &[64, 1], &layout).unwrap();
        assert!((values[0].as_slice::<f64>()[99] - expected).abs() < 1e-12);
        std::hint::black_box(&mut taken);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}
