//! Values as Rust expressions that are valid in a `const`, nested ones included.

use specgen_ir::Ty;
pub use specgen_ir::literal::{scalar, text, tuple};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_runtime::__v1::number::NAN;

use super::types::Types;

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
            (_, Value::Double(it)) if it.to_bits() == NAN.to_bits() => "number::NAN".to_owned(),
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
