//! Lists and structs, which hold pointers, and so are made when a pack is opened.
//!
//! A value that may be NULL follows a byte that says whether it is there. Text and a list follow
//! their length, a `u32`, and a list's elements then have such bytes only if one more says so.

use super::reader::utf8;
use super::{Cell, Reader, cell};
use crate::PackErrorKind;
use crate::{
    Bytes, Date, Decimal, Field, Interval, List, Opt, PackError, Str, Time, Timestamp, Uuid,
};

/// A value in a column of lists or structs.
pub trait Nested<'a>: Copy {
    /// Takes the next one.
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError>;
}

impl<'a> Reader<'a> {
    /// The next field, all the values of such a column.
    pub fn nested<T: Nested<'a>>(&mut self) -> Result<Box<[T]>, PackError> {
        let bytes = self.bytes()?;
        let mut from = self.within(bytes);
        core::iter::from_fn(|| (!from.is_done()).then(|| T::take(&mut from))).collect()
    }
}

/// The value that a cell points at.
#[inline(always)]
pub fn nth<T: Field>(values: &[T], index: u32) -> T {
    values.get(index as usize).copied().unwrap_or(T::PLACEHOLDER)
}

fn plain<T: Cell>(from: &mut Reader<'_>) -> Result<T, PackError> {
    Ok(cell(from.take(size_of::<T>())?, 0))
}

macro_rules! plain {
    ($([$($generics:tt)*] $ty:ty: $make:expr;)+) => {$(
        impl<'a, $($generics)*> Nested<'a> for $ty {
            #[inline]
            fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
                plain(from).map($make)
            }
        }
    )+};
    ($($ty:ty),+) => {
        plain!($([] $ty: core::convert::identity;)+);
    };
}

plain!(bool, i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, f32, f64, Interval);
plain! {
    [] Uuid: Self::from_u128;
    [] Date: Self::from_days;
    [] Time: Self::from_micros;
    [const DIGITS: u8] Timestamp<DIGITS>: Self::from_ticks;
}

impl<'a, const P: u8, const S: u8> Nested<'a> for Decimal<P, S> {
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
        let unscaled = if P <= 18 { plain::<i64>(from)?.into() } else { plain::<i128>(from)? };
        Ok(Self::from_raw(unscaled as _))
    }
}

impl<'a> Nested<'a> for Bytes<'a> {
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
        let len: u32 = plain(from)?;
        from.take(len as usize).map(Self::new)
    }
}

impl<'a> Nested<'a> for Str<'a> {
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
        utf8(Bytes::take(from)?.as_bytes()).map(Self::new)
    }
}

impl<'a, T: Nested<'a> + Field> Nested<'a> for Opt<T> {
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
        if plain(from)? { T::take(from).map(Self::new) } else { Ok(Self::NULL) }
    }
}

impl<'a, T: Nested<'a> + Field> Nested<'a> for List<'a, T> {
    fn take(from: &mut Reader<'a>) -> Result<Self, PackError> {
        let (len, has_nulls) = (plain::<u32>(from)? as usize, plain::<bool>(from)?);
        // Each element takes a byte at least.
        if len > from.rest.len() {
            return Err(PackError::damaged("a list is longer than its column"));
        }
        let full = |_| PackError::new(PackErrorKind::Io, "there is no memory for the pack's lists");
        let values = from.arena.filled(len, T::PLACEHOLDER).map_err(full)?;
        if !has_nulls {
            values.iter_mut().try_for_each(|value| T::take(from).map(|taken| *value = taken))?;
            return Ok(Self::new(values));
        }
        let flags = from.arena.filled(len, false).map_err(full)?;
        for (flag, value) in flags.iter_mut().zip(values.iter_mut()) {
            (*flag, *value) = Opt::take(from)?.parts();
        }
        Ok(Self::from_parts(values, Some(flags)))
    }
}
