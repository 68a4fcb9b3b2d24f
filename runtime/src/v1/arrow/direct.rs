//! Runs a query straight from columns to columns, with no rows in between.
//!
//! The query is inlined into one loop that reads each request from the arrays, and writes each
//! value of its row where the result keeps it.
#![allow(unsafe_code)]

use arrow_schema::SchemaRef;

use super::read::{Read, Source};
use super::write::{Builder, Fixed, offset};
use super::{Error, Record, schema};
use crate::__v1::host::flags::has_null;
use crate::__v1::host::{Column, Query, Slot};
use crate::__v1::text::{SLACK, copy_bytes};
use crate::{Arena, Bytes, Field, Str, Uuid};

/// The most requests of one turn of the loop.
pub(super) const BLOCK: usize = 1024;

/// Answers up to [`BLOCK`] requests, and gives the number of their rows.
pub type Direct<D> =
    for<'a> fn(&'a D, &Source<'a, '_>, &mut [Builder], &mut Arena) -> Result<usize, Error>;

/// It is made on first use.
pub type KeptSchema = std::sync::OnceLock<SchemaRef>;

/// A query that takes and gives Arrow. [`tabular!`] implements it.
pub trait Tabular: for<'a> Query<In<'a>: Record<'a>, Out<'a>: Record<'a>> {
    /// Its loop over columns, if it has one.
    const DIRECT: Option<Direct<Self::Data>> = None;

    /// Where its result's schema is kept.
    fn kept_schema() -> &'static KeptSchema;

    /// The schema of the result.
    fn schema() -> SchemaRef {
        Self::kept_schema().get_or_init(|| schema(Self::OUTPUTS)).clone()
    }
}

/// Takes the query's type. For a loop over columns, it also takes the call that gives a request's
/// row, if any, and then the fields of the request and of the row.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_v1_arrow_tabular {
    ($query:ty $(: |$data:ident, $row:ident, $arena:ident| $answer:expr,
     { $($i:tt: $input:ident,)* } { $($o:tt: $output:ident,)* })?) => {
        impl $crate::__v1::arrow::Tabular for $query {
            $(const DIRECT: ::core::option::Option<$crate::__v1::arrow::Direct<Self::Data>> =
                ::core::option::Option::Some(|$data, source, builders, $arena| {
                    use $crate::__v1::arrow::{Error, Output};

                    let len = source.direct_len();
                    let inputs = ($(source.input($i, len, |row: &Self::In<'_>| row.$input)?,)*);
                    let mut outputs =
                        ($(Output::new(&mut builders[$o], len, |row: &Self::Out<'_>| row.$output),)*);
                    let mut rows = 0;
                    for at in 0..len {
                        let mut request = <Self::In<'_>>::default();
                        $(request.$input = inputs.$i.get(at);)*
                        let $row = &request;
                        let answer = $answer.map_err(|trap| Error::from(trap).at(at))?;
                        let ::core::option::Option::Some(row) = answer else { continue };
                        // SAFETY: each output has room for a row of each request.
                        unsafe {
                            $(outputs.$o.put(rows, row.$output).map_err(|it| it.at(at))?;)*
                        }
                        rows += 1;
                    }
                    // SAFETY: each has been given so many values, for the builder that it was made for.
                    unsafe {
                        $(outputs.$o.finish(&mut builders[$o], rows);)*
                    }
                    ::core::result::Result::Ok(rows)
                });)?

            fn kept_schema() -> &'static $crate::__v1::arrow::KeptSchema {
                static SCHEMA: $crate::__v1::arrow::KeptSchema = $crate::__v1::arrow::KeptSchema::new();
                &SCHEMA
            }
        }
    };
}

pub use __specgen_v1_arrow_tabular as tabular;

/// A field of some requests.
pub struct Input<'a, S: Slot> {
    values: &'a [S::Value],
    flags: &'a [bool],
}

impl<'a> Source<'a, '_> {
    /// The number of requests.
    #[inline(always)]
    pub fn direct_len(&self) -> usize {
        self.pick.len().min(BLOCK)
    }

    /// The first `len` values of the column at `at`. The closure only shows their type.
    #[inline(always)]
    pub fn input<R, S: Slot<Value: Read<'a>>>(
        &self,
        at: usize,
        len: usize,
        _: impl Fn(&R) -> S,
    ) -> Result<Input<'a, S>, Error> {
        let (values, flags) = self.column::<S::Value>(at)?.parts();
        Ok(Input { values: &values[..len], flags: &flags.unwrap_or(&[true; BLOCK])[..len] })
    }
}

impl<S: Slot> Input<'_, S> {
    /// The field of one request.
    #[inline(always)]
    pub fn get(&self, at: usize) -> S {
        S::join(self.flags[at], self.values[at])
    }
}

/// A column of the result, while some rows are written to it.
pub struct Output<R> {
    room: R,
    column: &'static Column,
    flags: [bool; BLOCK],
}

impl<R: Room> Output<R> {
    /// Makes room for `rows` more values, at most [`BLOCK`]. The closure only shows their type.
    #[inline(always)]
    pub fn new<O, S: Slot<Value: Flat<Room = R>>>(
        to: &mut Builder,
        rows: usize,
        _: impl Fn(&O) -> S,
    ) -> Self {
        Self { room: R::new(to, rows), column: to.column, flags: [true; BLOCK] }
    }

