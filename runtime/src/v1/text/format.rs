//! Numbers as text: the fields of `printf` and `format`, other bases, sizes and bars.
//!
//! A format string is taken apart at build time. These functions write a field's digits, without
//! its sign.

use core::fmt::Write;

use super::coding::DIGITS;
use super::edit::BYTE_STEPS;
use super::slice::{after, before, length, to_count};
use super::word::ascii;
use crate::__v1::{Arena, Cause, Fault, Full, Limit, TextBuffer, Work};

/// No `f64` has a digit other than zero this far from its point or its first digit.
const EXACT_DIGITS: usize = 1100;

fn push_repeated(out: &mut TextBuffer<'_>, c: char, count: usize) -> Result<(), Full> {
    out.reserve(count.saturating_mul(c.len_utf8()))?;
    match count {
        ..32 => (0..count).for_each(|_| out.push(c)),
        _ => out.push_repeated(c.encode_utf8(&mut [0; 4]), count),
    }
    Ok(())
}

/// A width or a precision that the request chose, once the steps to fill it are counted.
#[inline]
pub fn chosen_width(work: Work<'_>, width: i64) -> Result<i64, Limit> {
    work.make(to_count(width.saturating_abs()), BYTE_STEPS).map(|()| width)
}

/// `value` in a base from 2 to 36, in capitals, with zeros in front up to `least` digits.
#[inline]
pub fn digits(arena: &Arena, value: u64, base: u8, least: i64) -> Result<&str, Full> {
    let base = u64::from(base.clamp(2, 36));
    let count = value.checked_ilog(base).unwrap_or(0) as usize + 1;
    let out = arena.filled(count.max(to_count(least)), b'0')?;
    let mut rest = value;
    for digit in out.iter_mut().rev().take(count) {
        (*digit, rest) = (DIGITS[(rest % base) as usize], rest / base);
    }
    Ok(ascii(out))
}

/// [`digits`] for 128 bits.
pub fn wide_digits(arena: &Arena, value: u128, base: u8, least: i64) -> Result<&str, Full> {
    let base = base.clamp(2, 36);
    let Err(_) = u64::try_from(value) else { return digits(arena, value as u64, base, least) };
    let places = u64::MAX.ilog(base.into());
    let unit = u128::from(base).pow(places);
    let high = wide_digits(arena, value / unit, base, least.saturating_sub(places.into()))?;
    super::concat(arena, (high, digits(arena, (value % unit) as u64, base, places.into())?))
}

/// `to_base(value, base, least)`.
#[inline]
pub fn to_base(arena: &Arena, value: i64, base: i32, least: i32) -> Result<&str, Cause> {
    if value < 0 || !(2..=36).contains(&base) || !(0..=64).contains(&least) {
        return Err(&const { Fault::invalid_input("the number, base or length is out of range") });
    }
    Ok(digits(arena, value as u64, base as u8, least.into())?)
}

/// Whether the sign bit is set, as it is in `-0.0`.
#[inline]
pub fn is_negative(value: f64) -> bool {
    value.is_sign_negative()
}

/// The exact `value * 10^decimals` rounded half to even, where 128 bits can work it out.
#[inline]
fn scaled(value: f64, decimals: i64) -> Option<u64> {
    let bits = value.to_bits();
    let shift = 1075_u64.checked_sub(bits >> 52).filter(|shift| (1..128).contains(shift))?;
    let unit = 10_u64.checked_pow(decimals.try_into().ok()?)?;
    let product = u128::from(bits & ((1 << 52) - 1) | 1 << 52) * u128::from(unit);
    let below_half = (1 << (shift - 1)) - 1;
    ((product + below_half + (product >> shift & 1)) >> shift).try_into().ok()
}

/// `10^-count`, as 64 rounded bits and the power of two that they are divided by.
fn inverse_power(count: i64) -> (u64, i64) {
    let (mut bits, mut shift) = (1_u128 << 127, 63);
    for _ in 0..count / 4 {
        let spare = (bits / 10_000).leading_zeros();
        (bits, shift) = ((bits / 10_000) << spare, shift + i64::from(spare));
    }
    (((bits >> 63) as u64 & 1).wrapping_add((bits >> 64) as u64), shift)
}

