//! Reads a sort key as a distance between the request and a table's row.

use specgen_ir::value::Value;
use specgen_ir::weights::{Measure, Real, number};

use super::{Finder, exact};
use crate::plan::{Binder, ExprId};

/// A weight outside this range could push a term out of the range of FLOAT.
const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
const MOST_TERMS: usize = 4096;

/// One dimension, or with lists on both sides, all of them.
pub(super) struct Axis {
    pub request: ExprId,
    pub stored: ExprId,
    pub scale: f64,
}

pub(super) struct Distance {
    pub measure: Measure,
    pub axes: Vec<Axis>,
    /// For each step in an exact type: its greatest value, and whether it holds squares.
    exact: Vec<(f64, bool)>,
    table: Binder,
}

impl Distance {
    /// The magnitude of coordinates up to which no exact step overflows.
    pub fn most(&self) -> f64 {
        let each = |&(most, is_squared): &(f64, bool)| {
            let term = most / self.axes.len() as f64;
            (if is_squared { term.sqrt() } else { term }) / 2.0
        };
        self.exact.iter().map(each).fold(f64::INFINITY, f64::min)
    }
}

impl Finder<'_, '_> {
    /// The key as a measure whose least values come first.
    pub(super) fn distance(
        &self,
        key: ExprId,
        is_descending: bool,
        table: Binder,
    ) -> Option<Distance> {
        let new = |measure| Distance { measure, axes: Vec::new(), exact: Vec::new(), table };
        let (name, args) = self.call(self.widened(key))?;
        let function = name.trim_start_matches("list_").trim_start_matches("array_");
        let (measure, is_similarity) = match (function, args) {
            ("distance" | "<->", _) => (Measure::Squares, false),
            ("inner_product" | "dot_product", _) => (Measure::Products, true),
            ("negative_inner_product" | "negative_dot_product", _) => (Measure::Products, false),
            ("cosine_similarity", _) => (Measure::Cosines, true),
            ("cosine_distance" | "<=>", _) => (Measure::Cosines, false),
            ("-", &[inner]) => return self.distance(inner, !is_descending, table),
            ("-", &[one, inner]) if self.constant(one) == Some(1.0) => {
                return self
                    .distance(inner, !is_descending, table)
                    .filter(|d| d.measure == Measure::Cosines);
            }
            _ if is_descending => return None,
            _ => {
                let sum = if let ("sqrt", &[sum]) = (name, args) { sum } else { key };
                return [Measure::Squares, Measure::Magnitudes].into_iter().find_map(|measure| {
                    let mut distance = new(measure);
                    self.terms(sum, measure == Measure::Squares, 1.0, &mut distance)
                        .map(|()| distance)
                });
            }
        };
        let (mut distance, scale) =
            (new(measure), if measure == Measure::Squares { 1.0 } else { -1.0 });
        self.axis(args, scale, &mut distance)
            .filter(|()| is_similarity == is_descending)
            .map(|()| distance)
    }

    /// What a cast to DOUBLE converts, or else the expression itself.
    fn widened(&self, id: ExprId) -> ExprId {
        self.uncast(id)
            .filter(|_| Real::of(&self.planner.exprs[id].ty) == Some(Real::F64))
            .unwrap_or(id)
    }

    fn constant(&self, id: ExprId) -> Option<f64> {
        self.planner.exprs.value_of(id).and_then(|value: &Value| number(value))
    }

    fn axis(&self, pair: &[ExprId], scale: f64, distance: &mut Distance) -> Option<()> {
        let (exprs, table, &[a, b]) = (&self.planner.exprs, distance.table, pair) else {
            return None;
        };
        let fits = |&(request, stored): &(ExprId, ExprId)| {
            exprs.is_free_of(request, &[table]) && exprs.is_of(stored, table)
        };
        let (request, stored) = [(a, b), (b, a)].into_iter().find(fits)?;
        distance.axes.push(Axis { request, stored, scale });
        (distance.axes.len() <= MOST_TERMS).then_some(())
    }

    /// Notes a step's type, and looks through a cast to DOUBLE and a constant factor. Gives the
    /// call that is left, and the factor.
    fn step(
        &self,
        id: ExprId,
        is_squared: bool,
        distance: &mut Distance,
    ) -> Option<(&str, &[ExprId], f64)> {
        let id = self.widened(id);
        let ty = &self.planner.exprs[id].ty;
        if Real::of(ty).is_none() {
            let (scale, most) = exact(ty)?;
            distance.exact.push((most as f64 / 10_f64.powi(scale as i32), is_squared));
        }
        let (name, args) = self.call(id)?;
        let (inner, factor) = match (name, args) {
            ("*", &[a, b]) if let Some(factor) = self.constant(a) => (b, factor),
            ("*", &[a, b]) if let Some(factor) = self.constant(b) => (a, factor),
            ("/", &[a, b]) if let Some(divisor) = self.constant(b) => (a, 1.0 / divisor),
            _ => return Some((name, args, 1.0)),
        };
        let (name, args, more) = self.step(inner, is_squared, distance)?;
        [factor, factor * more].iter().all(|f| SCALES.contains(f)).then_some((
            name,
            args,
            factor * more,
        ))
    }

    /// A sum of weighted squares, or of weighted magnitudes.
    fn terms(
        &self,
        id: ExprId,
        is_squared: bool,
        weight: f64,
        distance: &mut Distance,
    ) -> Option<()> {
        let (name, args, factor) = self.step(id, is_squared, distance)?;
        let weight = Some(weight * factor).filter(|weight| SCALES.contains(weight))?;
        let difference = match (name, args, is_squared) {
            ("+", &[a, b], _) => {
                return [a, b]
                    .into_iter()
                    .try_for_each(|id| self.terms(id, is_squared, weight, distance));
            }
            ("*", &[a, b], true) if a == b => a,
            ("pow" | "power" | "**" | "^", &[a, b], true) if self.constant(b) == Some(2.0) => a,
            ("abs" | "@", &[a], false) => a,
            _ => return None,
        };
        let ("-", pair, factor) = self.step(difference, false, distance)? else { return None };
        let scale = factor * if is_squared { weight.sqrt() } else { weight };
        self.axis(pair, scale, distance).filter(|()| SCALES.contains(&scale))
    }
}
