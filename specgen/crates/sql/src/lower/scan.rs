//! Look-ups in static tables, and loads from their rows.

use specgen_ir::error::Result;
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Builder, Cmp, Exit, Home, Lane, Op, Probe, Series, Table, Turns, Ty, Var};

use super::expr::and_then;
use super::steps::{Opened, more_than_one_row};
use super::{Binding, Columns, Lowerer};
use crate::plan::{Binder, ExprId, FAULTS, Index, Matches, Scan, Take};

/// The range of the narrowest type that holds an integer column. The exact range would change the
/// emitted logic with every refit.
fn range_of(series: &Series) -> Option<(i128, i128)> {
    let values = series.values.iter().chain([&series.miss]).filter_map(Value::as_int);
    let (low, high) = values.fold((0, 0), |(low, high), value| (value.min(low), value.max(high)));
    let widths = [Int::U8, Int::I8, Int::U16, Int::I16, Int::U32, Int::I32, Int::I64];
    widths.into_iter().filter_map(Int::range).find(|&(least, most)| least <= low && high <= most)
}

fn load(b: &mut Builder, table: &Table, column: usize, binding: &Binding) -> Lane {
    let series = &table.columns[column];
    let ty = &series.column.ty;
    let row = match binding.columns {
        Columns::Row(row) => row,
        Columns::Fixed { is_hit: true } => return b.sql_constant(ty, series.values[0].clone()),
        _ => return b.sql_constant(ty, series.miss.clone()),
    };
    let user = std::mem::replace(&mut b.site.column, series.column.name.as_str().into());
    let lane = b.load(row, column, ty, series.column.nullable);
    b.site.column = user;
    if table.home == Home::Code
        && matches!(b.ty(lane.value), Ty::Int(int) if *int != Int::U128)
        && let Some((low, high)) = range_of(series)
    {
        b.assume_range(lane.value, low, high);
    }
    let is_null_on_miss_only = !series.column.nullable && series.miss.is_null();
    if is_null_on_miss_only { Lane { valid: binding.found, ..lane } } else { lane }
}

/// Raises the error that a row's fault stands for, if it has one.
fn raise(b: &mut Builder, fault: Var, cause: &str) -> Result<()> {
    let none = b.literal(0_u8);
    let has_failed = b.compare(Cmp::Ne, fault, none);
    let trap = |b: &mut Builder| {
        for (code, kind) in (1_u8..).zip(FAULTS) {
            let code = b.literal(code);
            let is_this = b.compare(Cmp::Eq, fault, code);
            b.trap_if(is_this, kind, cause);
        }
        Ok(Vec::new())
    };
    b.branch(has_failed, trap, |_| Ok(Vec::new())).map(drop)
}

impl<'a> Lowerer<'a> {
    fn holder(&self, id: ExprId) -> Option<(Binder, usize)> {
        let binder = self.exprs.owner(id)?;
        Some((binder, *self.plan?.tables.views.get(&binder)?.columns.get(&id)?))
    }

    pub(super) fn is_stored(&self, id: ExprId) -> bool {
        self.holder(id).is_some()
    }

    /// The value of an expression that its table holds as a column.
    pub(super) fn stored(&self, b: &mut Builder, id: ExprId) -> Result<Option<Lane>> {
        let Some((binder, column)) = self.holder(id) else { return Ok(None) };
        let (tables, binding) = (&self.plan().tables, self.bindings.borrow().get(&binder).cloned());
        let (view, Some(binding)) = (&tables.views[&binder], binding) else { return Ok(None) };
        let table = &tables.tables[view.table];
        if view.guarded.contains(&id) {
            let fault = load(b, table, column + 1, &binding).value;
            b.site.operation = table.columns[column].column.name.as_str().into();
            raise(b, fault, &format!("it fails on this row of `{}`", table.name))?;
        }
        Ok(Some(load(b, table, column, &binding)))
    }

    pub(super) fn scan<'s>(&'s self, b: &mut Builder, scan: &'a Scan) -> Result<Opened<'s>> {
        let index = scan.index.as_ref().expect("access is chosen first");
        b.site.column = scan.source.name.as_str().into();
        let is_keyless = index.keys.is_empty() && matches!(index.matches, Matches::One);
        let tables = &self.plan().tables;
        let table = &tables.tables[tables.views[&scan.binder].table];
        let is_fixed = table.rows == 0 || (is_keyless && scan.conditions.is_empty());
        let found = if table.home == Home::Code && is_fixed {
            let found = b.literal(table.rows > 0);
            self.bind(scan.binder, found, Columns::Fixed { is_hit: table.rows > 0 });
            found
        } else if let Some(parent) = self.plan().tables.views[&scan.binder].parent {
            let Binding { found, columns, .. } = self.bindings.borrow()[&parent].clone();
            let Columns::Row(row) = columns else { unreachable!("a parent has keys and rows") };
            let found = self.is_present(b, scan, found, row);
            self.bind(scan.binder, found, columns);
            found
        } else {
            let probe = self.probe(b, scan, index)?;
            if scan.has_many() && matches!(scan.take, Take::Each | Take::EachOrNull) {
                return self.matches(b, scan, probe);
            }
            let (found, row) = self.one_match(b, scan, probe)?;
            self.bind(scan.binder, found, Columns::Row(row));
            found
        };
        Ok(Opened::If(if scan.take == Take::Each { found } else { Var::TRUE }))
    }

