//! Seeded arguments: plausible ones, so that calls get past their first check, and extreme ones.

use std::fmt::{Debug, Write};

use fastrand::Rng;
use ndweave::{self as nd, Axes, Complex, DType, Element, Index, Integer, NdArray, Shape, keep, s};
use ndweave_tests::calls::{Operand, Source};
use ndweave_tests::model::DTYPES;
use ndweave_tests::model::random::{self, pick};

const COUNTS: [usize; 12] =
    [64, 65, 1 << 31, 1 << 32, 1 << 57, (1 << 59) - 1, 1 << 59, 1 << 62, 1 << 63, !0 >> 1, !1, !0];
const FLOATS: [f64; 9] =
    [-0.0, 5e-324, 1e-300, 1e19, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

pub struct Fuzzer {
    rng: Rng,
    /// Whether an array may be a broadcast of more elements than could ever be read.
    enormous: bool,
    /// The shape of the first array, which later arguments often suit.
    first: Option<Vec<usize>>,
    /// The arguments so far.
    pub log: String,
}

impl Fuzzer {
    pub fn new(seed: u64, enormous: bool) -> Fuzzer {
        Fuzzer { rng: Rng::with_seed(seed), enormous, first: None, log: String::new() }
    }

    fn note<T: Debug>(&mut self, argument: T) -> T {
        write!(self.log, " {argument:?}").unwrap();
        argument
    }

    fn rarely(&mut self) -> bool {
        self.rng.u8(..4) == 0
    }

    fn length(&mut self) -> usize {
        if self.rarely() { pick(&mut self.rng, &COUNTS) } else { self.rng.usize(..4) }
    }

    fn integer<I: TryFrom<i128>>(&mut self) -> I {
        loop {
            let magnitude = if self.rarely() { self.length() } else { self.rng.usize(..3) };
            if let Ok(n) = (magnitude as i128 * pick(&mut self.rng, &[1, 1, -1])).try_into() {
                return n;
            }
        }
    }

    /// A list that often has an entry for each axis of the first array.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Fuzzer) -> T) -> Vec<T> {
        let len = match &self.first {
            Some(shape) if self.rng.u8(..3) == 0 => shape.len(),
            _ => pick(&mut self.rng, &[0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 64, 65]),
        };
        (0..len).map(|_| item(self)).collect()
    }

    fn array_shape(&mut self) -> Vec<usize> {
        let rng = &mut self.rng;
        if let Some(first) = self.first.as_ref().filter(|_| rng.bool()) {
            let shape = random::narrower(rng, first);
            // Without its 0, an empty array's shape may be enormous.
            if self.enormous || Shape::from(&shape).product() <= 4096 {
                return shape;
            }
        }
        let huge = pick(rng, &[1 << 31, 1 << 40, 1 << 57]);
        let mut shape = match rng.u8(..10) {
            0 => random::shape(rng, 1500),
            1 => [vec![1; rng.usize(61..=62)], vec![2, rng.usize(..3)]].concat(),
            2 => vec![0, huge],
            3 => vec![0, huge, rng.usize(..3)],
            4 | 5 if self.enormous => [vec![huge], vec![2; rng.usize(..2)]].concat(),
            _ => (0..rng.u8(..4)).map(|_| pick(rng, &[0, 1, 2, 2, 2, 3, 3])).collect(),
        };
        rng.shuffle(&mut shape);
        shape
    }

    fn filled(&mut self, shape: &[usize], dtype: DType) -> NdArray {
        write!(self.log, " {dtype}{}", Shape::from(shape)).unwrap();
        let rng = &mut self.rng;
        if shape.contains(&0) && rng.bool() {
            return nd::zeros(shape, dtype).unwrap();
        }
        let held: Vec<_> = shape.iter().map(|&len| if len > 4096 { 1 } else { len }).collect();
        let long: Vec<_> = held.iter().copied().filter(|&len| len != 1).collect();
        let values = random::values(rng, &long, dtype, 4);
        let array = random::layout(rng, &values).reshape(held).unwrap();
        let array = array.broadcast_to(shape).unwrap();
        if rng.bool() { array } else { nd::select(true, &array, &array).unwrap() }
    }

    fn any_dtype(&mut self) -> DType {
        if self.rarely() { DType::Bool } else { pick(&mut self.rng, &DTYPES) }
    }
}

impl<I: Integer + Element + TryFrom<i128>> Source<I> for Fuzzer {
    fn array(&mut self) -> NdArray {
        let (shape, dtype) = (self.array_shape(), self.any_dtype());
        let array = self.filled(&shape, dtype);
        self.first.get_or_insert(shape);
        array
    }

