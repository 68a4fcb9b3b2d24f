//! Rewords those of DuckDB's errors whose advice does not hold here.

use specgen_ir::error::{Class, Error};
use specgen_ir::sql::{Ident, Quoted};

use super::catalog;
use crate::db::{Db, Topic, topic};
use crate::statics::{Data, Sources};

/// The name among `known` that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let name = name.to_lowercase();
    let distances = known.map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other));
    let (distance, near) = distances.min_by_key(|(distance, _)| *distance)?;
    (distance <= (name.len() + 1) / 3).then_some(near)
}

/// `requests` is the file that gave the request's columns, or that could have.
pub fn reword(
    error: Error,
    db: &Db,
    sources: &Sources,
    requests: Option<&Data>,
    this: &str,
) -> Error {
    let files = sources.tables().map(|(_, data)| data).chain(requests);
    let reworded = match topic(&error) {
        _ if error.class() == Some(Class::Permission) => {
            Error::refused("a query cannot open files")
                .help(format!("DuckDB says: {}", error.message()))
                .help(NAME_IT)
        }
        Some(Topic::MissingTable(name)) => no_table(name, db, sources, this),
        Some(Topic::NoSelect) => Error::refused("the query must be one SELECT")
            .help("tables, views and macros are defined in a .sql file among the `statics`")
            .help(
                "a PIVOT must list its values, as in `ON month IN (1, 2)`, or stand in brackets and read only statics",
            ),
        Some(Topic::TextType) => {
            return files.flat_map(|data| data.doubt_types().take(3)).fold(error, Error::help);
        }
        Some(Topic::Column) => return files.filter_map(Data::doubt).fold(error, Error::help),
        Some(Topic::Encoding | Topic::Quoting) | None => return error,
    };
    reworded.at(error.span())
}

pub const NAME_IT: &str = "name the file in the `statics` option, and use its stem as a table";

fn no_table(name: &str, db: &Db, sources: &Sources, this: &str) -> Error {
    let stored = "SELECT table_name FROM duckdb_tables() UNION \
                  SELECT view_name FROM duckdb_views() WHERE NOT internal";
    let mut tables = catalog::names(db, stored).unwrap_or_default();
    tables.extend(sources.tables().map(|(name, _)| name.to_owned()));
    tables.retain(|table| !table.starts_with("__") && table != this);
    tables.sort();
    tables.dedup();
    let error = Error::refused(format!("there is no table {}", Ident(name)));
    if let Some(folder) = sources.folders.iter().find(|folder| folder.ends_with(name)) {
        let folder = folder.display();
        return error.help(format!(
            "each file in {folder} is a table; for one table of them all, write `{name}={folder}`"
        ));
    }
    let holders = format!(
        "SELECT DISTINCT table_schema FROM system.information_schema.tables WHERE lower(table_name) = lower({}) ORDER BY 1",
        Quoted(name)
    );
    if let Some(schema) = catalog::names(db, &holders).unwrap_or_default().first() {
        return error.help(format!("did you mean {}.{}?", Ident(schema), Ident(name)));
    }
    let this = this.to_owned();
    if let Some(near) = nearest(name, tables.iter().chain([&this])) {
        return error.help(format!("did you mean {}?", Ident(near)));
    }
    let listed: Vec<String> = tables.iter().map(|table| Ident(table).to_string()).collect();
    let listed = if listed.is_empty() {
        "there are no statics".to_owned()
    } else {
        format!("the statics are {}", listed.join(", "))
    };
    error
        .help(format!("the request table is {this}, and {listed}"))
        .help("add its file to the `statics` option, or make it the request table with `this`")
}
