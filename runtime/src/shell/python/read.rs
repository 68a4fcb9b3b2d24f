//! From Python's values to the fields of rows. Text is copied, so no object has to be kept.

use pyo3::exceptions::{PyIndexError, PyKeyError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping};
use pyo3::types::{PyString, PyTuple, PyType};

use super::failure::Failure;
use super::foreign::{self, decimal_class, is_missing, uuid_class};
use super::{Keys, Outcome, Record};
use crate::__shell::iso::{parse_iso, parse_iso_time};
use crate::__v1::host::convert::{Convert, Foreign, Misfit};
use crate::__v1::host::error::{Error, ErrorKind};
use crate::__v1::host::{Column, Reading, Slot, Type};
use crate::{Arena, Bytes, Date, Decimal, Field, Interval, List, Str, Time, Timestamp, Uuid};

type Object<'py> = Bound<'py, PyAny>;

/// A type that a Python value can give.
pub trait Read<'a>: Field + 'a {
    /// The value is not `None`.
    fn read<'py>(value: &Object<'py>, ty: &Type, reader: &mut Reader<'a, 'py>) -> Outcome<Self>;

    /// Only a float can be.
    #[inline]
    fn is_nan(&self) -> bool {
        false
    }
}

/// How an object gives its fields.
#[derive(Clone, Copy)]
enum Access {
    Key,
    Attribute,
    Position,
}

pub struct Reader<'a, 'py> {
    arena: &'a Arena,
    /// The class of the last object that was no dict, since a batch is mostly of one.
    last: Option<(Bound<'py, PyType>, Access)>,
    /// That of the column which is being read.
    reading: Reading,
}

impl<'a, 'py> Reader<'a, 'py> {
    pub(super) fn new(arena: &'a Arena) -> Self {
        Self { arena, last: None, reading: Reading::PLAIN }
    }

    /// Fills `record` from a mapping, or from an object's attributes.
    #[inline]
    pub(super) fn record<R: Record<'a>>(
        &mut self,
        object: &Object<'py>,
        columns: &'static [Column],
        record: &mut R,
    ) -> Outcome<()> {
        let access = match object.is_exact_instance_of::<PyDict>() {
            true => Access::Key,
            false => self.access(object)?,
        };
        let keys = Keys::of::<R>(object.py(), columns)?;
        record.read(&mut Fields { object, access, columns, keys, reader: self })
    }

    fn access(&mut self, object: &Object<'py>) -> Outcome<Access> {
        let (py, class) = (object.py(), object.get_type());
        if let Some((_, access)) = self.last.as_ref().filter(|(last, _)| last.is(&class)) {
            return Ok(*access);
        }
        // What `dict` itself takes for a mapping.
        let is_mapping =
            class.hasattr(intern!(py, "keys"))? && class.hasattr(intern!(py, "__getitem__"))?;
        if !is_mapping && class.module()? == "builtins" {
            let cause =
                format!("expected a dict or an object with attributes, not {}", class.name()?);
            return Err(Error::new(ErrorKind::WrongType, cause).into());
        }
        let access = if is_mapping { Access::Key } else { Access::Attribute };
        self.last = Some((class, access));
        Ok(access)
    }

    #[inline]
    fn nullable<T: Read<'a>>(&mut self, value: &Object<'py>, ty: &Type) -> Outcome<Option<T>> {
        if value.is_none() {
            return Ok(None);
        }
        match T::read(value, ty, self) {
            Ok(read) if read.is_nan() && self.reading.is_pandas => Ok(None),
            Err(_) if is_missing(value) => Ok(None),
            read => read.map(Some),
        }
    }

    fn copy(&self, bytes: &[u8]) -> Outcome<&'a [u8]> {
        let mut copy = self.arena.buffer();
        copy.extend(bytes);
        Ok(copy.finish()?)
    }
}

/// The fields of one object.
pub struct Fields<'a, 'r, 'py> {
    object: &'r Object<'py>,
    access: Access,
    columns: &'static [Column],
    keys: &'static Keys,
    reader: &'r mut Reader<'a, 'py>,
}

