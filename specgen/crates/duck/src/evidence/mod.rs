//! What real rows say of a query: whether serving them one by one is what training did.

mod groups;
mod key;
mod lookups;
mod ties;

use specgen_ir::Verified;
use specgen_ir::error::{Error, Result};
use specgen_ir::interp::Interpreter;
use specgen_ir::options::{Options, Storage};
use specgen_ir::sql::{Ident, literal};
use specgen_ir::types::Column;
use specgen_ir::value::Value;
use specgen_sql::plan::{self, Outline};

pub use self::lookups::misses;
use crate::db::Db;
use crate::facts::FactsOf;
use crate::front::{self, Prepared};

/// Refuses a query that the training rows, or the rows to be run, show to be wrongly served.
pub fn check(db: &Db, prepared: &Prepared, options: &Options, outline: &mut Outline) -> Result<()> {
    let mut inquiry = Inquiry { db, prepared, options, outline };
    key::check(&inquiry)?;
    lookups::check(&mut inquiry)?;
    groups::check(&mut inquiry)?;
    ties::check(&mut inquiry, &[Witness::Training, Witness::Requests])
}

/// Refuses a query over a stream whose frames would count the ties in `table`, which has its inputs.
pub fn check_events(
    db: &Db,
    prepared: &Prepared,
    options: &Options,
    outline: &mut Outline,
    table: &'static str,
) -> Result<()> {
    ties::check(&mut Inquiry { db, prepared, options, outline }, &[Witness::Table(table)])
}

/// A program that gives `rows`, which are made of the outline's steps.
pub fn program(
    db: &Db,
    prepared: &Prepared,
    outline: &mut Outline,
    rows: plan::Rows,
) -> Result<Verified> {
    let (mut setting, facts) =
        (prepared.setting(Storage::Embedded), FactsOf(db, Storage::Embedded));
    let plan = outline.plan(&facts, &setting, specgen_sql::lower::trial, rows)?;
    // With no window to read, the rows may come in any order.
    let reads_window = |step: &plan::Step| match step {
        plan::Step::Stream { binder, windows, .. } => {
            (0..windows.len()).any(|at| plan.live.contains(&(*binder, at)))
        }
        _ => false,
    };
    setting.stream.take_if(|_| !plan.rows.steps.iter().any(reads_window));
    let outputs = plan.rows.columns.iter().enumerate().map(|(at, &id)| Column {
        name: format!("column {at}"),
        ty: plan.exprs[id].ty.clone(),
        nullable: true,
    });
    let program = specgen_sql::lower::lower(&plan, &setting, outputs.collect());
    outline.take_back(plan);
    program?.verify()
}

struct Inquiry<'a> {
    db: &'a Db,
    prepared: &'a Prepared,
    options: &'a Options,
    outline: &'a mut Outline,
}

#[derive(Clone, Copy)]
enum Witness {
    Training,
    /// `--rows`, or the static table that `this` names.
    Requests,
    /// Requests that a host has put in this table.
    Table(&'static str),
}

impl Inquiry<'_> {
    fn program(&mut self, rows: &plan::Rows) -> Result<Verified> {
        program(self.db, self.prepared, self.outline, rows.clone())
    }

    fn name(&self, witness: Witness) -> String {
        match (witness, &self.options.rows) {
            (Witness::Training, _) => "the training rows".to_owned(),
            (Witness::Table(_), _) => "the table".to_owned(),
            (Witness::Requests, Some(path)) => path.display().to_string(),
            (Witness::Requests, None) => format!("`{}`", self.prepared.this),
        }
    }

    /// Says that some inputs have these values.
    fn show(&self, inputs: &[usize], values: &[Value]) -> Result<String> {
        let mut tests = Vec::new();
        for (&at, value) in inputs.iter().zip(values) {
            let Column { name, ty, .. } = &self.prepared.inputs[at];
            let shown = self.db.query(&format!("SELECT ({})::VARCHAR", literal(ty, value)))?;
            tests.push(format!("`{name}` = {}", shown.values[0][0].as_text().unwrap_or("NULL")));
        }
        Ok(tests.join(" and "))
    }

