//! A random program on random operands, run both by the interpreter and by compiled code.

use std::marker::PhantomData;

use memmap2::MmapMut;
use ndweave_core::dtype::{ALL, promote};
use ndweave_core::{
    AxisSet, DType, Input, Kind, Layout, Native, Number, Op, Program, Reduction, Scalar, Value,
    with_native,
};
use ndweave_cpu::compiler::{Mode, set_mode};
use ndweave_cpu::{Buffer, Values, evaluate_together, reduce, simd, store, threads};

/// Decides what a case is like.
pub trait Choices {
    /// A number that is less than `bound`.
    fn below(&mut self, bound: usize) -> usize;

    /// One of `options`.
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

/// Knuth's linear congruential generator.
pub struct Seeded(pub u64);

impl Choices for Seeded {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Elements that start or end at a page which faults if it is touched.
struct Fenced<T> {
    pages: MmapMut,
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Native> Fenced<T> {
    fn new(elements: &[T], at_end: bool) -> Fenced<T> {
        /// A multiple of any page size.
        const FENCE: usize = 64 << 10;
        let (bytes, room) = (size_of_val(elements), size_of_val(elements).next_multiple_of(FENCE));
        let mut pages = MmapMut::map_anon(room + 2 * FENCE).unwrap();
        for fence in [0, FENCE + room] {
            // SAFETY: these pages are ours, and no slice that is read will cover them.
            let status = unsafe {
                libc::mprotect(pages.as_mut_ptr().add(fence).cast(), FENCE, libc::PROT_NONE)
            };
            assert_eq!(status, 0);
        }
        let start = FENCE + if at_end { room - bytes } else { 0 };
        let mut fenced = Fenced { pages, start, len: elements.len(), element: PhantomData };
        fenced.as_mut().copy_from_slice(elements);
        fenced
    }
}

impl<T: Native> AsMut<[T]> for Fenced<T> {
    fn as_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements are aligned and between the fences, and zeros are valid for any of them.
        unsafe {
            std::slice::from_raw_parts_mut(self.pages.as_mut_ptr().add(self.start).cast(), self.len)
        }
    }
}

/// Mostly modest numbers, and one in `rarity` that is not.
fn number(random: &mut impl Choices, rarity: usize) -> Number {
    if random.below(rarity) > 0 {
        return Number::Float(
            (random.below(2001) as f64 - 600.0) / random.pick(&[1.0, 64.0, 1499.0]),
        );
    }
    let sign = random.pick(&[1.0, -1.0]);
    match random.below(3) {
        0 => Number::Int(sign as i128 * ((1 << random.below(65)) - random.below(3) as i128)),
        1 => Number::Float(
            sign * random.pick(&[0.0, 1e-310, 1e-40, 0.5, 88.0, 100.0, 720.0, 3e38, 1e300]),
        ),
        _ => Number::Float(random.pick(&[f64::NAN, sign * f64::INFINITY])),
    }
}

/// A buffer just large enough for `layout`. The same `seed` gives the same elements.
fn buffer(dtype: DType, layout: &Layout, seed: usize) -> Buffer {
    let mut random = Seeded(seed as u64);
    let (rarity, place) = (random.pick(&[3, 300, 1 << 30, 1 << 30]), random.below(4));
    with_native!(dtype, T => {
        let elements: Vec<T> = (0..layout.extent().end).map(|_| T::from_number(number(&mut random, rarity))).collect();
        // Only our own memory is computed through the gaps between its rows.
        if place == 0 { Buffer::from_vec(elements) } else { Buffer::from_owner_mut(Fenced::new(&elements, place > 1)) }
    })
}

/// Usually row-major with `gap` elements after each row.
fn layout(choices: &mut impl Choices, shape: &[usize], gap: usize, may_repeat: bool) -> Layout {
    let mut padded = shape.to_vec();
    padded[shape.len() - 1] += gap;
    let mut layout = Layout { shape: shape.into(), ..Layout::row_major(&padded) };
    let axis = choices.below(shape.len());
    match choices.below(16) {
        0 => layout = Layout::dense(shape, (0..shape.len()).rev()),
        1 => layout.offset = 1 + choices.below(16),
        2 | 7 => layout = layout.placed(0, choices.pick(&[2, 3, 4, 5])),
        3 => {
            layout.offset = (shape[axis] - 1) * layout.strides[axis] as usize;
            layout.strides[axis] *= -1;
        }
        4 | 5 if may_repeat => layout.strides[axis] = 0,
        6 if may_repeat => layout.strides.fill(0),
        _ => {}
    }
    layout
}

fn program(choices: &mut impl Choices, shape: &[usize], gap: usize) -> Program {
    use Op::*;

    let real: Vec<_> =
        ALL.iter().copied().filter(|&dtype| Kind::of(dtype) != Kind::Complex).collect();
    let families = [
        &[DType::F32][..],
        &[DType::F64],
        &[DType::F32, DType::F64, DType::I32, DType::I64],
        &real,
    ];
    let (dtypes, mut program, mut values) =
        (choices.pick(&families), Program::new(shape), Vec::new());
    for _ in 0..choices.pick(&[1, 2, 3, 5, 18]) {
        let input =
            Input { dtype: choices.pick(dtypes), layout: layout(choices, shape, gap, true) };
        let input = program.input(input);
        values.push(program.load(input));
    }
    let loads = values.clone();
    let ops =
        choices.pick(&[Op::ALL, &[Add, Subtract, Multiply, Maximum, Less, Select, Abs, Tanh, Sin]]);
    for _ in 0..choices.pick(&[1, 2, 4, 8, 16, 70]) {
        let op = choices.pick(ops);
        let mut operands = Vec::new();
        for _ in 0..op.arity() {
            operands.push(match choices.below(6) {
                // Which NaN an operation gives is not defined, so its sign is not asked for.
                _ if matches!(op, SignBit | CopySign) => choices.pick(&loads),
                0 => program.parameter(Scalar::new(number(choices, 20), choices.pick(dtypes))),
                1 | 2 => values[values.len() - 1],
                _ => choices.pick(&values),
            });
        }
        let common = operands.iter().map(|&value| program.dtype_of(value)).reduce(promote).unwrap();
        let dtype = if choices.below(4) == 0 { choices.pick(dtypes) } else { common };
        let is_cast = |dtype| {
            matches!(op, SignBit | CopySign)
                && operands.iter().any(|&value| program.dtype_of(value) != dtype)
        };
        if let Some(signature) = op
            .signature(dtype)
            .filter(|it| !is_cast(it.operand) && !matches!(op, Complex | NextAfter))
        {
            values.push(program.apply(op, signature.operand, &operands));
        }
    }
    // Summing them keeps many values alive at once, so that some spill.
    let dtype = choices.pick(dtypes);
    let terms = values.iter().rev().take(choices.pick(&[1, 1, 100]));
    let result =
        terms.copied().reduce(|sum, term| program.apply(Add, dtype, &[sum, term])).unwrap();
    program.cast(result, dtype);
    program
}

/// The bits of each element, with all NaNs alike.
fn bits(buffer: &Buffer) -> Vec<i128> {
    let bits = |number| match number {
        Number::Bool(x) => i128::from(x),
        Number::Int(x) => x,
        Number::Float(x) if x.is_nan() => -1,
        Number::Float(x) => x.to_bits().into(),
        Number::Complex(_) => unreachable!("no program has one"),
    };
    with_native!(buffer.dtype(), T => buffer.as_slice::<T>().iter().map(|x| bits(x.to_number())).collect())
}

/// Panics unless both give the same bits. It changes the process's settings.
pub fn check(choices: &mut impl Choices) {
    use Reduction::*;

    let columns = 1 + choices.below(70) + choices.pick(&[0, 0, 0, 64, 250, 1000]);
    let shape = match choices.below(64) {
        0 => vec![1 + 40_000 / columns, columns],
        1..=3 => vec![1024 + columns, choices.pick(&[1, 2, 3, 4, 7, 15])],
        4 => vec![2, 1024 + columns, 2],
        5..=31 => vec![columns],
        32..=39 => vec![2, 1 + choices.below(3), columns],
        _ => vec![1 + choices.below(1 + 2500 / columns).min(20), columns],
    };
    let gap = choices.pick(&[0, 0, 1, 2, 70]);
    let (program, seed) = (program(choices, &shape, gap), choices.below(256) << 8);
    let (dtype, target) = (program.dtype(), layout(choices, &shape, gap, false));
    let inputs = program.inputs().iter().zip(seed..);
    let buffers: Vec<_> =
        inputs.map(|(input, seed)| buffer(input.dtype, &input.layout, seed)).collect();
    let inputs: Vec<_> = buffers.iter().collect();
    let first = &program.inputs()[0];
    let results: Vec<Value> = (0..3).map(|_| choices.below(program.instrs().len())).collect();
    let short: Vec<_> = (0..shape.len()).filter(|&axis| shape[axis] <= 15).collect();
    let axes: AxisSet = if short.is_empty() { vec![choices.below(shape.len())] } else { short }
        .into_iter()
        .collect();
    let reduction = choices.pick(&[Sum, Mean, Max, Min, ArgMax, ArgMin]);

    let kind = choices.below(6);
    let run = |mode| {
        set_mode(mode);
        let outs = match kind {
            0 => evaluate_together(Values(&program, &inputs), &results, &Layout::row_major(&shape))
                .unwrap(),
            1 | 4 if reduction.operand(dtype) == dtype => {
                vec![reduce(&program, &inputs, reduction, axes).unwrap().0]
            }
            2 | 3 if first.dtype == dtype && !first.layout.may_overlap() => {
                let mut out = buffer(dtype, &first.layout, seed);
                let others = inputs.iter().enumerate().map(|(k, &input)| (k > 0).then_some(input));
                store(&program, others, &mut out, &first.layout);
                vec![out]
            }
            _ => {
                let mut out = buffer(dtype, &target, seed + 255);
                store(&program, inputs.iter().copied().map(Some), &mut out, &target);
                vec![out]
            }
        };
        outs.iter().flat_map(bits).collect::<Vec<_>>()
    };
    simd::choose(choices.pick(&simd::available()));
    threads::set_count(1);
    let interpreted = run(Mode::Off);
    threads::set_count(1 + choices.below(4));
    let compiled = run(Mode::Always);
    if let Some(at) = (0..compiled.len()).find(|&at| compiled[at] != interpreted[at]) {
        let (got, wanted, level) = (compiled[at], interpreted[at], simd::current());
        panic!(
            "{got:#x} for {wanted:#x} at {at} of {shape:?}, in kind {kind} of run on {level}:\n{program}"
        );
    }
}
