//! A table of a pack. Its rows' layout follows from the columns' types alone, and its index is
//! chosen when it is written.

use core::ops::Range;

use super::{Hash, Reader, Text, cell};
use crate::__v1::call::select;
use crate::__v1::table::{self, reduce, steer};
use crate::PackError;

/// Rows of `ROW` bytes. The index leads a key to an entry, whose own key must then be compared: to
/// a row if keys are unique, and else to a run, of `RUN` bytes, which says where its rows are.
#[derive(Clone, Copy)]
pub struct Table<'a, const ROW: usize, const RUN: usize = 1> {
    /// The seed of a perfect hash. With no pilots, the least key of a dense array.
    seed: u64,
    pilots: &'a [[u8; 2]],
    /// The entries that the hash chooses among.
    places: usize,
    rows: &'a [[u8; ROW]],
    miss: &'a [u8; ROW],
    runs: &'a [[u8; RUN]],
    /// For sorted runs: the first row of each stretch of `2^shift` orders, and the most rows that
    /// a search has to step over.
    guide: &'a [[u8; 4]],
    shift: u32,
    longest: usize,
    text: &'a str,
    bytes: &'a [u8],
}

impl<'a, const ROW: usize, const RUN: usize> Table<'a, ROW, RUN> {
    /// Takes the next table, but for its columns of lists and structs.
    pub fn read(from: &mut Reader<'a>) -> Result<Self, PackError> {
        let (_description, seed, pilots) = (from.bytes()?, from.number()?, from.aligned()?);
        let (runs, rows) = (from.aligned()?.as_chunks().0, from.aligned()?.as_chunks().0);
        let (miss, rows) =
            rows.split_last().ok_or_else(|| PackError::damaged("a table has no miss row"))?;
        let (shift, longest, guide) = (from.number()?, from.size()?, from.aligned()?);
        Ok(Self {
            seed,
            pilots: pilots.as_chunks().0,
            places: if runs.is_empty() { rows.len() } else { runs.len() },
            rows,
            miss,
            runs,
            guide: guide.as_chunks().0,
            shift: shift.min(63) as u32,
            longest: longest.min(rows.len()),
            text: from.text()?,
            bytes: from.bytes()?,
        })
    }

    /// The hash of a key with no column yet.
    #[inline(always)]
    pub fn hash(&self) -> Hash {
        Hash(self.seed)
    }

    /// The position of the one entry that can have a key of this hash.
    #[inline(always)]
    pub fn place(&self, Hash(hash): Hash) -> usize {
        let pilot = self.pilots.get(reduce(hash, self.pilots.len()));
        steer(hash, pilot.map_or(0, |pilot| u16::from_le_bytes(*pilot)), self.places)
    }

    /// The same for a key that is one integer.
    #[inline(always)]
    pub fn place_of_number(&self, key: u64) -> usize {
        if self.pilots.is_empty() {
            return key.wrapping_sub(self.seed).try_into().unwrap_or(usize::MAX);
        }
        self.place(self.hash().whole(key))
    }

    /// The number of entries.
    #[inline(always)]
    pub fn places(&self) -> usize {
        self.places
    }

    /// Whether there is a row at a position, and that row or else the miss row.
    #[inline(always)]
    pub fn entry(&self, at: usize) -> (bool, &'a [u8; ROW]) {
        self.rows.get(at).map_or((false, self.miss), |row| (true, row))
    }

    /// The same for a run.
    #[inline(always)]
    pub fn run(&self, at: usize) -> (bool, &'a [u8; RUN]) {
        self.runs.get(at).map_or((false, const { &[0; RUN] }), |run| (true, run))
    }

    /// The row at a position, or else the miss row.
    #[inline(always)]
    pub fn row(&self, at: usize) -> &'a [u8; ROW] {
        self.entry(at).1
    }

    /// The row that a key which is not there gets.
    #[inline(always)]
    pub fn miss(&self) -> &'a [u8; ROW] {
        self.miss
    }

    /// Whether an entry has this text as the key that starts at a byte.
    #[inline(always)]
    pub fn has_key(&self, entry: &[u8], start: usize, key: Text<'_>) -> bool {
        let word: u64 = cell(entry, start);
        if key.is_short() {
            return word == key.word;
        }
        let start = word as u32;
        word == key.cell(start)
            && table::values(self.bytes, start.into(), key.bytes.len() as u64) == key.bytes
    }

    /// The text of the cell that starts at a byte.
    #[inline(always)]
    pub fn text(&self, row: &[u8], start: usize) -> &'a str {
        table::text(self.text, cell::<u32>(row, start).into(), cell::<u32>(row, start + 4).into())
    }

    /// The same for a blob.
    #[inline(always)]
    pub fn bytes(&self, row: &[u8], start: usize) -> &'a [u8] {
        let [start, len] = [start, start + 4].map(|start| cell::<u32>(row, start).into());
        table::values(self.bytes, start, len)
    }

    /// The positions of a run's rows, or none unless it was `found`. Its keys end at `start`.
    #[inline(always)]
    pub fn span(&self, found: bool, run: &[u8], start: usize) -> Range<usize> {
        let [start, end] = [start, start + 4].map(|start| cell::<u32>(run, start) as usize);
        start..select(found, end.min(self.rows.len()), 0)
    }

    /// The rows at some positions as matches, or else one turn for the miss row.
    #[inline(always)]
    pub fn or_miss(&self, span: Range<usize>) -> impl Iterator<Item = (bool, &'a [u8; ROW])> {
        table::or_miss(span, self.rows.len(), |at| self.row(at))
    }

    /// Where the search of a run may start for an order that lies from `low` to `high`, one of
    /// which is that of its first row. Its part of the guide is told from `start` on.
    #[inline(always)]
    pub fn guided(&self, run: &[u8], start: usize, low: i64, high: i64) -> usize {
        let stretch = table::stretch(low, high, self.shift, cell(run, start + 4));
        let at = (cell::<u32>(run, start) as usize).wrapping_add(stretch);
        self.guide.get(at).map_or(0, |row| u32::from_le_bytes(*row) as usize)
    }

    /// Whether a row of `span` passes, and the last that does or else the miss row. Those that
    /// pass come first, and so do all before `from`.
    #[inline(always)]
    pub fn last_passing(
        &self,
        span: Range<usize>,
        from: usize,
        passes: impl Fn(&'a [u8; ROW]) -> bool,
    ) -> (bool, &'a [u8; ROW]) {
        let at = table::search(from, span.end, self.longest, |at| passes(self.row(at)));
        let found = (at > span.start) & (at <= span.end);
        (found, select(found, self.row(at.wrapping_sub(1)), self.miss))
    }
}
