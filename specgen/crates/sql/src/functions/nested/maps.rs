//! Maps, which are held as lists of their entries.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Ty, Var};
use specgen_runtime::__v1::{Cause, Full};
use specgen_runtime::{List, Str, TrapKind};

use super::cast::{each, is_tuple};
use super::text::item_text;
use super::{SEQUENCE, element_type, field_types, fields, known_elements, or_empty};
use crate::functions::operand::Operand;
use crate::functions::pattern::{ANY, MAP, STRUCT, VARCHAR};
use crate::functions::{
    AnyList, Arg, Call, Pattern, Rules, apply, cast, json, kernel, unsupported,
};

const PAIRS: Pattern = Pattern::new("list of pairs", |ty| {
    (SEQUENCE.accepts)(ty)
        && matches!(ty.element(), Some(Type::Struct(fields)) if fields.len() == 2)
});

pub(super) fn register(rules: &mut Rules) {
    rules.rule("map", &[SEQUENCE, SEQUENCE], |b, call| {
        let [keys, values] = [0, 1].map(|at| call.args[at].value);
        let counts = [0, 1].map(|at| super::access::length(b, &call.args[at]));
        let differ = counts[0].is(b, Cmp::Ne, counts[1]);
        b.trap_if(differ, TrapKind::InvalidInput, "a map needs as many keys as values");
        let entry = |b: &mut Builder, key, at| {
            let value = b.element(values, at);
            Lane::from(b.pack(element_type(call.result), &[key, value]))
        };
        let entries = match known_elements(b, keys) {
            Some(keys) => {
                let entries = Vec::from_iter(keys.into_iter().zip(0_i64..).map(|(key, at)| {
                    let at = b.literal(at);
                    entry(b, key, at)
                }));
                b.pack(call.result, &entries)
            }
            None => b.map(keys, element_type(call.result), |b, at, key| Ok(entry(b, key, at)))?,
        };
        check_keys(b, keys);
        Ok(entries.into())
    });
    rules.rule("map_from_entries", &[PAIRS], converted);
    rules.rule("map_entries", &[MAP], |_, call| Ok(call.args[0].value.into()));
    for (at, name) in ["map_keys", "map_values"].into_iter().enumerate() {
        rules.rule(name, &[MAP], move |b, call| Ok(column(b, &call.args[0], at)?.into()));
    }
    rules.rule("cardinality", &[MAP], |b, call| {
        let count = b.length(call.args[0].value);
        Ok(b.convert(count, Ty::Int(Int::U64)).into())
    });
    rules.rule("map_contains contains", &[MAP, ANY], |b, call| Ok(look_up(b, call)?.0.into()));
    rules.rule("map_extract_value", &[MAP, ANY], |b, call| Ok(look_up(b, call)?.1));
    rules
        .rule("map_extract element_at", &[MAP, ANY], |b, call| {
            b.when(call.args[0].valid, call.result, |b| {
                let (is_found, value) = look_up(b, call)?;
                let [one, none] = [&[value][..], &[]].map(|items| b.pack(call.result, items));
                Ok(b.select(is_found, one, none).into())
            })
        })
        .handles_nulls();
    let operand = Pattern::new("map", |ty| matches!(ty, Type::Map(_) | Type::Null));
    rules.rule("map_concat", &[operand], concat).variadic(operand).handles_nulls();
    rules.cast(MAP, MAP, converted);
    rules.cast(STRUCT, MAP, from_struct).handles_nulls();
    rules.cast(MAP, VARCHAR, print);
    rules.cast(VARCHAR.such_as(&["'{1=2, 3=NULL}'", "'{ }'", "'{1=1, 1=2}'"]), MAP, parse);
}

fn entry_types(map: &Type) -> (&Type, &Type) {
    map.entry().expect("a map")
}

/// The list of a map's keys, for 0, or of its values.
fn column(b: &mut Builder, map: &Arg, at: usize) -> Result<Var> {
    let ty = &field_types(element_type(&map.ty))[at].1;
    if let Some(entries) = b.value_of(map.value).and_then(Value::items) {
        let items =
            entries.iter().map(|entry| entry.items().map_or(Value::Null, |it| it[at].clone()));
        return Ok(b.sql_constant(&Type::list(ty.clone()), Value::List(items.collect())).value);
    }
    each(b, map, ty, |b, entry| Ok(fields(b, entry)[at].lane()))
}

