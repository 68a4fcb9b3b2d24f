//! Has DuckDB read Parquet files, whose parts may differ in their types.

use std::slice;

use rustc_hash::FxHashMap;
use specgen_ir::error::Result;
use specgen_ir::types::{Column, Type};

use super::data::Data;
use super::exact::{map_leaves, match_names, select_found};
use super::files::listed;
use super::note;
use super::reading::{Field, Reading, Stored};
use crate::db::Db;

pub fn read(db: &Db, data: &Data) -> Result<Reading> {
    let partitions = data.partitions();
    let reader = |files: &[_], options: &str| format!("read_parquet({}, {options})", listed(files));
    let describe = |from: &str| db.describe(&format!("FROM {from}"));

    let mut parts = Vec::new();
    for file in data.files.iter().filter(|_| data.files.len() > 1) {
        parts.push(describe(&reader(slice::from_ref(file), "hive_partitioning = false"))?);
    }
    let mut from = reader(&data.files, &partitions);
    if parts.iter().any(|part| *part != parts[0]) {
        let mut columns =
            describe(&reader(&data.files, &format!("{partitions}, union_by_name = true")))?;
        // DuckDB would round integers to a FLOAT, and long ones to a DOUBLE.
        let mut types: FxHashMap<String, Vec<&Type>> = FxHashMap::default();
        for column in parts.iter().flatten() {
            types.entry(column.name.to_ascii_lowercase()).or_default().push(&column.ty);
        }
        for Column { name, ty, .. } in &mut columns {
            let mut found = types.get(&name.to_ascii_lowercase()).into_iter().flatten();
            if found.any(|other| *other != ty && **other != Type::Null) {
                *ty = map_leaves(ty, &|ty| {
                    if *ty == Type::Float { Type::Double } else { ty.clone() }
                });
            }
        }
        let (mut runs, mut files) = (Vec::new(), &data.files[..]);
        for run in parts.chunk_by(|one, other| one == other) {
            let from = reader(files.split_off(..run.len()).unwrap_or_default(), &partitions);
            let found = describe(&from)?;
            let places = match_names("a part", &columns, &found, |_| false)?;
            runs.push(select_found(&from, &found, &places, &columns));
        }
        from = format!("({})", runs.join(" UNION ALL "));
    }
    let from = format!("({})", note::typed(db, &data.files[0], format!("FROM {from}"))?);
    let fields =
        describe(&from)?.into_iter().map(|column| Field::new(column.name, column.ty)).collect();
    Ok(Reading { source: Stored::Table(from), fields })
}
