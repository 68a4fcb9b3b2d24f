//! Infers the request's columns from the names that the query uses and no static table holds.

mod evidence;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use specgen_ir::error::{Result, Span};
use specgen_ir::types::{Column, Type};

use self::evidence::{Clue, Inputs};
use super::freeze::exposed_name;
use super::printed::Printed;
use super::scope::{self, Scopes, Target};
use super::tree::{self, Edits, called, class, items, kind, text};
use super::volatile::CLOCK_WORDS;
use crate::db::Db;

/// Where a value comes from, as far as that says something of an input's type.
#[derive(Clone)]
enum Origin {
    Input(usize),
    Static(Type),
    Text,
    Computed,
}

#[derive(Clone, Default)]
struct Relation {
    name: String,
    columns: Vec<(String, Origin)>,
    /// Whether it also has every column of the request.
    is_open: bool,
}

impl Relation {
    fn column(&self, name: &str) -> Option<Origin> {
        let found = self.columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name));
        found.map(|(_, origin)| origin.clone())
    }

    fn rename(&mut self, names: &Json) {
        for (index, name) in items(names).iter().map(|name| text(name).to_owned()).enumerate() {
            match self.columns.get_mut(index) {
                Some(column) => column.0 = name,
                None => self.columns.push((name, Origin::Computed)),
            }
        }
    }
}

/// The names that one query, or one lambda, adds.
#[derive(Default)]
struct Frame {
    tables: Vec<Relation>,
    aliases: Relation,
}

struct Inference<'s, 'a> {
    db: &'s Db,
    scopes: &'s Scopes<'a>,
    frames: Vec<Frame>,
    ctes: FxHashMap<usize, Relation>,
    inputs: Inputs,
}

/// The request table must not exist yet.
pub fn infer(db: &Db, scopes: &Scopes) -> Result<Vec<Column>> {
    let (frames, ctes, inputs) = Default::default();
    let mut inference = Inference { db, scopes, frames, ctes, inputs };
    inference.query(scopes.root)?;
    inference.inputs.columns()
}