fn are_keys(b: &mut Builder, keys: Var) -> Var {
    let distinct =
        b.call(kernel!(list::count_distinct(arena, AnyList) -> Result<u64, Full>), &[keys]);
    let distinct = b.convert(distinct.value, Ty::I64);
    b.length(keys).is(b, Cmp::Eq, distinct)
}

fn check_keys(b: &mut Builder, keys: Var) {
    let are_wrong = are_keys(b, keys).is(b, Cmp::Eq, false);
    b.trap_if(are_wrong, TrapKind::InvalidInput, "a map's keys must differ, and cannot be NULL");
}

/// The entries as a map, or NULL if their keys do not allow it.
pub(in crate::functions) fn if_sound(b: &mut Builder, ty: &Type, entries: Var) -> Result<Lane> {
    let keys = column(b, &Arg::new(ty, entries), 0)?;
    Ok(Lane { valid: are_keys(b, keys), value: entries })
}

/// The entries as a map, if their keys allow it.
fn checked(b: &mut Builder, ty: &Type, entries: Var) -> Result<Lane> {
    let keys = column(b, &Arg::new(ty, entries), 0)?;
    check_keys(b, keys);
    Ok(entries.into())
}

/// An entry of the call's result, from a key and a value of any types.
fn entry(b: &mut Builder, call: &Call<'_>, key: &Arg, value: &Arg) -> Result<Lane> {
    let (key_type, value_type) = entry_types(call.result);
    let is_try = call.is_try_cast();
    let pair = [cast(b, key, key_type, is_try)?, cast(b, value, value_type, is_try)?];
    Ok(b.pack(element_type(call.result), &pair).into())
}

fn converted(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let entries = each(b, &call.args[0], element_type(call.result), |b, pair| {
        let pair = fields(b, pair);
        entry(b, call, &pair[0], &pair[1])
    })?;
    checked(b, call.result, entries)
}

fn from_struct(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let given = &call.args[0];
    // For a name that does not convert, DuckDB's TRY_CAST gives a map with a NULL key.
    if is_tuple(&given.ty) || call.is_try_cast() && *entry_types(call.result).0 != Type::Varchar {
        return Err(unsupported(call));
    }
    // It converts the names even for a NULL.
    let key_type = entry_types(call.result).0;
    let keys = field_types(&given.ty).iter().map(|(name, _)| {
        let name = Arg::new(&Type::Varchar, b.literal(name.as_str()));
        Ok(Arg::new(key_type, cast(b, &name, key_type, false)?))
    });
    let keys = keys.collect::<Result<Vec<_>>>()?;
    b.when(given.valid, call.result, |b| {
        let pairs = keys.iter().zip(fields(b, given));
        let entries = pairs.map(|(key, value)| entry(b, call, key, &value));
        let entries = entries.collect::<Result<Vec<_>>>()?;
        let entries = b.pack(call.result, &entries);
        checked(b, call.result, entries)
    })
}

/// Whether the call's map has its key, and the value.
fn look_up(b: &mut Builder, call: &Call<'_>) -> Result<(Var, Lane)> {
    let (map, (key_type, _)) = (&call.args[0], entry_types(&call.args[0].ty));
    let key = Arg::new(key_type, cast(b, &call.args[1], key_type, false)?);
    if b.value_of(map.value).is_some() {
        let (keys, values) = (column(b, map, 0)?, column(b, map, 1)?);
        let args = [Arg::new(&Type::list(key_type.clone()), keys), key];
        let position = apply(b, "list_position", &args, &Type::INTEGER)?;
        let at = b.convert(position.value, Ty::I64).minus(b, 1_i64);
        let value = b.element(values, at);
        return Ok((position.valid, Lane { valid: b.and(position.valid, value.valid), ..value }));
    }
    let entry_at = |b: &mut Builder, at| {
        let entry = Arg::new(element_type(&map.ty), b.element(map.value, at));
        fields(b, &entry)
    };
    let (start, end) = (b.literal(0_i64), b.length(map.value));
    let found = b.repeat(Turns::Range { start, end }, &[Var::FALSE, start], true, |b, at, _| {
        let own = entry_at(b, at[0]).swap_remove(0);
        let is_equal = own.value.is(b, Cmp::Eq, key.value);
        Ok(Exit::Yield(vec![b.all([own.valid, key.valid, is_equal]), at[0]]))
    })?;
    let value = entry_at(b, found[1])[1].lane();
    Ok((found[0], Lane { valid: b.and(found[0], value.valid), ..value }))
}

