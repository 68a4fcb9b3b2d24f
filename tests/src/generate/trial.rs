//! One generated query with its data, and the ways to make it smaller.

use std::fmt;

use specgen::Result;
use specgen_duck::db::Db;
use specgen_ir::Program;
use specgen_ir::options::Options;
use specgen_ir::requests::Batch;
use specgen_ir::sql::literal;
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use super::tree::Node;
use crate::run::Built;

/// A static table, or the requests.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
}

/// In what order a request's rows must come. The first output tells them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Open,
    /// That of the query's ORDER BY.
    Stated,
    /// That of the input, with which the first output rises.
    Input,
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub query: Node,
    pub requests: Table,
    pub statics: Vec<Table>,
    pub key: Option<String>,
    pub group: Option<String>,
    pub order: Order,
    /// Whether some clause was written not to go by the key, so that a refusal is in order.
    pub strays: bool,
    /// Whether the query is one call whose result is its output, so that its errors must be
    /// exactly DuckDB's.
    pub is_one_call: bool,
}

impl Table {
    pub fn ddl(&self) -> String {
        let column = |Column { name, ty, nullable }: &Column| {
            format!("{name} {ty}{}", if *nullable { "" } else { " NOT NULL" })
        };
        self.columns.iter().map(column).collect::<Vec<_>>().join(", ")
    }

    fn literals(&self) -> Vec<String> {
        let row = |row: &Vec<Value>| {
            let values =
                self.columns.iter().zip(row).map(|(column, value)| one_line(column, value));
            values.collect::<Vec<_>>().join(", ")
        };
        self.rows.iter().map(row).collect()
    }

    fn smaller(&self) -> impl Iterator<Item = Self> {
        let half = self.rows.len() / 2;
        let halves = [0..half, half..self.rows.len()].into_iter().filter(move |_| half > 1);
        let singles = (0..self.rows.len().min(16)).map(|at| at..at + 1);
        let fewer_rows = halves.chain(singles).map(|gone| {
            let mut table = self.clone();
            table.rows.drain(gone);
            table
        });
        let fewer_columns = (0..self.columns.len()).filter(|_| self.columns.len() > 1).map(|at| {
            let mut table = self.clone();
            table.columns.remove(at);
            table.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            table
        });
        fewer_rows.chain(fewer_columns)
    }
}

/// A literal with no line end in it, since a case has a request to a line.
fn one_line(column: &Column, value: &Value) -> String {
    let escape = |text: &str| {
        if text.contains('\n') {
            format!("e'{}'", text.replace('\n', "\\n"))
        } else {
            format!("'{text}'")
        }
    };
    let whole = literal(&column.ty, value);
    let pieces = whole.split('\'').enumerate();
    pieces.map(|(at, piece)| if at % 2 == 1 { escape(piece) } else { piece.into() }).collect()
}

impl Trial {
    /// Makes the statics in an empty database, and compiles the query.
    pub fn build(&self, db: &Db, options: Options) -> Result<Built> {
        for table in &self.statics {
            db.insert(&table.name, &table.columns, &table.rows)?;
        }
        let sql = self.query.to_string();
        // Without it, a GROUP BY after a join is refused if the join's keys happen to be unique.
        let shape = sql.contains("GROUP BY").then_some(specgen::Shape::Many).or(options.shape);
        let (input, key, group) = (Some(self.requests.ddl()), self.key.clone(), self.group.clone());
        Built::new(db, &sql, Options { input, key, group, shape, ..options })
    }

    /// The requests among the rows of their table.
    pub fn requests(&self, program: &Program) -> Vec<Vec<Value>> {
        Batch::of(self.requests.rows.clone(), &program.group).requests
    }

    fn smaller(&self) -> impl Iterator<Item = Self> {
        let requests = self.requests.smaller().map(|requests| Self { requests, ..self.clone() });
        let queries = self.query.smaller().into_iter().map(|query| Self { query, ..self.clone() });
        let statics = self.statics.iter().enumerate().flat_map(move |(at, table)| {
            [None].into_iter().chain(table.smaller().map(Some)).map(move |table| {
                let mut trial = self.clone();
                trial.statics.splice(at..=at, table);
                trial
            })
        });
        queries.chain(requests).chain(statics)
    }

    /// The smallest trial that still fails, among those that `budget` attempts can reach.
    pub fn shrink(mut self, mut budget: usize, mut fails: impl FnMut(&Self) -> bool) -> Self {
        // A step that did not work is not tried again until all the others have been.
        let mut start = 0;
        while budget > 0 {
            let steps = self.smaller().enumerate().skip(start).take(budget);
            let found = steps.inspect(|_| budget -= 1).find(|(_, trial)| fails(trial));
            match found {
                Some(step) => (start, self) = step,
                None if start > 0 => start = 0,
                None => break,
            }
        }
        self
    }
}

/// As a case file, with no answer recorded yet.
impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for table in &self.statics {
            writeln!(f, "CREATE TABLE {} ({});", table.name, table.ddl())?;
            if !table.rows.is_empty() {
                writeln!(
                    f,
                    "INSERT INTO {} VALUES ({})",
                    table.name,
                    table.literals().join("), (")
                )?;
            }
            writeln!(f)?;
        }
        writeln!(f, "input {}", self.requests.ddl())?;
        self.key.iter().try_for_each(|key| writeln!(f, "key {key}"))?;
        self.group.iter().try_for_each(|group| writeln!(f, "group {group}"))?;
        writeln!(f, "{}\n", self.requests.literals().join("\n"))?;
        writeln!(f, "{}", self.query)
    }
}
