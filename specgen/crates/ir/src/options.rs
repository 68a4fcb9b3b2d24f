//! The options that the three front doors share.

use std::path::PathBuf;

/// How many rows a request gives, which selects the signature of `run_one`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// Exactly one: `RowOut`.
    Map,
    /// At most one: `Option<RowOut>`.
    Filter,
    /// Any number: `&[RowOut]`.
    Many,
}

/// How static tables are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The fastest structure that each table's keys allow.
    #[default]
    Auto,
    /// Plain `phf::Map` tables.
    Phf,
}

/// Where a query's tables, frozen statistics and models are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// In the emitted code.
    #[default]
    Embedded,
    /// In a file that `specgen pack` writes, and that the program opens while it runs.
    Pack,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder that relative paths start from.
    pub base: PathBuf,
    /// Each is `PATH` or `NAME=PATH`, as written.
    pub statics: Vec<PathBuf>,
    /// The same.
    pub models: Vec<PathBuf>,
    pub input: Option<String>,
    pub this: Option<String>,
    pub fit: Option<PathBuf>,
    /// Input columns in which no two requests have the same values, as SQL lists them.
    pub key: Option<String>,
    /// The same, but the rows that share those values are one request.
    pub group: Option<String>,
    /// The input that is an event's time, as SQL names it.
    pub stream: Option<String>,
    /// How far behind the stream an event may be.
    pub lateness: Option<String>,
    /// The CLI's `--rows`, which supplies the columns when nothing else does.
    pub rows: Option<PathBuf>,
    /// The files of `check --expect`, which DuckDB may then open.
    pub also_read: Vec<PathBuf>,
    pub output: Option<String>,
    /// The zone that training ran in.
    pub time_zone: Option<String>,
    /// The zone of the machine that builds, unless it is UTC.
    pub machine_zone: Option<String>,
    pub shape: Option<Shape>,
    /// For the commands that expose no signature: the shape becomes whatever the data needs.
    pub widen: bool,
    pub derive: Vec<String>,
    pub fingerprint: Option<String>,
    pub layout: Layout,
    pub data: Storage,
    /// For the commands that run no request: with a pack, large tables are not read into memory.
    pub skips_large: bool,
    pub arrow: bool,
    pub force: Force,
    /// For tests: leaves out every rewrite that is only for speed.
    pub no_rewrites: bool,
}

/// A kind of index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexKind {
    Match,
    Dense,
    QuickHash,
    PerfectHash,
    FilteredHash,
    /// A perfect hash that compares the key's columns, not its packed words.
    DigestHash,
    Sorted,
    Phf,
}

impl IndexKind {
    pub const ALL: [Self; 8] = {
        use IndexKind::*;
        [Match, Dense, QuickHash, PerfectHash, FilteredHash, DigestHash, Sorted, Phf]
    };
}

/// For tests: overrides the choice wherever the keys allow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Force {
    pub index: Option<IndexKind>,
    /// Whether rows are bytes, and not readable source.
    pub packed: Option<bool>,
    /// Whether even a short query is cut into functions, and its small tables are prefetched.
    pub is_long: bool,
}

/// Its name as an option.
impl AsRef<str> for Shape {
    fn as_ref(&self) -> &str {
        match self {
            Self::Map => "map",
            Self::Filter => "filter",
            Self::Many => "many",
        }
    }
}

/// Its name as an option.
impl AsRef<str> for Layout {
    fn as_ref(&self) -> &str {
        match self {
            Self::Auto => "auto",
            Self::Phf => "phf",
        }
    }
}

/// Its name as an option.
impl AsRef<str> for Storage {
    fn as_ref(&self) -> &str {
        match self {
            Self::Embedded => "embedded",
            Self::Pack => "pack",
        }
    }
}