/// The list of what `make` gives for each run of `width` items of a list.
fn by_runs(
    b: &mut Builder,
    list: Var,
    width: i64,
    ty: &Type,
    make: impl FnOnce(&mut Builder, &[Lane]) -> Result<Lane>,
) -> Result<Var> {
    let (start, end) = (b.literal(0_i64), b.length(list).over(b, width));
    let buffer = b.buffer(ty, end);
    b.repeat(Turns::Range { start, end }, &[], false, |b, run, _| {
        let items = Vec::from_iter((0..width).map(|offset| {
            let at = run[0].times(b, width).plus(b, offset);
            b.element(list, at)
        }));
        let made = make(b, &items)?;
        b.append(buffer, made);
        Ok(Exit::Yield(Vec::new()))
    })?;
    Ok(b.finish(buffer))
}

/// A map with an entry for each distinct key. `value` gets its last position and its count.
fn grouped(
    b: &mut Builder,
    keys: Var,
    is_sorted: bool,
    ty: &Type,
    value: impl FnOnce(&mut Builder, Var, Var) -> Lane,
) -> Result<Var> {
    let args = [keys, b.literal(is_sorted)];
    let groups =
        b.call(kernel!(list::groups(arena, AnyList, bool) -> Result<List<i64>, Full>), &args);
    by_runs(b, groups.value, 3, element_type(ty), |b, group| {
        let pair = [b.element(keys, group[0].value), value(b, group[1].value, group[2].value)];
        Ok(b.pack(element_type(ty), &pair).into())
    })
}

/// How often each value of a list comes. It is NULL if none does.
pub(in crate::functions) fn histogram(b: &mut Builder, values: Var, ty: &Type) -> Result<Lane> {
    let value =
        grouped(b, values, true, ty, |b, _, count| b.convert(count, Ty::Int(Int::U64)).into())?;
    Ok(Lane { valid: b.length(value).is(b, Cmp::Gt, 0_i64), value })
}

fn concat(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    if call.result.entry().is_none() {
        return Ok(b.null(call.result));
    }
    let (mut all, mut valid) = (b.pack(call.result, &[]), Var::FALSE);
    for arg in call.args {
        let map = Arg::new(call.result, cast(b, arg, call.result, false)?);
        let args = [all, or_empty(b, &map)];
        all = b
            .call(kernel!(list::concat(arena, AnyList, AnyList) -> Result<AnyList, Full>), &args)
            .value;
        valid = b.or(valid, map.valid);
    }
    let all = Arg::new(call.result, all);
    let (keys, values) = (column(b, &all, 0)?, column(b, &all, 1)?);
    Ok(Lane {
        valid,
        value: grouped(b, keys, false, call.result, |b, last, _| b.element(values, last))?,
    })
}

fn print(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let entries = each(b, &call.args[0], &Type::Varchar, |b, entry| {
        let mut parts = Vec::new();
        for field in fields(b, entry) {
            let (text, null) = (item_text(b, &field)?, b.literal("NULL"));
            parts.push(b.select(text.valid, text.value, null));
        }
        parts.insert(1, b.literal("="));
        json::joined(b, &parts)
    })?;
    Ok(json::enclosed(b, entries, ["{", ", ", "}"]))
}

fn parse(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let split = kernel!(list::split_map(arena, &str) -> Result<List<Str>, Cause>);
    let texts = b.call(split, &call.values()).value;
    let entries = by_runs(b, texts, 2, element_type(call.result), |b, pair| {
        let [key, value] = [0, 1].map(|at| Arg::new(&Type::Varchar, pair[at]));
        entry(b, call, &key, &value)
    })?;
    checked(b, call.result, entries)
}
