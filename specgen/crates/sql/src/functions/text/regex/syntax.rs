//! Reads RE2's dialect, which is DuckDB's.
//!
//! Rust's parser reads the same text differently in too many places (`[a&&b]`, `[[a]]`, `\<`,
//! `a{,2}`, `\Q`, `\d`), so only its Unicode tables are used.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

pub(super) type Set = regex_syntax::hir::ClassUnicode;

/// Why a pattern is refused.
pub(super) type Flaw = &'static str;

const DEEPEST: usize = 200;
const MOST_REPEATS: u32 = 1000;

/// A test between two characters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Start,
    End,
    LineStart,
    LineEnd,
    Boundary,
    NoBoundary,
}

pub(super) enum Node {
    Set(Set),
    Look(Look),
    Group(u32, Box<Node>),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Repeat { node: Box<Node>, least: u32, most: Option<u32>, is_greedy: bool },
}

impl Node {
    pub(super) fn can_be_empty(&self) -> bool {
        match self {
            Self::Set(_) => false,
            Self::Look(_) | Self::Repeat { least: 0, .. } => true,
            Self::Group(_, node) | Self::Repeat { node, .. } => node.can_be_empty(),
            Self::Sequence(nodes) => nodes.iter().all(Self::can_be_empty),
            Self::Either(nodes) => nodes.iter().any(Self::can_be_empty),
        }
    }

