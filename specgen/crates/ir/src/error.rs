//! Why a build failed.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use specgen_runtime::TrapKind;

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

/// The errors that specgen tells apart. All but `Repeat` are classes of DuckDB's.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Binder,
    Catalog,
    Internal,
    Interrupt,
    Memory,
    Permission,
    /// The data can give a request several rows, where the shape allows one.
    Repeat,
    /// The values caused it while a query ran.
    Trap(TrapKind),
}

/// Why a query could not be compiled.
///
/// It displays as rustc's errors do: the cause, the query's line with a caret, and the advice.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    class: Option<Class>,
    message: String,
    span: Option<Span>,
    help: Vec<String>,
    /// The text that `span` points into.
    text: Option<String>,
    /// What to call that text.
    origin: Option<String>,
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
        let message = message.to_string();
        let help = Vec::new();
        Self(Box::new(Details {
            kind,
            class: None,
            message,
            span: None,
            help,
            text: None,
            origin: None,
        }))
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

    /// Says which of DuckDB's errors this is.
    #[doc(hidden)]
    pub fn of_class(mut self, class: Option<Class>) -> Self {
        self.0.class = class;
        self
    }

    #[doc(hidden)]
    pub fn class(&self) -> Option<Class> {
        self.0.class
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

    #[doc(hidden)]
    pub fn span(&self) -> Option<Span> {
        self.0.span.clone()
    }

    #[doc(hidden)]
    pub fn advice(&self) -> &[String] {
        &self.0.help
    }

    /// Moves the span, or drops it, for an error in SQL that is not the user's own text.
    #[doc(hidden)]
    pub fn map_span(mut self, map: impl FnOnce(Span) -> Option<Span>) -> Self {
        self.0.span = self.0.span.take().and_then(map);
        self
    }

    /// Attaches the text that the span points into, and its file's name, so that the error can
    /// show the line. An error that already has its text, such as a script's, keeps it.
    #[doc(hidden)]
    pub fn in_source(mut self, text: &str, origin: Option<&str>) -> Self {
        if self.0.text.get_or_insert_with(|| text.to_owned()) == text && self.0.origin.is_none() {
            self.0.origin = origin.map(str::to_owned);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind: _, class: _, message, span, help, text, origin } = &*self.0;
        let Some((text, span)) = text.as_deref().zip(span.clone()) else {
            f.write_str(message)?;
            return help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"));
        };
        // An error at the end of the text belongs on its last line, not on an empty one.
        let text = text.trim_end();
        let start = text.floor_char_boundary(span.start);
        let span = start..text.ceil_char_boundary(span.end).max(start);
        let snippet = Snippet::source(text)
            .path(origin.as_deref().unwrap_or("query"))
            .annotation(AnnotationKind::Primary.span(span));
        let report = Group::with_title(Level::ERROR.no_name().primary_title(message))
            .element(snippet)
            .elements(help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

/// The same as `Display`, since that is what `?` in a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
