//! Runs a query over Arrow's record batches.

mod bits;
mod direct;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod events;
mod foreign;
mod pick;
mod read;
mod write;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef};

pub use self::direct::{Direct, KeptSchema, Output, Tabular, tabular};
#[cfg(feature = "python")]
pub(crate) use self::events::Events;
pub use self::events::run_events;
use self::pick::Pick;
pub use self::read::{Read, Source};
pub use self::write::{Builder, Write};
use super::Arena;
pub use super::host::error::Error;
use super::host::{Column, Query, Split, block_len, in_blocks, origin};

/// A generated struct, whose fields are columns. [`record!`] implements it.
pub trait Record<'a>: Copy + Default {
    /// Sets the fields of all the rows.
    fn fill(rows: &mut [Self], source: &Source<'a, '_>) -> Result<(), Error>;

    /// Gives each field to its builder.
    fn drain(rows: &[Self], builders: &mut [Builder]) -> Result<(), Error>;
}

/// Takes a struct's type, and its fields with their positions among the described columns.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_v1_arrow_record {
    (<$a:lifetime> $ty:ty { $($at:literal: $field:ident,)* }) => {
        impl<$a> $crate::__v1::arrow::Record<$a> for $ty {
            fn fill(
                rows: &mut [Self],
                source: &$crate::__v1::arrow::Source<$a, '_>,
            ) -> ::core::result::Result<(), $crate::__v1::arrow::Error> {
                $(source.fill($at, rows, |row| &mut row.$field)?;)*
                ::core::result::Result::Ok(())
            }

            fn drain(
                rows: &[Self],
                builders: &mut [$crate::__v1::arrow::Builder],
            ) -> ::core::result::Result<(), $crate::__v1::arrow::Error> {
                $(builders[$at].drain(rows, |row| row.$field)?;)*
                ::core::result::Result::Ok(())
            }
        }
    };
}

pub use __specgen_v1_arrow_record as record;

/// Gives the rows of all the requests of `batch`.
pub fn run<Q: Tabular>(
    data: &Q::Data,
    batch: &RecordBatch,
    arena: &mut Arena,
) -> Result<RecordBatch, Error> {
    let mut answer = Answer::new(Q::OUTPUTS, batch.num_rows(), None);
    if Q::GROUP.is_empty() {
        answer.extend::<Q>(data, batch, &mut Arena::with_limit(arena.limit()), arena)?;
    } else {
        answer.groups::<Q>(data, core::slice::from_ref(batch), arena)?;
    }
    answer.finish(Q::schema())
}

/// The schema of the result.
pub(crate) fn schema(columns: &[Column]) -> SchemaRef {
    Schema::new(write::fields(columns)).into()
}

/// The result of the batches so far.
pub(crate) struct Answer {
    builders: Vec<Builder>,
    split: Option<Split>,
    requests: usize,
    rows: usize,
}

impl Answer {
    /// `split` is for the batches' durations, unless they are Arrow's own.
    pub(crate) fn new(columns: &'static [Column], capacity: usize, split: Option<Split>) -> Self {
        Self { builders: Builder::for_columns(columns, capacity), split, requests: 0, rows: 0 }
    }

    pub(crate) fn extend<Q: Tabular>(
        &mut self,
        data: &Q::Data,
        batch: &RecordBatch,
        inputs: &mut Arena,
        arena: &mut Arena,
    ) -> Result<(), Error> {
        let arrays = read::match_names(Q::INPUTS, batch.schema_ref().fields(), batch.columns())?;
        let block = if Q::DIRECT.is_some() { direct::BLOCK } else { block_len::<Q>() };
        for start in (0..batch.num_rows()).step_by(block) {
            let len = block.min(batch.num_rows() - start);
            inputs.reset();
            let pick = Pick::Range { start, len };
            let source = Source {
                arrays: &arrays,
                columns: Q::INPUTS,
                pick,
                split: self.split,
                arena: inputs,
            };
            match Q::DIRECT {
                Some(direct) => {
                    direct(data, &source, &mut self.builders, arena).map(|rows| self.rows += rows)
                }
                None => {
                    source.records().and_then(|requests| self.block::<Q>(data, requests, arena))
                }
            }
            .map_err(|error| error.moved(|request| self.requests + request))?;
            self.requests += len;
        }
        Ok(())
    }

    /// Answers a whole table whose requests are several rows, which may stand anywhere in it. So
    /// all its rows are converted first, whatever the arena's limit.
    pub(crate) fn groups<Q: Tabular>(
        &mut self,
        data: &Q::Data,
        batches: &[RecordBatch],
        arena: &mut Arena,
    ) -> Result<(), Error> {
        let inputs = &Arena::with_limit(usize::MAX);
        let rows =
            inputs.filled(batches.iter().map(RecordBatch::num_rows).sum(), Q::In::default())?;
        for batch in batches {
            let arrays =
                &read::match_names(Q::INPUTS, batch.schema_ref().fields(), batch.columns())?;
            let own = rows[self.requests..][..batch.num_rows()].chunks_mut(block_len::<Q>());
            for (start, rows) in (0..).step_by(block_len::<Q>()).zip(own) {
                let (pick, split) = (Pick::Range { start, len: rows.len() }, self.split);
                Record::fill(
                    rows,
                    &Source { arrays, columns: Q::INPUTS, pick, split, arena: inputs },
                )
                .map_err(|error| error.moved(|row| self.requests + row))?;
                self.requests += rows.len();
            }
        }
        let block = |rows: &[Q::In<'_>]| self.block::<Q>(data, Q::shorten(rows), arena);
        in_blocks::<Q, _>(rows, inputs, |error, to| error.moved(to), block)
    }

    fn block<'a, Q: Query>(
        &mut self,
        data: &'a Q::Data,
        requests: &[Q::In<'a>],
        arena: &'a mut Arena,
    ) -> Result<(), Error>
    where
        Q::Out<'a>: Record<'a>,
    {
        let rows = Q::run(data, requests, arena)?;
        self.rows += rows.len();
        Record::drain(rows, &mut self.builders)
            .map_err(|error| error.moved(|row| origin::<Q>(data, requests, row)))
    }

    pub(crate) fn finish(self, schema: SchemaRef) -> Result<RecordBatch, Error> {
        let mut columns = Vec::with_capacity(self.builders.len());
        for (builder, field) in self.builders.into_iter().zip(schema.fields()) {
            columns.push(builder.finish(field.data_type()).map_err(Error::bad_value)?);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        RecordBatch::try_new_with_options(schema, columns, &options).map_err(Error::bad_value)
    }
}
