//! Text that is lowered, cut into words, and counted.

use std::collections::BTreeMap;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use specgen_ir::error::{Error, Result};
use specgen_pack::models::tabled::{Tokenizer, grams};

use super::array::{Array, Element};
use super::proto::Node;
use super::{Operand, Reader, input, natural, text, unknown};

const WORD: &str = "[0-9A-Za-z_]";

/// One feature's text, on its way to being counted.
#[derive(Clone)]
pub struct Document {
    feature: usize,
    lowers: bool,
    tokenizer: Option<Tokenizer>,
}

impl<'a> Reader<'a> {
    pub(super) fn text_step(&mut self, node: &Node) -> Result<Operand<'a>> {
        let document = match self.get(input(node, 0)?)? {
            Operand::Document(document) => document,
            Operand::Array(Array { tensor, element: Element::Text, .. })
                if let Some(feature) =
                    self.graph.origin(tensor, 0).filter(|_| tensor.width == 1) =>
            {
                Document { feature, lowers: false, tokenizer: None }
            }
            _ => return Err(Error::refused("it does not take the text of one input")),
        };
        match (&*node.op_type, &document.tokenizer) {
            ("StringNormalizer", None) => {
                let lowers = lowers(node)? || document.lowers;
                Ok(Operand::Document(Document { lowers, ..document }))
            }
            ("Tokenizer", None) => {
                Ok(Operand::Document(Document { tokenizer: Some(tokenizer(node)?), ..document }))
            }
            ("TfIdfVectorizer", Some(tokenizer)) => {
                let (terms, width) = terms(node)?;
                let counts = self.graph.grams(
                    document.feature,
                    grams(document.lowers, tokenizer, &terms),
                    width,
                )?;
                Ok(Operand::Array(Array::row(counts)))
            }
            _ => Err(Error::refused(
                "the text is not normalised, then cut into words, and then counted",
            )),
        }
    }
}

fn lowers(node: &Node) -> Result<bool> {
    let locale = node.text("locale", "");
    if !node.strings("stopwords").is_empty() {
        return Err(unknown("attribute", "stopwords"));
    } else if !locale.is_empty() && !locale.starts_with("en_") && !locale.starts_with("C.") {
        return Err(unknown("locale", locale));
    }
    match node.text("case_change_action", "NONE") {
        "NONE" => Ok(false),
        "LOWER" => Ok(true),
        other => Err(unknown("case_change_action", other)),
    }
}

/// Parses RE2's syntax, whose classes are ASCII.
fn parse(pattern: &str) -> Option<Hir> {
    let (mut spelt, mut characters) = (String::new(), pattern.chars());
    while let Some(c) = characters.next() {
        match (c, (c == '\\').then(|| characters.next()).flatten()) {
            (_, Some('w')) => spelt += WORD,
            (_, Some('W')) => spelt += "[^0-9A-Za-z_]",
            (_, Some('d')) => spelt += "[0-9]",
            (_, Some('D')) => spelt += "[^0-9]",
            (_, Some('s')) => spelt += r"[\t\n\f\r ]",
            (_, Some('S')) => spelt += r"[^\t\n\f\r ]",
            (_, escaped) => spelt.extend([Some(c), escaped].into_iter().flatten()),
        }
    }
    regex_syntax::parse(&spelt).ok()
}

/// The one class of characters that a pattern repeats, with the least and the most of them.
fn repeated(pattern: &Hir) -> Option<(ClassUnicode, usize, usize)> {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => Some((class.clone(), 1, 1)),
        HirKind::Literal(literal) => {
            let c = text(&literal.0).ok()?.parse().ok()?;
            Some((ClassUnicode::new([ClassUnicodeRange::new(c, c)]), 1, 1))
        }
        HirKind::Repetition(it) if it.greedy => {
            let (class, ..) = repeated(&it.sub).filter(|inner| inner.2 == 1 && inner.1 == 1)?;
            Some((class, it.min as usize, it.max.unwrap_or(u32::MAX) as usize))
        }
        HirKind::Concat(parts) => parts.iter().map(repeated).reduce(|a, b| {
            let (a, b) = a.zip(b).filter(|(a, b)| a.0 == b.0)?;
            Some((a.0, a.1 + b.1, (a.2 + b.2).min(u32::MAX as usize)))
        })?,
        _ => None,
    }
}

fn tokenizer(node: &Node) -> Result<Tokenizer> {
    const ENDLESS: usize = u32::MAX as usize;
    if node.int("mark", 0) != 0 {
        return Err(unknown("attribute", "mark"));
    }
    let class = |pattern: &str| repeated(&parse(pattern)?).filter(|it| it.1 > 0);
    let (class, least, most) = match (node.strings("separators"), node.text("tokenexp", "")) {
        ([], pattern) => {
            // A whole run of the letters of words has a boundary at each end.
            let bare = pattern.strip_prefix(r"\b").and_then(|rest| rest.strip_suffix(r"\b"));
            let is_word = |it: &(ClassUnicode, _, _)| {
                class(WORD).is_some_and(|word| word.0 == it.0) && it.2 == ENDLESS
            };
            let found = bare.map_or_else(|| class(pattern), |bare| class(bare).filter(is_word));
            found.ok_or_else(|| {
                unknown("token pattern", pattern)
                    .help("use one that repeats one class of characters")
            })?
        }
        (separators, _) => {
            let mut inner = ClassUnicode::empty();
            for separator in separators {
                let found = class(text(separator)?).filter(|it| it.1 == 1);
                inner.union(
                    &found
                        .ok_or_else(|| unknown("separator", String::from_utf8_lossy(separator)))?
                        .0,
                );
            }
            inner.negate();
            (inner, 1, ENDLESS)
        }
    };
    let shortest = natural(node.int("mincharnum", 1), "mincharnum")?.min(ENDLESS);
    let ranges = class.iter().map(|range| (range.start(), range.end())).collect();
    Ok(Tokenizer { ranges, least: least.max(shortest), most })
}

type Terms<'n> = BTreeMap<&'n [Vec<u8>], usize>;

/// Each run of words that counts with its position among the counts, and the number of those.
fn terms(node: &Node) -> Result<(Terms<'_>, usize)> {
    if node.int("max_skip_count", 0) != 0 {
        return Err(unknown("attribute", "max_skip_count"));
    } else if node.text("mode", "") != "TF" {
        return Err(unknown("mode", node.text("mode", "")));
    }
    let (pool, starts, places) =
        (node.strings("pool_strings"), node.ints("ngram_counts"), node.ints("ngram_indexes"));
    let lengths = node.int("min_gram_length", 1)..=node.int("max_gram_length", 1);
    let (mut terms, mut next, mut width) = (Terms::new(), places.iter(), 0);
    let malformed = || Error::refused("its vocabulary is malformed");
    for (at, &start) in starts.iter().enumerate() {
        let end = starts.get(at + 1).map_or(Ok(pool.len()), |&end| natural(end, "ngram_counts"))?;
        for run in pool
            .get(natural(start, "ngram_counts")?..end)
            .ok_or_else(malformed)?
            .chunks_exact(at + 1)
        {
            let place = natural(*next.next().ok_or_else(malformed)?, "ngram_indexes")?;
            width = width.max(place.saturating_add(1));
            if lengths.contains(&(at as i64 + 1)) && terms.insert(run, place).is_some() {
                return Err(malformed());
            }
        }
    }
    Ok((terms, width))
}
