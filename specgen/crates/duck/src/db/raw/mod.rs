//! DuckDB's C API, made safe.
//!
//! It does not use the `duckdb` crate, which reads results through Arrow. That has no 128-bit
//! integer, overflows on a long INTERVAL, and is slow to build.
#![allow(unsafe_code)]

#[macro_use]
mod header;

mod api;
mod function;
#[cfg(all(target_os = "linux", not(feature = "bundled")))]
mod locale;
#[cfg(not(feature = "bundled"))]
mod processor;
mod source;
mod types;
mod vector;

use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

use api::*;
pub(super) use function::register_function;
pub(super) use source::register_source;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use types::LogicalType;

use super::{Rows, failure};
use crate::files::Scratch;

/// A handle of DuckDB's, with the function that frees it.
struct Owned<T>(T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and each such function also accepts an empty one.
        unsafe { (self.1)(&mut self.0) }
    }
}

pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|found| {
        let at = found.nul_position();
        Error::refused("SQL cannot contain a NUL character").at(at..at + 1)
    })
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copied(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// # Safety
/// `text` is null or a C string that DuckDB left for its caller to free.
unsafe fn taken(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let copy = copied(text);
        duckdb_free(text.cast_mut().cast());
        copy
    }
}

pub fn library_version() -> Result<String> {
    load()?;
    // SAFETY: the function gives a static string.
    Ok(unsafe { copied(duckdb_library_version()) })
}

pub(super) struct Connection {
    handle: Owned<ConnectionPtr>,
    database: Arc<Database>,
}

struct Database {
    handle: Owned<DatabasePtr>,
    /// It goes after the database has closed its files there.
    _spill: Option<Scratch>,
}

// SAFETY: a database is tied to no thread.
unsafe impl Send for Database {}
// SAFETY: any thread may connect to a database, which is all that is done with one.
unsafe impl Sync for Database {}

// SAFETY: a connection is tied to no thread.
unsafe impl Send for Connection {}
// SAFETY: DuckDB locks a connection for the length of each call.
unsafe impl Sync for Connection {}

impl Connection {
    pub(super) fn open<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        load()?;
        let failed = |cause| Error::io(format!("cannot start DuckDB: {cause}"));
        let mut config = Owned(null_mut(), duckdb_destroy_config);
        let mut database = Owned(null_mut(), duckdb_close);
        let mut message = null_mut();
        // DuckDB would otherwise spill into the working folder, for all to read. Given no folder,
        // it keeps to memory.
        let spill = Scratch::new_in(&std::env::temp_dir()).ok();
        let folder = spill.as_ref().and_then(|spill| spill.path().to_str()).unwrap_or_default();
        let mut settings: Vec<_> = settings.collect();
        settings.push(("temp_directory", folder));
        // SAFETY: each handle is used only after the call that fills it, and the strings outlive
        // the calls.
        unsafe {
            duckdb_create_config(&mut config.0);
            for (name, value) in settings {
                let (key, value) = (c_string(name)?, c_string(value)?);
                if duckdb_set_config(config.0, key.as_ptr(), value.as_ptr()) != SUCCESS {
                    return Err(failed(format!("it rejects the setting {name}")));
                }
            }
            if duckdb_open_ext(null_mut(), &mut database.0, config.0, &mut message) != SUCCESS {
                return Err(failed(taken(message)));
            }
        }
        Self::connect(Arc::new(Database { handle: database, _spill: spill }))
    }

    fn connect(database: Arc<Database>) -> Result<Self> {
        let mut handle = Owned(null_mut(), duckdb_disconnect);
        // SAFETY: the database is open.
        let state = unsafe { duckdb_connect(database.handle.0, &mut handle.0) };
        let connection = (state == SUCCESS).then_some(Self { handle, database });
        connection.ok_or_else(|| Error::io("cannot connect to DuckDB"))
    }

    pub(super) fn fork(&self) -> Result<Self> {
        Self::connect(self.database.clone())
    }

    pub(super) fn interrupt(&self) {
        // SAFETY: the connection is open, and this call is meant for another thread.
        unsafe { duckdb_interrupt(self.handle.0) }
    }

    pub(super) fn query(&self, sql: &str) -> Result<Stream<'_>> {
        let sql = c_string(sql)?;
        // SAFETY: the connection is open, and `sql` outlives the call.
        Stream::new(|result| unsafe { duckdb_query(self.handle.0, sql.as_ptr(), result) })
    }

    pub(super) fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        let sql = c_string(sql)?;
        let mut handle = Owned(null_mut(), duckdb_destroy_prepare);
        // SAFETY: the connection is open, and the message lives as long as the statement.
        unsafe {
            if duckdb_prepare(self.handle.0, sql.as_ptr(), &mut handle.0) != SUCCESS {
                return Err(failure::from_text(&copied(duckdb_prepare_error(handle.0))));
            }
        }
        Ok(Statement(handle, PhantomData))
    }

    pub(super) fn appender(&self, table: &str) -> Result<Appender<'_>> {
        unsafe extern "C" fn discard(handle: *mut AppenderPtr) {
            // SAFETY: `Owned` passes its handle. Destroying flushes, so a failed batch goes first.
            unsafe {
                duckdb_appender_clear(*handle);
                duckdb_appender_destroy(handle);
            }
        }
        let table = c_string(table)?;
        let mut appender = Appender(Owned(null_mut(), discard), PhantomData);
        // SAFETY: the connection is open, and a null schema is the default one.
        let state = unsafe {
            duckdb_appender_create(self.handle.0, null_mut(), table.as_ptr(), &mut appender.0.0)
        };
        appender.check(state)?;
        Ok(appender)
    }
}