    /// Sets the value of a row.
    ///
    /// # Safety
    ///
    /// There is room for the row, each row before it is set, and the builder is untouched.
    #[inline(always)]
    pub unsafe fn put<S: Slot<Value: Flat<Room = R>>>(
        &mut self,
        row: usize,
        field: S,
    ) -> Result<(), Error> {
        let (is_valid, value) = field.split();
        // SAFETY: our caller promises it, and there is room for no more than a block.
        unsafe {
            if S::IS_NULLABLE {
                *self.flags.get_unchecked_mut(row) = is_valid;
            }
            value.put(is_valid, &mut self.room, row).map_err(|error| error.within(self.column))
        }
    }

    /// Adds the rows to the builder.
    ///
    /// # Safety
    ///
    /// They are set, and the builder is the one that this was made for, and is untouched.
    #[inline(never)]
    pub unsafe fn finish(&mut self, to: &mut Builder, rows: usize) {
        let flags = &self.flags[..rows];
        to.count(rows, (to.column.nullable && has_null(flags)).then_some(flags));
        // SAFETY: our caller promises the same.
        unsafe { self.room.finish(to, rows) }
    }
}

/// Where an [`Output`] keeps its values. The methods' terms are those of its own.
pub trait Room {
    fn new(to: &mut Builder, rows: usize) -> Self;
    unsafe fn finish(&mut self, to: &mut Builder, rows: usize);
}

/// A type that holds no other, and so needs no builder of its own for each value.
pub trait Flat: Field {
    type Room: Room;

    /// # Safety
    ///
    /// As for [`Output::put`].
    unsafe fn put(self, is_valid: bool, room: &mut Self::Room, row: usize) -> Result<(), Error>;
}

/// The spare part of a builder's values.
pub struct Numbers<N>(*mut N);

impl<N> Room for Numbers<N> {
    #[inline(never)]
    fn new(to: &mut Builder, rows: usize) -> Self {
        Self(to.spare(rows))
    }

    unsafe fn finish(&mut self, to: &mut Builder, rows: usize) {
        // SAFETY: so many were written after the builder's last.
        unsafe { to.values.set_len(to.values.len() + rows * size_of::<N>()) }
    }
}

impl<T: Fixed> Flat for T {
    type Room = Numbers<T::Native>;

    #[inline(always)]
    unsafe fn put(self, is_valid: bool, room: &mut Self::Room, row: usize) -> Result<(), Error> {
        let native =
            self.native().or_else(|it| if is_valid { Err(it) } else { Ok(<_>::default()) });
        // SAFETY: our caller promises the room.
        unsafe { room.0.add(row).write(native?) };
        Ok(())
    }
}

impl Room for [bool; BLOCK] {
    #[inline(always)]
    fn new(_: &mut Builder, _: usize) -> Self {
        [false; BLOCK]
    }

    unsafe fn finish(&mut self, to: &mut Builder, rows: usize) {
        to.bits.extend(&self[..rows], to.capacity);
    }
}

impl Flat for bool {
    type Room = [bool; BLOCK];

    #[inline(always)]
    unsafe fn put(self, _: bool, room: &mut Self::Room, row: usize) -> Result<(), Error> {
        // SAFETY: our caller promises the room.
        unsafe { *room.get_unchecked_mut(row) = self };
        Ok(())
    }
}

/// A builder's bytes, and the spare part of its offsets.
pub struct Texts {
    bytes: Vec<u8>,
    /// Up to here the bytes have [`SLACK`] after them, and an offset that fits.
    most: usize,
    ends: *mut i32,
}

impl Texts {
    #[cold]
    fn grow(&mut self, more: usize) -> Result<(), Error> {
        offset(self.bytes.len() + more)?;
        self.reserve(more);
        Ok(())
    }

    fn reserve(&mut self, more: usize) {
        self.bytes.reserve(more + SLACK);
        self.most = (self.bytes.capacity() - SLACK).min(i32::MAX as usize);
    }

    /// # Safety
    ///
    /// As for [`Output::put`].
    #[inline(always)]
    unsafe fn put(&mut self, is_valid: bool, bytes: &[u8], row: usize) -> Result<(), Error> {
        let (start, bytes) = (self.bytes.len(), if is_valid { bytes } else { &[] });
        let end = start + bytes.len();
        if end > self.most {
            self.grow(bytes.len())?;
        }
        // SAFETY: the bytes have room and slack up to `most`, and our caller promises the offset's.
        unsafe {
            copy_bytes(bytes, self.bytes.as_mut_ptr().add(start));
            self.bytes.set_len(end);
            self.ends.add(row).write(end as i32);
        }
        Ok(())
    }
}

impl Room for Texts {
    #[inline(never)]
    fn new(to: &mut Builder, rows: usize) -> Self {
        to.offsets.reserve(rows);
        let ends = to.offsets.spare_capacity_mut().as_mut_ptr().cast();
        let mut texts = Self { bytes: core::mem::take(&mut to.bytes), most: 0, ends };
        texts.reserve(if texts.bytes.capacity() == 0 { to.expected_bytes() } else { 0 });
        texts
    }

    unsafe fn finish(&mut self, to: &mut Builder, rows: usize) {
        (to.bytes, self.most) = (core::mem::take(&mut self.bytes), 0);
        // SAFETY: so many were written after the builder's last.
        unsafe { to.offsets.set_len(to.offsets.len() + rows) }
    }
}

macro_rules! texts {
    ($($ty:ty: $bytes:expr;)+) => {$(
        impl Flat for $ty {
            type Room = Texts;

            #[inline(always)]
            unsafe fn put(self, is_valid: bool, room: &mut Texts, row: usize) -> Result<(), Error> {
                // SAFETY: our caller promises the same.
                unsafe { room.put(is_valid, $bytes(self).as_ref(), row) }
            }
        }
    )+};
}

texts! {
    Str<'_>: Str::as_str;
    Bytes<'_>: Bytes::as_bytes;
    Uuid: Uuid::hyphenated;
}
