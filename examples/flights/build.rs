//! Compiles the query, with its static tables, to `features.rs`.

use std::error::Error;
use std::fs;

const WORKLOAD: &str = "../../tests/data/workloads/flights";

fn main() -> Result<(), Box<dyn Error>> {
    let input = format!("{WORKLOAD}/input.txt");
    println!("cargo::rerun-if-changed={input}");
    specgen::Query::file(format!("{WORKLOAD}/query.sql"))
        .input(fs::read_to_string(input)?)
        .statics(format!("{WORKLOAD}/statics"))
        .write_to_out_dir("features")?;
    Ok(())
}
