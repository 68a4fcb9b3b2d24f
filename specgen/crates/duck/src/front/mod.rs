//! From the user's text and options to a plan that DuckDB has bound.

mod advice;
mod catalog;
mod clock;
mod context;
mod ddl;
mod fingerprint;
mod fit;
pub mod fitted;
mod freeze;
mod gather;
mod identity;
mod infer;
pub mod limits;
mod numbered;
mod own;
mod pivots;
mod printed;
mod refuse;
mod repeatable;
mod request;
mod residual;
mod rows;
mod scanner;
mod scope;
mod script;
mod series;
mod source;
mod stage;
mod tokens;
mod tree;
mod undeclared;
mod uses;
mod volatile;
mod zone;

use std::path::PathBuf;
use std::sync::Arc;

use specgen_ir::Zone;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::options::{Options, Storage};
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;
use specgen_sql::plan::{Clock, Setting};

pub use self::ddl::columns;
use self::fingerprint::Hashed;
use self::fitted::{Fitted, Fitting};
pub use self::gather::{Arrangement, gather};
pub use self::identity::listed;
pub use self::numbered::numbered;
use self::printed::Origins;
use self::request::Request;
use self::residual::Residual;
pub use self::rows::{rows_sql, rows_sql_where_read};
use self::source::QueryText;
use self::undeclared::Undeclared;
pub use self::zone::{machine_zone, zone_in_doubt};
use crate::db::Db;
use crate::decode::BoundPlan;
use crate::models::Models;
use crate::statics::note::{self, Splits};
use crate::statics::{Data, Sources};

/// A query whose static parts have been run, and whose rest is bound.
pub struct Prepared {
    /// The user's query, which spans point into.
    pub text: String,
    pub inputs: Vec<Column>,
    /// The positions of the inputs that `key` names, in ascending order. Empty if it is not given.
    pub key: Vec<usize>,
    /// The same for `group`.
    pub group: Vec<usize>,
    pub stream: Option<Clock>,
    /// The names of the inputs that were inferred.
    pub inferred: Vec<String>,
    /// The request table's name in the database. It is empty, and has the inputs as its columns.
    pub this: String,
    /// The table that keeps the rows of the static that `this` named, if there was one.
    pub rows: Option<String>,
    /// The table that keeps the training rows, if there are any.
    pub training: Option<String>,
    /// What DuckDB runs to give the reference answer for the rows of `this`. It can stand in brackets.
    pub reference: String,
    /// What staging left of the query.
    pub residual: String,
    pub plan: BoundPlan,
    /// If a static part could not be run, the plan that has an empty table in its place.
    pub twin: Option<BoundPlan>,
    /// The result's column names, as DuckDB gives them for the user's own query.
    pub names: Vec<String>,
    /// The parts that were run at build time.
    pub frozen: Vec<Frozen>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
    pub fingerprint: String,
    pub models: Models,
    /// `None` stands for UTC.
    pub zone: Option<Arc<Zone>>,
    /// How the training rows' durations became intervals, if the Python package wrote them.
    pub splits: Splits,
    /// What the fingerprint covers.
    files: Vec<Hashed>,
    fitting: Option<Fitting>,
    /// The file of `--rows`.
    requests: Option<Data>,
    source: QueryText,
    /// Each window's function, number of partition keys, and place as DuckDB counts.
    windows: Vec<(String, usize, Span)>,
    /// Where the plan's positions were in the text, if the plan is not of the text itself.
    origins: Option<Origins>,
    /// Why static parts were left in the plan.
    failures: Vec<Error>,
}

/// A part of the query that was replaced by its table.
#[derive(Clone)]
pub struct Frozen {
    /// The table's name in the database.
    pub table: String,
    /// The query that gave it, unless it came from a fitted file.
    sql: String,
    /// What to call it in docs and in emitted names, such as a CTE's name.
    pub label: String,
    pub span: Option<Span>,
    pub rows: usize,
    /// Whether it came from the training rows.
    pub is_fitted: bool,
    /// Whether it has one row for each partition of a window.
    pub is_partitions: bool,
}

impl Prepared {
    pub fn setting(&self, data: Storage) -> Setting {
        let (inputs, models) = (self.inputs.clone(), self.models.catalog.clone());
        let (key, group, zone) = (self.key.clone(), self.group.clone(), self.zone.clone());
        Setting {
            inputs,
            key,
            group,
            stream: self.stream.clone(),
            models,
            zone,
            all_zones: Some(crate::db::all_zones),
            is_for_pack: data == Storage::Pack,
        }
    }

    /// Where a position of the plan, with its length, is in the user's text.
    pub fn locate(&self, position: usize, length: usize) -> Option<Span> {
        let span = position..position.checked_add(length)?;
        self.source.locate(match &self.origins {
            Some(origins) => origins.find(&span)?,
            None => span,
        })
    }

    /// Where the user's text names a table.
    pub fn mention(&self, table: &str) -> Option<Span> {
        self.source.mention(table)
    }

    /// Fails if the data kept a static part from being run. The plan would then be another, and a
    /// pack's must not.
    pub fn check_static_parts(&self) -> Result<()> {
        let failure = self.failures.iter().find(|cause| crate::db::trap_kind(cause).is_some());
        failure.map_or(Ok(()), |cause| {
            let message = format!("this part fails on the static tables: {}", cause.message());
            Err(Error::refused(message).at(cause.span().and_then(|span| self.source.locate(span))))
        })
    }