    /// Whether the row that was found in a shared table is one of this scan's.
    fn is_present(&self, b: &mut Builder, scan: &Scan, found: Var, row: Var) -> Var {
        let present = self.plan().tables.views[&scan.binder].present;
        present.map_or(found, |column| b.load(row, column, &Type::Boolean, false).value)
    }

    fn probe(&self, b: &mut Builder, scan: &Scan, index: &Index) -> Result<Probe> {
        let tables = &self.plan().tables;
        let view = &tables.views[&scan.binder];
        let mut ids = self.table_ids.borrow_mut();
        let table = *ids
            .entry(view.table)
            .or_insert_with(|| self.add_table(tables.tables[view.table].clone()));
        drop(ids);
        let mut probe = Probe { table, enabled: Var::TRUE, keys: Vec::new() };
        let has_rows = index.has_rows.map_or(Ok(Var::TRUE), |id| self.test(b, id))?;
        let order = index.all_keys().skip(view.keys.len()).map(|key| (key.probe, false));
        for (key, is_flagged) in
            view.keys.iter().map(|key| (key.probe, key.is_flagged)).chain(order)
        {
            let lane = b.quiet_unless(has_rows, |b| self.value(b, key))?;
            if is_flagged {
                let placeholder = b.placeholder(b.ty(lane.value).clone());
                probe.keys.extend([lane.valid, b.select(lane.valid, lane.value, placeholder)]);
            } else {
                probe.enabled = b.and(probe.enabled, lane.valid);
                probe.keys.push(lane.value);
            }
        }
        Ok(probe)
    }

    /// Whether a row meets the conditions that the index leaves open.
    fn passes(&self, b: &mut Builder, scan: &Scan, row: Var) -> Result<Var> {
        self.bind(scan.binder, Var::TRUE, Columns::Row(row));
        self.all(b, scan.conditions.iter().map(|condition| condition.test))
    }

    /// Whether there is a match, and the first one or else the miss row.
    fn one_match(&self, b: &mut Builder, scan: &Scan, probe: Probe) -> Result<(Var, Var)> {
        let miss = b.push(Op::Miss(probe.table), [Ty::Row(probe.table)])[0];
        if !scan.has_many() {
            let (found, row) = b.find(probe);
            let found = self.is_present(b, scan, found, row);
            b.rename(found, &format!("in_{}", scan.source.name).into());
            if scan.conditions.is_empty() {
                return Ok((found, row));
            }
            let found = and_then(b, found, |b| self.passes(b, scan, row))?;
            return Ok((found, b.select(found, row, miss)));
        }
        let is_only = scan.take == Take::Only;
        let taken =
            b.repeat(Turns::Rows(probe), &[Var::FALSE, miss], !is_only, |b, items, state| {
                let passes = self.passes(b, scan, items[0])?;
                if is_only {
                    let is_second = b.and(state[0], passes);
                    more_than_one_row(b, is_second);
                }
                Ok(Exit::Yield(vec![b.or(state[0], passes), b.select(passes, items[0], state[1])]))
            })?;
        Ok((taken[0], taken[1]))
    }

    fn matches<'s>(
        &'s self,
        b: &mut Builder,
        scan: &'a Scan,
        mut probe: Probe,
    ) -> Result<Opened<'s>> {
        if scan.take == Take::Each {
            let enter = move |b: &mut Builder, items: &[Var]| self.passes(b, scan, items[0]);
            return Ok(Opened::Loop(Turns::Rows(probe), Box::new(enter)));
        }
        if !scan.conditions.is_empty() {
            probe.enabled = self.one_match(b, scan, probe.clone())?.0;
        }
        let enter = move |b: &mut Builder, items: &[Var]| {
            let (is_match, row) = (items[0], items[1]);
            let passes = b.branch(
                is_match,
                |b| Ok(vec![self.passes(b, scan, row)?]),
                |_| Ok(vec![Var::TRUE]),
            )?;
            self.bind(scan.binder, is_match, Columns::Row(row));
            Ok(passes[0])
        };
        Ok(Opened::Loop(Turns::RowsOrMiss(probe), Box::new(enter)))
    }
}
