//! A model file's computation, as steps on vectors of known widths.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use specgen_ir::error::{Error, Result};
use specgen_ir::value::Value;
use specgen_ir::weights::forest::Forest;
use specgen_ir::weights::{Dense, Kind, Layer, Network, Real, Symmetric, number};
use specgen_ir::{Kernel, Model};
use specgen_runtime::Arena;

use super::fuse::{then_binary, then_unary};
use super::steps::{Binary, Tabled, Unary};

/// The most features, outputs or units.
pub const MOST_WIDTH: usize = 1 << 20;
/// The most that the widths of all steps add up to.
const MOST_CELLS: usize = 1 << 24;
/// A network is copied as it grows, so a deeper one is cut into parts.
const MOST_LAYERS: usize = 16;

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
    /// The call's `base_margin`.
    BaseMargin,
    Constant(Vec<f64>),
    Convert(Tensor),
    /// The same `f64`s, or a trap if one is NaN.
    Known(Tensor),
    Gather(Tensor, Vec<usize>),
    /// The same at positions that training may have chosen.
    Select(Tensor, Vec<usize>),
    Concat(Tensor, Tensor),
    Unary(Unary, Tensor),
    Binary(Binary, Tensor, Tensor),
    Model(Arc<Model>, Tensor),
    /// A kernel with its bytes. What [`Tabled::Counters`] gives is longer than its tensor says, so
    /// only another such kernel, or symmetric trees, may read it.
    Tabled(Tabled, Arc<[u8]>, Tensor),
    /// The counts of a vocabulary's terms in the text of a feature.
    Grams(usize, Arc<[u8]>),
}

/// What a step sees of text that is NULL. No category is this number.
pub const NULL_TEXT: f64 = f64::MIN;

/// The features that are text. A step sees each as its position among the words, or else NaN.
#[derive(Default)]
pub struct Text {
    pub features: BTreeSet<usize>,
    /// Those for which an encoder has two categories that NULL could be.
    pub never_null: BTreeSet<usize>,
    /// Those whose words are counted.
    pub documents: BTreeSet<usize>,
    /// Sorted by length, and then by bytes.
    pub words: Vec<String>,
}

/// The steps from a model's features to its scores.
pub struct Scorer {
    pub(super) name: String,
    pub features: usize,
    pub(super) text: Text,
    pub(super) steps: Vec<Step>,
    pub(super) prediction: Tensor,
    /// What the link function is applied to.
    pub(super) margin: Tensor,
}

pub struct Graph {
    name: String,
    features: usize,
    pub text: Text,
    steps: Vec<Step>,
    cells: usize,
    /// If so, no learnt number may decide which steps there are.
    pub is_for_pack: bool,
    /// The steps of networks whose last layer has taken its bias.
    biased: BTreeSet<usize>,
}

impl Graph {
    pub fn new(name: &str, features: usize, is_for_pack: bool) -> Result<Self> {
        let features = check_width(features, "features")?;
        let (text, steps, biased) = Default::default();
        Ok(Self { name: name.to_owned(), features, text, steps, cells: 0, is_for_pack, biased })
    }

    fn push(&mut self, step: Step, real: Real, width: usize) -> Result<Tensor> {
        self.cells = self.cells.saturating_add(width + 16);
        if self.cells > MOST_CELLS {
            let message = format!("its steps work on more than the limit of {MOST_CELLS} numbers");
            return Err(Error::refused(message));
        }
        self.steps.push(self.folded(&step, real).map_or(step, Step::Constant));
        Ok(Tensor { step: self.steps.len() - 1, real, width })
    }

    /// Its numbers, if they are the same for every request.
    pub fn known(&self, x: Tensor) -> Option<&[f64]> {
        if let Step::Constant(numbers) = &self.steps[x.step] { Some(numbers) } else { None }
    }

