//! Borrowed slices with a C layout, which Rust's own references do not promise.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ptr::{self, NonNull};

/// A `&'a [T]` as a pointer and a length.
#[repr(C)]
pub(crate) struct Slice<'a, T> {
    start: NonNull<T>,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> Slice<'a, T> {
    #[inline]
    pub(crate) const fn new(items: &'a [T]) -> Self {
        Self { start: NonNull::from_ref(items).cast(), len: items.len(), borrow: PhantomData }
    }

    #[inline]
    pub(crate) const fn get(self) -> &'a [T] {
        // SAFETY: `new` took both fields from a `&'a [T]`.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

// SAFETY: this is a `&[T]`, which is `Send` when `T` is `Sync`.
unsafe impl<T: Sync> Send for Slice<'_, T> {}
// SAFETY: this is a `&[T]`, which is `Sync` when `T` is.
unsafe impl<T: Sync> Sync for Slice<'_, T> {}

/// A `&'a str` as a pointer and a length.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Utf8<'a>(Slice<'a, u8>);

impl<'a> Utf8<'a> {
    #[inline]
    pub(crate) const fn new(text: &'a str) -> Self {
        Self(Slice::new(text.as_bytes()))
    }

    #[inline]
    pub(crate) const fn get(self) -> &'a str {
        // SAFETY: `new` took the bytes from a `&'a str`.
        unsafe { core::str::from_utf8_unchecked(self.0.get()) }
    }
}

/// Values, and either a null pointer or one flag for each value.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Flagged<'a, T> {
    values: Slice<'a, T>,
    flags: *const bool,
}

impl<'a, T> Flagged<'a, T> {
    /// Flags of another length than the values are left out.
    #[inline]
    pub(crate) const fn new(values: &'a [T], flags: Option<&'a [bool]>) -> Self {
        let flags = match flags {
            Some(flags) if flags.len() == values.len() => flags.as_ptr(),
            _ => ptr::null(),
        };
        Self { values: Slice::new(values), flags }
    }

    #[inline]
    pub(crate) const fn values(&self) -> &'a [T] {
        self.values.get()
    }

    #[inline]
    pub(crate) const fn flags(&self) -> Option<&'a [bool]> {
        if self.flags.is_null() {
            return None;
        }
        // SAFETY: `new` took the pointer from a `&'a [bool]` as long as the values.
        Some(unsafe { core::slice::from_raw_parts(self.flags, self.values.len) })
    }
}

// SAFETY: this is a `&[T]` and a `&[bool]`, which are `Send` when `T` is `Sync`.
unsafe impl<T: Sync> Send for Flagged<'_, T> {}
// SAFETY: this is a `&[T]` and a `&[bool]`, which are `Sync` when `T` is.
unsafe impl<T: Sync> Sync for Flagged<'_, T> {}
