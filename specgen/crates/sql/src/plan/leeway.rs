//! Where SQL allows more than one answer: in the order of a sum, and among rows that tie.

use std::collections::{HashMap, HashSet};

use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_runtime::__v1::order::SqlOrd;

use super::{
    Aggregate, Binder, ExprId, Function, Op, Origin, Outline, Rows, Step, Take, Unit, Window,
};

/// The functions through which a small change stays small.
const SMOOTH: &str = "+ - * / ** ^ abs sqrt cbrt exp ln log log2 log10 pow power greatest least \
    sin cos atan tanh list_value list_extract array_extract struct_pack struct_extract";

/// The aggregates that add up their first argument, or one as well-behaved.
const SUMS: &str = "sum fsum sumkahan kahan_sum avg mean favg product min max median quantile \
    quantile_cont quantile_disc var_pop var_samp variance stddev stddev_pop stddev_samp sem \
    entropy mad covar_pop covar_samp corr regr_avgx regr_avgy regr_sxx regr_sxy regr_syy regr_slope \
    regr_intercept regr_r2 skewness kurtosis kurtosis_pop";

/// Those that no order changes, if they take no float.
const EXACT: &str = "sum avg mean min max median quantile quantile_cont quantile_disc mad \
    bit_and bit_or bit_xor bool_and bool_or";

/// The functions in which DuckDB's library for x86-64 Linux fuses a multiply with an add, as specgen
/// always does, or in which its other libraries do.
const FUSED: &str = "list_distance list_inner_product list_dot_product list_negative_inner_product \
    list_negative_dot_product list_cosine_similarity list_cosine_distance <-> <=> array_distance \
    array_inner_product array_dot_product array_negative_inner_product array_negative_dot_product \
    array_cosine_similarity array_cosine_distance array_cross_product jaro_winkler_similarity \
    list_aggregate list_aggr array_aggregate array_aggr aggregate";

/// Whether the DuckDB that a build asks is not the one whose bits specgen gives.
const IS_OTHER_LIBRARY: bool =
    !cfg!(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"));

/// How far two right answers can be apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slack {
    /// Not at all.
    #[default]
    None,
    /// In the last digits of floats.
    Rounding,
    /// By any amount.
    Any,
}

#[derive(Clone, Debug)]
pub struct Leeway {
    /// For each output.
    pub columns: Vec<Slack>,
    /// Whether even the number of rows is open.
    pub has_open_rows: bool,
    /// The greatest sum of the magnitudes of a sum's terms, where that is known.
    pub magnitude: f64,
}

/// Gives the rows of some steps for one request, if it can.
pub type Ask<'a> = &'a mut dyn FnMut(Rows) -> Option<Vec<Vec<Value>>>;

impl Outline {
    /// The leeway for the request that `ask` knows, or without it, for any request.
    pub fn leeway(&self, ask: Option<Ask<'_>>) -> Leeway {
        Walk::new(self, ask, false).leeway()
    }

    /// The leeway against another run of training, which added up its statistics in its own order.
    pub fn leeway_from_training(&self) -> Leeway {
        Walk::new(self, None, true).leeway()
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|other| other == name)
}

struct Walk<'o, 'a> {
    outline: &'o Outline,
    ask: Option<Ask<'a>>,
    doubts_frozen: bool,
    before: Vec<&'o Step>,
    /// The slack of all a binder's columns, and that of single ones.
    binders: HashMap<Binder, Slack>,
    columns: HashMap<(Binder, usize), Slack>,
    frozen: HashSet<Binder>,
    known: HashMap<ExprId, Slack>,
    magnitude: f64,
    /// For the aggregates of one step: which keys tie in its rows, and what is added up over them.
    /// Each question is a program to compile, so none is asked twice.
    tied: HashMap<Vec<ExprId>, bool>,
    terms: Vec<ExprId>,
}