/// The digits that DuckDB writes for some large values, where they are not the exact ones.
///
/// It multiplies by a rounded power of ten (Grisu's method), and starts again exactly if the error
/// is too large. That error is kept in 64 bits, so after 20 digits it wraps and may seem small.
fn inexact_digits(arena: &Arena, value: f64, decimals: i64) -> Result<Option<&str>, Full> {
    let exponent = (value.to_bits() >> 52) as i64 - 1086;
    let least_power = ((-61 - exponent) * 0x4d10_4d42 + 0xffff_ffff) >> 32;
    let power = 340 - (least_power + 347) / 8 * 8;
    let count = power + decimals;
    if !(4..=308).contains(&power) || count < 20 || decimals > 17 {
        return Ok(None);
    }
    let (factor, factor_shift) = inverse_power(power);
    let product = u128::from(value.to_bits() << 11 | 1 << 63) * u128::from(factor);
    let (product, shift) = (((product + (1 << 63)) >> 64) as u64, factor_shift - exponent - 64);
    let (one, error) = (1_u64 << shift.clamp(32, 60), 10_u64.wrapping_pow(count as u32));
    if error >= one / 2 {
        return Ok(None);
    }
    let whole = digits(arena, product / one, 10, 0)?;
    // The zero in front takes a carry.
    let out = arena.filled(1 + whole.len() + count as usize, b'0')?;
    let (front, fraction) = out.split_at_mut(1 + whole.len());
    front[1..].copy_from_slice(whole.as_bytes());
    let mut rest = product % one;
    for digit in fraction {
        (*digit, rest) = (b'0' + (rest * 10 / one) as u8, rest * 10 % one);
    }
    if rest + error > one / 2 {
        if rest < one / 2 + error {
            return Ok(None);
        }
        let last = out.iter().rposition(|&digit| digit != b'9').unwrap_or(0);
        out[last] += 1;
        out[last + 1..].fill(b'0');
    }
    Ok(Some(ascii(out).trim_start_matches('0')))
}

/// The digits with a point before the last `decimals`.
#[inline]
fn with_point<'a>(arena: &'a Arena, digits: &str, decimals: i64) -> Result<&'a str, Full> {
    let point = digits.len().saturating_sub(to_count(decimals));
    let mark = if decimals > 0 { "." } else { "" };
    super::concat(arena, (before(digits, point), mark, after(digits, point)))
}

/// `%f`.
#[inline]
pub fn fixed(arena: &Arena, value: f64, decimals: i64) -> Result<&str, Full> {
    if value > 1e7
        && let Some(digits) = inexact_digits(arena, value, decimals.clamp(0, 18))?
    {
        return with_point(arena, digits, decimals);
    }
    exact(arena, value, decimals)
}

#[inline]
fn exact(arena: &Arena, value: f64, decimals: i64) -> Result<&str, Full> {
    if let Some(scaled) = scaled(value, decimals) {
        return with_point(arena, digits(arena, scaled, 10, decimals + 1)?, decimals);
    }
    let (mut out, known) = (arena.text(32)?, to_count(decimals).min(EXACT_DIGITS));
    write!(out, "{value:.known$}").map_err(|_| Full)?;
    push_repeated(&mut out, '0', to_count(decimals) - known)?;
    out.finish()
}

/// The value rounded to one digit and `decimals`, and its exponent.
fn rounded(arena: &Arena, value: f64, decimals: i64) -> Result<(&str, i64), Full> {
    let (mut out, known) = (arena.text(32)?, to_count(decimals).min(EXACT_DIGITS));
    write!(out, "{value:.known$e}").map_err(|_| Full)?;
    let (mantissa, exponent) = out.finish()?.split_once('e').unwrap_or_default();
    Ok((mantissa, exponent.parse().unwrap_or(0)))
}

fn with_exponent<'a>(
    arena: &'a Arena,
    mantissa: &str,
    width: usize,
    exponent: i64,
) -> Result<&'a str, Full> {
    let mut out = arena.text(mantissa.len() + 5)?;
    out.push_str(mantissa);
    push_repeated(&mut out, '0', width.saturating_sub(mantissa.len()))?;
    write!(out, "e{exponent:+03}").map_err(|_| Full)?;
    out.finish()
}

/// `%e`.
pub fn scientific(arena: &Arena, value: f64, decimals: i64) -> Result<&str, Full> {
    let (mantissa, exponent) = rounded(arena, value, decimals)?;
    let width = if decimals > 0 { to_count(decimals).saturating_add(2) } else { 0 };
    with_exponent(arena, mantissa, width, exponent)
}

/// `%g`, or with `keeps_zeros`, `{:.N}`.
pub fn general(arena: &Arena, value: f64, precision: i64, keeps_zeros: bool) -> Result<&str, Full> {
    fn without_zeros(text: &str) -> &str {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
    }
    let decimals = precision.clamp(1, i32::MAX.into()) - 1;
    let (mantissa, exponent) = rounded(arena, value, decimals)?;
    match (keeps_zeros, (-4..=decimals).contains(&exponent)) {
        (true, false) => scientific(arena, value, decimals),
        (false, false) => with_exponent(arena, without_zeros(mantissa), 0, exponent),
        (true, true) if exponent == decimals => {
            super::concat(arena, (exact(arena, value, 0)?, ".0"))
        }
        (true, true) if exponent >= 0 => exact(arena, value, decimals - exponent),
        (_, true) => exact(arena, value, decimals - exponent).map(without_zeros),
    }
}

