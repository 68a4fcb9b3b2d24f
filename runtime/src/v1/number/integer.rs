//! Integers of every width.

use core::ops::{Shl, Shr};

use super::{Cause, DIVISION_BY_ZERO, Fault, OUT_OF_RANGE, div_even, div_round, power_of_ten};

/// One of Rust's fixed-width integers.
#[expect(missing_docs, reason = "the items are those of the integers themselves")]
pub trait Integer:
    Copy
    + Ord
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + TryFrom<i64>
    + TryFrom<i128>
    + TryFrom<u128>
    + TryInto<u32>
{
    const ZERO: Self;
    const MIN: Self;
    const BITS: u32;

    fn checked_add(self, other: Self) -> Option<Self>;
    fn checked_sub(self, other: Self) -> Option<Self>;
    fn checked_mul(self, other: Self) -> Option<Self>;
    fn checked_div(self, other: Self) -> Option<Self>;
    fn checked_rem(self, other: Self) -> Option<Self>;
    fn wrapping_sub(self, other: Self) -> Self;
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
}

macro_rules! integers {
    ($($ty:ty),+) => {
        $(impl Integer for $ty {
            const ZERO: Self = 0;
            const MIN: Self = <$ty>::MIN;
            const BITS: u32 = <$ty>::BITS;

            integers!(@binary checked_add checked_sub checked_mul checked_div checked_rem);
            integers!(@count count_ones leading_zeros);

            #[inline]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        })+
    };
    (@binary $($name:ident)+) => {
        $(#[inline]
        fn $name(self, other: Self) -> Option<Self> {
            self.$name(other)
        })+
    };
    (@count $($name:ident)+) => {
        $(#[inline]
        fn $name(self) -> u32 {
            self.$name()
        })+
    };
}

integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

const PRODUCT_OVERFLOW: Cause = &Fault::out_of_range("overflow in multiplication");

/// `a + b`.
#[inline]
pub fn add<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    a.checked_add(b).ok_or(const { &Fault::out_of_range("overflow in addition") })
}

/// `a - b`.
#[inline]
pub fn subtract<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    // DuckDB misses the overflow of a UHUGEINT if the upper half comes round to where it was.
    let missed = || {
        let wrapped = a.wrapping_sub(b);
        (T::BITS == 128 && T::MIN == T::ZERO && wrapped >> 64 == a >> 64).then_some(wrapped)
    };
    let difference = a.checked_sub(b).or_else(missed);
    difference.ok_or(const { &Fault::out_of_range("overflow in subtraction") })
}

/// `a * b`.
#[inline]
pub fn multiply<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    // DuckDB multiplies the magnitudes of HUGEINTs, so only a factor of one gives the least.
    let is_reached = |&product: &T| {
        T::BITS < 128 || T::MIN == T::ZERO || product != T::MIN || a == T::MIN || b == T::MIN
    };
    a.checked_mul(b).filter(is_reached).ok_or(PRODUCT_OVERFLOW)
}

#[inline]
fn division_fault<T: Integer>(divisor: T) -> Cause {
    const OVERFLOW: Cause = &Fault::out_of_range("overflow in division");
    if divisor == T::ZERO { DIVISION_BY_ZERO } else { OVERFLOW }
}

/// `a // b`, which truncates.
#[inline]
pub fn divide<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    a.checked_div(b).ok_or_else(|| division_fault(b))
}

/// `a % b`, which has the sign of `a`.
#[inline]
pub fn remainder<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    a.checked_rem(b).ok_or_else(|| division_fault(b))
}

/// `-value`.
#[inline]
pub fn negate<T: Integer>(value: T) -> Result<T, Cause> {
    T::ZERO.checked_sub(value).ok_or(const { &Fault::out_of_range("overflow in negation") })
}

/// `abs(value)`.
#[inline]
pub fn abs<T: Integer>(value: T) -> Result<T, Cause> {
    if value < T::ZERO { negate(value) } else { Ok(value) }
}

/// `value << by`, which may lose no bit and takes nothing negative.
#[inline]
pub fn shift_left<T: Integer>(value: T, by: T) -> Result<T, Cause> {
    if value < T::ZERO || by < T::ZERO {
        return Err(const { &Fault::out_of_range("a left shift takes no negative number") });
    }
    if value == T::ZERO {
        return Ok(value);
    }
    let room = value.leading_zeros() - u32::from(T::MIN < T::ZERO);
    match by.try_into() {
        Ok(by) if by <= room => Ok(value << by),
        _ => Err(const { &Fault::out_of_range("overflow in left shift") }),
    }
}

