//! Activations for networks, whose libraries approximate them too. In `f32` they make no call, so
//! a loop of them is vectorised.

use core::f32::consts::LOG2_E;

use super::Real;
use super::simd::{Isa, Work};

/// What a layer applies to its sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    Identity,
    /// `x`, but no less than 0.
    Relu,
    /// `1 / (1 + exp(-x))`.
    Logistic,
    /// The hyperbolic tangent.
    Tanh,
    /// Exponentials that sum to one.
    Softmax,
}

impl Activation {
    pub(super) const ALL: [Self; 5] =
        [Self::Identity, Self::Relu, Self::Logistic, Self::Tanh, Self::Softmax];

    /// Applies it to rows of `width`, a multiple of 8. For a softmax, they are filled up with
    /// negative infinity.
    #[inline(always)]
    pub fn apply<T: Real>(self, rows: &mut [T], width: usize) {
        match self {
            Self::Identity => {}
            Self::Relu => each(rows, |x| if x < T::ZERO { T::ZERO } else { x }),
            Self::Logistic => each(
                rows,
                #[inline(always)]
                |x| logistic(x),
            ),
            Self::Tanh => each(
                rows,
                #[inline(always)]
                |x| tanh(x),
            ),
            Self::Softmax => {
                for row in rows.chunks_exact_mut(width) {
                    let most = reduce(row, |a, b| if b > a { b } else { a });
                    each_of_eight(row, |x| x - most);
                }
                decay_all(rows);
                for row in rows.chunks_exact_mut(width) {
                    let sum = reduce(row, T::add);
                    each_of_eight(row, |power| power / sum);
                }
            }
        }
    }

    pub(super) fn of<T: Real>(self, rows: &mut [T], width: usize) -> impl Work {
        Apply { activation: self, rows, width }
    }
}

struct Apply<'a, T> {
    activation: Activation,
    rows: &'a mut [T],
    width: usize,
}

impl<T: Real> Work for Apply<'_, T> {
    #[inline(always)]
    fn run(self, _: impl Isa) {
        self.activation.apply(self.rows, self.width);
    }
}

#[inline(always)]
fn each<T: Real>(values: &mut [T], f: impl Fn(T) -> T) {
    for x in values {
        *x = f(*x);
    }
}

/// The exponentials of numbers that are not positive.
#[inline(always)]
pub(super) fn decay_all<T: Real>(values: &mut [T]) {
    each(
        values,
        #[inline(always)]
        |x| decay(x),
    );
}

/// For a short row, which a long loop's vectors would pass by.
#[inline(always)]
fn each_of_eight<T: Real>(row: &mut [T], f: impl Fn(T) -> T) {
    for eight in row.as_chunks_mut::<8>().0 {
        each(eight, &f);
    }
}

/// Combines eight lanes apart, and then those by halves.
#[inline(always)]
fn reduce<T: Real>(row: &[T], f: impl Fn(T, T) -> T) -> T {
    let Some((&(mut lanes), rest)) = row.as_chunks::<8>().0.split_first() else { return T::ZERO };
    for next in rest {
        for (lane, &next) in lanes.iter_mut().zip(next) {
            *lane = f(*lane, next);
        }
    }
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| f(lanes[at], lanes[at + 4]));
    f(f(a, c), f(b, d))
}

/// The exponential of a number that is not positive, within 3 units in the last place.
#[inline(always)]
fn decay<T: Real>(x: T) -> T {
    /// Adding this rounds to a whole number, and leaves that in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    /// The logarithm of two, in a part whose multiples are exact, and the rest.
    const LN_2: [f32; 2] = [355.0 / 512.0, (core::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    /// Below this the result is subnormal.
    const LEAST: f32 = -87.0;
    if size_of::<T>() > 4 {
        return x.exp();
    }
    let x = x.widen() as f32;
    let rounded = x * LOG2_E + ROUNDER;
    let (twos, power) = (rounded - ROUNDER, (rounded.to_bits().wrapping_add(127)) << 23);
    let r = x - twos * LN_2[0] - twos * LN_2[1];
    // The Taylor series, grouped so that few steps wait for each other.
    let square = r * r;
    let high = (1.0 / 24.0 + r * (1.0 / 120.0)) + square * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let series = 1.0 + (r + square * (0.5 + r * (1.0 / 6.0)) + square * square * high);
    // A mask, since the compiler would make a branch of a choice.
    let kept = u32::from(x < LEAST).wrapping_sub(1);
    T::narrow(f32::from_bits((series * f32::from_bits(power)).to_bits() & kept).into())
}

#[inline(always)]
fn negative<T: Real>(x: T) -> T {
    T::narrow(-x.widen().abs())
}

#[inline(always)]
fn logistic<T: Real>(x: T) -> T {
    let small = decay(negative(x));
    (if x < T::ZERO { small } else { T::ONE }) / (T::ONE + small)
}

#[inline(always)]
fn tanh<T: Real>(x: T) -> T {
    if size_of::<T>() > 4 {
        return T::narrow(x.widen().tanh());
    }
    let x = x.widen() as f32;
    let (small, square) = (decay(-2.0 * x.abs()), x * x);
    // Near zero the quotient would lose its digits.
    let series = x + x * square * (-1.0 / 3.0 + square * (2.0 / 15.0 - square * (17.0 / 315.0)));
    let quotient = ((1.0 - small) / (1.0 + small)).copysign(x);
    T::narrow(if square < 0.03 { series } else { quotient }.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_are_as_close_as_f32_allows() {
        let near = (-2000..2000).map(|at| at as f32 / 4001.0);
        for x in near.chain((-8600..8600).map(|at| at as f32 / 100.01)) {
            let wide = f64::from(x);
            let exact = [(-wide.abs()).exp(), 1.0 / (1.0 + (-wide).exp()), wide.tanh()];
            for (ours, exact) in [decay(-x.abs()), logistic(x), tanh(x)].into_iter().zip(exact) {
                assert!((f64::from(ours) - exact).abs() <= 3e-7 * exact.abs(), "{x}");
            }
        }
        let far = [f32::NEG_INFINITY, -1e30, 200.0, f32::INFINITY];
        assert_eq!(far.map(logistic), [0.0, 0.0, 1.0, 1.0]);
        assert_eq!(far.map(tanh), [-1.0, -1.0, 1.0, 1.0]);
        assert!(logistic(f32::NAN).is_nan() && tanh(f32::NAN).is_nan());
    }
}
