//! Distances between vectors. Each sum runs from the first element, and each product is fused
//! with its sum, as in DuckDB's library.

use core::ops::{Div, Mul, Neg, Sub};

use super::super::{Arena, Cause, Fault, List};
use super::collect;

/// `f32` or `f64`.
pub trait Real:
    Copy
    + From<f32>
    + Into<f64>
    + Neg<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// `self + a * b`, rounded once.
    fn plus_product(self, a: Self, b: Self) -> Self;
    /// The square root.
    fn root(self) -> Self;
    /// The nearest number from -1 to 1, or NaN.
    fn within_one(self) -> Self;
    /// The greater of this and the other's magnitude. NaN is passed over.
    fn at_least(self, other: Self) -> Self;
    /// Whether it is neither zero, subnormal, infinite nor NaN.
    fn is_normal(self) -> bool;
}

macro_rules! reals {
    ($($ty:ty),+) => {
        $(impl Real for $ty {
            #[inline]
            fn plus_product(self, a: Self, b: Self) -> Self {
                a.mul_add(b, self)
            }

            #[inline]
            fn root(self) -> Self {
                self.sqrt()
            }

            #[inline]
            fn within_one(self) -> Self {
                self.clamp(-1.0, 1.0)
            }

            #[inline]
            fn at_least(self, other: Self) -> Self {
                self.max(other.abs())
            }

            #[inline]
            fn is_normal(self) -> bool {
                self.is_normal()
            }
        })+
    };
}

reals!(f32, f64);

/// The elements of a vector, none of which may be NULL.
#[inline]
pub fn dense<T: Copy>(vector: List<'_, T>) -> Result<List<'_, T>, Cause> {
    vector.as_slice().map(List::new).ok_or(HAS_NULL)
}

const HAS_NULL: Cause = &Fault::invalid_input("a vector cannot hold NULL");

#[inline]
fn pairs<'a, T: Copy>(
    a: List<'a, T>,
    b: List<'a, T>,
) -> Result<impl Iterator<Item = (T, T)> + Clone, Cause> {
    const UNEQUAL: Cause = &Fault::invalid_input("the vectors have different lengths");
    match (a.as_slice().ok_or(HAS_NULL)?, b.as_slice().ok_or(HAS_NULL)?) {
        (a, b) if a.len() == b.len() => Ok(a.iter().copied().zip(b.iter().copied())),
        _ => Err(UNEQUAL),
    }
}

/// `list_inner_product`.
#[inline]
pub fn inner_product<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<T, Cause> {
    Ok(pairs(a, b)?.fold(T::from(0.0), |sum, (x, y)| sum.plus_product(x, y)))
}

/// `list_distance`.
#[inline]
pub fn distance<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<T, Cause> {
    Ok(pairs(a, b)?.fold(T::from(0.0), |sum, (x, y)| sum.plus_product(x - y, x - y)).root())
}

/// The inner product, and the product of the squared lengths.
#[inline]
fn cosine_parts<T: Real>(pairs: impl Iterator<Item = (T, T)>) -> (T, T) {
    let [product, left, right] = pairs.fold([T::from(0.0); 3], |[product, left, right], (x, y)| {
        [product.plus_product(x, y), left.plus_product(x, x), right.plus_product(y, y)]
    });
    (product, left * right)
}

/// The same for vectors that are scaled to a greatest element of 1, so that nothing overflows.
#[cold]
fn scaled_cosine_parts<T: Real>(pairs: impl Iterator<Item = (T, T)> + Clone) -> (T, T) {
    let zeros = (T::from(0.0), T::from(0.0));
    let most = pairs.clone().fold(zeros, |most, (x, y)| (most.0.at_least(x), most.1.at_least(y)));
    cosine_parts(pairs.map(|(x, y)| (x / most.0, y / most.1)))
}

/// `list_cosine_similarity`; `None` for empty lists.
#[inline]
pub fn cosine_similarity<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<Option<T>, Cause> {
    let pairs = pairs(a, b)?;
    let (product, squares) = match cosine_parts(pairs.clone()) {
        (product, squares) if product.into().is_finite() && squares.is_normal() => {
            (product, squares)
        }
        _ => scaled_cosine_parts(pairs),
    };
    Ok((!a.is_empty()).then(|| (product / squares.root()).within_one()))
}

/// `array_cross_product`, of three elements each.
#[inline]
pub fn cross_product<'a, T: Real>(
    arena: &'a Arena,
    a: List<'_, T>,
    b: List<'_, T>,
) -> Result<List<'a, T>, Cause> {
    let axes = collect(arena, a.len(), pairs(a, b)?)?;
    let product = (0..axes.len()).map(|at| {
        let [next, last] = [1, 2].map(|step| axes[(at + step) % axes.len()]);
        (-(last.0 * next.1)).plus_product(next.0, last.1)
    });
    Ok(List::new(collect(arena, axes.len(), product)?))
}
