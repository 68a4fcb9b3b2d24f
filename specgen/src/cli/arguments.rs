//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::Query;
use crate::backend::Backend;
use crate::host::Target;

const EXIT_CODES: &str = "\
Exit codes:
  0  success
  1  a row trapped, or a check found a difference
  2  wrong usage
  3  the query, a static table or a model was refused
  4  anything else: I/O, the toolchain, a fault of specgen's";

/// Compiles a DuckDB query and its static tables to allocation-free Rust.
#[derive(Parser)]
#[command(name = "specgen", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the query's Rust source, or write it to a file
    Emit {
        #[command(flatten)]
        query: QueryArgs,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Write nothing; show how FILE differs, and exit with 1 if it does
        #[arg(long, requires = "out")]
        check: bool,
    },
    /// Write the tables, the frozen statistics and the models to a file, for code built with `--data pack`
    Pack {
        #[command(flatten)]
        query: QueryArgs,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Show what was frozen, and each table's layout and size; or what a pack holds
    Explain {
        #[command(flatten)]
        query: QueryArgs,
        /// With a pack in place of QUERY.sql, a later one: show what changed
        #[arg(value_name = "NEW.pack")]
        later: Option<PathBuf>,
        /// Also print the imperative IR
        #[arg(long)]
        ir: bool,
    },
    /// Write what --fit freezes to a file, which --fit then takes in place of the training rows
    Fit {
        #[command(flatten)]
        query: QueryArgs,
        /// The file to write, which ends in .fitted
        #[arg(short, long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Run the query over a file of rows
    Run {
        #[command(flatten)]
        query: QueryArgs,
        /// The file to write in place of printing CSV: .parquet, .csv, .tsv, .jsonl or .duckdb
        #[arg(short, long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// What runs the query
        #[arg(long, value_enum, default_value_t = Backend::Compiled)]
        backend: Backend,
    },
    /// Compare the three backends on the same rows, which are generated if none are given
    Check {
        #[command(flatten)]
        query: QueryArgs,
        /// The features or scores that training had for the rows, to compare the answers with
        #[arg(long, value_name = "FILE")]
        expect: Option<PathBuf>,
    },
    /// Time the compiled code beside the interpreter and DuckDB
    Bench {
        #[command(flatten)]
        query: QueryArgs,
        /// Time only this backend
        #[arg(long, value_enum)]
        backend: Option<Backend>,
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
    },
    #[cfg(feature = "package")]
    #[command(hide = true)]
    Describe {
        #[command(flatten)]
        query: QueryArgs,
        #[arg(long)]
        out: Option<PathBuf>,
        #[arg(long)]
        pandas: bool,
        #[arg(long)]
        prefer_pack: bool,
    },
    #[cfg(feature = "package")]
    #[command(hide = true)]
    Transform {
        #[command(flatten)]
        query: QueryArgs,
        #[arg(long)]
        pandas: bool,
    },
    /// Build the query for C, Python, DuckDB, SQLite or WebAssembly; with `--data pack`, `specgen pack` writes its data
    Build {
        #[command(flatten)]
        query: QueryArgs,
        /// What to build
        #[arg(long, value_enum)]
        target: Target,
        /// The folder to write to
        #[arg(short, long, value_name = "DIR")]
        out: PathBuf,
        /// The name of the library, the module or the function [default: that of QUERY.sql]
        #[arg(long)]
        name: Option<String>,
        /// The platform to build for, such as aarch64-unknown-linux-gnu [default: this one]
        #[arg(long, value_name = "TRIPLE")]
        rust_target: Option<String>,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Query options")]
pub struct QueryArgs {
    /// The file that holds the query
    #[arg(value_name = "QUERY.sql", help_heading = None)]
    pub file: PathBuf,
    /// Static tables: a data file, NAME=PATH, a folder, a .duckdb file or a .sql script [repeatable]
    #[arg(long, value_name = "PATH")]
    statics: Vec<PathBuf>,
    /// Models for predict(): a file, NAME=PATH or a folder [repeatable]
    #[arg(long, value_name = "PATH")]
    models: Vec<PathBuf>,
    /// The request's columns, such as "age INTEGER, seg VARCHAR NOT NULL"
    #[arg(long, value_name = "COLUMNS")]
    input: Option<String>,
    /// Another name for __THIS__; a static table of that name supplies the columns and the rows
    #[arg(long, value_name = "TABLE")]
    this: Option<String>,
    /// Training rows, from which aggregates over the request table are frozen, or a .fitted file
    #[arg(long, value_name = "FILE")]
    fit: Option<PathBuf>,
    /// The input columns in which no two requests have the same values, such as order_id
    #[arg(long, value_name = "COLUMNS")]
    key: Option<String>,
    /// The input columns whose values the rows of one request share, such as search_id
    #[arg(long, value_name = "COLUMNS")]
    group: Option<String>,
    /// The input that is an event's time; windows ordered by it look at earlier events
    #[arg(long, value_name = "COLUMN")]
    stream: Option<String>,
    /// How far behind the stream an event may be [default: 1 hour for a timestamp, or else 0]
    #[arg(long, value_name = "LENGTH")]
    lateness: Option<String>,
    /// The requests; they also supply the columns if nothing else does
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// The output's columns, which pins their types (for the output file, see -o)
    #[arg(long, value_name = "COLUMNS")]
    output: Option<String>,
    /// The time zone that training ran in, such as America/New_York [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// How many rows a request gives, which selects the signature of run_one
    #[arg(long, value_parser = ["map", "filter", "many"])]
    shape: Option<String>,
    /// More derives for the owned rows, such as serde::Serialize [repeatable]
    #[arg(long, value_name = "PATH")]
    derive: Vec<String>,
    /// Fail unless FINGERPRINT is this
    #[arg(long, value_name = "SHA256")]
    fingerprint: Option<String>,
    /// How static tables are laid out
    #[arg(long, value_parser = ["auto", "phf"], default_value = "auto")]
    layout: String,
    /// Where the tables, the frozen statistics and the models are kept
    #[arg(long, value_parser = ["embedded", "pack"], default_value = "embedded")]
    data: String,
    /// Also generate run_arrow
    #[arg(long)]
    arrow: bool,
}

impl QueryArgs {
    /// For a command that exposes the generated signatures.
    pub fn query(self) -> Query {
        let mut query =
            Query::file(self.file).layout(self.layout).data(self.data).arrow(self.arrow);
        query = self.statics.into_iter().fold(query, Query::statics);
        query = self.models.into_iter().fold(query, Query::models);
        query = self.input.into_iter().fold(query, Query::input);
        query = self.this.into_iter().fold(query, Query::this);
        query = self.fit.into_iter().fold(query, Query::fit);
        query = self.key.into_iter().fold(query, Query::key);
        query = self.group.into_iter().fold(query, Query::group);
        query = self.stream.into_iter().fold(query, Query::stream);
        query = self.lateness.into_iter().fold(query, Query::lateness);
        query = self.output.into_iter().fold(query, Query::output);
        query = self.time_zone.into_iter().fold(query, Query::time_zone);
        query = self.shape.into_iter().fold(query, Query::shape);
        query = self.derive.into_iter().fold(query, Query::derive);
        query = self.fingerprint.into_iter().fold(query, Query::fingerprint);
        query.options.skips_large = true;
        query.options.rows = self.rows;
        query.options.base = PathBuf::new();
        query
    }

    /// For the others: unless a shape is given, it becomes whatever the data needs.
    pub fn widened(self) -> Query {
        let mut query = self.query();
        query.options.widen = query.options.shape.is_none();
        query.options.skips_large = false;
        query
    }
}
