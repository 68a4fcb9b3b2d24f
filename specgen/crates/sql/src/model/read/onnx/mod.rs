//! ONNX graphs, read as if given one row, so that every shape is known.
//!
//! The result is the graph's output of probabilities, or its one other numeric output. Only the
//! nodes that it needs are read, so those that compute a label may be anything.

mod array;
mod classic;
mod documents;
mod encoders;
mod ensemble;
mod layers;
mod operators;
mod proto;
mod shapes;
mod trees;
mod wire;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use self::array::{Array, Element, size};
use self::documents::Document;
use self::proto::{Constant, DOUBLE, FLOAT, INT64, Node, Port, exactly};
use self::wire::Message;
use super::{Beside, natural, text, unknown};
use crate::model::Predictor;
use crate::model::contributions::unexplained;
use crate::model::graph::{Graph, Scorer, check_width};
use crate::model::names::Names;
use crate::model::predictor::{Library, Variant};
use crate::model::steps::Unary;

const ML: &str = "ai.onnx.ml";

/// The newest operator sets whose meaning for these operators was checked.
const NEWEST: i64 = 29;
const NEWEST_ML: i64 = 5;

/// What a LabelEncoder gives by default.
const UNUSED: &str = "_Unused";

#[derive(Clone)]
enum Operand<'a> {
    Array(Array),
    /// It is decoded when it is used, since weights can be larger than a value may.
    Stored(&'a Constant),
    Document(Document),
}

struct Reader<'a> {
    graph: Graph,
    values: HashMap<&'a str, Operand<'a>>,
}

pub fn read(name: &str, bytes: &[u8], beside: Beside<'_>) -> Result<Predictor> {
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
    let mut file = file.ok_or_else(|| Error::refused("it has no graph, or no operator set"))?;
    file.take_in(beside)?;
    let names = feature_names(&file)?;
    let build = move |name: &str, variant: Variant| match variant.explains {
        true => Err(unexplained("it is an ONNX graph")
            .help("give the file that LightGBM, XGBoost or CatBoost saves")),
        false => scorer(name, &file, variant.is_for_pack),
    };
    let mut predictor = Predictor::new(name, Library::Onnx, build)?;
    predictor.names = Names::Given(names);
    Ok(predictor)
}

fn scorer(name: &str, file: &proto::Graph, is_for_pack: bool) -> Result<Scorer> {
    let mut reader = Reader::new(name, file, is_for_pack)?;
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
    let Array { tensor, margin, .. } = reader.named(output)?;
    Ok(reader.graph.finish(tensor, margin.unwrap_or(tensor)))
}

/// An input of a graph.
struct Input<'a> {
    name: &'a str,
    features: Range<usize>,
    shape: (Vec<usize>, Element, Real),
}

/// The features are the elements of the inputs, one input after another. It also gives their number.
fn inputs(file: &proto::Graph) -> Result<(Vec<Input<'_>>, usize)> {
    let stored: HashSet<&str> = file.initializer.iter().map(|tensor| &*tensor.name).collect();
    let (mut inputs, mut count) = (Vec::new(), 0);
    for port in file.input.iter().filter(|port| !stored.contains(&*port.name)) {
        let (shape, first) = (row_shape(port)?, count);
        count += size(&shape.0)?;
        inputs.push(Input { name: &port.name, features: first..count, shape });
    }
    Ok((inputs, check_width(count, "features")?))
}

