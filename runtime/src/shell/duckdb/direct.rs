//! Runs a query straight from DuckDB's vectors to its vectors, with no rows in between.

use core::ops::Range;

use super::api::{Handle, Text, UUID_FLIP, api};
use super::read::{self, Validity};
use super::write;
use crate::__v1::host::error::Error;
use crate::__v1::host::flags::pack;
use crate::__v1::host::{Column, Slot, Type};
use crate::{Arena, Bytes, Date, Decimal, Field, Interval, Str, Time, Timestamp, Uuid};

/// The most requests of one turn of the loop. It is a multiple of a mask's word.
pub const BLOCK: usize = 512;

/// Answers the requests of a call's chunk at some positions, from a multiple of [`BLOCK`] on.
///
/// # Safety
///
/// The handles are the chunk and the result of a call of the query, and have the positions.
pub type Direct<D> = unsafe fn(&D, (Handle, Handle), Range<usize>, &mut Arena) -> Result<(), Error>;

/// Gives a [`Direct`] from the call that gives a request's row, if any, and the fields of the two.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_duckdb_direct {
    (|$data:ident, $row:ident, $arena:ident| $answer:expr,
     { $($i:tt: $input:ident,)* } { $($o:tt: $output:ident,)* }) => {
        // SAFETY: DuckDB has made each vector flat, and of its field's type.
        |$data, (chunk, result), block, $arena| unsafe {
            use $crate::__shell::duckdb::direct::{BLOCK, Input, Output, mark_nulls};

            let inputs = ($(Input::new(chunk, $i, &Self::INPUTS[$i], &block)?,)*);
            let mut outputs = [$(Output::new(result, $o),)*];
            let mut has_row = [true; BLOCK];
            for at in block.clone() {
                let mut request = <Self::In<'_>>::default();
                $(request.$input = inputs.$i.get(at, &Self::INPUTS[$i])?;)*
                let $row = &request;
                match $answer? {
                    Some(row) => {
                        $(outputs[$o].put(at, row.$output);)*
                    }
                    None => has_row[at % BLOCK] = false,
                }
            }
            mark_nulls(result, &has_row, &outputs, block);
            Ok(())
        }
    };
}
pub use __specgen_duckdb_direct as direct;

/// An argument's vector.
pub struct Input {
    data: *const u8,
    validity: Validity,
}

impl Input {
    /// # Safety
    ///
    /// The chunk has a flat vector at `at`, with those positions.
    #[inline(never)]
    pub unsafe fn new(
        chunk: Handle,
        at: u64,
        column: &'static Column,
        block: &Range<usize>,
    ) -> Result<Self, Error> {
        // SAFETY: our caller promises it.
        unsafe {
            let vector = (api().data_chunk_get_vector)(chunk, at);
            let validity = Validity::of(vector);
            if !column.nullable && !validity.holds_all(block.clone()) {
                return Err(Error::null().within(column));
            }
            Ok(Self { data: (api().vector_get_data)(vector), validity })
        }
    }

    /// # Safety
    ///
    /// The vector is of the field's type, outlasts it, and was made for that position and column.
    #[inline(always)]
    pub unsafe fn get<S: Slot<Value: Stored>>(
        &self,
        at: usize,
        column: &'static Column,
    ) -> Result<S, Error> {
        // SAFETY: our caller promises it.
        unsafe {
            let is_valid = !S::IS_NULLABLE || self.validity.holds(at);
            let value = S::Value::read(self.data, at, is_valid, &column.ty);
            Ok(S::join(is_valid, value.map_err(|error| error.within(column))?))
        }
    }
}

/// The vector of one of the result's fields.
pub struct Output {
    vector: Handle,
    data: *mut u8,
    flags: [bool; BLOCK],
}

impl Output {
    /// # Safety
    ///
    /// `result` is a flat vector of structs, which have a field at `at`.
    #[inline(always)]
    pub unsafe fn new(result: Handle, at: u64) -> Self {
        // SAFETY: our caller promises it.
        unsafe {
            let vector = (api().struct_vector_get_child)(result, at);
            Self { vector, data: (api().vector_get_data)(vector), flags: [true; BLOCK] }
        }
    }

    /// # Safety
    ///
    /// The vector is of the field's type, and has that position.
    #[inline(always)]
    pub unsafe fn put<S: Slot<Value: Stored>>(&mut self, at: usize, field: S) {
        let (is_valid, value) = field.split();
        if S::IS_NULLABLE {
            self.flags[at % BLOCK] = is_valid;
        }
        // SAFETY: our caller promises it.
        unsafe { value.write(self.vector, self.data, at) }
    }
}

