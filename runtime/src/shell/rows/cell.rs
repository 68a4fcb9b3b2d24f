//! Safe ways into a row: a [`Cell`] reads a value, and a [`Place`] writes one.

use core::marker::PhantomData;

use super::{Form, Given, Member, RawList, Row, Scalar, load, store};
use crate::__v1::host::Type;
use crate::__v1::host::convert::Misfit;
use crate::__v1::host::error::Error;
use crate::Arena;

/// A value that is not NULL.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// It points to a value of this form.
    at: *const u8,
    pub form: &'static Form,
    row: PhantomData<&'a ()>,
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn of<'r: 'a, R: Row<'r>>(row: &'a R) -> Self {
        Self { at: core::ptr::from_ref(row).cast(), form: R::form(), row: PhantomData }
    }

    /// The value, unless it has parts.
    #[inline]
    pub fn scalar(self) -> Option<Scalar<'a>> {
        // SAFETY: the form is the value's, and the row is borrowed.
        unsafe { load(self.at, self.form.ty) }
    }

    /// A struct's field, unless it is NULL.
    #[inline]
    pub fn field(self, position: usize) -> Option<Self> {
        let Member { flag, offset, form, .. } = &self.form.members[position];
        // SAFETY: the flag lies within the struct.
        let is_valid = flag.is_none_or(|flag| unsafe { *self.at.add(flag) } != 0);
        is_valid.then_some(Self { at: self.at.wrapping_add(*offset), form, ..self })
    }

    /// A list's elements, with `None` for NULL.
    pub fn elements(self) -> impl Iterator<Item = Option<Self>> {
        let form = self.form.element.as_deref().expect("it is a list");
        // SAFETY: only a list has an element.
        let RawList { values, len, flags } = unsafe { self.at.cast::<RawList>().read() };
        (0..len).map(move |index| {
            // SAFETY: if a list has flags, it has one for each element.
            let is_valid = flags.is_null() || unsafe { *flags.add(index) };
            let at = values.wrapping_add(index * form.layout.size());
            is_valid.then_some(Self { at, form, ..self })
        })
    }
}

/// Room for a value in a row that borrows for `'a`.
pub(crate) struct Place<'p, 'a> {
    /// It points to a value of this form.
    at: *mut u8,
    pub form: &'static Form,
    row: PhantomData<&'p mut &'a ()>,
}

impl<'p, 'a> Place<'p, 'a> {
    #[inline]
    pub fn of<R: Row<'a>>(row: &'p mut R) -> Self {
        Self { at: core::ptr::from_mut(row).cast(), form: R::form(), row: PhantomData }
    }

    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.form.ty
    }

    #[inline]
    pub fn set(self, value: Given<'a>) -> Result<(), Misfit> {
        // SAFETY: the form is the place's, and the text lasts as long as the row may.
        unsafe { store(self.at, self.form.ty, value) }
    }

    /// Sets a field of a struct that has none yet. `fill` gives whether there is a value.
    #[inline]
    pub fn field(
        &mut self,
        position: usize,
        fill: impl FnOnce(Place<'_, 'a>) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let Member { column, flag, offset, form } = &self.form.members[position];
        let is_valid =
            fill(Place { at: self.at.wrapping_add(*offset), form, row: PhantomData })
                .and_then(|is_valid| {
                    if is_valid || column.nullable { Ok(is_valid) } else { Err(Error::null()) }
                })
                .map_err(|error| error.within(column))?;
        if let Some(flag) = flag {
            // SAFETY: the flag lies within the struct.
            unsafe { *self.at.add(*flag) = is_valid.into() };
        }
        Ok(())
    }

    /// Makes a list, with an element for each item. `fill` gives whether it has a value.
    pub fn list<T>(
        self,
        items: impl Iterator<Item = T> + Clone,
        arena: &'a Arena,
        mut fill: impl FnMut(T, Place<'_, 'a>) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let (form, len) =
            (self.form.element.as_deref().expect("it is a list"), items.clone().count());
        self.ty().check_length(len).map_err(Error::bad_value)?;
        let (values, flags) = (form.blanks(len, arena)?, arena.filled(len, false)?);
        for (index, (item, flag)) in items.zip(&mut *flags).enumerate() {
            let at = values.wrapping_add(index * form.layout.size());
            *flag = fill(item, Place { at, form, row: PhantomData })?;
        }
        let flags = if flags.contains(&false) { flags.as_ptr() } else { core::ptr::null() };
        // SAFETY: only a list has an element, and the arena lasts as long as the row may.
        unsafe { self.at.cast::<RawList>().write(RawList { values, len, flags }) };
        Ok(())
    }
}
