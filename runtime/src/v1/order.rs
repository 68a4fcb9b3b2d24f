//! DuckDB's order, in which NaN equals itself and is the greatest number.

use core::cmp::Ordering;

use super::{Bytes, Date, Decimal, Interval, List, Opt, Str, Time, Timestamp, Uuid};

/// A total order that agrees with DuckDB's `ORDER BY`, with NULL last.
pub trait SqlOrd {
    /// How `self` stands to `other`.
    fn sql_cmp(&self, other: &Self) -> Ordering;

    /// `self = other`.
    #[inline]
    fn sql_eq(&self, other: &Self) -> bool {
        self.sql_cmp(other).is_eq()
    }

    /// `self < other`.
    #[inline]
    fn sql_lt(&self, other: &Self) -> bool {
        self.sql_cmp(other).is_lt()
    }

    /// A number that is no greater for a smaller value, and whether only equal values have it.
    #[inline]
    fn sql_code(&self) -> (u64, bool) {
        (0, false)
    }
}

/// `a = b`.
#[inline]
pub fn eq<T: SqlOrd>(a: T, b: T) -> bool {
    a.sql_eq(&b)
}

/// `a <> b`.
#[inline]
pub fn ne<T: SqlOrd>(a: T, b: T) -> bool {
    !a.sql_eq(&b)
}

/// `a < b`.
#[inline]
pub fn lt<T: SqlOrd>(a: T, b: T) -> bool {
    a.sql_lt(&b)
}

/// `a <= b`.
#[inline]
pub fn le<T: SqlOrd>(a: T, b: T) -> bool {
    !b.sql_lt(&a)
}

/// `a > b`.
#[inline]
pub fn gt<T: SqlOrd>(a: T, b: T) -> bool {
    b.sql_lt(&a)
}

/// `a >= b`.
#[inline]
pub fn ge<T: SqlOrd>(a: T, b: T) -> bool {
    !a.sql_lt(&b)
}

#[inline(always)]
fn integer_code(value: i128) -> (u64, bool) {
    let near = value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    (near as u64 ^ 1 << 63, near != i64::MIN && near != i64::MAX)
}

/// The first seven bytes, and the length as far as it tells more.
#[inline(always)]
fn bytes_code(bytes: &[u8]) -> (u64, bool) {
    if let Some(&first) = bytes.first_chunk() {
        return (u64::from_be_bytes(first) & !0xff | 8, false);
    }
    let shifted = bytes.iter().enumerate().map(|(at, &byte)| u64::from(byte) << (56 - 8 * at));
    (shifted.fold(bytes.len() as u64, |code, byte| code | byte), true)
}

macro_rules! as_in_rust {
    ($value:ident => $code:expr; $([$($generics:tt)*] $ty:ty),+) => {
        $(impl<$($generics)*> SqlOrd for $ty {
            #[inline]
            fn sql_cmp(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }

            #[inline]
            fn sql_eq(&self, other: &Self) -> bool {
                self == other
            }

            #[inline]
            #[allow(clippy::useless_conversion, reason = "the widest type shares the others' code")]
            fn sql_code(&self) -> (u64, bool) {
                let $value = self;
                $code
            }
        })+
    };
}

as_in_rust!(it => (i64::from(*it) as u64 ^ 1 << 63, true); [] bool, [] i8, [] i16, [] i32, [] i64);
as_in_rust!(it => (u64::from(*it), true); [] u8, [] u16, [] u32, [] u64);
as_in_rust!(it => integer_code(*it); [] i128);
as_in_rust!(it => integer_code(it.unscaled()); [const P: u8, const S: u8] Decimal<P, S>);
as_in_rust!(it => it.days().sql_code(); [] Date);
as_in_rust!(it => it.micros().sql_code(); [] Time);
as_in_rust!(it => it.ticks().sql_code(); [const D: u8] Timestamp<D>);
as_in_rust!(it => bytes_code(it.as_bytes()); [] str, [] Bytes<'_>);
as_in_rust!(it => it.as_str().sql_code(); [] Str<'_>);
as_in_rust!(_it => (0, false); [] u128, [] Uuid);

macro_rules! floats {
    ($($ty:ty),+) => {
        $(impl SqlOrd for $ty {
            #[inline]
            fn sql_cmp(&self, other: &Self) -> Ordering {
                other.sql_lt(self).cmp(&self.sql_lt(other))
            }

            #[inline]
            fn sql_eq(&self, other: &Self) -> bool {
                (self == other) | (self.is_nan() & other.is_nan())
            }

            #[inline]
            fn sql_lt(&self, other: &Self) -> bool {
                // One comparison is left where either is a constant.
                !self.ge(other) & !self.is_nan()
            }

            #[inline]
            fn sql_code(&self) -> (u64, bool) {
                // The sum makes the two zeros one.
                let bits = (f64::from(*self) + 0.0).to_bits();
                let code = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
                (if self.is_nan() { u64::MAX - 1 } else { code }, true)
            }
        })+
    };
}

floats!(f32, f64);

/// An interval in the form that DuckDB compares: whole days carried out of the microseconds, and
/// months of 30 days out of the days.
#[inline]
pub const fn normalize(interval: Interval) -> (i64, i64, i64) {
    const DAY: i64 = 86_400_000_000;
    let days = interval.days as i64 + interval.micros.div_euclid(DAY);
    (
        interval.months as i64 + days.div_euclid(30),
        days.rem_euclid(30),
        interval.micros.rem_euclid(DAY),
    )
}

impl SqlOrd for Interval {
    #[inline]
    fn sql_cmp(&self, other: &Self) -> Ordering {
        normalize(*self).cmp(&normalize(*other))
    }
}

impl<T: SqlOrd + ?Sized> SqlOrd for &T {
    #[inline]
    fn sql_cmp(&self, other: &Self) -> Ordering {
        (**self).sql_cmp(other)
    }
}

impl<T: SqlOrd> SqlOrd for Option<T> {
    #[inline]
    fn sql_cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(a), Some(b)) => a.sql_cmp(b),
            _ => self.is_none().cmp(&other.is_none()),
        }
    }
}

impl<T: SqlOrd + Copy> SqlOrd for Opt<T> {
    #[inline]
    fn sql_cmp(&self, other: &Self) -> Ordering {
        self.get().sql_cmp(&other.get())
    }
}

fn sequences<T: SqlOrd>(
    a: impl ExactSizeIterator<Item = T>,
    b: impl ExactSizeIterator<Item = T>,
) -> Ordering {
    let lengths = a.len().cmp(&b.len());
    a.zip(b).map(|(a, b)| a.sql_cmp(&b)).find(|order| order.is_ne()).unwrap_or(lengths)
}

impl<T: SqlOrd> SqlOrd for [T] {
    fn sql_cmp(&self, other: &Self) -> Ordering {
        sequences(self.iter(), other.iter())
    }
}

impl<T: SqlOrd + Copy> SqlOrd for List<'_, T> {
    fn sql_cmp(&self, other: &Self) -> Ordering {
        sequences(self.iter(), other.iter())
    }
}
