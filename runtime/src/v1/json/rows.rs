//! The rows of `json_each` and `json_tree`. A row is its value's position, which is also its `id`.

use core::fmt::Write;

use super::super::number::integer_text;
use super::super::{Arena, Full, Limit, List, Work};
use super::Tape;
use super::node::{Kind, Node};
use super::read::{as_text, children};

/// The rows for the value at a position.
pub fn visit<'a>(
    arena: &'a Arena,
    tape: Tape<'_>,
    at: i64,
    is_tree: bool,
) -> Result<List<'a, i64>, Full> {
    fn descend(
        node: Node<'_, '_>,
        add: &mut impl FnMut(i64) -> Result<(), Full>,
    ) -> Result<(), Full> {
        add(node.at as i64)?;
        node.children().try_for_each(|child| descend(child, add))
    }
    let Some(root) = Node::new("", tape, at).filter(|root| is_tree || !root.is_nested()) else {
        return children(arena, tape, at);
    };
    let mut rows = arena.buffer();
    descend(root, &mut |at| rows.try_push(at))?;
    Ok(List::new(rows.finish()?))
}

/// For each value: its parent's position in the high half, and its own among its siblings in the low.
pub fn places<'a>(arena: &'a Arena, tape: Tape<'_>) -> Result<List<'a, u64>, Full> {
    let places = arena.filled(tape.len(), 0)?;
    for parent in (0..tape.len()).filter_map(|at| Node::new("", tape, at as i64)) {
        for (child, index) in parent.children().zip(0..) {
            places
                .get_mut(child.at)
                .into_iter()
                .for_each(|it| *it = (parent.at as u64) << 32 | index);
        }
    }
    Ok(List::new(places))
}

/// The position of a value's parent, unless the value is the root of the rows.
#[inline]
pub fn parent_of(places: List<'_, u64>, root: i64, at: i64) -> Option<i64> {
    let parent = (places.get(at as usize)? >> 32) as i64;
    (root < at && parent < at).then_some(parent)
}

/// A value's key, or its index as text.
pub fn key_of<'a>(
    arena: &'a Arena,
    text: &'a str,
    tape: Tape<'_>,
    places: List<'_, u64>,
    root: i64,
    at: i64,
) -> Result<Option<&'a str>, Full> {
    let parent = parent_of(places, root, at).and_then(|parent| Node::new(text, tape, parent));
    let key = |parent: Node<'a, '_>| match parent.kind() {
        Kind::Object => as_text(arena, parent.moved(at as usize).key()),
        _ => integer_text(arena, places.get(at as usize).unwrap_or(0) as u32),
    };
    parent.map(key).transpose()
}

/// The path to a value, where `path` leads to the root.
pub fn full_key<'a>(
    work: Work<'a>,
    text: &str,
    tape: Tape<'_>,
    places: List<'_, u64>,
    root: i64,
    at: i64,
    path: &str,
) -> Result<&'a str, Limit> {
    let (mut chain, mut at, mut out) = (work.0.buffer(), at, work.0.text(path.len() + 16)?);
    while let Some(parent) = parent_of(places, root, at) {
        chain.try_push((parent, at))?;
        at = parent;
    }
    out.push_str(path);
    while let Some((parent, at)) = chain.pop() {
        let key = key_of(work.0, text, tape, places, root, at)?.unwrap_or_default();
        work.spend(16 + key.len(), 8)?;
        let is_word = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if super::kind(tape, parent) == Kind::Array as u8 {
            _ = write!(out, "[{key}]");
        } else if is_word && key.starts_with(|c: char| c.is_ascii_alphabetic()) {
            _ = write!(out, ".{key}");
        } else {
            out.push_str(".\"");
            for c in key.chars() {
                out.push_str(if matches!(c, '"' | '\\') { "\\" } else { "" });
                out.push(c);
            }
            out.push('"');
        }
    }
    Ok(out.finish()?)
}
