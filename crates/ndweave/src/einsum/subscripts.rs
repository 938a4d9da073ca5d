//! Reading subscripts, and checking them against the arrays.

use ndweave_core::MAX_RANK;

use super::labels::{Label, Labels, Lengths};
use crate::array::NdArray;
use crate::error::{Error, Result, ensure, failure};

/// A letter's label is its ASCII code. The axes of `...` have the labels that end here, before `A`.
const ELLIPSIS_END: Label = MAX_RANK as Label;

/// The subscripts of one array.
#[derive(Default)]
struct Group {
    letters: Vec<Label>,
    /// How many letters come before `...`, if it is there.
    ellipsis: Option<usize>,
}

impl Group {
    /// The label of each axis, if `...` stands for `unnamed` of them.
    fn labels(&self, unnamed: usize) -> Vec<Label> {
        let (before, after) = self.letters.split_at(self.ellipsis.unwrap_or(0));
        let between = ELLIPSIS_END - unnamed as Label..ELLIPSIS_END;
        before.iter().copied().chain(between).chain(after.iter().copied()).collect()
    }
}

/// The labels of each array's axes, and those of the result's.
pub(super) fn resolve(text: &str, arrays: &[NdArray]) -> Result<(Vec<Vec<Label>>, Vec<Label>)> {
    let (groups, output) = parse(text)?;
    ensure!(
        groups.len() == arrays.len(),
        Value,
        "the number of arrays must be {} for {text:?}, not {}",
        groups.len(),
        arrays.len()
    );
    let (mut inputs, mut most_unnamed) = (Vec::new(), 0);
    for (number, (group, array)) in groups.iter().zip(arrays).enumerate() {
        let (letters, rank) = (group.letters.len(), array.ndim());
        ensure!(
            rank == letters || (rank > letters && group.ellipsis.is_some()),
            Shape,
            "array {number} has shape {}, but {text:?} needs its rank to be {letters}{}",
            array.shape(),
            if group.ellipsis.is_some() { " or more" } else { "" }
        );
        inputs.push(group.labels(rank - letters));
        most_unnamed = most_unnamed.max(rank - letters);
    }
    check_lengths(arrays, &inputs)?;

    let output = output.unwrap_or_else(|| {
        let letters = groups.iter().flat_map(|group| group.letters.iter().copied());
        let repeated = Labels::shared(letters.clone().map(|letter| Labels::from_iter([letter])));
        let single = letters.collect::<Labels>().without(repeated);
        Group { letters: single.iter().collect(), ellipsis: Some(0) }
    });
    ensure!(
        most_unnamed == 0 || output.ellipsis.is_some(),
        Shape,
        "the result in {text:?} needs a `...` too, since the axes without a letter cannot be summed"
    );
    Ok((inputs, output.labels(most_unnamed)))
}

/// The groups before `->`, and the one after it if it is there.
fn parse(text: &str) -> Result<(Vec<Group>, Option<Group>)> {
    let (mut inputs, mut group, mut in_output) = (Vec::new(), Group::default(), false);
    let (mut input_letters, mut at) = (Labels::default(), 0);
    while let Some(next) = text[at..].chars().next() {
        let token = ["...", "->"].into_iter().find(|token| text[at..].starts_with(token));
        let token = token.unwrap_or(&text[at..at + next.len_utf8()]);
        let wrong = |why| Err(malformed(text, at, token, why));
        match token {
            " " => {}
            "," | "->" if in_output => return wrong("there can be only one result"),
            "," | "->" => {
                input_letters = input_letters | group.letters.iter().copied().collect();
                inputs.push(std::mem::take(&mut group));
                in_output = token == "->";
            }
            "..." if group.ellipsis.is_some() => return wrong("an array can have only one"),
            "..." => group.ellipsis = Some(group.letters.len()),
            _ if !next.is_ascii_alphabetic() => {
                return wrong("expected a letter from a to z or A to Z, `,`, `...` or `->`");
            }
            _ if in_output && !input_letters.contains(next as Label) => {
                return wrong("the result can have only letters that an array has");
            }
            _ if in_output && group.letters.contains(&(next as Label)) => {
                return wrong("the result cannot repeat a letter");
            }
            _ => group.letters.push(next as Label),
        }
        at += token.len();
    }
    if in_output {
        return Ok((inputs, Some(group)));
    }
    inputs.push(group);
    Ok((inputs, None))
}

#[cold]
fn malformed(text: &str, at: usize, token: &str, why: &str) -> Error {
    failure!(Value, "unexpected {token:?} at position {at} of {text:?}: {why}")
}

fn check_lengths(arrays: &[NdArray], inputs: &[Vec<Label>]) -> Result<()> {
    let lengths = Lengths::of(arrays, inputs);
    let name = |label: Label| match label {
        ..ELLIPSIS_END => "an axis of `...`".to_string(),
        _ => format!("`{}`", char::from(label)),
    };
    for (number, (array, labels)) in arrays.iter().zip(inputs).enumerate() {
        let shape = array.shape();
        for (&len, &label) in shape.iter().zip(labels) {
            ensure!(
                shape.iter().zip(labels).all(|(&other, &twin)| twin != label || other == len),
                Shape,
                "{} is repeated for array {number}, of shape {shape}: a diagonal needs axes of one \
                 length",
                name(label)
            );
            ensure!(
                len == 1 || len == lengths[label],
                Shape,
                "{} has length {len} in array {number}, of shape {shape}, but {} in a later one: \
                 lengths must be equal or 1",
                name(label),
                lengths[label]
            );
        }
    }
    Ok(())
}
