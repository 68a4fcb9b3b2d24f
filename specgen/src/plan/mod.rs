//! The relational IR: what one request goes through, decoded from DuckDB's plan and rewritten.
//!
//! The request is not a step. Its columns are simply in scope, as those of an outer query are in a
//! correlated subquery, so joins and subqueries are the same few [`Step`]s.

mod access;
mod decode;
mod expr;
mod fold;
mod group;
mod index;
mod live;
mod merge;
mod models;
mod nest;
mod runs;
mod sql;
mod step;
mod store;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use expr::{Binder, Expr, ExprId, Exprs, FOUND, Op, ROW_ID};
pub use step::{
    Aggregate, Condition, Index, Key, Matches, Rows, Scan, SortKey, Source, Step, Take, repeater,
};
pub use store::Tables;

use self::access::Reader;
use crate::db::Db;
use crate::error::{Result, Span};
use crate::front::Prepared;
use crate::options::{Options, Shape};

pub struct Plan {
    pub exprs: Exprs,
    pub rows: Rows,
    /// For each column, whether the query's text lets it be NULL.
    pub nullable: Vec<bool>,
    /// The narrowest shape that the query's text allows.
    pub shape: Shape,
    pub runs_alone: bool,
    pub tables: Tables,
    /// The columns of steps that something reads.
    pub live: HashSet<(Binder, usize)>,
    pub notes: Vec<String>,
}

struct Planner<'a> {
    db: &'a Db,
    prepared: &'a Prepared,
    options: &'a Options,
    exprs: Exprs,
    last_binder: Binder,
    /// What folding gave for each constant expression that it has seen.
    folded: HashMap<ExprId, ExprId>,
    /// The first name that the query gave each expression.
    aliases: HashMap<ExprId, Arc<str>>,
    notes: Vec<String>,
}

impl Planner<'_> {
    fn binder(&mut self) -> Binder {
        self.last_binder.0 += 1;
        self.last_binder
    }
}

pub fn plan(db: &Db, prepared: &Prepared, options: &Options) -> Result<Plan> {
    let mut planner = Planner {
        db,
        prepared,
        options,
        exprs: Exprs::default(),
        last_binder: Binder::REQUEST,
        folded: HashMap::new(),
        aliases: HashMap::new(),
        notes: Vec::new(),
    };
    let decode::Query { mut rows, nullable, shape, runs_alone } = decode::query(&mut planner)?;
    if !options.no_rewrites {
        planner.find_models(&mut rows);
    }
    let allows_many = options.widen || options.shape.unwrap_or(shape) == Shape::Many;
    planner.choose_access(
        &mut rows.steps,
        if allows_many { Reader::InOrder } else { Reader::OneRow },
    )?;
    let (live, mut tables) = planner.keep_live(&mut rows)?;
    if !options.no_rewrites {
        merge::merge(&planner.exprs, &mut rows.steps, &mut tables);
    }
    let Planner { exprs, notes, .. } = planner;
    Ok(Plan { exprs, rows, nullable, shape, runs_alone, tables, live, notes })
}

impl Plan {
    /// Where the query's text has what a step does.
    pub fn span_of(&self, step: &Step) -> Option<Span> {
        let span = |id: ExprId| self.exprs[id].span.clone();
        match step {
            Step::Filter(condition) => span(condition.test),
            Step::Scan(scan) => scan.span.clone(),
            Step::Unnest { lists, .. } => lists.iter().copied().find_map(span),
            Step::Group { aggregates, .. } => aggregates.iter().find_map(|call| call.span.clone()),
            _ => None,
        }
    }
}
