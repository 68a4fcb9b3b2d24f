//! Moves values out of and into DuckDB's flat vectors.
//!
//! The loops are plain on purpose: cargo builds macros unoptimised, and there each iterator
//! adapter costs a call for each value.

use std::collections::HashMap;
use std::slice;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_runtime::Interval;

use super::api::*;

/// DuckDB flips a UUID's top bit, so that UUIDs sort as signed numbers.
const UUID_FLIP: u128 = 1 << 127;

static NULL: Value = Value::Null;

/// The integer in which DuckDB keeps a value of this type, if it does.
fn physical(ty: &Type) -> Option<Int> {
    Some(match ty {
        Type::Int(int) => *int,
        Type::Decimal { width: ..=4, .. } => Int::I16,
        Type::Decimal { width: ..=9, .. } | Type::Date => Int::I32,
        Type::Decimal { width: ..=18, .. } => Int::I64,
        Type::Time | Type::Timestamp(_) | Type::TimestampTz => Int::I64,
        Type::Decimal { .. } => Int::I128,
        Type::Uuid => Int::U128,
        Type::Enum(labels) if labels.len() <= u8::MAX.into() => Int::U8,
        Type::Enum(labels) if labels.len() <= u16::MAX.into() => Int::U16,
        Type::Enum(_) => Int::U32,
        _ => return None,
    })
}

/// Runs `$body` with `$T` as the Rust type of `$int`.
macro_rules! with_int {
    ($int:expr, $T:ident => $body:expr) => {
        with_int!($int, $T, $body, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128,
            U8 u8, U16 u16, U32 u32, U64 u64, U128 u128)
    };
    ($int:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),+) => {
        match $int {
            $(Int::$variant => {
                type $T = $rust;
                $body
            })+
        }
    };
}

/// Appends the first `len` values of `vector` to `out`.
///
/// # Safety
/// `vector` is flat, of type `ty`, and holds at least `len` values.
pub(super) unsafe fn read(vector: VectorPtr, ty: &Type, len: usize, out: &mut Vec<Value>) {
    // SAFETY: the caller's promise. Each arm reads the layout that DuckDB documents for its type,
    // and only where the validity mask says that there is a value.
    unsafe {
        let validity = duckdb_vector_get_validity(vector);
        let data = duckdb_vector_get_data(vector);
        out.reserve(len);
        macro_rules! each {
            ($row:ident => $value:expr) => {{
                let mut $row = 0;
                while $row < len {
                    let valid =
                        validity.is_null() || *validity.add($row / 64) >> ($row % 64) & 1 == 1;
                    out.push(if valid { $value } else { Value::Null });
                    $row += 1;
                }
            }};
        }
        let bytes = |row| {
            let string = data.cast::<RawString>().add(row);
            let len = duckdb_string_t_length(*string) as usize;
            slice::from_raw_parts(duckdb_string_t_data(string).cast::<u8>(), len)
        };
        let text = |row| match str::from_utf8(bytes(row)) {
            Ok(text) => Value::Text(text.into()),
            Err(_) => Value::Text(String::from_utf8_lossy(bytes(row)).into()),
        };
        let children = |child, ty, len| {
            let mut values = Vec::new();
            read(child, ty, len, &mut values);
            values
        };
        match (ty, physical(ty)) {
            (Type::Enum(labels), Some(int)) => {
                with_int!(int, T => each!(row => labels[*data.cast::<T>().add(row) as usize].as_str().into()))
            }
            (_, Some(Int::U128)) => {
                let flip = if *ty == Type::Uuid { UUID_FLIP } else { 0 };
                each!(row => Value::Huge(data.cast::<u128>().add(row).read_unaligned() ^ flip))
            }
            (_, Some(Int::I128)) => {
                each!(row => Value::Int(data.cast::<i128>().add(row).read_unaligned()))
            }
            (_, Some(int)) => {
                with_int!(int, T => each!(row => Value::Int(*data.cast::<T>().add(row) as _)))
            }
            (Type::Boolean, _) => each!(row => Value::Bool(*data.cast::<u8>().add(row) != 0)),
            (Type::Float, _) => each!(row => Value::Float(*data.cast::<f32>().add(row))),
            (Type::Double, _) => each!(row => Value::Double(*data.cast::<f64>().add(row))),
            (Type::Interval, _) => each!(row => Value::Interval(*data.cast::<Interval>().add(row))),
            (Type::Varchar | Type::Json, _) => each!(row => text(row)),
            (Type::Blob, _) => each!(row => Value::Blob(bytes(row).into())),
            (Type::List(element) | Type::Map(element), _) => {
                let count = duckdb_list_vector_get_size(vector) as usize;
                let items = children(duckdb_list_vector_get_child(vector), element, count);
                each!(row => match *data.cast::<ListEntry>().add(row) {
                    ListEntry { length: 0, .. } => Value::List([].into()),
                    entry => Value::List(items[entry.offset as usize..][..entry.length as usize].into()),
                })
            }
            (Type::Array(element, size), _) => {
                let items = children(duckdb_array_vector_get_child(vector), element, len * size);
                each!(row => Value::List(items[row * size..][..*size].into()))
            }
            (Type::Struct(fields), _) => {
                let fields: Vec<_> = (fields.iter().zip(0..))
                    .map(|((_, ty), at)| {
                        children(duckdb_struct_vector_get_child(vector, at), ty, len)
                    })
                    .collect();
                each!(row => Value::Struct(fields.iter().map(|field| field[row].clone()).collect()))
            }
            _ => out.resize(out.len() + len, Value::Null),
        }
    }
}

