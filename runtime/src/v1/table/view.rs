//! Bytes seen as numbers, with no copy and no work at start-up.
#![allow(unsafe_code)]

/// Bytes that start on a cache line.
#[repr(C, align(64))]
pub struct Aligned<const N: usize>(pub [u8; N]);

mod sealed {
    pub trait Sealed {}
}

/// A type of which any bytes are a value.
pub trait Number: Copy + sealed::Sealed {}

macro_rules! numbers {
    ($($ty:ty),+) => {$(
        impl sealed::Sealed for $ty {}
        impl Number for $ty {}
    )+};
}

numbers!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

impl<const N: usize> Aligned<N> {
    /// The little-endian numbers that the bytes spell.
    #[inline(always)]
    pub const fn numbers<T: Number>(&self) -> &[T] {
        const {
            let is_native = size_of::<T>() == 1 || cfg!(target_endian = "little");
            assert!(is_native, "large tables need a little-endian target");
        }
        // SAFETY: the bytes are aligned for every `Number`, any bytes are one, and the slice ends
        // within them.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr().cast(), N / size_of::<T>()) }
    }
}
