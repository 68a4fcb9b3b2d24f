//! Turns CatBoost's splits into tests of its features, and of counters that follow those.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::forest::Test;
use specgen_pack::models::tabled::{Combination, Member};

use super::file::{Counter, Element, Feature, File, Kind};
use crate::model::read::item;

/// The most numbers in the tables of all the counters.
const MOST_VALUES: usize = 1 << 27;

pub struct Splits {
    /// By the split's number.
    pub tests: Vec<Test>,
    pub combinations: Vec<Combination>,
    /// For each feature and then each counter, the features that share its SHAP value. A counter's are its categories.
    pub owners: Vec<Vec<usize>>,
}

/// The test for being above a border, once rounded to `f32`.
fn above(feature: usize, border: f32, nan: bool) -> Result<Test> {
    if !border.is_finite() {
        return Err(Error::refused("a border is not finite"));
    }
    let next = if border == f32::MAX { 2_f64.powi(128) } else { border.next_up().into() };
    Ok(Test::new(feature, &[f64::from(border).midpoint(next)], |x| {
        if x.is_nan() { nan } else { x as f32 > border }
    }))
}

fn equal(feature: usize, hash: i32) -> Test {
    Test::new(feature, &[hash.into()], |x| x == f64::from(hash))
}

fn numbered(features: &[Feature], number: usize) -> Result<&Feature> {
    let found = features.get(number).filter(|it| it.number == number);
    found.ok_or_else(|| Error::refused("a feature's number is out of order"))
}

impl Counter {
    /// Its value for a row of its table, which is empty for a category that training did not see.
    fn value(&self, row: &[f64], total: f64) -> f32 {
        let at = |at: usize| row.get(at).copied().unwrap_or(0.0);
        let (part, whole) = match self.kind {
            Kind::Borders if row.len() == 2 => (at(1), row.iter().sum()),
            Kind::Borders => {
                (row.iter().skip(self.class.saturating_add(1)).sum(), row.iter().sum())
            }
            Kind::Buckets => (at(self.class), row.iter().sum()),
            Kind::Mean => (at(0), at(1)),
            Kind::Frequency => (at(0), total),
        };
        ((part as f32 + self.prior[0]) / (whole as f32 + self.prior[1]) + self.shift) * self.scale
    }
}

impl Splits {
    pub fn new(file: &File) -> Result<Self> {
        let File { floats, categories, .. } = file;
        let mut tests = Vec::new();
        for Feature { position, borders, nan_is_above, .. } in floats {
            for &border in borders {
                tests.push(above(*position, border, *nan_is_above)?);
            }
        }
        for (number, hashes) in &file.one_hot {
            let position = numbered(categories, *number)?.position;
            tests.extend(hashes.iter().map(|&hash| equal(position, hash)));
        }
        let member = |element: &Element| match *element {
            Element::Category(number) => {
                Ok(Member::Category(numbered(categories, number)?.position))
            }
            Element::Is(number, hash) => {
                Ok(Member::Test(equal(numbered(categories, number)?.position, hash)))
            }
            Element::Above(number, border) => {
                let feature = numbered(floats, number)?;
                above(feature.position, border, feature.nan_is_above).map(Member::Test)
            }
        };
        let mut groups = IndexMap::<Vec<Member>, Vec<usize>>::new();
        for (at, counter) in file.counters.iter().enumerate() {
            groups
                .entry(counter.elements.iter().map(member).collect::<Result<_>>()?)
                .or_default()
                .push(at);
        }
        let mut owners = Vec::from_iter((0..floats.len() + categories.len()).map(|at| vec![at]));
        let (mut positions, mut combinations, mut size) =
            (vec![0; file.counters.len()], Vec::new(), 0_usize);
        for (members, own) in groups {
            let features = BTreeSet::from_iter(members.iter().filter_map(|member| match member {
                Member::Category(feature) => Some(*feature),
                Member::Test(_) => None,
            }));
            let with_table = |&at: &usize| {
                Ok((&file.counters[at], item(&file.tables, file.counters[at].table, "tables")?))
            };
            let counters = own.iter().map(with_table).collect::<Result<Vec<_>>>()?;
            let unseen = Vec::from_iter(
                counters.iter().map(|(counter, table)| counter.value(&[], table.total)),
            );
            let mut combination = Combination { members, unseen, ..Combination::default() };
            for (column, (counter, table)) in counters.into_iter().enumerate() {
                for (hash, row) in &table.rows {
                    let values = combination.known.entry(*hash).or_insert_with(|| {
                        size += own.len();
                        combination.unseen.clone()
                    });
                    values[column] = counter.value(row, table.total);
                    if size > MOST_VALUES {
                        return Err(Error::refused(format!(
                            "its counters hold more than the limit of {MOST_VALUES} values"
                        )));
                    }
                }
                positions[own[column]] = owners.len();
                owners.push(features.iter().copied().collect());
            }
            combinations.push(combination);
        }
        for (counter, position) in file.counters.iter().zip(positions) {
            for &border in &counter.borders {
                tests.push(above(position, border, false)?);
            }
        }
        Ok(Self { tests, combinations, owners })
    }
}