    fn folded(&self, step: &Step, real: Real) -> Option<Vec<f64>> {
        let args =
            step.operands().into_iter().map(|x| self.known(x)).collect::<Option<Vec<_>>>()?;
        let run = |kernel: &Kernel| {
            let lists: Vec<Value> = args.iter().map(|numbers| real.values(numbers)).collect();
            let result = kernel.eval(&Vec::from_iter(&lists), &Arena::new()).ok()?;
            result.items()?.iter().map(number).collect()
        };
        match step {
            Step::Convert(_) => Some(args[0].iter().map(|&number| real.round(number)).collect()),
            Step::Gather(_, at) | Step::Select(_, at) => {
                Some(at.iter().map(|&at| args[0][at]).collect())
            }
            Step::Concat(..) => Some(args.concat()),
            Step::Unary(op, _) => run(op.kernel(real)),
            Step::Binary(op, ..) => run(op.kernel(real)),
            Step::Features
            | Step::BaseMargin
            | Step::Constant(_)
            | Step::Known(_)
            | Step::Tabled(..)
            | Step::Grams(..)
            | Step::Model(..) => None,
        }
    }

    pub fn features(&mut self, real: Real) -> Result<Tensor> {
        self.push(Step::Features, real, self.features)
    }

    pub fn base_margin(&mut self, real: Real, outputs: usize) -> Result<Tensor> {
        self.push(Step::BaseMargin, real, outputs)
    }

    /// The feature that an element of `x` is a copy of.
    pub fn origin(&self, mut x: Tensor, mut at: usize) -> Option<usize> {
        loop {
            (x, at) = match self.steps[x.step] {
                Step::Features => return Some(at),
                Step::Gather(inner, ref places) | Step::Select(inner, ref places) => {
                    (inner, places[at])
                }
                Step::Concat(front, _) if at < front.width => (front, at),
                Step::Concat(front, back) => (back, at - front.width),
                _ => return None,
            };
        }
    }

    pub fn constant(&mut self, real: Real, values: Vec<f64>) -> Result<Tensor> {
        let width = check_width(values.len(), "numbers in a constant")?;
        self.push(
            Step::Constant(values.into_iter().map(|it| real.round(it)).collect()),
            real,
            width,
        )
    }

    pub fn convert(&mut self, x: Tensor, real: Real) -> Result<Tensor> {
        if x.real == real { Ok(x) } else { self.push(Step::Convert(x), real, x.width) }
    }

    /// `x`, which is in `f64`, and is NaN for a category that the model must not be given.
    pub fn known_categories(&mut self, x: Tensor) -> Result<Tensor> {
        self.push(Step::Known(x), x.real, x.width)
    }

    pub fn gather(&mut self, x: Tensor, at: Vec<usize>) -> Result<Tensor> {
        check_positions(x, &at)?;
        let (x, at) = match &self.steps[x.step] {
            Step::Gather(inner, first) => (*inner, at.into_iter().map(|at| first[at]).collect()),
            _ => (x, at),
        };
        let (width, is_all) = (at.len(), at.iter().copied().eq(0..x.width));
        if is_all { Ok(x) } else { self.push(Step::Gather(x, at), x.real, width) }
    }

    /// [`Graph::gather`] at positions that another training may change.
    pub fn select(&mut self, x: Tensor, at: Vec<usize>) -> Result<Tensor> {
        if !self.is_for_pack || x.width == 1 {
            return self.gather(x, at);
        }
        check_positions(x, &at)?;
        let width = at.len();
        self.push(Step::Select(x, at), x.real, width)
    }

    /// There must be a part. They are joined by halves, so that no number is copied often.
    pub fn concat(&mut self, parts: &[Tensor]) -> Result<Tensor> {
        let (front @ [_, ..], back) = parts.split_at(parts.len() / 2) else { return Ok(parts[0]) };
        let (a, b) = (self.concat(front)?, self.concat(back)?);
        let b = self.convert(b, a.real)?;
        self.push(Step::Concat(a, b), a.real, a.width + b.width)
    }

