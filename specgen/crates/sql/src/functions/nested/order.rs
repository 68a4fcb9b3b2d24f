//! Sorting lists, and aggregates of their elements.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::{Builder, Lane, Var};
use specgen_runtime::__v1::Full;
use specgen_runtime::List;

use super::access::{length, select};
use super::element_type;
use crate::functions::generic::order_key;
use crate::functions::pattern::{ANY, LIST, VARCHAR};
use crate::functions::{AnyList, BindData, Call, Pattern, Rules, aggregate, kernel, unsupported};

/// DuckDB's sort keeps equal elements in order only up to this length.
const MOST_STABLE: i128 = 23;

const ORDER: Pattern = VARCHAR.constant(&["'ASC'", "'DESC'"]);
const NULLS: Pattern = VARCHAR.constant(&["'NULLS FIRST'", "'NULLS LAST'"]);
const AGGREGATE: Pattern = VARCHAR.constant(&[
    "'min'",
    "'max'",
    "'count'",
    "'first'",
    "'last'",
    "'sum'",
    "'avg'",
    "'favg'",
    "'fsum'",
    "'product'",
    "'median'",
    "'mad'",
    "'mode'",
    "'var_samp'",
    "'stddev_pop'",
    "'sem'",
    "'skewness'",
    "'kurtosis'",
    "'kurtosis_pop'",
    "'string_agg'",
    "'bit_or'",
]);

pub(super) fn register(rules: &mut Rules) {
    for params in [&[LIST][..], &[LIST, ORDER], &[LIST, ORDER, NULLS]] {
        rules.rule("list_sort array_sort", params, sort);
        rules.rule("list_grade_up array_grade_up grade_up", params, grade_up);
    }
    for params in [&[LIST][..], &[LIST, NULLS]] {
        rules.rule("list_reverse_sort array_reverse_sort", params, sort);
    }
    let names = "list_aggregate list_aggr array_aggregate array_aggr aggregate";
    rules.rule(names, &[LIST, AGGREGATE], list_aggregate).variadic(ANY).handles_nulls();
}

/// `list`, whether the order is descending, and whether NULL comes first.
fn with_order(b: &mut Builder, call: &Call<'_>, list: Var) -> Result<[Var; 3]> {
    let &BindData::Order { is_descending, nulls_first } = call.data else {
        return Err(unsupported(call));
    };
    Ok([list, b.literal(is_descending), b.literal(nulls_first)])
}

/// The positions of the elements in order.
fn grade(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let list = &call.args[0];
    let keys = match element_type(&list.ty) {
        ty @ Type::Enum(_) => {
            b.map(list.value, &Type::BIGINT, |b, _, item| order_key(b, ty, item))?
        }
        ty if ty.has_enum() => return Err(unsupported(call)),
        _ => list.value,
    };
    let args = with_order(b, call, keys)?;
    Ok(b.call(kernel!(list::grade(arena, AnyList, bool, bool) -> Result<List<i64>, Full>), &args))
}

fn sort(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let list = &call.args[0];
    if list.ty.has_enum() {
        let positions = grade(b, call)?.value;
        return select(b, list, positions);
    }
    let args = with_order(b, call, list.value)?;
    Ok(b.call(kernel!(list::sort(arena, AnyList, bool, bool) -> Result<AnyList, Full>), &args))
}

fn grade_up(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let length = length(b, &call.args[0]);
    if b.range(length).is_none_or(|(_, most)| most > MOST_STABLE) {
        let why = format!("DuckDB leaves the order of ties open past {MOST_STABLE} elements");
        return Err(Error::refused(format!(
            "`{}` needs a short list, written out: {why}",
            call.name
        ))
        .help("sort pairs of a value and its position: `list_sort([(x, i) for x, i in list])`"));
    }
    grade(b, call)
}

fn list_aggregate(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let BindData::Aggregate { name, data } = call.data else { return Err(unsupported(call)) };
    let args = [&call.args[..1], &call.args[2..]].concat();
    let call = Call { name, args: &args, data, ..*call };
    b.when(args[0].valid, call.result, |b| aggregate::over_lists(b, &call))
}