impl<'o, 'a> Walk<'o, 'a> {
    fn new(outline: &'o Outline, ask: Option<Ask<'a>>, doubts_frozen: bool) -> Self {
        let (before, binders, columns, frozen, known, magnitude) = Default::default();
        let (tied, terms) = Default::default();
        Self {
            outline,
            ask,
            doubts_frozen,
            before,
            binders,
            columns,
            frozen,
            known,
            magnitude,
            tied,
            terms,
        }
    }

    fn leeway(mut self) -> Leeway {
        let rows = &self.outline.rows;
        let has_open_rows = self.steps(&rows.steps);
        let columns = rows.columns.iter().map(|&id| self.slack(id)).collect();
        Leeway { columns, has_open_rows, magnitude: self.magnitude }
    }

    fn slack(&mut self, id: ExprId) -> Slack {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let expr = &self.outline.exprs[id];
        let operands = self.most(expr.args.iter().copied());
        let is_smooth = match &expr.op {
            Op::At | Op::Cast { .. } | Op::Case | Op::Coalesce | Op::Try => true,
            Op::Call { name, .. } => is_among(name, SMOOTH),
            _ => false,
        };
        let slack = match (&expr.op, operands) {
            (Op::Column(binder, _), _) if self.frozen.contains(binder) && expr.ty.has_float() => {
                self.binders.get(binder).copied().unwrap_or(Slack::Rounding)
            }
            (Op::Column(binder, at), _) => {
                let slack = self.binders.get(binder).or(self.columns.get(&(*binder, *at)));
                slack.copied().unwrap_or_default()
            }
            (Op::IsNull, Slack::Rounding) => Slack::None,
            (_, Slack::Rounding) if !is_smooth || !expr.ty.has_float() => Slack::Any,
            _ => operands,
        };
        let slack = match &expr.op {
            Op::Call { name, .. }
                if IS_OTHER_LIBRARY && is_among(name, FUSED) && expr.ty.has_float() =>
            {
                slack.max(Slack::Rounding)
            }
            // A fraction of an interval may come out a microsecond apart.
            Op::Call { name, .. }
                if IS_OTHER_LIBRARY
                    && &**name == "*"
                    && expr.ty == Type::Interval
                    && expr.args.iter().any(|&arg| self.outline.exprs[arg].ty.has_float()) =>
            {
                Slack::Any
            }
            _ => slack,
        };
        self.known.insert(id, slack);
        slack
    }

    fn most(&mut self, ids: impl IntoIterator<Item = ExprId>) -> Slack {
        ids.into_iter().map(|id| self.slack(id)).max().unwrap_or_default()
    }

    /// The values of `columns` in the rows of `steps`.
    fn values(&mut self, steps: &[Step], columns: Vec<ExprId>) -> Option<Vec<Vec<Value>>> {
        let ask = self.ask.as_mut()?;
        ask(Rows { steps: self.before.iter().copied().chain(steps).cloned().collect(), columns })
    }

    /// Whether two rows of `steps` may have the same `keys`.
    fn ties(&mut self, steps: &[Step], keys: Vec<ExprId>) -> bool {
        self.values(steps, keys).is_none_or(|mut rows| {
            rows.sort_by(|a, b| a.sql_cmp(b));
            rows.windows(2).any(|pair| pair[0].sql_eq(&pair[1]))
        })
    }

    /// Whether it is open which rows the steps give.
    fn steps(&mut self, steps: &'o [Step]) -> bool {
        let (depth, mut is_open) = (self.before.len(), false);
        for step in steps {
            if self.step(step, 0) {
                is_open |= step.repeater().is_some() || !step.never_drops();
                self.open(step);
            }
            self.before.push(step);
        }
        self.before.truncate(depth);
        is_open
    }

    fn open(&mut self, step: &Step) {
        if let Some(binder) = step.binder() {
            self.binders.insert(binder, Slack::Any);
            // A scan's own conditions have read its columns.
            self.known.retain(|&id, _| self.outline.exprs.is_free_of(id, &[binder]));
        }
    }

