//! The operators of ONNX's main domain that work element by element.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::array::{Array, Element, common};
use super::proto::{BOOL, Node};
use super::{Reader, has_input, unknown};
use crate::model::steps::{Binary, Unary};

impl Reader<'_> {
    pub(super) fn operator(&mut self, node: &Node) -> Result<Array> {
        if let Some(result) = self.rearrange(node).or_else(|| self.layer(node)) {
            return result;
        }
        let x = &self.array(node, 0)?;
        match &*node.op_type {
            "Add" | "Sum" => self.fold(node, Binary::Add),
            "Sub" => self.fold(node, Binary::Subtract),
            "Mul" | "And" => self.fold(node, Binary::Multiply),
            "Max" | "Or" => self.fold(node, Binary::Greater),
            "Div" | "Pow" => {
                let op = if node.op_type == "Div" { Binary::Divide } else { Binary::Power };
                let y = self.fold(node, op)?;
                if y.element == Element::Real { Ok(y) } else { self.each(Unary::Trunc, &y) }
            }
            "Neg" => self.each(Unary::Negate, x),
            "Abs" => self.each(Unary::Abs, x),
            "Sqrt" => self.each(Unary::Sqrt, x),
            "Log" => self.each(Unary::Ln, x),
            "Tanh" => self.each(Unary::Tanh, x),
            "Softplus" => self.each(Unary::Softplus, x),
            "Reciprocal" => {
                let one = self.graph.constant(x.tensor.real, vec![1.0])?;
                Ok(x.with(self.graph.binary(Binary::Divide, one, x.tensor)?))
            }
            "Exp" => self.link(Unary::Exp, x),
            "Sigmoid" => self.link(Unary::Logistic, x),
            "Softmax" => {
                x.whole_axis(node.int("axis", -1))?;
                self.link(Unary::Softmax, x)
            }
            "Relu" => Ok(x.with(self.graph.rectify(x.tensor)?)),
            "LeakyRelu" => self.by(x, Binary::Leak, &[node.float("alpha", 0.01)]),
            "Clip" => self.clip(node, x.clone()),
            "Cast" => self.cast(x, node.int("to", 0)),
            "Not" => self.not(x),
            "IsNaN" => self.is_nan(x),
            "Equal" | "Greater" | "Less" | "GreaterOrEqual" | "LessOrEqual" => {
                let y = self.array(node, 1)?;
                self.compare(&node.op_type, x, &y)
            }
            "Where" => {
                let (yes, no) = (self.array(node, 1)?, self.array(node, 2)?);
                self.choose(x, &yes, &no)
            }
            other => Err(unknown("operator", other)),
        }
    }

    pub(super) fn each(&mut self, op: Unary, x: &Array) -> Result<Array> {
        Ok(x.with(self.graph.unary(op, x.tensor)?))
    }

    /// Applies a link function, and notes what it was applied to.
    pub(super) fn link(&mut self, op: Unary, x: &Array) -> Result<Array> {
        Ok(Array { margin: Some(x.tensor), ..self.each(op, x)? })
    }

    /// With one constant, or one for each element.
    pub(super) fn by(&mut self, x: &Array, op: Binary, values: &[f64]) -> Result<Array> {
        x.with(self.graph.by(op, x.tensor, values)?).shaped(x.dims.clone())
    }

    pub(super) fn combine(&mut self, op: Binary, a: &Array, b: &Array) -> Result<Array> {
        let dims = common(&a.dims, &b.dims)?;
        let margin = match [a, b].map(|x| self.graph.known(x.tensor).is_some()) {
            [true, _] => b.margin,
            // A division turns scores into shares.
            [_, is_known] => a.margin.filter(|_| is_known || op == Binary::Divide),
        };
        let [x, y] = [a, b].map(|x| self.graph.gather(x.tensor, x.broadcast(&dims)));
        Ok(Array { tensor: self.graph.binary(op, x?, y?)?, dims, element: a.element, margin })
    }

    fn fold(&mut self, node: &Node, op: Binary) -> Result<Array> {
        let first = self.array(node, 0)?;
        self.arrays(node)?[1..].iter().try_fold(first, |all, next| self.combine(op, &all, next))
    }

    fn clip(&mut self, node: &Node, mut x: Array) -> Result<Array> {
        for (at, name, op) in [(1, "min", Binary::AtLeast), (2, "max", Binary::AtMost)] {
            if has_input(node, at) {
                let bound = self.array(node, at)?;
                x = self.combine(op, &x, &bound)?;
            } else if node.attribute(name).is_some() {
                x = self.by(&x, op, &[node.float(name, 0.0)])?;
            }
        }
        Ok(x)
    }

    pub(super) fn cast(&mut self, x: &Array, to: i64) -> Result<Array> {
        let (element, real) = Element::of(to)?;
        let y = Array { element, ..x.with(self.graph.convert(x.tensor, real)?) };
        match (x.element, element) {
            (Element::Text, Element::Text) => Ok(y),
            (Element::Text, _) | (_, Element::Text) => {
                Err(Error::refused("it converts between text and numbers"))
            }
            _ if to == i64::from(BOOL) => self.not(&y).and_then(|is_zero| self.not(&is_zero)),
            (Element::Real, Element::Integer) => self.each(Unary::Trunc, &y),
            _ => Ok(y),
        }
    }

    fn not(&mut self, x: &Array) -> Result<Array> {
        self.by(x, Binary::Equals, &[0.0])
    }

    fn is_nan(&mut self, x: &Array) -> Result<Array> {
        self.compare("Equal", x, x).and_then(|is_number| self.not(&is_number))
    }

    pub(super) fn compare(&mut self, how: &str, a: &Array, b: &Array) -> Result<Array> {
        // Words that the graph does not hold cannot be told apart.
        if a.element == Element::Text && [a, b].iter().all(|x| self.graph.known(x.tensor).is_none())
        {
            return Err(Error::refused("it compares the text of two inputs"));
        }
        let (a, b) = if how.starts_with("Less") { (b, a) } else { (a, b) };
        let mut holds =
            self.combine(if how == "Equal" { Binary::Equals } else { Binary::Exceeds }, a, b)?;
        if how.ends_with("OrEqual") {
            let equals = self.combine(Binary::Equals, a, b)?;
            holds = self.combine(Binary::Add, &holds, &equals)?;
        }
        Ok(Array::new(self.graph.convert(holds.tensor, Real::F64)?, holds.dims, Element::Integer))
    }

    pub(super) fn choose(&mut self, holds: &Array, yes: &Array, no: &Array) -> Result<Array> {
        let fails = self.not(holds)?;
        let yes = self.combine(Binary::Keep, yes, holds)?;
        let no = self.combine(Binary::Keep, no, &fails)?;
        self.combine(Binary::Add, &yes, &no)
    }
}
