//! The types that Parquet lacks. The Python package writes their values as text, with a note.
//!
//! The note is JSON in the file's metadata, with an entry for each such column: an ENUM's labels,
//! for an INTERVAL the largest unit that its values have, and for a STRUCT the note of its fields.
//! A list has the entry of its elements.

use std::path::Path;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;

use super::data::Data;
use super::files::{Format, pattern};
use crate::db::Db;

const KEY: &str = "specgen.types";

/// The names of the largest units that an INTERVAL's entry can give.
pub const SPLITS: [&str; 3] = ["Months", "Days", "Hours"];

/// Columns' names, each with one of [`SPLITS`].
pub type Splits = Vec<(String, &'static str)>;

/// How the durations of those among a file's columns that are `inputs` became intervals.
pub fn splits(db: &Db, data: &Data, inputs: &[Column]) -> Result<Splits> {
    fn split(entry: &Json) -> Option<&'static str> {
        match entry {
            Json::Object(fields) => fields.values().find_map(split),
            _ => SPLITS.into_iter().find(|split| entry == split),
        }
    }
    let is_noted = data.format == Format::Parquet && data.path.is_file();
    let note = is_noted.then(|| read(db, &data.path)).transpose()?;
    let is_input = |name: &str| inputs.iter().any(|input| input.name.eq_ignore_ascii_case(name));
    let entries = note.iter().filter_map(Json::as_object).flatten().filter(|it| is_input(it.0));
    Ok(entries.filter_map(|(name, entry)| Some((name.clone(), split(entry)?))).collect())
}

/// The note of a Parquet file. It is null if there is none.
fn read(db: &Db, file: &Path) -> Result<Json> {
    let (file, key) = (pattern(file), Quoted(KEY));
    let sql = format!("SELECT value FROM parquet_kv_metadata({}) WHERE key = {key}", Quoted(&file));
    Ok(match &db.query(&sql)?.values[0][..] {
        [Value::Blob(text)] => serde_json::from_slice(text).unwrap_or_default(),
        _ => Json::Null,
    })
}

/// `select`, which reads the Parquet `file`, with the types that its note gives.
pub fn typed(db: &Db, file: &Path, select: String) -> Result<String> {
    let note = read(db, file)?;
    if note.is_null() {
        return Ok(select);
    }
    let columns = db.describe(&select)?.into_iter().map(|column| {
        let name = Ident(&column.name);
        match note.get(&column.name) {
            Some(entry) => format!("CAST({name} AS {}) AS {name}", retyped(&column.ty, entry)),
            None => name.to_string(),
        }
    });
    Ok(format!("SELECT {} FROM ({select})", columns.collect::<Vec<_>>().join(", ")))
}

fn retyped(ty: &Type, entry: &Json) -> Type {
    match (ty, entry) {
        (Type::Varchar, Json::String(_)) => Type::Interval,
        (Type::Varchar, Json::Array(labels)) => {
            Type::Enum(labels.iter().filter_map(Json::as_str).map(str::to_owned).collect())
        }
        (Type::List(element), _) => Type::list(retyped(element, entry)),
        (Type::Struct(fields), _) => Type::Struct(
            fields.iter().map(|(name, ty)| (name.clone(), retyped(ty, &entry[name]))).collect(),
        ),
        _ => ty.clone(),
    }
}