/// `value >> by`, which is 0 unless `by` is the position of a bit.
#[inline]
pub fn shift_right<T: Integer>(value: T, by: T) -> T {
    match by.try_into() {
        Ok(by) if by < T::BITS => value >> by,
        _ => T::ZERO,
    }
}

/// `bit_count(value)`. As in DuckDB, a count of 128 wraps.
#[inline]
pub fn bit_count<T: Integer>(value: T) -> i8 {
    value.count_ones() as i8
}

/// A cast to a narrower integer.
#[inline]
pub fn narrow<T: Integer>(value: i128) -> Result<T, Cause> {
    T::try_from(value).map_err(|_| OUT_OF_RANGE)
}

/// A cast from UHUGEINT to HUGEINT.
#[inline]
pub fn signed(value: u128) -> Result<i128, Cause> {
    i128::try_from(value).map_err(|_| OUT_OF_RANGE)
}

#[inline]
fn to_multiple<T: Integer + Into<i128>>(
    value: T,
    digits: i32,
    divide: impl Fn(i128, i128) -> i128,
) -> Result<T, Cause> {
    match power_of_ten(digits.unsigned_abs()) {
        _ if digits >= 0 => Ok(value),
        None => Ok(T::ZERO),
        Some(unit) => (divide(value.into(), unit).checked_mul(unit))
            .and_then(|rounded| T::try_from(rounded).ok())
            .ok_or(const { &Fault::out_of_range("overflow in rounding") }),
    }
}

/// `round(value, digits)`.
#[inline]
pub fn round_integer<T: Integer + Into<i128>>(value: T, digits: i32) -> Result<T, Cause> {
    to_multiple(value, digits, div_round)
}

/// `round_even(value, digits)`.
#[inline]
pub fn round_even_integer<T: Integer + Into<i128>>(value: T, digits: i32) -> Result<T, Cause> {
    to_multiple(value, digits, div_even)
}

/// `trunc(value, digits)`.
#[inline]
pub fn trunc_integer<T: Integer>(value: T, digits: i32) -> T {
    if digits >= 0 {
        return value;
    }
    // Below 128 bits, DuckDB has no power of ten past 10^18.
    let unit = power_of_ten(digits.unsigned_abs()).filter(|_| T::BITS == 128 || digits >= -18);
    let truncated = || value.checked_sub(value.checked_rem(T::try_from(unit?).ok()?)?);
    truncated().unwrap_or(T::ZERO)
}

/// `gcd(a, b)`.
#[inline]
pub fn gcd<T: Integer>(mut a: T, mut b: T) -> Result<T, Cause> {
    while b != T::ZERO {
        (a, b) = (b, a.checked_rem(b).unwrap_or(T::ZERO));
    }
    abs(a)
}

/// `lcm(a, b)`.
#[inline]
pub fn lcm<T: Integer>(a: T, b: T) -> Result<T, Cause> {
    if a == T::ZERO || b == T::ZERO {
        return Ok(T::ZERO);
    }
    abs(multiply(a, divide(b, gcd(a, b)?)?)?)
}

const NEGATIVE: Cause = &Fault::out_of_range("the function is undefined for a negative number");

/// `factorial(n)`.
pub fn factorial(n: i32) -> Result<i128, Cause> {
    if n < 0 { Err(NEGATIVE) } else { (2..=n.into()).try_fold(1, multiply) }
}

/// `binom(n, k)`: the number of ways to choose `k` of `n`.
pub fn binom(n: i32, k: i32) -> Result<i128, Cause> {
    let (n, k) = (i128::from(n), i128::from(k));
    if n < 0 || k < 0 {
        return Err(NEGATIVE);
    }
    // Each step at least doubles the count, so an overflow ends the loop early.
    let fewer = k.min(n - k);
    (1..=fewer).try_fold(i128::from(k <= n), |ways, step| {
        let common = gcd(ways, step)?;
        multiply(ways / common, (n - fewer + step) / (step / common))
    })
}