    fn arrays(&mut self) -> Vec<NdArray> {
        let count = pick(&mut self.rng, &[0, 1, 2, 2, 2, 3, 65]);
        let mut arrays: Vec<_> = (0..count.min(3)).map(|_| Source::<I>::array(self)).collect();
        arrays.resize(count, arrays.last().cloned().unwrap_or_default());
        arrays
    }

    fn operand(&mut self) -> Operand {
        match self.rng.u8(..10) {
            0 => Operand::Bool(self.note(true)),
            1 | 2 => Operand::Signed(Source::<i64>::int(self)),
            3 => Operand::Unsigned(Source::<u64>::int(self)),
            4 | 5 => Operand::Float(Source::<I>::float(self)),
            6 => Operand::Complex(Complex::new(Source::<I>::float(self), Source::<I>::float(self))),
            _ => Operand::Array(Source::<I>::array(self)),
        }
    }

    fn indices(&mut self) -> NdArray {
        let enormous = std::mem::take(&mut self.enormous);
        let (shape, extreme) = (self.array_shape(), self.rarely());
        self.enormous = enormous;
        write!(self.log, " indices{}", Shape::from(&shape)).unwrap();
        let index = |_: &[usize]| if extreme { self.integer() } else { I::default() };
        NdArray::from_fn::<I>(shape, index).unwrap()
    }

    fn int(&mut self) -> I {
        let int = self.integer();
        self.note(int)
    }

    fn ints(&mut self) -> Vec<I> {
        let ints = self.list(Fuzzer::integer);
        self.note(ints)
    }

    fn count(&mut self) -> usize {
        let count = self.length();
        self.note(count)
    }

    fn shape(&mut self) -> Shape {
        let shape = match self.rng.u8(..8) {
            0 => self.list(|_| 1),
            1 | 2 => self.array_shape(),
            _ => self.list(Fuzzer::length),
        };
        self.note(shape.into())
    }

    fn axes(&mut self) -> Axes {
        let rank = self.first.as_ref().map_or(2, Vec::len);
        let axes = match self.rng.u8(..5) {
            0 => Axes::from(..),
            1 => self.list(Fuzzer::integer::<I>).into(),
            2 => self.integer::<I>().into(),
            _ => random::axes(&mut self.rng, rank).into(),
        };
        let axes = if self.rarely() { keep(axes) } else { axes };
        self.note(axes)
    }

    fn index(&mut self) -> Index {
        let items = self.list(|fuzzer| {
            let [a, b, step]: [I; 3] = std::array::from_fn(|_| fuzzer.integer());
            match fuzzer.rng.u8(..9) {
                0 => s![a],
                1 => s![a..b;step],
                2 => s![a..=b;step],
                3 => s![a..;step],
                4 | 5 => s![..;step],
                6 => s![NewAxis],
                7 => s![Ellipsis],
                _ => s![..],
            }
        });
        self.note(items.into_iter().collect())
    }

    fn float(&mut self) -> f64 {
        let choices = if self.rng.bool() { &FLOATS[..] } else { &[0.0, 0.5, 1.0, 2.0, -1.0] };
        let float = pick(&mut self.rng, choices);
        self.note(float)
    }

    fn dtype(&mut self) -> DType {
        let dtype = self.any_dtype();
        self.note(dtype)
    }

    fn subscripts(&mut self) -> (String, Vec<NdArray>) {
        let (arrays, rng) = (Source::<I>::arrays(self), &mut self.rng);
        // A letter seldom has two lengths.
        let letter = |rng: &mut Rng, len: usize| {
            ["aA", "bB", "cC", "dD", "eE"][len.min(4)].chars().nth(rng.usize(..2))
        };
        let group = |array: &NdArray| -> String {
            let unnamed = if rng.bool() { 0 } else { rng.usize(..=array.ndim()) };
            let letters = array.shape()[unnamed..].iter().filter_map(|&len| letter(rng, len));
            if unnamed > 0 { "...".chars().chain(letters).collect() } else { letters.collect() }
        };
        let mut text = arrays.iter().map(group).collect::<Vec<_>>().join(",");
        text += pick(rng, &["", "", "", "->...", "->...c", "->D...C", "->"]);
        if rng.u8(..4) == 0 {
            let stray = pick(rng, &[",", ".", "...", "-", ">", "->", " ", "a", "1", "é", "\0"]);
            text.insert_str(rng.usize(..=text.len()), stray);
        }
        (self.note(text), arrays)
    }

    fn is(&mut self, _: &str) -> bool {
        self.rng.bool()
    }
}
