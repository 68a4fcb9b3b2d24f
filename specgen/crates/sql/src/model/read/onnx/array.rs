//! The values of a graph, and the arithmetic of their shapes.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::proto::{BOOL, DOUBLE, FLOAT, INT32, INT64, STRING};
use super::unknown;
use crate::model::graph::{Tensor, check_width};

const MOST_RANK: usize = 8;

/// All but reals are held as `f64`s, and text as its position among the graph's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Real,
    Integer,
    Text,
}

impl Element {
    /// An element type of the format, and what holds it. A boolean is the integer 0 or 1.
    pub fn of(code: i64) -> Result<(Self, Real)> {
        match i32::try_from(code) {
            Ok(FLOAT) => Ok((Self::Real, Real::F32)),
            Ok(DOUBLE) => Ok((Self::Real, Real::F64)),
            Ok(INT32 | INT64 | BOOL) => Ok((Self::Integer, Real::F64)),
            Ok(STRING) => Ok((Self::Text, Real::F64)),
            _ => Err(unknown("element type", code)),
        }
    }
}

/// A value when the graph is given one row. The last dimension is the innermost.
#[derive(Clone)]
pub struct Array {
    pub tensor: Tensor,
    pub dims: Vec<usize>,
    pub element: Element,
    /// What the last link function was applied to, if no other model's score came in since.
    pub margin: Option<Tensor>,
}

impl Array {
    pub fn new(tensor: Tensor, dims: Vec<usize>, element: Element) -> Self {
        Self { tensor, dims, element, margin: None }
    }

    /// A matrix of one row.
    pub fn row(tensor: Tensor) -> Self {
        Self::new(tensor, vec![1, tensor.width], Element::Real)
    }

    pub fn with(&self, tensor: Tensor) -> Self {
        Self { tensor, ..self.clone() }
    }

    pub fn shaped(&self, dims: Vec<usize>) -> Result<Self> {
        let width = self.tensor.width;
        if size(&dims)? != width {
            return Err(Error::refused(format!("{width} numbers do not fill the shape {dims:?}")));
        }
        Ok(Self { dims, ..self.clone() })
    }

    pub fn axis(&self, axis: i64) -> Result<usize> {
        within(axis, self.dims.len())
    }

    /// Refuses an axis that does not hold all the elements.
    pub fn whole_axis(&self, axis: i64) -> Result<usize> {
        let axis = Some(self.axis(axis)?).filter(|&axis| self.dims[axis] == self.tensor.width);
        axis.ok_or_else(|| Error::refused("it works on several vectors for one row"))
    }

    /// The distance between neighbours along each axis.
    pub fn strides(&self) -> Vec<usize> {
        (1..=self.dims.len()).map(|next| self.dims[next..].iter().product()).collect()
    }

    /// The position of each element once the axes are in this order.
    pub fn transposed(&self, axes: &[usize]) -> Vec<usize> {
        let strides = self.strides();
        positions(axes.iter().map(|&axis| (self.dims[axis], strides[axis])))
    }

    /// The position that each element of a larger shape repeats.
    pub fn broadcast(&self, dims: &[usize]) -> Vec<usize> {
        let own = self.dims.iter().zip(self.strides());
        let own = own.map(|(&dim, stride)| if dim == 1 { 0 } else { stride });
        let strides = std::iter::repeat_n(0, dims.len() - self.dims.len()).chain(own);
        positions(dims.iter().copied().zip(strides))
    }
}

/// Counts through axes, each of which is a length and a stride.
fn positions(axes: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    axes.fold(vec![0], |starts, (dim, stride)| {
        starts.into_iter().flat_map(|start| (0..dim).map(move |at| start + at * stride)).collect()
    })
}

/// The elements of a shape, which must be within the limits.
pub fn size(dims: &[usize]) -> Result<usize> {
    if dims.len() > MOST_RANK {
        return Err(Error::refused(format!("a value has more than {MOST_RANK} dimensions")));
    }
    check_width(dims.iter().fold(1, |size, &dim| size.saturating_mul(dim)), "numbers in a value")
}

/// A position among `count`, from the end if it is negative.
pub fn within(at: i64, count: usize) -> Result<usize> {
    let position = usize::try_from(if at < 0 { at + count as i64 } else { at }).ok();
    let missing = || Error::refused(format!("it asks for position {at} of {count}"));
    position.filter(|&position| position < count).ok_or_else(missing)
}

/// The shape that two are broadcast to.
pub fn common(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (mut dims, other) = if a.len() < b.len() { (b.to_vec(), a) } else { (a.to_vec(), b) };
    for (dim, &other) in dims.iter_mut().rev().zip(other.iter().rev()) {
        if *dim != other && other.min(*dim) != 1 {
            return Err(Error::refused(format!("it combines the shapes {a:?} and {b:?}")));
        }
        *dim = other.max(*dim);
    }
    size(&dims).map(|_| dims)
}
