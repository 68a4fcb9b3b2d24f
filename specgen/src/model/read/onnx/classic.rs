//! The operators of `ai.onnx.ml`. Where its text leaves room, ONNX Runtime is followed.

use super::proto::Node;
use super::{Reader, Rows, unknown};
use crate::error::{Error, Result};
use crate::model::Real;
use crate::model::graph::Tensor;
use crate::model::steps::{Binary, Unary};

impl Reader<'_> {
    pub(super) fn classic(&mut self, node: &Node) -> Result<Rows> {
        let x = self.matrix(node)?;
        // Most of them give floats, whatever they take.
        let y = match &*node.op_type {
            "ArrayFeatureExtractor" => return self.columns(node),
            "Binarizer" => return self.by(x, Binary::Exceeds, &[node.float("threshold", 0.0)]),
            "Imputer" if node.float("replaced_value_float", 0.0).is_nan() => {
                return self.by(x, Binary::Impute, &node.numbers("imputed_value_floats")?);
            }
            "Imputer" => return Err(Error::refused("only NaN can be replaced")),
            "Scaler" => {
                let centred = self.by(x, Binary::Subtract, &node.numbers("offset")?)?;
                self.by(centred, Binary::Multiply, &node.numbers("scale")?)?
            }
            "Normalizer" => {
                let op = match node.text("norm", "MAX") {
                    "MAX" => Unary::NormalizeMax,
                    "L1" => Unary::NormalizeL1,
                    "L2" => Unary::NormalizeL2,
                    other => return Err(unknown("norm", other)),
                };
                x.with(self.graph.unary(op, x.tensor)?)
            }
            "LinearRegressor" => {
                let scores = self.linear(node, x.tensor)?;
                self.regress(node, scores)?
            }
            "LinearClassifier" => {
                let scores = self.linear(node, x.tensor)?;
                match (scores.width, classes(node)) {
                    (1, 2) => self.two_classes(node, scores, true)?,
                    (1, _) => self.regress(node, scores)?,
                    _ => self.transform(node, scores)?,
                }
            }
            "TreeEnsembleRegressor" => self.tree_regressor(node, x.tensor)?,
            "TreeEnsembleClassifier" => self.tree_classifier(node, x.tensor)?,
            other => return Err(unknown("operator", other)),
        };
        Ok(y.with(self.graph.convert(y.tensor, Real::F32)?))
    }

    fn linear(&mut self, node: &Node, x: Tensor) -> Result<Tensor> {
        let x = self.graph.convert(x, Real::F32)?;
        let product = self.multiply(x, &node.numbers("coefficients")?, true)?;
        match &node.numbers("intercepts")?[..] {
            [] => Ok(product),
            all if all.len() == product.width => self.graph.by(Binary::Add, product, all),
            _ => Err(Error::refused(format!("its coefficients do not fit {} inputs", x.width))),
        }
    }

    /// ONNX Runtime does not transform one score as the format says, so neither can be trusted.
    pub(super) fn regress(&mut self, node: &Node, scores: Tensor) -> Result<Rows> {
        match node.text("post_transform", "NONE") {
            other if other != "NONE" && scores.width == 1 => Err(unknown("post_transform", other)),
            _ => self.transform(node, scores),
        }
    }

    pub(super) fn transform(&mut self, node: &Node, scores: Tensor) -> Result<Rows> {
        let scores = Rows::new(self.graph.convert(scores, Real::F32)?);
        match node.text("post_transform", "NONE") {
            "NONE" => Ok(scores),
            "LOGISTIC" => self.link(Unary::Logistic, scores),
            "SOFTMAX" => self.link(Unary::Softmax, scores),
            other => Err(unknown("post_transform", other)),
        }
    }

    /// Both classes from the score of the second, which is a probability or else a margin.
    pub(super) fn two_classes(
        &mut self,
        node: &Node,
        score: Tensor,
        is_share: bool,
    ) -> Result<Rows> {
        let signed = self.graph.by(Binary::Multiply, score, &[-1.0, 1.0])?;
        match node.text("post_transform", "NONE") {
            "NONE" if is_share => self.by(Rows::new(signed), Binary::Add, &[1.0, 0.0]),
            "NONE" | "LOGISTIC" => self.transform(node, signed),
            other => Err(unknown("post_transform", other)),
        }
    }
}

pub(super) fn classes(node: &Node) -> usize {
    let numbered = node.ints("classlabels_ints").len() + node.ints("classlabels_int64s").len();
    numbered + node.strings("classlabels_strings").len()
}
