//! Workload queries written by hand, as one would write them for a service.
//!
//! Each workload builds its look-up tables once, together with every value that depends on
//! a static row alone. Answering a request then allocates only in the caller's arena.

pub mod calendar;
pub mod cities;
pub mod diamonds;
pub mod flights;
pub mod flights_json;
pub mod flights_stream;
pub mod flights_time;
pub mod harness;
pub mod housing;
pub mod loans;
pub mod lookup;
pub mod number;
pub mod search_rank;
pub mod table;
pub mod text;
pub mod zscore;

use std::fmt;
use std::path::Path;

use bumpalo::Bump;

use self::table::{Row, Value};

/// The result of anything that happens outside the request path.
pub type Setup<T> = Result<T, Box<dyn std::error::Error>>;

/// One query, ready to answer requests.
pub trait Workload: Sized {
    type In<'a>;
    type Out<'a>;

    /// Builds the look-up tables from the files in `statics`.
    fn load(statics: &Path) -> Setup<Self>;

    /// Answers one request. `None` means that a filter or an inner join dropped it.
    fn run<'a>(
        &self,
        row: &'a Self::In<'_>,
        bump: &'a Bump,
    ) -> Result<Option<Self::Out<'a>>, Error>;

    /// Decodes one row of `requests.parquet`.
    fn request(row: Row<'_>) -> Setup<Self::In<'static>>;

    /// Lists an answer's values in the order of `expected.parquet`.
    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>>;
}

/// A request for which SQL raises an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Overflow,
    Cast,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overflow => "arithmetic overflow",
            Self::Cast => "value out of range in a cast",
        })
    }
}

impl std::error::Error for Error {}
