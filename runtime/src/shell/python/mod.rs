//! The functions of a Python extension module.

mod failure;
mod foreign;
mod import;
mod pack;
mod read;
mod state;
pub mod stream;
mod table;
mod write;

use core::cell::Cell;
use core::sync::atomic::{AtomicU64, Ordering};

pub use pyo3;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyMapping, PyString, PyTuple};

use self::failure::Failure;
pub use self::failure::Outcome;
pub use self::pack::{Pack, describe_pack, load};
use self::read::Reader;
pub use self::read::{Fields, Read};
pub use self::table::{Table, infer_arrow};
use self::write::Writer;
pub use self::write::{Entries, Write};
use crate::__v1::host::error::{Error, ErrorKind};
use crate::__v1::host::{Column, Query, block_len, in_blocks, origin};
use crate::Arena;

/// A thread gives back an arena that has grown past this.
const KEPT_BYTES: usize = 16 << 20;

/// One for all threads, since their arenas are not the caller's to see.
static WORK_LIMIT: AtomicU64 = AtomicU64::new(Arena::DEFAULT_WORK_LIMIT);

/// Defines the module. `shape` is `"map"`, `"filter"` or `"many"`. Only a query whose data is
/// embedded has a fingerprint.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_python_module {
    ($query:ty: $name:tt $shape:literal) => {
        use $crate::__shell::python::{self, pyo3::prelude::*};

        /// Reads a pack from a path or from bytes, and gives the query's functions with its data.
        #[pyfunction(crate = "specgen_runtime::__shell::python::pyo3")]
        fn load(pack: &Bound<'_, PyAny>) -> PyResult<python::Pack> {
            python::load::<$query>(pack, $shape == "many")
        }

        /// A query that specgen compiled. `load` gives it its data.
        #[pymodule(crate = "specgen_runtime::__shell::python::pyo3", name = $name)]
        fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
            python::describe::<$query>(module, $shape)?;
            python::describe_pack::<python::Pack>(module)?;
            module.add_function(wrap_pyfunction!(load, module)?)
        }
    };
    ($query:ty: $name:tt $shape:literal $fingerprint:expr) => {
        use $crate::__shell::python::{self, pyo3::prelude::*};

        /// Answers one request: a dict or an object with attributes, or with `group` a list of them.
        #[pyfunction(crate = "specgen_runtime::__shell::python::pyo3")]
        fn infer<'py>(row: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
            python::infer::<$query>(&(), row, $shape == "many")
        }

        /// Gives the rows of all the requests, in order, as a list of dicts.
        #[pyfunction(crate = "specgen_runtime::__shell::python::pyo3")]
        fn infer_batch<'py>(rows: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
            python::infer_batch::<$query>(&(), rows)
        }

        /// Gives the rows of all the requests of an Arrow table, batch or stream, or of a frame.
        #[pyfunction(crate = "specgen_runtime::__shell::python::pyo3")]
        fn infer_arrow(table: &Bound<'_, PyAny>) -> PyResult<python::Table> {
            python::infer_arrow::<$query>(&(), table)
        }

        /// A query that specgen compiled.
        #[pymodule(crate = "specgen_runtime::__shell::python::pyo3", name = $name)]
        fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
            module.add_function(wrap_pyfunction!(infer, module)?)?;
            module.add_function(wrap_pyfunction!(infer_batch, module)?)?;
            module.add_function(wrap_pyfunction!(infer_arrow, module)?)?;
            module.add("FINGERPRINT", $fingerprint)?;
            python::describe::<$query>(module, $shape)
        }
    };
}

/// Takes a struct's type, and its fields with their positions among the described columns.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_python_record {
    (<$a:lifetime> $ty:ty { $($at:literal: $field:ident,)* }) => {
        impl<$a> $crate::__shell::python::Record<$a> for $ty {
            fn keys() -> &'static $crate::__shell::python::LazyKeys {
                static KEYS: $crate::__shell::python::LazyKeys =
                    $crate::__shell::python::LazyKeys::new();
                &KEYS
            }

            fn read(
                &mut self,
                fields: &mut $crate::__shell::python::Fields<$a, '_, '_>,
            ) -> $crate::__shell::python::Outcome<()> {
                $(self.$field = fields.get($at)?;)*
                Ok(())
            }

            fn write(
                &self,
                entries: &mut $crate::__shell::python::Entries<'_, '_>,
            ) -> $crate::__shell::python::Outcome<()> {
                $(entries.set($at, &self.$field)?;)*
                Ok(())
            }
        }
    };
}

