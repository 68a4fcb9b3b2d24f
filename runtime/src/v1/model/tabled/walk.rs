//! Trees that are walked one by one, and whose leaves may be linear models.

use super::super::data::index;
use super::super::walk::LEAF;
use super::{Made, Runs, numbers, part};
use crate::__v1::{List, Work};

/// LightGBM reads a value of no greater magnitude as zero.
const ZERO: f64 = 1e-35_f32 as f64;

/// For each output, the sum of its trees.
pub fn walk<'a>(work: Work<'a>, bytes: &[u8], x: List<'_, f64>, outputs: i64) -> Made<'a> {
    let (mut runs, x) = (Runs(bytes), x.parts().0);
    // A tree is its output and its root. A split is its test, and its children for yes and for no.
    let (tests, trees, splits) = (runs.tests(), runs.tuples::<4, 2>(), runs.tuples::<4, 3>());
    // A leaf has the value for a NaN among its features and its intercept, and a range of terms.
    let (values, ranges) = (runs.tuples::<8, 2>(), runs.tuples::<4, 2>());
    let (features, weights) = (runs.records(), runs.records());
    let (most, mut steps) = (work.left() / 8, 0);
    let sums = numbers(work.0, outputs as usize, |sums| {
        for tree in trees {
            let [output, mut node] = tree.map(index);
            while node & LEAF as usize == 0 {
                let [test, yes, no] = splits.get(node)?.map(index);
                (node, steps) = (if tests.holds(test, x)? { yes } else { no }, steps + 1);
                (steps <= most).then_some(())?;
            }
            let leaf = node ^ LEAF as usize;
            let ([plain, mut sum], [start, count]) =
                (values.get(leaf)?.map(f64::from_le_bytes), ranges.get(leaf)?.map(index));
            let mut has_nan = false;
            for (&feature, &weight) in
                part(features, start, count)?.iter().zip(part(weights, start, count)?)
            {
                let x = *x.get(index(feature))?;
                has_nan |= x.is_nan();
                sum += f64::from_le_bytes(weight) * if x.abs() <= ZERO { 0.0 } else { x };
            }
            *sums.get_mut(output)? += if has_nan { plain } else { sum };
            steps += count as u64;
            (steps <= most).then_some(())?;
        }
        Some(())
    });
    work.take(8 * steps).and(sums)
}
