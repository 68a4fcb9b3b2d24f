//! The statics and the models that frozen tables depend on. The others may change without a refit.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use specgen_ir::error::Result;
use specgen_ir::sql::Ident;
use specgen_sql::model::MACROS;

use crate::db::Db;
use crate::front::Frozen;
use crate::front::fingerprint::{Hashed, Kind};
use crate::front::tree::{self, called, kind, text};

/// The table functions that read nothing but their arguments.
const PURE: [&str; 3] = ["generate_series", "range", "unnest"];

/// What some SQL names, in lower case.
#[derive(Default)]
pub struct Named {
    pub tables: Vec<String>,
    models: Vec<String>,
    /// Whether it may read more, as `query('...')` does.
    is_open: bool,
}

impl Named {
    pub fn add(&mut self, db: &Db, sql: &str) -> Result<()> {
        let parsed = db.parse(sql)?;
        tree::walk(tree::nodes(&parsed), tree::contents).for_each(|node| self.visit(node));
        Ok(())
    }

    fn visit(&mut self, node: &Json) {
        match kind(node) {
            "BASE_TABLE" => self.tables.push(text(&node["table_name"]).to_lowercase()),
            "TABLE_FUNCTION" => self.is_open |= !PURE.contains(&&*called(&node["function"])),
            "SHOW_REF" => self.is_open = true,
            _ if MACROS.contains(&&*called(node)) => {
                match node["arguments"][0]["expression"]["literal"]["text"].as_str() {
                    Some(name) => self.models.push(name.to_lowercase()),
                    None => self.is_open = true,
                }
            }
            _ => {}
        }
    }

    /// The columns of each named table that is a static.
    pub fn static_columns(
        &self,
        db: &Db,
        files: &[Hashed],
        this: &str,
    ) -> BTreeMap<String, Vec<String>> {
        let is_named = |file: &&Hashed| {
            file.kind == Kind::Static && self.has(file) && !file.name.eq_ignore_ascii_case(this)
        };
        // A static that is not loaded cannot be read.
        let found = files
            .iter()
            .filter(is_named)
            .filter_map(|file| Some((file.name.clone(), column_names(db, &file.name).ok()?)));
        found.collect()
    }

    fn has(&self, file: &Hashed) -> bool {
        let names = if file.kind == Kind::Model { &self.models } else { &self.tables };
        self.is_open || names.contains(&file.name.to_lowercase())
    }
}

pub fn column_names(db: &Db, table: &str) -> Result<Vec<String>> {
    let columns = db.describe(&format!("FROM {}", Ident(table)))?;
    Ok(columns.into_iter().map(|column| column.name).collect())
}

/// Those of `files` that `parts` read. A script, a view or a macro may read any.
pub fn files_read(
    db: &Db,
    parts: &[&Frozen],
    (files, has_definitions): (&[Hashed], bool),
    this: &str,
) -> Result<Vec<Hashed>> {
    let mut named = Named { is_open: has_definitions, ..Named::default() };
    parts.iter().try_for_each(|part| named.add(db, &part.sql))?;
    // While they were fitted, that name stood for the training rows.
    named.tables.retain(|table| *table != this.to_lowercase());
    Ok(files.iter().filter(|file| file.kind != Kind::Fit && named.has(file)).cloned().collect())
}
