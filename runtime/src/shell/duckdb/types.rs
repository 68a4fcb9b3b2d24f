//! A column's type, as DuckDB is told it.

use core::ffi::c_char;
use std::ffi::CString;

use super::api::{Handle, api};
use crate::__v1::host::Type;

/// A `duckdb_logical_type`.
pub struct Logical(pub Handle);

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: DuckDB made it, and copies it wherever it is passed.
        unsafe { (api().destroy_logical_type)(&mut self.0) }
    }
}

/// Which way a value goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// An ENUM is then text and an ARRAY a list, so that DuckDB binds either.
    In,
    Out,
}

/// Calls `make` with a C array of the names. The compiler has refused any that holds a NUL.
fn with_names<'n>(
    names: impl Iterator<Item = &'n str>,
    make: impl FnOnce(*const *const c_char, u64) -> Handle,
) -> Handle {
    let names: Vec<CString> = names.map(|name| CString::new(name).unwrap_or_default()).collect();
    let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    make(pointers.as_ptr(), pointers.len() as u64)
}

impl Logical {
    pub fn of(ty: &Type, way: Way) -> Self {
        let (api, of) = (api(), |ty| Self::of(ty, way));
        // SAFETY: each handle and each array lasts for the call that takes it.
        Self(unsafe {
            match (ty, way) {
                (&Type::Decimal(width, scale), _) => (api.create_decimal_type)(width, scale),
                (Type::Enum(labels), Way::Out) => {
                    with_names(labels.iter().copied(), |names, count| {
                        (api.create_enum_type)(names, count)
                    })
                }
                (Type::Array(element, size), Way::Out) => {
                    (api.create_array_type)(of(element).0, *size as u64)
                }
                (Type::List(element) | Type::Array(element, _), _) => {
                    (api.create_list_type)(of(element).0)
                }
                (Type::Map(entry), _) => {
                    (api.create_map_type)(of(&entry.fields()[0].ty).0, of(&entry.fields()[1].ty).0)
                }
                (Type::Struct(columns) | Type::Tuple(columns), _) => {
                    let types: Vec<Self> = columns.iter().map(|column| of(&column.ty)).collect();
                    let handles: Vec<Handle> = types.iter().map(|ty| ty.0).collect();
                    with_names(columns.iter().map(|column| column.name), |names, count| {
                        (api.create_struct_type)(handles.as_ptr(), names, count)
                    })
                }
                _ => (api.create_logical_type)(number(ty)),
            }
        })
    }

    pub fn list(&self) -> Self {
        // SAFETY: the handle is a type.
        Self(unsafe { (api().create_list_type)(self.0) })
    }
}

/// The `duckdb_type` of one that has no parameters.
fn number(ty: &Type) -> u32 {
    match ty {
        Type::Boolean => 1,
        Type::I8 => 2,
        Type::I16 => 3,
        Type::I32 => 4,
        Type::I64 => 5,
        Type::U8 => 6,
        Type::U16 => 7,
        Type::U32 => 8,
        Type::U64 => 9,
        Type::Float => 10,
        Type::Double => 11,
        Type::Timestamp(0) => 20,
        Type::Timestamp(3) => 21,
        Type::Timestamp(9) => 22,
        Type::Timestamp(_) => 12,
        Type::Date => 13,
        Type::Time => 14,
        Type::Interval => 15,
        Type::I128 => 16,
        Type::Blob => 18,
        Type::Uuid => 27,
        Type::TimestampTz => 31,
        Type::U128 => 32,
        _ => 17,
    }
}
