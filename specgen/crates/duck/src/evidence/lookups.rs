//! A table that `fit` froze is of use only if later requests have its keys.

use std::fmt;

use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::options::Options;
use specgen_ir::value::Value;
use specgen_sql::plan::Outline;

use super::{Inquiry, Keys, Witness};
use crate::db::Db;
use crate::front::Prepared;

/// Refuses a table whose key no two training rows share, as it belongs to one request.
pub(super) fn check(inquiry: &mut Inquiry) -> Result<()> {
    for at in 0..inquiry.outline.lookups.len() {
        let lookup = inquiry.outline.lookups[at].clone();
        let program = inquiry.program(&lookup.keys)?;
        let inputs = program.inputs_needed();
        let Some(rows) = inquiry.select(Witness::Training, &inputs)? else { continue };
        let mut keys = Keys::new(&program);
        let repeat = |request: &[Value]| keys.is_shared(request).then_some(());
        if inquiry.search_requests(Witness::Training, (&rows, &inputs), repeat)?.is_some()
            || keys.seen.is_empty()
        {
            continue;
        }
        return Err(Error::refused(format!(
            "`{}` would be frozen by {}, which never repeats in the training rows",
            lookup.table,
            key_text(&lookup.key_names),
        ))
        .at(lookup.span)
        .help("a new request would have a new key too, and find nothing there")
        .help(
            "to compute it for each request, write a subquery on the static table that is \
             correlated with the request, as in `(SELECT max(v) FROM s WHERE s.id = t.id)`",
        )
        .help("if the key does come again in serving, fit on rows that show it"));
    }
    Ok(())
}

fn key_text(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" and ")
}

/// How many requests look in vain in one frozen table.
pub struct Misses {
    table: String,
    key: String,
    pub count: usize,
    requests: usize,
}

impl fmt::Display for Misses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { table, key, count, requests } = self;
        write!(f, "{count} of {requests} requests miss the frozen table `{table}`")?;
        if *count > 0 { write!(f, ": training never saw their {key}") } else { Ok(()) }
    }
}

/// The misses of the rows that the options give, for each table that was frozen by a key.
pub fn misses(
    db: &Db,
    prepared: &Prepared,
    options: &Options,
    outline: &Outline,
) -> Result<Vec<Misses>> {
    if outline.lookups.is_empty() {
        return Ok(Vec::new());
    }
    let mut inquiry = Inquiry { db, prepared, options, outline: &mut outline.clone() };
    let programs = outline.lookups.iter().map(|lookup| inquiry.program(&lookup.found));
    let programs = programs.collect::<Result<Vec<_>>>()?;
    let mut inputs: Vec<usize> = programs.iter().flat_map(|it| it.inputs_needed()).collect();
    inputs.sort_unstable();
    inputs.dedup();
    let Some(rows) = inquiry.select(Witness::Requests, &inputs)? else { return Ok(Vec::new()) };
    let mut counters: Vec<_> = programs.iter().map(|it| (Interpreter::new(it), 0)).collect();
    let mut requests = 0;
    inquiry.search_requests(Witness::Requests, (&rows, &inputs), |request| {
        requests += 1;
        for (interpreter, count) in &mut counters {
            let found = interpreter.run(request).unwrap_or_default();
            *count += usize::from(found.iter().any(|row| row[0] == Value::Bool(false)));
        }
        None::<()>
    })?;
    let misses = outline.lookups.iter().zip(counters).map(|(lookup, (_, count))| Misses {
        table: lookup.table.clone(),
        key: key_text(&lookup.key_names),
        count,
        requests,
    });
    Ok(misses.collect())
}
