//! The aggregates that need all their rows at once.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::{Full, Limit};
use specgen_runtime::{Interval, List, Str};

use super::is_positive;
use super::quantile::{Ranked, deviation, quantiles};
use crate::functions::generic::{is_ordered, order_key, without_negative_zero};
use crate::functions::{AnyList, Arg, BindData, Call, apply, kernel};

/// `None` if the aggregate is not served. `types` are those of the arguments' elements.
pub(super) fn lower(b: &mut Builder, call: &Call<'_>, types: &[Type]) -> Result<Option<Lane>> {
    let (list, ty) = (call.args[0].value, &types[0]);
    let lane = match (call.name, types) {
        ("list" | "array_agg", _) => {
            let length = b.length(list);
            Lane { valid: is_positive(b, length), value: list }
        }
        ("string_agg" | "group_concat" | "listagg", [Type::Varchar, ..]) => {
            let BindData::Separator(separator) = call.data else { return Ok(None) };
            let any =
                b.fold(list, &[Var::FALSE], |b, _, item, any| Ok(vec![b.or(any[0], item.valid)]))?;
            let join = kernel!(text::join_list(work, List<Str>, &str) -> Result<&str, Limit>);
            let separator = b.literal(separator.as_str());
            Lane { valid: any[0], value: b.call(join, &[list, separator]).value }
        }
        ("mode", _) => {
            let mode = kernel!(aggregate::mode(arena, AnyList) -> Result<Option<i64>, Full>);
            let at = b.call(mode, &[list]);
            b.when(at.valid, ty, |b| chosen(b, list, ty, at.value))?
        }
        ("entropy", _) => {
            b.call(kernel!(aggregate::entropy(arena, AnyList) -> Result<f64, Full>), &[list])
        }
        ("approx_count_distinct", _) => {
            let hash = Type::Int(Int::U64);
            let hashes = b.map(list, &hash, |b, _, item| {
                Ok(Lane { valid: item.valid, ..apply(b, "hash", &[Arg::new(ty, item)], &hash)? })
            })?;
            b.call(kernel!(aggregate::approx_count_distinct(List<u64>) -> i64), &[hashes])
        }
        _ if !types.iter().all(is_ordered) => return Ok(None),
        // DuckDB has orders of its own for these.
        ("histogram", [_])
            if !ty.has_enum()
                && !ty.has_float()
                && ty.find(&|ty| *ty == Type::Interval).is_none() =>
        {
            crate::functions::nested::maps::histogram(b, list, call.result)?
        }
        ("median" | "quantile" | "quantile_disc" | "quantile_cont", _) => {
            let ranked = Ranked::new(b, list, ty)?;
            return quantiles(b, call, &ranked);
        }
        ("mad", _) => {
            let ranked = Ranked::new(b, list, ty)?;
            return deviation(b, &ranked, call.result);
        }
        ("min" | "max", [_, _]) => best(b, call, types, 0)?,
        ("arg_min" | "argmin" | "min_by" | "arg_max" | "argmax" | "max_by", [_, _, _])
            if call.args[1].ty.element().is_some() =>
        {
            best(b, call, types, 1)?
        }
        _ => return Ok(None),
    };
    Ok(Some(lane))
}

/// A list that sorts as this one does in SQL.
pub(super) fn order_keys(b: &mut Builder, list: Var, ty: &Type) -> Result<Var> {
    if ty.has_enum() {
        b.map(list, &Type::BIGINT, |b, _, item| order_key(b, ty, item))
    } else {
        Ok(list)
    }
}

/// The element at a position that a kernel gave, which is not NULL.
pub(super) fn chosen(b: &mut Builder, list: Var, ty: &Type, at: Var) -> Result<Lane> {
    let value = b.element(list, at).value.into();
    if ty.is_nested() { without_negative_zero(b, ty, value) } else { Ok(value) }
}

/// How many values `min`, `max` or their kin are asked for, after the argument at `by`.
pub(super) fn best_count(b: &Builder, call: &Call<'_>, by: usize) -> Result<Var> {
    let count = &call.args[by + 1];
    if count.valid != Var::TRUE || !(1..1_000_000).contains(&call.constant_int(b, by + 1)?) {
        return Err(Error::refused(format!("`{}` takes a count from 1 to 999999", call.name)));
    }
    Ok(count.value)
}

/// The first argument in the rows where the argument at `by` is least, or greatest.
fn best(b: &mut Builder, call: &Call<'_>, types: &[Type], by: usize) -> Result<Lane> {
    let (values, count) = (call.args[0].value, best_count(b, call, by)?);
    let mut keys = order_keys(b, call.args[by].value, &types[by])?;
    let mut key_type = if types[by].has_enum() { &Type::BIGINT } else { &types[by] };
    if *key_type == Type::Interval {
        key_type = &Type::Int(Int::I128);
        keys = b.map(keys, key_type, |b, _, key| {
            let parts = b.call(kernel!(aggregate::parts_key(Interval) -> i128), &[key.value]);
            Ok(Lane { valid: key.valid, ..parts })
        })?;
    }
    if by > 0 {
        keys = b.map(keys, key_type, |b, at, key| {
            let has_value = b.element(values, at).valid;
            Ok(Lane { valid: b.and(key.valid, has_value), ..key })
        })?;
    }
    let best = kernel!(aggregate::best(arena, AnyList, i64, bool) -> Result<List<i64>, Full>);
    let is_greatest = b.literal(call.name.contains("max"));
    let rows = b.call(best, &[keys, count, is_greatest]).value;
    let value = b.map(rows, &types[0], |b, _, at| chosen(b, values, &types[0], at.value))?;
    let length = b.length(rows);
    Ok(Lane { valid: is_positive(b, length), value })
}
