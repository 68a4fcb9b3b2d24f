//! The vector operations in AVX2 and in AVX-512.
//!
//! A value of either type exists only once the processor is known to have its instructions.
#![allow(unsafe_code)]

use super::{RUN, Real, Work};

macro_rules! instruction_set {
    ($name:ident: $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(());

        impl $name {
            pub fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            #[inline]
            pub(super) fn enter(self, work: impl Work) {
                $(#[target_feature(enable = $feature)])+
                fn enabled(isa: $name, work: impl Work) {
                    work.run(isa);
                }
                // SAFETY: `self` shows that the features were detected.
                unsafe { enabled(self, work) }
            }
        }
    };
}

instruction_set!(Avx2: "avx2", "bmi1", "bmi2", "popcnt");
instruction_set!(Avx512: "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "bmi1", "bmi2", "popcnt");

/// The methods that only move bits: `$and`, `$or` and `$xor` work on each of the `$parts`.
macro_rules! bitwise {
    ([$vector:ty; $parts:literal], $($method:ident: $intrinsic:ident [$($at:literal),+]),+) => {
        type Bits = [$vector; $parts];

        #[inline(always)]
        fn load(self, line: &Line) -> Self::Bits {
            // SAFETY: both types are 64 bytes, and any bytes are a value of either.
            unsafe { transmute::<Line, Self::Bits>(*line) }
        }

        #[inline(always)]
        fn store(self, bits: Self::Bits) -> Line {
            // SAFETY: as for `load`.
            unsafe { transmute::<Self::Bits, Line>(bits) }
        }

        $(#[inline(always)]
        fn $method(self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
            // SAFETY: `self` shows that the processor has the instruction.
            unsafe { [$($intrinsic(a[$at], b[$at])),+] }
        })+
    };
}

/// [`Isa::combine`](super::Isa::combine), from the intrinsics for each type, in the order of the operations.
macro_rules! combine {
    ($bits:ty, $($size:literal => $vector:ty: $add:ident $subtract:ident $divide:ident $max:ident),+) => {
        #[inline(always)]
        fn combine<T: Real>(self, operation: Operation, mut a: Self::Bits, b: Self::Bits) -> Self::Bits {
            for (to, b) in a.iter_mut().zip(b) {
                $(if size_of::<T>() == $size {
                    // SAFETY: `self` shows that the processor has the instructions, and any bytes are numbers.
                    *to = unsafe {
                        let (a, b) = (transmute::<$bits, $vector>(*to), transmute::<$bits, $vector>(b));
                        transmute::<$vector, $bits>(match operation {
                            Operation::Add => $add(a, b),
                            Operation::Subtract => $subtract(a, b),
                            Operation::Divide => $divide(a, b),
                            // It gives its second operand unless the first is greater.
                            Operation::Raise => $max(b, a),
                        })
                    };
                })+
            }
            a
        }
    };
}

/// Where the two types are the same, this names the type and costs nothing.
#[inline(always)]
fn converted<T: Real, S: Real>(values: &[T; RUN]) -> [S; RUN] {
    let mut all = [S::ZERO; RUN];
    all.iter_mut().zip(values).for_each(|(to, from)| *to = S::narrow(from.widen()));
    all
}

mod avx2;
mod avx512;
