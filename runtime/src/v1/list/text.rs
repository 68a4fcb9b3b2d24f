//! Lists and structs as text. The casts of their elements are the caller's.

use super::super::{Arena, Buffer, Cause, Fault, Full, List, Str};
use super::gather;

const NOT_LIST: Cause = &Fault::conversion("the text is not a list, such as [1, 2]");
const NOT_MAP: Cause = &Fault::conversion("the text is not a map, such as {a=1, b=2}");
const NOT_STRUCT: Cause = &Fault::conversion("the text is not a struct with these fields");

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

fn is_null(text: &str) -> bool {
    text.eq_ignore_ascii_case("null")
}

fn closer(opener: char) -> Option<char> {
    ['[', '{', '('].iter().position(|&c| c == opener).map(|at| [']', '}', ')'][at])
}

/// An element's text, in quotes if `always` or if it would be misread without.
pub fn quote<'a>(arena: &'a Arena, text: &'a str, always: bool) -> Result<&'a str, Full> {
    let is_plain = !text.is_empty()
        && !is_null(text)
        && text.trim_matches(is_space).len() == text.len()
        && !text.bytes().any(|byte| b"\"'(),:=[\\]{}".contains(&byte));
    if is_plain && !always {
        return Ok(text);
    }
    let mut out = arena.text(text.len() + 2)?;
    out.push('\'');
    for c in text.chars() {
        if matches!(c, '\'' | '\\') {
            out.push('\\');
        }
        out.push(c);
    }
    out.push('\'');
    out.finish()
}

/// `[a, b, NULL]`, from the elements' text.
pub fn print<'a>(arena: &'a Arena, items: List<'_, Str<'_>>) -> Result<&'a str, Full> {
    let texts = items.iter().map(|item| item.map_or("NULL", Str::as_str));
    let room = texts.clone().fold(2_usize, |room, text| room.saturating_add(text.len() + 2));
    let mut out = arena.text(room)?;
    out.push('[');
    for (at, text) in texts.enumerate() {
        out.push_str(if at == 0 { "" } else { ", " });
        out.push_str(text);
    }
    out.push(']');
    out.finish()
}

struct Reader<'a> {
    arena: &'a Arena,
    rest: &'a str,
    /// The brackets that are still to be closed.
    open: Buffer<'a, char>,
    malformed: Cause,
}

impl<'a> Reader<'a> {
    fn new(arena: &'a Arena, text: &'a str, malformed: Cause) -> Self {
        Self { arena, rest: text, open: arena.buffer(), malformed }
    }

    fn eat(&mut self, c: char) -> bool {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn finish(&self) -> Result<(), Cause> {
        if self.rest.chars().all(is_space) { Ok(()) } else { Err(self.malformed) }
    }

    /// The text before the first of `ends` that is outside quotes and, in a value, brackets.
    fn raw(&mut self, ends: [char; 2], is_value: bool) -> Result<&'a str, Cause> {
        let (mut quote, mut is_escaped) = (None, false);
        for (at, c) in self.rest.char_indices() {
            let was_escaped = core::mem::replace(&mut is_escaped, c == '\\');
            if was_escaped && (quote.is_some() || !is_value) {
                is_escaped = false;
            }
            match (quote, closer(c).filter(|_| is_value)) {
                (Some(_), _) if was_escaped => {}
                (Some(open), _) => quote = quote.filter(|_| c != open),
                (None, Some(closer)) => self.open.try_push(closer)?,
                _ if matches!(c, '"' | '\'') && !was_escaped => quote = Some(c),
                _ if self.open.as_mut_slice().last() == Some(&c) => _ = self.open.pop(),
                _ if self.open.is_empty() && ends.contains(&c) => {
                    let (raw, rest) = self.rest.split_at(at);
                    self.rest = rest;
                    // In a name, an escaped space counts.
                    let trimmed = raw.trim_end_matches(is_space);
                    let slashes = trimmed.len() - trimmed.trim_end_matches('\\').len();
                    let kept = if is_value { 0 } else { slashes % 2 };
                    let raw = raw.get(..trimmed.len() + kept).unwrap_or(trimmed);
                    return Ok(raw.trim_start_matches(is_space));
                }
                _ => {}
            }
        }
        Err(self.malformed)
    }

