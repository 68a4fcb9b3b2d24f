//! The events of one partitioning in one order: finding a key, adding a row, and dropping old ones.

use core::ops::Range;

use super::bags::{self, Bags, Opened};
use super::folds::{self, Task};
use super::hash::Seeded;
use super::layout::{Edge, FOLD_HEAD, LONGEST_ROW, Layout, Method, TIME, VALID, WIDEST};
use super::partition::Partition;
use super::texts::Texts;
use super::tree::NODE_BYTES;
use crate::__v1::table::prefetch;

/// Slot 0 holds no key. It has no rows, and stands for a key that is new.
pub const NEW: u32 = 0;

/// The bytes of a slot and its share of the buckets, with their spare room.
const SLOT_BYTES: usize = 2 * size_of::<Partition>() + 16;

/// A small ring grows fourfold, since moving costs more than the room does.
const SMALL_RING: u64 = 8;

/// The event as one series has it.
pub struct Own {
    pub key: [u64; LONGEST_ROW],
    pub row: [u64; LONGEST_ROW],
    pub hash: u64,
    pub slot: u32,
    /// Where its row belongs, and where its peers start.
    pub position: u64,
    pub peers: u64,
    pub need: Need,
}

/// What is left to do if the event is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// Its row is in the ring's next free place, and has only to be counted.
    Count,
    Insert,
}

