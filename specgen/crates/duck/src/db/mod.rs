//! The DuckDB connection behind a build.

mod failure;
mod json;
mod names;
mod raw;
#[cfg(test)]
pub(crate) mod tests;
mod zones;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use failure::{Topic, topic, trap_kind};
pub use names::GUARDS;
pub use raw::{Chunk, Statement, Stream, library_version};
use serde_json::Value as Json;
use specgen_ir::error::{Class, Error, Result};
use specgen_ir::sql::{Ident, Quoted, literal};
use specgen_ir::types::{Column, Type};
pub use specgen_ir::value::Rows;
use specgen_ir::value::Value;
pub use zones::{all_zones, named_zones, zone_table};

/// The release of DuckDB whose answers specgen gives.
pub const VERSION: &str = "v2.0.0";

/// Set to `1`, this variable admits a library of another release.
const ANY_VERSION: &str = "SPECGEN_ANY_DUCKDB";

const CONFIG: [(&str, &str); 6] = [
    // A fault of DuckDB's on one request must not fail the rest.
    ("disable_database_invalidation", "true"),
    // It would keep all of a Parquet file that is streamed.
    ("enable_external_file_cache", "false"),
    ("threads", "1"),
    ("autoinstall_known_extensions", "false"),
    ("autoload_known_extensions", "false"),
    ("allow_community_extensions", "false"),
];

/// The memory past which work on a whole file of requests goes to disk.
const SPILL_BYTES: i128 = 512 << 20;

const SESSION: &str = "
    SET errors_as_json = true;
    PRAGMA disable_optimizer;
    SET debug_disable_optimizer = true;
    SET delim_join_as_cte = false;
    SET max_expression_depth = 20000;
    SET enable_progress_bar = false;";

/// Settings of the ICU extension. A bundled DuckDB lacks it, and knows only this zone and calendar.
const CALENDAR: &str = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'";

/// A database in memory, set up to give the reference answer.
///
/// An error's span, if it has one, is in the SQL that the failing method was given.
pub struct Db(raw::Connection, Mutex<names::Names>);

impl Db {
    pub fn open() -> Result<Self> {
        let found = raw::library_version()?;
        if found != VERSION && std::env::var_os(ANY_VERSION).is_none_or(|value| value != "1") {
            return Err(Error::io(format!("specgen needs DuckDB {VERSION}, but loaded {found}"))
                .help("unset DUCKDB_LIB_DIR")
                .help(format!("or set {ANY_VERSION}=1, although answers differ by release")));
        }
        Self::set_up(raw::Connection::open(CONFIG.into_iter())?)
    }

    fn set_up(connection: raw::Connection) -> Result<Self> {
        let db = Self(connection, Mutex::default());
        db.execute(SESSION)?;
        if !cfg!(feature = "bundled") {
            db.execute(CALENDAR)?;
        }
        Ok(db)
    }

    /// Another connection to the same database, which can stream while this one is used.
    pub fn fork(&self) -> Result<Self> {
        let fork = Self::set_up(self.0.fork()?)?;
        fork.follow(self)?;
        if let Some(zone) = self.time_zone()? {
            fork.set_time_zone(&zone)?;
        }
        Ok(fork)
    }

    /// `None` in a DuckDB that knows no zones.
    fn time_zone(&self) -> Result<Option<String>> {
        let ask = || self.call("current_setting('TimeZone') || $1", "");
        (!cfg!(feature = "bundled")).then(ask).transpose()
    }

    /// Gives the name that DuckDB has for the zone.
    pub fn set_time_zone(&self, zone: &str) -> Result<String> {
        self.execute(&format!("SET TimeZone = {}", Quoted(zone)))?;
        Ok(self.time_zone()?.unwrap_or_default())
    }

    /// The zone that DuckDB finds on this machine.
    pub fn default_time_zone(&self) -> Result<Option<String>> {
        Self(self.0.fork()?, Default::default()).time_zone()
    }

