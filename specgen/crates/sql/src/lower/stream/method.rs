//! How each window function gets its value from a stream's state.

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Ty, Var};

use super::series::{Frame, Series, Slot};
use super::{Lowerer, Own};
use crate::functions::aggregate::{self, Fold, Indexed};
use crate::functions::operand::Operand;
use crate::functions::{Arg, Call, cells, kernel, rows};
use crate::plan::{Aggregate, Edge, ExprId, Exprs, Function, Length, Setting, Window};

/// How many values from an end of a frame the state can keep at hand.
const MOST_ENDS: i64 = 8;

/// The folds whose value no order of the rows changes, and then those that no repeated value does.
const UNORDERED: [&str; 8] =
    ["count", "sum", "kahan", "product", "xor", "spread", "moments", "joint"];
const IDEMPOTENT: [&str; 4] = ["min", "max", "and", "or"];

pub(super) struct Method {
    pub frame: usize,
    way: Way,
}

enum Way {
    /// `row_number` and the ranks.
    Place,
    /// The number of the frame's rows.
    Size,
    /// A column of the frame's row with this number from 0, or of its last.
    Cell(usize, Option<i64>),
    /// The value that a feature has at this rank from one end.
    End(usize, i64),
    Fold(usize, &'static str, Fold),
    /// The feature's answer is the value itself.
    Counted(usize),
    Mode(usize),
    Ranks(usize),
    /// An aggregate over the frame's rows one by one, with the column of each input that has one.
    Scan(Aggregate, Vec<(ExprId, usize)>),
}

impl Method {
    pub fn plan(series: &mut Series, window: &Window, setting: &Setting) -> Result<Self> {
        let (mut edges, call) = (window.edges(series.exprs, setting)?, &window.call);
        let is_shifted = matches!(window.function, Function::Lag | Function::Lead);
        let mut rank = Some(0);
        if edges[1] == Edge::Groups(0) && goes_by_time(window, series.exprs, setting) {
            edges[1] = Edge::Earlier;
        }
        if let (Edge::Rows(back @ 1..), true) = (edges[0], is_shifted && window.ignores_nulls) {
            (edges, rank) = ([Edge::Unbounded, Edge::Rows(1)], Some(back - 1));
        }
        let drops = |flag: bool| flag && window.reads_frame();
        let (has_row, has_ties) = (!drops(window.frame.drops_row), !drops(window.frame.drops_ties));
        let (frame, is_running) =
            (series.frame(Frame { edges, has_row, has_ties }), edges[0] == Edge::Unbounded);
        let mut planner = Choice { series, frame, is_running };
        let way = match window.function {
            Function::Aggregate => planner.aggregate(call)?,
            Function::RowNumber | Function::Rank | Function::DenseRank => {
                let name = if window.function == Function::DenseRank { "dense" } else { "size" };
                planner.series.feature(name, frame, &[], &[]);
                Way::Place
            }
            _ if is_shifted => {
                let skips_nulls = window.ignores_nulls && is_running;
                planner.value(call.args[0], rank, (true, skips_nulls))?
            }
            Function::First | Function::Last if !call.order.is_empty() => {
                let name = match (window.function, window.ignores_nulls) {
                    (Function::First, true) => "any_value",
                    (Function::First, false) => "first",
                    (_, false) => "last",
                    _ => return Err(no_inner_order(call)),
                };
                planner.aggregate(&Aggregate { name: name.into(), ..call.clone() })?
            }
            _ if !call.order.is_empty() => return Err(no_inner_order(call)),
            function => {
                if let Some(&number) = call.args.get(1) {
                    let number = planner.series.exprs.value_of(number).and_then(|it| it.as_int());
                    rank = number.and_then(|it| i64::try_from(it - 1).ok()).filter(|&it| it >= 0);
                }
                planner.value(
                    call.args[0],
                    rank,
                    (function == Function::Last, window.ignores_nulls),
                )?
            }
        };
        Ok(Self { frame, way })
    }

