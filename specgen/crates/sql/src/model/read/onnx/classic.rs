//! The operators of `ai.onnx.ml`. Where its text leaves room, ONNX Runtime is followed.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::array::{Array, Element};
use super::encoders::category;
use super::proto::{Node, exactly};
use super::{Reader, unknown};
use crate::model::graph::Tensor;
use crate::model::steps::{Binary, Unary};

impl Reader<'_> {
    pub(super) fn classic(&mut self, node: &Node) -> Result<Array> {
        match &*node.op_type {
            "ArrayFeatureExtractor" => {
                let (rank, count) =
                    (self.array(node, 0)?.dims.len(), self.array(node, 1)?.tensor.width);
                let y = self.gather(node, -1)?;
                let outer = if rank == 1 { &[1] } else { &y.dims[..rank - 1] };
                y.shaped([outer, &[count]].concat())
            }
            "FeatureVectorizer" => self.vectorize(node),
            "TreeEnsemble" => self.ensemble(node),
            "OneHotEncoder" => self.one_hot(node),
            "LabelEncoder" => self.encode(node),
            "Imputer" => self.impute(node),
            "Binarizer" => {
                let x = self.array(node, 0)?;
                self.by(&x, Binary::Exceeds, &[node.float("threshold", 0.0)])
            }
            _ => self.in_floats(node),
        }
    }

    fn impute(&mut self, node: &Node) -> Result<Array> {
        let x = self.array(node, 0)?;
        let (missing, values) = if x.element == Element::Real {
            (node.float("replaced_value_float", 0.0), node.numbers("imputed_value_floats")?)
        } else {
            let values = node.ints("imputed_value_int64s").iter().map(|&int| exactly(int));
            (category(node.int("replaced_value_int64", 0))?, values.collect::<Result<_>>()?)
        };
        if missing.is_nan() {
            return self.by(&x, Binary::Impute, &values);
        }
        let values = self.graph.constant(x.tensor.real, values)?;
        let is_missing = self.by(&x, Binary::Equals, &[missing])?;
        self.choose(&is_missing, &Array::new(values, vec![values.width], x.element), &x)
    }

    /// These take one vector. They read integers as floats, and give floats whatever they take.
    fn in_floats(&mut self, node: &Node) -> Result<Array> {
        let mut x = self.array(node, 0)?;
        x.whole_axis(-1)?;
        if x.element != Element::Real {
            x = self.cast(&x, super::FLOAT.into())?;
        }
        let y = match &*node.op_type {
            "Scaler" => {
                let centred = self.by(&x, Binary::Subtract, &node.numbers("offset")?)?;
                self.by(&centred, Binary::Multiply, &node.numbers("scale")?)?
            }
            "Normalizer" => {
                let op = match node.text("norm", "MAX") {
                    "MAX" => Unary::NormalizeMax,
                    "L1" => Unary::NormalizeL1,
                    "L2" => Unary::NormalizeL2,
                    other => return Err(unknown("norm", other)),
                };
                self.each(op, &x)?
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
            [] => self.graph.by_any(Binary::Add, product, None),
            all if all.len() == product.width => self.graph.by(Binary::Add, product, all),
            _ => Err(Error::refused(format!("its coefficients do not fit {} inputs", x.width))),
        }
    }

    /// ONNX Runtime does not transform one score as the format says, so neither can be trusted.
    pub(super) fn regress(&mut self, node: &Node, scores: Tensor) -> Result<Array> {
        match node.text("post_transform", "NONE") {
            other if other != "NONE" && scores.width == 1 => Err(unknown("post_transform", other)),
            _ => self.transform(node, scores),
        }
    }

    pub(super) fn transform(&mut self, node: &Node, scores: Tensor) -> Result<Array> {
        let scores = Array::row(self.graph.convert(scores, Real::F32)?);
        match node.text("post_transform", "NONE") {
            "NONE" => Ok(scores),
            "LOGISTIC" => self.link(Unary::Logistic, &scores),
            "SOFTMAX" => self.link(Unary::Softmax, &scores),
            other => Err(unknown("post_transform", other)),
        }
    }

    /// Both classes from the score of the second, which is a probability or else a margin.
    pub(super) fn two_classes(
        &mut self,
        node: &Node,
        score: Tensor,
        is_share: bool,
    ) -> Result<Array> {
        let signed = self.graph.by(Binary::Multiply, score, &[-1.0, 1.0])?;
        match node.text("post_transform", "NONE") {
            "NONE" if is_share => self.by(&Array::row(signed), Binary::Add, &[1.0, 0.0]),
            "NONE" => {
                let margins = self.graph.by_any(Binary::Add, signed, None)?;
                self.transform(node, margins)
            }
            "LOGISTIC" => self.transform(node, signed),
            other => Err(unknown("post_transform", other)),
        }
    }
}

pub(super) fn classes(node: &Node) -> usize {
    let numbered = node.ints("classlabels_ints").len() + node.ints("classlabels_int64s").len();
    numbered + node.strings("classlabels_strings").len()
}
