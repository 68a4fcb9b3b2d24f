//! `json_structure`.

use super::super::{Arena, Full};
use super::Tape;
use super::node::{Kind, Node};
use super::read::name;
use super::write::{Writer, by_key};

/// The types of a document's values, with the elements of each array as one.
pub fn structure<'a>(
    arena: &'a Arena,
    text: &str,
    tape: Tape<'_>,
) -> Result<Option<&'a str>, Full> {
    let Some(root) = Node::new(text, tape, 0) else { return Ok(None) };
    let mut writer = Writer::new(arena, text.len())?;
    describe(&mut writer, root, &[0])?;
    writer.out.finish().map(Some)
}

/// The type that holds two others.
fn common(a: &'static str, b: &'static str) -> &'static str {
    let is_number = |name: &str| name == "DOUBLE" || name.ends_with("INT");
    match (a, b) {
        _ if a == b || b == "NULL" => a,
        ("NULL", _) => b,
        _ if !is_number(a) || !is_number(b) => "JSON",
        ("DOUBLE", _) | (_, "DOUBLE") => "DOUBLE",
        _ => "HUGEINT",
    }
}

/// Writes what the values at some positions have in common.
fn describe(writer: &mut Writer<'_>, root: Node<'_, '_>, positions: &[usize]) -> Result<(), Full> {
    let (arena, nodes) = (writer.arena, positions.iter().map(|&at| root.moved(at)));
    let ty = nodes.clone().map(|node| name(node.kind())).fold("NULL", common);
    if ty == name(Kind::Array) {
        let mut elements = arena.buffer();
        nodes.flat_map(Node::elements).try_for_each(|it| elements.try_push(it.at))?;
        writer.out.push('[');
        describe(writer, root, elements.finish()?)?;
        writer.out.push(']');
    } else if ty != name(Kind::Object) {
        writer.string(ty.chars());
    } else {
        let (members, mut groups) =
            (by_key(arena, root, nodes.flat_map(Node::members))?, arena.buffer());
        let same_key =
            |&a: &usize, &b: &usize| root.moved(a).key().compare(root.moved(b).key()).is_eq();
        members.chunk_by(same_key).try_for_each(|group| groups.try_push(group))?;
        groups.as_mut_slice().sort_unstable_by_key(|group| group[0]);
        writer.out.push_str(if members.is_empty() { "\"JSON\"" } else { "{" });
        for group in groups.finish()? {
            writer.key_of(root.moved(group[0]));
            describe(writer, root, group)?;
        }
        writer.out.push_str(if members.is_empty() { "" } else { "}" });
    }
    Ok(())
}