    /// Whether `test` holds for this node or one inside it.
    pub(super) fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Set(_) | Self::Look(_) => false,
                Self::Group(_, node) | Self::Repeat { node, .. } => node.any(test),
                Self::Sequence(nodes) | Self::Either(nodes) => nodes.iter().any(|n| n.any(test)),
            }
    }

    /// The greatest product of counted repetitions, one inside another.
    fn copies(&self) -> u32 {
        match self {
            Self::Set(_) | Self::Look(_) => 1,
            Self::Group(_, node) => node.copies(),
            Self::Repeat { node, least, most, .. } => {
                node.copies().saturating_mul(most.unwrap_or(*least).max(1))
            }
            Self::Sequence(nodes) | Self::Either(nodes) => {
                nodes.iter().map(Self::copies).max().unwrap_or(1)
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub ignores_case: bool,
    pub dot_takes_newline: bool,
    pub is_literal: bool,
    is_multiline: bool,
    is_lazy: bool,
}

pub(super) fn span(first: char, last: char) -> Set {
    Set::new([ClassUnicodeRange::new(first, last)])
}

/// A set written in Rust's dialect.
fn rust_set(pattern: &str) -> Option<Set> {
    match regex_syntax::parse(pattern).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Literal(text) => str::from_utf8(&text.0).ok()?.chars().next().map(|c| span(c, c)),
        _ => None,
    }
}

pub(super) fn ascii_set(name: &str) -> Option<Set> {
    regex_syntax::ast::ClassAsciiKind::from_name(name)?;
    rust_set(&format!("[[:{name}:]]"))
}

/// A category or a script, as it is in Unicode 15.0, RE2's version.
fn unicode_set(name: &str) -> Option<Set> {
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let members = match name {
        "Any" => return Some(span('\0', char::MAX)),
        "Cs" => return Some(Set::empty()),
        "C" => r"\p{Cc}\p{Cf}\p{Co}".to_owned(),
        "Mn" => r"\p{Mn}\u{1171e}".to_owned(),
        "Mc" => r"\p{Mc}--\u{1171e}".to_owned(),
        "Cn" | "LC" => return None,
        _ if !is_name || !name.starts_with(|c: char| c.is_ascii_uppercase()) => return None,
        _ if name.len() <= 2 && name != "Yi" => format!(r"\p{{gc={name}}}"),
        _ => format!(r"\p{{sc={name}}}"),
    };
    rust_set(&format!(r"[[{members}]&&\p{{age=15.0}}]"))
}

/// The characters whose other cases Unicode 15.0 gives as Rust's tables do.
static FOLDABLE: LazyLock<Set> = LazyLock::new(|| {
    rust_set(r"[\p{age=15.0}--[\u{390}\u{3b0}\u{1fd3}\u{1fe3}\u{fb05}\u{fb06}]]")
        .expect("the set is well formed")
});

struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    groups: u32,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char, Flaw> {
        let c = self.rest.chars().next().ok_or("it ends too early")?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// The text up to `end`, which is passed too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_once(end)?;
        Some(text)
    }

    /// The set with its other cases if the flags say so, and then perhaps its complement.
    fn finish(&self, mut set: Set, is_negated: bool) -> Set {
        if self.flags.ignores_case {
            let mut others = set.clone();
            others.intersect(&FOLDABLE);
            others.case_fold_simple();
            others.intersect(&FOLDABLE);
            set.union(&others);
        }
        if is_negated {
            set.negate();
        }
        set
    }

    fn literal(&self, c: char) -> Node {
        Node::Set(self.finish(span(c, c), false))
    }

    fn either(&mut self, depth: usize) -> Result<Node, Flaw> {
        if depth > DEEPEST {
            return Err("its groups nest too deeply");
        }
        let mut choices = vec![self.sequence(depth)?];
        while self.eat("|") {
            choices.push(self.sequence(depth)?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Node::Either(choices) })
    }

    fn sequence(&mut self, depth: usize) -> Result<Node, Flaw> {
        let mut nodes = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if let Some((least, most)) = self.repetition() {
                let is_greedy = self.eat("?") == self.flags.is_lazy;
                let node = nodes.pop().filter(|node| !matches!(node, Node::Repeat { .. }));
                let node = Box::new(node.ok_or("a repetition has nothing to repeat")?);
                let repeat = Node::Repeat { node, least, most, is_greedy };
                if repeat.copies() > MOST_REPEATS || most.is_some_and(|most| most < least) {
                    return Err("a count of repetitions is out of range");
                }
                nodes.push(repeat);
            } else if self.eat(r"\Q") {
                let text = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                nodes.extend(text.chars().map(|c| self.literal(c)));
            } else {
                nodes.extend(self.atom(depth)?);
            }
        }
        Ok(Node::Sequence(nodes))
    }

    /// A brace that starts no count is an ordinary character.
    fn repetition(&mut self) -> Option<(u32, Option<u32>)> {
        let signs = [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))];
        if let Some((_, counts)) = signs.into_iter().find(|(sign, _)| self.eat(sign)) {
            return Some(counts);
        }
        let inside = self.rest.strip_prefix('{')?;
        let rest = inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
        let (counts, rest) = (&inside[..inside.len() - rest.len()], rest.strip_prefix('}')?);
        let number = |digits: &str| {
            digits.parse().ok().filter(|n: &u32| n.to_string() == digits && digits.len() < 10)
        };
        let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
        let counts = (number(least)?, if most.is_empty() { None } else { Some(number(most)?) });
        self.rest = rest;
        Some(counts)
    }

    /// Nothing, for a change of flags.
    fn atom(&mut self, depth: usize) -> Result<Option<Node>, Flaw> {
        let by_line = |line, text| if self.flags.is_multiline { line } else { text };
        let looks = [
            ("^", by_line(Look::LineStart, Look::Start)),
            ("$", by_line(Look::LineEnd, Look::End)),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::Boundary),
            (r"\B", Look::NoBoundary),
        ];
        Ok(Some(if let Some((_, look)) = looks.into_iter().find(|(sign, _)| self.eat(sign)) {
            Node::Look(look)
        } else if self.eat("(") {
            return self.group(depth);
        } else if self.eat("[") {
            Node::Set(self.brackets()?)
        } else if self.eat(".") {
            let mut set =
                if self.flags.dot_takes_newline { Set::empty() } else { span('\n', '\n') };
            set.negate();
            Node::Set(set)
        } else if let Some(set) = self.named_set()? {
            Node::Set(set)
        } else {
            let c = self.character()?;
            self.literal(c)
        }))
    }

    fn group(&mut self, depth: usize) -> Result<Option<Node>, Flaw> {
        let outer = self.flags;
        if self.eat("?P<") {
            let is_name = |name: &&str| {
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            };
            self.until(">").filter(is_name).ok_or("a group's name is malformed")?;
        } else if self.eat("?") {
            return if self.change_flags()? { self.body(depth, outer).map(Some) } else { Ok(None) };
        }
        self.groups += 1;
        Ok(Some(Node::Group(self.groups, self.body(depth, outer)?.into())))
    }

    fn body(&mut self, depth: usize, outer: Flags) -> Result<Node, Flaw> {
        let node = self.either(depth + 1)?;
        self.flags = outer;
        self.eat(")").then_some(node).ok_or("a `)` is missing")
    }

    /// Gives whether a group's body follows.
    fn change_flags(&mut self) -> Result<bool, Flaw> {
        let mut is_on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignores_case = is_on,
                'm' => self.flags.is_multiline = is_on,
                's' => self.flags.dot_takes_newline = is_on,
                'U' => self.flags.is_lazy = is_on,
                '-' if is_on && !self.rest.starts_with([':', ')']) => is_on = false,
                end @ (':' | ')') => return Ok(end == ':'),
                _ => return Err("RE2 has no such `(?` group"),
            }
        }
    }

    fn brackets(&mut self) -> Result<Set, Flaw> {
        let (is_negated, mut set) = (self.eat("^"), Set::empty());
        loop {
            let members = if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
                self.eat("[:");
                let is_negated = self.eat("^");
                let named = self.until(":]").and_then(ascii_set);
                self.finish(named.ok_or("it names an unknown class")?, is_negated)
            } else if let Some(named) = self.named_set()? {
                named
            } else {
                let first = self.character()?;
                let is_range = !self.rest.starts_with("-]") && self.eat("-");
                let last = if is_range { self.character()? } else { first };
                if last < first {
                    return Err("a range runs backwards");
                }
                self.finish(span(first, last), false)
            };
            set.union(&members);
            if self.eat("]") {
                break;
            }
        }
        if is_negated {
            set.negate();
        }
        Ok(set)
    }

    /// `\d`, `\pL` and their kin.
    fn named_set(&mut self) -> Result<Option<Set>, Flaw> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(None) };
        if !b"dswp".contains(&letter.to_ascii_lowercase()) {
            return Ok(None);
        }
        self.rest = &self.rest[2..];
        let mut is_negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            b'd' => ascii_set("digit"),
            b's' => rust_set(r"[\t\n\f\r ]"),
            b'w' => ascii_set("word"),
            _ if self.eat("{") => {
                is_negated ^= self.eat("^");
                self.until("}").and_then(unicode_set)
            }
            _ => unicode_set(&self.next()?.to_string()),
        };
        Ok(Some(self.finish(set.ok_or("it names an unknown class")?, is_negated)))
    }

    fn character(&mut self) -> Result<char, Flaw> {
        const UNKNOWN: Flaw = "it has an escape that is unknown or stands for no character";
        if !self.eat(r"\") {
            return self.next();
        }
        let octal =
            self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take(octal), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            let c = self.next()?;
            let control = "afnrtv".find(c).map(|at| ['\x07', '\x0c', '\n', '\r', '\t', '\x0b'][at]);
            return control.or((c.is_ascii() && !c.is_alphanumeric()).then_some(c)).ok_or(UNKNOWN);
        };
        let digits = digits.filter(|digits| !digits.starts_with('+'));
        digits.and_then(|n| char::from_u32(u32::from_str_radix(n, radix).ok()?)).ok_or(UNKNOWN)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_at_checked(bytes)?;
        Some(text)
    }
}

/// The pattern, and the number of its groups.
pub(super) fn parse(pattern: &str, flags: Flags) -> Result<(Node, u32), Flaw> {
    let mut parser = Parser { rest: pattern, flags, groups: 0 };
    if flags.is_literal {
        return Ok((Node::Sequence(pattern.chars().map(|c| parser.literal(c)).collect()), 0));
    }
    let node = parser.either(0)?;
    if !parser.rest.is_empty() {
        return Err("a `)` closes nothing");
    }
    // RE2 tries a match at each byte, and finds no boundary inside a character.
    if node.can_be_empty() && node.any(&|node| matches!(node, Node::Look(Look::NoBoundary))) {
        return Err(r"its `\B` can match inside a character");
    }
    Ok((node, parser.groups))
}
