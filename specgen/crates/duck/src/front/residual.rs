//! What is left of a query for each request to compute: the order of the passes.

use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result, Span};
use specgen_ir::sql::Ident;
use specgen_ir::types::Column;

use super::catalog::Aggregates;
use super::fitted::{Fitted, Fitting};
use super::freeze::Freezer;
use super::printed::{Origins, Printed};
use super::refuse::Refusals;
use super::request::{Request, THIS};
use super::scope::Scopes;
use super::source::QueryText;
use super::stage::Stager;
use super::{Frozen, fit, infer, refuse, tokens, tree, volatile};
use crate::db::Db;
use crate::decode::BoundPlan;

/// Its spans, and those of its errors, are in DuckDB's positions for the user's text.
pub struct Residual {
    pub sql: String,
    pub plan: BoundPlan,
    pub twin: Option<BoundPlan>,
    pub origins: Option<Origins>,
    pub reference: String,
    pub names: Vec<String>,
    pub frozen: Vec<Frozen>,
    pub failures: Vec<Error>,
    pub fitting: Option<Fitting>,
    pub windows: Vec<(String, usize, Span)>,
}

impl Residual {
    /// `stored` takes the place of fitting.
    pub fn new(source: &QueryText, request: &mut Request, stored: Option<&Fitted>) -> Result<Self> {
        let (db, text) = (request.db, &*source.text);
        let written = parse(db, text)?;
        let is_fitted = request.has_training || stored.is_some();
        let aggregates = if is_fitted || request.has_definitions {
            Aggregates::with_macros(db)?
        } else {
            Aggregates::built_in()
        };
        let scopes = Scopes::new(&written, request.name, &aggregates);
        refuse::check_statement(&scopes)?;
        volatile::check_tree(request, &scopes, source)?;
        let is_inferred = request.columns.is_empty();
        if is_inferred {
            request.columns = infer::infer(db, &scopes)?;
        }
        request.identify(is_inferred)?;
        stored.map_or(Ok(()), |stored| {
            stored.check_identity(&request.key, &request.group, request.time().as_slice())
        })?;
        let windows = scopes.reachable().filter(|node| tree::class(node) == "WINDOW");
        let windows = windows.filter_map(|call| {
            Some((
                refuse::window_name(call),
                tree::items(&call["partitions"]).len(),
                tree::span(call)?,
            ))
        });
        let windows = windows.collect();
        let mut freezer = Freezer::new(db);
        let fitted = match stored {
            Some(stored) => {
                freezer.frozen.clone_from(&stored.parts);
                stored.query(db, text)?
            }
            None if request.has_training => request.as_training(|| {
                db.describe(text)?;
                fit::fit(&mut freezer, &scopes, request)
            })?,
            None => None,
        };
        request.create()?;

        let scopes =
            fitted.as_ref().map_or(scopes, |root| Scopes::new(root, request.name, &aggregates));
        let printed = fitted.as_ref().map(|root| Printed::new(db, root)).transpose()?;
        let fitting =
            printed.clone().map(|printed| Fitting { printed, parts: freezer.frozen.clone() });
        let columns = match &printed {
            Some(printed) => fitted_columns(db, text, printed),
            None => db.describe(text),
        };
        // A clause that can never be served matters more than a slip that DuckDB finds in it.
        let refusals = Refusals { scopes: &scopes, source, request, is_fitted };
        refusals.check_clauses()?;
        let columns = columns?;
        let reference = match &printed {
            Some(printed) => named(&printed.sql, &columns),
            None => tokens::bare(text).to_owned(),
        };

        let (staged, failures) = stage(request, &mut freezer, &scopes, &columns)?;
        let twin = (!failures.is_empty()).then(|| twin(request, &mut freezer, &scopes));
        let twin = twin.transpose()?.flatten();
        let printed = staged.or(printed);
        let bind = |sql: &str| {
            BoundPlan::of(db, sql).and_then(|plan| volatile::check_plan(&plan).map(|()| plan))
        };
        let plan = printed.as_ref().map_or_else(|| bind(text), |printed| printed.run(bind))?;
        refusals.check_keys(&plan)?;
        let tables: FxHashSet<_> = plan.tables().map(str::to_ascii_lowercase).collect();
        if !tables.contains(&request.name.to_ascii_lowercase()) {
            return Err(Error::refused(format!(
                "the query does not read the request table, {}",
                request.name
            ))
            .help("name it in a FROM clause, or give the name that the query uses as `this`"));
        }
        let mut frozen = freezer.frozen;
        frozen.retain(|part| tables.contains(&part.table));
        let names = columns.into_iter().map(|column| column.name).collect();
        let (sql, origins) = printed.map_or_else(
            || (reference.clone(), None),
            |Printed { sql, origins }| (sql, Some(origins)),
        );
        Ok(Self { sql, plan, twin, origins, reference, names, frozen, failures, fitting, windows })
    }
}

