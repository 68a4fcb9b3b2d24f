//! The operators of `ai.onnx.ml` that replace categories.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::array::{Array, Element, size};
use super::proto::{Node, exactly};
use super::{Reader, unknown};
use crate::model::graph::{NULL_TEXT, Tensor};
use crate::model::steps::Binary;

/// The lists that can hold an attribute's items: the end of the name, and what the items are.
const LISTS: [(&str, Element, Real); 3] = [
    ("string", Element::Text, Real::F64),
    ("int64", Element::Integer, Real::F64),
    ("float", Element::Real, Real::F32),
];

/// How skl2onnx spells scikit-learn's categories for missing text. They come after the others.
const MISSING: [&str; 3] = ["None", "nan", "<NA>"];

/// An integer category. skl2onnx casts NaN to the least one.
pub(super) fn category(int: i64) -> Result<f64> {
    if int == i64::MIN { Ok(f64::NAN) } else { exactly(int) }
}

impl Reader<'_> {
    pub(super) fn one_hot(&mut self, node: &Node) -> Result<Array> {
        let x = self.array(node, 0)?;
        let x = if x.element == Element::Real { self.cast(&x, super::INT64.into())? } else { x };
        let categories = self.keys(node, "cats", &x)?;
        let (count, dims) = (categories.len(), [&x.dims[..], &[categories.len()]].concat());
        let (cells, numbers) = (0..size(&dims)?, (0..count).map(|at| at as f64));
        let mut found = self.replace(&x, &categories, numbers.collect(), f64::NAN)?;
        if node.int("zeros", 1) == 0 {
            found = self.graph.known_categories(found)?;
        }
        let each = self.graph.gather(found, cells.clone().map(|at| at / count).collect())?;
        let numbers: Vec<f64> = cells.map(|at| (at % count) as f64).collect();
        let flags = self.graph.by(Binary::Equals, each, &numbers)?;
        Ok(Array::new(self.graph.convert(flags, Real::F32)?, dims, Element::Real))
    }

    pub(super) fn encode(&mut self, node: &Node) -> Result<Array> {
        let x = self.array(node, 0)?;
        let keys = self.keys(node, "keys", &x)?;
        let (values, element, real) = self.listed(node, "values")?;
        let default = match element {
            _ if node.attribute("default_tensor").is_some() => {
                return Err(unknown("attribute", "default_tensor"));
            }
            Element::Text => self.code(node.text("default_string", super::UNUSED).as_bytes())?,
            Element::Integer => exactly(node.int("default_int64", -1))?,
            Element::Real => node.float("default_float", -0.0),
        };
        let replaced = self.replace(&x, &keys, values, default)?;
        Ok(Array::new(self.graph.convert(replaced, real)?, x.dims, element))
    }

    fn listed(&self, node: &Node, name: &str) -> Result<(Vec<f64>, Element, Real)> {
        let found = LISTS
            .into_iter()
            .find_map(|it| Some((node.attribute(&format!("{name}_{}s", it.0))?, it)));
        let (list, (_, element, real)) =
            found.ok_or_else(|| Error::refused(format!("it has no list of {name}")))?;
        let words = list.strings.iter().map(|word| self.code(word));
        let numbers = list.ints.iter().map(|&int| category(int));
        let all = words.chain(numbers).chain(list.floats.iter().map(|&float| Ok(float.into())));
        Ok((all.collect::<Result<_>>()?, element, real))
    }

    fn keys(&self, node: &Node, name: &str, x: &Array) -> Result<Vec<f64>> {
        let (keys, element, _) = self.listed(node, name)?;
        let wrong = || Error::refused(format!("its {name} are not of its input's type"));
        (element == x.element).then_some(keys).ok_or_else(wrong)
    }

    /// The position of the key that a missing value has.
    fn missing_key(&mut self, x: &Array, keys: &[f64]) -> Result<Option<usize>> {
        if x.element != Element::Text {
            return Ok(keys.iter().position(|key| key.is_nan()));
        }
        let words = &self.graph.text.words;
        let is_missing = |&&key: &&f64| MISSING.contains(&&*words[key as usize]);
        match keys.iter().rev().take_while(is_missing).count() {
            // `astype(str)` makes it a word among the others. There, "None" may be a real one.
            0 => Ok(keys.iter().position(|&key| MISSING[1..].contains(&&*words[key as usize]))),
            1 => Ok(Some(keys.len() - 1)),
            _ => {
                let features = (0..x.tensor.width).map(|at| self.graph.origin(x.tensor, at));
                let features: Option<Vec<usize>> = features.collect();
                let two = || Error::refused("it has two categories for missing values");
                self.graph.text.never_null.extend(features.ok_or_else(two)?);
                Ok(None)
            }
        }
    }

    /// The value of each element's key.
    fn replace(
        &mut self,
        x: &Array,
        keys: &[f64],
        values: Vec<f64>,
        default: f64,
    ) -> Result<Tensor> {
        let (count, mut pairs) = (values.len(), Vec::from_iter(keys.iter().copied().zip(values)));
        let mut sought = x.tensor;
        let missing = self.missing_key(x, keys)?.filter(|&at| at < count);
        pairs.extend(missing.map(|at| (NULL_TEXT, pairs[at].1)));
        // A missing number is looked up as missing text is.
        if x.element != Element::Text && (missing.is_some() || self.graph.is_for_pack) {
            if let Some(at) = missing {
                pairs.swap_remove(at);
            }
            sought = self.graph.convert(sought, Real::F64)?;
            sought = self.graph.by(Binary::Impute, sought, &[NULL_TEXT])?;
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        if count != keys.len() || !pairs.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Error::refused("a category comes twice, or has no value"));
        }
        let (keys, mut values): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
        values.push(default);
        let [keys, values] = [keys, values].map(|list| self.graph.constant(Real::F64, list));
        let positions = self.graph.look_up(Binary::Position, sought, keys?)?;
        self.graph.look_up(Binary::Pick, positions, values?)
    }
}
