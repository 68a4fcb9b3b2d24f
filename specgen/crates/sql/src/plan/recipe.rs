//! How a table is filled: all that binding needs to know of it.

use specgen_ir::error::{Class, Error, Result, Span};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_runtime::TrapKind;

use super::Assumption;
use super::facts::{Contents, unreadable};

/// What a row's fault stands for, from 1. It is 0 if the value could be computed.
pub const FAULTS: [TrapKind; 3] =
    [TrapKind::OutOfRange, TrapKind::Conversion, TrapKind::InvalidInput];

#[derive(Clone, Debug)]
pub struct Recipe {
    pub name: String,
    pub span: Option<Span>,
    /// A query that has at least its rows, and is quick to count.
    pub source: String,
    /// The query for its rows, in order.
    pub rows: String,
    /// For its keys, then its order, then its columns.
    pub items: Vec<Item>,
    pub assumptions: Vec<Assumption>,
}

/// An expression of those rows.
#[derive(Clone, Debug)]
pub enum Item {
    Plain(String),
    /// One that may fail on a row that no request reaches. It gives two columns: its value, and
    /// its fault. `attempt` is NULL where it fails, and else a struct with the value as `v`.
    Guarded {
        sql: String,
        attempt: String,
    },
}

impl Recipe {
    pub fn check(&self, assumption: &Assumption, contents: &dyn Contents) -> Result<()> {
        assumption.check(contents, &self.name, self.span.clone())
    }

    pub fn blame(&self, error: &Error) -> Error {
        unreadable(&self.name, self.span.clone(), error)
    }

    /// The query for its values. It has one more column at the end, as it may have no other.
    pub fn sql(&self, contents: &dyn Contents) -> Result<String> {
        let (rows, mut list) = (&self.rows, String::new());
        for item in &self.items {
            let (sql, attempt) = match item {
                Item::Plain(sql) => {
                    list += &format!("{sql}, ");
                    continue;
                }
                Item::Guarded { sql, attempt } => (sql, attempt),
            };
            let Err(error) = contents.query(&format!("SELECT count({sql}) FROM ({rows})")) else {
                list += &format!("{sql}, 0::UTINYINT, ");
                continue;
            };
            let is_raised = |&kind: &TrapKind| error.class() == Some(Class::Trap(kind));
            let fault = 1 + FAULTS.iter().position(is_raised).ok_or_else(|| self.blame(&error))?;
            list += &format!("({attempt}).v, ({attempt} IS NULL)::UTINYINT * {fault}::UTINYINT, ");
        }
        Ok(format!("SELECT {list}0 AS nothing FROM ({rows})"))
    }

    /// The values of each column, which must have these types, and the number of rows.
    pub fn fetch<'a>(
        &self,
        contents: &dyn Contents,
        types: impl Iterator<Item = &'a Type>,
    ) -> Result<(Vec<Vec<Value>>, usize)> {
        let mut rows = contents.query(&self.sql(contents)?).map_err(|error| self.blame(&error))?;
        self.check_types(types, rows.columns.iter().map(|column| &column.ty))?;
        rows.values.pop();
        Ok((rows.values, rows.len))
    }

    pub fn check_types<'a, 'b>(
        &self,
        expected: impl Iterator<Item = &'a Type>,
        found: impl Iterator<Item = &'b Type>,
    ) -> Result<()> {
        // DuckDB gives no type to a call on a slot that is NULL, or to a field of one that failed.
        let mut typed = expected.zip(found).filter(|(_, found)| **found != Type::Null);
        match typed.find(|(expected, found)| expected.stored() != found.stored()) {
            Some((expected, found)) => {
                Err(self.blame(&Error::refused(format!("a column is {found}, not {expected}"))))
            }
            None => Ok(()),
        }
    }
}
