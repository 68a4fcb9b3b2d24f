//! Writes JSON as DuckDB does: with no spaces, and each number and string in one spelling.

use core::fmt::Write;

use super::super::number::print::Ascii;
use super::super::number::shortest_digits;
use super::super::{Arena, Full, List, Str, TextBuffer};
use super::Tape;
use super::node::{Kind, Node};
use super::parse::plain_end;

/// What to change in writing a value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Style {
    /// Nothing.
    Compact,
    /// `json_pretty`.
    Indented,
    /// `json_normalize`.
    Sorted,
    /// `json_strip_nulls`.
    WithoutNulls,
    /// Numbers keep their spelling.
    Verbatim,
}

pub(crate) struct Writer<'a> {
    pub arena: &'a Arena,
    pub out: TextBuffer<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(arena: &'a Arena, bytes: usize) -> Result<Self, Full> {
        Ok(Self { arena, out: arena.text(bytes)? })
    }

    /// The comma before any item but the first.
    pub fn separate(&mut self) {
        if !self.out.as_mut_str().ends_with(['[', '{']) {
            self.out.push(',');
        }
    }

    /// What comes before a member's value.
    pub fn key_of(&mut self, member: Node<'_, '_>) {
        self.separate();
        self.scalar(member.key());
        self.out.push(':');
    }

    /// A member as it is.
    pub fn member(&mut self, member: Node<'_, '_>) -> Result<(), Full> {
        self.key_of(member);
        self.value(member)
    }

    pub fn value(&mut self, node: Node<'_, '_>) -> Result<(), Full> {
        self.styled(node, Style::Compact, 0)
    }

    fn styled(&mut self, node: Node<'_, '_>, style: Style, depth: usize) -> Result<(), Full> {
        if !node.is_nested() {
            match node.kind() {
                Kind::Real | Kind::Signed if style == Style::Verbatim => {
                    self.out.push_str(node.bare())
                }
                _ => self.scalar(node),
            }
            return Ok(());
        }
        let (arena, is_object, is_indented) =
            (self.arena, node.is(Kind::Object), style == Style::Indented);
        let new_line = |out: &mut TextBuffer<'_>, depth| {
            if is_indented && node.end() > node.at + 1 {
                out.push('\n');
                out.push_repeated("    ", depth);
            }
        };
        self.out.push(if is_object { '{' } else { '[' });
        let mut item = |child: Node<'_, '_>| {
            if is_object && style == Style::WithoutNulls && child.is(Kind::Null) {
                return Ok(());
            }
            self.separate();
            // DuckDB does not indent an element that is kept as it was written.
            new_line(&mut self.out, if !is_object && child.is(Kind::Raw) { 0 } else { depth + 1 });
            if is_object {
                self.scalar(child.key());
                self.out.push_str(if is_indented { ": " } else { ":" });
            }
            self.styled(child, style, depth + 1)
        };
        if is_object && style == Style::Sorted {
            by_key(arena, node, node.members())?.iter().try_for_each(|&at| item(node.moved(at)))?;
        } else {
            node.children().try_for_each(item)?;
        }
        new_line(&mut self.out, depth);
        self.out.push(if is_object { '}' } else { ']' });
        Ok(())
    }

    #[inline(never)]
    fn scalar(&mut self, node: Node<'_, '_>) {
        match node.kind() {
            _ if is_canonical(node) => self.out.push_str(node.bare()),
            Kind::Plain => {
                ["\"", node.bare(), "\""].into_iter().for_each(|it| self.out.push_str(it))
            }
            Kind::Real => self.real(node.bare().parse().unwrap_or_default()),
            Kind::Signed => self.out.push('0'),
            _ => self.string(node.chars()),
        }
    }

    pub fn string(&mut self, chars: impl Iterator<Item = char>) {
        self.out.push('"');
        for c in chars {
            match c {
                '"' => self.out.push_str("\\\""),
                '\\' => self.out.push_str("\\\\"),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                ..' ' => _ = write!(self.out, "\\u{:04X}", u32::from(c)),
                _ => self.out.push(c),
            }
        }
        self.out.push('"');
    }

    pub fn real(&mut self, value: f64) {
        if value.is_sign_negative() && !value.is_nan() {
            self.out.push('-');
        }
        if !value.is_finite() {
            return self.out.push_str(if value.is_nan() { "NaN" } else { "Infinity" });
        }
        let (digits, exponent): (Ascii<24>, _) = shortest_digits(value.abs());
        let (digits, zeros) = (digits.as_str(), "000000000000000000000");
        let whole = if (0..21).contains(&exponent) { exponent as usize + 1 } else { 1 };
        let (front, back) = digits.split_at(whole.min(digits.len()));
        _ = match exponent {
            -6..0 => write!(self.out, "0.{}{digits}", &zeros[..(-1 - exponent) as usize]),
            0..21 if back.is_empty() => {
                write!(self.out, "{front}{}.0", &zeros[..whole - front.len()])
            }
            0..21 => write!(self.out, "{front}.{back}"),
            _ if back.is_empty() => write!(self.out, "{front}e{exponent}"),
            _ => write!(self.out, "{front}.{back}e{exponent}"),
        };
    }
}

