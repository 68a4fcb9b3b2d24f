//! What `save_model(format="json")` writes.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use specgen_ir::error::{Error, Result};

use super::file::{self, File, Kind, Node, Trees};
use crate::model::read::unknown;

#[derive(Deserialize)]
struct Model {
    #[serde(default)]
    model_info: Json,
    features_info: Features,
    oblivious_trees: Option<Vec<Symmetric>>,
    trees: Option<Vec<Tree>>,
    ctr_data: Option<serde_json::Map<String, Json>>,
    scale_and_bias: Option<(f64, Json)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Features {
    float_features: Vec<Feature>,
    categorical_features: Vec<Feature>,
    ctrs: Vec<Counter>,
    text_features: Vec<IgnoredAny>,
    embedding_features: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Feature {
    feature_index: usize,
    flat_feature_index: usize,
    feature_id: Option<String>,
    borders: Option<Vec<f32>>,
    has_nans: Option<bool>,
    nan_value_treatment: Option<String>,
    values: Option<Vec<i32>>,
}

#[derive(Deserialize)]
#[serde(tag = "combination_element")]
enum Element {
    #[serde(rename = "cat_feature_value")]
    Category { cat_feature_index: usize },
    #[serde(rename = "float_feature")]
    Above { float_feature_index: usize, border: f32 },
    #[serde(rename = "cat_feature_exact_value")]
    Is { cat_feature_index: usize, value: i32 },
}

#[derive(Deserialize)]
struct Counter {
    identifier: String,
    elements: Vec<Element>,
    ctr_type: String,
    target_border_idx: usize,
    prior_numerator: f32,
    prior_denomerator: f32,
    shift: f32,
    scale: f32,
    borders: Option<Vec<f32>>,
}

#[derive(Deserialize)]
struct Split {
    split_index: usize,
}

#[derive(Deserialize)]
struct Symmetric {
    splits: Option<Vec<Split>>,
    leaf_values: Vec<f64>,
    leaf_weights: Option<Vec<f64>>,
}

#[derive(Deserialize)]
struct Tree {
    split: Option<Split>,
    left: Option<Box<Tree>>,
    right: Option<Box<Tree>>,
    #[serde(default)]
    value: Json,
    weight: Option<f64>,
}

fn malformed(what: impl std::fmt::Display) -> Error {
    Error::refused(format!("it is not what CatBoost's `save_model` writes ({what})"))
}

/// One number, or a list of them.
fn numbers(json: &Json) -> Result<Vec<f64>> {
    let all = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    all.iter().map(|it| it.as_f64().ok_or_else(|| malformed("a number is missing"))).collect()
}

impl Tree {
    /// Adds its nodes, and gives the position of its root.
    fn add(&self, nodes: &mut Vec<Node>) -> Result<usize> {
        let node = match (&self.split, &self.left, &self.right) {
            (Some(split), Some(no), Some(yes)) => {
                Node::Split { split: split.split_index, yes: yes.add(nodes)?, no: no.add(nodes)? }
            }
            _ => Node::Leaf {
                values: numbers(&self.value)?,
                weight: self.weight.unwrap_or(f64::NAN),
            },
        };
        nodes.push(node);
        Ok(nodes.len() - 1)
    }
}

fn table(json: &Json) -> Option<file::Table> {
    let stride =
        usize::try_from(json["hash_stride"].as_u64()?).ok().filter(|&stride| stride > 0)?;
    let rows = json["hash_map"].as_array()?.chunks(stride).map(|row| {
        Some((
            row[0].as_str()?.parse().ok()?,
            row[1..].iter().map(Json::as_f64).collect::<Option<_>>()?,
        ))
    });
    let mut rows: Vec<(u64, _)> = rows.collect::<Option<_>>()?;
    // That hash marks a free slot.
    rows.retain(|row| row.0 != u64::MAX);
    Some(file::Table { rows, total: json["counter_denominator"].as_f64()? })
}

pub fn read(text: &str) -> Result<File> {
    let model: Model = serde_json::from_str(text).map_err(malformed)?;
    let Features { float_features, categorical_features, ctrs, text_features, embedding_features } =
        model.features_info;
    if !text_features.is_empty() || !embedding_features.is_empty() {
        return Err(Error::refused("CatBoost's text and embedding features are not supported"));
    }
    let tables = model.ctr_data.iter().flatten().map(|(key, json)| Some((key, table(json)?)));
    let tables: IndexMap<_, _> =
        tables.collect::<Option<_>>().ok_or_else(|| malformed("`ctr_data`"))?;
    let counter = |it: Counter| {
        let elements = it.elements.into_iter().map(|element| match element {
            Element::Category { cat_feature_index: at } => file::Element::Category(at),
            Element::Above { float_feature_index: at, border } => file::Element::Above(at, border),
            Element::Is { cat_feature_index: at, value } => file::Element::Is(at, value),
        });
        let kind = Kind::NAMED.iter().find(|named| named.0 == it.ctr_type);
        Ok(file::Counter {
            elements: elements.collect(),
            kind: kind.ok_or_else(|| unknown("type of counter", &it.ctr_type))?.1,
            table: tables
                .get_index_of(&it.identifier)
                .ok_or_else(|| malformed("a counter has no table"))?,
            class: it.target_border_idx,
            prior: [it.prior_numerator, it.prior_denomerator],
            shift: it.shift,
            scale: it.scale,
            borders: it.borders.unwrap_or_default(),
        })
    };
    let counters = ctrs.into_iter().map(counter).collect::<Result<_>>()?;
    let (trees, outputs) = trees(model.oblivious_trees, model.trees)?;
    let (scale, bias) = model
        .scale_and_bias
        .map_or(Ok((1.0, Vec::new())), |it| numbers(&it.1).map(|bias| (it.0, bias)))?;
    let one_hot = categorical_features
        .iter()
        .filter_map(|it| Some((it.feature_index, it.values.clone()?)))
        .collect();
    let [floats, categories] = [float_features, categorical_features].map(|features| {
        let feature = |it: Feature| file::Feature {
            number: it.feature_index,
            position: it.flat_feature_index,
            name: it.feature_id.unwrap_or_default(),
            borders: it.borders.unwrap_or_default(),
            nan_is_above: it.has_nans == Some(true)
                && it.nan_value_treatment.as_deref() == Some("AsTrue"),
        };
        features.into_iter().map(feature).collect()
    });
    let (tables, info) = (tables.into_values().collect(), &model.model_info);
    let bias = if bias == [0.0] || bias.is_empty() { vec![0.0; outputs] } else { bias };
    let classes =
        info.get("class_params").or(info.get("multiclass_params")).cloned().unwrap_or_default();
    Ok(File {
        floats,
        categories,
        one_hot,
        counters,
        tables,
        trees,
        outputs,
        scale,
        bias,
        params: info["params"].clone(),
        classes,
    })
}

/// Also gives the number of values in a leaf.
fn trees(symmetric: Option<Vec<Symmetric>>, others: Option<Vec<Tree>>) -> Result<(Trees, usize)> {
    let Some(symmetric) = symmetric else {
        let mut nodes = Vec::new();
        let roots =
            others.iter().flatten().map(|tree| tree.add(&mut nodes)).collect::<Result<_>>()?;
        let outputs =
            if let Some(Node::Leaf { values, .. }) = nodes.first() { values.len() } else { 0 };
        return Ok((Trees::Other { roots, nodes }, outputs));
    };
    let trees = Vec::from_iter(symmetric.into_iter().map(|tree| file::Symmetric {
        levels: tree.splits.iter().flatten().map(|split| split.split_index).collect(),
        values: tree.leaf_values,
        weights: tree.leaf_weights.unwrap_or_default(),
    }));
    let outputs =
        trees.first().map_or(0, |tree| tree.values.len().unbounded_shr(tree.levels.len() as u32));
    Ok((Trees::Symmetric(trees), outputs))
}
