//! Reads an array as the type that its column is described with.

use super::{Part, Read, Source};
use crate::__v1::arrow::Error;
use crate::__v1::arrow::dynamic::Any;
use crate::__v1::arrow::foreign::getter;
use crate::__v1::host::{Type, convert};
use crate::{Date, Field, List, Time, Timestamp, Uuid};

impl<'a> Source<'a, '_> {
    pub(in crate::__v1::arrow) fn any(&self) -> Result<Vec<List<'a, Any<'a>>>, Error> {
        (0..self.columns.len()).map(|at| self.column(at)).collect()
    }
}

impl<'a> Part<'a> {
    fn read_as<T: Read<'a>>(self, wrap: impl Fn(T) -> Any<'a>) -> Result<List<'a, Any<'a>>, Error> {
        self.map(T::read(self)?, |value| Ok(wrap(value)))
    }

    fn integers<T: Read<'a> + Into<i128>>(self) -> Result<List<'a, Any<'a>>, Error> {
        self.read_as(|int: T| Any::Int(int.into()))
    }

    fn ticks<const DIGITS: u8>(self) -> Result<List<'a, Any<'a>>, Error> {
        self.read_as(|moment: Timestamp<DIGITS>| Any::Int(moment.ticks().into()))
    }

    fn decimals(self, width: u8, scale: u8) -> Result<List<'a, Any<'a>>, Error> {
        let Some(get) = getter(self.array) else { return self.refuse() };
        self.gather(|index| {
            let unscaled = convert::decimal(get(index), width, scale);
            unscaled.map(Any::Int).map_err(|misfit| misfit.error(self.array.data_type()))
        })
    }

    fn structs(self) -> Result<List<'a, Any<'a>>, Error> {
        self.with_fields(|source, validity| {
            let fields = source.any()?;
            let rows = self.arena.filled(self.pick.len(), Any::PLACEHOLDER)?;
            for (at, row) in rows.iter_mut().enumerate() {
                let values = self.arena.filled(fields.len(), Any::PLACEHOLDER)?;
                let flags = self.arena.filled(fields.len(), false)?;
                for (field, value) in fields.iter().map(|field| field.get(at)).enumerate() {
                    (flags[field], values[field]) =
                        (value.is_some(), value.unwrap_or(Any::PLACEHOLDER));
                }
                *row = Any::Struct(List::from_parts(values, Some(flags)));
            }
            Ok(List::from_parts(rows, validity))
        })
    }
}

impl<'a> Read<'a> for Any<'a> {
    fn read(part: Part<'a>) -> Result<List<'a, Self>, Error> {
        match *part.ty {
            Type::Boolean => part.read_as(Self::Bool),
            Type::I8 => part.integers::<i8>(),
            Type::I16 => part.integers::<i16>(),
            Type::I32 => part.integers::<i32>(),
            Type::I64 => part.integers::<i64>(),
            Type::I128 => part.integers::<i128>(),
            Type::U8 => part.integers::<u8>(),
            Type::U16 => part.integers::<u16>(),
            Type::U32 => part.integers::<u32>(),
            Type::U64 => part.integers::<u64>(),
            Type::U128 => part.read_as(Self::Huge),
            Type::Float => part.read_as(Self::Float),
            Type::Double => part.read_as(Self::Double),
            Type::Decimal(width, scale) => part.decimals(width, scale),
            Type::Varchar | Type::Enum(_) => part.read_as(Self::Text),
            Type::Blob => part.read_as(Self::Blob),
            Type::Uuid => part.read_as(|id: Uuid| Self::Huge(id.as_u128())),
            Type::Date => part.read_as(|date: Date| Self::Int(date.days().into())),
            Type::Time => part.read_as(|time: Time| Self::Int(time.micros().into())),
            Type::Timestamp(0) => part.ticks::<0>(),
            Type::Timestamp(3) => part.ticks::<3>(),
            Type::Timestamp(6) | Type::TimestampTz => part.ticks::<6>(),
            Type::Timestamp(_) => part.ticks::<9>(),
            Type::Interval => part.read_as(Self::Interval),
            Type::List(_) | Type::Array(..) | Type::Map(_) => part.read_as(Self::List),
            Type::Struct(_) | Type::Tuple(_) => part.structs(),
        }
    }
}