/// The positions of some members of a document, in the order of their keys and then their own.
pub(super) fn by_key<'a, 'n, 't>(
    arena: &'a Arena,
    any: Node<'n, 't>,
    mut members: impl Iterator<Item = Node<'n, 't>>,
) -> Result<&'a [usize], Full> {
    let mut all = arena.buffer();
    members.try_for_each(|member| all.try_push(member.at))?;
    let all = all.finish_mut()?;
    all.sort_unstable_by(|&a, &b| any.moved(a).key().compare(any.moved(b).key()).then(a.cmp(&b)));
    Ok(all)
}

/// Whether it is a number or a word that would be written just as it was.
#[inline]
pub(super) fn is_canonical(node: Node<'_, '_>) -> bool {
    let text = node.bare();
    match node.kind() {
        Kind::Null | Kind::Boolean | Kind::Unsigned | Kind::Raw => true,
        Kind::Signed => text != "-0",
        // Up to 15 digits come back from a double as they went in.
        Kind::Real => {
            text.len() <= 16
                && (text.ends_with(".0") || !text.ends_with('0'))
                && !text.bytes().any(|byte| byte > b'9')
                && !text.trim_start_matches('-').starts_with("0.000000")
        }
        _ => false,
    }
}

pub(super) fn written<'a>(
    arena: &'a Arena,
    node: Node<'a, '_>,
    style: Style,
) -> Result<&'a str, Full> {
    if is_canonical(node) {
        return Ok(node.bare());
    }
    let mut writer = Writer::new(arena, node.size() + 24)?;
    writer.styled(node, style, 0)?;
    writer.out.finish()
}

/// A value's JSON, in a [`Style`].
pub fn write<'a>(
    arena: &'a Arena,
    text: &'a str,
    tape: Tape<'_>,
    at: i64,
    style: u8,
) -> Result<Option<&'a str>, Full> {
    let style =
        [Style::Compact, Style::Indented, Style::Sorted, Style::WithoutNulls, Style::Verbatim]
            [usize::from(style) % 5];
    Node::new(text, tape, at).map(|node| written(arena, node, style)).transpose()
}

/// The JSON string of some text.
pub fn quote<'a>(arena: &'a Arena, text: &str) -> Result<&'a str, Full> {
    let mut writer = Writer::new(arena, text.len() + 2)?;
    if plain_end(text.as_bytes(), 0) == text.len() {
        ["\"", text, "\""].into_iter().for_each(|part| writer.out.push_str(part));
    } else {
        writer.string(text.chars());
    }
    writer.out.finish()
}

/// The JSON of a DOUBLE.
pub fn real(arena: &Arena, value: f64) -> Result<&str, Full> {
    let mut writer = Writer::new(arena, 26)?;
    writer.real(value);
    writer.out.finish()
}

/// The items between two brackets, with a separator between them. A NULL is `null`.
pub fn enclose<'a>(
    arena: &'a Arena,
    items: List<'_, Str<'_>>,
    open: &str,
    separator: &str,
    close: &str,
) -> Result<&'a str, Full> {
    let texts = items.iter().map(|item| item.map_or("null", Str::as_str));
    let mut out = arena
        .text(texts.clone().fold(2_usize, |room, text| room.saturating_add(text.len() + 2)))?;
    out.push_str(open);
    for (at, text) in texts.enumerate() {
        out.push_str(if at == 0 { "" } else { separator });
        out.push_str(text);
    }
    out.push_str(close);
    out.finish()
}
