//! Proves that, given `key` or `group`, no operator of a plan mixes the rows of two requests.
//!
//! Each read of the request table stands for some request. The proof follows which columns hold a
//! read's key. An operator that looks at many rows must keep them apart by that key, and two reads
//! must be joined by it. Then DuckDB's answer for all the requests is their answers one by one.

mod flow;

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;
use specgen_ir::types::Column;

use self::flow::{Carried, Flow, Held, Presence, Read};
pub(super) use self::flow::{column, conjuncts};
use super::{BoundPlan, function_name, items, scans, text};

/// What tells requests apart.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    /// The request table's name in the database.
    pub table: &'a str,
    pub inputs: &'a [Column],
    /// The positions of `key` and of `group`. Either is enough, unless it is empty.
    pub sets: [&'a [usize]; 2],
    pub stream: Option<usize>,
}

impl Keys<'_> {
    fn is_time(&self, held: Held) -> bool {
        held.sure().is_some_and(|key| Some(key.input) == self.stream)
    }
}

/// What mixes requests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its function, and how many keys it is partitioned by.
    Window(String, usize),
    Aggregate,
    Distinct,
    Limit,
    /// EXCEPT or INTERSECT, or a UNION ALL with rows of no request.
    SetOperation,
    /// Two reads of the request table that are not joined by the key.
    Join,
    /// An outer join or a subquery that keeps the static rows that no request matches.
    Unmatched,
    /// An IN that is NULL, and not false, if another request's key is NULL.
    NullKey,
}

#[derive(Default)]
pub struct Owners {
    /// Inner ones first.
    pub faults: Vec<Fault>,
    /// Whether the result's rows come from reads that no join has tied together.
    pub is_loose: bool,
    /// Why some of them belong to no request.
    pub strays: Option<Fault>,
    /// Whether the result's columns hold the whole key.
    pub has_key: bool,
    /// Whether the outermost join's right side is of the same request as its left.
    pub is_tied: bool,
    /// Whether the result's first column is the stream's time.
    pub has_time: bool,
    /// The calls of window functions that are over the stream.
    streamed: HashSet<*const Json>,
    widths: HashMap<*const Json, usize>,
    /// For each operator, its columns that always equal an input of the key, with that input.
    held: HashMap<*const Json, Vec<(usize, usize)>>,
}

impl Owners {
    pub fn of(plan: &BoundPlan, keys: &Keys<'_>) -> Self {
        let (owners, ctes, outer) = Default::default();
        let mut walk = Walk { keys, owners, ctes, outer, fresh: 0 };
        let root = walk.flow(&plan.0);
        let has_key = !root.reads.is_empty() && root.is_parted_by(keys, &root.columns);
        let has_time = root.columns.first().is_some_and(|&held| keys.is_time(held));
        let (is_loose, strays) = (root.reads.len() > 1, root.open.first().map(|it| it.1.clone()));
        Self { is_loose, strays, has_key, has_time, is_tied: root.is_tied, ..walk.owners }
    }

    /// The first reason why the plan cannot be served as a whole query.
    pub fn fault(&self) -> Option<&Fault> {
        let fault = self.faults.first().or(self.is_loose.then_some(&Fault::Join));
        fault.or(self.strays.as_ref())
    }

    pub(super) fn is_streamed(&self, call: &Json) -> bool {
        self.streamed.contains(&std::ptr::from_ref(call))
    }

    /// The number of an operator's columns.
    pub(super) fn width(&self, node: &Json) -> usize {
        self.widths.get(&std::ptr::from_ref(node)).copied().unwrap_or(0)
    }

    pub(super) fn held(&self, node: &Json) -> &[(usize, usize)] {
        self.held.get(&std::ptr::from_ref(node)).map_or(&[], Vec::as_slice)
    }
}

struct Walk<'k> {
    keys: &'k Keys<'k>,
    owners: Owners,
    ctes: HashMap<u64, Flow>,
    /// The outer row's columns, for each correlated subquery around the operator.
    outer: Vec<Vec<Held>>,
    fresh: u32,
}

