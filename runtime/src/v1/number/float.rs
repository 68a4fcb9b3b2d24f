//! FLOAT and DOUBLE, as far as IEEE 754 fixes the result.

use core::hint::cold_path;
use core::ops::{Div, Rem};
use core::str::FromStr;

use super::{Cause, DIVISION_BY_ZERO, Integer, OUT_OF_RANGE, narrow};

/// `f32` or `f64`.
pub trait Float: Copy + Into<f64> + FromStr + Div<Output = Self> + Rem<Output = Self> {
    /// The bits of precision.
    const MANTISSA_DIGITS: u32;
    /// The exponent of the least unit in the last place.
    const LEAST_EXPONENT: i32;
    /// The greatest power of ten that is exact.
    const EXACT_POWERS: u8;

    /// Rust's `as`.
    fn from_f64(value: f64) -> Self;
    /// The next value above, or below.
    fn step(self, is_up: bool) -> Self;
}

macro_rules! floats {
    ($($ty:ty: $exact_powers:literal),+) => {
        $(impl Float for $ty {
            const MANTISSA_DIGITS: u32 = <$ty>::MANTISSA_DIGITS;
            const LEAST_EXPONENT: i32 = <$ty>::MIN_EXP - <$ty>::MANTISSA_DIGITS as i32;
            const EXACT_POWERS: u8 = $exact_powers;

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn step(self, is_up: bool) -> Self {
                if is_up { self.next_up() } else { self.next_down() }
            }
        })+
    };
}

floats!(f32: 10, f64: 22);

/// Whether the CPU rounds in one instruction. Elsewhere Rust's own rounding is a call.
const HAS_ROUNDING: bool = cfg!(any(target_feature = "sse4.1", not(target_arch = "x86_64")));

/// Adding this leaves a smaller number no bit for its fraction.
const NO_FRACTION: f64 = (1_u64 << 52) as f64;

/// The nearest whole number to one that is not negative, with halves to even.
#[inline]
fn nearest(magnitude: f64) -> f64 {
    if HAS_ROUNDING {
        magnitude.round_ties_even()
    } else if magnitude < NO_FRACTION {
        magnitude + NO_FRACTION - NO_FRACTION
    } else {
        magnitude
    }
}

#[inline]
fn round_even(value: f64) -> f64 {
    nearest(value.abs()).copysign(value)
}

#[inline]
fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

/// Below this, a half's last bit is clear.
const SMALL: f64 = (1_u64 << 51) as f64;

/// [`round`] of a magnitude below [`SMALL`]. Setting the last bit moves only a half across.
#[inline]
fn round_small(value: f64) -> f64 {
    (f64::from_bits(value.abs().to_bits() | 1) + NO_FRACTION - NO_FRACTION).copysign(value)
}

/// `round(value)`, with halves away from zero.
#[inline]
pub fn round<F: Float>(value: F) -> F {
    let value: f64 = value.into();
    if value.abs() < SMALL {
        return F::from_f64(round_small(value));
    }
    cold_path();
    let near = nearest(value.abs());
    F::from_f64((near + one_if(value.abs() - near == 0.5)).copysign(value))
}

/// `trunc(value)`.
#[inline]
pub fn trunc<F: Float>(value: F) -> F {
    let value: f64 = value.into();
    F::from_f64(floor(value.abs()).copysign(value))
}

/// `floor(value)`.
#[inline]
pub fn floor<F: Float>(value: F) -> F {
    let value: f64 = value.into();
    let near = round_even(value);
    F::from_f64(if HAS_ROUNDING { value.floor() } else { near - one_if(near > value) })
}

/// `ceil(value)`.
#[inline]
pub fn ceil<F: Float>(value: F) -> F {
    F::from_f64(-floor(-value.into()))
}

/// `even(value)`: the next even number away from zero.
#[inline]
pub fn even(value: f64) -> f64 {
    let whole = ceil(value.abs());
    (whole + one_if(floor(whole / 2.0) * 2.0 != whole)).copysign(value)
}

#[inline]
pub(super) fn double_power_of_ten(exponent: u32) -> f64 {
    const EXACT: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let inexact = || crate::__v1::maths::pow(10.0, exponent.into());
    EXACT.get(exponent as usize).copied().unwrap_or_else(inexact)
}

/// Applies `whole` at a decimal place. A result that is not finite gives way to the value.
#[inline]
fn at_digit<F: Float>(value: F, digits: i32, whole: impl Fn(f64) -> f64) -> F {
    let (wide, unit): (f64, f64) = (value.into(), double_power_of_ten(digits.unsigned_abs()));
    let result = if digits < 0 { whole(wide / unit) * unit } else { whole(wide * unit) / unit };
    if result.is_finite() { F::from_f64(result) } else { value }
}

#[inline]
fn round_at_digit<F: Float>(value: F, digits: i32, whole: impl Fn(f64) -> f64) -> F {
    if digits < -f64::MAX_10_EXP && is_finite(value) {
        F::from_f64(0.0)
    } else {
        at_digit(value, digits, whole)
    }
}

