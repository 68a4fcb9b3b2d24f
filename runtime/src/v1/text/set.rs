//! The functions that look each character of a text up in a set of them.

use crate::__v1::{Arena, Full};

/// A set is scanned for each character, unless both it and the text have more bytes than this.
pub const SHORT_SET: usize = 64;

fn is_long(text: &str, set: &str) -> bool {
    text.len().min(set.len()) > SHORT_SET
}

/// The characters of a set in order, each with its position and its partner.
struct Sorted<'a>(&'a [(char, usize, Option<char>)]);

impl<'a> Sorted<'a> {
    #[cold]
    fn new(arena: &'a Arena, set: &str, partners: &str) -> Result<Self, Full> {
        let (mut slots, mut partners) = (arena.slots(set.chars().count())?, partners.chars());
        set.chars().enumerate().for_each(|(at, c)| slots.push((c, at, partners.next())));
        let members = slots.finish();
        members.sort_unstable_by_key(|&(c, at, _)| (c, at));
        Ok(Self(members))
    }

    /// The partner of the first `c`, if there is a `c`.
    fn find(&self, c: char) -> Option<Option<char>> {
        let member = self.0.get(self.0.partition_point(|member| member.0 < c))?;
        (member.0 == c).then_some(member.2)
    }
}

/// `translate(text, from, to)`. A character of `from` with no partner in `to` is removed.
pub fn translate<'a>(arena: &'a Arena, text: &str, from: &str, to: &str) -> Result<&'a str, Full> {
    let sorted = is_long(text, from).then(|| Sorted::new(arena, from, to)).transpose()?;
    let mut out = arena.text(text.len())?;
    for c in text.chars() {
        let partner = match &sorted {
            Some(sorted) => sorted.find(c),
            None => from.chars().position(|other| other == c).map(|at| to.chars().nth(at)),
        };
        if let Some(c) = partner.unwrap_or(Some(c)) {
            out.push(c);
        }
    }
    out.finish()
}

#[inline(always)]
fn is_among(c: char, set: &str) -> bool {
    if c.is_ascii() { set.bytes().any(|byte| byte == c as u8) } else { set.contains(c) }
}

#[inline(always)]
fn trim_by(text: &str, start: bool, end: bool, is_cut: impl Fn(char) -> bool) -> &str {
    let text = if start { text.trim_start_matches(&is_cut) } else { text };
    if end { text.trim_end_matches(&is_cut) } else { text }
}

/// `trim(text, set)` at the start, the end or both, for a set of at most [`SHORT_SET`] bytes.
#[inline(always)]
pub fn trim_short_set<'a>(text: &'a str, set: &str, start: bool, end: bool) -> &'a str {
    trim_by(text, start, end, |c| is_among(c, set))
}

/// The same for any set.
#[inline]
pub fn trim_set<'a>(
    arena: &Arena,
    text: &'a str,
    set: &str,
    start: bool,
    end: bool,
) -> Result<&'a str, Full> {
    if !is_long(text, set) {
        return Ok(trim_short_set(text, set, start, end));
    }
    let sorted = Sorted::new(arena, set, "")?;
    Ok(trim_by(text, start, end, |c| sorted.find(c).is_some()))
}