/// Stores `len` rows in an empty chunk. `column` gives the values at a position.
///
/// # Safety
/// `chunk` has these types, and room for the rows.
pub(super) unsafe fn fill<'v>(
    chunk: ChunkPtr,
    types: &[Type],
    len: usize,
    column: impl Fn(usize) -> Vec<&'v Value>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        for (index, ty) in types.iter().enumerate() {
            let values = column(index);
            if values.len() != len {
                return Err(Error::internal("a column has the wrong number of values"));
            }
            write(duckdb_data_chunk_get_vector(chunk, index as u64), ty, &values)?;
        }
        duckdb_data_chunk_set_size(chunk, len as u64);
    }
    Ok(())
}

/// # Safety
/// `vector` is empty, flat and of type `ty`, with room for the values.
pub(super) unsafe fn write(vector: VectorPtr, ty: &Type, values: &[&Value]) -> Result<()> {
    let misfit = |value: &Value| Error::internal(format!("{value:?} is no {ty}"));
    // SAFETY: the caller's promise. Each arm writes the layout that DuckDB documents for its type,
    // and a list's child is reserved before it is written.
    unsafe {
        let data = duckdb_vector_get_data(vector);
        macro_rules! each {
            ($row:ident, $pattern:pat $(if $guard:expr)? => $store:expr) => {{
                let mut $row = 0;
                while $row < values.len() {
                    match values[$row] {
                        Value::Null => {
                            duckdb_vector_ensure_validity_writable(vector);
                            let validity = duckdb_vector_get_validity(vector);
                            duckdb_validity_set_row_invalid(validity, $row as u64);
                        }
                        $pattern $(if $guard)? => $store,
                        other => return Err(misfit(other)),
                    }
                    $row += 1;
                }
            }};
        }
        let string = |row: usize, bytes: &[u8]| {
            let (start, len) = (bytes.as_ptr().cast(), bytes.len() as u64);
            duckdb_unsafe_vector_assign_string_element_len(vector, row as u64, start, len)
        };
        match (ty, physical(ty)) {
            (Type::Enum(labels), Some(int)) => {
                let codes: HashMap<&str, usize> =
                    labels.iter().map(String::as_str).zip(0..).collect();
                with_int!(int, T => each!(row, Value::Text(label) if codes.contains_key(&**label) => {
                    *data.cast::<T>().add(row) = codes[&**label] as T
                }))
            }
            (_, Some(Int::U128)) => {
                let flip = if *ty == Type::Uuid { UUID_FLIP } else { 0 };
                each!(row, Value::Huge(x) => data.cast::<u128>().add(row).write_unaligned(x ^ flip))
            }
            (_, Some(Int::I128)) => {
                each!(row, Value::Int(x) => data.cast::<i128>().add(row).write_unaligned(*x))
            }
            (_, Some(int)) => {
                let (least, greatest) = int.range().unwrap_or_default();
                with_int!(int, T => each!(row, Value::Int(x) if least <= *x && *x <= greatest => {
                    *data.cast::<T>().add(row) = *x as _
                }))
            }
            (Type::Boolean, _) => each!(row, Value::Bool(x) => *data.cast::<bool>().add(row) = *x),
            (Type::Float, _) => each!(row, Value::Float(x) => *data.cast::<f32>().add(row) = *x),
            (Type::Double, _) => each!(row, Value::Double(x) => *data.cast::<f64>().add(row) = *x),
            (Type::Interval, _) => {
                each!(row, Value::Interval(x) => *data.cast::<Interval>().add(row) = *x)
            }
            (Type::Varchar | Type::Json, _) => {
                each!(row, Value::Text(text) => string(row, text.as_bytes()))
            }
            (Type::Blob, _) => each!(row, Value::Blob(bytes) => string(row, bytes)),
            (Type::List(element) | Type::Map(element), _) => {
                let mut all = Vec::new();
                each!(row, Value::List(items) => {
                    let (offset, length) = (all.len() as u64, items.len() as u64);
                    *data.cast::<ListEntry>().add(row) = ListEntry { offset, length };
                    all.extend(items.iter());
                });
                duckdb_list_vector_reserve(vector, all.len() as u64);
                write(duckdb_list_vector_get_child(vector), element, &all)?;
                duckdb_list_vector_set_size(vector, all.len() as u64);
            }
            (Type::Array(element, size), _) => {
                each!(row, Value::List(items) if items.len() == *size => ());
                let all = values.iter().flat_map(|value| (0..*size).map(|at| item(value, at)));
                write(duckdb_array_vector_get_child(vector), element, &all.collect::<Vec<_>>())?;
            }
            (Type::Struct(fields), _) => {
                each!(row, Value::Struct(items) if items.len() == fields.len() => ());
                for (at, (_, ty)) in fields.iter().enumerate() {
                    let field: Vec<_> = values.iter().map(|value| item(value, at)).collect();
                    write(duckdb_struct_vector_get_child(vector, at as u64), ty, &field)?;
                }
            }
            (Type::Null, _) => each!(row, _ if false => ()),
            _ => return Err(Error::refused(format!("cannot store a value of the type {ty}"))),
        }
    }
    Ok(())
}

/// DuckDB wants the children of a NULL array or struct to be NULL too.
fn item(parent: &Value, at: usize) -> &Value {
    parent.items().map_or(&NULL, |items| &items[at])
}