    /// [`Binary::Position`] or [`Binary::Pick`], in the table's precision.
    pub fn look_up(&mut self, op: Binary, x: Tensor, table: Tensor) -> Result<Tensor> {
        let x = self.convert(x, table.real)?;
        self.push(Step::Binary(op, x, table), table.real, x.width)
    }

    pub fn unary(&mut self, op: Unary, x: Tensor) -> Result<Tensor> {
        if let Some(network) = self.extended(x, |layer| then_unary(layer, op)) {
            return self.push(network, x.real, x.width);
        }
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
        let (a, b) = (widened(a)?, widened(b)?);
        let may_fuse = !self.is_for_pack || op == Binary::Add && !self.biased.contains(&a.step);
        let fused = |layer: &Layer| then_binary(layer, op, self.known(b).filter(|_| may_fuse)?);
        let Some(network) = self.extended(a, fused) else {
            return self.push(Step::Binary(op, a, b), a.real, width);
        };
        self.biased.insert(self.steps.len());
        self.push(network, a.real, width)
    }

    /// `x`, but no less than zero.
    pub fn rectify(&mut self, x: Tensor) -> Result<Tensor> {
        match self.extended(x, |layer| then_binary(layer, Binary::AtLeast, &[0.0])) {
            Some(network) => self.push(network, x.real, x.width),
            None => self.by(Binary::AtLeast, x, &[0.0]),
        }
    }

    /// [`Graph::binary`] with a constant on the right.
    pub fn by(&mut self, op: Binary, x: Tensor, values: &[f64]) -> Result<Tensor> {
        let constant = self.constant(x.real, values.to_vec())?;
        self.binary(op, x, constant)
    }

    /// [`Graph::by`], for numbers that a file may lack. A pack then holds those that change nothing.
    pub fn by_any(&mut self, op: Binary, x: Tensor, values: Option<&[f64]>) -> Result<Tensor> {
        let neutral = match op {
            Binary::Add => -0.0,
            Binary::Multiply | Binary::Divide => 1.0,
            _ => return Err(Error::internal("a step has no neutral number")),
        };
        match values {
            Some(values) => self.by(op, x, values),
            None if self.is_for_pack => self.by(op, x, &[neutral]),
            None => Ok(x),
        }
    }

    /// The layers and the input of the network that gives `x`.
    fn layers(&self, x: Tensor) -> Option<(&[Layer], Tensor)> {
        let Step::Model(model, input) = &self.steps[x.step] else { return None };
        let Kind::Network(Network(layers)) = &model.kind else { return None };
        Some((layers, *input))
    }

    /// A copy of the network that gives `x`, with another last layer.
    fn extended(&self, x: Tensor, change: impl Fn(&Layer) -> Option<Layer>) -> Option<Step> {
        let (layers, input) = self.layers(x)?;
        let (last, before) = layers.split_last()?;
        let last = change(last)?;
        Some(model(Kind::Network(Network([before, &[last]].concat())), input))
    }

    pub fn forest(&mut self, mut forest: Forest, x: Tensor) -> Result<Tensor> {
        let used = if self.is_for_pack { x } else { self.gather(x, forest.compact())? };
        let mut x = self.convert(used, Real::F64)?;
        let (real, width) = (forest.real, forest.start.len());
        if forest.takes_start {
            let start = self.base_margin(real, width)?;
            x = self.concat(&[x, start])?;
            forest.features += width;
        }
        self.push(model(Kind::Forest(forest), x), real, width)
    }

    pub fn symmetric(
        &mut self,
        bytes: Vec<u8>,
        trees: usize,
        x: Tensor,
        outputs: usize,
    ) -> Result<Tensor> {
        let (x, outputs) = (self.convert(x, Real::F64)?, check_width(outputs, "outputs")?);
        self.push(
            model(Kind::Symmetric(Symmetric { trees, outputs, bytes: checked(bytes)? }), x),
            Real::F64,
            outputs,
        )
    }

