//! Python's many types of number and time.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDate, PyDateTime, PyDelta, PyFloat, PyString, PyTime, PyType};
use pyo3::types::{PyDateAccess, PyDeltaAccess, PyTimeAccess, PyTzInfoAccess};

use crate::__v1::host::Split;
use crate::__v1::host::convert::{DAY, Foreign, MICROSECOND, SECOND, Zone};
use crate::__v1::number::parse_decimal;
use crate::Date;

macro_rules! classes {
    ($($function:ident: $module:literal $name:literal;)+) => {$(
        pub fn $function(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
            static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
            CLASS.import(py, $module, $name)
        }
    )+};
}

classes! {
    decimal_class: "decimal" "Decimal";
    uuid_class: "uuid" "UUID";
    integral_class: "numbers" "Integral";
    real_class: "numbers" "Real";
}

/// Whether it is one of the values that pandas has for NULL, beside `None`.
fn is_pandas_null(value: &Bound<'_, PyAny>) -> bool {
    value.get_type().name().is_ok_and(|name| name == "NAType" || name == "NaTType")
}

/// Whether a value that does not convert stands for a missing one: NaN, NA or NaT.
#[cold]
pub fn is_missing(value: &Bound<'_, PyAny>) -> bool {
    is_pandas_null(value)
        || matches!(number(value), Ok(Some(Foreign::Float(float))) if float.is_nan())
        || is_numpy_time(value) && value.ne(value).is_ok_and(|differs| differs)
}

fn is_numpy_time(value: &Bound<'_, PyAny>) -> bool {
    value.get_type().name().is_ok_and(|name| name == "datetime64" || name == "timedelta64")
}

/// A `datetime64` or a `timedelta64`, unless it is NaT or its unit has no fixed length.
#[cold]
fn numpy_time(value: &Bound<'_, PyAny>) -> PyResult<Option<Foreign>> {
    let ticks: i64 = value.call_method1("astype", ("int64",))?.extract()?;
    // Such as `<M8[ns]`.
    let code: String = value.getattr("dtype")?.getattr("str")?.extract()?;
    let tick = match code.split(['[', ']']).nth(1) {
        _ if ticks == i64::MIN => return Ok(None),
        Some("ns") => 1,
        Some("us") => MICROSECOND,
        Some("ms") => 1000 * MICROSECOND,
        Some("s") => SECOND,
        Some("m") => 60 * SECOND,
        Some("h") => 3600 * SECOND,
        Some("D") => DAY,
        _ => return Ok(None),
    };
    let nanos = i128::from(ticks) * tick;
    Ok(Some(match code.contains("M8") {
        true => Foreign::Moment(nanos, Zone::Naive),
        false => Foreign::Duration(nanos, Split::Months),
    }))
}

/// The value as a number, if it is one. NumPy's count, and booleans do not.
pub fn number(value: &Bound<'_, PyAny>) -> PyResult<Option<Foreign>> {
    let py = value.py();
    let float = || value.extract().ok().map(Foreign::Float);
    Ok(if value.is_instance_of::<PyBool>() {
        None
    } else if value.is_instance_of::<PyFloat>() {
        float()
    } else if value.is_instance(decimal_class(py)?)? {
        decimal(value)?.or_else(float)
    } else if value.is_instance(integral_class(py)?)? {
        value.extract().ok().map(Foreign::Int).or_else(float)
    } else if value.is_instance(real_class(py)?)? {
        float()
    } else {
        None
    })
}

/// A `Decimal` that SQL's DECIMAL can hold.
fn decimal(value: &Bound<'_, PyAny>) -> PyResult<Option<Foreign>> {
    let exponent = value.call_method0("as_tuple")?.getattr("exponent")?;
    let Ok(exponent @ -38..) = exponent.extract::<i64>() else { return Ok(None) };
    let scale = exponent.min(0).unsigned_abs() as u8;
    let unscaled = parse_decimal(value.str()?.to_str()?, 38, scale).ok();
    Ok(unscaled.map(|unscaled| Foreign::Decimal(unscaled, scale)))
}

/// The value as a date, a time or a span of time, if it is one.
pub fn time(value: &Bound<'_, PyAny>) -> PyResult<Option<Foreign>> {
    let py = value.py();
    Ok(if let Ok(moment) = value.cast::<PyDateTime>() {
        let finer = match value.is_exact_instance_of::<PyDateTime>() {
            true => 0,
            false if is_pandas_null(value) => return Ok(None),
            false => nanoseconds(value, intern!(py, "nanosecond"))?.unwrap_or(0),
        };
        let local = midnight(moment) + clock(moment) + finer;
        Some(match utc_offset(moment)? {
            None => Foreign::Moment(local, Zone::Naive),
            Some(0) => Foreign::Moment(local, Zone::Utc),
            Some(offset) => Foreign::Moment(local - offset, Zone::Other),
        })
    } else if let Ok(date) = value.cast::<PyDate>() {
        Some(Foreign::Moment(midnight(date), Zone::Naive))
    } else if let Ok(time) = value.cast::<PyTime>() {
        time.get_tzinfo().is_none().then(|| Foreign::Clock(clock(time)))
    } else if let Ok(span) = value.cast::<PyDelta>() {
        let nanos = i128::from(span.get_days()) * DAY + within_day(span);
        Some(match nanoseconds(value, intern!(py, "nanoseconds"))? {
            Some(finer) => Foreign::Duration(nanos + finer, Split::Months),
            None => Foreign::Duration(nanos, Split::Days),
        })
    } else if is_numpy_time(value) {
        numpy_time(value)?
    } else {
        None
    })
}

/// What the value has below a microsecond, if it is of one of pandas' subclasses.
fn nanoseconds(value: &Bound<'_, PyAny>, name: &Bound<'_, PyString>) -> PyResult<Option<i128>> {
    value.getattr_opt(name)?.map(|nanos| nanos.extract::<i64>().map(i128::from)).transpose()
}

fn midnight(date: &impl PyDateAccess) -> i128 {
    let date = Date::from_ymd(date.get_year(), date.get_month().into(), date.get_day().into());
    i128::from(date.expect("Python checks its dates").days()) * DAY
}

fn clock(time: &impl PyTimeAccess) -> i128 {
    let minutes = i128::from(time.get_hour()) * 60 + i128::from(time.get_minute());
    let seconds = minutes * 60 + i128::from(time.get_second());
    seconds * SECOND + i128::from(time.get_microsecond()) * MICROSECOND
}

fn within_day(span: &impl PyDeltaAccess) -> i128 {
    i128::from(span.get_seconds()) * SECOND + i128::from(span.get_microseconds()) * MICROSECOND
}

fn utc_offset(moment: &Bound<'_, PyDateTime>) -> PyResult<Option<i128>> {
    if moment.get_tzinfo().is_none() {
        return Ok(None);
    }
    let offset = moment.call_method0(intern!(moment.py(), "utcoffset"))?;
    let offset = offset.cast::<PyDelta>().ok();
    Ok(offset.map(|offset| i128::from(offset.get_days()) * DAY + within_day(offset)))
}
