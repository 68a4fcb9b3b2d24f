//! DuckDB's JSON, which has words for the numbers that JSON lacks.

use serde::Deserialize;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};

use super::failure;

/// DuckDB's bare words for the numbers that JSON lacks, and the strings that stand for them.
const NON_FINITE: [(&str, &str); 4] =
    [("NAN", "nan"), ("NaN", "nan"), ("Infinity", "inf"), ("-Infinity", "-inf")];

/// Parses an answer of the `json_serialize_*` functions.
pub(super) fn read(text: &str) -> Result<Json> {
    let text = quote_non_finite(text);
    let mut reader = serde_json::Deserializer::from_str(&text);
    reader.disable_recursion_limit();
    let json = Json::deserialize(&mut reader)
        .map_err(|cause| Error::internal(format!("DuckDB printed malformed JSON: {cause}")))?;
    if json["error"] == true { Err(failure::from_report(&json)) } else { Ok(json) }
}

/// Inside a JSON string every quote is escaped, so these patterns match only outside of one.
fn quote_non_finite(text: &str) -> String {
    NON_FINITE.iter().fold(text.to_owned(), |text, (bare, quoted)| {
        text.replace(&format!(r#","value":{bare}}}"#), &format!(r#","value":"{quoted}"}}"#))
    })
}

/// Undoes [`quote_non_finite`] for the DOUBLE literals of a parse tree, such as `1e400`.
pub(super) fn bare_non_finite(text: &str) -> String {
    const DOUBLE: &str = r#"{"id":"DOUBLE","type_info":null},"is_null":false,"value":"#;
    text.replace(&format!(r#"{DOUBLE}"inf""#), &format!("{DOUBLE}Infinity"))
        .replace(&format!(r#"{DOUBLE}"-inf""#), &format!("{DOUBLE}-Infinity"))
}
