//! Casts from dates, times and intervals to text.

use super::super::text::word::keep_ascii;
use super::super::{Arena, Cause, Full, Interval};
use super::{
    DAY, HOUR, MINUTE, SECOND, checked, civil, count, is_finite, is_finite_date, remainder,
};

/// The longest interval has 70 characters.
const ROOM: usize = 72;

/// A short ASCII text on the stack.
pub(crate) struct Ascii {
    bytes: [u8; ROOM],
    len: usize,
}

impl Ascii {
    #[inline]
    pub(super) fn new() -> Self {
        Self { bytes: [0; ROOM], len: 0 }
    }

    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.bytes[..self.len]).unwrap_or_default()
    }

    #[inline]
    fn keep<'a>(&self, arena: &'a Arena) -> Result<&'a str, Full> {
        match self.bytes.first_chunk::<32>() {
            Some(&short) if self.len <= 32 => keep_ascii(arena, short, 0..self.len),
            _ => keep_ascii(arena, self.bytes, 0..self.len),
        }
    }

    #[inline]
    fn room(&mut self, len: usize) -> &mut [u8] {
        let start = self.len;
        self.len += len;
        &mut self.bytes[start..self.len]
    }

    #[inline]
    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.room(text.len()).copy_from_slice(text.as_bytes());
        self
    }

    /// A number with at least `width` digits.
    #[inline]
    pub(super) fn number(&mut self, value: i64, width: u32) -> &mut Self {
        if value < 0 {
            self.text("-");
        }
        let mut rest = value.unsigned_abs();
        let len = if rest < 10_u64.pow(width) { width } else { rest.ilog10() + 1 };
        for digit in self.room(len as usize).iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        self
    }

    fn infinity(mut self, is_negative: bool) -> Self {
        self.text(if is_negative { "-infinity" } else { "infinity" });
        self
    }

    #[inline]
    fn push_date(&mut self, days: i32) -> &mut Self {
        let date = civil(days);
        self.number(super::zoned::year_of_era(date.year.into()), 4);
        self.text("-").number(date.month.into(), 2).text("-").number(date.day.into(), 2);
        if date.year <= 0 { self.text(" (BC)") } else { self }
    }

    /// `HH:MM:SS`, and as many decimals as are not zero.
    #[inline]
    fn push_time(&mut self, micros: u64, nanos: i64) -> &mut Self {
        let part = |unit: i64, within: i64| (micros % within as u64 / unit as u64) as i64;
        self.number((micros / HOUR as u64) as i64, 2).text(":");
        self.number(part(MINUTE, HOUR), 2).text(":").number(part(SECOND, MINUTE), 2);
        let fraction = part(1, SECOND) * 1000 + nanos;
        if fraction != 0 {
            self.text(".").number(fraction, 9);
            self.len -=
                self.bytes[..self.len].iter().rev().take_while(|&&byte| byte == b'0').count();
        }
        self
    }

    pub fn date(days: i32) -> Self {
        let mut text = Self::new();
        if !is_finite_date(days) {
            return text.infinity(days < 0);
        }
        text.push_date(days);
        text
    }

    pub fn time(micros: i64) -> Self {
        let mut text = Self::new();
        text.text(if micros < 0 { "-" } else { "" }).push_time(micros.unsigned_abs(), 0);
        text
    }

    /// A timestamp with `digits` decimals. Seconds past the last date show as that date.
    pub fn timestamp(ticks: i64, digits: u8) -> Self {
        let mut text = Self::new();
        if !is_finite(ticks) {
            return text.infinity(ticks < 0);
        }
        let per_second = 10_i64.pow(digits.min(9).into());
        let per_day = DAY / SECOND * per_second;
        let days = count(ticks, per_day).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        let nanos = remainder(ticks, per_day) * (1_000_000_000 / per_second);
        text.push_date(days).text(" ").push_time(nanos as u64 / 1000, nanos % 1000);
        text
    }

    pub fn interval(interval: Interval) -> Self {
        let mut text = Self::new();
        let Interval { months, days, micros } = interval;
        for (count, unit) in [(months / 12, " year"), (months % 12, " month"), (days, " day")] {
            if count != 0 {
                let plural = if count.unsigned_abs() == 1 { " " } else { "s " };
                text.number(count.into(), 1).text(unit).text(plural);
            }
        }
        if micros == 0 && text.len > 0 {
            text.len -= 1;
        } else {
            text.text(Self::time(micros).as_str());
        }
        text
    }
}

/// `CAST(date AS VARCHAR)`.
pub fn print_date(arena: &Arena, days: i32) -> Result<&str, Full> {
    Ascii::date(days).keep(arena)
}

/// `CAST(time AS VARCHAR)`.
pub fn print_time(arena: &Arena, micros: i64) -> Result<&str, Full> {
    Ascii::time(micros).keep(arena)
}

/// `CAST(timestamp AS VARCHAR)`.
pub fn print_timestamp(arena: &Arena, micros: i64) -> Result<&str, Cause> {
    Ok(Ascii::timestamp(checked(micros)?, 6).keep(arena)?)
}

/// `CAST(timestamp_ns AS VARCHAR)`.
pub fn print_nanos(arena: &Arena, nanos: i64) -> Result<&str, Full> {
    Ascii::timestamp(nanos, 9).keep(arena)
}

/// `CAST(timestamptz AS VARCHAR)`.
pub fn print_zoned(arena: &Arena, clock: i64, offset: i64) -> Result<&str, Full> {
    let mut text = Ascii::timestamp(clock, 6);
    if is_finite(clock) {
        let minutes = i64::from((offset as i32).unsigned_abs() / 60);
        text.text(if offset < 0 { "-" } else { "+" }).number(minutes / 60, 2);
        if minutes % 60 != 0 {
            text.text(":").number(minutes % 60, 2);
        }
    }
    text.keep(arena)
}

/// `CAST(interval AS VARCHAR)`.
pub fn print_interval(arena: &Arena, interval: Interval) -> Result<&str, Full> {
    Ascii::interval(interval).keep(arena)
}
