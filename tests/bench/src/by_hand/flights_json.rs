//! `flights_json`: `serde_json` into borrowed structs, and one join.

use std::borrow::Cow;
use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::lookup::unique;
use super::table::{Row, Table, Value, values};
use super::text::{trim, upper};
use super::{Error, Setup, Workload};

pub struct In<'a> {
    pub row_id: i64,
    pub payload: Option<&'a str>,
}

#[derive(Default)]
pub struct Out<'a> {
    pub row_id: i64,
    pub carrier: Option<&'a str>,
    pub tailnum: Option<&'a str>,
    pub note: Option<&'a str>,
    pub dep_minute_of_day: Option<i32>,
    pub is_long: Option<bool>,
    pub delay_over_route: Option<f64>,
    pub flags: Option<u64>,
    pub was_diverted: Option<bool>,
}

/// It is borrowed unless it has an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    flight: Flight<'a>,
    route: Route<'a>,
    schedule: Schedule,
    delay: Option<f64>,
    flags: Option<Vec<IgnoredAny>>,
    #[serde(deserialize_with = "is_there")]
    diverted: bool,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Flight<'a> {
    carrier: Option<&'a str>,
    aircraft: Option<Aircraft<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Aircraft<'a> {
    tail: Option<&'a str>,
    note: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
struct Route<'a> {
    from: Option<&'a str>,
    to: Option<&'a str>,
    miles: Option<i32>,
}

#[derive(Default, Deserialize)]
struct Schedule {
    departs: Option<[i32; 2]>,
}

fn is_there<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

pub struct FlightsJson {
    mean_delay: FxHashMap<(&'static str, &'static str), Option<f64>>,
}

impl Workload for FlightsJson {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let routes = Table::read(statics, "route_stats")?
            .map(|r| Ok(((r.get("origin")?, r.get("dest")?), r.get("mean_arr_delay")?)))?;
        Ok(Self { mean_delay: unique(routes)? })
    }

    #[inline]
    fn run<'a>(&self, row: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        let Some(payload) = row.payload else {
            return Ok(Some(Out { row_id: row.row_id, ..Out::default() }));
        };
        let Payload { flight, route, schedule, delay, flags, diverted } =
            serde_json::from_str(payload).map_err(|_| Error::Cast)?;
        let Aircraft { tail, note } = flight.aircraft.unwrap_or_default();
        let minutes = |[hour, minute]: [i32; 2]| {
            hour.checked_mul(60).and_then(|it| it.checked_add(minute)).ok_or(Error::Overflow)
        };
        let mean = route.from.zip(route.to).and_then(|key| *self.mean_delay.get(&key)?);
        Ok(Some(Out {
            row_id: row.row_id,
            carrier: flight.carrier.map(|carrier| upper(trim(carrier), bump)),
            tailnum: tail,
            note: note.map(|Text(note)| match note {
                Cow::Borrowed(note) => note,
                Cow::Owned(note) => bump.alloc_str(&note),
            }),
            dep_minute_of_day: schedule.departs.map(minutes).transpose()?,
            is_long: route.miles.map(|miles| miles > 1500),
            delay_over_route: mean.map(|mean| delay.unwrap_or(0.0) - mean),
            flags: flags.map(|flags| flags.len() as u64),
            was_diverted: Some(diverted),
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        Ok(In { row_id: row.get("row_id")?, payload: row.get("payload")? })
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        values!(out: row_id, carrier, tailnum, note, dep_minute_of_day, is_long, delay_over_route, flags, was_diverted)
    }
}
