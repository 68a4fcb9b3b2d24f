use core::fmt;
use core::str::FromStr;

use crate::trap::Fault;
use crate::{Field, ParseError};

/// SQL's `UUID`.
///
/// It parses as DuckDB's does: 32 hexadecimal digits, with hyphens anywhere and optional braces.
///
/// ```
/// use specgen_runtime::Uuid;
///
/// let id: Uuid = "{000000000000000000000000000000FF}".parse()?;
/// assert_eq!(id.as_u128(), 255);
/// assert_eq!(id.to_string(), "00000000-0000-0000-0000-0000000000ff");
/// assert!("ff".parse::<Uuid>().is_err());
/// # Ok::<(), specgen_runtime::ParseError>(())
/// ```
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(u128);

impl Uuid {
    /// The UUID whose 32 hexadecimal digits spell `bits`.
    #[inline]
    pub const fn from_u128(bits: u128) -> Self {
        Self(bits)
    }

    /// The number that the 32 hexadecimal digits spell.
    #[inline]
    pub const fn as_u128(self) -> u128 {
        self.0
    }

    pub(crate) fn hyphenated(self) -> [u8; 36] {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
        let mut text = [b'-'; 36];
        for (at, byte) in PLACES.into_iter().zip(self.0.to_be_bytes()) {
            [text[at], text[at + 1]] =
                [byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)]);
        }
        text
    }
}

impl Field for Uuid {
    const PLACEHOLDER: Self = Self(0);
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(&self.hyphenated()).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Uuid {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        const INVALID: ParseError = ParseError(&Fault::conversion("the text is not a UUID"));
        let inner = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let (mut bits, mut count) = (0, 0_usize);
        for byte in inner.unwrap_or(text).bytes().filter(|&byte| byte != b'-') {
            bits = bits << 4 | u128::from(char::from(byte).to_digit(16).ok_or(INVALID)?);
            count += 1;
        }
        if count == 32 { Ok(Self(bits)) } else { Err(INVALID) }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Uuid {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Uuid {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
