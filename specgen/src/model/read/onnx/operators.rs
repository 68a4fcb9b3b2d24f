//! The operators of ONNX's main domain: dense networks, and the arithmetic around other models.

use super::proto::{DOUBLE, FLOAT, Node};
use super::{Operand, Reader, Rows, has_input, natural, unknown};
use crate::error::{Error, Result};
use crate::model::Real;
use crate::model::graph::Tensor;
use crate::model::steps::{Binary, Unary};

fn across_rows() -> Error {
    Error::refused("it works across rows, or on more than two dimensions")
}

/// Refuses every axis but that of the columns.
fn along_columns(axes: &[i64]) -> Result<()> {
    matches!(axes, [1 | -1]).then_some(()).ok_or_else(across_rows)
}

impl Reader<'_> {
    pub(super) fn operator(&mut self, node: &Node) -> Result<Rows> {
        match &*node.op_type {
            "Add" | "Sum" => self.combine(node, Binary::Add),
            "Sub" => self.combine(node, Binary::Subtract),
            "Mul" => self.combine(node, Binary::Multiply),
            "Div" => self.combine(node, Binary::Divide),
            "Neg" => self.each(node, Unary::Negate),
            "Abs" => self.each(node, Unary::Abs),
            "Sqrt" => self.each(node, Unary::Sqrt),
            "Log" => self.each(node, Unary::Ln),
            "Tanh" => self.each(node, Unary::Tanh),
            "Softplus" => self.each(node, Unary::Softplus),
            "Exp" => self.link(Unary::Exp, self.rows(node, 0)?),
            "Sigmoid" => self.link(Unary::Logistic, self.rows(node, 0)?),
            "Softmax" => {
                along_columns(&[node.int("axis", -1)])?;
                self.link(Unary::Softmax, self.matrix(node)?)
            }
            "Relu" => self.by(self.rows(node, 0)?, Binary::AtLeast, &[0.0]),
            "LeakyRelu" => self.by(self.rows(node, 0)?, Binary::Leak, &[node.float("alpha", 0.01)]),
            "Clip" => self.clip(node),
            "Cast" => {
                let x = self.rows(node, 0)?;
                match i32::try_from(node.int("to", 0)) {
                    Ok(FLOAT) => Ok(x.with(self.graph.convert(x.tensor, Real::F32)?)),
                    Ok(DOUBLE) => Ok(x.with(self.graph.convert(x.tensor, Real::F64)?)),
                    _ => Err(unknown("element type", node.int("to", 0))),
                }
            }
            "MatMul" | "Gemm" => self.layer(node),
            "BatchNormalization" => self.normalize(node),
            "ReduceSum" | "ReduceMean" => {
                along_columns(&self.integers(node, 1, "axes")?)?;
                let x = self.matrix(node)?;
                let (width, rank) =
                    (x.tensor.width, if node.int("keepdims", 1) == 0 { 1 } else { 2 });
                let sum =
                    Rows { rank, ..x.with(self.multiply(x.tensor, &vec![1.0; width], false)?) };
                let is_mean = node.op_type == "ReduceMean";
                if is_mean { self.by(sum, Binary::Divide, &[width as f64]) } else { Ok(sum) }
            }
            "Concat" => {
                along_columns(&[node.int("axis", 0)])?;
                let mut all = self.matrix(node)?;
                for at in 1..node.input.len() {
                    let next = self.rows(node, at)?;
                    let margin = all.margin.zip(next.margin);
                    all.margin = match margin {
                        Some((a, b)) if a.step != b.step => Some(self.graph.concat(a, b)?),
                        _ => all.margin.filter(|_| margin.is_some()),
                    };
                    all.tensor = self.graph.concat(all.tensor, next.tensor)?;
                }
                Ok(all)
            }
            "Gather" => {
                along_columns(&[node.int("axis", 0)])?;
                let rank = 1 + self.constant(node, 1)?.dims.len();
                Ok(Rows { rank, ..self.columns(node)? }).and_then(shaped)
            }
            "Slice" => self.slice(node),
            "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" => self.reshape(node),
            other => Err(unknown("operator", other)),
        }
    }

    fn each(&mut self, node: &Node, op: Unary) -> Result<Rows> {
        let x = self.rows(node, 0)?;
        Ok(x.with(self.graph.unary(op, x.tensor)?))
    }

    pub(super) fn by(&mut self, x: Rows, op: Binary, values: &[f64]) -> Result<Rows> {
        Ok(x.with(self.graph.by(op, x.tensor, values)?))
    }

    /// An input as a vector that is combined with `like`.
    fn vector(&mut self, node: &Node, at: usize, like: Rows) -> Result<Tensor> {
        match self.operand(node, at)? {
            Operand::Rows(rows) if rows.rank == like.rank => Ok(rows.tensor),
            Operand::Constant(constant) if ![FLOAT, DOUBLE].contains(&constant.data_type) => {
                Err(Error::refused("it computes with integers"))
            }
            Operand::Constant(constant) => match (&constant.dims[..], like.rank) {
                ([] | [1], _) | ([_] | [1, _], 2) => {
                    self.graph.constant(like.tensor.real, constant.numbers()?)
                }
                _ => Err(across_rows()),
            },
            Operand::Rows(_) => Err(across_rows()),
        }
    }

    fn combine(&mut self, node: &Node, op: Binary) -> Result<Rows> {
        let like = self.rows(node, 0).or_else(|_| self.rows(node, 1))?;
        let mut all = self.vector(node, 0, like)?;
        for at in 1..node.input.len() {
            let next = self.vector(node, at, like)?;
            all = self.graph.binary(op, all, next)?;
        }
        Ok(like.with(all))
    }

    fn clip(&mut self, node: &Node) -> Result<Rows> {
        let mut x = self.rows(node, 0)?;
        for (at, name, op) in [(1, "min", Binary::AtLeast), (2, "max", Binary::AtMost)] {
            if has_input(node, at) {
                let bound = self.vector(node, at, x)?;
                x.tensor = self.graph.binary(op, x.tensor, bound)?;
            } else if node.attribute(name).is_some() {
                x = self.by(x, op, &[node.float(name, 0.0)])?;
            }
        }
        Ok(x)
    }

    fn layer(&mut self, node: &Node) -> Result<Rows> {
        let (x, weights) = (self.matrix(node)?.tensor, self.constant(node, 1)?);
        let is_transposed = node.int("transB", 0) != 0;
        let rank = weights.dims.len();
        if node.int("transA", 0) != 0 || rank > 2 {
            return Err(across_rows());
        } else if weights.dims.get(usize::from(is_transposed)) != Some(&(x.width as i64)) {
            return Err(Error::refused(format!("its weights do not fit {} inputs", x.width)));
        }
        let product = self.multiply(x, &weights.numbers()?, is_transposed)?;
        let mut y = Rows { rank, ..Rows::new(product) };
        if node.float("alpha", 1.0) != 1.0 {
            y = self.by(y, Binary::Multiply, &[node.float("alpha", 1.0)])?;
        }
        if has_input(node, 2) {
            let bias = self.vector(node, 2, y)?;
            let bias = self.graph.by(Binary::Multiply, bias, &[node.float("beta", 1.0)])?;
            y.tensor = self.graph.binary(Binary::Add, y.tensor, bias)?;
        }
        Ok(y)
    }

    fn normalize(&mut self, node: &Node) -> Result<Rows> {
        if node.int("training_mode", 0) != 0 {
            return Err(across_rows());
        }
        let [scale, bias, mean, variance] =
            [1, 2, 3, 4].map(|at| self.constant(node, at)?.numbers());
        let spread = |variance: f64| (variance + node.float("epsilon", 1e-5)).sqrt();
        let spreads: Vec<f64> = variance?.into_iter().map(spread).collect();
        let x = self.by(self.matrix(node)?, Binary::Subtract, &mean?)?;
        let x = self.by(x, Binary::Divide, &spreads)?;
        let x = self.by(x, Binary::Multiply, &scale?)?;
        self.by(x, Binary::Add, &bias?)
    }

    /// The columns that the second input lists.
    pub(super) fn columns(&mut self, node: &Node) -> Result<Rows> {
        let x = self.matrix(node)?;
        let width = x.tensor.width as i64;
        let listed = self.integers(node, 1, "")?.into_iter();
        let listed = listed.map(|at| natural(if at < 0 { at + width } else { at }, "indices"));
        shaped(x.with(self.graph.gather(x.tensor, listed.collect::<Result<_>>()?)?))
    }

    fn slice(&mut self, node: &Node) -> Result<Rows> {
        along_columns(&self.integers(node, 3, "axes")?)?;
        let x = self.matrix(node)?;
        let width = x.tensor.width as i64;
        let within = |at: i64| (if at < 0 { at + width } else { at }).clamp(0, width) as usize;
        let (starts, ends) = (self.integers(node, 1, "starts")?, self.integers(node, 2, "ends")?);
        let (&[start], &[end], [] | [1]) = (&*starts, &*ends, &*self.integers(node, 4, "")?) else {
            return Err(Error::refused("it is not one run of columns"));
        };
        shaped(x.with(self.graph.gather(x.tensor, (within(start)..within(end)).collect())?))
    }

    fn reshape(&mut self, node: &Node) -> Result<Rows> {
        let x = self.rows(node, 0)?;
        let width = x.tensor.width as i64;
        let rank = match (&*node.op_type, x.rank, &*self.integers(node, 1, "axes")?) {
            ("Flatten", ..) if node.int("axis", 1) == 1 => 2,
            ("Reshape", _, [0, -1]) | ("Unsqueeze", 1, [1 | -1]) => 2,
            ("Reshape", _, &[0 | -1, columns]) if columns == width => 2,
            ("Reshape", _, [-1]) | ("Squeeze", 2, [1 | -1]) => 1,
            _ => return Err(across_rows()),
        };
        shaped(Rows { rank, ..x })
    }
}

/// Refuses what is no longer one vector for each row.
fn shaped(x: Rows) -> Result<Rows> {
    matches!((x.rank, x.tensor.width), (1, 1) | (2, 1..)).then_some(x).ok_or_else(across_rows)
}
