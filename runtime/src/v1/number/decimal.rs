//! Exact decimals.

use core::fmt::Write;

use super::print::Ascii;
use super::{
    Cause, DIVISION_BY_ZERO, Fault, Float, Integer, OUT_OF_RANGE, double_power_of_ten,
    huge_to_double, narrow, power_of_ten, round,
};

/// The integer that holds a DECIMAL.
pub trait Unscaled: Integer + Into<i128> {
    /// Rust's `as`.
    fn wrap(value: i128) -> Self;
}

impl Unscaled for i64 {
    #[inline]
    fn wrap(value: i128) -> Self {
        value as Self
    }
}

impl Unscaled for i128 {
    #[inline]
    fn wrap(value: i128) -> Self {
        value
    }
}

#[inline]
fn has_width<T: Unscaled>(value: T, width: u8) -> bool {
    let value: i128 = value.into();
    power_of_ten(width.into()).is_some_and(|limit| -limit < value && value < limit)
}

#[inline]
fn checked<T: Unscaled>(result: Option<T>, width: u8) -> Result<T, Cause> {
    const OVERFLOW: Cause = &Fault::out_of_range("overflow in DECIMAL arithmetic");
    result.filter(|&result| has_width(result, width)).ok_or(OVERFLOW)
}

/// `a + b`, in at most `width` digits.
#[inline]
pub fn add_decimal<T: Unscaled>(a: T, b: T, width: u8) -> Result<T, Cause> {
    checked(a.checked_add(b), width)
}

/// `a - b`, in at most `width` digits.
#[inline]
pub fn subtract_decimal<T: Unscaled>(a: T, b: T, width: u8) -> Result<T, Cause> {
    checked(a.checked_sub(b), width)
}

/// `a * b`, in at most `width` digits.
#[inline]
pub fn multiply_decimal<T: Unscaled>(a: T, b: T, width: u8) -> Result<T, Cause> {
    checked(a.checked_mul(b), width)
}

/// `decimal_division`: `a * 10^shift / b`, with halves to even.
pub fn divide_decimal(a: i128, b: i128, shift: i32) -> Result<i128, Cause> {
    if b == 0 {
        return Err(DIVISION_BY_ZERO);
    }
    let scaled = |value: i128, shift: i32| {
        let product = power_of_ten(shift.max(0) as u32).and_then(|unit| value.checked_mul(unit));
        product.ok_or(const { &Fault::out_of_range("overflow in DECIMAL division") })
    };
    let (a, b) = (scaled(a, shift)?, scaled(b, shift.saturating_neg())?);
    Ok(div_even(a.wrapping_mul(b.signum()), b.wrapping_abs()))
}

/// `value`, for a cast that leaves room for `width` digits.
#[inline]
pub fn fit_width<T: Unscaled>(value: T, width: u8) -> Result<T, Cause> {
    if has_width(value, width) { Ok(value) } else { Err(OUT_OF_RANGE) }
}

/// Divides by a positive `unit`. `step` adjusts the truncated quotient: it is given that quotient,
/// the remainder, and how the remainder's magnitude stands to half the unit.
#[inline]
fn divide<T: Unscaled>(value: T, unit: T, step: impl Fn(i128, i128, i128) -> i128) -> T {
    let (value, unit): (i128, i128) = (value.into(), unit.into());
    let unit = unit.max(1);
    // A 128-bit division is a slow call even when the unit is a constant.
    match (i64::try_from(value), i64::try_from(unit)) {
        (Ok(value), Ok(unit)) => {
            let (quotient, rest) = (value / unit, value % unit);
            let past_half = rest.abs() - (unit - rest.abs());
            T::wrap(i128::from(quotient) + step(quotient.into(), rest.into(), past_half.into()))
        }
        _ => {
            let (quotient, rest) = (value / unit, value % unit);
            T::wrap(quotient + step(quotient, rest, rest.abs() - (unit - rest.abs())))
        }
    }
}

/// `value / unit`, with halves away from zero.
#[inline]
pub fn div_round<T: Unscaled>(value: T, unit: T) -> T {
    if let (Ok(value), Ok(unit @ 2..)) = (i64::try_from(value.into()), i64::try_from(unit.into())) {
        let size = ((value.unsigned_abs() + unit as u64 / 2) / unit as u64) as i64;
        return T::wrap((if value < 0 { -size } else { size }).into());
    }
    divide(value, unit, |_, rest, past_half| if past_half >= 0 { rest.signum() } else { 0 })
}

/// `value / unit`, with halves to even.
#[inline]
pub fn div_even<T: Unscaled>(value: T, unit: T) -> T {
    divide(
        value,
        unit,
        |quotient, rest, past_half| {
            if past_half + (quotient & 1) > 0 { rest.signum() } else { 0 }
        },
    )
}

/// `value / unit`, rounded down.
#[inline]
pub fn div_floor<T: Unscaled>(value: T, unit: T) -> T {
    divide(value, unit, |_, rest, _| -i128::from(rest < 0))
}

/// `value / unit`, rounded up.
#[inline]
pub fn div_ceil<T: Unscaled>(value: T, unit: T) -> T {
    divide(value, unit, |_, rest, _| i128::from(rest > 0))
}

/// A cast from DECIMAL to FLOAT or DOUBLE.
#[inline]
pub fn decimal_to_float<F: Float>(value: i128, scale: u8) -> F {
    let exact = 1 << F::MANTISSA_DIGITS;
    if scale <= F::EXACT_POWERS && (-exact..=exact).contains(&value) {
        F::from_f64(value as i64 as f64) / F::from_f64(double_power_of_ten(scale.into()))
    } else {
        long_decimal_to_float(value, scale)
    }
}

fn long_decimal_to_float<F: Float>(value: i128, scale: u8) -> F {
    if scale == 0 {
        return F::from_f64(huge_to_double(value));
    }
    let mut text = Ascii::<48>::new();
    let _ = write!(text, "{value}e-{scale}");
    text.as_str().parse().unwrap_or(F::from_f64(f64::NAN))
}

/// A cast from DOUBLE to DECIMAL.
#[inline]
pub fn double_to_decimal<T: Unscaled>(value: f64, width: u8, scale: u8) -> Result<T, Cause> {
    let power = |exponent: u8| power_of_ten(exponent.into()).map_or(f64::NAN, |power| power as f64);
    let rounded = round(value * power(scale));
    if rounded.abs() < power(width) {
        narrow(if T::BITS == 64 { (rounded as i64).into() } else { rounded as i128 })
    } else {
        Err(OUT_OF_RANGE)
    }
}
