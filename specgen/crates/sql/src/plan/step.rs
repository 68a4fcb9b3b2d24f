//! The steps that turn one request into its rows.

use std::sync::Arc;

use specgen_ir::Cmp;
use specgen_ir::error::Span;
use specgen_ir::types::Type;

use super::{Assumption, Binder, ExprId, Exprs, Op, Window};
use crate::functions::BindData;

/// Each step runs once for each row that the steps before it give, and sees their columns.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub steps: Vec<Step>,
    pub columns: Vec<ExprId>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Evaluates named expressions here, where DuckDB does, and not where they are used.
    Compute(Vec<(Arc<str>, ExprId)>),
    Filter(Condition),
    Scan(Box<Scan>),
    /// A row for each position of the longest list: the elements, then the position from 1.
    Unnest {
        binder: Binder,
        lists: Vec<ExprId>,
    },
    /// A row for each BIGINT from `first` to `last`, which are not NULL.
    Range {
        binder: Binder,
        first: ExprId,
        last: ExprId,
    },
    /// The rows of each branch in turn.
    Union {
        binder: Binder,
        branches: Vec<Rows>,
    },
    /// The rows that `take` takes, or else a row of NULLs.
    Optional {
        binder: Binder,
        rows: Rows,
        take: Take,
    },
    /// A row for each distinct value of `keys.columns`, in ascending order or else that of their
    /// first rows: the keys, then the aggregates. With no keys, exactly one row.
    Group {
        binder: Binder,
        keys: Rows,
        aggregates: Vec<Aggregate>,
        by_arrival: bool,
    },
    /// Exactly one row, of lists with an element for each of `rows`: each window's values, and
    /// then each column's. Its [`COUNT`](super::COUNT) is their length.
    Keep {
        binder: Binder,
        rows: Rows,
        windows: Vec<Window>,
    },
    /// Exactly one row: each window's value over the stream, and then the columns of `rows`, which
    /// give at most one. Its [`FOUND`](super::FOUND) says whether they do. It stands before all
    /// that can drop the event.
    Stream {
        binder: Binder,
        rows: Rows,
        windows: Vec<Window>,
    },
    /// The rows in a stable order: their columns, then the position from 1.
    Sort {
        binder: Binder,
        rows: Rows,
        order: Vec<SortKey>,
        offset: i64,
        limit: Option<i64>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub test: ExprId,
    /// Whether DuckDB evaluates its two sides before any other condition of its join.
    pub is_join_key: bool,
}

/// Which of several matches count. All but `Each` give a row of NULLs when there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Take {
    Each,
    EachOrNull,
    /// A second match is an error, as in a scalar subquery.
    Only,
    First,
    /// Only whether there is a match.
    Any,
}

/// Rows that DuckDB can give at build time.
#[derive(Clone, Debug)]
pub struct StaticRows {
    pub name: String,
    /// What to call each column.
    pub columns: Vec<String>,
    /// A query whose columns are named by [`column_name`](super::sql::column_name).
    pub sql: String,
}

/// The rows of a static table that meet conditions.
#[derive(Clone, Debug)]
pub struct Scan {
    pub binder: Binder,
    pub source: StaticRows,
    pub take: Take,
    /// Once there is an index, only what the index leaves open.
    pub conditions: Vec<Condition>,
    /// The order in which [`Take::First`] looks. It reads this table alone.
    pub order: Vec<SortKey>,
    pub span: Option<Span>,
    pub index: Option<Index>,
    pub origin: Origin,
    /// For the right side of an ASOF JOIN, what the join compares of its rows.
    pub asof: Vec<ExprId>,
    /// Columns in which no two rows are all the same, whatever the data. It may name none.
    pub unique: Vec<ExprId>,
}

/// Where a scan's rows are from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Static,
    /// The training rows.
    Fitted,
    /// The same, with one row for each partition of a window.
    Partitions,
}

/// How a scan finds its rows.
#[derive(Clone, Debug)]
pub struct Index {
    /// The rows that a request can reach, in order, with the columns of the source.
    pub sql: String,
    /// Their number, and the most that have the same keys, if those are known.
    pub len: Option<usize>,
    pub longest_run: Option<usize>,
    pub keys: Vec<Key>,
    pub matches: Matches,
    /// Why `matches` will hold, if that is not known yet.
    pub assumption: Option<Assumption>,
    /// Whether there are rows, where that is not known and a probe can fail. With none, DuckDB
    /// evaluates no probe.
    pub has_rows: Option<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub probe: ExprId,
    pub stored: ExprId,
    pub matches_null: bool,
}

