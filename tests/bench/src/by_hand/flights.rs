//! `flights`: 30 features from five joins, strings and floating-point maths.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lookup::{Dense, unique};
use super::number::{Decimal, and, mul_add, round, to_integer};
use super::table::values;
use super::table::{Row, Table, Value};
use super::text::{concat, first_chars, into_lower, last_chars, lower_char, trim, upper};
use super::{Error, Setup, Workload};

pub struct In<'a> {
    pub row_id: i64,
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub sched_arr_time: i32,
    pub carrier: &'a str,
    pub flight: i32,
    pub tailnum: Option<&'a str>,
    pub origin: &'a str,
    pub dest: &'a str,
    pub distance: i32,
    pub dep_delay: Option<f64>,
}

pub struct Out<'a> {
    pub row_id: i64,
    pub carrier_code: &'a str,
    pub flight_code: &'a str,
    pub route_key: &'a str,
    pub tail_suffix: Option<&'a str>,
    pub dep_minute_of_day: i32,
    pub arr_minute_of_day: i32,
    pub is_overnight: bool,
    pub day_part: &'a str,
    pub hour_mean_dep_delay: Option<f64>,
    pub log_distance: f64,
    pub distance_km: Decimal<3>,
    pub typical_speed_mph: Option<f64>,
    pub dep_delay_missing: bool,
    pub dep_delay_clipped: f64,
    pub dep_delay_signed_log: Option<f64>,
    pub dep_delay_z: Option<f64>,
    pub dep_delay_surprise: Option<f64>,
    pub dep_delay_tens: Option<i32>,
    pub carrier_late_rate: f64,
    pub is_new_route: bool,
    pub route_late_rate: f64,
    pub blended_delay: f64,
    pub dest_season_delay: f64,
    pub dest_season_support: i64,
    pub worse_than_ever: Option<bool>,
    pub plane_age: Option<i32>,
    pub maker: &'a str,
    pub engine_score: Decimal<1>,
    pub seat_kilomiles: Option<f64>,
    pub is_big_long_haul: Option<bool>,
}

pub struct Flights {
    carriers: FxHashMap<&'static str, Carrier>,
    routes: FxHashMap<(&'static str, &'static str), Route>,
    planes: FxHashMap<&'static str, Plane>,
    delay_by_hour: Dense<f64>,
    /// By destination, then by month.
    seasons: FxHashMap<&'static str, Dense<Season>>,
    mean_arr_delay: f64,
}

struct Carrier {
    mean_dep_delay: f64,
    /// `None` in place of zero.
    sd_dep_delay: Option<f64>,
    mean_arr_delay: f64,
    late_rate: f64,
}

struct Route {
    n_flights: i32,
    n_late: i32,
    mean_arr_delay: f64,
    mean_air_time: f64,
}

struct Plane {
    maker: &'static str,
    age: Option<i32>,
    seats: i32,
    engine_tenths: i8,
}

struct Season {
    n_flights: i64,
    /// The overall mean if no flight has a known delay.
    mean_arr_delay: f64,
    worst_arr_delay: Option<i32>,
}

impl Workload for Flights {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let hours = Table::read(statics, "hour_stats")?
            .map(|h| Ok((h.get::<i32>("hour")?.into(), h.get("mean_dep_delay")?)))?;

        let mut overall = Delays::default();
        let mut groups = FxHashMap::<&str, FxHashMap<i32, Delays>>::default();
        for row in Table::read(statics, "history")?.rows() {
            let delay = row.get("arr_delay")?;
            overall.add(delay);
            let months = groups.entry(row.get("dest")?).or_default();
            months.entry(row.get("month")?).or_default().add(delay);
        }
        let mean_arr_delay = overall.mean().ok_or("history has no delays")?;
        let mut seasons = Vec::new();
        for (dest, months) in groups {
            let months = months
                .into_iter()
                .map(|(month, delays)| (month.into(), delays.season(mean_arr_delay)));
            seasons.push((dest, Dense::new(months.collect())?));
        }

