//! Lengths, elements and slices of lists.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::TrapKind;

use super::{SEQUENCE, element_type};
use crate::functions::operand::Operand;
use crate::functions::pattern::{BIGINT, LIST};
use crate::functions::{AnyList, Arg, Call, Pattern, Rules, kernel};

const POSITIONS: &[&str] = &["1", "2", "3", "0", "-1", "-2", "9", "-9"];
const POSITION: Pattern = BIGINT.such_as(POSITIONS);
/// DuckDB binds a slice's missing bound as an empty list.
const BOUND: Pattern =
    Pattern::new("BIGINT", |ty| *ty == Type::BIGINT || ty.element().is_some()).such_as(POSITIONS);
const INDEXES: Pattern = Pattern::new("BIGINT[]", |ty| ty.element() == Some(&Type::BIGINT))
    .such_as(&["[2, 1, 1]", "[0, -1, 9]"]);
const MASK: Pattern = Pattern::new("BOOLEAN[]", |ty| ty.element() == Some(&Type::Boolean));

pub(super) fn register(rules: &mut Rules) {
    let names = "length len char_length character_length array_length";
    rules.rule(names, &[SEQUENCE], |b, call| Ok(length(b, &call.args[0]).into()));
    rules.rule("array_length", &[SEQUENCE, BIGINT.such_as(&["1"])], extent);
    rules.rule("list_extract list_element array_extract", &[LIST, POSITION], |b, call| {
        Ok(extract(b, call.args[0].value, call.args[1].value))
    });
    for params in [&[LIST, BOUND, BOUND][..], &[LIST, BOUND, BOUND, POSITION]] {
        rules.rule("list_slice array_slice", params, slice);
    }
    rules.rule("list_select array_select", &[LIST, INDEXES], |b, call| {
        select(b, &call.args[0], call.args[1].value)
    });
    rules.rule("list_where array_where", &[LIST, MASK], mask);
}

pub(super) fn length(b: &mut Builder, list: &Arg) -> Var {
    match (&list.ty, b.packed(list.value)) {
        (Type::Array(_, size), _) => b.literal(*size as i64),
        (_, Some(items)) => b.literal(items.len() as i64),
        _ => b.length(list.value),
    }
}

/// `array_length` in a dimension. A list has only the first.
fn extent(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (list, dimension) = (&call.args[0], call.args[1].value);
    let (mut extent, mut exists) = (length(b, list), dimension.is(b, Cmp::Eq, 1_i64));
    let (mut ty, mut depth) = (&list.ty, 1_i64);
    while let Type::Array(element, size) = ty {
        let (is_asked, size) = (dimension.is(b, Cmp::Eq, depth), b.literal(*size as i64));
        (extent, exists) = (b.select(is_asked, size, extent), b.or(exists, is_asked));
        (ty, depth) = (element, depth + 1);
    }
    let is_missing = b.not(exists);
    b.trap_if(is_missing, TrapKind::OutOfRange, "the array has no such dimension");
    Ok(extent.into())
}

/// The element at a position that counts from 1, or back from -1.
fn extract(b: &mut Builder, list: Var, position: Var) -> Lane {
    if let Some(part) = crate::functions::text::element(b, list, position) {
        return part;
    }
    let is_from_end = position.is(b, Cmp::Lt, 0_i64);
    let (from_start, from_end) = (position.minus(b, 1_i64), b.length(list).plus(b, position));
    let index = b.select(is_from_end, from_end, from_start);
    b.element(list, index)
}

fn slice(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let step = call.args.get(3).map(|step| step.value);
    let is_backwards = step.map_or(Var::FALSE, |step| step.is(b, Cmp::Lt, 0_i64));
    let mut bound = |at: usize, missing: i64| {
        let [own, other] = [at, 3 - at].map(|at| match &call.args[at] {
            arg if arg.ty == Type::BIGINT => arg.value,
            _ => b.literal(missing),
        });
        b.select(is_backwards, other, own)
    };
    let args = [call.args[0].value, bound(1, 1), bound(2, -1)];
    let part = b.call(kernel!(list::slice(AnyList, i64, i64) -> AnyList), &args);
    let stride = kernel!(list::stride(arena, AnyList, i64) -> Result<AnyList, Cause>);
    Ok(step.map_or(part, |step| b.call(stride, &[part.value, step])))
}

fn require_value(b: &mut Builder, item: Lane) {
    let is_null = b.not(item.valid);
    b.trap_if(is_null, TrapKind::InvalidInput, "the second list cannot hold NULL");
}

/// The elements at `positions`, which count from 1.
pub(super) fn select(b: &mut Builder, list: &Arg, positions: Var) -> Result<Lane> {
    let picked = b.map(positions, element_type(&list.ty), |b, _, position| {
        require_value(b, position);
        let index = position.value.minus(b, 1_i64);
        Ok(b.element(list.value, index))
    })?;
    Ok(picked.into())
}

fn mask(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    filtered(b, call.args[1].value, call.result, |b, index, flag| {
        require_value(b, flag);
        Ok((flag.value, b.element(call.args[0].value, index)))
    })
}

/// A list of type `ty`. For each index and element, `pick` gives whether to add an item, and it.
pub(super) fn filtered(
    b: &mut Builder,
    list: Var,
    ty: &Type,
    pick: impl FnOnce(&mut Builder, Var, Lane) -> Result<(Var, Lane)>,
) -> Result<Lane> {
    let length = b.length(list);
    let buffer = b.buffer(element_type(ty), length);
    b.fold(list, &[], |b, index, element, _| {
        let (is_kept, item) = pick(b, index, element)?;
        let append = |b: &mut Builder| {
            b.append(buffer, item);
            Ok(Vec::new())
        };
        b.branch(is_kept, append, |_| Ok(Vec::new()))
    })?;
    Ok(b.finish(buffer).into())
}
