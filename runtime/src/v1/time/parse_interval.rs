//! The cast from text to an interval.

use super::super::{Cause, Fault, Interval};
use super::interval::{self, OVERFLOW};
use super::scanner::Scanner;
use super::{DAY, HOUR, MILLISECOND, MINUTE, Part, SECOND, narrow};

const NOT_INTERVAL: Cause =
    &Fault::conversion("the text is not an interval, such as 1 day 02:30:00");
const TOO_MANY_DIGITS: Cause = &Fault::invalid_input("the number does not fit a BIGINT");

/// The field of an interval that a term adds to.
#[derive(Clone, Copy)]
enum Field {
    Months,
    Days,
    Micros,
}

struct Sum(Interval);

impl Sum {
    fn add(&mut self, field: Field, count: i64, unit: i64) -> Result<(), Cause> {
        let amount = count.checked_mul(unit).ok_or(OVERFLOW)?;
        let term = match field {
            Field::Months => Interval::new(narrow(amount)?, 0, 0),
            Field::Days => Interval::new(0, narrow(amount)?, 0),
            Field::Micros => Interval::new(0, 0, amount),
        };
        interval::add(self.0, term).map(|sum| self.0 = sum)
    }

    fn add_fraction(&mut self, field: Field, fraction: f64, unit: i64) -> Result<(), Cause> {
        let amount = if fraction.abs() > 1e-10 { (fraction * unit as f64).round() } else { 0.0 };
        self.add(field, amount as i64, 1)
    }

    /// A fraction goes to the same field, to the next, or to both that follow, by the unit.
    fn add_term(&mut self, part: Part, count: i64, fraction: f64) -> Result<(), Cause> {
        use Field::*;
        let (field, unit) = match part {
            Part::Millennium => (Months, 12_000),
            Part::Century => (Months, 1200),
            Part::Decade => (Months, 120),
            Part::Year => (Months, 12),
            Part::Quarter => (Months, 3),
            Part::Month => (Months, 1),
            Part::Week => (Days, 7),
            Part::Day => (Days, 1),
            Part::Hour => (Micros, HOUR),
            Part::Minute => (Micros, MINUTE),
            Part::Second => (Micros, SECOND),
            Part::Millisecond => (Micros, MILLISECOND),
            Part::Microsecond => (Micros, 1),
            _ => return Err(NOT_INTERVAL),
        };
        self.add(field, count, unit)?;
        let (whole_field, parts, last_field, last_unit) = match part {
            Part::Microsecond => return Ok(()),
            Part::Day => return self.add_fraction(Micros, fraction, DAY),
            Part::Quarter => (Months, 3.0, Days, 30),
            Part::Month => (Days, 30.0, Micros, DAY),
            Part::Week => (Days, 7.0, Micros, DAY),
            _ => return self.add_fraction(field, fraction, unit),
        };
        let wholes = (fraction * parts).trunc();
        self.add(whole_field, wholes as i64, 1)?;
        self.add_fraction(last_field, fraction.mul_add(parts, -wholes), last_unit)
    }
}

/// Skips the three kinds of white space that an interval may have, and says whether that was all.
fn skip_blanks(text: &mut Scanner<'_>) -> bool {
    text.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n'));
    text.is_done()
}

fn parsed<T: core::str::FromStr>(ascii: &[u8]) -> Option<T> {
    core::str::from_utf8(ascii).ok()?.parse().ok()
}

/// `CAST(text AS INTERVAL)`: counts with units, then perhaps a time or `ago`.
pub fn parse_interval(text: &str) -> Result<Interval, Cause> {
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let (mut text, mut sum, mut is_first) =
        (Scanner(text.as_bytes()), Sum(Interval::default()), true);
    text.eat(b'@');
    while !skip_blanks(&mut text) || is_first {
        if !is_first && text.eat_word("ago") {
            return if skip_blanks(&mut text) {
                interval::negate(sum.0)
            } else {
                Err(NOT_INTERVAL)
            };
        }
        let sign = if text.eat(b'-') { -1 } else { 1 };
        let mut start = text;
        let digits = Some(text.take_while(is_digit)).filter(|digits| !digits.is_empty());
        let digits = digits.ok_or(NOT_INTERVAL)?;
        if text.eat(b':') {
            let micros = start.clock().map(|(micros, _)| i128::from(sign) * micros);
            let micros = micros.and_then(|micros| i64::try_from(micros).ok());
            sum.add(Field::Micros, micros.ok_or(NOT_INTERVAL)?, 1)?;
            break;
        }
        let count = sign * parsed::<i64>(digits).ok_or(TOO_MANY_DIGITS)?;
        let (point, mut fraction) = (text.0, 0.0);
        if text.eat(b'.') {
            fraction = parsed(&point[..=text.take_while(is_digit).len()]).unwrap_or(0.0);
        }
        skip_blanks(&mut text);
        let unit = text.take_while(|byte| byte.is_ascii_alphabetic());
        let is_bare = is_first && unit.is_empty();
        let part = if is_bare { Part::Second } else { Part::named(unit).ok_or(NOT_INTERVAL)? };
        sum.add_term(part, count, sign as f64 * fraction)?;
        if is_bare && !text.is_done() {
            return Err(NOT_INTERVAL);
        }
        is_first = false;
    }
    Ok(sum.0)
}
