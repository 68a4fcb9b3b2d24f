//! Seeded trials of the models' readers and kernels.

pub mod forests;
pub mod kernels;
pub mod loaded;
pub mod mutate;

use std::ops::Range;

use specgen::{Error, Result};

/// The options of the command.
#[derive(clap::Args)]
pub struct Args {
    /// How many random forests to run on every kernel
    #[arg(long, default_value_t = 500)]
    forests: u64,
    /// How many damaged model files to read
    #[arg(long, default_value_t = 10_000)]
    mutations: u64,
    /// How many laid-out models to open, each intact and then damaged in many ways
    #[arg(long, default_value_t = 250)]
    layouts: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Runs `trial` for each seed, and stops at the first that fails or panics.
fn each_seed<T>(seeds: Range<u64>, trial: impl Fn(u64) -> Result<T>) -> Result<Vec<T>> {
    let named = |seed, error| Error::internal(format!("seed {seed}: {error}"));
    seeds
        .map(|seed| crate::run::caught(|| trial(seed)).map_err(|error| named(seed, error)))
        .collect()
}

/// Runs each kind of trial, and prints what they covered.
pub fn main(&Args { forests, mutations, layouts, seed }: &Args) -> Result<bool> {
    forests::run(seed..seed + forests)?;
    let levels = specgen_runtime::__v1::model::Level::available().map(|level| level.name());
    println!("{forests} forests agree on {}", levels.collect::<Vec<_>>().join(", "));
    let scored = mutate::run(seed..seed + mutations)?;
    println!("of {mutations} damaged files, {scored} were scored and the rest refused");
    let outcomes = loaded::run(seed..seed + layouts)?;
    let scored = outcomes.iter().filter(|fault| fault.is_none()).count();
    println!("of {} damaged layouts, {scored} were scored and the rest refused", outcomes.len());
    Ok(true)
}
