//! Writes one table of a pack.

use serde::{Deserialize, Serialize};
use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_ir::{Access, Series, Table};

use super::sink::Sink;
use super::{Gatherer, Supply};
use crate::layout::Guide;

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    pub name: String,
    pub rows: usize,
    /// What kind of index it has, for a person.
    pub index: String,
    pub keys: Vec<Column>,
    pub has_runs: bool,
    pub order: Option<Column>,
    pub columns: Vec<Column>,
}

/// A name, a type, and whether it has a flag for NULL.
pub(super) type Column = (String, Spelt, bool);

/// A [`Type::stored`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Spelt {
    /// As DuckDB writes it.
    Simple(String),
    Decimal(u8, u8),
    List(Box<Self>),
    Struct(Vec<(String, Self)>),
}

impl Spelt {
    fn of(ty: &Type) -> Self {
        match ty.stored() {
            Type::Decimal { width, scale } => Self::Decimal(width, scale),
            Type::List(element) => Self::List(Self::of(&element).into()),
            Type::Struct(fields) => {
                Self::Struct(fields.iter().map(|(name, ty)| (name.clone(), Self::of(ty))).collect())
            }
            simple => Self::Simple(simple.to_string()),
        }
    }

    pub fn into_type(self) -> Option<Type> {
        Some(match self {
            Self::Simple(name) => Type::simple().find(|ty| ty.to_string() == name)?,
            Self::Decimal(width, scale) => Type::Decimal { width, scale },
            Self::List(element) => Type::list(element.into_type()?),
            Self::Struct(fields) if fields.is_empty() => return None,
            Self::Struct(fields) => {
                let fields = fields.into_iter().map(|(name, ty)| Some((name, ty.into_type()?)));
                Type::Struct(fields.collect::<Option<_>>()?)
            }
        })
    }
}

fn column(Series { column, .. }: &Series) -> Column {
    (column.name.clone(), Spelt::of(&column.ty), column.nullable)
}

pub(super) fn write(table: &Table, supply: &dyn Supply, sink: &mut Sink) -> Result<()> {
    let mut all = Gatherer::new(table);
    supply.fill(table, &mut all)?;
    let unplaced = || Error::internal(format!("no hash tells the keys of `{}` apart", table.name));
    let (mut placed, count) = (all.place().ok_or_else(unplaced)?, all.count);
    if table.access == Access::Unique && placed.keys < count {
        return Err(supply.repeat(table));
    }
    let runs = (table.access != Access::Unique).then(|| all.runs(&mut placed, &table.access));
    let misses: Vec<&[Value]> = table.series().map(|it| std::slice::from_ref(&it.miss)).collect();
    all.add(&misses, 1)?;

    let form = &all.form;
    let index = match (&form.keys[..], &placed.pilots[..]) {
        ([], _) => "no key",
        _ if form.is_sorted() => "binary search",
        (_, []) => "dense array",
        _ => "perfect hash",
    };
    sink.describe(&super::Description::Table(Description {
        name: table.name.clone(),
        rows: count,
        index: index.to_owned(),
        keys: table.keys.iter().map(column).collect(),
        has_runs: runs.is_some(),
        order: table.order().map(column),
        columns: table.columns.iter().map(column).collect(),
    }));
    sink.number(placed.seed);
    sink.align(2 * placed.pilots.len());
    placed.pilots.iter().for_each(|pilot| sink.raw(&pilot.to_le_bytes()));

    let guide = runs.as_ref().filter(|_| form.is_guided());
    let guide = guide.map(|runs| Guide::fit(&runs.bounds, |at| all.order(runs.rows[at as usize])));
    sink.align(form.run_bytes.unwrap_or(0) * placed.places.len());
    for (runs, first) in runs.iter().flat_map(|runs| placed.places.iter().map(move |at| (runs, at)))
    {
        let run = runs.firsts.partition_point(|other| other < first);
        let (start, end) = (runs.bounds[run], runs.bounds[run + 1]);
        let row = runs.rows[start as usize];
        sink.raw(all.key(row));
        sink.number(u64::from(start) | u64::from(end) << 32);
        if let Some(guide) = &guide {
            sink.number(all.order(row) as u64);
            sink.number(u64::from(guide.parts[run]) | u64::from(guide.last(run)) << 32);
        }
    }
    let longest = runs.iter().flat_map(|runs| runs.bounds.windows(2)).map(|run| run[1] - run[0]);
    let longest = longest.max().unwrap_or(0) as usize;
    let rows = runs.map_or_else(
        || {
            placed.places.iter_mut().for_each(|place| *place = placed.rows[*place as usize].row);
            placed.places
        },
        |runs| runs.rows,
    );
    sink.align((rows.len() + 1) * form.row_bytes);
    rows.into_iter().chain([count as u32]).for_each(|row| sink.raw(all.row(row)));

    let Guide { shift, longest, starts, .. } =
        guide.unwrap_or(Guide { shift: 0, longest, starts: Vec::new(), parts: Vec::new() });
    sink.number(shift.into());
    sink.number(longest as u64);
    sink.align(4 * starts.len());
    starts.iter().for_each(|start| sink.raw(&start.to_le_bytes()));
    all.pools.iter().for_each(|pool| sink.bytes(&pool.bytes));
    let nested = form.spots().zip(&all.outside).filter(|(spot, _)| spot.is_nested());
    nested.for_each(|(_, outside)| sink.bytes(&outside.nested));
    Ok(())
}
