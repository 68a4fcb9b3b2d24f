//! From a key to a position, and searches in sorted runs.

use super::key::GOLDEN;
use crate::__v1::call::select;

/// Maps a hash onto `0..len`, by its top bits.
#[inline(always)]
pub const fn reduce(hash: u64, len: usize) -> usize {
    ((hash as u128 * len as u128) >> 64) as usize
}

/// The position that `slots` holds at `index`. Outside them, it is no table's position.
#[inline(always)]
pub fn slot<T: Copy + Into<u64>>(slots: &[T], index: usize) -> usize {
    slots.get(index).map_or(usize::MAX, |&slot| slot.into() as usize)
}

/// The position that `slots` holds for a hash.
#[inline(always)]
pub fn hashed<T: Copy + Into<u64>>(slots: &[T], hash: u64) -> usize {
    slot(slots, reduce(hash, slots.len()))
}

/// Where a pilot sends a hash in [`perfect`], which has `buckets` of them.
#[inline(always)]
pub const fn displace(hash: u64, pilot: u16, buckets: usize) -> usize {
    // These bits come next after those that chose the bucket.
    let own = hash.wrapping_shr(65 - 2 * (buckets.trailing_zeros() % 32)) as usize;
    own & (buckets / 2).wrapping_sub(1) ^ pilot as usize
}

/// A perfect hash: each bucket of keys has a pilot that sends them to positions of their own.
/// The pilots' number is a power of two, and the position is below it.
#[inline(always)]
pub fn perfect(pilots: &[u16], hash: u64) -> usize {
    displace(hash, hashed(pilots, hash) as u16, pilots.len())
}

/// Where a pilot sends a hash in [`filtered`], among `len` positions.
#[inline(always)]
pub const fn steer(hash: u64, pilot: u16, len: usize) -> usize {
    reduce((hash ^ pilot as u64).wrapping_mul(GOLDEN), len)
}

/// The three bits that a key sets in the upper half of its bucket in [`filtered`].
#[inline(always)]
pub const fn marks(hash: u64) -> u32 {
    const MARKS: &[u32; 256] = &{
        let (mut marks, mut at, mut draw) = ([0_u32; 256], 0, GOLDEN);
        while at < marks.len() {
            draw = draw.wrapping_mul(GOLDEN);
            marks[at] |= 1 << 16 << (draw >> 60);
            at += (marks[at].count_ones() == 3) as usize;
        }
        marks
    };
    MARKS[(hash >> 24) as u8 as usize]
}

/// A perfect hash for tables beyond the cache. Its buckets are fewer, and beside its pilot each
/// has a small Bloom filter, which turns most absent keys away before a row is fetched.
#[inline(always)]
pub fn filtered(buckets: &[u32], hash: u64, len: usize) -> Option<usize> {
    let bucket = hashed(buckets, hash) as u32;
    (!bucket & marks(hash) == 0).then(|| steer(hash, bucket as u16, len))
}

/// The first position of `start..end` that fails `passes`, or `end`. Those that pass come first,
/// and there are at most `longest` of them.
///
/// It takes the same steps for every request, so it has no branch to mispredict. `passes` is also
/// asked about positions past `end`, and those answers are not used.
#[inline(always)]
pub fn search(start: usize, end: usize, longest: usize, passes: impl Fn(usize) -> bool) -> usize {
    let (mut at, mut step) = (start, (longest + 1).next_power_of_two() / 2);
    while step > 0 {
        let next = at.wrapping_add(step);
        at = select((next <= end) & passes(next.wrapping_sub(1)), next, at);
        step /= 2;
    }
    at
}

/// The part of a run's guide that covers `to`, where the run starts at `from`: each part covers
/// `2^shift` values, and `last` is the last one.
#[inline(always)]
pub fn stretch<T: super::Offset + Ord>(from: T, to: T, shift: u32, last: u32) -> usize {
    (to.max(from).offset(from) >> shift).min(last.into()) as usize
}

/// The row at `index`, or else the last one, which is the miss row.
#[inline(always)]
pub fn row<T, const N: usize>(rows: &[T; N], index: usize) -> &T {
    const { assert!(N > 0) };
    &rows[if index < N { index } else { N - 1 }]
}

/// The rows with `listed[order[k]]` at `k`. Generated code lists them by key, so that a refit's diff
/// is short, and this puts them where their index wants them while it is compiled.
pub const fn placed<T: Copy, const N: usize>(listed: &[T; N], order: &[u32]) -> [T; N] {
    let (mut rows, mut at) = (*listed, 0);
    while at < order.len() {
        rows[at] = listed[order[at] as usize];
        at += 1;
    }
    rows
}

/// The rows of `run` as matches, or else one turn for the row at `miss`.
#[inline(always)]
pub fn or_miss<R>(
    run: core::ops::Range<usize>,
    miss: usize,
    row: impl Fn(usize) -> R,
) -> impl Iterator<Item = (bool, R)> {
    let found = !run.is_empty();
    (if found { run } else { miss..miss + 1 }).map(move |index| (found, row(index)))
}
