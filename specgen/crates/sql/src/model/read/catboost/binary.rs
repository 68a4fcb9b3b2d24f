//! A `.cbm` file: a FlatBuffer with the trees, and then one for each table of counters.
//!
//! The numbers that are asked of a table are those of its fields in CatBoost's schema.

use std::collections::HashMap;

use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_pack::models::tabled::MOST_DEPTH;

use super::file::{self, Counter, Element, Feature, File, Kind, Node, Symmetric, Trees};
use super::flat::{Buffer, Table, damaged};
use crate::model::graph::check_width;
use crate::model::read::{item, text, unknown};

pub const MAGIC: &[u8] = b"CBM1";

/// What tells the tables of counters apart.
type Key = (Vec<[u32; 3]>, u8, usize);

fn index(bytes: [u8; 4]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

fn size(bytes: &mut &[u8]) -> Result<usize> {
    Ok(index(bytes.split_off(..4).ok_or_else(damaged)?.as_chunks().0[0]))
}

fn sized<'a>(bytes: &mut &'a [u8]) -> Result<Buffer<'a>> {
    let size = size(bytes)?;
    bytes.split_off(..size).map(Buffer::new).ok_or_else(damaged)
}

pub fn read(bytes: &[u8]) -> Result<File> {
    let mut rest = &bytes[MAGIC.len()..];
    let buffer = sized(&mut rest)?;
    let core = buffer.root()?;
    let (version, model) = (text(core.bytes(0)?)?, core.table(1)?);
    if version != "FlabuffersModel_v1" {
        return Err(unknown("version", version));
    }
    for (field, what) in
        [(12, "text features"), (13, "estimated features"), (18, "embedding features")]
    {
        if !model.tables(field, |_| Ok(()))?.is_empty() {
            return Err(Error::refused(format!("CatBoost's {what} are not supported")));
        }
    }
    let info: HashMap<_, _> =
        core.tables(2, |it| Ok((it.bytes(0)?, it.bytes(1)?)))?.into_iter().collect();
    let json =
        |key: &str| info.get(key.as_bytes()).and_then(|it| serde_json::from_slice::<Json>(it).ok());
    let (mut tables, mut places) = (Vec::new(), HashMap::new());
    for _ in 0..if rest.is_empty() { 0 } else { size(&mut rest)? } {
        let buffer = sized(&mut rest)?;
        let (_, kind, key) = base(buffer.root()?.table(0)?)?;
        places.insert(key, tables.len());
        tables.push(counts(buffer.root()?, kind)?);
    }
    let counters = model.tables(7, |feature| {
        let counter = feature.table(0)?;
        let (elements, kind, key) = base(counter.table(0)?)?;
        let float = |field, default| {
            Ok::<_, Error>(counter.scalar(field, f32::from_le_bytes)?.unwrap_or(default))
        };
        Ok(Counter {
            elements,
            kind,
            table: *places.get(&key).ok_or_else(damaged)?,
            class: counter.scalar(1, index)?.unwrap_or(0),
            prior: [float(2, 0.0)?, float(3, 1.0)?],
            shift: float(4, 0.0)?,
            scale: float(5, 1.0)?,
            borders: feature.list(1, f32::from_le_bytes)?,
        })
    })?;
    let number = |table: Table<'_>, field| table.scalar(field, index)?.ok_or_else(damaged);
    let feature = |it: Table<'_>, first, name| {
        let (position, name) = (number(it, first + 1)?, text(it.bytes(name)?)?.to_owned());
        Ok::<_, Error>(Feature {
            number: number(it, first)?,
            position,
            name,
            borders: Vec::new(),
            nan_is_above: false,
        })
    };
    let floats = model.tables(5, |it| {
        let [has_nan, treatment] = [0, 5].map(|field| it.scalar(field, u8::from_le_bytes));
        let nan_is_above = has_nan? == Some(1) && treatment? == Some(2);
        Ok(Feature { borders: it.list(3, f32::from_le_bytes)?, nan_is_above, ..feature(it, 1, 4)? })
    })?;
    let outputs = check_width(number(model, 0)?, "outputs")?;
    let mut bias = model.list(16, f64::from_le_bytes)?;
    if bias.is_empty() {
        bias = vec![model.scalar(15, f64::from_le_bytes)?.unwrap_or(0.0); outputs];
    }
    Ok(File {
        floats,
        categories: model.tables(4, |it| feature(it, 0, 2))?,
        one_hot: model.tables(6, |it| Ok((number(it, 0)?, it.list(1, i32::from_le_bytes)?)))?,
        counters,
        tables,
        trees: trees(model, outputs)?,
        outputs,
        scale: model.scalar(14, f64::from_le_bytes)?.unwrap_or(1.0),
        bias,
        params: json("params").unwrap_or_default(),
        classes: json("class_params").or_else(|| json("multiclass_params")).unwrap_or_default(),
    })
}

