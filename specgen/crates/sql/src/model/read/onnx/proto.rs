//! The parts of ONNX's messages that are read, under the numbers of its schema.

use std::collections::HashMap;

use prost::Message;
use specgen_ir::error::{Error, Result};

use super::super::{Beside, natural, unknown};

/// The types of a tensor's elements.
pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const BOOL: i32 = 9;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub struct Model {
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Constant>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<Port>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, tag = "2")]
    pub f: f32,
    #[prost(int64, tag = "3")]
    pub i: i64,
    #[prost(bytes, tag = "4")]
    pub s: Vec<u8>,
    #[prost(message, optional, tag = "5")]
    pub t: Option<Constant>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(bytes, repeated, tag = "9")]
    pub strings: Vec<Vec<u8>>,
}

#[derive(Message)]
pub struct Constant {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32_data: Vec<i32>,
    #[prost(bytes, repeated, tag = "6")]
    pub string_data: Vec<Vec<u8>>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes, tag = "9")]
    pub raw_data: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub double_data: Vec<f64>,
    #[prost(message, repeated, tag = "13")]
    pub external_data: Vec<Entry>,
    #[prost(int32, tag = "14")]
    pub data_location: i32,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub struct Port {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub ty: Option<Type>,
}

#[derive(Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

#[derive(Message)]
pub struct Dimension {
    #[prost(int64, tag = "1")]
    pub value: i64,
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
