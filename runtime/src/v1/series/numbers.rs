//! The logarithm and the quantiles that the models need, without the platform's maths library.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2};

/// `x` as a number from 1 to 2, and a power of two. `x` is positive and normal.
#[inline(always)]
pub fn split(x: f64) -> (f64, f64) {
    const FRACTION: u64 = (1 << 52) - 1;
    let bits = x.to_bits();
    (
        f64::from_bits(bits & FRACTION | 1_f64.to_bits()),
        f64::from((bits >> 52 & 0x7ff) as i32 - 1023),
    )
}

/// To about 13 digits. Anything below the least normal number counts as that.
pub fn ln(x: f64) -> f64 {
    let (fraction, power) = split(x.max(f64::MIN_POSITIVE));
    let centred = fraction * FRAC_1_SQRT_2;
    let ratio = (centred - 1.0) / (centred + 1.0);
    let odd = [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0];
    2.0 * ratio * odd.iter().fold(0.0, |sum, odd| sum * (ratio * ratio) + 1.0 / odd)
        + (power + 0.5) * LN_2
}

/// To about 12 digits, and 0 far below zero.
pub fn exp(x: f64) -> f64 {
    let power = (x.clamp(-700.0, 700.0) / LN_2) as i32;
    let rest = x.clamp(-700.0, 700.0) - f64::from(power) * LN_2;
    let series = (1..14).rev().fold(1.0, |sum, term| 1.0 + sum * rest * (1.0 / f64::from(term)));
    if x < -700.0 { 0.0 } else { series * f64::from_bits(((power + 1023) as u64) << 52) }
}

/// The distance from its mean, in deviations, within which a normal value lies with this chance.
pub fn normal_width(level: f64) -> f64 {
    // The chance beyond `z` on both sides, over the density there.
    let density = |z: f64| FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * exp(-z * z / 2.0);
    let tails = |z: f64| match z < 3.0 {
        true => {
            1.0 / density(z)
                - z * (1..32).rev().fold(1.0, |sum, k| 1.0 + sum * (z * z / f64::from(2 * k + 1)))
        }
        false => 1.0 / (1..32).rev().fold(z, |rest, k| z + f64::from(k) / rest),
    };
    // Newton's method on the logarithm of the tails, which is concave, from above.
    let wanted = ln(1.0 - level);
    (0..5).fold((-2.0 * wanted).max(0.0).sqrt(), |z, _| {
        let ratio = tails(z);
        (z + (ln(ratio * density(z)) - wanted) * ratio).max(0.0)
    })
}

/// The same where the deviation was estimated with so many degrees of freedom, by Fisher's expansion.
pub fn student_width(z: f64, freedom: f64) -> f64 {
    let (square, per) = (z * z, 1.0 / freedom.max(1.0));
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
    ];
    z * (1.0 + per * (terms[0] + per * (terms[1] + per * terms[2])))
}

/// The mean of what is no gap, or 0.
pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .filter(|it| !it.is_nan())
        .fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// The line of least squares through what is no gap: its value at position 0, and its slope.
pub fn line(values: &[f64]) -> (f64, f64) {
    let points =
        || values.iter().enumerate().filter(|(_, y)| !y.is_nan()).map(|(at, &y)| (at as f64, y));
    let (x, y) = (mean(points().map(|it| it.0)), mean(points().map(|it| it.1)));
    let (both, own) = points().fold((0.0, 0.0), |(both, own), it| {
        (both + (it.0 - x) * (it.1 - y), own + (it.0 - x) * (it.0 - x))
    });
    let slope = if own > 0.0 { both / own } else { 0.0 };
    (y - slope * x, slope)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_platform_and_the_tables() {
        for x in [1e-300, 0.3, 1.0, 1.99, 7.0, 1e200] {
            assert!((ln(x) - x.ln()).abs() < 1e-12 && (exp(x.ln()) / x - 1.0).abs() < 1e-11, "{x}");
        }
        for (level, z) in
            [(1e-9, 0.0), (0.5, 0.674_489_750), (0.95, 1.959_963_985), (0.999_999, 4.891_638_476)]
        {
            assert!((normal_width(level) - z).abs() < 1e-8, "{level}");
        }
        assert!((student_width(normal_width(0.99), 10.0) - 3.169).abs() < 0.002);
    }
}
