//! The functions of the platform's maths library, which DuckDB calls too.
//!
//! Outside its domain each gives NaN or an infinity, and no error. None is cheap, so generated
//! code calls one only where its result is needed.

use core::hint::black_box;

use super::number::Float;

/// Rust has none of these, or formulas of its own that round differently.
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
    exp = f64::exp, ln = f64::ln, log2 = f64::log2, log10 = f64::log10, cbrt = c::cbrt,
    sin = f64::sin, cos = f64::cos, tan = f64::tan,
    asin = f64::asin, acos = f64::acos, atan = f64::atan,
    sinh = f64::sinh, cosh = f64::cosh, tanh = f64::tanh,
    asinh = c::asinh, acosh = c::acosh, atanh = c::atanh, gamma = c::tgamma, lgamma = c::lgamma,
}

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
