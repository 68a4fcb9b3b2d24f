//! DuckDB's logical types as ours.

use std::sync::Arc;

use specgen_ir::sql::Ident;
use specgen_ir::types::{Int, Type, Unit};

use super::api::*;
use super::{Owned, taken};

const SIMPLE: [(TypeId, Type); 24] = [
    (id::SQLNULL, Type::Null),
    (id::BOOLEAN, Type::Boolean),
    (id::TINYINT, Type::Int(Int::I8)),
    (id::SMALLINT, Type::Int(Int::I16)),
    (id::INTEGER, Type::Int(Int::I32)),
    (id::BIGINT, Type::Int(Int::I64)),
    (id::HUGEINT, Type::Int(Int::I128)),
    (id::UTINYINT, Type::Int(Int::U8)),
    (id::USMALLINT, Type::Int(Int::U16)),
    (id::UINTEGER, Type::Int(Int::U32)),
    (id::UBIGINT, Type::Int(Int::U64)),
    (id::UHUGEINT, Type::Int(Int::U128)),
    (id::FLOAT, Type::Float),
    (id::DOUBLE, Type::Double),
    (id::VARCHAR, Type::Varchar),
    (id::BLOB, Type::Blob),
    (id::UUID, Type::Uuid),
    (id::DATE, Type::Date),
    (id::TIME, Type::Time),
    (id::TIMESTAMP_S, Type::Timestamp(Unit::Second)),
    (id::TIMESTAMP_MS, Type::Timestamp(Unit::Milli)),
    (id::TIMESTAMP, Type::Timestamp(Unit::Micro)),
    (id::TIMESTAMP_NS, Type::Timestamp(Unit::Nano)),
    (id::TIMESTAMP_TZ, Type::TimestampTz),
];

pub(super) struct LogicalType(Owned<TypePtr>);

impl LogicalType {
    /// # Safety
    /// `raw` is a type that DuckDB left for its caller to free.
    pub(super) unsafe fn new(raw: TypePtr) -> Self {
        Self(Owned(raw, duckdb_destroy_logical_type))
    }

    pub(super) fn raw(&self) -> TypePtr {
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
                id::VARCHAR if taken(duckdb_logical_type_get_alias(raw)) == "JSON" => Type::Json,
                id::INTERVAL => Type::Interval,
                id::DECIMAL => Type::Decimal {
                    width: duckdb_decimal_width(raw),
                    scale: duckdb_decimal_scale(raw),
                },
                id::ENUM => Type::Enum(
                    (0..duckdb_enum_dictionary_size(raw))
                        .map(|index| taken(duckdb_enum_dictionary_value(raw, index.into())))
                        .collect(),
                ),
                id::LIST => Type::list(child(duckdb_list_type_child_type(raw))),
                id::ARRAY => Type::Array(
                    Arc::new(child(duckdb_array_type_child_type(raw))),
                    duckdb_array_type_array_size(raw) as usize,
                ),
                id::STRUCT if duckdb_struct_type_child_count(raw) == 0 => other("STRUCT"),
                id::STRUCT => {
                    let name = |index| taken(duckdb_struct_type_child_name(raw, index));
                    let ty = |index| child(duckdb_struct_type_child_type(raw, index));
                    let fields = 0..duckdb_struct_type_child_count(raw);
                    Type::Struct(fields.map(|index| (name(index), ty(index))).collect())
                }
                id::MAP => {
                    let key = child(duckdb_map_type_key_type(raw));
                    Type::map(key, child(duckdb_map_type_value_type(raw)))
                }
                id::UNION => {
                    let members = (0..duckdb_union_type_member_count(raw)).map(|index| {
                        let name = taken(duckdb_union_type_member_name(raw, index));
                        let ty = child(duckdb_union_type_member_type(raw, index));
                        format!("{} {ty}", Ident(&name))
                    });
                    other(&format!("UNION({})", members.collect::<Vec<_>>().join(", ")))
                }
                id::BIT => other("BIT"),
                id::BIGNUM => other("BIGNUM"),
                id::TIME_TZ => other("TIME WITH TIME ZONE"),
                id::TIME_NS => other("TIME_NS"),
                id::TIMESTAMP_TZ_NS => other("TIMESTAMPTZ_NS"),
                id::GEOMETRY => other("GEOMETRY"),
                id::VARIANT => other("VARIANT"),
                id => (SIMPLE.into_iter().find(|(simple, _)| *simple == id))
                    .map_or_else(|| other("UNKNOWN"), |(_, ty)| ty),
            }
        }
    }
}
