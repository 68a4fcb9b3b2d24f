//! Orders of rows, made one key at a time.
//!
//! An order has a pair for each place: where its run of tied rows starts, and its row. A further
//! key sorts only within those runs, so orders that begin alike share that work, and the runs are
//! a window's partitions or its peers.

use core::ops::Range;

use super::{high, low, pair};
use crate::__v1::order::SqlOrd;
use crate::__v1::{Arena, Full, List};

/// Leaves room in half a pair for a row and a flag.
const MOST_ROWS: i64 = 1 << 30;

/// Up to this many keys are each compared with all, which takes no branch that could be mispredicted.
const FEW: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Order<'a>(&'a [i64]);

impl<'a> Order<'a> {
    #[inline(always)]
    pub fn new(list: List<'a, i64>) -> Self {
        Self(list.parts().0)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn row(self, place: usize) -> usize {
        low(self.0[place]) as usize
    }

    /// Where the run of a place starts.
    #[inline(always)]
    pub fn start(self, place: usize) -> usize {
        high(self.0[place]) as usize
    }

    #[inline(always)]
    pub fn rows(self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|&entry| low(entry) as usize)
    }

    /// The runs, from the last to the first, since each entry tells where its own starts.
    #[inline(always)]
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let mut end = self.len();
        core::iter::from_fn(move || {
            let run = self.start(end.checked_sub(1)?)..end;
            end = run.start;
            Some(run)
        })
    }

    /// For each row, what `value` gives for its place.
    #[inline(always)]
    pub fn by_row<'r, T: Copy + Default>(
        self,
        arena: &'r Arena,
        mut value: impl FnMut(usize) -> T,
    ) -> Result<List<'r, T>, Full> {
        let values = arena.filled(self.len(), T::default())?;
        self.rows().enumerate().for_each(|(place, row)| values[row] = value(place));
        Ok(List::new(values))
    }
}

/// The order of rows that all tie.
#[inline]
pub fn unsorted(arena: &Arena, count: i64) -> Result<List<'_, i64>, Full> {
    if count > MOST_ROWS {
        return Err(Full);
    }
    let mut order = arena.slots(count.max(0) as usize)?;
    (0..count).for_each(|row| order.push(row));
    Ok(List::new(order.finish()))
}

/// The rows as `order` has them, with each partition as one run.
pub fn tied<'a>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'_, i64>,
) -> Result<List<'a, i64>, Full> {
    let (partitions, order) = (Order::new(partitions), Order::new(order));
    let tied = arena.filled(order.len(), 0)?;
    for (place, entry) in tied.iter_mut().enumerate() {
        *entry = pair(partitions.start(place), order.row(place));
    }
    Ok(List::new(tied))
}

/// The start and the end of each run, as a pair. They come in their order, or if `by_arrival`, in
/// that of their first rows.
pub fn runs<'a>(
    arena: &'a Arena,
    order: List<'_, i64>,
    by_arrival: bool,
) -> Result<List<'a, i64>, Full> {
    let order = Order::new(order);
    let runs = arena.filled(order.len(), 0)?;
    for run in order.runs() {
        runs[if by_arrival { order.row(run.start) } else { run.start }] = pair(run.start, run.end);
    }
    let mut count = 0;
    for at in 0..runs.len() {
        runs[count] = runs[at];
        count += usize::from(runs[at] != 0);
    }
    Ok(List::new(&runs[..count]))
}

/// `order` with each run sorted by one more key. Rows that still tie keep their order.
#[inline]
pub fn refine<'a, T: SqlOrd + Copy>(
    arena: &'a Arena,
    order: List<'a, i64>,
    keys: List<'_, T>,
    is_descending: bool,
    nulls_first: bool,
) -> Result<List<'a, i64>, Full> {
    sort_runs(arena, order, Keys { keys, is_descending, nulls_first }, |_| usize::MAX)
}

/// [`refine`] for a reader of only the first `most` places of each partition, and their peers.
/// The rest may stay unsorted.
#[inline]
pub fn refine_best<'a, T: SqlOrd + Copy>(
    arena: &'a Arena,
    partitions: List<'_, i64>,
    order: List<'a, i64>,
    keys: List<'_, T>,
    is_descending: bool,
    nulls_first: bool,
    most: i64,
) -> Result<List<'a, i64>, Full> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let wanted = |start| most.saturating_sub(start - Order::new(partitions).start(start));
    sort_runs(arena, order, Keys { keys, is_descending, nulls_first }, wanted)
}

#[derive(Clone, Copy)]
pub(super) struct Keys<'a, T> {
    pub keys: List<'a, T>,
    pub is_descending: bool,
    pub nulls_first: bool,
}

