//! Choosing which two terms to multiply next.
//!
//! A product costs the volume of the labels that its factors have. Finding the cheapest order is
//! NP-hard, so it is found only among a few terms, and more are first paired greedily.

use std::ops::BitOr;

use super::labels::{Labels, Lengths};

/// The most terms for which every order is tried, in `3ⁿ` steps.
const EXHAUSTIVE: usize = 8;
/// The most terms that are considered at once, so that planning takes time linear in their number.
const WINDOW: usize = 64;

/// One product. It is numbered after the given terms and the earlier products.
pub(super) struct Step {
    /// The numbers of its factors.
    pub pair: [usize; 2],
    /// The labels that are not summed over.
    pub kept: Labels,
}

/// The steps that leave one of `terms`, with the labels of `output` alone.
pub(super) fn plan(terms: &[Labels], output: Labels, lengths: &Lengths) -> Vec<Step> {
    // The labels that the output and the terms from each one on have.
    let mut later = vec![output; terms.len() + 1];
    for (number, &term) in terms.iter().enumerate().rev() {
        later[number] = later[number + 1] | term;
    }

    let mut entered = terms.len().min(WINDOW);
    let (mut numbers, mut window): (Vec<_>, Vec<_>) =
        terms[..entered].iter().copied().enumerate().unzip();
    let mut steps = Vec::new();
    while window.len() > 1 {
        let outside = later[entered];
        let [i, j] = match window.len() {
            2 => [0, 1],
            ..=EXHAUSTIVE => cheapest_pair(&window, outside, lengths),
            _ => greedy_pair(&window, outside, lengths),
        };
        let (pair, both) = ([numbers[i], numbers.remove(j)], window[i] | window.remove(j));
        window[i] = Labels::default();
        let kept = both & window.iter().copied().fold(outside, Labels::bitor);
        (numbers[i], window[i]) = (terms.len() + steps.len(), kept);
        steps.push(Step { pair, kept });
        if let Some(&next) = terms.get(entered) {
            numbers.push(entered);
            window.push(next);
            entered += 1;
        }
    }
    steps
}

/// The positions, ascending, of two terms with which a cheapest order starts.
fn cheapest_pair(terms: &[Labels], outside: Labels, lengths: &Lengths) -> [usize; 2] {
    // A subset of the terms is a mask of their positions.
    let all = (1usize << terms.len()) - 1;
    let mut labels = vec![Labels::default(); all + 1];
    for subset in 1..=all {
        labels[subset] = labels[subset & (subset - 1)] | terms[subset.trailing_zeros() as usize];
    }
    let kept = |subset: usize| labels[subset] & (outside | labels[all ^ subset]);

    // The least cost of each subset's product, and the two terms that it starts with.
    let mut best = vec![(0.0, 0); all + 1];
    for subset in (1..=all).filter(|subset| !subset.is_power_of_two()) {
        let rest = subset & (subset - 1);
        let smaller = |part: &usize| Some((part - 1) & rest).filter(|&part| part > 0);
        let splits = std::iter::successors(Some(rest), smaller).map(|part| {
            let [(left, left_start), (right, right_start)] = [best[part], best[subset ^ part]];
            let cost = left + right + lengths.volume(kept(part) | kept(subset ^ part));
            (cost, if subset.count_ones() == 2 { subset } else { left_start.max(right_start) })
        });
        best[subset] = splits.min_by(|a, b| a.0.total_cmp(&b.0)).expect("two terms or more");
    }
    let start = best[all].1;
    [start.trailing_zeros(), start.ilog2()].map(|position| position as usize)
}

/// The positions, ascending, of the two terms whose product frees the most memory, and of those
/// the cheapest. A pair with no label in common comes last.
fn greedy_pair(terms: &[Labels], outside: Labels, lengths: &Lengths) -> [usize; 2] {
    let (mut once, mut twice, mut thrice) = (outside, outside, outside);
    for &term in terms {
        (once, twice, thrice) = (once | term, twice | (once & term), thrice | (twice & term));
    }
    let sizes: Vec<f64> = terms.iter().map(|&term| lengths.volume(term)).collect();
    let pairs = (1..terms.len()).flat_map(|j| (0..j).map(move |i| [i, j]));
    let rated = pairs.map(|[i, j]| {
        let (common, both) = (terms[i] & terms[j], terms[i] | terms[j]);
        let growth = lengths.volume(both.without(common.without(thrice))) - sizes[i] - sizes[j];
        ((common.is_empty(), growth, lengths.volume(both)), [i, j])
    });
    rated.reduce(|best, next| if next.0 < best.0 { next } else { best }).expect("two terms").1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The multiply-adds that the plan takes for a chain of matrices with these sides.
    fn cost_of_chain(sides: &[usize]) -> f64 {
        let (mut lengths, last) = (Lengths([1; 128]), sides.len() as u8 - 1);
        lengths.0[..sides.len()].copy_from_slice(sides);
        let mut terms: Vec<Labels> = (0..last).map(|k| Labels::from_iter([k, k + 1])).collect();
        let mut cost = 0.0;
        for Step { pair: [a, b], kept } in plan(&terms, Labels::from_iter([0, last]), &lengths) {
            cost += lengths.volume(terms[a] | terms[b]);
            terms.push(kept);
        }
        cost
    }

    /// The same for the best bracketing, by trying them all.
    fn least_cost(sides: &[usize]) -> usize {
        let ends = sides[0] * sides[sides.len() - 1];
        let split = |k| least_cost(&sides[..=k]) + least_cost(&sides[k..]) + ends * sides[k];
        (1..sides.len() - 1).map(split).min().unwrap_or(0)
    }

    #[test]
    fn a_short_chain_costs_no_more_than_its_best_bracketing() {
        let mut rng = fastrand::Rng::with_seed(0);
        for count in (2..=EXHAUSTIVE).cycle().take(100) {
            let sides: Vec<usize> = (0..=count).map(|_| rng.usize(2..60)).collect();
            assert!(cost_of_chain(&sides) <= least_cost(&sides) as f64, "{sides:?}");
        }
    }

    #[test]
    fn a_long_chain_starts_from_its_narrow_end() {
        let mut sides = vec![100; 40];
        sides.push(2);
        assert_eq!(cost_of_chain(&sides), 39.0 * 100.0 * 100.0 * 2.0);
    }
}
