//! A DECIMAL as a float, and as text.

use core::fmt;
use core::str::FromStr;

use crate::__v1::number::print::Ascii;
use crate::__v1::number::{decimal_to_float, fit_width, parse_decimal};
use crate::{Decimal, ParseError};

impl<const P: u8, const S: u8> Decimal<P, S> {
    /// The number as SQL casts it to `DOUBLE`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        if P <= 18 && S == 0 {
            self.unscaled() as i64 as f64
        } else {
            decimal_to_float(self.unscaled(), S)
        }
    }
}

/// Shows all `S` decimals, and at least one digit before them.
impl<const P: u8, const S: u8> fmt::Display for Decimal<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, unit) = (self.unscaled().unsigned_abs(), 10_u128.pow(S.into()));
        let mut text = Ascii::<48>::new();
        text.push_number(size / unit, 1);
        if S > 0 {
            text.push(b'.');
            text.push_number(size % unit, S.into());
        }
        f.pad_integral(self.unscaled() >= 0, "", text.as_str())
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
            .map(Self::from_raw)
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
