//! Casts among lists, arrays and structs. Under `TRY_CAST` an item that fails becomes NULL alone.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::TrapKind;

use super::access::length;
use super::structs::position;
use super::{SEQUENCE, element_type, field_types, fields, known_elements};
use crate::functions::operand::Operand;
use crate::functions::pattern::STRUCT;
use crate::functions::{Arg, Call, Rules, cast, unsupported};

pub(super) fn register(rules: &mut Rules) {
    rules.cast(SEQUENCE, SEQUENCE, |b, call| sequence(b, call, &call.args[0]));
    rules.cast(STRUCT, STRUCT, structure);
}

/// Casts a list or an array to the call's type.
pub(super) fn sequence(b: &mut Builder, call: &Call<'_>, list: &Arg) -> Result<Lane> {
    if let Type::Array(_, size) = call.result {
        let differs = length(b, list).is(b, Cmp::Ne, *size as i64);
        b.trap_if(differs, TrapKind::Conversion, "the length is not the array's");
    }
    let to = element_type(call.result);
    if element_type(&list.ty) == to {
        return Ok(list.value.into());
    }
    Ok(each(b, list, to, |b, item| cast(b, item, to, call.is_try_cast()))?.into())
}

/// The list of what `convert` makes of each element. One that is written out stays so.
pub(in crate::functions) fn each(
    b: &mut Builder,
    list: &Arg,
    to: &Type,
    convert: impl Fn(&mut Builder, &Arg) -> Result<Lane>,
) -> Result<Var> {
    let from = element_type(&list.ty);
    let Some(items) = known_elements(b, list.value) else {
        return b.map(list.value, to, |b, _, item| convert(b, &Arg::new(from, item)));
    };
    let items = items.into_iter().map(|item| convert(b, &Arg::new(from, item)));
    let items = items.collect::<Result<Vec<Lane>>>()?;
    Ok(b.pack(&Type::list(to.clone()), &items))
}

/// Whether a struct's fields go by position.
pub(in crate::functions) fn is_tuple(ty: &Type) -> bool {
    field_types(ty).iter().all(|(name, _)| name.is_empty())
}

fn structure(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let from = &call.args[0].ty;
    let given = fields(b, &Arg::new(from, call.args[0].value));
    let by_position = is_tuple(from) || is_tuple(call.result);
    if by_position && given.len() != field_types(call.result).len() {
        return Err(unsupported(call));
    }
    let made = field_types(call.result).iter().enumerate().map(|(at, (name, ty))| {
        match if by_position { Some(at) } else { position(field_types(from), name) } {
            Some(at) => cast(b, &given[at], ty, call.is_try_cast()),
            None => Ok(b.null(ty)),
        }
    });
    let made = made.collect::<Result<Vec<Lane>>>()?;
    Ok(b.pack(call.result, &made).into())
}
