//! One value that has no parts, to and from its place in a row.

use super::spelling::{self, Spelt};
use crate::__v1::host::Type;
use crate::__v1::host::convert::{self, Convert, Foreign, Misfit};
use crate::{Bytes, Date, Interval, Str, Time, Timestamp, Uuid};

/// A value of a row.
#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(&'a str),
    Blob(&'a [u8]),
    /// One of a type that most hosts have only as text.
    Spelt(Spelt),
}

/// A host's value.
#[derive(Clone, Copy)]
pub(crate) enum Given<'a> {
    Bool(bool),
    Int(i128),
    Float(f64),
    /// A number as it was written, which may have more digits than a float.
    Numeral(&'a str),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// The value, unless it has parts.
///
/// # Safety
///
/// `at` points to a value of the Rust type for `ty`, which with all that it borrows lasts for `'a`.
#[inline]
pub(crate) unsafe fn load<'a>(at: *const u8, ty: &Type) -> Option<Scalar<'a>> {
    macro_rules! read {
        ($ty:ty) => {
            // SAFETY: it is the Rust type for `ty`, or the one field of that.
            unsafe { at.cast::<$ty>().read() }
        };
    }
    Some(match *ty {
        Type::Boolean => Scalar::Bool(read!(bool)),
        Type::I8 => Scalar::Int(read!(i8).into()),
        Type::I16 => Scalar::Int(read!(i16).into()),
        Type::I32 => Scalar::Int(read!(i32).into()),
        Type::I64 => Scalar::Int(read!(i64).into()),
        Type::I128 => Scalar::Int(read!(i128)),
        Type::U8 => Scalar::Int(read!(u8).into()),
        Type::U16 => Scalar::Int(read!(u16).into()),
        Type::U32 => Scalar::Int(read!(u32).into()),
        Type::U64 => Scalar::Int(read!(u64).into()),
        Type::U128 => {
            let int = read!(u128);
            int.try_into().map_or(Scalar::Spelt(Spelt::Huge(int)), Scalar::Int)
        }
        Type::Float => Scalar::Float(read!(f32).into()),
        Type::Double => Scalar::Float(read!(f64)),
        Type::Varchar | Type::Enum(_) => Scalar::Text(read!(Str<'a>).as_str()),
        Type::Blob => Scalar::Blob(read!(Bytes<'a>).as_bytes()),
        Type::Decimal(_, scale) => Scalar::Spelt(Spelt::Decimal(read!(i128), scale)),
        Type::Uuid => Scalar::Spelt(Spelt::Uuid(read!(Uuid))),
        Type::Date => Scalar::Spelt(Spelt::Date(read!(Date))),
        Type::Time => Scalar::Spelt(Spelt::Time(read!(Time))),
        Type::Timestamp(digits) => Scalar::Spelt(Spelt::Timestamp(read!(i64), digits)),
        Type::TimestampTz => Scalar::Spelt(Spelt::Instant(read!(i64))),
        Type::Interval => Scalar::Spelt(Spelt::Interval(read!(Interval))),
        Type::List(_) | Type::Array(..) | Type::Map(_) | Type::Struct(_) | Type::Tuple(_) => {
            return None;
        }
    })
}

/// Writes a value, if it keeps its meaning as one of `ty`.
///
/// # Safety
///
/// `at` points to room for the Rust type for `ty`, which is not read after the value's text is gone.
#[inline]
pub(crate) unsafe fn store(at: *mut u8, ty: &Type, value: Given<'_>) -> Result<(), Misfit> {
    macro_rules! write {
        ($ty:ty, $value:expr) => {{
            let value: $ty = $value;
            // SAFETY: it is the Rust type for `ty`, or the one field of that.
            unsafe { at.cast::<$ty>().write(value) }
        }};
        ($ty:ty) => {
            write!($ty, Convert::convert(number(value)?, false)?)
        };
    }
    match (ty, value) {
        (Type::Boolean, Given::Bool(flag)) => write!(bool, flag),
        (Type::I8, _) => write!(i8),
        (Type::I16, _) => write!(i16),
        (Type::I32, _) => write!(i32),
        (Type::I64, _) => write!(i64),
        (Type::I128, _) => write!(i128),
        (Type::U8, _) => write!(u8),
        (Type::U16, _) => write!(u16),
        (Type::U32, _) => write!(u32),
        (Type::U64, _) => write!(u64),
        (Type::U128, Given::Numeral(text)) if let Ok(int) = text.parse() => write!(u128, int),
        (Type::U128, _) => write!(u128),
        // An integer has no negative zero.
        (Type::Double, Given::Numeral("-0")) => write!(f64, -0.0),
        (Type::Float, Given::Numeral("-0")) => write!(f32, -0.0),
        (Type::Float, _) => write!(f32),
        (Type::Double, _) => write!(f64),
        (Type::Varchar | Type::Enum(_), Given::Text(text)) => {
            ty.check_text(text).map_err(Misfit::Value)?;
            write!(Str<'_>, text.into());
        }
        (Type::Blob, Given::Blob(bytes)) => write!(Bytes<'_>, bytes.into()),
        (&Type::Decimal(width, scale), Given::Numeral(text) | Given::Text(text)) => {
            write!(i128, spelling::decimal(text, width, scale)?);
        }
        (&Type::Decimal(width, scale), _) => {
            write!(i128, convert::decimal(number(value)?, width, scale)?)
        }
        (Type::Uuid, Given::Text(text)) => write!(Uuid, spelling::as_sql(text)?),
        (Type::Interval, Given::Text(text)) => write!(Interval, spelling::as_sql(text)?),
        (Type::Date, Given::Text(text)) => write!(Date, spelling::time(text, ty)?),
        (Type::Time, Given::Text(text)) => write!(Time, spelling::time(text, ty)?),
        (Type::Timestamp(0), Given::Text(text)) => write!(Timestamp<0>, spelling::time(text, ty)?),
        (Type::Timestamp(3), Given::Text(text)) => write!(Timestamp<3>, spelling::time(text, ty)?),
        (Type::Timestamp(9), Given::Text(text)) => write!(Timestamp<9>, spelling::time(text, ty)?),
        (Type::Timestamp(_) | Type::TimestampTz, Given::Text(text)) => {
            write!(Timestamp, spelling::time(text, ty)?)
        }
        _ => return Err(Misfit::Type),
    }
    Ok(())
}

#[inline]
fn number(value: Given<'_>) -> Result<Foreign, Misfit> {
    match value {
        Given::Int(int) => Ok(Foreign::Int(int)),
        Given::Float(float) => Ok(Foreign::Float(float)),
        Given::Numeral(text) => spelling::number(text),
        _ => Err(Misfit::Type),
    }
}
