//! The events of one partitioning in one order: finding a key, adding a row, and dropping old ones.

use core::cmp::Ordering;

use super::bags::{Bags, Opened};
use super::folds::{self, Task};
use super::hash::Seeded;
use super::layout::{Edge, FOLD_HEAD, Layout, Method, TIME, VALID};
use super::partition::Partition;
use super::texts::Texts;

/// Slot 0 holds no key. It has no rows, and stands for a key that is new.
pub const NEW: u32 = 0;

/// The bytes of a slot and its share of the buckets, with their spare room.
const SLOT_BYTES: usize = 2 * size_of::<Partition>() + 8;

pub struct Series {
    pub layout: Layout,
    pub slots: Vec<Partition>,
    pub bags: Bags,
    /// The first slot of each chain of keys.
    buckets: Vec<u32>,
    free: u32,
    pub keys: usize,
    hasher: Seeded,
    /// Unused words by the logarithm of their ring's size, so that keys come and go with no allocation.
    spare: Vec<Vec<Box<[u64]>>>,
    /// The slot that was last looked at for rows to drop.
    swept: usize,
    pub bytes: usize,
}

impl Series {
    pub fn new(layout: Layout) -> Self {
        let none = Partition { words: vec![0; layout.head_words].into(), ..Partition::default() };
        let (bags, free, keys, hasher, spare, swept, bytes) = Default::default();
        Self {
            layout,
            slots: vec![none],
            bags,
            buckets: vec![NEW],
            free,
            keys,
            hasher,
            spare,
            swept,
            bytes,
        }
    }

    fn ring_bytes(&self, size: u64) -> usize {
        8 * self.layout.head_words + size as usize * self.layout.row_bytes
    }

    /// The bytes of a key with no rows.
    pub fn key_bytes(&self) -> usize {
        self.ring_bytes(0) + SLOT_BYTES
    }

    #[inline]
    pub fn hash(&self, key: &[u64]) -> u64 {
        self.hasher.of(&key[VALID..])
    }

    #[inline]
    pub fn find(&self, key: &[u64], hash: u64) -> u32 {
        let mut slot = self.buckets[hash as usize & (self.buckets.len() - 1)];
        while slot != NEW {
            let partition = &self.slots[slot as usize];
            if partition.hash == hash && partition.words.iter().zip(key).all(|(a, b)| a == b) {
                break;
            }
            slot = partition.next;
        }
        slot
    }

    /// The size of the ring that a slot needs for one more row, if it needs another.
    #[inline]
    fn next_size(&self, slot: u32) -> Option<u64> {
        let partition = &self.slots[slot as usize];
        if slot == NEW {
            Some(1)
        } else {
            (partition.len() > partition.mask).then(|| 2 * partition.len())
        }
    }

    /// The bytes that one more row would add.
    #[inline]
    pub fn cost(&self, slot: u32) -> usize {
        let Some(size) = self.next_size(slot) else { return 0 };
        let is_spare = self.spare.get(size.ilog2() as usize).is_some_and(|it| !it.is_empty());
        let for_slot = if slot == NEW && self.free == NEW { SLOT_BYTES } else { 0 };
        for_slot + if is_spare { 0 } else { self.ring_bytes(size) }
    }

    fn take_words(&mut self, size: u64) -> Box<[u64]> {
        self.spare.get_mut(size.ilog2() as usize).and_then(Vec::pop).unwrap_or_else(|| {
            self.bytes += self.ring_bytes(size);
            vec![0; self.layout.head_words + size as usize * self.layout.row_words].into()
        })
    }

    fn keep_words(&mut self, words: Box<[u64]>, size: u64) {
        let class = size.ilog2() as usize;
        self.spare.resize_with(self.spare.len().max(class + 1), Vec::new);
        self.spare[class].push(words);
    }

    fn resize(&mut self, slot: u32, size: u64) {
        let (words, before) = (self.take_words(size), self.slots[slot as usize].mask + 1);
        let old = self.slots[slot as usize].move_into(&self.layout, words, size);
        self.keep_words(old, before);
    }

