//! Reads the file, and refuses it unless it was fitted for this very build.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Column;
use specgen_ir::value::Value;

use super::{FILE, Input, MANIFEST, Manifest, VERSION, ties};
use crate::db::Db;
use crate::front::fingerprint::{Hashed, Kind, plain};
use crate::front::printed::Origins;
use crate::front::tokens::without_head;
use crate::front::{Frozen, ddl, tree};
use crate::statics::note::{SPLITS, Splits};

/// A file whose tables are in the database.
pub struct Fitted {
    path: PathBuf,
    manifest: Manifest,
    pub inputs: Vec<Column>,
    pub parts: Vec<Frozen>,
}

fn damaged(path: &Path, cause: &str) -> Error {
    Error::refused(format!("{} is damaged, or `specgen fit` did not write it", path.display()))
        .help(cause.lines().next().unwrap_or_default())
}

impl Fitted {
    pub fn open(db: &Db, path: &Path) -> Result<Self> {
        let blame = |error: Error| damaged(path, error.message());
        let file = path.to_string_lossy();
        db.execute(&format!("ATTACH {} AS {FILE} (TYPE duckdb, READ_ONLY)", Quoted(&file)))
            .map_err(blame)?;
        let manifest = manifest(db, path)?;
        let mut parts = Vec::new();
        for table in &manifest.tables {
            let name = Ident(&table.name);
            let copy = format!("CREATE TABLE memory.main.{name} AS FROM {FILE}.main.{name}");
            parts.push(Frozen {
                table: table.name.clone(),
                sql: String::new(),
                label: table.label.clone(),
                span: table.span.clone(),
                rows: db.query(&copy).map_err(blame)?.values[0][0].as_int().unwrap_or_default()
                    as usize,
                is_fitted: true,
                is_partitions: table.is_partitions,
            });
        }
        db.execute(&format!("DETACH {FILE}"))?;
        let inputs = ddl::columns(db, &declared(&manifest.inputs)).map_err(blame)?;
        Ok(Self { path: path.to_owned(), manifest, inputs, parts })
    }

    /// The training rows, as the fingerprint counts them.
    pub fn training(&self) -> Hashed {
        Hashed { kind: Kind::Fit, name: String::new(), hash: self.manifest.training.clone() }
    }

    pub fn splits(&self) -> Splits {
        let known = |(name, split): (&String, &String)| {
            Some((name.clone(), SPLITS.into_iter().find(|known| known == split)?))
        };
        self.manifest.durations.iter().filter_map(known).collect()
    }

    fn misfit(&self, how: &str) -> Error {
        Error::refused(format!("{} was fitted {how}", self.path.display()))
    }

    fn stale(&self, how: &str) -> Error {
        self.misfit(how).help("it holds no training rows, so fit on those again")
    }

    pub fn check_query(&self, text: &str, this: &str, options: &Options) -> Result<()> {
        let Manifest { query, this: table, time_zone, .. } = &self.manifest;
        if plain(query) != plain(text) {
            return Err(self.stale("for another query"));
        }
        if !table.eq_ignore_ascii_case(this) {
            return Err(self.stale(&format!("with {table} as the request table, and not {this}")));
        }
        match time_zone {
            _ if *time_zone == options.time_zone => Ok(()),
            Some(zone) => Err(self
                .misfit(&format!("in the time zone {zone}"))
                .help(format!("write `time_zone = \"{zone}\"`, or `--time-zone {zone}`"))),
            None => Err(self.misfit("with no `time_zone`").help("leave it out, or fit again")),
        }
    }

    pub fn check_inputs(&self, inputs: &[Column]) -> Result<()> {
        if inputs == self.inputs {
            return Ok(());
        }
        let fitted = declared(&self.manifest.inputs);
        Err(self.stale("for other inputs").help(format!("its inputs are: {fitted}")))
    }

