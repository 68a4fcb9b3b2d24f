//! SQL's values as JSON.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::TrapKind;

use super::{DOCUMENTS, Node, enclosed, joined};
use crate::functions::nested::cast::{each, is_tuple};
use crate::functions::nested::fields;
use crate::functions::pattern::{ANY, JSON, VARCHAR};
use crate::functions::{Arg, Pattern, Rules, cast, kernel};

/// A DECIMAL of more digits is written in full, and not as a DOUBLE.
const DOUBLE_DIGITS: u8 = 15;

pub(super) const OTHER: Pattern =
    Pattern::new("any other", |ty| !matches!(ty, Type::Varchar | Type::Json | Type::Null));

pub(super) fn register(rules: &mut Rules) {
    rules.rule("to_json json_quote array_to_json row_to_json", &[ANY], |b, call| {
        written(b, &call.args[0])
    });
    rules.rule("json_array", &[], |b, call| array(b, call.args)).variadic(ANY).handles_nulls();
    rules
        .rule("json_object", &[], |b, call| {
            let mut members = Vec::new();
            for pair in call.args.chunks_exact(2) {
                let is_null = b.not(pair[0].valid);
                b.trap_if(is_null, TrapKind::InvalidInput, "a key of JSON cannot be NULL");
                members.push(member(b, &pair[0], &pair[1])?);
            }
            let members = b.pack(&Type::list(Type::Varchar), &members);
            Ok(enclosed(b, members, ["{", ",", "}"]))
        })
        .variadic(ANY)
        .handles_nulls();
    rules.cast(JSON, VARCHAR, |_, call| Ok(call.args[0].value.into()));
    // It is parsed outside any test for NULL, so that the functions that read it next share that.
    rules
        .cast(VARCHAR.such_as(DOCUMENTS), JSON, |b, call| {
            Node::root_if(b, &call.args[0], Var::TRUE, TrapKind::Conversion);
            Ok(call.args[0].lane())
        })
        .handles_nulls();
    rules.cast(OTHER, JSON, |b, call| match &call.args[0] {
        list if list.ty == Type::list(Type::Json) => cast(b, list, &Type::Varchar, false),
        other => written(b, other),
    });
}

fn quoted(b: &mut Builder, value: &Arg) -> Result<Lane> {
    let text = cast(b, value, &Type::Varchar, false)?;
    Ok(b.call(kernel!(json::quote(arena, &str) -> Result<&str, Full>), &[text.value]))
}

fn member(b: &mut Builder, key: &Arg, value: &Arg) -> Result<Lane> {
    let (value, null) = (written(b, value)?, b.literal("null"));
    let parts = [quoted(b, key)?.value, b.literal(":"), b.select(value.valid, value.value, null)];
    joined(b, &parts)
}

fn array(b: &mut Builder, items: &[Arg]) -> Result<Lane> {
    let items = items.iter().map(|item| written(b, item)).collect::<Result<Vec<_>>>()?;
    let items = b.pack(&Type::list(Type::Varchar), &items);
    Ok(enclosed(b, items, ["[", ",", "]"]))
}

/// A value's JSON, or NULL for NULL.
fn written(b: &mut Builder, value: &Arg) -> Result<Lane> {
    b.when(value.valid, &Type::Json, |b| match &value.ty {
        Type::Json => Ok(Node::root(b, value).json(b)),
        Type::Float | Type::Double | Type::Decimal { width: ..=DOUBLE_DIGITS, .. } => {
            let double = cast(b, value, &Type::Double, false)?;
            Ok(b.call(kernel!(json::real(arena, f64) -> Result<&str, Full>), &[double.value]))
        }
        Type::Null | Type::Boolean | Type::Int(_) | Type::Decimal { .. } => {
            cast(b, value, &Type::Varchar, false)
        }
        Type::List(_) | Type::Array(..) => {
            let items = each(b, value, &Type::Varchar, written)?;
            Ok(enclosed(b, items, ["[", ",", "]"]))
        }
        Type::Map(_) => {
            let members = each(b, value, &Type::Varchar, |b, entry| {
                let pair = fields(b, entry);
                member(b, &pair[0], &pair[1])
            })?;
            Ok(enclosed(b, members, ["{", ",", "}"]))
        }
        Type::Struct(types) => {
            let fields = fields(b, value);
            if is_tuple(&value.ty) {
                return array(b, &fields);
            }
            let members = types.iter().zip(&fields).map(|((name, _), field)| {
                let name = Arg::new(&Type::Varchar, b.literal(name.as_str()));
                member(b, &name, field)
            });
            let members = members.collect::<Result<Vec<_>>>()?;
            let members = b.pack(&Type::list(Type::Varchar), &members);
            Ok(enclosed(b, members, ["{", ",", "}"]))
        }
        _ => quoted(b, value),
    })
}