impl<'a, 'py> Fields<'a, '_, 'py> {
    /// The value of the column at `at`.
    #[inline(never)]
    pub fn get<S: Slot<Value: Read<'a>>>(&mut self, at: usize) -> Outcome<S> {
        let column = &self.columns[at];
        self.reader.reading = column.reading;
        let mut read = || {
            let value = self.find(at)?.ok_or_else(Error::missing)?;
            match self.reader.nullable(&value, &column.ty)? {
                Some(value) => Ok(S::join(true, value)),
                None if column.nullable => Ok(S::join(false, Field::PLACEHOLDER)),
                None => Err(Error::null().into()),
            }
        };
        read().map_err(|failure: Failure| failure.map(|error| error.within(column)))
    }

    #[inline]
    fn find(&self, at: usize) -> PyResult<Option<Object<'py>>> {
        let py = self.object.py();
        let name = self.keys.names[at].bind(py);
        if let (Access::Key, Ok(dict)) = (self.access, self.object.cast_exact::<PyDict>()) {
            return dict.get_item(name);
        }
        let found = match self.access {
            Access::Attribute => return self.object.getattr_opt(name),
            Access::Key => self.object.get_item(name),
            Access::Position => self.object.get_item(at),
        };
        match found {
            Err(error) if error.is_instance_of::<PyKeyError>(py) => Ok(None),
            Err(error) if error.is_instance_of::<PyIndexError>(py) => Ok(None),
            found => found.map(Some),
        }
    }
}

#[cold]
fn refuse(value: &Object<'_>, misfit: Misfit) -> Failure {
    match value.get_type().fully_qualified_name() {
        Ok(name) => misfit.error(name).into(),
        Err(error) => error.into(),
    }
}

#[inline]
fn convert<T: Convert>(value: &Object<'_>, foreign: Option<Foreign>, ty: &Type) -> Outcome<T> {
    let converted = foreign.ok_or(Misfit::Type).and_then(|it| T::convert(it, ty.is_zoned()));
    converted.map_err(|misfit| refuse(value, misfit))
}

#[inline]
fn number<T: Convert>(value: &Object<'_>, ty: &Type) -> Outcome<T> {
    if let Ok(float) = value.cast_exact::<PyFloat>() {
        return convert(value, Some(Foreign::Float(float.value())), ty);
    }
    if value.is_exact_instance_of::<PyInt>()
        && let Ok(int) = value.extract::<i64>()
    {
        return convert(value, Some(Foreign::Int(int.into())), ty);
    }
    convert(value, foreign::number(value)?, ty)
}

macro_rules! numbers {
    ($($ty:ty),+ => |$it:ident| $is_nan:expr) => {$(
        impl Read<'_> for $ty {
            #[inline]
            fn read(value: &Object<'_>, ty: &Type, _: &mut Reader<'_, '_>) -> Outcome<Self> {
                number(value, ty)
            }

            #[inline]
            fn is_nan(&self) -> bool {
                let $it = *self;
                $is_nan
            }
        }
    )+};
}

numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64 => |_int| false);
numbers!(f32, f64 => |float| float.is_nan());

macro_rules! times {
    ($($ty:ty),+) => {$(
        impl Read<'_> for $ty {
            fn read(value: &Object<'_>, ty: &Type, reader: &mut Reader<'_, '_>) -> Outcome<Self> {
                convert(value, time(value, ty)?.map(|it| reader.reading.settle(it, ty)), ty)
            }
        }
    )+};
}

times!(Date, Time, Interval, Timestamp<0>, Timestamp<3>, Timestamp<6>, Timestamp<9>);

/// A Python value's time. It may be text, since JSON has no times.
fn time(value: &Object<'_>, ty: &Type) -> Outcome<Option<Foreign>> {
    if !value.is_instance_of::<PyString>() {
        return Ok(foreign::time(value)?);
    }
    let text = text(value)?;
    let parsed = match ty {
        Type::Interval => return Ok(None),
        Type::Time => parse_iso_time(text),
        _ => parse_iso(text),
    };
    Ok(Some(parsed.ok_or_else(|| {
        Error::bad_value("the text is not in ISO 8601, such as 2024-02-29T13:45:00")
    })?))
}

impl Read<'_> for u128 {
    fn read(value: &Object<'_>, ty: &Type, _: &mut Reader<'_, '_>) -> Outcome<Self> {
        let upper_half = value.extract().ok().filter(|&int: &Self| int > i128::MAX as Self);
        upper_half.map_or_else(|| number(value, ty), Ok)
    }
}

impl<const P: u8, const S: u8> Read<'_> for Decimal<P, S> {
    fn read(value: &Object<'_>, ty: &Type, _: &mut Reader<'_, '_>) -> Outcome<Self> {
        if !value.is_instance(decimal_class(value.py())?)? {
            return number(value, ty);
        }
        // As text, since it may have more digits than any DECIMAL.
        value.str()?.to_str()?.parse().map_err(|_| refuse(value, Misfit::OUT_OF_RANGE))
    }
}

