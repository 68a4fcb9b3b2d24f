//! Gives each scan its table: with its values if they are known, and else with a recipe for them.

use std::collections::{HashMap, HashSet};

use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Column, Int, Type};
use specgen_ir::value::Value;
use specgen_ir::{Access, Home, Series, Table};

use super::columns::Stored;
use super::{Assumption, Binder, ExprId, Index, Item, Key, Matches, Planner, Recipe, Scan};

/// The data of all scans.
#[derive(Default)]
pub struct Tables {
    pub tables: Vec<Table>,
    pub views: HashMap<Binder, View>,
    /// For each table that is [`Home::Bound`], by its number.
    pub recipes: Vec<Recipe>,
    /// The expressions with slots in them that requests still need.
    pub(super) slots: Vec<ExprId>,
}

/// Where a scan's rows are. Scans may share a table.
pub struct View {
    pub table: usize,
    /// The position among the table's columns of each expression that it holds.
    pub columns: HashMap<ExprId, usize>,
    /// Those of them whose next column is their fault, one of [`FAULTS`](super::FAULTS).
    pub guarded: HashSet<ExprId>,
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
        let contents = self.facts.known();
        let mut attempt = |is_wary| {
            let columns = self.choose_columns(scan, index, &wanted, is_wary, &mut all.slots)?;
            let (mut table, mut recipe) = self.design(scan, index, &columns)?;
            let Some(contents) = contents else {
                table.home = Home::Bound(all.recipes.len());
                all.recipes.push(recipe);
                return Ok((columns, table));
            };
            if let (Some(len), true) = (index.len, recipe.items.is_empty() || scan.is_empty()) {
                table.rows = len;
            } else {
                let types = table.series().map(|series| &series.column.ty);
                let (values, rows) = recipe.fetch(contents, types)?;
                table.fill(values, rows);
            }
            recipe
                .assumptions
                .retain(|it| Some(&it.sql) != index.assumption.as_ref().map(|it| &it.sql));
            recipe.assumptions.iter().try_for_each(|it| recipe.check(it, contents))?;
            Ok::<_, Error>((columns, table))
        };
        let (columns, mut table) = attempt(contents.is_none()).or_else(|_| attempt(true))?;
        let mut is_flagged: Vec<bool> = index.keys.iter().map(|key| key.matches_null).collect();
        if contents.is_some() {
            narrow(&mut table, &mut is_flagged);
        }
        let probed = index.keys.iter().zip(is_flagged);
        let positions = columns.iter().scan(0, |next, column| {
            Some((column.id, std::mem::replace(next, *next + 1 + usize::from(column.is_guarded))))
        });
        let view = View {
            table: all.tables.len(),
            columns: positions.collect(),
            guarded: columns.iter().filter(|it| it.is_guarded).map(|it| it.id).collect(),
            keys: probed.map(|(key, is_flagged)| Probed { probe: key.probe, is_flagged }).collect(),
            present: None,
            parent: None,
        };
        all.views.insert(scan.binder, view);
        all.tables.push(table);
        Ok(())
    }

    /// A table with no rows yet, whose columns may hold NULL, and the way to fill it.
    fn design(&self, scan: &Scan, index: &Index, stored: &[Stored]) -> Result<(Table, Recipe)> {
        let sql = |id: ExprId| self.exprs.sql(id).expect("it was printed before");
        let series = |name: String, ty: &Type, nullable: bool, miss: Value| Series {
            column: Column { name, ty: ty.clone(), nullable },
            values: Vec::new(),
            miss,
        };
        let (mut keys, mut columns, mut items) = (Vec::new(), Vec::new(), Vec::new());
        for Key { stored: id, matches_null, .. } in index.all_keys() {
            let (name, ty) = (self.name_of(scan, id), &self.exprs[id].ty);
            // NULL as a key is a flag and a value, neither of which is NULL.
            if matches_null {
                keys.push(series(format!("has_{name}"), &Type::Boolean, false, Value::Null));
                items.push(Item::Plain(format!("{} IS NOT NULL", sql(id))));
            }
            let ty = if matches_null { &ty.stored() } else { ty };
            keys.push(series(name, ty, false, Value::Null));
            items.push(Item::Plain(sql(id)));
        }
        let access = match index.matches {
            Matches::One => Access::Unique,
            Matches::Many { .. } => Access::Many,
            Matches::Nearest { cmp, .. } => {
                Access::Nearest { order: keys.pop().expect("the order is the last key"), cmp }
            }
        };
        for &Stored { id, ref miss, is_guarded } in stored {
            let name = self.name_of(scan, id);
            columns.push(series(name.clone(), &self.exprs[id].ty, true, miss.clone()));
            let Some(attempt) = is_guarded.then(|| self.exprs.attempt_sql(id)).flatten() else {
                items.push(Item::Plain(sql(id)));
                continue;
            };
            columns.push(series(
                format!("{name}_fault"),
                &Type::Int(Int::U8),
                false,
                Value::Int(0),
            ));
            items.push(Item::Guarded { sql: sql(id), attempt });
        }
        let name = scan.source.name.clone();
        let assumptions =
            index.assumption.clone().into_iter().chain(self.untied(scan, index, stored)?);
        let recipe = Recipe {
            name: name.clone(),
            span: scan.span.clone(),
            source: scan.source.sql.clone(),
            rows: index.sql.clone(),
            items,
            assumptions: assumptions.collect(),
        };
        Ok((Table { name, rows: 0, keys, access, columns, home: Home::Code }, recipe))
    }

    /// For an ASOF JOIN: that no two rows that it could take differ in what is read.
    fn untied(&self, scan: &Scan, index: &Index, read: &[Stored]) -> Result<Option<Assumption>> {
        if scan.asof.is_empty() || read.is_empty() || index.len.is_some_and(|len| len < 2) {
            return Ok(None);
        }
        let named = |id: ExprId, sql: Option<String>| Some((self.name_of(scan, id), sql?));
        let keys = scan.asof.iter().map(|&id| named(id, self.exprs.sql(id))).collect::<Option<_>>();
        let keys = keys.ok_or_else(|| {
            let name = &scan.source.name;
            Error::refused(format!("cannot tell whether rows of `{name}` tie in this ASOF JOIN"))
                .at(scan.span.clone())
                .help("compute the join's keys as columns, in a subquery on that table")
        })?;
        let columns = read.iter().filter_map(|&Stored { id, is_guarded, .. }| {
            named(id, if is_guarded { self.exprs.attempt_sql(id) } else { self.exprs.sql(id) })
        });
        Ok(Some(Assumption::untied(&index.sql, keys, columns.collect())))
    }
}

/// Drops from a table with its values what those do not need: the flag of a key that is never NULL,
/// and the NULLs of a column that has none.
fn narrow(table: &mut Table, is_flagged: &mut [bool]) {
    let mut at = 0;
    for is_flagged in is_flagged {
        if *is_flagged && !table.keys[at].values.contains(&Value::Bool(false)) {
            table.keys.remove(at);
            *is_flagged = false;
        }
        at += 1 + usize::from(*is_flagged);
    }
    for Series { column, values, .. } in &mut table.columns {
        column.nullable = values.iter().any(Value::is_null);
    }
}
