//! A vector's rows joined with a table of weights and summed by group: a matrix times a vector.
//!
//! The kernel runs only for a request that has one finite value for each of the matrix's inputs,
//! in order. Then every group has rows, and a missing cell adds nothing, as a zero does. Any other
//! request takes the general join, which adds in the same order.

use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::weights::{Dense, Kind, Real, number};
use specgen_runtime::__v1::order::SqlOrd;

use super::Finder;
use crate::model::Embedded;
use crate::plan::nest::lone_scan;
use crate::plan::step::binders;
use crate::plan::{Aggregate, Binder, Condition, ExprId, Op, Rows, Step};

/// A matrix with fewer cells, or with more than so many for each row of its table, gains nothing.
const FEWEST_CELLS: usize = 8;
const MOST_SPARSE: usize = 16;

/// The aggregates that give the one value that a group holds.
const ANY_VALUE: [&str; 6] = ["any_value", "arbitrary", "first", "last", "min", "max"];

/// A column of the grouped rows.
#[derive(Clone, Copy)]
enum Column {
    /// A key, or what must be the same throughout a group.
    Static(ExprId),
    /// The sum of the vector times this weight.
    Sum(ExprId),
}

/// Sorted values with no two equal, and the position among them of each that there was.
fn ranks(values: Vec<Value>) -> (Vec<Value>, Vec<usize>) {
    let mut sorted = values.clone();
    sorted.sort_by(Value::sql_cmp);
    sorted.dedup_by(|a, b| a.sql_eq(b));
    let rank = |value| sorted.partition_point(|other| other.sql_cmp(value).is_lt());
    let ranks = values.iter().map(rank).collect();
    (sorted, ranks)
}

impl Finder<'_, '_> {
    pub(super) fn product(&mut self, step: &Step) -> Option<Step> {
        let Step::Group { binder, keys, aggregates, by_arrival: false } = step else { return None };
        let last = keys.steps.iter().rposition(|step| step.binder().is_some())?;
        let (vector, mut scan) = (&keys.steps[..last], lone_scan(&keys.steps[last..])?);
        let joins =
            scan.conditions.extract_if(.., |c| !self.planner.exprs.is_of(c.test, scan.binder));
        let [join] = joins.collect::<Vec<_>>()[..] else { return None };
        let key = self.planner.key(join.test, scan.binder).filter(|key| !key.matches_null)?;
        let (x, columns) = self.columns(keys, aggregates, scan.binder)?;
        if [x, key.probe].iter().any(|&id| self.is_risky(id, vector)) {
            return None;
        }

        let statics = columns.iter().map(|(Column::Static(id) | Column::Sum(id))| *id);
        let ids: Vec<ExprId> = [key.stored].into_iter().chain(statics).collect();
        let mut values = self.fetch(&self.static_rows(&scan)?, &ids)?;
        let (inputs, input_of) = ranks(values.remove(0));
        let group = |row| {
            Value::Struct(
                values[..keys.columns.len()].iter().map(|v| Value::clone(&v[row])).collect(),
            )
        };
        let (groups, group_of) = ranks((0..input_of.len()).map(group).collect());
        let cells = inputs.len().checked_mul(groups.len())?;
        if inputs.last()?.is_null()
            || !(FEWEST_CELLS..=MOST_SPARSE * input_of.len()).contains(&cells)
        {
            return None;
        }
        let mut is_filled = vec![false; cells];
        let cell_of: Vec<usize> =
            input_of.iter().zip(&group_of).map(|(z, y)| z * groups.len() + y).collect();
        if cell_of.iter().any(|&cell| std::mem::replace(&mut is_filled[cell], true)) {
            return None;
        }

        let Listed { mut steps, xs, is_ordered, general } =
            self.listed(step, last, join, key.probe, x, &inputs)?;
        let (mut lists, real) = (Vec::new(), Real::of(&self.planner.exprs[x].ty)?);
        for (column, values) in columns.iter().zip(&values) {
            lists.push(match *column {
                Column::Static(id) => {
                    let mut each = vec![Value::Null; groups.len()];
                    group_of.iter().zip(values).for_each(|(&at, value)| each[at] = value.clone());
                    if group_of.iter().zip(values).any(|(&at, value)| each[at] != *value) {
                        return None;
                    }
                    let ty = Type::list(self.planner.exprs[id].ty.clone());
                    self.planner.exprs.constant(&ty, Value::List(each.into()))
                }
                Column::Sum(_) => {
                    let mut weights = vec![0.0; cells];
                    for (&cell, weight) in cell_of.iter().zip(values) {
                        weights[cell] = number(weight)?;
                    }
                    let dense =
                        Dense { real, sums: Real::F64, start: vec![0.0; groups.len()], weights };
                    let dense = self.own(&scan.source.name, Kind::Dense(dense));
                    self.embed(Embedded::Product(dense), vec![xs], Type::list(Type::Double))
                }
            });
        }

        let is_finite = self.embed(Embedded::IsFinite(inputs.len()), vec![xs], Type::Boolean);
        let is_whole = self.planner.test(Op::And, &[is_ordered, is_finite]);
        let is_not = self.planner.test(Op::Not, &[is_whole]);
        let types: Vec<Type> =
            lists.iter().filter_map(|&id| self.planner.exprs[id].ty.element().cloned()).collect();
        let mut branch = |test: Option<ExprId>, step: &dyn Fn(Binder) -> Step, steps: Vec<Step>| {
            let binder = self.planner.binder();
            let columns =
                types.iter().enumerate().map(|(at, ty)| self.planner.exprs.column(binder, at, ty));
            let steps = steps.into_iter().chain(test.map(Step::filter)).chain([step(binder)]);
            Rows { steps: steps.collect(), columns: columns.collect() }
        };
        let fast = branch(
            Some(is_whole),
            &|binder| Step::Unnest { binder, lists: lists.clone() },
            Vec::new(),
        );
        let Step::Group { keys, aggregates, .. } = general else { return None };
        let regroup = |binder| Step::Group {
            by_arrival: false,
            binder,
            keys: keys.clone(),
            aggregates: aggregates.clone(),
        };
        let mut branches = vec![fast, branch(Some(is_not), &regroup, Vec::new())];
        if !steps.is_empty() {
            let either = |binder| Step::Union { binder, branches: branches.clone() };
            branches = vec![branch(None, &either, std::mem::take(&mut steps))];
        }
        Some(Step::Union { binder: *binder, branches })
    }

