//! Spells out `COLUMNS(...)`, since each column that it stands for has statistics of its own.

use serde_json::Value as Json;
use specgen_ir::error::Result;

use crate::db::Db;
use crate::front::printed::Printed;
use crate::front::scope::{Flow, Scopes};
use crate::front::tree::{self, Edits, class, id, items, kind, text, with};

/// The names of the columns that `item` gives in the select list of `query`.
pub fn names<'a>(db: &Db, scopes: &Scopes<'a>, query: &'a Json, item: Json) -> Result<Vec<String>> {
    let select = tree::select(vec![item], query["from_table"].clone());
    let select = with(select, "cte_map", query["cte_map"].clone());
    let printed = Printed::new(db, &scopes.standalone(select, query, &Edits::default()))?;
    Ok(printed.run(|sql| db.describe(sql))?.into_iter().map(|column| column.name).collect())
}

/// The query with one select item for each column that a window's `COLUMNS` stands for.
pub fn expand_columns(db: &Db, scopes: &Scopes) -> Result<Option<Json>> {
    let is_served =
        |node: &&Json| kind(node) == "SELECT_NODE" && scopes.facts(node).flow > Flow::Total;
    let mut lists = Vec::new();
    for query in scopes.reachable().filter(is_served) {
        let expansions =
            items(&query["select_list"]).iter().map(|item| expand(db, scopes, query, item));
        let expansions: Vec<_> = expansions.collect::<Result<_>>()?;
        if expansions.iter().any(Option::is_some) {
            let list = expansions.into_iter().zip(items(&query["select_list"]));
            let list =
                list.flat_map(|(expansion, item)| expansion.unwrap_or_else(|| vec![item.clone()]));
            lists.push((id(&query["select_list"]), list.collect()));
        }
    }
    Ok((!lists.is_empty()).then(|| tree::copy(scopes.root, &lists.into_iter().collect())))
}

fn expand<'a>(
    db: &Db,
    scopes: &Scopes<'a>,
    query: &'a Json,
    item: &Json,
) -> Result<Option<Vec<Json>>> {
    let parts = || tree::expressions(vec![item]);
    let stars: Vec<&Json> = parts().filter(|node| node["columns"] == true).collect();
    let is_plain = |star: &Json| {
        ["replace_list", "rename_list"].iter().all(|list| items(&star[list]).is_empty())
    };
    let Some(&star) = stars.first().filter(|star| is_plain(star)) else { return Ok(None) };
    // A name made from a pattern would be lost when the pattern becomes a list of columns.
    let is_renamed = text(&item["alias"]).contains('\\') && super::windows(query).next().is_some();
    if !(is_renamed || parts().any(|node| class(node) == "WINDOW"))
        || parts().any(|node| kind(node) == "OPERATOR_UNPACK")
    {
        return Ok(None);
    }
    let sources = names(db, scopes, query, with(star.clone(), "alias", ""))?;
    let aliases = names(db, scopes, query, item.clone())?;
    let expanded = sources.iter().zip(aliases).map(|(source, alias)| {
        let path =
            [text(&star["relation_name"]), source].into_iter().filter(|name| !name.is_empty());
        let column = with(tree::column(source), "column_names", path.collect::<Json>());
        let edits =
            stars.iter().map(|&star| (id(star), tree::at(column.clone(), tree::span(star))));
        with(tree::copy(item, &edits.collect()), "alias", alias)
    });
    Ok(Some(expanded.collect()))
}
