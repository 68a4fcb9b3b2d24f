//! ONNX graphs in which every value is one vector for each row.
//!
//! The result is the graph's output of probabilities, or its one other numeric output. Only the
//! nodes that it needs are read, so those that compute a label may be anything.

mod classic;
mod operators;
mod proto;
mod trees;

use std::collections::{HashMap, HashSet};

use prost::Message;

use self::proto::{Constant, DOUBLE, FLOAT, INT32, INT64, Node, Port};
use super::{natural, unknown};
use crate::error::{Error, Result};
use crate::model::graph::{Graph, Tensor, check_width};
use crate::model::steps::Unary;
use crate::model::{Predictor, Real};

const ML: &str = "ai.onnx.ml";

/// The newest operator sets whose meaning for these operators was checked.
const NEWEST: i64 = 25;
const NEWEST_ML: i64 = 5;

/// A value with one vector for each row.
#[derive(Clone, Copy)]
struct Rows {
    tensor: Tensor,
    /// 2 for `[rows, width]`, and 1 for `[rows]`.
    rank: usize,
    /// What the last link function was applied to, if no layer came after it.
    margin: Option<Tensor>,
}

impl Rows {
    fn new(tensor: Tensor) -> Self {
        Self { tensor, rank: 2, margin: None }
    }

    fn with(self, tensor: Tensor) -> Self {
        Self { tensor, ..self }
    }
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Rows(Rows),
    Constant(&'a Constant),
}

struct Reader<'a> {
    graph: Graph,
    values: HashMap<&'a str, Operand<'a>>,
}

pub fn read(name: &str, bytes: &[u8]) -> Result<Predictor> {
    let model = proto::Model::decode(bytes).map_err(Error::refused)?;
    for set in &model.opset_import {
        let versions = match &*set.domain {
            "" | "ai.onnx" => 1..=NEWEST,
            ML => 1..=NEWEST_ML,
            _ => continue,
        };
        if !versions.contains(&set.version) {
            return Err(unknown("operator set", format!("{} {}", set.domain, set.version).trim()));
        }
    }
    let file = model.graph.filter(|_| !model.opset_import.is_empty());
    let file = file.ok_or_else(|| Error::refused("it has no graph, or no operator set"))?;
    let constants =
        file.initializer.iter().map(|tensor| (&*tensor.name, Operand::Constant(tensor)));
    let mut reader = Reader::new(name, &file.input, constants.collect())?;
    let output = result(&file.output)?;
    let mut needed = HashSet::from([output]);
    for node in file.node.iter().rev() {
        if node.output.iter().any(|name| needed.contains(&**name)) {
            needed.extend(node.input.iter().map(String::as_str).filter(|name| !name.is_empty()));
        }
    }
    for node in &file.node {
        if node.output.iter().any(|name| needed.contains(&**name)) {
            reader.add(node)?;
        }
    }
    let Operand::Rows(Rows { tensor, margin, .. }) = reader.get(output)? else {
        return Err(Error::refused("its output is a constant"));
    };
    Ok(reader.graph.finish(tensor, margin.unwrap_or(tensor)))
}

/// The one output that is not a label. A ZipMap's is no tensor.
fn result(outputs: &[Port]) -> Result<&str> {
    let is_score =
        |port: &&Port| port.tensor().is_none_or(|ty| [FLOAT, DOUBLE].contains(&ty.element));
    match outputs.iter().filter(is_score).collect::<Vec<_>>()[..] {
        [only] => Ok(&only.name),
        ref all => Err(Error::refused(format!("it has {} outputs of scores, not one", all.len()))),
    }
}

