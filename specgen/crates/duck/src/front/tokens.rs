//! SQL text as tokens, for what the parse tree does not say.

use std::borrow::Cow;

use specgen_ir::error::Span;
use sqlparser::dialect::DuckDbDialect;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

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
        matches!(&self.token, Token::Word(word) if word.quote_style.is_none()
            && words.iter().any(|wanted| word.value.eq_ignore_ascii_case(wanted)))
    }

    /// The name that it spells, with or without quotes.
    pub fn name(&self) -> Option<&str> {
        if let Token::Word(word) = &self.token { Some(&word.value) } else { None }
    }
}

/// The tokens of `text`, and whether all of it could be read.
pub fn lex(text: &str) -> (Vec<Lexeme>, bool) {
    let mut tokens = Vec::new();
    let outcome = Tokenizer::new(&DuckDbDialect, text).tokenize_with_location_into_buf(&mut tokens);
    let (mut chars, mut at) = (text.chars(), Location::new(1, 1));
    let mut offset = |to: Location| {
        while at < to
            && let Some(c) = chars.next()
        {
            at = match c {
                '\n' => Location::new(at.line + 1, 1),
                _ => Location::new(at.line, at.column + 1),
            };
        }
        text.len() - chars.as_str().len()
    };
    let mut open = 0_usize;
    let tokens = tokens.into_iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
    let lexemes = tokens.map(|token| {
        let before = open;
        match token.token {
            Token::LParen | Token::LBracket | Token::LBrace => open += 1,
            Token::RParen | Token::RBracket | Token::RBrace => open = open.saturating_sub(1),
            _ => {}
        }
        let span = offset(token.span.start)..offset(token.span.end);
        Lexeme { token: token.token, span, depth: before.min(open) }
    });
    (lexemes.collect(), outcome.is_ok())
}

/// The runs of tokens between each `separator` outside brackets. None is empty.
pub fn split<'a>(
    lexemes: &'a [Lexeme],
    separator: &'a Token,
) -> impl Iterator<Item = &'a [Lexeme]> {
    let runs = lexemes.split(move |lexeme| lexeme.depth == 0 && lexeme.token == *separator);
    runs.filter(|run| !run.is_empty())
}

/// The text that a run of tokens covers.
pub fn extent(run: &[Lexeme]) -> Span {
    run.first().zip(run.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

/// The names that a bracket follows, in lower case.
pub fn calls(lexemes: &[Lexeme]) -> Vec<String> {
    let calls = lexemes.windows(2).filter(|pair| pair[1].token == Token::LParen);
    calls.filter_map(|pair| Some(pair[0].name()?.to_ascii_lowercase())).collect()
}

/// A statement without the semicolons around it, so that it can stand in brackets.
pub fn bare(text: &str) -> &str {
    let (lexemes, is_whole) = lex(text);
    match split(&lexemes, &Token::SemiColon).next() {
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
        let is_plain = |word: &Lexeme| word.name().is_some() || word.token == Token::Period;
        let is_so = words.first()?.is(&[verb]) && words.iter().any(|word| word.is(&KINDS));
        words.last()?.name().filter(|_| is_so && words.iter().all(is_plain))
    }
    let end = || {
        text.as_bytes().windows(6).find(|word| word.eq_ignore_ascii_case(b"CREATE"))?;
        let (lexemes, _) = lex(text);
        let at = lexemes.iter().position(|lexeme| lexeme.is(&["AS"]))?;
        let mut statements = lexemes[..at].rsplit(|lexeme| lexeme.token == Token::SemiColon);
        let name = object(statements.next()?, "CREATE")?;
        let drops = |words| object(words, "DROP").is_some_and(|it| it.eq_ignore_ascii_case(name));
        statements.all(drops).then_some(lexemes[at].span.end)
    };
    end().map_or(text.into(), |end| (" ".repeat(end) + &text[end..]).into())
}
