//! Reads a scan's table. An expression of one row is computed now, and stored as a column.

use std::collections::{HashMap, HashSet};

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Home, Series, Table, Ty};

use super::index::without_span;
use super::{Binder, ExprId, FOUND, Index, Key, Matches, Op, Planner, Scan, Take};

/// In a larger table, more columns would cost more in cache misses than they save in arithmetic.
const MAX_ROWS_TO_PRECOMPUTE: usize = 1 << 16;

/// The data of all scans.
#[derive(Default)]
pub struct Tables {
    pub tables: Vec<Table>,
    pub views: HashMap<Binder, View>,
}

/// Where a scan's rows are. Scans may share a table.
pub struct View {
    pub table: usize,
    /// The position among the table's columns of each expression that it holds.
    pub columns: HashMap<ExprId, usize>,
    /// In the order of the table's keys.
    pub keys: Vec<Probed>,
    /// The column that says whether a row of the table is one of this scan's, unless all are.
    pub present: Option<usize>,
    /// The scan whose row is this one's too, so that it needs no probe.
    pub parent: Option<Binder>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probed {
    pub probe: ExprId,
    /// Whether the table has NULL as a key, and so two keys for this one: a flag, then a value.
    pub is_flagged: bool,
}

impl Planner<'_> {
    /// Adds a table from which each of `wanted` can be had.
    pub fn store(&mut self, scan: &Scan, wanted: Vec<ExprId>, all: &mut Tables) -> Result<()> {
        let index = scan.index.as_ref().expect("access is chosen first");
        let keys: Vec<Key> = index.all_keys().collect();
        let attempt = |planner: &mut Self, is_wary| {
            let columns = planner.choose_columns(scan, index, &wanted, is_wary)?;
            let all = keys.iter().map(|key| key.stored).chain(columns.iter().map(|(id, _)| *id));
            let values = planner.fetch(index, &all.collect::<Vec<_>>());
            values.map(|values| (columns, values)).map_err(|error| without_span(error, scan))
        };
        let (columns, values) = attempt(self, false).or_else(|_| attempt(self, true))?;

        self.check_ties(scan, index, &columns.iter().map(|(id, _)| *id).collect::<Vec<_>>())?;

        let mut values = values.into_iter();
        let mut series = |id: ExprId, miss: Value| {
            let values = values.next().expect("one was fetched for each");
            let (name, ty) = (self.name_of(scan, id), self.exprs[id].ty.clone());
            let column = Column { name, ty, nullable: values.iter().any(Value::is_null) };
            Series { column, values, miss }
        };
        let mut keys: Vec<Series> =
            keys.iter().map(|key| series(key.stored, Value::Null)).collect();
        let access = match index.matches {
            Matches::One => Access::Unique,
            Matches::Many { .. } => Access::Many,
            Matches::Nearest { cmp, .. } => {
                Access::Nearest { order: keys.remove(index.keys.len()), cmp }
            }
        };
        let probed = index.keys.iter().zip(&keys);
        let probed = probed
            .map(|(key, series)| Probed { probe: key.probe, is_flagged: series.column.nullable });
        let view = View {
            table: all.tables.len(),
            columns: columns.iter().enumerate().map(|(at, (id, _))| (*id, at)).collect(),
            keys: probed.collect(),
            present: None,
            parent: None,
        };
        all.views.insert(scan.binder, view);
        all.tables.push(Table {
            name: scan.source.name.clone(),
            rows: index.len,
            keys: keys.into_iter().flat_map(without_nulls).collect(),
            access,
            columns: columns.into_iter().map(|(id, miss)| series(id, miss)).collect(),
            home: Home::Code,
        });
        Ok(())
    }

    /// The expressions to store, each with its value in the miss row. With `is_wary`, DuckDB
    /// tries each first: one may fail on a row that no request reaches.
    fn choose_columns(
        &mut self,
        scan: &Scan,
        index: &Index,
        wanted: &[ExprId],
        is_wary: bool,
    ) -> Result<Vec<(ExprId, Value)>> {
        let (mut chosen, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<ExprId> = wanted.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            let expr = self.exprs[id].clone();
            if !expr.reads.contains(&scan.binder) || !seen.insert(id) {
                continue;
            }
            match (&expr.op, expr.ty.unsupported()) {
                (Op::Column(_, FOUND), _) => {}
                (Op::Column(..), Some(ty)) => {
                    let (name, table) = (self.name_of(scan, id), &scan.source.name);
                    let message = format!(
                        "`{name}` of `{table}` has the type {ty}, which cannot be used on the request path"
                    );
                    return Err(Error::refused(message).at(expr.span));
                }
                (Op::Column(..), None) => chosen.push((id, Value::Null)),
                _ => {
                    let is_stored = self.is_worth_storing(scan, index, id)
                        && (!is_wary || self.fetch(index, &[id]).is_ok());
                    match is_stored.then(|| self.on_miss(scan, id)).flatten() {
                        Some(miss) => chosen.push((id, miss)),
                        None => pending.extend(expr.args.iter().rev()),
                    }
                }
            }
        }
        Ok(chosen)
    }

