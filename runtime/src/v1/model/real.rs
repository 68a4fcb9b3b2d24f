//! The two precisions that models compute in.

use core::ops::{Add, Div, Mul, Neg, Sub};

use super::data::LINE;

/// `f32` or `f64`.
pub trait Real:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// The number at `index` among little-endian numbers.
    fn read(bytes: &[u8], index: usize) -> Self;
    /// The first numbers, as a line of little-endian ones.
    fn line(values: &[Self]) -> [u8; LINE];
    /// The nearest number.
    fn narrow(value: f64) -> Self;
    /// The same number.
    fn widen(self) -> f64;
    /// The platform's exponential, in this precision.
    fn exp(self) -> Self;
}

macro_rules! reals {
    ($($ty:ty),+) => {
        $(impl Real for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline(always)]
            fn read(bytes: &[u8], index: usize) -> Self {
                Self::from_le_bytes(bytes.as_chunks().0[index])
            }

            #[inline(always)]
            fn line(values: &[Self]) -> [u8; LINE] {
                let (mut line, values) = ([0; LINE], &values[..LINE / size_of::<Self>()]);
                for (bytes, value) in line.as_chunks_mut().0.iter_mut().zip(values) {
                    *bytes = value.to_le_bytes();
                }
                line
            }

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn exp(self) -> Self {
                self.exp()
            }
        })+
    };
}

reals!(f32, f64);
