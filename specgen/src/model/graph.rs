//! A model file's computation, as steps on vectors of known widths.

use std::sync::Arc;

use super::forest::Forest;
use super::steps::{Binary, Unary};
use super::{Dense, Kind, Model, Real};
use crate::error::{Error, Result};

/// The most features, outputs or units.
pub const MOST_WIDTH: usize = 1 << 20;
/// The most that the widths of all steps add up to.
const MOST_CELLS: usize = 1 << 24;

/// Refuses a width of nothing, or one beyond the limit.
pub fn check_width(width: usize, what: &str) -> Result<usize> {
    if (1..=MOST_WIDTH).contains(&width) {
        return Ok(width);
    }
    Err(Error::refused(format!("it has {width} {what}, and 1 to {MOST_WIDTH} are allowed")))
}

/// The result of a step.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub step: usize,
    pub real: Real,
    pub width: usize,
}

pub enum Step {
    /// The call's features, with NaN for NULL.
    Features,
    Constant(Vec<f64>),
    Convert(Tensor),
    Gather(Tensor, Vec<usize>),
    Concat(Tensor, Tensor),
    Unary(Unary, Tensor),
    Binary(Binary, Tensor, Tensor),
    Model(Arc<Model>, Tensor),
}

/// A model that `predict` can call.
pub struct Predictor {
    pub(super) name: String,
    pub(super) features: usize,
    pub(super) steps: Vec<Step>,
    pub(super) prediction: Tensor,
    /// What the link function is applied to.
    pub(super) margin: Tensor,
}

pub struct Graph {
    name: String,
    features: usize,
    steps: Vec<Step>,
    models: usize,
    cells: usize,
}

impl Graph {
    pub fn new(name: &str, features: usize) -> Result<Self> {
        let features = check_width(features, "features")?;
        Ok(Self { name: name.to_owned(), features, steps: Vec::new(), models: 0, cells: 0 })
    }

    fn push(&mut self, step: Step, real: Real, width: usize) -> Result<Tensor> {
        self.cells = self.cells.saturating_add(width + 16);
        if self.cells > MOST_CELLS {
            let message = format!("its steps work on more than the limit of {MOST_CELLS} numbers");
            return Err(Error::refused(message));
        }
        self.steps.push(step);
        Ok(Tensor { step: self.steps.len() - 1, real, width })
    }

    pub fn features(&mut self, real: Real) -> Result<Tensor> {
        self.push(Step::Features, real, self.features)
    }

    pub fn constant(&mut self, real: Real, values: Vec<f64>) -> Result<Tensor> {
        let width = check_width(values.len(), "numbers in a constant")?;
        self.push(Step::Constant(values), real, width)
    }

    pub fn convert(&mut self, x: Tensor, real: Real) -> Result<Tensor> {
        if x.real == real { Ok(x) } else { self.push(Step::Convert(x), real, x.width) }
    }

    pub fn gather(&mut self, x: Tensor, at: Vec<usize>) -> Result<Tensor> {
        if let Some(at) = at.iter().find(|&&at| at >= x.width) {
            return Err(Error::refused(format!("it reads column {at} of {}", x.width)));
        }
        let (width, is_all) = (at.len(), at.iter().copied().eq(0..x.width));
        if is_all { Ok(x) } else { self.push(Step::Gather(x, at), x.real, width) }
    }

    pub fn concat(&mut self, a: Tensor, b: Tensor) -> Result<Tensor> {
        let b = self.convert(b, a.real)?;
        self.push(Step::Concat(a, b), a.real, a.width + b.width)
    }

    pub fn unary(&mut self, op: Unary, x: Tensor) -> Result<Tensor> {
        self.push(Step::Unary(op, x), x.real, if op == Unary::Argmax { 1 } else { x.width })
    }

    /// An operand of width 1 is repeated to the other's width.
    pub fn binary(&mut self, op: Binary, a: Tensor, b: Tensor) -> Result<Tensor> {
        let (width, b) = (a.width.max(b.width), self.convert(b, a.real)?);
        let mut widened = |x: Tensor| match x.width {
            _ if x.width == width => Ok(x),
            1 => self.gather(x, vec![0; width]),
            other => Err(Error::refused(format!("it combines {other} numbers with {width}"))),
        };
        let step = Step::Binary(op, widened(a)?, widened(b)?);
        self.push(step, a.real, width)
    }

    /// [`Graph::binary`] with a constant on the right.
    pub fn by(&mut self, op: Binary, x: Tensor, values: &[f64]) -> Result<Tensor> {
        let constant = self.constant(x.real, values.to_vec())?;
        self.binary(op, x, constant)
    }

    fn model(&mut self, kind: Kind, x: Tensor, real: Real, width: usize) -> Result<Tensor> {
        self.models += 1;
        let name = match self.models {
            1 => self.name.clone(),
            count => format!("{}/{count}", self.name),
        };
        self.push(Step::Model(Model::new(name, kind), x), real, width)
    }

    pub fn forest(&mut self, mut forest: Forest, x: Tensor) -> Result<Tensor> {
        let used = self.gather(x, forest.compact())?;
        let x = self.convert(used, Real::F64)?;
        let (real, width) = (forest.real, forest.start.len());
        self.model(Kind::Forest(forest), x, real, width)
    }

    /// `weights` has a row for each of `x`.
    pub fn dense(&mut self, x: Tensor, start: Vec<f64>, weights: Vec<f64>) -> Result<Tensor> {
        let (inputs, width) = (x.width, check_width(start.len(), "outputs in a layer")?);
        if Some(weights.len()) != inputs.checked_mul(width) {
            let count = weights.len();
            return Err(Error::refused(format!(
                "a layer of {inputs} by {width} has {count} weights"
            )));
        }
        self.model(
            Kind::Dense(Dense { real: x.real, sums: x.real, start, weights }),
            x,
            x.real,
            width,
        )
    }

    pub fn finish(self, prediction: Tensor, margin: Tensor) -> Predictor {
        let Self { name, features, steps, .. } = self;
        Predictor { name, features, steps, prediction, margin }
    }
}

impl Predictor {
    /// The tensor that `predict` gives, or with `is_raw`, `predict_raw`.
    pub(super) fn output(&self, is_raw: bool) -> Tensor {
        if is_raw { self.margin } else { self.prediction }
    }

    /// Its forests and layers.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        self.steps.iter().filter_map(|step| match step {
            Step::Model(model, _) => Some(&**model),
            _ => None,
        })
    }
}
