//! From the fields of rows to Arrow's arrays.

#[cfg(feature = "dynamic")]
mod any;
mod finish;

use arrow_buffer::{ArrowNativeType, IntervalMonthDayNano, MutableBuffer};

pub(super) use self::finish::fields;
use super::bits::Bits;
use super::{Error, Record};
use crate::__v1::host::{Column, Slot, Type};
use crate::__v1::text::word;
use crate::{Bytes, Date, Decimal, Field, Interval, List, Str, Time, Timestamp, Uuid};

/// So many rows are drained at a time: their flags make one word.
const BLOCK: usize = 64;

/// An array that is being written. Its type decides which of the buffers it uses.
pub struct Builder {
    pub(super) column: &'static Column,
    ty: &'static Type,
    /// How many values to make room for at first.
    pub(super) capacity: usize,
    len: usize,
    /// It ends with the last values among which there was a NULL.
    validity: Bits,
    pub(super) values: MutableBuffer,
    pub(super) bits: Bits,
    pub(super) bytes: Vec<u8>,
    pub(super) offsets: Vec<i32>,
    children: Vec<Builder>,
}

/// A type that an Arrow array can take.
pub trait Write<'a>: Field {
    /// Appends the values, but not their validity. An error's position counts within them.
    fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error>;
}

impl Builder {
    pub(super) fn for_columns(columns: &'static [Column], capacity: usize) -> Vec<Self> {
        columns.iter().map(|column| Self::new(column, &column.ty, capacity)).collect()
    }

    fn new(column: &'static Column, ty: &'static Type, capacity: usize) -> Self {
        let children = match ty {
            Type::List(element) | Type::Array(element, _) | Type::Map(element) => {
                vec![Self::new(column, element, capacity)]
            }
            _ => Self::for_columns(ty.fields(), capacity),
        };
        let mut offsets = Vec::new();
        if matches!(
            ty,
            Type::Varchar | Type::Enum(_) | Type::Uuid | Type::Blob | Type::List(_) | Type::Map(_)
        ) {
            offsets.reserve(capacity + 1);
            offsets.push(0);
        }
        Self {
            column,
            ty,
            capacity,
            len: 0,
            validity: Bits::default(),
            // Arrow's own alignment would make each allocation several times as slow.
            values: Vec::<i128>::new().into(),
            bits: Bits::default(),
            bytes: Vec::new(),
            offsets,
            children,
        }
    }