impl<'a> Reader<'a> {
    /// The features are the columns of the inputs, one input after another.
    fn new(
        name: &str,
        inputs: &'a [Port],
        mut values: HashMap<&'a str, Operand<'a>>,
    ) -> Result<Self> {
        let mut ports = Vec::new();
        for port in inputs.iter().filter(|port| !values.contains_key(&*port.name)) {
            let shape =
                port.tensor().and_then(|ty| Some((ty.element, &ty.shape.as_ref()?.dim[..])));
            let (element, rank, width) = match shape {
                Some((element @ (FLOAT | DOUBLE | INT32 | INT64), [_])) => (element, 1, 1),
                Some((element @ (FLOAT | DOUBLE | INT32 | INT64), [_, width])) => {
                    (element, 2, check_width(natural(width.value, "dim")?, "features")?)
                }
                _ => {
                    let message = format!("its input {:?} is not rows of numbers", port.name);
                    return Err(Error::refused(message).help("encode strings in the query"));
                }
            };
            ports.push((&*port.name, element, rank, width));
        }
        let mut graph = Graph::new(name, ports.iter().map(|port| port.3).sum())?;
        let (singles, doubles) = (graph.features(Real::F32)?, graph.features(Real::F64)?);
        let mut first = 0;
        for (name, element, rank, width) in ports {
            let all = if element == FLOAT { singles } else { doubles };
            let mut tensor = graph.gather(all, (first..first + width).collect())?;
            if [INT32, INT64].contains(&element) {
                tensor = graph.unary(Unary::Trunc, tensor)?;
            }
            values.insert(name, Operand::Rows(Rows { tensor, rank, margin: None }));
            first += width;
        }
        Ok(Self { graph, values })
    }

    fn add(&mut self, node: &'a Node) -> Result<()> {
        let value = match (&*node.domain, &*node.op_type) {
            ("" | "ai.onnx", "Constant") => {
                let tensor = node.attribute("value").and_then(|value| value.t.as_ref());
                tensor.map(Operand::Constant).ok_or_else(|| Error::refused("it holds no tensor"))
            }
            ("" | "ai.onnx", "Identity" | "Dropout") | (ML, "ZipMap") => self.operand(node, 0),
            ("" | "ai.onnx", _) => self.operator(node).map(Operand::Rows),
            (ML, _) => self.classic(node).map(Operand::Rows),
            (domain, _) => Err(unknown("domain", domain)),
        };
        let within = |error| Error::refused(format!("in a {:?} node, {error}", node.op_type));
        // A classifier gives its label first.
        let at = usize::from(node.op_type.ends_with("Classifier"));
        let value = value.map_err(within)?;
        self.values.extend(node.output.get(at).map(|name| (&**name, value)));
        Ok(())
    }

    fn get(&self, name: &str) -> Result<Operand<'a>> {
        let missing = || Error::refused(format!("{name:?} is a label, or is not defined"));
        self.values.get(name).copied().ok_or_else(missing)
    }

    fn operand(&self, node: &Node, at: usize) -> Result<Operand<'a>> {
        self.get(node.input.get(at).ok_or_else(|| Error::refused("an input is missing"))?)
    }

    fn rows(&self, node: &Node, at: usize) -> Result<Rows> {
        match self.operand(node, at)? {
            Operand::Rows(rows) => Ok(rows),
            Operand::Constant(_) => Err(Error::refused(format!("input {at} is a constant"))),
        }
    }

    /// The first input, which must have two dimensions.
    fn matrix(&self, node: &Node) -> Result<Rows> {
        let rows = Some(self.rows(node, 0)?).filter(|rows| rows.rank == 2);
        rows.ok_or_else(|| Error::refused("the input is not a matrix"))
    }

    fn constant(&self, node: &Node, at: usize) -> Result<&'a Constant> {
        match self.operand(node, at)? {
            Operand::Constant(constant) => Ok(constant),
            Operand::Rows(_) => Err(Error::refused(format!("input {at} is not a constant"))),
        }
    }

    /// An input's integers, or else those of the attribute that it replaced in later versions.
    fn integers(&self, node: &Node, at: usize, attribute: &str) -> Result<Vec<i64>> {
        if !has_input(node, at) {
            return Ok(node.ints(attribute).to_vec());
        }
        Ok(self.constant(node, at)?.numbers()?.into_iter().map(|number| number as i64).collect())
    }

    /// `x` times a matrix that has a row for each input, or with `is_transposed`, for each output.
    fn multiply(&mut self, x: Tensor, weights: &[f64], is_transposed: bool) -> Result<Tensor> {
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
        self.graph.dense(x, vec![0.0; outputs], weights.collect())
    }

    /// Applies a link function, and notes what it was applied to.
    fn link(&mut self, op: Unary, x: Rows) -> Result<Rows> {
        Ok(Rows { margin: Some(x.tensor), ..x.with(self.graph.unary(op, x.tensor)?) })
    }
}

fn has_input(node: &Node, at: usize) -> bool {
    node.input.get(at).is_some_and(|name| !name.is_empty())
}
