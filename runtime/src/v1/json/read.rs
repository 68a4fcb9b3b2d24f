//! What one value is, as SQL's values.

use super::super::{Arena, Full, List, Str};
use super::Tape;
use super::node::{Kind, Node, escape};
use super::parse::plain_end;
use super::write::{Style, is_canonical, written};

/// The value's [`Kind`]. One that is missing counts as `null`.
#[inline]
pub fn kind(tape: Tape<'_>, at: i64) -> u8 {
    Node::new("", tape, at).map_or(Kind::Null, Node::kind) as u8
}

/// `json_type`.
#[inline]
pub fn type_name(tape: Tape<'_>, at: i64) -> Option<&'static str> {
    Node::new("", tape, at).map(|node| name(node.kind()))
}

pub(super) const fn name(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "NULL",
        Kind::Boolean => "BOOLEAN",
        Kind::Unsigned => "UBIGINT",
        Kind::Signed => "BIGINT",
        Kind::Real | Kind::Raw => "DOUBLE",
        Kind::Plain | Kind::Escaped => "VARCHAR",
        Kind::Array => "ARRAY",
        Kind::Object => "OBJECT",
    }
}

/// A number or a word as it was written.
#[inline]
pub fn bare<'a>(text: &'a str, tape: Tape<'_>, at: i64) -> &'a str {
    Node::new(text, tape, at).map_or("", Node::bare)
}

/// `->>`: a string's characters, nothing for `null`, and the JSON of anything else.
#[inline(always)]
pub fn text<'a>(
    arena: &'a Arena,
    text: &'a str,
    tape: Tape<'_>,
    at: i64,
) -> Result<Option<&'a str>, Full> {
    match Node::new(text, tape, at) {
        Some(node) if node.is(Kind::Plain) || node.is(Kind::Unsigned) => Ok(Some(node.bare())),
        Some(node) if !node.is(Kind::Null) => as_text(arena, node).map(Some),
        _ => Ok(None),
    }
}

pub(crate) fn as_text<'a>(arena: &'a Arena, node: Node<'a, '_>) -> Result<&'a str, Full> {
    if node.is(Kind::Plain) || is_canonical(node) {
        return Ok(node.bare());
    } else if !node.is(Kind::Escaped) {
        return written(arena, node, Style::Compact);
    }
    let (mut rest, mut out) = (node.bare(), arena.text(node.bare().len())?);
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(plain_end(rest.as_bytes(), 0));
        out.push_str(plain);
        let Some((c, length)) = escape(after.as_bytes()) else { break };
        out.push(c);
        rest = after.get(length..).unwrap_or_default();
    }
    out.finish()
}

/// `json_value`: the JSON of a value that is neither nested nor `null`.
#[inline]
pub fn scalar<'a>(
    arena: &'a Arena,
    text: &'a str,
    tape: Tape<'_>,
    at: i64,
) -> Result<Option<&'a str>, Full> {
    let node = Node::new(text, tape, at).filter(|node| !node.is_nested() && !node.is(Kind::Null));
    node.map(|node| written(arena, node, Style::Compact)).transpose()
}

/// `json_array_length`.
#[inline]
pub fn count(tape: Tape<'_>, at: i64) -> Option<u64> {
    Node::new("", tape, at).map(|node| node.elements().count() as u64)
}

/// `json_keys`.
pub fn keys<'a>(
    arena: &'a Arena,
    text: &'a str,
    tape: Tape<'_>,
    at: i64,
) -> Result<Option<List<'a, Str<'a>>>, Full> {
    let (Some(node), mut keys) = (Node::new(text, tape, at), arena.buffer()) else {
        return Ok(None);
    };
    node.members().try_for_each(|it| keys.try_push(Str::new(as_text(arena, it.key())?)))?;
    Ok(Some(List::new(keys.finish()?)))
}

/// The positions of an array's elements, or of an object's values. A key comes before its value.
pub fn children<'a>(arena: &'a Arena, tape: Tape<'_>, at: i64) -> Result<List<'a, i64>, Full> {
    let (node, mut all) = (Node::new("", tape, at), arena.buffer());
    node.into_iter().flat_map(Node::children).try_for_each(|it| all.try_push(it.at as i64))?;
    Ok(List::new(all.finish()?))
}

/// Whether a strict cast takes a string that the plain one does. `to` is the [`Kind`] of its type.
pub fn is_strict(text: &str, to: u8) -> bool {
    let is_space = |c| matches!(c, ' ' | '\t'..='\r');
    match text.trim_start_matches(is_space).as_bytes() {
        bytes if to == Kind::Boolean as u8 => {
            !matches!(bytes, [b'y' | b'Y' | b'n' | b'N' | b'0' | b'1'])
        }
        [b'+', ..] | [b'0', b'0'..=b'9', ..] => false,
        _ if to == Kind::Real as u8 => !text.ends_with(is_space) && !text.contains('_'),
        [b'0', b'x' | b'X' | b'b' | b'B', ..] => true,
        _ => !text.contains(['.', 'e', 'E', '_']),
    }
}
