//! A scalar function that runs in Rust.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use super::api::*;
use super::types::LogicalType;
use super::{Connection, Owned, Statement, c_string, vector};
use crate::db::Rows;

type Body = Arc<dyn Fn(&Rows) -> Result<Vec<Value>> + Send + Sync>;

/// Each column of `prototype` gives an overload its first parameter's type and its result's.
pub(in crate::db) fn register_function(
    connection: &Connection,
    name: &str,
    prototype: &Statement,
    body: &Body,
) -> Result<()> {
    let c_name = c_string(name)?;
    // SAFETY: DuckDB copies the names, types and overloads. Each overload owns its box until it
    // calls `free`, and hands it to `call`.
    let state = unsafe {
        let set = duckdb_create_scalar_function_set(c_name.as_ptr());
        let set = Owned(set, duckdb_destroy_scalar_function_set);
        let any = LogicalType::new(duckdb_create_logical_type(id::ANY));
        for ty in prototype.types() {
            let function = Owned(duckdb_create_scalar_function(), duckdb_destroy_scalar_function);
            let body = Box::into_raw(Box::new(body.clone()));
            duckdb_scalar_function_set_name(function.0, c_name.as_ptr());
            duckdb_scalar_function_add_parameter(function.0, ty.raw());
            duckdb_scalar_function_set_varargs(function.0, any.raw());
            duckdb_scalar_function_set_return_type(function.0, ty.raw());
            duckdb_scalar_function_set_special_handling(function.0);
            duckdb_scalar_function_set_extra_info(function.0, body.cast(), free);
            duckdb_scalar_function_set_function(function.0, call);
            duckdb_add_scalar_function_to_set(set.0, function.0);
        }
        duckdb_register_scalar_function_set(connection.handle.0, set.0)
    };
    let failed = || Error::internal(format!("cannot register the function {name}"));
    (state == SUCCESS).then_some(()).ok_or_else(failed)
}

unsafe extern "C" fn free(body: *mut c_void) {
    // SAFETY: DuckDB calls this once, with the box that it was given.
    drop(unsafe { Box::from_raw(body.cast::<Body>()) });
}

unsafe extern "C" fn call(info: CallInfo, chunk: ChunkPtr, out: VectorPtr) {
    // SAFETY: the extra info is the body. The arguments are flat, and `out` is empty and flat,
    // with room for as many values. Each vector is used with the type that it reports.
    unsafe {
        let body = &*duckdb_scalar_function_get_extra_info(info).cast::<Body>();
        let type_of = |vector| LogicalType::new(duckdb_vector_get_column_type(vector)).decode();
        let written = catch_unwind(AssertUnwindSafe(|| {
            let mut args =
                Rows { len: duckdb_data_chunk_get_size(chunk) as usize, ..Rows::default() };
            for index in 0..duckdb_data_chunk_get_column_count(chunk) {
                let vector = duckdb_data_chunk_get_vector(chunk, index);
                let column =
                    Column { name: format!("#{index}"), ty: type_of(vector), nullable: true };
                vector::read(vector, &column.ty, args.len, args.values.push_mut(Vec::new()));
                args.columns.push(column);
            }
            let values = body(&args)?;
            vector::write(out, &type_of(out), &values[..args.len].iter().collect::<Vec<_>>())
        }));
        if let Err(error) = written.unwrap_or_else(|_| Err(Error::internal("a function panicked")))
        {
            // The lines after the first become advice again when DuckDB's error is read.
            let lines = [&[error.message().to_owned()], error.advice()].concat();
            let message = c_string(&lines.join("\n")).unwrap_or_default();
            duckdb_scalar_function_set_error(info, message.as_ptr());
        }
    }
}
