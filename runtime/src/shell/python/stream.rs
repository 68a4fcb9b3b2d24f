//! The functions of a module whose query has `stream`.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::failure::{Failure, add_stream_errors};
use super::import::{Batches, import};
use super::state::State;
use super::{Arenas, Outcome, Reader, Record, Table, Writer, pack, with_arenas};
use crate::__shell::data::Open;
use crate::__shell::state::Keep;
use crate::__v1::arrow::{self, Events};
use crate::__v1::host::error::Error;
use crate::__v1::host::{Column, Split, Stream};

type Object<'py> = Bound<'py, PyAny>;

/// Defines the module, as [`module!`](super::module) does for another query.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_python_stream {
    ($query:ty: $name:tt $shape:literal) => {
        use $crate::__shell::python::{self, pyo3::prelude::*};

        /// Reads a pack from a path or from bytes, and gives the query's functions with its data.
        #[pyfunction(crate = "specgen_runtime::__shell::python::pyo3")]
        fn load(pack: &Bound<'_, PyAny>) -> PyResult<python::stream::Pack> {
            python::stream::load::<$query>(pack, $shape == "many")
        }

        /// A query over a stream that specgen compiled. `load` gives it its data.
        #[pymodule(crate = "specgen_runtime::__shell::python::pyo3", name = $name)]
        fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
            python::stream::describe::<$query>(module, $shape)?;
            python::describe_pack::<python::stream::Pack>(module)?;
            module.add_function(wrap_pyfunction!(load, module)?)
        }
    };
    ($query:ty: $name:tt $shape:literal $fingerprint:expr) => {
        use $crate::__shell::python::{self, pyo3::prelude::*};

        /// A query over a stream that specgen compiled.
        #[pymodule(crate = "specgen_runtime::__shell::python::pyo3", name = $name)]
        fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
            python::stream::describe::<$query>(module, $shape)?;
            python::stream::embed::<$query>(module, $shape == "many", $fingerprint)
        }
    };
}

pub use __specgen_python_stream as module;

/// A Python class cannot be generic, so this hides the query's type.
trait Answers: Send + Sync {
    fn inputs(&self) -> &'static [Column];

    /// Appends an event's dicts to `rows`. With `recorded`, it records the event and counts it.
    fn event<'py>(
        &self,
        event: (&Object<'py>, &State),
        recorded: Option<&mut usize>,
        writer: &mut Writer<'py>,
        rows: &mut Vec<Object<'py>>,
    ) -> Outcome<()>;

    /// It needs no interpreter.
    fn table(&self, batches: Batches, state: &State) -> Result<Table, Error>;
}

struct Loaded<Q: Stream>(Q::Data);

impl<Q: Stream<State: Keep>> Answers for Loaded<Q>
where
    for<'a> Q::In<'a>: Record<'a> + arrow::Record<'a>,
    for<'a> Q::Out<'a>: Record<'a> + arrow::Record<'a>,
{
    fn inputs(&self) -> &'static [Column] {
        Q::INPUTS
    }

    fn event<'py>(
        &self,
        (object, state): (&Object<'py>, &State),
        recorded: Option<&mut usize>,
        writer: &mut Writer<'py>,
        rows: &mut Vec<Object<'py>>,
    ) -> Outcome<()> {
        with_arenas(|Arenas { requests, query }| {
            requests.reset();
            let mut event = Q::In::default();
            Reader::new(requests).record(object, Q::INPUTS, &mut event)?;
            let (data, event, mut state) = (&self.0, Q::shorten(&event), state.lock(object.py()));
            let answer = match recorded {
                Some(count) => Q::run_one(data, state.get(), event, query).inspect(|_| *count += 1),
                None => Q::peek_one(data, state.get::<Q::State>(), event, query),
            };
            drop(state);
            for row in answer.map_err(Error::from)?.iter() {
                rows.push(writer.record(row, Q::OUTPUTS)?.into_any());
            }
            Ok(())
        })
    }

    fn table(&self, batches: Batches, state: &State) -> Result<Table, Error> {
        let Batches { first, rest, is_pandas } = batches;
        let mut events = Events::new::<Q>(first.num_rows(), is_pandas.then_some(Split::Months));
        let outcome =
            [Ok(first)].into_iter().chain(rest.into_iter().flatten()).try_for_each(|batch| {
                // Python code may make the batch, so the lock comes after.
                let (batch, mut state) = (batch?, state.lock_detached());
                with_arenas(|it| {
                    events.extend::<Q>(
                        &self.0,
                        state.get(),
                        &batch,
                        &mut it.requests,
                        &mut it.query,
                    )
                })
            });
        events.finish::<Q>(outcome).map(Table)
    }
}

/// The query with the data of one pack, which is all in memory. Threads can share it.
#[pyclass(frozen, weakref)]
pub struct Pack {
    answers: Box<dyn Answers>,
    is_many: bool,
    /// A SHA-256 of the query, its input columns, and the data and models in the pack.
    #[pyo3(get, name = "FINGERPRINT")]
    fingerprint: String,
}