    /// `raw` without the quotes and escapes that are outside a value's brackets; `None` for NULL.
    fn unquoted(&mut self, raw: &'a str, is_value: bool) -> Result<Option<&'a str>, Full> {
        if !raw.contains(['"', '\'']) {
            return Ok((!is_null(raw)).then_some(raw));
        }
        let (mut out, mut chars, mut quote) = (self.arena.text(raw.len())?, raw.chars(), None);
        while let Some(c) = chars.next() {
            let is_outside = self.open.is_empty();
            let escapes = quote.is_some() || chars.as_str().starts_with(['"', '\'']);
            match c {
                '\\' if is_outside && escapes => chars.next().into_iter().for_each(|c| out.push(c)),
                '"' | '\'' if is_outside && quote.is_none_or(|open| open == c) => {
                    quote = quote.xor(Some(c));
                }
                _ => {
                    if self.open.as_mut_slice().last() == Some(&c) {
                        self.open.pop();
                    } else if let Some(closer) = closer(c).filter(|_| is_value && quote.is_none()) {
                        self.open.try_push(closer)?;
                    }
                    out.push(c);
                }
            }
        }
        while self.open.pop().is_some() {}
        out.finish().map(Some)
    }

    /// The next value, and whether `end` came after it, where a comma could have.
    fn value(&mut self, end: char) -> Result<(Option<&'a str>, bool), Cause> {
        let raw = self.raw([',', end], true)?;
        Ok((self.unquoted(raw, true)?, !self.eat(',') && self.eat(end)))
    }

    fn texts(&self, items: &[Option<&'a str>]) -> Result<List<'a, Str<'a>>, Cause> {
        self.finish()?;
        let entries = items.iter().map(|item| (Str::new(item.unwrap_or("")), item.is_some()));
        Ok(gather(self.arena, items.len(), items.contains(&None), entries)?)
    }
}

/// The elements of `[a, b]`.
pub fn split_list<'a>(arena: &'a Arena, text: &'a str) -> Result<List<'a, Str<'a>>, Cause> {
    let (mut reader, mut items) = (Reader::new(arena, text, NOT_LIST), arena.buffer());
    if !reader.eat('[') {
        return Err(NOT_LIST);
    }
    let mut is_done = reader.eat(']');
    while !is_done {
        let item;
        (item, is_done) = reader.value(']')?;
        items.try_push(item)?;
    }
    reader.texts(items.finish()?)
}

/// The value for each of `names` in `{name: a}` or `(a, b)`. A NULL name matches none.
pub fn split_struct<'a>(
    arena: &'a Arena,
    text: &'a str,
    names: List<'_, Str<'_>>,
) -> Result<List<'a, Str<'a>>, Cause> {
    let (mut reader, fields) =
        (Reader::new(arena, text, NOT_STRUCT), arena.filled(names.len(), None)?);
    if reader.eat('{') {
        let mut is_done = reader.eat('}');
        while !is_done {
            let raw = reader.raw([':'; 2], false)?;
            let name =
                reader.unquoted(raw, false)?.filter(|_| reader.eat(':')).ok_or(NOT_STRUCT)?;
            let at = names.iter().position(|known| known.is_some_and(|known| *known == *name));
            (fields[at.ok_or(NOT_STRUCT)?], is_done) = reader.value('}')?;
        }
    } else if reader.eat('(') {
        let (mut slots, mut is_done) = (fields.iter_mut(), false);
        while !is_done && !reader.eat(')') {
            (*slots.next().ok_or(NOT_STRUCT)?, is_done) = reader.value(')')?;
        }
    } else {
        return Err(NOT_STRUCT);
    }
    reader.texts(fields)
}

/// The keys and the values of `{a=1, b=2}`, by turns.
pub fn split_map<'a>(arena: &'a Arena, text: &'a str) -> Result<List<'a, Str<'a>>, Cause> {
    let (mut reader, mut items) = (Reader::new(arena, text, NOT_MAP), arena.buffer());
    if !reader.eat('{') {
        return Err(NOT_MAP);
    }
    let mut is_done = reader.eat('}');
    while !is_done {
        let raw = reader.raw(['='; 2], true)?;
        items.try_push(Some(
            reader.unquoted(raw, true)?.filter(|_| reader.eat('=')).ok_or(NOT_MAP)?,
        ))?;
        let value;
        (value, is_done) = reader.value('}')?;
        items.try_push(value)?;
    }
    reader.texts(items.finish()?)
}