/// A prepared statement.
pub struct Statement<'db>(Owned<StatementPtr>, PhantomData<&'db ()>);

impl Statement<'_> {
    pub fn columns(&self) -> Vec<Column> {
        let column = |(ty, index): (LogicalType, u64)| {
            // SAFETY: the statement is prepared and has this column.
            let name = unsafe { taken(duckdb_prepared_statement_column_name(self.0.0, index)) };
            Column { name, ty: ty.decode(), nullable: true }
        };
        self.types().into_iter().zip(0..).map(column).collect()
    }

    fn types(&self) -> Vec<LogicalType> {
        // SAFETY: the statement is prepared, and each type is a copy for us to free.
        unsafe {
            (0..duckdb_prepared_statement_column_count(self.0.0))
                .map(|index| duckdb_prepared_statement_column_logical_type(self.0.0, index))
                .map(|ty| LogicalType::new(ty))
                .collect()
        }
    }

    pub(super) fn bind_text(&mut self, parameter: u64, text: &str) -> Result<()> {
        let (start, len) = (text.as_ptr().cast(), text.len() as u64);
        // SAFETY: the statement is prepared, and DuckDB copies the text.
        let state = unsafe { duckdb_bind_varchar_length(self.0.0, parameter, start, len) };
        (state == SUCCESS).then_some(()).ok_or_else(|| Error::internal("no such parameter"))
    }

    /// Runs the statement to its end.
    pub fn run(&mut self) -> Result<Stream<'_>> {
        // SAFETY: the statement is prepared.
        Stream::new(|result| unsafe { duckdb_execute_prepared(self.0.0, result) })
    }

    /// Runs the statement as its rows are taken. Another use of the connection ends the stream.
    pub fn stream(&mut self) -> Result<Stream<'_>> {
        // SAFETY: the statement is prepared.
        Stream::new(|result| unsafe { duckdb_execute_prepared_streaming(self.0.0, result) })
    }
}

/// A result, to be taken a chunk at a time.
pub struct Stream<'db> {
    result: Owned<RawResult>,
    columns: Arc<[Column]>,
    db: PhantomData<&'db ()>,
}

