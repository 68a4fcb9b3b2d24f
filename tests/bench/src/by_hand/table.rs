//! Tables in memory. Nothing here runs on the request path.

use std::path::Path;

use bumpalo::Bump;

use super::Setup;
use super::calendar::{Date, Timestamp};
use super::number::Decimal;

/// How a file spells NULL.
pub const NULL: &str = "\\N";

/// One cell. Floats are held as bits, so equality is bit-exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    TinyInt(i8),
    SmallInt(i16),
    Integer(i32),
    BigInt(i64),
    UBigInt(u64),
    Float(u32),
    Double(u64),
    Decimal { units: i128, scale: i32 },
    Varchar(&'a str),
    Date(Date),
    Timestamp(Timestamp),
}

/// A whole file. Its strings lie side by side, column by column, and are never freed.
pub struct Table {
    columns: Vec<(String, Vec<Value<'static>>)>,
    len: usize,
}

impl Table {
    /// Reads `folder/name.tsv`, which has a line for each column: its name, its type and its cells.
    pub fn read(folder: &Path, name: &str) -> Setup<Self> {
        let text = std::fs::read_to_string(folder.join(name).with_extension("tsv"))?;
        let strings = Box::leak(Box::new(Bump::new()));
        let mut columns = Vec::new();
        for line in text.lines() {
            let mut cells = line.split('\t');
            let (name, ty) = cells.next().zip(cells.next()).ok_or("a column has no type")?;
            let values: Setup<Vec<_>> = cells.map(|cell| parse(ty, cell, strings)).collect();
            columns.push((name.to_owned(), values?));
        }
        let len = columns.first().map_or(0, |(_, values)| values.len());
        Ok(Self { columns, len })
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len).map(|index| Row { table: self, index })
    }

    /// Fails unless `found` has its cells, row by row. A DOUBLE may be off by `part` of itself, or of 1.
    pub fn check(&self, found: &[Value], part: f64) -> Setup<()> {
        let wanted = Vec::from_iter(self.rows().flat_map(Row::cells));
        let differs = |(found, (_, wanted)): &(&Value, &(&str, Value))| match (**found, *wanted) {
            (Value::Double(a), Value::Double(b)) if a != b => {
                let [a, b] = [a, b].map(f64::from_bits);
                !((a - b).abs() <= part * b.abs().max(1.0) || a.is_nan() && b.is_nan())
            }
            (a, b) => a != b,
        };
        match found.iter().zip(&wanted).find(differs) {
            Some((found, (name, wanted))) => {
                Err(format!("`{name}` is {found:?}, not {wanted:?}").into())
            }
            None if found.len() != wanted.len() => Err("the number of rows is wrong".into()),
            None => Ok(()),
        }
    }

    /// Decodes every row.
    pub fn map<T>(&self, decode: impl FnMut(Row<'_>) -> Setup<T>) -> Setup<Vec<T>> {
        self.rows().map(decode).collect()
    }
}

/// A DECIMAL, a DATE and a TIMESTAMP are written as their counts of units.
fn parse(ty: &str, cell: &str, strings: &'static Bump) -> Setup<Value<'static>> {
    Ok(match ty {
        _ if cell == NULL => Value::Null,
        "BOOLEAN" => Value::Boolean(cell.parse()?),
        "TINYINT" => Value::TinyInt(cell.parse()?),
        "SMALLINT" => Value::SmallInt(cell.parse()?),
        "INTEGER" => Value::Integer(cell.parse()?),
        "BIGINT" => Value::BigInt(cell.parse()?),
        "UBIGINT" => Value::UBigInt(cell.parse()?),
        "FLOAT" => cell.parse::<f32>()?.into(),
        "DOUBLE" => cell.parse::<f64>()?.into(),
        "VARCHAR" => Value::Varchar(strings.alloc_str(cell)),
        "DATE" => Date(cell.parse()?).into(),
        "TIMESTAMP" => Timestamp(cell.parse()?).into(),
        _ => {
            let (_, scale) = ty.split_once(',').ok_or_else(|| format!("unsupported type {ty}"))?;
            Value::Decimal { units: cell.parse()?, scale: scale.trim_matches([' ', ')']).parse()? }
        }
    })
}

#[derive(Clone, Copy)]
pub struct Row<'t> {
    table: &'t Table,
    index: usize,
}

impl<'t> Row<'t> {
    /// Reads a column by name. NULL is an error unless `T` is an `Option`.
    pub fn get<T: FromValue>(self, column: &str) -> Setup<T> {
        let cell = self.cells().find(|&(name, _)| name == column);
        let (_, value) = cell.ok_or_else(|| format!("no column {column}"))?;
        T::from_value(value).ok_or_else(|| format!("unexpected {value:?} in {column}").into())
    }

