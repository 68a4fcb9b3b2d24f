//! From the fields of rows to Python's values. They are those of DuckDB's own Python client.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyList, PyString};
use pyo3::types::{PyTime, PyTuple, PyTzInfo};

use super::failure::Failure;
use super::foreign::{decimal_class, uuid_class};
use super::{Keys, Outcome, Record};
use crate::__v1::host::error::Error;
use crate::__v1::host::{Column, Slot, Type};
use crate::__v1::time::{DAY, HOUR, MINUTE, SECOND};
use crate::{Bytes, Date, Decimal, Field, Interval, List, Str, Time, Timestamp, Uuid};

type Object<'py> = Bound<'py, PyAny>;

/// How many `Decimal`s a call makes before it starts to keep them, and how many it keeps.
const UNKEPT_DECIMALS: usize = 16;
const KEPT_DECIMALS: usize = 512;

/// A type that Python has a value for.
pub trait Write<'a>: Field {
    /// That value.
    fn write<'py>(self, ty: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>>;
}

pub struct Writer<'py> {
    py: Python<'py>,
    /// A `Decimal` costs ten times what a float does, and features repeat. These are by hash.
    decimals: Vec<Option<(i128, u8, Object<'py>)>>,
    decimals_made: usize,
}

impl<'py> Writer<'py> {
    pub(super) fn new(py: Python<'py>) -> Self {
        Self { py, decimals: Vec::new(), decimals_made: 0 }
    }

    #[inline]
    pub(super) fn record<'a, R: Record<'a>>(
        &mut self,
        record: &R,
        columns: &'static [Column],
    ) -> Outcome<Bound<'py, PyDict>> {
        let keys = Keys::of::<R>(self.py, columns)?;
        let dict = keys.blank.bind(self.py).copy()?;
        record.write(&mut Entries { target: Target::Dict(&dict, keys), columns, writer: self })?;
        Ok(dict)
    }

    fn decimal<const P: u8, const S: u8>(&mut self, value: Decimal<P, S>) -> Outcome<Object<'py>> {
        let hash =
            (value.unscaled() as u64 ^ u64::from(S) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let at = (hash >> (64 - KEPT_DECIMALS.ilog2())) as usize;
        if let Some(Some((unscaled, scale, kept))) = self.decimals.get(at)
            && (*unscaled, *scale) == (value.unscaled(), S)
        {
            return Ok(kept.clone());
        }
        let made = decimal_class(self.py)?.call1((value.to_string(),))?;
        self.decimals_made += 1;
        if self.decimals_made > UNKEPT_DECIMALS {
            self.decimals.resize(KEPT_DECIMALS, None);
            self.decimals[at] = Some((value.unscaled(), S, made.clone()));
        }
        Ok(made)
    }
}

/// It has `None` for each field at first.
enum Target<'w, 'py> {
    Dict(&'w Bound<'py, PyDict>, &'static Keys),
    Tuple(&'w mut [Option<Object<'py>>]),
}

/// The entries of one dict or tuple.
pub struct Entries<'w, 'py> {
    target: Target<'w, 'py>,
    columns: &'static [Column],
    writer: &'w mut Writer<'py>,
}

impl Entries<'_, '_> {
    /// Sets the entry of the column at `at`.
    #[inline(never)]
    pub fn set<'a, S: Slot<Value: Write<'a>>>(&mut self, at: usize, field: &S) -> Outcome<()> {
        let (true, value) = field.split() else { return Ok(()) };
        let column = &self.columns[at];
        let value = value.write(&column.ty, self.writer);
        let value = value.map_err(|failure| failure.map(|error| error.within(column)))?;
        match &mut self.target {
            Target::Dict(dict, keys) => dict.set_item(&keys.names[at], value)?,
            Target::Tuple(values) => values[at] = Some(value),
        }
        Ok(())
    }
}

macro_rules! written {
    ($($ty:ty),+ => |$value:ident, $py:ident| $object:expr) => {$(
        impl Write<'_> for $ty {
            #[inline]
            fn write<'py>(self, _: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>> {
                let ($value, $py) = (self, writer.py);
                Ok($object.into_any())
            }
        }
    )+};
}

