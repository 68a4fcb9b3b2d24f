//! The steps between a model's forests and layers. All but the first two ignore NULL.

use super::Real;
use crate::__v1::{Arena, Full, List};

type Made<'a, T> = Result<List<'a, T>, Full>;

/// A list of `count` values, which `fill` sets.
#[inline(always)]
fn make<T: Real>(arena: &Arena, count: usize, fill: impl FnOnce(&mut [T])) -> Made<'_, T> {
    let values = arena.filled(count, T::ZERO)?;
    fill(values);
    Ok(List::new(values))
}

#[inline(always)]
fn map<'a, S: Copy, T: Real>(arena: &'a Arena, x: List<'_, S>, f: impl Fn(S) -> T) -> Made<'a, T> {
    Ok(List::new(arena.slots(x.len())?.map(x.parts().0, f)))
}

/// A copy of `x`, as `change` leaves it.
#[inline(always)]
fn edit<'a, T: Real>(
    arena: &'a Arena,
    x: List<'_, T>,
    change: impl FnOnce(&mut [T]),
) -> Made<'a, T> {
    make(arena, x.len(), |values| {
        values.copy_from_slice(x.parts().0);
        change(values);
    })
}

/// A list of features, with NaN for NULL.
#[inline]
pub fn features<'a, T: Real>(arena: &'a Arena, x: List<'a, T>) -> Made<'a, T> {
    let (values, Some(validity)) = x.parts() else { return Ok(x) };
    make(arena, x.len(), |out| {
        for ((out, &value), &valid) in out.iter_mut().zip(values).zip(validity) {
            *out = if valid { value } else { T::narrow(f64::NAN) };
        }
    })
}

/// Whether no element is NULL, NaN or infinite.
#[inline]
pub fn are_finite<T: Real>(x: List<'_, T>) -> bool {
    let largest = T::narrow(f64::INFINITY);
    x.as_slice()
        .is_some_and(|x| x.iter().fold(true, |all, &x| all & (x < largest) & (-x < largest)))
}

/// The integer with these digits in base `1 << bits`, the lowest first; `None` if they are NaN.
#[inline]
pub fn join_digits(digits: List<'_, f64>, bits: u32) -> Option<i128> {
    digits.parts().0.iter().rev().try_fold(0_i128, |high, &digit| {
        (!digit.is_nan()).then(|| high.wrapping_shl(bits).wrapping_add((digit as i64).into()))
    })
}

/// With NaN in place of `marker`.
#[inline]
pub fn without<'a, T: Real>(arena: &'a Arena, x: List<'_, T>, marker: T) -> Made<'a, T> {
    map(arena, x, |x| if x == marker { T::narrow(f64::NAN) } else { x })
}

/// The same numbers in another precision.
#[inline]
pub fn convert<'a, S: Real, T: Real>(arena: &'a Arena, x: List<'_, S>) -> Made<'a, T> {
    map(arena, x, |x| T::narrow(x.widen()))
}

/// The elements at positions from 0.
#[inline]
pub fn gather<'a, T: Real>(arena: &'a Arena, x: List<'_, T>, at: List<'_, i32>) -> Made<'a, T> {
    map(arena, at, |at| x.parts().0.get(at as usize).copied().unwrap_or(T::ZERO))
}

/// The `values` at positions from 0, or from the end if negative; NaN where there is none.
#[inline]
pub fn pick<'a, T: Real>(arena: &'a Arena, at: List<'_, T>, values: List<'_, T>) -> Made<'a, T> {
    map(arena, at, |at| {
        let at = at.widen() + if at < T::ZERO { values.len() as f64 } else { 0.0 };
        let value = values.parts().0.get(at as usize).filter(|_| at >= 0.0);
        value.copied().unwrap_or(T::narrow(f64::NAN))
    })
}

/// The position of each among sorted `keys`, or else their number.
#[inline]
pub fn position<'a, T: Real>(arena: &'a Arena, x: List<'_, T>, keys: List<'_, T>) -> Made<'a, T> {
    let keys = keys.parts().0;
    map(arena, x, |x| {
        let at = keys.partition_point(|&key| key < x);
        T::narrow(if keys.get(at) == Some(&x) { at } else { keys.len() } as f64)
    })
}

/// One list after the other.
#[inline]
pub fn concat<'a, T: Real>(arena: &'a Arena, a: List<'_, T>, b: List<'_, T>) -> Made<'a, T> {
    make(arena, a.len() + b.len(), |out| {
        let (front, back) = out.split_at_mut(a.len());
        front.copy_from_slice(a.parts().0);
        back.copy_from_slice(b.parts().0);
    })
}