/// The leading digits in groups of three. Where a point parts them, a comma marks the decimals.
pub fn grouped<'a>(arena: &'a Arena, number: &str, separator: u8) -> Result<&'a str, Full> {
    let whole = number.bytes().take_while(u8::is_ascii_digit).count();
    let mut out = arena.text(number.len() + whole / 3)?;
    for (at, c) in before(number, whole).char_indices() {
        if at > 0 && (whole - at).is_multiple_of(3) {
            out.push(separator.into());
        }
        out.push(c);
    }
    let point = if separator == b'.' { ',' } else { '.' };
    after(number, whole).chars().for_each(|c| out.push(if c == '.' { point } else { c }));
    out.finish()
}

/// `text` filled to `width` characters. `halves` of the filling, from 0 to 2, go in front.
#[inline]
pub fn aligned<'a>(
    arena: &'a Arena,
    text: &'a str,
    width: i64,
    filler: u8,
    halves: u8,
) -> Result<&'a str, Full> {
    let missing = to_count(width.saturating_sub(length(text)));
    if missing == 0 {
        return Ok(text);
    }
    let front = [0, missing / 2, missing][usize::from(halves.min(2))];
    let mut out = arena.text(missing.saturating_add(text.len()))?;
    push_repeated(&mut out, filler.into(), front)?;
    out.push_str(text);
    push_repeated(&mut out, filler.into(), missing - front)?;
    out.finish()
}

/// `format_bytes(size)`, or with `is_decimal`, `formatReadableDecimalSize(size)`.
pub fn size(arena: &Arena, size: i64, is_decimal: bool) -> Result<&str, Full> {
    let (step, units) = match is_decimal {
        true => (1000_u64, ["kB", "MB", "GB", "TB", "PB"]),
        false => (1024, ["KiB", "MiB", "GiB", "TiB", "PiB"]),
    };
    let (mut out, bytes) = (arena.text(16)?, size.unsigned_abs());
    out.push_str(if size < 0 { "-" } else { "" });
    match bytes.checked_ilog(step).unwrap_or(0).min(5).checked_sub(1) {
        None => write!(out, "{bytes} {}", if bytes == 1 { "byte" } else { "bytes" }),
        Some(unit) => {
            let tenths = bytes / step.pow(unit) * 10 / step;
            write!(out, "{}.{} {}", tenths / 10, tenths % 10, units[unit as usize])
        }
    }
    .map_err(|_| Full)?;
    out.finish()
}

/// `parse_formatted_bytes(text)`. What follows the unit is ignored.
pub fn parse_size(text: &str) -> Result<u64, Cause> {
    const INVALID: Cause = &Fault::invalid_input("the text is not a size, such as `1.5 GB`");
    const UNITS: [(f64, &str); 9] = [
        (1.0, "b byte bytes"),
        (1e3, "k kb kilobyte kilobytes"),
        (1e6, "m mb megabyte megabytes"),
        (1e9, "g gb gigabyte gigabytes"),
        (1e12, "t tb terabyte terabytes"),
        (1024.0, "kib"),
        ((1 << 20) as f64, "mib"),
        ((1 << 30) as f64, "gib"),
        ((1_u64 << 40) as f64, "tib"),
    ];
    let is_space = |c: char| matches!(c, ' ' | '\t'..='\r');
    let text = text.trim_start_matches(is_space);
    let rest = text.trim_start_matches(|c| matches!(c, '0'..='9' | '.' | 'e' | 'E' | '-'));
    let number: f64 = before(text, text.len() - rest.len()).parse().map_err(|_| INVALID)?;
    let unit = rest.split(is_space).find(|word| !word.is_empty()).ok_or(INVALID)?;
    let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(unit));
    let bytes = number * UNITS.iter().find(|(_, names)| is_named(names)).ok_or(INVALID)?.0;
    (0.0..u64::MAX as f64).contains(&bytes).then_some(bytes as u64).ok_or(INVALID)
}

/// `bar(value, min, max, width)`.
pub fn bar(arena: &Arena, value: f64, min: f64, max: f64, width: f64) -> Result<&str, Cause> {
    let filled = match value {
        _ if value.is_nan() || min.is_nan() || max.is_nan() || value <= min => 0.0,
        _ if value >= max => width,
        _ => width * (value - min) / (max - min),
    };
    if !(1.0..=1000.0).contains(&width) || !filled.is_finite() {
        return Err(&const { Fault::out_of_range("the width must be from 1 to 1000") });
    }
    let eighths = (filled * 8.0) as usize;
    let mut out = arena.text(3 * width as usize + 3)?;
    push_repeated(&mut out, '█', eighths / 8)?;
    out.push_str(["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]);
    push_repeated(&mut out, ' ', (width as usize).saturating_sub(eighths.div_ceil(8)))?;
    Ok(out.finish()?)
}
