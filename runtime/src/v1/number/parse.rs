//! Casts from text, with DuckDB's grammar and the limits of its accumulators.

use core::fmt::Write;

use super::print::Ascii;
use super::{Cause, Fault, Float, Integer, Unscaled, div_round, power_of_ten};

const NOT_A_NUMBER: Cause = &Fault::conversion("the text is not a number of the type");

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

/// Digits, with single underscores between them.
#[derive(Clone, Copy, Default)]
struct Digits<'a>(&'a str);

impl<'a> Digits<'a> {
    /// Takes as many as there are from the front of `text`.
    fn take(text: &mut &'a str, radix: u32) -> Self {
        let bytes = text.as_bytes();
        let is_digit = |at: usize| bytes.get(at).is_some_and(|&b| char::from(b).is_digit(radix));
        let mut end = 0;
        while is_digit(end) {
            end += 1 + usize::from(bytes.get(end + 1) == Some(&b'_') && is_digit(end + 2));
        }
        let (digits, rest) = text.split_at(end);
        *text = rest;
        Self(digits)
    }

    fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    fn iter(self) -> impl Iterator<Item = u128> + Clone {
        self.0.bytes().filter_map(|byte| char::from(byte).to_digit(16)).map(u128::from)
    }

    fn value(self, radix: u128) -> Option<u128> {
        self.iter().try_fold(0_u128, |value, digit| value.checked_mul(radix)?.checked_add(digit))
    }
}

fn take_sign(text: &mut &str) -> bool {
    let is_negative = text.starts_with('-');
    *text = text.strip_prefix(['-', '+']).unwrap_or(text);
    is_negative
}

/// A number in decimal notation.
struct Numeral<'a> {
    is_negative: bool,
    whole: Digits<'a>,
    fraction: Digits<'a>,
    exponent: Option<i64>,
}

impl<'a> Numeral<'a> {
    /// Takes one from the front of `text`.
    fn take(text: &mut &'a str) -> Option<Self> {
        let (is_negative, whole) = (take_sign(text), Digits::take(text, 10));
        let mut numeral = Self { is_negative, whole, fraction: Digits::default(), exponent: None };
        if let Some(rest) = text.strip_prefix('.') {
            *text = rest;
            numeral.fraction = Digits::take(text, 10);
        }
        if let Some(rest) = text.strip_prefix(['e', 'E']) {
            *text = rest;
            let (is_negative, digits) = (take_sign(text), Digits::take(text, 10));
            let size = digits.value(10).map_or(1 << 40, |size| size.min(1 << 40) as i64);
            numeral.exponent = Some(if is_negative { -size } else { size });
            if digits.is_empty() {
                return None;
            }
        }
        (!whole.is_empty() || !numeral.fraction.is_empty()).then_some(numeral)
    }

    /// All of `text`, for an integer or a DECIMAL. Their exponent is a SMALLINT, which may end
    /// in a point.
    fn exact(text: &'a str) -> Option<Self> {
        let mut rest = text.trim_matches(is_space);
        let numeral = Self::take(&mut rest)?;
        let is_whole = match numeral.exponent {
            None => rest.is_empty(),
            Some(exponent) => matches!(rest, "" | ".") && i16::try_from(exponent).is_ok(),
        };
        is_whole.then_some(numeral)
    }
}

/// `value * 10^exponent`, with halves up.
fn shifted(value: u128, exponent: i64) -> Option<u128> {
    let unit = |exponent: i64| 10_u128.checked_pow(exponent.unsigned_abs() as u32);
    match exponent {
        _ if value == 0 => Some(0),
        0.. => value.checked_mul(unit(exponent)?),
        _ => Some(unit(exponent).map_or(0, |unit| value / unit + (value % unit) / (unit / 2))),
    }
}

/// A cast from text to an integer. A fraction is rounded, with halves away from zero.
#[inline]
pub fn parse_integer<T: Integer>(text: &str) -> Result<T, Cause> {
    let plain = || {
        let digits = text.strip_prefix('-').unwrap_or(text);
        let value = plain_digits(digits.as_bytes())?;
        T::try_from(i128::from(if digits.len() < text.len() { -value } else { value })).ok()
    };
    plain().or_else(|| any_integer(text)).ok_or(NOT_A_NUMBER)
}

