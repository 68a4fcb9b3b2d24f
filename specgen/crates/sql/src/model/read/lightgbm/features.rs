//! What LightGBM's file says of its features: their names, and pandas' categories.

use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};
use specgen_ir::weights::forest::Forest;

use super::Fields;
use crate::model::categories::{Categories, Category, Encoding, Seen};
use crate::model::names::Names;
use crate::model::read::strict_json;

/// What LightGBM calls the columns of an array, before their numbers.
const PREFIX: &str = "Column_";

pub(super) fn names(header: &Fields<'_>, features: usize) -> Result<Names> {
    let names: Vec<String> = header.list("feature_names", features)?;
    let is_numbered = names.iter().zip(0..).all(|(name, at)| *name == format!("{PREFIX}{at}"));
    Ok(if is_numbered { Names::Numbered(PREFIX) } else { Names::Given(names) })
}

/// `tail` is what follows the trees.
pub(super) fn encoding(header: &Fields<'_>, tail: &str, forest: &Forest) -> Result<Encoding> {
    let line = |start: &str| tail.lines().rev().find_map(|line| line.strip_prefix(start));
    let lists =
        strict_json(line("pandas_categorical:").unwrap_or("null"), "1.7976931348623157e308");
    let lists: Option<Vec<Vec<Json>>> = serde_json::from_str(&lists)
        .map_err(|cause| Error::refused(format!("`pandas_categorical` is malformed ({cause})")))?;
    let lists = lists
        .iter()
        .flatten()
        .map(|list| Ok(Categories::new(list.iter().map(category).collect::<Result<Vec<_>>>()?)));
    let lists: Vec<Categories> = lists.collect::<Result<_>>()?;
    if lists.is_empty() {
        return Ok(Encoding::default());
    }
    let declared = line("[categorical_feature: ").unwrap_or_default().split([',', ']']);
    let declared: FxHashSet<usize> = declared.filter_map(|at| at.parse().ok()).collect();
    let read: FxHashSet<usize> = forest.tests.iter().map(|test| test.feature).collect();
    let infos: Vec<String> = header.list("feature_infos", forest.features)?;
    let seen = infos.iter().enumerate().map(|(at, info)| {
        let numbers = info.trim_matches(['[', ']']).split(':').map(|number| number.parse().ok());
        match numbers.collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[least, most]) if info.starts_with('[') => Seen::Range(least, most),
            Some(codes) => Seen::Codes(codes.iter().copied().fold(-1.0, f64::max)),
            None => Seen::Nothing {
                is_categorical: declared.contains(&at),
                is_read: read.contains(&at),
            },
        }
    });
    Ok(Encoding::InOrder { lists, seen: seen.collect() })
}

fn category(json: &Json) -> Result<Category> {
    Ok(match (json, json.as_f64()) {
        (Json::String(text), _) => Category::Text(text.clone()),
        (Json::Bool(flag), _) => Category::Boolean(*flag),
        (Json::Number(number), _) if let Some(integer) = number.as_i128() => {
            Category::Integer(integer)
        }
        (_, Some(real)) if real.abs() == f64::MAX => Category::Real(real * f64::INFINITY),
        (_, Some(real)) => Category::Real(real),
        _ => return Err(Error::refused("a category is not text, a number or a boolean")),
    })
}
