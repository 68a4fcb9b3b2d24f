//! Refuses whatever would make two builds, or two calls, differ.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::sql::Ident;
use specgen_ir::value::Value;

use super::request::Request;
use super::scope::{Scopes, Target};
use super::source::QueryText;
use super::tokens::{self, Lexeme};
use super::tree::{self, items, text};
use super::{catalog, repeatable};
use crate::db::{Db, GUARDS};
use crate::decode::{BoundPlan, Use};

const RANDOM: &[&str] = &["gen_random_uuid", "random", "setseed", "uuid", "uuidv4", "uuidv7"];

const CLOCK: &[&str] = &[
    "ago",
    "current_date",
    "current_localtime",
    "current_localtimestamp",
    "get_current_time",
    "get_current_timestamp",
    "now",
    "pg_conf_load_time",
    "pg_postmaster_start_time",
    "today",
    "transaction_timestamp",
];

const STATE: &[&str] = &[
    "checkpoint",
    "current_connection_id",
    "current_database",
    "current_query",
    "current_query_id",
    "current_schema",
    "current_schemas",
    "current_setting",
    "current_transaction_id",
    "currval",
    "force_checkpoint",
    "getvariable",
    "glob",
    "in_search_path",
    "nextval",
    "setval",
    "sleep_ms",
    "stats",
    "truncate_duckdb_logs",
    "txid_current",
    "vector_type",
    "which_secret",
    "write_log",
];

/// How the table functions that read or change the session begin.
const STATE_PREFIXES: &[&str] = &["disable_", "duckdb_", "enable_", "pragma_"];

/// The words that DuckDB reads as functions when no column has their name.
pub const CLOCK_WORDS: [&str; 5] =
    ["current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"];

const WHEN: (&str, &str) =
    ("its value depends on when the query runs", "pass the time as an input column");

fn cannot_serve(what: &str, (cause, help): (&str, &str)) -> Error {
    Error::refused(format!("{what} cannot be served: {cause}")).help(help)
}

fn refusal(name: &str, arguments: usize) -> Option<Error> {
    let why = if RANDOM.contains(&name) {
        (
            "it gives another value on each call",
            "pass the value as an input column, or hash a key, in training too",
        )
    } else if CLOCK.contains(&name) || name == "age" && arguments == 1 {
        WHEN
    } else if STATE.contains(&name)
        || name.contains("external_resource")
        || STATE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    {
        ("it depends on the state of the database", "write its value in the query or in a static")
    } else {
        return None;
    };
    Some(cannot_serve(&format!("{name}()"), why))
}

fn word_refusal(word: &str) -> Option<Error> {
    let word = CLOCK_WORDS.into_iter().find(|clock| clock.eq_ignore_ascii_case(word))?;
    Some(cannot_serve(word, WHEN))
}

pub fn unseeded() -> Error {
    Error::refused("a SAMPLE without a seed cannot be served: it takes other rows in each build")
        .help("give one, as in `USING SAMPLE 10% (bernoulli, 1)`")
}

fn check_sample(sample: &Json) -> Result<()> {
    let lacks_seed = sample.is_object() && sample["seed"].as_i64().is_none_or(|seed| seed < 0);
    if lacks_seed { Err(unseeded()) } else { Ok(()) }
}

