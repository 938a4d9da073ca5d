//! One thread's random program: its steps, its arrays, and the table that it shares with the others.

use std::path::Path;
use std::sync::Mutex;

use fastrand::Rng;
use ndweave::{DType, Result};
use ndweave_tests::model::random::{self, pick};

use crate::counts::{Counts, Event};
use crate::files::Folder;
use crate::pair::{DTYPES, MAX_SIZE, Pair, assert_out_of_memory, patiently};
use crate::{compute, derivatives, files, write};

/// Up to this many elements, an operation runs at its call.
const TILE: usize = 1024;
/// From about this many, a kernel uses several threads.
const THREADED: usize = 1 << 15;
const MAX_OWN: usize = 8;

pub struct Step {
    pub name: &'static str,
    weight: usize,
    /// It may run out of memory. Any other error is a fault.
    run: fn(&mut Program) -> Result<()>,
}

macro_rules! steps {
    ($($weight:literal $module:ident::$name:ident,)*) => {
        &[$(Step { name: stringify!($name), weight: $weight, run: $module::$name }),*]
    };
}

pub const STEPS: &[Step] = steps![
    8 compute::create,
    16 compute::element_wise,
    3 compute::long_chain,
    4 compute::slice,
    3 compute::transpose,
    2 compute::broadcast,
    2 compute::reshape,
    3 compute::reduce,
    3 compute::broadcast_back,
    2 compute::roll,
    2 compute::scan,
    2 compute::sort,
    2 compute::take,
    2 compute::matmul,
    4 compute::eval,
    3 compute::eval_siblings,
    3 compute::pin,
    4 derivatives::slope,
    4 write::set,
    2 write::update,
    4 write::add_assign,
    2 write::set_where,
    3 write::put,
    2 write::as_mut_slice,
    3 files::stream,
    2 files::save,
    1 files::save_to_bad_path,
];

/// The arrays that all threads use.
pub struct Table {
    /// These last the whole run, so that anything which piles up on an array counts as growth.
    lasting: [Pair; 2],
    /// Few, so that threads often meet on one.
    slots: [Mutex<Option<Pair>>; 4],
}

impl Table {
    pub fn new(rng: &mut Rng) -> Result<Table> {
        let lasting =
            [Pair::random(rng, &[50, 60], DType::F32)?, Pair::random(rng, &[2000], DType::I32)?];
        Ok(Table { lasting, slots: Default::default() })
    }

    fn any(&self, rng: &mut Rng) -> Pair {
        let published = self.slots.get(rng.usize(..=self.slots.len()));
        (published.and_then(|slot| slot.lock().unwrap().clone()))
            .unwrap_or_else(|| rng.choice(&self.lasting).unwrap().clone())
    }

    fn publish(&self, rng: &mut Rng, pair: Pair) {
        // It is dropped after the lock is released, so that drops race too.
        let _old = rng.choice(&self.slots).unwrap().lock().unwrap().replace(pair);
    }

    pub fn clear(&self) {
        self.slots.iter().for_each(|slot| *slot.lock().unwrap() = None);
    }
}

pub struct Program<'a> {
    pub rng: Rng,
    pub counts: Counts,
    pub folder: Folder<'a>,
    table: &'a Table,
    /// Like the table's, these have an axis, an element and tame values, and are not lost.
    own: Vec<Pair>,
}

