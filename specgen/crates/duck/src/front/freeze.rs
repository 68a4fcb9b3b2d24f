//! Runs parts of the query, and keeps their rows as tables.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use specgen_ir::error::{Class, Error, Result, Span};
use specgen_ir::sql::Ident;

use super::limits::{self, FROZEN_ROWS};
use super::printed::Printed;
use super::scope::{Scopes, Target};
use super::tree::{self, Edits, kind, text};
use super::{Frozen, volatile};
use crate::db::{Db, Rows};
use crate::decode::BoundPlan;

const STAGED: &str = "__frozen_";
const FITTED: &str = "__fitted_";

/// The table's name, or DuckDB's reason for giving none. That is not always the query's fault:
/// the part may use a column from outside.
pub type Attempt = Result<String>;

pub struct Freezer<'a> {
    pub db: &'a Db,
    /// Whether the request table holds the training rows.
    pub is_fitting: bool,
    /// Whether tables get only their columns.
    pub is_hollow: bool,
    pub frozen: Vec<Frozen>,
    tables: FxHashMap<String, String>,
}

/// A query to be frozen.
pub struct Part {
    pub query: Json,
    /// The SQL before and after the query's, which is in brackets.
    pub around: (String, String),
    pub label: String,
    pub span: Option<Span>,
}

impl Part {
    pub fn new(query: Json, label: &str, span: Option<Span>) -> Self {
        Self { query, around: ("FROM".to_owned(), String::new()), label: label.to_owned(), span }
    }
}

/// What the rest of the query calls a table.
pub fn exposed_name(table: &Json) -> &str {
    let names = [&table["alias"], &table["table_name"], &table["function"]["function_name"]];
    names.into_iter().map(text).find(|name| !name.is_empty()).unwrap_or_default()
}

impl<'a> Freezer<'a> {
    pub fn new(db: &'a Db) -> Self {
        Self {
            db,
            is_fitting: false,
            is_hollow: false,
            frozen: Vec::new(),
            tables: FxHashMap::default(),
        }
    }

    /// The outer error refuses the whole query.
    pub fn freeze(&mut self, part: Part) -> Result<Attempt> {
        let Part { query, around: (before, after), label, span } = part;
        let printed = Printed::new(self.db, &query).map_err(|error| error.at(span.clone()))?;
        let select = format!("{before} ({}) {after}", printed.sql);
        let select = match self.is_hollow.then(|| self.db.describe(&format!("FROM ({select})"))) {
            Some(Ok(columns)) => {
                let nulls =
                    columns.iter().map(|it| format!("NULL::{} AS {}", it.ty, Ident(&it.name)));
                format!("SELECT {} LIMIT 0", nulls.collect::<Vec<_>>().join(", "))
            }
            _ => select,
        };
        if let Some(table) = self.tables.get(&select) {
            return Ok(Ok(table.clone()));
        }
        // Not every plan has a JSON form, and the tree has been checked already.
        if let Ok(plan) = BoundPlan::of(self.db, &printed.sql) {
            printed.run(|_| volatile::check_plan(&plan)).map_err(|error| error.at(span.clone()))?;
        }
        let is_fitted = self.is_fitting || select.contains(FITTED);
        let table = self.new_name(if is_fitted { FITTED } else { STAGED });
        let create =
            format!("CREATE OR REPLACE TABLE {table} AS FROM ({select}) LIMIT {}", FROZEN_ROWS + 1);
        let outcome = self.run(&create);
        let rows = match outcome.map_err(|error| error.at(span.clone()))? {
            Ok(count) => count.values[0][0].as_int().unwrap_or_default() as usize,
            Err(cause) => return Ok(Err(cause.map_span(|_| None).at(span))),
        };
        if rows > FROZEN_ROWS {
            let message =
                format!("this part of the query has more rows than the limit of {FROZEN_ROWS}");
            return Err(limits::too_much(message).at(span));
        }
        self.check_asof_ties(&query, (&before, &after), &table)
            .map_err(|error| error.at(span.clone()))?;
        self.tables.insert(select.clone(), table.clone());
        self.frozen.push(Frozen {
            table: table.clone(),
            sql: select,
            label,
            span,
            rows,
            is_fitted,
            is_partitions: false,
        });
        Ok(Ok(table))
    }

    /// The tables of a fitted file may have any numbers.
    fn new_name(&self, start: &str) -> String {
        let mut names = (self.frozen.len() + 1..).map(|number| format!("{start}{number}"));
        names.find(|name| self.frozen.iter().all(|part| part.table != *name)).expect("one is free")
    }