#[derive(Clone, Debug)]
pub enum Matches {
    One,
    /// The nearest row for which `key.probe cmp key.stored` holds.
    Nearest {
        key: Key,
        cmp: Cmp,
    },
    /// `example` tells a person of rows that one probe gives.
    Many {
        example: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    pub key: ExprId,
    pub is_descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub name: Arc<str>,
    pub data: Arc<BindData>,
    pub args: Vec<ExprId>,
    pub ty: Type,
    pub is_distinct: bool,
    pub filter: Option<ExprId>,
    pub order: Vec<SortKey>,
    pub span: Option<Span>,
}

impl Key {
    pub fn operator(&self) -> Op {
        if self.matches_null { Op::Same } else { Op::Compare(Cmp::Eq) }
    }
}

impl SortKey {
    pub fn ascending(key: ExprId) -> Self {
        Self { key, is_descending: false, nulls_first: false }
    }
}

impl Aggregate {
    pub fn plain(name: &str, args: Vec<ExprId>, ty: Type) -> Self {
        let (name, data, order) = (name.into(), Arc::default(), Vec::new());
        Self { name, data, args, ty, is_distinct: false, filter: None, order, span: None }
    }

    /// Whether its value is the same for any order of the rows.
    pub fn ignores_order(&self) -> bool {
        let is_exact =
            !matches!(self.ty, Type::Float | Type::Double | Type::Interval) && !self.ty.is_nested();
        is_exact
            && matches!(
                &*self.name,
                "count" | "count_star" | "sum" | "min" | "max" | "bool_and" | "bool_or"
            )
    }

    /// The arguments, then the sort keys, then the filter.
    pub fn inputs(&self) -> impl Iterator<Item = ExprId> {
        self.args.iter().copied().chain(self.order.iter().map(|key| key.key)).chain(self.filter)
    }
}

impl Index {
    /// One of whose rows nothing is known.
    pub fn new(sql: String, keys: Vec<Key>, matches: Matches) -> Self {
        Self { sql, len: None, longest_run: None, keys, matches, assumption: None, has_rows: None }
    }

    /// The keys, then the order of [`Matches::Nearest`].
    pub fn all_keys(&self) -> impl Iterator<Item = Key> {
        let order = if let Matches::Nearest { key, .. } = self.matches { Some(key) } else { None };
        self.keys.iter().copied().chain(order)
    }
}

impl Scan {
    /// All the rows of a static table.
    pub fn new(binder: Binder, source: StaticRows, span: Option<Span>) -> Self {
        let (conditions, order, asof, unique) = Default::default();
        let (take, origin) = (Take::Each, Origin::Static);
        Self { binder, source, take, conditions, order, span, index: None, origin, asof, unique }
    }

    /// The steps that give every row that meets its conditions. It must have no index yet.
    pub fn each_match(&self) -> Vec<Step> {
        let all = Step::Scan(Box::new(Self::new(self.binder, self.source.clone(), None)));
        [all].into_iter().chain(self.conditions.iter().copied().map(Step::Filter)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.len == Some(0))
    }

    /// What its index is searched with.
    pub fn probes(&self) -> impl Iterator<Item = ExprId> {
        self.index.iter().flat_map(Index::all_keys).map(|key| key.probe)
    }

    /// Whether one probe can give several rows.
    pub fn has_many(&self) -> bool {
        self.index.as_ref().is_none_or(|index| matches!(index.matches, Matches::Many { .. }))
    }
}

impl Step {
    pub fn filter(test: ExprId) -> Self {
        Self::Filter(Condition { test, is_join_key: false })
    }

    pub fn binder(&self) -> Option<Binder> {
        match self {
            Self::Compute(_) | Self::Filter(_) => None,
            Self::Scan(scan) => Some(scan.binder),
            Self::Unnest { binder, .. }
            | Self::Range { binder, .. }
            | Self::Union { binder, .. }
            | Self::Optional { binder, .. }
            | Self::Group { binder, .. }
            | Self::Keep { binder, .. }
            | Self::Stream { binder, .. }
            | Self::Sort { binder, .. } => Some(*binder),
        }
    }

