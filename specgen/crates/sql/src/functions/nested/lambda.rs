//! The functions that take a lambda.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Exit, Lane, Turns, Var};
use specgen_runtime::TrapKind;

use super::access::filtered;
use super::element_type;
use crate::functions::operand::Operand;
use crate::functions::pattern::{ANY, LIST};
use crate::functions::{Arg, Call, Rules, cast, unsupported};

pub(super) fn register(rules: &mut Rules) {
    rules.rule(
        "list_transform list_apply array_transform array_apply apply",
        &[LIST],
        |b, call| {
            let ty = element_type(call.result);
            let mapped = b.map(call.args[0].value, ty, |b, index, item| {
                invoke(b, call, None, index, item, ty)
            })?;
            Ok(mapped.into())
        },
    );
    rules.rule("list_filter array_filter filter", &[LIST], |b, call| {
        filtered(b, call.args[0].value, call.result, |b, index, item| {
            let test = invoke(b, call, None, index, item, &Type::Boolean)?;
            Ok((b.and(test.valid, test.value), item))
        })
    });
    for params in [&[LIST][..], &[LIST, ANY]] {
        rules
            .rule("list_reduce array_reduce reduce", params, |b, call| {
                b.when(call.args[0].valid, call.result, |b| reduce(b, call))
            })
            .handles_nulls();
    }
}

/// The lambda's value, as a `result`, for the element at an index from 0.
fn invoke(
    b: &mut Builder,
    call: &Call<'_>,
    so_far: Option<Lane>,
    index: Var,
    item: Lane,
    result: &Type,
) -> Result<Lane> {
    let lambda = call.lambda.ok_or_else(|| unsupported(call))?;
    let item = Arg::new(element_type(&call.args[0].ty), item);
    let position = Arg::new(&Type::BIGINT, index.plus(b, 1_i64));
    let given = so_far.map(|lane| Arg::new(call.result, lane)).into_iter().chain([item, position]);
    let params = given.enumerate().map(|(at, arg)| match lambda.params.get(at) {
        Some(Some(ty)) => cast(b, &arg, ty, false),
        _ => Ok(arg.lane()),
    });
    let params = params.collect::<Result<Vec<Lane>>>()?;
    let value = (lambda.body)(b, &params)?;
    cast(b, &Arg::new(&lambda.result, value), result, false)
}

fn reduce(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let list = &call.args[0];
    let (zero, end) = (b.literal(0_i64), b.length(list.value));
    let (first, start) = match call.args.get(1) {
        Some(initial) => (initial.clone(), zero),
        None => {
            let is_empty = end.is(b, Cmp::Eq, zero);
            b.trap_if(is_empty, TrapKind::InvalidInput, "an empty list cannot be reduced");
            (Arg::new(element_type(&list.ty), b.element(list.value, zero)), b.literal(1_i64))
        }
    };
    let first = cast(b, &first, call.result, false)?;
    let (source, init) = (Turns::Range { start, end }, [first.valid, first.value]);
    let last = b.repeat(source, &init, false, |b, index, state| {
        let (so_far, item) =
            (Lane { valid: state[0], value: state[1] }, b.element(list.value, index[0]));
        let next = invoke(b, call, Some(so_far), index[0], item, call.result)?;
        Ok(Exit::Yield(vec![next.valid, next.value]))
    })?;
    Ok(Lane { valid: last[0], value: last[1] })
}
