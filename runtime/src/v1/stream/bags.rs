//! The aggregates that need each value of a frame: distinct counts, entropy, quantiles and `mode`.
//!
//! A bag is a cache of the last frame that was asked about, and moves to the next row by row. In a
//! partition's head it has that frame's start and end, and then four words of its own.

use core::cmp::{Ordering, Reverse};
use core::ops::Range;

use super::cell::{Kind, joined, split};
use super::hash::Seeded;
use super::layout::{BAG_HEAD, Bag, Feature, Layout, Method};
use super::partition::{Partition, Ring};
use super::tally::Tally;
use super::texts::{Texts, Words};
use super::tree::{Entry, Trees};
use crate::__v1::window::{entropy_of, entropy_term};

/// In a ring of no more rows, numbers are ranked in a sorted array, which is quicker than a tree.
const MOST_SORTED: u64 = 1024;

/// What the bags of a series share.
#[derive(Default)]
pub struct Bags {
    hasher: Seeded,
    trees: Trees,
}

/// The trees that a feature needs in a ring of this size.
#[inline(always)]
pub fn trees(feature: &Feature, size: u64) -> usize {
    match feature.method {
        Method::Bag(Bag::Mode) => 2,
        Method::Bag(Bag::Ranks) => usize::from(feature.area() == 0 || size > MOST_SORTED),
        _ => 0,
    }
}

/// One partition's bag for one feature.
pub struct Opened<'b> {
    pub bag: Bag,
    pub layout: &'b Layout,
    pub feature: &'b Feature,
    pub partition: Ring<'b>,
    pub bags: &'b mut Bags,
    pub texts: &'b Texts,
}

/// Turns a number's word into an integer in the same order, and back.
#[inline(always)]
fn sortable(kind: Kind, word: u64) -> u64 {
    if kind == Kind::Float { word ^ (word as i64 >> 63) as u64 >> 1 } else { word }
}

