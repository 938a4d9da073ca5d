//! Random programs of views and overlapping writes, against a naive model in dual numbers.

use fastrand::Rng;
use ndweave::autodiff::{grad, jvp};
use ndweave::{self as nd, Index, NdArray, Result, s};
use ndweave_tests::turn::for_each_seed;

use crate::assert_close;

/// A value, and its derivative along one direction.
type Dual = [f64; 2];

const VARIABLES: usize = 3;

fn add([a, da]: Dual, [b, db]: Dual) -> Dual {
    [a + b, da + db]
}

fn multiply([a, da]: Dual, [b, db]: Dual) -> Dual {
    [a * b, da * b + a * db]
}

/// Some elements of a square variable.
#[derive(Clone)]
enum Place {
    /// The start and the step on each axis, of the variable or of its transpose.
    Slice { starts: [usize; 2], steps: [isize; 2], is_transposed: bool },
    /// An offset and strides, which may show an element many times.
    Strided(usize, [usize; 2]),
    /// The first columns of some rows, which may repeat.
    Rows(Vec<usize>),
}

#[derive(Clone, Copy)]
enum Action {
    Set,
    Add,
    Multiply,
}

/// `target[place] = or += or *= formula(a[place], b[place])`, on regions of one `shape`.
#[derive(Clone)]
struct Statement {
    shape: [usize; 2],
    places: [(usize, Place); 3],
    formula: u8,
    action: Action,
}

impl Place {
    fn random(rng: &mut Rng, n: usize, shape: [usize; 2]) -> Place {
        match rng.u8(..5) {
            0 => {
                let strides = [rng.usize(..=n), rng.usize(..2)];
                Place::Strided(
                    rng.usize(..n * n - (shape[0] - 1) * strides[0] - (shape[1] - 1) * strides[1]),
                    strides,
                )
            }
            1 => Place::Rows((0..shape[0]).map(|_| rng.usize(..n)).collect()),
            _ => {
                let axes = shape.map(|len| {
                    let step = if 2 * len <= n { rng.usize(1..3) } else { 1 };
                    let low = rng.usize(..n - (len - 1) * step);
                    if rng.u8(..4) == 0 {
                        (low + (len - 1) * step, -(step as isize))
                    } else {
                        (low, step as isize)
                    }
                });
                Place::Slice {
                    starts: axes.map(|axis| axis.0),
                    steps: axes.map(|axis| axis.1),
                    is_transposed: rng.u8(..4) == 0,
                }
            }
        }
    }

    fn positions(&self, n: usize, [rows, columns]: [usize; 2]) -> impl Iterator<Item = usize> {
        (0..rows * columns).map(move |k| [k / columns, k % columns]).map(move |at| match self {
            Place::Slice { starts, steps, is_transposed } => {
                let [i, j] = [0, 1]
                    .map(|axis| starts[axis].wrapping_add_signed(at[axis] as isize * steps[axis]));
                if *is_transposed { j * n + i } else { i * n + j }
            }
            Place::Strided(offset, strides) => offset + at[0] * strides[0] + at[1] * strides[1],
            Place::Rows(list) => list[at[0]] * n + at[1],
        })
    }

    fn read(&self, array: &NdArray, shape: [usize; 2]) -> Result<NdArray> {
        match self {
            Place::Slice { starts, steps, is_transposed } => {
                let array = if *is_transposed { array.t() } else { array.clone() };
                array.slice(onwards(starts, steps))?.slice(s![..shape[0], ..shape[1]])
            }
            Place::Strided(offset, strides) => array.as_strided(shape, strides, *offset),
            Place::Rows(list) => array.slice(s![.., ..shape[1]])?.take(list, 0),
        }
    }
}

fn onwards(starts: &[usize; 2], steps: &[isize; 2]) -> Index {
    s![starts[0]..;steps[0], starts[1]..;steps[1]]
}

impl Statement {
    fn random(rng: &mut Rng, n: usize) -> Statement {
        let shape = [(); 2].map(|()| [1, n, n - 1, n - 2, rng.usize(1..=n)][rng.usize(..5)]);
        let places = [(); 3].map(|()| (rng.usize(..VARIABLES), Place::random(rng, n, shape)));
        let action = match (&places[0].1, rng.u8(..3)) {
            (Place::Strided(..), _) | (_, 0) => Action::Set,
            (Place::Slice { .. }, 1) => Action::Multiply,
            _ => Action::Add,
        };
        Statement { shape, places, formula: rng.u8(..6), action }
    }

