//! `strftime`.
//!
//! A short format of fixed width is compiled to a template of 16 characters in a `u128`, low byte
//! first, and a call for each field. [`strftime`] serves the other formats and the odd years.

use super::super::text::word::keep_ascii;
use super::super::{Arena, Full};
use super::print::Ascii;
use super::{
    day, day_name, day_of_week, day_of_year, hour, iso_day_of_week, iso_week, iso_year, minute,
    month, month_name, second, week_of_year, year,
};

#[inline(always)]
fn put(template: u128, at: u8, bytes: u32) -> u128 {
    template | u128::from(bytes).wrapping_shl(8 * u32::from(at))
}

/// Fills a template's `width` bytes from `at` with the last digits of `value`.
#[inline(always)]
pub fn put_digits(mut template: u128, at: u8, mut width: u8, value: i64) -> u128 {
    // Long enough for any `u8` to index it.
    const PAIRS: [u16; 256] = {
        let (mut pairs, mut number) = ([0; 256], 0);
        while number < 256 {
            pairs[number as usize] = 0x3030 + number / 10 % 10 + ((number % 10) << 8);
            number += 1;
        }
        pairs
    };
    let mut value = value as u32;
    while width > 2 {
        width -= 2;
        template = put(template, at.wrapping_add(width), PAIRS[(value % 100) as usize].into());
        value /= 100;
    }
    put(template, at, u32::from(PAIRS[usize::from(value as u8)]) >> (8 * (2 - width)))
}

/// Fills a template from `at` with the name at `index`, in `names` of `width` bytes each.
#[inline(always)]
pub fn put_name(template: u128, at: u8, width: u8, names: &str, index: i64) -> u128 {
    let name = names.as_bytes().chunks_exact(width.clamp(1, 4).into()).nth(index as usize);
    let bytes = name.unwrap_or_default().iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    put(template, at, bytes)
}

/// The text of one template.
#[inline(always)]
pub fn filled(arena: &Arena, template: u128, len: u8) -> Result<&str, Full> {
    keep_ascii(arena, template.to_le_bytes(), 0..len.into())
}

/// The text of two templates, of which the first has `split` characters.
#[inline(always)]
pub fn filled_pair(
    arena: &Arena,
    first: u128,
    second: u128,
    split: u8,
    len: u8,
) -> Result<&str, Full> {
    let mut bytes = [0; 32];
    let spare = 8 * u32::from(16_u8.saturating_sub(split));
    bytes[..16].copy_from_slice(&(first | second.unbounded_shl(128 - spare)).to_le_bytes());
    bytes[16..].copy_from_slice(&second.unbounded_shr(spare).to_le_bytes());
    keep_ascii(arena, bytes, 0..len.into())
}

/// `strftime` of a finite date and its nanoseconds since midnight, at UTC.
///
/// The format has been checked, and has none of the specifiers that stand for other text.
pub fn strftime<'a>(
    arena: &'a Arena,
    format: &str,
    days: i32,
    nanos: i64,
) -> Result<&'a str, Full> {
    let mut text = arena.text(format.len() + 16)?;
    let (mut rest, time) = (format, nanos / 1000);
    while let Some((literal, after)) = rest.split_once('%') {
        text.push_str(literal);
        let unpadded = after.strip_prefix('-');
        let mut chars = unpadded.unwrap_or(after).chars();
        let letter = chars.next();
        rest = chars.as_str();
        let mut number = |value: i64, width: u32| {
            let width = if unpadded.is_some() || value < 0 { 1 } else { width };
            text.push_str(Ascii::new().number(value, width).as_str());
        };
        match letter {
            Some('Y') => number(year(days), 4),
            Some('y') => number(year(days).abs() % 100, 2),
            Some('G') => number(iso_year(days), 4),
            Some('m') => number(month(days), 2),
            Some('d') => number(day(days), 2),
            Some('j') => number(day_of_year(days), 3),
            Some('w') => number(day_of_week(days), 1),
            Some('u') => number(iso_day_of_week(days), 1),
            Some('U') => number(week_of_year(days, false), 2),
            Some('W') => number(week_of_year(days, true), 2),
            Some('V') => number(iso_week(days), 2),
            Some('H') => number(hour(time), 2),
            Some('I') => number((hour(time) + 11) % 12 + 1, 2),
            Some('M') => number(minute(time), 2),
            Some('S') => number(second(time), 2),
            Some('g') => number(time / 1000 % 1000, 3),
            Some('f') => number(time % 1_000_000, 6),
            Some('n') => number(nanos % 1_000_000_000, 9),
            Some('a') => text.push_str(&day_name(days)[..3]),
            Some('A') => text.push_str(day_name(days)),
            Some('b') => text.push_str(&month_name(days)[..3]),
            Some('B') => text.push_str(month_name(days)),
            Some('p') => text.push_str(if hour(time) < 12 { "AM" } else { "PM" }),
            _ => text.push('%'),
        }
    }
    text.push_str(rest);
    text.finish()
}
