//! Finds what the query and the scripts do with columns, before any file is read.

use std::fs;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use specgen_ir::options::Options;

use super::tokens::{self, Lexeme, Token};
use super::tree::{self, class, kind, text};
use crate::db::Db;
use crate::statics::{Content, Data, Format, Sources, Uses};

/// How the names of functions begin that rank their arguments, or compute with them.
const RANKING: &[&str] = &[
    "min",
    "max",
    "arg_m",
    "argm",
    "median",
    "quantile",
    "approx_quantile",
    "greatest",
    "least",
    "avg",
    "mean",
    "sum",
    "stddev",
    "var_",
    "variance",
    "+",
    "-",
    "*",
    "/",
];
/// The same for those that take text, and no number or date.
const OF_TEXT: &[&str] = &[
    "strptime",
    "try_strptime",
    "replace",
    "translate",
    "regexp_",
    "trim",
    "ltrim",
    "rtrim",
    "split",
    "str_split",
    "string_split",
    "string_to_array",
    "substr",
    "left",
    "right",
    "len",
    "lower",
    "upper",
    "lpad",
    "rpad",
    "starts_with",
    "ends_with",
    "contains",
    "~~",
    "!~~",
];

#[derive(Default)]
struct Finder {
    uses: Uses,
    /// The columns that are cast, or whose name is given to something made of them.
    converted: FxHashSet<String>,
    /// The columns behind each alias.
    aliases: FxHashMap<String, Vec<String>>,
}

pub fn find(
    db: &Db,
    query: &str,
    options: &Options,
    sources: &Sources,
    rows: Option<&Data>,
) -> Uses {
    let mut finder = Finder::default();
    let mut files = sources.tables().map(|(_, data)| data).chain(&sources.fit).chain(rows);
    let has_text = files.any(|data| data.format != Format::Parquet);
    let scripts = sources.statics.iter().filter_map(|source| match &source.content {
        Content::Script(path) => fs::read_to_string(path).ok(),
        _ => None,
    });
    // SQL that cannot be read is reported when it is run.
    let columns = [&options.input, &options.key, &options.group, &options.stream]
        .into_iter()
        .flatten()
        .cloned();
    for sql in scripts.chain([query.to_owned()]).chain(columns) {
        let (lexemes, _) = tokens::lex(&sql);
        finder.uses.named.extend(lexemes.iter().filter_map(Lexeme::name).map(str::to_lowercase));
        for statement in tokens::split(&lexemes, ';').filter(|_| has_text) {
            // DuckDB gives the tree of a query, but not of the CREATE or INSERT around it.
            let start = statement.iter().position(|word| word.is(&["WITH", "SELECT", "FROM"]));
            let Some(start) = start else { continue };
            let depth = statement[start].depth;
            let length = statement[start..].iter().take_while(|word| word.depth >= depth).count();
            let select = if statement[0].token == Token::Mark('(') {
                statement
            } else {
                &statement[start..start + length]
            };
            if let Ok(tree) = db.parse(&sql[tokens::extent(select)]) {
                finder.visit(&tree);
            }
        }
    }
    finder.finish()
}

/// The columns whose value an expression may be, unchanged.
fn passed_on(node: &Json) -> Vec<String> {
    let passes = |node: &Json| {
        kind(node) == "OPERATOR_COALESCE" || ["nullif", "ifnull"].contains(&&*tree::called(node))
    };
    let below = |node| if passes(node) { tree::children(node) } else { Vec::new() };
    let name = |node: &Json| match class(node) {
        "STAR" if node["columns"] == true => Some("*".to_owned()),
        _ => tree::path(node).last().map(|name| name.to_lowercase()),
    };
    tree::walk(vec![node], below).filter_map(name).collect()
}

impl Finder {
    fn visit(&mut self, json: &Json) {
        match json {
            Json::Array(items) => items.iter().for_each(|item| self.visit(item)),
            Json::Object(fields) => {
                let keys = tree::nodes(&json["orders"]);
                self.uses.ranked.extend(keys.into_iter().flat_map(passed_on));
                if !class(json).is_empty() {
                    self.expression(json);
                }
                fields.values().for_each(|field| self.visit(field));
            }
            _ => {}
        }
    }

    fn expression(&mut self, node: &Json) {
        let function = tree::called(node);
        let calls = |starts: &[&str]| starts.iter().any(|start| function.starts_with(start));
        let is_by_size = ["THAN", "BETWEEN"].iter().any(|word| kind(node).contains(word));
        let operands = if function.is_empty() {
            tree::children(node)
        } else {
            tree::nodes(&node["arguments"])
        };
        // The first argument of `arg_max` and `max_by` is only carried along.
        let carried = usize::from(calls(&["arg"]) || function.ends_with("_by"));
        let columns =
            |skipped| operands.iter().skip(skipped).flat_map(|operand| passed_on(operand));
        let is_ranking = is_by_size || calls(RANKING);
        if is_ranking {
            self.uses.ranked.extend(columns(carried));
        } else if calls(OF_TEXT) {
            self.uses
                .as_text
                .extend(operands.iter().take(1).flat_map(|operand| passed_on(operand)));
        } else if class(node) == "CAST" {
            self.converted.extend(columns(0));
        }
        let alias = text(&node["alias"]).to_lowercase();
        if !alias.is_empty() && !is_ranking {
            match passed_on(node) {
                columns if columns.is_empty() => drop(self.converted.insert(alias)),
                columns => self.aliases.entry(alias).or_default().extend(columns),
            }
        }
    }

    fn finish(mut self) -> Uses {
        for names in [&mut self.uses.ranked, &mut self.uses.as_text, &mut self.converted] {
            let mut open: Vec<String> = names.iter().cloned().collect();
            while let Some(name) = open.pop() {
                let columns = self.aliases.get(&name).into_iter().flatten();
                open.extend(columns.filter(|&column| names.insert(column.clone())).cloned());
            }
        }
        self.uses.ranked.retain(|name| !self.converted.contains(name));
        self.uses
    }
}
