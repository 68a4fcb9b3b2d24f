//! From memory that C filled to values that Rust may trust.
//!
//! Nothing behind a NULL is read, since C may have left it uninitialised.

use core::slice;

use super::{Failure, Status};
use crate::__v1::host::{Column, Type};
use crate::__v1::time::DAY;
use crate::{Arena, Bytes, Date, Decimal, Field, Interval, List, Opt, Str, Time, Timestamp, Uuid};

/// A type that C can write.
pub trait Import<'a>: Copy + 'a {
    /// Whether any bits are a value.
    const IS_PLAIN: bool = false;

    /// A checked copy.
    ///
    /// # Safety
    ///
    /// `from` is aligned, and points to the header's type for `Self`. Each pointer in there that is
    /// neither null nor behind a NULL points to as many values as its length says, for all of `'a`.
    unsafe fn import(from: *const Self, ty: &Type, arena: &'a Arena) -> Result<Self, Failure>;
}

/// Imports the field at `at` of a struct of the type `ty`.
///
/// # Safety
///
/// As for [`Import::import`].
#[inline]
pub unsafe fn field<'a, T: Import<'a>>(
    from: *const T,
    ty: &Type,
    at: usize,
    arena: &'a Arena,
) -> Result<T, Failure> {
    let column = &ty.fields()[at];
    // SAFETY: our caller promises the same.
    unsafe { T::import(from, &column.ty, arena) }
        .map_err(|failure| Failure { column: column.name, ..failure })
}

/// Checks a call's two pointers, and gives copies of its rows. A failure comes with its row's
/// position, or `usize::MAX`.
///
/// # Safety
///
/// Unless it is null or misaligned, `rows` points to `count` rows as [`Import::import`] wants them.
#[inline]
pub(super) unsafe fn copy<'a, R: Import<'a> + Default, O>(
    (rows, count): (*const R, usize),
    columns: &'static [Column],
    (out, capacity): (*mut O, usize),
    arena: &'a Arena,
) -> Result<&'a [R], (usize, Failure)> {
    let copies = check_pointer(rows, count)
        .and(check_pointer(out, capacity))
        .and_then(|()| Ok(arena.filled(count, R::default())?))
        .map_err(|failure| (usize::MAX, failure))?;
    let ty = Type::Struct(columns);
    for (at, copy) in copies.iter_mut().enumerate() {
        // SAFETY: `rows` points to `count` rows.
        *copy = unsafe { R::import(rows.add(at), &ty, arena) }.map_err(|failure| (at, failure))?;
    }
    Ok(copies)
}

/// # Safety
///
/// Unless it is null, `start` points to `len` bytes for all of `'a`.
pub(super) unsafe fn bytes<'a>(start: *const u8, len: usize) -> Result<&'a [u8], Failure> {
    // SAFETY: our caller promises the same.
    unsafe { RawSlice { start, len }.get() }
}

/// Any pointer will do for no values.
#[inline]
fn check_pointer<T>(start: *const T, len: usize) -> Result<(), Failure> {
    if len == 0 {
        Ok(())
    } else if start.is_null() {
        Err(Failure::new(Status::NullPointer, "a pointer is null, but its length is not 0"))
    } else if !start.is_aligned() {
        Err(Failure::invalid("a pointer is misaligned"))
    } else if len > isize::MAX as usize / size_of::<T>().max(1) {
        Err(Failure::invalid("a length is larger than any memory"))
    } else {
        Ok(())
    }
}

/// The layout of [`Str`] and [`Bytes`].
#[repr(C)]
struct RawSlice<T> {
    start: *const T,
    len: usize,
}

/// The layout of [`List`].
#[repr(C)]
struct RawList<T> {
    values: RawSlice<T>,
    flags: *const u8,
}

/// The layout of [`Opt`].
#[repr(C)]
struct RawOpt<T> {
    flag: u8,
    value: T,
}

impl<T> RawSlice<T> {
    /// # Safety
    ///
    /// Unless it is null, `start` points to `len` valid values for all of `'a`.
    #[inline]
    unsafe fn get<'a>(&self) -> Result<&'a [T], Failure> {
        check_pointer(self.start, self.len)?;
        // SAFETY: the pointer was checked, and our caller promises the values.
        Ok(if self.len == 0 { &[] } else { unsafe { slice::from_raw_parts(self.start, self.len) } })
    }
}

