use core::fmt;

/// The class of a [`Trap`]. The first three are DuckDB's classes of error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrapKind {
    /// A result does not fit its type, or an argument is outside a function's domain.
    OutOfRange,
    /// A cast failed.
    Conversion,
    /// A function was given a value that it rejects.
    InvalidInput,
    /// A column that the `output` option declares `NOT NULL` was NULL.
    NullOutput,
    /// The call needed more memory than the arena's limit.
    ArenaFull,
    /// The request needed more steps than the arena's limit of work.
    WorkLimit,
    /// An event is further behind its stream than the `lateness` option allows.
    LateEvent,
    /// A stream's state cannot hold an event within its limit.
    StateFull,
}

impl TrapKind {
    /// Whether a limit of the [`Arena`](crate::Arena) or of a stream was reached, where SQL has
    /// no error.
    pub const fn is_limit(self) -> bool {
        matches!(self, Self::ArenaFull | Self::WorkLimit | Self::LateEvent | Self::StateFull)
    }
}

impl fmt::Display for TrapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfRange => "Out of Range Error",
            Self::Conversion => "Conversion Error",
            Self::InvalidInput => "Invalid Input Error",
            Self::NullOutput => "Constraint Error",
            Self::ArenaFull => "Out of Memory Error",
            Self::WorkLimit => "Work Limit Error",
            Self::LateEvent => "Late Event Error",
            Self::StateFull => "State Limit Error",
        })
    }
}

/// One way in which a function fails.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    kind: TrapKind,
    text: &'static str,
}

/// The error of a SQL function: one word, so that the path without an error stays cheap.
pub type Cause = &'static Fault;

impl Fault {
    /// DuckDB's `OutOfRangeException`.
    pub const fn out_of_range(text: &'static str) -> Self {
        Self { kind: TrapKind::OutOfRange, text }
    }

    /// DuckDB's `ConversionException`.
    pub const fn conversion(text: &'static str) -> Self {
        Self { kind: TrapKind::Conversion, text }
    }

    /// DuckDB's `InvalidInputException`.
    pub const fn invalid_input(text: &'static str) -> Self {
        Self { kind: TrapKind::InvalidInput, text }
    }

    /// A NULL in a `NOT NULL` output.
    pub const fn null_output(text: &'static str) -> Self {
        Self { kind: TrapKind::NullOutput, text }
    }

    pub(crate) const fn of(kind: TrapKind, text: &'static str) -> Self {
        Self { kind, text }
    }

    /// The class.
    pub const fn kind(&self) -> TrapKind {
        self.kind
    }

    /// What went wrong, in a few words.
    pub const fn text(&self) -> &'static str {
        self.text
    }
}

/// The error of a function that fails only when the arena is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

impl From<Full> for Cause {
    fn from(_: Full) -> Self {
        &Fault { kind: TrapKind::ArenaFull, text: "the arena's limit was reached" }
    }
}

/// The error of a function that fails only at one of the arena's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The arena is full.
    Bytes,
    /// The request has no steps left.
    Work,
    /// That of a JSON document's nesting.
    Depth,
}

impl From<Full> for Limit {
    fn from(_: Full) -> Self {
        Self::Bytes
    }
}

impl From<Limit> for Cause {
    fn from(limit: Limit) -> Self {
        const TEXT: &str = "the request needs more steps than the limit of work";
        match limit {
            Limit::Bytes => Full.into(),
            Limit::Depth => {
                &Fault { kind: TrapKind::WorkLimit, text: "the JSON is nested more than 256 deep" }
            }
            Limit::Work => &Fault { kind: TrapKind::WorkLimit, text: TEXT },
        }
    }
}

/// A SQL run-time error, such as an overflow or a failed cast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap {
    request: usize,
    cause: Cause,
    site: &'static [&'static str; 2],
}

impl Trap {
    /// The index of the request that failed. With `group`, that of its first row. It is 0 from
    /// `run_one`.
    pub const fn request(&self) -> usize {
        self.request
    }

    /// The class of the error.
    pub const fn kind(&self) -> TrapKind {
        self.cause.kind
    }

    /// What went wrong, in a few words.
    pub const fn cause(&self) -> &'static str {
        self.cause.text
    }

    /// The output column, or the clause, that was being computed.
    pub const fn column(&self) -> &'static str {
        self.site[0]
    }

    /// The SQL function, operator or cast that failed.
    pub const fn operation(&self) -> &'static str {
        self.site[1]
    }

    #[doc(hidden)]
    #[cold]
    pub const fn new(cause: Cause, site: &'static [&'static str; 2]) -> Self {
        Self { request: 0, cause, site }
    }

    /// What went wrong, without the column and the request.
    pub(crate) fn summary(&self) -> impl fmt::Display {
        fmt::from_fn(|f| write!(f, "{}: {}, in `{}`", self.kind(), self.cause(), self.operation()))
    }

    #[inline]
    pub(crate) const fn in_request(self, request: usize) -> Self {
        Self { request, ..self }
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.summary())?;
        if !self.column().is_empty() {
            write!(f, " of `{}`", self.column())?;
        }
        write!(f, " (request {})", self.request)
    }
}

impl core::error::Error for Trap {}

/// Ties a function's error to its place in the query.
pub trait At<T> {
    /// `site` is the column and the operation.
    fn at(self, site: &'static [&'static str; 2]) -> Result<T, Trap>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    #[inline]
    fn at(self, site: &'static [&'static str; 2]) -> Result<T, Trap> {
        self.map_err(|cause| Trap::new(cause.into(), site))
    }
}

/// Text that does not spell a value of the type asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError(pub(crate) Cause);

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.text)
    }
}

impl core::error::Error for ParseError {}
