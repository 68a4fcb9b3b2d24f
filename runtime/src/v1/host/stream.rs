//! A query over a stream, as a host sees it.

use super::{Arena, Column, Trap};

/// A generated query with `stream`.
///
/// It is no [`Query`](super::Query), whose rows a host may run again. It runs one event at a time,
/// so that a host always has the answers of those that were recorded.
pub trait Stream: 'static {
    /// Its `Data`, or `()` if the data is embedded.
    type Data: Send + Sync;
    /// Its `State`.
    type State: Send + Sync;
    /// Its `RowIn`.
    type In<'a>: Copy + Default + 'a;
    /// Its `RowOut`.
    type Out<'a>: Copy + 'a;

    /// The columns that an event must have.
    const INPUTS: &'static [Column];
    /// The result's columns.
    const OUTPUTS: &'static [Column];

    /// The inputs by which a table is replayed, each with whether it is descending, and whether
    /// NULL comes first.
    const ORDER: &'static [(&'static str, bool, bool)];
    /// The inputs that every window is partitioned by.
    const PARTITION: &'static [&'static str];

    /// Its `run_one`.
    fn run_one<'a>(
        data: &'a Self::Data,
        state: &mut Self::State,
        row: &Self::In<'a>,
        arena: &'a mut Arena,
    ) -> Result<Rows<'a, Self::Out<'a>>, Trap>;

    /// Its `peek_one`.
    fn peek_one<'a>(
        data: &'a Self::Data,
        state: &Self::State,
        row: &Self::In<'a>,
        arena: &'a mut Arena,
    ) -> Result<Rows<'a, Self::Out<'a>>, Trap>;

    /// The same row, for a call that ends before it does.
    fn shorten<'s, 'a: 's>(row: &'s Self::In<'a>) -> &'s Self::In<'s>;
}

/// An event's answer, whatever the query's shape.
pub enum Rows<'a, R> {
    /// Of a `map`, or of a `filter` that keeps the event.
    One(R),
    /// Any other.
    Many(&'a [R]),
}

impl<R> core::ops::Deref for Rows<'_, R> {
    type Target = [R];

    #[inline]
    fn deref(&self) -> &[R] {
        match self {
            Self::One(row) => core::slice::from_ref(row),
            Self::Many(rows) => rows,
        }
    }
}

impl<R> From<R> for Rows<'_, R> {
    #[inline]
    fn from(row: R) -> Self {
        Self::One(row)
    }
}

impl<R> From<Option<R>> for Rows<'_, R> {
    #[inline]
    fn from(row: Option<R>) -> Self {
        row.map_or(Self::Many(&[]), Self::One)
    }
}

impl<'a, R> From<&'a [R]> for Rows<'a, R> {
    #[inline]
    fn from(rows: &'a [R]) -> Self {
        Self::Many(rows)
    }
}