    /// The vector's value, and what each key and aggregate is.
    fn columns(
        &self,
        keys: &Rows,
        aggregates: &[Aggregate],
        table: Binder,
    ) -> Option<(ExprId, Vec<Column>)> {
        let exprs = &self.planner.exprs;
        let is_plain =
            |id: ExprId| !exprs[id].ty.has_enum() && exprs[id].ty.unsupported().is_none();
        let fixed =
            |id: ExprId| (exprs.is_of(id, table) && is_plain(id)).then_some(Column::Static(id));
        let mut columns: Vec<Column> =
            keys.columns.iter().map(|&key| fixed(key)).collect::<Option<_>>()?;
        let mut vector = None;
        for aggregate in aggregates {
            let Aggregate { name, args, is_distinct: false, filter: None, order, ty, .. } =
                aggregate
            else {
                return None;
            };
            let (&[arg], []) = (&args[..], &order[..]) else { return None };
            if ANY_VALUE.contains(&&**name) {
                columns.push(fixed(arg)?);
                continue;
            }
            let product =
                self.uncast(arg).filter(|&inner| exprs[inner].ty == Type::Float).unwrap_or(arg);
            let ("sum", Type::Double, ("*", &[a, b])) = (&**name, ty, self.call(product)?) else {
                return None;
            };
            let fits = |&(x, weight): &(ExprId, ExprId)| {
                exprs.is_free_of(x, &[table]) && exprs.is_of(weight, table)
            };
            let (x, weight) = [(a, b), (b, a)].into_iter().find(fits)?;
            (*vector.get_or_insert(x) == x).then(|| columns.push(Column::Sum(weight)))?;
        }
        Some((vector.filter(|_| !keys.columns.is_empty())?, columns))
    }

    /// Whether evaluating it for each of the vector's rows could raise an error that SQL does not.
    fn is_risky(&self, id: ExprId, vector: &[Step]) -> bool {
        let is_named =
            |step: &Step| matches!(step, Step::Compute(named) if named.iter().any(|n| n.1 == id));
        !vector.iter().any(is_named) && self.planner.can_fail(id)
    }

