//! Arrow's PyCapsule interface.
#![allow(unsafe_code)]

use core::ffi::CStr;
use std::sync::OnceLock;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{Outcome, with_arenas};
use crate::__v1::arrow::{Answer, Record, schema};
use crate::__v1::host::Query;
use crate::__v1::host::error::{Error, ErrorKind};

const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";

type Capsule<'py> = Bound<'py, PyCapsule>;

/// The rows of a query. `pyarrow.table`, `polars.DataFrame` and their kin take it without a copy.
#[pyclass(frozen)]
pub struct Table(RecordBatch);

// The interface lets a producer ignore the schema that is asked for.
#[pymethods]
impl Table {
    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        let schema = FFI_ArrowSchema::try_from(&**self.0.schema_ref());
        let schema =
            schema.map_err(|cause| super::failure::Failure::from(unreadable(cause)).raise(py))?;
        PyCapsule::new_with_value(py, schema, SCHEMA)
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        #[expect(unused_variables)] requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        let array = FFI_ArrowArray::new(&StructArray::from(self.0.clone()).into_data());
        Ok((self.__arrow_c_schema__(py)?, PyCapsule::new_with_value(py, array, ARRAY)?))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        #[expect(unused_variables)] requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    fn __repr__(&self) -> String {
        format!("<Arrow table of {} rows and {} columns>", self.0.num_rows(), self.0.num_columns())
    }
}

/// Gives the rows of all the requests. Other threads run meanwhile.
pub fn infer_arrow<Q: Query>(table: &Bound<'_, PyAny>) -> PyResult<Table>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    // A module has one query.
    static OUTPUT: OnceLock<SchemaRef> = OnceLock::new();
    let py = table.py();
    let run = |mut batches: Box<dyn RecordBatchReader + Send>| {
        // A stream without batches must have the columns too.
        let first = batches.next().unwrap_or_else(|| Ok(RecordBatch::new_empty(batches.schema())));
        let first = first.map_err(unreadable)?;
        let mut answer = Answer::new::<Q>(first.num_rows());
        for batch in [Ok(first)].into_iter().chain(batches) {
            with_arenas(|it| {
                answer.extend::<Q>(&batch.map_err(unreadable)?, &mut it.requests, &mut it.query)
            })?;
        }
        answer.finish(OUTPUT.get_or_init(schema::<Q>).clone())
    };
    let answer = import(table).and_then(|batches| Ok(py.detach(|| run(batches))?));
    answer.map(Table).map_err(|failure| failure.raise(py))
}

fn unreadable(cause: ArrowError) -> Error {
    Error::bad_value(format_args!("cannot pass the table: {cause}"))
}

fn import(table: &Bound<'_, PyAny>) -> Outcome<Box<dyn RecordBatchReader + Send>> {
    let py = table.py();
    if let Some(export) = table.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        let capsule = export.call0()?.cast_into::<PyCapsule>().map_err(PyErr::from)?;
        let stream = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.cast().as_ptr()) };
        return Ok(Box::new(reader.map_err(unreadable)?));
    }
    let Some(export) = table.getattr_opt(intern!(py, "__arrow_c_array__"))? else {
        let found = table.get_type().fully_qualified_name()?;
        let cause = format!("expected an Arrow table or a data frame, not {found}");
        return Err(Error::new(ErrorKind::WrongType, cause).into());
    };
    let (schema, array): (Capsule<'_>, Capsule<'_>) = export.call0()?.extract()?;
    let pointers = (schema.pointer_checked(Some(SCHEMA))?, array.pointer_checked(Some(ARRAY))?);
    // SAFETY: capsules of these names hold an array, which its consumer may move out, and its schema.
    let data = unsafe {
        from_ffi(FFI_ArrowArray::from_raw(pointers.1.cast().as_ptr()), pointers.0.cast().as_ref())
    };
    let data = data.map_err(unreadable)?;
    if !matches!(data.data_type(), DataType::Struct(_)) || data.null_count() > 0 {
        let cause = "expected an Arrow table or a data frame, not one column";
        return Err(Error::new(ErrorKind::WrongType, cause).into());
    }
    let batch = RecordBatch::from(StructArray::from(data));
    let schema = batch.schema();
    Ok(Box::new(RecordBatchIterator::new([Ok(batch)], schema)))
}
