//! Checks the calls in a query's text, in better words than DuckDB's. This also reaches the calls
//! that DuckDB runs at build time.

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_sql::model::{MACROS, OPTIONS};

use super::Models;
use crate::db::Db;

impl Models {
    /// A query that does not parse is left for the binder to report.
    pub fn check_calls(&self, db: &Db, text: &str) -> Result<()> {
        let is_called = text.to_ascii_lowercase().contains(MACROS[0]);
        let Some(Ok(tree)) = is_called.then(|| db.parse(text)) else { return Ok(()) };
        // With no models, the statics may define a macro of the name.
        let defined = "SELECT 1 FROM duckdb_functions() WHERE function_name ILIKE 'predict%'";
        if self.catalog.usable().next().is_none() && db.query(defined)?.len > 0 {
            return Ok(());
        }
        let mut pending = vec![&tree];
        while let Some(node) = pending.pop() {
            let function = node["function_name"].as_str().filter(|_| node["schema"] == "");
            if function.is_some_and(|name| MACROS.iter().any(|m| m.eq_ignore_ascii_case(name))) {
                let number = |key: &str| node[key].as_u64().map(|number| number as usize);
                let span = number("query_location").zip(number("query_location_length"));
                let span = span.map(|(start, length)| start..start.saturating_add(length));
                self.check_call(node).map_err(|error| error.at(span))?;
            }
            pending.extend(node.as_array().into_iter().flatten().rev());
            pending.extend(node.as_object().into_iter().flat_map(|fields| fields.values().rev()));
        }
        Ok(())
    }

    fn check_call(&self, call: &Json) -> Result<()> {
        let first = &call["arguments"][0]["expression"]["literal"];
        let Some(name) = first["text"].as_str().filter(|_| first["kind"] == "STRING") else {
            return Err(Error::refused("the first argument must be a model's name in quotes"));
        };
        let predictor = self.catalog.get(name)?;
        let mut features = Vec::new();
        for (name, value) in arguments(call).skip(1) {
            if name.is_empty() {
                features.push(value);
            } else if !OPTIONS.iter().any(|option| option.eq_ignore_ascii_case(name)) {
                return Err(Error::refused(format!("a model takes no argument `{name}`"))
                    .help(format!("the arguments with names are `{}`", OPTIONS.join("`, `")))
                    .help("features go by name in a struct, as in `{'age': age, 'debt': debt}`"));
            }
        }
        // DuckDB takes a macro's unpacked arguments for named ones.
        if features.iter().any(is_unpacked) {
            return Err(Error::refused("a model's features cannot be unpacked").help(
                "pass the whole row, as in `predict('m', t)`, or the list `[*COLUMNS(...)]`",
            ));
        }
        match features[..] {
            [only] => features = elements(uncast(only)),
            _ => predictor.check_count(features.len())?,
        }
        let columns =
            features.iter().map(|it| uncast(it)["column_names"].as_array()?.last()?.as_str());
        predictor.check_order(&columns.collect::<Vec<_>>())
    }
}

/// Each argument's name, which may be empty, and its expression.
fn arguments(call: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let all = call["arguments"].as_array().into_iter().flatten();
    all.map(|argument| (argument["name"].as_str().unwrap_or_default(), &argument["expression"]))
}

fn is_unpacked(node: &&Json) -> bool {
    node["type"] == "OPERATOR_UNPACK"
}

fn uncast(node: &Json) -> &Json {
    if node["class"] == "CAST" { uncast(&node["child"]) } else { node }
}

/// The elements of a list that is written out one by one.
fn elements(list: &Json) -> Vec<&Json> {
    let all: Vec<&Json> = match list["function_name"].as_str() {
        Some("list_value" | "list_pack" | "array_value") => {
            arguments(list).map(|it| it.1).collect()
        }
        _ if list["type"] == "ARRAY_CONSTRUCTOR" => {
            list["children"].as_array().into_iter().flatten().collect()
        }
        _ => Vec::new(),
    };
    if all.iter().any(is_unpacked) { Vec::new() } else { all }
}
