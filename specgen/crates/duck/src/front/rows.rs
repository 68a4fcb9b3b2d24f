//! The requests that the command line runs a query on.

use specgen_ir::error::Result;
use specgen_ir::options::Options;
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;

use super::Prepared;
use crate::db::Db;
use crate::statics;

/// A query for the request's rows, as the inputs: those of `--rows`, else those of the static that
/// `this` named. It is `None` if there are neither.
pub fn rows_sql(db: &Db, prepared: &Prepared, options: &Options) -> Result<Option<String>> {
    rows_sql_where_read(db, prepared, options, |_| true)
}

/// The same, but the rows may lack a column of the training rows, such as their label, unless
/// `is_read` accepts its position. It is then NULL.
pub fn rows_sql_where_read(
    db: &Db,
    prepared: &Prepared,
    options: &Options,
    is_read: impl Fn(usize) -> bool,
) -> Result<Option<String>> {
    let inputs = &prepared.inputs;
    let Some(data) = &prepared.requests else {
        return prepared.rows.as_ref().map(|table| select_rows(db, table, inputs)).transpose();
    };
    let is_declared = options.input.is_some() || prepared.rows.is_some();
    if !is_declared && options.fit.is_none() {
        return data.select(db).map(Some);
    }
    data.select_where_needed(db, inputs, |at| is_declared || is_read(at)).map(Some)
}

fn select_rows(db: &Db, table: &str, inputs: &[Column]) -> Result<String> {
    let table = Ident(table).to_string();
    let found = db.describe(&format!("FROM {table}"))?;
    let places = statics::match_names("the table that `this` names", inputs, &found, |_| true)?;
    Ok(statics::select_found(&table, &found, &places, inputs))
}
