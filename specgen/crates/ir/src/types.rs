//! SQL types, as far as specgen tells them apart.

use std::fmt;
use std::sync::Arc;

use crate::quoting::{Ident, Quoted};

/// A width and signedness of integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
}

impl Int {
    pub const ALL: [Self; 10] = {
        use Int::*;
        [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128]
    };

    pub const fn is_signed(self) -> bool {
        (self as u32) < 5
    }

    pub const fn bits(self) -> u32 {
        8 << (self as u32 % 5)
    }

    /// The least and the greatest value; `None` for `U128`, whose greatest is no `i128`.
    pub const fn range(self) -> Option<(i128, i128)> {
        match self {
            Self::U128 => None,
            _ if self.is_signed() => {
                Some((i128::MIN >> (128 - self.bits()), i128::MAX >> (128 - self.bits())))
            }
            _ => Some((0, (1 << self.bits()) - 1)),
        }
    }

    pub const fn sql_name(self) -> &'static str {
        [
            "TINYINT",
            "SMALLINT",
            "INTEGER",
            "BIGINT",
            "HUGEINT",
            "UTINYINT",
            "USMALLINT",
            "UINTEGER",
            "UBIGINT",
            "UHUGEINT",
        ][self as usize]
    }

    pub const fn rust_name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128"][self as usize]
    }
}

/// The tick of a timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Second,
    Milli,
    Micro,
    Nano,
}

impl Unit {
    pub const ALL: [Self; 4] = [Self::Second, Self::Milli, Self::Micro, Self::Nano];

    /// Decimals in a second.
    pub const fn digits(self) -> u8 {
        3 * self as u8
    }

    pub const fn sql_name(self) -> &'static str {
        ["TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"][self as usize]
    }
}

/// A SQL type. It displays as DuckDB's DDL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a bare `NULL`.
    Null,
    Boolean,
    Int(Int),
    Float,
    Double,
    Decimal {
        width: u8,
        scale: u8,
    },
    Varchar,
    Json,
    Blob,
    Uuid,
    Date,
    Time,
    Timestamp(Unit),
    TimestampTz,
    Interval,
    Enum(Arc<[String]>),
    List(Arc<Type>),
    Array(Arc<Type>, usize),
    /// With the type of an entry: a struct of `key` and `value`.
    Map(Arc<Type>),
    /// The names are empty in an unnamed struct, such as `(a, b)`.
    Struct(Arc<[(String, Type)]>),
    /// A type that static parts may use, but the request path may not.
    Other(Arc<str>),
}

impl Type {
    pub const INTEGER: Self = Self::Int(Int::I32);
    pub const BIGINT: Self = Self::Int(Int::I64);
    pub const TIMESTAMP: Self = Self::Timestamp(Unit::Micro);

    pub fn list(element: Self) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Self::Struct([("key".into(), key), ("value".into(), value)].into()).into())
    }

    /// The types of a map's keys and values.
    pub fn entry(&self) -> Option<(&Self, &Self)> {
        let Self::Map(entry) = self else { return None };
        let Self::Struct(fields) = &**entry else { return None };
        Some((&fields.first()?.1, &fields.last()?.1))
    }

    /// The type of a list's or an array's elements, or of a map's entries.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Array(element, _) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Array(..) | Self::Map(_) | Self::Struct(_))
    }

    /// This type, or else the first type inside it, that passes `test`.
    pub fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        match self {
            _ if test(self) => Some(self),
            Self::Struct(fields) => fields.iter().find_map(|(_, ty)| ty.find(test)),
            _ => self.element()?.find(test),
        }
    }

    /// The part of this type that the request path cannot hold, if any.
    pub fn unsupported(&self) -> Option<&Self> {
        self.find(&|ty| matches!(ty, Self::Other(_)))
    }

    /// Whether an ENUM is in it. ENUMs are held as text, which does not sort as they do.
    pub fn has_enum(&self) -> bool {
        self.find(&|ty| matches!(ty, Self::Enum(_))).is_some()
    }

    /// Whether a FLOAT or a DOUBLE is in it.
    pub fn has_float(&self) -> bool {
        self.find(&|ty| matches!(ty, Self::Float | Self::Double)).is_some()
    }

    /// The one type that stands for all that share this type's Rust type.
    pub fn stored(&self) -> Self {
        match self {
            Self::Null => Self::INTEGER,
            Self::Enum(_) | Self::Json => Self::Varchar,
            Self::TimestampTz => Self::TIMESTAMP,
            Self::List(element) | Self::Array(element, _) | Self::Map(element) => {
                Self::list(element.stored())
            }
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|(name, ty)| (name.clone(), ty.stored())).collect())
            }
            other => other.clone(),
        }
    }

    /// Every type that takes no parameter.
    pub fn simple() -> impl Iterator<Item = Self> {
        use Type::*;
        let rest = [Null, Boolean, Float, Double, Varchar, Blob, Uuid, Date, Time, TimestampTz];
        rest.into_iter()
            .chain([Interval, Json])
            .chain(self::Int::ALL.map(Int))
            .chain(Unit::ALL.map(Timestamp))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: Vec<String>| parts.join(", ");
        f.write_str(match self {
            Self::Null => "\"NULL\"",
            Self::Boolean => "BOOLEAN",
            Self::Int(int) => int.sql_name(),
            Self::Float => "FLOAT",
            Self::Double => "DOUBLE",
            Self::Varchar => "VARCHAR",
            Self::Json => "JSON",
            Self::Blob => "BLOB",
            Self::Uuid => "UUID",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp(unit) => unit.sql_name(),
            Self::TimestampTz => "TIMESTAMP WITH TIME ZONE",
            Self::Interval => "INTERVAL",
            Self::Other(name) => name,
            Self::Decimal { width, scale } => return write!(f, "DECIMAL({width},{scale})"),
            Self::List(element) => return write!(f, "{element}[]"),
            Self::Array(element, size) => return write!(f, "{element}[{size}]"),
            Self::Map(_) => {
                let (key, value) = self.entry().ok_or(fmt::Error)?;
                return write!(f, "MAP({key}, {value})");
            }
            Self::Enum(labels) => {
                let labels = labels.iter().map(|label| Quoted(label).to_string());
                return write!(f, "ENUM({})", joined(labels.collect()));
            }
            Self::Struct(fields) if fields.iter().all(|(name, _)| name.is_empty()) => {
                let fields = fields.iter().map(|(_, ty)| ty.to_string());
                return write!(f, "TUPLE({})", joined(fields.collect()));
            }
            Self::Struct(fields) => {
                let fields = fields.iter().map(|(name, ty)| format!("{} {ty}", Ident(name)));
                return write!(f, "STRUCT({})", joined(fields.collect()));
            }
        })
    }
}

/// A column of the request, of the result, or of a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
}
