//! `AT TIME ZONE` with a constant zone. The offsets are DuckDB's own.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Lane};
use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::pattern::{TIMESTAMP, TIMESTAMPTZ, VARCHAR};
use crate::functions::{BindData, Call, Kernel, Offsets, Pattern, Rules, kernel};

const ZONE: Pattern =
    VARCHAR.constant(&["'UTC'", "'America/New_York'", "'Australia/Lord_Howe'", "'Asia/Tokyo'"]);

pub(super) fn register(rules: &mut Rules) {
    type Table<'a> = List<'a, i64>;
    let to_utc = kernel!(time::zone::to_utc(i64, Table, Table) -> Result<i64, Cause>);
    let to_local = kernel!(time::zone::to_local(i64, Table, Table) -> Result<i64, Cause>);
    for (ty, kernel) in [(TIMESTAMP, to_utc), (TIMESTAMPTZ, to_local)] {
        rules.rule("timezone", &[ZONE, ty], move |b, call| shift(b, call, kernel));
    }
}

fn shift(b: &mut Builder, call: &Call<'_>, kernel: &'static Kernel) -> Result<Lane> {
    let BindData::Zone(Offsets { changes, offsets }) = call.data else {
        return Err(call.needs_constant(0));
    };
    if offsets.items() == Some(&[Value::Int(0)]) {
        return Ok(call.args[1].value.into());
    }
    let mut list = |list: &Value| b.sql_constant(&Type::list(Type::BIGINT), list.clone()).value;
    let args = [call.args[1].value, list(changes), list(offsets)];
    Ok(b.call(kernel, &args))
}