/// Marks the NULL fields of a block's rows, and the requests that have no row.
///
/// # Safety
///
/// The outputs are the result's, which has the block's positions.
pub unsafe fn mark_nulls(
    result: Handle,
    has_row: &[bool; BLOCK],
    outputs: &[Output],
    block: Range<usize>,
) {
    let word = |flags: &[bool; BLOCK], at: usize| pack(&flags[at % BLOCK..][..64]);
    for at in block.step_by(64) {
        let rows = word(has_row, at);
        // SAFETY: a flag past the block's end is still set.
        unsafe {
            write::mark_null(result, at, !rows);
            outputs
                .iter()
                .for_each(|it| write::mark_null(it.vector, at, !(rows & word(&it.flags, at))));
        }
    }
}

/// A type whose values a vector holds side by side.
pub trait Stored: Field {
    /// # Safety
    ///
    /// `data` is that of a vector of this type, which has the position and outlasts the value.
    unsafe fn read(data: *const u8, at: usize, is_valid: bool, ty: &Type) -> Result<Self, Error>;

    /// # Safety
    ///
    /// The vector is of this type, has the position, and has `data`.
    unsafe fn write(self, vector: Handle, data: *mut u8, at: usize);
}

/// Each type has what DuckDB stores for it, and how one becomes the other. Any bytes may stand
/// behind a NULL.
macro_rules! stored {
    ($([$($generics:tt)*] $ty:ty: $stored:ty, $read:expr, $write:expr;)+) => {$(
        impl<$($generics)*> Stored for $ty {
            #[inline(always)]
            unsafe fn read(data: *const u8, at: usize, is_valid: bool, _: &Type) -> Result<Self, Error> {
                // SAFETY: our caller promises it.
                let stored = || unsafe { data.cast::<$stored>().add(at).read_unaligned() };
                Ok(if is_valid { $read(stored()) } else { Self::PLACEHOLDER })
            }

            #[inline(always)]
            unsafe fn write(self, _: Handle, data: *mut u8, at: usize) {
                // SAFETY: our caller promises it.
                unsafe { data.cast::<$stored>().add(at).write_unaligned($write(self)) }
            }
        }
    )+};
    ($($ty:ty),+) => {
        stored!($([] $ty: $ty, core::convert::identity, core::convert::identity;)+);
    };
}

stored!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, f32, f64, Date, Time, Interval);
stored! {
    [] bool: u8, |byte| byte != 0, u8::from;
    [] Uuid: u128, |it| Uuid::from_u128(it ^ UUID_FLIP), |it: Uuid| it.as_u128() ^ UUID_FLIP;
    [const DIGITS: u8] Timestamp<DIGITS>: i64, Self::from_ticks, Self::ticks;
}

/// Runs `$body` with `$int` as the integer that DuckDB stores a DECIMAL of that width in.
macro_rules! by_width {
    ($width:expr, |$int:ident| $body:expr) => {
        match $width {
            ..=4 => {
                type $int = i16;
                $body
            }
            5..=9 => {
                type $int = i32;
                $body
            }
            10..=18 => {
                type $int = i64;
                $body
            }
            _ => {
                type $int = i128;
                $body
            }
        }
    };
}

impl<const P: u8, const S: u8> Stored for Decimal<P, S> {
    #[inline(always)]
    unsafe fn read(data: *const u8, at: usize, is_valid: bool, ty: &Type) -> Result<Self, Error> {
        fn widened<const P: u8, const S: u8>(unscaled: impl Into<i128>) -> Decimal<P, S> {
            Decimal::from_raw(unscaled.into())
        }
        // SAFETY: our caller promises the same.
        unsafe { by_width!(P, |Int| Int::read(data, at, is_valid, ty).map(widened)) }
    }

    #[inline(always)]
    unsafe fn write(self, vector: Handle, data: *mut u8, at: usize) {
        // SAFETY: our caller promises the same.
        unsafe { by_width!(P, |Int| (self.unscaled() as Int).write(vector, data, at)) }
    }
}

impl Stored for Bytes<'_> {
    #[inline(always)]
    unsafe fn read(data: *const u8, at: usize, is_valid: bool, _: &Type) -> Result<Self, Error> {
        // SAFETY: our caller promises it, and a NULL's bytes are not followed.
        let bytes = || unsafe { read::bytes(data.cast::<Text>().add(at)) };
        Ok(Self::new(if is_valid { bytes() } else { &[] }))
    }

    #[inline(always)]
    unsafe fn write(self, vector: Handle, data: *mut u8, at: usize) {
        // SAFETY: our caller promises the same.
        unsafe { write::text(vector, data.cast(), at, &self) }
    }
}

impl Stored for Str<'_> {
    #[inline(always)]
    unsafe fn read(data: *const u8, at: usize, is_valid: bool, ty: &Type) -> Result<Self, Error> {
        // SAFETY: our caller promises the same.
        let bytes = unsafe { Bytes::read(data, at, is_valid, ty) }?;
        if is_valid { read::text(bytes.as_bytes(), ty) } else { Ok(Self::PLACEHOLDER) }
    }

    #[inline(always)]
    unsafe fn write(self, vector: Handle, data: *mut u8, at: usize) {
        // SAFETY: our caller promises the same.
        unsafe { Bytes::new(self.as_bytes()).write(vector, data, at) }
    }
}
