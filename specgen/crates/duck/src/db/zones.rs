//! A zone's offsets, found by asking DuckDB.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, Mutex};

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Quoted;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_runtime::__v1::time::named::OFFSET_BITS;
use specgen_runtime::__v1::time::zone::{RULES_START, TABLE_END};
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

/// The runtime's table of every zone.
pub fn all_zones() -> Result<Value> {
    static ALL: LazyLock<Result<Value, String>> = LazyLock::new(|| {
        Db::open().and_then(|db| named_zones(&db, None)).map_err(|error| error.message().to_owned())
    });
    ALL.clone().map_err(Error::internal)
}

/// The runtime's table of the zones that have some names, or of all.
pub fn named_zones(db: &Db, names: Option<&[&str]>) -> Result<Value> {
    let mut sql = "SELECT name FROM system.main.pg_timezone_names()".to_owned();
    if let Some(names) = names {
        let names = names.iter().filter(|name| !name.contains('\0'));
        let names =
            Vec::from_iter(names.map(|name| Quoted(&name.to_ascii_lowercase()).to_string()));
        sql += &format!(
            " WHERE system.main.list_contains([{}]::VARCHAR[], system.main.lower(name))",
            names.join(", ")
        );
    }
    let mut zones = BTreeMap::<_, Vec<u8>>::new();
    for row in db.query(&search_all(&sql))?.into_rows() {
        if let [Value::Text(name), Value::Int(second), Value::Int(offset)] = &row[..] {
            let change = (second << OFFSET_BITS) | offset & ((1 << OFFSET_BITS) - 1);
            zones
                .entry(name.to_ascii_lowercase())
                .or_default()
                .extend((change as i64).to_le_bytes());
        }
    }
    let (mut head, mut rest) = (vec![zones.len()], Vec::new());
    let mut places = HashMap::new();
    // Many names are of one zone, whose changes are then stored once.
    for bytes in zones.iter().flat_map(|(name, changes)| [name.as_bytes(), changes]) {
        let start = *places.entry(bytes).or_insert_with(|| {
            rest.extend(bytes);
            8 + 32 * zones.len() + rest.len() - bytes.len()
        });
        head.extend([start, start + bytes.len()]);
    }
    Ok(Value::Blob(head.into_iter().flat_map(|it| (it as u64).to_le_bytes()).chain(rest).collect()))
}

/// As [`search`], for the zones that a query names. Its first probes are as far apart as they can
/// be: an offset lasts more than three days, and under the yearly rules more than a month.
fn search_all(names: &str) -> String {
    const DAY: i64 = 86_400;
    let offset = |second: &str| {
        let at = format!("system.main.make_timestamptz(({second}) * 1000000)");
        format!("system.main.epoch_us(system.main.timezone(name, {at})) // 1000000 - ({second})")
    };
    let narrow = |from: String, (start, end, stride): (i64, i64, i64)| {
        let (before, after) = (offset("s + k"), offset(&format!("s + k + {stride}")));
        format!(
            "SELECT name, s + k AS s FROM (SELECT *, unnest(system.main.range({start}, {end}, {stride})) AS k \
             FROM ({from})) WHERE {before} <> {after}"
        )
    };
    let zones = || format!("SELECT name, 0 AS s FROM ({names})");
    let ruled = narrow(zones(), (RULES_START, TABLE_END, 24 * DAY));
    let earlier = narrow(
        zones(),
        (RULES_START - (RULES_START - TABLE_START) / (3 * DAY) * 3 * DAY, RULES_START, 3 * DAY),
    );
    let mut starts = format!("{earlier} UNION ALL {}", narrow(ruled, (0, 24 * DAY, 3 * DAY)));
    let mut span = 3 * DAY;
    for stride in STRIDES {
        (starts, span) = (narrow(starts, (0, span, stride)), stride);
    }
    let firsts = format!(
        "SELECT name, s + 1 AS s FROM ({starts}) UNION ALL SELECT name, {TABLE_START} FROM ({names})"
    );
    format!("SELECT name, s, {} FROM ({firsts}) ORDER BY name, s", offset("s"))
}
