//! Fourier transforms along one axis: putting lanes as cuFFT takes them.

use ndweave_core::dtype::{complex, real};
use ndweave_core::fft::{Direction, Transform};
use ndweave_core::{Layout, Number, Op, Program, Scalar, Value};

use crate::{Buffer, Card, Result, Values};

impl Card {
    /// Transforms each lane along `axis`, padded with zeros to the input's length, and multiplies by `scale`.
    ///
    /// There must be values: `F32` or `F64` for [`Direction::FromReal`], and otherwise `C64` or `C128`.
    pub fn transform(
        self,
        values: &Values<'_>,
        axis: usize,
        transform: Transform,
        scale: f64,
    ) -> Result<(Buffer, Layout)> {
        let gapless = |len: usize| {
            let mut shape = values.shape().to_vec();
            shape[axis] = len;
            Layout::dense(&shape, (0..shape.len()).filter(|&other| other != axis).chain([axis]))
        };
        let (lanes, layout) = (gapless(transform.input_len()), gapless(transform.output_len()));
        let to_real = transform.direction == Direction::ToReal;
        let dtype = if to_real { real(values.dtype()) } else { complex(values.dtype()) };
        if transform.len == 1 {
            let same = values.clone().then(|program, value| program.cast(value, dtype));
            return Ok((self.evaluate(&scaled(same, scale), &layout)?, layout));
        }

        let is_ready = |&(buffer, given): &(&Buffer, &Layout)| {
            let aligned =
                buffer.origin(self, given).is_multiple_of(complex(dtype).itemsize() as u64);
            !to_real
                && aligned
                && given.shape == lanes.shape
                && lanes.coincides(&Layout { offset: 0, ..given.clone() })
        };
        let copy;
        let from = match values.as_stored().filter(is_ready) {
            Some((buffer, given)) => buffer.origin(self, given),
            None => {
                copy = self.lanes_for(transform, values, axis, &lanes)?;
                copy.address(0)
            }
        };
        let mut out = self.allocate(dtype, layout.size())?;
        self.fourier(transform, from, &mut out)?;
        if scale != 1.0 {
            self.store_all(&[(&scaled(Values::reading(&out, &layout), scale), &out)], &layout)?;
        }
        Ok((out, layout))
    }

    /// Stores `values` in a new array of the gapless layout `lanes`, with zeros after each lane.
    fn lanes_for(
        self,
        transform: Transform,
        values: &Values<'_>,
        axis: usize,
        lanes: &Layout,
    ) -> Result<Buffer> {
        let (dtype, given) = (values.dtype(), values.shape()[axis]);
        let part = |start: usize, len: usize| {
            let mut part = Layout { offset: start, ..lanes.clone() };
            part.shape[axis] = len;
            part
        };
        let buffer = self.allocate(dtype, lanes.size())?;
        self.store_all(&[(values, &buffer)], &part(0, given))?;
        let padding = part(given, transform.input_len() - given);
        let zeros = Values::constant(&padding.shape, Scalar::new(Number::Int(0), dtype));
        self.store_all(&[(&zeros, &buffer)], &padding)?;

        if transform.direction == Direction::ToReal {
            // cuFFT's result is undefined unless the first bin, and the last of an even length, are real.
            let mut ends = part(0, 2 - transform.len % 2);
            ends.strides[axis] = (transform.len / 2) as isize;
            let real_parts = Values::reading(&buffer, &ends).then(|program, bin| {
                let re = program.cast(bin, real(dtype));
                program.cast(re, dtype)
            });
            self.store_all(&[(&real_parts, &buffer)], &ends)?;
        }
        Ok(buffer)
    }
}

/// Multiplies each part by `scale`. A complex product would turn an infinite part's partner into NaN.
fn scaled(values: Values<'_>, scale: f64) -> Values<'_> {
    let (dtype, part) = (values.dtype(), real(values.dtype()));
    values.then(|program, value| {
        let scale = program.parameter(Scalar::new(Number::Float(scale), part));
        let times = |program: &mut Program, value: Value| {
            program.apply(Op::Multiply, part, &[value, scale])
        };
        if dtype == part {
            return times(program, value);
        }
        let parts = [Op::Real, Op::Imag].map(|op| {
            let part = program.apply(op, dtype, &[value]);
            times(program, part)
        });
        program.apply(Op::Complex, part, &parts)
    })
}
