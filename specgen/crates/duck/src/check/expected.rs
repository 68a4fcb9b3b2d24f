//! Compares the answers with the features or scores that training really had.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Ident;
use specgen_ir::tolerance::across_libraries;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_sql::plan::Slack;

use super::verdict::{DOUBLE_ROUNDING, is_near};
use super::{Answer, show};
use crate::compile::Compiled;
use crate::db::{Db, Stream};
use crate::statics::{Data, Format};

/// A spreadsheet and R keep 15 digits of a number.
const PRINTED: f64 = 5e-15;

/// An output, beside the file's column of its name.
struct Pair {
    output: usize,
    column: Column,
    /// The type that the file's values are read as, and that ours are compared in.
    read_as: Type,
    /// Whether the file may hold only a FLOAT's digits of a DOUBLE.
    is_narrowed: bool,
    is_text: bool,
    tolerance: f64,
    differing: usize,
    forgiven: usize,
    /// The first row that differs, with our value and the file's.
    first: Option<(usize, String, String)>,
    /// Our values' hashes less the file's, which is 0 if only their order differs.
    balance: u64,
}

pub struct Expected<'a> {
    data: &'a Data,
    pairs: Vec<Pair>,
    unmatched: Vec<String>,
    /// What is left of the file's last chunk.
    pending: std::vec::IntoIter<Vec<Value>>,
    /// The rows so far: ours, and the file's.
    counts: (usize, usize),
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Boolean | Type::Int(_) | Type::Decimal { .. } | Type::Float | Type::Double)
}

/// The type that holds a column of the file and one of ours, without rounding either to the other.
fn common(ours: &Type, theirs: &Type) -> Type {
    match (ours, theirs) {
        (Type::List(ours) | Type::Array(ours, _), Type::List(theirs) | Type::Array(theirs, _)) => {
            Type::list(common(ours, theirs))
        }
        (Type::Float, _) | (Type::Boolean, Type::Boolean) => ours.clone(),
        (_, Type::Float | Type::Double | Type::Decimal { .. })
            if is_number(ours) && ours != theirs =>
        {
            Type::Double
        }
        (Type::Boolean, Type::Int(_)) | (Type::Date, Type::Timestamp(_)) => theirs.clone(),
        (Type::Int(_), Type::Int(_)) => theirs.clone(),
        (Type::Enum(_), _) => Type::Varchar,
        _ => ours.clone(),
    }
}

/// One of our values as the type that [`common`] gave.
fn convert(value: &Value, from: &Type, to: &Type) -> Value {
    match (value, from, to) {
        (Value::List(items), ..) => {
            let (from, to) = (from.element().unwrap_or(from), to.element().unwrap_or(to));
            Value::List(items.iter().map(|item| convert(item, from, to)).collect())
        }
        (Value::Bool(flag), _, Type::Int(_)) => Value::Int((*flag).into()),
        (Value::Bool(flag), _, Type::Double) => Value::Double((*flag).into()),
        (Value::Int(_) | Value::Huge(_), _, Type::Double) => {
            show(from, value).parse().map_or(Value::Null, Value::Double)
        }
        (Value::Int(days), Type::Date, Type::Timestamp(unit)) => {
            Value::Int(days * 86_400 * 10_i128.pow(unit.digits().into()))
        }
        _ => value.clone(),
    }
}

impl Pair {
    /// Whether two values that are not the same differ only as the contract and the file allow.
    fn forgives(&self, ours: &Value, theirs: &Value) -> bool {
        let is_nan = |value: &Value| specgen_ir::weights::number(value).is_some_and(f64::is_nan);
        match (ours, theirs) {
            _ if ours.same_answer(theirs) => true,
            // pandas and NumPy have only one of the two.
            (Value::Null, other) | (other, Value::Null) => is_nan(other),
            (&Value::Double(ours), &Value::Double(theirs)) => {
                // A library's float is printed with the fewest digits that tell it from others.
                let is_printed_single = f64::from(ours as f32) == ours
                    && (ours as f32).to_string().parse() == Ok(theirs);
                is_near(ours, theirs, self.tolerance, 1.0)
                    || self.is_narrowed && ours as f32 == theirs as f32
                    || self.is_text && is_printed_single
                    || self.is_text && is_near(ours, theirs, PRINTED, 0.0)
            }
            (&Value::Float(ours), &Value::Float(theirs)) => {
                is_near(ours.into(), theirs.into(), self.tolerance, 1.0)
            }
            _ => ours.items().zip(theirs.items()).is_some_and(|(ours, theirs)| {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(ours, theirs)| self.forgives(ours, theirs))
            }),
        }
    }

    fn compare(&mut self, row: usize, ours: &Value, theirs: &Value) {
        let converted = convert(ours, &self.column.ty, &self.read_as);
        // In a text file, empty text looks like NULL.
        let is_blank = self.is_text && theirs.is_null() && ours.as_text() == Some("");
        if converted.same_answer(theirs) {
            return;
        } else if is_blank || self.forgives(&converted, theirs) {
            self.forgiven += 1;
            return;
        }
        let hashes = [&converted, theirs].map(|value| FxBuildHasher.hash_one(format!("{value:?}")));
        self.balance = self.balance.wrapping_add(hashes[0]).wrapping_sub(hashes[1]);
        self.differing += 1;
        let shown = || (row, show(&self.column.ty, ours), show(&self.read_as, theirs));
        self.first.get_or_insert_with(shown);
    }
}

