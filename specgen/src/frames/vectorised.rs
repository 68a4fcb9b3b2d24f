//! Has DuckDB answer many requests at once, which it does far quicker than the interpreter.

use specgen_duck::db::{Db, Rows};
use specgen_duck::front;
use specgen_ir::error::Result;
use specgen_ir::options::Shape;
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_sql::plan::Slack;

use crate::backend::Row;
use crate::query::Session;

/// Without these, a look-up is a product of two tables. The others fold and move arithmetic, which
/// could skip an error.
const REWRITES: [&str; 5] =
    ["column_lifetime", "cte_inlining", "deliminator", "filter_pushdown", "unused_columns"];

/// A query for the outputs and then the request's `rowid`, in the order of that. `None` unless SQL
/// leaves nothing open in the answers, since only then are DuckDB's those of compiled code.
pub fn statement(&Session { db, prepared, compiled, .. }: &Session) -> Option<String> {
    let leeway = compiled.outline.leeway(None);
    let is_open = leeway.has_open_rows || leeway.columns.iter().any(|slack| *slack > Slack::None);
    // A table may lack the columns of `key`, or repeat them, and each row is still answered alone.
    let looks_across = compiled.runs_alone || !prepared.key.is_empty();
    if is_open || looks_across || compiled.shape == Shape::Many {
        return None;
    }
    let (sql, outputs) = (front::numbered(db, prepared)?, &compiled.program.outputs);
    let found = db.as_user(|| db.describe(&sql)).ok().filter(|it| it.len() == outputs.len() + 1)?;
    let item = |(at, Column { ty, .. }): (usize, &Column)| match found[at].ty == *ty
        || *ty == Type::Null
    {
        true => format!("#{}, ", at + 1),
        false => format!("CAST(#{} AS {ty}), ", at + 1),
    };
    let (list, last): (String, _) = (outputs.iter().enumerate().map(item).collect(), found.len());
    Some(format!("SELECT {list} #{last} FROM ({sql}) ORDER BY {last}"))
}

/// A connection whose requests no other sees, since they are never committed.
pub struct Connection<'a> {
    db: Db,
    this: &'a str,
    sql: &'a str,
}

impl<'a> Connection<'a> {
    pub fn open(session: &Session<'a>, sql: &'a str, count: usize) -> Result<Vec<Self>> {
        // A new connection sets what all of them share, so the rewrites come last.
        let forks = (0..count).map(|_| session.db.fork()).collect::<Result<Vec<_>>>()?;
        let this = &session.prepared.this;
        forks
            .into_iter()
            .map(|db| db.use_rewrites(&REWRITES).map(|()| Self { db, this, sql }))
            .collect()
    }

    /// Gives `each` the rows of all the `requests`, some at a time, with the position of each row's
    /// request. It is `None` if anything fails.
    pub fn answer(
        &self,
        inputs: &[Column],
        mut requests: impl Iterator<Item = Option<Vec<Row>>>,
        mut each: impl FnMut(&Rows, &[usize]) -> Option<()>,
    ) -> Option<()> {
        let Self { db, this, sql } = self;
        let mut run = || {
            requests.try_for_each(|rows| db.insert(this, inputs, &rows?).ok())?;
            let first =
                db.query(&format!("SELECT system.main.min(rowid) FROM {}", Ident(this))).ok()?;
            let first = first.values[0][0].as_int()?;
            let mut fetch = || {
                let mut statement = db.prepare(sql).ok()?;
                let mut stream = statement.stream().ok()?;
                while let Some(chunk) = stream.next_chunk().ok()? {
                    let mut rows = chunk.to_rows();
                    let position = |id: &Value| usize::try_from(id.as_int()? - first).ok();
                    let ids = rows.values.pop()?;
                    each(&rows, &ids.iter().map(position).collect::<Option<Vec<_>>>()?)?;
                }
                Some(())
            };
            db.as_user(|| Ok(fetch())).ok()?
        };
        db.and_undo(|| Ok(run())).ok()?
    }
}
