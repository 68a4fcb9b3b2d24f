//! The builder behind all three front doors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use specgen_duck::check;
use specgen_duck::compile::{Compiled, compile, on_big_stack};
use specgen_duck::db::Db;
use specgen_duck::files;
use specgen_duck::front::{self, Prepared, limits};
use specgen_duck::statics;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::{Layout, Options, Shape, Storage};

use crate::cache;
use crate::cache::Generated;

/// A query and its options, to be compiled to Rust.
///
/// Relative paths start from the manifest of the crate that is being built. A mistake in an
/// option is reported when the query is compiled.
///
/// ```no_run
/// // build.rs
/// fn main() -> specgen::Result<()> {
///     specgen::Query::file("sql/features.sql").statics("data/").write_to_out_dir("features")
/// }
/// ```
///
/// The crate then has `mod features { include!(concat!(env!("OUT_DIR"), "/features.rs")); }`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    text: Text,
    pub(crate) options: Options,
    /// What was wrong with the first option that could not be read.
    mistake: Option<String>,
}

#[derive(Clone, Debug)]
enum Text {
    Inline(String),
    File(PathBuf),
}

/// A compiled query, beside the database that it was bound in.
#[doc(hidden)]
pub struct Session<'a> {
    pub db: &'a Db,
    pub prepared: &'a Prepared,
    pub compiled: &'a Compiled,
    pub options: &'a Options,
}

impl Query {
    /// Starts from the text of a query.
    pub fn sql(text: impl Into<String>) -> Self {
        Self::new(Text::Inline(text.into()))
    }

