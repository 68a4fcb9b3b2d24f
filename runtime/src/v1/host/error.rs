//! Why rows could not cross to a query, or back.

use core::fmt;
#[cfg(feature = "arrow")]
use std::{panic::AssertUnwindSafe, sync::Arc};

#[cfg(feature = "arrow")]
use arrow_array::RecordBatch;

use super::Column;
use crate::__v1::Full;
use crate::Trap;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The requests lack a column.
    Missing,
    /// A column has a type that does not convert to the query's.
    WrongType,
    /// A value does not fit: it is out of range, or NULL in a `NOT NULL` column.
    BadValue,
    /// The query trapped.
    Trap,
}

/// Why a batch has no result. It names the column and, where one is to blame, the row.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    request: Option<usize>,
    column: Option<&'static Column>,
    trap: Option<Trap>,
    recorded: Option<usize>,
    /// A batch never changes, so the error stays safe across a panic.
    #[cfg(feature = "arrow")]
    answers: Option<Arc<AssertUnwindSafe<RecordBatch>>>,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The index of the request that failed.
    pub fn request(&self) -> Option<usize> {
        self.0.request
    }

    /// The input or output column, or the clause, that failed.
    pub fn column(&self) -> Option<&'static str> {
        let trapped = self.0.trap.map(|trap| trap.column()).filter(|column| !column.is_empty());
        self.0.column.map(|column| column.name).or(trapped)
    }

    /// The trap, if it was the query that failed.
    pub fn trap(&self) -> Option<Trap> {
        self.0.trap.map(|trap| trap.in_request(self.0.request.unwrap_or(0)))
    }

    /// With `stream`, how many events the call recorded: those before the one that failed, and that
    /// one too if it was its answer that did not convert.
    pub fn recorded(&self) -> Option<usize> {
        self.0.recorded
    }

    /// With `stream`, the rows of those events, unless it was an answer that did not convert.
    #[cfg(feature = "arrow")]
    pub fn answers(&self) -> Option<&RecordBatch> {
        self.0.answers.as_ref().map(|answers| &answers.0)
    }

    #[cold]
    #[cfg(feature = "arrow")]
    pub(crate) fn after(mut self, recorded: usize, answers: Option<RecordBatch>) -> Self {
        self.0.recorded = Some(recorded);
        self.0.answers = answers.map(|answers| Arc::new(AssertUnwindSafe(answers)));
        self
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        Self(Box::new(Details {
            kind,
            cause,
            request: None,
            column: None,
            trap: None,
            recorded: None,
            #[cfg(feature = "arrow")]
            answers: None,
        }))
    }

    #[cold]
    pub(crate) fn bad_value(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadValue, cause)
    }

    #[cold]
    pub(crate) fn wrong_type(found: impl fmt::Display) -> Self {
        Self::new(ErrorKind::WrongType, format_args!("cannot take a value of type {found}"))
    }

    #[cold]
    pub(crate) fn missing() -> Self {
        Self::new(ErrorKind::Missing, "it is missing")
    }

    #[cold]
    pub(crate) fn null() -> Self {
        Self::bad_value("it is NOT NULL, but has no value")
    }

    /// What went wrong, without the row and the column.
    #[cfg(feature = "c")]
    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    /// For a host in which a row's position means nothing to the user.
    #[cfg(any(feature = "duckdb", feature = "sqlite"))]
    pub(crate) fn in_any_row(mut self) -> Self {
        self.0.request = None;
        self
    }

    #[doc(hidden)]
    pub fn at(mut self, request: usize) -> Self {
        self.0.request = Some(request);
        self
    }

    /// Changes the position, as the error passes from a part to what holds it.
    pub(crate) fn moved(mut self, to: impl FnOnce(usize) -> usize) -> Self {
        self.0.request = self.0.request.map(to);
        self
    }

    /// A column that was named before is a field of this one.
    #[cold]
    pub(crate) fn within(mut self, column: &'static Column) -> Self {
        if let Some(field) = self.0.column.replace(column) {
            self.0.cause = format!("field `{}`: {}", field.name, self.0.cause);
        }
        self
    }
}

impl From<Trap> for Error {
    #[cold]
    fn from(trap: Trap) -> Self {
        let mut error = Self::new(ErrorKind::Trap, trap.summary()).at(trap.request());
        error.0.trap = Some(trap);
        error
    }
}

#[doc(hidden)]
impl From<Full> for Error {
    #[cold]
    fn from(full: Full) -> Self {
        Trap::new(full.into(), &["", "reading the requests"]).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = self.request().map(|request| format!("row {request}"));
        let ty = self.0.column.map(|column| format!(" ({})", column.sql)).unwrap_or_default();
        let column = self.column().map(|name| format!("column `{name}`{ty}"));
        let place = row.into_iter().chain(column).collect::<Vec<_>>().join(", ");
        write!(f, "{place}{}{}", if place.is_empty() { "" } else { ": " }, self.0.cause)?;
        match self.0.recorded {
            None => Ok(()),
            Some(0) => f.write_str("; no event was recorded"),
            Some(1) => f.write_str("; 1 event was recorded"),
            Some(count) => write!(f, "; {count} events were recorded"),
        }
    }
}

impl core::error::Error for Error {}
