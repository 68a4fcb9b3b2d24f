//! `md5_number_lower` and `md5_number_upper`: macros that DuckDB expands to casts through BIT,
//! which the request path cannot hold.

use serde_json::{Value as Json, json};
use specgen_sql::functions::CAST;

/// The arguments of a bound call of `name` that gives `ty`.
fn arguments<'a>(node: &'a Json, name: &str, ty: &str) -> Option<&'a [Json]> {
    let is_named = node["qname"]["path"].as_array()?.last()? == name;
    let children = node["children"].as_array()?;
    (is_named && node["return_type"]["id"] == ty).then_some(children)
}

fn cast_to<'a>(node: &'a Json, ty: &str) -> Option<&'a Json> {
    arguments(node, CAST, ty)?.first()
}

/// The call that a bound expression stands for, if it is one of the two expansions.
pub(super) fn digest_half(node: &Json) -> Option<Json> {
    let slice = cast_to(cast_to(node, "UBIGINT")?, "BIT")?;
    let [bits, first, last] = arguments(slice, "array_slice", "VARCHAR")? else { return None };
    let digest = cast_to(cast_to(bits, "VARCHAR")?, "BIT")?;
    arguments(digest, "md5_number", "UHUGEINT")?;
    let is_open = |bound| arguments(bound, "list_value", "LIST").is_some_and(<[_]>::is_empty);
    let is_at =
        |bound, at: i32| cast_to(bound, "BIGINT").is_some_and(|n| n["value"]["value"] == at);
    let name = match (is_open(first) && is_at(last, 64), is_at(first, 65) && is_open(last)) {
        (true, _) => "md5_number_lower",
        (_, true) => "md5_number_upper",
        _ => return None,
    };
    let mut call = digest.clone();
    call["qname"] = json!({ "path": [name] });
    call["return_type"] = node["return_type"].clone();
    Some(call)
}
