//! The steps of `predict_contrib`.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;
use specgen_ir::weights::forest::{Forest, Tree};
use specgen_pack::models::tabled::{Explained, contributions};

use super::graph::{Graph, Tensor};
use super::steps::{Binary, Tabled};

/// The integration takes a pass for each 16 levels, and setting it up their square.
const MOST_DEPTH: u32 = 1024;

/// The refusal of a model whose library gives no SHAP values for it.
pub fn unexplained(why: &str) -> Error {
    Error::refused(format!("`predict_contrib` cannot explain this model: {why}"))
}

/// A forest in which each feature is a player of its own.
pub fn by_feature<'a>(forest: &'a Forest, covers: &'a [Vec<f64>]) -> Explained<'a> {
    let players = forest.tests.iter().map(|test| test.feature).collect();
    let owners = (0..forest.features).map(|feature| vec![feature]).collect();
    Explained { forest, covers, players, owners, scale: 1.0 }
}

impl Graph {
    /// For each output: the SHAP value of each of so many features, and then the expected value.
    pub fn explained(&mut self, it: &Explained<'_>, x: Tensor, features: usize) -> Result<Tensor> {
        let Forest { trees, start, takes_start, real, .. } = it.forest;
        let is_whole = |(at, tree): (usize, &Tree)| {
            let covers = it.covers.get(at).filter(|covers| covers.len() == tree.nodes.len());
            covers.is_some_and(|covers| {
                covers.iter().all(|cover| (0.0..f64::INFINITY).contains(cover))
            })
        };
        if !trees.iter().enumerate().all(is_whole) {
            return Err(unexplained(
                "its file does not tell how many training rows reached each node",
            ));
        } else if trees.iter().any(|tree| tree.depth() > MOST_DEPTH) {
            return Err(unexplained(&format!("a tree is deeper than the limit of {MOST_DEPTH}")));
        }
        let (outputs, each) = (start.len(), features + 1);
        let values =
            self.tabled(Tabled::Contributions, contributions(it), x, outputs.saturating_mul(each))?;
        let start = match takes_start {
            true => self.base_margin(*real, outputs)?,
            false => self.constant(Real::F64, start.clone())?,
        };
        let zero = self.constant(Real::F64, vec![0.0])?;
        let places =
            (0..values.width).map(|at| if at % each == features { 1 + at / each } else { 0 });
        let both = self.concat(&[zero, start])?;
        let starts = self.gather(both, places.collect())?;
        self.binary(Binary::Add, values, starts)
    }
}
