//! Exact TreeSHAP, in a constant time for each split.
//!
//! Along a path, let `z` be the share of the training rows that a feature's splits let pass, and `o`
//! be 1 if they let the request pass, or else 0. A leaf then gives a feature its value times
//! `o - z` times the integral over `t`, from 0 to 1, of the other features' `z + (o - z) t`. That
//! is a polynomial, so its values at a few points give the integral exactly. Paths share their
//! starts, so one pass down a tree has the products, and one pass up has the sums over the leaves.

use core::array::from_fn;

use super::super::data::{LINE, U32, index};
use super::super::simd::{self, Isa, Level};
use super::{F64, Made, Runs, numbers};
use crate::__v1::{List, Work};

/// The points that one pass takes, which are enough for paths of twice as many features.
pub const POINTS: usize = 8;

/// A value at each point.
type Values = [f64; POINTS];

/// What a split keeps between the passes: the product of the factors above it but its own
/// feature's, that factor's reciprocal, each child's sum, and the numbers at [`Z`], [`O`] and [`GAP`].
type Kept = [Values; 5];
const Z: usize = 0;
const O: usize = 2;
/// `o - z` of its feature above it.
const GAP: usize = 4;

struct Explaining<'a> {
    /// Points, and their weights.
    rules: &'a [[[u8; 8 * POINTS]; 2]],
    /// Each tree's output and number of splits, in the order of the outputs.
    trees: &'a [[U32; 2]],
    /// Each after its parent: the test, the player, the edge that leads here, and the last one above of the
    /// same player. A tree's splits are numbered from 1, and edge `2 n + 1` is for a no from split `n`.
    splits: &'a [[U32; 4]],
    /// For each split: both edges' `z`, and the values of the children that are leaves.
    learnt: &'a [[F64; 4]],
    /// A player is what a test counts as. Each of these gives part of one's value to a feature.
    owners: &'a [[U32; 2]],
    parts: &'a [F64],
    answers: &'a [u8],
    kept: &'a mut [Kept],
    players: &'a mut [Values],
}

/// For each output: each feature's SHAP value, and then the expected value.
pub fn contributions<'a>(work: Work<'a>, bytes: &[u8], x: List<'_, f64>, count: i64) -> Made<'a> {
    let (mut runs, x) = (Runs(bytes), x.parts().0);
    let ([players, most_splits], tests, rules) = (runs.counts(), runs.tests(), runs.tuples());
    let (trees, splits, learnt) = (runs.tuples(), runs.tuples(), runs.tuples());
    let (owners, parts, expected) = (runs.tuples(), runs.records(), runs.records::<8>());
    let each_pass = expected.len().saturating_mul(players + owners.len());
    work.spend(
        rules.len(),
        each_pass.saturating_add(splits.len() + trees.len()).saturating_mul(8),
    )?;
    work.make(tests.tests.len() + players + most_splits, 8)?;
    let answers = work.0.filled(tests.tests.len(), 0)?;
    let room = work.0.filled(POINTS * (5 * (most_splits + 1) + players + 1), 0.0)?;
    let skipped = room.as_ptr().addr().wrapping_neg() % LINE / 8;
    let (players, kept) = room[skipped..].as_chunks_mut().0.split_at_mut(players);
    numbers(work.0, count as usize, |all| {
        for (test, answer) in answers.iter_mut().enumerate() {
            *answer = tests.holds(test, x)?.into();
        }
        let kept = kept.as_chunks_mut().0;
        let it = Explaining { rules, trees, splits, learnt, owners, parts, answers, kept, players };
        let mut outcome = None;
        Level::chosen().run((it, expected, all, &mut outcome));
        outcome
    })
}

impl simd::Work for (Explaining<'_>, &[F64], &mut [f64], &mut Option<()>) {
    #[inline(always)]
    fn run(self, _: impl Isa) {
        *self.3 = self.0.explain(self.1, self.2);
    }
}

#[inline(always)]
fn factor(z: f64, o: f64, points: &Values) -> Values {
    from_fn(|at| z + (o - z) * points[at])
}

