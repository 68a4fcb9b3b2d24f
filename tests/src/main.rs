//! The harness's commands.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use specgen::Result;
use specgen_sql::functions;
use specgen_tests::run::{Backend, Session, storage};
use specgen_tests::{cases, conformance, generate, hostile, mutate, packs, streams, table};

/// Holds specgen to DuckDB's answers
#[derive(Parser)]
enum Command {
    /// Writes DuckDB's answers into case files
    Record {
        /// Files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Runs case files
    Cases {
        /// Files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        backend: Backend,
        /// Compiles each query for a pack
        #[arg(long)]
        pack: bool,
        /// Also lists the rows of the function table that they do not reach, or that overlap
        #[arg(long)]
        unreached: bool,
    },
    /// Prints docs/functions.md
    Functions,
    /// Runs conformance cases, and ranks the causes of refusal
    Conformance(conformance::Args),
    /// Compares generated queries with DuckDB, and prints each failure shrunk to a case
    Generate(generate::Args),
    /// Builds damaged queries and statics, under a cap on time and memory
    Mutate(mutate::Args),
    /// Times each function on large hostile requests, compiled and optimised, and prints the slowest
    Hostile(hostile::Args),
    /// Runs random forests on every kernel, and reads damaged model files
    Models(specgen_tests::models::Args),
    /// Opens, explains and asks damaged packs whose checksums were mended
    Packs(packs::Args),
    /// Compares generated queries over a stream with DuckDB, and loads damaged states
    Streams(streams::Args),
    /// Compares what is read from damaged JSON documents with DuckDB's answers
    Documents(specgen_tests::documents::Args),
}

/// Gives whether all is well.
fn run(command: &Command) -> Result<bool> {
    match command {
        Command::Documents(args) => specgen_tests::documents::main(args),
        Command::Record { paths } => {
            let mut session = Session::default();
            cases::files(paths)?.iter().try_for_each(|file| cases::record(&mut session, file))?;
            Ok(true)
        }
        Command::Cases { paths, backend, pack, unreached } => {
            let all = cases::load_all(paths)?;
            let failures = cases::failures(&all, *backend, storage(*pack))?;
            failures.iter().for_each(|failure| println!("{failure}"));
            if *unreached {
                table::unreached(&functions::take_reached())
                    .iter()
                    .for_each(|row| println!("unreached: {row}"));
                table::overlaps(functions::rules())
                    .iter()
                    .for_each(|rows| println!("overlap: {rows}"));
            }
            println!("{} of {} cases failed", failures.len(), all.len());
            Ok(failures.is_empty())
        }
        Command::Functions => {
            print!("{}", table::manual()?);
            Ok(true)
        }
        Command::Models(args) => specgen_tests::models::main(args),
        Command::Packs(args) => packs::main(args),
        Command::Streams(args) => {
            let summary = streams::run(args)?;
            println!("{summary}");
            Ok(summary.failures.is_empty())
        }
        Command::Conformance(args) => conformance::main(args),
        Command::Hostile(args) => hostile::main(args),
        Command::Mutate(args) => mutate::main(args),
        Command::Generate(args) => {
            let summary = generate::run(args, |failure| println!("{failure}"))?;
            println!("{summary}");
            Ok(summary.failed == 0)
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    match specgen_duck::compile::on_big_stack(|| run(&command)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
