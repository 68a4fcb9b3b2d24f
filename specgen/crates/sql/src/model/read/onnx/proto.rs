//! The parts of ONNX's messages that are read, under the numbers of its schema.

use std::collections::HashMap;

use specgen_ir::error::{Error, Result};

use super::super::{Beside, natural, unknown};
use super::wire::{self, messages};

/// The types of a tensor's elements.
pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const BOOL: i32 = 9;
pub const DOUBLE: i32 = 11;

messages! {
    Model {
        7 => graph: Option<Graph>,
        8 => opset_import: Vec<OperatorSet>,
    }

    OperatorSet {
        1 => domain: String,
        2 => version: i64,
    }

    Graph {
        1 => node: Vec<Node>,
        5 => initializer: Vec<Constant>,
        11 => input: Vec<Port>,
        12 => output: Vec<Port>,
    }

    Node {
        1 => input: Vec<String>,
        2 => output: Vec<String>,
        4 => op_type: String,
        5 => attribute: Vec<Attribute>,
        7 => domain: String,
    }

    Attribute {
        1 => name: String,
        2 => f: f32,
        3 => i: i64,
        4 => s: Vec<u8>,
        5 => t: Option<Constant>,
        7 => floats: Vec<f32>,
        8 => ints: Vec<i64>,
        9 => strings: Vec<Vec<u8>>,
    }

    Constant {
        1 => dims: Vec<i64>,
        2 => data_type: i32,
        4 => float_data: Vec<f32>,
        5 => int32_data: Vec<i32>,
        6 => string_data: Vec<Vec<u8>>,
        7 => int64_data: Vec<i64>,
        8 => name: String,
        9 => raw_data: Vec<u8>,
        10 => double_data: Vec<f64>,
        13 => external_data: Vec<Entry>,
        14 => data_location: i32,
    }

    Entry {
        1 => key: String,
        2 => value: String,
    }

    Port {
        1 => name: String,
        2 => ty: Option<Type>,
    }

    Type {
        1 => tensor: Option<TensorType>,
    }

    TensorType {
        1 => element: i32,
        2 => shape: Option<Shape>,
    }

    Shape {
        1 => dim: Vec<Dimension>,
    }

    Dimension {
        1 => value: i64,
    }
}

impl Graph {
    /// Reads the tensors whose bytes are in other files.
    pub fn take_in(&mut self, beside: Beside<'_>) -> Result<()> {
        const MOST_BYTES: usize = 1 << 30;
        let inner = self
            .node
            .iter_mut()
            .flat_map(|node| &mut node.attribute)
            .filter_map(|it| it.t.as_mut());
        let (mut files, mut total) = (HashMap::new(), 0);
        for tensor in self.initializer.iter_mut().chain(inner).filter(|it| it.data_location != 0) {
            let entry = |key: &str| {
                tensor.external_data.iter().find(|it| it.key == key).map(|it| &*it.value)
            };
            let name = entry("location").unwrap_or_default();
            if !files.contains_key(name) {
                files.insert(name.to_owned(), beside(name)?);
            }
            let rest = entry("offset")
                .unwrap_or("0")
                .parse()
                .ok()
                .and_then(|at: usize| files[name].get(at..));
            let bytes = entry("length").map_or(rest, |length| rest?.get(..length.parse().ok()?));
            let bytes = bytes.ok_or_else(|| {
                Error::refused(format!(
                    "{name:?} does not hold all of the tensor {:?}",
                    tensor.name
                ))
            })?;
            total += bytes.len();
            if total > MOST_BYTES {
                return Err(Error::refused("its weights are larger than the limit of 1 GiB"));
            }
            tensor.raw_data = bytes.to_vec();
        }
        Ok(())
    }
}

impl Port {
    pub fn tensor(&self) -> Option<&TensorType> {
        self.ty.as_ref()?.tensor.as_ref()
    }
}

/// Refuses an integer that a neighbour could be rounded onto.
pub fn exactly(int: i64) -> Result<f64> {
    let large = || Error::refused(format!("the integer {int} is beyond the precision of a DOUBLE"));
    (int.unsigned_abs() < 1 << 53).then_some(int as f64).ok_or_else(large)
}

impl Constant {
    pub fn shape(&self) -> Result<Vec<usize>> {
        self.dims.iter().map(|&dim| natural(dim, "dims")).collect()
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        fn all<T: Copy, const N: usize>(
            (listed, raw): (&[T], &[u8]),
            decode: fn([u8; N]) -> T,
            widen: fn(T) -> f64,
        ) -> Vec<f64> {
            let raw = raw.as_chunks().0.iter().map(|&bytes| decode(bytes));
            listed.iter().copied().chain(raw).map(widen).collect()
        }
        let raw = &self.raw_data[..];
        let numbers = match self.data_type {
            FLOAT => all((&self.float_data, raw), f32::from_le_bytes, f64::from),
            DOUBLE => all((&self.double_data, raw), f64::from_le_bytes, f64::from),
            INT32 => all((&self.int32_data, raw), i32::from_le_bytes, f64::from),
            INT64 => all((&self.int64_data, raw), i64::from_le_bytes, |number| number as f64),
            BOOL | UINT8 => all((&self.int32_data, raw), |[flag]| flag.into(), f64::from),
            other => return Err(unknown("element type", other)),
        };
        let count = self.shape()?.into_iter().fold(1, usize::saturating_mul);
        let wrong =
            || Error::refused(format!("the tensor {:?} does not fill its shape", self.name));
        (numbers.len() == count).then_some(numbers).ok_or_else(wrong)
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |attribute| attribute.i)
    }

    pub fn float(&self, name: &str, default: f32) -> f64 {
        self.attribute(name).map_or(default, |attribute| attribute.f).into()
    }

    pub fn text<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.attribute(name)
            .map_or(default, |attribute| str::from_utf8(&attribute.s).unwrap_or("?"))
    }

    pub fn tensor(&self, name: &str) -> Option<&Constant> {
        self.attribute(name)?.t.as_ref()
    }

    pub fn ints(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub fn strings(&self, name: &str) -> &[Vec<u8>] {
        self.attribute(name).map_or(&[], |attribute| &attribute.strings)
    }

    /// A list of floats, or the tensor that stands in for it to hold doubles.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let floats = self.attribute(name).into_iter().flat_map(|attribute| &attribute.floats);
        match self.tensor(&format!("{name}_as_tensor")) {
            Some(tensor) => tensor.numbers(),
            None => Ok(floats.map(|&number| number.into()).collect()),
        }
    }
}
