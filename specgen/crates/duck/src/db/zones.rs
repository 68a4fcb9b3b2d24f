//! A zone's offsets, found by asking DuckDB.

use std::sync::Mutex;

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Quoted;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_runtime::__v1::time::zone::TABLE_END;
use specgen_sql::functions::Offsets;

use super::Db;

/// The second at which 1800 starts. Before it each zone has its local mean time.
const TABLE_START: i64 = -5_364_662_400;

/// The seconds between probes, in each round of the search. No zone changes twice in a day.
const STRIDES: [i64; 7] = [86_400, 14_400, 3600, 600, 60, 6, 1];

/// The data of a call of `timezone` on a value of type `ty`: when the offset changes, and to what.
pub fn zone_table(db: &Db, zone: &str, ty: &Type) -> Result<Offsets> {
    // A search takes a good part of a second, and a query tends to repeat its zone.
    static FOUND: Mutex<Vec<(String, Offsets)>> = Mutex::new(Vec::new());

    if zone.eq_ignore_ascii_case("UTC") {
        return Ok(table(&[], &[Value::Int(0)]));
    }
    let sql = search(zone, ty);
    let mut found = FOUND.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some((_, known)) = found.iter().find(|(other, _)| *other == sql) {
        return Ok(known.clone());
    }
    let rows = db.query(&sql).map_err(|error| Error::refused(error.message()))?;
    let changes = rows.values[0].get(1..).unwrap_or_default();
    Ok(found.push_mut((sql, table(changes, &rows.values[1]))).1.clone())
}

fn table(changes: &[Value], offsets: &[Value]) -> Offsets {
    Offsets { changes: Value::List(changes.into()), offsets: Value::List(offsets.into()) }
}

/// A query for the first second of each offset, and that offset.
fn search(zone: &str, ty: &Type) -> String {
    let offset = |second: &str| {
        let make = if *ty == Type::TimestampTz { "make_timestamptz" } else { "make_timestamp" };
        let at = format!("system.main.{make}(({second}) * 1000000)");
        let moved = format!("system.main.timezone({}, {at})", Quoted(zone));
        format!("system.main.epoch_us({moved}) // 1000000 - ({second})")
    };
    let (mut starts, mut span) = (format!("SELECT {TABLE_START} AS s"), TABLE_END - TABLE_START);
    for stride in STRIDES {
        starts = format!(
            "SELECT s + k AS s FROM ({starts}), system.main.range(0, {span}, {stride}) AS t(k) \
             WHERE {} <> {}",
            offset("s + k"),
            offset(&format!("s + k + {stride}")),
        );
        span = stride;
    }
    let firsts = format!("SELECT s + 1 AS s FROM ({starts}) UNION ALL SELECT {TABLE_START}");
    format!("SELECT s, {} FROM ({firsts}) ORDER BY s", offset("s"))
}
