//! Keeps the clock and the machine out of the tables that a script fills, so that one fingerprint
//! always stands for the same data.
//!
//! Each such function has a guard, a macro of its name that fails. DuckDB thus finds every use
//! itself, whether by a view, a macro, a DEFAULT or a trigger, and only those that it evaluates.

use specgen_ir::error::{Error, Result};

use crate::db::Db;
use crate::decode::{BoundPlan, Use};

/// The scalar functions, which take nothing. `random()` and `uuid()` are seeded.
const SCALARS: [&str; 13] = [
    "current_connection_id",
    "current_date",
    "current_localtime",
    "current_localtimestamp",
    "current_query_id",
    "current_transaction_id",
    "get_current_time",
    "get_current_timestamp",
    "now",
    "today",
    "transaction_timestamp",
    "txid_current",
    "uuidv7",
];

/// The table functions that describe the machine.
const TABLES: [&str; 7] = [
    "duckdb_extensions",
    "duckdb_memory",
    "duckdb_settings",
    "duckdb_temporary_files",
    "pragma_database_size",
    "pragma_platform",
    "pragma_user_agent",
];

/// A guard fails with this, then its name.
const MARK: &str = "specgen guards ";

pub fn install(db: &Db) -> Result<()> {
    let fail = |name: &str| format!("system.main.error('{MARK}{name}')");
    let scalars = SCALARS.iter().map(|name| {
        format!(
            "\"{name}\"() AS system.main.cast_to_type({}, system.main.\"{name}\"())",
            fail(name)
        )
    });
    let tables = TABLES
        .iter()
        .map(|name| format!("{name}() AS TABLE FROM system.main.{name}() WHERE {}", fail(name)));
    db.guard(scalars.chain(tables).chain([
        format!("age(a) AS {}::INTERVAL, (a, b) AS system.main.age(a, b)", fail("age")),
        format!("current_setting(name) AS {}::VARCHAR", fail("current_setting")),
    ]))
}

/// The function whose guard gave this message.
pub fn guarded_name(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once(MARK)?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}

pub fn refusal(name: &str) -> Error {
    let call = match name {
        "get_current_timestamp" => "current_timestamp".to_owned(),
        "get_current_time" => "current_time".to_owned(),
        "current_localtimestamp" => "localtimestamp".to_owned(),
        "current_localtime" => "localtime".to_owned(),
        "current_date" => name.to_owned(),
        _ => format!("{name}()"),
    };
    Error::refused(format!("a script cannot use {call}: it would give other data in each build"))
        .help("write the value out, here or in the view, macro or DEFAULT that this statement uses")
        .help("or run the script in DuckDB, and give the .duckdb file as the static")
}

/// Checks a statement's plan for what no guard can stop: a sample that ignores the session's seed,
/// and a call that names DuckDB's own catalog.
pub fn check_plan(plan: &BoundPlan) -> Result<()> {
    plan.uses().try_for_each(|used| match used {
        Use::Call { name, .. } if SCALARS.contains(&name) || TABLES.contains(&name) => {
            Err(refusal(name))
        }
        Use::Sample { is_seeded: false, is_reservoir: false } => Err(super::volatile::unseeded()),
        _ => Ok(()),
    })
}