/// For each feature, its input's name if it is all of that input.
fn feature_names(file: &proto::Graph) -> Result<Vec<String>> {
    let (inputs, count) = inputs(file)?;
    let mut names = vec![String::new(); count];
    for Input { name, features, .. } in inputs {
        if let [only] = &mut names[features] {
            *only = name.to_owned();
        }
    }
    Ok(names)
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

/// All the text that an input can be compared with or turned into, in the order of its codes.
fn words(file: &proto::Graph) -> Result<Vec<String>> {
    let mut words: Vec<&[u8]> = vec![UNUSED.as_bytes()];
    let mut tensors: Vec<&Constant> = file.initializer.iter().collect();
    for node in &file.node {
        for attribute in &node.attribute {
            tensors.extend(&attribute.t);
            if node.op_type.ends_with("Encoder") {
                words.extend(attribute.strings.iter().chain([&attribute.s]).map(Vec::as_slice));
            }
        }
    }
    words.extend(tensors.iter().flat_map(|tensor| &tensor.string_data).map(Vec::as_slice));
    words.sort_unstable_by_key(|&word| (word.len(), word));
    words.dedup();
    words.into_iter().map(|word| text(word).map(str::to_owned)).collect()
}

/// An input's shape for one row. Its first dimension counts rows, unless it is a vector of fixed
/// length.
fn row_shape(port: &Port) -> Result<(Vec<usize>, Element, Real)> {
    let ty = port.tensor().and_then(|ty| Some((ty.element, &ty.shape.as_ref()?.dim[..])));
    let unshaped = || Error::refused(format!("its input {:?} has no fixed shape", port.name));
    let (code, dims) = ty.ok_or_else(unshaped)?;
    let dim = |(at, dim): (usize, &proto::Dimension)| match (at, dim.value) {
        (0, value) if value < 1 || dims.len() > 1 => Ok(1),
        (_, value) => natural(value, "dim").ok().filter(|&dim| dim > 0).ok_or_else(unshaped),
    };
    let (element, real) = Element::of(code.into())?;
    Ok((dims.iter().enumerate().map(dim).collect::<Result<_>>()?, element, real))
}

impl<'a> Reader<'a> {
    fn new(name: &str, file: &'a proto::Graph, is_for_pack: bool) -> Result<Self> {
        let stored = file.initializer.iter().map(|tensor| (&*tensor.name, Operand::Stored(tensor)));
        let (mut values, (inputs, count)) = (stored.collect::<HashMap<_, _>>(), inputs(file)?);
        let mut graph = Graph::new(name, count, is_for_pack)?;
        graph.text.words = words(file)?;
        let (singles, doubles) = (graph.features(Real::F32)?, graph.features(Real::F64)?);
        for Input { name, features, shape: (dims, element, real) } in inputs {
            let all = if real == Real::F32 { singles } else { doubles };
            let mut tensor = graph.gather(all, features.clone().collect())?;
            match element {
                Element::Real => {}
                Element::Integer => tensor = graph.unary(Unary::Trunc, tensor)?,
                Element::Text => graph.text.features.extend(features),
            }
            values.insert(name, Operand::Array(Array::new(tensor, dims, element)));
        }
        Ok(Self { graph, values })
    }

    fn add(&mut self, node: &'a Node) -> Result<()> {
        let value = match (&*node.domain, &*node.op_type) {
            ("" | "ai.onnx", "Constant") => {
                let tensor = node.tensor("value").map(Operand::Stored);
                tensor.ok_or_else(|| Error::refused("it holds no tensor"))
            }
            ("" | "ai.onnx", "Identity" | "Dropout") | (ML, "ZipMap") => {
                input(node, 0).and_then(|name| self.get(name))
            }
            ("" | "ai.onnx", "Split") => match self.split(node) {
                Ok(parts) => {
                    let names = node.output.iter().map(String::as_str);
                    self.values.extend(names.zip(parts.into_iter().map(Operand::Array)));
                    return Ok(());
                }
                Err(error) => Err(error),
            },
            ("" | "ai.onnx", "StringNormalizer" | "TfIdfVectorizer")
            | ("com.microsoft", "Tokenizer") => self.text_step(node),
            ("" | "ai.onnx", "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze")
                if let Ok(document @ Operand::Document(_)) =
                    input(node, 0).and_then(|name| self.get(name)) =>
            {
                Ok(document)
            }
            ("" | "ai.onnx", _) => self.operator(node).map(Operand::Array),
            (ML, _) => self.classic(node).map(Operand::Array),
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
        self.values.get(name).cloned().ok_or_else(missing)
    }

    fn named(&mut self, name: &str) -> Result<Array> {
        match self.get(name)? {
            Operand::Array(array) => Ok(array),
            Operand::Stored(constant) => self.stored(constant),
            Operand::Document(_) => {
                Err(Error::refused("it takes words that no TfIdfVectorizer has counted"))
            }
        }
    }

    fn stored(&mut self, constant: &Constant) -> Result<Array> {
        let (element, real) = Element::of(constant.data_type.into())?;
        let numbers: Result<_> = match element {
            Element::Real => constant.numbers(),
            Element::Integer => constant.numbers()?.iter().map(|&it| exactly(it as i64)).collect(),
            Element::Text => constant.string_data.iter().map(|word| self.code(word)).collect(),
        };
        let tensor = self.graph.constant(real, numbers?)?;
        Array::new(tensor, Vec::new(), element).shaped(constant.shape()?)
    }

    /// The number that stands for one of the graph's words.
    fn code(&self, word: &[u8]) -> Result<f64> {
        let words = &self.graph.text.words;
        let found = words.binary_search_by_key(&(word.len(), word), |it| (it.len(), it.as_bytes()));
        found.map(|at| at as f64).map_err(|_| Error::refused("a string is malformed"))
    }

    fn array(&mut self, node: &Node, at: usize) -> Result<Array> {
        self.named(input(node, at)?)
    }

    fn arrays(&mut self, node: &Node) -> Result<Vec<Array>> {
        node.input.iter().map(|name| self.named(name)).collect()
    }

    /// The shape and the numbers of an input that is the same for every request.
    fn constant(&self, node: &Node, at: usize) -> Result<(Vec<usize>, Vec<f64>)> {
        match self.get(input(node, at)?)? {
            Operand::Stored(constant) => Ok((constant.shape()?, constant.numbers()?)),
            Operand::Document(_) => Err(Error::refused(format!("input {at} is text"))),
            Operand::Array(x) => (self.graph.known(x.tensor).map(|known| (x.dims, known.to_vec())))
                .ok_or_else(|| Error::refused(format!("input {at} is not a constant"))),
        }
    }

    /// An input's integers, or else those of the attribute that it replaced in later versions.
    fn integers(&self, node: &Node, at: usize, attribute: &str) -> Result<Vec<i64>> {
        if !has_input(node, at) {
            return Ok(node.ints(attribute).to_vec());
        }
        Ok(self.constant(node, at)?.1.into_iter().map(|number| number as i64).collect())
    }
}

fn input(node: &Node, at: usize) -> Result<&str> {
    node.input.get(at).map(String::as_str).ok_or_else(|| Error::refused("an input is missing"))
}

fn has_input(node: &Node, at: usize) -> bool {
    node.input.get(at).is_some_and(|name| !name.is_empty())
}