impl<T: SqlOrd + Copy> Keys<'_, T> {
    #[inline]
    pub fn compare(&self, a: Option<T>, b: Option<T>) -> core::cmp::Ordering {
        match (a, b) {
            (Some(a), Some(b)) if self.is_descending => b.sql_cmp(&a),
            (Some(a), Some(b)) => a.sql_cmp(&b),
            (a, b) if self.nulls_first => a.is_some().cmp(&b.is_some()),
            (a, b) => a.is_none().cmp(&b.is_none()),
        }
    }

    /// Writes the code of each entry's key. Gives whether equal codes mean equal keys.
    #[inline(always)]
    fn encode(&self, entries: &[i64], codes: &mut [u64]) -> bool {
        let flip = if self.is_descending { u64::MAX } else { 0 };
        let null = if self.nulls_first { 0 } else { u64::MAX };
        let ((values, flags), mut are_exact) = (self.keys.parts(), true);
        for (code, &entry) in codes.iter_mut().zip(entries) {
            let (own, is_exact) = values[low(entry) as usize].sql_code();
            *code = own ^ flip;
            are_exact &= is_exact;
        }
        if let Some(flags) = flags {
            for (code, &entry) in codes.iter_mut().zip(entries) {
                let is_valid = flags[low(entry) as usize];
                are_exact &= !is_valid | (*code != null);
                *code = if is_valid { *code } else { null };
            }
        }
        are_exact
    }

    /// Sorts a run by comparing its keys.
    #[inline(never)]
    fn settle(&self, run: &mut [i64], start: usize) {
        let key = |entry: i64| self.keys.get(low(entry) as usize);
        // The stable sort of the standard library allocates.
        (0..).zip(&mut *run).for_each(|(at, entry)| *entry = pair(at, low(*entry) as usize));
        run.sort_unstable_by(|&a, &b| self.compare(key(a), key(b)).then(a.cmp(&b)));
        let mut first = 0;
        for at in 0..run.len() {
            if at > 0 && self.compare(key(run[at - 1]), key(run[at])).is_ne() {
                first = at;
            }
            run[at] = pair(start + first, low(run[at]) as usize);
        }
    }
}

/// `wanted` tells how many places matter of the run that starts at a place.
#[inline(always)]
fn sort_runs<'a, T: SqlOrd + Copy>(
    arena: &'a Arena,
    order: List<'a, i64>,
    keys: Keys<'_, T>,
    wanted: impl Fn(usize) -> usize,
) -> Result<List<'a, i64>, Full> {
    let before = Order::new(order);
    let mut ties = before.runs().filter(|run| run.len() > 1 && wanted(run.start) > 0).peekable();
    if ties.peek().is_none() {
        return Ok(order);
    }
    let mut after = arena.slots(before.len())?;
    before.0.iter().for_each(|&entry| after.push(entry));
    let (after, mut few) = (after.finish(), [0; FEW]);
    for run in ties {
        let (start, wanted) = (run.start, wanted(run.start));
        let (entries, sorted) = (&before.0[run.clone()], &mut after[run]);
        let codes = match few.get_mut(..entries.len()) {
            Some(codes) => codes,
            None => arena.filled(entries.len(), 0)?,
        };
        let mut are_exact = keys.encode(entries, codes);
        match entries.len() {
            ..=FEW => are_exact &= place_few(entries, codes, sorted, start),
            _ => place_many(arena, (entries, codes), sorted, start, wanted)?,
        }
        if !are_exact {
            for tie in sorted.chunk_by_mut(|&a, &b| high(a) == high(b)) {
                let first = high(tie[0]) as usize;
                if tie.len() > 1 && first - start < wanted {
                    keys.settle(tie, first);
                }
            }
        }
    }
    Ok(List::new(after))
}

/// The number of smaller codes is where an entry's run starts.
///
/// Only the highest bits in which the codes differ are compared, since vector instructions take
/// more of those at once. Gives whether those were enough to tell all the codes apart.
#[inline(never)]
fn place_few(entries: &[i64], codes: &[u64], sorted: &mut [i64], start: usize) -> bool {
    let differ = codes.iter().fold(0, |differ, code| differ | (code ^ codes[0]));
    let shift = (u64::BITS - differ.leading_zeros()).saturating_sub(i32::BITS - 1);
    let mut short = [i32::MAX; FEW];
    short
        .iter_mut()
        .zip(codes)
        .for_each(|(short, code)| *short = (code >> shift) as i32 & i32::MAX);
    let below = match codes.len() {
        ..=4 => count_below::<4>(&short, codes.len()),
        5..=8 => count_below::<8>(&short, codes.len()),
        9..=16 => count_below::<16>(&short, codes.len()),
        17..=32 => count_below::<32>(&short, codes.len()),
        _ => count_below::<FEW>(&short, codes.len()),
    };
    let (mut taken, mut firsts, mut are_exact) = ([0_u8; FEW], [0_u8; FEW], true);
    for (at, (&entry, &below)) in entries.iter().zip(&below).enumerate() {
        let below = below as usize % FEW;
        sorted[below + usize::from(taken[below])] = pair(start + below, low(entry) as usize);
        if taken[below] == 0 {
            firsts[below] = at as u8;
        } else {
            are_exact &= codes[usize::from(firsts[below])] == codes[at];
        }
        taken[below] += 1;
    }
    are_exact
}

#[inline(always)]
fn count_below<const N: usize>(codes: &[i32; FEW], count: usize) -> [i32; FEW] {
    let mut below = [0; FEW];
    for &other in &codes[..count] {
        (0..N).for_each(|at| below[at] += i32::from(other < codes[at]));
    }
    below
}

fn place_many(
    arena: &Arena,
    (entries, codes): (&[i64], &[u64]),
    sorted: &mut [i64],
    start: usize,
    wanted: usize,
) -> Result<(), Full> {
    let items = arena.filled(codes.len(), 0_u128)?;
    for (at, (item, &code)) in (0..).zip(items.iter_mut().zip(codes)) {
        *item = u128::from(code) << 64 | at;
    }
    let mut best = items.len();
    if wanted < best / 2 {
        let last = *items.select_nth_unstable(wanted - 1).1 >> 64;
        best = wanted;
        for at in wanted..items.len() {
            if items[at] >> 64 == last {
                items.swap(at, best);
                best += 1;
            }
        }
    }
    items[..best].sort_unstable();
    let (mut first, mut last) = (0, None);
    for (at, (slot, &item)) in sorted.iter_mut().zip(&*items).enumerate() {
        let code = Some((item >> 64) as u64);
        first = if at <= best && code != last { at } else { first };
        last = code;
        *slot = pair(start + first, low(entries[item as u32 as usize]) as usize);
    }
    Ok(())
}