/// The value of 1 to 18 digits.
#[inline(always)]
fn plain_digits(digits: &[u8]) -> Option<i64> {
    let count = digits.len();
    if (1..=4).contains(&count) {
        // Four loads that overlap take any such length, so that no branch depends on it.
        let placed = |at: usize| u32::from(digits[at] ^ b'0') << (8 * (4 - count + at));
        let word = placed(0) | placed((count - 1) / 2) | placed(count / 2) | placed(count - 1);
        let pairs = (word.wrapping_mul(10).wrapping_add(word >> 8)) & 0x00ff_00ff;
        let are_digits = (word.wrapping_add(0x7676_7676) | word) & 0x8080_8080 == 0;
        return are_digits.then_some(i64::from((pairs & 0xff) * 100 + (pairs >> 16)));
    }
    (5..=18).contains(&count).then_some(digits)?.iter().try_fold(0_i64, |value, byte| {
        byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'))
    })
}

#[inline(never)]
fn any_integer<T: Integer>(text: &str) -> Option<T> {
    let text = text.trim_start_matches(is_space);
    for (marks, radix) in [(['x', 'X'], 16), (['b', 'B'], 2)] {
        if let Some(mut rest) = text.strip_prefix('0').and_then(|text| text.strip_prefix(marks)) {
            let digits = Digits::take(&mut rest, radix);
            let value =
                digits.value(radix.into()).filter(|_| !digits.is_empty() && rest.is_empty());
            return T::try_from(value?).ok();
        }
    }
    let numeral = Numeral::exact(text)?;
    let is_signed = T::MIN < T::ZERO;
    if numeral.is_negative && !is_signed {
        return text[1..].bytes().all(|byte| byte == b'0').then_some(T::ZERO);
    }
    let bits = if T::BITS < 64 { 63 } else { T::BITS - u32::from(is_signed) };
    let size = integer_size(&numeral, u128::MAX >> (128 - bits))?;
    match numeral.is_negative {
        true => T::try_from(0_i128.checked_sub_unsigned(size)?).ok(),
        false => T::try_from(size).ok(),
    }
}

/// The magnitude, if the whole part and the fraction each fit an accumulator that holds `most`.
fn integer_size(numeral: &Numeral<'_>, most: u128) -> Option<u128> {
    let room = most.saturating_add(numeral.is_negative.into());
    let whole = numeral.whole.value(10).filter(|&whole| whole <= room)?;
    let exponent = numeral.exponent.unwrap_or(0);
    let append = |value: u128, digit| value.checked_mul(10)?.checked_add(digit);
    let (mut fraction, mut places) = (0, 0);
    if most > u64::MAX.into() {
        // A long fraction is an error here. It is checked a word at a time, and a negative
        // exponent leaves the last word unchecked.
        let (mut word, mut total) = (0, Some(0));
        for digit in numeral.fraction.iter() {
            word = word * 10 + digit;
            if word > i64::MAX as u128 {
                (word, _) = (digit, total?);
            }
            total = total.and_then(|total| append(total, digit)).filter(|&total| total <= most);
            places += 1;
        }
        fraction = if exponent < 0 { 0 } else { total? };
    } else {
        for digit in numeral.fraction.iter() {
            if let Some(longer) = append(fraction, digit).filter(|&longer| longer <= most) {
                (fraction, places) = (longer, places + 1);
            }
        }
    }
    let carried = if exponent < 0 { 0 } else { shifted(fraction, exponent - places)? };
    shifted(whole, exponent)?.checked_add(carried)
}

/// A cast from text to DECIMAL.
pub fn parse_decimal<T: Unscaled>(text: &str, width: u8, scale: u8) -> Result<T, Cause> {
    let value = Numeral::exact(text).and_then(|numeral| {
        let size = decimal_size(&numeral, width.into(), scale.into())?;
        T::try_from(if numeral.is_negative { -size } else { size }).ok()
    });
    value.ok_or(NOT_A_NUMBER)
}

