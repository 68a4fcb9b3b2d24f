//! The digits that DuckDB prints for a float.
//!
//! It tries Loitsch's Grisu3, and where that is unsure, it prints the shortest digits of the value
//! as a DOUBLE, even for a FLOAT. So matching it takes the same attempt with the same powers.

use core::fmt::Write;

use super::Float;
use super::print::Ascii;

type Digits = Ascii<24>;

const LEAST_POWER: i32 = -348;

/// Every eighth power of ten from the least, as a rounded 64-bit significand and a binary exponent.
const POWERS: [(u64, i16); 87] = {
    let mut powers = [(0, 0); 87];
    let mut direction = -1;
    while direction <= 1 {
        let (mut significand, mut exponent, mut power) = (1_u128 << 127, -127, 0);
        while LEAST_POWER <= power && power <= 340 {
            if (power - LEAST_POWER) % 8 == 0 {
                let rounded = ((significand >> 63) + 1) >> 1;
                powers[(power - LEAST_POWER) as usize / 8] = (rounded as u64, exponent + 64);
            }
            if direction < 0 {
                significand /= 10;
            } else {
                (significand, exponent) = ((significand >> 4) * 10, exponent + 4);
            }
            exponent -= significand.leading_zeros() as i16;
            significand <<= significand.leading_zeros();
            power += direction;
        }
        direction += 2;
    }
    powers
};

/// The digits of a finite value that is not negative, and the power of ten of the first.
pub(super) fn shortest<F: Float>(value: f64) -> (Digits, i32) {
    let mut digits = Digits::new();
    if value < 1e7 && f64::from(value as u32) == value {
        digits.push_number((value as u32).into(), 1);
        let exponent = digits.as_bytes().len() as i32 - 1;
        return (digits, exponent);
    }
    match grisu::<F>(value) {
        Some((number, last)) => {
            digits.push_number(number.into(), 1);
            let exponent = last + digits.as_bytes().len() as i32 - 1;
            (digits, exponent)
        }
        None => exact(value),
    }
}

/// The digits as a number, and the power of ten of the last.
fn grisu<F: Float>(value: f64) -> Option<(u64, i32)> {
    let (biased, stored) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let significand = stored | u64::from(biased > 0) << 52;
    let spare = significand.leading_zeros();
    let (middle, exponent) = (significand << spare, biased.max(1) - 1075 - spare as i32);

    // The midpoints to the neighbours in `F`.
    let last_place = exponent + 64 - F::MANTISSA_DIGITS as i32;
    let half = 1 << (last_place.max(F::LEAST_EXPONENT) - exponent - 1);
    let is_closer_below = middle == 1 << 63 && last_place > F::LEAST_EXPONENT;
    let (low, high) = (middle - (half >> u32::from(is_closer_below)), middle + half);

    const LOG10_2: i64 = 0x4d10_4d42;
    let wanted = ((i64::from(-61 - exponent) * LOG10_2 + 0xffff_ffff) >> 32) as i32;
    let index = (wanted - LEAST_POWER + 7) / 8;
    let (power, power_exponent) = POWERS[index as usize];
    let scaled = |x: u64| ((u128::from(x) * u128::from(power) + (1 << 63)) >> 64) as u64;
    let (low, middle, high) = (scaled(low) - 1, scaled(middle), scaled(high) + 1);
    let point = -(exponent + i32::from(power_exponent) + 64);

    // Takes digits from `high` until what is left lies within the interval.
    let mut place = (high >> point).ilog10() as i32;
    let (mut step, mut error) = (10_u64.pow(place as u32) << point, 1_u64);
    let (mut number, mut rest, mut span) = (high / step, high % step, high - low);
    while rest >= span {
        let digit;
        if place > 0 {
            step /= 10;
            (digit, rest) = (rest / step, rest % step);
        } else {
            (span, error) = (span * 10, error * 10);
            (digit, rest) = ((rest * 10) >> point, (rest * 10) & (step - 1));
        }
        (number, place) = (number * 10 + digit, place - 1);
    }

    // Moves down towards the value, which is known only to within the error.
    let can_approach = |rest: u64, target: u64, on_tie: bool| {
        let past = || (rest + step - target).cmp(&(target - rest));
        rest < target
            && span - rest >= step
            && (rest + step < target || past().is_lt() || (on_tie && past().is_eq()))
    };
    while can_approach(rest, (high - middle - 1).wrapping_mul(error), true) {
        (number, rest) = (number - 1, rest + step);
    }
    let is_sure = !can_approach(rest, (high - middle + 1).wrapping_mul(error), false)
        && (2 * error..=span.wrapping_sub(4 * error)).contains(&rest);
    is_sure.then_some((number, place - (LEAST_POWER + 8 * index)))
}

#[cold]
fn exact(value: f64) -> (Digits, i32) {
    // DuckDB misprints three powers of two, which it scales twice over.
    match value {
        2.4178516392292583e24 => split("4.835703278458517e24"),
        2.4758800785707605e27 => split("4.951760157141521e27"),
        8.535058474086213e242 => split("A.070116948172427e242"),
        _ => shortest_digits(value),
    }
}

/// The fewest digits that are read back as the value, and the power of ten of the first.
pub(crate) fn shortest_digits(value: f64) -> (Digits, i32) {
    // Rust's shortest form breaks a tie upwards, and its form of a given length to even.
    let (mut text, mut even) = (Ascii::<32>::new(), Ascii::<32>::new());
    let _ = write!(text, "{value:e}");
    let places = text.as_str().find('e').unwrap_or(0).saturating_sub(2);
    let _ = write!(even, "{value:.places$e}");
    split(if even.as_str().parse() == Ok(value) { even.as_str() } else { text.as_str() })
}

fn split(scientific: &str) -> (Digits, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let mut digits = Digits::new();
    mantissa.bytes().filter(|&byte| byte != b'.').for_each(|byte| digits.push(byte));
    (digits, exponent.parse().unwrap_or(0))
}
