//! Reductions and products of a few elements.

use ndweave_core::{AxisSet, DType, Dims, Native, Reduction, Scalar, Strides, per_axis, volume};
use num_traits::Float;

use super::{Piece, Place, Scratch};
use crate::matmul::short_dot;
use crate::memory::Buffer;
use crate::reduce::fold_lanes;

impl Piece<'_> {
    /// The sum of its products with `other`, where both are vectors of one length, as `F32` or `F64`.
    #[inline]
    pub fn dot(&self, other: &Piece<'_>, dtype: DType) -> Option<Scalar> {
        let (shape, [first, second]) = (self.shape(), &mut [const { Scratch::uninit() }; 2]);
        let sum = match dtype {
            DType::F32 => {
                short_dot::<f32>(self.as_slice(shape, first), other.as_slice(shape, second))
                    .to_number()
            }
            DType::F64 => {
                short_dot::<f64>(self.as_slice(shape, first), other.as_slice(shape, second))
                    .to_number()
            }
            _ => return None,
        };
        Some(Scalar::new(sum, dtype))
    }

    /// Fills `out`, of `F32` or `F64`, with its matrix product with `other`, whose rows have `n` elements.
    pub fn matmul(&self, other: &Piece<'_>, n: usize, out: &mut Buffer) {
        fn multiply<T: Float + Native>([a, b]: [&Piece<'_>; 2], n: usize, out: &mut [T]) {
            let [first, second] = &mut [const { Scratch::uninit() }; 2];
            let (a, b): (&[T], &[T]) =
                (a.as_slice(a.shape(), first), b.as_slice(b.shape(), second));
            for (row, sums) in a.chunks_exact(b.len() / n).zip(out.chunks_exact_mut(n)) {
                if let [sum] = sums {
                    *sum = row.iter().zip(b).fold(T::zero(), |sum, (&x, &y)| sum + x * y);
                    continue;
                }
                sums.fill(T::zero());
                for (&factor, terms) in row.iter().zip(b.chunks_exact(n)) {
                    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + factor * term);
                }
            }
        }
        match out.dtype() {
            DType::F32 => multiply::<f32>([self, other], n, out.as_mut_slice()),
            _ => multiply::<f64>([self, other], n, out.as_mut_slice()),
        }
    }

    /// Fills `out` with the folds of its lanes along `axes`, as `dtype`. False means that a program must do it instead.
    pub fn reduce(
        &self,
        reduction: Reduction,
        axes: AxisSet,
        dtype: DType,
        out: &mut Buffer,
    ) -> bool {
        let (rank, scratch) = (self.shape().len(), &mut Scratch::uninit());
        let (shape, strides, mut lanes): (Dims, Strides, _);
        lanes = *self;
        if (1..rank).any(|axis| axes.contains(axis - 1) && !axes.contains(axis)) {
            let kept = (0..rank).filter(|&axis| !axes.contains(axis));
            let order: Dims = kept.chain((0..rank).filter(|&axis| axes.contains(axis))).collect();
            shape = per_axis(rank, |k| self.shape()[order[k]]);
            strides = per_axis(rank, |k| self.place.stride(order[k]));
            lanes.place = Place { start: 0, shape: &shape, strides: Some(&strides) };
        }
        let len = volume(self.shape()) / out.size();
        match dtype {
            DType::F64 => {
                fold_lanes::<f64>(reduction, lanes.as_slice(lanes.shape(), scratch), len, out)
            }
            DType::F32 => {
                fold_lanes::<f32>(reduction, lanes.as_slice(lanes.shape(), scratch), len, out)
            }
            DType::I64 => {
                fold_lanes::<i64>(reduction, lanes.as_slice(lanes.shape(), scratch), len, out)
            }
            DType::Bool if matches!(reduction, Reduction::Max | Reduction::Min) => {
                let (all, deciding): (&[bool], _) =
                    (lanes.as_slice(lanes.shape(), scratch), reduction == Reduction::Max);
                let results = out.as_mut_slice::<bool>().iter_mut().zip(all.chunks_exact(len));
                results.for_each(|(result, lane)| {
                    *result =
                        lane.iter().fold(false, |found, &x| found | (x == deciding)) == deciding
                });
                true
            }
            _ => false,
        }
    }
}
