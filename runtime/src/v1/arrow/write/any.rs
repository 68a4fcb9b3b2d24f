//! Writes values as the type that their column is described with.

use super::{Builder, Write};
use crate::__v1::arrow::Error;
use crate::__v1::arrow::dynamic::Any;
use crate::__v1::host::Type;
use crate::{Field, List, Opt, Uuid};

impl<'a> Write<'a> for Any<'a> {
    fn write(values: List<'_, Self>, to: &mut Builder) -> Result<(), Error> {
        macro_rules! each {
            ($variant:ident($inner:ident) => $value:expr) => {{
                let typed = values.iter().map(|value| match value {
                    None => Field::PLACEHOLDER,
                    Some(Self::$variant($inner)) => $value,
                    Some(_) => unreachable!("a value has its column's type"),
                });
                Write::write(List::from_parts(&typed.collect::<Vec<_>>(), values.parts().1), to)
            }};
        }
        match to.ty {
            Type::Boolean => each!(Bool(it) => it),
            Type::I8 => each!(Int(it) => it as i8),
            Type::I16 => each!(Int(it) => it as i16),
            Type::I32 | Type::Date => each!(Int(it) => it as i32),
            Type::I64 | Type::Time | Type::Timestamp(_) | Type::TimestampTz => {
                each!(Int(it) => it as i64)
            }
            Type::I128 | Type::Decimal(..) => each!(Int(it) => it),
            Type::U8 => each!(Int(it) => it as u8),
            Type::U16 => each!(Int(it) => it as u16),
            Type::U32 => each!(Int(it) => it as u32),
            Type::U64 => each!(Int(it) => it as u64),
            Type::U128 => each!(Huge(it) => it),
            Type::Float => each!(Float(it) => it),
            Type::Double => each!(Double(it) => it),
            Type::Varchar | Type::Enum(_) => each!(Text(it) => it),
            Type::Blob => each!(Blob(it) => it),
            Type::Uuid => each!(Huge(it) => Uuid::from_u128(it)),
            Type::Interval => each!(Interval(it) => it),
            Type::List(_) | Type::Array(..) | Type::Map(_) => each!(List(it) => it),
            Type::Struct(_) | Type::Tuple(_) => {
                let rows: Vec<_> = values.iter().collect();
                to.children.iter_mut().enumerate().try_for_each(|(at, child)| {
                    child.drain(&rows, |row| match row {
                        Some(Self::Struct(fields)) => fields.get(at).into(),
                        _ => Opt::<Self>::NULL,
                    })
                })
            }
        }
    }
}
