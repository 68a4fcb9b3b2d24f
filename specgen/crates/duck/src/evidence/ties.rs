//! A frame that ends at its row's last peer holds, in training, events that serving has not had yet.

use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;
use specgen_sql::plan::Grouping;

use super::{Inquiry, Keys, Witness};

pub(super) fn check(inquiry: &mut Inquiry, witnesses: &[Witness]) -> Result<()> {
    let Some(time) = inquiry.prepared.stream.as_ref().map(|clock| clock.column) else {
        return Ok(());
    };
    for peers in inquiry.outline.peers() {
        for &witness in witnesses {
            let Some(tied) = tie(inquiry, &peers, time, witness)? else { continue };
            return Err(Error::refused(format!(
                "this window's frame holds its event's ties, even those that come later: in {}, \
                 several have {}",
                inquiry.name(witness),
                inquiry.show(&peers.inputs, &tied)?,
            ))
            .at(peers.span)
            .help("serving cannot know the later ones, so it would not give what training did")
            .help(
                "to leave ties out, end the frame with EXCLUDE TIES, in training too, as in \
                 `RANGE BETWEEN INTERVAL 1 HOUR PRECEDING AND CURRENT ROW EXCLUDE TIES`",
            )
            .help(
                "for a running total, order by the time and then by an id that rises with arrival",
            ));
        }
    }
    Ok(())
}

/// The inputs that are among the window's keys, of an event that has a peer.
fn tie(
    inquiry: &mut Inquiry,
    peers: &Grouping,
    time: usize,
    witness: Witness,
) -> Result<Option<Vec<Value>>> {
    if inquiry.select(witness, &peers.inputs)?.is_none() {
        return Ok(None);
    }
    let program = inquiry.program(&peers.keys)?;
    let mut inputs = [program.inputs_needed(), peers.inputs.clone()].concat();
    inputs.sort_unstable();
    inputs.dedup();
    let rows = inquiry.select(witness, &inputs)?.unwrap_or_default();
    let by = peers.inputs.iter().map(|at| format!("c{at}")).collect::<Vec<_>>().join(", ");
    // Keys that come from an earlier window need every event.
    let suspects = match program.stream {
        Some(_) => rows,
        None => {
            format!("FROM ({rows}) QUALIFY count(*) OVER (PARTITION BY {by}) > 1 ORDER BY c{time}")
        }
    };
    let (mut keys, mut last) = (Keys::new(&program), Value::Null);
    let is_tied = |request: &[Value]| {
        if std::mem::replace(&mut last, request[time].clone()) != last {
            keys.seen.clear();
        }
        let is_tied = !last.is_null() && keys.is_shared(request);
        is_tied.then(|| peers.inputs.iter().map(|&at| request[at].clone()).collect())
    };
    let db = inquiry.db;
    db.with_little_memory(|| {
        db.with_fast_windows(|| inquiry.search(witness, (&suspects, &inputs), is_tied))
    })
}
