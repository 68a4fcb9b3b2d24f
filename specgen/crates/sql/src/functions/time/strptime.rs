//! `strptime` and `try_strptime`.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Type, Unit};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Lane};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::anchor;
use specgen_runtime::TrapKind;

use super::format::{self, Piece};
use crate::functions::pattern::VARCHAR;
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

const TEXT: Pattern = VARCHAR.such_as(&["'2024-02-29'", "'3/12/69 1:05 pm'", "'2021 52 7 +0530'"]);
const FORMAT: Pattern = VARCHAR.constant(&["'%Y-%m-%d'", "'%d/%m/%y %I:%M %p'", "'%G %V %u %z'"]);
const FORMATS: Pattern = Pattern::new("VARCHAR[]", |ty| ty.element() == Some(&Type::Varchar))
    .constant(&["['%x', '%-d/%-m/%y %I:%M %p']"]);

pub(super) fn register(rules: &mut Rules) {
    for format in [FORMAT, FORMATS] {
        rules.rule("strptime", &[TEXT, format], |b, call| {
            let read = kernel!(time::strptime(&str, &str, u8, bool) -> Result<Option<i64>, Cause>);
            let found = first_match(b, call, read)?;
            let is_missing = b.not(found.valid);
            b.trap_if(is_missing, TrapKind::InvalidInput, "the text does not match the format");
            Ok(found.value.into())
        });
        rules.rule("try_strptime", &[TEXT, format], |b, call| {
            first_match(b, call, kernel!(time::try_strptime(&str, &str, u8, bool) -> Option<i64>))
        });
    }
}

fn first_match(b: &mut Builder, call: &Call<'_>, read: &'static Kernel) -> Result<Lane> {
    let given = b.value_of(call.args[1].value).cloned().ok_or_else(|| call.needs_constant(1))?;
    let formats = given.items().unwrap_or(std::slice::from_ref(&given));
    let mut found = b.null(call.result);
    for format in formats.iter().map(Value::as_text) {
        let pieces = format::parse(format.ok_or_else(|| Error::refused("a format is NULL"))?)?;
        let has = |letter| pieces.contains(&Piece::Field(letter));
        if has('Z') || (has('z') && given.items().is_some()) {
            return Err(Error::refused("`%Z`, and `%z` in a list of formats, are not supported")
                .help("read an offset with `%z` in a single format"));
        }
        let padded = pieces.iter().map(|&piece| match piece {
            Piece::Unpadded(letter) => Piece::Field(letter),
            other => other,
        });
        let format: String = padded.clone().map(|piece| piece.to_string()).collect();
        let in_nanos = *call.result == Type::Timestamp(Unit::Nano);
        let (format, anchor) = (b.literal(format.as_str()), b.literal(anchor_of(padded)));
        let args = [call.args[0].value, format, anchor, b.literal(in_nanos)];
        found = b.choose(found.valid, |_| Ok(found.value.into()), |b| Ok(b.call(read, &args)))?;
    }
    Ok(found)
}

/// Which fields give the day. A month or a day overrides the others, and some pairs conflict.
fn anchor_of(pieces: impl Iterator<Item = Piece>) -> u8 {
    let (mut leader, mut seen) = (None, Vec::new());
    for piece in pieces {
        let Piece::Field(letter) = piece else { continue };
        let is_repeat = seen.contains(&letter);
        seen.push(letter);
        leader = match (letter, leader) {
            ('d' | 'm', _) => Some('d'),
            ('y' | 'Y', None | Some('G' | 'V')) => Some('Y'),
            ('G' | 'V', None) | ('U' | 'W' | 'j', None | Some('Y')) => Some(letter),
            ('G' | 'V' | 'U' | 'W' | 'j', Some('d')) | ('G', Some('Y')) => leader,
            ('G' | 'V', Some('G' | 'V')) | ('u', _) if !is_repeat => leader,
            ('G' | 'V' | 'U' | 'W' | 'j' | 'u', _) => return anchor::CONFLICT,
            _ => leader,
        };
    }
    match leader {
        Some('G' | 'V') => anchor::ISO_WEEK,
        Some('U') => anchor::SUNDAY_WEEK,
        Some('W') => anchor::MONDAY_WEEK,
        Some('j') => anchor::DAY_OF_YEAR,
        _ => anchor::MONTH,
    }
}