    fn run(&self, variables: &mut [NdArray]) -> Result<()> {
        let [rows, columns] = self.shape;
        let [a, b] =
            [1, 2].map(|k| self.places[k].1.read(&variables[self.places[k].0], self.shape));
        let (a, b) = (a?, b?);
        let value = match self.formula {
            0 => a,
            1 => (a * b).tanh(),
            2 => a.sin() - b * 0.5,
            3 => a.mean(0)? * b.cos(),
            4 => b.cumsum(1)? / columns + a.row(0)?,
            _ => a.mean(nd::keep(1))?,
        };
        let target = &mut variables[self.places[0].0];
        match (&self.places[0].1, self.action) {
            (Place::Slice { starts, steps, is_transposed }, action) => {
                let turned = || if *is_transposed { NdArray::t } else { NdArray::clone };
                *target = turned()(target);
                let mut onwards = target.slice_mut(onwards(starts, steps))?;
                let mut region = onwards.slice_mut(s![..rows, ..columns])?;
                match action {
                    Action::Set => region.set(.., value)?,
                    Action::Add => region += value,
                    Action::Multiply => region *= value.tanh(),
                }
                *target = turned()(target);
                Ok(())
            }
            (Place::Strided(offset, strides), _) => {
                target.set_strided(self.shape, strides, *offset, value)
            }
            (Place::Rows(list), Action::Set) => {
                target.slice_mut(s![.., ..columns])?.put(list, value, 0)
            }
            (Place::Rows(list), _) => target.slice_mut(s![.., ..columns])?.put_add(list, value, 0),
        }
    }

    fn model(&self, variables: &mut [Vec<Dual>], n: usize) {
        let [rows, columns] = self.shape;
        let [a, b] = [1, 2].map(|k| {
            let (variable, place) = &self.places[k];
            Vec::from_iter(place.positions(n, self.shape).map(|at| variables[*variable][at]))
        });
        let tanh = |[x, dx]: Dual| [x.tanh(), dx / x.cosh().powi(2)];
        let share = |x: Dual, count: usize| x.map(|part| part / count as f64);
        let total = |of: &[Dual], first: usize, step: usize, count: usize| {
            of[first..].iter().step_by(step).take(count).copied().fold([0.0; 2], add)
        };
        let column_means =
            Vec::from_iter((0..columns).map(|j| share(total(&a, j, columns, rows), rows)));
        let row_means =
            Vec::from_iter((0..rows).map(|i| share(total(&a, i * columns, 1, columns), columns)));
        let mut running = [0.0; 2];
        for (k, at) in self.places[0].1.positions(n, self.shape).enumerate() {
            let ([x, dx], [y, dy], j) = (a[k], b[k], k % columns);
            running = if j == 0 { b[k] } else { add(running, b[k]) };
            let value = match self.formula {
                0 => a[k],
                1 => tanh(multiply(a[k], b[k])),
                2 => [x.sin() - 0.5 * y, x.cos() * dx - 0.5 * dy],
                3 => multiply(column_means[j], [y.cos(), -y.sin() * dy]),
                4 => add(share(running, columns), a[j]),
                _ => row_means[k / columns],
            };
            let old = &mut variables[self.places[0].0][at];
            *old = match self.action {
                Action::Set => value,
                Action::Add => add(*old, value),
                Action::Multiply => multiply(*old, tanh(value)),
            };
        }
    }
}

#[test]
fn random_programs_have_the_derivatives_of_dual_numbers() {
    for_each_seed(400, |seed, rng| {
        // Work is deferred from the second size on, and fused through reductions at the last.
        let n = if seed % 25 == 0 { 370 } else { [3, 6, 40][seed as usize % 3] };
        let program = Vec::from_iter((0..rng.usize(1..12)).map(|_| Statement::random(rng, n)));
        let mut random =
            || Vec::from_iter((0..n * n).map(|_| [2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0]));
        let (mut duals, weights) =
            ([(); VARIABLES].map(|()| random()), [(); VARIABLES].map(|()| random()));
        let part = |all: &[Vec<Dual>; VARIABLES], k: usize| {
            all.each_ref().map(|one| {
                NdArray::from_iter(one.iter().map(|dual| dual[k])).reshape([n, n]).unwrap()
            })
        };
        let (x, dx, weights) = (part(&duals, 0), part(&duals, 1), part(&weights, 0));
        program.iter().for_each(|statement| statement.model(&mut duals, n));

        let run = |x: &[NdArray; VARIABLES]| {
            let mut variables = x.clone();
            program
                .iter()
                .try_for_each(|statement| statement.run(&mut variables))
                .map(|()| variables)
        };
        let dot = |a: &[NdArray; VARIABLES], b: &[NdArray; VARIABLES]| {
            (nd::stack(a, 0)? * nd::stack(b, 0)?).sum(..)
        };
        println!("seed {seed}");
        let (y, dy) = jvp(&x, &dx, run).unwrap();
        for (found, wanted) in [(y, part(&duals, 0)), (dy, part(&duals, 1))] {
            found
                .iter()
                .zip(&wanted)
                .for_each(|(found, wanted)| assert_close(found, wanted, 1e-11));
        }
        let gradient = grad(&x, |x| dot(&run(x)?, &weights)).unwrap();
        assert_close(
            &dot(&gradient, &dx).unwrap(),
            &dot(&part(&duals, 1), &weights).unwrap(),
            1e-9,
        );
    });
}
