//! Statistics from running sums. `count` is the number of values, and a `spread` is the sum of
//! squared deviations from the mean, or of the products of two variables' deviations.

use crate::__v1::maths::pow;
use crate::__v1::{Cause, Fault};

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
    (!slope.is_nan()).then(|| y_sum / count - slope * (x_sum / count))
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

/// `skewness`, from the sums of the first three powers.
pub fn skewness(count: f64, sum: f64, squares: f64, cubes: f64) -> Result<Option<f64>, Cause> {
    let share = 1.0 / count;
    let spread = squares - sum * sum * share;
    let is_noise = squares.is_finite() && spread.abs() <= f64::EPSILON * squares.max(1.0);
    if count <= 2.0 || is_noise || share * spread <= 0.0 {
        return Ok(None);
    }
    let correction = (count * (count - 1.0)).sqrt() / (count - 2.0);
    let third = cubes - 3.0 * squares * sum * share + 2.0 * pow(sum, 3.0) * share * share;
    finite(correction * share * third / pow(share * spread, 3.0).sqrt())
}

/// `kurtosis` for a sample, and else `kurtosis_pop`, from the sums of the first four powers.
pub fn kurtosis(
    count: f64,
    sum: f64,
    squares: f64,
    cubes: f64,
    fourths: f64,
    is_sample: bool,
) -> Result<Option<f64>, Cause> {
    let share = 1.0 / count;
    let second = share * (squares - sum * sum * share);
    if count <= if is_sample { 3.0 } else { 1.0 } || second <= 0.0 {
        return Ok(None);
    }
    let fourth = share
        * (fourths - 4.0 * cubes * sum * share + 6.0 * squares * sum * sum * share * share
            - 3.0 * pow(sum, 4.0) * pow(share, 3.0));
    finite(if is_sample {
        let excess = (count + 1.0) * fourth / (second * second) - 3.0 * (count - 1.0);
        (count - 1.0) * excess / ((count - 2.0) * (count - 3.0))
    } else {
        fourth / (second * second) - 3.0
    })
}
