//! A vocabulary of words and runs of words.

use std::collections::{BTreeMap, BTreeSet};

use super::{Section, join};

/// A word is from `least` to `most` characters of the ranges, and as many as it can be.
#[derive(Clone)]
pub struct Tokenizer {
    /// In order, each with its first and its last.
    pub ranges: Vec<(char, char)>,
    pub least: usize,
    pub most: usize,
}

/// `terms` has each run of words, with its position among the counts.
pub fn grams(lowers: bool, tokenizer: &Tokenizer, terms: &BTreeMap<&[Vec<u8>], usize>) -> Vec<u8> {
    let [mut ranges, mut words, mut letters, mut steps] = <[Section; 4]>::default();
    tokenizer
        .ranges
        .iter()
        .for_each(|&(first, last)| ranges.words(&[first as usize, last as usize]));
    let known = Vec::from_iter(BTreeSet::from_iter(terms.keys().copied().flatten()));
    for word in &known {
        words.words(&[letters.0.len(), word.len()]);
        letters.0.extend(*word);
    }
    // Shorter runs come first, which puts the steps in the order of where they start.
    let starts =
        terms.keys().flat_map(|run| (1..=run.len()).map(|length| (length, &run[..length])));
    let runs = Vec::from_iter(BTreeSet::from_iter(starts));
    for &(length, run) in &runs {
        let from = runs.binary_search(&(length - 1, &run[..length - 1])).map_or(0, |at| at + 1);
        let word = known.partition_point(|word| **word < run[length - 1]);
        steps.words(&[from, word, terms.get(run).map_or(0, |term| term + 1)]);
    }
    let longest_run = runs.last().map_or(0, |run| run.0);
    let counts = Section::of_words(&[lowers.into(), tokenizer.least, tokenizer.most, longest_run]);
    join([counts, ranges, words, letters, steps])
}