    /// Adds to a refusal of the plan the static parts that could not be run, a likely cause.
    pub fn explain_refusal(&self, error: Error) -> Error {
        self.failures.first().into_iter().fold(error, |error, failure| {
            let cause = failure.message();
            error.help(format!("a part that should have run at build time failed: {cause}"))
        })
    }
}

/// Loads the statics into `db`, creates the request table, and binds the query.
pub fn prepare(db: &Db, text: &str, options: &Options) -> Result<Prepared> {
    bind(db, text, options).map_err(|error| error.in_source(text, None))
}

fn bind(db: &Db, written: &str, options: &Options) -> Result<Prepared> {
    limits::check_query(written)?;
    let text = &*tokens::without_head(written);
    let zone = zone::enter(db, options)?;
    let place = request::Place::of(options.this.as_deref().unwrap_or(request::THIS), text);
    let this = &*place.name.clone();
    let mut sources = Sources::find(options)?;
    let mut rows =
        options.rows.as_ref().map(|path| Data::find(&options.base.join(path))).transpose()?;
    let uses = Arc::new(uses::find(db, text, options, &sources, rows.as_ref()));
    sources.used_by(&uses);
    rows.iter_mut().for_each(|data| data.used_by(&uses));
    let models = Models::load(options)?;
    models.register(db)?;
    let lower = text.to_ascii_lowercase();
    let is_named = |name: &str| name.contains('"') || lower.contains(&name.to_ascii_lowercase());
    crate::statics::allow(db, &options.also_read)?;
    sources.load(db, rows.as_ref(), |name| is_named(name) || name.eq_ignore_ascii_case(this))?;
    script::run_all(db, &sources)?;
    series::register(db, text)?;
    let mut hashed = fingerprint::files(&sources, &models.files())?;
    let stored = sources.fitted.as_ref().map(|path| Fitted::open(db, path)).transpose()?;
    let inputs = stored.as_ref().map(|stored| &stored.inputs[..]);
    let pivots = pivots::Pivots::find(db, text)?;
    let text = &*pivots.text;
    let name = (place.within(residual::schema(db, text, this))?, this);
    let mut request = Request::given(db, name, options, &sources, rows.as_ref(), inputs)?;
    pivots.run(db)?;
    let mut splits = Splits::new();
    if let Some(stored) = &stored {
        stored.check_query(written, this, options)?;
        stored.check_inputs(&request.columns)?;
        stored.check_files(db, &hashed, sources.has_definitions())?;
        hashed.push(stored.training());
        splits = stored.splits();
    }
    if let Some(data) = &sources.fit {
        request.load_training(data, options, is_named)?;
        splits = note::splits(db, data, &request.columns)?;
    }
    let files = Undeclared::new(&sources, rows.as_ref(), &request, options, &uses);
    files.check_columns(|name| uses.named.contains(name))?;
    let outputs = options.output.as_deref().map(|output| columns(db, output)).transpose()?;
    let (source, is_inferred) = (QueryText::new(text), request.columns.is_empty());
    let Residual {
        sql,
        plan,
        twin,
        origins,
        reference,
        names,
        mut frozen,
        failures,
        fitting,
        windows,
    } = models
        .check_calls(db, text)
        .and_then(|()| db.as_user(|| Residual::new(&source, &mut request, stored.as_ref())))
        .map_err(|error| {
            // Errors in other texts, such as `input`, have been raised by now.
            let requests = sources.fit.as_ref().or(rows.as_ref());
            advice::reword(error, db, &sources, requests, this).map_span(|span| source.locate(span))
        })?;
    files.check_result(&names)?;
    for part in &mut frozen {
        part.span = part.span.take().and_then(|span| source.locate(span));
    }
    let inferred = request.columns.iter().filter(|_| is_inferred).map(|input| input.name.clone());
    Ok(Prepared {
        text: written.to_owned(),
        fingerprint: fingerprint::fingerprint(written, &request, options, &hashed),
        inferred: inferred.collect(),
        inputs: request.columns,
        key: request.key,
        group: request.group,
        stream: request.stream,
        this: this.to_owned(),
        rows: request.has_rows.then(|| request::ROWS.to_owned()),
        training: request.has_training.then(|| request::TRAINING.to_owned()),
        reference: outputs.iter().fold(reference, |sql, outputs| pin(&sql, outputs)),
        residual: sql,
        plan,
        twin,
        names,
        frozen,
        read: [sources.paths(), models.paths()].concat(),
        models,
        zone,
        splits,
        files: hashed,
        fitting,
        requests: rows,
        source,
        windows,
        origins,
        failures,
    })
}

/// A query with the names and types of the `output` option.
fn pin(sql: &str, outputs: &[Column]) -> String {
    let list = (1..).zip(outputs).map(|(place, Column { name, ty, .. })| {
        format!("CAST(#{place} AS {ty}) AS {}", Ident(name))
    });
    format!("SELECT {} FROM ({sql}\n)", list.collect::<Vec<_>>().join(", "))
}