/// The schema in which the query names the request table.
pub fn schema(db: &Db, text: &str, this: &str) -> Option<String> {
    (this != THIS && text.contains('.')).then_some(())?;
    let (written, aggregates) = (parse(db, text).ok()?, Aggregates::built_in());
    Scopes::new(&written, this, &aggregates).schema.map(str::to_owned)
}

fn parse(db: &Db, text: &str) -> Result<Json> {
    match db.parse(text)?["statements"].as_array_mut().map_or(&mut [][..], Vec::as_mut_slice) {
        [statement] => Ok(statement["node"].take()),
        [] => Err(Error::refused("the query is empty")),
        [_, second, ..] => Err(Error::refused("the query must be one statement")
            .at(tree::extent(second))
            .help("tables, views and macros are defined in a .sql file among the `statics`")),
    }
}

/// The columns of a fitted query. They are named as the user's text names them, if that binds:
/// it does not if its statistics use a column that only the training rows have.
fn fitted_columns(db: &Db, text: &str, fitted: &Printed) -> Result<Vec<Column>> {
    let columns = fitted.run(|sql| db.describe(sql))?;
    Ok(db.describe(text).ok().filter(|written| same_types(written, &columns)).unwrap_or(columns))
}

fn same_types(one: &[Column], other: &[Column]) -> bool {
    one.iter().map(|column| &column.ty).eq(other.iter().map(|column| &column.ty))
}

fn named(sql: &str, columns: &[Column]) -> String {
    let list =
        (1..).zip(columns).map(|(place, column)| format!("#{place} AS {}", Ident(&column.name)));
    format!("SELECT {} FROM ({sql})", list.collect::<Vec<_>>().join(", "))
}

/// The query with tables for its static parts, if it has any, and why any were left as they are.
fn stage(
    request: &Request,
    freezer: &mut Freezer,
    scopes: &Scopes,
    columns: &[Column],
) -> Result<(Option<Printed>, Vec<Error>)> {
    let db = request.db;
    let Some(mut stager) = Stager::new(db, scopes)? else { return Ok((None, Vec::new())) };
    request.without(|| stager.run(freezer))?;
    let Stager { edits, mut failures, .. } = stager;
    if edits.is_empty() {
        return Ok((None, failures));
    }
    let staged = Printed::new(db, &tree::copy(scopes.root, &edits))?;
    let staged = db.describe(&staged.sql).and_then(|found| {
        let is_same = same_types(&found, columns);
        is_same.then_some(staged).ok_or_else(|| Error::refused("its table has other types"))
    });
    Ok((staged.map_err(|cause| failures.push(cause)).ok(), failures))
}

/// The plan of the query with an empty table for each static part, which no value can make fail.
fn twin(request: &Request, freezer: &mut Freezer, scopes: &Scopes) -> Result<Option<BoundPlan>> {
    let Some(mut stager) = Stager::new(request.db, scopes)? else { return Ok(None) };
    freezer.is_hollow = true;
    request.without(|| stager.run(freezer))?;
    let twin = Printed::new(request.db, &tree::copy(scopes.root, &stager.edits))?;
    Ok(BoundPlan::of(request.db, &twin.sql).ok())
}
