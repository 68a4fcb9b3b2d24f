//! Why a table has no result, in the terms of a module's exceptions.

use serde::Serialize;
use specgen_ir::Failure;
use specgen_runtime::__v1::Full;
use specgen_runtime::TrapKind;
use specgen_runtime::arrow::{Error, ErrorKind};

#[derive(Serialize)]
pub struct Mistake {
    /// The name of the exception.
    class: &'static str,
    pub message: String,
    row: Option<usize>,
    column: Option<String>,
}

impl Mistake {
    pub(super) fn trap(Failure { kind, cause, site }: &Failure, row: usize) -> Self {
        let column = Some(site.column.to_string()).filter(|column| !column.is_empty());
        let place = column.as_ref().map(|name| format!(", column `{name}`")).unwrap_or_default();
        let message = format!("row {row}{place}: {kind}: {cause}, in `{}`", site.operation);
        let class = match kind {
            TrapKind::LateEvent => "LateEvent",
            TrapKind::StateFull => "StateFull",
            _ => "Trap",
        };
        Self { class, message, row: Some(row), column }
    }

    pub(super) fn unreadable(cause: impl std::fmt::Display) -> Self {
        let message = format!("cannot pass the table: {cause}");
        Self { class: "BadValue", message, row: None, column: None }
    }
}

impl From<Error> for Mistake {
    fn from(error: Error) -> Self {
        let class = match error.kind() {
            ErrorKind::Missing => "MissingColumn",
            ErrorKind::WrongType => "WrongType",
            ErrorKind::Trap => "Trap",
            _ => "BadValue",
        };
        let column = error.column().map(str::to_owned);
        Self { class, message: error.to_string(), row: error.request(), column }
    }
}

impl From<Full> for Mistake {
    fn from(full: Full) -> Self {
        Error::from(full).into()
    }
}
