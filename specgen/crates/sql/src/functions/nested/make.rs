//! Making lists: from elements, from other lists, and from bounds.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Var};
use specgen_runtime::__v1::{Cause, Full, Limit};
use specgen_runtime::{Interval, List};

use super::{SEQUENCE, element_type, known_elements, or_empty};
use crate::functions::operand::Operand;
use crate::functions::pattern::{ANY, BIGINT, INTERVAL, LIST, TIMESTAMP, TIMESTAMPTZ};
use crate::functions::{AnyList, Arg, Call, Pattern, Rules, cast, kernel};

/// Lists that are written out are joined at build time, up to this length.
const MOST_SPLICED: usize = 256;

const SMALL: &[&str] = &["0", "1", "3", "7", "-2"];
const COUNT: Pattern = BIGINT.such_as(SMALL);
const SIZE: Pattern =
    Pattern::new("UBIGINT", |ty| *ty == Type::Int(Int::U64)).such_as(&["0", "1", "3", "7"]);
const DAYS: &[&str] = &["'2024-01-31'", "'2024-02-29 12:00'", "'2024-06-01'"];
const STEP: Pattern = INTERVAL.such_as(&["'1 month'", "'-10 days'", "'0 hours'"]);
const LISTS: Pattern =
    Pattern::new("list of lists", |ty| ty.element().is_some_and(SEQUENCE.accepts));

pub(super) fn register(rules: &mut Rules) {
    rules
        .rule("list_value list_pack array_value unpivot_list row struct_pack", &[], |b, call| {
            let items: Vec<Lane> = call.args.iter().map(Arg::lane).collect();
            Ok(b.pack(call.result, &items).into())
        })
        .variadic(ANY)
        .handles_nulls();

    rules.rule("||", &[LIST, LIST], concat);
    rules
        .rule("list_concat list_cat array_concat array_cat concat + add", &[LIST], concat)
        .variadic(LIST)
        .handles_nulls();
    rules.rule("flatten", &[LISTS], flatten);
    let repeat = kernel!(list::repeat(work, AnyList, i64) -> Result<AnyList, Limit>);
    rules.direct("repeat", &[LIST, COUNT], repeat);
    for params in [&[LIST, SIZE][..], &[LIST, SIZE, ANY]] {
        rules.rule("list_resize array_resize", params, resize).handles_nulls();
    }
    rules.rule("list_zip array_zip", &[SEQUENCE], zip).variadic(ANY).handles_nulls();

    for (name, inclusive) in [("range", false), ("generate_series", true)] {
        for params in [&[COUNT][..], &[COUNT; 2], &[COUNT; 3]] {
            rules.rule(name, params, move |b, call| Ok(range(b, call, inclusive)));
        }
        for bound in [TIMESTAMP.such_as(DAYS), TIMESTAMPTZ.such_as(DAYS)] {
            rules.rule(name, &[bound, bound, STEP], move |b, call| timestamps(b, call, inclusive));
        }
    }
}

fn concat(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let join = kernel!(list::concat(arena, AnyList, AnyList) -> Result<AnyList, Full>);
    let mut joined = b.pack(call.result, &[]);
    for arg in call.args {
        let list = cast(b, arg, call.result, false)?;
        let list = or_empty(b, &Arg::new(call.result, list));
        joined = match (known_elements(b, joined), known_elements(b, list)) {
            (Some(head), _) if head.is_empty() => list,
            (Some(head), Some(tail)) if head.len() + tail.len() <= MOST_SPLICED => {
                b.pack(call.result, &[head, tail].concat())
            }
            _ => b.call(join, &[joined, list]).value,
        };
    }
    Ok(joined.into())
}

fn flatten(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (lists, inner_type) = (call.args[0].value, element_type(&call.args[0].ty));
    let zero = b.literal(0_i64);
    let total = b.fold(lists, &[zero], |b, _, inner, total| {
        let inner = or_empty(b, &Arg::new(inner_type, inner));
        Ok(vec![b.length(inner).plus(b, total[0])])
    })?;
    let buffer = b.buffer(element_type(call.result), total[0]);
    b.fold(lists, &[], |b, _, inner, _| {
        let inner = or_empty(b, &Arg::new(inner_type, inner));
        b.fold(inner, &[], |b, _, item, _| {
            b.append(buffer, item);
            Ok(Vec::new())
        })
    })?;
    Ok(b.finish(buffer).into())
}

fn resize(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (list, size, ty) = (&call.args[0], &call.args[1], element_type(call.result));
    b.when(list.valid, call.result, |b| {
        let filler = match call.args.get(2) {
            Some(filler) => cast(b, filler, ty, false)?,
            None => b.null(ty),
        };
        let zero = b.literal(0_u64);
        let args =
            [list.value, b.select(size.valid, size.value, zero), b.pack(call.result, &[filler])];
        Ok(b.call(
            kernel!(list::resize(work, AnyList, u64, AnyList) -> Result<AnyList, Limit>),
            &args,
        ))
    })
}

fn zip(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (args, truncates) = match call.args {
        [lists @ .., flag] if flag.ty == Type::Boolean => (lists, b.and(flag.valid, flag.value)),
        lists => (lists, Var::FALSE),
    };
    let as_list = |b: &mut Builder, arg: &Arg| match arg.ty {
        Type::Null => b.pack(&Type::list(Type::Null), &[]),
        _ => or_empty(b, arg),
    };
    let lists: Vec<Var> = args.iter().map(|arg| as_list(b, arg)).collect();
    let end = lists[1..].iter().fold(b.length(lists[0]), |end, &list| {
        let length = b.length(list);
        let is_shorter = length.is(b, Cmp::Lt, end);
        let decides = is_shorter.is(b, Cmp::Eq, truncates);
        b.select(decides, length, end)
    });
    let row = element_type(call.result);
    let (buffer, start) = (b.buffer(row, end), b.literal(0_i64));
    b.repeat(Turns::Range { start, end }, &[], false, |b, index, _| {
        let fields: Vec<Lane> = lists.iter().map(|&list| b.element(list, index[0])).collect();
        let row = b.pack(row, &fields);
        b.append(buffer, row.into());
        Ok(Exit::Yield(Vec::new()))
    })?;
    Ok(b.finish(buffer).into())
}

fn range(b: &mut Builder, call: &Call<'_>, inclusive: bool) -> Lane {
    let mut args = call.values();
    if args.len() == 1 {
        args.insert(0, b.literal(0_i64));
    }
    args.resize_with(3, || b.literal(1_i64));
    args.push(b.literal(inclusive));
    b.call(kernel!(list::range(work, i64, i64, i64, bool) -> Result<List<i64>, Cause>), &args)
}

fn timestamps(b: &mut Builder, call: &Call<'_>, inclusive: bool) -> Result<Lane> {
    crate::functions::time::local::only_at_utc(b, call, "a series")?;
    let mut args = call.values();
    args.extend([inclusive, call.args[0].ty == Type::TimestampTz].map(|flag| b.literal(flag)));
    let range =
        kernel!(list::timestamps(work, i64, i64, Interval, bool, bool) -> Result<List<i64>, Cause>);
    let ticks = b.call(range, &args).value;
    Ok(b.map(ticks, element_type(call.result), |_, _, tick| Ok(tick))?.into())
}
