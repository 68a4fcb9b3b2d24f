//! A database's own name, as dbt writes it before a schema and a table.
//!
//! All the statics are in `memory`. The name is that of a catalog of views onto them, so a table
//! that becomes the request table does so under both names.

use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::value::Value;

use crate::db::Db;

/// Makes the catalog, unless a schema or a catalog has its name. Gives whether it did.
pub fn attach(db: &Db, name: &str) -> Result<bool> {
    let sql = format!(
        "FROM system.main.duckdb_schemas() WHERE system.main.lower({}) \
         IN (system.main.lower(database_name), system.main.lower(schema_name))",
        Quoted(name)
    );
    let is_free = db.query(&sql)?.len == 0;
    if is_free {
        db.execute(&format!("ATTACH ':memory:' AS {}", Ident(name)))?;
    }
    Ok(is_free)
}

/// The statements that make a table of `memory` one of the catalog too.
pub fn forward(catalog: &str, schema: &str, table: &str) -> String {
    let [catalog, schema, table] = [catalog, schema, table].map(Ident);
    format!(
        "CREATE SCHEMA IF NOT EXISTS {catalog}.{schema}; \
         CREATE VIEW IF NOT EXISTS {catalog}.{schema}.{table} AS FROM memory.{schema}.{table}"
    )
}

/// Gives the tables and views their names in three parts, if the query or a view may use those.
pub fn mirror(db: &Db, catalog: &str, is_used: bool) -> Result<()> {
    let own = "WHERE database_name = 'memory' AND NOT internal";
    let sql = format!(
        "SELECT schema_name, table_name, '' FROM system.main.duckdb_tables() {own} UNION ALL \
         SELECT schema_name, view_name, sql FROM system.main.duckdb_views() {own}"
    );
    let (mut pending, lower) = (db.query(&sql)?.into_rows(), catalog.to_ascii_lowercase());
    let names_it = |row: &Vec<Value>| {
        row[2].as_text().is_some_and(|sql| sql.to_ascii_lowercase().contains(&lower))
    };
    if !(is_used || pending.iter().any(names_it)) || !attach(db, catalog)? {
        return Ok(());
    }
    // A view is bound as it is made, so one must wait for those that it reads.
    loop {
        let before = pending.len();
        pending.retain(|row| {
            let [schema, table] = [0, 1].map(|at| row[at].as_text().unwrap_or_default());
            db.as_user(|| db.execute(&forward(catalog, schema, table))).is_err()
        });
        if pending.len() == before {
            return Ok(());
        }
    }
}