impl Opened<'_> {
    #[inline(always)]
    fn word(&mut self, at: usize) -> &mut u64 {
        &mut self.partition.words[self.feature.head + at]
    }

    #[inline(always)]
    fn kind(&self) -> Kind {
        self.feature.columns[0].kind
    }

    #[inline(always)]
    fn area(&self) -> Range<usize> {
        let (size, layout) = (self.partition.size() as usize, self.layout);
        let start = layout.head_words + size * (layout.row_words + self.feature.word);
        start..start + size * self.feature.area()
    }

    #[inline(always)]
    fn has_trees(&self) -> bool {
        trees(self.feature, self.partition.size()) > 0
    }

    #[inline(always)]
    fn tally(&mut self) -> Tally<'_> {
        let (area, mask) = (self.area(), 2 * self.partition.mask as usize + 1);
        let (width, hasher) = (self.kind().width(), self.bags.hasher);
        Tally { area: &mut self.partition.words[area], mask, width, hasher }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn move_to(&mut self, new: Range<u64>) {
        let old = *self.word(0)..*self.word(1);
        if new.start < old.start || new.end < old.end {
            return self.move_anywhere(new);
        }
        for position in old.start..old.end.min(new.start) {
            self.change(position, false);
        }
        for position in new.start.max(old.end)..new.end {
            self.change(position, true);
        }
        (*self.word(0), *self.word(1)) = (new.start, new.end);
    }

    #[inline(always)]
    fn move_anywhere(&mut self, new: Range<u64>) {
        // A copy, so that the caller's own fields stay constants.
        #[inline(never)]
        fn far(mut bag: Opened, new: Range<u64>) {
            let old = *bag.word(0)..*bag.word(1);
            for (has, lacks, enters) in [(&old, &new, false), (&new, &old, true)] {
                let gone =
                    (has.start..has.end.min(lacks.start)).chain(has.start.max(lacks.end)..has.end);
                gone.for_each(|at| bag.change(at, enters));
            }
            (*bag.word(0), *bag.word(1)) = (new.start, new.end);
        }
        far(self.again(), new);
    }

    #[inline(always)]
    fn again(&mut self) -> Opened<'_> {
        Opened { partition: self.partition.lend(), bags: self.bags, ..*self }
    }

    /// Lets go of all the rows but those at some positions.
    pub fn keep_within(&mut self, rows: Range<u64>) {
        let (start, end) = (rows.start.max(*self.word(0)), rows.end.min(*self.word(1)));
        self.move_anywhere(if start < end { start..end } else { 0..0 });
    }

    /// Empties it for a ring of another size, or of none.
    pub fn forget(&mut self) {
        if self.has_trees() {
            self.move_anywhere(0..0);
        }
        self.partition.words[self.feature.head..][..BAG_HEAD].fill(0);
    }

    #[inline(always)]
    fn value(&self, row: &[u64]) -> Option<Words> {
        let value = match (self.bag, self.feature.columns[0].of(row)) {
            (Bag::Distinct | Bag::Entropy, value) => self.kind().canonical(value),
            (_, [bits, _]) if self.kind() == Kind::Float && f64::from_bits(bits).is_nan() => {
                [f64::NAN.to_bits(), 0]
            }
            (_, value) => value,
        };
        self.feature.counts(row).then_some(value)
    }

    /// Has the row at a position enter or leave.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn change(&mut self, position: u64, enters: bool) {
        let Some(value) = self.value(self.partition.row(self.layout, position)) else { return };
        if matches!(self.bag, Bag::Distinct | Bag::Entropy) {
            let before = self.tally().change(value, enters);
            let totals = self.totals(before, if enters { before + 1 } else { before - 1 });
            self.partition.words[self.feature.head + 2..][..4].copy_from_slice(&totals);
        } else if self.has_trees() {
            self.again().change_trees(value, position, enters);
        } else {
            let (count, word) = (*self.word(2) as usize, sortable(self.kind(), value[0]));
            let area = self.area();
            let sorted = &mut self.partition.words[area];
            let at = sorted[..count].partition_point(|&other| (other as i64) < word as i64);
            if enters {
                sorted.copy_within(at..count, at + 1);
                sorted[at] = word;
            } else {
                sorted.copy_within(at + 1..count, at);
            }
            *self.word(2) = if enters { count + 1 } else { count - 1 } as u64;
        }
    }

    #[inline(never)]
    fn change_trees(mut self, value: Words, position: u64, enters: bool) {
        let is_mode = self.bag == Bag::Mode;
        let entry = Entry { value, position: if is_mode { position } else { 0 }, count: 0 };
        let (root, order) = (*self.word(2) as u32, order(self.kind(), self.texts, entry));
        let before = is_mode.then(|| self.standing(value)).flatten();
        *self.word(2) = u64::from(match enters {
            true => self.bags.trees.insert(root, entry, &order),
            false => self.bags.trees.remove(root, &order),
        });
        if is_mode {
            let (after, mut root) = (self.standing(value), *self.word(3) as u32);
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
    #[inline(always)]
    fn totals(&mut self, before: u32, after: u32) -> [u64; 4] {
        let distinct = *self.word(2) + u64::from(after > 0) - u64::from(before > 0);
        if self.bag != Bag::Entropy {
            return [distinct, 0, 0, 0];
        }
        let terms = joined([*self.word(4), *self.word(5)]) as i128;
        let [low, high] = split((terms + entropy_term(after) - entropy_term(before)) as u128);
        [distinct, *self.word(3) + u64::from(after) - u64::from(before), low, high]
    }

    /// The number of distinct values, or the entropy's bits, with the event's own row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn counted(&mut self, own: Option<&[u64]>) -> u64 {
        let (before, after) = match own.and_then(|row| self.value(row)) {
            // A new key has no area.
            Some(_) if *self.word(2) == 0 => (0, 1),
            Some(value) => {
                let count = self.tally().count(value);
                (count, count + 1)
            }
            None => (0, 0),
        };
        let [distinct, rows, low, high] = self.totals(before, after);
        match self.bag {
            Bag::Entropy => entropy_of(rows as u32, joined([low, high]) as i128).to_bits(),
            _ => distinct,
        }
    }

    /// A value's first entry, with its count.
    fn standing(&mut self, value: Words) -> Option<Entry> {
        let (kind, root, trees) = (self.kind(), *self.word(2) as u32, &self.bags.trees);
        let [first, end] = [Ordering::is_lt, Ordering::is_le].map(|is_before| {
            trees.rank(root, |it| is_before(kind.compare(it.value, value, self.texts)))
        });
        let entry = trees.select(root, first).filter(|_| first < end)?;
        Some(Entry { count: end - first, ..*entry })
    }

    pub fn mode(mut self, own: Option<&[u64]>) -> Option<Words> {
        let own = own.and_then(|row| self.value(row)).map(|value| {
            let entry =
                self.standing(value).unwrap_or(Entry { value, position: u64::MAX, count: 0 });
            Entry { count: entry.count + 1, ..entry }
        });
        let root = *self.word(3) as u32;
        let best = self.bags.trees.select(root, 0).copied();
        best.into_iter().chain(own).min_by_key(place).map(|entry| entry.value)
    }

    /// The frame's values in order, with the event's own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ranked(&mut self, own: Option<&[u64]>) -> Ranked {
        let (own, kind, word) = (own.and_then(|row| self.value(row)), self.kind(), *self.word(2));
        let (held, count, own) = if self.has_trees() {
            let (trees, root) = (&self.bags.trees, word as u32);
            let rank = |value| {
                let order = order(kind, self.texts, Entry { value, position: 0, count: 0 });
                (trees.rank(root, |other| order(other).is_gt()), value)
            };
            (Held::Tree(root), trees.len(root), own.map(rank))
        } else {
            let start = self.area().start;
            let sorted = self.partition.words.get(start..start + word as usize).unwrap_or_default();
            let rank = |value: Words| {
                let own = sortable(kind, value[0]) as i64;
                (sorted.partition_point(|&other| (other as i64) < own) as u32, value)
            };
            (Held::Sorted(start, kind), word as u32, own.map(rank))
        };
        Ranked { held, count: count + u32::from(own.is_some()), own }
    }
}

