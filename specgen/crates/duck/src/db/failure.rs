//! DuckDB's errors as ours. Only this module knows how they are worded.

use serde_json::Value as Json;
use specgen_ir::error::{Class, Error, Span};
use specgen_runtime::TrapKind;

/// DuckDB may list a hundred overloads.
const MOST_LINES: usize = 7;

/// From the text of an error under `errors_as_json`.
pub(super) fn from_text(text: &str) -> Error {
    let details =
        text.find('{').and_then(|start| serde_json::from_str::<Json>(&text[start..]).ok());
    match details.filter(|details| details["exception_type"].is_string()) {
        Some(details) => from_fields(&details, "exception_type", "exception_message"),
        None => from_message(text),
    }
}

/// From what the `json_serialize_*` functions give in place of a tree.
pub(super) fn from_report(report: &Json) -> Error {
    from_fields(report, "error_type", "error_message")
}

fn from_fields(details: &Json, class: &str, message: &str) -> Error {
    let field = |name| details[name].as_str().unwrap_or_default();
    from_message(&format!("{} Error: {}", class_name(field(class)), field(message)))
        .at(location(field("location"), field("position")))
}

/// The first line is the message, and the others, such as candidates, are the help.
fn from_message(text: &str) -> Error {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let error =
        if first.starts_with("IO Error") { Error::io(first) } else { Error::refused(first) };
    let error = error.of_class(first.split_once(" Error:").and_then(|(name, _)| class(name)));
    let mut lines: Vec<&str> = rest.trim().lines().collect();
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES - 1.., ["\t..."]);
    }
    if lines.is_empty() { error } else { error.help(lines.join("\n").replace(": : ", ": ")) }
}

/// The `json_serialize_*` functions give the class in lower case.
fn class_name(class: &str) -> String {
    const NAMES: [&str; 3] = ["IO", "Out of Range", "Invalid Input"];
    match NAMES.into_iter().find(|name| name.eq_ignore_ascii_case(class)) {
        Some(name) => name.to_owned(),
        None => {
            let mut letters = class.chars();
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters)
                .collect()
        }
    }
}

fn location(location: &str, position: &str) -> Option<Span> {
    let [start, length]: [usize; 2] =
        serde_json::from_str(location).ok().or_else(|| Some([position.parse().ok()?, 0]))?;
    Some(start..start.checked_add(length)?)
}

/// The class of an error that the values caused while a query ran, as opposed to its text.
pub fn trap_kind(error: &Error) -> Option<TrapKind> {
    if let Class::Trap(kind) = error.class()? { Some(kind) } else { None }
}

/// What an error is about, where DuckDB's classes are too coarse to tell and only its words do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic<'a> {
    MissingTable(&'a str),
    /// A statement other than a SELECT was parsed.
    NoSelect,
    /// A file is not UTF-8.
    Encoding,
    /// A quote or a line end is out of place in a CSV file.
    Quoting,
    /// Something cannot be bound, and text is among its types.
    TextType,
    Column,
}

pub fn topic(error: &Error) -> Option<Topic<'_>> {
    let message = error.message();
    let has = |words: &str| {
        message.contains(words) || error.advice().iter().any(|advice| advice.contains(words))
    };
    let missing = message.strip_prefix("Catalog Error: Table with name ");
    Some(if let Some(name) = missing.and_then(|rest| rest.strip_suffix(" does not exist!")) {
        Topic::MissingTable(name.trim_matches('"'))
    } else if message.contains("Only SELECT statements can be serialized") {
        Topic::NoSelect
    } else if has("not utf-8 encoded") || has("invalid UTF-8") {
        Topic::Encoding
    } else if message.contains("state machine") || has("unterminated quote") {
        Topic::Quoting
    } else if error.class() == Some(Class::Binder) && message.contains("VARCHAR") {
        Topic::TextType
    } else if message.to_lowercase().contains("column") {
        Topic::Column
    } else {
        return None;
    })
}

fn class(name: &str) -> Option<Class> {
    Some(match &*name.to_ascii_lowercase() {
        "binder" => Class::Binder,
        "catalog" => Class::Catalog,
        "internal" => Class::Internal,
        "interrupt" => Class::Interrupt,
        "out of memory" => Class::Memory,
        "permission" => Class::Permission,
        "out of range" => Class::Trap(TrapKind::OutOfRange),
        "conversion" => Class::Trap(TrapKind::Conversion),
        "invalid input" => Class::Trap(TrapKind::InvalidInput),
        _ => return None,
    })
}
