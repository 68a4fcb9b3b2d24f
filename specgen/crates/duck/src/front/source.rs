//! The user's query, and the way from DuckDB's positions to its bytes.

use std::sync::OnceLock;

use serde_json::Value as Json;
use specgen_ir::error::Span;

use super::scanner::is_wide_space;
use super::tokens::{self, Lexeme};
use super::tree;

pub struct QueryText {
    pub text: String,
    /// Most builds never need them.
    lexemes: OnceLock<Vec<Lexeme>>,
    /// The end of each wide space: as DuckDB counts, and in the text.
    shifts: Vec<(usize, usize)>,
}

impl QueryText {
    pub fn new(text: &str) -> Self {
        let mut source =
            Self { text: text.to_owned(), lexemes: OnceLock::new(), shifts: Vec::new() };
        if text.contains(is_wide_space) {
            let mut lost = 0;
            let shifts = source.wide_spaces().into_iter().map(|space| {
                lost += space.len() - 1;
                (space.end - lost, space.end)
            });
            source.shifts = shifts.collect();
        }
        source
    }

    fn lexemes(&self) -> &[Lexeme] {
        self.lexemes.get_or_init(|| tokens::lex(&self.text).0)
    }

    fn wide_spaces(&self) -> Vec<Span> {
        let (mut spaces, mut at) = (Vec::new(), 0);
        for Lexeme { span, .. } in self.lexemes() {
            for line in self.text[at..span.start].split_inclusive('\n') {
                let before_comment = line.split("--").next().unwrap_or_default();
                let found = before_comment.match_indices(is_wide_space);
                spaces.extend(found.map(|(start, space)| at + start..at + start + space.len()));
                at += line.len();
            }
            at = span.end;
        }
        spaces
    }

    /// Where a span of DuckDB's is in the text. An empty one grows to its token.
    pub fn locate(&self, span: Span) -> Option<Span> {
        let widen = |at| shift(at, &self.shifts, |&shift| shift);
        let span = widen(span.start)..widen(span.end);
        self.text.get(span.clone())?;
        if !span.is_empty() {
            return Some(span);
        }
        let next = self.lexemes().partition_point(|lexeme| lexeme.span.end <= span.start);
        Some(self.lexemes().get(next).map_or(span, |lexeme| lexeme.span.clone()))
    }

    /// Where the text names a table in a FROM clause.
    pub fn mention(&self, table: &str) -> Option<Span> {
        let is_table = |name: &str| name.eq_ignore_ascii_case(table);
        let named = self.lexemes().windows(2).filter(|pair| pair[1].name().is_some_and(is_table));
        let pair = named.min_by_key(|pair| !pair[0].is(&["FROM", "JOIN"]))?;
        Some(pair[1].span.clone())
    }

    /// The last of `words` before the nodes of `json`. The tree has no positions for keywords.
    pub fn before(&self, words: &[&str], json: &Json) -> Option<Span> {
        let start = tree::extent(json)?.start;
        self.find(words).take_while(|word| word.start < start).last()
    }

    /// The first of `words` from the start of the nodes of `json` on.
    pub fn after(&self, words: &[&str], json: &Json) -> Option<Span> {
        let start = tree::extent(json)?.start;
        self.find(words).find(|word| word.start >= start)
    }

    /// Each use of `words`, as DuckDB counts.
    fn find(&self, words: &[&str]) -> impl Iterator<Item = Span> {
        let narrow = |at| shift(at, &self.shifts, |&(narrow, wide)| (wide, narrow));
        let found = self.lexemes().iter().filter(|lexeme| lexeme.is(words));
        found.map(move |Lexeme { span, .. }| narrow(span.start)..narrow(span.end))
    }
}

/// Moves a position as the last pair at or before it moves its first to its second.
fn shift<T>(at: usize, pairs: &[T], pair: impl Fn(&T) -> (usize, usize)) -> usize {
    let passed = &pairs[..pairs.partition_point(|item| pair(item).0 <= at)];
    passed.last().map(pair).map_or(at, |(from, to)| (at - from).saturating_add(to))
}
