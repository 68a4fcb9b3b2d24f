//! The relational IR: what one request goes through, decoded from DuckDB's plan and rewritten.
//!
//! The request is not a step. Its columns are simply in scope, as those of an outer query are in a
//! correlated subquery, so joins and subqueries are the same few [`Step`]s.

mod access;
mod assumption;
mod best;
mod columns;
mod expr;
mod facts;
mod fold;
mod group;
mod index;
mod keep;
mod leeway;
mod live;
mod merge;
mod models;
mod names;
mod nest;
mod outline;
mod print;
mod recipe;
mod runs;
mod slots;
mod sooner;
mod sql;
mod step;
mod store;
mod stream;
mod verify;
mod window;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use access::Reader;
pub use assumption::{Assumption, Conflict, repeats};
pub use best::FEW;
pub use expr::{Binder, COUNT, Expr, ExprId, Exprs, FOUND, MEMBERS, Op, ROW_ID};
pub use facts::{Contents, Facts, MOST_ROWS, too_many_rows};
use indexmap::IndexSet;
pub use keep::Gathered;
pub use leeway::{Leeway, Slack};
pub use outline::{Grouping, Outline};
pub use print::print;
pub use recipe::{FAULTS, Item, Recipe};
pub use slots::variable;
use specgen_ir::Zone;
use specgen_ir::error::{Result, Span};
use specgen_ir::options::{Options, Shape};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
pub use sql::column_name;
pub use step::{
    Aggregate, Condition, Index, Key, Matches, Origin, Rows, Scan, SortKey, StaticRows, Step, Take,
    binders, repeater,
};
pub use store::Tables;
pub use stream::{Clock, Edge, Length, Scale, several_rows};
pub use window::{Bound, Frame, Function, Unit, Window};

use crate::model::Catalog;

/// What a query's expressions are read in.
#[derive(Clone, Default)]
pub struct Setting {
    pub inputs: Vec<Column>,
    /// The positions of the inputs that `key` names, in ascending order. Empty if it is not given.
    pub key: Vec<usize>,
    /// The same for `group`.
    pub group: Vec<usize>,
    pub stream: Option<Clock>,
    pub models: Catalog,
    /// `None` stands for UTC.
    pub zone: Option<Arc<Zone>>,
    pub all_zones: Option<specgen_ir::AllZones>,
    /// Whether the program must be the same for any data.
    pub is_for_pack: bool,
}

/// A query before any rewrite.
pub struct Query {
    pub rows: Rows,
    pub nullable: Vec<bool>,
    pub shape: Shape,
    pub runs_alone: bool,
}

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
    /// The expressions that a request may have to compute.
    pub computed: Vec<ExprId>,
    /// The queries whose one row has the [`Op::Slot`]s, with their types. Each may read those before it.
    pub slots: Vec<(String, Vec<Type>)>,
    pub notes: Vec<String>,
    /// It has no expressions while the plan has them.
    pub outline: Outline,
}

/// What lowering an expression on its own shows.
pub struct Trial {
    /// Its value, if that is a constant and no error comes before it.
    pub value: Option<Value>,
    pub can_fail: bool,
}

/// Tries an expression with unknown values for its columns. An error is its refusal.
pub type Try = fn(&Exprs, &Setting, ExprId) -> Result<Trial>;

pub struct Planner<'a> {
    trial: Try,
    facts: &'a dyn Facts,
    setting: &'a Setting,
    pub options: &'a Options,
    pub exprs: Exprs,
    last_binder: Binder,
    /// What folding gave for each constant expression that it has seen.
    folded: HashMap<ExprId, ExprId>,
    /// The first name that the query gave each expression.
    pub aliases: HashMap<ExprId, Arc<str>>,
    slots: IndexSet<(String, Vec<Type>)>,
    notes: Vec<String>,
    pub outline: Outline,
}

impl<'a> Planner<'a> {
    pub fn new(
        facts: &'a dyn Facts,
        setting: &'a Setting,
        options: &'a Options,
        trial: Try,
    ) -> Self {
        let (exprs, last_binder, folded, aliases, slots, notes, outline) = Default::default();
        Self {
            trial,
            facts,
            setting,
            options,
            exprs,
            last_binder,
            folded,
            aliases,
            slots,
            notes,
            outline,
        }
    }

    fn trial(&self, id: ExprId) -> Result<Trial> {
        (self.trial)(&self.exprs, self.setting, id)
    }

    pub fn binder(&mut self) -> Binder {
        self.last_binder.0 += 1;
        self.last_binder
    }

    /// Rewrites a query, and fetches its tables.
    pub fn finish(mut self, query: Query) -> Result<Plan> {
        let Query { mut rows, nullable, shape, runs_alone } = query;
        verify::verify(&self.exprs, &rows, &self.setting.inputs, None)?;
        self.outline.rows = rows.clone();
        let options = self.options;
        if !options.no_rewrites {
            self.find_models(&mut rows);
        }
        let allows_many = options.widen || options.shape.unwrap_or(shape) == Shape::Many;
        let reader = if allows_many { Reader::InOrder } else { Reader::OneRow };
        // A pack's contract holds the plan, so rewriting it would keep earlier packs from opening.
        let is_free = !options.no_rewrites && self.facts.known().is_some();
        if is_free {
            self.filter_first(&mut rows.steps);
        }
        self.choose_access(&mut rows.steps, reader)?;
        if is_free {
            self.use_matched_keys(&mut rows);
        }
        let live::Live { columns: live, computed, mut tables } = self.keep_live(&mut rows)?;
        self.note_lookups(&rows.steps, &mut Vec::new(), &mut HashSet::new());
        if is_free {
            merge::merge(&self.exprs, &mut rows.steps, &mut tables);
        }
        verify::verify(&self.exprs, &rows, &self.setting.inputs, Some(&live))?;
        let Self { exprs, slots, notes, last_binder, outline, .. } = self;
        let outline = Outline { last_binder, ..outline };
        Ok(Plan {
            exprs,
            rows,
            nullable,
            shape,
            runs_alone,
            tables,
            live,
            computed,
            slots: Vec::from_iter(slots),
            notes,
            outline,
        })
    }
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
