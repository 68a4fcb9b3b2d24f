//! `time_bucket`. DuckDB puts a TIMESTAMPTZ in its bucket at UTC, whatever the zone.

use specgen_ir::error::Result;
use specgen_ir::types::Type;
use specgen_ir::{Builder, Cmp, Lane, Var};
use specgen_runtime::__v1::Cause;
use specgen_runtime::__v1::time::DAY;
use specgen_runtime::Interval;

use super::arithmetic::{earlier, later};
use super::calls::{self, Temporal};
use crate::functions::operand::Operand;
use crate::functions::pattern::{DATE, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ};
use crate::functions::{Arg, Call, Pattern, Rules, kernel};

/// The days of 2000-01-01, where buckets of months start unless told otherwise.
const FIRST_MONTH: i32 = 10_957;
/// The Monday after it, where the other buckets start.
const FIRST_MONDAY: i64 = 10_959 * DAY;

const WIDTH: Pattern = INTERVAL.such_as(&[
    "INTERVAL 15 MINUTE",
    "INTERVAL 7 HOUR",
    "INTERVAL 3 DAY",
    "INTERVAL 1 WEEK",
    "INTERVAL 5 MONTH",
]);

pub(super) fn register(rules: &mut Rules) {
    for ty in [DATE, TIME, TIMESTAMP, TIMESTAMPTZ] {
        for params in [&[WIDTH, ty][..], &[WIDTH, ty, INTERVAL], &[WIDTH, ty, ty]] {
            rules.rule("time_bucket", params, time_bucket);
        }
    }
}

struct Bucket<'a> {
    width: Var,
    at: &'a Arg,
    origin: Option<&'a Arg>,
    offset: Option<Var>,
}

fn time_bucket(b: &mut Builder, call: &Call<'_>) -> Result<Lane> {
    let (width, at, third) = (call.args[0].value, &call.args[1], call.args.get(2));
    let origin = third.filter(|arg| arg.ty != Type::Interval);
    let offset = third.filter(|_| origin.is_none()).map(|arg| arg.value);
    let bucket = Bucket { width, at, origin, offset };
    let has_origin = origin.map_or(Var::TRUE, |origin| calls::is_finite(b, origin));
    b.when(has_origin, call.result, |b| {
        // A bad width is an error even for an infinity.
        let check = match at.ty {
            Type::TimestampTz => {
                kernel!(time::zoned::bucket_width(Interval) -> Result<Interval, Cause>)
            }
            _ => kernel!(time::bucket_width(Interval) -> Result<i64, Cause>),
        };
        let span = b.call(check, &[width]).value;
        let in_months = width.months_field(b).is(b, Cmp::Gt, 0_i64);
        let is_finite = calls::is_finite(b, at);
        let start = |b: &mut Builder| match at.ty {
            Type::TimestampTz => Ok(bucket.zoned(b, span, in_months)),
            _ => {
                b.choose(in_months, |b| Ok(bucket.of_months(b)), |b| Ok(bucket.of_micros(b, span)))
            }
        };
        b.choose(is_finite, start, |_| Ok(at.value.into()))
    })
}

/// A date as a timestamp, and any other value as it is.
fn widened(b: &mut Builder, at: &Arg) -> Arg {
    if at.ty != Type::Date {
        return at.clone();
    }
    let midnight = kernel!(time::bucket_midnight(i32) -> Result<i64, Cause>);
    Arg::new(&Type::TIMESTAMP, b.call(midnight, &[at.value]))
}

impl Bucket<'_> {
    /// The timestamp, less the offset.
    fn shifted(&self, b: &mut Builder) -> Var {
        let at = widened(b, self.at);
        self.offset.map_or(at.value, |offset| earlier(b, &at, offset))
    }

    /// The result, from the start of the bucket that holds [`Bucket::shifted`].
    fn restored(&self, b: &mut Builder, start: Var) -> Lane {
        let ty = if self.at.ty == Type::Date { &Type::TIMESTAMP } else { &self.at.ty };
        let start = self.offset.map_or(start, |offset| later(b, &Arg::new(ty, start), offset));
        Lane::from(match self.at.ty {
            Type::Date => start.date(b),
            Type::Time => start.time_of_day(b),
            _ => start,
        })
    }

    fn of_micros(&self, b: &mut Builder, span: Var) -> Lane {
        let at = self.shifted(b);
        let origin = self.origin.map(|origin| widened(b, origin).value);
        let args = [span, at, origin.unwrap_or_else(|| b.literal(FIRST_MONDAY))];
        let start = b.call(kernel!(time::bucket(i64, i64, i64) -> Result<i64, Cause>), &args);
        self.restored(b, start.value)
    }

    fn of_months(&self, b: &mut Builder) -> Lane {
        let stays_date = self.at.ty == Type::Date && self.offset.is_none();
        let days = if stays_date { self.at.value } else { self.shifted(b).days(b) };
        let origin = self.origin.map(|origin| calls::days(b, origin));
        let args = [self.width, days, origin.unwrap_or_else(|| b.literal(FIRST_MONTH))];
        let start =
            b.call(kernel!(time::bucket_months(Interval, i32, i32) -> Result<i32, Cause>), &args);
        if stays_date {
            return start;
        }
        if self.at.ty == Type::Time && self.offset.is_none() {
            // Midnight, even of a day that no timestamp has.
            return b.literal(0_i64).into();
        }
        let start = widened(b, &Arg::new(&Type::Date, start)).value;
        self.restored(b, start)
    }

    fn zoned(&self, b: &mut Builder, width: Var, in_months: Var) -> Lane {
        let at = self.shifted(b);
        let [month, monday] = [i64::from(FIRST_MONTH) * DAY, FIRST_MONDAY].map(|at| b.literal(at));
        let origin = self.origin.map_or_else(|| b.select(in_months, month, monday), |at| at.value);
        let bucket = kernel!(time::zoned::bucket(Interval, i64, i64) -> Result<i64, Cause>);
        let start = b.call(bucket, &[width, at, origin]);
        self.restored(b, start.value)
    }
}
