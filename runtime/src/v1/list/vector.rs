//! Distances between vectors. Each sum runs from the first element, as DuckDB's does.

use core::ops::{Add, Div, Mul, Sub};

use super::super::{Arena, Cause, Fault, List};
use super::collect;

/// `f32` or `f64`.
pub trait Real:
    Copy + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// The square root.
    fn root(self) -> Self;
    /// The nearest number from -1 to 1, or NaN.
    fn within_one(self) -> Self;
    /// Whether it is finite, and neither zero nor subnormal.
    fn is_normal(self) -> bool;
    /// The greater of itself and the magnitude of `x`, unless that is NaN.
    fn max_magnitude(self, x: Self) -> Self;
}

macro_rules! reals {
    ($($ty:ty),+) => {
        $(impl Real for $ty {
            #[inline]
            fn root(self) -> Self {
                self.sqrt()
            }

            #[inline]
            fn within_one(self) -> Self {
                self.clamp(-1.0, 1.0)
            }

            #[inline]
            fn is_normal(self) -> bool {
                self.is_normal()
            }

            #[inline]
            fn max_magnitude(self, x: Self) -> Self {
                self.max(x.abs())
            }
        })+
    };
}

reals!(f32, f64);

#[inline]
fn pairs<'a, T: Copy>(
    a: List<'a, T>,
    b: List<'a, T>,
) -> Result<impl Iterator<Item = (T, T)>, Cause> {
    const HAS_NULL: Cause = &Fault::invalid_input("a vector cannot hold NULL");
    const UNEQUAL: Cause = &Fault::invalid_input("the vectors have different lengths");
    match (a.as_slice().ok_or(HAS_NULL)?, b.as_slice().ok_or(HAS_NULL)?) {
        (a, b) if a.len() == b.len() => Ok(a.iter().copied().zip(b.iter().copied())),
        _ => Err(UNEQUAL),
    }
}

/// `list_inner_product`.
#[inline]
pub fn inner_product<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<T, Cause> {
    Ok(pairs(a, b)?.fold(T::from(0.0), |sum, (x, y)| sum + x * y))
}

/// `list_distance`.
#[inline]
pub fn distance<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<T, Cause> {
    Ok(pairs(a, b)?.fold(T::from(0.0), |sum, (x, y)| sum + (x - y) * (x - y)).root())
}

/// `list_cosine_similarity`; `None` for empty lists.
#[inline]
pub fn cosine_similarity<T: Real>(a: List<'_, T>, b: List<'_, T>) -> Result<Option<T>, Cause> {
    let (mut product, mut norms) = product_and_norms(pairs(a, b)?);
    // Where a sum left the normal range, DuckDB starts again with each vector scaled to at most 1.
    if !norms.is_normal() || !T::from(1.0).max_magnitude(product).is_normal() {
        let (left, right) = pairs(a, b)?.fold((T::from(0.0), T::from(0.0)), |most, (x, y)| {
            (most.0.max_magnitude(x), most.1.max_magnitude(y))
        });
        (product, norms) = product_and_norms(pairs(a, b)?.map(|(x, y)| (x / left, y / right)));
    }
    Ok((!a.is_empty()).then(|| (product / norms.root()).within_one()))
}

/// The inner product, and the product of the squared lengths.
#[inline]
fn product_and_norms<T: Real>(pairs: impl Iterator<Item = (T, T)>) -> (T, T) {
    let [product, left, right] = pairs.fold([T::from(0.0); 3], |sums, (x, y)| {
        [sums[0] + x * y, sums[1] + x * x, sums[2] + y * y]
    });
    (product, left * right)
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
        next.0 * last.1 - last.0 * next.1
    });
    Ok(List::new(collect(arena, axes.len(), product)?))
}