/// Checks what the query spells out, and the views and macros that it uses. Their plans are not
/// enough, since DuckDB folds calls such as `year(current_date)` while it binds.
pub fn check_tree(request: &Request, scopes: &Scopes, source: &QueryText) -> Result<()> {
    if request.has_definitions {
        repeatable::install(request.db)?;
    }
    let mut definitions = Definitions::new(request.db, request.has_definitions)?;
    let is_column = |name: &str| {
        let sql = "SELECT column_name FROM duckdb_columns() WHERE NOT internal";
        let stored = catalog::names(request.db, sql).unwrap_or_default();
        let aliases = scopes.reachable().map(|node| text(&node["alias"]));
        let columns = stored.iter().chain(request.columns.iter().map(|column| &column.name));
        columns.map(String::as_str).chain(aliases).any(|column| column.eq_ignore_ascii_case(name))
    };
    scopes.reachable().try_for_each(|node| {
        let name = tree::called(node.get("function").unwrap_or(node));
        let is_method = !matches!(text(&node["schema"]), "" | "main");
        let refused = match tree::path(node)[..] {
            [word] => word_refusal(word).filter(|_| !is_column(word)),
            _ if scopes.target(node) == Some(Target::Catalog) => {
                definitions.refusal(false, text(&node["table_name"]))
            }
            _ if definitions.has(true, &name) => definitions.refusal(true, &name),
            _ => refusal(&name, items(&node["arguments"]).len() + usize::from(is_method)),
        };
        if let Some(error) = refused {
            return Err(error.at(tree::span(node)));
        }
        check_sample(&node["sample"])
            .map_err(|error| error.at(source.after(&["SAMPLE", "TABLESAMPLE"], node)))
    })
}

/// The statics' views and macros, by whether they are macros and by their names in lower case.
struct Definitions {
    /// Each is emptied when it has been checked.
    bodies: FxHashMap<(bool, String), String>,
}

impl Definitions {
    fn new(db: &Db, exist: bool) -> Result<Self> {
        let sql = format!(
            "SELECT false, lower(view_name), sql FROM duckdb_views() WHERE NOT internal UNION ALL \
                   SELECT true, lower(function_name), macro_definition FROM duckdb_functions() \
                   WHERE NOT internal AND database_name <> '{GUARDS}'"
        );
        let mut bodies: FxHashMap<_, String> = FxHashMap::default();
        for row in if exist { db.as_own(|| db.query(&sql))?.rows() } else { Vec::new() } {
            if let [Value::Bool(is_macro), Value::Text(name), Value::Text(body)] = &row[..] {
                bodies.entry((*is_macro, name.to_string())).or_default().extend([body, "\n"]);
            }
        }
        Ok(Self { bodies })
    }

    fn has(&self, is_macro: bool, name: &str) -> bool {
        self.bodies.contains_key(&(is_macro, name.to_lowercase()))
    }

    fn refusal(&mut self, is_macro: bool, name: &str) -> Option<Error> {
        let body = std::mem::take(self.bodies.get_mut(&(is_macro, name.to_lowercase()))?);
        let (lexemes, _) = tokens::lex(&body);
        let in_call = |call: &String| match self.has(true, call) {
            true => self.refusal(true, call),
            false => refusal(call, 0),
        };
        let error = tokens::calls(&lexemes).iter().find_map(in_call).or_else(|| {
            let mut words = lexemes.iter().filter_map(Lexeme::name);
            words.find_map(|word| word_refusal(word).or_else(|| self.refusal(false, word)))
        })?;
        let kind = if is_macro { "macro" } else { "view" };
        Some(error.help(format!("the {kind} {} uses it", Ident(name))))
    }
}

/// Checks a bound plan, which shows what DuckDB's own macros, generated columns and `query(...)`
/// stand for.
pub fn check_plan(plan: &BoundPlan) -> Result<()> {
    let refused = plan.uses().find_map(|used| match used {
        Use::Call { name, arity, first_text, span } => {
            let guarded = first_text.filter(|_| name == "error").and_then(repeatable::guarded_name);
            guarded
                .and_then(|name| refusal(name, 1))
                .or_else(|| Some(refusal(name, arity)?.at(span)))
        }
        Use::Sample { is_seeded, .. } => (!is_seeded).then(unseeded),
    });
    refused.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_that_the_library_calls_unstable_is_refused() {
        let sql = "SELECT DISTINCT function_name FROM duckdb_functions() \
                   WHERE stability <> 'CONSISTENT' OR has_side_effects";
        let mut served = catalog::names(&Db::open().unwrap(), sql).unwrap();
        served.retain(|name| refusal(name, 0).is_none());
        assert_eq!(served, ["error"]);
    }
}
