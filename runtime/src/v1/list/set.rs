//! Lists as sets, which NULL is never in.

use core::iter;

use super::super::order::SqlOrd;
use super::super::{Arena, Full, Limit, List, Work};
use super::collect;

/// A list this short is scanned, which is quicker than sorting it.
const SHORT: usize = 16;

/// The elements with their positions, in order and each once, with its last position.
fn sorted<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    list: List<'_, T>,
) -> Result<&'a [(T, usize)], Full> {
    let placed = list.iter().zip(0..).filter_map(|(item, at)| Some((item?, at)));
    let items = collect(arena, list.len(), placed)?;
    items.sort_unstable_by(|a, b| a.0.sql_cmp(&b.0).then(b.1.cmp(&a.1)));
    let mut len = items.len().min(1);
    for at in 1..items.len() {
        if !items[at].0.sql_eq(&items[len - 1].0) {
            items[len] = items[at];
            len += 1;
        }
    }
    Ok(&items[..len])
}

fn find<T: SqlOrd>(set: &[(T, usize)], item: &T) -> Option<usize> {
    set.binary_search_by(|member| member.0.sql_cmp(item)).ok()
}

/// Whether some element of `items` is in `list`, or with `is_in` false, is not.
fn any<T: Copy + SqlOrd>(
    arena: &Arena,
    list: List<'_, T>,
    items: List<'_, T>,
    is_in: bool,
) -> Result<bool, Full> {
    let mut wanted = items.iter().flatten();
    if list.len().min(items.len()) <= SHORT {
        return Ok(wanted.any(|item| list.iter().flatten().any(|own| own.sql_eq(&item)) == is_in));
    }
    let set = sorted(arena, list)?;
    Ok(wanted.any(|item| find(set, &item).is_some() == is_in))
}

/// `list_has_any`.
pub fn has_any<T: Copy + SqlOrd>(
    arena: &Arena,
    list: List<'_, T>,
    items: List<'_, T>,
) -> Result<bool, Full> {
    any(arena, list, items, true)
}

/// `list_has_all`.
pub fn has_all<T: Copy + SqlOrd>(
    arena: &Arena,
    list: List<'_, T>,
    items: List<'_, T>,
) -> Result<bool, Full> {
    any(arena, list, items, false).map(|lacks| !lacks)
}

/// `list_unique`.
pub fn count_distinct<T: Copy + SqlOrd>(arena: &Arena, list: List<'_, T>) -> Result<u64, Full> {
    Ok(match count_few(list) {
        Some(count) => count,
        None => sorted(arena, list)?.len(),
    } as u64)
}

/// The number of distinct values, if they are few and their codes tell them apart.
#[inline]
fn count_few<T: Copy + SqlOrd>(list: List<'_, T>) -> Option<usize> {
    let (mut seen, mut count, mut values) = ([0; 8], 0, list.iter().flatten());
    if let Some(first) = values.clone().next() {
        (seen, count) = ([first.sql_code().0; 8], 1);
    }
    values.try_for_each(|value| {
        let (code, true) = value.sql_code() else { return None };
        if !seen.iter().fold(false, |is_seen, &other| is_seen | (other == code)) {
            *seen.get_mut(count)? = code;
            count += 1;
        }
        Some(())
    })?;
    Some(count)
}

/// `list_intersect`: elements of `left`, in the order of the longer list, or else of `right`.
pub fn intersect<'a, T: Copy + SqlOrd>(
    arena: &'a Arena,
    left: List<'a, T>,
    right: List<'a, T>,
) -> Result<List<'a, T>, Full> {
    let right_leads = left.len() <= right.len();
    let (shorter, longer) = if right_leads { (left, right) } else { (right, left) };
    let set = sorted(arena, shorter)?;
    let is_new = arena.filled(set.len(), true)?;
    let shared = longer.iter().flatten().filter_map(|item| {
        let at = find(set, &item)?;
        core::mem::take(&mut is_new[at]).then_some(if right_leads { set[at].0 } else { item })
    });
    Ok(List::new(collect(arena, set.len(), shared)?))
}