/// How an entry stands to another. Values that are equal and yet differ, as the two zeros do, must
/// each find their own.
fn order(kind: Kind, texts: &Texts, own: Entry) -> impl Fn(&Entry) -> Ordering {
    let rest = |entry: &Entry| (entry.position, entry.value.map(|word| word as i64));
    move |other| {
        kind.compare(own.value, other.value, texts).then_with(|| rest(&own).cmp(&rest(other)))
    }
}

/// The most frequent value comes first, and of several, the earliest.
fn place(entry: &Entry) -> (Reverse<u32>, u64) {
    (Reverse(entry.count), entry.position)
}

#[derive(Clone, Copy)]
enum Held {
    Tree(u32),
    /// From this word of the partition.
    Sorted(usize, Kind),
}

/// A frame's values in order.
#[derive(Clone, Copy)]
pub struct Ranked {
    held: Held,
    pub count: u32,
    /// The event's own value, with its rank.
    own: Option<(u32, Words)>,
}

impl Ranked {
    pub const NONE: Self = Self { held: Held::Tree(0), count: 0, own: None };

    #[inline(always)]
    pub fn select(self, partition: &Partition, bags: &Bags, rank: u32) -> Words {
        let rank = match self.own {
            Some((own, value)) if own == rank => return value,
            own => rank - u32::from(own.is_some_and(|(own, _)| own < rank)),
        };
        match self.held {
            Held::Tree(root) => bags.trees.select(root, rank).map_or([0; 2], |entry| entry.value),
            Held::Sorted(start, kind) => [
                sortable(kind, partition.words.get(start + rank as usize).copied().unwrap_or(0)),
                0,
            ],
        }
    }
}
