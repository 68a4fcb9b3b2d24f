//! SQL text as tokens, for what the parse tree does not say.

use std::borrow::Cow;

use specgen_ir::error::Span;

pub use super::scanner::Token;
use super::scanner::scan;

/// A token that is no space or comment.
pub struct Lexeme {
    pub token: Token,
    pub span: Span,
    /// How many brackets are open around it.
    pub depth: usize,
}

impl Lexeme {
    /// Whether it is one of these words, without quotes.
    pub fn is(&self, words: &[&str]) -> bool {
        matches!(&self.token, Token::Word(word) if words.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
    }

    /// The name that it spells, with or without quotes.
    pub fn name(&self) -> Option<&str> {
        if let Token::Word(name) | Token::Quoted(name) = &self.token { Some(name) } else { None }
    }
}

/// The tokens of `text`, and whether all of it could be read.
pub fn lex(text: &str) -> (Vec<Lexeme>, bool) {
    let (mut lexemes, mut open) = (Vec::new(), 0_usize);
    let is_whole = scan(text, |token, span| {
        let before = open;
        match token {
            Token::Mark('(' | '[' | '{') => open += 1,
            Token::Mark(')' | ']' | '}') => open = open.saturating_sub(1),
            _ => {}
        }
        lexemes.push(Lexeme { token, span, depth: before.min(open) });
    });
    (lexemes, is_whole)
}

/// The runs of tokens between each `separator` outside brackets. None is empty.
pub fn split(lexemes: &[Lexeme], separator: char) -> impl Iterator<Item = &[Lexeme]> {
    let runs =
        lexemes.split(move |lexeme| lexeme.depth == 0 && lexeme.token == Token::Mark(separator));
    runs.filter(|run| !run.is_empty())
}

/// The text that a run of tokens covers.
pub fn extent(run: &[Lexeme]) -> Span {
    run.first().zip(run.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

/// The names that a bracket follows, in lower case.
pub fn calls(lexemes: &[Lexeme]) -> Vec<String> {
    let calls = lexemes.windows(2).filter(|pair| pair[1].token == Token::Mark('('));
    calls.filter_map(|pair| Some(pair[0].name()?.to_ascii_lowercase())).collect()
}

/// A statement without the semicolons around it, so that it can stand in brackets.
pub fn bare(text: &str) -> &str {
    let (lexemes, is_whole) = lex(text);
    match split(&lexemes, ';').next() {
        Some(statement) if is_whole => &text[extent(statement)],
        _ => text.trim_end_matches(|c: char| c == ';' || c.is_whitespace()),
    }
}

/// The query that a `CREATE TABLE name AS` or `CREATE VIEW name AS` stores. That head, and a DROP of
/// the same name before it, become spaces, so that no position moves.
pub fn without_head(text: &str) -> Cow<'_, str> {
    const KINDS: [&str; 2] = ["TABLE", "VIEW"];
    /// The name that ends the words, if `verb` begins them and no bracket is among them.
    fn object<'w>(words: &'w [Lexeme], verb: &str) -> Option<&'w str> {
        let is_plain = |word: &Lexeme| word.name().is_some() || word.token == Token::Mark('.');
        let is_so = words.first()?.is(&[verb]) && words.iter().any(|word| word.is(&KINDS));
        words.last()?.name().filter(|_| is_so && words.iter().all(is_plain))
    }
    let end = || {
        text.as_bytes().windows(6).find(|word| word.eq_ignore_ascii_case(b"CREATE"))?;
        let (lexemes, _) = lex(text);
        let at = lexemes.iter().position(|lexeme| lexeme.is(&["AS"]))?;
        let mut statements = lexemes[..at].rsplit(|lexeme| lexeme.token == Token::Mark(';'));
        let name = object(statements.next()?, "CREATE")?;
        let drops = |words| object(words, "DROP").is_some_and(|it| it.eq_ignore_ascii_case(name));
        statements.all(drops).then_some(lexemes[at].span.end)
    };
    end().map_or(text.into(), |end| (" ".repeat(end) + &text[end..]).into())
}
