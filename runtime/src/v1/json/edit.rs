//! Changes one value of a document.

use super::super::{Arena, Cause, Full};
use super::Tape;
use super::node::{Kind, Node};
use super::path::{Step, WILDCARD, steps};
use super::write::Writer;

/// What is done at the end of the path.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Change {
    /// `json_set`.
    Set,
    /// `json_insert`, which keeps a value that is there.
    Insert,
    /// `json_replace`, which adds none.
    Replace,
    /// `json_remove`.
    Remove,
}

struct Editor<'a, 'n> {
    writer: Writer<'a>,
    change: Change,
    value: Option<Node<'n, 'n>>,
}

/// The document after a [`Change`], unless all of it is removed.
pub fn edit<'a>(
    arena: &'a Arena,
    text: &str,
    tape: Tape<'_>,
    path: &str,
    value_text: &str,
    value_tape: Tape<'_>,
    change: u8,
) -> Result<Option<&'a str>, Cause> {
    let Some(root) = Node::new(text, tape, 0) else { return Ok(None) };
    let change =
        [Change::Set, Change::Insert, Change::Replace, Change::Remove][usize::from(change) % 4];
    let bare = [Step::Key(path)];
    let steps =
        if path.is_empty() || path.starts_with(['$', '/']) { steps(arena, path)? } else { &bare };
    if steps.iter().any(Step::is_wildcard) {
        return Err(WILDCARD);
    } else if steps.is_empty() && change == Change::Remove {
        return Ok(None);
    }
    let writer = Writer::new(arena, text.len() + path.len() + value_text.len())?;
    let mut editor = Editor { writer, change, value: Node::new(value_text, value_tape, 0) };
    editor.write(root, steps)?;
    Ok(Some(editor.writer.out.finish()?))
}

impl Editor<'_, '_> {
    fn write(&mut self, node: Node<'_, '_>, steps: &[Step<'_>]) -> Result<(), Full> {
        let Some((&step, rest)) = steps.split_first() else {
            return self
                .writer
                .value(self.value.filter(|_| self.change != Change::Insert).unwrap_or(node));
        };
        match step {
            Step::Key(key) | Step::Token(key) if node.is(Kind::Object) => {
                self.object(node, key, rest)
            }
            _ if node.is(Kind::Array) => self.array(node, step.in_array(), rest),
            _ => self.writer.value(node),
        }
    }

    fn object(&mut self, node: Node<'_, '_>, key: &str, rest: &[Step<'_>]) -> Result<(), Full> {
        let mut is_found = false;
        self.writer.out.push('{');
        for member in node.members() {
            let is_match = member.key().spells(key);
            // A key that is repeated is left once by a change to it, and not at all by its removal.
            let is_dropped =
                self.change == Change::Remove || (is_found && self.change != Change::Insert);
            if !(is_match && is_dropped && rest.is_empty()) {
                self.writer.key_of(member);
                if is_match && !is_found {
                    self.write(member, rest)
                } else {
                    self.writer.value(member)
                }?;
            }
            is_found |= is_match;
        }
        if !is_found {
            self.add(Some(key), rest)?;
        }
        self.writer.out.push('}');
        Ok(())
    }

    fn array(&mut self, node: Node<'_, '_>, step: Step<'_>, rest: &[Step<'_>]) -> Result<(), Full> {
        let count = node.elements().count() as u64;
        let place = place(step, count);
        self.writer.out.push('[');
        for (element, at) in node.elements().zip(0..) {
            let is_match = place == Some(at);
            if !(is_match && self.change == Change::Remove && rest.is_empty()) {
                self.writer.separate();
                if is_match { self.write(element, rest) } else { self.writer.value(element) }?;
            }
        }
        if place == Some(count) {
            self.add(None, rest)?;
        }
        self.writer.out.push(']');
        Ok(())
    }

    /// Adds the value within new objects and arrays, if the rest of the path can lead through them.
    fn add(&mut self, key: Option<&str>, rest: &[Step<'_>]) -> Result<(), Full> {
        let is_key = |step: &Step<'_>| matches!(step, Step::Key(_) | Step::Token(_));
        let can_add = matches!(self.change, Change::Set | Change::Insert)
            && rest.iter().all(|step| is_key(step) || place(*step, 0) == Some(0));
        let (Some(value), writer) = (self.value.filter(|_| can_add), &mut self.writer) else {
            return Ok(());
        };
        let name = |writer: &mut Writer<'_>, key: &str| {
            writer.string(key.chars());
            writer.out.push(':');
        };
        writer.separate();
        key.into_iter().for_each(|key| name(writer, key));
        for step in rest {
            writer.out.push(if is_key(step) { '{' } else { '[' });
            if let Step::Key(key) | Step::Token(key) = step {
                name(writer, key);
            }
        }
        writer.value(value)?;
        rest.iter().rev().for_each(|step| writer.out.push(if is_key(step) { '}' } else { ']' }));
        Ok(())
    }
}

/// The index that a step means in an array of so many elements.
fn place(step: Step<'_>, count: u64) -> Option<u64> {
    match step {
        Step::Index(index) => Some(index),
        Step::FromEnd(back) => count.checked_sub(back),
        Step::End => Some(count),
        _ => None,
    }
}
