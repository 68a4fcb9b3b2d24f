//! The functions of the platform's maths library, which DuckDB calls too.
//!
//! Outside its domain each gives NaN or an infinity, and no error. None is cheap, so generated
//! code calls one only where its result is needed.

use core::hint::{black_box, cold_path};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use libm as c;

use super::number::Float;

/// Rust has none of these, or formulas of its own that round differently.
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
#[allow(unsafe_code)]
mod c {
    // SAFETY: these are C99's declarations, and the functions are defined for every argument.
    unsafe extern "C" {
        pub safe fn acosh(value: f64) -> f64;
        pub safe fn asinh(value: f64) -> f64;
        pub safe fn atanh(value: f64) -> f64;
        // Rust links a `cbrt` of its own under that name. glibc's has a second one.
        #[cfg_attr(all(target_os = "linux", target_env = "gnu"), link_name = "cbrtf64")]
        pub safe fn cbrt(value: f64) -> f64;
        pub safe fn tgamma(value: f64) -> f64;
        #[cfg(not(unix))]
        pub safe fn lgamma(value: f64) -> f64;
        #[cfg(unix)]
        safe fn lgamma_r(value: f64, sign: &mut core::ffi::c_int) -> f64;
    }

    /// On Unix, `lgamma` itself writes to a global.
    #[cfg(unix)]
    pub fn lgamma(value: f64) -> f64 {
        lgamma_r(value, &mut 0)
    }
}

macro_rules! unary {
    ($($name:ident = $function:path),+ $(,)?) => {
        $(#[doc = concat!("`", stringify!($name), "(value)`.")]
        #[inline]
        pub fn $name(value: f64) -> f64 {
            $function(value)
        })+
    };
}

unary! {
    exp = f64::exp, cbrt = c::cbrt,
    sin = f64::sin, cos = f64::cos, tan = f64::tan,
    asin = f64::asin, acos = f64::acos, atan = f64::atan,
    sinh = f64::sinh, cosh = f64::cosh, tanh = f64::tanh,
    asinh = c::asinh, acosh = c::acosh, atanh = c::atanh, gamma = c::tgamma, lgamma = c::lgamma,
}

/// Logarithms are mostly taken of counts, so those of the whole numbers below this have a table.
const TABULATED: usize = 1 << 13;

/// A function, with a table that is filled as it is used: only the platform's library knows its
/// own bits. An entry holds them inverted, or else 0.
#[inline(always)]
fn tabulated(table: &[AtomicU64; TABULATED], function: impl Fn(f64) -> f64, value: f64) -> f64 {
    // Adding this leaves a small whole number in the low bits.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let whole = (value + SHIFT).to_bits() as usize % TABULATED;
    let is_whole = f64::from(whole as i32).to_bits() == value.to_bits();
    if is_whole && let known @ 1.. = table[whole].load(Relaxed) {
        return f64::from_bits(!known);
    }
    cold_path();
    let result = function(value);
    if is_whole {
        table[whole].store(!result.to_bits(), Relaxed);
    }
    result
}

macro_rules! logarithms {
    ($($name:ident),+) => {
        $(#[doc = concat!("`", stringify!($name), "(value)`.")]
        #[inline]
        pub fn $name(value: f64) -> f64 {
            static TABLE: [AtomicU64; TABULATED] = [const { AtomicU64::new(0) }; TABULATED];
            tabulated(&TABLE, f64::$name, value)
        })+
    };
}

logarithms!(ln, log2, log10);

/// `pow(base, exponent)`.
#[inline]
pub fn pow(base: f64, exponent: f64) -> f64 {
    // Given a constant, LLVM would multiply or call `exp2` instead, and round differently.
    black_box(base).powf(black_box(exponent))
}

/// `atan2(y, x)`.
#[inline]
pub fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

/// `a % b`.
#[inline]
pub fn remainder<F: Float>(a: F, b: F) -> F {
    a % b
}
