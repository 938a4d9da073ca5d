//! A program as the operand of a kernel.

use std::borrow::Cow;

use ndweave_core::{DType, Input, Instr, Layout, Program, Scalar, Value};

use crate::Buffer;

/// A program and the arrays that it reads. A kernel computes the values as it needs them.
#[derive(Clone)]
pub struct Values<'a> {
    pub(crate) program: Cow<'a, Program>,
    pub(crate) inputs: Vec<(&'a Buffer, &'a Layout)>,
}

impl<'a> Values<'a> {
    /// `buffers` holds each of the program's inputs.
    pub fn new(program: &'a Program, buffers: impl Iterator<Item = &'a Buffer>) -> Values<'a> {
        let layouts = program.inputs().iter().map(|input| &input.layout);
        Values { program: Cow::Borrowed(program), inputs: buffers.zip(layouts).collect() }
    }

    /// The elements of `layout` in `buffer`.
    pub(crate) fn reading(buffer: &'a Buffer, layout: &'a Layout) -> Values<'a> {
        let mut program = Program::new(&layout.shape);
        let input = program.input(Input { dtype: buffer.dtype(), layout: layout.clone() });
        program.load(input);
        Values { program: Cow::Owned(program), inputs: vec![(buffer, layout)] }
    }

    /// The same `scalar` everywhere in `shape`.
    pub fn constant(shape: &[usize], scalar: Scalar) -> Values<'a> {
        let mut program = Program::new(shape);
        program.constant(scalar);
        Values { program: Cow::Owned(program), inputs: Vec::new() }
    }

    /// Goes on with the program, from the value that it gives now.
    pub(crate) fn then(mut self, more: impl FnOnce(&mut Program, Value) -> Value) -> Values<'a> {
        let result = self.program.result();
        more(self.program.to_mut(), result);
        self
    }

    /// What the program computes as `value`.
    pub(crate) fn part(&self, value: Value) -> Values<'a> {
        let (program, inputs) = self.program.part(value);
        Values {
            program: Cow::Owned(program),
            inputs: inputs.iter().map(|&k| self.inputs[k]).collect(),
        }
    }

    /// The one array that the values are, if nothing is computed.
    pub(crate) fn as_stored(&self) -> Option<(&'a Buffer, &'a Layout)> {
        match self.program.instrs() {
            [(Instr::Load(input), _)] => Some(self.inputs[*input]),
            _ => None,
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.program.shape()
    }

    pub(crate) fn size(&self) -> usize {
        self.program.size()
    }

    pub(crate) fn dtype(&self) -> DType {
        self.program.dtype()
    }

    /// The size in bytes of the widest element that is read or given.
    pub(crate) fn widest(&self) -> usize {
        let sizes = self.inputs.iter().map(|(buffer, _)| buffer.dtype().itemsize());
        sizes.fold(self.dtype().itemsize(), usize::max)
    }
}
