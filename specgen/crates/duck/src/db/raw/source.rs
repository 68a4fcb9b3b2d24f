//! A table function whose rows come from Rust, so that DuckDB can write them out as they come.

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Rows;

use super::api::*;
use super::types::LogicalType;
use super::{Connection, Owned, Statement, c_string, vector};

type Next = Box<dyn FnMut() -> Option<Result<Rows>> + Send>;

struct Registered {
    columns: Vec<(CString, LogicalType)>,
    types: Vec<Type>,
    feed: Mutex<Feed>,
}

struct Feed {
    next: Next,
    rows: Rows,
    /// How many of `rows` DuckDB has had.
    given: usize,
}

impl Feed {
    /// The positions in `rows` of up to `most` more; none at the end.
    fn take(&mut self, most: usize) -> Result<Range<usize>> {
        while self.given == self.rows.len {
            let Some(rows) = (self.next)() else { return Ok(0..0) };
            (self.rows, self.given) = (rows?, 0);
        }
        let start = self.given;
        self.given = self.rows.len.min(start + most);
        Ok(start..self.given)
    }
}

/// `prototype` is a statement with the types of `columns`.
pub(in crate::db) fn register_source(
    connection: &Connection,
    name: &str,
    columns: &[Column],
    prototype: &Statement,
    next: Next,
) -> Result<()> {
    let names = columns.iter().map(|column| c_string(&column.name)).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = names.into_iter().zip(prototype.types()).collect();
    let types = columns.iter().map(|(_, ty)| ty.decode()).collect();
    let feed = Mutex::new(Feed { next, rows: Rows::default(), given: 0 });
    let source = Box::new(Registered { columns, types, feed });
    // SAFETY: the function owns the source until it calls `free`, and hands it to the callbacks.
    let state = unsafe {
        let function = Owned(duckdb_create_table_function(), duckdb_destroy_table_function);
        duckdb_table_function_set_name(function.0, c_string(name)?.as_ptr());
        duckdb_table_function_set_extra_info(function.0, Box::into_raw(source).cast(), free);
        duckdb_table_function_set_bind(function.0, bind);
        duckdb_table_function_set_init(function.0, init);
        duckdb_table_function_set_function(function.0, scan);
        duckdb_register_table_function(connection.handle.0, function.0)
    };
    let failed = || Error::internal(format!("cannot register the table function {name}"));
    (state == SUCCESS).then_some(()).ok_or_else(failed)
}

unsafe extern "C" fn free(source: *mut c_void) {
    // SAFETY: DuckDB calls this once, with the box that it was given.
    drop(unsafe { Box::from_raw(source.cast::<Registered>()) });
}

unsafe extern "C" fn bind(info: BindInfo) {
    // SAFETY: the extra info is the source, and DuckDB copies the names and the types.
    unsafe {
        let source = &*duckdb_bind_get_extra_info(info).cast::<Registered>();
        for (name, ty) in &source.columns {
            duckdb_bind_add_result_column(info, name.as_ptr(), ty.raw());
        }
    }
}

unsafe extern "C" fn init(info: InitInfo) {
    // SAFETY: `info` is DuckDB's own argument. One thread keeps the rows in order.
    unsafe { duckdb_init_set_max_threads(info, 1) }
}

unsafe extern "C" fn scan(info: CallInfo, chunk: ChunkPtr) {
    // SAFETY: the extra info is the source, and the chunk is empty and has the bound types.
    unsafe {
        let source = &*duckdb_function_get_extra_info(info).cast::<Registered>();
        let filled = catch_unwind(AssertUnwindSafe(|| {
            let mut feed = source.feed.lock().map_err(Error::internal)?;
            let taken = feed.take(duckdb_vector_size() as usize)?;
            let column =
                |at: usize| feed.rows.values.get(at).map_or(&[][..], |all| &all[taken.clone()]);
            vector::fill(chunk, &source.types, taken.len(), |at| column(at).iter().collect())
        }));
        if let Err(error) = filled.unwrap_or_else(|_| Err(Error::internal("a source panicked"))) {
            duckdb_function_set_error(info, c_string(error.message()).unwrap_or_default().as_ptr());
        }
    }
}
