//! Makes `predict` and its kin known to DuckDB.
//!
//! The result's type depends on the model's name, which a function of DuckDB's C API cannot
//! express. So each is a macro, which looks the type up in a struct and hands the real function a
//! NULL of that type to choose its overload by.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use specgen_ir::error::Result;
use specgen_ir::sql::{Ident, Quoted};
use specgen_ir::types::Type;
use specgen_ir::weights::Real;
use specgen_sql::model::{ABSENT, MACROS, OPTIONS, Output};

use super::Models;
use crate::db::Db;

/// A model with more features takes them only as a list or a struct.
const MOST_ARGUMENTS: usize = 10_000;

/// The counts of features that each overload takes. DuckDB lets options be given by position too,
/// so counts that are close share an overload. Each has room for one feature too many, which is
/// then refused and not taken for an option.
fn overloads(counts: BTreeSet<usize>) -> Vec<RangeInclusive<usize>> {
    let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
    for count in counts {
        let near = ranges.pop_if(|last| count <= last.end() + OPTIONS.len());
        ranges.push(near.map_or(count, |near| *near.start())..=count + 1);
    }
    ranges
}

impl Models {
    pub fn register(&self, db: &Db) -> Result<()> {
        if self.catalog.usable().next().is_none() {
            return Ok(());
        }
        let counts = self.catalog.usable().map(|model| model.features);
        let ranges = overloads(counts.filter(|&n| n <= MOST_ARGUMENTS).chain([1]).collect());
        let absent = format!(" := NULL::ENUM({})", Quoted(ABSENT));
        let options: String = OPTIONS.iter().map(|name| format!(", {name}{absent}")).collect();
        for (name, output) in MACROS.into_iter().zip(Output::ALL) {
            let models = self.catalog.clone();
            let results = [Type::Double, Real::F64.list()];
            db.function(&format!("__{name}"), &results, move |args| models.run(args, output))?;
            let types = self.catalog.usable();
            let types = types.map(|m| format!("{} := NULL::{}", Ident(&m.name), m.result(output)));
            let types = types.collect::<Vec<_>>().join(", ");
            // The user's macros may have these functions' names.
            let ty = format!("system.main.struct_extract(system.main.struct_pack({types}), model)");
            let null = format!("system.main.cast_to_type(NULL, {ty})");
            let overloads = ranges.iter().map(|range| {
                let features = |default: &str| -> String {
                    let default = |at| if at > *range.start() { default } else { "" };
                    (1..=*range.end()).map(|at| format!(", feature_{at}{}", default(at))).collect()
                };
                let (params, args, named) = (features(&absent), features(""), OPTIONS.join(", "));
                format!("(model{params}{options}) AS __{name}({null}, model, {named}{args})")
            });
            db.execute(&format!(
                "CREATE MACRO {name}{}",
                overloads.collect::<Vec<_>>().join(", ")
            ))?;
        }
        Ok(())
    }
}
