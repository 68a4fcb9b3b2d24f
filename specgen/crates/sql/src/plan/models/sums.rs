//! A sum of CASE expressions, as a forest that adds in SQL's order.

use specgen_ir::value::Value;
use specgen_ir::weights::forest::Forest;
use specgen_ir::weights::{Kind, Real, number};

use super::trees::{Reading, Term};
use super::{Finder, exact};
use crate::model::Embedded;
use crate::plan::{ExprId, Op};

/// Fewer splits are quicker as plain code, and so are a few trees unless they are large.
pub(super) const FEWEST_SPLITS: usize = 32;
const FEWEST_TREES: usize = 4;
const LARGE: usize = 256;

/// Each term with what multiplies it: a sign, and in an exact sum a power of ten.
type Terms = Vec<(Term, i128)>;

impl Finder<'_, '_> {
    pub(super) fn forest(&mut self, id: ExprId) -> Option<ExprId> {
        let (ty, mut reading) = (self.planner.exprs[id].ty.clone(), Reading::default());
        if self.tried.contains(&id) {
            return None;
        }
        let (mut forest, bits, nan_is_null) = match Real::of(&ty) {
            Some(real) => in_order(real, &self.chain(id, &mut reading)?)?,
            None => {
                let mut terms = Terms::new();
                let most = self.addends(id, 1, &mut terms, &mut reading)?;
                in_digits(&terms, most)?
            }
        };
        let (used, trees) = (forest.compact(), forest.trees.len());
        let splits = forest.trees.iter().map(|tree| tree.leaves() - 1).sum::<usize>();
        if splits < FEWEST_SPLITS.max(2 * used.len()) || trees < FEWEST_TREES && splits < LARGE {
            return None;
        }

        // SQL evaluates a feature only where a branch needs it. Where one fails, SQL's own way
        // finds out whether that matters.
        let (mut features, mut succeed) = (Vec::new(), Vec::new());
        for at in used {
            let mut feature = self.expr(reading.features[at]);
            if self.planner.can_fail(feature) {
                let planner = &mut *self.planner;
                let is_null = planner.test(Op::IsNull, &[feature]);
                let tried = planner.test(Op::Try, &[is_null]);
                let fails = planner.test(Op::IsNull, &[tried]);
                succeed.push(planner.test(Op::Not, &[fails]));
                feature =
                    planner.make(Op::Try, vec![feature], planner.exprs[feature].ty.clone(), None);
            }
            features.push(feature);
        }
        let forest = self.own("trees", Kind::Forest(forest));
        let sum = self.embed(Embedded::Trees { forest, bits, nan_is_null }, features, ty.clone());
        let succeed = self.planner.test(Op::And, &succeed);
        Some(self.planner.make(Op::Case, vec![succeed, sum, id], ty, None))
    }

    /// The operands of an addition or a subtraction, and the sign of the second.
    fn operands(&mut self, id: ExprId) -> Option<(ExprId, ExprId, i128)> {
        let operands = match self.call(id)? {
            ("+", &[a, b]) => (a, b, 1),
            ("-", &[a, b]) => (a, b, -1),
            _ => return None,
        };
        self.tried.insert(id);
        Some(operands)
    }

    /// The terms of a floating-point sum in which each addition takes one more.
    fn chain(&mut self, mut id: ExprId, reading: &mut Reading) -> Option<Terms> {
        let (mut terms, none) = (Terms::new(), Vec::new());
        while let Some((a, b, sign)) = self.operands(id) {
            let (term, rest) = match self.term(b, &none, reading) {
                Some(term) => (term, a),
                None if sign == 1 => (self.term(a, &none, reading)?, b),
                None => return None,
            };
            terms.push((term, sign));
            id = rest;
        }
        terms.push((self.term(id, &none, reading)?, 1));
        terms.reverse();
        Some(terms)
    }

    /// Gathers the terms of an exact sum, whose order does not matter. Gives a magnitude up to
    /// which none of its steps can overflow.
    fn addends(
        &mut self,
        id: ExprId,
        factor: i128,
        terms: &mut Terms,
        reading: &mut Reading,
    ) -> Option<i128> {
        let (scale, most) = exact(&self.planner.exprs[id].ty)?;
        let operands = match (self.operands(id), self.uncast(id)) {
            (Some((a, b, sign)), _) => vec![(a, factor), (b, factor * sign)],
            (_, Some(inner))
                if exact(&self.planner.exprs[inner].ty).is_some_and(|from| from.0 <= scale) =>
            {
                vec![(inner, factor)]
            }
            _ => {
                terms.push((self.term(id, &Vec::new(), reading)?, factor));
                return Some(i128::MAX);
            }
        };
        operands.into_iter().try_fold(
            most.saturating_mul(factor.abs()),
            |most, (operand, factor)| {
                let widening = scale.checked_sub(exact(&self.planner.exprs[operand].ty)?.0)?;
                let factor = factor.checked_mul(10_i128.pow(widening))?;
                Some(most.min(self.addends(operand, factor, terms, reading)?))
            },
        )
    }
}

fn has_null(terms: &Terms) -> bool {
    terms.iter().any(|(term, _)| term.leaves().iter().any(|leaf| leaf.is_null()))
}

/// The forest, and the other two fields of [`Embedded::Trees`].
type Found = (Forest, u32, bool);

fn in_order(real: Real, terms: &Terms) -> Option<Found> {
    // A NULL leaf is NaN, so then no sum of the others may be.
    let is_modest = |leaf: &&Value| number(leaf).is_none_or(|number| number.abs() < 1e30);
    let nan_is_null = has_null(terms);
    if nan_is_null && !terms.iter().all(|(term, _)| term.leaves().iter().all(is_modest)) {
        return None;
    }
    // Adding to -0.0 changes nothing, not even the sign of a zero.
    let mut forest = Forest::new(real, usize::MAX, vec![-0.0], false);
    for (term, sign) in terms {
        term.add_to(&mut forest, |leaf| vec![number(leaf).unwrap_or(f64::NAN) * *sign as f64])
            .ok()?;
    }
    Some((forest, 0, nan_is_null))
}

/// Each digit is small enough that its sum is exact in `f64`.
fn in_digits(terms: &Terms, most: i128) -> Option<Found> {
    let mut bound = 0_i128;
    for (term, factor) in terms {
        let largest =
            term.leaves().iter().filter_map(|leaf| leaf.as_int()).map(i128::unsigned_abs).max();
        let largest = i128::try_from(largest.unwrap_or(0)).ok()?.checked_mul(factor.abs())?;
        bound = bound.checked_add(largest).filter(|&bound| bound <= most)?;
    }
    let bits = 52 - terms.len().ilog2();
    let digits = bound.max(1).ilog2() / bits + 1;
    let mut forest = Forest::new(Real::F64, usize::MAX, vec![0.0; digits as usize], true);
    for (term, factor) in terms {
        let digit = |leaf: i128, at: u32| {
            (leaf.signum() * (leaf.abs() >> (at * bits) & ((1 << bits) - 1))) as f64
        };
        let leaf = |leaf: &Value| {
            (0..digits)
                .map(|at| leaf.as_int().map_or(f64::NAN, |leaf| digit(leaf * factor, at)))
                .collect()
        };
        term.add_to(&mut forest, leaf).ok()?;
    }
    Some((forest, bits, has_null(terms)))
}
