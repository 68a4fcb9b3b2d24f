//! The commands behind the Python package. They are no part of the manual, and may change.

use std::io;
use std::path::Path;

use serde_json::json;
use specgen_duck::check;
use specgen_emit::Record;
use specgen_ir::error::Result;

use super::arguments::QueryArgs;
use super::{Status, fit, print};
use crate::host::python;
use crate::query::Session;
use crate::{Query, frames};

/// Even for a pack, every table is read: the checks and the interpreter need the values.
fn whole(query: QueryArgs) -> Query {
    let mut query = query.query();
    query.options.skips_large = false;
    query
}

/// Checks the query, writes what it freezes to `out`, and prints what its module would be.
pub fn describe(query: QueryArgs, out: Option<&Path>, is_pandas: bool) -> Result<Status> {
    let show = |session: &Session| {
        let description = python::describe(session, is_pandas);
        let code = description.has_pack.then(|| python::code(session, is_pandas)).transpose()?;
        let names =
            |record: Record| record.fields.into_iter().map(|it| it.1.name).collect::<Vec<_>>();
        let signature = json!({
            "inputs": names(description.row_in),
            "columns": names(description.row_out),
            "shape": session.compiled.shape.as_ref(),
            "fingerprint": session.prepared.fingerprint,
            "code": code.unwrap_or_default(),
        });
        print(&signature.to_string())
    };
    match out {
        Some(out) => fit::fit(&query.file.clone(), whole(query), out, show),
        None => whole(query).session(|session| {
            check::examples(session.db, session.prepared, session.compiled)?;
            show(session)
        }),
    }
}

/// Prints the answer to the Arrow stream on the standard input, or else the mistake as JSON.
pub fn transform(query: QueryArgs, is_pandas: bool) -> Result<Status> {
    whole(query).session(|session| {
        match frames::transform(session, is_pandas, io::stdin(), io::stdout())? {
            Ok(()) => Ok(Status::Success),
            Err(mistake) => {
                print(&json!(mistake).to_string()).map(|_| Status::Finding(mistake.message))
            }
        }
    })
}
