//! The tape of reverse mode: a list of steps, each of which can pull cotangents back to its inputs.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ndweave_engine::Header;
use smallvec::SmallVec;

use super::Mark;
use super::sum::Sum;
use crate::array::NdArray;
use crate::error::Result;

/// A linear map from the cotangents of a step's results to those of its inputs.
pub(crate) type Pullback = Box<dyn Fn(&mut Flow<'_>) -> Result<()> + Send + Sync>;

/// One derivative that is being taken.
pub(crate) struct Level {
    /// A level that is opened inside another has a greater number.
    pub(super) number: u64,
    pub is_forward: bool,
    is_open: AtomicBool,
    /// An entry's place is the slot of its first result. Inputs, further results and dead ends have none.
    entries: Mutex<Entries>,
}

type Entries = Vec<Option<Box<Entry>>>;

struct Entry {
    inputs: SmallVec<[Option<(Slot, Header)>; 2]>,
    results: usize,
    pullback: Pullback,
}

/// Where the cotangent of one array is summed.
#[derive(Clone)]
pub(crate) struct Slot {
    step: Arc<Step>,
    number: usize,
}

/// Keeps an entry on the tape, for as long as a result of it could still matter.
struct Step {
    level: Arc<Level>,
    place: usize,
}

impl Step {
    /// Takes its entry off the tape, and gives the steps that led to it.
    fn withdraw(&self) -> impl Iterator<Item = Arc<Step>> + use<> {
        let entry = self.level.is_open().then(|| self.level.entries().get_mut(self.place)?.take());
        entry
            .flatten()
            .into_iter()
            .flat_map(|entry| entry.inputs)
            .flatten()
            .map(|(slot, _)| slot.step)
    }
}

/// A list stands in for recursion, since a chain of steps may be millions long.
impl Drop for Step {
    fn drop(&mut self) {
        let mut earlier: SmallVec<[_; 4]> = self.withdraw().collect();
        while let Some(step) = earlier.pop() {
            earlier.extend(Arc::into_inner(step).iter().flat_map(Step::withdraw));
        }
    }
}

impl Level {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub fn is_inside(&self, other: &Level) -> bool {
        self.number > other.number
    }

    /// Nothing is dropped under this lock, since dropping a step takes it.
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a step from `inputs` to so many `results`, and gives their slots.
    pub fn push(
        self: &Arc<Level>,
        inputs: impl Iterator<Item = Option<(Slot, Header)>>,
        results: usize,
        pullback: Pullback,
    ) -> impl Iterator<Item = Slot> {
        self.append(Some(Box::new(Entry { inputs: inputs.collect(), results, pullback })), results)
    }

    /// The number that the next slot will have.
    pub fn next_slot(&self) -> usize {
        self.entries().len()
    }

    /// Whether `outputs` depend on a slot before `start`, other than by way of `inputs`.
    pub fn reaches_past<'a>(
        &self,
        start: usize,
        inputs: impl Iterator<Item = &'a Slot>,
        outputs: impl Iterator<Item = &'a Slot>,
    ) -> bool {
        let places = |slot: &Slot| (slot.number, slot.step.place);
        let mut seen: HashSet<_> = inputs.map(|slot| slot.number).collect();
        let (mut pending, entries) = (Vec::from_iter(outputs.map(places)), self.entries());
        while let Some((number, place)) = pending.pop() {
            if !seen.insert(number) {
                continue;
            } else if number < start {
                return true;
            }
            let inputs = entries[place].iter().flat_map(|entry| &entry.inputs).flatten();
            pending.extend(inputs.map(|(slot, _)| places(slot)));
        }
        false
    }

    fn append(
        self: &Arc<Level>,
        entry: Option<Box<Entry>>,
        slots: usize,
    ) -> impl Iterator<Item = Slot> {
        let mut entries = self.entries();
        let place = entries.len();
        entries.push(entry);
        entries.resize_with(place + slots, || None);
        let step = Arc::new(Step { level: Arc::clone(self), place });
        (place..place + slots).map(move |number| Slot { step: Arc::clone(&step), number })
    }
}

/// An open level. However it ends, the arrays that it has marked are plain from then on.
pub(crate) struct Scope(Arc<Level>);

impl Scope {
    pub fn new(is_forward: bool) -> Scope {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (number, is_open) = (NEXT.fetch_add(1, Relaxed), AtomicBool::new(true));
        Scope(Arc::new(Level { number, is_forward, is_open, entries: Mutex::default() }))
    }

    pub fn level(&self) -> &Arc<Level> {
        &self.0
    }

    /// Makes `array` the next input of the tape. All inputs come before the first step.
    pub fn watch(&self, array: &mut NdArray) {
        self.0.append(None, 1).for_each(|slot| array.mark(&self.0, Mark::Slot(slot)));
    }

