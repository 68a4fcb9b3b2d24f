//! Values as Rust expressions that are valid in a `const`. No other module writes one.

use std::fmt::Debug;
use std::sync::LazyLock;

use super::Types;
use crate::ir::Ty;
use crate::types::{Int, Type};
use crate::value::Value;

/// The bytes of a long literal that go on one line.
const LINE: usize = 64;

/// A value that is not nested, for a place whose type is known.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => integer(*value < 0, value.unsigned_abs()),
        Value::Huge(value) => integer(false, *value),
        Value::Float(value) => float("f32", value, f64::from(*value), value.to_bits().into()),
        Value::Double(value) => float("f64", value, *value, value.to_bits()),
        Value::Text(value) => text(value),
        Value::Blob(bytes) => format!("b\"{}\".as_slice()", bytes.escape_ascii()),
        Value::Interval(value) => {
            format!("Interval::new({}, {}, {})", value.months, value.days, value.micros)
        }
        Value::Null | Value::List(_) | Value::Struct(_) => unreachable!("{value:?} is no scalar"),
    }
}

/// A string literal on one line, with every character that could mislead a reader escaped.
pub fn text(text: &str) -> String {
    format!("{text:?}")
}

/// The parts as a tuple, or the only one as it is.
pub fn tuple(parts: &[String]) -> String {
    if let [only] = parts { only.clone() } else { format!("({})", parts.join(", ")) }
}

fn integer(is_negative: bool, magnitude: u128) -> String {
    let mut digits = magnitude.to_string();
    if digits.len() > 5 {
        (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    if is_negative { format!("-{digits}") } else { digits }
}

fn float(ty: &str, value: &dyn Debug, wide: f64, bits: u64) -> String {
    match wide {
        f64::INFINITY => format!("{ty}::INFINITY"),
        f64::NEG_INFINITY => format!("{ty}::NEG_INFINITY"),
        _ if wide.is_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ => format!("{value:?}"),
    }
}

impl Types {
    /// A value as it is computed with, for a place whose type is known. NULL is the placeholder.
    pub fn bare_value(&self, ty: &Ty, value: &Value) -> String {
        match (ty, value) {
            (_, Value::Null) => self.bare_value(ty, &ty.placeholder()),
            (Ty::List(element), Value::List(items)) => {
                let values = items.iter().map(|item| self.field_value(element, item));
                let mut values = format!("&[{}]", values.collect::<Vec<_>>().join(", "));
                // A borrow of a call's result lives long enough only at the end of a constant.
                if values.contains('(') {
                    values = format!("const {{ {values} }}");
                }
                if !items.contains(&Value::Null) {
                    return format!("List::new({values})");
                }
                let flags: Vec<bool> = items.iter().map(|item| !item.is_null()).collect();
                format!("List::from_parts({values}, Some(&{flags:?}))")
            }
            (Ty::Struct(fields), Value::Struct(items)) => {
                let declared = self.declared(fields);
                let fields = declared.fields.iter().zip(&**fields).zip(&**items);
                let fields = fields.map(|((name, (_, ty)), item)| {
                    format!("{name}: {}", nullable(item, || self.field_value(ty, item)))
                });
                format!("{} {{ {} }}", declared.name, fields.collect::<Vec<_>>().join(", "))
            }
            _ => scalar(value),
        }
    }

    /// The same for any place in a function: the expression has its type by itself.
    pub fn typed_value(&self, ty: &Ty, value: &Value) -> String {
        let plain = self.bare_value(ty, value);
        match ty {
            Ty::Int(_) | Ty::F32 | Ty::F64 if !plain.contains("::") => {
                format!("{plain}_{}", self.bare(ty, "'_"))
            }
            Ty::List(element) => {
                let element = self.field(element, "'_");
                format!("const {{ List::<{element}>{} }}", &plain["List".len()..])
            }
            Ty::Struct(_) => format!("const {{ {plain} }}"),
            _ => plain,
        }
    }

    /// A value as a row or a list holds it.
    pub fn field_value(&self, ty: &Type, value: &Value) -> String {
        let bare = self.bare_value(&Ty::of(ty), value);
        match super::types::wrapper(ty) {
            Some((wrap, _)) => format!("{wrap}({bare})"),
            None => bare,
        }
    }
}

/// Whether Rust gives a number with no suffix this type when nothing else decides.
pub fn is_default(ty: &Ty) -> bool {
    matches!(ty, Ty::Int(Int::I32) | Ty::F64)
}

/// An `Opt` that holds what `write` gives, unless `value` is NULL.
pub fn nullable(value: &Value, write: impl FnOnce() -> String) -> String {
    if value.is_null() { "Opt::NULL".to_owned() } else { format!("Opt::new({})", write()) }
}

/// The shortest spelling of each byte that is safe at the start of a continued line.
static ESCAPES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let escape = |byte: u8| match byte {
        0 => "\\0".to_owned(),
        b' ' => "\\x20".to_owned(),
        _ => byte.escape_ascii().to_string(),
    };
    (0..=u8::MAX).map(escape).collect()
});

/// Appends the inside of a long byte string, as continued lines.
pub fn write_bytes(out: &mut String, bytes: &[u8]) {
    // Macros run this unoptimised on many megabytes, where a call for each byte is the cost.
    let escapes: Vec<([u8; 4], usize)> = (ESCAPES.iter())
        .map(|text| (std::array::from_fn(|at| *text.as_bytes().get(at).unwrap_or(&0)), text.len()))
        .collect();
    let escapes = &escapes[..];
    let mut line = [0; 4 * LINE];
    for bytes in bytes.chunks(LINE) {
        let (mut at, mut len) = (0, 0);
        while at < bytes.len() {
            let (escape, count) = escapes[bytes[at] as usize];
            [line[len], line[len + 1], line[len + 2], line[len + 3]] = escape;
            (at, len) = (at + 1, len + count);
        }
        out.push_str(&String::from_utf8_lossy(&line[..len]));
        out.push_str("\\\n");
    }
}

/// Appends the inside of a long string, as continued lines.
pub fn write_text(out: &mut String, mut rest: &str) {
    while !rest.is_empty() {
        let (line, after) = rest.split_at(rest.ceil_char_boundary(LINE));
        let quoted = text(line);
        let inside = &quoted[1..quoted.len() - 1];
        // A continued line loses the spaces that it starts with.
        match inside.strip_prefix(' ') {
            Some(inside) => out.extend(["\\x20", inside]),
            None => out.push_str(inside),
        }
        out.push_str("\\\n");
        rest = after;
    }
}
