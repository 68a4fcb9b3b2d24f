//! The frame of each row, and the index that finds its rows in a second order.

use specgen_ir::error::{Error, Result};
use specgen_ir::{Builder, Var};
use specgen_runtime::__v1::{Cause, Full};

use super::Over;
use crate::functions::aggregate::Indexed;
use crate::functions::rows::{Ints, Mask};
use crate::functions::{AnyList, kernel};
use crate::plan::{Bound, Frame, Unit};

impl Over<'_, '_> {
    pub(super) fn frames(&self, b: &mut Builder) -> Result<Var> {
        let Frame { start, end, drops_row, drops_ties } = self.window.frame;
        let (starts, ends) = (self.bound(b, start, false)?, self.bound(b, end, true)?);
        let frames =
            kernel!(window::frames(arena, Ints, Ints, Ints, bool, bool) -> Result<Ints, Full>);
        let args = [self.order, starts, ends, b.literal(drops_row), b.literal(drops_ties)];
        Ok(b.call(frames, &args).value)
    }

    fn bound(&self, b: &mut Builder, bound: Bound, is_end: bool) -> Result<Var> {
        let (Self { kept, partitions, order, .. }, is_end) = (*self, b.literal(is_end));
        let Bound::Offset { unit, offset, is_following } = bound else {
            let edges = kernel!(window::edges(arena, Ints, bool) -> Result<Ints, Full>);
            let runs = if bound == Bound::Peers { order } else { partitions };
            return Ok(b.call(edges, &[runs, is_end]).value);
        };
        let (kernel, middle) = match (unit, &self.window.order[..]) {
            (Unit::Rows, _) => (
                kernel!(window::rows_bound(arena, Ints, Ints, Ints, bool, bool) -> Result<Ints, Cause>),
                vec![kept.argument(b, offset)?],
            ),
            (Unit::Groups, _) => (
                kernel!(window::groups_bound(arena, Ints, Ints, Ints, bool, bool) -> Result<Ints, Cause>),
                vec![kept.argument(b, offset)?],
            ),
            (Unit::Range, [key]) if kept.ty(key.key).stored() == kept.ty(offset).stored() => (
                kernel!(window::range_bound(arena, Ints, Ints, AnyList, AnyList, bool, bool, bool, bool) -> Result<Ints, Cause>),
                vec![
                    kept.list(b, key.key)?,
                    kept.list(b, offset)?,
                    b.literal(key.is_descending),
                    b.literal(key.nulls_first),
                ],
            ),
            (Unit::Range, _) => return Err(Error::refused("this RANGE frame is not supported")),
        };
        let args = [&[partitions, order][..], &middle, &[b.literal(is_following), is_end]].concat();
        Ok(b.call(kernel, &args).value)
    }

    /// How many rows of each frame `mask` lets count.
    pub(super) fn sizes(&self, b: &mut Builder, mask: Var) -> Result<Var> {
        let sizes = kernel!(window::sizes(arena, Ints, Ints, Mask) -> Result<Ints, Full>);
        let args = [self.order, self.frames(b)?, mask];
        Ok(b.call(sizes, &args).value)
    }

    pub(super) fn indexed(&self, b: &mut Builder, sorted: Var, mask: Var) -> Result<Indexed> {
        let index = kernel!(window::index(arena, Ints, Ints, Ints, Mask) -> Result<&[u8], Full>);
        let args = [self.order, self.frames(b)?, sorted, mask];
        Ok(Indexed { index: b.call(index, &args).value, sizes: self.sizes(b, mask)? })
    }
}
