//! The Arrow types of a result, and the arrays that its builders become.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, PrimitiveArray, StringArray, downcast_primitive, make_array,
};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Fields, IntervalUnit, TimeUnit};

use super::Builder;
use crate::__v1::host::{Column, Type};

pub fn fields(columns: &[Column]) -> Fields {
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

impl Builder {
    /// `ty` is that which [`fields`] gives its column. `ArrayData` would serve every type, but takes
    /// several times as long to make an array of.
    pub(in crate::__v1::arrow) fn finish(mut self, ty: &DataType) -> Result<ArrayRef, ArrowError> {
        let mut validity = core::mem::take(&mut self.validity);
        let nulls = (!validity.is_empty()).then(|| {
            validity.set_up_to(self.len);
            NullBuffer::new(validity.finish())
        });
        macro_rules! numbers {
            ($arrow:ty) => {{
                let array = PrimitiveArray::<$arrow>::try_new(self.values.into(), nulls)?;
                Arc::new(array.with_data_type(ty.clone()))
            }};
        }
        Ok(downcast_primitive! {
            ty => (numbers),
            DataType::Boolean => Arc::new(BooleanArray::new(self.bits.finish(), nulls)),
            DataType::Utf8 => Arc::new(self.text(nulls)),
            _ => make_array(self.data(ty, nulls)?),
        })
    }

    #[expect(unsafe_code, reason = "checking the text takes longer than writing it")]
    fn text(self, nulls: Option<NullBuffer>) -> StringArray {
        // SAFETY: each value was a whole `str`, and added its end to offsets that start with 0.
        unsafe {
            let offsets = OffsetBuffer::new_unchecked(self.offsets.into());
            StringArray::new_unchecked(offsets, self.bytes.into(), nulls)
        }
    }

    fn data(self, ty: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayData, ArrowError> {
        let offsets = Buffer::from_vec(self.offsets);
        let (buffers, fields) = match ty {
            DataType::List(item) | DataType::Map(item, _) => {
                (vec![offsets], core::slice::from_ref(item))
            }
            DataType::FixedSizeList(item, _) => (Vec::new(), core::slice::from_ref(item)),
            DataType::Struct(fields) => (Vec::new(), &fields[..]),
            _ => (vec![offsets, Buffer::from_vec(self.bytes)], &[][..]),
        };
        let children = self.children.into_iter().zip(fields);
        let children =
            children.map(|(child, field)| Ok(child.finish(field.data_type())?.to_data()));
        ArrayData::builder(ty.clone())
            .len(self.len)
            .nulls(nulls)
            .buffers(buffers)
            .child_data(children.collect::<Result<_, ArrowError>>()?)
            .build()
    }
}