    /// Gives a new key a slot.
    pub fn add_key(&mut self, key: &[u64], hash: u64, texts: &mut Texts) -> u32 {
        if self.free == NEW {
            (self.free, self.bytes) = (self.slots.len() as u32, self.bytes + SLOT_BYTES);
            self.slots.push(Partition::default());
        }
        let (slot, mut words) = (self.free, self.take_words(1));
        words[..key.len()].copy_from_slice(key);
        words[key.len()..self.layout.head_words].fill(0);
        self.key_texts(key).for_each(|text| texts.hold(text));
        (self.free, self.keys) = (self.slots[slot as usize].next, self.keys + 1);
        self.slots[slot as usize] = Partition { words, hash, ..Partition::default() };
        if self.keys > self.buckets.len() {
            self.buckets = vec![NEW; 2 * self.buckets.len()];
            // With more keys than ever before, no slot is free.
            (1..self.slots.len() as u32).for_each(|slot| self.link(slot));
        } else {
            self.link(slot);
        }
        slot
    }

    fn key_texts(&self, key: &[u64]) -> impl Iterator<Item = [u64; 2]> {
        let keys = self.layout.columns[..self.layout.keys].iter();
        keys.filter(|column| column.kind == super::cell::Kind::Text).map(|column| column.of(key))
    }

    fn link(&mut self, slot: u32) {
        let bucket = self.slots[slot as usize].hash as usize & (self.buckets.len() - 1);
        self.slots[slot as usize].next = core::mem::replace(&mut self.buckets[bucket], slot);
    }

    fn remove_key(&mut self, slot: u32, texts: &mut Texts) {
        let freed =
            Partition { next: core::mem::replace(&mut self.free, slot), ..Partition::default() };
        let gone = core::mem::replace(&mut self.slots[slot as usize], freed);
        let bucket = gone.hash as usize & (self.buckets.len() - 1);
        let mut link = &mut self.buckets[bucket];
        while *link != slot {
            let next = *link as usize;
            link = &mut self.slots[next].next;
        }
        *link = gone.next;
        self.key_texts(&gone.words).for_each(|text| texts.release(text));
        self.keys -= 1;
        self.keep_words(gone.words, gone.mask + 1);
    }

    /// How two rows stand in the order.
    #[inline(always)]
    pub fn compare(&self, a: &[u64], b: &[u64], texts: &Texts) -> Ordering {
        (a[TIME] as i64).cmp(&(b[TIME] as i64)).then_with(|| {
            let mut keys =
                self.layout.order.iter().map(|&(key, is_descending, nulls_first)| {
                    match (key.is_valid(a), key.is_valid(b)) {
                        (true, true) if is_descending => {
                            key.kind.compare(key.of(b), key.of(a), texts)
                        }
                        (true, true) => key.kind.compare(key.of(a), key.of(b), texts),
                        (a, b) if nulls_first => a.cmp(&b),
                        (a, b) => b.cmp(&a),
                    }
                });
            keys.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        })
    }

    /// The number of the peer group of the row before a position, or 0.
    #[inline]
    pub fn group_before(&self, partition: &Partition, position: u64) -> u64 {
        match self.layout.group {
            Some(word) if position > partition.first => {
                partition.row(&self.layout, position - 1)[word]
            }
            _ => partition.words[self.layout.key_words],
        }
    }

    /// Puts a row at a position. If it `starts_group`, the later rows' groups move on by one.
    #[inline]
    pub fn insert(
        &mut self,
        slot: u32,
        position: u64,
        row: &[u64],
        starts_group: bool,
        texts: &mut Texts,
    ) {
        if let Some(size) = self.next_size(slot) {
            self.resize(slot, size);
        }
        let Self { layout, slots, bags, .. } = self;
        let partition = &mut slots[slot as usize];
        let is_last = position == partition.end;
        for later in (position..partition.end).rev() {
            let [from, to] = [later, later + 1].map(|at| partition.start(layout, at));
            partition.words.copy_within(from..from + layout.data_words, to);
            layout.group.iter().for_each(|word| {
                partition.words[to + word] =
                    partition.words[to + word].wrapping_add(starts_group.into());
            });
        }
        partition.row_mut(layout, position).iter_mut().zip(row).for_each(|(to, &word)| *to = word);
        partition.end += 1;
        layout.texts.iter().for_each(|column| texts.hold(column.of(row)));
        for feature in layout.features.iter().filter(|_| !is_last) {
            match feature.method {
                Method::Fold(_) => {
                    let is_running = layout.frames[feature.frame].start == Edge::Unbounded;
                    folds::invalidate(&mut partition.words[feature.head..], position, is_running);
                }
                Method::Bag(bag) => {
                    let mut bag = Opened { bag, layout, feature, slot, partition, bags, texts };
                    let held = bag.held();
                    if position < held.start {
                        bag.set_held(held.start + 1..held.end + 1);
                    } else if position < held.end {
                        bag.set_held(held.start..held.end + 1);
                        bag.change(position, true);
                    }
                }
                Method::Rows | Method::Size => {}
            }
        }
    }

