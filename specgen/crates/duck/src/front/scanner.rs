//! Cuts SQL into tokens where DuckDB does, and tells apart only those that specgen looks for.

use specgen_ir::error::Span;

#[derive(Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword, or a name without quotes.
    Word(String),
    /// A name in quotes, without them.
    Quoted(String),
    /// A bracket, a comma, a semicolon or a dot.
    Mark(char),
    /// A literal, a parameter or an operator.
    Other,
}

/// Outside quotes, DuckDB makes each of these a plain space before it parses.
pub fn is_wide_space(c: char) -> bool {
    ('\u{2000}'..='\u{200f}').contains(&c)
        || matches!(c, '\u{a0}' | '\u{202f}' | '\u{205f}' | '\u{2060}' | '\u{3000}' | '\u{feff}')
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r') || is_wide_space(c)
}

fn is_in_name(c: char) -> bool {
    c == '_' || !(c.is_ascii_punctuation() || is_space(c))
}

/// Calls `each` with every token, and says whether all quotes and comments were closed.
pub fn scan(text: &str, mut each: impl FnMut(Token, Span)) -> bool {
    let mut rest = text.trim_start_matches(is_space);
    while let Some(first) = rest.chars().next() {
        let Some((token, len)) = next(rest, first) else { return false };
        if let Some(token) = token {
            each(token, text.len() - rest.len()..text.len() - rest.len() + len);
        }
        rest = rest[len..].trim_start_matches(is_space);
    }
    true
}

/// The token or the comment that starts the text, and its length.
fn next(text: &str, first: char) -> Option<(Option<Token>, usize)> {
    let (token, len) = match text.as_bytes() {
        [b'-', b'-', ..] => return Some((None, run(text, 0, |c| !matches!(c, '\n' | '\r')))),
        [b'/', b'*', ..] => return Some((None, comment(text.as_bytes())?)),
        [b'"', ..] => {
            let len = quoted(text, 0, false)?;
            (Token::Quoted(text[1..len - 1].replace("\"\"", "\"")), len)
        }
        [b'\'', ..] => (Token::Other, quoted(text, 0, false)?),
        [b'e' | b'E', b'\'', ..] => (Token::Other, quoted(text, 1, true)?),
        [b'b' | b'B' | b'n' | b'N' | b'x' | b'X', b'\'', ..] => {
            (Token::Other, quoted(text, 1, false)?)
        }
        [b'$', ..] => (Token::Other, after_dollar(text)?),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Token::Other, number(text)),
        _ if "()[]{},;.".contains(first) => (Token::Mark(first), 1),
        _ if is_in_name(first) => {
            let len = run(text, 0, |c| c == '$' || is_in_name(c));
            (Token::Word(text[..len].to_owned()), len)
        }
        _ => (Token::Other, operator(text)),
    };
    Some((Some(token), len))
}

/// Where the characters from `start` on stop passing `test`.
fn run(text: &str, start: usize, test: impl Fn(char) -> bool) -> usize {
    text.len() - text[start..].trim_start_matches(test).len()
}

/// Comments nest.
fn comment(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// The end of what the quote at `start` opens. A quote is doubled to stand for itself.
fn quoted(text: &str, start: usize, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), start + 1);
    loop {
        at += match *bytes.get(at)? {
            b'\\' if has_escapes => 2,
            byte if byte != bytes[start] => 1,
            quote if bytes.get(at + 1) == Some(&quote) => 2,
            _ => return Some(at + 1),
        };
    }
}

/// Text between two of the same `$tag$`, or else a parameter.
fn after_dollar(text: &str) -> Option<usize> {
    let end = run(text, 1, is_in_name);
    if !text[end..].starts_with('$') || text[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return Some(end);
    }
    let (tag, rest) = text.split_at(end + 1);
    Some(2 * tag.len() + rest.find(tag)?)
}

fn number(text: &str) -> usize {
    let digits = |start| run(text, start, |c| c.is_ascii_digit() || matches!(c, '.' | '_'));
    let end = digits(0);
    match text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}

/// Any other sign is a token of its own, so that the limit of tokens also bounds a run of them.
fn operator(text: &str) -> usize {
    const LONG: &str = "!~~* ->> !~~ !~* ~~* ~~~ <-> <=> :: := -> => ** // || <= >= <> != == << >> && ^@ <@ @> ~~ ~* !~";
    LONG.split(' ').find(|long| text.starts_with(long)).map_or(1, str::len)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str) -> (Vec<&str>, bool) {
        let mut all = Vec::new();
        let is_whole = scan(text, |_, span| all.push(&text[span]));
        (all, is_whole)
    }

    #[test]
    fn nothing_in_quotes_or_comments_is_a_token() {
        let text = "a$1\u{a0}'b''; (' -- ;\r\"c\"\"\" /* /* ; */ ' */ E'\\';'$t$ $$; $t$'\\'é.x->>1.5e-3$2";
        let expected = [
            "a$1",
            "'b''; ('",
            "\"c\"\"\"",
            "E'\\';'",
            "$t$ $$; $t$",
            "'\\'",
            "é",
            ".",
            "x",
            "->>",
            "1.5e-3",
            "$2",
        ];
        assert_eq!(pieces(text), (expected.to_vec(), true));
    }

    #[test]
    fn it_stops_before_what_is_not_closed() {
        for open in ["'a''", "\"a", "/* /* */", "/*/", "E'\\'", "E'\\", "$a$ $b$"] {
            assert_eq!(pieces(&format!("x {open}")), (vec!["x"], false), "{open}");
        }
    }
}
