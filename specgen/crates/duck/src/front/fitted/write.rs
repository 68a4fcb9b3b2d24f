//! Writes the file.

use std::collections::BTreeMap;
use std::path::Path;

use specgen_ir::error::{Error, Result};
use specgen_ir::options::Options;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Column;

use super::columns::{Pruning, Scans};
use super::ties::{self, Named};
use super::{FILE, Input, MANIFEST, Manifest, Table, VERSION};
use crate::db::{self, Db};
use crate::front::fingerprint::Kind;
use crate::front::{Frozen, Prepared};
use crate::statics::Sources;

/// The smallest that DuckDB has, since most files hold a few numbers.
const BLOCK_BYTES: usize = 16 << 10;

/// Writes what was frozen to a new file at `path`, which `options.also_read` must allow. Nothing
/// else is ever stored in it, so its free blocks hold no training row.
pub fn write(
    db: &Db,
    prepared: &Prepared,
    options: &Options,
    pruning: Pruning,
    path: &Path,
) -> Result<()> {
    let Prepared { files, fitting, this, .. } = prepared;
    let training = files.iter().find(|file| file.kind == Kind::Fit);
    let Some(training) = training.filter(|_| prepared.training.is_some()) else {
        return Err(Error::usage("there are no training rows to fit on"));
    };
    let (mut named, mut parts, mut copies) = (Named::default(), Vec::new(), Vec::new());
    let mut static_columns = BTreeMap::new();
    if let Some(fitting) = fitting {
        named.add(db, &fitting.printed.sql)?;
        parts.extend(fitting.parts.iter().filter(|part| named.tables.contains(&part.table)));
        let (scans, mut is_pruned) = (Scans::of(db, &fitting.printed.sql, pruning)?, false);
        for Frozen { table, .. } in &parts {
            // The others keep their places and their types, for `*` and for lists of aliases.
            let item = |Column { name, .. }: Column| {
                let (is_read, name) = (scans.reads(table, &name), Ident(&name));
                is_pruned |= !is_read;
                if is_read {
                    name.to_string()
                } else {
                    format!("cast_to_type(NULL, {name}) AS {name}")
                }
            };
            let list: Vec<_> =
                db.describe(&format!("FROM {table}"))?.into_iter().map(item).collect();
            let list = list.join(", ");
            copies.push(format!("CREATE TABLE {FILE}.main.{table} AS SELECT {list} FROM {table};"));
        }
        if is_pruned {
            static_columns = named.static_columns(db, files, this);
        }
    }
    let input = |Column { name, ty, nullable }: &Column| Input {
        name: name.clone(),
        ty: ty.to_string(),
        nullable: *nullable,
    };
    let table = |part: &&Frozen| Table {
        name: part.table.clone(),
        label: part.label.clone(),
        span: part.span.clone(),
        is_partitions: part.is_partitions,
    };
    let has_definitions = Sources::find(options)?.has_definitions();
    let manifest = Manifest {
        query: prepared.text.clone(),
        this: this.clone(),
        time_zone: options.time_zone.clone(),
        inputs: prepared.inputs.iter().map(input).collect(),
        key: prepared.key.clone(),
        group: prepared.group.clone(),
        stream: prepared.stream.iter().map(|clock| clock.column).collect(),
        durations: prepared
            .splits
            .iter()
            .map(|(name, it)| (name.clone(), it.to_string()))
            .collect(),
        training: training.hash.clone(),
        files: ties::files_read(db, &parts, (files, has_definitions), this)?,
        static_columns,
        sql: fitting.as_ref().map(|it| it.printed.sql.clone()),
        origins: fitting.iter().flat_map(|it| it.printed.origins.pairs()).collect(),
        tables: parts.iter().map(table).collect(),
    };
    let json = serde_json::to_string(&manifest).map_err(Error::internal)?;
    db.execute(&format!(
        "ATTACH {} AS {FILE} (TYPE duckdb, STORAGE_VERSION {}, BLOCK_SIZE {BLOCK_BYTES})",
        Quoted(&path.to_string_lossy()),
        Quoted(db::VERSION),
    ))?;
    let stored = db.execute(&format!(
        "{} CREATE TABLE {FILE}.main.{MANIFEST} AS SELECT {VERSION} AS version, {} AS json; \
         CHECKPOINT {FILE}",
        copies.concat(),
        Quoted(&json),
    ));
    stored.and(db.execute(&format!("DETACH {FILE}")))
}