    pub fn cells(self) -> impl ExactSizeIterator<Item = (&'t str, Value<'static>)> {
        let columns = self.table.columns.iter();
        columns.map(move |(name, values)| (name.as_str(), values[self.index]))
    }
}

/// A Rust type that stands for exactly one SQL type.
pub trait FromValue: Sized {
    fn from_value(value: Value<'static>) -> Option<Self>;
}

macro_rules! conversions {
    ($($variant:ident($type:ty) $(as $to_bits:ident / $from_bits:path)?,)*) => {$(
        impl From<$type> for Value<'_> {
            fn from(x: $type) -> Self {
                Self::$variant(x $(.$to_bits())?)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value<'static>) -> Option<Self> {
                let Value::$variant(x) = value else { return None };
                $(let x = $from_bits(x);)?
                Some(x)
            }
        }
    )*};
}

conversions! {
    Boolean(bool),
    TinyInt(i8),
    SmallInt(i16),
    Integer(i32),
    BigInt(i64),
    UBigInt(u64),
    Float(f32) as to_bits / f32::from_bits,
    Double(f64) as to_bits / f64::from_bits,
    Date(Date),
    Timestamp(Timestamp),
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Varchar(text)
    }
}

impl FromValue for &'static str {
    fn from_value(value: Value<'static>) -> Option<Self> {
        match value {
            Value::Varchar(text) => Some(text),
            _ => None,
        }
    }
}

impl<const SCALE: i32> From<Decimal<SCALE>> for Value<'_> {
    fn from(decimal: Decimal<SCALE>) -> Self {
        Self::Decimal { units: decimal.0.into(), scale: SCALE }
    }
}

impl<const SCALE: i32> FromValue for Decimal<SCALE> {
    fn from_value(value: Value<'static>) -> Option<Self> {
        match value {
            Value::Decimal { units, scale } if scale == SCALE => units.try_into().ok().map(Self),
            _ => None,
        }
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value<'static>) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            _ => T::from_value(value).map(Some),
        }
    }
}

/// Lists the named fields of a struct as [`Value`]s.
macro_rules! values {
    ($out:ident: $($field:ident),* $(,)?) => {
        vec![$($crate::by_hand::table::Value::from($out.$field)),*]
    };
}

/// Declares `In`, which reads its fields from the columns of their names.
macro_rules! request {
    ($($field:ident: $ty:ty,)*) => {
        pub struct In<'a> {
            $($field: $ty,)*
        }

        impl In<'static> {
            fn read(row: Row<'_>) -> Setup<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?,)* })
            }
        }
    };
}

/// Declares `Out`, which lists its fields in order.
macro_rules! answer {
    ($($field:ident: $ty:ty,)*) => {
        pub struct Out<'a> {
            $($field: $ty,)*
        }

        impl<'a> Out<'a> {
            fn values(&self) -> Vec<Value<'a>> {
                vec![$(Value::from(self.$field)),*]
            }
        }
    };
}

pub(super) use {answer, request, values};
