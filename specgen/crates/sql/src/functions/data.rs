//! What DuckDB decided when it bound a call, beyond the overload.

use std::sync::Arc;

use specgen_ir::types::Type;
use specgen_ir::value::Value;

/// Calls with the same name, arguments and type are equal only if this is too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum BindData {
    #[default]
    None,
    /// The cast is a `TRY_CAST`.
    TryCast,
    /// Arithmetic on DECIMALs.
    Decimal {
        checks_overflow: bool,
    },
    /// The order in which a list is sorted.
    Order {
        is_descending: bool,
        nulls_first: bool,
    },
    /// The position in a struct that each new value takes.
    Fields(Vec<usize>),
    /// What `string_agg` puts between its values.
    Separator(String),
    Quantiles {
        shares: Vec<(Type, Value)>,
        is_descending: bool,
    },
    /// The aggregate that is applied to a list's elements.
    Aggregate {
        name: String,
        data: Arc<BindData>,
    },
    /// For `timezone` with a constant zone.
    Zone(Offsets),
    /// For `timezone` with one of a few zones: the runtime's table of them.
    Zones(Value),
    /// The digest of what no rule reads. It only keeps unequal calls apart.
    Opaque(String),
}

/// A time zone's offsets from UTC.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Offsets {
    /// A list of the seconds at which the offset changes.
    pub changes: Value,
    /// A list of the offset before each change, and after the last.
    pub offsets: Value,
}
