//! The requests that the command line runs a query on.

use super::Prepared;
use crate::db::Db;
use crate::error::Result;
use crate::options::Options;
use crate::sql::Ident;
use crate::statics::{self, Data};
use crate::types::Column;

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
    let Some(path) = &options.rows else {
        return prepared.rows.as_ref().map(|table| select_rows(db, table, inputs)).transpose();
    };
    let data = Data::find(&options.base.join(path))?;
    if options.input.is_some() || prepared.rows.is_some() {
        return data.select_columns(db, inputs).map(Some);
    }
    if options.fit.is_none() {
        return Ok(Some(data.select()));
    }
    let found = data.header(db)?;
    let is_given = |input: &Column| found.iter().any(|c| c.name.eq_ignore_ascii_case(&input.name));
    let (mut wanted, mut list) = (Vec::new(), Vec::new());
    for (at, input) in inputs.iter().enumerate() {
        if is_read(at) || is_given(input) {
            wanted.push(input.clone());
            list.push(Ident(&input.name).to_string());
        } else {
            list.push(format!("NULL::{}", input.ty));
        }
    }
    Ok(Some(format!("SELECT {} FROM ({})", list.join(", "), data.select_columns(db, &wanted)?)))
}

fn select_rows(db: &Db, table: &str, inputs: &[Column]) -> Result<String> {
    let table = Ident(table).to_string();
    let found = db.describe(&format!("FROM {table}"))?;
    let names = statics::match_names("the table that `this` names", inputs, &found)?;
    Ok(statics::select_as(&table, &names, inputs))
}
