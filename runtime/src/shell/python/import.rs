//! Takes record batches through Arrow's PyCapsule interface.
#![allow(unsafe_code)]

use core::ffi::{CStr, c_int};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, StructArray};
use arrow_schema::{DataType, Field, Schema};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PySlice};

use super::Outcome;
use crate::__v1::host::Column;
use crate::__v1::host::error::{Error, ErrorKind};

pub const SCHEMA: &CStr = c"arrow_schema";
pub const ARRAY: &CStr = c"arrow_array";
pub const STREAM: &CStr = c"arrow_array_stream";

pub type Capsule<'py> = Bound<'py, PyCapsule>;

/// A table. Even one without rows has a first batch, which shows its columns.
pub struct Batches {
    pub first: RecordBatch,
    pub rest: Option<Stream>,
    /// Whether it was a pandas frame.
    pub is_pandas: bool,
}

pub fn unreadable(cause: impl core::fmt::Display) -> Error {
    Error::bad_value(format_args!("cannot pass the table: {cause}"))
}

fn no_table(found: impl core::fmt::Display) -> Error {
    let cause = format_args!("expected an Arrow table or a data frame, not {found}");
    Error::new(ErrorKind::WrongType, cause)
}

fn find(inputs: &'static [Column], name: &str) -> Option<&'static Column> {
    inputs.iter().find(|input| input.name.eq_ignore_ascii_case(name))
}

/// pandas converts every column of a frame, and fails for one of mixed objects.
fn without_unused<'py>(
    table: &Bound<'py, PyAny>,
    inputs: &'static [Column],
) -> PyResult<Bound<'py, PyAny>> {
    let py = table.py();
    let Some(by_label) = table.getattr_opt(intern!(py, "loc"))? else { return Ok(table.clone()) };
    let Some(names) = table.getattr_opt(intern!(py, "columns"))? else { return Ok(table.clone()) };
    let is_used =
        |name: Bound<'_, PyAny>| Ok(find(inputs, &name.str()?.to_string_lossy()).is_some());
    let mask = names.try_iter()?.map(|name| is_used(name?)).collect::<PyResult<Vec<bool>>>()?;
    if !mask.contains(&false) {
        return Ok(table.clone());
    }
    by_label.get_item((PySlice::full(py), mask))
}

/// Columns that are not among `inputs` may be of any type.
pub fn import(table: &Bound<'_, PyAny>, inputs: &'static [Column]) -> Outcome<Batches> {
    let (py, table) = (table.py(), &without_unused(table, inputs)?);
    // Of the two forms, an array is much the quicker to hand over.
    let array = table.getattr_opt(intern!(py, "__arrow_c_array__"))?.map(|export| export.call0());
    if let Some(Ok(capsules)) = array {
        return import_array(&capsules, inputs);
    }
    // A table of several batches may have both methods, and refuse the first.
    match (table.getattr_opt(intern!(py, "__arrow_c_stream__"))?, array) {
        (Some(export), _) => import_stream(export.call0()?, inputs),
        (None, Some(Err(error))) => Err(error.into()),
        (None, _) => Err(no_table(table.get_type().fully_qualified_name()?).into()),
    }
}

fn import_stream(capsule: Bound<'_, PyAny>, inputs: &'static [Column]) -> Outcome<Batches> {
    let capsule = capsule.cast_into::<PyCapsule>().map_err(PyErr::from)?;
    let pointer = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
    let mut stream =
        Stream::new(unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) }, inputs)?;
    let is_pandas = stream.columns.is_pandas();
    let (first, rest) = match stream.next().transpose()? {
        Some(first) => (first, Some(stream)),
        None => (RecordBatch::new_empty(stream.columns.1.into()), None),
    };
    Ok(Batches { first, rest, is_pandas })
}

fn import_array(capsules: &Bound<'_, PyAny>, inputs: &'static [Column]) -> Outcome<Batches> {
    let (schema, array): (Capsule<'_>, Capsule<'_>) = capsules.extract()?;
    let (schema, array) =
        (schema.pointer_checked(Some(SCHEMA))?, array.pointer_checked(Some(ARRAY))?);
    // SAFETY: capsules of these names hold an array and its schema, which their consumer may move out.
    unsafe {
        let columns = Columns::new(FFI_ArrowSchema::from_raw(schema.cast().as_ptr()), inputs)?;
        let first = columns.batch(FFI_ArrowArray::from_raw(array.cast().as_ptr()))?;
        Ok(Batches { first, rest: None, is_pandas: columns.is_pandas() })
    }
}

