//! The time zone that training ran in.

use std::env;
use std::sync::Arc;

use specgen_ir::Zone;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_ir::types::Type;
use specgen_sql::functions::Offsets;

use super::catalog;
use crate::db::Db;
use crate::db::zone_table;
use crate::statics::{Content, Sources};

const UTC: [&str; 8] = ["", "UTC", "UCT", "GMT", "GMT0", "Zulu", "Universal", "Greenwich"];

/// Without a column of such a type, SQL can make a zoned value only with one of these in its text.
const WORDS: [&str; 7] = [
    "strptime",
    "time_bucket",
    "timestamptz",
    "timetz",
    "to_timestamp",
    "uuid_extract_timestamp",
    "zone",
];

fn is_utc(name: &str) -> bool {
    UTC.contains(&name.trim_start_matches("Etc/"))
}

/// How this machine names its zone, unless that is UTC.
pub fn machine_zone() -> Option<String> {
    let name = env::var("TZ").ok().or_else(|| iana_time_zone::get_timezone().ok())?;
    (!is_utc(&name)).then_some(name)
}

/// Has DuckDB work in the zone of the options, and gives its offsets unless it is UTC.
pub(super) fn enter(db: &Db, options: &Options) -> Result<Option<Arc<Zone>>> {
    let Some(given) = &options.time_zone else { return Ok(None) };
    let name = db.set_time_zone(given).map_err(|cause| {
        let error = Error::usage(format!("`time_zone` is `{given}`, which DuckDB does not know"));
        cause.advice().iter().fold(error, Error::help)
    })?;
    if name == "UTC" {
        return Ok(None);
    }
    let Offsets { changes, offsets } = zone_table(db, &name, &Type::TimestampTz)?;
    Ok(Some(Arc::new(Zone { name, changes, offsets })))
}

/// The zone in which a notebook on this machine would have run the query, if no option names one,
/// it is not UTC, and the query may be affected. `db` holds the statics and the request table.
pub fn zone_in_doubt(db: &Db, text: &str, options: &Options) -> Result<Option<String>> {
    if options.time_zone.is_some() || options.machine_zone.is_none() {
        return Ok(None);
    }
    let Some(zone) = db.default_time_zone()?.filter(|zone| !is_utc(zone)) else { return Ok(None) };
    let sources = Sources::find(options)?;
    // The question was asked when it was written.
    if sources.fitted.is_some() {
        return Ok(None);
    }
    let mut sql = "SELECT data_type FROM duckdb_columns() WHERE NOT internal \
                   UNION SELECT sql FROM duckdb_views() WHERE NOT internal"
        .to_owned();
    if sources.has_definitions() {
        sql += " UNION SELECT macro_definition FROM duckdb_functions() WHERE NOT internal";
    }
    let scripts = sources.statics.iter().filter_map(|source| match &source.content {
        Content::Script(path) => std::fs::read_to_string(path).ok(),
        _ => None,
    });
    let written = [text.to_owned()].into_iter().chain(options.output.clone());
    let mut texts = written.chain(scripts).chain(catalog::names(db, &sql)?);
    let has_word = |text: String| {
        let text = text.to_ascii_lowercase();
        WORDS.iter().any(|word| text.contains(word))
    };
    Ok(texts.any(has_word).then_some(zone))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_that_makes_a_zoned_value_is_listed_or_reads_the_clock() {
        let sql = "SELECT DISTINCT function_name FROM duckdb_functions() \
                   WHERE regexp_matches(return_type, 'TIME ZONE|TZ') \
                   AND NOT regexp_matches(parameter_types::VARCHAR, 'TIME ZONE|TZ') ORDER BY 1";
        let mut unlisted = catalog::names(&Db::open().unwrap(), sql).unwrap();
        unlisted.retain(|name| !WORDS.iter().any(|word| name.contains(word)));
        assert_eq!(
            unlisted,
            ["get_current_time", "get_current_timestamp", "now", "transaction_timestamp"]
        );
    }
}
