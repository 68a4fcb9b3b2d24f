//! Lists, arrays, structs and maps.

mod access;
pub(super) mod cast;
mod lambda;
mod make;
pub(super) mod maps;
mod order;
mod search;
mod structs;
mod text;
mod vector;

use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Ty, Var};

use super::{Arg, Pattern, Rules};

const SEQUENCE: Pattern =
    Pattern::new("list or array", |ty| matches!(ty, Type::List(_) | Type::Array(..)));

pub(super) fn register(rules: &mut Rules) {
    make::register(rules);
    access::register(rules);
    search::register(rules);
    order::register(rules);
    lambda::register(rules);
    vector::register(rules);
    structs::register(rules);
    maps::register(rules);
    cast::register(rules);
    text::register(rules);
}

/// The element type of an argument that a pattern has shown to be a list or an array.
fn element_type(ty: &Type) -> &Type {
    ty.element().expect("a list or an array")
}

/// The fields of an argument that a pattern has shown to be a struct.
fn field_types(ty: &Type) -> &[(String, Type)] {
    let Type::Struct(fields) = ty else { unreachable!("{ty} is no struct") };
    fields
}

/// The fields of a struct, each of which is NULL if it is.
pub(super) fn fields(b: &mut Builder, of: &Arg) -> Vec<Arg> {
    let types = field_types(&of.ty).iter().enumerate();
    types
        .map(|(at, (_, ty))| {
            let field = b.field(of.value, at);
            Arg { ty: ty.clone(), valid: b.and(of.valid, field.valid), value: field.value }
        })
        .collect()
}

/// The elements of a list that is a constant or was written out in the query.
fn known_elements(b: &mut Builder, list: Var) -> Option<Vec<Lane>> {
    let Some(constant) = b.value_of(list) else { return b.packed(list) };
    let (items, Ty::List(ty)) = (constant.items()?.to_vec(), b.ty(list).clone()) else {
        return None;
    };
    Some(items.into_iter().map(|item| b.sql_constant(&ty, item)).collect())
}

/// The list, or an empty one for NULL.
fn or_empty(b: &mut Builder, list: &Arg) -> Var {
    let empty = b.placeholder(Ty::of(&list.ty));
    b.select(list.valid, list.value, empty)
}
