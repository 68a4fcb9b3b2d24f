//! Runs a query over a stream on Arrow's record batches.

use arrow_array::RecordBatch;

use super::pick::Pick;
use super::{Answer, Error, Record, Source, read, schema};
use crate::__v1::host::{Split, Stream};
use crate::Arena;

/// How many events are converted at a time.
const BLOCK: usize = 128;

/// Answers and records the events of `batch`, in its order.
pub fn run_events<Q: Stream>(
    data: &Q::Data,
    state: &mut Q::State,
    batch: &RecordBatch,
    arena: &mut Arena,
) -> Result<RecordBatch, Error>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    let mut events = Events::new::<Q>(batch.num_rows(), None);
    let inputs = &mut Arena::with_limit(arena.limit());
    let outcome = events.extend::<Q>(data, state, batch, inputs, arena);
    events.finish::<Q>(outcome)
}

/// The answers of the events that a call has recorded so far.
pub(crate) struct Events {
    answer: Answer,
    /// Not once a row has been written in part.
    is_whole: bool,
}

impl Events {
    pub(crate) fn new<Q: Stream>(capacity: usize, split: Option<Split>) -> Self {
        Self { answer: Answer::new(Q::OUTPUTS, capacity, split), is_whole: true }
    }

    /// If an event fails, exactly those before it have been run.
    pub(crate) fn extend<Q: Stream>(
        &mut self,
        data: &Q::Data,
        state: &mut Q::State,
        batch: &RecordBatch,
        inputs: &mut Arena,
        arena: &mut Arena,
    ) -> Result<(), Error>
    where
        for<'a> Q::In<'a>: Record<'a>,
        for<'a> Q::Out<'a>: Record<'a>,
    {
        let arrays = &read::match_names(Q::INPUTS, batch.schema_ref().fields(), batch.columns())?;
        let (Self { answer, is_whole }, mut start, mut most) = (self, 0, BLOCK);
        while start < batch.num_rows() {
            let len = most.min(batch.num_rows() - start);
            inputs.reset();
            let (pick, split) = (Pick::Range { start, len }, answer.split);
            let source = Source { arrays, columns: Q::INPUTS, pick, split, arena: inputs };
            let events = match source.records::<Q::In<'_>>() {
                Ok(events) => events,
                Err(error) if len == 1 => return Err(error.at(answer.requests)),
                // A block is converted column by column, so its error need not be the first event's.
                Err(_) => {
                    most = 1;
                    continue;
                }
            };
            for event in events {
                let at = answer.requests;
                let rows = Q::run_one(data, state, Q::shorten(event), arena);
                let rows = rows.map_err(|trap| Error::from(trap).at(at))?;
                (answer.requests, answer.rows) = (at + 1, answer.rows + rows.len());
                if let Err(error) = Record::drain(&rows, &mut answer.builders) {
                    *is_whole = false;
                    return Err(error.at(at));
                }
            }
            start += len;
        }
        Ok(())
    }

    /// An error gets the count of the events, and their answers.
    pub(crate) fn finish<Q: Stream>(
        self,
        outcome: Result<(), Error>,
    ) -> Result<RecordBatch, Error> {
        let recorded = self.answer.requests;
        let answers = || self.answer.finish(schema(Q::OUTPUTS));
        match outcome {
            Ok(()) => answers().map_err(|error| error.after(recorded, None)),
            Err(error) => {
                Err(error.after(recorded, self.is_whole.then(answers).and_then(Result::ok)))
            }
        }
    }
}
