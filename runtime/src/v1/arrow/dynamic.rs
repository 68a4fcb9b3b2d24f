//! The same conversions for a query that is not compiled, whose types are known only at run time.

use core::ops::Range;

use arrow_array::RecordBatch;

use super::pick::Pick;
use super::{Answer, Error, Source, read, schema};
use crate::__v1::host::{Column, Split};
use crate::{Arena, Bytes, Field, Interval, List, Opt, Str};

/// A value of any type.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Any<'a> {
    Bool(bool),
    /// An integer other than UHUGEINT, a DECIMAL unscaled, or a date or a time in its ticks.
    Int(i128),
    /// A UHUGEINT or a UUID.
    Huge(u128),
    Float(f32),
    Double(f64),
    Text(Str<'a>),
    Blob(Bytes<'a>),
    Interval(Interval),
    List(List<'a, Self>),
    Struct(List<'a, Self>),
}

impl Field for Any<'_> {
    const PLACEHOLDER: Self = Self::Bool(false);
}

/// The values of each of `columns` in some rows of a batch, which has `earlier` requests before it.
pub fn read<'a>(
    columns: &'static [Column],
    (batch, rows, earlier): (&'a RecordBatch, Range<usize>, usize),
    split: Option<Split>,
    arena: &'a Arena,
) -> Result<Vec<List<'a, Any<'a>>>, Error> {
    let arrays = &read::match_names(columns, batch.schema_ref().fields(), batch.columns())?;
    let pick = Pick::Range { start: rows.start, len: rows.len() };
    let values = Source { arrays, columns, pick, split, arena }.any();
    values.map_err(|error| error.moved(|row| earlier + rows.start + row))
}

/// A result that is being written.
pub struct Writer(&'static [Column], Answer);

impl Writer {
    /// With room for `capacity` rows.
    pub fn new(columns: &'static [Column], capacity: usize) -> Self {
        Self(columns, Answer::new(columns, capacity, None))
    }

    /// Appends the values of each column. `origin` gives the request of a row among them.
    pub fn extend(
        &mut self,
        columns: &[List<'_, Any<'_>>],
        origin: impl Fn(usize) -> usize,
    ) -> Result<(), Error> {
        self.1.rows += columns.first().map_or(0, |values| values.len());
        self.1.builders.iter_mut().zip(columns).try_for_each(|(builder, values)| {
            let values: Vec<Opt<Any<'_>>> = values.iter().map(Opt::from).collect();
            builder.drain(&values, |value| *value).map_err(|error| error.moved(&origin))
        })
    }

    /// All the rows.
    pub fn finish(self) -> Result<RecordBatch, Error> {
        self.1.finish(schema(self.0))
    }
}