    /// Starts from a file that holds a query.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::new(Text::File(path.as_ref().to_owned()))
    }

    fn new(text: Text) -> Self {
        let base = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
        let options = Options { base, machine_zone: front::machine_zone(), ..Options::default() };
        Self { text, options, mistake: None }
    }

    /// Adds static tables: a Parquet, CSV, TSV or JSON file, `NAME=PATH`, a folder of such files,
    /// a `.duckdb` file or a `.sql` script.
    pub fn statics(mut self, path: impl AsRef<Path>) -> Self {
        self.options.statics.push(path.as_ref().to_owned());
        self
    }

    /// Adds models for `predict('NAME', ...)`: a file, `NAME=PATH` or a folder.
    pub fn models(mut self, path: impl AsRef<Path>) -> Self {
        self.options.models.push(path.as_ref().to_owned());
        self
    }

    /// Gives the request's columns in DuckDB's DDL, such as `age INTEGER, seg VARCHAR NOT NULL`.
    pub fn input(mut self, columns: impl Into<String>) -> Self {
        self.options.input = Some(columns.into());
        self
    }

    /// Gives `__THIS__` another name. A static table of that name supplies the request's columns.
    pub fn this(mut self, table: impl Into<String>) -> Self {
        self.options.this = Some(table.into());
        self
    }

    /// Names a file of training rows, from which aggregates over the request table are frozen, or
    /// a `.fitted` file, in which `specgen fit` has kept what it froze.
    pub fn fit(mut self, path: impl AsRef<Path>) -> Self {
        self.options.fit = Some(path.as_ref().to_owned());
        self
    }

    /// Names the input columns in which no two requests have the same values, such as `order_id`.
    /// Commas separate several, and each is quoted as in SQL.
    pub fn key(mut self, columns: impl Into<String>) -> Self {
        self.options.key = Some(columns.into());
        self
    }

    /// Names the input columns whose values the rows of one request share, such as `search_id`.
    /// `run_one` then takes those rows.
    pub fn group(mut self, columns: impl Into<String>) -> Self {
        self.options.group = Some(columns.into());
        self
    }

    /// Names the input that is an event's time. Windows that are ordered by it then look at earlier
    /// events, which a generated `State` keeps.
    pub fn stream(mut self, column: impl Into<String>) -> Self {
        self.options.stream = Some(column.into());
        self
    }

    /// Sets how far behind the stream an event may be, such as `10 minutes`. It is one hour for a
    /// timestamp unless given, and otherwise 0.
    pub fn lateness(mut self, length: impl Into<String>) -> Self {
        self.options.lateness = Some(length.into());
        self
    }

    /// Pins the output's columns, in DuckDB's DDL. A NULL in a `NOT NULL` one is a trap.
    pub fn output(mut self, columns: impl Into<String>) -> Self {
        self.options.output = Some(columns.into());
        self
    }

    /// Names the time zone that training ran in, such as `America/New_York`. It is UTC unless given.
    pub fn time_zone(mut self, zone: impl Into<String>) -> Self {
        self.options.time_zone = Some(zone.into());
        self
    }

    /// Selects the signature of `run_one`: a [`Shape`], or `"map"`, `"filter"` or `"many"`.
    pub fn shape(mut self, shape: impl AsRef<str>) -> Self {
        self.options.shape = self.choose("shape", shape, &[Shape::Map, Shape::Filter, Shape::Many]);
        self
    }

    /// Selects how static tables are laid out: a [`Layout`], or `"auto"` or `"phf"`.
    pub fn layout(mut self, layout: impl AsRef<str>) -> Self {
        let layout = self.choose("layout", layout, &[Layout::Auto, Layout::Phf]);
        self.options.layout = layout.unwrap_or_default();
        self
    }

    /// Selects where the tables, the frozen statistics and the models are kept: a [`Storage`], or
    /// `"embedded"` or `"pack"`.
    pub fn data(mut self, data: impl AsRef<str>) -> Self {
        let data = self.choose("data", data, &[Storage::Embedded, Storage::Pack]);
        self.options.data = data.unwrap_or_default();
        self
    }

    /// Adds derives to the owned row structs, such as `serde::Serialize`. Commas separate several.
    pub fn derive(mut self, paths: impl AsRef<str>) -> Self {
        let paths = paths.as_ref().split(',').map(str::trim).filter(|path| !path.is_empty());
        self.options.derive.extend(paths.map(str::to_owned));
        self
    }

    /// Fails the build unless `FINGERPRINT` is this, so that only what was reviewed is served.
    pub fn fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.options.fingerprint = Some(fingerprint.into());
        self
    }

    /// Adds `run_arrow`, which needs the runtime's `arrow` feature.
    pub fn arrow(mut self, arrow: bool) -> Self {
        self.options.arrow = arrow;
        self
    }

    fn choose<T: AsRef<str> + Copy>(
        &mut self,
        option: &str,
        name: impl AsRef<str>,
        all: &[T],
    ) -> Option<T> {
        let name = name.as_ref();
        let chosen = all.iter().find(|choice| choice.as_ref() == name);
        if chosen.is_none() {
            let names = all.iter().map(T::as_ref).collect::<Vec<_>>().join(", ");
            self.mistake
                .get_or_insert(format!("`{option}` is `{name}`, but must be one of {names}"));
        }
        chosen.copied()
    }

    /// Compiles the query, and gives the Rust source.
    ///
    /// ```
    /// let query = specgen::Query::sql("SELECT age + 1 AS next FROM __THIS__");
    /// assert!(query.input("age INTEGER").to_source()?.contains("pub fn run_one"));
    /// # Ok::<(), specgen::Error>(())
    /// ```
    pub fn to_source(&self) -> Result<String> {
        Ok(self.generate()?.source)
    }

    /// From a build script, compiles the query to `$OUT_DIR/NAME.rs`, and has cargo run the script
    /// again when a file that was read changes. A file that is up to date is left untouched.
    pub fn write_to_out_dir(&self, name: &str) -> Result<()> {
        let folder = env::var_os("OUT_DIR").ok_or_else(|| {
            Error::usage("`write_to_out_dir` needs OUT_DIR, which cargo sets for a build script")
                .help("elsewhere, use `to_source`")
        })?;
        let Generated { source, read } = self.generate()?;
        // If a script names no file, cargo runs it after any change to the package.
        let script = read.is_empty().then(|| self.options.base.join("Cargo.toml"));
        for path in read.iter().chain(&script) {
            if path.to_str().is_none_or(|path| path.contains(['\n', '\r'])) {
                return Err(Error::usage(format!("cargo cannot watch the path {path:?}")));
            }
            build_helper::rerun_if_changed(path);
        }
        let file = format!("{}.rs", name.strip_suffix(".rs").unwrap_or(name));
        files::update(&Path::new(&folder).join(file), source.as_bytes())
    }

    /// The CLI's `--rows`, which a session may then read.
    #[doc(hidden)]
    pub fn rows(mut self, path: impl AsRef<Path>) -> Self {
        self.options.rows = Some(path.as_ref().to_owned());
        self
    }

    #[doc(hidden)]
    pub fn generate(&self) -> Result<Generated> {
        let text = self.text()?;
        let mut generated = cache::source(&text, &self.options, || {
            let options = Options { skips_large: true, ..self.options.clone() };
            Self { options, ..self.clone() }.open(
                &text,
                |Session { db, prepared, compiled, options }| {
                    let examples = check::examples(db, prepared, compiled)?;
                    let source = crate::emit(prepared, compiled, options, &examples)?.source;
                    Ok(Generated { source, read: prepared.read.clone() })
                },
            )
        })?;
        if let Text::File(path) = &self.text {
            generated.read.push(self.options.base.join(path));
        }
        Ok(generated)
    }

    /// Compiles the query, and hands it to `work` on a stack that its depth cannot overflow.
    #[doc(hidden)]
    pub fn session<T: Send>(&self, work: impl FnOnce(&Session) -> Result<T> + Send) -> Result<T> {
        self.open(&self.text()?, work)
    }

    fn open<T: Send>(
        &self,
        text: &str,
        work: impl FnOnce(&Session) -> Result<T> + Send,
    ) -> Result<T> {
        let options = &self.options;
        let origin = match &self.text {
            Text::Inline(_) => None,
            Text::File(path) => Some(path.to_string_lossy()),
        };
        let compile_and_work = || {
            let db = &Db::open()?;
            let prepared = &front::prepare(db, text, options)?;
            check_fingerprint(options.fingerprint.as_deref(), &prepared.fingerprint)?;
            let compiled = &compile(db, prepared, options)?;
            let session = Session { db, prepared, compiled, options };
            check_zone(&session)?;
            work(&session)
        };
        without_panic(|| on_big_stack(compile_and_work))
            .map_err(|error| error.in_source(text, origin.as_deref()))
    }

    fn text(&self) -> Result<String> {
        if let Some(mistake) = &self.mistake {
            return Err(Error::usage(mistake));
        }
        match &self.text {
            Text::Inline(text) => Ok(text.clone()),
            Text::File(path) => read_query(&self.options.base.join(path)),
        }
    }
}

