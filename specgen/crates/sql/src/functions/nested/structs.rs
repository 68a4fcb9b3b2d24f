//! Taking structs apart, and making them from others.

use specgen_ir::error::Result;
use specgen_ir::{Builder, Lane};

use super::{field_types, fields};
use crate::functions::pattern::{ANY, BIGINT, STRUCT, VARCHAR};
use crate::functions::{Arg, BindData, Call, Rules, unsupported};

pub(super) fn register(rules: &mut Rules) {
    let names = "struct_extract array_extract";
    rules.rule(names, &[STRUCT, VARCHAR.constant(&["'a'"])], |b, call| {
        let name = call.constant_text(b, 1)?;
        let at = position(field_types(&call.args[0].ty), &name).ok_or_else(|| unsupported(call))?;
        Ok(b.field(call.args[0].value, at))
    });
    let names = "struct_extract array_extract struct_extract_at";
    rules.rule(names, &[STRUCT, BIGINT.constant(&["1"])], |b, call| {
        Ok(b.field(call.args[0].value, call.constant_int(b, 1)? as usize - 1))
    });
    rules.rule("struct_keys", &[STRUCT], |b, call| {
        let names = field_types(&call.args[0].ty).iter();
        let names: Vec<Lane> = names.map(|(name, _)| b.literal(name.as_str()).into()).collect();
        Ok(b.pack(call.result, &names).into())
    });
    rules.rule("struct_values", &[STRUCT], |b, call| {
        let fields = fields(b, &call.args[0]);
        Ok(pack(b, call, &fields))
    });
    rules
        .rule("struct_concat", &[STRUCT], |b, call| {
            let all: Vec<Arg> = call.args.iter().flat_map(|arg| fields(b, arg)).collect();
            Ok(pack(b, call, &all))
        })
        .variadic(STRUCT)
        .handles_nulls();
    rules
        .rule("struct_insert", &[STRUCT], |b, call| {
            let all = [&fields(b, &call.args[0]), &call.args[1..]].concat();
            Ok(pack(b, call, &all))
        })
        .variadic(ANY)
        .handles_nulls();
    rules.rule("struct_update", &[STRUCT], update).variadic(ANY).handles_nulls();
}

/// Where the field with this name is. DuckDB's names ignore the case of ASCII letters.
pub(super) fn position<T>(fields: &[(String, T)], name: &str) -> Option<usize> {
    fields.iter().position(|(own, _)| own.eq_ignore_ascii_case(name))
}

fn pack(b: &mut Builder, call: &Call<'_>, fields: &[Arg]) -> Lane {
    b.pack(call.result, &fields.iter().map(Arg::lane).collect::<Vec<_>>()).into()
}

fn update(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let places = match call.data {
        BindData::Fields(places) if places.len() + 1 >= call.args.len() => places,
        _ => return Err(unsupported(call)),
    };
    let mut all = fields(b, &call.args[0]);
    for (&at, value) in places.iter().zip(&call.args[1..]) {
        match all.get_mut(at) {
            Some(field) => *field = value.clone(),
            None => all.push(value.clone()),
        }
    }
    Ok(pack(b, call, &all))
}
