use core::fmt;
use core::str::FromStr;

use crate::__v1::number::print::Ascii;
use crate::__v1::number::{decimal_to_float, fit_width, parse_decimal};
use crate::{Field, ParseError};

/// SQL's `DECIMAL(P, S)`: an integer of at most `P` digits, the last `S` of them after the point.
///
/// ```
/// use specgen_runtime::Decimal;
///
/// let price: Decimal<6, 2> = "12.345".parse()?;
/// assert_eq!(price.to_string(), "12.35");
/// assert_eq!((price.unscaled(), price.to_f64()), (1235, 12.35));
/// assert!("10000".parse::<Decimal<6, 2>>().is_err());
/// # Ok::<(), specgen_runtime::ParseError>(())
/// ```
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const P: u8, const S: u8>(i128);

impl<const P: u8, const S: u8> Decimal<P, S> {
    /// The number `unscaled / 10^S`, or `None` if it has more than `P` digits.
    #[inline]
    pub const fn from_unscaled(unscaled: i128) -> Option<Self> {
        const { assert!(1 <= P && P <= 38 && S <= P) };
        if unscaled.unsigned_abs() < 10_u128.pow(P as u32) { Some(Self(unscaled)) } else { None }
    }

    /// The number times `10^S`.
    #[inline]
    pub const fn unscaled(self) -> i128 {
        self.0
    }

    /// The number as SQL casts it to `DOUBLE`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        if P <= 18 && S == 0 { self.0 as i64 as f64 } else { decimal_to_float(self.0, S) }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn from_raw(unscaled: i128) -> Self {
        Self(unscaled)
    }
}

impl<const P: u8, const S: u8> Field for Decimal<P, S> {
    const PLACEHOLDER: Self = Self(0);
}

/// Shows all `S` decimals, and at least one digit before them.
impl<const P: u8, const S: u8> fmt::Display for Decimal<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, unit) = (self.0.unsigned_abs(), 10_u128.pow(S.into()));
        let mut text = Ascii::<48>::new();
        text.push_number(size / unit, 1);
        if S > 0 {
            text.push(b'.');
            text.push_number(size % unit, S.into());
        }
        f.pad_integral(self.0 >= 0, "", text.as_str())
    }
}

impl<const P: u8, const S: u8> fmt::Debug for Decimal<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads text as SQL's cast does: further decimals are rounded, with halves away from zero.
impl<const P: u8, const S: u8> FromStr for Decimal<P, S> {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse_decimal(text, P, S)
            .and_then(|value| fit_width(value, P))
            .map(Self)
            .map_err(ParseError)
    }
}

/// As text, since a float would lose digits.
#[cfg(feature = "serde")]
impl<const P: u8, const S: u8> serde::Serialize for Decimal<P, S> {
    fn serialize<W: serde::Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        serializer.collect_str(self)
    }
}

/// From text or, in a format such as JSON, from a number.
#[cfg(feature = "serde")]
impl<'de, const P: u8, const S: u8> serde::Deserialize<'de> for Decimal<P, S> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        use serde::de::{Error, Visitor};

        struct Reader<const P: u8, const S: u8>;

        impl<const P: u8, const S: u8> Visitor<'_> for Reader<P, S> {
            type Value = Decimal<P, S>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a DECIMAL({P},{S})")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
                self.visit_str(&number.to_string())
            }
        }

        if from.is_human_readable() {
            from.deserialize_any(Reader)
        } else {
            from.deserialize_str(Reader)
        }
    }
}
