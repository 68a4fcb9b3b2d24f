//! The formats of `strftime` and `strptime`.

use std::fmt;

use specgen_ir::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    Literal(char),
    /// A specifier's letter.
    Field(char),
    /// The same after `%-`, for a number without leading zeros.
    Unpadded(char),
}

/// The pieces of a format, with the specifiers that stand for several written out.
pub(super) fn parse(format: &str) -> Result<Vec<Piece>> {
    let (mut pieces, mut chars) = (Vec::new(), format.chars());
    let invalid = || Error::refused(format!("{format:?} is not a format of dates and times"));
    while let Some(next) = chars.next() {
        if next != '%' {
            pieces.push(Piece::Literal(next));
            continue;
        }
        match chars.next().ok_or_else(invalid)? {
            '%' => pieces.push(Piece::Literal('%')),
            'c' => pieces.extend(parse("%x %X")?),
            'x' => pieces.extend(parse("%Y-%m-%d")?),
            'X' | 'T' => pieces.extend(parse("%H:%M:%S")?),
            'h' => pieces.push(Piece::Field('b')),
            '-' => {
                let letter = chars.next().filter(|&letter| "dmyHIMSj".contains(letter));
                pieces.push(Piece::Unpadded(letter.ok_or_else(invalid)?));
            }
            letter if "aAwudbBmyYGHIpMSnfgzZjUWV".contains(letter) => {
                pieces.push(Piece::Field(letter));
            }
            _ => return Err(invalid()),
        }
    }
    Ok(pieces)
}

/// As the runtime reads it.
impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal('%') => f.write_str("%%"),
            Self::Literal(literal) => write!(f, "{literal}"),
            Self::Field(letter) => write!(f, "%{letter}"),
            Self::Unpadded(letter) => write!(f, "%-{letter}"),
        }
    }
}
