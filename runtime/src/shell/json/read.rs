//! From JSON to a row's values.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::__shell::rows::{Given, Place};
use crate::__v1::At;
use crate::__v1::host::Type;
use crate::__v1::host::convert::Misfit;
use crate::__v1::host::error::Error;
use crate::__v1::json::node::Node;
use crate::__v1::json::read::as_text;
use crate::__v1::json::{Kind, parse};
use crate::Arena;

type Json<'a> = Node<'a, 'a>;

pub(crate) fn document<'a>(text: &'a str, arena: &'a Arena) -> Result<Json<'a>, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let tape = parse(arena, text).at(&["", "reading the requests"])?;
    Node::new(text, tape, 0).ok_or_else(|| Error::bad_value("the text is not JSON"))
}

#[cold]
fn refuse(json: Json<'_>, misfit: Misfit) -> Error {
    misfit.error(match json.kind() {
        Kind::Null => "null",
        Kind::Boolean => "boolean",
        Kind::Unsigned | Kind::Signed | Kind::Real | Kind::Raw => "number",
        Kind::Plain | Kind::Escaped => "string",
        Kind::Array => "array",
        Kind::Object => "object",
    })
}

/// Gives whether there is a value.
pub(crate) fn value<'a>(
    json: Json<'a>,
    mut place: Place<'_, 'a>,
    arena: &'a Arena,
) -> Result<bool, Error> {
    let given = match (json.kind(), place.ty()) {
        (Kind::Null, _) => return Ok(false),
        (Kind::Boolean, _) => Given::Bool(json.bare() == "true"),
        (Kind::Unsigned | Kind::Signed | Kind::Real | Kind::Raw, _) => Given::Numeral(json.bare()),
        (Kind::Plain | Kind::Escaped, ty) => match (as_text(arena, json)?, ty) {
            (text @ ("NaN" | "Infinity" | "-Infinity"), Type::Float | Type::Double) => {
                Given::Numeral(text)
            }
            (text, Type::Blob) => Given::Blob(from_base64(text, arena)?),
            (text, _) => Given::Text(text),
        },
        (Kind::Object, Type::Struct(_)) => return record(json, place, arena).map(|()| true),
        (Kind::Object, Type::Map(entry)) if has_text_keys(entry) => {
            let entry = |member: Json<'a>, mut entry: Place<'_, 'a>| {
                entry.field(0, |key| value(member.key(), key, arena))?;
                entry.field(1, |place| value(member, place, arena)).map(|()| true)
            };
            return place.list(json.members(), arena, entry).map(|()| true);
        }
        (Kind::Array, Type::List(_) | Type::Array(..) | Type::Map(_)) => {
            let is_map = matches!(place.ty(), Type::Map(_));
            let element = |json, place: Place<'_, 'a>| match value(json, place, arena)? {
                false if is_map => Err(refuse(json, Misfit::Type)),
                is_valid => Ok(is_valid),
            };
            return place.list(json.elements(), arena, element).map(|()| true);
        }
        (Kind::Array, Type::Tuple(columns)) => {
            if json.elements().count() != columns.len() {
                return Err(Error::bad_value("the array has another length"));
            }
            for (at, json) in json.elements().enumerate() {
                place.field(at, |place| value(json, place, arena))?;
            }
            return Ok(true);
        }
        (Kind::Array | Kind::Object, _) => return Err(refuse(json, Misfit::Type)),
    };
    place.set(given).map(|()| true).map_err(|misfit| refuse(json, misfit))
}

/// Whether a map with such entries is an object, and not an array of pairs.
pub(super) fn has_text_keys(entry: &Type) -> bool {
    matches!(entry.fields()[0].ty, Type::Varchar | Type::Enum(_))
}

/// Fills a struct by its fields' names. Other keys are ignored.
pub(super) fn record<'a>(
    json: Json<'a>,
    mut place: Place<'_, 'a>,
    arena: &'a Arena,
) -> Result<(), Error> {
    if !json.is(Kind::Object) {
        return Err(refuse(json, Misfit::Type));
    }
    let columns = place.ty().fields();
    let (is_seen, mut next) = (arena.filled(columns.len(), false)?, 0);
    for member in json.members() {
        // Keys mostly come in the columns' order.
        let mut order = (next..columns.len()).chain(0..next);
        let Some(at) = order.find(|&at| member.key().spells(columns[at].name)) else { continue };
        next = at + 1;
        if core::mem::replace(&mut is_seen[at], true) {
            return Err(Error::bad_value("the object has it twice").within(&columns[at]));
        } else if columns[at].is_needed {
            place.field(at, |place| value(member, place, arena))?;
        }
    }
    match columns.iter().zip(is_seen).find(|(column, is_seen)| column.is_needed && !**is_seen) {
        Some((column, _)) => Err(Error::missing().within(column)),
        None => Ok(()),
    }
}

fn from_base64<'a>(text: &str, arena: &'a Arena) -> Result<&'a [u8], Error> {
    let room = arena.filled(base64::decoded_len_estimate(text.len()), 0)?;
    let len = STANDARD
        .decode_slice(text, room)
        .map_err(|_| Error::bad_value("the text is not base64"))?;
    Ok(&room[..len])
}
