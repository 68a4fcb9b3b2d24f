//! Reads the files that training libraries save. Every index and size is checked, and whatever is
//! not known is refused by name.

mod catboost;
mod lightgbm;
mod onnx;
mod ubjson;
mod xgboost;

use std::borrow::Cow;

use specgen_ir::error::{Error, Result};

use super::Predictor;

/// What the models in a folder end with.
pub const EXTENSIONS: [&str; 8] = ["txt", "lgb", "model", "json", "ubj", "bst", "cbm", "onnx"];
pub const OTHER_EXTENSIONS: [&str; 11] = [
    "pkl",
    "pickle",
    "joblib",
    "skops",
    "pt",
    "pth",
    "safetensors",
    "h5",
    "keras",
    "tflite",
    "pmml",
];

/// Gives the bytes of a file beside the model's.
type Beside<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>>;

/// Reads a model that is one file.
pub fn read(name: &str, extension: &str, bytes: &[u8]) -> Result<Predictor> {
    read_with(name, extension, bytes, &mut |file| Err(Error::refused(format!("it needs {file:?}"))))
}

/// The extension tells the format, as it does to XGBoost. Any other file goes by how it starts, and
/// UBJSON is what XGBoost writes under other names.
pub fn read_with(
    name: &str,
    extension: &str,
    bytes: &[u8],
    beside: Beside<'_>,
) -> Result<Predictor> {
    match extension {
        _ if bytes.starts_with(catboost::MAGIC) => catboost::read_binary(name, bytes),
        "onnx" => onnx::read(name, bytes, beside),
        "json" if text(bytes)?.contains("\"features_info\"") => {
            catboost::read_json(name, text(bytes)?)
        }
        "json" => xgboost::read_json(name, text(bytes)?),
        _ if bytes.starts_with(b"tree") => lightgbm::read(name, text(bytes)?),
        _ if bytes.starts_with(b"{L") => xgboost::read_ubjson(name, bytes),
        _ => Err(unread(extension, bytes)),
    }
}

/// Names a format that is not read, and the way to one that is.
fn unread(extension: &str, bytes: &[u8]) -> Error {
    const SAVE: &str = "save a model of LightGBM, XGBoost or CatBoost with its `save_model`, and convert one of \
                        scikit-learn with `skl2onnx.to_onnx`";
    let (what, how) = match (extension, bytes) {
        ("pt" | "pth" | "safetensors", _) => {
            ("a file of PyTorch's", "export the model with `torch.onnx.export`")
        }
        ("h5" | "keras", _) | (_, [0x89, b'H', b'D', b'F', ..]) => {
            ("a file of Keras's", "export the model with `model.export(path, format=\"onnx\")`")
        }
        ("tflite", _) => ("a file of TensorFlow Lite's", "convert it with `tf2onnx`"),
        ("pmml", _) | (_, [b'<', ..]) => ("PMML or other XML", SAVE),
        ("skops", _) => ("a file of skops", SAVE),
        ("pkl" | "pickle" | "joblib", _) | (_, [0x80, 2..=5, ..]) => {
            ("a pickle, which only Python can read", SAVE)
        }
        (_, [b'b', b'i', b'n', b'f', ..]) => (
            "in XGBoost's old binary format",
            "load it with XGBoost 3.0 or earlier, and save it as `.ubj` or `.json`",
        ),
        _ => ("not LightGBM text, XGBoost .json or UBJSON, CatBoost .cbm or .json, or .onnx", SAVE),
    };
    Error::refused(format!("it is {what}")).help(how)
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
