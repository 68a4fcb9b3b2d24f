//! What both of CatBoost's formats hold.

use serde_json::Value as Json;

pub struct File {
    pub floats: Vec<Feature>,
    pub categories: Vec<Feature>,
    /// Categories by their number among those, each with the hashes that splits ask for.
    pub one_hot: Vec<(usize, Vec<i32>)>,
    pub counters: Vec<Counter>,
    pub tables: Vec<Table>,
    /// Their splits are numbered: the floats' borders, then the one-hot hashes, then the counters' borders.
    pub trees: Trees,
    pub outputs: usize,
    pub scale: f64,
    pub bias: Vec<f64>,
    /// The parameters of training, and what it found of the classes.
    pub params: Json,
    pub classes: Json,
}

pub struct Feature {
    /// Its number among the floats or the categories, and its position among all.
    pub number: usize,
    pub position: usize,
    pub name: String,
    pub borders: Vec<f32>,
    pub nan_is_above: bool,
}

/// A part of a combination, by the feature's number among its kind.
#[derive(Clone, Copy)]
pub enum Element {
    Category(usize),
    Above(usize, f32),
    Is(usize, i32),
}

/// What a counter counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The rows of the classes after one.
    Borders,
    /// Those of one class.
    Buckets,
    /// The target itself.
    Mean,
    /// All the rows.
    Frequency,
}

impl Kind {
    /// In the order of their codes.
    pub const NAMED: [(&str, Self); 6] = [
        ("Borders", Self::Borders),
        ("Buckets", Self::Buckets),
        ("BinarizedTargetMeanValue", Self::Mean),
        ("FloatTargetMeanValue", Self::Mean),
        ("Counter", Self::Frequency),
        ("FeatureFreq", Self::Frequency),
    ];
}

pub struct Counter {
    pub elements: Vec<Element>,
    pub kind: Kind,
    pub table: usize,
    pub class: usize,
    /// What is added above and below the fraction's line, and then what is added and multiplied.
    pub prior: [f32; 2],
    pub shift: f32,
    pub scale: f32,
    pub borders: Vec<f32>,
}

pub struct Table {
    /// By hash: the rows of each class, a sum and its count, or a count.
    pub rows: Vec<(u64, Vec<f64>)>,
    /// What a frequency is divided by.
    pub total: f64,
}

pub enum Trees {
    Symmetric(Vec<Symmetric>),
    Other { roots: Vec<usize>, nodes: Vec<Node> },
}

pub struct Symmetric {
    pub levels: Vec<usize>,
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

pub enum Node {
    Split {
        split: usize,
        yes: usize,
        no: usize,
    },
    /// The weight is NaN if the file has none.
    Leaf {
        values: Vec<f64>,
        weight: f64,
    },
}
