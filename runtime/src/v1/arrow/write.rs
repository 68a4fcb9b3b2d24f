//! From the fields of rows to Arrow's arrays.

use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, Buffer, MutableBuffer};
use arrow_buffer::{BooleanBufferBuilder, IntervalMonthDayNano, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Fields, IntervalUnit, TimeUnit};

use super::{Error, Record};
use crate::__v1::host::{Column, Slot, Type};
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
        Type::Struct(columns) | Type::Tuple(columns) => DataType::Struct(fields(columns)),
    }
}

/// An array that is being written. Its type decides which of the buffers it uses.
pub struct Builder {
    column: &'static Column,
    ty: &'static Type,
    /// How many values to make room for at first.
    capacity: usize,
    nulls: NullBufferBuilder,
    values: MutableBuffer,
    bits: BooleanBufferBuilder,
    bytes: Vec<u8>,
    offsets: Vec<i32>,
    children: Vec<Builder>,
}

/// A type that an Arrow array can take.
pub trait Write<'a>: Field {
    /// Appends the values, but not their validity. An error's position counts within them.
    fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error>;
}

/// Up to 64 flags as the low bits of a word.
#[inline]
fn pack(flags: &[bool]) -> u64 {
    let mut bytes = [0; 64];
    bytes.iter_mut().zip(flags).for_each(|(byte, &flag)| *byte = flag.into());
    // The product has the low bit of each byte in its top byte.
    let eight =
        |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytes.as_chunks().0.iter().rev().fold(0, |word, bytes| word << 8 | eight(bytes))
}

impl Builder {
    pub(super) fn for_columns(columns: &'static [Column], capacity: usize) -> Vec<Self> {
        columns.iter().map(|column| Self::new(column, &column.ty, capacity)).collect()
    }

    fn new(column: &'static Column, ty: &'static Type, capacity: usize) -> Self {
        let children = match ty {
            Type::List(element) | Type::Array(element, _) => {
                vec![Self::new(column, element, capacity)]
            }
            _ => Self::for_columns(ty.fields(), capacity),
        };
        let mut offsets = Vec::new();
        if matches!(ty, Type::Varchar | Type::Enum(_) | Type::Uuid | Type::Blob | Type::List(_)) {
            offsets.reserve(capacity + 1);
            offsets.push(0);
        }
        Self {
            column,
            ty,
            capacity,
            nulls: NullBufferBuilder::new(capacity),
            values: MutableBuffer::new(0),
            bits: BooleanBufferBuilder::new(0),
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
            for ((flag, value), row) in flags.iter_mut().zip(&mut values).zip(rows) {
                (*flag, *value) = field(row).split();
            }
            self.append(List::from_parts(&values[..rows.len()], Some(&flags[..rows.len()])))
                .map_err(|error| error.moved(|at| block * BLOCK + at).within(self.column))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn append<'a, T: Write<'a>>(&mut self, values: List<'_, T>) -> Result<(), Error> {
        self.append_validity(values.len(), values.parts().1);
        T::write(values, self)
    }

    fn append_validity(&mut self, len: usize, flags: Option<&[bool]>) {
        match flags {
            Some(flags) => {
                flags.chunks(64).for_each(|some| self.nulls.append_word(pack(some), some.len()))
            }
            None => self.nulls.append_n_non_nulls(len),
        }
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
        for (at, value) in values.iter().enumerate() {
            let value = value.map(&change).transpose().map_err(|error| error.at(at))?;
            self.values.push(value.unwrap_or_default());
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
        all.reserve(if all.is_empty() { self.capacity * 8 } else { 0 });
        offsets.extend(values.iter().map(|value| {
            if let Some(value) = value {
                all.extend_from_slice(bytes(value).as_ref());
            }
            all.len() as i32
        }));
        offset(all.len()).map(drop)
    }

    pub(super) fn finish(self, ty: &DataType) -> Result<ArrayData, ArrowError> {
        let Self { nulls, values, bits, bytes, offsets, children, .. } = self;
        let offsets = || Buffer::from_vec(offsets);
        let (buffers, fields) = match ty {
            DataType::Boolean => (vec![bits.build().into_inner()], &[][..]),
            DataType::Utf8 | DataType::Binary => {
                (vec![offsets(), Buffer::from_vec(bytes)], &[][..])
            }
            DataType::List(item) => (vec![offsets()], core::slice::from_ref(item)),
            DataType::FixedSizeList(item, _) => (Vec::new(), core::slice::from_ref(item)),
            DataType::Struct(fields) => (Vec::new(), &fields[..]),
            _ => (vec![values.into()], &[][..]),
        };
        let children = children.into_iter().zip(fields);
        let children = children.map(|(child, field)| child.finish(field.data_type()));
        ArrayData::builder(ty.clone())
            .len(nulls.len())
            .nulls(nulls.build())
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
        values.parts().0.chunks(64).for_each(|some| to.bits.append_word(pack(some), some.len()));
        Ok(())
    }
}

impl<'a, T: Write<'a>> Write<'a> for List<'_, T> {
    fn write(lists: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
        let elements = &mut to.children[0];
        for (at, list) in lists.iter().enumerate() {
            match (list, to.ty) {
                (Some(list), _) => elements.append(list).map_err(|error| error.at(at))?,
                (None, &Type::Array(_, size)) => {
                    let (values, flags) = (vec![T::PLACEHOLDER; size], vec![false; size]);
                    elements.append(List::from_parts(&values, Some(&flags)))?;
                }
                (None, _) => {}
            }
            if matches!(to.ty, Type::List(_)) {
                to.offsets.push(offset(elements.nulls.len())?);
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