written!(bool, i8, i16, i32, i64, i128, f32, f64 => |value, py| value.into_bound_py_any(py)?);
written!(u8, u16, u32, u64, u128 => |value, py| value.into_bound_py_any(py)?);
written!(Str<'_> => |text, py| PyString::new(py, &text));
written!(Bytes<'_> => |bytes, py| PyBytes::new(py, &bytes));
written!(Uuid => |id, py| uuid(py, id)?);
written!(Date => |value, py| date(py, value)?);
written!(Time => |value, py| time(py, value)?);
written!(Interval => |value, py| timedelta(py, value)?);

fn uuid(py: Python<'_>, id: Uuid) -> PyResult<Object<'_>> {
    uuid_class(py)?.call((), Some(&[("int", id.as_u128())].into_py_dict(py)?))
}

#[cold]
fn past_python(value: impl core::fmt::Display) -> Failure {
    Error::bad_value(format_args!("{value} is outside the range of Python's type")).into()
}

/// The infinite dates are Python's first and last.
fn year_month_day(date: Date) -> Outcome<(i32, u8, u8)> {
    match date.ymd() {
        Some((year @ 1..=9999, month, day)) => Ok((year, month as u8, day as u8)),
        Some(_) => Err(past_python(date)),
        None if date == Date::INFINITY => Ok((9999, 12, 31)),
        None => Ok((1, 1, 1)),
    }
}

/// The hour, the minute, the second and the microsecond.
fn clock(micros: i64) -> (u8, u8, u8, u32) {
    let [hour, minute, second] = [HOUR, MINUTE, SECOND].map(|unit| (micros / unit % 60) as u8);
    (hour, minute, second, (micros % SECOND) as u32)
}

fn date(py: Python<'_>, date: Date) -> Outcome<Bound<'_, PyDate>> {
    let (year, month, day) = year_month_day(date)?;
    Ok(PyDate::new(py, year, month, day)?)
}

fn time(py: Python<'_>, time: Time) -> Outcome<Bound<'_, PyTime>> {
    let (hour, minute, second, micros) = clock(time.micros());
    PyTime::new(py, hour, minute, second, micros, None).map_err(|_| past_python(time))
}

/// A month is 30 days, as it is when SQL compares intervals.
fn timedelta(py: Python<'_>, span: Interval) -> Outcome<Bound<'_, PyDelta>> {
    let days = i64::from(span.months) * 30 + i64::from(span.days) + span.micros / DAY;
    let days = days.try_into().map_err(|_| past_python(span))?;
    let (seconds, micros) = (span.micros % DAY / SECOND, span.micros % SECOND);
    PyDelta::new(py, days, seconds as i32, micros as i32, true).map_err(|_| past_python(span))
}

impl<const DIGITS: u8> Write<'_> for Timestamp<DIGITS> {
    fn write<'py>(self, ty: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>> {
        let (date, micros) = if self == Self::INFINITY {
            (Date::INFINITY, DAY - 1)
        } else if self == Self::NEG_INFINITY {
            (Date::NEG_INFINITY, 0)
        } else {
            let micros =
                (i128::from(self.ticks()) * 1_000_000).div_euclid(10_i128.pow(DIGITS.into()));
            let micros = i64::try_from(micros).map_err(|_| past_python(self))?;
            (Date::from_days(micros.div_euclid(DAY) as i32), micros.rem_euclid(DAY))
        };
        let ((year, month, day), (hour, minute, second, micros)) =
            (year_month_day(date)?, clock(micros));
        let py = writer.py;
        let zone = ty.is_zoned().then(|| PyTzInfo::utc(py)).transpose()?;
        let zone = zone.as_deref();
        Ok(PyDateTime::new(py, year, month, day, hour, minute, second, micros, zone)?.into_any())
    }
}

impl<const P: u8, const S: u8> Write<'_> for Decimal<P, S> {
    fn write<'py>(self, _: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>> {
        writer.decimal(self)
    }
}

impl<'a, T: Write<'a>> Write<'a> for List<'_, T> {
    fn write<'py>(self, ty: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>> {
        let py = writer.py;
        let write =
            |element: Option<T>| element.map(|it| it.write(ty.element(), writer)).transpose();
        let list =
            PyList::new(py, self.iter().map(write).collect::<Outcome<Vec<_>>>()?)?.into_any();
        // A list or a dict cannot be a key, so a map with such keys stays a list of pairs.
        let is_key =
            |key: &Column| key.ty.fields().is_empty() && core::ptr::eq(key.ty.element(), &key.ty);
        match ty {
            Type::Map(entry) if entry.fields().first().is_some_and(is_key) => {
                Ok(PyDict::from_sequence(&list)?.into_any())
            }
            _ => Ok(list),
        }
    }
}

impl<'a, R: Record<'a> + Field> Write<'a> for R {
    fn write<'py>(self, ty: &Type, writer: &mut Writer<'py>) -> Outcome<Object<'py>> {
        let &Type::Tuple(columns) = ty else {
            return Ok(writer.record(&self, ty.fields())?.into_any());
        };
        let mut values = vec![None; columns.len()];
        Record::write(&self, &mut Entries { target: Target::Tuple(&mut values), columns, writer })?;
        Ok(PyTuple::new(writer.py, values)?.into_any())
    }
}
