//! The operators of ONNX's main domain that combine many elements into each result.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::array::{Array, Element};
use super::proto::Node;
use super::{Reader, has_input, unknown};
use crate::model::graph::Tensor;
use crate::model::steps::{Binary, Unary};

impl Reader<'_> {
    /// `None` for any other operator.
    pub(super) fn layer(&mut self, node: &Node) -> Option<Result<Array>> {
        Some(match &*node.op_type {
            "MatMul" | "Gemm" => self.product(node),
            "BatchNormalization" => self.normalize(node),
            "ArgMax" | "ArgMin" => self.extreme(node),
            name => self.reduce(node, name.strip_prefix("Reduce")?),
        })
    }

    /// `x` times a matrix that has a row for each input, or with `is_transposed`, for each output.
    pub(super) fn multiply(
        &mut self,
        x: Tensor,
        weights: &[f64],
        is_transposed: bool,
    ) -> Result<Tensor> {
        let outputs = weights.len() / x.width.max(1);
        if weights.len() != outputs * x.width {
            return Err(Error::refused(format!("its weights do not fit {} inputs", x.width)));
        }
        let at = |cell: usize| {
            if is_transposed { cell % outputs * x.width + cell / outputs } else { cell }
        };
        // Training leaves subnormal weights behind. They cannot show in a sum, and on some
        // processors each costs as much as a hundred other products.
        let least = if x.real == Real::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let weights = (0..weights.len()).map(|cell| x.real.round(weights[at(cell)]));
        let weights = weights.map(|weight| if weight.abs() < least { 0.0 } else { weight });
        self.graph.layer(x, outputs, weights.collect())
    }

    fn product(&mut self, node: &Node) -> Result<Array> {
        let (x, (dims, weights)) = (self.array(node, 0)?, self.constant(node, 1)?);
        let (is_transposed, width) = (node.int("transB", 0) != 0, x.tensor.width);
        let last = x.whole_axis(-1)?;
        if node.int("transA", 0) != 0 {
            return Err(unknown("attribute", "transA"));
        } else if dims.len() > 2 || dims.get(usize::from(is_transposed)) != Some(&width) {
            return Err(Error::refused(format!("its weights do not fit {width} inputs")));
        }
        let product = self.multiply(x.tensor, &weights, is_transposed)?;
        let shape =
            x.dims[..last].iter().copied().chain((dims.len() == 2).then_some(product.width));
        let mut y = Array::new(product, shape.collect(), x.element);
        if node.float("alpha", 1.0) != 1.0 {
            y = self.by(&y, Binary::Multiply, &[node.float("alpha", 1.0)])?;
        }
        if has_input(node, 2) {
            let bias = self.array(node, 2)?;
            let bias = self.by(&bias, Binary::Multiply, &[node.float("beta", 1.0)])?;
            y = self.combine(Binary::Add, &y, &bias)?;
        }
        Ok(y)
    }

    fn normalize(&mut self, node: &Node) -> Result<Array> {
        let x = self.array(node, 0)?;
        x.whole_axis(1)?;
        if node.int("training_mode", 0) != 0 {
            return Err(unknown("attribute", "training_mode"));
        }
        let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|at| self.constant(node, at));
        let spread = |variance: f64| (variance + node.float("epsilon", 1e-5)).sqrt();
        let spreads: Vec<f64> = variance?.1.into_iter().map(spread).collect();
        let x = self.by(&x, Binary::Subtract, &mean?.1)?;
        let x = self.by(&x, Binary::Divide, &spreads)?;
        let x = self.by(&x, Binary::Multiply, &scale?.1)?;
        self.by(&x, Binary::Add, &bias?.1)
    }

    fn extreme(&mut self, node: &Node) -> Result<Array> {
        let mut x = self.array(node, 0)?;
        let axis = x.whole_axis(node.int("axis", 0))?;
        if node.int("select_last_index", 0) != 0 {
            return Err(unknown("attribute", "select_last_index"));
        } else if node.op_type == "ArgMin" {
            x = self.each(Unary::Negate, &x)?;
        }
        let position = self.graph.unary(Unary::Argmax, x.tensor)?;
        let position = self.graph.convert(position, Real::F64)?;
        Ok(Array::new(position, reduced(node, &x, &[axis]), Element::Integer))
    }

    fn reduce(&mut self, node: &Node, how: &str) -> Result<Array> {
        let (x, listed) = (self.array(node, 0)?, self.integers(node, 1, "axes")?);
        let listed: Vec<usize> = listed.iter().map(|&at| x.axis(at)).collect::<Result<_>>()?;
        let takes_all = listed.is_empty() && node.int("noop_with_empty_axes", 0) == 0;
        let (axes, others): (Vec<_>, Vec<_>) =
            (0..x.dims.len()).partition(|axis| takes_all || listed.contains(axis));
        let dims = reduced(node, &x, &axes);
        let width: usize = dims.iter().product();
        let all = self.graph.gather(x.tensor, x.transposed(&[axes, others].concat()))?;
        let result = match how {
            "Sum" => self.halve(Binary::Add, all, width)?,
            "Prod" => self.halve(Binary::Multiply, all, width)?,
            "Max" => self.halve(Binary::Greater, all, width)?,
            "Mean" if x.element == Element::Real => {
                let sum = self.halve(Binary::Add, all, width)?;
                self.graph.by(Binary::Divide, sum, &[(all.width / width) as f64])?
            }
            "SumSquare" => {
                let squares = self.graph.binary(Binary::Multiply, all, all)?;
                self.halve(Binary::Add, squares, width)?
            }
            "LogSumExp" if x.element == Element::Real => {
                let most = self.halve(Binary::Greater, all, width)?;
                let each =
                    self.graph.gather(most, (0..all.width).map(|at| at % width).collect())?;
                let below = self.graph.binary(Binary::Subtract, all, each)?;
                let powers = self.graph.unary(Unary::Exp, below)?;
                let sum = self.halve(Binary::Add, powers, width)?;
                let logarithm = self.graph.unary(Unary::Ln, sum)?;
                self.graph.binary(Binary::Add, logarithm, most)?
            }
            _ => return Err(unknown("operator", &node.op_type)),
        };
        Ok(Array::new(result, dims, x.element))
    }

    /// Combines the runs of `width` in `all` into one.
    fn halve(&mut self, op: Binary, mut all: Tensor, width: usize) -> Result<Tensor> {
        if op == Binary::Add && width == 1 && self.graph.known(all).is_none() {
            return self.multiply(all, &vec![1.0; all.width], false);
        }
        while all.width > width {
            let half = all.width / width / 2 * width;
            let [a, b] = [0, half].map(|at| self.graph.gather(all, (at..at + half).collect()));
            let mut parts = vec![self.graph.binary(op, a?, b?)?];
            if 2 * half < all.width {
                parts.push(self.graph.gather(all, (2 * half..all.width).collect())?);
            }
            all = self.graph.concat(&parts)?;
        }
        Ok(all)
    }
}

/// The shape that is left when these axes become one element each.
fn reduced(node: &Node, x: &Array, axes: &[usize]) -> Vec<usize> {
    let left = (node.int("keepdims", 1) != 0).then_some(1);
    let dim = |(axis, &dim)| if axes.contains(&axis) { left } else { Some(dim) };
    x.dims.iter().enumerate().filter_map(dim).collect()
}
