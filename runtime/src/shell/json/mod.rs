//! Rows as JSON, for callers that would rather not mirror a struct, and for SQLite's lists.

pub(super) mod read;
pub(super) mod write;

use self::write::value;
use super::rows::{Cell, Place, Row};
use crate::__v1::Full;
use crate::__v1::host::error::Error;
use crate::__v1::json::Kind;
use crate::__v1::json::write::Writer;
use crate::Arena;

/// The rows of an array, or the one of an object, and whether it was an array.
pub fn requests<'a, R: Row<'a> + Default>(
    text: &'a str,
    arena: &'a Arena,
) -> Result<(&'a [R], bool), Error> {
    let root = read::document(text, arena)?;
    let is_array = root.is(Kind::Array);
    let objects = root.elements().chain((!is_array).then_some(root));
    let rows = arena.filled(objects.clone().count(), R::default())?;
    for (at, (row, object)) in rows.iter_mut().zip(objects).enumerate() {
        read::record(object, Place::of(row), arena).map_err(|error| error.at(at))?;
    }
    Ok((rows, is_array))
}

/// An array of the rows, or else the only one or `null`. A NUL follows the text.
pub fn answer<'t, 'a, R: Row<'a>>(
    rows: &[R],
    as_array: bool,
    arena: &'t Arena,
) -> Result<&'t str, Full> {
    let mut writer = Writer::new(arena, 256)?;
    match as_array {
        true => write::array(&mut writer, rows.iter().map(|row| Some(Cell::of(row))))?,
        false => value(&mut writer, rows.first().map(Cell::of))?,
    }
    writer.out.push('\0');
    writer.out.finish().map(|text| &text[..text.len() - 1])
}
