//! Statistics from running sums. `count` is the number of values, and a `spread` is the sum of
//! squared deviations from the mean, or of the products of two variables' deviations.
//! A product is fused with a sum wherever DuckDB's library fuses it.

use crate::__v1::{Cause, Fault};

/// The joint spread of two variables, after a row with these deviations.
#[inline]
pub fn joint_spread(spread: f64, x_deviation: f64, y_deviation: f64) -> f64 {
    x_deviation.mul_add(y_deviation, spread)
}

/// `var_pop`, for at least one value.
#[inline]
pub fn var_pop(count: f64, spread: f64) -> f64 {
    if count > 1.0 { spread / count } else { 0.0 }
}

/// `var_samp` and `covar_samp`.
#[inline]
pub fn var_samp(count: f64, spread: f64) -> Option<f64> {
    (count > 1.0).then(|| spread / (count - 1.0))
}

/// `sem`.
#[inline]
pub fn sem(count: f64, spread: f64) -> f64 {
    (spread / count).sqrt() / count.sqrt()
}

fn ratio(dividend: f64, divisor: f64) -> f64 {
    if divisor == 0.0 { f64::NAN } else { dividend / divisor }
}

/// `corr`.
#[inline]
pub fn corr(count: f64, joint: f64, y_spread: f64, x_spread: f64) -> f64 {
    ratio(joint / count, var_pop(count, x_spread).sqrt() * var_pop(count, y_spread).sqrt())
}

/// `regr_slope`.
#[inline]
pub fn regr_slope(count: f64, joint: f64, x_spread: f64) -> f64 {
    ratio(joint / count, var_pop(count, x_spread))
}

/// `regr_intercept`.
#[inline]
pub fn regr_intercept(count: f64, slope: f64, y_sum: f64, x_sum: f64) -> Option<f64> {
    (!slope.is_nan()).then(|| (-slope).mul_add(x_sum / count, y_sum / count))
}

/// `regr_r2`.
#[inline]
pub fn regr_r2(count: f64, joint: f64, y_spread: f64, x_spread: f64) -> Option<f64> {
    let r =
        if var_pop(count, y_spread) == 0.0 { 1.0 } else { corr(count, joint, y_spread, x_spread) };
    (var_pop(count, x_spread) != 0.0).then_some(r * r)
}

fn finite(value: f64) -> Result<Option<f64>, Cause> {
    const NOT_FINITE: Cause = &Fault::out_of_range("the statistic is not finite");
    if value.is_finite() { Ok(Some(value)) } else { Err(NOT_FINITE) }
}

/// What the `count`th value, which is `deviation` from the mean so far, adds to the spread.
#[inline]
pub fn second_moment(count: f64, deviation: f64) -> f64 {
    deviation * (deviation / count) * (count - 1.0)
}

/// What it adds to the sum of cubed deviations.
#[inline]
pub fn third_moment(count: f64, deviation: f64, second: f64) -> f64 {
    let shift = deviation / count;
    (second_moment(count, deviation) * shift).mul_add(count - 2.0, -(3.0 * shift * second))
}

/// What it adds to the sum of the deviations' fourth powers.
#[inline]
pub fn fourth_moment(count: f64, deviation: f64, second: f64, third: f64) -> f64 {
    let shift = deviation / count;
    let (square, weight) = (shift * shift, count.mul_add(count, -3.0 * count) + 3.0);
    let even = (second_moment(count, deviation) * square).mul_add(weight, 6.0 * square * second);
    (-4.0 * shift).mul_add(third, even)
}

/// `skewness`, from the sums of the deviations' powers.
pub fn skewness(count: f64, second: f64, third: f64) -> Result<Option<f64>, Cause> {
    if count <= 2.0 || second <= 0.0 {
        return Ok(None);
    }
    let biased = count.sqrt() * (third / second) / second.sqrt();
    finite((count * (count - 1.0)).sqrt() / (count - 2.0) * biased)
}

/// `kurtosis` for a sample, and else `kurtosis_pop`.
pub fn kurtosis(
    count: f64,
    second: f64,
    fourth: f64,
    is_sample: bool,
) -> Result<Option<f64>, Cause> {
    if count <= if is_sample { 3.0 } else { 1.0 } || second <= 0.0 {
        return Ok(None);
    }
    let ratio = count * (fourth / second) / second;
    finite(if is_sample {
        let excess = (count + 1.0).mul_add(ratio, -3.0 * (count - 1.0));
        (count - 1.0) * excess / ((count - 2.0) * (count - 3.0))
    } else {
        ratio - 3.0
    })
}
