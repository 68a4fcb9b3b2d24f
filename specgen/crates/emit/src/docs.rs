//! Doc comments, in which the user's text can become neither code, markup nor a doctest.

use proc_macro2::TokenStream;
use quote::quote;
use specgen_ir::Program;
use specgen_ir::types::Column;
use specgen_pack::file::Contract;

/// Where a program came from, for the docs and the fingerprint.
pub struct About<'a> {
    pub text: &'a str,
    pub fingerprint: &'a str,
    /// The names of the inputs that were inferred.
    pub inferred: &'a [String],
    /// The label of each part that was frozen, and whether it came from the training rows.
    pub frozen: Vec<(&'a str, bool)>,
    /// If the program is for a pack.
    pub contract: Option<&'a Contract>,
}

/// The section of `run_one`.
pub const ERRORS: &str = "# Errors\n\nA SQL run-time error, such as an overflow, or a limit of the arena that was reached.";

/// Doc attributes for some lines.
pub fn doc(text: &str) -> TokenStream {
    let lines = text.lines().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// One line with no character that ends a comment or that rustc rejects in one.
fn visible(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' => "    ".to_owned(),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => c.escape_unicode().to_string(),
        _ if c.is_control() => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(shown).collect()
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Inline code. Text comes before it on its line, or three backticks would open a block.
pub fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let pad = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", visible(text))
}

pub fn column(column: &Column, is_inferred: bool) -> String {
    let not_null = if column.nullable { "" } else { " NOT NULL" };
    let origin = if is_inferred { ", inferred from the query" } else { "" };
    format!("Column {}: {}{origin}.", code(&column.name), code(&format!("{}{not_null}", column.ty)))
}

/// The query, and what was inferred and frozen for it.
pub fn query(about: &About, program: &Program) -> String {
    let inputs = &program.inputs;
    let fence = fence(about.text, 3);
    let mut lines = vec![String::new(), "# Query".to_owned(), String::new(), format!("{fence}sql")];
    lines.extend(about.text.trim().lines().map(visible));
    lines.push(fence);
    let mut section = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend([String::new(), format!("# {title}"), String::new()]);
            lines.extend(items);
        }
    };
    let promises = [
        ("The rows of one request have the same", &program.group),
        ("No two requests may have the same", &program.key),
    ];
    let promises =
        promises.into_iter().filter(|(_, columns)| !columns.is_empty()).map(|(words, columns)| {
            let names: Vec<_> = columns.iter().map(|&at| code(&inputs[at].name)).collect();
            format!("- {words} {}.", names.join(" and "))
        });
    section("Requests", promises.collect());
    let inferred = inputs.iter().filter(|input| about.inferred.contains(&input.name));
    let inferred = inferred
        .map(|input| format!("- Column {}: {}", code(&input.name), code(&input.ty.to_string())));
    section("Inferred input columns", inferred.collect());
    let frozen = about.frozen.iter().map(|&(label, is_fitted)| {
        let origin = if is_fitted { "the training rows" } else { "the static tables" };
        format!("- From {origin}: {}", code(label))
    });
    section("Frozen at build time", frozen.collect());
    lines.join("\n")
}