        Ok(Self {
            carriers: unique(Table::read(statics, "carrier_stats")?.map(carrier)?)?,
            routes: unique(Table::read(statics, "route_stats")?.map(route)?)?,
            planes: unique(Table::read(statics, "planes")?.map(plane)?)?,
            delay_by_hour: Dense::new(hours)?,
            seasons: unique(seasons)?,
            mean_arr_delay,
        })
    }

    #[inline]
    fn run<'a>(&self, f: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        // This also drops a NaN delay, so Rust's comparisons agree with SQL's below.
        let delay = f.dep_delay;
        if !(f.distance >= 100 && delay.is_none_or(|delay| delay < 300.0)) {
            return Ok(None);
        }
        let carrier_code = upper(trim(f.carrier), bump);
        let Some(carrier) = self.carriers.get(carrier_code) else {
            return Ok(None);
        };
        let route = self.routes.get(&(f.origin, f.dest));
        let plane = f.tailnum.and_then(|tailnum| self.planes.get(tailnum));
        let hour_delay = self.delay_by_hour.get(f.hour).copied();
        let season = self.seasons.get(f.dest).and_then(|s| s.get(f.month));

        let distance = f64::from(f.distance);
        let (n_late, n_flights) = route.map_or((0, 0), |r| (r.n_late, r.n_flights));
        let support = n_flights.checked_add(20).ok_or(Error::Overflow)?;
        let worst_delay = season.and_then(|s| s.worst_arr_delay);
        let mut digits = itoa::Buffer::new();

        Ok(Some(Out {
            row_id: f.row_id,

            carrier_code,
            flight_code: concat([carrier_code, digits.format(f.flight)], bump).into_bump_str(),
            route_key: into_lower(concat([f.origin, "-", f.dest], bump)),
            tail_suffix: f.tailnum.map(|tailnum| last_chars(tailnum, 2)),

            dep_minute_of_day: mul_add(f.hour, 60, f.minute)?,
            // No larger in magnitude than `sched_arr_time`, so it cannot overflow.
            arr_minute_of_day: f.sched_arr_time / 100 * 60 + f.sched_arr_time % 100,
            is_overnight: f.sched_arr_time < mul_add(f.hour, 100, f.minute)?,
            day_part: day_part(f.hour),
            hour_mean_dep_delay: hour_delay,

            log_distance: distance.ln(),
            distance_km: Decimal(i64::from(f.distance) * 1609),
            typical_speed_mph: route.map(|r| round(distance / r.mean_air_time * 60.0, 10.0)),

            dep_delay_missing: delay.is_none(),
            dep_delay_clipped: delay.map_or(0.0, |delay| delay.clamp(-15.0, 180.0)),
            dep_delay_signed_log: delay.map(signed_log),
            dep_delay_z: delay
                .zip(carrier.sd_dep_delay)
                .map(|(delay, sd)| (delay - carrier.mean_dep_delay) / sd),
            dep_delay_surprise: delay
                .zip(hour_delay)
                .map(|(delay, usual)| (delay - usual).abs().sqrt()),
            dep_delay_tens: delay.map(|delay| to_integer(delay / 10.0)).transpose()?,

            carrier_late_rate: carrier.late_rate,
            is_new_route: route.is_none(),
            route_late_rate: (f64::from(n_late) + 20.0 * carrier.late_rate) / f64::from(support),
            blended_delay: 0.5 * carrier.mean_arr_delay
                + 0.3 * route.map_or(carrier.mean_arr_delay, |r| r.mean_arr_delay)
                + 0.2 * hour_delay.unwrap_or(0.0),

            dest_season_delay: season.map_or(self.mean_arr_delay, |s| s.mean_arr_delay),
            dest_season_support: season.map_or(0, |s| s.n_flights),
            worse_than_ever: delay.zip(worst_delay).map(|(delay, worst)| delay > f64::from(worst)),

            plane_age: plane.and_then(|p| p.age),
            maker: plane.map_or("other", |p| p.maker),
            engine_score: Decimal(plane.map_or(0, |p| p.engine_tenths.into())),
            seat_kilomiles: plane.map(|p| f64::from(p.seats) * distance / 1000.0),
            is_big_long_haul: and(plane.map(|p| p.seats >= 200), f.distance > 2000),
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        Ok(In {
            row_id: row.get("row_id")?,
            month: row.get("month")?,
            day: row.get("day")?,
            hour: row.get("hour")?,
            minute: row.get("minute")?,
            sched_arr_time: row.get("sched_arr_time")?,
            carrier: row.get("carrier")?,
            flight: row.get("flight")?,
            tailnum: row.get("tailnum")?,
            origin: row.get("origin")?,
            dest: row.get("dest")?,
            distance: row.get("distance")?,
            dep_delay: row.get("dep_delay")?,
        })
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        values!(out:
            row_id, carrier_code, flight_code, route_key, tail_suffix, dep_minute_of_day,
            arr_minute_of_day, is_overnight, day_part, hour_mean_dep_delay, log_distance,
            distance_km, typical_speed_mph, dep_delay_missing, dep_delay_clipped,
            dep_delay_signed_log, dep_delay_z, dep_delay_surprise, dep_delay_tens,
            carrier_late_rate, is_new_route, route_late_rate, blended_delay, dest_season_delay,
            dest_season_support, worse_than_ever, plane_age, maker, engine_score, seat_kilomiles,
            is_big_long_haul,
        )
    }
}

/// Counts the boundaries passed, because a branch on the hour is hard to predict.
#[inline]
fn day_part(hour: i32) -> &'static str {
    let passed = usize::from(hour >= 10) + usize::from(hour >= 15) + usize::from(hour >= 20);
    ["morning", "midday", "evening", "night"][passed]
}