    /// Gives the tape that leads from so many `inputs` to `outputs`, which lose their marks.
    pub fn close<'a>(
        self,
        inputs: usize,
        outputs: impl IntoIterator<Item = &'a mut NdArray>,
    ) -> Tape {
        let marks: Vec<_> = outputs.into_iter().map(|output| output.unmark(&self.0)).collect();
        let number = |mark: &Option<Mark>| Some(mark.as_ref()?.slot()?.number);
        Tape { entries: self.end(), inputs, outputs: marks.iter().map(number).collect() }
    }

    fn end(&self) -> Entries {
        self.0.is_open.store(false, Relaxed);
        std::mem::take(&mut self.0.entries())
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.end();
    }
}

/// The steps of a level that has closed.
pub(crate) struct Tape {
    entries: Entries,
    inputs: usize,
    /// The slot of each output, unless it is a constant.
    outputs: Vec<Option<usize>>,
}

impl Tape {
    /// The cotangent of each input that has one, given those of the outputs.
    pub fn pull(
        &self,
        cotangents: impl IntoIterator<Item = NdArray>,
    ) -> Result<Vec<Option<NdArray>>> {
        let sums = self.seeded(cotangents)?;
        sweep(self.entries.iter(), sums, self.inputs)
    }

    /// As [`pull`](Tape::pull), but each step lets go of what it has kept as soon as it has run.
    pub fn pull_once(
        self,
        cotangents: impl IntoIterator<Item = NdArray>,
    ) -> Result<Vec<Option<NdArray>>> {
        let sums = self.seeded(cotangents)?;
        sweep(self.entries.into_iter(), sums, self.inputs)
    }

    fn seeded(&self, cotangents: impl IntoIterator<Item = NdArray>) -> Result<Sums> {
        let mut sums: Sums = self.entries.iter().map(|_| None).collect();
        for (&slot, cotangent) in self.outputs.iter().zip(cotangents) {
            if let Some(slot) = slot {
                sums[slot].get_or_insert_with(|| Sum::new(&cotangent.value)).add(cotangent)?;
            }
        }
        Ok(sums)
    }
}

type Sums = Vec<Option<Box<Sum>>>;

/// Runs `entries` from the last to the first.
fn sweep(
    entries: impl DoubleEndedIterator<Item: Borrow<Option<Box<Entry>>>> + ExactSizeIterator,
    mut sums: Sums,
    inputs: usize,
) -> Result<Vec<Option<NdArray>>> {
    for (place, entry) in entries.enumerate().rev() {
        let Some(entry) = entry.borrow() else { continue };
        let (earlier, later) = sums.split_at_mut(place);
        let results = &mut later[..entry.results];
        if results.iter().any(Option::is_some) {
            let input = |k: usize| entry.inputs[k].as_ref().map(|(slot, like)| (slot.number, like));
            (entry.pullback)(&mut Flow { results, input: &input, sums: earlier })?;
        }
        sums.truncate(place);
    }
    sums.into_iter().take(inputs).map(|sum| sum.map(|sum| sum.total()).transpose()).collect()
}

/// What a pullback works on: the cotangents of its results, and the sums for its inputs.
pub(crate) struct Flow<'a> {
    pub(super) results: &'a mut [Option<Box<Sum>>],
    /// For each input that is traced, which of `sums` is its own, and its shape, dtype and context.
    pub(super) input: &'a dyn Fn(usize) -> Option<(usize, &'a Header)>,
    pub(super) sums: &'a mut [Option<Box<Sum>>],
}

impl<'a> Flow<'a> {
    /// Takes the cotangent of the only result, as the terms that it is the sum of.
    pub fn terms(&mut self) -> Box<Sum> {
        self.results[0].take().expect("a step runs only if a result has a cotangent")
    }

    /// Takes the cotangent of the only result.
    pub fn cotangent(&mut self) -> Result<NdArray> {
        self.terms().total()
    }

    /// Takes the cotangent of result `k`, unless nothing depends on that.
    pub fn cotangent_of(&mut self, k: usize) -> Result<Option<NdArray>> {
        self.results[k].take().map(|sum| sum.total()).transpose()
    }

    /// The shape, dtype and context of input `k`, if it is traced.
    pub fn like(&self, k: usize) -> Option<&'a Header> {
        (self.input)(k).map(|(_, like)| like)
    }

    /// The sum for input `k`, if it is traced.
    pub fn sum(&mut self, k: usize) -> Option<&mut Sum> {
        let (slot, like) = (self.input)(k)?;
        Some(self.sums[slot].get_or_insert_with(|| Sum::new(like)))
    }

    /// Adds `cotangent` to the sum for input `k`, if that is traced. See [`Sum::add`].
    pub fn give(&mut self, k: usize, cotangent: impl FnOnce() -> Result<NdArray>) -> Result<()> {
        self.sum(k).map_or(Ok(()), |sum| sum.add(cotangent()?))
    }
}