impl<'a> Inference<'_, 'a> {
    fn describe(&self, query: &Json) -> Result<Vec<Column>> {
        Printed::new(self.db, query)?.run(|sql| self.db.describe(sql))
    }

    /// The columns of `query`, which was made from the static `part`, as DuckDB binds them.
    fn bound(&mut self, query: Json, part: &'a Json) -> Result<Relation> {
        let columns = self.describe(&self.scopes.standalone(query, part, &Edits::default()))?;
        self.inputs.static_names.extend(columns.iter().map(|column| column.name.clone()));
        let columns = columns.into_iter().map(|column| (column.name, Origin::Static(column.ty)));
        Ok(Relation { columns: columns.collect(), ..Relation::default() })
    }

    fn query(&mut self, query: &'a Json) -> Result<Relation> {
        if !self.scopes.facts(query).reads_request
            && let Ok(relation) = self.bound(query.clone(), query)
        {
            return Ok(relation);
        }
        if kind(query) != "SELECT_NODE" {
            let arms = tree::children(query).into_iter().filter(|child| tree::is_query(child));
            let arms: Vec<Relation> = arms.map(|arm| self.query(arm)).collect::<Result<_>>()?;
            return Ok(arms.into_iter().next().unwrap_or_default());
        }
        self.frames.push(Frame::default());
        self.from(&query["from_table"])?;
        let mut result = Relation::default();
        for item in items(&query["select_list"]) {
            let origin = match self.expression(item)? {
                Origin::Text => Origin::Computed,
                origin => origin,
            };
            match (text(&item["alias"]), tree::path(item).pop()) {
                _ if class(item) == "STAR" => self.expand(item, &mut result),
                ("", name) => result.columns.push((name.unwrap_or_default().to_owned(), origin)),
                (alias, _) => {
                    self.frame().aliases.columns.push((alias.to_owned(), origin.clone()));
                    result.columns.push((alias.to_owned(), origin));
                }
            }
        }
        for clause in ["where_clause", "group_expressions", "having", "qualify", "modifiers"] {
            self.expressions(tree::nodes(&query[clause]))?;
        }
        self.frames.pop();
        Ok(result)
    }

    fn frame(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn expand(&mut self, star: &Json, result: &mut Relation) {
        let only = text(&star["relation_name"]);
        let is_named = |list: &Json, name: &str| {
            items(list)
                .iter()
                .any(|entry| text(entry.get("key").unwrap_or(entry)).eq_ignore_ascii_case(name))
        };
        let span = tree::span(star);
        for name in items(&star["exclude_list"]) {
            self.unqualified(text(name), span.clone());
        }
        let replaced = items(&star["replace_list"]).iter().map(|entry| text(&entry["key"]));
        let renamed = items(&star["rename_list"]).iter().map(|entry| text(&entry["value"]));
        result
            .columns
            .extend(replaced.chain(renamed).map(|name| (name.to_owned(), Origin::Computed)));
        for table in &self.frame().tables {
            if only.is_empty() || only.eq_ignore_ascii_case(&table.name) {
                let kept =
                    table.columns.iter().filter(|(name, _)| !is_named(&star["exclude_list"], name));
                result.columns.extend(kept.cloned());
                result.is_open |= table.is_open;
            }
        }
    }

    /// Adds the tables of a FROM clause to the current frame.
    fn from(&mut self, table: &'a Json) -> Result<()> {
        let all = || tree::select_all(table.clone());
        let mut relation = match (kind(table), self.scopes.target(table)) {
            ("EMPTY", _) => return Ok(()),
            ("JOIN", _) => return self.join(table),
            ("SUBQUERY", _) => self.query(&table["subquery"]["node"])?,
            (_, Some(Target::Request)) => Relation { is_open: true, ..Relation::default() },
            (_, Some(Target::Catalog)) => self.bound(all(), table)?,
            (_, Some(Target::Cte(index))) => self.cte(index)?,
            _ => self.bound(all(), table).or_else(|_| {
                let operands =
                    tree::children(table).into_iter().filter(|node| !class(node).is_empty());
                self.expressions(operands.collect())?;
                let column = (called(&table["function"]), Origin::Computed);
                Result::<_>::Ok(Relation { columns: vec![column], ..Relation::default() })
            })?,
        };
        relation.rename(&table["column_name_alias"]);
        relation.name = exposed_name(table).to_owned();
        self.inputs.row_names.extend(relation.is_open.then(|| relation.name.clone()));
        self.frame().tables.push(relation);
        Ok(())
    }

    fn cte(&mut self, index: usize) -> Result<Relation> {
        if let Some(relation) = self.ctes.get(&index) {
            return Ok(relation.clone());
        }
        let cte = &self.scopes.ctes[index];
        // The body cannot see the query that uses it.
        let frames = std::mem::take(&mut self.frames);
        let relation = self.query(cte.body());
        self.frames = frames;
        let mut relation = relation?;
        relation.rename(&cte.entry["value"]["aliases"]);
        self.ctes.insert(index, relation.clone());
        Ok(relation)
    }

    fn join(&mut self, join: &'a Json) -> Result<()> {
        let start = self.frame().tables.len();
        self.from(&join["left"])?;
        let middle = self.frame().tables.len();
        self.from(&join["right"])?;
        let end = self.frame().tables.len();
        for name in items(&join["using_columns"]).iter().map(text) {
            let [left, right] = [start..middle, middle..end].map(|side| {
                let tables = &self.frames[self.frames.len() - 1].tables[side];
                let is_open = tables.iter().any(|table| table.is_open);
                match tables.iter().find_map(|table| table.column(name)) {
                    Some(origin) if !(is_open && self.inputs.has(name)) => origin,
                    _ if is_open => Origin::Input(self.inputs.add(name, tree::span(join))),
                    _ => Origin::Computed,
                }
            });
            self.compare(&[left, right], tree::span(join));
        }
        self.expressions(tree::nodes(&join["condition"]))?;
        if scope::only_tests(join) {
            self.frame().tables.truncate(middle);
        }
        Ok(())
    }

    fn unqualified(&mut self, name: &str, span: Option<Span>) -> Origin {
        let mut is_open = false;
        for Frame { tables, aliases } in self.frames.iter().rev() {
            let opens = tables.iter().any(|table| table.is_open);
            if opens
                && self.inputs.has(name)
                && !tables.iter().any(|table| table.is_open && table.column(name).is_some())
            {
                return Origin::Input(self.inputs.add(name, span));
            }
            if let Some(origin) =
                tables.iter().chain([aliases]).find_map(|table| table.column(name))
            {
                return origin;
            }
            is_open |= opens;
        }
        if is_open && !CLOCK_WORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            return Origin::Input(self.inputs.add(name, span));
        }
        Origin::Computed
    }

    fn column(&mut self, reference: &Json) -> Origin {
        let (path, span) = (tree::path(reference), tree::span(reference));
        let qualified = path.windows(2).enumerate().find_map(|(index, pair)| {
            let mut tables = self.frames.iter().rev().flat_map(|frame| &frame.tables);
            let table = tables.find(|table| table.name.eq_ignore_ascii_case(pair[0]))?;
            Some((table.column(pair[1]), table.is_open, index + 1))
        });
        let (origin, index) = match qualified {
            Some((Some(origin), _, index)) => (origin, index),
            Some((None, true, index)) => (Origin::Input(self.inputs.add(path[index], span)), index),
            Some(_) => return Origin::Computed,
            None => (self.unqualified(path[0], span), 0),
        };
        // Any further names are a struct's fields.
        if index + 1 == path.len() { origin } else { Origin::Computed }
    }

    fn expressions(&mut self, nodes: Vec<&'a Json>) -> Result<Vec<Origin>> {
        nodes.into_iter().map(|node| self.expression(node)).collect()
    }

    fn expression(&mut self, node: &'a Json) -> Result<Origin> {
        match class(node) {
            "COLUMN_REF" => return Ok(self.column(node)),
            "CONSTANT" if node["literal"]["kind"] == "STRING" => return Ok(Origin::Text),
            "TYPE" => return Ok(Origin::Computed),
            "" => {
                let first = self.query(node)?.columns.into_iter().next();
                return Ok(first.map_or(Origin::Computed, |(_, origin)| origin));
            }
            "LAMBDA" => {
                let mut frame = Frame::default();
                let names = tree::expressions(vec![&node["lhs"]]).flat_map(tree::path);
                frame.aliases.columns.extend(names.map(|name| (name.to_owned(), Origin::Computed)));
                self.frames.push(frame);
                self.expression(&node["expr"])?;
                self.frames.pop();
                return Ok(Origin::Computed);
            }
            _ => {}
        }
        let (operands, span) = (self.expressions(tree::children(node))?, tree::span(node));
        let is_double = |origin: &Origin| matches!(origin, Origin::Static(Type::Double));
        match (class(node), &*called(node)) {
            ("SUBQUERY", _) if node["subquery_type"] == "SCALAR" => return Ok(operands[0].clone()),
            // The casts that the parser adds, as for `INTERVAL x DAY`, have no position.
            ("CAST", _) if span.is_some() && matches!(operands[0], Origin::Input(_)) => {
                let cast = tree::with(tree::with(node.clone(), "child", tree::null()), "alias", "");
                let ty = self.describe(&tree::select(vec![cast], tree::no_table()))?.remove(0).ty;
                self.note(&operands, Clue::Cast, &ty, &span);
            }
            ("COMPARISON" | "BETWEEN" | "SUBQUERY", _) | (_, "~~" | "!~~" | "~~*" | "!~~*") => {
                self.compare(&operands, span);
            }
            ("OPERATOR", _) if kind(node).starts_with("COMPARE_") => self.compare(&operands, span),
            (_, operator @ ("/" | "+" | "-" | "*"))
                if operator == "/" || operands.iter().any(is_double) =>
            {
                self.note(&operands, Clue::Arithmetic, &Type::Double, &span);
            }
            _ => {}
        }
        Ok(Origin::Computed)
    }

    fn compare(&mut self, operands: &[Origin], span: Option<Span>) {
        let inputs: Vec<Origin> =
            operands.iter().filter(|origin| matches!(origin, Origin::Input(_))).cloned().collect();
        for origin in operands {
            match origin {
                Origin::Static(ty) if *ty != Type::Null => {
                    self.note(&inputs, Clue::Column, ty, &span)
                }
                Origin::Text => self.note(&inputs, Clue::Literal, &Type::Varchar, &span),
                _ => {}
            }
        }
    }

    fn note(&mut self, operands: &[Origin], clue: Clue, ty: &Type, span: &Option<Span>) {
        for origin in operands {
            if let Origin::Input(input) = origin {
                self.inputs.note(*input, clue, ty, span.clone());
            }
        }
    }
}
