//! The C types of a query's rows, and where their fields lie.

use std::alloc::Layout;
use std::collections::HashMap;
use std::fmt::Write;

use specgen_emit::Description;
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Int, Type};

use super::names;
use crate::host::platform::{Platform, in_a_row};

/// The label of a STRUCT, before its number.
const STRUCT: &str = "struct";

#[derive(Clone)]
struct CType {
    name: String,
    /// Stands for it in the names of types that hold it.
    label: String,
    layout: Layout,
}

/// A struct that the header declares.
pub struct Struct {
    pub name: String,
    pub layout: Layout,
    pub members: Vec<Member>,
    /// Whether every query that needs it declares the same one.
    pub is_shared: bool,
}

pub struct Member {
    pub ty: String,
    pub name: String,
    pub offset: usize,
    /// The column in SQL.
    pub note: Option<String>,
}

/// Each comes after those that it holds. The last two are the rows.
pub struct Structs<'a> {
    platform: Platform<'a>,
    pub all: Vec<Struct>,
    prefix: String,
    /// By name, or for a STRUCT by its stored type in SQL.
    known: HashMap<String, CType>,
}

/// The name and the label of a stored type that has no parts.
fn scalar(stored: &Type) -> [String; 2] {
    let integer = |int| scalar(&Type::Int(int));
    match stored {
        Type::Int(int) if int.bits() == 128 => {
            [&format!("specgen_{}", int.rust_name()), int.rust_name()].map(String::from)
        }
        Type::Int(int) => {
            let sign = if int.is_signed() { "" } else { "u" };
            [format!("{sign}int{}_t", int.bits()), int.rust_name().to_owned()]
        }
        Type::Boolean => ["bool", "bool"].map(String::from),
        Type::Float => ["float", "f32"].map(String::from),
        Type::Double => ["double", "f64"].map(String::from),
        Type::Decimal { .. } => integer(Int::I128),
        Type::Uuid => integer(Int::U128),
        Type::Date => integer(Int::I32),
        Type::Time | Type::Timestamp(_) => integer(Int::I64),
        Type::Interval => ["specgen_interval", "interval"].map(String::from),
        Type::Varchar => ["specgen_str", "str"].map(String::from),
        Type::Blob => ["specgen_bytes", "bytes"].map(String::from),
        other => unreachable!("{other} is not a stored type"),
    }
}

impl<'a> Structs<'a> {
    pub fn new(prefix: &str, description: &Description, platform: Platform<'a>) -> Self {
        let mut structs =
            Self { platform, all: Vec::new(), prefix: prefix.to_owned(), known: HashMap::new() };
        let rows = [("row_in", &description.row_in), ("row_out", &description.row_out)];
        let members = rows.map(|(label, record)| (label, structs.members(&record.fields)));
        for (label, members) in members {
            structs.declare(label, false, members);
        }
        structs
    }

    /// Holds the Rust rows to the layout that the header asserts.
    pub fn rust_assertions(&self, description: &Description) -> String {
        let mut text = String::from("const _: () = {\n");
        let records = [("RowIn", &description.row_in), ("RowOut", &description.row_out)];
        for ((ty, record), row) in records.into_iter().zip(&self.all[self.all.len() - 2..]) {
            let _ = writeln!(text, "assert!(size_of::<{ty}>() == {});", row.layout.size());
            for ((field, _), Member { offset, .. }) in record.fields.iter().zip(&row.members) {
                let _ =
                    writeln!(text, "assert!(core::mem::offset_of!({ty}, {field}) == {offset});");
            }
        }
        text + "};\n"
    }

    fn members(&mut self, fields: &[(String, Column)]) -> Vec<(Member, Layout)> {
        let names = names::fields(fields.iter().map(|(name, _)| name.as_str()));
        let member = |((_, column), name): (&(String, Column), String)| {
            let mut ty = self.value(&column.ty.stored());
            if column.nullable {
                ty = self.optional(&ty);
            }
            let note = names::in_comment(&format!("{} {}", Ident(&column.name), column.ty));
            (Member { ty: ty.name, name, offset: 0, note: Some(note) }, ty.layout)
        };
        fields.iter().zip(names).map(member).collect()
    }

    fn value(&mut self, stored: &Type) -> CType {
        match stored {
            Type::List(element) => {
                let element = self.value(element);
                let word = self.platform.words(1);
                let values = format!("const {} *", element.name);
                let members = [(&*values, "values"), ("size_t", "len"), ("const bool *", "valid")];
                self.wrapper("list", &element, &members.map(|(ty, name)| (ty, name, word)))
            }
            Type::Struct(fields) => self.record(stored, fields),
            _ => {
                let [name, label] = scalar(stored);
                CType { name, label, layout: self.platform.layout(stored) }
            }
        }
    }

    fn optional(&mut self, value: &CType) -> CType {
        let members =
            [("bool", "valid", Layout::new::<bool>()), (&value.name, "value", value.layout)];
        self.wrapper("opt", value, &members)
    }

    fn wrapper(&mut self, kind: &str, inner: &CType, members: &[(&str, &str, Layout)]) -> CType {
        let label = format!("{kind}_{}", inner.label);
        if let Some(known) = self.known.get(&label) {
            return known.clone();
        }
        let member = |&(ty, name, layout): &(&str, &str, Layout)| {
            (Member { ty: ty.to_owned(), name: name.to_owned(), offset: 0, note: None }, layout)
        };
        let is_shared = !label.contains(STRUCT);
        let declared = self.declare(&label, is_shared, members.iter().map(member).collect());
        self.known.entry(label).or_insert(declared).clone()
    }

    fn record(&mut self, stored: &Type, fields: &[(String, Type)]) -> CType {
        let key = stored.to_string();
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let names = specgen_emit::field_names(fields.iter().map(|(name, _)| name.as_str()));
        let columns = fields.iter().cloned().map(|(name, ty)| Column { name, ty, nullable: true });
        let members = self.members(&names.into_iter().zip(columns).collect::<Vec<_>>());
        let earlier = self.known.values().filter(|ty| ty.label.starts_with(STRUCT)).count();
        let declared = self.declare(&format!("{STRUCT}{}", earlier + 1), false, members);
        self.known.entry(key).or_insert(declared).clone()
    }

    fn declare(&mut self, label: &str, is_shared: bool, members: Vec<(Member, Layout)>) -> CType {
        let (layout, offsets) = in_a_row(members.iter().map(|(_, layout)| *layout));
        let members = members
            .into_iter()
            .zip(offsets)
            .map(|((member, _), offset)| Member { offset, ..member })
            .collect();
        let name = format!("{}_{label}", if is_shared { "specgen" } else { &self.prefix });

        self.all.push(Struct { name: name.clone(), layout, members, is_shared });
        CType { name, label: label.to_owned(), layout }
    }
}