pub use {__specgen_python_module as module, __specgen_python_record as record};

/// A generated struct, which is a dict in Python. [`record!`] implements it.
pub trait Record<'a>: Copy + Default {
    /// Where its keys are kept.
    fn keys() -> &'static LazyKeys;

    /// Sets each field.
    fn read(&mut self, fields: &mut Fields<'a, '_, '_>) -> Outcome<()>;

    /// Gives each field to its entry.
    fn write(&self, entries: &mut Entries<'_, '_>) -> Outcome<()>;
}

/// They are made on first use.
pub type LazyKeys = PyOnceLock<Keys>;

/// The names of a struct's columns.
pub struct Keys {
    /// Interned, so that a dict mostly finds them by their address.
    names: Vec<Py<PyString>>,
    /// Has `None` under each name. To copy it is quicker than to insert the keys.
    blank: Py<PyDict>,
}

impl Keys {
    #[inline]
    fn of<'a, R: Record<'a>>(py: Python<'_>, columns: &[Column]) -> PyResult<&'static Self> {
        R::keys().get_or_try_init(py, || Self::new(py, columns))
    }

    fn new(py: Python<'_>, columns: &[Column]) -> PyResult<Self> {
        let intern = |column: &Column| PyString::intern(py, column.name).unbind();
        let (names, blank) = (columns.iter().map(intern).collect::<Vec<_>>(), PyDict::new(py));
        names.iter().try_for_each(|name| blank.set_item(name, py.None()))?;
        Ok(Self { names, blank: blank.unbind() })
    }
}

#[derive(Default)]
struct Arenas {
    requests: Arena,
    query: Arena,
}

/// Lends the thread's arenas. A call inside a call, as from a property, gets new ones.
fn with_arenas<T>(work: impl FnOnce(&mut Arenas) -> T) -> T {
    thread_local!(static SPARE: Cell<Option<Box<Arenas>>> = const { Cell::new(None) });
    let mut arenas = SPARE.take().unwrap_or_default();
    arenas.query.set_work_limit(WORK_LIMIT.load(Ordering::Relaxed));
    let result = work(&mut arenas);
    if arenas.requests.capacity() + arenas.query.capacity() <= KEPT_BYTES {
        SPARE.set(Some(arenas));
    }
    result
}

/// From now on a request that needs more than `steps` of work traps. None is the default.
#[pyfunction]
#[pyo3(signature = (steps))]
fn set_work_limit(steps: Option<u64>) {
    WORK_LIMIT.store(steps.unwrap_or(Arena::DEFAULT_WORK_LIMIT), Ordering::Relaxed);
}

/// Adds what a module has beside the functions that run its query.
pub fn describe<Q: Query>(module: &Bound<'_, PyModule>, shape: &str) -> PyResult<()> {
    describe_rows(module, [Q::INPUTS, Q::OUTPUTS], Q::GROUP, shape)
}

fn describe_rows(
    module: &Bound<'_, PyModule>,
    [inputs, outputs]: [&[Column]; 2],
    group: &[&str],
    shape: &str,
) -> PyResult<()> {
    let py = module.py();
    let names = |columns: &[Column]| PyTuple::new(py, columns.iter().map(|column| column.name));
    module.add("INPUT_COLUMNS", names(inputs)?)?;
    module.add("COLUMNS", names(outputs)?)?;
    module.add("GROUP", PyTuple::new(py, group)?)?;
    module.add("SHAPE", shape)?;
    // In the stubs these are `TypedDict`s, which make plain dicts too.
    module.add("RowIn", py.get_type::<PyDict>())?;
    module.add("RowOut", py.get_type::<PyDict>())?;
    module.add_class::<Table>()?;
    module.add_function(wrap_pyfunction!(set_work_limit, module)?)?;
    failure::add_exceptions(module)
}

/// Gives one request's dict or `None`, or its list of dicts if the query can give many.
pub fn infer<'py, Q: Query>(
    data: &Q::Data,
    row: &Bound<'py, PyAny>,
    is_many: bool,
) -> PyResult<Bound<'py, PyAny>>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    let py = row.py();
    let members = (!Q::GROUP.is_empty()).then(|| members(row)).transpose();
    let members = members.map_err(|failure| failure.raise(py))?;
    let request = (members.as_deref().unwrap_or(core::slice::from_ref(row)), true);
    let (mut writer, mut rows) = (Writer::new(py), Vec::new());
    with_arenas(|arenas| answer::<Q>(data, request, arenas, &mut writer, &mut rows))
        .map_err(|failure| failure.raise(py))?;
    shaped(py, rows, is_many)
}