    fn export(&mut self, binder: Binder, rows: &Rows, first: usize) {
        for (at, &id) in (first..).zip(&rows.columns) {
            let slack = self.slack(id);
            let known = self.columns.entry((binder, at)).or_default();
            *known = slack.max(*known);
        }
    }

    /// Whether it is open which rows the step gives. Its columns are numbered from `first`.
    fn step(&mut self, step: &'o Step, first: usize) -> bool {
        match step {
            Step::Compute(_) => false,
            Step::Range { first, last, .. } => self.most([*first, *last]) > Slack::None,
            Step::Filter(condition) => self.slack(condition.test) > Slack::None,
            Step::Unnest { binder, lists } => {
                self.export(*binder, &Rows { steps: Vec::new(), columns: lists.clone() }, 0);
                self.most(lists.iter().copied()) == Slack::Any
            }
            Step::Scan(scan) => {
                if let Some((group, first)) = self.outline.frozen_groups.get(&scan.binder)
                    && self.step(group, *first)
                {
                    return true;
                }
                let keys: Vec<ExprId> = scan.order.iter().map(|key| key.key).collect();
                let tests = scan.conditions.iter().map(|condition| condition.test);
                let is_open = self.most(tests.chain(keys.clone())) > Slack::None;
                if self.doubts_frozen && scan.origin != Origin::Static {
                    self.frozen.insert(scan.binder);
                }
                // Ties of these two kinds are refused, or cannot be.
                let may_tie = scan.take == Take::First
                    && scan.origin != Origin::Partitions
                    && scan.asof.is_empty();
                is_open || may_tie && self.ties(&scan.each_match(), keys)
            }
            Step::Union { binder, branches } => branches.iter().fold(false, |is_open, rows| {
                let is_open = self.steps(&rows.steps) || is_open;
                self.export(*binder, rows, 0);
                is_open
            }),
            Step::Optional { binder, rows, take } => {
                let is_open = self.steps(&rows.steps);
                self.export(*binder, rows, 0);
                is_open || *take == Take::First && self.ties(&rows.steps, Vec::new())
            }
            Step::Sort { binder, rows, order, offset, limit } => {
                let keys: Vec<ExprId> = order.iter().map(|key| key.key).collect();
                let is_open = self.steps(&rows.steps);
                self.export(*binder, rows, 0);
                if self.most(keys.clone()) > Slack::None || self.ties(&rows.steps, keys) {
                    self.columns.insert((*binder, rows.columns.len()), Slack::Any);
                    return is_open || *offset > 0 || limit.is_some();
                }
                is_open
            }
            Step::Keep { binder, rows, windows } => {
                let is_open = self.steps(&rows.steps);
                self.export(*binder, rows, windows.len());
                for (at, window) in windows.iter().enumerate() {
                    let slack = self.window(rows, window);
                    self.columns.insert((*binder, at), slack);
                }
                self.end_aggregates(&rows.steps);
                is_open
            }
            Step::Stream { binder, rows, windows } => {
                // One event says nothing of the others in its frames.
                let (is_open, ask) = (self.steps(&rows.steps), self.ask.take());
                self.export(*binder, rows, windows.len());
                for (at, window) in windows.iter().enumerate() {
                    let slack = match self.window(rows, window) {
                        Slack::Rounding if ask.is_some() => Slack::Any,
                        slack => slack,
                    };
                    self.columns.insert((*binder, at), slack);
                }
                self.ask = ask;
                is_open
            }
            Step::Group { binder, keys, aggregates, .. } => {
                let is_open = self.steps(&keys.steps);
                for (at, aggregate) in (first + keys.columns.len()..).zip(aggregates) {
                    let slack = self.aggregate(keys, aggregate);
                    self.columns.insert((*binder, at), slack);
                }
                self.end_aggregates(&keys.steps);
                is_open || self.most(keys.columns.iter().copied()) > Slack::None
            }
        }
    }