    fn is_worth_storing(&self, scan: &Scan, index: &Index, id: ExprId) -> bool {
        let is_flag = |id: ExprId| {
            let expr = &self.exprs[id];
            expr.op == Op::IsNull && matches!(self.exprs[expr.args[0]].op, Op::Column(..))
        };
        let expr = &self.exprs[id];
        let is_quicker = !self.options.no_rewrites
            && index.len <= MAX_ROWS_TO_PRECOMPUTE
            && !is_flag(if expr.op == Op::Not { expr.args[0] } else { id });
        self.exprs.is_of(id, scan.binder)
            && expr.ty.unsupported().is_none()
            && self.exprs.sql(id).is_some()
            && (is_quicker || self.trial(id).is_err())
    }

    /// `None` if it raises an error there.
    fn on_miss(&mut self, scan: &Scan, id: ExprId) -> Option<Value> {
        if scan.take == Take::Each {
            return Some(Value::Null);
        }
        let missed = self.rewrite(id, &mut HashMap::new(), &|planner, id| {
            let ty = planner.exprs[id].ty.clone();
            match planner.exprs[id].op {
                Op::Column(_, FOUND) => Some(planner.exprs.boolean(false)),
                Op::Column(..) => Some(planner.exprs.constant(&ty, Value::Null)),
                _ => None,
            }
        });
        self.exprs.value_of(missed).cloned()
    }

    fn fetch(&self, index: &Index, ids: &[ExprId]) -> Result<Vec<Vec<Value>>> {
        if ids.is_empty() || index.len == 0 {
            return Ok(vec![Vec::new(); ids.len()]);
        }
        let items = self.exprs.all_sql(ids).expect("each was printed before").join(", ");
        let rows = self.facts.query(&format!("SELECT {items} FROM ({})", index.sql))?;
        for (&id, column) in ids.iter().zip(&rows.columns) {
            let expected = &self.exprs[id].ty;
            if column.ty.stored() != expected.stored() {
                return Err(Error::refused(format!("a column is {}, not {expected}", column.ty)));
            }
        }
        Ok(rows.values)
    }

    /// An expression with no alias is named after its first column, and what it does last.
    pub fn name_of(&self, scan: &Scan, id: ExprId) -> String {
        let expr = &self.exprs[id];
        let action = match &expr.op {
            _ if self.aliases.contains_key(&id) => "",
            Op::Cast { .. } => return self.name_of(scan, expr.args[0]),
            Op::Column(..) => "",
            Op::Call { name, .. } => match &**name {
                "+" => "sum",
                "-" => "difference",
                "*" => "product",
                "/" | "//" => "quotient",
                name if name.starts_with(char::is_alphabetic) => name,
                _ => "derived",
            },
            Op::Coalesce => "or_else",
            _ if expr.ty == Type::Boolean => "test",
            _ => "choice",
        };
        let subject = self.subject_of(scan, id);
        if action.is_empty() { subject } else { format!("{subject}_{action}") }
    }

    fn subject_of(&self, scan: &Scan, id: ExprId) -> String {
        let expr = &self.exprs[id];
        let is_named = |arg: &&ExprId| {
            self.exprs[**arg].reads.contains(&scan.binder)
                && !matches!(self.exprs[**arg].op, Op::Column(_, FOUND))
        };
        let operand = || expr.args.iter().find(is_named).map(|&arg| self.subject_of(scan, arg));
        match (&expr.op, self.aliases.get(&id)) {
            (Op::Column(_, at), _) => {
                scan.source.columns.get(*at).map_or("rowid", |name| name).into()
            }
            (_, Some(alias)) => alias.to_string(),
            _ => operand().unwrap_or_else(|| "value".into()),
        }
    }
}

/// A key that holds NULL as a flag and a value, neither of which does.
fn without_nulls(mut key: Series) -> Vec<Series> {
    if !key.column.nullable {
        return vec![key];
    }
    let name = format!("has_{}", key.column.name);
    let flag = Series {
        column: Column { name, ty: Type::Boolean, nullable: false },
        values: key.values.iter().map(|value| Value::Bool(!value.is_null())).collect(),
        miss: Value::Null,
    };
    let placeholder = Ty::of(&key.column.ty).placeholder();
    key.values
        .iter_mut()
        .filter(|value| value.is_null())
        .for_each(|value| *value = placeholder.clone());
    key.column = Column { ty: key.column.ty.stored(), nullable: false, ..key.column };
    vec![flag, key]
}
