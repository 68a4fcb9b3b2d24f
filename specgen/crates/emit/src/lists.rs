//! Long constant lists and bytes, which stand after the logic so that it stays readable.

use std::cell::RefCell;

use indexmap::IndexSet;
use specgen_ir::Ty;
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::types::Types;
use super::writer::Writer;

/// A list of more elements gets a static.
const MOST_INLINE: usize = 12;
const MOST_INLINE_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Lists(RefCell<IndexSet<(Type, Value)>>);

impl Lists {
    /// The expression for a constant, if it is long, and holds no NULL.
    pub fn place(&self, ty: &Ty, value: &Value) -> Option<String> {
        if matches!(value, Value::Blob(bytes) if bytes.len() > MOST_INLINE_BYTES) {
            let (at, _) = self.0.borrow_mut().insert_full((Type::Blob, value.clone()));
            return Some(format!("LIST_{at}.0.as_slice()"));
        }
        let (Ty::List(element), Value::List(items)) = (ty, value) else { return None };
        (items.len() > MOST_INLINE && !items.contains(&Value::Null)).then(|| {
            let (at, _) = self.0.borrow_mut().insert_full(((**element).clone(), value.clone()));
            format!("List::new(&LIST_{at})")
        })
    }

    pub fn write(&self, types: &Types, source: &mut Writer) {
        for (at, (element, list)) in self.0.borrow().iter().enumerate() {
            if let Value::Blob(bytes) = list {
                source.bytes(&format!("LIST_{at}"), bytes);
                continue;
            }
            let (ty, items) = (types.field(element, "'static"), list.items().unwrap_or_default());
            source.gap();
            source.nested(
                &format!("static LIST_{at}: [{ty}; {}] = [", items.len()),
                "];",
                |source| {
                    source.wrapped(items.iter().map(|item| types.field_value(element, item)));
                },
            );
        }
    }
}