pub struct Series {
    pub own: Own,
    pub layout: Box<Layout>,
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
        let none = Partition {
            words: vec![0; layout.head_words].into(),
            latest: i64::MIN,
            ..Partition::default()
        };
        let (hash, slot, position, peers) = Default::default();
        let own =
            Own { key: [0; _], row: [0; _], hash, slot, position, peers, need: Need::Nothing };
        let (bags, free, keys, hasher, spare, swept, bytes) = Default::default();
        let (layout, slots, buckets) = (Box::new(layout), vec![none], vec![NEW]);
        Self { own, layout, slots, bags, buckets, free, keys, hasher, spare, swept, bytes }
    }

    /// The bytes of a key with room for so many rows, if its trees are full.
    fn ring_bytes(&self, size: u64) -> usize {
        let trees: usize = self.layout.features().iter().map(|it| bags::trees(it, size)).sum();
        8 * self.layout.words(size) + size as usize * trees * NODE_BYTES
    }

    /// The bytes of a key with no rows, and those of each row in a small ring.
    pub fn sizes(&self) -> [usize; 2] {
        [self.ring_bytes(0) + SLOT_BYTES, self.ring_bytes(1) - self.ring_bytes(0)]
    }

    /// A new key has room for a few rows, if those take little more than the key does.
    fn first_size(&self) -> u64 {
        (64 / (self.layout.row_words + self.layout.area_words) as u64)
            .clamp(1, 4)
            .next_power_of_two()
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u64]) -> u64 {
        self.hasher.of(&key[VALID..])
    }

    /// Hashes the event's key, and starts to fetch the words that it will most likely read.
    #[inline(always)]
    pub fn seek(&mut self, layout: &Layout) {
        let hash = self.hash(&self.own.key[..layout.key_words]);
        let mut slot = self.buckets[hash as usize & (self.buckets.len() - 1)];
        while slot != NEW && self.slots[slot as usize].hash != hash {
            slot = self.slots[slot as usize].next;
        }
        (self.own.hash, self.own.slot) = (hash, slot);
        let partition = &self.slots[slot as usize];
        let fetch = |start: usize, words: usize| {
            (0..=words.div_ceil(8)).for_each(|line| prefetch(&partition.words, start + 8 * line));
        };
        fetch(0, layout.head_words);
        fetch(partition.start(layout, partition.end.wrapping_sub(1)), layout.row_words);
        fetch(partition.start(layout, partition.end), layout.row_words);
    }

    pub fn find(&self, key: &[u64], hash: u64) -> u32 {
        let mut slot = self.buckets[hash as usize & (self.buckets.len() - 1)];
        while slot != NEW {
            let partition = &self.slots[slot as usize];
            if partition.hash == hash && partition.has_key(key) {
                break;
            }
            slot = partition.next;
        }
        slot
    }

    /// The size of the ring that a slot needs for one more row, if it needs another.
    fn next_size(&self, slot: u32) -> Option<u64> {
        let partition = &self.slots[slot as usize];
        if slot == NEW {
            Some(self.first_size())
        } else {
            partition
                .is_full()
                .then(|| partition.len() << if partition.len() < SMALL_RING { 2 } else { 1 })
        }
    }

    /// The bytes that one more row would add.
    pub fn cost(&self, slot: u32) -> usize {
        let Some(size) = self.next_size(slot) else { return 0 };
        let is_spare = self.spare.get(size.ilog2() as usize).is_some_and(|it| !it.is_empty());
        let for_slot = if slot == NEW && self.free == NEW { SLOT_BYTES } else { 0 };
        for_slot + if is_spare { 0 } else { self.ring_bytes(size) }
    }

    /// The bags' areas in them are empty.
    fn take_words(&mut self, size: u64) -> Box<[u64]> {
        let Some(mut words) = self.spare.get_mut(size.ilog2() as usize).and_then(Vec::pop) else {
            self.bytes += self.ring_bytes(size);
            return vec![0; self.layout.words(size)].into();
        };
        words[self.layout.head_words + size as usize * self.layout.row_words..].fill(0);
        words
    }

    fn keep_words(&mut self, words: Box<[u64]>, size: u64) {
        let class = size.ilog2() as usize;
        self.spare.resize_with(self.spare.len().max(class + 1), Vec::new);
        self.spare[class].push(words);
    }

    fn each_bag(&mut self, slot: u32, texts: &Texts, act: impl Fn(&mut Opened)) {
        let Self { layout, slots, bags, .. } = self;
        for feature in layout.features() {
            if let Method::Bag(bag) = feature.method {
                act(&mut Opened {
                    bag,
                    layout,
                    feature,
                    partition: slots[slot as usize].lend(),
                    bags,
                    texts,
                });
            }
        }
    }

    fn resize(&mut self, slot: u32, size: u64, texts: &Texts) {
        self.each_bag(slot, texts, |bag| bag.forget());
        let (words, before) = (self.take_words(size), self.slots[slot as usize].size());
        let old = self.slots[slot as usize].move_into(&self.layout, words, size);
        self.keep_words(old, before);
    }

    /// Gives the event's key, which is new, a slot.
    pub fn add_key(&mut self, texts: &mut Texts) {
        if self.free == NEW {
            (self.free, self.bytes) = (self.slots.len() as u32, self.bytes + SLOT_BYTES);
            self.slots.push(Partition::default());
        }
        let (slot, size) = (self.free, self.first_size());
        let mut words = self.take_words(size);
        let (key, hash) = (&self.own.key[..self.layout.key_words], self.own.hash);
        words[..key.len()].copy_from_slice(key);
        words[key.len()..self.layout.head_words].fill(0);
        self.layout.texts(true).for_each(|column| texts.hold(column.of(key)));
        (self.free, self.keys) = (self.slots[slot as usize].next, self.keys + 1);
        let (mask, latest) = (size as u32 - 1, i64::MIN);
        self.slots[slot as usize] = Partition { words, hash, mask, latest, ..Partition::default() };
        if 2 * self.keys > self.buckets.len() {
            self.buckets = vec![NEW; 2 * self.buckets.len()];
            // With more keys than ever before, no slot is free.
            (1..self.slots.len() as u32).for_each(|slot| self.link(slot));
        } else {
            self.link(slot);
        }
        self.own.slot = slot;
    }

    fn link(&mut self, slot: u32) {
        let bucket = self.slots[slot as usize].hash as usize & (self.buckets.len() - 1);
        self.slots[slot as usize].next = core::mem::replace(&mut self.buckets[bucket], slot);
    }

    fn remove_key(&mut self, slot: u32, texts: &mut Texts) {
        let next = core::mem::replace(&mut self.free, slot);
        let gone = core::mem::replace(
            &mut self.slots[slot as usize],
            Partition { next, ..Partition::default() },
        );
        let bucket = gone.hash as usize & (self.buckets.len() - 1);
        let mut link = &mut self.buckets[bucket];
        while *link != slot {
            let next = *link as usize;
            link = &mut self.slots[next].next;
        }
        *link = gone.next;
        self.layout.texts(true).for_each(|column| texts.release(column.of(&gone.words)));
        self.keys -= 1;
        let size = gone.size();
        self.keep_words(gone.words, size);
    }

    /// Puts the event's row in its place.
    pub fn insert(&mut self, texts: &mut Texts) {
        let Own { slot, position, peers, .. } = self.own;
        if let Some(size) = self.next_size(slot) {
            self.resize(slot, size, texts);
        }
        if position < self.slots[slot as usize].end {
            self.make_way(slot, position, peers == position, texts);
        }
        let (partition, row) =
            (&mut self.slots[slot as usize], &self.own.row[..self.layout.data_words]);
        partition.row_mut(&self.layout, position)[..row.len()].copy_from_slice(row);
        partition.count(row[TIME] as i64);
        if texts.bytes > 0 {
            self.layout.texts(false).for_each(|column| texts.hold(column.of(row)));
        }
    }

    /// Moves the rows from a position on by one, for an event that came late. If that
    /// `starts_group`, their groups move on too.
    fn make_way(&mut self, slot: u32, position: u64, starts_group: bool, texts: &Texts) {
        self.each_bag(slot, texts, |bag| bag.keep_within(0..position));
        let (layout, partition) = (&*self.layout, &mut self.slots[slot as usize]);
        for later in (position..partition.end).rev() {
            let [from, to] = [later, later + 1].map(|at| partition.start(layout, at));
            partition.words.copy_within(from..from + layout.data_words, to);
            if let Some(word) = layout.group {
                partition.words[to + word] =
                    partition.words[to + word].wrapping_add(starts_group.into());
            }
        }
        for feature in layout.features() {
            if matches!(feature.method, Method::Fold(_)) && !feature.is_short {
                folds::invalidate(
                    &mut partition.words[feature.head..],
                    position,
                    feature.is_running,
                );
            }
        }
    }

    /// The rows that no frame of an event at `floor` or later can reach.
    fn spent(&self, partition: &Partition, floor: i64) -> Range<u64> {
        let layout = &*self.layout;
        let past = partition.search_back(layout, partition.end, &|row| (row[TIME] as i64) < floor);
        let end =
            layout.frames().iter().fold(past, |end, frame| match (frame.reach(), layout.group) {
                (Edge::Rows(count), _) => end.min(past.saturating_sub(count)).max(partition.first),
                (Edge::Range(span), _) => {
                    let limit = span.before(floor);
                    partition.follow(layout, end, 0, |row| (row[TIME] as i64) < limit)
                }
                (Edge::Groups(count @ 1..), Some(word)) => {
                    let last = partition.group_before(layout, past);
                    partition.follow(layout, end, 0, |row| last.wrapping_sub(row[word]) >= count)
                }
                _ => end,
            });
        partition.first..end
    }

    /// Drops the rows that no later event needs.
    #[inline(never)]
    pub fn drop_spent(&mut self, slot: u32, floor: i64, texts: &mut Texts) {
        if self.layout.keeps_rows {
            return;
        }
        let spent = self.spent(&self.slots[slot as usize], floor);
        if spent.is_empty() {
            return;
        }
        self.each_bag(slot, texts, |bag| bag.keep_within(spent.end..u64::MAX));
        let (layout, partition) = (&*self.layout, &mut self.slots[slot as usize]);
        for feature in layout.features().iter().filter(|feature| feature.is_running) {
            let Method::Fold(fold) = feature.method else { continue };
            let held = |partition: &Partition| {
                let mut words = [0; WIDEST];
                words[..fold.width()]
                    .copy_from_slice(&partition.words[feature.head + FOLD_HEAD..][..fold.width()]);
                fold.texts(feature).map(move |at| [words[at], words[at + 1]])
            };
            let before = held(partition);
            folds::run(fold, layout, feature, partition.lend(), texts, Task::Absorb(spent.end));
            held(partition).for_each(|text| texts.hold(text));
            before.for_each(|text| texts.release(text));
        }
        if texts.bytes > 0 {
            for column in layout.texts(false) {
                spent.clone().for_each(|at| texts.release(column.of(partition.row(layout, at))));
            }
        }
        (partition.words[layout.key_words], partition.first) =
            (partition.group_before(layout, spent.end), spent.end);
        let (len, size) = (partition.len(), partition.size());
        if size > 8 * len.max(2) {
            self.resize(slot, (2 * len.max(2)).next_power_of_two(), texts);
        }
    }

    /// Looks at the next few keys, so that one that gets no more events is dropped in time. Unless
    /// it `is_thorough`, it passes over those that a window of time still reaches.
    pub fn sweep(&mut self, count: usize, floor: i64, is_thorough: bool, texts: &mut Texts) {
        let idle = self.layout.earliest(floor);
        for _ in 0..count {
            self.swept = if self.swept + 1 < self.slots.len() { self.swept + 1 } else { 0 };
            let (slot, partition) = (self.swept as u32, &mut self.slots[self.swept]);
            let is_idle = partition.latest < idle;
            if slot == NEW
                || partition.words.is_empty()
                || partition.is_trimmed
                || !(is_idle || is_thorough)
            {
                continue;
            }
            partition.is_trimmed = is_idle;
            self.drop_spent(slot, floor, texts);
            // The event at hand may be about to add a row.
            let is_wanted = self.own.need != Need::Nothing && self.own.slot == slot;
            if is_wanted {
                self.slots[self.swept].is_trimmed = false;
            } else if self.slots[self.swept].len() == 0 && !self.layout.keeps_keys {
                self.remove_key(slot, texts);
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