/// The sizes through which a hash table of GNU's C++ library grows.
const SIZES: [usize; 26] = [
    13,
    29,
    59,
    127,
    257,
    541,
    1109,
    2357,
    5087,
    10_273,
    20_753,
    42_043,
    85_229,
    172_933,
    351_061,
    712_697,
    1_447_153,
    2_938_679,
    5_967_347,
    12_117_689,
    24_607_243,
    49_969_847,
    101_473_717,
    206_062_531,
    418_451_333,
    849_749_479,
];

/// The steps to pass an element in a bucket. A request can choose elements that share one.
const RIVAL_STEPS: usize = 16;

/// No position.
const END: usize = usize::MAX;

/// A hash table of a list's positions, whose buckets are runs of one chain.
struct Chain<'a> {
    hashes: &'a [u64],
    /// What follows each position. The last entry is the chain's start.
    next: &'a mut [usize],
    /// The position before each bucket's run.
    before: &'a mut [usize],
}

impl<'a> Chain<'a> {
    fn bucket(&self, at: usize) -> usize {
        (self.hashes[at] % self.before.len() as u64) as usize
    }

    fn after(&self, at: usize) -> impl Iterator<Item = usize> {
        let step = |at: &usize| self.next.get(*at).copied().filter(|&next| next != END);
        iter::successors(step(&at), step)
    }

    /// The positions in the bucket that `at` belongs in.
    fn rivals(&self, at: usize) -> impl Iterator<Item = usize> {
        let bucket = self.bucket(at);
        self.after(self.before[bucket]).take_while(move |&other| self.bucket(other) == bucket)
    }

    /// Puts `at` first in its bucket, and a new bucket first in the chain.
    fn insert(&mut self, at: usize) {
        let (bucket, start) = (self.bucket(at), self.hashes.len());
        if self.before[bucket] == END {
            self.before[bucket] = start;
            if self.next[start] != END {
                self.before[self.bucket(self.next[start])] = at;
            }
        }
        self.next[at] = core::mem::replace(&mut self.next[self.before[bucket]], at);
    }

    fn grow(&mut self, arena: &'a Arena) -> Result<(), Full> {
        let size = SIZES.into_iter().find(|&size| size > self.before.len()).ok_or(Full)?;
        self.before = arena.filled(size, END)?;
        let mut at = core::mem::replace(&mut self.next[self.hashes.len()], END);
        while at != END {
            let next = self.next[at];
            self.insert(at);
            at = next;
        }
        Ok(())
    }
}

/// `list_distinct`, in the order of the table that DuckDB keeps on Linux. `hashes` are the
/// elements'.
pub fn distinct<'a, T: Copy + SqlOrd>(
    work: Work<'a>,
    list: List<'a, T>,
    hashes: List<'a, u64>,
) -> Result<List<'a, T>, Limit> {
    let (arena, values, hashes) = (work.0, list.parts().0, hashes.parts().0);
    let (next, before) = (arena.filled(hashes.len() + 1, END)?, arena.filled(SIZES[0], END)?);
    let (mut chain, mut len) = (Chain { hashes, next, before }, 0);
    for at in (0..hashes.len()).filter(|&at| list.get(at).is_some()) {
        let mut passed = 0;
        let is_same =
            |other: usize| hashes[other] == hashes[at] && values[other].sql_eq(&values[at]);
        let is_known = chain.rivals(at).inspect(|_| passed += 1).any(is_same);
        work.spend(passed, RIVAL_STEPS)?;
        if !is_known {
            if len == chain.before.len() {
                chain.grow(arena)?;
            }
            chain.insert(at);
            len += 1;
        }
    }
    Ok(List::new(collect(arena, len, chain.after(hashes.len()).map(|at| values[at]))?))
}
