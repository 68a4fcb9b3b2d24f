//! Writes out the calls of macros that hold windows, so that those can be frozen.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use specgen_ir::error::{Result, Span};

use crate::db::Db;
use crate::front::scope::Scopes;
use crate::front::tree::{self, LOCATION, called, class, items, text};

struct Macro {
    parameters: Vec<String>,
    body: Json,
}

/// By their names in lower case.
struct Macros(FxHashMap<String, Macro>);

/// The query with each such macro's body in place of its calls, if it has any.
pub fn inline(db: &Db, scopes: &Scopes) -> Result<Option<Json>> {
    let macros = Macros::with_windows(db)?;
    let is_called = scopes.reachable().any(|node| macros.arguments(node).is_some());
    Ok(is_called.then(|| macros.expand(scopes.root)))
}

impl Macros {
    /// Leaves out those for which DuckDB does more than put the arguments in: the overloaded, the
    /// typed, and those with scopes of their own.
    fn with_windows(db: &Db) -> Result<Self> {
        let sql = "SELECT lower(function_name), first(parameters), first(macro_definition) \
                   FROM duckdb_functions() WHERE function_type = 'macro' AND NOT internal GROUP BY 1 \
                   HAVING count(*) = 1 AND list_count(first(parameter_types)) = 0";
        let mut others = Vec::new();
        for row in db.as_own(|| db.query(sql))?.rows() {
            let [name, definition] = [0, 2].map(|at| row[at].as_text().unwrap_or_default());
            let Ok(mut parsed) = db.parse(&format!("SELECT {definition}")) else { continue };
            let body = parsed["statements"][0]["node"]["select_list"][0].take();
            let has_scope = |node| matches!(class(node), "SUBQUERY" | "LAMBDA");
            if !tree::expressions(vec![&body]).any(has_scope) {
                let parameters = row[1].items().into_iter().flatten();
                let parameters = parameters.filter_map(|name| Some(name.as_text()?.to_owned()));
                others.push((name.to_owned(), Macro { parameters: parameters.collect(), body }));
            }
        }
        let mut macros = Self(FxHashMap::default());
        while let Some(at) = others.iter().position(|(_, other)| macros.has_window(&other.body)) {
            macros.0.extend([others.swap_remove(at)]);
        }
        Ok(macros)
    }

    fn has_window(&self, body: &Json) -> bool {
        tree::expressions(vec![body])
            .any(|node| class(node) == "WINDOW" || self.arguments(node).is_some())
    }

    /// The macro that a node calls, and the argument for each of its parameters.
    fn arguments<'a>(&self, call: &'a Json) -> Option<(&Macro, Vec<&'a Json>)> {
        let is_plain = class(call) == "FUNCTION" && matches!(text(&call["schema"]), "" | "main");
        let found = self.0.get(&called(call)).filter(|_| is_plain)?;
        let given = items(&call["arguments"]);
        let arguments = found.parameters.iter().enumerate().map(|(at, parameter)| {
            let named = given.iter().find(|it| text(&it["name"]).eq_ignore_ascii_case(parameter));
            let argument = named.or(given.get(at).filter(|it| text(&it["name"]).is_empty()))?;
            Some(&argument["expression"])
        });
        Some((found, arguments.collect::<Option<_>>()?))
    }

    fn expand(&self, json: &Json) -> Json {
        let Some((found, arguments)) = self.arguments(json) else {
            return tree::map(json, |inner| self.expand(inner));
        };
        let body = found.substitute(&found.body, &arguments, &tree::span(json));
        tree::with(self.expand(&body), "alias", json["alias"].clone())
    }
}

impl Macro {
    /// A part of the body with the arguments put in. Its own nodes are said to be at the call.
    fn substitute(&self, json: &Json, arguments: &[&Json], call: &Option<Span>) -> Json {
        if let [name] = tree::path(json)[..]
            && let Some(at) = self.parameters.iter().position(|it| it.eq_ignore_ascii_case(name))
        {
            return tree::with(arguments[at].clone(), "alias", json["alias"].clone());
        }
        let copy = tree::map(json, |inner| self.substitute(inner, arguments, call));
        if json.get(LOCATION).is_some() { tree::at(copy, call.clone()) } else { copy }
    }
}
