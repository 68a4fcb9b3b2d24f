//! Steps, fused: each is written inside the loop or the test of the one before it.

use specgen_ir::error::Result;
use specgen_ir::{Builder, Cmp, Exit, Lane, Prim, Turns, Ty, Var};
use specgen_runtime::TrapKind;

use super::{Columns, Lowerer};
use crate::plan::{Binder, ExprId, Rows, Step, Take, repeater};

/// Binds a step's columns to a loop's items, and says whether the turn gives a row.
pub(super) type Enter<'s> = Box<dyn Fn(&mut Builder, &[Var]) -> Result<Var> + 's>;

/// Takes the state before a row to the state after it.
pub(super) type Sink<'s> = &'s dyn Fn(&mut Builder, &[Var]) -> Result<Vec<Var>>;

/// How the steps after a step are reached.
pub(super) enum Opened<'s> {
    If(Var),
    Loop(Turns, Enter<'s>),
}

/// Stands for a column that nothing reads.
pub(super) const UNREAD: Lane = Lane { valid: Var::FALSE, value: Var::FALSE };

pub(super) fn more_than_one_row(b: &mut Builder, condition: Var) {
    b.site.operation = "scalar subquery".into();
    b.trap_if(condition, TrapKind::InvalidInput, "the subquery gives more than one row");
}

/// A loop from 0 up to `end`, every turn of which gives a row.
pub(super) fn each<'s>(
    b: &mut Builder,
    end: Var,
    enter: impl Fn(&mut Builder, Var) -> Result<()> + 's,
) -> Opened<'s> {
    let source = Turns::Range { start: b.literal(0_i64), end };
    Opened::Loop(source, Box::new(move |b, items| enter(b, items[0]).map(|()| Var::TRUE)))
}

pub(super) fn successor(b: &mut Builder, index: Var) -> Var {
    let one = b.literal(1_i64);
    b.arithmetic(Prim::Add, &[index, one])
}

/// Flags and values that stand in turn.
pub(super) fn lanes(vars: &[Var]) -> impl Iterator<Item = Lane> {
    vars.chunks(2).map(|lane| Lane { valid: lane[0], value: lane[1] })
}

fn greatest(b: &mut Builder, x: Var, y: Var) -> Var {
    let is_greater = b.compare(Cmp::Gt, x, y);
    b.select(is_greater, x, y)
}

impl<'a> Lowerer<'a> {
    /// Emits each row that the steps give.
    pub(super) fn emit(
        &self,
        b: &mut Builder,
        steps: &'a [Step],
        store: &dyn Fn(&mut Builder) -> Result<()>,
    ) -> Result<Exit> {
        for (at, step) in steps.iter().enumerate() {
            match self.open(b, step)? {
                Opened::If(Var::FALSE) => return Ok(Exit::Skip),
                Opened::If(condition) => b.require(condition),
                Opened::Loop(source, enter) => {
                    b.repeat(source, &[], false, |b, items, _| {
                        let condition = enter(b, items)?;
                        b.require(condition);
                        self.emit(b, &steps[at + 1..], store)
                    })?;
                    return Ok(Exit::Skip);
                }
            }
        }
        store(b).map(|()| Exit::Emit)
    }

    /// Passes `state` through `sink` for each row that the steps give. With `stops`, that ends
    /// once the first state is true.
    pub(super) fn fold(
        &self,
        b: &mut Builder,
        steps: &'a [Step],
        state: &[Var],
        stops: bool,
        sink: Sink<'_>,
    ) -> Result<Vec<Var>> {
        for (at, step) in steps.iter().enumerate() {
            let rest = |b: &mut Builder, condition: Var, state: &[Var]| {
                let then = |b: &mut Builder| {
                    b.assume(condition);
                    self.fold(b, &steps[at + 1..], state, stops, sink)
                };
                b.branch(condition, then, |_| Ok(state.to_vec()))
            };
            match self.open(b, step)? {
                Opened::If(Var::TRUE) => {}
                Opened::If(condition) => return rest(b, condition, state),
                Opened::Loop(source, enter) => {
                    return b.repeat(source, state, stops, |b, items, state| {
                        let condition = enter(b, items)?;
                        rest(b, condition, state).map(Exit::Yield)
                    });
                }
            }
        }
        sink(b, state)
    }

