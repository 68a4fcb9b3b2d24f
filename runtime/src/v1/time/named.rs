//! Zones that a value names, in a table of their offsets that was made at build time.
//!
//! The table is words of eight bytes. The first is the number of zones. Each zone, in the order of
//! its name in lower case, then has a record of where its name starts and ends, and where its changes
//! do. A change holds the second from which an offset counts, above the [`OFFSET_BITS`] of that offset.

use super::super::{Cause, Fault};
use super::zone::table_second;
use super::{BAD_TIMESTAMP, DAY, FIRST_MIDNIGHT, SECOND, checked, count, is_finite};

/// An offset's seconds have a sign.
pub const OFFSET_BITS: u32 = 20;

const UNKNOWN: &str = "there is no time zone of that name";

enum Zone<'a> {
    Changing(&'a [[u8; 8]]),
    /// With its offset in seconds.
    Fixed(i64),
}

fn second(change: &[u8; 8]) -> i64 {
    i64::from_le_bytes(*change) >> OFFSET_BITS
}

fn offset(change: &[u8; 8]) -> i64 {
    i64::from_le_bytes(*change) << (64 - OFFSET_BITS) >> (64 - OFFSET_BITS)
}

impl<'a> Zone<'a> {
    fn named(table: &'a [u8], name: &str) -> Option<Self> {
        let number = |word: [u8; 8]| u64::from_le_bytes(word) as usize;
        let (&zones, rest) = table.split_first_chunk()?;
        let records = rest.as_chunks::<8>().0.as_chunks::<4>().0.get(..number(zones))?;
        let part = |start, end| table.get(number(start)..number(end)).unwrap_or_default();
        let lower = || name.bytes().map(|byte| byte.to_ascii_lowercase());
        match records.binary_search_by(|it| part(it[0], it[1]).iter().copied().cmp(lower())) {
            Ok(at) => Some(Self::Changing(part(records[at][2], records[at][3]).as_chunks().0)),
            Err(_) => fixed(name).map(Self::Fixed),
        }
    }

    /// The offset at an instant, or with `is_clock`, when the clock shows that time: by the later
    /// offset if it does so twice, and by the earlier if never.
    fn offset(&self, micros: i64, is_clock: bool) -> i64 {
        let (changes, at) = match self {
            Self::Fixed(offset) => return *offset,
            Self::Changing(changes) => (changes, table_second(count(micros, SECOND))),
        };
        // No offset reaches a day.
        let mut passed =
            changes.partition_point(|it| second(it) <= at - i64::from(is_clock) * (DAY / SECOND));
        while is_clock && changes.get(passed).is_some_and(|it| second(it) <= at - offset(it)) {
            passed += 1;
        }
        changes.get(passed.saturating_sub(1)).map_or(0, offset)
    }

    fn shift(&self, micros: i64, to_utc: bool) -> Result<i64, Cause> {
        if !is_finite(micros) {
            return Ok(micros);
        }
        let by = self.offset(micros, to_utc) * if to_utc { -SECOND } else { SECOND };
        let moved =
            micros.checked_add(by).filter(|&moved| is_finite(moved)).ok_or(BAD_TIMESTAMP)?;
        match to_utc {
            true => (micros >= FIRST_MIDNIGHT).then_some(moved).ok_or(BAD_TIMESTAMP),
            false => checked(moved),
        }
    }
}

/// The offset of a name such as `GMT+05:30`, or `UTC+3`, of which DuckDB keeps only the hours.
#[cold]
fn fixed(name: &str) -> Option<i64> {
    let (base, rest) = name.split_at_checked(3)?;
    let (sign, digits) = rest.split_at_checked(1)?;
    let sign = [("+", 1), ("-", -1)].into_iter().find(|it| it.0 == sign)?.1;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') {
        return None;
    }
    if base == "UTC" {
        let digits = digits.trim_start_matches('0');
        let end = digits.find(':').unwrap_or(if digits.len() > 2 {
            digits.len() - 2
        } else {
            digits.len()
        });
        let hours = if end == 0 { 0 } else { sign * digits[..end].parse::<i64>().ok()? };
        return (-12..=14).contains(&hours).then_some(hours * 3600);
    }
    let first = digits.find(':').unwrap_or(2 - digits.len() % 2);
    let (hours, mut rest) = digits.split_at_checked(first).filter(|_| first <= 2)?;
    let (mut seconds, separator) = (
        hours.parse::<i64>().ok().filter(|&it| it < 24)? * 3600,
        if rest.starts_with(':') { ":" } else { "" },
    );
    for unit in [60, 1] {
        if !rest.is_empty() {
            let pair;
            (pair, rest) = rest.strip_prefix(separator)?.split_at_checked(2)?;
            seconds += pair.parse::<i64>().ok().filter(|&it| it < 60)? * unit;
        }
    }
    (rest.is_empty() && base.eq_ignore_ascii_case("GMT")).then_some(sign * seconds)
}

/// `AT TIME ZONE`, of a TIMESTAMP if `to_utc` and else of a TIMESTAMPTZ.
#[inline]
pub fn shift(table: &[u8], name: &str, micros: i64, to_utc: bool) -> Result<i64, Cause> {
    Zone::named(table, name).ok_or(const { &Fault::invalid_input(UNKNOWN) })?.shift(micros, to_utc)
}

/// `CAST(text AS TIMESTAMPTZ)`, where text with no offset and no name is in the zone `home`.
pub fn parse(table: &[u8], text: &str, home: &str) -> Result<i64, Cause> {
    let (micros, offset, name) = super::parse::placed(text)?;
    let zone = match offset {
        Some(offset) => Zone::Fixed(offset),
        None if name.is_empty() && home.is_empty() => Zone::Fixed(0),
        None => Zone::named(table, if name.is_empty() { home } else { name })
            .ok_or(const { &Fault::conversion(UNKNOWN) })?,
    };
    zone.shift(micros, true)
}

/// The same where the only zone is UTC.
pub fn parse_at_utc(text: &str) -> Result<i64, Cause> {
    let (micros, offset, name) = super::parse::placed(text)?;
    if !name.is_empty() && !name.eq_ignore_ascii_case("UTC") {
        return Err(const { &Fault::conversion(UNKNOWN) });
    }
    Zone::Fixed(offset.unwrap_or(0)).shift(micros, true)
}
