//! `AT TIME ZONE`, and text that may name a zone. The offsets are DuckDB's own.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Lane, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::pattern::{TIMESTAMP, TIMESTAMPTZ, VARCHAR};
use crate::functions::{BindData, Call, Kernel, Offsets, Pattern, Rules, kernel};

const ZONE: Pattern =
    VARCHAR.such_as(&["'UTC'", "'America/New_York'", "'Australia/Lord_Howe'", "'Asia/Tokyo'"]);
const MOMENTS: Pattern = VARCHAR.such_as(&[
    "'2024-02-29T13:45:00Z'",
    "'2024-03-10 02:30:00-05:30'",
    "'2024-11-03 01:30:00 America/New_York'",
    "'2024-03-31 02:30:00'",
    "'epoch'",
]);

pub(super) fn register(rules: &mut Rules) {
    type Table<'a> = List<'a, i64>;
    let to_utc = kernel!(time::zone::to_utc(i64, Table, Table) -> Result<i64, Cause>);
    let to_local = kernel!(time::zone::to_local(i64, Table, Table) -> Result<i64, Cause>);
    for (ty, kernel) in [(TIMESTAMP, to_utc), (TIMESTAMPTZ, to_local)] {
        rules.rule("timezone", &[ZONE, ty], move |b, call| shift(b, call, kernel));
    }
    rules.cast(MOMENTS, TIMESTAMPTZ, |b, call| {
        let home = b.zone.as_ref().map_or(String::new(), |zone| zone.name.clone());
        let args = [zones(b, call)?, call.args[0].value, b.literal(&*home)];
        Ok(b.call(kernel!(time::named::parse(&[u8], &str, &str) -> Result<i64, Cause>), &args))
    });
}

/// The table of the zones that a call may be asked for.
fn zones(b: &mut Builder, call: &Call<'_>) -> Result<Var> {
    let table = match call.data {
        BindData::Zones(table) => table.clone(),
        _ => b.all_zones.ok_or_else(|| call.needs_constant(0))?()?,
    };
    Ok(b.constant(Ty::Bytes, table))
}

fn shift(b: &mut Builder, call: &Call<'_>, kernel: &'static Kernel) -> Result<Lane> {
    let BindData::Zone(Offsets { changes, offsets }) = call.data else {
        let to_utc = b.literal(call.args[1].ty != Type::TimestampTz);
        let args = [zones(b, call)?, call.args[0].value, call.args[1].value, to_utc];
        let shift = kernel!(time::named::shift(&[u8], &str, i64, bool) -> Result<i64, Cause>);
        // DuckDB does not look at the zone of an infinite timestamp.
        let is_finite =
            crate::functions::apply(b, "isfinite", &call.args[1..], &Type::Boolean)?.value;
        let shifted = |b: &mut Builder| Ok(vec![b.call(shift, &args).value]);
        return Ok(b.branch(is_finite, shifted, |_| Ok(vec![call.args[1].value]))?[0].into());
    };
    if offsets.items() == Some(&[Value::Int(0)]) {
        return Ok(call.args[1].value.into());
    }
    let mut list = |list: &Value| b.sql_constant(&Type::list(Type::BIGINT), list.clone()).value;
    let args = [call.args[1].value, list(changes), list(offsets)];
    Ok(b.call(kernel, &args))
}