/// The NaN that stands for a missing feature. Rust does not promise the bits of its own.
pub const NAN: f64 = f64::from_bits(0x7ff8 << 48);

/// `round(value, digits)`.
#[inline(always)]
pub fn round_to<F: Float>(value: F, digits: i32) -> F {
    if let Ok(digits @ 0..=22) = u32::try_from(digits) {
        let unit = double_power_of_ten(digits);
        let scaled = value.into() * unit;
        if scaled.abs() < SMALL {
            return F::from_f64(round_small(scaled) / unit);
        }
        cold_path();
    }
    round_at_digit(value, digits, round)
}

/// `round_even(value, digits)`.
#[inline]
pub fn round_even_to<F: Float>(value: F, digits: i32) -> F {
    round_at_digit(value, digits, round_even)
}

/// `trunc(value, digits)`.
#[inline]
pub fn trunc_to<F: Float>(value: F, digits: i32) -> F {
    at_digit(value, digits, trunc)
}

/// `abs(value)`.
#[inline]
pub fn magnitude<F: Float>(value: F) -> F {
    F::from_f64(value.into().abs())
}

/// `sqrt(value)`, which is NaN below zero.
#[inline]
pub fn sqrt(value: f64) -> f64 {
    value.sqrt()
}

/// `a // b`, which on floats differs from `/` only in its error.
#[inline]
pub fn divide_float<F: Float>(a: F, b: F) -> Result<F, Cause> {
    if b.into() == 0.0 { Err(DIVISION_BY_ZERO) } else { Ok(a / b) }
}

/// `sign(value)`, which is 0 for NaN.
#[inline]
pub fn sign<F: Float>(value: F) -> i8 {
    i8::from(value.into() > 0.0) - i8::from(value.into() < 0.0)
}

/// `signbit(value)`.
#[inline]
pub fn sign_bit<F: Float>(value: F) -> bool {
    value.into().is_sign_negative()
}

/// `isnan(value)`.
#[inline]
pub fn is_nan<F: Float>(value: F) -> bool {
    value.into().is_nan()
}

/// `isinf(value)`.
#[inline]
pub fn is_infinite<F: Float>(value: F) -> bool {
    value.into().is_infinite()
}

/// `isfinite(value)`.
#[inline]
pub fn is_finite<F: Float>(value: F) -> bool {
    value.into().is_finite()
}

/// `nextafter(value, towards)`.
#[inline]
pub fn next_after<F: Float>(value: F, towards: F) -> F {
    match value.into().partial_cmp(&towards.into()) {
        None => F::from_f64(f64::NAN),
        Some(order) if order.is_eq() => towards,
        Some(order) => value.step(order.is_lt()),
    }
}

/// A cast from DOUBLE to an integer, with halves to even.
#[inline(always)]
pub fn to_integer<T: Integer>(value: f64) -> Result<T, Cause> {
    // Adding this leaves a small number, rounded, in the low bits.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    if value.abs() < SMALL {
        let whole = (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64;
        T::try_from(whole).map_err(|_| OUT_OF_RANGE)
    } else {
        large_to_integer(value)
    }
}

#[cold]
fn large_to_integer<T: Integer>(value: f64) -> Result<T, Cause> {
    let whole = round_even(value);
    if whole.abs() < i128::MAX as f64 {
        narrow(whole as i128)
    } else if (0.0..u128::MAX as f64).contains(&whole) {
        T::try_from(whole as u128).map_err(|_| OUT_OF_RANGE)
    } else {
        Err(OUT_OF_RANGE)
    }
}

/// A cast from DOUBLE to FLOAT.
#[inline]
pub fn to_float(value: f64) -> Result<f32, Cause> {
    let narrow = value as f32;
    if narrow.is_infinite() && value.is_finite() { Err(OUT_OF_RANGE) } else { Ok(narrow) }
}

const WORD: f64 = u64::MAX as f64;

/// A cast from HUGEINT to DOUBLE. DuckDB rounds each half, and then their sum.
#[inline]
pub fn huge_to_double(value: i128) -> f64 {
    match ((value >> 64) as i64, value as u64) {
        (-1, low) => -(!low as f64) - 1.0,
        (high, low) => low as f64 + high as f64 * WORD,
    }
}

/// A cast from UHUGEINT to DOUBLE.
#[inline]
pub fn unsigned_huge_to_double(value: u128) -> f64 {
    value as u64 as f64 + (value >> 64) as u64 as f64 * WORD
}

#[test]
fn halves_and_their_neighbours_round_as_the_library_does() {
    let wholes = (0..60).flat_map(|bits| [0, 1, 2].map(|less| ((1_i64 << bits) - less) as f64));
    for half in wholes.flat_map(|whole| [whole, whole + 0.25, whole + 0.5]) {
        for value in [half.next_down(), half, half.next_up()].into_iter().flat_map(|it| [it, -it]) {
            assert_eq!(round(value).to_bits(), value.round().to_bits(), "{value}");
        }
    }
}
