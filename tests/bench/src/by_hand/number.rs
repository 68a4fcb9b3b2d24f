//! Arithmetic where DuckDB and Rust differ.

use super::Error;

/// A DECIMAL, counted in units of 10^-`SCALE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal<const SCALE: i32>(pub i64);

impl<const SCALE: i32> Decimal<SCALE> {
    /// `CAST(x AS DOUBLE)`, for up to 15 digits.
    #[inline]
    pub fn double(self) -> f64 {
        self.0 as f64 / const { 10_i64.pow(SCALE as u32) as f64 }
    }
}

/// `round(n, -digits)`, where `unit` is 10^`digits`.
#[inline]
pub fn round_integer(n: i32, unit: i64) -> Result<i32, Error> {
    (div_round(n.into(), unit) * unit).try_into().map_err(|_| Error::Overflow)
}

/// `a * b + c` on INTEGERs.
#[inline]
pub fn mul_add(a: i32, b: i32, c: i32) -> Result<i32, Error> {
    let sum = a.checked_mul(b).and_then(|product| product.checked_add(c));
    sum.ok_or(Error::Overflow)
}

/// `n / divisor` for a positive divisor, with halves rounded away from zero.
#[inline]
pub fn div_round(n: i64, divisor: i64) -> i64 {
    let half = if n < 0 { -divisor / 2 } else { divisor / 2 };
    (n + half) / divisor
}

/// `round(x, digits)`, where `factor` is 10^`digits`.
#[inline]
pub fn round(x: f64, factor: f64) -> f64 {
    let rounded = (x * factor).round() / factor;
    if rounded.is_finite() { rounded } else { x }
}

/// `CAST(x AS INTEGER)`.
#[inline]
pub fn to_integer(x: f64) -> Result<i32, Error> {
    to_bigint(x)?.try_into().map_err(|_| Error::Cast)
}

/// `CAST(x AS BIGINT)`.
#[inline]
pub fn to_bigint(x: f64) -> Result<i64, Error> {
    const LIMIT: f64 = -(i64::MIN as f64);
    if (-LIMIT..LIMIT).contains(&x) { Ok(x.round_ties_even() as i64) } else { Err(Error::Cast) }
}

/// `a > b`, where NaN is greater than every number.
#[inline]
pub fn greater(a: f64, b: f64) -> bool {
    a > b || (a.is_nan() && !b.is_nan())
}

/// `a AND b`, where NULL is unknown.
#[inline]
pub fn and(a: Option<bool>, b: bool) -> Option<bool> {
    if b { a } else { Some(false) }
}