    /// Whether no frame of an event at `floor` or later can reach the first row.
    #[inline(always)]
    fn is_first_spent(&self, partition: &Partition, floor: i64) -> bool {
        let layout = &self.layout;
        let time = |position| partition.row(layout, position)[TIME] as i64;
        let is_past = |position| position < partition.end && time(position) < floor;
        is_past(partition.first)
            && layout.frames.iter().all(|frame| {
                // A running total has all before its frame's end.
                match if frame.start == Edge::Unbounded { frame.end } else { frame.start } {
                    Edge::Rows(count) => is_past(partition.first.saturating_add(count)),
                    Edge::Range(span) => time(partition.first) < span.before(floor),
                    Edge::Groups(count @ 1..) => {
                        let rows = partition.first..partition.end;
                        let past = partition
                            .search(layout, rows, partition.end, |row| (row[TIME] as i64) < floor);
                        let own = self.group_before(partition, partition.first + 1);
                        self.group_before(partition, past).wrapping_sub(own) >= count
                    }
                    Edge::Groups(0) | Edge::Unbounded => true,
                }
            })
    }

    /// Drops the rows that no later event needs, and then perhaps the key. Gives the key's slot.
    #[inline]
    pub fn drop_spent(&mut self, slot: u32, floor: i64, texts: &mut Texts) -> u32 {
        if slot == NEW || self.layout.keeps_rows {
            return slot;
        }
        while self.is_first_spent(&self.slots[slot as usize], floor) {
            self.drop_first(slot, texts);
        }
        let (len, size) = (self.slots[slot as usize].len(), self.slots[slot as usize].mask + 1);
        if len == 0 && !self.layout.keeps_keys {
            self.remove_key(slot, texts);
            return NEW;
        }
        if size > 8 * len.max(2) {
            self.resize(slot, (2 * len.max(1)).next_power_of_two());
        }
        slot
    }

    #[inline]
    fn drop_first(&mut self, slot: u32, texts: &mut Texts) {
        let Self { layout, slots, bags, .. } = self;
        let partition = &mut slots[slot as usize];
        let first = partition.first;
        for feature in &layout.features {
            match feature.method {
                Method::Fold(fold) if layout.frames[feature.frame].start == Edge::Unbounded => {
                    let held = |partition: &Partition| {
                        let mut words = [0; folds::WIDEST];
                        let total = &partition.words[feature.head + FOLD_HEAD..][..fold.width()];
                        words[..total.len()].copy_from_slice(total);
                        fold.texts(feature).map(move |at| [words[at], words[at + 1]])
                    };
                    let before = (!layout.texts.is_empty()).then(|| held(partition));
                    folds::run(fold, layout, feature, partition, texts, Task::Absorb);
                    if let Some(before) = before {
                        held(partition).for_each(|text| texts.hold(text));
                        before.for_each(|text| texts.release(text));
                    }
                }
                Method::Bag(bag) => {
                    let mut bag = Opened { bag, layout, feature, slot, partition, bags, texts };
                    let held = bag.held();
                    if held.start <= first {
                        bag.move_to(first + 1..held.end.max(first + 1));
                    }
                }
                _ => {}
            }
        }
        layout
            .texts
            .iter()
            .for_each(|column| texts.release(column.of(partition.row(layout, first))));
        if let Some(word) = layout.group {
            partition.words[layout.key_words] = partition.row(layout, first)[word];
        }
        partition.first += 1;
    }

    /// Looks at the next few keys, so that one that gets no more events is dropped in time.
    #[inline]
    pub fn sweep(&mut self, count: usize, floor: i64, texts: &mut Texts) {
        for _ in 0..count {
            self.swept = if self.swept + 1 < self.slots.len() { self.swept + 1 } else { 0 };
            if !self.slots[self.swept].words.is_empty() {
                self.drop_spent(self.swept as u32, floor, texts);
            }
        }
    }

    /// Gives back the words that no key uses.
    pub fn release_spare(&mut self) {
        for (class, words) in core::mem::take(&mut self.spare).iter().enumerate() {
            self.bytes -= words.len() * self.ring_bytes(1 << class);
        }
    }
}
