//! `zscore`: one inner join and one division.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lookup::unique;
use super::table::values;
use super::table::{Row, Table, Value};
use super::{Error, Setup, Workload};

pub struct In<'a> {
    pub row_id: i64,
    pub species: Option<&'a str>,
    pub body_mass_g: Option<f64>,
}

pub struct Out {
    pub row_id: i64,
    pub relative_mass: Option<f64>,
}

pub struct Zscore {
    mean_mass: FxHashMap<&'static str, f64>,
}

impl Workload for Zscore {
    type In<'a> = In<'a>;
    type Out<'a> = Out;

    fn load(statics: &Path) -> Setup<Self> {
        let species = Table::read(statics, "species_stats")?
            .map(|s| Ok((s.get("species")?, s.get("mean_body_mass_g")?)))?;
        Ok(Self { mean_mass: unique(species)? })
    }

    #[inline]
    fn run(&self, p: &In<'_>, _: &Bump) -> Result<Option<Out>, Error> {
        let mean = p.species.and_then(|species| self.mean_mass.get(species));
        Ok(mean.map(|mean| Out {
            row_id: p.row_id,
            relative_mass: p.body_mass_g.map(|mass| mass / mean),
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        Ok(In {
            row_id: row.get("row_id")?,
            species: row.get("species")?,
            body_mass_g: row.get("body_mass_g")?,
        })
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        values!(out: row_id, relative_mass)
    }
}
