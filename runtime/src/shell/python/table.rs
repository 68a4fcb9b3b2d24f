//! `infer_arrow`, and the table that it gives through Arrow's PyCapsule interface.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, RecordBatchIterator, StructArray};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::import::{ARRAY, Batches, Capsule, SCHEMA, STREAM, import, unreadable};
use super::with_arenas;
use crate::__v1::arrow::{Answer, Tabular};
use crate::__v1::host::Split;

/// The rows of a query. `pyarrow.table`, `polars.DataFrame` and their kin take it without a copy.
#[pyclass(frozen)]
pub struct Table(pub(super) RecordBatch);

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
pub fn infer_arrow<Q: Tabular>(data: &Q::Data, table: &Bound<'_, PyAny>) -> PyResult<Table> {
    let py = table.py();
    let run = |Batches { first, rest, is_pandas }: Batches| {
        let split = is_pandas.then_some(Split::Months);
        let mut answer = Answer::new(Q::OUTPUTS, first.num_rows(), split);
        let batches = [Ok(first)].into_iter().chain(rest.into_iter().flatten());
        if Q::GROUP.is_empty() {
            for batch in batches {
                with_arenas(|it| {
                    answer.extend::<Q>(data, &batch?, &mut it.requests, &mut it.query)
                })?;
            }
        } else {
            let batches = batches.collect::<Result<Vec<_>, _>>()?;
            with_arenas(|it| answer.groups::<Q>(data, &batches, &mut it.query))?;
        }
        answer.finish(Q::schema())
    };
    let answer = import(table, Q::INPUTS).and_then(|batches| Ok(py.detach(|| run(batches))?));
    answer.map(Table).map_err(|failure| failure.raise(py))
}
