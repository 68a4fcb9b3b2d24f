//! The types that Parquet lacks. The Python package writes their values as text, with a note.
//!
//! The note is JSON in the file's metadata, with an entry for each such column: an ENUM's labels,
//! for an INTERVAL the largest unit that its values have, and for a STRUCT the note of its fields.
//! A list has the entry of its elements.

use std::path::Path;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Type;
use specgen_ir::value::Value;

use super::files::pattern;
use crate::db::Db;

const KEY: &str = "specgen.types";

/// The note of a Parquet file. It is null if there is none.
pub fn read(db: &Db, file: &Path) -> Result<Json> {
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