/// DuckDB reads as many digits as the integer behind the type holds, and applies the exponent to
/// those alone. So `'100e-2'` is no DECIMAL(2,1), and a positive exponent can pass the width.
fn decimal_size(numeral: &Numeral<'_>, width: i64, scale: i64) -> Option<i128> {
    let (capacity, most) = match width {
        ..=4 => (4, i16::MAX.into()),
        5..=9 => (9, i32::MAX.into()),
        10..=18 => (18, i64::MAX.into()),
        _ => (38, i128::MAX),
    };
    let unit = |exponent: i64| power_of_ten(u32::try_from(exponent).ok()?);
    let room = unit(width - scale)?;
    let whole = i128::try_from(numeral.whole.value(10)?).ok().filter(|&whole| whole < room)?;
    let digits = whole.checked_ilog10().map_or(0, |log| i64::from(log) + 1);
    let kept = numeral.fraction.iter().take((capacity - digits).max(0) as usize);
    let (read, places) =
        kept.fold((whole, 0), |(read, places), digit| (read * 10 + digit as i128, places + 1));
    let (excess, exponent) = ((places - scale).max(0), numeral.exponent.unwrap_or(0));
    let dropped = unit((excess - exponent.max(0)).max(0))?;
    let rounds_up = exponent == 0 && numeral.fraction.iter().nth(scale as usize) >= Some(5);
    let size = if exponent > 0 { div_round(read, dropped) } else { read / dropped };
    let size = (size + i128::from(rounds_up)).checked_mul(unit((scale - places).max(0))?)?;
    match exponent - excess {
        _ if size >= unit(width)? => None,
        _ if exponent < 0 => Some(shifted(size as u128, exponent)? as i128),
        zeros if zeros <= 0 || size == 0 => Some(size),
        zeros if digits + zeros > width - scale => None,
        zeros => size.checked_mul(unit(zeros)?).filter(|&size| size <= most),
    }
}

/// A cast from text to FLOAT or DOUBLE.
#[inline]
pub fn parse_float<F: Float>(text: &str) -> Result<F, Cause> {
    text.parse().ok().or_else(|| unusual_float(text)).ok_or(NOT_A_NUMBER)
}

/// What DuckDB reads and Rust does not: spaces, underscores, `+-1` and `nan(...)`.
#[cold]
fn unusual_float<F: Float>(text: &str) -> Option<F> {
    let text = text.trim_matches(is_space);
    let text = text.strip_prefix('+').unwrap_or(text);
    if text.starts_with('+') {
        return None;
    }
    if let Some((name, payload)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        let is_word = payload.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        return name.parse().ok().filter(|&value: &F| is_word && value.into().is_nan());
    }
    if !text.contains('_') {
        return text.parse().ok();
    }
    grouped_float(text)
}

/// A float with underscores, which DuckDB reads well only up to 19 digits. Past that it counts
/// some of them as places, and near a tie it stops at the first.
fn grouped_float<F: Float>(text: &str) -> Option<F> {
    let mut rest = text;
    let Numeral { is_negative, whole, fraction, exponent } = Numeral::take(&mut rest)?;
    // The fraction's first two blocks of eight digits cannot be followed by an underscore.
    if !rest.is_empty() || matches!(fraction.0.find('_'), Some(8 | 16)) {
        return None;
    }
    let (mut digits, mut shift, mut is_cut) = (0_u64, 0, false);
    let mut take = |part: Digits<'_>, is_whole: bool| {
        for byte in part.0.bytes() {
            match byte {
                b'_' => shift += i64::from(is_whole && is_cut),
                _ if digits >= 10_u64.pow(18) => {
                    (shift, is_cut) = (shift + i64::from(is_whole), true)
                }
                _ => {
                    (digits, shift) =
                        (digits * 10 + u64::from(byte - b'0'), shift - i64::from(!is_whole))
                }
            }
        }
    };
    take(whole, true);
    take(fraction, false);
    let zeros = text.bytes().skip(is_negative.into()).take_while(|byte| b"0.".contains(byte));
    let is_long =
        whole.0.len() + fraction.iter().count() > 19 + zeros.filter(|&b| b == b'0').count();
    let read = |digits: u64| {
        let (mut plain, sign) = (Ascii::<48>::new(), if is_negative { "-" } else { "" });
        write!(plain, "{sign}{digits}e{}", shift + exponent.unwrap_or(0)).ok()?;
        plain.as_str().parse::<F>().ok()
    };
    let value = read(digits)?;
    if is_long && digits >= 10_u64.pow(18) && read(digits + 1)?.into() != value.into() {
        return text.split('_').next()?.parse().ok();
    }
    Some(value)
}

/// A cast from text to BOOLEAN.
#[inline]
pub fn parse_bool(text: &str) -> Result<bool, Cause> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(["true", "t", "yes", "y", "1"]) {
        Ok(true)
    } else if is_any(["false", "f", "no", "n", "0"]) {
        Ok(false)
    } else {
        Err(const { &Fault::conversion("the text is not a BOOLEAN") })
    }
}
