//! Casts of lists, arrays and structs to and from text.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::{List, Str};

use super::cast::{each, is_tuple, sequence};
use super::{SEQUENCE, field_types, fields};
use crate::functions::pattern::{STRUCT, VARCHAR};
use crate::functions::{Arg, Call, Rules, apply, cast, kernel};

pub(super) fn register(rules: &mut Rules) {
    rules.cast(SEQUENCE, VARCHAR, |b, call| {
        let items = match &call.args[0] {
            list if list.ty == Type::list(Type::Json) => list.value,
            list => each(b, list, &Type::Varchar, item_text)?,
        };
        Ok(b.call(kernel!(list::print(arena, List<Str>) -> Result<&str, Full>), &[items]))
    });
    rules.cast(STRUCT, VARCHAR, print_struct);
    rules.cast(VARCHAR.such_as(&["'[1, NULL, \"3\"]'", "' [ ] '"]), SEQUENCE, |b, call| {
        if *call.result == Type::list(Type::Json) {
            return crate::functions::json::elements(b, &call.args[0]);
        }
        let split = kernel!(list::split_list(arena, &str) -> Result<List<Str>, Cause>);
        let items = b.call(split, &call.values());
        sequence(b, call, &Arg::new(&Type::list(Type::Varchar), items))
    });
    rules.cast(VARCHAR.such_as(&["'{a: 1}'", "'(1, NULL)'"]), STRUCT, parse_struct);
}

fn quote(b: &mut Builder, text: Var, always: bool) -> Lane {
    let args = [text, b.literal(always)];
    b.call(kernel!(list::quote(arena, &str, bool) -> Result<&str, Full>), &args)
}

/// An element or a field as it stands in the text of what holds it.
pub(super) fn item_text(b: &mut Builder, item: &Arg) -> Result<Lane> {
    let text = cast(b, item, &Type::Varchar, false)?;
    match item.ty {
        Type::Boolean | Type::Int(_) | Type::Float | Type::Double | Type::Decimal { .. } => {
            Ok(text)
        }
        _ if item.ty.is_nested() => Ok(text),
        _ => b.when(text.valid, &Type::Varchar, |b| Ok(quote(b, text.value, false))),
    }
}

fn print_struct(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let ty = &call.args[0].ty;
    let fields = fields(b, &Arg::new(ty, call.args[0].value));
    let (open, close) = match is_tuple(ty) {
        true if fields.len() == 1 => ("(", ",)"),
        true => ("(", ")"),
        false => ("{", "}"),
    };
    let mut parts = vec![b.literal(open)];
    for (at, ((name, _), field)) in field_types(ty).iter().zip(&fields).enumerate() {
        parts.push(b.literal(if at == 0 { "" } else { ", " }));
        if !is_tuple(ty) {
            let name = b.literal(name.as_str());
            parts.extend([quote(b, name, true).value, b.literal(": ")]);
        }
        let (text, null) = (item_text(b, field)?, b.literal("NULL"));
        parts.push(b.select(text.valid, text.value, null));
    }
    parts.push(b.literal(close));
    let parts: Vec<Arg> = parts.into_iter().map(|part| Arg::new(&Type::Varchar, part)).collect();
    apply(b, "||", &parts, &Type::Varchar)
}

fn parse_struct(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let types = field_types(call.result);
    let names = types.iter().map(|(name, _)| match name.as_str() {
        "" => b.null(&Type::Varchar),
        name => b.literal(name).into(),
    });
    let names: Vec<Lane> = names.collect();
    let args = [call.args[0].value, b.pack(&Type::list(Type::Varchar), &names)];
    let split = kernel!(list::split_struct(arena, &str, List<Str>) -> Result<List<Str>, Cause>);
    let texts = b.call(split, &args).value;
    let fields = types.iter().zip(0_i64..).map(|((_, ty), at)| {
        let index = b.literal(at);
        let text = Arg::new(&Type::Varchar, b.element(texts, index));
        cast(b, &text, ty, call.is_try_cast())
    });
    let fields = fields.collect::<Result<Vec<Lane>>>()?;
    Ok(b.pack(call.result, &fields).into())
}
