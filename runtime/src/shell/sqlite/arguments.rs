//! A call's arguments, copied out of SQLite, and the request that they make.

use core::ffi::{CStr, c_int};
use core::ops::Range;

use super::api::{self, Handle, api};
use crate::__shell::extension::Failure;
use crate::__shell::json::read;
use crate::__shell::rows::{Given, Place, Row};
use crate::__v1::host::Type;
use crate::__v1::host::error::Error;
use crate::Arena;

#[derive(Clone)]
pub enum Argument {
    Null,
    Integer(i64),
    Real(f64),
    Text(Range<usize>),
    Blob(Range<usize>),
}

#[derive(Default)]
pub struct Arguments {
    pub all: Vec<Argument>,
    bytes: Vec<u8>,
}

/// The tag of the pointer that `NAME_row` gives. It is this library's alone, as Rust's layouts are.
pub fn tag() -> &'static CStr {
    static TAG: std::sync::LazyLock<std::ffi::CString> = std::sync::LazyLock::new(|| {
        std::ffi::CString::new(format!("specgen {:p}", &TAG)).unwrap_or_default()
    });
    &TAG
}

impl Arguments {
    pub fn clear(&mut self) {
        self.all.clear();
        self.bytes.clear();
    }

    pub fn bytes(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }

    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    /// Adds a value, or all those of a `NAME_row`. Gives whether SQL takes it for NULL.
    ///
    /// # Safety
    ///
    /// `value` is an argument of the call that SQLite is making.
    #[inline]
    pub unsafe fn push(&mut self, value: Handle) -> Result<bool, Failure> {
        let api = api();
        // SAFETY: the length is asked for after the bytes, as SQLite wants, and the tag is ours.
        unsafe {
            let mut keep = |start: *const u8| match (api.value_bytes)(value) as usize {
                0 => Ok(0..0),
                _ if start.is_null() => Err(Failure("SQLite is out of memory".to_owned())),
                len => Ok(self.keep(core::slice::from_raw_parts(start, len))),
            };
            let argument = match (api.value_type)(value) {
                api::INTEGER => Argument::Integer((api.value_int64)(value)),
                api::FLOAT => Argument::Real((api.value_double)(value)),
                api::TEXT => Argument::Text(keep((api.value_text)(value))?),
                api::BLOB => Argument::Blob(keep((api.value_blob)(value))?),
                _ => {
                    match (api.value_pointer)(value, tag().as_ptr()).cast::<Self>().as_ref() {
                        Some(row) => self.extend(row),
                        None => self.all.push(Argument::Null),
                    }
                    return Ok(true);
                }
            };
            self.all.push(argument);
        }
        Ok(false)
    }

    fn extend(&mut self, other: &Self) {
        for argument in &other.all {
            let argument = match argument {
                Argument::Text(range) => Argument::Text(self.keep(other.bytes(range))),
                Argument::Blob(range) => Argument::Blob(self.keep(other.bytes(range))),
                other => other.clone(),
            };
            self.all.push(argument);
        }
    }

    #[inline]
    pub fn request<'a, R: Row<'a> + Default>(&'a self, arena: &'a Arena) -> Result<R, Failure> {
        let (mut row, columns) = (R::default(), R::form().ty.fields());
        if self.all.len() != columns.len() {
            let names = Vec::from_iter(columns.iter().map(|column| column.name)).join(", ");
            return Err(Failure(format!(
                "it takes {} arguments ({names}), and was given {}",
                columns.len(),
                self.all.len()
            )));
        }
        let mut place = Place::of(&mut row);
        for (at, argument) in self.all.iter().enumerate() {
            place.field(at, |place| self.fill(argument, place, arena))?;
        }
        Ok(row)
    }

    /// Gives whether there is a value.
    #[inline]
    fn fill<'a>(
        &'a self,
        argument: &Argument,
        place: Place<'_, 'a>,
        arena: &'a Arena,
    ) -> Result<bool, Error> {
        let (given, name) = match (argument, place.ty()) {
            (Argument::Null, _) => return Ok(false),
            (&Argument::Integer(int @ (0 | 1)), Type::Boolean) => {
                (Given::Bool(int == 1), "INTEGER")
            }
            (Argument::Integer(_), Type::Boolean) => {
                return Err(Error::bad_value("the value is neither 0 nor 1"));
            }
            (&Argument::Integer(int), _) => (Given::Int(int.into()), "INTEGER"),
            (&Argument::Real(float), _) => (Given::Float(float), "REAL"),
            (Argument::Blob(range), _) => (Given::Blob(self.bytes(range)), "BLOB"),
            (Argument::Text(range), ty) => {
                let text = str::from_utf8(self.bytes(range))
                    .map_err(|_| Error::bad_value("the text is not UTF-8"))?;
                match ty {
                    // SQLite's integers cannot hold all of these.
                    Type::U64 | Type::I128 | Type::U128 => (Given::Numeral(text), "TEXT"),
                    Type::List(_)
                    | Type::Array(..)
                    | Type::Map(_)
                    | Type::Struct(_)
                    | Type::Tuple(_) => {
                        return read::value(read::document(text, arena)?, place, arena);
                    }
                    _ => (Given::Text(text), "TEXT"),
                }
            }
        };
        place.set(given).map(|()| true).map_err(|misfit| misfit.error(name))
    }
}

/// # Safety
///
/// They are the count and the array that SQLite passed.
pub unsafe fn passed<'a>(count: c_int, values: *const Handle) -> &'a [Handle] {
    // SAFETY: our caller promises it. With no arguments, the array may be a null pointer.
    if count > 0 { unsafe { core::slice::from_raw_parts(values, count as usize) } } else { &[] }
}
