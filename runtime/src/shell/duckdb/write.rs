//! From rows to DuckDB's flat vectors, a column at a time.

use core::ptr;

use super::api::{Handle, INLINE, Span, Text, UUID_FLIP, api};
use crate::__shell::rows::{Form, Member, RawList};
use crate::__v1::host::Type;
use crate::__v1::host::error::Error;
use crate::__v1::text::word;
use crate::{Bytes, Str};

/// The values for consecutive positions of a vector.
#[derive(Clone, Copy)]
struct Values<'s> {
    first: usize,
    /// What holds each value. For a NULL, that is a blank, so that no loop has a branch.
    holders: &'s [*const u8],
    /// A bit for each holder that is NULL.
    nulls: &'s [u64],
    /// Where a holder has the value's flag, if it does, and the value.
    flag: Option<usize>,
    offset: usize,
}

impl Values<'_> {
    /// A bit for each of the 64 values from `64 * word` that is NULL.
    ///
    /// # Safety
    ///
    /// Each holder has the flag.
    #[inline]
    unsafe fn nulls_in(self, word: usize) -> u64 {
        let Some(flag) = self.flag else { return self.nulls[word] };
        let holders = &self.holders[64 * word..self.holders.len().min(64 * word + 64)];
        // SAFETY: our caller promises it. A flag is 0 or 1.
        let valid = holders
            .iter()
            .rev()
            .fold(u64::MAX, |bits, it| bits << 1 | u64::from(unsafe { *it.add(flag) }));
        self.nulls[word] | !valid
    }
}

/// Writes some values from the position `first` on. A null pointer stands for NULL.
///
/// # Safety
///
/// `vector` is flat, is of the form's type, and has room for them. They are of that form.
pub unsafe fn all(
    vector: Handle,
    form: &'static Form,
    first: usize,
    mut pointers: Vec<*const u8>,
) -> Result<(), Error> {
    let nulls = Vec::from_iter(
        pointers
            .chunks(64)
            .map(|some| some.iter().rev().fold(0, |bits, it| bits << 1 | u64::from(it.is_null()))),
    );
    pointers.iter_mut().for_each(|it| *it = if it.is_null() { form.blank() } else { *it });
    // SAFETY: our caller promises the same, and a blank is a value of the form.
    unsafe {
        values(
            vector,
            form,
            Values { first, holders: &pointers, nulls: &nulls, flag: None, offset: 0 },
        )
    }
}