    /// The vector as a list. Its steps are the first `count` of the group's, its position is `z`,
    /// and its value `x`.
    fn listed(
        &mut self,
        group: &Step,
        count: usize,
        join: Condition,
        z: ExprId,
        x: ExprId,
        inputs: &[Value],
    ) -> Option<Listed> {
        let Step::Group { binder, keys, aggregates, by_arrival: false } = group else {
            return None;
        };
        let (vector, rest) = keys.steps.split_at(count);
        let types = [z, x].map(|id| self.planner.exprs[id].ty.clone());
        let is_counted = inputs.iter().cloned().eq((1..=inputs.len() as i128).map(Value::Int));
        let mut steps = vector.iter().filter(|step| !matches!(step, Step::Compute(_)));
        if let (Some(Step::Unnest { binder, lists }), None) = (steps.next(), steps.next())
            && is_counted
            && let Some(xs) =
                self.unnested(x, *binder, lists).filter(|&xs| self.counts(z, *binder, lists, xs))
        {
            let cast = Op::Cast { is_try: false };
            let is_cast = self.planner.exprs[xs].ty.element() != Some(&types[1]);
            let xs = if is_cast {
                self.planner.make(cast, vec![xs], Type::list(types[1].clone()), None)
            } else {
                xs
            };
            let is_ordered = self.planner.exprs.boolean(true);
            return Some(Listed { steps: Vec::new(), xs, is_ordered, general: group.clone() });
        }

        // Positions that come with the request are those of a sparse vector.
        let is_sparse = |step: &Step| match step {
            Step::Unnest { binder, lists } => self
                .unnested(z, *binder, lists)
                .is_some_and(|zs| matches!(self.planner.exprs[zs].op, Op::Column(..))),
            _ => false,
        };
        if binders(vector).is_empty() || vector.iter().any(is_sparse) || types[0].has_enum() {
            return None;
        }
        let (gathered, again) = (self.planner.binder(), self.planner.binder());
        let [zs, xs] = [0, 1]
            .map(|at| self.planner.exprs.column(gathered, at, &Type::list(types[at].clone())));
        let lists = [z, x].into_iter().zip(&types);
        let lists = lists
            .map(|(id, ty)| Aggregate::plain("list", vec![id], Type::list(ty.clone())))
            .collect();
        let gather = Step::Group {
            by_arrival: false,
            binder: gathered,
            keys: Rows { steps: vector.to_vec(), columns: Vec::new() },
            aggregates: lists,
        };
        let wanted =
            self.planner.exprs.constant(&Type::list(types[0].clone()), Value::List(inputs.into()));
        let is_ordered = self.planner.test(Op::Same, &[zs, wanted]);

        let swaps =
            [(z, 0), (x, 1)].map(|(id, at)| (id, self.planner.exprs.column(again, at, &types[at])));
        let mut swap = |id| self.planner.rewrite(id, &mut swaps.into(), &|_, _| None);
        let (mut steps, mut aggregates) =
            (vec![Step::Unnest { binder: again, lists: vec![zs, xs] }], aggregates.clone());
        steps.extend(rest.iter().filter_map(|step| match step {
            Step::Compute(_) => None,
            Step::Filter(filter) if filter.test == join.test => {
                Some(Step::Filter(Condition { test: swap(join.test), ..join }))
            }
            other => Some(other.clone()),
        }));
        aggregates.iter_mut().for_each(|aggregate| aggregate.args[0] = swap(aggregate.args[0]));
        let general = Step::Group {
            by_arrival: false,
            binder: *binder,
            keys: Rows { steps, ..keys.clone() },
            aggregates,
        };
        Some(Listed { steps: vec![gather], xs, is_ordered, general })
    }

    /// The list whose element `id` is, before any cast that cannot fail.
    fn unnested(&self, id: ExprId, unnest: Binder, lists: &[ExprId]) -> Option<ExprId> {
        let id = self.uncast(id).filter(|_| !self.planner.can_fail(id)).unwrap_or(id);
        let Op::Column(binder, at) = self.planner.exprs[id].op else { return None };
        lists.get(at).copied().filter(|_| binder == unnest)
    }

    /// Whether `z` is the position from 1 in `xs`.
    fn counts(&self, z: ExprId, unnest: Binder, lists: &[ExprId], xs: ExprId) -> bool {
        let exprs = &self.planner.exprs;
        let is_one = |id: &ExprId| exprs.value_of(*id) == Some(&Value::Int(1));
        let is_length = |id: ExprId| match self.call(id) {
            Some(("array_length" | "len" | "length", [list, dimension @ ..])) => {
                self.uncast(*list).unwrap_or(*list) == self.uncast(xs).unwrap_or(xs)
                    && dimension.iter().all(is_one)
            }
            _ => false,
        };
        match self.unnested(z, unnest, lists).and_then(|zs| self.call(zs)) {
            Some(("generate_series", [first, last])) => is_one(first) && is_length(*last),
            _ => exprs[z].op == Op::Column(unnest, lists.len()),
        }
    }
}

struct Listed {
    /// What must run before the list can be read.
    steps: Vec<Step>,
    xs: ExprId,
    /// Whether the list's positions are the matrix's inputs, provided that it is as long.
    is_ordered: ExprId,
    /// The group, as it runs after `steps`.
    general: Step,
}
