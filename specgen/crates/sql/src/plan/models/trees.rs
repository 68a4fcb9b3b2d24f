//! Turns a CASE whose results are constants into a decision tree.
//!
//! Arms need not nest as a tree's branches do. Each split tests what the first open arm still
//! needs to know, and whatever the path so far implies is not tested again.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use specgen_ir::error::{Error, Result};
use specgen_ir::types::{Int, Type};
use specgen_ir::value::Value;
use specgen_ir::weights::forest::{Forest, Part, Test};
use specgen_ir::weights::number;

use super::Finder;
use crate::plan::{ExprId, Op};

/// Beyond these, expressions are shared too often to unfold, or a CASE is a list and no tree.
const MOST_STEPS: usize = 1 << 22;
const MOST_DEPTH: usize = 128;

/// When a condition has a given truth value.
pub(super) enum When {
    Test(Test),
    /// All of them if true, and any if false.
    Each(bool, Vec<When>),
}

pub(super) enum Term {
    Leaf(Value),
    Case(Vec<(When, Term)>, Box<Term>),
}

/// What is applied to a term's leaves, the outermost first: an operation, and the term's place
/// among its otherwise constant arguments.
type Wrappers = Vec<(ExprId, usize)>;

/// What the terms of one sum share.
#[derive(Default)]
pub(super) struct Reading {
    pub features: IndexSet<ExprId>,
    pub steps: usize,
}

impl Reading {
    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MOST_STEPS).then_some(())
    }

    fn test(&mut self, feature: ExprId, points: &[f64], holds: impl Fn(f64) -> bool) -> When {
        When::Test(Test::new(self.features.insert_full(feature).0, points, holds))
    }
}

impl Finder<'_, '_> {
    pub(super) fn term(
        &mut self,
        id: ExprId,
        wrappers: &Wrappers,
        reading: &mut Reading,
    ) -> Option<Term> {
        reading.step()?;
        let expr = self.planner.exprs[id].clone();
        match &expr.op {
            Op::Constant(_) => {
                let leaf = wrappers.iter().rev().fold(id, |inner, &(wrapper, at)| {
                    let mut wrapper = self.planner.exprs[wrapper].clone();
                    wrapper.args[at] = inner;
                    self.planner.make(wrapper.op, wrapper.args, wrapper.ty, None)
                });
                self.planner.exprs.value_of(leaf).cloned().map(Term::Leaf)
            }
            Op::Case => {
                let (arms, [otherwise]) = expr.args.as_chunks() else { return None };
                let otherwise = self.term(*otherwise, wrappers, reading)?;
                let arms = arms.iter().map(|&[when, then]| {
                    let then = self.term(then, wrappers, reading)?;
                    Some((self.when(when, true, reading)?, then))
                });
                Some(Term::Case(arms.collect::<Option<_>>()?, otherwise.into()))
            }
            Op::Cast { .. } | Op::Call { .. } if wrappers.len() < 4 => {
                let is_open = |at: &usize| self.planner.exprs.value_of(expr.args[*at]).is_none();
                let [at] = (0..expr.args.len()).filter(is_open).collect::<Vec<_>>()[..] else {
                    return None;
                };
                self.term(expr.args[at], &[&wrappers[..], &[(id, at)]].concat(), reading)
            }
            _ => None,
        }
    }

    /// When `id` is `wanted`, and so not NULL. What compares no number with a constant is a
    /// feature itself.
    fn when(&self, id: ExprId, wanted: bool, reading: &mut Reading) -> Option<When> {
        reading.step()?;
        let exprs = &self.planner.exprs;
        let (op, args) = (&exprs[id].op, &exprs[id].args[..]);
        let points = |x: ExprId, others: &[ExprId]| {
            let point = |&other: &ExprId| {
                threshold(exprs.value_of(other).filter(|_| exprs[other].ty == exprs[x].ty)?)
            };
            others
                .iter()
                .map(point)
                .collect::<Option<Vec<f64>>>()
                .filter(|_| is_number(&exprs[x].ty))
        };
        Some(match (op, args) {
            (Op::Constant(value), _) => When::Each(value.as_bool() == Some(wanted), Vec::new()),
            (Op::Not, &[inner]) => self.when(inner, !wanted, reading)?,
            (Op::And | Op::Or, _) => {
                let parts = args.iter().map(|&arg| self.when(arg, wanted, reading));
                When::each((*op == Op::And) == wanted, parts.collect::<Option<_>>()?)
            }
            (Op::IsNull, &[x]) if is_number(&exprs[x].ty) => {
                reading.test(x, &[], |x| x.is_nan() == wanted)
            }
            (Op::Same, &[x, other]) if let Some(points) = points(x, &[other]) => {
                reading.test(x, &points, |x| (x == points[0]) == wanted)
            }
            (Op::In, [x, others @ ..]) if let Some(mut points) = points(*x, others) => {
                points.sort_by(f64::total_cmp);
                let has =
                    |x: f64| points.get(points.partition_point(|&point| point < x)) == Some(&x);
                reading.test(*x, &points, |x| !x.is_nan() && has(x) == wanted)
            }
            (&Op::Compare(cmp), &[a, b])
                if let Some((x, cmp, points)) = [(a, cmp, b), (b, cmp.flipped(), a)]
                    .into_iter()
                    .find_map(|(x, cmp, other)| Some((x, cmp, points(x, &[other])?))) =>
            {
                let holds = |x: f64| {
                    x.partial_cmp(&points[0]).is_some_and(|order| cmp.holds(order) == wanted)
                };
                reading.test(x, &points, holds)
            }
            _ if exprs[id].ty == Type::Boolean => {
                reading.test(id, &[0.5], |x| if wanted { x > 0.5 } else { x <= 0.5 })
            }
            _ => return None,
        })
    }
}