    /// The pipelines inside it.
    pub fn inner(&self) -> &[Rows] {
        match self {
            Self::Union { branches, .. } => branches,
            Self::Optional { rows, .. }
            | Self::Sort { rows, .. }
            | Self::Keep { rows, .. }
            | Self::Stream { rows, .. }
            | Self::Group { keys: rows, .. } => std::slice::from_ref(rows),
            _ => &[],
        }
    }

    /// The same, to be changed.
    pub fn nested(&mut self) -> &mut [Rows] {
        match self {
            Self::Union { branches, .. } => branches,
            Self::Optional { rows, .. }
            | Self::Sort { rows, .. }
            | Self::Keep { rows, .. }
            | Self::Stream { rows, .. }
            | Self::Group { keys: rows, .. } => std::slice::from_mut(rows),
            _ => &mut [],
        }
    }

    /// Calls `visit` with each expression that it or a step inside it holds, before any has an index.
    pub fn each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        let keys = |order: &[SortKey]| Vec::from_iter(order.iter().map(|key| key.key));
        let own = match self {
            Self::Compute(named) => named.iter().map(|&(_, id)| id).collect(),
            Self::Filter(condition) => vec![condition.test],
            Self::Scan(scan) => {
                scan.conditions.iter().map(|it| it.test).chain(keys(&scan.order)).collect()
            }
            Self::Unnest { lists, .. } => lists.clone(),
            Self::Range { first, last, .. } => vec![*first, *last],
            Self::Union { .. } | Self::Optional { .. } => Vec::new(),
            Self::Group { aggregates, .. } => {
                aggregates.iter().flat_map(Aggregate::inputs).collect()
            }
            Self::Keep { windows, .. } | Self::Stream { windows, .. } => {
                windows.iter().flat_map(Window::inputs).collect()
            }
            Self::Sort { order, .. } => keys(order),
        };
        own.into_iter().for_each(&mut *visit);
        for rows in self.inner() {
            rows.steps.iter().for_each(|step| step.each_expr(visit));
            rows.columns.iter().copied().for_each(&mut *visit);
        }
    }

    /// Whether it gives a row whatever the data.
    pub fn never_drops(&self) -> bool {
        match self {
            Self::Compute(_) | Self::Optional { .. } | Self::Keep { .. } | Self::Stream { .. } => {
                true
            }
            Self::Scan(scan) => scan.take != Take::Each,
            Self::Group { keys, .. } => keys.columns.is_empty(),
            _ => false,
        }
    }

    /// The step, this or one inside it, that can make it give several rows.
    pub fn repeater(&self) -> Option<&Self> {
        match self {
            Self::Compute(_) | Self::Filter(_) | Self::Sort { limit: Some(..=1), .. } => None,
            Self::Scan(scan) => {
                let takes_all = matches!(scan.take, Take::Each | Take::EachOrNull);
                (takes_all && scan.has_many()).then_some(self)
            }
            Self::Optional { rows, take: Take::EachOrNull, .. } | Self::Sort { rows, .. } => {
                repeater(&rows.steps)
            }
            Self::Optional { .. } | Self::Keep { .. } | Self::Stream { .. } => None,
            Self::Group { keys, .. } => (!keys.columns.is_empty()).then_some(self),
            Self::Unnest { .. } | Self::Range { .. } | Self::Union { .. } => Some(self),
        }
    }
}

impl Exprs {
    /// The binder and the last number of a range from 0, if `steps` give one row for each.
    pub fn one_for_each(&self, steps: &[Step]) -> Option<(Binder, ExprId)> {
        let [Step::Range { binder, first, last }, rest @ ..] = steps else { return None };
        let is_from_zero = self.value_of(*first).and_then(|first| first.as_int()) == Some(0);
        let is_plain = rest.iter().all(|step| matches!(step, Step::Compute(_)));
        (is_from_zero && is_plain).then_some((*binder, *last))
    }
}

/// The first step that can give several rows.
pub fn repeater(steps: &[Step]) -> Option<&Step> {
    steps.iter().find_map(Step::repeater)
}

pub fn binders(steps: &[Step]) -> Vec<Binder> {
    steps.iter().filter_map(Step::binder).collect()
}

/// Visits the scans of `steps` and of the pipelines inside them, in order.
pub fn each_scan(steps: &mut [Step], visit: &mut dyn FnMut(&Scan)) {
    for step in steps {
        if let Step::Scan(scan) = step {
            visit(scan);
        }
        step.nested().iter_mut().for_each(|rows| each_scan(&mut rows.steps, visit));
    }
}