impl Explaining<'_> {
    #[inline(always)]
    fn explain(mut self, expected: &[F64], all: &mut [f64]) -> Option<()> {
        let width = all.len().checked_div(expected.len()).filter(|&width| width > 0)?;
        // The root hangs from a split that all rows pass.
        *self.kept.first_mut()? = [[1.0; POINTS]; 5];
        for rule in self.rules {
            let [points, weights]: [Values; 2] =
                rule.each_ref().map(|it| from_fn(|at| f64::from_le_bytes(it.as_chunks().0[at])));
            let (mut trees, mut splits, mut learnt) = (self.trees, self.splits, self.learnt);
            for (output, (values, &expected)) in all.chunks_mut(width).zip(expected).enumerate() {
                self.players.fill([0.0; POINTS]);
                while let [[own, count], rest @ ..] = trees
                    && index(*own) == output
                {
                    let count = index(*count);
                    self.add_tree(splits.split_off(..count)?, learnt.split_off(..count)?, &points)?;
                    trees = rest;
                }
                for (owner, &part) in self.owners.iter().zip(self.parts) {
                    let [player, feature] = owner.map(index);
                    let terms = self.players.get(player)?.iter().zip(weights);
                    *values.get_mut(feature)? +=
                        terms.map(|(a, b)| a * b).sum::<f64>() * f64::from_le_bytes(part);
                }
                *values.last_mut()? = f64::from_le_bytes(expected);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn add_tree(
        &mut self,
        splits: &[[U32; 4]],
        learnt: &[[F64; 4]],
        points: &Values,
    ) -> Option<()> {
        let edge = |kept: &Kept, edge: usize| [kept[4][Z + edge % 2], kept[4][O + edge % 2]];
        for (at, (split, learnt)) in splits.iter().zip(learnt).enumerate() {
            let ([test, _, from, prior], [z_yes, z_no, yes, no]) =
                (split.map(index), learnt.map(f64::from_le_bytes));
            let parent = self.kept.get(from / 2)?;
            let ([z, o], [z_own, o_own]) =
                (edge(parent, from), edge(self.kept.get(prior / 2)?, prior));
            let (last, own) = (factor(z, o, points), factor(z_own, o_own, points));
            // Where no row came, the factor is 0, and so is all that it divides.
            let inverse: Values = from_fn(|at| 1.0 / (own[at] + 1e-280));
            let others = from_fn(|at| parent[0][at] * (last[at] * inverse[at]));
            let o_yes = o_own * f64::from(*self.answers.get(test)?);
            let kept = self.kept.get_mut(at + 1)?;
            (kept[0], kept[1], kept[2], kept[3]) = (others, inverse, [yes; POINTS], [no; POINTS]);
            let numbers = &mut kept[4];
            (numbers[Z], numbers[Z + 1], numbers[GAP]) = (z_yes, z_no, o_own - z_own);
            (numbers[O], numbers[O + 1]) = (o_yes, o_own - o_yes);
        }
        for (at, split) in splits.iter().enumerate().rev() {
            let [_, player, from, _] = split.map(index);
            let [others, inverse, yes, no, numbers] = self.kept.get(at + 1)?;
            let [(z_yes, o_yes), (z_no, o_no)] =
                [0, 1].map(|side| (numbers[Z + side], numbers[O + side]));
            let (for_yes, for_no) = (factor(z_yes, o_yes, points), factor(z_no, o_no, points));
            let sum: Values =
                from_fn(|at| (for_yes[at] * yes[at] + for_no[at] * no[at]) * inverse[at]);
            let total = self.players.get_mut(player)?;
            *total = from_fn(|at| {
                let gain =
                    (o_yes - z_yes) * yes[at] + (o_no - z_no) * no[at] - numbers[GAP] * sum[at];
                total[at] + others[at] * gain
            });
            self.kept.get_mut(from / 2)?[2 + from % 2] = sum;
        }
        Some(())
    }
}
