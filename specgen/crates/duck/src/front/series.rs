//! Makes `forecast` and its kin known to DuckDB.

use specgen_ir::error::Result;
use specgen_ir::sql::literal;
use specgen_ir::value::{Rows, Value};
use specgen_sql::functions::series::{FUNCTIONS, Function};

use crate::db::Db;

/// Adds those that the query names. A macro of the user's keeps its name.
pub fn register(db: &Db, text: &str) -> Result<()> {
    let text = text.to_ascii_lowercase();
    for function in FUNCTIONS.iter().filter(|function| text.contains(function.name)) {
        let Function { name, parameters, .. } = function;
        let known =
            format!("FROM duckdb_functions() SELECT 1 WHERE lower(function_name) = '{name}'");
        if db.query(&known)?.len > 0 {
            continue;
        }
        db.function(&format!("__{name}"), &[function.result()], move |args| run(function, args))?;
        let declared = parameters.iter().map(|(name, _, default)| {
            default.map_or_else(|| (*name).to_owned(), |it| format!("{name} := {it}"))
        });
        let passed = parameters.iter().map(|(name, ty, _)| format!(", CAST({name} AS {ty})"));
        db.execute(&format!(
            "CREATE MACRO memory.main.{name}({}) AS __{name}({}{})",
            Vec::from_iter(declared).join(", "),
            literal(&function.result(), &Value::Null),
            String::from_iter(passed),
        ))?;
    }
    Ok(())
}

fn run(function: &Function, args: &Rows) -> Result<Vec<Value>> {
    let answer = |row: usize| {
        function.eval(&Vec::from_iter(args.values[1..].iter().map(|column| &column[row])))
    };
    (0..args.len).map(answer).collect()
}
