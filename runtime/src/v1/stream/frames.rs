//! Where an event stands among its key's rows, and which of them each frame holds.

use core::cmp::Ordering;
use core::ops::Range;

use super::layout::{Edge, Layout, TIME};
use super::partition::{Partition, Ring};
use super::series::{NEW, Need, Own, Series};
use super::texts::Texts;

/// How two rows stand in the order.
fn compare(layout: &Layout, a: &[u64], b: &[u64], texts: &Texts) -> Ordering {
    (a[TIME] as i64).cmp(&(b[TIME] as i64)).then_with(|| {
        let mut keys = layout.order().iter().map(|key| match (key.is_valid(a), key.is_valid(b)) {
            (true, true) if key.is_descending => key.kind.compare(key.of(b), key.of(a), texts),
            (true, true) => key.kind.compare(key.of(a), key.of(b), texts),
            (a, b) if key.nulls_first => a.cmp(&b),
            (a, b) => b.cmp(&a),
        });
        keys.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    })
}

/// Where a row's peers start, and where it goes, if it is not the latest.
#[inline(never)]
fn place_among(layout: &Layout, partition: &Partition, own: &[u64], texts: &Texts) -> (u64, u64) {
    let order = |row: &[u64]| compare(layout, row, own, texts);
    let position = partition.search_back(layout, partition.end, &|row| order(row).is_le());
    (partition.search_back(layout, position, &|row| order(row).is_lt()), position)
}

impl Series {
    /// Finds the place of the event whose columns it has been given.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn locate(&mut self, layout: &Layout, [time, floor]: [i64; 2], texts: &mut Texts) {
        let key = &self.own.key[..layout.key_words];
        let (hash, mut slot) = (self.own.hash, self.own.slot);
        if slot != NEW && !self.slots[slot as usize].has_key(key) {
            slot = self.find(key, hash);
        }
        // Rows are dropped many at a time, when their room is needed.
        let partition = &self.slots[slot as usize];
        let oldest = || partition.row(layout, partition.first)[TIME] as i64;
        if partition.is_full() && oldest() < layout.earliest(floor) {
            self.drop_spent(slot, floor, texts);
        }
        let (own, partition) = (&mut self.own, &mut self.slots[slot as usize]);
        (own.row[TIME], own.hash, own.slot) = (time as u64, hash, slot);
        let (peers, position) = match time > partition.latest {
            true => (partition.end, partition.end),
            false => place_among(layout, partition, &own.row, texts),
        };
        if let Some(word) = layout.group {
            own.row[word] = partition.group_before(layout, peers).wrapping_add(1);
        }
        (own.peers, own.position, own.need) = (peers, position, Need::Insert);
        if position == partition.end && slot != NEW && !partition.is_full() {
            let words = layout.data_words;
            partition.row_mut(layout, position)[..words].copy_from_slice(&own.row[..words]);
            own.need = Need::Count;
        }
    }

    /// A frame's rows, and whether the event's own row ends it. A RANGE frame's limits are the
    /// times at which it starts and ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn frame(
        &mut self,
        layout: &Layout,
        number: usize,
        limits: [i64; 2],
    ) -> (Range<u64>, bool) {
        let (own, frame) = (&self.own, layout.frames()[number]);
        let (partition, hints) =
            (&mut self.slots[own.slot as usize].lend(), layout.hints + 2 * number);
        let start = edge(layout, partition, own, (frame.start, false), limits[0], hints);
        let end = edge(layout, partition, own, (frame.end, true), limits[1], hints + 1);
        let reaches_row = match frame.end {
            Edge::Range(_) => limits[1] >= own.row[TIME] as i64,
            end => matches!(end, Edge::Rows(0) | Edge::Groups(0) | Edge::Earlier),
        };
        let end = if frame.has_ties { end } else { end.min(own.peers) };
        (start..end.max(start), reaches_row && frame.has_row)
    }
}

/// Where the rows start that are so far back, or with `is_end`, where they end. The word at `hint`
/// keeps the last such place.
#[cfg_attr(not(debug_assertions), inline(always))]
fn edge(
    layout: &Layout,
    partition: &mut Ring,
    own: &Own,
    (edge, is_end): (Edge, bool),
    limit: i64,
    hint: usize,
) -> u64 {
    let found = match (edge, layout.group) {
        (Edge::Unbounded, _) => return partition.first,
        (Edge::Rows(count), _) => {
            let position = (own.position + u64::from(is_end)).saturating_sub(count);
            return position.max(partition.first).min(own.position);
        }
        (Edge::Range(_), _) if is_end && partition.latest <= limit => return own.position,
        (Edge::Earlier, _) if partition.latest < own.row[TIME] as i64 => return own.position,
        (Edge::Earlier, _) => {
            let time = own.row[TIME] as i64;
            partition.follow(layout, own.position, partition.words[hint], move |row| {
                (row[TIME] as i64) < time
            })
        }
        (Edge::Range(_), _) if is_end => {
            partition.follow(layout, own.position, partition.words[hint], move |row| {
                row[TIME] as i64 <= limit
            })
        }
        (Edge::Range(_), _) => {
            partition.follow(layout, own.position, partition.words[hint], move |row| {
                (row[TIME] as i64) < limit
            })
        }
        (Edge::Groups(count @ 1..), Some(word)) => {
            let limit = own.row[word].saturating_add(is_end.into()).saturating_sub(count);
            partition
                .follow(layout, own.position, partition.words[hint], move |row| row[word] < limit)
        }
        (Edge::Groups(_), _) => return if is_end { own.position } else { own.peers },
    };
    partition.words[hint] = found;
    found
}