#[inline]
fn signed_log(x: f64) -> f64 {
    let log = (1.0 + x.abs()).ln();
    if x >= 0.0 { log } else { -log }
}

fn carrier(row: Row<'_>) -> Setup<(&'static str, Carrier)> {
    let carrier = Carrier {
        mean_dep_delay: row.get("mean_dep_delay")?,
        sd_dep_delay: Some(row.get("sd_dep_delay")?).filter(|&sd| sd != 0.0),
        mean_arr_delay: row.get("mean_arr_delay")?,
        late_rate: row.get("late_rate")?,
    };
    Ok((row.get("carrier")?, carrier))
}

fn route(row: Row<'_>) -> Setup<((&'static str, &'static str), Route)> {
    let route = Route {
        n_flights: row.get("n_flights")?,
        n_late: row.get("n_late")?,
        mean_arr_delay: row.get("mean_arr_delay")?,
        mean_air_time: row.get("mean_air_time")?,
    };
    Ok(((row.get("origin")?, row.get("dest")?), route))
}

fn plane(row: Row<'_>) -> Setup<(&'static str, Plane)> {
    let maker = first_chars(row.get("manufacturer")?, 6);
    let age = |year| 2013_i32.checked_sub(year).ok_or(Error::Overflow);
    let plane = Plane {
        maker: maker.chars().map(lower_char).collect::<String>().leak(),
        age: row.get::<Option<i32>>("year")?.map(age).transpose()?,
        seats: row.get("seats")?,
        engine_tenths: match row.get("engine")? {
            "Turbo-fan" => 10,
            "Turbo-jet" => 5,
            _ => 0,
        },
    };
    Ok((row.get("tailnum")?, plane))
}

/// Running aggregates of `history.arr_delay`.
#[derive(Default)]
struct Delays {
    rows: i64,
    known: i64,
    sum: i64,
    worst: Option<i32>,
}

impl Delays {
    fn add(&mut self, delay: Option<i32>) {
        self.rows += 1;
        self.known += i64::from(delay.is_some());
        self.sum += i64::from(delay.unwrap_or(0));
        self.worst = self.worst.max(delay);
    }

    fn mean(&self) -> Option<f64> {
        (self.known > 0).then(|| self.sum as f64 / self.known as f64)
    }

    fn season(&self, overall_mean: f64) -> Season {
        Season {
            n_flights: self.rows,
            mean_arr_delay: self.mean().unwrap_or(overall_mean),
            worst_arr_delay: self.worst,
        }
    }
}