/// A table's schema, as it came and as it was read.
struct Columns(FFI_ArrowSchema, Schema);

impl Columns {
    /// An unused column of a type that Arrow does not have is taken for one of NULLs.
    fn new(raw: FFI_ArrowSchema, inputs: &'static [Column]) -> Result<Self, Error> {
        if raw.format() != "+s" {
            return Err(no_table("one column"));
        }
        let field = |child: &FFI_ArrowSchema| {
            Field::try_from(child).or_else(|cause| {
                match find(inputs, child.name().unwrap_or_default()) {
                    Some(input) => Err(unreadable(cause).within(input)),
                    None => Ok(Field::new(child.name().unwrap_or_default(), DataType::Null, true)),
                }
            })
        };
        let fields = raw.children().map(field).collect::<Result<Vec<_>, _>>()?;
        Ok(Self(raw, Schema::new(fields)))
    }

    /// pyarrow leaves this note on what it makes of a frame.
    fn is_pandas(&self) -> bool {
        self.0.metadata().is_ok_and(|notes| notes.contains_key("pandas"))
    }

    /// # Safety
    ///
    /// `array` is a valid array of this schema.
    unsafe fn batch(&self, mut array: FFI_ArrowArray) -> Result<RecordBatch, Error> {
        // SAFETY: the array has the schema, and is ours.
        let data = unsafe {
            let head: *mut Head = (&raw mut array).cast();
            drop_null_buffers(head, &self.0);
            for (at, field) in self.1.fields().iter().enumerate().take((*head).n_children as usize)
            {
                if field.data_type().is_null() {
                    (**(*head).children.add(at)).n_buffers = 0;
                }
            }
            from_ffi_and_data_type(array, DataType::Struct(self.1.fields().clone()))
        };
        match data.map_err(unreadable)? {
            data if data.null_count() > 0 => Err(no_table("one column")),
            data => Ok(StructArray::from(data).into()),
        }
    }
}

/// The start of the C data interface's `ArrowArray`.
#[repr(C)]
struct Head {
    counts: [i64; 3],
    n_buffers: i64,
    n_children: i64,
    buffers: *const (),
    children: *const *mut Head,
}

/// Polars gives an array of the null type a buffer. It should have none, and arrow-rs insists.
///
/// # Safety
///
/// `array` is a valid array of `schema`, and nothing else refers to it.
unsafe fn drop_null_buffers(array: *mut Head, schema: &FFI_ArrowSchema) {
    // SAFETY: it has a child for each of the schema's.
    unsafe {
        if schema.format() == "n" {
            (*array).n_buffers = 0;
        }
        for (at, child) in schema.children().enumerate().take((*array).n_children as usize) {
            drop_null_buffers(*(*array).children.add(at), child);
        }
    }
}

/// Arrow's own reader leaves no room to mend an array before it is taken.
pub struct Stream {
    raw: FFI_ArrowArrayStream,
    columns: Columns,
}

type Callback<T> = Option<unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int>;

/// Has one of the stream's callbacks fill `out`.
fn fill<T>(raw: &mut FFI_ArrowArrayStream, callback: Callback<T>, mut out: T) -> Result<T, Error> {
    let callback = callback.filter(|_| raw.release().is_some());
    let callback = callback.ok_or_else(|| unreadable("its stream has been read already"))?;
    // SAFETY: the stream is not released. An error's text lasts until the next call.
    unsafe {
        if callback(raw, &raw mut out) == 0 {
            return Ok(out);
        }
        let text = raw.get_last_error().map(|last| last(raw)).filter(|text| !text.is_null());
        Err(unreadable(
            text.map_or(c"its stream failed", |text| CStr::from_ptr(text)).to_string_lossy(),
        ))
    }
}

impl Stream {
    fn new(mut raw: FFI_ArrowArrayStream, inputs: &'static [Column]) -> Result<Self, Error> {
        let callback = raw.get_schema();
        let columns = Columns::new(fill(&mut raw, callback, FFI_ArrowSchema::empty())?, inputs)?;
        Ok(Self { raw, columns })
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let callback = self.raw.get_next();
        match fill(&mut self.raw, callback, FFI_ArrowArray::empty()) {
            Ok(array) if array.is_released() => None,
            // SAFETY: a stream's arrays have its schema.
            array => Some(array.and_then(|array| unsafe { self.columns.batch(array) })),
        }
    }
}
