//! A record batch in and out: `cargo run -p batches --features arrow`.

#![forbid(unsafe_code)]

#[cfg(test)]
mod tests;

use std::sync::Arc;

use specgen_runtime::Arena;
use specgen_runtime::arrow::arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use specgen_runtime::arrow::arrow_schema::ArrowError;

specgen_macros::specialize!(
    "SELECT species, latin_name, body_mass_g::SMALLINT / 1000 AS kg
     FROM __THIS__ JOIN names USING (species)",
    input = "species VARCHAR NOT NULL, body_mass_g DOUBLE",
    statics = "../service/data/names.csv",
    arrow = true,
);

fn main() -> Result<(), ArrowError> {
    let species: ArrayRef = Arc::new(StringArray::from(vec!["Adelie", "Emperor", "Gentoo"]));
    let masses: ArrayRef = Arc::new(Float64Array::from(vec![Some(3750.0), Some(30e3), None]));
    let requests = RecordBatch::try_from_iter([("body_mass_g", masses), ("species", species)])?;

    let features = run_arrow(&requests, &mut Arena::new())?;
    for (name, column) in COLUMNS.iter().zip(features.columns()) {
        println!("{name}: {column:?}");
    }
    Ok(())
}
