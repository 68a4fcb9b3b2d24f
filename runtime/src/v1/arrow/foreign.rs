//! Arrow's many types of number and time, read one value at a time.

use arrow_array::cast::AsArray;
use arrow_array::{Array, types};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use crate::__v1::host::Split;
use crate::__v1::host::convert::{DAY, Foreign, SECOND, Zone};

pub type Getter<'a> = Box<dyn Fn(usize) -> Foreign + 'a>;

fn nanos(unit: TimeUnit, ticks: impl Into<i128>) -> i128 {
    ticks.into()
        * match unit {
            TimeUnit::Second => SECOND,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1000,
            TimeUnit::Nanosecond => 1,
        }
}

pub fn zone(name: Option<&str>) -> Zone {
    // The zones of IANA's database that never differ from UTC, and ISO 8601's ways to write that.
    const UTC: &str =
        "UTC UCT Universal Zulu GMT GMT0 GMT+0 GMT-0 Greenwich Z +00:00 -00:00 +0000 +00";
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Zone::Naive };
    let name = name
        .split_once('/')
        .filter(|(area, _)| area.eq_ignore_ascii_case("Etc"))
        .map_or(name, |it| it.1);
    if UTC.split(' ').any(|it| it.eq_ignore_ascii_case(name)) { Zone::Utc } else { Zone::Other }
}

/// What gives the value at an index, if the array holds numbers or times.
pub fn getter(array: &dyn Array) -> Option<Getter<'_>> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};

    macro_rules! each {
        ($($ty:ident)|+, |$value:ident| $foreign:expr) => {
            None$(.or_else(|| {
                let values = array.as_primitive_opt::<types::$ty>()?.values();
                Some(Box::new(move |index: usize| {
                    let $value = values[index];
                    $foreign
                }) as Getter<'_>)
            }))+
        };
    }

    let span = |months, days, nanos| Foreign::Span { months, days, nanos };
    match *array.data_type() {
        ref ty if ty.is_integer() => each!(
            Int64Type
                | Int32Type
                | Int16Type
                | Int8Type
                | UInt64Type
                | UInt32Type
                | UInt16Type
                | UInt8Type,
            |value| Foreign::Int(value.into())
        ),
        ref ty if ty.is_floating() => each!(Float64Type, |value| Foreign::Float(value))
            .or_else(|| each!(Float32Type | Float16Type, |value| Foreign::Float(value.into()))),
        DataType::Decimal32(_, scale @ 0..=38) | DataType::Decimal64(_, scale @ 0..=38) => {
            each!(Decimal32Type | Decimal64Type, |value| Foreign::Decimal(
                value.into(),
                scale as u8
            ))
        }
        DataType::Decimal128(_, scale @ 0..=38) => {
            each!(Decimal128Type, |value| Foreign::Decimal(value, scale as u8))
        }
        DataType::Date32 => {
            each!(Date32Type, |days| Foreign::Moment(i128::from(days) * DAY, Zone::Naive))
        }
        DataType::Date64 => {
            each!(Date64Type, |ticks| Foreign::Moment(nanos(Millisecond, ticks), Zone::Naive))
        }
        DataType::Timestamp(unit, ref name) => {
            let zone = zone(name.as_deref());
            each!(
                TimestampMicrosecondType
                    | TimestampNanosecondType
                    | TimestampMillisecondType
                    | TimestampSecondType,
                |ticks| Foreign::Moment(nanos(unit, ticks), zone)
            )
        }
        DataType::Time32(unit @ (Second | Millisecond))
        | DataType::Time64(unit @ (Microsecond | Nanosecond)) => each!(
            Time64MicrosecondType | Time64NanosecondType | Time32MillisecondType | Time32SecondType,
            |ticks| Foreign::Clock(nanos(unit, ticks))
        ),
        DataType::Duration(unit) => each!(
            DurationMicrosecondType
                | DurationNanosecondType
                | DurationMillisecondType
                | DurationSecondType,
            |ticks| Foreign::Duration(nanos(unit, ticks), Split::Hours)
        ),
        DataType::Interval(IntervalUnit::YearMonth) => {
            each!(IntervalYearMonthType, |months| span(months, 0, 0))
        }
        DataType::Interval(IntervalUnit::DayTime) => {
            each!(IntervalDayTimeType, |it| span(0, it.days, nanos(Millisecond, it.milliseconds)))
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            each!(IntervalMonthDayNanoType, |it| span(it.months, it.days, it.nanoseconds.into()))
        }
        _ => None,
    }
}
