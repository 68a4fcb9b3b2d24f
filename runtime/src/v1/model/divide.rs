//! Divides the rows of a batch by the bins of one feature.

use super::bins::{CutTree, Feature};
use super::data::{Aligned, LINE, Line, ROWS};
use super::simd::Isa;

/// One feature of every row, as `f64`s. The spare line keeps a row's features out of one cache set.
pub(super) type Column = [Line; ROWS * 8 / LINE + 1];

/// The values of 64 rows.
type Word = [[u8; 8]; 64];

/// Sets, for each of a feature's bins, the rows in it or a later one. `rows` fills whole words.
#[inline(always)]
pub(super) fn divide<I: Isa>(
    isa: I,
    feature: &Feature<'_>,
    column: &Column,
    rows: usize,
    sets: &mut [Line],
) {
    let words = column.as_flattened().as_chunks::<8>().0[..rows].as_chunks().0;
    let Aligned(tree) = &mut Aligned([0.0; _]);
    if sets.len() <= I::COMPARED_BINS {
        compare(isa, feature, words, sets);
    } else if I::SEARCHES
        && let Some(depth) = feature.plant(tree)
    {
        compare(isa, feature, words, &mut sets[..2]);
        search(isa, (tree, depth), &column[..rows / 8], &mut sets[1..]);
    } else {
        scatter(isa, feature, words, sets);
    }
}

/// Compares all the rows with the start of each bin.
#[inline(always)]
fn compare(isa: impl Isa, feature: &Feature<'_>, words: &[Word], sets: &mut [Line]) {
    sets[0] = [u8::MAX; LINE];
    for (bin, set) in sets.iter_mut().enumerate().skip(1) {
        let start = feature.start(bin);
        for (word, values) in set.as_chunks_mut().0.iter_mut().zip(words) {
            *word = isa.at_least(values, start).to_le_bytes();
        }
    }
}

/// Sets `above[n]` to the rows that are above `n` cuts. The first is given: those that are not NaN.
///
/// A search gives the rows that go right at each level. Those that are above a node's cut then
/// follow from the two nodes around it, as at a tree's boundaries.
#[inline(always)]
fn search(isa: impl Isa, (tree, depth): (&CutTree, usize), values: &[Line], above: &mut [Line]) {
    let Aligned(levels) = &mut Aligned([[0; LINE]; 8]);
    isa.search(tree, values, &mut levels[..depth]);
    for (level, rows) in levels[..depth].iter().enumerate() {
        let (rows, step) = (isa.load(rows), 1 << (depth - 1 - level));
        for own in (step..above.len()).step_by(2 * step) {
            let right = isa.load(above.get(own + step).unwrap_or(&[0; LINE]));
            above[own] = isa.store(isa.or(isa.and(isa.load(&above[own - step]), rows), right));
        }
    }
}

/// Finds each row's bin on its own.
#[inline(always)]
fn scatter(isa: impl Isa, feature: &Feature<'_>, words: &[Word], sets: &mut [Line]) {
    sets.fill([0; LINE]);
    for (word, values) in (0..LINE / 8).zip(words) {
        for (bit, bin) in feature.find_all(isa, values).into_iter().enumerate() {
            let word = &mut sets[bin as usize].as_chunks_mut().0[word];
            *word = (u64::from_le_bytes(*word) | 1 << bit).to_le_bytes();
        }
    }
    let mut later = isa.load(&[0; LINE]);
    for set in sets.iter_mut().rev() {
        later = isa.or(later, isa.load(set));
        *set = isa.store(later);
    }
}
