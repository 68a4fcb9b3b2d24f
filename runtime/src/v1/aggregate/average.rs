//! Means, and values between two others, with the products that DuckDB's library fuses.

use crate::__v1::number::{huge_to_double, round};
use crate::Interval;

const DAY: i64 = 86_400_000_000;
const DAYS_IN_MONTH: i64 = 30;

/// A positive number with the 64-bit significand of x86's `long double`.
#[derive(Clone, Copy)]
struct Extended {
    significand: u128,
    exponent: i32,
}

impl Extended {
    /// `value * 2^exponent` in `bits` bits, with halves to even. `value` is not zero.
    fn rounded(value: u128, exponent: i32, bits: u32) -> Self {
        let spare = value.leading_zeros();
        let (kept, rest) = (value << spare >> (128 - bits), value << spare << bits);
        let significand = kept + u128::from(rest | (kept & 1) > 1 << 127);
        let carry = (significand >> bits) as i32;
        let exponent = exponent + 128 - (bits + spare) as i32 + carry;
        Self { significand: significand >> carry, exponent }
    }
}

/// The mean of integers or unscaled decimals, where `unit` is what one is scaled to. DuckDB
/// divides in `long double`, so the result is rounded twice.
#[inline]
pub fn mean(sum: i128, count: i64, unit: f64) -> f64 {
    let divisor = count as f64 * unit;
    // A quotient by a small divisor is never near enough to a tie for that to show.
    if sum == 0 || (sum.unsigned_abs() < 1 << 53 && divisor < 1024.0) {
        sum as i64 as f64 / divisor
    } else {
        extended_mean(sum.unsigned_abs(), count.max(1) as u128, unit).copysign(sum.signum() as f64)
    }
}

fn extended_mean(sum: u128, count: u128, unit: f64) -> f64 {
    let unit_significand = u128::from(unit.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let unit_exponent = (unit.to_bits() >> 52) as i32 - 1075;
    let divisor = Extended::rounded(count * unit_significand, unit_exponent, 64);
    let sum = Extended::rounded(sum, 0, 64);
    let (dividend, by) = (sum.significand << 64, divisor.significand);
    // Two more bits, the second of which says whether any remainder is left.
    let twice = dividend % by * 2;
    let quotient = (dividend / by) << 2 | (twice / by) << 1 | u128::from(twice % by != 0);
    let quotient = Extended::rounded(quotient, sum.exponent - divisor.exponent - 66, 64);
    quotient.significand as f64 * 2_f64.powi(quotient.exponent)
}

/// The mean of times or timestamps.
#[inline]
pub fn mean_ticks(sum: i128, count: i64) -> i64 {
    let count = i128::from(count.max(1));
    (sum / count + i128::from(sum % count > count / 2)) as i64
}

/// The mean of intervals. What is left of each part is carried into the next.
#[inline]
pub fn mean_interval(sum: Interval, count: i64) -> Interval {
    let (count, months, days) = (count.max(1), i64::from(sum.months), i64::from(sum.days));
    let spare_days = months % count * DAYS_IN_MONTH;
    let spare_micros = i128::from(days % count + spare_days % count) * i128::from(DAY);
    let spare_micros = (spare_micros / i128::from(count)) as i64;
    Interval {
        months: (months / count) as i32,
        days: (days / count + spare_days / count) as i32,
        micros: (sum.micros / count + sum.micros % count).wrapping_add(spare_micros),
    }
}

/// The DOUBLE that lies `share` of the way from `low` to `high`.
#[inline]
pub fn between(low: f64, high: f64, share: f64) -> f64 {
    low.mul_add(1.0 - share, high * share)
}

pub(crate) fn from_low(low: f64, high: f64, share: f64) -> f64 {
    (high - low).mul_add(share, low)
}

/// [`between`] for FLOAT.
#[inline]
pub fn between_floats(low: f32, high: f32, share: f64) -> f32 {
    from_low(low.into(), high.into(), share) as f32
}

/// [`between`] for a DECIMAL of up to 18 digits.
#[inline]
pub fn between_decimals(low: i64, high: i64, share: f64) -> i64 {
    from_low(low as f64, high as f64, share) as i64
}

/// [`between`] for a wider DECIMAL.
pub fn between_wide_decimals(low: i128, high: i128, share: f64) -> i128 {
    match high.checked_sub(low) {
        Some(gap) => low.wrapping_add((huge_to_double(gap) * share) as i128),
        None => between(huge_to_double(low), huge_to_double(high), share) as i128,
    }
}

/// [`between`] for times and timestamps.
#[inline]
pub fn between_ticks(low: i64, high: i64, share: f64) -> i64 {
    round(between(low as f64, high as f64, share)) as i64
}

/// [`between`] for intervals, with months of 30 days.
pub fn between_intervals(low: Interval, high: Interval, share: f64) -> Interval {
    let [low, high] = [low, high].map(|Interval { months, days, micros }| {
        (i64::from(months) * DAYS_IN_MONTH + i64::from(days)).wrapping_mul(DAY).wrapping_add(micros)
    });
    span(low.wrapping_add(round(high.wrapping_sub(low) as f64 * share) as i64))
}

/// Microseconds as whole days and the rest.
#[inline]
pub fn span(micros: i64) -> Interval {
    Interval { months: 0, days: (micros / DAY) as i32, micros: micros % DAY }
}