    fn unreadable(&self, witness: Witness, error: &Error) -> Error {
        Error::refused(format!("cannot read {}: {}", self.name(witness), error.message()))
            .of_class(error.class())
    }

    /// A query for some inputs, each called `c` and its position, if there are such rows.
    fn select(&self, witness: Witness, inputs: &[usize]) -> Result<Option<String>> {
        let Self { db, prepared, options, .. } = *self;
        let (rows, name): (_, &dyn Fn(usize) -> String) = match witness {
            Witness::Training => {
                (prepared.training.as_ref().map(|it| format!("FROM {it}")), &|at| {
                    Ident(&prepared.inputs[at].name).to_string()
                })
            }
            Witness::Table(table) => {
                (Some(format!("FROM {}", Ident(table))), &|at| format!("#{}", at + 1))
            }
            Witness::Requests => (
                front::rows_sql_where_read(db, prepared, options, |at| inputs.contains(&at))?,
                &|at| format!("#{}", at + 1),
            ),
        };
        let list: String = inputs.iter().map(|&at| format!("{} AS c{at}, ", name(at))).collect();
        let time = prepared.stream.iter().find(|clock| inputs.contains(&clock.column));
        let order = time.map(|clock| format!(" ORDER BY c{}", clock.column)).unwrap_or_default();
        Ok(rows.map(|rows| format!("SELECT {list} 0 AS nothing FROM ({rows}){order}")))
    }

    /// Like [`Inquiry::search`], but with whole requests. `inputs` include those of `group`.
    fn search_requests<T>(
        &self,
        witness: Witness,
        (sql, inputs): (&str, &[usize]),
        mut each: impl FnMut(&[Value]) -> Option<T>,
    ) -> Result<Option<T>> {
        let Prepared { inputs: all, group, .. } = self.prepared;
        if group.is_empty() {
            return self.search(witness, (sql, inputs), each);
        }
        let item =
            |at| if inputs.contains(&at) { format!("c{at}") } else { "NULL::BOOLEAN".into() };
        let sql =
            format!("SELECT {} FROM ({sql})", Vec::from_iter((0..all.len()).map(item)).join(", "));
        let (mut found, unreadable) = (None, |error| self.unreadable(witness, &error));
        let groups = &front::Arrangement::Groups(group.clone());
        front::gather(self.db, (&sql, all.len()), groups, unreadable, |batch| {
            found = batch.requests.iter().find_map(|request| each(request));
            Ok(found.is_none())
        })?;
        Ok(found)
    }

    /// Calls `each` with the rows of a query from [`Inquiry::select`], until it gives
    /// something. The other inputs are NULL.
    fn search<T>(
        &self,
        witness: Witness,
        (sql, inputs): (&str, &[usize]),
        mut each: impl FnMut(&[Value]) -> Option<T>,
    ) -> Result<Option<T>> {
        let unreadable = |error| self.unreadable(witness, &error);
        let mut statement = self.db.prepare(sql).map_err(unreadable)?;
        let mut stream = statement.stream().map_err(unreadable)?;
        let mut request = vec![Value::Null; self.prepared.inputs.len()];
        while let Some(chunk) = stream.next_chunk().map_err(unreadable)? {
            let rows = chunk.to_rows();
            for row in 0..rows.len {
                for (&at, column) in inputs.iter().zip(&rows.values) {
                    request[at] = column[row].clone();
                }
                if let Some(found) = each(&request) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}

/// The keys that requests have given.
struct Keys<'a> {
    interpreter: Interpreter<'a>,
    seen: rustc_hash::FxHashSet<Vec<Value>>,
}

impl<'a> Keys<'a> {
    fn new(program: &'a Verified) -> Self {
        Self { interpreter: Interpreter::new(program), seen: Default::default() }
    }

    /// Whether a request gives a key that an earlier one gave.
    fn is_shared(&mut self, request: &[Value]) -> bool {
        let keys = self.interpreter.run(request).unwrap_or_default();
        let is_shared = keys.iter().any(|key| self.seen.contains(key));
        self.seen.extend(keys);
        is_shared
    }
}
