//! DuckDB's order, in which NaN equals itself and is the greatest number.

use core::cmp::Ordering;

use super::{Arena, Bytes, Date, Decimal, Full, Interval, List, Opt, Str, Time, Timestamp, Uuid};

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

/// The list of 0 up to `count`.
pub fn positions(arena: &Arena, count: i64) -> Result<List<'_, i64>, Full> {
    let positions = arena.filled(usize::try_from(count).unwrap_or(0), 0)?;
    positions.iter_mut().zip(0..).for_each(|(slot, position)| *slot = position);
    Ok(List::from(&*positions))
}

/// `positions` in the order of the keys that they point at. Ties keep their order.
pub fn sort<'a, T: SqlOrd + Copy>(
    arena: &'a Arena,
    keys: List<'_, T>,
    positions: List<'_, i64>,
    is_descending: bool,
    nulls_first: bool,
) -> Result<List<'a, i64>, Full> {
    let position = |rank: i64| positions.get(rank as usize).unwrap_or(0);
    let key = |rank: i64| keys.get(position(rank) as usize);
    let ranks = arena.filled(positions.len(), 0)?;
    ranks.iter_mut().zip(0..).for_each(|(slot, rank)| *slot = rank);
    // The stable sort of the standard library allocates.
    ranks.sort_unstable_by(|&a, &b| {
        let order = match (key(a), key(b)) {
            (Some(x), Some(y)) if is_descending => y.sql_cmp(&x),
            (Some(x), Some(y)) => x.sql_cmp(&y),
            (x, y) if nulls_first => x.is_some().cmp(&y.is_some()),
            (x, y) => x.is_none().cmp(&y.is_none()),
        };
        order.then(a.cmp(&b))
    });
    ranks.iter_mut().for_each(|rank| *rank = position(*rank));
    Ok(List::from(&*ranks))
}

macro_rules! as_in_rust {
    ($([$($generics:tt)*] $ty:ty),+) => {
        $(impl<$($generics)*> SqlOrd for $ty {
            #[inline]
            fn sql_cmp(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }

            #[inline]
            fn sql_eq(&self, other: &Self) -> bool {
                self == other
            }
        })+
    };
}

as_in_rust!([] bool, [] i8, [] i16, [] i32, [] i64, [] i128, [] u8, [] u16, [] u32, [] u64);
as_in_rust!([] u128, [] str, [] Str<'_>, [] Bytes<'_>, [] Date, [] Time, [] Uuid);
as_in_rust!([const P: u8, const S: u8] Decimal<P, S>, [const D: u8] Timestamp<D>);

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
