//! Finding text in text, patterns with wildcards, and distances.

use specgen_ir::{Builder, Cmp, Var};
use specgen_runtime::__v1::{Cause, Full, Limit};

use super::concat::lower;
use super::slice::{count, strlen};
use crate::functions::pattern::{DOUBLE, VARCHAR};
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

pub(super) const NEEDLE: Pattern = VARCHAR.such_as(&["'a'", "'ab'", "' '", "'é'", "'-'", "''"]);
const LIKE: Pattern = VARCHAR.such_as(&[
    "'a%'", "'%a'", "'%A%'", "'a%c'", "'_b_'", "'%a%b%'", "'a%b%a'", "'_%'", "'%!%%'", "'é_'",
]);
const GLOB: Pattern = VARCHAR.such_as(&["'a*'", "'*[a-c]?'", "'[!a]*'", "'*\\**'", "'[a'"]);

/// The most parts between wildcards that are looked for by straight code.
const MOST_SCANNED: usize = 6;

static STARTS_WITH: &Kernel = kernel!(text::starts_with(&str, &str) -> bool);
static ENDS_WITH: &Kernel = kernel!(text::ends_with(&str, &str) -> bool);
pub(super) static CONTAINS: &Kernel = kernel!(text::contains(&str, &str) -> bool);

pub(super) fn register(rules: &mut Rules) {
    let pair = &[VARCHAR, NEEDLE];
    rules.direct("contains", pair, CONTAINS);
    rules.direct("starts_with prefix ^@", pair, STARTS_WITH);
    rules.direct("ends_with suffix", pair, ENDS_WITH);
    rules.rule("instr position strpos", pair, |b, call| {
        Ok(count(b, kernel!(text::position(&str, &str) -> i64), &call.values()).into())
    });

    let params = [VARCHAR, LIKE, VARCHAR.such_as(&["'!'", "'\\'", "''"])];
    for (operator, function, ignores_case, is_negated) in [
        ("~~", "like_escape", false, false),
        ("!~~", "not_like_escape", false, true),
        ("~~*", "ilike_escape", true, false),
        ("!~~*", "not_ilike_escape", true, true),
    ] {
        for (name, params) in [(operator, &params[..2]), (function, &params)] {
            rules.rule(name, params, move |b, call| {
                let fits = like(b, call, ignores_case);
                Ok(if is_negated { b.not(fits) } else { fits }.into())
            });
        }
    }
    rules.direct(
        "~~~",
        &[VARCHAR, GLOB],
        kernel!(text::glob(work, &str, &str) -> Result<bool, Limit>),
    );
    register_distances(rules);
}

fn register_distances(rules: &mut Rules) {
    let pair = &[VARCHAR, VARCHAR];
    let edits = kernel!(text::levenshtein(work, &str, &str) -> Result<i64, Limit>);
    rules.direct("levenshtein editdist3", pair, edits);
    let with_swaps = kernel!(text::damerau_levenshtein(work, &str, &str) -> Result<i64, Limit>);
    rules.direct("damerau_levenshtein", pair, with_swaps);
    let hamming = kernel!(text::hamming(&str, &str) -> Result<i64, Cause>);
    rules.direct("hamming mismatches", pair, hamming);
    rules.direct("jaccard", pair, kernel!(text::jaccard(&str, &str) -> Result<f64, Cause>));
    let jaro = kernel!(text::jaro(arena, &str, &str, f64) -> Result<f64, Full>);
    let winkler = kernel!(text::jaro_winkler(arena, &str, &str, f64) -> Result<f64, Full>);
    for (name, score) in [("jaro_similarity", jaro), ("jaro_winkler_similarity", winkler)] {
        rules.rule(name, pair, move |b, call| {
            let args = [call.values(), vec![b.literal(0.0_f64)]].concat();
            Ok(b.call(score, &args))
        });
        rules.direct(name, &[VARCHAR, VARCHAR, DOUBLE.such_as(&["0.5", "0.8", "1"])], score);
    }
}

fn like(b: &mut Builder, call: &Call<'_>, ignores_case: bool) -> Var {
    let [text, pattern] = [0, 1]
        .map(|at| call.args[at].value)
        .map(|text| if ignores_case { lower(b, text) } else { text });
    let escape = call.args.get(2).map_or_else(|| b.literal(""), |arg| arg.value);
    let [written, known] = [pattern, escape].map(|text| b.value_of(text)?.as_text());
    let is_escaped = |escape: &str| {
        let escape = if ignores_case { escape.to_ascii_lowercase() } else { escape.into() };
        escape.len() > 1 || !escape.is_empty() && written.is_none_or(|text| text.contains(&escape))
    };
    if known.is_none_or(is_escaped) {
        let general = match ignores_case {
            true => kernel!(text::ilike_escape(work, &str, &str, &str) -> Result<bool, Cause>),
            false => kernel!(text::like_escape(work, &str, &str, &str) -> Result<bool, Cause>),
        };
        return b.call(general, &[text, pattern, escape]).value;
    }
    let simple = written.map(str::to_owned).and_then(|pattern| simple_like(b, text, &pattern));
    simple.unwrap_or_else(|| {
        b.call(kernel!(text::like(work, &str, &str) -> Result<bool, Limit>), &[text, pattern]).value
    })
}

/// A test that needs no general matcher, if the pattern has one.
fn simple_like(b: &mut Builder, text: Var, pattern: &str) -> Option<Var> {
    let parts: Vec<&str> = pattern.split('%').collect();
    let (kernel, literals) = match (pattern.contains('_'), &parts[..]) {
        (true, [_]) => (kernel!(text::like_fixed(&str, &str) -> bool), &parts[..]),
        (true, _) => return None,
        (_, [whole]) => {
            let whole = b.literal(*whole);
            return Some(b.compare(Cmp::Eq, text, whole));
        }
        (_, [_, ""]) => (STARTS_WITH, &parts[..1]),
        (_, ["", _]) => (ENDS_WITH, &parts[1..]),
        (_, [_, _]) => (kernel!(text::has_ends(&str, &str, &str) -> bool), &parts[..]),
        (_, ["", _, ""]) => (CONTAINS, &parts[1..2]),
        (_, [first, middle @ .., last]) if middle.len() <= MOST_SCANNED => {
            return Some(scanned_like(b, text, first, middle, last));
        }
        _ => return None,
    };
    let mut args = vec![text];
    args.extend(literals.iter().map(|&literal| b.literal(literal)));
    Some(b.call(kernel, &args).value)
}

/// Whether text starts with `first`, has each of `middle` in turn, and then ends with `last`.
fn scanned_like(b: &mut Builder, text: Var, first: &str, middle: &[&str], last: &str) -> Var {
    let step = |b: &mut Builder, kernel, at: Var, part: &str| {
        let args = [text, at, b.literal(part)];
        if part.is_empty() { at } else { b.call(kernel, &args).value }
    };
    let (zero, len) = (b.literal(0_i64), strlen(b, text));
    let start = step(b, kernel!(text::scan::literal(&str, i64, &str) -> i64), zero, first);
    let past = kernel!(text::scan::past(&str, i64, &str) -> i64);
    let at = middle.iter().fold(start, |at, part| step(b, past, at, part));
    let end = step(b, kernel!(text::scan::literal_back(&str, i64, &str) -> i64), len, last);
    let tests = [b.compare(Cmp::Ge, at, zero), b.compare(Cmp::Ge, end, at)];
    b.all(tests)
}
