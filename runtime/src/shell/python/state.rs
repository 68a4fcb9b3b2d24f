//! The class `State`.

use core::any::Any;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyType};

use super::failure::{Failure, state_error};
use crate::__shell::state::{Keep, from_bytes};
use crate::__v1::host::error::{Error, ErrorKind};

type Kept = Box<dyn Keep>;

/// A Python class cannot be generic, and a module has one query.
static MAKERS: OnceLock<Makers> = OnceLock::new();

struct Makers {
    new: fn(Option<usize>) -> Kept,
    load: fn(&[u8]) -> Result<Kept, String>,
}

fn makers() -> &'static Makers {
    MAKERS.get().expect("the module set them")
}

/// The earlier events that the query's windows can still reach. Threads can share it.
///
/// An event that it cannot hold within `limit` bytes, 1 GiB unless given, raises `StateFull`.
#[pyclass(frozen, weakref)]
pub struct State(Mutex<Kept>);

impl State {
    /// Adds the class to a module whose query has the state `S`.
    pub(super) fn add<S: Keep>(module: &Bound<'_, PyModule>) -> PyResult<()> {
        MAKERS.get_or_init(|| Makers {
            new: |limit| Box::new(S::new(limit)),
            load: |saved| Ok(Box::new(from_bytes::<S>(saved)?)),
        });
        // Pickle finds it by this.
        module.py().get_type::<Self>().setattr("__module__", module.name()?)?;
        module.add_class::<Self>()
    }

    /// No Python code may run meanwhile, since it could ask for this state too.
    pub(super) fn lock(&self, py: Python<'_>) -> Locked<'_> {
        Locked(self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }

    /// The same for a thread that has let go of the interpreter.
    pub(super) fn lock_detached(&self) -> Locked<'_> {
        Locked(self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub(super) struct Locked<'s>(MutexGuard<'s, Kept>);

impl Locked<'_> {
    pub(super) fn get<S: Keep>(&mut self) -> &mut S {
        (&mut **self.0 as &mut dyn Any).downcast_mut().expect("a module has one query")
    }
}

#[pymethods]
impl State {
    #[new]
    #[pyo3(signature = (limit = None))]
    fn new(limit: Option<usize>) -> Self {
        Self(Mutex::new((makers().new)(limit)))
    }

    /// Reads what `save` gave. It raises `StateError` if that is damaged, or is for other windows.
    #[classmethod]
    fn load(class: &Bound<'_, PyType>, saved: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = class.py();
        let Ok(saved) = saved.cast::<PyBytes>().map(|saved| saved.as_bytes()) else {
            let cause = format!("expected a saved state's bytes, not {}", saved.get_type().name()?);
            return Err(Failure::from(Error::new(ErrorKind::WrongType, cause)).raise(py));
        };
        let loaded = py.detach(|| (makers().load)(saved));
        Ok(Self(Mutex::new(loaded.map_err(|cause| state_error(py, cause))?)))
    }

    /// Its bytes, with a version and checksums. Every host of the same query reads them.
    fn save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut saved = Vec::new();
        py.detach(|| self.lock_detached().0.save(&mut saved))?;
        Ok(PyBytes::new(py, &saved))
    }

    /// How many events it has recorded.
    #[getter]
    fn events(&self, py: Python<'_>) -> u64 {
        self.lock(py).0.events()
    }

    /// The bytes that count towards its limit.
    #[getter]
    fn bytes(&self, py: Python<'_>) -> usize {
        self.lock(py).0.bytes()
    }

    /// The most bytes that it may hold. To change that drops nothing.
    #[getter]
    fn limit(&self, py: Python<'_>) -> usize {
        self.lock(py).0.limit()
    }

    #[setter]
    fn set_limit(&self, py: Python<'_>, bytes: usize) {
        self.lock(py).0.set_limit(bytes);
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("load")?, (self.save(py)?,)))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!("<state of {} events>", self.events(py))
    }
}