    fn open<'s>(&'s self, b: &mut Builder, step: &'a Step) -> Result<Opened<'s>> {
        match step {
            Step::Compute(named) => {
                for (name, id) in named {
                    b.site.column = name.clone();
                    self.value(b, *id)?;
                }
                Ok(Opened::If(Var::TRUE))
            }
            Step::Filter(condition) => {
                b.site.column = "filter".into();
                self.test(b, condition.test).map(Opened::If)
            }
            Step::Scan(scan) => self.scan(b, scan),
            Step::Unnest { binder, lists } => self.unnest(b, *binder, lists),
            Step::Range { binder, first, last } => {
                let (start, last) = (self.value(b, *first)?.value, self.value(b, *last)?.value);
                let enter = move |_: &mut Builder, items: &[Var]| {
                    self.bind_lanes(*binder, vec![items[0].into()]);
                    Ok(Var::TRUE)
                };
                Ok(Opened::Loop(Turns::Range { start, end: successor(b, last) }, Box::new(enter)))
            }
            Step::Union { binder, branches } => {
                let branches =
                    branches.iter().map(|rows| (&rows.steps[..], self.live(*binder, rows)));
                let rows = self.collect(b, &branches.collect::<Vec<_>>())?;
                Ok(each(b, rows.count, move |b, index| {
                    self.bind_lanes(*binder, rows.at(b, index));
                    Ok(())
                }))
            }
            Step::Optional { binder, rows, take } => self.optional(b, *binder, rows, *take),
            Step::Group { binder, keys, aggregates, by_arrival } => {
                self.group(b, *binder, keys, aggregates, *by_arrival)
            }
            Step::Keep { binder, rows, windows } => {
                self.keep(b, *binder, rows, windows).map(|()| Opened::If(Var::TRUE))
            }
            Step::Stream { binder, rows, windows } => {
                self.stream(b, *binder, rows, windows).map(|()| Opened::If(Var::TRUE))
            }
            Step::Sort { binder, rows, order, offset, limit } => {
                self.sort(b, *binder, rows, order, *offset..limit.map_or(i64::MAX, |n| offset + n))
            }
        }
    }

    /// The columns of `rows` that something reads through `binder`.
    pub(super) fn live(&self, binder: Binder, rows: &Rows) -> Vec<Option<ExprId>> {
        let columns = rows.columns.iter().enumerate();
        columns.map(|(at, &id)| self.plan().live.contains(&(binder, at)).then_some(id)).collect()
    }

    fn unnest<'s>(
        &'s self,
        b: &mut Builder,
        binder: Binder,
        lists: &[ExprId],
    ) -> Result<Opened<'s>> {
        b.site.column = "unnested".into();
        let lists = self.values(b, lists)?;
        let zero = b.literal(0_i64);
        let mut longest = None;
        for list in &lists {
            let length = b.length(list.value);
            let length = b.select(list.valid, length, zero);
            longest = Some(longest.map_or(length, |longest| greatest(b, longest, length)));
        }
        Ok(each(b, longest.unwrap_or(zero), move |b, index| {
            let is_alone = lists.len() == 1;
            let element = |list: &Lane| {
                let element = b.element(list.value, index);
                Lane {
                    valid: if is_alone { element.valid } else { b.and(list.valid, element.valid) },
                    ..element
                }
            };
            let mut lanes: Vec<Lane> = lists.iter().map(element).collect();
            lanes.push(successor(b, index).into());
            self.bind_lanes(binder, lanes);
            Ok(())
        }))
    }

    fn optional<'s>(
        &'s self,
        b: &mut Builder,
        binder: Binder,
        rows: &'a Rows,
        take: Take,
    ) -> Result<Opened<'s>> {
        let columns = self.live(binder, rows);
        if take == Take::EachOrNull && repeater(&rows.steps).is_some() {
            let rows = self.collect(b, &[(&rows.steps, columns)])?;
            let (zero, one) = (b.literal(0_i64), b.literal(1_i64));
            let found = b.compare(Cmp::Gt, rows.count, zero);
            let turns = greatest(b, rows.count, one);
            return Ok(each(b, turns, move |b, index| {
                self.bind(binder, found, Columns::Lanes(rows.at(b, index)));
                Ok(())
            }));
        }
        let read: Vec<ExprId> = columns.iter().flatten().copied().collect();
        let taken = self.take(b, &rows.steps, &read, take)?;
        let mut lanes = lanes(&taken[1..]);
        let lanes =
            columns.iter().map(|column| column.and_then(|_| lanes.next()).unwrap_or(UNREAD));
        self.bind(binder, taken[0], Columns::Lanes(lanes.collect()));
        Ok(Opened::If(Var::TRUE))
    }

    /// Whether the steps give a row, and then the flag and the value of each of `read` in it.
    pub(super) fn take(
        &self,
        b: &mut Builder,
        steps: &'a [Step],
        read: &[ExprId],
        take: Take,
    ) -> Result<Vec<Var>> {
        let mut nothing = vec![Var::FALSE];
        for &id in read {
            super::servable(&self.exprs[id].ty)?;
            nothing.extend([Var::FALSE, b.placeholder(Ty::of(&self.exprs[id].ty))]);
        }
        self.fold(b, steps, &nothing, take != Take::Only, &|b, state| {
            if take == Take::Only {
                more_than_one_row(b, state[0]);
            }
            let lanes = self.values(b, read)?.into_iter().flat_map(|lane| [lane.valid, lane.value]);
            Ok([Var::TRUE].into_iter().chain(lanes).collect())
        })
    }
}