impl Stream<'_> {
    fn new(fill: impl FnOnce(*mut RawResult) -> State) -> Result<Self> {
        // SAFETY: all zeros is the empty result. Names live as long as the result, and each type
        // is a copy for us to free.
        unsafe {
            let mut result = Owned(std::mem::zeroed(), duckdb_destroy_result);
            let raw = &raw mut result.0;
            if fill(raw) != SUCCESS {
                return Err(failure::from_text(&copied(duckdb_result_error(raw))));
            }
            let columns = (0..duckdb_column_count(raw)).map(|index| Column {
                name: copied(duckdb_column_name(raw, index)),
                ty: LogicalType::new(duckdb_column_logical_type(raw, index)).decode(),
                nullable: true,
            });
            Ok(Self { columns: columns.collect(), result, db: PhantomData })
        }
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        // SAFETY: the result is alive, and the chunk is ours to free.
        unsafe {
            let handle = Owned(duckdb_fetch_chunk(self.result.0), duckdb_destroy_data_chunk);
            if !handle.0.is_null() {
                return Ok(Some(Chunk { handle, columns: self.columns.clone() }));
            }
            let message = copied(duckdb_result_error(&mut self.result.0));
            if message.is_empty() { Ok(None) } else { Err(failure::from_text(&message)) }
        }
    }

    pub fn collect(mut self) -> Result<Rows> {
        let values = vec![Vec::new(); self.columns.len()];
        let mut rows = Rows { columns: self.columns.to_vec(), values, len: 0 };
        while let Some(chunk) = self.next_chunk()? {
            chunk.append_to(&mut rows);
        }
        Ok(rows)
    }
}

/// A few thousand rows of a result, still in DuckDB's form.
pub struct Chunk {
    handle: Owned<ChunkPtr>,
    columns: Arc<[Column]>,
}

// SAFETY: a fetched chunk owns its buffers, or shares them by atomic counts.
unsafe impl Send for Chunk {}

impl Chunk {
    /// The number of its rows.
    pub fn rows(&self) -> usize {
        // SAFETY: the chunk is ours until it is dropped.
        unsafe { duckdb_data_chunk_get_size(self.handle.0) as usize }
    }

    /// The values, with no description of their columns.
    pub fn to_rows(&self) -> Rows {
        let mut rows = Rows::default();
        self.append_to(&mut rows);
        rows
    }

    /// Adds the values to `rows`, which has the same columns or none yet.
    fn append_to(&self, rows: &mut Rows) {
        rows.values.resize(self.columns.len(), Vec::new());
        let len = self.rows();
        // SAFETY: a fetched chunk is flat, and has the types of its result's columns.
        unsafe {
            for ((column, values), index) in self.columns.iter().zip(&mut rows.values).zip(0..) {
                let vector = duckdb_data_chunk_get_vector(self.handle.0, index);
                vector::read(vector, &column.ty, len, values);
            }
            rows.len += len;
        }
    }
}

pub(super) struct Appender<'db>(Owned<AppenderPtr>, PhantomData<&'db ()>);

impl Appender<'_> {
    fn check(&self, state: State) -> Result<()> {
        if state == SUCCESS {
            return Ok(());
        }
        // SAFETY: the error is ours to free, and its message is copied before that.
        unsafe {
            let error = Owned(duckdb_appender_error_data(self.0.0), duckdb_destroy_error_data);
            Err(failure::from_text(&copied(duckdb_error_data_message(error.0))))
        }
    }

    pub(super) fn append(self, columns: &[Column], rows: &[Vec<Value>]) -> Result<()> {
        let handle = self.0.0;
        // SAFETY: the appender is open, and each chunk is made with the types that it is filled by.
        unsafe {
            for column in columns {
                self.check(duckdb_appender_add_column(handle, c_string(&column.name)?.as_ptr()))?;
            }
            let types: Vec<_> = (0..duckdb_appender_column_count(handle))
                .map(|index| LogicalType::new(duckdb_appender_column_type(handle, index)))
                .collect();
            let decoded: Vec<_> = types.iter().map(LogicalType::decode).collect();
            if rows.iter().any(|row| row.len() != types.len()) {
                return Err(Error::internal("a row has the wrong number of values"));
            }
            let mut raw: Vec<_> = types.iter().map(LogicalType::raw).collect();
            for rows in rows.chunks(duckdb_vector_size() as usize) {
                let chunk = duckdb_create_data_chunk(raw.as_mut_ptr(), raw.len() as u64);
                let chunk = Owned(chunk, duckdb_destroy_data_chunk);
                let column = |at: usize| rows.iter().map(|row| &row[at]).collect();
                vector::fill(chunk.0, &decoded, rows.len(), column)?;
                self.check(duckdb_append_data_chunk(handle, chunk.0))?;
            }
            self.check(duckdb_appender_flush(handle))
        }
    }
}