macro_rules! pairwise {
    ($($(#[$doc:meta])+ $name:ident($a:ident, $b:ident) $body:block)+) => {
        $($(#[$doc])+
        #[inline]
        pub fn $name<'a, T: Real>(arena: &'a Arena, a: List<'_, T>, b: List<'_, T>) -> Made<'a, T> {
            make(arena, a.len(), |out| {
                for ((out, &$a), &$b) in out.iter_mut().zip(a.parts().0).zip(b.parts().0) {
                    *out = $body;
                }
            })
        })+
    };
}

pairwise! {
    /// `a + b`.
    add(a, b) { a + b }
    /// `a - b`.
    subtract(a, b) { a - b }
    /// `a * b`.
    multiply(a, b) { a * b }
    /// `a / b`.
    divide(a, b) { a / b }
    /// `a`, but no less than `b`. NaN stays.
    at_least(a, b) { if a < b { b } else { a } }
    /// `a`, but no more than `b`. NaN stays.
    at_most(a, b) { if a > b { b } else { a } }
    /// 1 where `a > b`, and else 0.
    exceeds(a, b) { if a > b { T::ONE } else { T::ZERO } }
    /// 1 where `a == b`, and else 0.
    equals(a, b) { if a == b { T::ONE } else { T::ZERO } }
    /// The greater, or NaN if either is.
    greater(a, b) { if a > b || a.widen().is_nan() { a } else { b } }
    /// `a` to the power `b`.
    power(a, b) { if b.widen() == 2.0 { a * a } else { T::narrow(a.widen().powf(b.widen())) } }
    /// `a` where `b` is not 0, and else the zero that changes no sum.
    keep(a, b) { if b == T::ZERO { -T::ZERO } else { a } }
    /// `b` where `a` is NaN, and else `a`.
    impute(a, b) { if a.widen().is_nan() { b } else { a } }
    /// `a`, times `b` where it is negative.
    leak(a, b) { if a < T::ZERO { a * b } else { a } }
}

macro_rules! elementwise {
    ($($(#[$doc:meta])+ $name:ident($x:ident) $body:block)+) => {
        $($(#[$doc])+
        #[inline]
        pub fn $name<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
            map(arena, x, |$x| $body)
        })+
    };
}

elementwise! {
    /// `-x`.
    negate(x) { -x }
    /// `|x|`.
    abs(x) { T::narrow(x.widen().abs()) }
    /// `x` without its fraction.
    trunc(x) { T::narrow(x.widen().trunc()) }
    /// The square root.
    sqrt(x) { T::narrow(x.widen().sqrt()) }
    /// The exponential.
    exp(x) { x.exp() }
    /// The natural logarithm.
    ln(x) { T::narrow(x.widen().ln()) }
    /// The hyperbolic tangent.
    tanh(x) { T::narrow(x.widen().tanh()) }
    /// `1 / (1 + exp(-x))`.
    logistic(x) { T::ONE / (T::ONE + (-x).exp()) }
    /// `ln(1 + exp(x))`.
    softplus(x) {
        let smooth = x.widen().exp().ln_1p();
        if smooth == f64::INFINITY { x } else { T::narrow(smooth) }
    }
}

/// The position and the value of the first of the greatest.
#[inline(always)]
fn greatest<T: Real>(values: &[T]) -> (usize, T) {
    let all = values.iter().copied().enumerate();
    all.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or((0, T::ZERO))
}

/// Divides by `by`, unless that is zero.
#[inline(always)]
fn scale<T: Real>(values: &mut [T], by: f64) {
    if by != 0.0 {
        values.iter_mut().for_each(|value| *value = *value / T::narrow(by));
    }
}

/// Exponentials that sum to one. As in LightGBM and XGBoost, they are summed in `f64`.
#[inline]
pub fn softmax<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    let most = greatest(x.parts().0).1;
    make(arena, x.len(), |out: &mut [T]| {
        out.iter_mut().zip(x.parts().0).for_each(|(out, &x)| *out = (x - most).exp());
        scale(out, out.iter().map(|value| value.widen()).sum());
    })
}

/// A list of one number: the position of the greatest.
#[inline]
pub fn argmax<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    make(arena, 1, |out| out.fill(T::narrow(greatest(x.parts().0).0 as f64)))
}

/// In ascending order.
#[inline]
pub fn sort<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    edit(arena, x, |x| x.sort_unstable_by(|a, b| a.widen().total_cmp(&b.widen())))
}

/// Divided by the sum of the magnitudes.
#[inline]
pub fn normalize_l1<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    edit(arena, x, |x| scale(x, x.iter().map(|x| x.widen().abs()).sum()))
}

/// Divided by the Euclidean length.
#[inline]
pub fn normalize_l2<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    edit(arena, x, |x| scale(x, x.iter().map(|x| x.widen() * x.widen()).sum::<f64>().sqrt()))
}

/// Divided by the greatest.
#[inline]
pub fn normalize_max<'a, T: Real>(arena: &'a Arena, x: List<'_, T>) -> Made<'a, T> {
    edit(arena, x, |x| scale(x, greatest(x).1.widen()))
}
