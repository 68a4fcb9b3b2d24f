//! The commands behind the Python package. They are no part of the manual, and may change.

use std::io;
use std::path::Path;

use serde_json::json;
use specgen_duck::check;
use specgen_duck::compile::compile;
use specgen_emit::Record;
use specgen_ir::error::{ErrorKind, Result};
use specgen_ir::options::{Options, Storage};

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
pub fn describe(
    query: QueryArgs,
    out: Option<&Path>,
    is_pandas: bool,
    prefers_pack: bool,
) -> Result<Status> {
    let show = |session: &Session| {
        let packed = if prefers_pack { signature_for_pack(session, is_pandas)? } else { None };
        print(&packed.map_or_else(|| signature(session, is_pandas), Ok)?)
    };
    match out {
        Some(out) => fit::fit(&query.file.clone(), whole(query), out, show),
        None => whole(query).session(|session| {
            check::examples(session.db, session.prepared, session.compiled)?;
            show(session)
        }),
    }
}

fn signature(session: &Session, is_pandas: bool) -> Result<String> {
    let description = python::describe(session, is_pandas);
    let code = description.has_pack.then(|| python::code(session, is_pandas)).transpose()?;
    let names = |record: Record| record.fields.into_iter().map(|it| it.1.name).collect::<Vec<_>>();
    let signature = json!({
        "inputs": names(description.row_in),
        "columns": names(description.row_out),
        "shape": session.compiled.shape.as_ref(),
        "fingerprint": session.prepared.fingerprint,
        "code": code.unwrap_or_default(),
    });
    Ok(signature.to_string())
}

/// `None` if a pack cannot serve the embedded query, or would turn a kernel back into a join,
/// which is hundreds of times slower.
fn signature_for_pack(embedded: &Session, is_pandas: bool) -> Result<Option<String>> {
    if embedded.compiled.outline.exprs.has_table_kernel() {
        return Ok(None);
    }
    let options = &Options { data: Storage::Pack, skips_large: true, ..embedded.options.clone() };
    match compile(embedded.db, embedded.prepared, options) {
        Ok(ref compiled) => {
            signature(&Session { compiled, options, ..*embedded }, is_pandas).map(Some)
        }
        Err(error) if error.kind() == ErrorKind::Refused => Ok(None),
        Err(error) => Err(error),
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
