//! A GROUP BY is served for each request alone, so no group may span several.

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;
use specgen_sql::plan::Grouping;

use super::{Inquiry, Keys, Witness};

pub(super) fn check(inquiry: &mut Inquiry) -> Result<()> {
    let groupings = std::mem::take(&mut inquiry.outline.groupings);
    // With `group`, only one that goes by its columns is served.
    for grouping in
        groupings.into_iter().filter(|_| inquiry.prepared.group.is_empty()).collect::<Vec<_>>()
    {
        for witness in [Witness::Training, Witness::Requests] {
            if let Some(shared) = shared_key(inquiry, &grouping, witness)? {
                return Err(refusal(inquiry, &grouping, witness, &shared)?);
            }
        }
    }
    Ok(())
}

/// The inputs that are keys, of a request whose group has rows of another too.
fn shared_key(
    inquiry: &mut Inquiry,
    grouping: &Grouping,
    witness: Witness,
) -> Result<Option<Vec<Value>>> {
    let Some(rows) = inquiry.select(witness, &grouping.inputs)? else { return Ok(None) };
    let by = grouping.inputs.iter().map(|at| format!("c{at}")).collect::<Vec<_>>().join(", ");
    // Most queries group by an id, and this settles it.
    let repeats = format!("SELECT 0 FROM ({rows}) GROUP BY {by} HAVING count(*) > 1 LIMIT 1");
    if inquiry.search(witness, (&repeats, &[]), |_| Some(()))?.is_none() {
        return Ok(None);
    }
    let program = inquiry.program(&grouping.keys)?;
    let mut inputs = [program.inputs_needed(), grouping.inputs.clone()].concat();
    inputs.sort_unstable();
    inputs.dedup();
    let rows = inquiry.select(witness, &inputs)?.unwrap_or_default();
    let suspects =
        format!("FROM ({rows}) QUALIFY count(*) OVER (PARTITION BY {by}) > 1 ORDER BY {by}");
    let (mut keys, mut last) = (Keys::new(&program), Vec::new());
    let is_shared = |request: &[Value]| {
        let own: Vec<Value> = grouping.inputs.iter().map(|&at| request[at].clone()).collect();
        if std::mem::replace(&mut last, own) != last {
            keys.seen.clear();
        }
        keys.is_shared(request).then(|| last.clone())
    };
    inquiry.db.with_fast_windows(|| inquiry.search(witness, (&suspects, &inputs), is_shared))
}

fn refusal(
    inquiry: &Inquiry,
    grouping: &Grouping,
    witness: Witness,
    shared: &[Value],
) -> Result<Error> {
    Ok(Error::refused(format!(
        "this GROUP BY combines different requests: in {}, several have {}",
        inquiry.name(witness),
        inquiry.show(&grouping.inputs, shared)?,
    ))
    .at(grouping.span.clone())
    .help("each request is answered alone, so it would get only its own part of the group")
    .help("if each is meant to stand alone, also group by an input that no two share, in training too")
    .help("if they are meant together, make them one request, with a list that the query unnests"))
}
