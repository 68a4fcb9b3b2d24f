//! From the fields of rows to Arrow's arrays.

#[cfg(feature = "dynamic")]
mod any;

use std::sync::Arc;

use arrow_array::StringArray;
use arrow_buffer::{ArrowNativeType, Buffer, IntervalMonthDayNano, MutableBuffer};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Fields, IntervalUnit, TimeUnit};

use super::bits::Bits;
use super::{Error, Record};
use crate::__v1::host::{Column, Slot, Type};
use crate::__v1::text::word;
use crate::{Bytes, Date, Decimal, Field, Interval, List, Str, Time, Timestamp, Uuid};

/// So many rows are drained at a time: their flags make one word.
const BLOCK: usize = 64;

pub(super) fn fields(columns: &[Column]) -> Fields {
    let field = |column: &Column| {
        arrow_schema::Field::new(column.name, data_type(&column.ty), column.nullable)
    };
    columns.iter().map(field).collect()
}

fn data_type(ty: &Type) -> DataType {
    let item = |ty| Arc::new(arrow_schema::Field::new_list_field(data_type(ty), true));
    match *ty {
        Type::Boolean => DataType::Boolean,
        Type::I8 => DataType::Int8,
        Type::I16 => DataType::Int16,
        Type::I32 => DataType::Int32,
        Type::I64 => DataType::Int64,
        Type::U8 => DataType::UInt8,
        Type::U16 => DataType::UInt16,
        Type::U32 => DataType::UInt32,
        Type::U64 => DataType::UInt64,
        Type::I128 | Type::U128 => DataType::Decimal128(38, 0),
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Decimal(width, scale) => DataType::Decimal128(width, scale as i8),
        Type::Varchar | Type::Enum(_) | Type::Uuid => DataType::Utf8,
        Type::Blob => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp(0) => DataType::Timestamp(TimeUnit::Second, None),
        Type::Timestamp(3) => DataType::Timestamp(TimeUnit::Millisecond, None),
        Type::Timestamp(6) => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::Timestamp(_) => DataType::Timestamp(TimeUnit::Nanosecond, None),
        Type::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::List(element) => DataType::List(item(element)),
        Type::Array(element, size) => DataType::FixedSizeList(item(element), size as i32),
        Type::Map(entry) => DataType::Map(
            Arc::new(arrow_schema::Field::new("entries", data_type(entry), false)),
            false,
        ),
        Type::Struct(columns) | Type::Tuple(columns) => DataType::Struct(fields(columns)),
    }
}

/// An array that is being written. Its type decides which of the buffers it uses.
pub struct Builder {
    column: &'static Column,
    ty: &'static Type,
    /// How many values to make room for at first.
    capacity: usize,
    len: usize,
    /// It ends with the last values among which there was a NULL.
    validity: Bits,
    values: MutableBuffer,
    bits: Bits,
    bytes: Vec<u8>,
    offsets: Vec<i32>,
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
            values: MutableBuffer::new(0),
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
        if let Some(flags) = values.parts().1 {
            self.validity.set_up_to(self.len);
            self.validity.extend(flags, self.capacity);
        }
        self.len += values.len();
        T::write(values, self)
    }

    fn reserve<N>(&mut self) {
        if self.values.capacity() == 0 {
            self.values.reserve(self.capacity * size_of::<N>());
        }
    }

    /// Appends what `change` makes of each value that is not NULL.
    #[inline]
    fn extend<T: Field, N: ArrowNativeType>(
        &mut self,
        values: List<'_, T>,
        change: impl Fn(T) -> Result<N, Error>,
    ) -> Result<(), Error> {
        self.reserve::<N>();
        let start = self.values.len();
        self.values.extend_zeros(values.len() * size_of::<N>());
        let slots = &mut self.values.typed_data_mut()[start / size_of::<N>()..];
        for (at, (slot, value)) in slots.iter_mut().zip(values.iter()).enumerate() {
            if let Some(value) = value {
                *slot = change(value).map_err(|error| error.at(at))?;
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
        let (all, offsets) = (&mut self.bytes, &mut self.offsets);
        let mut end = all.len();
        let len = |value| bytes(value).as_ref().len();
        let new_end = end + values.iter().flatten().map(len).sum::<usize>();
        offset(new_end)?;
        all.reserve(if all.is_empty() { self.capacity * 8 } else { 0 });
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

    pub(super) fn finish(self, ty: &DataType) -> Result<ArrayData, ArrowError> {
        let Self { len, mut validity, values, bits, bytes, offsets, children, .. } = self;
        let nulls = (!validity.is_empty()).then(|| {
            validity.set_up_to(len);
            NullBuffer::new(validity.finish())
        });
        let offsets = || Buffer::from_vec(offsets);
        let (buffers, fields) = match ty {
            DataType::Boolean => (vec![bits.finish().into_inner()], &[][..]),
            // This validates the text several times as fast as `ArrayData` does.
            DataType::Utf8 => {
                let offsets = OffsetBuffer::new(offsets().into());
                return Ok(StringArray::try_new(offsets, Buffer::from_vec(bytes), nulls)?.into());
            }
            DataType::Binary => (vec![offsets(), Buffer::from_vec(bytes)], &[][..]),
            DataType::List(item) | DataType::Map(item, _) => {
                (vec![offsets()], core::slice::from_ref(item))
            }
            DataType::FixedSizeList(item, _) => (Vec::new(), core::slice::from_ref(item)),
            DataType::Struct(fields) => (Vec::new(), &fields[..]),
            _ => (vec![values.into()], &[][..]),
        };
        let children = children.into_iter().zip(fields);
        let children = children.map(|(child, field)| child.finish(field.data_type()));
        ArrayData::builder(ty.clone())
            .len(len)
            .nulls(nulls)
            .buffers(buffers)
            .child_data(children.collect::<Result<_, _>>()?)
            .build()
    }
}

fn offset(len: usize) -> Result<i32, Error> {
    let cause =
        "the result has more than the 2^31 bytes or elements of an Arrow array; pass fewer rows";
    i32::try_from(len).map_err(|_| Error::bad_value(cause))
}

macro_rules! as_they_are {
    ($($ty:ty),+) => {$(
        impl Write<'_> for $ty {
            fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
                to.reserve::<Self>();
                to.values.extend_from_slice(values.parts().0);
                Ok(())
            }
        }
    )+};
}

as_they_are!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

macro_rules! changed {
    ($([$($generics:tt)*] $ty:ty: $method:ident $change:expr;)+) => {$(
        impl<$($generics)*> Write<'_> for $ty {
            fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
                to.$method(values, $change)
            }
        }
    )+};
}

changed! {
    [] i128: extend |int| huge(Some(int));
    [] u128: extend |int| huge(int.try_into().ok());
    [const P: u8, const S: u8] Decimal<P, S>: extend |decimal| Ok(decimal.unscaled());
    [] Date: extend |date| Ok(date.days());
    [] Time: extend |time| Ok(time.micros());
    [const DIGITS: u8] Timestamp<DIGITS>: extend |moment| Ok(moment.ticks());
    [] Interval: extend interval;
    [] Str<'_>: extend_bytes Str::as_str;
    [] Bytes<'_>: extend_bytes Bytes::as_bytes;
    [] Uuid: extend_bytes Uuid::hyphenated;
}

fn huge(int: Option<i128>) -> Result<i128, Error> {
    int.filter(|&int| Decimal::<38, 0>::from_unscaled(int).is_some())
        .ok_or_else(|| Error::bad_value("the value has more digits than Arrow's decimal128(38, 0)"))
}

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