    fn window(&mut self, rows: &Rows, window: &Window) -> Slack {
        let Window { function, call, frame, .. } = window;
        let offsets = frame.offsets().map(|(_, offset)| offset);
        if self.most(window.keys().chain(offsets)) > Slack::None {
            return Slack::Any;
        }
        let counts_rows = frame.offsets().any(|(unit, _)| unit == Unit::Rows);
        let (mut keys, inner): (Vec<_>, Vec<_>) =
            (window.keys().collect(), call.order.iter().map(|key| key.key).collect());
        if counts_rows && self.ties(&rows.steps, keys.clone())
            || self.most(inner.clone()) > Slack::None
        {
            return Slack::Any;
        }
        if *function == Function::Aggregate {
            let partitions = Rows { steps: rows.steps.clone(), columns: window.partitions.clone() };
            // The window's own order settles that of a frame's rows, but not how a sum is split up.
            let is_sum = is_among(&call.name, SUMS) && call.ty.has_float();
            let order = window.order.iter().filter(|_| !is_sum && !call.is_distinct);
            let is_chosen = call.name.starts_with("arg") || call.name.ends_with("_by");
            let order = call.order.iter().chain(order.filter(|_| !is_chosen)).copied().collect();
            return self.aggregate(&partitions, &Aggregate { order, ..call.clone() });
        }
        keys.extend(inner);
        let sees_ties = !matches!(
            function,
            Function::Rank
                | Function::DenseRank
                | Function::PercentRank
                | Function::CumeDist
                | Function::Order
        );
        match self.most(call.args.iter().copied().skip(1)) {
            Slack::None if !sees_ties || !self.ties(&rows.steps, keys) => self.most(call.inputs()),
            _ => Slack::Any,
        }
    }

    fn aggregate(&mut self, groups: &Rows, aggregate: &Aggregate) -> Slack {
        let (name, exprs) = (&*aggregate.name, &self.outline.exprs);
        let takes_float = aggregate.args.iter().any(|&arg| exprs[arg].ty.has_float());
        let is_sum = is_among(name, SUMS) && aggregate.ty.has_float();
        let inputs = self.most(aggregate.inputs());
        if inputs == Slack::Any || inputs == Slack::Rounding && (!is_sum || aggregate.is_distinct) {
            return Slack::Any;
        }
        if name.contains("count") || is_among(name, EXACT) && !takes_float {
            return inputs;
        }
        let order = aggregate.order.iter().map(|key| key.key);
        let by = aggregate.args.get(1).filter(|_| name.starts_with("arg") || name.ends_with("_by"));
        let keys = Vec::from_iter(groups.columns.iter().copied().chain(by.copied()).chain(order));
        let known = self.tied.get(&keys).copied();
        let ties = known.unwrap_or_else(|| self.ties(&groups.steps, keys.clone()));
        self.tied.insert(keys, ties);
        if !ties {
            return inputs.max(if IS_OTHER_LIBRARY && is_sum {
                Slack::Rounding
            } else {
                Slack::None
            });
        }
        if !is_sum {
            return Slack::Any;
        }
        self.terms.push(aggregate.args[0]);
        Slack::Rounding
    }

    fn end_aggregates(&mut self, steps: &[Step]) {
        self.tied.clear();
        let terms = std::mem::take(&mut self.terms);
        // One term that traps must not hide the others.
        if !terms.is_empty() && self.weigh(steps, &terms).is_none() && terms.len() > 1 {
            terms.chunks(1).for_each(|term| _ = self.weigh(steps, term));
        }
    }

    fn weigh(&mut self, steps: &[Step], terms: &[ExprId]) -> Option<()> {
        let rows = self.values(steps, terms.to_vec())?;
        for at in 0..terms.len() {
            let values = rows.iter().filter_map(|row| specgen_ir::weights::number(&row[at]));
            self.magnitude = self.magnitude.max(values.map(f64::abs).sum());
        }
        Some(())
    }
}
