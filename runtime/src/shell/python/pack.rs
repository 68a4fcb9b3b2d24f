//! `load`, and the object that it gives.

use std::path::PathBuf;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCFunction};

use super::failure::{Failure, add_pack_error, pack_error};
use super::{Record, Table};
use crate::__shell::data::Open;
use crate::__v1::arrow::Tabular;
use crate::__v1::host::Query;
use crate::__v1::host::error::{Error, ErrorKind};

type Object<'py> = Bound<'py, PyAny>;

/// A Python class cannot be generic, so this hides the query's type.
trait Answers: Send + Sync {
    fn infer<'py>(&self, row: &Object<'py>) -> PyResult<Object<'py>>;
    fn infer_batch<'py>(&self, rows: &Object<'py>) -> PyResult<Object<'py>>;
    fn infer_arrow(&self, table: &Object<'_>) -> PyResult<Table>;
    fn fingerprint(&self) -> &str;
}

struct Loaded<Q: Query> {
    data: Q::Data,
    is_many: bool,
}

impl<Q: Tabular<Data: Open>> Answers for Loaded<Q>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    fn infer<'py>(&self, row: &Object<'py>) -> PyResult<Object<'py>> {
        super::infer::<Q>(&self.data, row, self.is_many)
    }

    fn infer_batch<'py>(&self, rows: &Object<'py>) -> PyResult<Object<'py>> {
        super::infer_batch::<Q>(&self.data, rows)
    }

    fn infer_arrow(&self, table: &Object<'_>) -> PyResult<Table> {
        super::infer_arrow::<Q>(&self.data, table)
    }

    fn fingerprint(&self) -> &str {
        self.data.fingerprint()
    }
}

/// The query with the data of one pack, which is all in memory. Threads can share it.
#[pyclass(frozen, weakref)]
pub struct Pack(Box<dyn Answers>);

#[pymethods]
impl Pack {
    /// Answers one request: a dict or an object with attributes, or with `group` a list of them.
    fn infer<'py>(&self, row: &Object<'py>) -> PyResult<Object<'py>> {
        self.0.infer(row)
    }

    /// Gives the rows of all the requests, in order, as a list of dicts.
    fn infer_batch<'py>(&self, rows: &Object<'py>) -> PyResult<Object<'py>> {
        self.0.infer_batch(rows)
    }

    /// Gives the rows of all the requests of an Arrow table, batch or stream, or of a frame.
    fn infer_arrow(&self, table: &Object<'_>) -> PyResult<Table> {
        self.0.infer_arrow(table)
    }

    /// A SHA-256 of the query, its input columns, and the data and models in the pack.
    #[getter(FINGERPRINT)]
    fn fingerprint(&self) -> &str {
        self.0.fingerprint()
    }

    fn __repr__(&self) -> String {
        format!("<pack {}>", self.0.fingerprint())
    }
}

/// Opens a pack from its bytes or its path.
pub fn load<Q: Tabular<Data: Open>>(pack: &Object<'_>, is_many: bool) -> PyResult<Pack>
where
    for<'a> Q::In<'a>: Record<'a>,
    for<'a> Q::Out<'a>: Record<'a>,
{
    Ok(Pack(Box::new(Loaded::<Q> { data: open(pack)?, is_many })))
}

/// Other threads run meanwhile.
pub(super) fn open<D: Open + Send>(pack: &Object<'_>) -> PyResult<D> {
    let py = pack.py();
    let opened = if let Ok(bytes) = pack.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
        py.detach(|| D::from_bytes(bytes))
    } else if let Ok(path) = pack.extract::<PathBuf>() {
        py.detach(|| D::open(&path))
    } else {
        let cause = format!("expected a pack's path or its bytes, not {}", pack.get_type().name()?);
        return Err(Failure::from(Error::new(ErrorKind::WrongType, cause)).raise(py));
    };
    opened.map_err(|cause| pack_error(py, cause))
}

/// Adds the class of its packs to a module that has been described, and gives it what the module has.
pub fn describe_pack<P: pyo3::PyClass>(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_pack_error(module)?;
    let class = module.py().get_type::<P>();
    class.setattr("__module__", module.name()?)?;
    let names = module.index()?.extract::<Vec<String>>()?;
    // These are only of use in annotations.
    for name in names.iter().filter(|name| !["RowIn", "RowOut", "Table"].contains(&name.as_str())) {
        class.setattr(name, module.getattr(name)?)?;
    }
    module.add_class::<P>()?;
    module.setattr("__getattr__", wrap_pyfunction!(absent, module)?)
}

/// Tells code that was written for embedded data what to do.
#[pyfunction(pass_module)]
fn absent<'py>(module: &Bound<'py, PyModule>, name: &str) -> PyResult<Bound<'py, PyCFunction>> {
    let is_peek = name == "peek" && module.dict().contains("State")?;
    let (py, module) = (module.py(), module.name()?);
    let advice = format!("the data of `{module}` is in a pack: use `{module}.load(PATH).{name}`");
    match name {
        // These fail when they are called, since `from … import` would hide the message.
        _ if is_peek || matches!(name, "infer" | "infer_batch" | "infer_arrow") => {
            PyCFunction::new_closure(py, None, None, move |arguments, _| {
                PyResult::<()>::Err(pack_error(arguments.py(), &advice))
            })
        }
        "FINGERPRINT" => Err(PyAttributeError::new_err(advice)),
        _ => Err(PyAttributeError::new_err(format!("module '{module}' has no attribute '{name}'"))),
    }
}