    pub fn reads_frame(&self) -> bool {
        !matches!(self.way, Way::Place)
    }
}

/// Whether a window's value is the same however the events of one time are ordered, and its frame
/// has none of its own time but its row.
pub(super) fn goes_by_time(window: &Window, exprs: &Exprs, setting: &Setting) -> bool {
    let Aggregate { name, args, ty, .. } = &window.call;
    let types = Vec::from_iter(args.iter().map(|&id| exprs[id].ty.clone()));
    let feature = || aggregate::fold(name, &types, ty)?.feature(name, &types);
    let is_unordered = window.function == Function::Aggregate
        && (**name == *"entropy"
            || Indexed::order_of(name, &types).is_some_and(|(by, _)| by == 0)
            || feature().is_some_and(|it| UNORDERED.contains(&it) || IDEMPOTENT.contains(&it)));
    is_unordered
        && window.order.len() == 1
        && match window.edges(exprs, setting) {
            Ok([Edge::Range(..), Edge::Groups(0)]) => window.frame.drops_ties,
            Ok([Edge::Range(..), Edge::Range(_, length)]) => {
                matches!(length, Length::Ticks(1..))
                    && !window.counts_later_ties(exprs)
                    && !window.frame.drops_ties
            }
            _ => false,
        }
}

fn no_inner_order(call: &Aggregate) -> Error {
    Error::refused(format!(
        "over a stream, this `{}` cannot have an ORDER BY in its brackets",
        call.name
    ))
    .help("take an element of `list(x ORDER BY y) OVER` in its place")
}

struct Choice<'c, 'a> {
    series: &'c mut Series<'a>,
    frame: usize,
    is_running: bool,
}

impl Choice<'_, '_> {
    /// The value that has `rank` others between it and one end of the frame.
    fn value(
        &mut self,
        id: ExprId,
        rank: Option<i64>,
        (is_last, skips_nulls): (bool, bool),
    ) -> Result<Way> {
        let rank = rank.ok_or_else(|| {
            Error::refused("over a stream, the number in `nth_value` must be a constant from 1")
        })?;
        let (column, frame) = (self.series.column(Slot::Value(id))?, self.frame);
        if (self.is_running || skips_nulls) && rank < MOST_ENDS {
            let name = [["first", "firsts"], ["last", "lasts"]][usize::from(is_last)]
                [usize::from(rank > 0)];
            let mask = if skips_nulls { &[column][..] } else { &[] };
            return Ok(Way::End(self.series.feature(name, frame, mask, &[column]), rank));
        } else if skips_nulls {
            return Err(Error::refused(format!(
                "over a stream, IGNORE NULLS can reach at most {MOST_ENDS} values away"
            ))
            .help("take an element of `list(x) FILTER (x IS NOT NULL) OVER` in its place"));
        }
        self.series.feature("rows", frame, &[], &[]);
        Ok(Way::Cell(column, (!is_last).then_some(rank)))
    }

    fn aggregate(&mut self, call: &Aggregate) -> Result<Way> {
        let (exprs, name) = (self.series.exprs, &*call.name);
        let types: Vec<Type> = call.args.iter().map(|&id| exprs[id].ty.clone()).collect();
        let is_distinct = call.is_distinct && !call.args.is_empty();
        let is_plain = !is_distinct && call.order.is_empty();
        if let Some(fold) = aggregate::fold(name, &types, &call.ty)
            && let Some(feature) = fold.feature(name, &types)
            && (is_plain
                || IDEMPOTENT.contains(&feature)
                || !is_distinct && UNORDERED.contains(&feature))
        {
            if feature == "count" && call.inputs().next().is_none() {
                self.series.feature("size", self.frame, &[], &[]);
                return Ok(Way::Size);
            }
            let number = self.feature(feature, call, call.args.len(), fold.required())?;
            return Ok(Way::Fold(number, feature, fold));
        }
        let is_ranked = Indexed::order_of(name, &types).is_some_and(|(by, _)| by == 0)
            && !types[0].has_enum()
            && call.args[1..].iter().all(|&id| exprs.value_of(id).is_some());
        Ok(match name {
            "count" => Way::Counted(self.feature("distinct", call, 1, 0..1)?),
            "entropy" if !is_distinct => Way::Counted(self.feature(name, call, 1, 0..1)?),
            "mode" if is_plain => Way::Mode(self.feature(name, call, 1, 0..1)?),
            _ if is_ranked && !is_distinct => Way::Ranks(self.feature("ranks", call, 1, 0..1)?),
            _ => {
                self.series.feature("rows", self.frame, &[], &[]);
                let inputs = call.inputs().enumerate();
                let kept = inputs.filter(|&(at, id)| at == 0 || exprs.value_of(id).is_none());
                let columns = kept.map(|(_, id)| Ok((id, self.series.column(Slot::Value(id))?)));
                Way::Scan(call.clone(), columns.collect::<Result<_>>()?)
            }
        })
    }

