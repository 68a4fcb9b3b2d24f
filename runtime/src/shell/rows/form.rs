//! Where a type's parts lie in memory, by the rules of `repr(C)`.

use core::alloc::Layout;

use crate::__v1::Full;
use crate::__v1::host::{Column, Type};
use crate::{Arena, Interval, Str};

/// The layout of a [`List`](crate::List).
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct RawList {
    pub values: *const u8,
    pub len: usize,
    pub flags: *const bool,
}

/// A type, with the layout of its Rust type.
pub struct Form {
    pub(crate) ty: &'static Type,
    pub(crate) layout: Layout,
    pub(crate) members: Vec<Member>,
    pub(crate) element: Option<Box<Form>>,
    /// The bytes of the value that stands behind a NULL.
    blank: Vec<u8>,
}

/// A field of a struct. Both offsets are from the struct's start.
pub(crate) struct Member {
    pub column: &'static Column,
    /// The byte that is 1 if there is a value, unless there always is.
    pub flag: Option<usize>,
    pub offset: usize,
    pub form: Form,
}

impl Form {
    /// The form of `R`, whose fields `ty` describes.
    pub fn of_row<R>(ty: &'static Type) -> Self {
        let form = Self::new(ty, true);
        // A row with no columns may have a byte, since C has no empty struct.
        assert!(form.members.is_empty() || form.layout == Layout::new::<R>());
        form
    }

    fn new(ty: &'static Type, is_row: bool) -> Self {
        let mut members = Vec::new();
        let layout = match ty {
            Type::Boolean | Type::I8 | Type::U8 => Layout::new::<u8>(),
            Type::I16 | Type::U16 => Layout::new::<u16>(),
            Type::I32 | Type::U32 | Type::Float | Type::Date => Layout::new::<u32>(),
            Type::I64 | Type::U64 | Type::Double => Layout::new::<u64>(),
            Type::Time | Type::Timestamp(_) | Type::TimestampTz => Layout::new::<u64>(),
            Type::I128 | Type::U128 | Type::Decimal(..) | Type::Uuid => Layout::new::<u128>(),
            Type::Interval => Layout::new::<Interval>(),
            Type::Varchar | Type::Enum(_) | Type::Blob => Layout::new::<Str>(),
            Type::List(_) | Type::Array(..) | Type::Map(_) => Layout::new::<RawList>(),
            Type::Struct(columns) | Type::Tuple(columns) => lay_out(columns, is_row, &mut members),
        };
        let is_list = matches!(ty, Type::List(_) | Type::Array(..) | Type::Map(_));
        let mut blank = vec![0; layout.size()];
        if is_list || matches!(ty, Type::Varchar | Type::Enum(_) | Type::Blob) {
            // An empty slice still needs a pointer that is aligned and not null.
            blank[..size_of::<usize>()].copy_from_slice(&align_of::<u128>().to_ne_bytes());
        }
        for Member { offset, form, .. } in &members {
            blank[*offset..][..form.blank.len()].copy_from_slice(&form.blank);
        }
        let element = is_list.then(|| Box::new(Self::new(ty.element(), false)));
        Self { ty, layout, members, element, blank }
    }

    /// The value that stands behind a NULL. It is not aligned.
    #[cfg(feature = "duckdb")]
    pub(crate) fn blank(&self) -> *const u8 {
        self.blank.as_ptr()
    }

    /// So many values side by side, each as it stands behind a NULL.
    pub(crate) fn blanks(&self, count: usize, arena: &Arena) -> Result<*mut u8, Full> {
        let bytes = self.blank.len().checked_mul(count).ok_or(Full)?;
        let start = arena.filled(bytes.div_ceil(16), 0_u128)?.as_mut_ptr().cast::<u8>();
        if self.blank.iter().any(|&byte| byte != 0) {
            // SAFETY: the arena has just given at least so many bytes, all zero.
            let all = unsafe { core::slice::from_raw_parts_mut(start, bytes) };
            all.chunks_exact_mut(self.blank.len()).for_each(|it| it.copy_from_slice(&self.blank));
        }
        Ok(start)
    }
}

fn lay_out(columns: &'static [Column], is_row: bool, members: &mut Vec<Member>) -> Layout {
    let after = |front: Layout, next| front.extend(next).expect("a row fits in memory");
    let mut whole = Layout::new::<()>();
    for column in columns {
        let form = Form::new(&column.ty, false);
        // Each field of a nested struct has a flag, even a map's key.
        let has_flag = column.nullable || !is_row;
        let (field, within) = match has_flag {
            true => after(Layout::new::<u8>(), form.layout),
            false => (form.layout, 0),
        };
        let start;
        (whole, start) = after(whole, field.pad_to_align());
        members.push(Member {
            column,
            flag: has_flag.then_some(start),
            offset: start + within,
            form,
        });
    }
    whole.pad_to_align()
}