impl Walk<'_> {
    fn fresh(&mut self) -> u32 {
        self.fresh += 1;
        self.fresh
    }

    fn check(&mut self, holds: bool, fault: Fault) -> bool {
        self.owners.faults.extend((!holds).then_some(fault));
        holds
    }

    /// Checks that `keys` keep the requests of `input` apart.
    fn parted(&mut self, input: &Flow, keys: &[Held], fault: Fault) -> bool {
        let has_unmatched = input.open.iter().any(|(_, cause)| *cause == Fault::Unmatched);
        let fault = if has_unmatched { Fault::Unmatched } else { fault };
        self.check(input.reads.len() < 2, Fault::Join)
            && self.check(input.is_parted_by(self.keys, keys), fault)
    }

    fn child(&mut self, node: &Json, at: usize) -> Flow {
        items(node, "children").get(at).map(|child| self.flow(child)).unwrap_or_default()
    }

    fn flow(&mut self, node: &Json) -> Flow {
        let flow = match text(node, "type").trim_start_matches("LOGICAL_") {
            "CROSS_PRODUCT" | "COMPARISON_JOIN" | "ANY_JOIN" | "DELIM_JOIN" | "ASOF_JOIN"
            | "POSITIONAL_JOIN" => self.join(node),
            "UNION" => self.union(node),
            "EXCEPT" | "INTERSECT" => self.set_difference(node),
            "MATERIALIZED_CTE" => {
                let definition = self.child(node, 0);
                self.ctes.insert(node["table_index"].as_u64().unwrap_or_default(), definition);
                self.child(node, 1)
            }
            "CTE_REF" => {
                let known = node["cte_index"].as_u64().and_then(|index| self.ctes.get(&index));
                let unknown = || Flow::of_no_request(items(node, "chunk_types").len());
                let mut flow = known.cloned().unwrap_or_else(unknown);
                for read in flow.reads.clone() {
                    flow.rename(read, Read(self.fresh()));
                }
                flow.renumber_joins(|| self.fresh());
                flow
            }
            "DELIM_GET" => {
                Flow { columns: self.outer.last().cloned().unwrap_or_default(), ..Flow::default() }
            }
            "DUMMY_SCAN" => Flow::of_no_request(1),
            "EMPTY_RESULT" => Flow::of_no_request(items(node, "return_types").len()),
            "GET" if scans(node, self.keys.table) => self.request(node),
            kind => {
                let input = self.child(node, 0);
                self.check(!input.reads_doubt(node, kind == "FILTER"), Fault::NullKey);
                self.unary(kind, node, input)
            }
        };
        let held =
            flow.columns.iter().enumerate().filter_map(|(at, held)| Some((at, held.sure()?.input)));
        self.owners.held.insert(node, held.collect());
        self.owners.widths.insert(node, flow.columns.len());
        flow
    }

    fn request(&mut self, node: &Json) -> Flow {
        let (Keys { inputs, sets, stream, .. }, read) = (*self.keys, Read(self.fresh()));
        let column = |column: &Json| {
            let name = items(node, "names").get(column["index"].as_u64()? as usize)?.as_str()?;
            let mut keys = sets.iter().copied().flatten().copied().chain(stream);
            let input = keys.find(|&at| inputs[at].name.eq_ignore_ascii_case(name))?;
            Some(Held::Key(Carried { read, input, presence: Presence::Always }))
        };
        let columns = items(node, "column_indexes").iter().map(|it| column(it).unwrap_or_default());
        Flow { columns: columns.collect(), reads: vec![read], ..Flow::default() }
    }

    fn unary(&mut self, kind: &str, node: &Json, mut input: Flow) -> Flow {
        let expressions = items(node, "expressions");
        let others = |count| vec![Held::Other; count];
        let columns = match kind {
            "PROJECTION" => input.all_held(expressions),
            "FILTER" => {
                conjuncts(expressions).into_iter().for_each(|test| input.learn(self.keys, test));
                picked(&input.columns, node, "projection_map")
            }
            "GET" => {
                let passed = !items(node, "projected_input").is_empty();
                let passed = passed.then(|| picked(&input.columns, node, "projected_input"));
                [others(items(node, "column_indexes").len()), passed.unwrap_or_default()].concat()
            }
            "EXPRESSION_GET" => others(items(node, "expr_types").len()),
            "UNNEST" => [&input.columns[..], &others(expressions.len())].concat(),
            "WINDOW" => {
                for call in expressions {
                    let keys = input.all_held(items(call, "partitions"));
                    if !input.is_parted_by(self.keys, &keys) && self.is_by_time(&input, call) {
                        self.owners.streamed.insert(call);
                    } else {
                        self.parted(&input, &keys, Fault::Window(window_name(call), keys.len()));
                    }
                }
                [&input.columns[..], &others(expressions.len())].concat()
            }
            "AGGREGATE_AND_GROUP_BY" => return self.aggregate(node, input),
            "DISTINCT" => {
                let keys = input.all_held(items(node, "distinct_targets"));
                if !self.parted(&input, &keys, Fault::Distinct) {
                    return Flow::of_no_request(input.columns.len());
                }
                return input;
            }
            "LIMIT" if !self.check(input.reads.is_empty(), Fault::Limit) => {
                return Flow::of_no_request(input.columns.len());
            }
            "ORDER_BY" => picked(&input.columns, node, "projections"),
            "LIMIT" | "SAMPLE" => return input,
            // The decoder refuses the rest.
            _ => others(node["column_count"].as_u64().unwrap_or(0) as usize),
        };
        Flow { columns, ..input }
    }

    /// Whether a window is ordered first by the stream's time. DuckDB may cast that for a RANGE.
    fn is_by_time(&self, input: &Flow, call: &Json) -> bool {
        let [first, ..] = items(call, "orders") else { return false };
        let key =
            match (text(&first["expression"], "type"), items(&first["expression"], "children")) {
                ("OPERATOR_CAST", [inner]) => inner,
                _ => &first["expression"],
            };
        // `fit` may freeze a whole partition's.
        let has_frame = matches!(
            text(call, "type"),
            "WINDOW_AGGREGATE" | "WINDOW_FIRST_VALUE" | "WINDOW_LAST_VALUE" | "WINDOW_NTH_VALUE"
        );
        !(has_frame && text(call, "end").starts_with("UNBOUNDED"))
            && input.reads.len() == 1
            && input.open.is_empty()
            && first["type"] != "DESCENDING"
            && self.keys.is_time(input.held(key))
    }

    fn aggregate(&mut self, node: &Json, input: Flow) -> Flow {
        let (mut columns, calls) =
            (input.all_held(items(node, "groups")), items(node, "expressions"));
        for set in items(node, "grouping_sets") {
            let lacks = |at: usize| !set.as_array().is_some_and(|set| set.contains(&at.into()));
            (0..columns.len()).filter(|&at| lacks(at)).for_each(|at| columns[at] = Held::Other);
        }
        let is_own = self.parted(&input, &columns, Fault::Aggregate);
        columns.extend(calls.iter().map(|call| {
            match (function_name(call), items(call, "children")) {
                ("any_value" | "arbitrary" | "first" | "last" | "min" | "max", [only])
                    if call.get("filter").is_none() && !items(node, "groups").is_empty() =>
                {
                    input.held(only).sure().map(Held::Key).unwrap_or_default()
                }
                _ => Held::Other,
            }
        }));
        columns.extend(items(node, "grouping_functions").iter().map(|_| Held::Other));
        if is_own { Flow { columns, ..input } } else { Flow::of_no_request(columns.len()) }
    }

    fn union(&mut self, node: &Json) -> Flow {
        let mut branches = Vec::from_iter(items(node, "children").iter().map(|it| self.flow(it)));
        let own = Read(self.fresh());
        for branch in &mut branches {
            self.check(branch.reads.len() < 2, Fault::Join);
            branch.reads.clone().into_iter().for_each(|read| branch.rename(read, own));
        }
        let has_static = self.outer.is_empty()
            && branches.iter().any(|branch| branch.reads.is_empty())
            && branches.iter().any(|branch| !branch.reads.is_empty());
        branches.retain(|branch| !(has_static && branch.reads.is_empty()));
        let both = |mut all: Flow, next: Flow| {
            all.open.extend(next.open);
            self.check(all.reads == next.reads, Fault::SetOperation);
            all.columns.iter_mut().zip(next.columns).for_each(|(held, next)| *held = held.or(next));
            all.agreements.retain(|agreement| next.agreements.contains(agreement));
            Flow { is_bound: all.is_bound || next.is_bound, ..all }
        };
        let all = branches.into_iter().reduce(both).unwrap_or_default();
        if !has_static {
            return all;
        }
        all.with_static_rows(self.keys).unwrap_or_else(|| {
            self.owners.faults.push(Fault::SetOperation);
            Flow { columns: vec![Held::Other; all.columns.len()], ..all }
        })
    }

    fn set_difference(&mut self, node: &Json) -> Flow {
        let (left, mut right) = (self.child(node, 0), self.child(node, 1));
        let mut keys = left.columns.clone();
        if let (&[own], &[other]) = (&left.reads[..], &right.reads[..]) {
            right.rename(other, own);
            keys.iter_mut().zip(&right.columns).for_each(|(key, &other)| *key = key.or(other));
        }
        if self.check(right.reads.iter().all(|it| left.reads.contains(it)), Fault::SetOperation)
            && self.parted(&left, &keys, Fault::SetOperation)
        {
            return Flow { is_bound: left.is_bound || right.is_bound, ..left };
        }
        Flow::of_no_request(keys.len())
    }

    fn join(&mut self, node: &Json) -> Flow {
        let (operator, depth) = (text(node, "type"), self.outer.len());
        let left = match items(node, "children").first() {
            // DuckDB numbers the outer rows of some subqueries, and the numbers reach no output.
            Some(index) if numbers_outer_rows(index) => {
                let rows = self.child(index, 0);
                Flow { columns: [&rows.columns[..], &[Held::Other]].concat(), ..rows }
            }
            _ => self.child(node, 0),
        };
        if operator == "LOGICAL_DELIM_JOIN" {
            self.outer.push(left.all_held(items(node, "duplicate_eliminated_columns")));
        }
        let right = self.child(node, 1);
        self.outer.truncate(depth);

        let width = left.columns.len();
        let mut matched = Flow { is_bound: false, ..left.beside(&right) };
        self.check(!matched.reads_doubt(node, false), Fault::NullKey);
        let mut residuals = Vec::from_iter(node.get("condition"));
        for condition in items(node, "conditions") {
            let sides = [(&condition["left"], 0), (&condition["right"], width)];
            match text(condition, "comparison") {
                "INVALID" => residuals.push(&condition["left"]),
                kind => matched.equate(self.keys, kind, sides),
            }
        }
        conjuncts(residuals).into_iter().for_each(|test| matched.learn(self.keys, test));

        let kind = node["join_type"].as_str().unwrap_or("INNER");
        let is_tied = right.is_bound || matched.reads.len() < left.reads.len() + right.reads.len();
        let mut flow = match kind {
            "INNER" if operator != "LOGICAL_ASOF_JOIN" => matched,
            // The static rows that find no match have no key, so a later join on it drops them.
            "LEFT"
                if operator == "LOGICAL_COMPARISON_JOIN"
                    && self.outer.is_empty()
                    && let ([], &[read]) = (&left.reads[..], &right.reads[..]) =>
            {
                let optional = right.columns.iter().map(|it| it.only(Presence::Maybe));
                let columns = left.columns.iter().copied().chain(optional).collect();
                Flow {
                    columns,
                    reads: vec![read],
                    open: vec![(read, Fault::Unmatched)],
                    ..Flow::default()
                }
            }
            _ => self.outer_join(kind, [&left, &right], matched),
        };
        let (kept, added) = flow.columns.split_at(width);
        let added = match kind {
            "SEMI" | "ANTI" => Vec::new(),
            "MARK" if right.reads.is_empty() || self.is_two_valued(node, [&left, &right]) => {
                vec![Held::Other]
            }
            "MARK" => vec![Held::Doubt],
            _ => picked(added, node, "right_projection_map"),
        };
        flow.columns = [picked(kept, node, "left_projection_map"), added].concat();
        Flow { is_tied, is_bound: flow.is_bound || left.is_bound || right.is_bound, ..flow }
    }

    /// A join in which a row's fate depends on all its matches, so those must be of its own request.
    fn outer_join(&mut self, kind: &str, [left, right]: [&Flow; 2], mut matched: Flow) -> Flow {
        let (kept, sought) = if kind == "RIGHT" { (right, left) } else { (left, right) };
        let width = left.columns.len();
        // What holds of the matches need not hold of the rows that are kept.
        let lost = kept.reads.iter().filter(|read| !matched.reads.contains(read)).count();
        // One kept read may have become the other side's, but not that of a row outside.
        let is_tied = matched.reads.len() == kept.reads.len()
            && (lost == 0 || kept.reads.len() == 1 && !matched.is_bound);
        let fault = if kept.reads.is_empty() { Fault::Unmatched } else { Fault::Join };
        let is_sound = self.check(is_tied, fault)
            && self.check(kind != "FULL" || left.reads.len() < 2, Fault::Join)
            && self
                .check(kind != "FULL" || left.reads.len() == right.reads.len(), Fault::Unmatched);
        if !is_sound || lost > 0 && matched.reads.len() != 1 {
            let blank = Flow::of_no_request(sought.columns.len());
            return if kind == "RIGHT" { blank.beside(right) } else { left.beside(&blank) };
        }
        if let (&[now], &[before]) = (&matched.reads[..], &kept.reads[..]) {
            matched.rename(now, before);
        }
        let (join, mut right) = (self.fresh(), right.clone());
        if let (&[own], &[other], "FULL") = (&left.reads[..], &right.reads[..], kind) {
            right.rename(other, own);
        }
        let half = |side: &Flow, is_left| {
            Vec::from_iter(side.columns.iter().map(|it| it.only(Presence::Half { join, is_left })))
        };
        let rest =
            |columns: &[Held]| Vec::from_iter(columns.iter().map(|it| it.only(Presence::Maybe)));
        let columns = match kind {
            "INNER" => matched.columns,
            "FULL" => [half(left, true), half(&right, false)].concat(),
            "RIGHT" => [rest(&matched.columns[..width]), right.columns.clone()].concat(),
            _ => [left.columns.clone(), rest(&matched.columns[width..])].concat(),
        };
        let open = [&kept.open[..], if kind == "FULL" { &right.open } else { &[] }].concat();
        Flow { columns, open, is_bound: matched.is_bound, ..kept.clone() }
    }

    /// Whether an IN compares keys that cannot be NULL, so that other requests' rows are no match.
    fn is_two_valued(&self, node: &Json, [left, right]: [&Flow; 2]) -> bool {
        let keys = items(node, "conditions").iter().map(|condition| {
            let key = right.held(&condition["right"]).sure()?;
            let is_sure =
                left.held(&condition["left"]).sure().is_some_and(|it| it.input == key.input);
            (is_sure && !self.keys.inputs[key.input].nullable).then_some(Held::Key(key))
        });
        left.open.is_empty()
            && right.open.is_empty()
            && right.is_parted_by(self.keys, &Vec::from_iter(keys.flatten()))
    }
}

/// Whether an operator is a window that DuckDB made. A user's never has an alias in the plan.
pub(super) fn numbers_outer_rows(node: &Json) -> bool {
    let ("LOGICAL_WINDOW", [call]) = (text(node, "type"), items(node, "expressions")) else {
        return false;
    };
    matches!(text(call, "alias"), "delim_index" | "limit_rownum")
        && items(call, "partitions").is_empty()
}

/// The name that a query calls a window's function by, or one of them.
pub(super) fn window_name(call: &Json) -> String {
    match text(call, "type").trim_start_matches("WINDOW_") {
        "AGGREGATE" => function_name(call).to_owned(),
        "RANK_DENSE" => "dense_rank".to_owned(),
        other => other.to_ascii_lowercase(),
    }
}

/// The columns that a list of positions picks. An empty list picks all.
fn picked(columns: &[Held], node: &Json, field: &str) -> Vec<Held> {
    let pick = |at: &Json| columns.get(at.as_u64()? as usize).copied();
    match items(node, field) {
        [] => columns.to_vec(),
        positions => positions.iter().map(|at| pick(at).unwrap_or_default()).collect(),
    }
}
