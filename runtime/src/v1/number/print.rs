//! Casts to text.

use core::fmt::{self, Write};

use super::Float;
use super::shortest::shortest;
use crate::__v1::text::word::keep_ascii;
use crate::__v1::{Arena, Full};

/// Short ASCII text on the stack. It drops what does not fit.
pub(crate) struct Ascii<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Ascii<N> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { bytes: [0; N], len: 0 }
    }

    #[inline]
    pub(crate) fn push(&mut self, byte: u8) {
        if let Some(slot) = self.bytes.get_mut(self.len) {
            *slot = byte;
            self.len += 1;
        }
    }

    #[inline]
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.push(byte));
    }

    /// Appends `value`, with zeros in front up to `least` digits.
    pub(crate) fn push_number(&mut self, value: u128, least: usize) {
        const GROUP: u64 = 100_000_000;
        let (rest, last) = match u64::try_from(value) {
            Ok(value) => ((value / GROUP).into(), value % GROUP),
            Err(_) => (value / u128::from(GROUP), (value % u128::from(GROUP)) as u64),
        };
        let (digits, mut start) = eight_digits(last as u32);
        if rest > 0 || least > 8 {
            self.push_number(rest, least.saturating_sub(8));
            start = 0;
        }
        self.extend(&digits[start.min(8 - least.min(8))..]);
    }

    #[inline]
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).unwrap_or_default()
    }

    #[inline]
    fn keep<'a>(&self, arena: &'a Arena) -> Result<&'a str, Full> {
        keep_ascii(arena, self.bytes, 0..self.len)
    }
}

impl<const N: usize> Write for Ascii<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.extend(text.as_bytes());
        Ok(())
    }
}

/// The digits of a number below 10^8, and where they start once leading zeros are dropped.
#[inline]
pub(crate) fn eight_digits(value: u32) -> ([u8; 8], usize) {
    // Each step splits every lane of the word in two, dividing by a multiply and a shift.
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let ones = tens | (twos - tens * 10) << 8;
    let start = (ones | 1 << 56).trailing_zeros() as usize / 8;
    ((ones | u64::from_le_bytes([b'0'; 8])).to_le_bytes(), start)
}

/// A cast from BOOLEAN to text.
#[inline]
pub fn bool_text(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

/// A cast from an integer to text.
#[inline]
pub fn integer_text<T: Into<i128>>(arena: &Arena, value: T) -> Result<&str, Full> {
    match value.into() {
        value @ 0..100_000_000 => {
            let (digits, start) = eight_digits(value as u32);
            keep_ascii(arena, digits, start..8)
        }
        value => decimal_text(arena, value, 38, 0),
    }
}

/// A cast from UHUGEINT to text.
pub fn unsigned_text(arena: &Arena, value: u128) -> Result<&str, Full> {
    let mut text = Ascii::<40>::new();
    text.push_number(value, 1);
    text.keep(arena)
}

/// A cast from DECIMAL to text. A type with no whole digits shows none: `.5`.
pub fn decimal_text(arena: &Arena, value: i128, width: u8, scale: u8) -> Result<&str, Full> {
    let (mut digits, mut text) = (Ascii::<40>::new(), Ascii::<48>::new());
    if value < 0 {
        text.push(b'-');
    }
    digits.push_number(value.unsigned_abs(), usize::from(scale.min(38)) + 1);
    let (whole, fraction) = digits.as_bytes().split_at(digits.len - usize::from(scale.min(38)));
    if width > scale {
        text.extend(whole);
    }
    if scale > 0 {
        text.push(b'.');
        text.extend(fraction);
    }
    text.keep(arena)
}

/// A cast from FLOAT or DOUBLE to text.
pub fn float_text<F: Float>(arena: &Arena, value: F) -> Result<&str, Full> {
    float(value).keep(arena)
}

/// The shortest text that reads back as `value`, in DuckDB's layout.
pub(crate) fn float<F: Float>(value: F) -> Ascii<32> {
    let (mut text, wide) = (Ascii::new(), value.into());
    if wide.is_sign_negative() {
        text.push(b'-');
    }
    if !wide.is_finite() {
        text.extend(if wide.is_nan() { b"nan" } else { b"inf" });
        return text;
    }
    let (digits, exponent) = shortest::<F>(wide.abs());
    let digits = digits.as_bytes();
    let digit = |at: i32| *usize::try_from(at).ok().and_then(|at| digits.get(at)).unwrap_or(&b'0');
    let is_plain = (-4..16).contains(&exponent);
    let point = if is_plain { exponent + 1 } else { 1 };
    let end = (digits.len() as i32).max(point + i32::from(is_plain));
    for at in (point - 1).min(0)..end {
        if at == point {
            text.push(b'.');
        }
        text.push(digit(at));
    }
    if !is_plain {
        text.extend(if exponent < 0 { b"e-" } else { b"e+" });
        text.push_number(exponent.unsigned_abs().into(), 2);
    }
    text
}