    /// The outer error is that it took too long.
    fn run(&self, sql: &str) -> Result<Result<Rows>> {
        let db = self.db;
        db.with_fast_windows(|| limits::in_time(db, "this part of the query", || db.query(sql)))
    }

    /// Refuses a part that gives another table once the right sides of its ASOF JOINs are reversed,
    /// which changes the rows that are taken of those that tie.
    fn check_asof_ties(&self, query: &Json, around: (&str, &str), table: &str) -> Result<()> {
        let joins =
            tree::walk(vec![query], tree::contents).filter(|node| node["ref_type"] == "ASOF");
        let sides: Vec<&Json> = joins.map(|join| &join["right"]).collect();
        let Some(name) = sides.first().map(|side| exposed_name(side)) else { return Ok(()) };
        let parsed = self.db.parse("FROM t ORDER BY row_number() OVER () DESC")?;
        let reversed = sides.iter().map(|&side| {
            let rows =
                tree::with(parsed["statements"][0]["node"].clone(), "from_table", side.clone());
            (tree::id(side), tree::with(tree::derived(rows), "alias", exposed_name(side)))
        });
        let other = Printed::new(self.db, &tree::copy(query, &reversed.collect()))?;
        let (before, after) = around;
        let differences =
            format!("FROM {table} EXCEPT ALL FROM ({before} ({}) {after}) LIMIT 1", other.sql);
        let differences = self.run(&format!("SELECT t::VARCHAR FROM ({differences}) AS t"))?;
        let Some(row) = differences.ok().and_then(|mut rows| rows.values[0].pop()) else {
            return Ok(());
        };
        Err(Error::refused(format!(
            "rows of `{name}` tie in an ASOF JOIN here, and the one that is taken decides {}",
            row.as_text().unwrap_or_default()
        ))
        .help("DuckDB may take any of them, so the one that training took cannot be known")
        .help(
            "keep one row for each value of the join's keys, in training too, as with \
             `QUALIFY row_number() OVER (PARTITION BY key, time ORDER BY ...) = 1`",
        ))
    }

    /// Freezes something that FROM names, and gives the node to put in its place.
    pub fn table<'t>(
        &mut self,
        scopes: &Scopes<'t>,
        table: &'t Json,
        edits: &Edits,
    ) -> Result<Result<Json>> {
        let (name, mut source) = (exposed_name(table), tree::copy(table, edits));
        let mut renamed = Json::Array(Vec::new());
        let mut label = if name.is_empty() { "subquery" } else { name };
        let mut span = tree::extent(table);
        // All uses of a CTE or a view share its table, whatever they call it.
        if kind(table) == "BASE_TABLE" {
            source["alias"] = "".into();
            std::mem::swap(&mut source["column_name_alias"], &mut renamed);
            label = text(&table["table_name"]);
        }
        if let Some(Target::Cte(cte)) = scopes.target(table) {
            span = tree::extent(scopes.ctes[cte].body()).or(span);
        }
        let query = scopes.standalone(tree::select_all(source), table, edits);
        Ok(self.freeze(Part::new(query, label, span))?.map(|frozen| {
            let frozen = tree::table(&frozen);
            let node =
                if name.is_empty() { tree::derived(tree::select_all(frozen)) } else { frozen };
            let node = tree::with(tree::with(node, "alias", name), "column_name_alias", renamed);
            tree::at(node, tree::span(table))
        }))
    }

    /// Freezes the query of a subquery expression, and gives the query to put in its place.
    pub fn subquery<'t>(
        &mut self,
        scopes: &Scopes<'t>,
        subquery: &'t Json,
        edits: &Edits,
    ) -> Result<Result<Json>> {
        let query = &subquery["subquery"]["node"];
        let label = Some(text(&subquery["alias"])).filter(|alias| !alias.is_empty());
        let query = scopes.standalone(tree::copy(query, edits), query, edits);
        let span = tree::span(subquery).or_else(|| tree::extent(subquery));
        let mut part = Part::new(query, label.unwrap_or("subquery"), span);
        if subquery["subquery_type"] == "EXISTS" {
            part.around = ("SELECT true AS found FROM".to_owned(), "LIMIT 1".to_owned());
        }
        Ok(self.freeze(part)?.map(|frozen| tree::select_all(tree::table(&frozen))))
    }
}

/// Whether a part failed for a name that it could not find, as a correlated one does.
pub fn is_unbound(cause: &Error) -> bool {
    matches!(cause.class(), Some(Class::Binder | Class::Catalog))
}
