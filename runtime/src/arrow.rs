//! What the generated `run_arrow` takes and gives.
//!
//! The two Arrow crates are here so that an application is sure to use the same major version.

pub use arrow_array::{self, RecordBatch};
pub use arrow_schema;
use arrow_schema::ArrowError;

pub use crate::__v1::host::error::{Error, ErrorKind};

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}
