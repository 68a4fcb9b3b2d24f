//! From a row's values to JSON that any strict parser reads.

use core::fmt::Write;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::read::has_text_keys;
use crate::__shell::rows::{Cell, Scalar, Spelt, Style};
use crate::__v1::Full;
use crate::__v1::host::Type;
use crate::__v1::json::write::Writer;

pub(crate) fn value(writer: &mut Writer<'_>, cell: Option<Cell<'_>>) -> Result<(), Full> {
    // A full buffer drops what it is given, so this ends the work there.
    writer.out.reserve(64)?;
    let Some(cell) = cell else {
        writer.out.push_str("null");
        return Ok(());
    };
    match (cell.scalar(), cell.form.ty) {
        (Some(value), _) => scalar(writer, value),
        (_, Type::Struct(columns)) => {
            let fields = columns.iter().enumerate();
            object(writer, fields.map(|(at, column)| (column.name, cell.field(at))))
        }
        (_, Type::Tuple(columns)) => array(writer, (0..columns.len()).map(|at| cell.field(at))),
        (_, Type::Map(entry)) if has_text_keys(entry) => {
            let entries =
                cell.elements().flatten().filter_map(|entry| match entry.field(0)?.scalar()? {
                    Scalar::Text(key) => Some((key, entry.field(1))),
                    _ => None,
                });
            object(writer, entries)
        }
        _ => array(writer, cell.elements()),
    }
}

pub(crate) fn array<'c>(
    writer: &mut Writer<'_>,
    cells: impl Iterator<Item = Option<Cell<'c>>>,
) -> Result<(), Full> {
    writer.out.push('[');
    for cell in cells {
        writer.separate();
        value(writer, cell)?;
    }
    writer.out.push(']');
    Ok(())
}

fn object<'c>(
    writer: &mut Writer<'_>,
    members: impl Iterator<Item = (&'c str, Option<Cell<'c>>)>,
) -> Result<(), Full> {
    writer.out.push('{');
    for (key, cell) in members {
        writer.separate();
        scalar(writer, Scalar::Text(key))?;
        writer.out.push(':');
        value(writer, cell)?;
    }
    writer.out.push('}');
    Ok(())
}

fn scalar(writer: &mut Writer<'_>, value: Scalar<'_>) -> Result<(), Full> {
    let out = &mut writer.out;
    _ = match value {
        Scalar::Bool(flag) => write!(out, "{flag}"),
        Scalar::Int(int) => write!(out, "{int}"),
        Scalar::Float(float) if float.is_nan() => write!(out, "\"NaN\""),
        Scalar::Float(f64::INFINITY) => write!(out, "\"Infinity\""),
        Scalar::Float(f64::NEG_INFINITY) => write!(out, "\"-Infinity\""),
        Scalar::Float(float) => {
            writer.real(float);
            Ok(())
        }
        Scalar::Text(text) => {
            out.reserve(text.len())?;
            writer.string(text.chars());
            Ok(())
        }
        Scalar::Blob(bytes) => {
            out.reserve(bytes.len())?;
            write!(out, "\"{}\"", Base64Display::new(bytes, &STANDARD))
        }
        Scalar::Spelt(number @ (Spelt::Huge(_) | Spelt::Decimal(..))) => {
            write!(out, "{}", number.text(Style::Iso))
        }
        Scalar::Spelt(other) => write!(out, "\"{}\"", other.text(Style::Iso)),
    };
    Ok(())
}
