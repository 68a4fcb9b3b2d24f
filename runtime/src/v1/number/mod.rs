//! Arithmetic, rounding, and the casts of numbers.
//!
//! A DECIMAL is its unscaled integer: an `i64` up to 18 digits and an `i128` beyond.

mod decimal;
mod float;
mod integer;
mod parse;
pub(crate) mod print;
mod shortest;

pub use decimal::*;
pub use float::*;
pub use integer::*;
pub use parse::*;
pub use print::{bool_text, decimal_text, float_text, integer_text, unsigned_text};
pub(crate) use shortest::shortest_digits;

use super::{Cause, Fault};

const OUT_OF_RANGE: Cause = &Fault::conversion("the value is out of range for the type");
const DIVISION_BY_ZERO: Cause = &Fault::invalid_input("division by zero");

/// `10^exponent`, or `None` past an `i128`.
#[inline]
fn power_of_ten(exponent: u32) -> Option<i128> {
    const POWERS: [i128; 39] = {
        let (mut powers, mut at) = ([1; 39], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    POWERS.get(exponent as usize).copied()
}
