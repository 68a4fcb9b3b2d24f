//! The module's exceptions.

use core::fmt::Display;

use pyo3::exceptions::{PyException, PyKeyError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::__v1::Full;
use crate::__v1::host::error::{Error, ErrorKind};
use crate::TrapKind;

/// The class for each kind of error.
static CLASSES: PyOnceLock<[(ErrorKind, Py<PyAny>); 4]> = PyOnceLock::new();

/// Only a module that loads packs has it.
static PACK_ERROR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// Only a module with a stream has them: `LateEvent`, `StateFull` and `StateError`.
static STREAM_ERRORS: PyOnceLock<[Py<PyAny>; 3]> = PyOnceLock::new();

/// The result of moving a value to or from Python.
pub type Outcome<T> = Result<T, Failure>;

/// Why a call has no result.
pub enum Failure {
    Ours(Error),
    /// What the caller's own code raised, as a property may.
    Python(Box<PyErr>),
}

impl Failure {
    #[cold]
    pub(super) fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Ours(error) => Self::Ours(change(error)),
            other => other,
        }
    }

    #[cold]
    pub(super) fn raise(self, py: Python<'_>) -> PyErr {
        match self {
            Self::Ours(error) => {
                exception(py, &error).map_or_else(|cause| cause, PyErr::from_value)
            }
            Self::Python(error) => *error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl From<Full> for Failure {
    fn from(full: Full) -> Self {
        Self::Ours(full.into())
    }
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self::Python(Box::new(error))
    }
}

fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let mut classes = CLASSES.get(py).into_iter().flatten();
    let (_, class) = classes.find(|(kind, _)| *kind == error.kind()).expect("the module made them");
    let class = match (error.trap().map(|trap| trap.kind()), STREAM_ERRORS.get(py)) {
        (Some(TrapKind::LateEvent), Some([late, ..])) => late,
        (Some(TrapKind::StateFull), Some([_, full, _])) => full,
        _ => class,
    };
    let exception = class.bind(py).call1((error.to_string(),))?;
    exception.setattr("row", error.request())?;
    exception.setattr("column", error.column())?;
    if let Some(recorded) = error.recorded() {
        exception.setattr("recorded", recorded)?;
    }
    Ok(exception)
}

#[cold]
pub fn pack_error(py: Python<'_>, cause: impl Display) -> PyErr {
    plain(py, PACK_ERROR.get(py).expect("the module made it"), cause)
}

#[cold]
pub fn state_error(py: Python<'_>, cause: impl Display) -> PyErr {
    let [.., class] = STREAM_ERRORS.get(py).expect("the module made them");
    plain(py, class, cause)
}

fn plain(py: Python<'_>, class: &Py<PyAny>, cause: impl Display) -> PyErr {
    class.bind(py).call1((cause.to_string(),)).map_or_else(|cause| cause, PyErr::from_value)
}

fn class<'py>(
    module: &Bound<'py, PyModule>,
    name: &str,
    bases: &[&Bound<'py, PyAny>],
    doc: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let py = module.py();
    let body = PyDict::new(py);
    body.set_item("__module__", module.name()?)?;
    body.set_item("__doc__", doc)?;
    body.set_item("row", py.None())?;
    body.set_item("column", py.None())?;
    // `KeyError` would put the message in quotes.
    body.set_item("__str__", py.get_type::<PyException>().getattr("__str__")?)?;
    py.get_type::<PyType>().call1((name, PyTuple::new(py, bases)?, body))
}

/// The module must have its other exceptions.
pub fn add_pack_error(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let doc = "A pack cannot be read, is damaged or is for other code, or none was loaded.";
    let make = || class(module, "PackError", &[&module.getattr("Error")?], doc).map(Bound::unbind);
    module.add("PackError", PACK_ERROR.get_or_try_init(module.py(), make)?)
}

/// The module must have its other exceptions.
pub fn add_stream_errors(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let (py, names) = (module.py(), ["LateEvent", "StateFull", "StateError"]);
    let (error, trap) = (module.getattr("Error")?, module.getattr("Trap")?);
    error.setattr("recorded", 0)?;
    error.setattr("answers", py.None())?;
    let classes = STREAM_ERRORS.get_or_try_init(py, || {
        let make = |at: usize, bases: &[&_], doc| class(module, names[at], bases, doc);
        let value = py.get_type::<PyValueError>().into_any();
        PyResult::Ok(
            [
                make(0, &[&trap], "An event is further behind the stream than `lateness` allows.")?,
                make(1, &[&trap], "The state cannot hold an event within its limit.")?,
                make(2, &[&error, &value], "A saved state is damaged, or is for other windows.")?,
            ]
            .map(Bound::unbind),
        )
    })?;
    names.into_iter().zip(classes).try_for_each(|(name, class)| module.add(name, class))
}

pub fn add_exceptions<'py>(module: &Bound<'py, PyModule>) -> PyResult<()> {
    let py = module.py();
    let classes = CLASSES.get_or_try_init(py, || {
        let doc = "Why a call has no result. `row` and `column` say where, or are None.";
        let base = class(module, "Error", &[&py.get_type::<PyException>()], doc)?;
        let child = |kind, name, builtin: Bound<'py, PyType>, doc| {
            PyResult::Ok((kind, class(module, name, &[&base, &builtin], doc)?.unbind()))
        };
        let (key, ty) = (py.get_type::<PyKeyError>(), py.get_type::<PyTypeError>());
        let value = || py.get_type::<PyValueError>();
        PyResult::Ok([
            child(ErrorKind::Missing, "MissingColumn", key, "A request lacks a column.")?,
            child(ErrorKind::WrongType, "WrongType", ty, "A value has the wrong type.")?,
            child(ErrorKind::BadValue, "BadValue", value(), "A value does not fit its column.")?,
            child(ErrorKind::Trap, "Trap", value(), "A SQL run-time error, such as an overflow.")?,
        ])
    })?;
    for (_, class) in classes {
        let class = class.bind(py);
        module.add(class.getattr("__name__")?.extract::<String>()?, class)?;
        module.add("Error", class.getattr("__bases__")?.get_item(0)?)?;
    }
    Ok(())
}
