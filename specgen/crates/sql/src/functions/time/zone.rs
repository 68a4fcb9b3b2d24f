//! `AT TIME ZONE` with a constant zone. The offsets are DuckDB's own.

use serde_json::{Value as Json, json};
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Builder, Lane};
use specgen_runtime::__v1::Cause;
use specgen_runtime::List;

use crate::functions::pattern::{TIMESTAMP, TIMESTAMPTZ, VARCHAR};
use crate::functions::{Call, Kernel, Pattern, Rules, kernel};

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
    if call.data["offsets"] == json!([0]) {
        return Ok(call.args[1].value.into());
    }
    let mut list = |name: &str| {
        let numbers = call.data[name].as_array().ok_or_else(|| call.needs_constant(0))?;
        let values = numbers.iter().filter_map(Json::as_i64).map(|it| Value::Int(it.into()));
        Ok::<_, Error>(
            b.sql_constant(&Type::list(Type::BIGINT), Value::List(values.collect())).value,
        )
    };
    let args = [call.args[1].value, list("changes")?, list("offsets")?];
    Ok(b.call(kernel, &args))
}
