//! The aggregates that need each value of a frame: distinct counts, entropy, quantiles and `mode`.
//!
//! A bag is a cache of the last frame that was asked about, and moves to the next row by row. In a
//! partition's head it has that frame's start and end, and then four words of its own.

use core::cmp::Reverse;
use core::hash::{Hash, Hasher};
use core::ops::Range;
use std::collections::{HashMap, hash_map};

use super::cell::{joined, split};
use super::hash::Seeded;
use super::layout::{Bag, Feature, Layout, TIME};
use super::partition::Partition;
use super::texts::{Texts, Words};
use super::tree::{Entry, Trees};
use crate::__v1::window::{entropy_of, entropy_term};

/// A bag's slot and feature, and a value.
#[derive(PartialEq, Eq)]
struct Key([u64; 3]);

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&word| hasher.write_u64(word));
    }
}

/// The entries of all the bags of a series.
#[derive(Default)]
pub struct Bags {
    counts: HashMap<Key, u32, Seeded>,
    trees: Trees,
}

/// One partition's bag for one feature.
pub struct Opened<'b> {
    pub bag: Bag,
    pub layout: &'b Layout,
    pub feature: &'b Feature,
    pub slot: u32,
    pub partition: &'b mut Partition,
    pub bags: &'b mut Bags,
    pub texts: &'b Texts,
}

