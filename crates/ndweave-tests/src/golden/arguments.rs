//! A case's arguments, with its arrays laid out in each of several ways.

use ndweave::{self as nd, Axes, Context, DType, Index, NdArray, Order, Result, Shape, keep, s};

use super::case::{self, Argument};
use crate::calls::{Operand, Source};
use crate::model::{Naive, indices, is_exact};

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Contiguous,
    Transposed,
    Reversed,
    Stepped,
    /// With a stride of 0 along every axis on which the values don't change.
    Broadcast,
    /// Not yet computed, if it is large enough to be deferred.
    Pending,
}

use Layout::*;

pub const LAYOUTS: [Layout; 6] = [Contiguous, Transposed, Reversed, Stepped, Broadcast, Pending];

impl Layout {
    /// An array of `shape` that holds the values of `naive`, broadcast.
    fn arrange(self, naive: &Naive, shape: &[usize]) -> Result<NdArray> {
        let array = naive.array().broadcast_to(shape)?;
        match self {
            Contiguous => array.to_order(Order::C),
            Transposed => array.to_order(Order::F),
            Reversed => array.flip(..)?.to_order(Order::C)?.flip(..),
            Stepped => {
                let region: Index = shape.iter().map(|_| s![1..;2]).collect();
                let larger: Shape = shape.iter().map(|len| 2 * len + 1).collect();
                let mut parent = nd::ones(larger, naive.dtype)?;
                parent.set(&region, array)?;
                parent.slice(region)
            }
            Broadcast => {
                let part = |axis| if is_constant(naive, axis) { s![..1] } else { s![..] };
                let least =
                    naive.array().slice((0..naive.shape.len()).map(part).collect::<Index>());
                least?.broadcast_to(shape)
            }
            Pending => nd::select(true, &array, &array),
        }
    }
}

fn is_constant(naive: &Naive, axis: usize) -> bool {
    indices(&naive.shape).into_iter().all(|index| {
        let mut first = index.clone();
        first[axis] = 0;
        let (value, first) = (naive.at(&index), naive.at(&first));
        value.is(first) && !value.complex().is_nan()
    })
}

#[derive(Clone)]
pub struct Arguments<'a> {
    rest: &'a [Argument<'a>],
    layout: Layout,
    /// The context of each array in turn. The last is that of any more.
    pub contexts: &'a [Context],
    /// The length of the leading axis that is added, and the rank that it is added to.
    batch: Option<(usize, usize)>,
    /// What to give in place of the arrays of floats, the last first.
    floats: Vec<NdArray>,
}

impl<'a> Arguments<'a> {
    pub fn new(all: &'a [Argument<'a>], layout: Layout, copies: Option<usize>) -> Arguments<'a> {
        let rank = |argument: &Argument| match argument {
            Argument::Array(naive) => naive.shape.len(),
            Argument::Word(_) => 0,
        };
        let batch = copies.zip(all.iter().map(rank).max());
        Arguments {
            rest: all,
            layout,
            contexts: const { &[Context::cpu()] },
            batch,
            floats: Vec::new(),
        }
    }

    /// All the arrays of floats or complex numbers.
    pub fn floats(&self) -> Vec<NdArray> {
        let (mut all, mut arrays) = (self.clone(), Vec::new());
        while !all.is_empty() {
            arrays.extend(all.leading_arrays());
            all.rest.split_off_first();
        }
        arrays.into_iter().filter(|array| !is_exact(array.dtype())).collect()
    }

    /// The same arguments, with others for those arrays.
    pub fn with_floats(&self, floats: &[NdArray]) -> Arguments<'a> {
        Arguments { floats: floats.iter().rev().cloned().collect(), ..self.clone() }
    }

    /// The arrays up to the next argument that is not one.
    pub fn leading_arrays(&mut self) -> Vec<NdArray> {
        let next = || matches!(self.rest, [Argument::Array(_), ..]).then(|| self.array());
        std::iter::from_fn(next).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    fn word(&mut self) -> &'a str {
        match self.rest.split_off_first() {
            Some(Argument::Word(word)) => word,
            _ => panic!("expected a word"),
        }
    }
}

impl Source<i64> for Arguments<'_> {
    fn array(&mut self) -> NdArray {
        let Some(Argument::Array(naive)) = self.rest.split_off_first() else {
            panic!("expected an array")
        };
        let leading = self.batch.map_or(vec![], |(copies, rank)| {
            [vec![copies], vec![1; rank - naive.shape.len()]].concat()
        });
        let context = self.contexts[0];
        self.contexts = &self.contexts[usize::from(self.contexts.len() > 1)..];
        if let Some(given) = self.floats.pop_if(|_| !is_exact(naive.dtype)) {
            return given;
        }
        context
            .scope(|| self.layout.arrange(naive, &[&leading[..], &naive.shape].concat()))
            .unwrap()
    }

    fn arrays(&mut self) -> Vec<NdArray> {
        self.leading_arrays()
    }

    fn operand(&mut self) -> Operand {
        if let Argument::Array(_) = self.rest[0] {
            return Operand::Array(self.array());
        }
        let word = self.word();
        (word.parse().map(Operand::Bool).ok())
            .or_else(|| word.parse().map(Operand::Signed).ok())
            .or_else(|| word.parse().map(Operand::Unsigned).ok())
            .or_else(|| word.parse().map(Operand::Float).ok())
            .unwrap_or_else(|| Operand::Complex(case::complex(word)))
    }

    fn indices(&mut self) -> NdArray {
        self.array()
    }

    fn int(&mut self) -> i64 {
        self.word().parse().unwrap()
    }

    fn ints(&mut self) -> Vec<i64> {
        case::list(self.word())
    }

    fn count(&mut self) -> usize {
        self.word().parse().unwrap()
    }

    fn shape(&mut self) -> Shape {
        case::list(self.word()).into()
    }

    fn axes(&mut self) -> Axes {
        let plain =
            |word| if word == ".." { Axes::from(..) } else { case::list::<i64>(word).into() };
        let word = self.word();
        word.strip_prefix("keep").map_or_else(|| plain(word), |word| keep(plain(word)))
    }

    fn index(&mut self) -> Index {
        let item = |text: &String| {
            let numbers: Vec<Option<i64>> = text.split(':').map(|n| n.parse().ok()).collect();
            match (&text[..], &numbers[..]) {
                ("None", _) => s![NewAxis],
                ("Ellipsis", _) => s![Ellipsis],
                (_, &[Some(at)]) => s![at],
                (_, &[None, None, step]) => s![..;step.unwrap_or(1)],
                (_, &[Some(start), None, step]) => s![start..;step.unwrap_or(1)],
                (_, &[Some(start), Some(stop), step]) => s![start..stop;step.unwrap_or(1)],
                _ => panic!("{text} is not an index"),
            }
        };
        case::list(&self.word()[1..]).iter().map(item).collect()
    }

    fn float(&mut self) -> f64 {
        self.word().parse().unwrap()
    }

    fn dtype(&mut self) -> DType {
        case::dtype(self.word())
    }

    /// They are quoted, with `_` for a space.
    fn subscripts(&mut self) -> (String, Vec<NdArray>) {
        (self.word().trim_matches('"').replace('_', " "), self.arrays())
    }

    fn is(&mut self, word: &str) -> bool {
        self.word() == word
    }
}
