//! Counts the words of a text, and the runs of words, that a vocabulary holds.

use super::super::data::{U32, index};
use super::{Made, Runs, part};
use crate::__v1::{List, Work};

/// For each term of the vocabulary, how often it comes.
pub fn grams<'a>(work: Work<'a>, bytes: &[u8], text: &str, terms: i64) -> Made<'a, f32> {
    let mut runs = Runs(bytes);
    // A word is from `least` to `most` characters of the ranges, and as many as it can be.
    let ([lowers, least, most, longest_run], ranges) = (runs.counts(), runs.tuples::<4, 2>());
    // The known words are parts of `letters`, in order. A step leads from a run of words by one more to
    // another, which is one more than the step's position. It has one more than that run's term, or 0.
    let (words, letters, steps) =
        (runs.tuples::<4, 2>(), runs.records::<1>().as_flattened(), runs.tuples::<4, 3>());
    work.spend(text.len() + 1, 64_usize.saturating_mul(longest_run + 1))?;
    work.make(terms as usize, 1)?;
    let counts = work.0.filled(terms as usize, 0.0)?;
    // No character has a lower case of twice its length.
    let (word, found) = (work.0.filled(2 * text.len(), 0)?, work.0.filled(text.len(), 0)?);
    let (mut length, mut characters, mut count) = (0, 0, 0);
    let spelt = |&[start, length]: &[U32; 2]| {
        part(letters, index(start), index(length)).unwrap_or_default()
    };
    let lowered =
        text.chars().map(|c| c.to_lowercase().next().filter(|_| lowers != 0).unwrap_or(c));
    for c in lowered.map(Some).chain([None]) {
        let inner = c.filter(|&c| {
            let range = ranges.get(ranges.partition_point(|range| index(range[1]) < c as usize));
            range.is_some_and(|range| index(range[0]) <= c as usize)
        });
        if let Some(c) = inner {
            (length, characters) =
                (length + c.encode_utf8(&mut word[length..]).len(), characters + 1);
        }
        if inner.is_none() || characters == most {
            if characters >= least.max(1) {
                found[count] = words
                    .binary_search_by(|it| spelt(it).cmp(&word[..length]))
                    .unwrap_or(usize::MAX);
                count += 1;
            }
            (length, characters) = (0, 0);
        }
    }
    for start in 0..count {
        let mut run = 0;
        for &word in found[start..count].iter().take(longest_run) {
            let Ok(at) =
                steps.binary_search_by_key(&[run, word], |it| [index(it[0]), index(it[1])])
            else {
                break;
            };
            if let Some(count) = counts.get_mut(index(steps[at][2]).wrapping_sub(1)) {
                *count += 1.0;
            }
            run = at + 1;
        }
    }
    Ok(List::new(counts))
}