    /// Appends one field of all the rows.
    #[inline]
    pub fn drain<'a, R, S: Slot<Value: Write<'a>>>(
        &mut self,
        rows: &[R],
        field: impl Fn(&R) -> S,
    ) -> Result<(), Error> {
        let (mut flags, mut values) = ([true; BLOCK], [<S::Value>::PLACEHOLDER; BLOCK]);
        for (block, rows) in rows.chunks(BLOCK).enumerate() {
            let mut are_valid = true;
            for (value, row) in values.iter_mut().zip(rows) {
                let (is_valid, content) = field(row).split();
                (are_valid, *value) = (are_valid & is_valid, content);
            }
            if !are_valid {
                flags.iter_mut().zip(rows).for_each(|(flag, row)| *flag = field(row).split().0);
            }
            let flags = (!are_valid).then_some(&flags[..rows.len()]);
            self.append(List::from_parts(&values[..rows.len()], flags))
                .map_err(|error| error.moved(|at| block * BLOCK + at).within(self.column))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn append<'a, T: Write<'a>>(&mut self, values: List<'_, T>) -> Result<(), Error> {
        self.count(values.len(), values.parts().1);
        T::write(values, self)
    }

    /// Counts more values. Without flags, none of them is NULL.
    pub(super) fn count(&mut self, more: usize, flags: Option<&[bool]>) {
        if let Some(flags) = flags {
            self.validity.set_up_to(self.len);
            self.validity.extend(flags, self.capacity);
        }
        self.len += more;
    }

    /// Makes room for more values, and gives its start.
    pub(super) fn spare<N>(&mut self, more: usize) -> *mut N {
        let more = if self.values.capacity() == 0 { self.capacity.max(more) } else { more };
        self.values.reserve(more * size_of::<N>());
        self.values.as_mut_ptr().wrapping_add(self.values.len()).cast()
    }

    /// The room that text gets at first.
    pub(super) fn expected_bytes(&self) -> usize {
        self.capacity * 8
    }

    /// Appends the values that are not NULL as Arrow holds them.
    #[inline]
    fn extend<T: Fixed>(&mut self, values: List<'_, T>) -> Result<(), Error> {
        let (start, size) = (self.values.len(), size_of::<T::Native>());
        self.spare::<T::Native>(values.len());
        self.values.extend_zeros(values.len() * size);
        let slots = &mut self.values.typed_data_mut()[start / size..];
        for (at, (slot, value)) in slots.iter_mut().zip(values.iter()).enumerate() {
            if let Some(value) = value {
                *slot = value.native().map_err(|error| error.at(at))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn extend_bytes<T: Field, B: AsRef<[u8]>>(
        &mut self,
        values: List<'_, T>,
        bytes: impl Fn(T) -> B,
    ) -> Result<(), Error> {
        let (expected, all, offsets) = (self.expected_bytes(), &mut self.bytes, &mut self.offsets);
        let mut end = all.len();
        let len = |value| bytes(value).as_ref().len();
        let new_end = end + values.iter().flatten().map(len).sum::<usize>();
        offset(new_end)?;
        all.reserve(if all.is_empty() { expected } else { 0 });
        // Short text is written as a whole word, which is quicker than a copy of its length.
        all.resize(new_end + 8, 0);
        let room = all.as_mut_slice();
        offsets.extend(values.iter().map(move |value| {
            let value = value.map(&bytes);
            let value = value.as_ref().map_or(&[][..], B::as_ref);
            match value.len() {
                ..=8 => room[end..][..8].copy_from_slice(&word::load(value).to_le_bytes()),
                len => room[end..][..len].copy_from_slice(value),
            }
            end += value.len();
            end as i32
        }));
        all.truncate(new_end);
        Ok(())
    }
}

pub(super) fn offset(len: usize) -> Result<i32, Error> {
    let cause =
        "the result has more than the 2^31 bytes or elements of an Arrow array; pass fewer rows";
    i32::try_from(len).map_err(|_| Error::bad_value(cause))
}

/// A type whose values Arrow holds as numbers of one size.
pub trait Fixed: Field {
    type Native: ArrowNativeType;

    fn native(self) -> Result<Self::Native, Error>;
}

macro_rules! as_they_are {
    ($($ty:ty),+) => {$(
        impl Fixed for $ty {
            type Native = Self;

            #[inline(always)]
            fn native(self) -> Result<Self, Error> {
                Ok(self)
            }
        }

        impl Write<'_> for $ty {
            fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
                to.spare::<Self>(values.len());
                to.values.extend_from_slice(values.parts().0);
                Ok(())
            }
        }
    )+};
}

as_they_are!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

macro_rules! changed {
    ($([$($generics:tt)*] $ty:ty => $native:ty: |$value:ident| $change:expr;)+) => {$(
        impl<$($generics)*> Fixed for $ty {
            type Native = $native;

            #[inline(always)]
            fn native(self) -> Result<$native, Error> {
                let $value = self;
                $change
            }
        }

        impl<$($generics)*> Write<'_> for $ty {
            fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
                to.extend(values)
            }
        }
    )+};
}

changed! {
    [] i128 => i128: |int| huge(Some(int));
    [] u128 => i128: |int| huge(int.try_into().ok());
    [const P: u8, const S: u8] Decimal<P, S> => i128: |decimal| Ok(decimal.unscaled());
    [] Date => i32: |date| Ok(date.days());
    [] Time => i64: |time| Ok(time.micros());
    [const DIGITS: u8] Timestamp<DIGITS> => i64: |moment| Ok(moment.ticks());
    [] Interval => IntervalMonthDayNano: |span| interval(span);
}

macro_rules! as_bytes {
    ($($ty:ty: $bytes:expr;)+) => {$(
        impl Write<'_> for $ty {
            fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
                to.extend_bytes(values, $bytes)
            }
        }
    )+};
}

as_bytes! {
    Str<'_>: Str::as_str;
    Bytes<'_>: Bytes::as_bytes;
    Uuid: Uuid::hyphenated;
}

#[inline]
fn huge(int: Option<i128>) -> Result<i128, Error> {
    int.filter(|&int| Decimal::<38, 0>::from_unscaled(int).is_some())
        .ok_or_else(|| Error::bad_value("the value has more digits than Arrow's decimal128(38, 0)"))
}

#[inline]
fn interval(Interval { months, days, micros }: Interval) -> Result<IntervalMonthDayNano, Error> {
    let cause = "the interval has more nanoseconds than Arrow can hold";
    let nanos = micros.checked_mul(1000).ok_or_else(|| Error::bad_value(cause))?;
    Ok(IntervalMonthDayNano::new(months, days, nanos))
}

impl Write<'_> for bool {
    fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
        to.bits.extend(values.parts().0, to.capacity);
        Ok(())
    }
}

impl<'a, T: Write<'a>> Write<'a> for List<'_, T> {
    fn write(lists: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
        let elements = &mut to.children[0];
        for (at, list) in lists.iter().enumerate() {
            match (list, to.ty) {
                (Some(list), ty) => {
                    // A forged pack may have an ARRAY of any length, which would shift later rows.
                    let fits = ty.check_length(list.len()).map_err(Error::bad_value);
                    fits.and_then(|()| elements.append(list)).map_err(|error| error.at(at))?;
                }
                (None, &Type::Array(_, size)) => {
                    let (values, flags) = (vec![T::PLACEHOLDER; size], vec![false; size]);
                    elements.append(List::from_parts(&values, Some(&flags)))?;
                }
                (None, _) => {}
            }
            if matches!(to.ty, Type::List(_) | Type::Map(_)) {
                to.offsets.push(offset(elements.len)?);
            }
        }
        Ok(())
    }
}

impl<'a, R: Record<'a> + Field> Write<'a> for R {
    fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
        match values.as_slice() {
            Some(rows) => R::drain(rows, &mut to.children),
            None => {
                let rows: Vec<_> = values.iter().map(Option::unwrap_or_default).collect();
                R::drain(&rows, &mut to.children)
            }
        }
    }
}
