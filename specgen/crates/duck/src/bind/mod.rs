//! Gives a program that was planned for any data the data that is here.

mod contract;

use std::io::Write;

use specgen_ir::error::{Error, Result};
use specgen_ir::sql::{Ident, literal};
use specgen_ir::value::Value;
use specgen_ir::{Home, Program, Table, Verified};
use specgen_pack::file::{self, Contract, Gatherer, Held, Supply};
use specgen_sql::plan::{Conflict, Contents, Plan, Recipe, too_many_rows, variable};

pub use self::contract::contract;
use crate::db::Db;
use crate::digest::{Hashing, hex};

/// Tables of up to this many rows are read even if no request is run, for the build's own check.
const FEW_ROWS: usize = 1 << 18;

/// What a program for a pack has besides its code.
pub struct Binding {
    pub contract: Contract,
    /// Whether the program's tables have their values, so that it can be interpreted.
    pub has_values: bool,
    recipes: Vec<Recipe>,
}

/// Computes the plan's slots, and checks the data against what the plan takes for granted.
pub fn bind(
    db: &Db,
    plan: &Plan,
    (program, contract): (Verified, Contract),
    skips_large: bool,
) -> Result<(Verified, Binding)> {
    set_slots(db, plan)?;
    let recipes = plan.tables.recipes.clone();
    let has_more = |recipe: &Recipe| {
        let more =
            db.query(&format!("SELECT 1 FROM ({}) LIMIT 1 OFFSET {FEW_ROWS}", recipe.source));
        more.is_ok_and(|rows| rows.len > 0)
    };
    let has_values = !skips_large || !recipes.iter().any(has_more);
    for (number, recipe) in recipes.iter().enumerate() {
        if db.has_too_many_rows(&recipe.source) && db.has_too_many_rows(&recipe.rows) {
            return Err(too_many_rows(&recipe.name, recipe.span.clone()));
        }
        // Writing a table finds a repeated key itself, in much less memory than DuckDB takes.
        let is_written = program.tables.iter().any(|table| table.home == Home::Bound(number));
        let is_left =
            |conflict: &Conflict| !has_values && is_written && *conflict == Conflict::SameKey;
        let mut due = recipe.assumptions.iter().filter(|it| !is_left(&it.conflict));
        due.try_for_each(|assumption| recipe.check(assumption, db))?;
    }
    let mut program = program.into_program();
    for table in program.tables.iter_mut().filter(|_| has_values) {
        if let Home::Bound(number) = table.home {
            let (values, rows) =
                recipes[number].fetch(db, table.series().map(|it| &it.column.ty))?;
            table.fill(values, rows);
        }
    }
    Ok((program.verify()?, Binding { contract, has_values, recipes }))
}

fn set_slots(db: &Db, plan: &Plan) -> Result<()> {
    for (number, (sql, types)) in plan.slots.iter().enumerate() {
        let failed =
            |error: Error| Error::refused(format!("cannot read a static: {}", error.message()));
        let row = db.with_fast_windows(|| db.query(sql)).map_err(failed)?.row(0);
        let set = types.iter().zip(&row).enumerate().map(|(field, (ty, value))| {
            format!(
                "SET VARIABLE {} = {};",
                Ident(&variable(number, field, ty)),
                literal(ty, value)
            )
        });
        db.execute(&set.chain(["SELECT 1".to_owned()]).collect::<String>())?;
    }
    Ok(())
}

impl Binding {
    /// The pack of a program whose tables have their values.
    pub fn pack(&self, program: &Program, fingerprint: &str) -> Result<Vec<u8>> {
        assert!(self.has_values, "the tables were not read");
        let mut bytes = Vec::new();
        file::write(program, (&self.contract, fingerprint), &Held, &mut bytes).map(|()| bytes)
    }

    /// A digest of the tables and models alone.
    pub fn digest(&self, db: &Db, program: &Program) -> Result<String> {
        let (mut hash, blank) = (Hashing::default(), Contract::default());
        file::write(program, (&blank, ""), &Streamed(db, &self.recipes), &mut hash)?;
        Ok(hex(hash.0))
    }

    /// Writes the pack, from the database that the program was bound in.
    pub fn write(
        &self,
        db: &Db,
        program: &Program,
        fingerprint: &str,
        out: &mut dyn Write,
    ) -> Result<()> {
        let supply: &dyn Supply =
            if self.has_values { &Held } else { &Streamed(db, &self.recipes) };
        file::write(program, (&self.contract, fingerprint), supply, out)
    }
}

/// Rows from DuckDB, a few thousand at a time.
struct Streamed<'a>(&'a Db, &'a [Recipe]);

impl Streamed<'_> {
    fn recipe(&self, table: &Table) -> &Recipe {
        let Home::Bound(number) = table.home else { unreachable!("no other table is supplied") };
        &self.1[number]
    }
}

impl Supply for Streamed<'_> {
    fn fill(&self, table: &Table, gatherer: &mut Gatherer) -> Result<()> {
        let (db, recipe) = (self.0, self.recipe(table));
        let blame = |error| recipe.blame(&error);
        // Otherwise DuckDB would copy the whole table to number its rows.
        db.with_fast_windows(|| {
            let mut statement = db.prepare(&recipe.sql(db)?).map_err(blame)?;
            let found = statement.columns();
            recipe.check_types(
                table.series().map(|it| &it.column.ty),
                found.iter().map(|it| &it.ty),
            )?;
            let mut stream = statement.stream().map_err(blame)?;
            while let Some(chunk) = stream.next_chunk().map_err(blame)? {
                let rows = chunk.to_rows();
                let columns: Vec<&[Value]> = rows.values.iter().map(Vec::as_slice).collect();
                gatherer.add(&columns, rows.len)?;
            }
            Ok(())
        })
    }

    fn repeat(&self, table: &Table) -> Error {
        let recipe = self.recipe(table);
        let mut breaches =
            recipe.assumptions.iter().filter_map(|it| recipe.check(it, self.0).err());
        breaches.next().unwrap_or_else(|| Held.repeat(table))
    }
}