impl<'a> Expected<'a> {
    /// The comparison, and the query for the rows that it must be given.
    pub fn new(db: &Db, data: &'a Data, compiled: &Compiled) -> Result<(Self, String)> {
        let (found, outputs) = (data.columns(db)?, &compiled.program.outputs);
        let tolerances = across_libraries(&compiled.program);
        let slacks = compiled.outline.leeway_from_training().columns;
        let (mut pairs, mut unmatched) = (Vec::<Pair>::new(), Vec::new());
        for (output, column) in outputs.iter().enumerate() {
            let is_named = |other: &Column| other.name.eq_ignore_ascii_case(&column.name);
            let is_taken = pairs.iter().any(|pair| is_named(&pair.column));
            let Some(theirs) = found.iter().find(|other| is_named(other) && !is_taken) else {
                unmatched.push(format!("`{}`", column.name));
                continue;
            };
            let rounding = if slacks[output] > Slack::None { DOUBLE_ROUNDING } else { 0.0 };
            pairs.push(Pair {
                output,
                column: column.clone(),
                read_as: common(&column.ty, &theirs.ty),
                is_narrowed: theirs.ty.find(&|ty| *ty == Type::Float).is_some(),
                is_text: data.format != Format::Parquet,
                tolerance: tolerances[output].max(rounding),
                differing: 0,
                forgiven: 0,
                first: None,
                balance: 0,
            });
        }
        if pairs.is_empty() {
            let theirs: Vec<_> =
                found.iter().map(|column| Ident(&column.name).to_string()).collect();
            let message = format!("{} has none of the query's columns", data.path.display());
            return Err(Error::refused(message)
                .help(format!("it has {}", theirs.join(", ")))
                .help(format!("the query gives {}", unmatched.join(", "))));
        }
        let wanted = pairs.iter().map(|pair| Column {
            name: pair.column.name.clone(),
            ty: pair.read_as.clone(),
            nullable: true,
        });
        let sql = data.select_columns(db, &wanted.collect::<Vec<_>>())?;
        Ok((Self { data, pairs, unmatched, pending: Vec::new().into_iter(), counts: (0, 0) }, sql))
    }

    fn next(&mut self, file: &mut Stream<'_>) -> Result<Option<Vec<Value>>> {
        while self.pending.len() == 0
            && let Some(chunk) = file.next_chunk().map_err(|error| self.data.blame(&error))?
        {
            let rows = chunk.to_rows();
            self.counts.1 += rows.len;
            self.pending = rows.into_rows().into_iter();
        }
        Ok(self.pending.next())
    }

    /// Compares the answers to the next requests with the next rows of the file.
    pub fn compare(&mut self, answers: &[Answer], file: &mut Stream<'_>) -> Result<()> {
        for ours in answers.iter().flatten().flatten() {
            let theirs = self.next(file)?.unwrap_or_default();
            for (pair, theirs) in self.pairs.iter_mut().zip(&theirs) {
                pair.compare(self.counts.0, &ours[pair.output], theirs);
            }
            self.counts.0 += 1;
        }
        Ok(())
    }

    /// What to tell a person, and whether all agreed.
    pub fn finish(mut self, file: &mut Stream<'_>) -> Result<(String, bool)> {
        while self.next(file)?.is_some() {}
        let (path, (ours, theirs)) = (self.data.path.display(), self.counts);
        let mut lines = Vec::new();
        if ours != theirs {
            lines.push(format!("the query gives {ours} rows, and {path} has {theirs}"));
        }
        for Pair { column, differing, first, .. } in &self.pairs {
            if let Some((row, served, expected)) = first {
                lines.push(format!(
                    "column `{}` differs from {path} in {differing} of {} rows, first in row {row}:\n  \
                     expected: {expected}\n  specgen: {served}",
                    column.name,
                    ours.min(theirs),
                ));
            }
        }
        let agrees = lines.is_empty();
        if !agrees && ours == theirs && self.pairs.iter().all(|pair| pair.balance == 0) {
            lines.push(format!(
                "{path} has the same values in another order: DuckDB's joins shuffle rows, so \
                 sort it as the requests are"
            ));
        }
        for Pair { column, forgiven, .. } in self.pairs.iter().filter(|pair| pair.forgiven > 0) {
            lines.push(format!(
                "column `{}` differs in {forgiven} rows only as is allowed: in its last digits, or \
                 in how a missing value is written",
                column.name
            ));
        }
        if !self.unmatched.is_empty() {
            lines
                .push(format!("not compared, as {path} lacks them: {}", self.unmatched.join(", ")));
        }
        if agrees {
            let columns = self.pairs.len();
            let plural = if columns == 1 { "" } else { "s" };
            lines.push(format!("{ours} rows agree with {path} in {columns} column{plural}"));
        }
        Ok((lines.join("\n") + "\n", agrees))
    }
}
