//! Casts from text to dates, times and timestamps.

use super::super::{Cause, Fault};
use super::scanner::{Scanner, is_space};
use super::{
    BAD_TIMESTAMP, DAY, SECOND, checked_date, combine, from_date, is_finite, rescale, to_time,
};

const NOT_DATE: Cause = &Fault::conversion("the text is not a date, such as 2024-02-29");
const NOT_TIME: Cause = &Fault::conversion("the text is not a time, such as 13:45:00");
const NOT_TIMESTAMP: Cause =
    &Fault::conversion("the text is not a timestamp, such as 2024-02-29 13:45:00");

fn date(text: &mut Scanner<'_>) -> Option<i32> {
    text.skip_spaces();
    let sign = if text.eat(b'-') { -1 } else { 1 };
    if !text.is_at_digit() {
        let days = if text.eat_infinity() {
            sign * i32::MAX
        } else {
            text.eat_word("epoch").then_some(0)?
        };
        return text.skip_spaces().then_some(days);
    }
    let digits = text.take_while(|byte| byte.is_ascii_digit());
    let append = |year: i32, digit: &u8| year.checked_mul(10)?.checked_add((digit - b'0').into());
    let mut year = sign * digits.iter().try_fold(0, append)?;
    let separator = text.take_if(|byte| matches!(byte, b'-' | b'/' | b'\\' | b' '))?;
    let month = text.number(2)?;
    let day = text.eat(separator).then(|| text.number(2))??;
    let mut ahead = *text;
    if ahead.take_if(is_space).is_some() && ahead.eat_word("(bc)") {
        year = (year > 0).then(|| 1 - year)?;
        *text = ahead;
    }
    checked_date(year, month as u32, day as u32).filter(|_| !text.is_at_digit())
}

/// What follows a timestamp's date.
struct Clock<'a> {
    micros: i64,
    nanos: i64,
    /// Seconds east of UTC.
    offset: Option<i64>,
    zone: &'a [u8],
}

fn clock(mut text: Scanner<'_>) -> Option<Clock<'_>> {
    text.eat(b'T');
    text.skip_spaces();
    let mut time = Scanner(text.take_while(|byte| !is_space(byte) && !b"Z+-".contains(&byte)));
    let (micros, nanos) = time.clock().filter(|&(micros, _)| micros <= DAY.into())?;
    let mut clock = Clock { micros: micros as i64, nanos, offset: None, zone: &[] };
    if text.eat(b'Z') {
        clock.offset = Some(0);
    } else if !text.is_done() {
        match text.utc_offset() {
            Some(offset) => clock.offset = Some(offset),
            None if text.eat(b' ') => {
                let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_/+-:".contains(&byte);
                clock.zone = text.take_while(is_name);
            }
            None => return None,
        }
    }
    (time.is_done() && text.skip_spaces()).then_some(clock)
}

/// The numbers of text that has the form `layout`, in which `0` stands for any digit.
#[inline(always)]
fn pairs<const N: usize>(text: &[u8; N], layout: &[u8; N]) -> Option<impl Fn(usize) -> u32> {
    let fits =
        |byte: u8, wanted| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    let all = text.iter().zip(layout).fold(true, |all, (&byte, &wanted)| all & fits(byte, wanted));
    all.then_some(|at: usize| u32::from(text[at] & 15) * 10 + u32::from(text[at + 1] & 15))
}

/// Exactly `YYYY-MM-DD`, which is how programs write a date.
#[inline(always)]
fn plain_date(text: &[u8]) -> Option<i32> {
    let pair = pairs(text.try_into().ok()?, b"0000-00-00")?;
    checked_date((pair(0) * 100 + pair(2)) as i32, pair(5), pair(8))
}

/// The same, with a space or a `T` and then `HH:MM:SS`.
#[inline(always)]
fn plain_timestamp(text: &[u8]) -> Option<i64> {
    let (date, [b' ' | b'T', time @ ..]) = text.split_at_checked(10)? else { return None };
    let (days, pair) = (plain_date(date)?, pairs(time.try_into().ok()?, b"00:00:00")?);
    let (hours, minutes, seconds) = (pair(0), pair(3), pair(6));
    let time = i64::from(hours * 3600 + minutes * 60 + seconds) * SECOND;
    (hours < 24 && minutes < 60 && seconds < 60).then_some(i64::from(days) * DAY + time)
}

/// The timestamp as written, with its nanoseconds and its place.
fn timestamp(text: &str) -> Result<Clock<'_>, Cause> {
    if let Some(micros) = plain_timestamp(text.as_bytes()) {
        return Ok(Clock { micros, nanos: 0, offset: None, zone: &[] });
    }
    let mut text = Scanner(text.as_bytes());
    let days = date(&mut text).ok_or(NOT_TIMESTAMP)?;
    if text.is_done() {
        return Ok(Clock { micros: from_date(days)?, nanos: 0, offset: None, zone: &[] });
    }
    let clock = clock(text).ok_or(NOT_TIMESTAMP)?;
    Ok(Clock { micros: combine(days.into(), clock.micros)?, ..clock })
}

/// `CAST(text AS DATE)`. A time may follow.
pub fn parse_date(text: &str) -> Result<i32, Cause> {
    if let Some(days) = plain_date(text.as_bytes()) {
        return Ok(days);
    }
    let mut text = Scanner(text.as_bytes());
    let days = date(&mut text);
    days.filter(|_| { text }.skip_spaces() || clock(text).is_some()).ok_or(NOT_DATE)
}

/// `CAST(text AS TIME)`. Anything may follow the seconds, and a date may come first.
pub fn parse_time(text: &str) -> Result<i64, Cause> {
    match Scanner(text.as_bytes()).clock() {
        Some((micros, _)) if micros <= DAY.into() => Ok(micros as i64),
        Some(_) => Err(NOT_TIME),
        None => to_time(timestamp(text).map_err(|_| NOT_TIME)?.micros),
    }
}

/// `CAST(text AS TIMESTAMP)` with `digits` decimals. An offset or a zone is ignored.
pub fn parse_timestamp(text: &str, digits: u8) -> Result<i64, Cause> {
    let Clock { micros, nanos, .. } = timestamp(text)?;
    if digits <= 6 || !is_finite(micros) {
        return rescale(micros, 6, digits);
    }
    let ticks = i64::try_from(i128::from(micros) * 1000 + i128::from(nanos)).ok();
    ticks.filter(|&ticks| is_finite(ticks)).ok_or(BAD_TIMESTAMP)
}

/// The microseconds that the text's time is ahead of UTC; `None` if it names another zone.
pub fn parse_offset(text: &str) -> Result<Option<i64>, Cause> {
    let Clock { offset, zone, .. } = timestamp(text)?;
    Ok((zone.is_empty() || zone.eq_ignore_ascii_case(b"UTC"))
        .then_some(offset.unwrap_or(0) * SECOND))
}

/// A timestamp as it is written, with any offset in seconds and any zone's name.
pub(super) fn placed(text: &str) -> Result<(i64, Option<i64>, &str), Cause> {
    let Clock { micros, offset, zone, .. } = timestamp(text)?;
    // A word such as `epoch` is an instant.
    let is_word = text.bytes().all(|byte| !byte.is_ascii_digit());
    Ok((micros, offset.or(is_word.then_some(0)), str::from_utf8(zone).unwrap_or_default()))
}
