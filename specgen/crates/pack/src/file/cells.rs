//! Values as a pack's bytes, and back.

use specgen_ir::Ty;
use specgen_ir::types::Int;
use specgen_ir::value::Value;
use specgen_runtime::__v1::pack::cell;

use super::form::size;
use crate::layout::bits;

/// The value of a fixed size at the start of some bytes.
pub(super) fn fixed(ty: &Ty, bytes: &[u8]) -> Value {
    match ty {
        Ty::Bool => Value::Bool(cell(bytes, 0)),
        Ty::Int(Int::U128) => Value::Huge(cell(bytes, 0)),
        Ty::Int(int) => Value::Int(integer(*int, bytes)),
        Ty::F32 => Value::Float(cell(bytes, 0)),
        Ty::F64 => Value::Double(cell(bytes, 0)),
        Ty::Interval => Value::Interval(cell(bytes, 0)),
        _ => unreachable!("{ty} has no fixed size"),
    }
}

#[allow(clippy::unnecessary_cast, reason = "one of the types is `i128`")]
pub(super) fn integer(int: Int, bytes: &[u8]) -> i128 {
    specgen_ir::with_int!(int, T => cell::<T>(bytes, 0) as i128)
}

/// Appends a value that is not NULL, as the runtime's `Nested` takes it.
pub(super) fn nested(ty: &Ty, value: &Value, out: &mut Vec<u8>) {
    let optional = |ty: &Ty, item: &Value, out: &mut Vec<u8>| {
        out.push(u8::from(!item.is_null()));
        if !item.is_null() {
            nested(ty, item, out);
        }
    };
    let items = value.items().unwrap_or_default();
    match ty {
        Ty::List(element) => {
            let (element, has_nulls) = (Ty::of(element), items.iter().any(Value::is_null));
            out.extend((items.len() as u32).to_le_bytes());
            out.push(has_nulls.into());
            let put = if has_nulls { optional } else { nested };
            items.iter().for_each(|item| put(&element, item, out));
        }
        Ty::Struct(fields) => {
            fields.iter().zip(items).for_each(|((_, ty), item)| optional(&Ty::of(ty), item, out));
        }
        Ty::Str | Ty::Bytes => {
            out.extend((bytes_of(value).len() as u32).to_le_bytes());
            out.extend_from_slice(bytes_of(value));
        }
        _ => out.extend_from_slice(&bits(value).to_le_bytes()[..size(ty)]),
    }
}

pub(super) fn bytes_of(value: &Value) -> &[u8] {
    match value {
        Value::Text(text) => text.as_bytes(),
        Value::Blob(bytes) => bytes,
        _ => &[],
    }
}

/// Passes over what [`nested`] wrote. `None` if it ends too soon.
pub(super) fn skip(ty: &Ty, from: &mut &[u8]) -> Option<()> {
    let mut take = |len: usize| from.split_off(..len);
    let optional = |ty: &Ty, from: &mut &[u8]| match from.split_off_first()? {
        0 => Some(()),
        _ => skip(ty, from),
    };
    match ty {
        Ty::List(element) => {
            let (element, len, has_nulls) =
                (Ty::of(element), cell::<u32>(take(4)?, 0), take(1)? != [0]);
            (0..len).try_for_each(|_| {
                if has_nulls { optional(&element, from) } else { skip(&element, from) }
            })
        }
        Ty::Struct(fields) => fields.iter().try_for_each(|(_, ty)| optional(&Ty::of(ty), from)),
        Ty::Str | Ty::Bytes => take(4).and_then(|len| take(cell::<u32>(len, 0) as usize)).map(drop),
        _ => take(size(ty)).map(drop),
    }
}
