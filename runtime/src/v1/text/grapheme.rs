//! Grapheme clusters, by the rules and the characters of DuckDB's version of Unicode.

use super::grapheme_table::CLASSES;
use super::slice::{to_count, window};
use crate::__v1::{Arena, Full};

// The classes of the table.
const OTHER: u8 = 0;
const CONTROL: u8 = 1;
const PREPEND: u8 = 2;
const SPACING_MARK: u8 = 3;
const EXTEND: u8 = 4;
/// Extends, and may stand inside an Indic conjunct.
const CONJUNCT_EXTEND: u8 = 5;
const LINKER: u8 = 6;
const JOINER: u8 = 7;
const CONSONANT: u8 = 8;
const PICTOGRAPH: u8 = 9;
const REGIONAL: u8 = 10;
const HANGUL_L: u8 = 11;
const HANGUL_V: u8 = 12;
const HANGUL_T: u8 = 13;
const HANGUL_LV: u8 = 14;
const HANGUL_LVT: u8 = 15;

/// The class of `c` in a sorted table of `first code point << 8 | class`.
pub(super) fn class_in(table: &[u32], c: char) -> u8 {
    let after = table.partition_point(|entry| entry >> 8 <= c.into());
    table.get(after.wrapping_sub(1)).map_or(0, |&entry| entry as u8)
}

fn class(c: char) -> u8 {
    match class_in(CLASSES, c) {
        HANGUL_LVT if (u32::from(c) - 0xac00).is_multiple_of(28) => HANGUL_LV,
        class => class,
    }
}

/// The length in bytes of the first cluster.
fn first_cluster(text: &str) -> usize {
    if text.starts_with("\r\n") {
        return 2;
    }
    let mut classes = text.char_indices().map(|(at, c)| (at, class(c)));
    let mut last = classes.next().map_or(OTHER, |(_, class)| class);
    let (mut in_emoji, mut in_conjunct, mut is_linked) =
        (last == PICTOGRAPH, last == CONSONANT, false);
    for (at, next) in classes {
        let joins = match (last, next) {
            (CONTROL, _) | (_, CONTROL) => false,
            (PREPEND, _) | (_, SPACING_MARK..=JOINER) | (REGIONAL, REGIONAL) => true,
            (HANGUL_L, HANGUL_L | HANGUL_V | HANGUL_LV | HANGUL_LVT) => true,
            (HANGUL_V | HANGUL_LV, HANGUL_V | HANGUL_T) | (HANGUL_T | HANGUL_LVT, HANGUL_T) => true,
            (JOINER, PICTOGRAPH) => in_emoji,
            (_, CONSONANT) => is_linked,
            _ => false,
        };
        if !joins {
            return at;
        }
        in_emoji =
            next == PICTOGRAPH || in_emoji && last != JOINER && matches!(next, EXTEND..=JOINER);
        in_conjunct = next == CONSONANT || in_conjunct && matches!(next, CONJUNCT_EXTEND..=JOINER);
        is_linked = in_conjunct && next != CONSONANT && (is_linked || next == LINKER);
        // A flag is two regional indicators, and takes no third.
        last = if (last, next) == (REGIONAL, REGIONAL) { OTHER } else { next };
    }
    text.len()
}

pub(super) fn clusters(mut rest: &str) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let cluster;
        (cluster, rest) = rest.split_at_checked(first_cluster(rest))?;
        (!cluster.is_empty()).then_some(cluster)
    })
}

/// `length_grapheme(text)`. In ASCII text, DuckDB counts CR LF as two.
#[inline]
pub fn length_grapheme(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { clusters(text).count() }) as i64
}

/// `substring_grapheme(text, start, count)`.
pub fn substring_grapheme(text: &str, start: i64, count: i64) -> &str {
    let (from, to) = window(start, count);
    let among = |len: usize| {
        let origin = if start < 0 { len as i64 } else { 0 };
        [from, to].map(|at| to_count(at.saturating_add(origin)).min(len))
    };
    // DuckDB first cuts by bytes, and keeps that if all is ASCII up to the byte after the cut.
    let [mut from, mut to] = among(text.len());
    if from < to && !text.bytes().take(to + 1).all(|byte| byte.is_ascii()) {
        let cut = among(clusters(text).count());
        [from, to] = cut.map(|count| clusters(text).take(count).map(str::len).sum());
    }
    text.get(from..to).unwrap_or_default()
}

/// `left_grapheme(text, count)`.
pub fn left_grapheme(text: &str, count: i64) -> &str {
    let count = if count < 0 { (length_grapheme(text) + count).max(0) } else { count };
    substring_grapheme(text, 1, count)
}

/// `right_grapheme(text, count)`.
pub fn right_grapheme(text: &str, count: i64) -> &str {
    let length = length_grapheme(text);
    let count = if count < 0 { (length + count).max(0) } else { count.min(length) };
    substring_grapheme(text, length - count + 1, count)
}

/// `reverse(text)`, which keeps clusters whole.
pub fn reverse<'a>(arena: &'a Arena, text: &str) -> Result<&'a str, Full> {
    let out = arena.filled(text.len(), 0)?;
    if text.is_ascii() {
        out.iter_mut().zip(text.bytes().rev()).for_each(|(slot, byte)| *slot = byte);
    } else {
        let backwards = clusters(text).flat_map(|cluster| cluster.bytes().rev());
        out.iter_mut().rev().zip(backwards).for_each(|(slot, byte)| *slot = byte);
    }
    Ok(str::from_utf8(out).unwrap_or_default())
}