/// What a counter and its table have in common.
fn base(base: Table<'_>) -> Result<(Vec<Element>, Kind, Key)> {
    let (combination, code) = (base.table(0)?, base.scalar(1, u8::from_le_bytes)?.unwrap_or(0));
    let mut parts = combination.list(0, |it| [0, u32::from_le_bytes(it), 0])?;
    for field in [1, 2] {
        parts.extend(combination.list(field as usize, |it| {
            let both = u64::from_le_bytes(it);
            [field, both as u32, (both >> 32) as u32]
        })?);
    }
    let elements = parts.iter().map(|&[field, feature, bits]| match field {
        0 => Element::Category(feature as usize),
        1 => Element::Above(feature as usize, f32::from_bits(bits)),
        _ => Element::Is(feature as usize, bits as i32),
    });
    let (elements, kind) = (elements.collect(), item(&Kind::NAMED, code, "types of counter")?.1);
    Ok((elements, kind, (parts, code, base.scalar(2, index)?.unwrap_or(0))))
}

fn counts(table: Table<'_>, kind: Kind) -> Result<file::Table> {
    let (slots, cells) = (table.bytes(1)?.as_chunks::<12>().0, table.bytes(2)?.as_chunks::<4>().0);
    let width = match kind {
        Kind::Mean => 2,
        Kind::Frequency => 1,
        _ => table.scalar(4, index)?.unwrap_or(0),
    };
    let slots = slots
        .iter()
        .map(|slot| (u64::from_le_bytes(slot.as_chunks().0[0]), index(slot.as_chunks().0[2])));
    let slots = Vec::from_iter(slots.filter(|slot| slot.0 != u64::MAX));
    if slots.len().saturating_mul(width) > cells.len() {
        return Err(damaged());
    }
    let rows = slots.into_iter().map(|(hash, row)| {
        let row = cells
            .get(row.saturating_mul(width)..)
            .and_then(|it| it.get(..width))
            .ok_or_else(damaged)?;
        let number = |(at, &cell)| match (kind, at) {
            (Kind::Mean, 0) => f32::from_le_bytes(cell).into(),
            _ => i32::from_le_bytes(cell).into(),
        };
        Ok((hash, row.iter().enumerate().map(number).collect()))
    });
    Ok(file::Table {
        rows: rows.collect::<Result<_>>()?,
        total: table.scalar(3, index)?.unwrap_or(0) as f64,
    })
}

fn trees(model: Table<'_>, outputs: usize) -> Result<Trees> {
    let [splits, sizes, roots, leaves] = [1, 2, 3, 11].map(|field| model.list(field, index));
    let (splits, leaves) = (splits?, leaves?);
    let (values, weights) =
        (model.list(8, f64::from_le_bytes)?, model.list(9, f64::from_le_bytes)?);
    // How far on the children for no and for yes are. With 0, that child is the node's own leaf.
    let steps = model.list(10, |it: [u8; 4]| [index(it) & 0xffff, index(it) >> 16])?;
    if steps.is_empty() {
        let (mut splits, mut values, mut weights) = (&splits[..], &values[..], &weights[..]);
        let trees = sizes?.into_iter().map(|depth| {
            let levels = splits.split_off(..depth).filter(|_| depth <= MOST_DEPTH)?.to_vec();
            let weights = weights.split_off(..1 << depth).unwrap_or_default().to_vec();
            Some(Symmetric {
                levels,
                values: values.split_off(..outputs << depth)?.to_vec(),
                weights,
            })
        });
        return trees.collect::<Option<_>>().map(Trees::Symmetric).ok_or_else(damaged);
    }
    let mut left = values.len();
    let mut leaf = |at: usize| {
        let first = *leaves.get(at)?;
        left = left.checked_sub(outputs)?;
        let weight = weights.get(first / outputs).copied().unwrap_or(f64::NAN);
        Some(Node::Leaf { values: values.get(first..)?.get(..outputs)?.to_vec(), weight })
    };
    let mut added = Vec::new();
    let nodes = steps.iter().enumerate().map(|(at, &own)| {
        if own == [0, 0] {
            return leaf(at);
        } else if own.contains(&0) {
            added.push(leaf(at)?);
        }
        let [no, yes] =
            own.map(|step| if step == 0 { steps.len() + added.len() - 1 } else { at + step });
        Some(Node::Split { split: *splits.get(at)?, yes, no })
    });
    let mut nodes = nodes.collect::<Option<Vec<_>>>().ok_or_else(damaged)?;
    nodes.append(&mut added);
    Ok(Trees::Other { roots: roots?, nodes })
}
