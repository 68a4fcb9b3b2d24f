//! What a wasm module exports beside the functions of a C library: its memory's allocator, and the
//! text of the values that JavaScript has no type for.

#![allow(unsafe_code)]

use core::alloc::Layout;
use core::ptr;
use std::io::{Cursor, Write};

use super::rows::{Given, Scalar, Style, load, store};
use crate::__v1::host::Type;
use crate::__v1::host::convert::Misfit;

/// The most bytes of a value's text, or of why text is no value.
const TEXT: usize = 128;

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 16).ok()
}

/// Room for `size` bytes that is aligned for any row, or a null pointer.
#[unsafe(no_mangle)]
extern "C" fn specgen_alloc(size: usize) -> *mut u8 {
    // SAFETY: the size is not 0.
    layout(size).map_or(ptr::null_mut(), |layout| unsafe { std::alloc::alloc(layout) })
}

/// # Safety
///
/// Unless it is null, [`specgen_alloc`] gave `start` for this size.
#[unsafe(no_mangle)]
unsafe extern "C" fn specgen_free(start: *mut u8, size: usize) {
    if let Some(layout) = layout(size).filter(|_| !start.is_null()) {
        // SAFETY: our caller promises it.
        unsafe { std::alloc::dealloc(start, layout) };
    }
}

/// The marshaller's name for a type is a letter and two numbers, a byte each.
fn named(code: u32) -> Type {
    match code.to_le_bytes() {
        [b'n', width, scale, _] => Type::Decimal(width, scale),
        [b'u', ..] => Type::Uuid,
        [b'd', ..] => Type::Date,
        [b't', ..] => Type::Time,
        [b's', digits, ..] => Type::Timestamp(digits),
        [b'z', ..] => Type::TimestampTz,
        _ => Type::Interval,
    }
}

fn put(text: impl core::fmt::Display, room: &mut [u8; TEXT]) -> usize {
    let mut room = Cursor::new(&mut room[..]);
    _ = write!(room, "{text}");
    room.position() as usize
}

/// Writes the value of some text to `to`, and gives 0, or else the length of why not.
///
/// # Safety
///
/// `text` points to `len` bytes of UTF-8, and `to` to room for a value of the type.
#[unsafe(no_mangle)]
unsafe extern "C" fn specgen_parse(
    code: u32,
    text: *const u8,
    len: usize,
    to: *mut u8,
    why: &mut [u8; TEXT],
) -> usize {
    // SAFETY: our caller promises both, and no value of these types borrows.
    let stored = unsafe {
        store(
            to,
            &named(code),
            Given::Text(str::from_utf8_unchecked(core::slice::from_raw_parts(text, len))),
        )
    };
    match stored {
        Ok(()) => 0,
        Err(Misfit::Value(cause)) => put(cause, why),
        Err(Misfit::Type) => put("the text is no value of this type", why),
    }
}

/// Writes a value's text, and gives its length.
///
/// # Safety
///
/// `value` points to a value of the type.
#[unsafe(no_mangle)]
unsafe extern "C" fn specgen_print(code: u32, value: *const u8, text: &mut [u8; TEXT]) -> usize {
    // SAFETY: our caller promises it.
    match unsafe { load(value, &named(code)) } {
        Some(Scalar::Spelt(value)) => put(value.text(Style::Iso), text),
        _ => 0,
    }
}
