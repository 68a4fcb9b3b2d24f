//! What was found in a data file: its columns, and how to get at their values.

use rustc_hash::FxHashMap;
use specgen_ir::error::Result;
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Type};

use super::exact::Given;
use super::forms::Tally;
use super::json::Records;
use super::meaning::{Doubt, Habits, Harm};
use super::uses::Uses;

/// The columns that a caller will ask for, if it is not all of them.
pub struct Wanted<'a>(Option<FxHashMap<String, &'a Type>>);

impl<'a> Wanted<'a> {
    pub fn new(columns: Option<&'a [Column]>) -> Self {
        let entry = |column: &'a Column| (column.name.to_ascii_lowercase(), &column.ty);
        Self(columns.map(|columns| columns.iter().map(entry).collect()))
    }

    /// Whether it matters how a column's values are written. Text is taken as it is.
    pub fn needs_survey(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|types| {
            let ty = types.get(&name.to_ascii_lowercase());
            ty.is_some_and(|ty| **ty != Type::Varchar && !ty.is_nested())
        })
    }

    pub fn may_nest(&self) -> bool {
        self.0.as_ref().is_none_or(|types| types.values().any(|ty| ty.is_nested()))
    }
}

/// One column of a file.
pub struct Field {
    pub name: String,
    /// The type that DuckDB's reader gives it.
    pub stored: Type,
    /// The type that holds all its values.
    pub ty: Type,
    /// How its values are written, if they are text and were looked at.
    pub tally: Option<Tally>,
    pub doubt: Option<Doubt>,
}

impl Field {
    pub fn new(name: String, ty: Type) -> Self {
        Self { name, stored: ty.clone(), ty, tally: None, doubt: None }
    }

    pub fn column(&self) -> Column {
        Column { name: self.name.clone(), ty: self.ty.clone(), nullable: true }
    }
}

pub enum Stored {
    /// What FROM names to get the fields, as they are stored.
    Table(String),
    /// The same for a CSV file, whose header and first rows are kept.
    Cells {
        from: String,
        separator: char,
        head: Vec<Vec<String>>,
    },
    Json(Records),
}

pub struct Reading {
    pub source: Stored,
    pub fields: Vec<Field>,
}

impl Reading {
    fn habits(&self) -> Habits {
        let separator = match self.source {
            Stored::Cells { separator, .. } => separator,
            _ => ',',
        };
        Habits::new(separator, self.fields.iter().filter_map(|field| field.tally.as_ref()))
    }

    /// Whether the meaning of a column depends on how the file's other columns are written.
    pub fn needs_other_columns(&self) -> bool {
        let habits = self.habits();
        self.fields.iter().filter_map(|field| field.tally.as_ref()).any(|t| t.leans_on(&habits))
    }

    /// Gives each column of text the type that its values have.
    pub fn infer(&mut self, uses: &Uses) {
        let (habits, is_json) = (self.habits(), matches!(self.source, Stored::Json(_)));
        for field in &mut self.fields {
            let Some(tally) = &field.tally else { continue };
            // SQL that takes a column apart itself was written for its text.
            let is_text = uses.as_text.contains(&field.name.to_lowercase());
            let (ty, doubt) = match tally.meaning(&habits) {
                Err(doubt) if is_text => (None, Some(Doubt { harm: Harm::Order, ..doubt })),
                Ok(ty) if is_text && !tally.is_plain() => (None, tally.doubt_order(&ty)),
                Ok(ty) if is_json => tally.in_json(&field.stored, ty, is_text),
                Ok(ty) => (Some(ty), None),
                Err(doubt) => (None, Some(doubt)),
            };
            let unread = if field.stored == Type::Json || field.stored.unsupported().is_some() {
                &field.stored
            } else {
                &Type::Varchar
            };
            field.ty = ty.filter(|ty| *ty != Type::Varchar).unwrap_or_else(|| unread.clone());
            field.doubt = field.doubt.take().or(doubt);
        }
    }

    /// What FROM names, and the value in it of each column, given the place of its field.
    pub fn values(
        &self,
        places: &[Option<usize>],
        columns: &[Column],
    ) -> Result<(String, Vec<Option<Given>>)> {
        let habits = self.habits();
        let (mut values, mut read) = (Vec::new(), Vec::new());
        for (place, column) in places.iter().zip(columns) {
            let Some(field) = place.map(|at| &self.fields[at]) else {
                values.push(None);
                continue;
            };
            let mut sql = format!("file.{}", Ident(&field.name));
            let ty = match &self.source {
                Stored::Table(_) => field.stored.clone(),
                Stored::Cells { .. } => Type::Varchar,
                Stored::Json(_) => Records::stored_as(field, &column.ty),
            };
            let mut fits = false;
            if let (Some(tally), Type::Varchar) = (&field.tally, &ty) {
                sql = tally
                    .tidy(sql, &column.ty, &habits)
                    .map_err(|doubt| doubt.error(&field.name))?;
                fits = tally.meaning(&habits).is_ok_and(|meant| meant == column.ty);
            }
            read.push((field.name.as_str(), ty.clone()));
            values.push(Some(Given { sql, ty, fits }));
        }
        let from = match &self.source {
            Stored::Table(from) | Stored::Cells { from, .. } => from.clone(),
            Stored::Json(records) => records.reader(&read),
        };
        Ok((from, values))
    }
}
