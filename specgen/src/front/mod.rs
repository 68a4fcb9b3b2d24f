//! From the user's text and options to a plan that DuckDB has bound.

mod ddl;
mod fingerprint;
pub mod limits;
mod request;
pub(crate) mod script;
mod tokens;

use std::path::PathBuf;

use serde_json::Value as Json;

pub use self::ddl::columns;
use crate::db::Db;
use crate::error::{Error, Result, Span};
use crate::model::Models;
use crate::options::Options;
use crate::statics::{Data, Sources};
use crate::types::Column;

/// A query whose static parts have been run, and whose rest is bound.
pub struct Prepared {
    /// The user's query, which spans point into.
    pub text: String,
    pub inputs: Vec<Column>,
    /// The names of the inputs that were inferred.
    pub inferred: Vec<String>,
    /// The request table's name in the database. It is empty, and has the inputs as its columns.
    pub this: String,
    /// The table that keeps the rows of the static that `this` named, if there was one.
    pub rows: Option<String>,
    /// What DuckDB runs to give the reference answer for the rows of `this`.
    pub reference: String,
    /// The root operator of the bound plan of what staging left.
    pub plan: Json,
    /// The result's column names, as DuckDB gives them for the user's own query.
    pub names: Vec<String>,
    /// The parts that were run at build time.
    pub frozen: Vec<Frozen>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    pub fingerprint: String,
    pub models: Models,
}

/// A part of the query that was replaced by its table.
pub struct Frozen {
    /// The table's name in the database.
    pub table: String,
    /// What to call it in docs and in emitted names, such as a CTE's name.
    pub label: String,
    pub span: Option<Span>,
    pub rows: usize,
    /// Whether it came from the training rows.
    pub is_fitted: bool,
}

impl Prepared {
    /// Where a `query_location` of the plan, with its length, is in the user's text.
    pub fn locate(&self, position: usize, length: usize) -> Option<Span> {
        self.text.get(position..position + length).map(|_| position..position + length)
    }
}

/// Loads the statics into `db`, creates the request table, and binds the query.
pub fn prepare(db: &Db, text: &str, options: &Options) -> Result<Prepared> {
    bind(db, text, options).map_err(|error| error.in_source(text, None))
}

fn bind(db: &Db, text: &str, options: &Options) -> Result<Prepared> {
    limits::check_query(text)?;
    let this = options.this.as_deref().unwrap_or(request::THIS);
    let sources = Sources::find(options)?;
    let rows =
        options.rows.as_ref().map(|path| Data::find(&options.base.join(path))).transpose()?;
    let models = Models::load(options)?;
    models.register(db)?;
    models.check_calls(db, text)?;
    sources.load(db, rows.as_ref(), |_| true)?;
    let displaced = request::displace(db, this)?;
    let has_rows = displaced.is_some();
    let inputs = request::given(db, options, displaced, sources.fit.as_ref().or(rows.as_ref()))?
        .ok_or_else(|| {
            Error::refused("the request's columns are not known").help("give `input`")
        })?;
    request::create(db, this, &inputs, has_rows && options.input.is_none())?;
    if let Some(data) = &sources.fit {
        request::load_training(db, data, &inputs)?;
    }
    let plan = db.plan(text)?;
    Ok(Prepared {
        text: text.to_owned(),
        fingerprint: fingerprint::fingerprint(text, &inputs, &sources, models.files())?,
        inputs,
        inferred: Vec::new(),
        this: this.to_owned(),
        rows: has_rows.then(|| request::ROWS.to_owned()),
        reference: text.to_owned(),
        plan,
        names: db.describe(text)?.into_iter().map(|column| column.name).collect(),
        frozen: Vec::new(),
        read: [sources.paths(), models.paths()].concat(),
        models,
    })
}

/// A query for the request's rows, as the inputs: those of `--rows`, else those of the static that
/// `this` named. It is `None` if there are neither.
pub fn rows_sql(db: &Db, prepared: &Prepared, options: &Options) -> Result<Option<String>> {
    match (&options.rows, &prepared.rows) {
        (Some(path), _) => {
            crate::statics::rows_sql(db, &options.base.join(path), &prepared.inputs).map(Some)
        }
        (None, Some(table)) => request::select_rows(db, table, &prepared.inputs).map(Some),
        (None, None) => Ok(None),
    }
}
