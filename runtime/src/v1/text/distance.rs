//! How alike two texts are. As in DuckDB, they are compared byte by byte.

use super::word::{equal, first_marked};
use crate::__v1::{Arena, Cause, Fault, Full, Limit, Work};

/// The steps for a byte against 64 others in `levenshtein`, and for two bytes with swaps.
const WORD_STEPS: usize = 4;
const CELL_STEPS: usize = 3;

/// The texts without the start and the end that they share, which no edit needs to touch.
fn differing<'a>(a: &'a str, b: &'a str) -> [&'a [u8]; 2] {
    let start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let [a, b] = [a, b].map(|text| &text.as_bytes()[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    [a, b].map(|text| &text[..text.len() - end])
}

/// `levenshtein(a, b)`.
pub fn levenshtein(work: Work<'_>, a: &str, b: &str) -> Result<i64, Limit> {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if (1..=64).contains(&short.len()) {
        return Ok(long.len() as i64 + stripe(short.as_bytes(), long.as_bytes(), &mut []));
    }
    let [short, long] = differing(short, long);
    work.spend(short.len().div_ceil(64), long.len().saturating_mul(WORD_STEPS))?;
    let edge = work.0.filled(long.len(), GAIN)?;
    Ok(long.len() as i64 + short.chunks(64).map(|rows| stripe(rows, long, edge)).sum::<i64>())
}

/// A cost that is one more than the cost to its left. The next bit is for one that is one less.
const GAIN: u8 = 1;

/// How much the last column of the table rises over 1 to 64 `rows`, by Myers's method: a column is
/// two masks, of where it rises and where it falls.
///
/// `edge` holds how the row above changes, and is left with how the last row does. Where it is
/// empty, the row above is the table's first.
#[inline(always)]
fn stripe(rows: &[u8], columns: &[u8], edge: &mut [u8]) -> i64 {
    let mut places = [0_u64; 256];
    rows.iter().enumerate().for_each(|(at, &byte)| places[usize::from(byte)] |= 1 << at);
    let (mut rises, mut falls) = (u64::MAX, 0);
    for (at, &byte) in columns.iter().enumerate() {
        let above = u64::from(edge.get(at).copied().unwrap_or(GAIN));
        let equal = places[usize::from(byte)] | above >> 1;
        let level = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
        let (gains, losses) = (falls | !(level | rises), level & rises);
        if let Some(below) = edge.get_mut(at) {
            *below = (gains >> 63 | losses >> 63 << 1) as u8;
        }
        let (gains, losses) = (gains << 1 | above & 1, losses << 1 | above >> 1);
        (rises, falls) = (losses | !(level | gains), level & gains);
    }
    let count = |mask: u64| i64::from((mask << (64 - rows.len())).count_ones());
    count(rises) - count(falls)
}

/// `damerau_levenshtein(a, b)`, in which text may be edited again between a swapped pair.
///
/// Such a swap pays only if the pair is adjacent in one of the texts, so three rows are enough.
pub fn damerau_levenshtein(work: Work<'_>, a: &str, b: &str) -> Result<i64, Limit> {
    const FAR: i64 = i64::MAX / 2;
    /// A column's costs in the last two rows, and for a swap that began at its last match.
    #[derive(Clone, Copy)]
    struct Column {
        above: i64,
        two_above: i64,
        swap: i64,
    }
    let [a, b] = differing(a, b);
    work.spend(a.len(), b.len().saturating_mul(CELL_STEPS))?;
    let columns = work.0.filled(b.len(), Column { above: 0, two_above: FAR, swap: FAR })?;
    columns.iter_mut().zip(1..).for_each(|(column, cost)| column.above = cost);
    let mut previous_outer = None;
    for (i, outer) in (1_i64..).zip(a) {
        let (mut left, mut diagonal, mut before_diagonal) = (i, i - 1, FAR);
        let (mut above_diagonal, mut swap, mut previous_inner) = (i - 2, FAR, None);
        for ((j, inner), column) in (1_i64..).zip(b).zip(columns.iter_mut()) {
            left = (diagonal + i64::from(inner != outer)).min(left.min(column.above) + 1);
            if inner == outer {
                (column.swap, swap) = (before_diagonal - i, above_diagonal - j);
            } else if previous_inner == Some(outer) {
                left = left.min(column.swap + i);
            } else if previous_outer == Some(inner) {
                left = left.min(swap + j);
            }
            (before_diagonal, diagonal, above_diagonal) =
                (diagonal, column.above, column.two_above);
            (column.two_above, column.above) = (column.above, left);
            previous_inner = Some(inner);
        }
        previous_outer = Some(outer);
    }
    Ok(columns.last().map_or(a.len() as i64, |column| column.above))
}

/// `hamming(a, b)`.
#[inline]
pub fn hamming(a: &str, b: &str) -> Result<i64, Cause> {
    if a.len() != b.len() || a.is_empty() {
        return Err(&const { Fault::invalid_input("the texts are empty or differ in length") });
    }
    Ok(a.bytes().zip(b.bytes()).filter(|(a, b)| a != b).count() as i64)
}

/// `jaccard(a, b)`.
pub fn jaccard(a: &str, b: &str) -> Result<f64, Cause> {
    if a.is_empty() || b.is_empty() {
        return Err(&const { Fault::invalid_input("a text is empty") });
    }
    let [a, b] = [a, b].map(|text| {
        let mut set = [0_u64; 4];
        text.bytes().for_each(|byte| set[usize::from(byte / 64)] |= 1 << (byte % 64));
        set
    });
    let count =
        |join: fn(u64, u64) -> u64| (0..4).map(|at| join(a[at], b[at]).count_ones()).sum::<u32>();
    Ok(f64::from(count(|a, b| a & b)) / f64::from(count(|a, b| a | b)))
}

fn at_least(score: f64, cutoff: f64) -> f64 {
    if score >= cutoff { score } else { 0.0 }
}

/// `jaro_similarity(a, b, cutoff)`.
pub fn jaro(arena: &Arena, a: &str, b: &str, cutoff: f64) -> Result<f64, Full> {
    let reach = (a.len().max(b.len()) / 2).saturating_sub(1);
    // No UTF-8 holds this byte.
    const TAKEN: u8 = 0xff;
    let unmatched = arena.filled(a.len(), 0)?;
    unmatched.copy_from_slice(a.as_bytes());
    let mut matches = arena.buffer();
    matches.reserve(a.len().min(b.len()))?;
    // Where the search for each byte last ended, so that long text is read once for each.
    let searched = arena.filled(if a.len() > 64 { 256 } else { 0 }, 0)?;
    for (at, byte) in b.bytes().enumerate() {
        let (from, to) = (at.saturating_sub(reach), a.len().min(at + reach + 1));
        let last = searched.get_mut(usize::from(byte));
        let from = last.as_ref().map_or(from, |last| from.max(**last));
        let found = first_marked(&unmatched[..to], from, |word| equal(word, byte));
        if let Some(last) = last {
            *last = found.min(to);
        }
        if found < to {
            unmatched[found] = TAKEN;
            matches.push(byte);
        }
    }
    let matches = matches.finish()?;
    if matches.is_empty() {
        return Ok(0.0);
    }
    let in_order = a.bytes().zip(unmatched).filter(|(_, slot)| **slot == TAKEN);
    let swaps = in_order.zip(matches).filter(|((a, _), b)| a != *b).count() / 2;
    let common = matches.len() as f64;
    let sum = common / a.len() as f64 + common / b.len() as f64 + (common - swaps as f64) / common;
    Ok(at_least(sum / 3.0, cutoff))
}

/// `jaro_winkler_similarity(a, b, cutoff)`.
pub fn jaro_winkler(arena: &Arena, a: &str, b: &str, cutoff: f64) -> Result<f64, Full> {
    let bonus = a.bytes().zip(b.bytes()).take(4).take_while(|(a, b)| a == b).count() as f64 * 0.1;
    // Working the cutoff back through the bonus rounds, which decides scores at the cutoff.
    let needed = if cutoff > 0.7 { ((bonus - cutoff) / (bonus - 1.0)).max(0.7) } else { cutoff };
    let score = jaro(arena, a, b, needed)?;
    // DuckDB fuses this product and sum.
    Ok(at_least(if score > 0.7 { bonus.mul_add(1.0 - score, score) } else { score }, cutoff))
}