/// # Safety
///
/// As for [`all`]. Each holder has a value of that form, even behind a NULL.
unsafe fn values(vector: Handle, form: &'static Form, values: Values<'_>) -> Result<(), Error> {
    let (api, Values { first, holders, offset, .. }) = (api(), values);
    macro_rules! each {
        ($from:ty => $to:ty, |$value:ident| $convert:expr) => {{
            let data = (api.vector_get_data)(vector).cast::<$to>();
            for (at, holder) in (first..).zip(holders) {
                let $value = holder.add(offset).cast::<$from>().read_unaligned();
                data.add(at).write_unaligned($convert);
            }
        }};
        ($from:ty => $to:ty) => {
            each!($from => $to, |value| value as $to)
        };
    }
    // SAFETY: each arm has the type of the row, and that which DuckDB stores.
    unsafe {
        for (start, word) in (first..).step_by(64).zip(0..values.nulls.len()) {
            mark_null(vector, start, values.nulls_in(word));
        }
        match *form.ty {
            Type::Decimal(..=4, _) => each!(i128 => i16),
            Type::Decimal(..=9, _) => each!(i128 => i32),
            Type::Decimal(..=18, _) => each!(i128 => i64),
            Type::Uuid => each!(u128 => u128, |value| value ^ UUID_FLIP),
            Type::Varchar | Type::Blob => {
                let data = (api.vector_get_data)(vector).cast();
                for (at, holder) in (first..).zip(holders) {
                    text(
                        vector,
                        data,
                        at,
                        &holder.add(offset).cast::<Bytes<'_>>().read_unaligned(),
                    );
                }
            }
            Type::Enum(labels) => {
                let positions: std::collections::HashMap<_, _> =
                    labels.iter().copied().zip(0_u32..).collect();
                let position = |label: Str<'_>| positions.get(label.as_str()).copied().unwrap_or(0);
                match labels.len() {
                    ..=0xff => each!(Str<'_> => u8, |label| position(label) as u8),
                    0x100..=0xffff => each!(Str<'_> => u16, |label| position(label) as u16),
                    _ => each!(Str<'_> => u32, |label| position(label)),
                }
            }
            Type::List(_) | Type::Array(..) | Type::Map(_) => {
                let each = holders.chunks(64).enumerate().flat_map(|(word, holders)| {
                    let nulls = values.nulls_in(word);
                    holders.iter().enumerate().map(move |(bit, it)| {
                        (nulls >> bit & 1 == 0)
                            .then(|| it.add(offset).cast::<RawList>().read_unaligned())
                    })
                });
                let size = if let Type::Array(_, size) = form.ty { Some(*size) } else { None };
                lists(vector, form.element.as_deref().expect("it is a list"), size, first, each)?;
            }
            Type::Struct(_) | Type::Tuple(_) => {
                let nulls =
                    &Vec::from_iter((0..values.nulls.len()).map(|word| values.nulls_in(word)));
                let holders = &Vec::from_iter(holders.iter().map(|it| it.add(offset)));
                for (at, Member { flag, offset, form, column }) in (0..).zip(&form.members) {
                    let field = Values { first, holders, nulls, flag: *flag, offset: *offset };
                    self::values((api.struct_vector_get_child)(vector, at), form, field)
                        .map_err(|error| error.within(column))?;
                }
            }
            _ => match form.layout.size() {
                1 => each!(u8 => u8, |value| value),
                2 => each!(u16 => u16, |value| value),
                4 => each!(u32 => u32, |value| value),
                8 => each!(u64 => u64, |value| value),
                _ => each!([u64; 2] => [u64; 2], |value| value),
            },
        }
    }
    Ok(())
}

/// Makes NULL the value at `start + k` for each bit `k` of `nulls`.
///
/// # Safety
///
/// `vector` is flat, and has those positions.
#[inline]
pub unsafe fn mark_null(vector: Handle, start: usize, nulls: u64) {
    if nulls == 0 {
        return;
    }
    let nulls = u128::from(nulls) << (start % 64);
    // SAFETY: a writable mask has a bit for each position.
    unsafe {
        (api().vector_ensure_validity_writable)(vector);
        let word = (api().vector_get_validity)(vector).add(start / 64);
        *word &= !(nulls as u64);
        if nulls >> 64 != 0 {
            *word.add(1) &= !((nulls >> 64) as u64);
        }
    }
}

/// Sets a position to some text. If that is long, the vector keeps a copy.
///
/// # Safety
///
/// `vector` is flat, holds text in `data`, and has room for the position.
#[inline(always)]
pub unsafe fn text(vector: Handle, data: *mut Text, at: usize, bytes: &[u8]) {
    let len = bytes.len();
    // SAFETY: our caller promises the position, which has room for so many bytes after their number.
    unsafe {
        if len > INLINE {
            return (api().vector_assign_string_element_len)(
                vector,
                at as u64,
                bytes.as_ptr(),
                len as u64,
            );
        }
        data.add(at).write((len as u128).to_le_bytes());
        let to = data.add(at).cast::<u8>().add(4);
        // Copies that overlap, since a call to copy so few bytes would take longer than all else.
        if len >= 4 {
            for at in [0, (len - 4) / 2, len - 4] {
                to.add(at).copy_from_nonoverlapping(bytes.as_ptr().add(at), 4);
            }
        } else if len > 0 {
            to.cast::<[u8; 4]>().write((word::load(bytes) as u32).to_le_bytes());
        }
    }
}

/// Writes lists, or with `size` arrays, whose NULLs are marked already.
///
/// # Safety
///
/// As for [`values`], with elements of this form.
pub unsafe fn lists(
    vector: Handle,
    element: &'static Form,
    size: Option<usize>,
    first: usize,
    lists: impl Iterator<Item = Option<RawList>>,
) -> Result<(), Error> {
    let (api, mut elements) = (api(), Vec::new());
    // SAFETY: an array's child has `size` places for each, and a list's is made long enough.
    unsafe {
        let start =
            size.map_or_else(|| (api.list_vector_get_size)(vector) as usize, |size| first * size);
        for (at, list) in (first..).zip(lists) {
            let len = list.map_or(size.unwrap_or(0), |list| list.len);
            match size {
                Some(size) if size != len => {
                    return Err(Error::bad_value("the list has another length"));
                }
                Some(_) => {}
                None => {
                    let span = [start + elements.len(), len].map(|it| it as u64);
                    (api.vector_get_data)(vector).cast::<Span>().add(at).write(span);
                }
            }
            elements.try_reserve(len).map_err(|_| crate::__v1::Full)?;
            elements.extend((0..len).map(|at| match list {
                Some(list) if list.flags.is_null() || *list.flags.add(at) => {
                    list.values.add(at * element.layout.size())
                }
                _ => ptr::null(),
            }));
        }
        let end = (start + elements.len()) as u64;
        let child = match size {
            Some(_) => (api.array_vector_get_child)(vector),
            None if (api.list_vector_reserve)(vector, end)
                | (api.list_vector_set_size)(vector, end)
                != 0 =>
            {
                return Err(Error::bad_value("DuckDB has no room for the lists"));
            }
            None => (api.list_vector_get_child)(vector),
        };
        all(child, element, start, elements)
    }
}