    /// Registers the scalar function `name(T, ...) -> T` for each `T` of `types`. Any arguments
    /// may follow the first. `body` gets a column for each, NULLs and all, and gives one value a row.
    pub fn function(
        &self,
        name: &str,
        types: &[Type],
        body: impl Fn(&Rows) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> Result<()> {
        raw::register_function(&self.0, name, &self.prototype(types)?, &(Arc::new(body) as _))
    }

    /// A statement with columns of these types.
    fn prototype<'a>(&self, types: impl IntoIterator<Item = &'a Type>) -> Result<Statement<'_>> {
        let nulls: Vec<_> = types.into_iter().map(|ty| literal(ty, &Value::Null)).collect();
        self.prepare(&format!("SELECT {}", nulls.join(", ")))
    }

    /// Runs any number of statements.
    pub fn execute(&self, sql: &str) -> Result<()> {
        self.0.query(sql).map(drop)
    }

    pub fn query(&self, sql: &str) -> Result<Rows> {
        self.0.query(sql)?.collect()
    }

    /// Binds one statement, to be run many times or streamed.
    pub fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        self.0.prepare(sql)
    }

    /// The columns of a query, which is not run. All are nullable, and collations are not seen.
    pub fn describe(&self, sql: &str) -> Result<Vec<Column>> {
        Ok(self.prepare(sql)?.columns())
    }

    /// Appends rows to a table, whose name is not quoted. If there is no such table, it is made.
    pub fn insert(&self, table: &str, columns: &[Column], rows: &[Vec<Value>]) -> Result<()> {
        let appender = self.0.appender(table).or_else(|_| {
            let columns = columns.iter().map(|c| format!("{} {}", Ident(&c.name), c.ty));
            let columns = columns.collect::<Vec<_>>().join(", ");
            self.execute(&format!("CREATE TABLE {} ({columns})", Ident(table)))?;
            self.0.appender(table)
        })?;
        appender.append(columns, rows)
    }

    /// Registers the table function `name()`, whose rows come from `next` until it gives `None`.
    pub fn source(
        &self,
        name: &str,
        columns: &[Column],
        next: impl FnMut() -> Option<Result<Rows>> + Send + 'static,
    ) -> Result<()> {
        let prototype = self.prototype(columns.iter().map(|column| &column.ty))?;
        raw::register_source(&self.0, name, columns, &prototype, Box::new(next))
    }

    /// Runs `work` in a transaction that is rolled back. Rows that were merely deleted would still
    /// be scanned, and the list functions raise errors for their NULL elements.
    pub fn and_undo<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.execute("BEGIN")?;
        let result = work();
        self.execute("ROLLBACK").and(result)
    }

    /// Runs `work` with the windows' usual algorithms, though still with no rewrite of its plans.
    /// Without its optimizer, DuckDB adds up each row's frame anew, in the square of the rows' time.
    pub fn with_fast_windows<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.execute("PRAGMA enable_optimizer")?;
        let result = work();
        let restored = self.execute("PRAGMA disable_optimizer");
        result.and_then(|value| restored.map(|()| value))
    }

    /// Runs `work`, in which a sort or a grouping goes to disk long before the machine's memory is
    /// full. The limit is the whole database's, so it leaves room for the tables and their joins.
    pub fn with_little_memory<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (little, most) = self.memory_limits()?;
        self.with_memory(little.min(most), work)
    }

    /// The same for work that can start again. Very wide rows need more, which it is then given.
    pub fn with_growing_memory<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let (mut limit, most) = self.memory_limits()?;
        while limit < most {
            match self.with_memory(limit, &mut work) {
                Err(error) if error.class() == Some(Class::Memory) => limit *= 2,
                result => return result,
            }
        }
        work()
    }

    /// A little memory, and all that DuckDB may take.
    fn memory_limits(&self) -> Result<(i128, i128)> {
        let sizes = self.query(
            "SELECT sum(memory_usage_bytes + temporary_storage_bytes), \
             parse_formatted_bytes(current_setting('memory_limit')) FROM duckdb_memory()",
        )?;
        let [held, most] = [0, 1].map(|at| sizes.values[at][0].as_int().unwrap_or_default());
        Ok((3 * held + SPILL_BYTES, most))
    }

    fn with_memory<T>(&self, bytes: i128, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.execute(&format!("SET memory_limit = '{bytes} bytes'"))?;
        let result = work();
        let restored = self.execute("RESET memory_limit");
        result.and_then(|value| restored.map(|()| value))
    }

    /// From now on, DuckDB's optimizer runs with only the named rewrites.
    pub fn use_rewrites(&self, names: &[&str]) -> Result<()> {
        let all = self.query("SELECT name FROM duckdb_optimizers()")?;
        let others = all.values[0].iter().filter_map(Value::as_text);
        let others: Vec<_> = others.filter(|name| !names.contains(name)).collect();
        self.execute(&format!(
            "SET disabled_optimizers = {}; SET debug_disable_optimizer = false; \
             PRAGMA enable_optimizer",
            Quoted(&others.join(",")),
        ))
    }

    /// The same, only while `work` runs.
    pub fn with_rewrites<T>(&self, names: &[&str], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.use_rewrites(names).and_then(|()| work());
        let restored = self.execute(&format!("RESET disabled_optimizers; {SESSION}"));
        result.and_then(|value| restored.map(|()| value))
    }

    /// Runs `work`, and from `limit` on interrupts whatever it runs here. That error's class
    /// is `Interrupt`.
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> T {
        let (done, wait) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut pause = limit;
                while wait.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    self.0.interrupt();
                    pause = Duration::from_millis(10);
                }
            });
            let _done = done;
            work()
        })
    }

    /// The root operator of the bound plan of the user's SQL, for `decode` to read. Fields that are
    /// null or empty are left out.
    pub(crate) fn plan(&self, sql: &str) -> Result<Json> {
        let call =
            "json_serialize_plan($1, optimize := false, skip_null := true, skip_empty := true)";
        let text = self.guarded(|| self.call(call, sql))?;
        if text.is_empty() {
            return Err(Error::refused(
                "a BIT or BIGNUM constant cannot be used on the request path",
            )
            .help("an integer literal of more than 128 bits is a BIGNUM; write it as a DOUBLE"));
        }
        match json::read(&text)?["plans"].take() {
            Json::Array(mut plans) if plans.len() == 1 => Ok(plans.remove(0)),
            _ => Err(Error::refused("the query must be one statement")),
        }
    }

    /// The whole of `json_serialize_sql`'s answer: `{"error": false, "statements": [..]}`.
    pub fn parse(&self, sql: &str) -> Result<Json> {
        json::read(&self.call("json_serialize_sql($1)", sql)?)
    }

    /// The SQL of what [`Db::parse`] gave, of one of its statements, or of one query node.
    pub fn print(&self, tree: &Json) -> Result<String> {
        let whole = match (tree.get("statements"), tree.get("node")) {
            (Some(_), _) => tree.to_string(),
            (_, Some(_)) => format!(r#"{{"error":false,"statements":[{tree}]}}"#),
            _ => format!(r#"{{"error":false,"statements":[{{"node":{tree}}}]}}"#),
        };
        self.call("json_deserialize_sql($1)", &json::bare_non_finite(&whole))
    }

    /// The text that `call` gives when `$1` is `argument`.
    fn call(&self, call: &str, argument: &str) -> Result<String> {
        raw::c_string(argument)?;
        let mut statement =
            self.prepare(&format!("SELECT system.main.{}", call.replace("$1", "$1::VARCHAR")))?;
        statement.bind_text(1, argument)?;
        let rows = statement.run()?.collect()?;
        Ok(rows.values[0].first().and_then(Value::as_text).unwrap_or_default().to_owned())
    }
}
