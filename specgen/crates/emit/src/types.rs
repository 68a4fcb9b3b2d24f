//! The Rust types of SQL types: as rows hold them, as owned rows do, and as they are computed with.

use std::sync::Arc;

use indexmap::IndexMap;
use specgen_ir::types::{Column, Type, Unit};
use specgen_ir::{Program, Table, Ty};

use super::names::{Scope, field_names};

pub type Fields = Arc<[(String, Type)]>;

/// A generated struct.
#[derive(Clone, Debug)]
pub struct RowStruct {
    pub name: String,
    /// Whether it has a lifetime.
    pub borrows: bool,
    /// As they are written, `r#` included.
    pub fields: Vec<String>,
}

/// Knows the struct that is declared for each STRUCT type of a program.
pub struct Types {
    pub structs: IndexMap<Fields, RowStruct>,
    /// How many of them, from the first, a row holds.
    pub exported: usize,
}

impl Types {
    pub fn new(program: &Program) -> Self {
        let mut types = Self { structs: IndexMap::new(), exported: 0 };
        let mut scope = Scope::default();
        for column in program.inputs.iter().chain(&program.outputs) {
            types.declare(&column.name, &column.ty.stored(), &mut scope);
        }
        types.exported = types.structs.len();
        for series in program.tables.iter().flat_map(Table::series) {
            types.declare(&series.column.name, &series.column.ty.stored(), &mut scope);
        }
        for var in &program.vars {
            match &var.ty {
                Ty::List(element) | Ty::Buffer(element) => {
                    types.declare(&var.name, element, &mut scope);
                }
                Ty::Struct(all) => types.declare(&var.name, &Type::Struct(all.clone()), &mut scope),
                _ => {}
            }
        }
        types
    }

    fn declare(&mut self, name: &str, ty: &Type, scope: &mut Scope) {
        match ty {
            Type::List(element) => self.declare(name, element, scope),
            Type::Struct(fields) if !self.structs.contains_key(fields) => {
                let declared = RowStruct {
                    name: scope.type_name(name),
                    borrows: borrows(ty),
                    fields: field_names(fields.iter().map(|(name, _)| name.as_str())),
                };
                self.structs.insert(fields.clone(), declared);
                for (field, ty) in &**fields {
                    self.declare(&format!("{name} {field}"), ty, scope);
                }
            }
            _ => {}
        }
    }

    /// The struct for the fields of a [`Type::stored`].
    pub fn declared(&self, fields: &Fields) -> &RowStruct {
        &self.structs[fields]
    }

    /// The type that a row or a list holds.
    pub fn field(&self, ty: &Type, lifetime: &str) -> String {
        match ty.stored() {
            Type::Decimal { width, scale } => format!("Decimal<{width}, {scale}>"),
            Type::Varchar => format!("Str<{lifetime}>"),
            Type::Blob => format!("Bytes<{lifetime}>"),
            Type::Uuid => "Uuid".to_owned(),
            Type::Date => "Date".to_owned(),
            Type::Time => "Time".to_owned(),
            Type::Timestamp(Unit::Micro) => "Timestamp".to_owned(),
            Type::Timestamp(unit) => format!("Timestamp<{}>", unit.digits()),
            other => self.bare(&Ty::of(&other), lifetime),
        }
    }

    /// The type that an owned row holds.
    pub fn owned(&self, ty: &Type) -> String {
        match ty.stored() {
            Type::Varchar => "String".to_owned(),
            Type::Blob => "Vec<u8>".to_owned(),
            Type::List(element) => format!("OwnedList<{}>", self.owned(&element)),
            Type::Struct(fields) => format!("Owned{}", self.declared(&fields).name),
            other => self.field(&other, "'_"),
        }
    }

    /// The type of a variable that is neither a buffer nor a static row.
    pub fn bare(&self, ty: &Ty, lifetime: &str) -> String {
        let reference = if lifetime == "'_" { "&".to_owned() } else { format!("&{lifetime} ") };
        match ty {
            Ty::Bool => "bool".to_owned(),
            Ty::Int(int) => int.rust_name().to_owned(),
            Ty::F32 => "f32".to_owned(),
            Ty::F64 => "f64".to_owned(),
            Ty::Str => format!("{reference}str"),
            Ty::Bytes => format!("{reference}[u8]"),
            Ty::Interval => "Interval".to_owned(),
            Ty::List(element) => format!("List<{lifetime}, {}>", self.field(element, lifetime)),
            Ty::Struct(fields) => self.declared(fields).with(lifetime),
            Ty::Buffer(_) | Ty::Row(_) => unreachable!("{ty:?} is never spelt out"),
        }
    }
}

impl RowStruct {
    pub(crate) fn of(name: &str, columns: &[Column]) -> Self {
        Self {
            name: name.to_owned(),
            borrows: columns.iter().any(|column| borrows(&column.ty)),
            fields: field_names(columns.iter().map(|column| column.name.as_str())),
        }
    }

    /// The type, with its lifetime if it has one.
    pub fn with(&self, lifetime: &str) -> String {
        if self.borrows { format!("{}<{lifetime}>", self.name) } else { self.name.clone() }
    }
}

pub fn borrows(ty: &Type) -> bool {
    let is_borrowed = |ty: &Type| matches!(ty, Type::Varchar | Type::Blob | Type::List(_));
    ty.stored().find(&is_borrowed).is_some()
}

/// Where a row holds a type in a wrapper: the function that puts it on, and the method that takes
/// it off.
pub fn wrapper(ty: &Type) -> Option<(&'static str, &'static str)> {
    Some(match ty.stored() {
        Type::Decimal { .. } => ("Decimal::from_raw", "unscaled"),
        Type::Varchar => ("Str::new", "as_str"),
        Type::Blob => ("Bytes::new", "as_bytes"),
        Type::Uuid => ("Uuid::from_u128", "as_u128"),
        Type::Date => ("Date::from_days", "days"),
        Type::Time => ("Time::from_micros", "micros"),
        Type::Timestamp(_) => ("Timestamp::from_ticks", "ticks"),
        _ => return None,
    })
}
