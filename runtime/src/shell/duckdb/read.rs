//! From DuckDB's flat vectors to rows, a column at a time.

use super::api::{Handle, INLINE, Span, Text, UUID_FLIP, api};
use crate::__shell::rows::{Form, Member, RawList};
use crate::__v1::host::Type;
use crate::__v1::host::error::Error;
use crate::__v1::text::word;
use crate::{Arena, Bytes, Str};

/// A position in a vector, and the struct or the element that its value goes to.
pub type Target = (usize, *mut u8);

/// Which values of a vector are not NULL.
#[derive(Clone, Copy)]
pub struct Validity(*const u64);

impl Validity {
    /// # Safety
    ///
    /// `vector` is a flat vector.
    pub unsafe fn of(vector: Handle) -> Self {
        // SAFETY: our caller promises it.
        Self(unsafe { (api().vector_get_validity)(vector) })
    }

    /// # Safety
    ///
    /// The vector has that position.
    #[inline]
    pub unsafe fn holds(self, at: usize) -> bool {
        // SAFETY: if there is a mask, it has a bit for each position.
        self.0.is_null() || unsafe { *self.0.add(at / 64) } >> (at % 64) & 1 == 1
    }

    /// # Safety
    ///
    /// The vector has those positions.
    #[inline]
    pub unsafe fn holds_all(self, mut positions: core::ops::Range<usize>) -> bool {
        // SAFETY: our caller promises the same.
        self.0.is_null() || positions.all(|at| unsafe { self.holds(at) })
    }
}

/// The bytes of a VARCHAR or a BLOB.
///
/// # Safety
///
/// `text` points to one that is not NULL, and that lasts for `'a`.
#[inline]
pub unsafe fn bytes<'a>(text: *const Text) -> &'a [u8] {
    // SAFETY: that is the layout of a `duckdb_string_t`.
    unsafe {
        let (start, len) = (text.cast::<u8>(), text.cast::<u32>().read() as usize);
        let start =
            if len <= INLINE { start.add(4) } else { start.add(8).cast::<*const u8>().read() };
        core::slice::from_raw_parts(start, len)
    }
}

/// Fills one field of some structs, which are blank.
///
/// # Safety
///
/// `vector` is flat, is of the member's type, and has each target's position. Each target points to
/// a struct that has the member, and that is not read after the vector or the arena changes.
pub unsafe fn member(
    vector: Handle,
    member: &'static Member,
    targets: &[Target],
    arena: &Arena,
) -> Result<(), Error> {
    let Member { column, flag, offset, form } = member;
    // SAFETY: our caller promises the positions and the structs.
    let read = || unsafe {
        let (validity, mut valid) = (Validity::of(vector), targets);
        if !validity.0.is_null() {
            let (kept, mut count) = (arena.filled(targets.len(), (0, core::ptr::null_mut()))?, 0);
            for &target in targets {
                kept[count] = target;
                count += usize::from(validity.holds(target.0));
            }
            valid = &kept[..count];
        }
        if !column.nullable && valid.len() < targets.len() {
            return Err(Error::null());
        }
        flag.iter().for_each(|&flag| valid.iter().for_each(|&(_, to)| *to.add(flag) = 1));
        values(vector, form, valid, *offset, arena)
    };
    read().map_err(|error| error.within(column))
}

/// # Safety
///
/// As for [`member`], with a value of this form at `offset` in each target. None of them is NULL.
unsafe fn values(
    vector: Handle,
    form: &'static Form,
    targets: &[Target],
    offset: usize,
    arena: &Arena,
) -> Result<(), Error> {
    let api = api();
    macro_rules! each {
        ($from:ty => $to:ty, |$value:ident| $convert:expr) => {{
            let data = (api.vector_get_data)(vector).cast::<$from>();
            for &(at, to) in targets {
                let $value = data.add(at);
                to.add(offset).cast::<$to>().write($convert);
            }
        }};
        ($from:ty => $to:ty) => {
            each!($from => $to, |value| value.read_unaligned().into())
        };
    }
    // SAFETY: each arm has the type that DuckDB stores, and that of the row.
    unsafe {
        match *form.ty {
            Type::Boolean => each!(u8 => bool, |value| *value != 0),
            Type::Decimal(..=4, _) => each!(i16 => i128),
            Type::Decimal(..=9, _) => each!(i32 => i128),
            Type::Decimal(..=18, _) => each!(i64 => i128),
            Type::Uuid => each!(u128 => u128, |value| value.read_unaligned() ^ UUID_FLIP),
            Type::Blob => each!(Text => Bytes<'_>, |value| bytes(value).into()),
            Type::Varchar | Type::Enum(_) => {
                each!(Text => Str<'_>, |value| text(bytes(value), form.ty)?)
            }
            Type::List(_) | Type::Array(..) | Type::Map(_) => {
                each!(Span => RawList, |span| list(vector, form, *span, arena)?);
            }
            Type::Struct(_) | Type::Tuple(_) => {
                let inner = Vec::from_iter(targets.iter().map(|&(at, to)| (at, to.add(offset))));
                for (at, field) in (0..).zip(&form.members) {
                    member((api.struct_vector_get_child)(vector, at), field, &inner, arena)?;
                }
            }
            _ => match form.layout.size() {
                1 => each!(u8 => u8),
                2 => each!(u16 => u16),
                4 => each!(u32 => u32),
                8 => each!(u64 => u64),
                _ => each!([u64; 2] => [u64; 2]),
            },
        }
    }
    Ok(())
}

/// DuckDB does not check the text that it is handed by Arrow or by another extension.
#[inline(always)]
pub fn text<'a>(bytes: &'a [u8], ty: &Type) -> Result<Str<'a>, Error> {
    let text = word::text(bytes).ok_or_else(|| Error::bad_value("the text is not UTF-8"))?;
    ty.check_text(text).map_err(Error::bad_value)?;
    Ok(text.into())
}

/// # Safety
///
/// As for [`values`]. The span is one of the vector's.
unsafe fn list(
    vector: Handle,
    form: &'static Form,
    span: Span,
    arena: &Arena,
) -> Result<RawList, Error> {
    let ([first, len], element) =
        (span.map(|it| it as usize), form.element.as_deref().expect("it is a list"));
    form.ty.check_length(len).map_err(Error::bad_value)?;
    // SAFETY: the child is flat too, and has the span's positions.
    unsafe {
        let child = (api().list_vector_get_child)(vector);
        let (validity, size) = (Validity::of(child), element.layout.size());
        let mut flags = core::ptr::null();
        if !validity.holds_all(first..first + len) {
            let all = arena.filled(len, false)?;
            (first..).zip(&mut *all).for_each(|(at, flag)| *flag = validity.holds(at));
            flags = all.as_ptr();
        } else if len > 0
            && matches!(element.ty, Type::Float | Type::Double | Type::I32 | Type::I64)
        {
            return Ok(RawList {
                values: (api().vector_get_data)(child).add(first * size),
                len,
                flags,
            });
        }
        let (start, mut targets) = (element.blanks(len, arena)?, arena.buffer());
        targets.reserve(len)?;
        for at in (0..len).filter(|at| validity.holds(first + at)) {
            targets.push((first + at, start.add(at * size)));
        }
        values(child, element, targets.finish()?, 0, arena)?;
        Ok(RawList { values: start, len, flags })
    }
}