    /// One of the kernels that take `f64`s, and give `width` of them.
    pub fn tabled(
        &mut self,
        kernel: Tabled,
        bytes: Vec<u8>,
        x: Tensor,
        width: usize,
    ) -> Result<Tensor> {
        let x = self.convert(x, Real::F64)?;
        self.push(
            Step::Tabled(kernel, checked(bytes)?, x),
            Real::F64,
            check_width(width, "outputs")?,
        )
    }

    pub fn grams(&mut self, feature: usize, bytes: Vec<u8>, terms: usize) -> Result<Tensor> {
        self.text.documents.insert(feature);
        self.push(Step::Grams(feature, checked(bytes)?), Real::F32, check_width(terms, "terms")?)
    }

    /// `weights` has a row for each of `x`.
    pub fn dense(&mut self, x: Tensor, start: Vec<f64>, weights: Vec<f64>) -> Result<Tensor> {
        let width = check_layer(x, start.len(), &weights)?;
        let dense = Dense { real: x.real, sums: x.real, start, weights };
        self.push(model(Kind::Dense(dense), x), x.real, width)
    }

    /// The same from zero, as part of a network.
    pub fn layer(&mut self, x: Tensor, width: usize, weights: Vec<f64>) -> Result<Tensor> {
        let layer = Layer::new(x.real, check_layer(x, width, &weights)?, weights);
        let before = self.layers(x).filter(|(layers, _)| layers.len() < MOST_LAYERS);
        let (before, input) = before.unwrap_or((&[], x));
        self.push(model(Kind::Network(Network([before, &[layer]].concat())), input), x.real, width)
    }

    /// Drops the steps that neither result needs, and names the models that are left.
    pub fn finish(self, prediction: Tensor, margin: Tensor) -> Scorer {
        let Self { name, features, text, mut steps, .. } = self;
        let order = [prediction, margin].into_iter().flat_map(|result| needed(&steps, result));
        let order: IndexSet<usize> = order.map(|x| x.step).collect();
        let mut count = 0;
        for &at in &order {
            if let Step::Model(model, _) = &mut steps[at]
                && let Some(model) = Arc::get_mut(model)
            {
                count += 1;
                model.name = if count == 1 { name.clone() } else { format!("{name}/{count}") };
            }
        }
        (0..steps.len()).filter(|at| !order.contains(at)).for_each(|at| steps[at] = Step::Features);
        Scorer { name, features, text, steps, prediction, margin }
    }
}

fn model(kind: Kind, x: Tensor) -> Step {
    Step::Model(Model::new(String::new(), kind), x)
}

fn checked(bytes: Vec<u8>) -> Result<Arc<[u8]>> {
    let large = || Error::refused("its tables take more than the limit of 1 GiB");
    (bytes.len() <= 1 << 30).then(|| bytes.into()).ok_or_else(large)
}

fn check_positions(x: Tensor, at: &[usize]) -> Result<()> {
    let beyond = at.iter().find(|&&at| at >= x.width);
    beyond.map_or(Ok(()), |at| Err(Error::refused(format!("it reads column {at} of {}", x.width))))
}

fn check_layer(x: Tensor, width: usize, weights: &[f64]) -> Result<usize> {
    let (inputs, count) = (x.width, weights.len());
    if Some(count) != inputs.checked_mul(check_width(width, "outputs in a layer")?) {
        return Err(Error::refused(format!("a layer of {inputs} by {width} has {count} weights")));
    }
    Ok(width)
}

/// The results of the steps that `output` needs, in order.
pub(super) fn needed(steps: &[Step], output: Tensor) -> Vec<Tensor> {
    let mut needed = vec![None; output.step + 1];
    needed[output.step] = Some(output);
    for step in (0..=output.step).rev() {
        if needed[step].is_some() {
            steps[step].operands().into_iter().for_each(|x| needed[x.step] = Some(x));
        }
    }
    needed.into_iter().flatten().collect()
}

impl Scorer {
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