impl<'a> Program<'a> {
    pub fn new(rng: Rng, table: &'a Table, folder: &'a Path) -> Program<'a> {
        let (counts, folder) = (Counts::default(), Folder::new(folder));
        Program { rng, counts, folder, table, own: Vec::new() }
    }

    /// Takes `steps` random steps, and names each to `begin` first.
    pub fn run(mut self, steps: usize, begin: impl Fn(&'static str)) -> Counts {
        let urn: Vec<&Step> = STEPS.iter().flat_map(|step| vec![step; step.weight]).collect();
        for _ in 0..steps {
            let step = pick(&mut self.rng, &urn);
            begin(step.name);
            match (step.run)(&mut self) {
                Ok(()) => self.counts.note_success(step.name),
                Err(error) => {
                    assert_out_of_memory(&error);
                    self.counts.note(Event::OutOfMemory);
                }
            }
        }
        begin("the last check");
        self.own.iter().for_each(|pair| patiently(|| pair.check()));
        self.counts
    }

    /// A shape of up to three axes, whose size is on either side of each of the engine's thresholds.
    pub fn shape(&mut self) -> Vec<usize> {
        let mut size = match self.rng.u8(..32) {
            0..4 => self.rng.usize(1..TILE),
            4..8 => self.rng.usize(TILE - 2..TILE + 3),
            8..26 => self.rng.usize(TILE..4 * TILE),
            26..30 => self.rng.usize(THREADED / 2..THREADED * 3 / 2),
            _ => self.rng.usize(2 * THREADED..3 * THREADED),
        };
        let mut shape = Vec::new();
        for _ in 0..self.rng.usize(..3) {
            let len = self.rng.usize(1..=size.isqrt());
            shape.push(len);
            size /= len;
        }
        shape.push(size);
        self.rng.shuffle(&mut shape);
        shape
    }

    pub fn axis(&mut self, pair: &Pair) -> usize {
        self.rng.usize(..pair.shape().len())
    }

    /// A new array, which is row-major, reversed or transposed in memory.
    pub fn fresh(&mut self, shape: &[usize]) -> Result<Pair> {
        let dtype = pick(&mut self.rng, &DTYPES);
        let reversed: Vec<usize> = shape.iter().rev().copied().collect();
        match self.rng.u8(..6) {
            0 if !shape.is_empty() => Pair::random(&mut self.rng, shape, dtype)?.flip(0),
            1 => Ok(Pair::random(&mut self.rng, &reversed, dtype)?.t()),
            _ => Pair::random(&mut self.rng, shape, dtype),
        }
    }

    /// Any array. It may be given up by the program, so that its memory can be written over.
    pub fn operand(&mut self) -> Pair {
        if self.own.is_empty() || self.rng.u8(..3) == 0 {
            let pair = self.table.any(&mut self.rng);
            if pair.array.is_pending() {
                self.counts.note(Event::BorrowedPending);
            }
            return pair;
        }
        let number = self.rng.usize(..self.own.len());
        if self.rng.bool() { self.own.swap_remove(number) } else { self.own[number].clone() }
    }

    /// An array that broadcasts to `shape`: usually one in use, if any does.
    pub fn partner(&mut self, shape: &[usize]) -> Result<Pair> {
        let fits = |pair: &&Pair| {
            let mut lengths = pair.shape().iter().rev().zip(shape.iter().rev());
            pair.shape().len() <= shape.len() && lengths.all(|(&a, &b)| a == b || a == 1)
        };
        let shared = self.table.any(&mut self.rng);
        let fitting: Vec<&Pair> = self.own.iter().chain([&shared]).filter(fits).collect();
        match self.rng.choice(fitting) {
            Some(pair) if self.rng.u8(..4) > 0 => Ok(pair.clone()),
            _ => {
                let shape = random::narrower(&mut self.rng, shape);
                self.fresh(&shape)
            }
        }
    }

    /// Holds on to a result unread, and sometimes shares it. What makes way for it is checked.
    pub fn keep(&mut self, pair: Pair) -> Result<()> {
        let pair = self.sound(pair.tamed()?)?;
        let size = pair.array.size();
        self.counts.note(match size {
            0..=TILE => Event::Small,
            THREADED.. => Event::Threaded,
            _ => Event::Deferred,
        });
        // Slices and reductions would soon leave nothing but small arrays.
        let is_wanted = size > TILE || self.rng.u8(..3) == 0;
        if !is_wanted || pair.shape().is_empty() || !(1..=MAX_SIZE).contains(&size) {
            return pair.check();
        }
        if self.rng.u8(..4) == 0 {
            self.table.publish(&mut self.rng, pair.clone());
        }
        self.own.push(pair);
        if self.own.len() > MAX_OWN {
            self.own.swap_remove(self.rng.usize(..MAX_OWN)).check()?;
        }
        Ok(())
    }

    /// `pair`, unless an infallible call failed to make it. Then reading it must give the error.
    pub fn sound(&mut self, pair: Pair) -> Result<Pair> {
        if !pair.is_lost() {
            return Ok(pair);
        }
        self.counts.note(Event::Lost);
        Err(pair.array.eval().expect_err("a lost array has no values"))
    }
}
