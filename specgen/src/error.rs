//! Why a build failed.

use std::fmt;
use std::ops::Range;

/// The result of anything that can fail a build.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bytes of the user's query.
pub type Span = Range<usize>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options are malformed or contradict each other.
    Usage,
    /// The query, a static table or a model cannot be served, and the message says why.
    Refused,
    /// A file could not be read or written, or a tool could not be run.
    Io,
    /// A fault of specgen's.
    Internal,
}

/// Why a query could not be compiled.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    help: Vec<String>,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in one line, without the query's text or the advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), span: None, help: Vec::new() }))
    }

    #[doc(hidden)]
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    #[doc(hidden)]
    pub fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    #[doc(hidden)]
    pub fn io(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    #[doc(hidden)]
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Points at the query's text, unless the error already does.
    #[doc(hidden)]
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.0.span = self.0.span.take().or(span.into());
        self
    }

    /// Adds a line on what to do.
    #[doc(hidden)]
    pub fn help(mut self, help: impl fmt::Display) -> Self {
        self.0.help.push(help.to_string());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

/// The same as `Display`, since that is what `?` in a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
