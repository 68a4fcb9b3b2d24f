//! Windows over a stream: the calls that give an event to the state, and read its frames.

mod method;
mod series;

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use specgen_ir::error::Result;
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::{Builder, Cmp, Lane, Site, Stream, Ty, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::TrapKind;

use self::method::{Method, Reading, goes_by_time};
use self::series::{Series, Slot};
use super::steps::{UNREAD, lanes};
use super::{Columns, Lowerer};
use crate::functions::generic::order_key;
use crate::functions::operand::Operand;
use crate::functions::{cells, kernel};
use crate::plan::{Binder, Clock, Edge, ExprId, Op, Rows, Scale, Take, Window};

/// What has been said of the state so far.
#[derive(Default)]
pub(super) struct Described {
    series: Vec<String>,
    /// Each window's column, its digest and its function.
    windows: Vec<(Op, String, String)>,
    /// Whether the event has a time.
    has_time: Option<Var>,
}

/// The values of the expressions that windows read, for the event's own row.
type Own = IndexMap<ExprId, Lane>;

impl<'a> Lowerer<'a> {
    /// Tells the state when the event is.
    pub(super) fn arrive(&self, b: &mut Builder, clock: &Clock, time: Lane) {
        let column = self.setting.inputs[clock.column].name.as_str().into();
        b.site = Site { column, operation: "stream".into() };
        let has_time = match b.ty(time.value) {
            Ty::F64 => {
                let is_number = time.value.is(b, Cmp::Le, f64::INFINITY);
                b.and(time.valid, is_number)
            }
            _ => time.valid,
        };
        let args = [has_time, ticks(b, time.value, 1, false)];
        b.call(kernel!(stream::arrive(live, bool, i64) -> Result<bool, Cause>), &args);
        self.described.borrow_mut().has_time = Some(has_time);
    }

    pub(super) fn stream(
        &self,
        b: &mut Builder,
        binder: Binder,
        rows: &'a Rows,
        windows: &'a [Window],
    ) -> Result<()> {
        let is_read = |at: usize| self.plan().live.contains(&(binder, at));
        // In this order, the description does not depend on where the query's text has each.
        let mut read: Vec<usize> = (0..windows.len()).filter(|&at| is_read(at)).collect();
        let by_time = |at: usize| goes_by_time(&windows[at], self.exprs, self.setting);
        read.sort_by_cached_key(|&at| (by_time(at), &windows[at].digest));
        let mut all: Vec<(Series, Vec<(usize, Method)>)> = Vec::new();
        for at in read {
            let window = &windows[at];
            let place = all.iter().position(|(series, _)| series.has_room_for(window, by_time(at)));
            let mut plan = || {
                if place.is_none() {
                    all.push((Series::new(self.exprs, window)?, Vec::new()));
                }
                let place = place.unwrap_or(all.len() - 1);
                let (series, methods) = &mut all[place];
                Method::plan(series, window, self.setting).map(|it| methods.push((at, it)))
            };
            plan().map_err(|error| error.at(window.call.span.clone()))?;
            let described =
                (Op::Column(binder, at), window.digest.clone(), window.call.name.to_string());
            self.described.borrow_mut().windows.push(described);
        }

        let exported = (windows.len()..).zip(&rows.columns);
        let exported: Vec<_> = exported.map(|(at, &id)| is_read(at).then_some(id)).collect();
        let inputs =
            all.iter().flat_map(|(_, methods)| methods).flat_map(|(at, _)| windows[*at].inputs());
        let needed: IndexSet<ExprId> = inputs.chain(exported.iter().flatten().copied()).collect();
        let needed = Vec::from_iter(needed);
        b.site.column = "frame".into();
        let taken = self.take(b, &rows.steps, &needed, Take::First)?;
        let (found, own): (_, Own) =
            (taken[0], needed.into_iter().zip(lanes(&taken[1..])).collect());

        let mut values = vec![UNREAD; windows.len()];
        let numbers = all.iter().map(|(series, _)| self.seek_key(b, series, &own, found));
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        for ((series, methods), number) in all.iter().zip(numbers) {
            self.put(b, (series, number), &own, false)?;
            b.site.column = "row_number".into();
            let locate = kernel!(stream::locate(live, i64, bool) -> i64);
            let position = b.call(locate, &[number, found]).value;
            let nulls = methods.iter().map(|(at, _)| b.null(&windows[*at].call.ty));
            let nulls: Vec<Var> = nulls.flat_map(|lane| [lane.valid, lane.value]).collect();
            let answer = |b: &mut Builder| {
                let mut answers = vec![Var::FALSE; nulls.len()];
                for frame in 0..series.frames.len() {
                    let mut reading =
                        Reading { lowerer: self, own: &own, series: number, position, size: None };
                    let methods = methods.iter().zip(answers.chunks_mut(2));
                    for ((at, method), answer) in methods.filter(|(it, _)| it.1.frame == frame) {
                        let (window, name) = (&windows[*at], self.name_of(binder, *at));
                        let operation = window.call.name.clone();
                        b.site = Site { column: name.unwrap_or(operation.clone()), operation };
                        if reading.size.is_none() && method.reads_frame() {
                            reading.size = Some(self.open_frame(b, (series, number), frame, &own));
                        }
                        let lane = reading.value(b, window, method);
                        let lane = lane.map_err(|error| error.at(window.call.span.clone()))?;
                        answer.copy_from_slice(&[lane.valid, lane.value]);
                    }
                }
                Ok(answers)
            };
            let answers = b.branch(found, answer, |_| Ok(nulls.clone()))?;
            methods.iter().zip(lanes(&answers)).for_each(|((at, _), lane)| values[*at] = lane);
        }
        values.extend(exported.iter().map(|id| id.map_or(UNREAD, |id| own[&id])));
        self.bind(binder, found, Columns::Lanes(values));
        Ok(())
    }

    /// Gives a series the event's key, and gives the series' number.
    fn seek_key(&self, b: &mut Builder, series: &Series, own: &Own, found: Var) -> Result<Var> {
        let mut described = self.described.borrow_mut();
        let number = b.literal(described.series.len() as i64);
        described.series.push(series.to_string());
        let time = self.setting.stream.as_ref().map(|clock| &self.setting.inputs[clock.column]);
        let column = time.map_or("", |time| &time.name).into();
        b.site = Site { column, operation: "stream".into() };
        if described.series.len() == 1 || found != Var::TRUE {
            let lacks_time = b.not(described.has_time.unwrap_or(Var::TRUE));
            let is_lost = b.and(found, lacks_time);
            let cause = "the event has no time, so it has no place in a window";
            b.trap_if(is_lost, TrapKind::InvalidInput, cause);
        }
        self.put(b, (series, number), own, true)?;
        b.call(kernel!(stream::seek(live, i64) -> bool), &[number]);
        Ok(number)
    }

    /// Gives a series the event's keys, or else its other columns.
    fn put(
        &self,
        b: &mut Builder,
        (series, number): (&Series, Var),
        own: &Own,
        keys: bool,
    ) -> Result<()> {
        let slots = series.slots.iter().enumerate();
        for (column, slot) in slots.filter(|(_, slot)| matches!(slot, Slot::Key(_)) == keys) {
            let lane = match *slot {
                Slot::Key(id) | Slot::Value(id) => own[&id],
                Slot::Order(key) => order_key(b, &self.exprs[key.key].ty, own[&key.key])?,
                Slot::Present(id) => Lane { value: b.literal(0_i64), ..own[&id] },
                Slot::Passes(id) => {
                    let Lane { valid, value } = own[&id];
                    let passes =
                        if *b.ty(value) == Ty::Bool { b.and(valid, value) } else { Var::FALSE };
                    Lane { valid: passes, value: b.literal(0_i64) }
                }
            };
            cells::put(b, number, column, lane);
        }
        Ok(())
    }

    /// Makes a frame the one that is read, and gives the number of its rows.
    fn open_frame(
        &self,
        b: &mut Builder,
        (series, number): (&Series, Var),
        frame: usize,
        own: &Own,
    ) -> Var {
        let time = self.setting.stream.as_ref().map(|clock| &self.setting.inputs[clock.column].ty);
        let mut args = vec![number, b.literal(frame as i64)];
        for (edge, is_end) in series.frames[frame].edges.into_iter().zip([false, true]) {
            args.push(match edge {
                Edge::Range(limit, _) => {
                    let scales = time.and_then(Scale::of).zip(Scale::of(&self.exprs[limit].ty));
                    let ratio = scales.and_then(|(own, limit)| own.ratio(limit));
                    ticks(b, own[&limit].value, ratio.unwrap_or(1), is_end)
                }
                _ => b.literal(0_i64),
            });
        }
        b.call(kernel!(stream::frame(live, i64, i64, i64, i64) -> i64), &args).value
    }

    /// The first output that is computed from a window.
    fn name_of(&self, binder: Binder, at: usize) -> Option<std::sync::Arc<str>> {
        let (wanted, mut seen) = (Op::Column(binder, at), IndexSet::new());
        let reads = |&(&id, _): &(&ExprId, &Column)| {
            let mut pending = vec![id];
            while let Some(id) = pending.pop() {
                if self.exprs[id].op == wanted {
                    return true;
                } else if self.exprs.reads(id, binder) && seen.insert(id) {
                    pending.extend(&self.exprs[id].args);
                }
            }
            false
        };
        let (_, output) = self.plan().rows.columns.iter().zip(self.outputs).find(reads)?;
        Some(output.name.as_str().into())
    }

    /// What the runtime's `stream::layout` reads.
    pub(super) fn describe(&self, clock: &Clock) -> Stream {
        let Described { series, windows, .. } = self.described.take();
        let mut description = format!("lateness {}\n", clock.lateness);
        for (column, digest, function) in windows {
            let Op::Column(binder, at) = column else { continue };
            let function = function.replace("count_star", "count");
            let name = self.name_of(binder, at).map_or(function, |name| name.to_string());
            let name = Vec::from_iter(name.split_whitespace()).join(" ");
            let _ = writeln!(description, "window {digest} {name}");
        }
        Stream { column: clock.column, description: description + &series.concat() }
    }
}

/// A time as the state has it. `ratio` of these ticks are one of the stream's.
fn ticks(b: &mut Builder, time: Var, ratio: i128, is_end: bool) -> Var {
    match b.ty(time) {
        Ty::F64 => b.call(kernel!(stream::float_time(f64) -> i64), &[time]).value,
        _ if ratio == 1 && b.fits(time, Int::I64) => b.convert(time, Ty::I64),
        _ => {
            let wide = b.convert(time, Ty::of(&Type::Int(Int::I128)));
            let args = [wide, b.literal(ratio), b.literal(is_end)];
            b.call(kernel!(stream::coarse_time(i128, i128, bool) -> i64), &args).value
        }
    }
}
