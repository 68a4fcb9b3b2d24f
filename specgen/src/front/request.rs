//! The request table: where its columns come from, and its place in the database.

use super::ddl;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::sql::{Ident, Quoted};
use crate::statics::{self, Data};
use crate::types::Column;
use crate::value::Value;

/// The request table's name in every query.
pub const THIS: &str = "__THIS__";
/// Where the rows of a static table go when it becomes the request table.
pub const ROWS: &str = "__rows";
/// The table of training rows.
pub const TRAINING: &str = "__training";

/// The columns of the static table or view called `this`, if there is one. It makes way for the
/// request table, and its rows move to [`ROWS`].
pub fn displace(db: &Db, this: &str) -> Result<Option<Vec<Column>>> {
    let table = Ident(this).to_string();
    let Ok(info) =
        db.query(&format!("SELECT \"notnull\" FROM pragma_table_info({})", Quoted(&table)))
    else {
        return Ok(None);
    };
    let mut columns = db.describe(&format!("FROM {table}"))?;
    for (column, not_null) in columns.iter_mut().zip(&info.values[0]) {
        column.nullable = *not_null != Value::Bool(true);
    }
    db.execute(&format!("CREATE OR REPLACE TABLE {ROWS} AS FROM {table}"))?;
    db.execute(&format!("DROP TABLE {table}"))
        .or_else(|error| db.execute(&format!("DROP VIEW {table}")).map_err(|_| error))?;
    Ok(Some(columns))
}

/// The columns that the options give, from the first that does.
pub fn given(
    db: &Db,
    options: &Options,
    displaced: Option<Vec<Column>>,
    file: Option<&Data>,
) -> Result<Option<Vec<Column>>> {
    match (&options.input, displaced, file) {
        (Some(input), ..) => ddl::columns(db, input).map(Some),
        (None, Some(columns), _) => Ok(Some(columns)),
        (None, None, Some(file)) => {
            let columns = file.columns(db)?.into_iter();
            Ok(Some(columns.map(|column| Column { nullable: true, ..column }).collect()))
        }
        (None, None, None) => Ok(None),
    }
}

/// Creates the empty request table. With `is_like_rows`, its columns are those of [`ROWS`].
pub fn create(db: &Db, this: &str, columns: &[Column], is_like_rows: bool) -> Result<()> {
    let definition = if is_like_rows {
        format!("AS FROM {ROWS} LIMIT 0")
    } else {
        let list = columns.iter().map(|column| format!("{} {}", Ident(&column.name), column.ty));
        format!("({})", list.collect::<Vec<_>>().join(", "))
    };
    db.execute(&format!("CREATE TABLE {} {definition}", Ident(this))).map_err(|error| {
        Error::refused(format!("cannot create the request table: {}", error.message()))
    })
}

/// Loads the training rows as [`TRAINING`], with the request's columns.
pub fn load_training(db: &Db, data: &Data, inputs: &[Column]) -> Result<()> {
    let select = data.select_columns(db, inputs)?;
    let create = format!("CREATE OR REPLACE TABLE {TRAINING} AS {select}");
    db.execute(&create).map_err(|error| data.blame(&error))
}

/// A query for the rows of `table`, as the inputs.
pub fn select_rows(db: &Db, table: &str, inputs: &[Column]) -> Result<String> {
    let table = Ident(table).to_string();
    let found = db.describe(&format!("FROM {table}"))?;
    let names = statics::match_names("the table that `this` names", inputs, &found)?;
    Ok(statics::select_as(&table, &names, inputs))
}
