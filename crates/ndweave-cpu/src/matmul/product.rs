//! Handing the blocks of a batch of products out to threads, and adding up what they give.

use ndweave_core::{Layout, Native, Scalar};

use super::{Kernel, Matrix, Multiply, Whole, blocks};
use crate::memory::{Buffer, OutOfMemory, Scratch, SharedPtr};
use crate::threads;

/// `out ← alpha a b + beta out`, but for the factors. Its layout was checked against its buffer.
pub(super) struct Product<'a, T> {
    pub alpha: T,
    pub beta: T,
    pub out: Batch<'a>,
    pub matrices: usize,
    pub sides: [usize; 3],
    /// The kernel for any block.
    pub kernel: Kernel<T>,
}

/// A part of one of the products, and where that goes. No other block shares its `out`.
pub(super) struct Block<T> {
    pub matrix: usize,
    /// Its first row, term and column.
    pub start: [usize; 3],
    pub depth: usize,
    pub out: Matrix<T>,
    pub alpha: T,
    pub beta: T,
}

/// Multiplies a block, with some scratch.
pub(super) type Worker<'a, T> = &'a (dyn Fn(&Block<T>, &mut [T]) + Sync);

impl<'a, T: Multiply + Native> Product<'a, T> {
    pub fn new(
        Whole { matrices, sides }: Whole,
        scalars: [Scalar; 2],
        out: Batch<'a>,
        kernel: Kernel<T>,
    ) -> Self {
        let [alpha, beta] = scalars.map(|scalar| T::from_number(scalar.number()));
        Product { alpha, beta, out, matrices, sides, kernel }
    }

    /// The whole cost, in additions.
    fn work(&self) -> usize {
        Whole { matrices: self.matrices, sides: self.sides }.work()
    }

    /// How many threads it can keep busy.
    pub fn threads(&self) -> usize {
        threads::useful(self.work())
    }

    /// The blocks for this part of a `whole` product, whose factors may have gapless `[columns, rows]`.
    pub fn block(&self, whole: Whole, gapless: [bool; 2], is_tiled: bool) -> [usize; 3] {
        // A vector's product is quickest on long runs of the matrix's memory.
        let inner_first = (whole.sides[0] == 1 && gapless[1]) || (self.sides[2] == 1 && gapless[0]);
        let block = blocks::fixed(whole.matrices, whole.sides, inner_first);
        match is_tiled && block[1] >= self.sides[1] {
            true => blocks::for_threads(self.matrices, self.sides, self.threads()),
            false => block,
        }
    }

    /// Gives `worker` each block of this shape once, on some threads, with so many elements of `scratch`.
    pub fn run(
        &self,
        block: [usize; 3],
        scratch: usize,
        worker: Worker<'_, T>,
    ) -> Result<(), OutOfMemory> {
        let ([m, k, n], &Product { alpha, beta, .. }) = (self.sides, self);
        if block[1] >= k {
            return self.share(block, scratch, worker, &|matrix, _| {
                (self.out.matrix(matrix), alpha, beta)
            });
        }

        // Each piece of the inner axis gets a result of its own.
        let deep = k.div_ceil(block[1]);
        let mut sums = Buffer::brief(T::STORED_AS, self.matrices * deep * m * n)?;
        let start = SharedPtr::new(sums.as_mut_ptr());
        let sum = |layer: usize| Matrix {
            ptr: start.get::<T>().wrapping_add(layer * m * n),
            shape: [m, n],
            strides: [n as isize, 1],
        };
        self.share(block, scratch, worker, &|_, layer| (sum(layer), T::ONE, T::ZERO))?;

        let mut one = T::ONE;
        let ones = Matrix { ptr: &raw mut one, shape: [1, deep], strides: [0, 0] };
        for (matrix, i) in (0..self.matrices * m).map(|row| (row / m, row % m)) {
            let (ptr, strides) = (sum(matrix * deep).at(i, 0), [(m * n) as isize, 1]);
            let rows = Matrix { ptr, shape: [deep, n], strides };
            let out = self.out.matrix(matrix).part([i, 0], [1, n]);
            // SAFETY: the threads have finished, and `rows` is row `i` of each of this matrix's sums.
            unsafe { (self.kernel)(out, alpha, ones, rows, beta) };
        }
        Ok(())
    }

    /// As [`Product::run`]. `target` gives the result, with its `alpha` and `beta`, for the number of a matrix and
    /// that of a layer, which counts the pieces of the inner axis through the whole batch.
    fn share(
        &self,
        [height, depth, width]: [usize; 3],
        scratch: usize,
        worker: Worker<'_, T>,
        target: &(dyn Fn(usize, usize) -> (Matrix<T>, T, T) + Sync),
    ) -> Result<(), OutOfMemory> {
        let [m, k, n] = self.sides;
        let [down, deep, across] = [m.div_ceil(height), k.div_ceil(depth), n.div_ceil(width)];
        let block = |number: usize| {
            let (layer, place) = split(number, down * across);
            let ((matrix, p), (i, j)) = (split(layer, deep), split(place, across));
            let ([i, p, j], (out, alpha, beta)) =
                ([i * height, p * depth, j * width], target(matrix, layer));
            let out = out.part([i, j], [height.min(m - i), width.min(n - j)]);
            Block { matrix, start: [i, p, j], depth: depth.min(k - p), out, alpha, beta }
        };
        let count = self.matrices * deep * down * across;
        let scratch = (scratch > 0)
            .then(|| Scratch::new(self.threads().min(count), [scratch]))
            .transpose()?;
        threads::share_runs(count, self.work(), &|numbers| match &scratch {
            Some(scratch) => {
                scratch.lend(|[room]| numbers.for_each(|number| worker(&block(number), room)))
            }
            None => numbers.for_each(|number| worker(&block(number), &mut [])),
        });
        Ok(())
    }
}

/// The start of a buffer, and the layout of the matrices in it.
pub(super) struct Batch<'a>(pub SharedPtr, pub &'a Layout);

impl<'a> Batch<'a> {
    /// Matrices that are only read.
    #[inline]
    pub fn of((buffer, layout): (&'a Buffer, &'a Layout)) -> Batch<'a> {
        Batch(SharedPtr::new(buffer.as_ptr()), layout)
    }

    /// The position in the buffer of matrix `number`, counting in row-major order.
    #[inline]
    pub fn start_of(&self, mut number: usize) -> isize {
        let Layout { shape, strides, offset } = self.1;
        let mut position = *offset as isize;
        for axis in (0..shape.len() - 2).rev() {
            let index;
            (number, index) = split(number, shape[axis]);
            position += index as isize * strides[axis];
        }
        position
    }

    #[inline]
    pub fn matrix<T>(&self, number: usize) -> Matrix<T> {
        let (Layout { shape, strides, .. }, batch) = (self.1, self.1.shape.len() - 2);
        Matrix {
            ptr: self.0.get::<T>().wrapping_offset(self.start_of(number)),
            shape: [shape[batch], shape[batch + 1]],
            strides: [strides[batch], strides[batch + 1]],
        }
    }
}

/// The quotient and the remainder. Dividing would take as long as a tiny product.
#[inline(always)]
fn split(number: usize, len: usize) -> (usize, usize) {
    match len {
        1 => (number, 0),
        _ if number < len => (0, number),
        _ => (number / len, number % len),
    }
}