impl Read<'_> for bool {
    #[inline]
    fn read(value: &Object<'_>, _: &Type, _: &mut Reader<'_, '_>) -> Outcome<Self> {
        match value.cast::<PyBool>() {
            Ok(flag) => Ok(flag.is_true()),
            // This takes NumPy's booleans too.
            Err(_) => value.extract().map_err(|_| refuse(value, Misfit::Type)),
        }
    }
}

#[inline]
fn text<'v>(value: &'v Object<'_>) -> Outcome<&'v str> {
    let text = value.cast::<PyString>().map_err(|_| refuse(value, Misfit::Type))?;
    Ok(text.to_str().map_err(|_| Error::bad_value("the text has a lone surrogate"))?)
}

impl<'a> Read<'a> for Str<'a> {
    #[inline]
    fn read(value: &Object<'_>, ty: &Type, reader: &mut Reader<'a, '_>) -> Outcome<Self> {
        let text = text(value)?;
        ty.check_text(text).map_err(Error::bad_value)?;
        let mut copy = reader.arena.text(text.len())?;
        copy.push_str(text);
        Ok(Self::new(copy.finish()?))
    }
}

impl<'a> Read<'a> for Bytes<'a> {
    fn read(value: &Object<'_>, _: &Type, reader: &mut Reader<'a, '_>) -> Outcome<Self> {
        let copy = match (value.cast::<PyBytes>(), value.cast::<PyByteArray>()) {
            (Ok(bytes), _) => reader.copy(bytes.as_bytes()),
            (_, Ok(bytes)) => reader.copy(&bytes.to_vec()),
            _ => Err(refuse(value, Misfit::Type)),
        };
        copy.map(Self::new)
    }
}

impl Read<'_> for Uuid {
    fn read(value: &Object<'_>, _: &Type, _: &mut Reader<'_, '_>) -> Outcome<Self> {
        if value.is_instance(uuid_class(value.py())?)? {
            return Ok(Self::from_u128(value.getattr(intern!(value.py(), "int"))?.extract()?));
        }
        Ok(text(value)?.parse().map_err(Error::bad_value)?)
    }
}

/// The elements of a list, a tuple or an array such as NumPy's, which nothing can change.
fn elements<'py>(value: &Object<'py>) -> Outcome<Bound<'py, PyTuple>> {
    if let Ok(tuple) = value.cast::<PyTuple>() {
        return Ok(tuple.clone());
    }
    if let Ok(list) = value.cast::<PyList>() {
        return Ok(list.to_tuple());
    }
    let list = value.getattr_opt(intern!(value.py(), "tolist"))?.map(|to_list| to_list.call0());
    let list = list.transpose()?.and_then(|list| list.cast_into::<PyList>().ok());
    Ok(list.ok_or_else(|| refuse(value, Misfit::Type))?.to_tuple())
}

impl<'a, T: Read<'a>> Read<'a> for List<'a, T> {
    fn read<'py>(value: &Object<'py>, ty: &Type, reader: &mut Reader<'a, 'py>) -> Outcome<Self> {
        let elements = match value.cast::<PyMapping>() {
            Ok(entries) if matches!(ty, Type::Map(_)) => entries.items()?.to_tuple(),
            _ => elements(value)?,
        };
        ty.check_length(elements.len()).map_err(Error::bad_value)?;
        let values = reader.arena.filled(elements.len(), T::PLACEHOLDER)?;
        let validity = reader.arena.filled(elements.len(), true)?;
        for (at, element) in elements.iter_borrowed().enumerate() {
            match reader.nullable(&element, ty.element())? {
                Some(element) => values[at] = element,
                None => validity[at] = false,
            }
        }
        Ok(Self::from_parts(values, validity.contains(&false).then_some(validity)))
    }
}

impl<'a, R: Record<'a> + Field + 'a> Read<'a> for R {
    fn read<'py>(value: &Object<'py>, ty: &Type, reader: &mut Reader<'a, 'py>) -> Outcome<Self> {
        let (mut record, columns) = (R::default(), ty.fields());
        if !matches!(ty, Type::Tuple(_)) {
            return reader.record(value, columns, &mut record).map(|()| record);
        }
        let object = elements(value)?;
        if object.len() != columns.len() {
            return Err(Error::bad_value("the tuple has another length").into());
        }
        let (access, keys) = (Access::Position, Keys::of::<R>(value.py(), columns)?);
        record.read(&mut Fields { object: &object, access, columns, keys, reader })?;
        Ok(record)
    }
}