    /// A feature of the call's first `arity` arguments, where none of those in `required` is NULL.
    fn feature(
        &mut self,
        name: &str,
        call: &Aggregate,
        arity: usize,
        required: std::ops::Range<usize>,
    ) -> Result<usize> {
        let slot = if name == "count" { Slot::Present } else { Slot::Value };
        let read = call.args[..arity].iter().map(|&id| self.series.column(slot(id)));
        let read = read.collect::<Result<Vec<_>>>()?;
        let mut mask = Vec::from_iter(read.iter().copied().take(required.end).skip(required.start));
        mask.extend(call.filter.map(|test| self.series.column(Slot::Passes(test))).transpose()?);
        Ok(self.series.feature(name, self.frame, &mask, &read))
    }
}

/// An event that has been located in a series.
#[derive(Clone, Copy)]
pub(super) struct Reading<'r, 'a> {
    pub lowerer: &'r Lowerer<'a>,
    pub own: &'r Own,
    pub series: Var,
    pub position: Var,
    /// The rows of the frame that is open.
    pub size: Option<Var>,
}

impl Reading<'_, '_> {
    fn feature(&self, b: &mut Builder, number: usize) -> Var {
        let args = [self.series, b.literal(number as i64)];
        b.call(kernel!(stream::feature(live, i64, i64) -> i64), &args).value
    }

    pub fn value(&self, b: &mut Builder, window: &Window, method: &Method) -> Result<Lane> {
        let (Self { lowerer, own, series, .. }, call) = (*self, &window.call);
        let (size, ty) = (self.size.unwrap_or(self.position), &Ty::of(&call.ty));
        let types: Vec<Type> = call.args.iter().map(|&id| lowerer.exprs[id].ty.clone()).collect();
        // `lag` has a default for where there is no such row.
        let or_default = |b: &mut Builder, is_found, lane: Lane| match call.args[..] {
            [_, _, default] => b.select_lane(is_found, lane, own[&default]),
            _ => lane,
        };
        Ok(match &method.way {
            Way::Place if window.function == Function::RowNumber => self.position.into(),
            Way::Place => {
                let args = [series, b.literal(window.function == Function::DenseRank)];
                b.call(kernel!(stream::rank(live, i64, bool) -> i64), &args)
            }
            Way::Size => size.into(),
            &Way::Cell(column, rank) => {
                let rank = match rank {
                    Some(rank) => b.literal(rank),
                    None => size.minus(b, 1_i64),
                };
                let (lane, is_found) =
                    (cells::cell(b, series, column, rank, ty), size.is(b, Cmp::Gt, 0_i64));
                or_default(b, is_found, lane)
            }
            &Way::End(feature, rank) => {
                let is_found = self.feature(b, feature).is(b, Cmp::Gt, rank);
                let valid = cells::word(b, 3 * rank + 1, &Ty::Bool);
                let lane =
                    Lane { valid: b.and(is_found, valid), value: cells::word(b, 3 * rank + 2, ty) };
                or_default(b, is_found, lane)
            }
            Way::Fold(number, feature, fold) => {
                let count = self.feature(b, *number);
                fold.read(b, feature, &types, count)?
            }
            &Way::Counted(feature) if call.ty == Type::Double => {
                self.feature(b, feature);
                cells::word(b, 0, ty).into()
            }
            &Way::Counted(feature) => self.feature(b, feature).into(),
            &Way::Mode(feature) => {
                let is_found = self.feature(b, feature).is(b, Cmp::Ne, 0_i64);
                b.when(is_found, &call.ty, |b| Ok(cells::word(b, 1, ty).into()))?
            }
            &Way::Ranks(feature) => {
                let mut args = vec![Arg::new(&types[0], own[&call.args[0]])];
                for (&id, ty) in call.args.iter().zip(&types).skip(1) {
                    args.push(Arg::new(ty, lowerer.value(b, id)?));
                }
                let Aggregate { name, data, ty: result, .. } = call;
                let count = self.feature(b, feature);
                let call = Call { name, args: &args, result, data, lambda: None };
                aggregate::of_ranks(b, &call, series, count)?
            }
            Way::Scan(call, columns) => {
                let all = [b.literal(0_i64), size];
                let results = lowerer.aggregate(b, &[Some(call)], size, |b, init, step| {
                    rows::fold_range(b, all, init, |b, rank, state| {
                        step(b, state, &|b, id| match columns.iter().find(|it| it.0 == id) {
                            Some(&(_, column)) => Ok(cells::cell(
                                b,
                                series,
                                column,
                                rank,
                                &Ty::of(&lowerer.exprs[id].ty),
                            )),
                            None => lowerer.value(b, id),
                        })
                    })
                });
                results?[0]
            }
        })
    }
}
