//! SQL values at build time.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use specgen_runtime::__v1::order::SqlOrd;
use specgen_runtime::Interval;

use crate::types::Column;

/// A value whose type is known from elsewhere. `==` compares bits.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    /// An integer other than UHUGEINT, a DECIMAL unscaled, a DATE in days, or a TIME or TIMESTAMP
    /// in its ticks.
    Int(i128),
    /// A UHUGEINT, or the number that a UUID's digits spell.
    Huge(u128),
    Float(f32),
    Double(f64),
    /// A VARCHAR, JSON, or an ENUM's label.
    Text(Arc<str>),
    Blob(Arc<[u8]>),
    Interval(Interval),
    /// A LIST, an ARRAY, or a MAP's entries.
    List(Arc<[Value]>),
    Struct(Arc<[Value]>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// A whole number that is not negative, or one short word, as part of a name.
    pub fn word(&self) -> Option<String> {
        let text = match self {
            Self::Int(value) => value.to_string(),
            Self::Double(value) => value.to_string(),
            Self::Text(text) => text.to_ascii_lowercase(),
            _ => return None,
        };
        ((1..=12).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_alphanumeric()))
            .then_some(text)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The elements of a list, or the fields of a struct.
    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) | Self::Struct(items) = self { Some(items) } else { None }
    }

    /// Whether both are the same answer: the same bits, but for a NaN's sign and payload.
    pub fn same_answer(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) if a.is_nan() => b.is_nan(),
            (Self::Double(a), Self::Double(b)) if a.is_nan() => b.is_nan(),
            (Self::Text(a), Self::Text(b)) => a.replace("-nan", "nan") == b.replace("-nan", "nan"),
            (Self::List(a), Self::List(b)) | (Self::Struct(a), Self::Struct(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.same_answer(b))
            }
            _ => self == other,
        }
    }
}

/// DuckDB's order for two values of one type, with NULL last.
impl SqlOrd for Value {
    fn sql_cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Huge(a), Self::Huge(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.sql_cmp(b),
            (Self::Double(a), Self::Double(b)) => a.sql_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Blob(a), Self::Blob(b)) => a.cmp(b),
            (Self::Interval(a), Self::Interval(b)) => a.sql_cmp(b),
            (Self::List(a), Self::List(b)) | (Self::Struct(a), Self::Struct(b)) => a.sql_cmp(b),
            _ => self.is_null().cmp(&other.is_null()),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Double(a), Self::Double(b)) => a.to_bits() == b.to_bits(),
            (Self::Interval(a), Self::Interval(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Struct(a), Self::Struct(b)) => a == b,
            _ => discriminant(self) == discriminant(other) && self.sql_cmp(other).is_eq(),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(2),
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Huge(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Double(value) => value.to_bits().hash(state),
            Self::Text(value) => value.hash(state),
            Self::Blob(value) => value.hash(state),
            Self::Interval(value) => value.hash(state),
            Self::List(items) | Self::Struct(items) => items.hash(state),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// The result of a query. A value of a type that specgen does not know reads as NULL.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    pub columns: Vec<Column>,
    /// By column.
    pub values: Vec<Vec<Value>>,
    pub len: usize,
}

impl Rows {
    /// The values of some rows, with no description of their columns.
    pub fn of(rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        let mut all = Self::default();
        for row in rows {
            all.values.resize_with(row.len(), Vec::new);
            all.values.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
            all.len += 1;
        }
        all
    }

    pub fn row(&self, index: usize) -> Vec<Value> {
        self.values.iter().map(|column| column[index].clone()).collect()
    }

    /// The values by row.
    pub fn rows(&self) -> Vec<Vec<Value>> {
        (0..self.len).map(|index| self.row(index)).collect()
    }

    /// The same, with no value copied.
    pub fn into_rows(self) -> Vec<Vec<Value>> {
        let mut rows: Vec<_> =
            (0..self.len).map(|_| Vec::with_capacity(self.values.len())).collect();
        for column in self.values {
            rows.iter_mut().zip(column).for_each(|(row, value)| row.push(value));
        }
        rows
    }
}
