//! Types and values as DuckDB's JSON prints them.

use std::sync::Arc;

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_runtime::Interval;

/// A `LogicalType`.
pub(super) fn json_type(json: &Json) -> Type {
    let id = json["id"].as_str().unwrap_or("UNKNOWN");
    known_type(id, &json["type_info"]).unwrap_or_else(|| Type::Other(id.into()))
}

fn known_type(id: &str, info: &Json) -> Option<Type> {
    let number = |name| info[name].as_u64().unwrap_or(0);
    let items = |name| info[name].as_array().map_or(&[][..], Vec::as_slice);
    let element = || Arc::new(json_type(&info["child_type"]));
    if let Some(collation) = info["collation"].as_str().filter(|name| !name.is_empty()) {
        return Some(Type::Other(format!("VARCHAR COLLATE {collation}").into()));
    }
    Some(match id {
        "VARCHAR" if info["alias"] == "JSON" => Type::Json,
        "NULL" => Type::Null,
        "TIMESTAMP_SEC" => Type::Timestamp(specgen_ir::types::Unit::Second),
        "TIMESTAMP_TZ" => Type::TimestampTz,
        "DECIMAL" => Type::Decimal {
            width: number("width").try_into().ok().filter(|&width| width > 0)?,
            scale: number("scale").try_into().ok()?,
        },
        "ENUM" => {
            let labels = items("values").iter().map(|label| label.as_str().map(str::to_owned));
            Type::Enum(labels.collect::<Option<_>>()?)
        }
        "LIST" => Type::List(element()),
        "MAP" => match &*element() {
            Type::Struct(entry) if entry.len() == 2 => {
                Type::map(entry[0].1.clone(), entry[1].1.clone())
            }
            _ => return None,
        },
        "ARRAY" => Type::Array(element(), number("size").try_into().ok()?),
        "STRUCT" | "TUPLE" if !items("child_types").is_empty() => {
            let name = |field: &Json| field["first"].as_str().unwrap_or_default().to_owned();
            let fields = items("child_types").iter();
            Type::Struct(fields.map(|field| (name(field), json_type(&field["second"]))).collect())
        }
        _ => Type::simple().find(|ty| ty.to_string() == id)?,
    })
}

/// A `Value`. One of a type that the request path cannot hold is refused, unless it is NULL.
pub(super) fn json_value(json: &Json) -> Result<(Type, Value)> {
    let ty = json_type(&json["type"]);
    match (value_of(&ty, json), ty.unsupported()) {
        (Some(value), _) => Ok((ty, value)),
        (None, Some(other)) => {
            Err(Error::refused(format!("the type {other} cannot be used on the request path")))
        }
        (None, None) => Err(Error::refused(format!("cannot read the {ty} constant {json}"))),
    }
}

fn value_of(ty: &Type, json: &Json) -> Option<Value> {
    if json["is_null"].as_bool()? {
        return Some(Value::Null);
    }
    let value = &json["value"];
    let children = || value["children"].as_array().map_or(&[][..], Vec::as_slice).iter();
    let float = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    Some(match ty {
        Type::Null | Type::Other(_) => return None,
        Type::Boolean => Value::Bool(value.as_bool()?),
        Type::Int(Int::U128) => Value::Huge(integer(value)? as u128),
        // DuckDB flips the top bit, so that UUIDs sort as signed numbers.
        Type::Uuid => Value::Huge(integer(value)? as u128 ^ (1 << 127)),
        Type::Int(_)
        | Type::Decimal { .. }
        | Type::Date
        | Type::Time
        | Type::Timestamp(_)
        | Type::TimestampTz => Value::Int(integer(value)?),
        Type::Float => Value::Float(float()? as f32),
        Type::Double => Value::Double(float()?),
        Type::Varchar | Type::Json => value.as_str()?.into(),
        Type::Blob => Value::Blob(unescape(value.as_str()?)?.into()),
        Type::Enum(labels) => labels.get(usize::try_from(value.as_u64()?).ok()?)?.as_str().into(),
        Type::Interval => {
            let part = |name| value.get(name).map_or(Some(0), Json::as_i64);
            let (months, days) = (part("months")?.try_into().ok()?, part("days")?.try_into().ok()?);
            Value::Interval(Interval::new(months, days, part("micros")?))
        }
        Type::List(element) | Type::Array(element, _) | Type::Map(element) => {
            Value::List(children().map(|child| value_of(element, child)).collect::<Option<_>>()?)
        }
        Type::Struct(fields) => {
            let values = fields.iter().zip(children()).map(|((_, ty), child)| value_of(ty, child));
            Value::Struct(values.collect::<Option<_>>()?)
        }
    })
}

/// A number, or the 128 bits of `{upper, lower}`.
fn integer(json: &Json) -> Option<i128> {
    match json {
        Json::Number(number) => number.as_i128(),
        _ => Some(integer(json.get("upper")?)? << 64 | integer(json.get("lower")?)?),
    }
}

/// The bytes of a BLOB's text, in which `\xHH` is one byte.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split("\\x");
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, plain) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(plain.as_bytes());
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use specgen_ir::sql::literal;

    use super::*;
    use crate::db::Db;
    use crate::db::tests::extremes;

    #[test]
    fn constants_keep_the_type_and_the_bits() {
        let db = Db::open().unwrap();
        let rows = extremes(&db);
        for (column, values) in rows.columns.iter().zip(&rows.values) {
            for value in values {
                let sql = literal(&column.ty, value);
                // A variable reaches the plan as a constant.
                db.execute(&format!("SET VARIABLE v = {sql}")).unwrap();
                let plan = db.plan("SELECT getvariable('v')").unwrap();
                let (ty, constant) = json_value(&plan["expressions"][0]["value"]).unwrap();
                assert!(ty == column.ty && constant.same_answer(value), "{sql}: {ty} {constant:?}");
            }
        }
    }
}
