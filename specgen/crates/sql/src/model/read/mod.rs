//! Reads the files that training libraries save. Every index and size is checked, and whatever is
//! not known is refused by name.

mod lightgbm;
mod onnx;
mod ubjson;
mod xgboost;

use std::borrow::Cow;

use specgen_ir::error::{Error, Result};

use super::Predictor;

/// What the models in a folder end with.
pub const EXTENSIONS: [&str; 7] = ["txt", "lgb", "model", "json", "ubj", "bst", "onnx"];

/// The extension tells the format, as it does to XGBoost. Any other file is LightGBM's if it starts
/// as theirs do, and else UBJSON, which is what XGBoost writes under other names.
pub fn read(name: &str, extension: &str, bytes: &[u8]) -> Result<Predictor> {
    match extension {
        "onnx" => onnx::read(name, bytes),
        "json" => xgboost::read_json(name, text(bytes)?),
        _ if bytes.starts_with(b"tree") => lightgbm::read(name, text(bytes)?),
        _ if bytes.starts_with(b"{L") => xgboost::read_ubjson(name, bytes),
        _ => Err(Error::refused("it is not LightGBM text, XGBoost .json or UBJSON, or .onnx")
            .help("save it with the library's `save_model`; a pickle cannot be read")),
    }
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(Error::refused)
}

/// Python and XGBoost write `NaN` and `Infinity` bare, which is not JSON. Outside of strings, they
/// become `null` and the number `largest`.
fn strict_json<'a>(text: &'a str, largest: &str) -> Cow<'a, str> {
    let (mut strict, mut copied, mut is_quoted) = (String::new(), 0, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        let (bare, number) = match byte {
            b'N' if !is_quoted => ("NaN", "null"),
            b'I' if !is_quoted => ("Infinity", largest),
            _ => {
                is_quoted ^= byte == b'"';
                if byte == b'\\' {
                    bytes.next();
                }
                continue;
            }
        };
        if at >= copied && text[at..].starts_with(bare) {
            strict.extend([&text[copied..at], number]);
            copied = at + bare.len();
        }
    }
    if copied == 0 { text.into() } else { (strict + &text[copied..]).into() }
}

fn unknown(what: &str, name: impl std::fmt::Display) -> Error {
    Error::refused(format!("the {what} `{}` is not supported", name.to_string().escape_debug()))
}

/// The item that a number from the file points at.
fn item<'a, T>(items: &'a [T], at: impl TryInto<usize>, what: &str) -> Result<&'a T> {
    let found = at.try_into().ok().and_then(|at| items.get(at));
    found.ok_or_else(|| Error::refused(format!("an index into `{what}` is out of range")))
}

/// A count or a position from the file.
fn natural(number: impl TryInto<usize>, what: &str) -> Result<usize> {
    number.try_into().map_err(|_| Error::refused(format!("`{what}` is negative")))
}

/// The points at which the answer can change, for a test of a value's integer part.
fn category_points(categories: &[usize]) -> Vec<f64> {
    categories
        .iter()
        .flat_map(|&code| [code as f64, code as f64 + 1.0])
        .chain([-1.0, 0.0])
        .collect()
}
