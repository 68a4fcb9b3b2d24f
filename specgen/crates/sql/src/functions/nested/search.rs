//! Finding values in lists and tuples, and lists as sets.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Ty, Var};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::List;

use super::{element_type, fields, known_elements, or_empty};
use crate::functions::operand::Operand;
use crate::functions::pattern::{ANY, LIST, STRUCT};
use crate::functions::{AnyList, Arg, Call, Pattern, Rules, apply, kernel, unsupported};

/// A list that is written out is searched without a loop, up to this length.
const MOST_UNROLLED: usize = 8;

/// In a set DuckDB tells `1 month` from `30 days`, which are equal everywhere else.
const SET: Pattern = Pattern::new("list", |ty| {
    matches!(ty, Type::List(_)) && ty.find(&|ty| *ty == Type::Interval).is_none()
});

/// The order of `list_distinct` follows the hashes, and only for these is that the value's own.
const HASHED: Pattern = Pattern::new("list of scalars", |ty| {
    let Type::List(element) = ty else { return false };
    let is_wide = || matches!(Ty::of(element), Ty::Int(Int::I128 | Int::U128) | Ty::Interval);
    !element.is_nested() && element.unsupported().is_none() && !is_wide()
});

pub(super) fn register(rules: &mut Rules) {
    for (contains, position, ty) in [
        (
            "list_contains list_has array_contains array_has contains",
            "list_position list_indexof array_position array_indexof",
            LIST,
        ),
        ("struct_contains struct_has contains", "struct_position struct_indexof", STRUCT),
    ] {
        rules.rule(contains, &[ty, ANY], |b, call| {
            let wanted = Arg::new(&call.args[1].ty, call.args[1].value);
            Ok(find(b, call, &wanted)?.valid.into())
        });
        rules
            .rule(position, &[ty, ANY], |b, call| {
                b.when(call.args[0].valid, call.result, |b| find(b, call, &call.args[1]))
            })
            .handles_nulls();
    }

    let has_any = kernel!(list::has_any(arena, AnyList, AnyList) -> Result<bool, Full>);
    rules.direct("list_has_any array_has_any &&", &[SET, SET], has_any);
    let has_all = kernel!(list::has_all(arena, AnyList, AnyList) -> Result<bool, Full>);
    rules.direct("list_has_all array_has_all @>", &[SET, SET], has_all);
    rules.rule("<@", &[SET, SET], move |b, call| {
        Ok(b.call(has_all, &[call.args[1].value, call.args[0].value]))
    });
    let count = kernel!(list::count_distinct(arena, AnyList) -> Result<u64, Full>);
    rules.direct("list_unique array_unique", &[SET], count);
    rules.rule("list_intersect array_intersect", &[SET, SET], intersect).handles_nulls();
    // Elsewhere DuckDB's hash table, and so its order, is another library's.
    if cfg!(target_os = "linux") {
        rules.rule("list_distinct array_distinct", &[HASHED], distinct);
    }
}

/// `IS NOT DISTINCT FROM`.
fn is_same(b: &mut Builder, item: Lane, wanted: &Arg) -> Var {
    let is_equal = item.value.is(b, Cmp::Eq, wanted.value);
    let (if_value, if_null) = (b.and(item.valid, is_equal), b.not(item.valid));
    b.select(wanted.valid, if_value, if_null)
}

/// The position, from 1, of the first item of the call's list or tuple that is `wanted`.
fn find(b: &mut Builder, call: &Call<'_>, wanted: &Arg) -> Result<Lane> {
    let within = &call.args[0];
    let items = match within.ty {
        Type::Struct(_) => Some(fields(b, within).iter().map(Arg::lane).collect()),
        _ => known_elements(b, within.value).filter(|items| items.len() <= MOST_UNROLLED),
    };
    if let Some(items) = items {
        let mut found = b.null(&Type::INTEGER);
        for (at, item) in items.into_iter().enumerate().rev() {
            if b.ty(item.value) != b.ty(wanted.value) {
                return Err(unsupported(call));
            }
            let (is_match, position) = (is_same(b, item, wanted), b.literal(at as i32 + 1));
            found = b.select_lane(is_match, position.into(), found);
        }
        return Ok(found);
    }
    let (start, end) = (b.literal(0_i64), b.length(within.value));
    let found =
        b.repeat(Turns::Range { start, end }, &[Var::FALSE, start], true, |b, index, _| {
            let item = b.element(within.value, index[0]);
            Ok(Exit::Yield(vec![is_same(b, item, wanted), index[0].plus(b, 1_i64)]))
        })?;
    Ok(Lane { valid: found[0], value: b.convert(found[1], Ty::I32) })
}

fn intersect(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    b.when(call.args[0].valid, call.result, |b| {
        let args = [call.args[0].value, or_empty(b, &call.args[1])];
        Ok(b.call(
            kernel!(list::intersect(arena, AnyList, AnyList) -> Result<AnyList, Full>),
            &args,
        ))
    })
}

fn distinct(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (list, hash) = (&call.args[0], Type::Int(Int::U64));
    let hashes = b.map(list.value, &hash, |b, _, item| {
        apply(b, "hash", &[Arg::new(element_type(&list.ty), item)], &hash)
    })?;
    let distinct = kernel!(list::distinct(work, AnyList, List<u64>) -> Result<AnyList, Limit>);
    Ok(b.call(distinct, &[list.value, hashes]))
}