impl Opened<'_> {
    #[inline(always)]
    fn word(&mut self, at: usize) -> &mut u64 {
        &mut self.partition.words[self.feature.head + at]
    }

    pub fn held(&mut self) -> Range<u64> {
        *self.word(0)..*self.word(1)
    }

    pub fn set_held(&mut self, rows: Range<u64>) {
        (*self.word(0), *self.word(1)) = (rows.start, rows.end);
    }

    #[inline]
    pub fn move_to(&mut self, new: Range<u64>) {
        let old = self.held();
        for (has, lacks, enters) in [(&old, &new, false), (&new, &old, true)] {
            (has.start..has.end.min(lacks.start)).for_each(|at| self.change(at, enters));
            (has.start.max(lacks.end)..has.end).for_each(|at| self.change(at, enters));
        }
        self.set_held(new);
    }

    #[inline(always)]
    fn entry(&self, row: &[u64]) -> Option<Entry> {
        let when = self.layout.arrival.map_or((0, 0), |word| (row[TIME] as i64, row[word]));
        let value = self.feature.columns[0].of(row);
        self.feature.counts(row).then_some(Entry { value, when, count: 0 })
    }

    #[inline(always)]
    fn key(&self, value: Words) -> Key {
        let [low, high] = self.feature.columns[0].kind.canonical(value);
        Key([u64::from(self.slot) << 32 | self.feature.head as u64, low, high])
    }

    /// Has the row at a position enter or leave.
    pub fn change(&mut self, position: u64, enters: bool) {
        let Some(entry) = self.entry(self.partition.row(self.layout, position)) else { return };
        if matches!(self.bag, Bag::Distinct | Bag::Entropy) {
            let (before, after) = match self.bags.counts.entry(self.key(entry.value)) {
                hash_map::Entry::Vacant(free) => (0, *free.insert(1)),
                hash_map::Entry::Occupied(last) if !enters && *last.get() == 1 => {
                    (last.remove(), 0)
                }
                hash_map::Entry::Occupied(mut known) => {
                    let after = if enters { known.get() + 1 } else { known.get() - 1 };
                    (known.insert(after), after)
                }
            };
            let totals = self.totals(before, after);
            return self.partition.words[self.feature.head + 2..][..4].copy_from_slice(&totals);
        }
        let (kind, texts, root) = (self.feature.columns[0].kind, self.texts, *self.word(2) as u32);
        // Values that are equal and yet differ, as the two zeros do, must each find their own.
        let order = |other: &Entry| {
            let order = kind.compare(entry.value, other.value, texts);
            order.then_with(|| (entry.when, entry.value).cmp(&(other.when, other.value)))
        };
        let before = (self.bag == Bag::Mode).then(|| self.standing(entry.value)).flatten();
        *self.word(2) = u64::from(match enters {
            true => self.bags.trees.insert(root, entry, &order),
            false => self.bags.trees.remove(root, &order),
        });
        if self.bag == Bag::Mode {
            let (after, mut root) = (self.standing(entry.value), *self.word(3) as u32);
            if let Some(old) = before {
                root = self.bags.trees.remove(root, &|other| place(&old).cmp(&place(other)));
            }
            if let Some(new) = after {
                root = self.bags.trees.insert(root, new, &|other| place(&new).cmp(&place(other)));
            }
            *self.word(3) = root.into();
        }
    }

    /// The numbers of distinct values and of rows, and entropy's terms, once a count has changed.
    #[inline]
    fn totals(&mut self, before: u32, after: u32) -> [u64; 4] {
        let distinct = *self.word(2) + u64::from(after > 0) - u64::from(before > 0);
        let mut terms = joined([*self.word(4), *self.word(5)]) as i128;
        if self.bag == Bag::Entropy {
            terms += entropy_term(after) - entropy_term(before);
        }
        let [low, high] = split(terms as u128);
        [distinct, *self.word(3) + u64::from(after) - u64::from(before), low, high]
    }

    /// The number of distinct values, and the entropy's bits, with the event's own row.
    #[inline]
    pub fn counted(&mut self, own: Option<&[u64]>) -> u64 {
        let own = own.and_then(|row| self.entry(row));
        let count = own.map(|own| self.bags.counts.get(&self.key(own.value)).map_or(0, |&it| it));
        let [distinct, rows, low, high] =
            self.totals(count.unwrap_or(0), count.map_or(0, |it| it + 1));
        match self.bag {
            Bag::Entropy => entropy_of(rows as u32, joined([low, high]) as i128).to_bits(),
            _ => distinct,
        }
    }

    /// How many values are less than this, or if `or_equal`, no greater.
    #[inline]
    fn rank(&mut self, value: Words, or_equal: bool) -> u32 {
        let (kind, root) = (self.feature.columns[0].kind, *self.word(2) as u32);
        self.bags.trees.rank(root, |other| {
            let order = kind.compare(other.value, value, self.texts);
            order.is_lt() || or_equal && order.is_eq()
        })
    }

    /// A value's first entry, with its count.
    fn standing(&mut self, value: Words) -> Option<Entry> {
        let (first, end, root) =
            (self.rank(value, false), self.rank(value, true), *self.word(2) as u32);
        let entry = self.bags.trees.select(root, first).filter(|_| first < end)?;
        Some(Entry { count: end - first, ..*entry })
    }

    pub fn mode(&mut self, own: Option<&[u64]>) -> Option<Words> {
        let own = own.and_then(|row| self.entry(row)).map(|own| {
            let entry = self.standing(own.value).unwrap_or(own);
            Entry { count: entry.count + 1, ..entry }
        });
        let root = *self.word(3) as u32;
        let best = self.bags.trees.select(root, 0).copied();
        best.into_iter().chain(own).min_by_key(place).map(|entry| entry.value)
    }

    /// The number of values with the event's own, and that one's rank.
    #[inline]
    pub fn ranked(&mut self, own: Option<&[u64]>) -> Ranked {
        let own =
            own.and_then(|row| self.entry(row)).map(|own| (self.rank(own.value, true), own.value));
        let root = *self.word(2) as u32;
        Ranked { root, count: self.bags.trees.len(root) + u32::from(own.is_some()), own }
    }
}

/// The most frequent value comes first, and of several, the earliest.
fn place(entry: &Entry) -> (Reverse<u32>, (i64, u64), Words) {
    (Reverse(entry.count), entry.when, entry.value)
}

/// A frame's values in order.
#[derive(Clone, Copy, Default)]
pub struct Ranked {
    root: u32,
    pub count: u32,
    own: Option<(u32, Words)>,
}

impl Ranked {
    #[inline]
    pub fn select(self, bags: &Bags, rank: u32) -> Words {
        match self.own {
            Some((own, value)) if own == rank => value,
            own => {
                let rank = rank - u32::from(own.is_some_and(|(own, _)| own < rank));
                bags.trees.select(self.root, rank).map_or([0; 2], |entry| entry.value)
            }
        }
    }
}