fn is_number(ty: &Type) -> bool {
    use Type::{Boolean, Date, Decimal, Double, Float};
    matches!(ty, Boolean | Float | Double | Decimal { .. } | Date | Type::Int(_))
        && *ty != Type::Int(Int::U128)
}

/// A constant as a number that no value is rounded onto, and that is below SQL's NaN.
fn threshold(value: &Value) -> Option<f64> {
    match *value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Int(int) => (int.unsigned_abs() < 1 << 53).then_some(int as f64),
        _ => number(value).filter(|number| number.is_finite()),
    }
}

/// The values of each tested feature that take a path.
type Path = BTreeMap<usize, Test>;

/// The values that take `path`, and for which `test` gives `answer`.
fn narrowed(path: &Path, test: &Test, answer: bool) -> Test {
    let Some(known) = path.get(&test.feature) else {
        return Test { nan: test.nan == answer, first: test.first == answer, ..test.clone() };
    };
    let points = [&known.cuts[..], &test.cuts].concat();
    Test::new(test.feature, &points, |x| known.holds(x) && test.holds(x) == answer)
}

impl When {
    /// Tests of one feature become one test.
    fn each(is_all: bool, parts: Vec<Self>) -> Self {
        let tests =
            parts.iter().map(|part| if let Self::Test(test) = part { Some(test) } else { None });
        match tests.collect::<Option<Vec<&Test>>>().as_deref() {
            Some(tests @ [first, ..]) if tests.iter().all(|test| test.feature == first.feature) => {
                let points: Vec<f64> = tests.iter().flat_map(|test| &test.cuts).copied().collect();
                let holds = |x| tests.iter().all(|test| test.holds(x) == is_all) == is_all;
                Self::Test(Test::new(first.feature, &points, holds))
            }
            _ => Self::Each(is_all, parts),
        }
    }

    /// Whether it holds on a path, or else the first test that is still open.
    fn decide(&self, path: &Path) -> Result<bool, &Test> {
        match self {
            Self::Test(test) => {
                let is_impossible = |&answer: &bool| {
                    let values = narrowed(path, test, answer);
                    !values.nan && !values.first && values.cuts.is_empty()
                };
                [false, true].into_iter().find(is_impossible).map(|answer| !answer).ok_or(test)
            }
            Self::Each(is_all, parts) => {
                let mut outcome = Ok(*is_all);
                for part in parts {
                    match part.decide(path) {
                        Ok(holds) if holds != *is_all => return Ok(holds),
                        open => outcome = outcome.and(open),
                    }
                }
                outcome
            }
        }
    }

    fn tests(&self) -> usize {
        if let Self::Each(_, parts) = self { parts.iter().map(Self::tests).sum() } else { 1 }
    }
}

impl Term {
    pub fn leaves(&self) -> Vec<&Value> {
        match self {
            Self::Leaf(value) => vec![value],
            Self::Case(arms, otherwise) => arms
                .iter()
                .map(|(_, then)| then)
                .chain([&**otherwise])
                .flat_map(Self::leaves)
                .collect(),
        }
    }

    fn tests(&self) -> usize {
        let Self::Case(arms, otherwise) = self else { return 0 };
        arms.iter().map(|(when, then)| when.tests() + then.tests()).sum::<usize>()
            + otherwise.tests()
    }

    /// Fails if the tree would be far larger than the CASE.
    pub fn add_to(&self, forest: &mut Forest, leaf: impl Fn(&Value) -> Vec<f64>) -> Result<()> {
        let root = (self, 0, Path::new(), 0);
        forest.add_tree(
            0,
            (root, 8 * self.tests() + 1),
            |forest, (mut term, mut arm, path, depth)| loop {
                let (arms, otherwise) = match term {
                    _ if depth > MOST_DEPTH => return Err(Error::refused("the tree is too deep")),
                    Self::Leaf(value) => return Ok(Part::Wide(leaf(value))),
                    Self::Case(arms, otherwise) => (arms, otherwise),
                };
                (term, arm) = match arms.get(arm).map(|(when, then)| (when.decide(&path), then)) {
                    None => (&**otherwise, 0),
                    Some((Ok(true), then)) => (then, 0),
                    Some((Ok(false), _)) => (term, arm + 1),
                    Some((Err(test), _)) => {
                        let [yes, no] = [true, false].map(|answer| {
                            let mut longer = path.clone();
                            longer.insert(test.feature, narrowed(&path, test, answer));
                            (term, arm, longer, depth + 1)
                        });
                        return Ok(Part::Split(forest.test(test.clone())?, yes, no));
                    }
                };
            },
        )
    }
}
