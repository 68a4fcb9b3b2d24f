//! Dates and times in the text of ISO 8601. Nothing looser is taken, so nothing is guessed or cut.

use crate::__v1::host::convert::{DAY, Foreign, SECOND, Zone};
use crate::__v1::time::{parse_date, parse_offset};

/// The number that so many digits at the front spell, after `before`.
fn take(text: &mut &str, before: &str, count: usize, most: i128) -> Option<i128> {
    let (digits, rest) = text.strip_prefix(before)?.split_at_checked(count)?;
    let number = digits
        .parse()
        .ok()
        .filter(|&it| it <= most && digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    *text = rest;
    Some(number)
}

/// The nanoseconds of `HH:MM[:SS[.fraction]]` at the front.
fn clock(text: &mut &str) -> Option<i128> {
    let minutes = take(text, "", 2, 23)? * 60 + take(text, ":", 2, 59)?;
    let Some(seconds) = take(text, ":", 2, 59) else { return Some(minutes * 60 * SECOND) };
    let places = text.bytes().skip(1).take_while(u8::is_ascii_digit).count().min(9);
    let fraction = take(text, ".", places, SECOND).unwrap_or(0) * 10_i128.pow(9 - places as u32);
    Some((minutes * 60 + seconds) * SECOND + fraction)
}

pub(super) fn parse_iso_time(mut text: &str) -> Option<Foreign> {
    clock(&mut text).filter(|_| text.is_empty()).map(Foreign::Clock)
}

/// A date, and perhaps a time with its offset.
pub(super) fn parse_iso(whole: &str) -> Option<Foreign> {
    let mut text = whole;
    _ = (take(&mut text, "", 4, 9999)?, take(&mut text, "-", 2, 12)?, take(&mut text, "-", 2, 31)?);
    let mut nanos = i128::from(parse_date(&whole[..10]).ok()?) * DAY;
    if !text.is_empty() {
        text = text.strip_prefix(['T', ' '])?;
        nanos += clock(&mut text)?;
    }
    let ahead = match text.as_bytes() {
        [] => return Some(Foreign::Moment(nanos, Zone::Naive)),
        [b'Z' | b'+' | b'-', ..] => parse_offset(whole).ok()??,
        _ => return None,
    };
    Some(Foreign::Moment(
        nanos - i128::from(ahead) * 1000,
        if ahead == 0 { Zone::Utc } else { Zone::Other },
    ))
}
