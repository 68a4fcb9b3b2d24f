//! The operations that stand for a model that a query spells out in SQL.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::weights::Real;
use specgen_ir::{Builder, Cmp, Lane, Model, Ty, Var};
use specgen_runtime::List;

use super::steps::Vector;
use crate::functions::{Arg, cast, kernel};

/// A model of the query's own. Its name is its identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Own(pub Arc<Model>);

impl Eq for Own {}

impl Hash for Own {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}

/// None of these raises an error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Embedded {
    /// A sum of trees over its arguments, in which NULL is NaN and NaN is infinity. For an exact
    /// type, the outputs are the sum's digits in base `1 << bits`, the lowest first.
    Trees { forest: Own, bits: u32, nan_is_null: bool },
    /// Whether a list holds exactly so many numbers, all finite.
    IsFinite(usize),
    /// The product of such a list and a matrix.
    Product(Own),
    /// The rows that can be the nearest to one list, or to one argument for each dimension.
    Candidates(Own),
}

impl Embedded {
    pub fn lower(&self, b: &mut Builder, args: &[Arg], ty: &Type) -> Result<Lane> {
        Ok(match self {
            Self::Trees { forest, bits, nan_is_null } => {
                let features = args.iter().map(|arg| ordered(b, arg)).collect();
                let sums = Vector::of_items(Real::F64, features).through(b, &forest.0);
                let sum = total(b, sums, *bits, ty);
                Lane { valid: if *nan_is_null { sum.valid } else { Var::TRUE }, ..sum }
            }
            Self::IsFinite(count) => {
                let are_finite = match args[0].ty.element() {
                    Some(Type::Float) => kernel!(model::vector::are_finite(List<f32>) -> bool),
                    _ => kernel!(model::vector::are_finite(List<f64>) -> bool),
                };
                let (length, count) = (b.length(args[0].value), b.literal(*count as i64));
                let is_whole = b.compare(Cmp::Eq, length, count);
                let are_finite = b.call(are_finite, &[args[0].value]).value;
                b.all([args[0].valid, is_whole, are_finite]).into()
            }
            Self::Product(dense) => b.model(&dense.0, &[args[0].value])[0].into(),
            Self::Candidates(nearest) => {
                let point = match args[0].ty.element().and_then(Real::of) {
                    Some(real) => {
                        let empty = b.placeholder(Ty::of(&args[0].ty));
                        let list = b.select(args[0].valid, args[0].value, empty);
                        Vector::of_features(b, real, 0, list).convert(b, Real::F64)
                    }
                    None => {
                        let items = args.iter().map(|arg| number(b, arg));
                        Vector::of_items(Real::F64, items.collect::<Result<_>>()?)
                    }
                };
                point.through(b, &nearest.0).into()
            }
        })
    }
}

/// A value as a DOUBLE, with NaN for NULL.
pub(super) fn number(b: &mut Builder, arg: &Arg) -> Result<Var> {
    let (number, missing) = (cast(b, arg, &Type::Double, false)?, b.literal(f64::NAN));
    Ok(b.select(number.valid, number.value, missing))
}

/// A number that compares with any finite one as the value does in SQL. A DECIMAL stays unscaled.
fn ordered(b: &mut Builder, arg: &Arg) -> Var {
    let (missing, infinity) = (b.literal(f64::NAN), b.literal(f64::INFINITY));
    let value = if arg.ty == Type::Boolean { b.convert(arg.value, Ty::I32) } else { arg.value };
    let mut number = b.convert(value, Ty::F64);
    if Real::of(&arg.ty).is_some() {
        let is_finite_above = b.compare(Cmp::Lt, number, infinity);
        number = b.select(is_finite_above, number, infinity);
    }
    b.select(arg.valid, number, missing)
}

/// A forest's outputs as one value, which is NULL if they are NaN.
fn total(b: &mut Builder, sums: Var, bits: u32, ty: &Type) -> Lane {
    let Some(real) = Real::of(ty) else {
        let bits = b.literal(bits);
        let sum = b.call(
            kernel!(model::vector::join_digits(List<f64>, u32) -> Option<i128>),
            &[sums, bits],
        );
        return Lane { value: b.convert(sum.value, Ty::of(ty)), ..sum };
    };
    let first = b.literal(0_i64);
    let value = b.element(sums, first).value;
    let nan = b.constant(Ty::of(ty), real.value(f64::NAN));
    Lane { valid: b.compare(Cmp::Ne, value, nan), value }
}
