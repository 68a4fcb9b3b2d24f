//! The Rust types that kernels take and give, and how the interpreter's values become them.

use specgen_runtime::__v1::{Cause, Full, Limit};
use specgen_runtime::{Arena, Interval, List, Str};

use super::Ty;
use crate::types::{Int, Type};
use crate::value::Value;

/// A kernel's parameter or result.
pub trait Native<'a>: Copy {
    /// `None` for [`AnyList`].
    fn ty() -> Option<Ty>;
    fn from_value(value: &'a Value, arena: &'a Arena) -> Result<Self, Full>;
    fn into_value(self) -> Value;
}

/// The element of a list that a kernel takes or gives.
pub trait Element<'a>: Native<'a> {
    const PLACEHOLDER: Self;
    /// `None` for the element of [`AnyList`].
    const TYPE: Option<Type>;
}

/// For a kernel that is generic over `List<'a, T>`, where `T: Copy + SqlOrd` at most.
pub type AnyList<'a> = List<'a, &'a Value>;

macro_rules! natives {
    ($($rust:ty: $ty:expr, $variant:ident($inner:ident) => $from:expr, $into:expr;)+) => {
        $(impl<'a> Native<'a> for $rust {
            fn ty() -> Option<Ty> {
                Some($ty)
            }

            fn from_value(value: &'a Value, _: &'a Arena) -> Result<Self, Full> {
                let Value::$variant($inner) = value else { unreachable!("{value:?} is ill-typed") };
                Ok($from)
            }

            fn into_value(self) -> Value {
                let $inner = self;
                Value::$variant($into)
            }
        })+
    };
}

natives! {
    bool: Ty::Bool, Bool(v) => *v, v;
    i8: Ty::Int(Int::I8), Int(v) => *v as i8, v.into();
    i16: Ty::Int(Int::I16), Int(v) => *v as i16, v.into();
    i32: Ty::Int(Int::I32), Int(v) => *v as i32, v.into();
    i64: Ty::Int(Int::I64), Int(v) => *v as i64, v.into();
    i128: Ty::Int(Int::I128), Int(v) => *v, v;
    u8: Ty::Int(Int::U8), Int(v) => *v as u8, v.into();
    u16: Ty::Int(Int::U16), Int(v) => *v as u16, v.into();
    u32: Ty::Int(Int::U32), Int(v) => *v as u32, v.into();
    u64: Ty::Int(Int::U64), Int(v) => *v as u64, v.into();
    u128: Ty::Int(Int::U128), Huge(v) => *v, v;
    f32: Ty::F32, Float(v) => *v, v;
    f64: Ty::F64, Double(v) => *v, v;
    Interval: Ty::Interval, Interval(v) => *v, v;
    &'a str: Ty::Str, Text(v) => v, v.into();
    &'a [u8]: Ty::Bytes, Blob(v) => v, v.into();
    // Only as a list's element.
    Str<'a>: Ty::Str, Text(v) => Str::new(v), v.as_str().into();
}

macro_rules! elements {
    ($($rust:ty: $ty:expr),+) => {
        $(impl<'a> Element<'a> for $rust {
            const PLACEHOLDER: Self = specgen_runtime::Field::PLACEHOLDER;
            const TYPE: Option<Type> = Some($ty);
        })+
    };
}

elements!(bool: Type::Boolean, f32: Type::Float, f64: Type::Double, Str<'a>: Type::Varchar);
elements!(i32: Type::INTEGER, i64: Type::BIGINT, u64: Type::Int(Int::U64));

impl<'a> Native<'a> for &'a Value {
    fn ty() -> Option<Ty> {
        None
    }

    fn from_value(value: &'a Value, _: &'a Arena) -> Result<Self, Full> {
        Ok(value)
    }

    fn into_value(self) -> Value {
        self.clone()
    }
}

impl<'a> Element<'a> for &'a Value {
    const PLACEHOLDER: Self = &Value::Null;
    const TYPE: Option<Type> = None;
}

impl<'a, T: Element<'a>> Native<'a> for List<'a, T> {
    fn ty() -> Option<Ty> {
        T::TYPE.map(|element| Ty::List(element.into()))
    }

    fn from_value(value: &'a Value, arena: &'a Arena) -> Result<Self, Full> {
        let Value::List(items) = value else { unreachable!("{value:?} is ill-typed") };
        let values = arena.filled(items.len(), T::PLACEHOLDER)?;
        let validity = arena.filled(items.len(), false)?;
        for (at, item) in items.iter().enumerate().filter(|(_, item)| !item.is_null()) {
            (values[at], validity[at]) = (T::from_value(item, arena)?, true);
        }
        Ok(List::from_parts(values, Some(validity)))
    }

    fn into_value(self) -> Value {
        Value::List(self.iter().map(|item| item.map_or(Value::Null, T::into_value)).collect())
    }
}

/// What a kernel returns: a value, perhaps in an `Option`, perhaps in a `Result`.
pub trait Outcome<'a> {
    const NULLABLE: bool = false;
    const IS_RESULT: bool = false;
    const CAN_FAIL: bool = false;
    const GIVES: [bool; 3] = [Self::NULLABLE, Self::IS_RESULT, Self::CAN_FAIL];

    fn ty() -> Option<Ty>;
    fn into_outcome(self) -> Result<Value, Cause>;
}

impl<'a, T: Native<'a>> Outcome<'a> for T {
    fn ty() -> Option<Ty> {
        <T as Native>::ty()
    }

    fn into_outcome(self) -> Result<Value, Cause> {
        Ok(self.into_value())
    }
}

impl<'a, T: Native<'a>> Outcome<'a> for Option<T> {
    const NULLABLE: bool = true;

    fn ty() -> Option<Ty> {
        <T as Native>::ty()
    }

    fn into_outcome(self) -> Result<Value, Cause> {
        Ok(self.map_or(Value::Null, T::into_value))
    }
}

macro_rules! results {
    ($($error:ty: $can_fail:literal),+) => {
        $(impl<'a, T: Outcome<'a>> Outcome<'a> for Result<T, $error> {
            const NULLABLE: bool = T::NULLABLE;
            const IS_RESULT: bool = true;
            const CAN_FAIL: bool = $can_fail;

            fn ty() -> Option<Ty> {
                T::ty()
            }

            fn into_outcome(self) -> Result<Value, Cause> {
                self?.into_outcome()
            }
        })+
    };
}

results!(Cause: true, Full: false, Limit: false);
