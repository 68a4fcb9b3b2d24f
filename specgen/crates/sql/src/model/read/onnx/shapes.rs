//! The operators that move elements, and change none.

use specgen_ir::error::{Error, Result};
use specgen_ir::weights::Real;

use super::array::{Array, Element, size, within};
use super::proto::Node;
use super::{Reader, natural};
use crate::model::steps::Binary;

impl Reader<'_> {
    /// `None` for any other operator.
    pub(super) fn rearrange(&mut self, node: &Node) -> Option<Result<Array>> {
        Some(match &*node.op_type {
            "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" => self.reshape(node),
            "Shape" => self.shape(node),
            "ConstantOfShape" => self.filled(node),
            "Transpose" => self.transpose(node),
            "Concat" => self.concat(node),
            "Gather" => self.gather(node, node.int("axis", 0)),
            "Slice" => self.slice(node),
            _ => return None,
        })
    }

    fn reshape(&mut self, node: &Node) -> Result<Array> {
        let (x, listed) = (self.array(node, 0)?, self.integers(node, 1, "axes")?);
        let (mut dims, rank) = (x.dims.clone(), x.dims.len());
        let axes = |rank| listed.iter().map(|&at| within(at, rank)).collect::<Result<Vec<_>>>();
        match &*node.op_type {
            "Flatten" => {
                let axis = node.int("axis", 1);
                let axis = if axis == rank as i64 { rank } else { x.axis(axis)? };
                dims = vec![dims[..axis].iter().product(), dims[axis..].iter().product()];
            }
            "Squeeze" if listed.is_empty() => dims.retain(|&dim| dim != 1),
            "Squeeze" => {
                let axes = axes(rank)?;
                dims = (0..rank).filter(|at| !axes.contains(at)).map(|at| dims[at]).collect();
            }
            "Unsqueeze" => {
                let mut axes = axes(rank + listed.len())?;
                axes.sort_unstable();
                axes.into_iter().for_each(|axis| dims.insert(axis.min(dims.len()), 1));
            }
            _ => {
                let dim = |(at, &dim): (usize, &i64)| match dim {
                    0 => Ok(x.dims[x.axis(at as i64)?]),
                    -1 => Ok(1),
                    _ => natural(dim, "shape"),
                };
                dims = listed.iter().enumerate().map(dim).collect::<Result<_>>()?;
                if let Some(open) = listed.iter().position(|&dim| dim == -1) {
                    dims[open] = x.tensor.width / size(&dims)?;
                }
            }
        }
        x.shaped(dims)
    }

    fn shape(&mut self, node: &Node) -> Result<Array> {
        let dims = self.array(node, 0)?.dims;
        let part = run(node.int("start", 0), node.int("end", i64::MAX), dims.len());
        let dims = part.map(|at| dims[at] as f64).collect();
        let tensor = self.graph.constant(Real::F64, dims)?;
        Ok(Array::new(tensor, vec![tensor.width], Element::Integer))
    }

    fn filled(&mut self, node: &Node) -> Result<Array> {
        let dims = self.integers(node, 0, "")?.into_iter().map(|dim| natural(dim, "shape"));
        let dims: Vec<usize> = dims.collect::<Result<_>>()?;
        let value = match node.tensor("value") {
            Some(value) => self.stored(value)?,
            None => Array::row(self.graph.constant(Real::F32, vec![0.0])?),
        };
        self.moved(&value, vec![0; size(&dims)?], dims)
    }

    fn moved(&mut self, x: &Array, positions: Vec<usize>, dims: Vec<usize>) -> Result<Array> {
        x.with(self.graph.gather(x.tensor, positions)?).shaped(dims)
    }

    fn transpose(&mut self, node: &Node) -> Result<Array> {
        let x = self.array(node, 0)?;
        let axes: Vec<usize> = match node.ints("perm") {
            [] => (0..x.dims.len()).rev().collect(),
            listed => listed.iter().map(|&axis| x.axis(axis)).collect::<Result<_>>()?,
        };
        if axes.len() != x.dims.len() || (0..axes.len()).any(|axis| !axes.contains(&axis)) {
            return Err(Error::refused("`perm` does not name each axis once"));
        }
        self.moved(&x, x.transposed(&axes), axes.iter().map(|&axis| x.dims[axis]).collect())
    }

    fn concat(&mut self, node: &Node) -> Result<Array> {
        let (first, parts) = (self.array(node, 0)?, self.arrays(node)?);
        let axis = first.axis(node.int("axis", 0))?;
        let mut dims = first.dims.clone();
        dims[axis] = 0;
        for part in &parts {
            let fits = |at: usize| at == axis || part.dims[at] == dims[at];
            if part.dims.len() != dims.len() || !(0..dims.len()).all(fits) {
                return Err(Error::refused("the shapes of its inputs differ"));
            }
            dims[axis] += part.dims[axis];
        }
        let outer: usize = size(&dims).map(|_| dims[..axis].iter().product())?;
        let mut positions = Vec::new();
        for at in 0..outer {
            let mut start = 0;
            for width in parts.iter().map(|part| part.tensor.width) {
                positions.extend(start + at * width / outer..start + (at + 1) * width / outer);
                start += width;
            }
        }
        let tensors: Vec<_> = parts.iter().map(|part| part.tensor).collect();
        let mut all = Array { margin: None, ..first.with(self.graph.concat(&tensors)?) };
        if let Some(mut margins) = parts.iter().map(|part| part.margin).collect::<Option<Vec<_>>>()
        {
            // Two classes can share one margin.
            margins.dedup_by_key(|margin| margin.step);
            all.margin = Some(self.graph.concat(&margins)?);
        }
        self.moved(&all, positions, dims)
    }

    /// The first input's slices along an axis, at the positions in the second.
    pub(super) fn gather(&mut self, node: &Node, axis: i64) -> Result<Array> {
        let (x, at) = (self.array(node, 0)?, self.array(node, 1)?);
        let axis = x.axis(axis)?;
        let dims = [&x.dims[..axis], &at.dims, &x.dims[axis + 1..]].concat();
        let Some(listed) = self.graph.known(at.tensor) else {
            if x.whole_axis(axis as i64).is_ok() {
                return x.with(self.graph.look_up(Binary::Pick, at.tensor, x.tensor)?).shaped(dims);
            }
            // Each vector along the axis is picked from by itself, and the results are dealt back.
            let (inner, length, count) = (x.strides()[axis], x.dims[axis], at.tensor.width);
            let picks = (0..x.tensor.width / length).map(|vector| {
                let start = vector / inner * length * inner + vector % inner;
                let values = self
                    .graph
                    .gather(x.tensor, (0..length).map(|at| start + at * inner).collect())?;
                self.graph.look_up(Binary::Pick, at.tensor, values)
            });
            let picks = picks.collect::<Result<Vec<_>>>()?;
            let places = (0..size(&dims)?)
                .map(|at| (at / inner / count * inner + at % inner) * count + at / inner % count);
            let all = x.with(self.graph.concat(&picks)?);
            return self.moved(&all, places.collect(), dims);
        };
        let listed = listed.iter().map(|&at| within(at as i64, x.dims[axis]));
        let listed: Vec<usize> = listed.collect::<Result<_>>()?;
        // A selection of features is learnt.
        x.with(self.graph.select(x.tensor, slices(&x, axis, &listed, &dims)?)?).shaped(dims)
    }

    pub(super) fn split(&mut self, node: &Node) -> Result<Vec<Array>> {
        let (x, sizes) = (self.array(node, 0)?, self.integers(node, 1, "split")?);
        let (axis, mut start) = (x.axis(node.int("axis", 0))?, 0_usize);
        let (length, count) = (x.dims[axis], node.output.len());
        let part = |at: usize| {
            let even = length.div_ceil(count).min(length - start);
            let end = start
                .saturating_add(sizes.get(at).map_or(Ok(even), |&size| natural(size, "split"))?);
            if end > length {
                return Err(Error::refused("its parts are longer than its input"));
            }
            let (kept, mut dims) =
                (Vec::from_iter(std::mem::replace(&mut start, end)..end), x.dims.clone());
            dims[axis] = kept.len();
            self.moved(&x, slices(&x, axis, &kept, &dims)?, dims)
        };
        (0..count).map(part).collect()
    }

    /// Joins the inputs as floats, each cut or filled up with zeros to its stated length.
    pub(super) fn vectorize(&mut self, node: &Node) -> Result<Array> {
        let (inputs, lengths) = (self.arrays(node)?, node.ints("inputdimensions"));
        if inputs.is_empty() || inputs.len() != lengths.len() {
            return Err(Error::refused("`inputdimensions` does not match its inputs"));
        }
        let part = |(x, &length): (&Array, &i64)| {
            let parts = [
                self.cast(x, super::FLOAT.into())?.tensor,
                self.graph.constant(Real::F32, vec![0.0])?,
            ];
            let (padded, length) =
                (self.graph.concat(&parts)?, size(&[natural(length, "inputdimensions")?])?);
            self.graph.gather(padded, (0..length).map(|at| at.min(x.tensor.width)).collect())
        };
        let parts = inputs.iter().zip(lengths).map(part).collect::<Result<Vec<_>>>()?;
        Ok(Array::row(self.graph.concat(&parts)?))
    }

    fn slice(&mut self, node: &Node) -> Result<Array> {
        let (mut x, axes) = (self.array(node, 0)?, self.integers(node, 3, "axes")?);
        let (starts, ends) = (self.integers(node, 1, "starts")?, self.integers(node, 2, "ends")?);
        if self.integers(node, 4, "")?.iter().any(|&step| step != 1) || starts.len() > x.dims.len()
        {
            return Err(Error::refused("it is not one run along each axis"));
        }
        for (at, (start, end)) in starts.into_iter().zip(ends).enumerate() {
            let axis = x.axis(axes.get(at).copied().unwrap_or(at as i64))?;
            let (kept, mut dims) = (Vec::from_iter(run(start, end, x.dims[axis])), x.dims.clone());
            dims[axis] = kept.len();
            x = self.moved(&x, slices(&x, axis, &kept, &dims)?, dims)?;
        }
        Ok(x)
    }
}

/// The positions of the elements of some slices along an axis, which have the shape `dims`.
fn slices(x: &Array, axis: usize, at: &[usize], dims: &[usize]) -> Result<Vec<usize>> {
    let (inner, mut positions) = (x.strides()[axis], Vec::with_capacity(size(dims)?));
    for start in (0..x.tensor.width).step_by(x.dims[axis] * inner) {
        positions.extend(at.iter().flat_map(|at| start + at * inner..start + (at + 1) * inner));
    }
    Ok(positions)
}

/// The part of `count` positions between two ends, which are from the last if negative.
fn run(start: i64, end: i64, count: usize) -> std::ops::Range<usize> {
    let count = count as i64;
    let clamped = |at: i64| (if at < 0 { at + count } else { at }).clamp(0, count) as usize;
    clamped(start)..clamped(end)
}
