//! The steps of a JSONPath such as `$.a[0]`, or of a pointer such as `/a/0`.

use super::super::{Arena, Cause, Fault, Full};

const BAD_PATH: Cause = &Fault::invalid_input("the text is not a JSON path, such as $.a[0]");
pub(super) const WILDCARD: Cause = &Fault::invalid_input("this JSON path cannot have a wildcard");

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// `.key`.
    Key(&'a str),
    /// `[n]`.
    Index(u64),
    /// `[#-n]` or `[-n]`.
    FromEnd(u64),
    /// `[#]`, the place after the last element.
    End,
    /// A pointer's, which is a key in an object and may be a position in an array.
    Token(&'a str),
    /// A pointer's that has a stray `~`, and so leads nowhere.
    Nowhere,
    /// `.*`.
    Members,
    /// `[*]`.
    Elements,
    /// `..` or `.**`: the value and all that it holds, at any depth.
    Descendants,
}

impl Step<'_> {
    /// Whether it can lead to several values.
    pub const fn is_wildcard(&self) -> bool {
        matches!(self, Self::Members | Self::Elements | Self::Descendants)
    }

    /// A token as a step within an array, and any other as it is.
    pub(super) fn in_array(self) -> Self {
        match self {
            Self::Token("-") => Self::End,
            Self::Token(token) if token == "0" || !token.starts_with('0') => {
                index(token).map_or(Self::Nowhere, Self::Index)
            }
            step => step,
        }
    }
}

fn index(digits: &str) -> Option<u64> {
    let is_plain = digits.len() < 20 && digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| is_plain)
}

/// A path that starts with `$` or `/`, or is empty, for one that may be a bare key.
pub fn spelt<'a>(arena: &'a Arena, path: &'a str) -> Result<&'a str, Full> {
    if path.is_empty() || path.starts_with(['$', '/']) {
        return Ok(path);
    }
    let mut out = arena.text(path.len() + 4)?;
    let parts = if path.contains('"') { ["/", path, ""] } else { ["$.\"", path, "\""] };
    parts.into_iter().for_each(|part| out.push_str(part));
    out.finish()
}

/// The steps of a path that is [`spelt`].
pub fn steps<'a>(arena: &'a Arena, path: &'a str) -> Result<&'a [Step<'a>], Cause> {
    let mut steps = arena.buffer();
    if let Some(mut rest) = path.strip_prefix('$') {
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix('[') {
                let (inner, after) = after.split_once(']').ok_or(BAD_PATH)?;
                steps.try_push(position(inner).ok_or(BAD_PATH)?)?;
                rest = after;
                continue;
            }
            rest = rest.strip_prefix('.').ok_or(BAD_PATH)?;
            let step;
            (step, rest) = match rest.as_bytes() {
                [b'*' | b'.', b'*', ..] => (Step::Descendants, &rest[2..]),
                [b'*', ..] => (Step::Members, &rest[1..]),
                [b'.', b'[', ..] => (Step::Descendants, &rest[1..]),
                [b'.', ..] => match key(arena, &rest[1..])? {
                    (Step::Members, after) => (Step::Descendants, after),
                    _ => (Step::Descendants, rest),
                },
                _ => key(arena, rest)?,
            };
            steps.try_push(step)?;
        }
    } else {
        path.split('/').skip(1).try_for_each(|it| steps.try_push(token(arena, it)?))?;
    }
    Ok(steps.finish()?)
}

/// The step for what stands in square brackets.
fn position(inner: &str) -> Option<Step<'static>> {
    match (inner, inner.strip_prefix("#-").or(inner.strip_prefix('-'))) {
        ("*", _) => Some(Step::Elements),
        ("#", _) => Some(Step::End),
        (_, Some(back)) => index(back).map(Step::FromEnd),
        (_, None) => index(inner).map(Step::Index),
    }
}

/// The key that starts the text, and what follows it.
fn key<'a>(arena: &'a Arena, text: &'a str) -> Result<(Step<'a>, &'a str), Cause> {
    let (key, rest) = match text.strip_prefix('"') {
        None => text.split_at(text.find(['.', '[']).unwrap_or(text.len())),
        Some(quoted) => {
            let (mut key, mut chars) = (arena.text(0)?, quoted.chars());
            loop {
                match chars.next().ok_or(BAD_PATH)? {
                    '"' => break (key.finish()?, chars.as_str()),
                    '\\' => match chars.next().ok_or(BAD_PATH)? {
                        c @ ('"' | '\\') => key.push(c),
                        c => ['\\', c].into_iter().for_each(|c| key.push(c)),
                    },
                    c => key.push(c),
                }
            }
        }
    };
    match key {
        "" => Err(BAD_PATH),
        "*" => Ok((Step::Members, rest)),
        _ => Ok((Step::Key(key), rest)),
    }
}

fn token<'a>(arena: &'a Arena, text: &'a str) -> Result<Step<'a>, Full> {
    let Some((first, rest)) = text.split_once('~') else { return Ok(Step::Token(text)) };
    let mut key = arena.text(text.len())?;
    key.push_str(first);
    for part in rest.split('~') {
        key.push(match part.as_bytes() {
            [b'0', ..] => '~',
            [b'1', ..] => '/',
            _ => return Ok(Step::Nowhere),
        });
        key.push_str(&part[1..]);
    }
    key.finish().map(Step::Token)
}