/// One request's dicts, as `infer` gives them.
#[inline]
fn shaped<'py>(
    py: Python<'py>,
    mut rows: Vec<Bound<'py, PyAny>>,
    is_many: bool,
) -> PyResult<Bound<'py, PyAny>> {
    if is_many {
        return Ok(PyList::new(py, rows)?.into_any());
    }
    Ok(rows.pop().unwrap_or_else(|| py.None().into_bound(py)))
}

/// Gives the dicts of all the requests of an iterable.
pub fn infer_batch<'py, Q: Query>(
    data: &Q::Data,
    requests: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    let py = requests.py();
    let (mut requests, mut writer, mut rows) = (requests.try_iter()?, Writer::new(py), Vec::new());
    // With `group`, the last row may belong with the first.
    let len = if Q::GROUP.is_empty() { block_len::<Q>() } else { usize::MAX };
    for first in (0..).step_by(len) {
        let block = requests.by_ref().take(len).collect::<PyResult<Vec<_>>>()?;
        with_arenas(|arenas| answer::<Q>(data, (&block, false), arenas, &mut writer, &mut rows))
            .map_err(|failure| failure.map(|error| error.moved(|at| first + at)).raise(py))?;
        if block.len() < len {
            break;
        }
        py.check_signals()?;
    }
    Ok(PyList::new(py, rows)?.into_any())
}

/// The rows of one request, which must not be taken for a row itself.
fn members<'py>(request: &Bound<'py, PyAny>) -> Outcome<Vec<Bound<'py, PyAny>>> {
    let is_row = request.cast::<PyMapping>().is_ok() || request.is_instance_of::<PyString>();
    match request.try_iter() {
        Ok(rows) if !is_row => Ok(rows.collect::<PyResult<_>>()?),
        _ => {
            let found = request.get_type().name()?;
            let cause = format!("with `group`, a request is a list of its rows, and not a {found}");
            Err(Error::new(ErrorKind::WrongType, cause).into())
        }
    }
}

/// Appends to `rows` the dicts of some requests, or with `is_one` of the rows of one.
fn answer<'py, Q: Query>(
    data: &Q::Data,
    (objects, is_one): (&[Bound<'py, PyAny>], bool),
    arenas: &mut Arenas,
    writer: &mut Writer<'py>,
    rows: &mut Vec<Bound<'py, PyAny>>,
) -> Outcome<()>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    arenas.requests.reset();
    let mut reader = Reader::new(&arenas.requests);
    let requests = arenas.requests.filled(objects.len(), Q::In::default())?;
    for (at, (request, object)) in requests.iter_mut().zip(objects).enumerate() {
        let read = reader.record(object, Q::INPUTS, request);
        read.map_err(|failure| failure.map(|error| error.at(at)))?;
    }
    let mut block = |requests: &[Q::In<'_>]| {
        let (requests, arena) = (Q::shorten(requests), &mut arenas.query);
        let answers =
            if is_one { Q::run_one(data, requests, arena) } else { Q::run(data, requests, arena) };
        let answers = answers.map_err(Error::from)?;
        rows.reserve(answers.len());
        for (at, row) in answers.iter().enumerate() {
            let blame = |error: Error| error.at(origin::<Q>(data, requests, at));
            rows.push(
                writer.record(row, Q::OUTPUTS).map_err(|failure| failure.map(blame))?.into_any(),
            );
        }
        Ok(())
    };
    if is_one {
        return block(requests);
    }
    let moved = |failure: Failure, to: &dyn Fn(_) -> _| failure.map(|error| error.moved(to));
    in_blocks::<Q, _>(requests, &arenas.requests, moved, block)
}