impl Pack {
    fn one<'py>(&self, row: &Object<'py>, state: &State, records: bool) -> PyResult<Object<'py>> {
        let (py, mut recorded, mut rows) = (row.py(), 0, Vec::new());
        let count = records.then_some(&mut recorded);
        let outcome = self.answers.event((row, state), count, &mut Writer::new(py), &mut rows);
        outcome.map_err(|failure| stopped(py, failure, 0, recorded, Vec::new()))?;
        super::shaped(py, rows, self.is_many)
    }
}

/// The exception of a call that stopped at the event `at`, with the answers before that.
#[cold]
fn stopped(
    py: Python<'_>,
    failure: Failure,
    at: usize,
    recorded: usize,
    answers: Vec<Object<'_>>,
) -> PyErr {
    let error = failure.map(|error| error.at(at).after(recorded, None)).raise(py);
    // The caller's own exception gets them too, unless it takes no attributes.
    let _ = error.value(py).setattr("recorded", recorded);
    let _ = error.value(py).setattr("answers", answers);
    error
}

#[pymethods]
impl Pack {
    /// Answers one event, a dict or an object with attributes, and then records it in `state`.
    fn infer<'py>(&self, row: &Object<'py>, state: &State) -> PyResult<Object<'py>> {
        self.one(row, state, true)
    }

    /// Gives what `infer` would, and records nothing.
    fn peek<'py>(&self, row: &Object<'py>, state: &State) -> PyResult<Object<'py>> {
        self.one(row, state, false)
    }

    /// Answers and records each event in turn, and gives all their rows as a list of dicts.
    fn infer_batch<'py>(&self, rows: &Object<'py>, state: &State) -> PyResult<Object<'py>> {
        let py = rows.py();
        let (mut writer, mut recorded, mut answers) = (Writer::new(py), 0, Vec::new());
        for (at, event) in rows.try_iter()?.enumerate() {
            let known = answers.len();
            let outcome = event.map_err(Failure::from).and_then(|event| {
                py.check_signals()?;
                self.answers.event((&event, state), Some(&mut recorded), &mut writer, &mut answers)
            });
            if let Err(failure) = outcome {
                answers.truncate(known);
                return Err(stopped(py, failure, at, recorded, answers));
            }
        }
        Ok(PyList::new(py, answers)?.into_any())
    }

    /// The same for the events of an Arrow table, batch or stream, or of a frame, in its order.
    fn infer_arrow(&self, table: &Object<'_>, state: &State) -> PyResult<Table> {
        let py = table.py();
        let batches = import(table, self.answers.inputs())
            .map_err(|it| it.map(|it| it.after(0, None)).raise(py))?;
        py.detach(|| self.answers.table(batches, state)).map_err(|cause| {
            let answers = cause.answers().cloned().map(Table);
            let error = Failure::from(cause).raise(py);
            error.value(py).setattr("answers", answers).err().unwrap_or(error)
        })
    }

    fn __repr__(&self) -> String {
        format!("<pack {}>", self.fingerprint)
    }
}

/// Opens a pack from its bytes or its path.
pub fn load<Q: Stream<Data: Open, State: Keep>>(pack: &Object<'_>, is_many: bool) -> PyResult<Pack>
where
    for<'a> Q::In<'a>: Record<'a> + arrow::Record<'a>,
    for<'a> Q::Out<'a>: Record<'a> + arrow::Record<'a>,
{
    let data: Q::Data = pack::open(pack)?;
    let fingerprint = data.fingerprint().to_owned();
    Ok(Pack { answers: Box::new(Loaded::<Q>(data)), is_many, fingerprint })
}

/// Gives a module whose data is embedded what a pack would have.
pub fn embed<Q: Stream<Data = (), State: Keep>>(
    module: &Bound<'_, PyModule>,
    is_many: bool,
    fingerprint: &str,
) -> PyResult<()>
where
    for<'a> Q::In<'a>: Record<'a> + arrow::Record<'a>,
    for<'a> Q::Out<'a>: Record<'a> + arrow::Record<'a>,
{
    let (answers, fingerprint) = (Box::new(Loaded::<Q>(())), fingerprint.to_owned());
    let pack = Bound::new(module.py(), Pack { answers, is_many, fingerprint })?;
    ["infer", "peek", "infer_batch", "infer_arrow", "FINGERPRINT"]
        .into_iter()
        .try_for_each(|name| module.add(name, pack.getattr(name)?))
}

/// Adds what the module has beside the functions that run its query.
pub fn describe<Q: Stream<State: Keep>>(module: &Bound<'_, PyModule>, shape: &str) -> PyResult<()> {
    super::describe_rows(module, [Q::INPUTS, Q::OUTPUTS], &[], shape)?;
    module.add("ORDER", PyTuple::new(module.py(), Q::ORDER)?)?;
    module.add("PARTITION", PyTuple::new(module.py(), Q::PARTITION)?)?;
    add_stream_errors(module)?;
    State::add::<Q::State>(module)
}
