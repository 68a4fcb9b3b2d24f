//! Applies patches, and finds them.

use super::super::{Limit, Work};
use super::Tape;
use super::compare::equals;
use super::node::{Kind, Node};
use super::write::Writer;

/// `json_merge_patch`, or with `is_deep`, `json_deep_merge`, to which a `null` means no change.
pub fn merge<'a>(
    work: Work<'a>,
    text: &str,
    tape: Tape<'_>,
    patch_text: &str,
    patch_tape: Tape<'_>,
    is_deep: bool,
) -> Result<&'a str, Limit> {
    let mut writer = Writer::new(work.0, text.len() + patch_text.len())?;
    match (Node::new(text, tape, 0), Node::new(patch_text, patch_tape, 0)) {
        (Some(old), Some(patch)) if old.is(Kind::Object) && patch.is(Kind::Object) => {
            patched(&mut writer, Some(old), patch, is_deep)?;
        }
        (Some(old), Some(patch)) if is_deep && patch.is(Kind::Null) => writer.value(old)?,
        (_, patch) => patch.map_or(Ok(()), |patch| writer.value(patch))?,
    }
    Ok(writer.out.finish()?)
}

/// The search for a member's key in another object.
fn counterpart<'n, 't>(
    writer: &Writer<'_>,
    within: Node<'n, 't>,
    member: Node<'_, '_>,
) -> Result<Option<Node<'n, 't>>, Limit> {
    Work(writer.arena).spend(within.size(), 2).map(|()| within.counterpart(member))
}

fn patched(
    writer: &mut Writer<'_>,
    old: Option<Node<'_, '_>>,
    patch: Node<'_, '_>,
    is_deep: bool,
) -> Result<(), Limit> {
    let old = old.filter(|old| old.is(Kind::Object));
    if !patch.is(Kind::Object) || (is_deep && old.is_none()) {
        return Ok(writer.value(patch)?);
    }
    writer.out.push('{');
    for member in old.into_iter().flat_map(Node::members) {
        if counterpart(writer, patch, member)?.is_none_or(|new| is_deep && new.is(Kind::Null)) {
            Work(writer.arena).spend(member.size() + member.bare().len(), 8)?;
            writer.member(member)?;
        }
    }
    for new in patch.members().filter(|new| !new.is(Kind::Null)) {
        let old = old.map_or(Ok(None), |old| counterpart(writer, old, new))?;
        writer.key_of(new);
        patched(writer, old, new, is_deep)?;
    }
    writer.out.push('}');
    Ok(())
}

/// `json_merge_patch_diff`.
pub fn difference<'a>(
    work: Work<'a>,
    text: &str,
    tape: Tape<'_>,
    new_text: &str,
    new_tape: Tape<'_>,
) -> Result<&'a str, Limit> {
    let mut writer = Writer::new(work.0, new_text.len())?;
    match (Node::new(text, tape, 0), Node::new(new_text, new_tape, 0)) {
        (Some(old), Some(new)) if old.is(Kind::Object) && new.is(Kind::Object) => {
            changes(&mut writer, old, new)?;
        }
        (_, new) => new.map_or(Ok(()), |new| writer.value(new))?,
    }
    Ok(writer.out.finish()?)
}

/// Writes the patch between two objects, and gives whether it has anything in it.
fn changes(writer: &mut Writer<'_>, old: Node<'_, '_>, new: Node<'_, '_>) -> Result<bool, Limit> {
    writer.out.push('{');
    let start = writer.out.len();
    for member in old.members() {
        if counterpart(writer, new, member)?.is_none() {
            writer.key_of(member);
            writer.out.push_str("null");
        }
    }
    for member in new.members() {
        match counterpart(writer, old, member)? {
            Some(was) if was.is(Kind::Object) && member.is(Kind::Object) => {
                let before = writer.out.len();
                writer.key_of(member);
                if !changes(writer, was, member)? {
                    writer.out.truncate(before);
                }
            }
            Some(was) if equals(Work(writer.arena), was, member)? => {}
            _ => writer.member(member)?,
        }
    }
    writer.out.push('}');
    Ok(writer.out.len() > start + 1)
}