fn read_query(path: &Path) -> Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    // What is read is enough to be refused as too long, however much more there is.
    let most = limits::QUERY_BYTES as u64 + 1;
    fs::File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(|cause| statics::unreadable(path, cause))?;
    if bytes.len() > limits::QUERY_BYTES {
        limits::check_query(&String::from_utf8_lossy(&bytes))?;
    }
    String::from_utf8(bytes).map_err(|cause| {
        Error::refused(format!("{} is not UTF-8: {cause}", path.display())).help("save it as UTF-8")
    })
}

fn check_fingerprint(expected: Option<&str>, found: &str) -> Result<()> {
    match expected {
        Some(expected) if !expected.trim().eq_ignore_ascii_case(found) => {
            Err(Error::refused(format!("the fingerprint is {found}, and not {expected}"))
                .help(
                    "the query, its input columns, a static, the training rows or a model changed",
                )
                .help(format!("once that is reviewed, write `fingerprint = \"{found}\"`")))
        }
        _ => Ok(()),
    }
}

/// Asks for `time_zone` if the query would be another in this machine's zone than at UTC.
fn check_zone(&Session { db, prepared, compiled, options }: &Session) -> Result<()> {
    let Some(zone) = front::zone_in_doubt(db, &prepared.text, options)? else { return Ok(()) };
    let (other, options) =
        (&Db::open()?, &Options { time_zone: Some(zone.clone()), ..options.clone() });
    let there =
        front::prepare(other, &prepared.text, options).and_then(|it| compile(other, &it, options));
    let is_same = |there: Compiled| {
        *there.program == *compiled.program
            && there.unread_digest(other).ok() == compiled.unread_digest(db).ok()
    };
    if there.is_ok_and(is_same) {
        return Ok(());
    }
    Err(Error::refused(format!(
        "the answer depends on the time zone, and this machine is in {zone}: give `time_zone`"
    ))
    .help(format!("if training ran on a machine like this, write `time_zone = \"{zone}\"`, or `--time-zone {zone}`"))
    .help("if it ran at UTC, as most servers do, name `UTC`")
    .help("where it ran, `SELECT current_setting('TimeZone')` tells which"))
}

/// Reports a panic as the fault of ours that it is.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::internal(format!("internal error: {text}"))
            .help("this is a fault of specgen's; please report it with the query"))
    })
}
