//! DuckDB's logical types as ours.

use std::sync::Arc;

use libduckdb_sys::*;

use super::{Owned, taken};
use crate::sql::Ident;
use crate::types::{Int, Type, Unit};

const SIMPLE: [(duckdb_type, Type); 24] = [
    (DUCKDB_TYPE_DUCKDB_TYPE_SQLNULL, Type::Null),
    (DUCKDB_TYPE_DUCKDB_TYPE_BOOLEAN, Type::Boolean),
    (DUCKDB_TYPE_DUCKDB_TYPE_TINYINT, Type::Int(Int::I8)),
    (DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT, Type::Int(Int::I16)),
    (DUCKDB_TYPE_DUCKDB_TYPE_INTEGER, Type::Int(Int::I32)),
    (DUCKDB_TYPE_DUCKDB_TYPE_BIGINT, Type::Int(Int::I64)),
    (DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT, Type::Int(Int::I128)),
    (DUCKDB_TYPE_DUCKDB_TYPE_UTINYINT, Type::Int(Int::U8)),
    (DUCKDB_TYPE_DUCKDB_TYPE_USMALLINT, Type::Int(Int::U16)),
    (DUCKDB_TYPE_DUCKDB_TYPE_UINTEGER, Type::Int(Int::U32)),
    (DUCKDB_TYPE_DUCKDB_TYPE_UBIGINT, Type::Int(Int::U64)),
    (DUCKDB_TYPE_DUCKDB_TYPE_UHUGEINT, Type::Int(Int::U128)),
    (DUCKDB_TYPE_DUCKDB_TYPE_FLOAT, Type::Float),
    (DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE, Type::Double),
    (DUCKDB_TYPE_DUCKDB_TYPE_VARCHAR, Type::Varchar),
    (DUCKDB_TYPE_DUCKDB_TYPE_BLOB, Type::Blob),
    (DUCKDB_TYPE_DUCKDB_TYPE_UUID, Type::Uuid),
    (DUCKDB_TYPE_DUCKDB_TYPE_DATE, Type::Date),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIME, Type::Time),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_S, Type::Timestamp(Unit::Second)),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_MS, Type::Timestamp(Unit::Milli)),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP, Type::Timestamp(Unit::Micro)),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_NS, Type::Timestamp(Unit::Nano)),
    (DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_TZ, Type::TimestampTz),
];

pub(super) struct LogicalType(Owned<duckdb_logical_type>);

impl LogicalType {
    /// # Safety
    /// `raw` is a type that DuckDB left for its caller to free.
    pub(super) unsafe fn new(raw: duckdb_logical_type) -> Self {
        Self(Owned(raw, duckdb_destroy_logical_type))
    }

    pub(super) fn raw(&self) -> duckdb_logical_type {
        self.0.0
    }

    /// An `Other` is named in DuckDB's DDL.
    pub(super) fn decode(&self) -> Type {
        let raw = self.raw();
        let other = |name: &str| Type::Other(name.into());
        // SAFETY: the type is alive, each accessor is called for its own kind of type, and each
        // name and child is a copy for us to free.
        unsafe {
            let child = |raw| Self::new(raw).decode();
            match duckdb_get_type_id(raw) {
                DUCKDB_TYPE_DUCKDB_TYPE_VARCHAR
                    if taken(duckdb_logical_type_get_alias(raw)) == "JSON" =>
                {
                    other("JSON")
                }
                DUCKDB_TYPE_DUCKDB_TYPE_INTERVAL => Type::Interval,
                DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL => Type::Decimal {
                    width: duckdb_decimal_width(raw),
                    scale: duckdb_decimal_scale(raw),
                },
                DUCKDB_TYPE_DUCKDB_TYPE_ENUM => Type::Enum(
                    (0..duckdb_enum_dictionary_size(raw))
                        .map(|index| taken(duckdb_enum_dictionary_value(raw, index.into())))
                        .collect(),
                ),
                DUCKDB_TYPE_DUCKDB_TYPE_LIST => Type::list(child(duckdb_list_type_child_type(raw))),
                DUCKDB_TYPE_DUCKDB_TYPE_ARRAY => Type::Array(
                    Arc::new(child(duckdb_array_type_child_type(raw))),
                    duckdb_array_type_array_size(raw) as usize,
                ),
                DUCKDB_TYPE_DUCKDB_TYPE_STRUCT if duckdb_struct_type_child_count(raw) == 0 => {
                    other("STRUCT")
                }
                DUCKDB_TYPE_DUCKDB_TYPE_STRUCT => {
                    let name = |index| taken(duckdb_struct_type_child_name(raw, index));
                    let ty = |index| child(duckdb_struct_type_child_type(raw, index));
                    let fields = 0..duckdb_struct_type_child_count(raw);
                    Type::Struct(fields.map(|index| (name(index), ty(index))).collect())
                }
                DUCKDB_TYPE_DUCKDB_TYPE_MAP => {
                    let key = child(duckdb_map_type_key_type(raw));
                    other(&format!("MAP({key}, {})", child(duckdb_map_type_value_type(raw))))
                }
                DUCKDB_TYPE_DUCKDB_TYPE_UNION => {
                    let members = (0..duckdb_union_type_member_count(raw)).map(|index| {
                        let name = taken(duckdb_union_type_member_name(raw, index));
                        let ty = child(duckdb_union_type_member_type(raw, index));
                        format!("{} {ty}", Ident(&name))
                    });
                    other(&format!("UNION({})", members.collect::<Vec<_>>().join(", ")))
                }
                DUCKDB_TYPE_DUCKDB_TYPE_BIT => other("BIT"),
                DUCKDB_TYPE_DUCKDB_TYPE_BIGNUM => other("BIGNUM"),
                DUCKDB_TYPE_DUCKDB_TYPE_TIME_TZ => other("TIME WITH TIME ZONE"),
                DUCKDB_TYPE_DUCKDB_TYPE_TIME_NS => other("TIME_NS"),
                DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_TZ_NS => other("TIMESTAMPTZ_NS"),
                DUCKDB_TYPE_DUCKDB_TYPE_GEOMETRY => other("GEOMETRY"),
                DUCKDB_TYPE_DUCKDB_TYPE_VARIANT => other("VARIANT"),
                id => (SIMPLE.into_iter().find(|(simple, _)| *simple == id))
                    .map_or_else(|| other("UNKNOWN"), |(_, ty)| ty),
            }
        }
    }
}
