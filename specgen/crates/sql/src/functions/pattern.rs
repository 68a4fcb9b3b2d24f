//! The argument types that a row of the function table accepts.

use specgen_ir::types::{Int, Type, Unit};

#[derive(Clone, Copy)]
pub struct Pattern {
    /// As the manual lists it.
    pub name: &'static str,
    pub accepts: fn(&Type) -> bool,
    /// SQL for arguments worth trying, where random ones would prove little.
    pub examples: &'static [&'static str],
    /// Whether the argument must be known at build time.
    pub is_constant: bool,
}

impl Pattern {
    pub const fn new(name: &'static str, accepts: fn(&Type) -> bool) -> Self {
        Self { name, accepts, examples: &[], is_constant: false }
    }

    /// The same types, with values for generated queries to try: `VARCHAR.such_as(&["'a%'"])`.
    pub const fn such_as(self, examples: &'static [&'static str]) -> Self {
        Self { examples, ..self }
    }

    /// The same, but a call in which the argument depends on the request is refused.
    pub const fn constant(self, examples: &'static [&'static str]) -> Self {
        Self { examples, is_constant: true, ..self }
    }
}

macro_rules! patterns {
    ($($constant:ident $name:literal: $types:pat,)+) => {
        $(pub const $constant: Pattern = Pattern::new($name, |ty| matches!(ty, $types));)+
    };
}

pub const ANY: Pattern = Pattern::new("any", |_| true);

patterns! {
    BOOLEAN "BOOLEAN": Type::Boolean,
    ANY_INT "integer": Type::Int(_),
    INTEGER "INTEGER": Type::Int(Int::I32),
    BIGINT "BIGINT": Type::Int(Int::I64),
    ANY_FLOAT "float": Type::Float | Type::Double,
    FLOAT "FLOAT": Type::Float,
    DOUBLE "DOUBLE": Type::Double,
    DECIMAL "DECIMAL": Type::Decimal { .. },
    VARCHAR "VARCHAR": Type::Varchar,
    JSON "JSON": Type::Json,
    BLOB "BLOB": Type::Blob,
    UUID "UUID": Type::Uuid,
    ENUM "ENUM": Type::Enum(_),
    DATE "DATE": Type::Date,
    TIME "TIME": Type::Time,
    TIMESTAMP "TIMESTAMP": Type::Timestamp(Unit::Micro),
    TIMESTAMPTZ "TIMESTAMPTZ": Type::TimestampTz,
    INTERVAL "INTERVAL": Type::Interval,
    LIST "list": Type::List(_),
    ARRAY "array": Type::Array(..),
    MAP "map": Type::Map(_),
    STRUCT "struct": Type::Struct(_),
}