macro_rules! plain {
    ($($([$($generics:tt)*])? $ty:ident $(<$digits:ident>)?),+) => {$(
        impl<'a, $($($generics)*)?> Import<'a> for $ty $(<$digits>)? {
            const IS_PLAIN: bool = true;

            #[inline]
            unsafe fn import(from: *const Self, _: &Type, _: &Arena) -> Result<Self, Failure> {
                // SAFETY: any bits are a value.
                Ok(unsafe { *from })
            }
        }
    )+};
}

plain!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, f32, f64);
plain!(Date, Interval, Uuid, [const DIGITS: u8] Timestamp<DIGITS>);

impl Import<'_> for bool {
    #[inline]
    unsafe fn import(from: *const Self, _: &Type, _: &Arena) -> Result<Self, Failure> {
        // SAFETY: it is a byte.
        Ok(unsafe { *from.cast::<u8>() } != 0)
    }
}

impl Import<'_> for Time {
    #[inline]
    unsafe fn import(from: *const Self, _: &Type, _: &Arena) -> Result<Self, Failure> {
        // SAFETY: it is an integer.
        let time = unsafe { *from };
        let is_valid = (0..=DAY).contains(&time.micros());
        is_valid.then_some(time).ok_or(Failure::invalid("the time is outside the day"))
    }
}

impl<const P: u8, const S: u8> Import<'_> for Decimal<P, S> {
    #[inline]
    unsafe fn import(from: *const Self, _: &Type, _: &Arena) -> Result<Self, Failure> {
        // SAFETY: it is an integer.
        let unscaled = unsafe { *from }.unscaled();
        Self::from_unscaled(unscaled).ok_or(Failure::invalid("the DECIMAL has too many digits"))
    }
}

impl<'a> Import<'a> for Bytes<'a> {
    #[inline]
    unsafe fn import(from: *const Self, _: &Type, _: &Arena) -> Result<Self, Failure> {
        // SAFETY: the layouts are the same, and our caller promises the bytes.
        unsafe { (*from.cast::<RawSlice<u8>>()).get() }.map(Self::new)
    }
}

impl<'a> Import<'a> for Str<'a> {
    #[inline]
    unsafe fn import(from: *const Self, ty: &Type, arena: &'a Arena) -> Result<Self, Failure> {
        // SAFETY: the layouts are the same.
        let bytes = unsafe { Bytes::import(from.cast(), ty, arena) }?.as_bytes();
        let text = str::from_utf8(bytes).map_err(|_| Failure::NOT_UTF8)?;
        ty.check_text(text).map_err(Failure::invalid)?;
        Ok(Self::new(text))
    }
}

impl<'a, T: Import<'a> + Field> Import<'a> for Opt<T> {
    #[inline]
    unsafe fn import(from: *const Self, ty: &Type, arena: &'a Arena) -> Result<Self, Failure> {
        let from = from.cast::<RawOpt<T>>();
        // SAFETY: the layouts are the same, and the value is read only if its flag is set.
        unsafe {
            if (*from).flag == 0 {
                return Ok(Self::NULL);
            }
            T::import(&raw const (*from).value, ty, arena).map(Self::new)
        }
    }
}

impl<'a, T: Import<'a> + Field> Import<'a> for List<'a, T> {
    unsafe fn import(from: *const Self, ty: &Type, arena: &'a Arena) -> Result<Self, Failure> {
        // SAFETY: the layouts are the same.
        let RawList { values, flags } = unsafe { from.cast::<RawList<T>>().read() };
        ty.check_length(values.len).map_err(Failure::invalid)?;
        if T::IS_PLAIN && flags.is_null() {
            // SAFETY: our caller promises the values, and any bits will do.
            return unsafe { values.get() }.map(Self::new);
        }
        check_pointer(values.start, values.len)?;
        let copies = arena.filled(values.len, T::PLACEHOLDER)?;
        let validity = arena.filled(values.len, false)?;
        for (at, (copy, valid)) in copies.iter_mut().zip(&mut *validity).enumerate() {
            // SAFETY: there are `len` values, and as many flags if there are any.
            unsafe {
                if flags.is_null() || *flags.add(at) != 0 {
                    (*copy, *valid) = (T::import(values.start.add(at), ty.element(), arena)?, true);
                }
            }
        }
        Ok(Self::from_parts(copies, validity.contains(&false).then_some(validity)))
    }
}