    /// They decide what is frozen, and what is left to each request.
    pub fn check_identity(&self, key: &[usize], group: &[usize], stream: &[usize]) -> Result<()> {
        let Manifest { key: own_key, group: own_group, stream: own_stream, .. } = &self.manifest;
        for (option, fitted, given) in
            [("key", own_key, key), ("group", own_group, group), ("stream", own_stream, stream)]
        {
            if fitted.iter().any(|&at| at >= self.inputs.len()) {
                return Err(damaged(&self.path, &format!("its `{option}` is no input")));
            } else if fitted != given && fitted.is_empty() {
                return Err(self
                    .misfit(&format!("with no `{option}`"))
                    .help("leave it out, or fit again"));
            } else if fitted != given {
                let columns = crate::front::listed(&self.inputs, fitted);
                return Err(self
                    .misfit(&format!("with {columns} as its `{option}`"))
                    .help(format!("give the same `{option}`, or fit again")));
            }
        }
        Ok(())
    }

    /// `files` are all the statics and the models.
    pub fn check_files(&self, db: &Db, files: &[Hashed], has_definitions: bool) -> Result<()> {
        let is_same = |one: &Hashed, other: &Hashed| {
            one.kind == other.kind && one.name.eq_ignore_ascii_case(&other.name)
        };
        let among = |file: &Hashed, all: &[Hashed]| {
            all.iter().any(|it| is_same(it, file) && it.hash == file.hash)
        };
        let tied = &self.manifest.files;
        if let Some(lost) = tied.iter().find(|file| !among(file, files)) {
            let is_there = files.iter().any(|file| is_same(file, lost));
            let state = if is_there { "has changed" } else { "is not given" };
            return Err(self.stale(&format!("with the {lost}, which {state}")));
        }
        // A script or a database can change what any name means.
        let is_new = |file: &&Hashed| file.kind != Kind::Fit && !among(file, tied);
        if let Some(new) = files.iter().filter(|_| has_definitions).find(is_new) {
            return Err(self.stale(&format!("without the {new}")));
        }
        for (table, columns) in &self.manifest.static_columns {
            if ties::column_names(db, table).is_ok_and(|found| found != *columns) {
                return Err(self.stale(&format!("when the static `{table}` had other columns")));
            }
        }
        Ok(())
    }

    /// The query with the tables in place of its statistics, if it has any. Its positions are
    /// those of `text`.
    pub fn query(&self, db: &Db, text: &str) -> Result<Option<Json>> {
        let Some(sql) = &self.manifest.sql else { return Ok(None) };
        let mut parsed = db.parse(sql).map_err(|cause| damaged(&self.path, cause.message()))?;
        let mut root = parsed.pointer_mut("/statements/0/node").map(Json::take);
        // Other line ends move every position.
        let pairs =
            self.manifest.origins.iter().filter(|_| without_head(&self.manifest.query) == text);
        let origins = Origins::from_pairs(pairs.cloned());
        root.iter_mut().for_each(|root| relocate(root, &origins));
        root.map(Some).ok_or_else(|| damaged(&self.path, "its query is empty"))
    }
}

fn manifest(db: &Db, path: &Path) -> Result<Manifest> {
    let field = |name: &str| {
        let rows = db.query(&format!("SELECT {name} FROM {FILE}.main.{MANIFEST}"));
        let mut rows = rows.map_err(|error| damaged(path, error.message()))?;
        Ok::<_, Error>(rows.values[0].pop().unwrap_or(Value::Null))
    };
    match field("version")?.as_int() {
        Some(VERSION) => serde_json::from_str(field("json")?.as_text().unwrap_or_default())
            .map_err(|cause| damaged(path, &cause.to_string())),
        Some(version) => Err(Error::refused(format!(
            "{} has the format version {version}, and this release of specgen reads version {VERSION}",
            path.display()
        ))
        .help("upgrade specgen")),
        None => Err(damaged(path, "it has no version")),
    }
}

fn declared(inputs: &[Input]) -> String {
    let each = |Input { name, ty, nullable }: &Input| {
        format!("{} {ty}{}", Ident(name), if *nullable { "" } else { " NOT NULL" })
    };
    inputs.iter().map(each).collect::<Vec<_>>().join(", ")
}

fn relocate(json: &mut Json, origins: &Origins) {
    if json.get(tree::LOCATION).is_some() {
        let span = tree::span(json).and_then(|span| origins.find(&span));
        *json = tree::at(json.take(), span);
    }
    match json {
        Json::Object(fields) => fields.values_mut().for_each(|field| relocate(field, origins)),
        Json::Array(items) => items.iter_mut().for_each(|item| relocate(item, origins)),
        _ => {}
    }
}
