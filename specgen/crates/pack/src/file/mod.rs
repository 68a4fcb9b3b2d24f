//! Writes packs, and reads them for a person. The runtime's `pack` says what their fields are.

mod cells;
mod form;
mod gather;
mod order;
mod place;
pub mod read;
mod sink;
mod table;

use std::io::Write;

pub use form::{Form, Spot};
pub use gather::Gatherer;
use serde::{Deserialize, Serialize};
use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;
use specgen_ir::{Home, Program, Table};
use specgen_runtime::__v1::INTERFACE;
use specgen_runtime::__v1::pack::{MAGIC, VERSION};

use self::sink::Sink;
use crate::models::Laid;

/// What ties a pack to its code. Both hold it, and opening compares them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contract {
    /// The name of each thing, and what it is.
    pub terms: Vec<(String, String)>,
    /// A digest of the program.
    pub program: String,
}

/// Where the rows of a program's [`Home::Bound`] tables come from.
pub trait Supply {
    /// Hands over all the rows of a table, in order.
    fn fill(&self, table: &Table, gatherer: &mut Gatherer) -> Result<()>;

    /// The error for two rows with one key, in a table whose keys must be unique.
    fn repeat(&self, table: &Table) -> Error;
}

/// The values that the tables hold themselves.
pub struct Held;

impl Supply for Held {
    fn fill(&self, table: &Table, gatherer: &mut Gatherer) -> Result<()> {
        let columns: Vec<&[Value]> = table.series().map(|series| &*series.values).collect();
        gatherer.add(&columns, table.rows)
    }

    fn repeat(&self, table: &Table) -> Error {
        Error::internal(format!("the table `{}` repeats a key", table.name))
    }
}

/// What a table or a model says of itself, before its data. The runtime passes over it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Description {
    Table(table::Description),
    Model { name: String, summary: String },
}

/// Writes the pack of a program that was compiled for one. An error of `out` is one of I/O.
pub fn write(
    program: &Program,
    (contract, fingerprint): (&Contract, &str),
    supply: &dyn Supply,
    out: &mut dyn Write,
) -> Result<()> {
    let mut sink = Sink::new(out);
    sink.raw(MAGIC);
    sink.number(VERSION);
    for text in [fingerprint, INTERFACE, &contract.program] {
        sink.bytes(text.as_bytes());
    }
    sink.number(contract.terms.len() as u64);
    for text in contract.terms.iter().flat_map(|(name, term)| [name, term]) {
        sink.bytes(text.as_bytes());
    }
    for table in program.tables.iter().filter(|table| table.home != Home::Code) {
        let supply = if table.home == Home::Pack { &Held } else { supply };
        table::write(table, supply, &mut sink)?;
    }
    for model in &program.models {
        let Laid { bytes, size, summary, .. } = Laid::new(&model.kind);
        sink.describe(&Description::Model { name: model.name.clone(), summary });
        sink.number(size as u64);
        sink.aligned(&bytes);
    }
    sink.finish().map_err(Error::io)
}
