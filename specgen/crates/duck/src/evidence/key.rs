//! `key` says that no two requests share its values, and the rows must bear that out.

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;

use super::{Inquiry, Witness};
use crate::front::Prepared;

pub(super) fn check(inquiry: &Inquiry) -> Result<()> {
    for witness in [Witness::Training, Witness::Requests] {
        if let Some(repeated) = repeated(inquiry, witness)? {
            let (rows, values) =
                (inquiry.name(witness), inquiry.show(&inquiry.prepared.key, &repeated)?);
            let error = Error::refused(format!(
                "`key` does not tell the requests apart: in {rows}, several have {values}"
            ))
            .help("add to `key` the columns in which they differ");
            return Err(match inquiry.prepared.group[..] {
                [] => {
                    error.help("if rows with the same values are one request, name them in `group`")
                }
                _ => error.help("or leave `key` out, as `group` tells the requests apart too"),
            });
        }
    }
    Ok(())
}

/// The least key that two requests have.
fn repeated(inquiry: &Inquiry, witness: Witness) -> Result<Option<Vec<Value>>> {
    let Prepared { key, group, .. } = inquiry.prepared;
    if key.is_empty() {
        return Ok(None);
    }
    let others = group.iter().filter(|at| !key.contains(at));
    let inputs: Vec<usize> = key.iter().chain(others).copied().collect();
    let Some(mut rows) = inquiry.select(witness, &inputs)? else { return Ok(None) };
    if !group.is_empty() {
        rows = format!("SELECT DISTINCT * FROM ({rows})");
    }
    let by = key.iter().map(|at| format!("c{at}")).collect::<Vec<_>>().join(", ");
    let sql =
        format!("SELECT {by} FROM ({rows}) GROUP BY ALL HAVING count(*) > 1 ORDER BY ALL LIMIT 1");
    let values = |row: &[Value]| Some(key.iter().map(|&at| row[at].clone()).collect());
    inquiry.db.with_growing_memory(|| inquiry.search(witness, (&sql, key), values))
}
