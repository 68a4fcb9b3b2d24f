//! `flights_time`: 35 features from dates, ASOF and range joins, patterns and money.

use std::path::Path;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calendar::{DAY, Date, HOUR, MINUTE, Timestamp};
use super::lookup::unique;
use super::number::{Decimal, and, div_round, greater};
use super::table::values;
use super::table::{Row, Table, Value};
use super::{Error, Setup, Workload};

const CHRISTMAS_2013: Date = Date(16_064);

pub struct In<'a> {
    pub row_id: i64,
    pub flight_date: Date,
    pub sched_dep: Timestamp,
    pub actual_dep: Option<Timestamp>,
    pub carrier: &'a str,
    pub flight: i32,
    pub tailnum: Option<&'a str>,
    pub origin: &'a str,
    pub dest: &'a str,
    pub distance: i32,
}

pub struct Out<'a> {
    pub row_id: i64,
    pub dep_hour: i64,
    pub day_of_week: i64,
    pub day_of_year: i64,
    pub iso_week: i64,
    pub quarter: i64,
    pub week_start: Timestamp,
    pub dep_slot: Timestamp,
    pub year_month: &'a str,
    pub left_at: Option<&'a str>,
    pub days_to_christmas: i64,
    pub minutes_late: Option<i64>,
    pub slots_slipped: Option<i64>,
    pub left_next_day: Option<bool>,
    pub is_late: Option<bool>,
    pub weather_age_min: Option<i64>,
    pub temp_c: Option<f64>,
    pub peak_wind: Option<f64>,
    pub icing_risk: Option<bool>,
    pub visibility: Option<f64>,
    pub is_envoy_tail: Option<bool>,
    pub is_aa_300_series: Option<bool>,
    pub tail_digits: Option<&'a str>,
    pub tail_letters: Option<&'a str>,
    pub is_high_altitude: bool,
    pub is_often_late_plane: Option<bool>,
    pub is_holiday: bool,
    pub is_new_service: bool,
    pub distance_band: Option<&'a str>,
    pub list_fare: Option<Decimal<4>>,
    pub fare_with_tax: Option<Decimal<2>>,
    pub voucher_due: Option<Decimal<2>>,
    pub usually_runs_today: Option<i32>,
    pub days_per_week: Option<i8>,
    pub missing_flags: i32,
    pub experiment_arm: i32,
}

pub struct FlightsTime {
    stations: FxHashMap<&'static str, Station>,
    /// Sorted, and no two overlap.
    bands: Vec<Band>,
    /// By origin, destination and carrier.
    weekday_masks: FxHashMap<(&'static str, &'static str, &'static str), i32>,
    high_airports: FxHashSet<&'static str>,
    late_planes: FxHashSet<&'static str>,
    holidays: FxHashSet<Date>,
}

/// One origin's weather in time order. The times are apart so that a search stays in cache.
#[derive(Default)]
struct Station {
    times: Vec<Timestamp>,
    reports: Vec<Report>,
}

struct Report {
    temp_c: Option<f64>,
    peak_wind: Option<f64>,
    visibility: f64,
    icing_risk: Option<bool>,
}

struct Band {
    min_miles: i32,
    max_miles: i32,
    name: &'static str,
    base_fare: Decimal<2>,
    fare_per_mile: Decimal<4>,
    voucher: Decimal<2>,
    delay_voucher: Decimal<2>,
}

impl Workload for FlightsTime {
    type In<'a> = In<'a>;
    type Out<'a> = Out<'a>;

    fn load(statics: &Path) -> Setup<Self> {
        let mut weather = Table::read(statics, "weather")?
            .map(|w| Ok((w.get("origin")?, w.get("observed_at")?, report(w)?)))?;
        weather.sort_by_key(|&(_, time, _)| time);
        let mut stations = FxHashMap::<&str, Station>::default();
        for (origin, time, report) in weather {
            let station = stations.entry(origin).or_default();
            station.times.push(time);
            station.reports.push(report);
        }

        let mut bands = Table::read(statics, "distance_bands")?.map(band)?;
        bands.sort_by_key(|band| band.min_miles);
        if !bands.is_sorted_by(|a, b| a.max_miles < b.min_miles) {
            return Err("distance bands overlap".into());
        }

        let timetable = Table::read(statics, "timetable")?.map(|t| {
            let key = (t.get("origin")?, t.get("dest")?, t.get("carrier")?);
            Ok((key, t.get("weekday_mask")?))
        })?;
        let high_airports = Table::read(statics, "airports")?
            .map(|a| Ok((a.get::<i32>("alt")? > 3000).then_some(a.get("faa")?)))?;
        let late_planes = Table::read(statics, "late_planes")?.map(|p| p.get("tailnum"))?;
        let holidays = Table::read(statics, "holidays")?.map(|h| h.get("holiday"))?;

        Ok(Self {
            stations,
            bands,
            weekday_masks: unique(timetable)?,
            high_airports: high_airports.into_iter().flatten().collect(),
            late_planes: late_planes.into_iter().collect(),
            holidays: holidays.into_iter().collect(),
        })
    }

    #[inline]
    fn run<'a>(&self, f: &'a In<'_>, bump: &'a Bump) -> Result<Option<Out<'a>>, Error> {
        let (sched, actual) = (f.sched_dep, f.actual_dep);
        let weather = self.stations.get(f.origin).and_then(|s| s.as_of(sched));
        let report = weather.map(|(_, report)| report);
        let band = self.band(f.distance);
        let mask = self.weekday_masks.get(&(f.origin, f.dest, f.carrier));

        let days = i64::from(f.flight_date.0);
        let date = f.flight_date.civil();
        let day_of_week = f.flight_date.day_of_week();
        let days_since_monday = (day_of_week + 6) % 7;
        let sched_date = sched.date().civil();
        let late_after = sched.plus(15 * MINUTE)?;

        let temp_c = report.and_then(|r| r.temp_c);
        let list_fare = band.map(|b| b.list_fare(f.distance));
        let voucher_due = match actual {
            None => band.map(|b| b.voucher),
            Some(actual) if actual >= sched.plus(2 * HOUR)? => band.map(|b| b.delay_voucher),
            Some(_) => Some(Decimal(0)),
        };

        Ok(Some(Out {
            row_id: f.row_id,

            dep_hour: (sched.minute_of_day() / 60).into(),
            day_of_week: day_of_week.into(),
            day_of_year: date.day_of_year.into(),
            iso_week: date.iso_week(days_since_monday).into(),
            quarter: sched_date.month.div_ceil(3).into(),
            week_start: Timestamp::from_count(days - i64::from(days_since_monday), DAY)?,
            dep_slot: Timestamp::from_count(sched.count(HOUR), HOUR)?,
            year_month: sched_date.year_month(bump),
            left_at: actual.map(|actual| actual.day_and_time(bump)),
            days_to_christmas: i64::from(CHRISTMAS_2013.0) - days,

            minutes_late: actual.map(|actual| actual.count(MINUTE) - sched.count(MINUTE)),
            slots_slipped: actual.map(|actual| actual.count(HOUR) - sched.count(HOUR)),
            left_next_day: actual.map(|actual| actual.date() > f.flight_date),
            is_late: actual.map(|actual| actual > late_after),

            weather_age_min: weather.map(|(time, _)| sched.count(MINUTE) - time.count(MINUTE)),
            temp_c,
            peak_wind: report.and_then(|r| r.peak_wind),
            icing_risk: report.and_then(|r| r.icing_risk),
            visibility: report.map(|r| r.visibility),

            is_envoy_tail: f.tailnum.map(|t| t.starts_with('N') && t.ends_with("MQ")),
            is_aa_300_series: f.tailnum.map(is_aa_300_series),
            tail_digits: f.tailnum.map(tail_digits),
            tail_letters: f.tailnum.map(tail_letters),

            is_high_altitude: self.high_airports.contains(f.dest),
            is_often_late_plane: match f.tailnum {
                Some(tailnum) => Some(self.late_planes.contains(tailnum)),
                None => self.late_planes.is_empty().then_some(false),
            },
            is_holiday: self.holidays.contains(&f.flight_date),
            is_new_service: mask.is_none(),

            distance_band: band.map(|b| b.name),
            list_fare,
            fare_with_tax: list_fare.map(with_tax).transpose()?,
            voucher_due,

            usually_runs_today: mask.map(|mask| (mask >> day_of_week) & 1),
            days_per_week: mask.map(|mask| mask.count_ones() as i8),
            missing_flags: i32::from(actual.is_none())
                | (i32::from(f.tailnum.is_none()) << 1)
                | (i32::from(temp_c.is_none()) << 2),
            experiment_arm: (f.flight ^ (f.flight >> 4)) & 15,
        }))
    }

    fn request(row: Row<'_>) -> Setup<In<'static>> {
        Ok(In {
            row_id: row.get("row_id")?,
            flight_date: row.get("flight_date")?,
            sched_dep: row.get("sched_dep")?,
            actual_dep: row.get("actual_dep")?,
            carrier: row.get("carrier")?,
            flight: row.get("flight")?,
            tailnum: row.get("tailnum")?,
            origin: row.get("origin")?,
            dest: row.get("dest")?,
            distance: row.get("distance")?,
        })
    }

    fn values<'a>(out: &Self::Out<'a>) -> Vec<Value<'a>> {
        values!(out:
            row_id, dep_hour, day_of_week, day_of_year, iso_week, quarter, week_start, dep_slot,
            year_month, left_at, days_to_christmas, minutes_late, slots_slipped, left_next_day,
            is_late, weather_age_min, temp_c, peak_wind, icing_risk, visibility, is_envoy_tail,
            is_aa_300_series, tail_digits, tail_letters, is_high_altitude, is_often_late_plane,
            is_holiday, is_new_service, distance_band, list_fare, fare_with_tax, voucher_due,
            usually_runs_today, days_per_week, missing_flags, experiment_arm,
        )
    }
}

impl FlightsTime {
    #[inline]
    fn band(&self, miles: i32) -> Option<&Band> {
        let after = self.bands.partition_point(|band| band.min_miles <= miles);
        let band = self.bands.get(after.checked_sub(1)?)?;
        (miles <= band.max_miles).then_some(band)
    }
}

impl Station {
    #[inline]
    fn as_of(&self, time: Timestamp) -> Option<(Timestamp, &Report)> {
        let latest = self.times.partition_point(|&t| t <= time).checked_sub(1)?;
        Some((self.times[latest], &self.reports[latest]))
    }
}

impl Band {
    /// The columns' widths keep this within DECIMAL(17, 4).
    #[inline]
    fn list_fare(&self, miles: i32) -> Decimal<4> {
        Decimal(self.base_fare.0 * 100 + self.fare_per_mile.0 * i64::from(miles))
    }
}

/// `round(fare * 1.075 + 3.90, 2)`. The product is a DECIMAL(18, 7).
#[inline]
fn with_tax(fare: Decimal<4>) -> Result<Decimal<2>, Error> {
    let taxed = fare.0.checked_mul(1075);
    let taxed = taxed.filter(|units| units.unsigned_abs() < 10_u64.pow(18));
    let total = taxed.ok_or(Error::Overflow)? + 39_000_000;
    Ok(Decimal(div_round(total, 100_000)))
}

/// `regexp_extract(tailnum, '^N(\d+)', 1)`.
#[inline]
fn tail_digits(tailnum: &str) -> &str {
    let rest = tailnum.strip_prefix('N').unwrap_or_default();
    &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()]
}

/// `regexp_extract(tailnum, '[A-Z]+$')`.
#[inline]
fn tail_letters(tailnum: &str) -> &str {
    &tailnum[tailnum.len() - tailnum.bytes().rev().take_while(u8::is_ascii_uppercase).count()..]
}

/// `tailnum LIKE 'N3__AA'`.
#[inline]
fn is_aa_300_series(tailnum: &str) -> bool {
    let middle = tailnum.strip_suffix("AA").and_then(|t| t.strip_prefix("N3"));
    middle.is_some_and(|middle| middle.chars().count() == 2)
}

fn report(row: Row<'_>) -> Setup<Report> {
    let temp: Option<f64> = row.get("temp")?;
    let gust: Option<f64> = row.get("wind_gust")?;
    let is_wet = greater(row.get("precip")?, 0.0);
    Ok(Report {
        temp_c: temp.map(|temp| (temp - 32.0) * 5.0 / 9.0),
        peak_wind: gust.or(row.get("wind_speed")?),
        visibility: row.get("visib")?,
        icing_risk: and(temp.map(|temp| temp <= 34.0), is_wet),
    })
}

fn band(row: Row<'_>) -> Setup<Band> {
    let voucher: Decimal<2> = row.get("voucher")?;
    Ok(Band {
        min_miles: row.get("min_miles")?,
        max_miles: row.get("max_miles")?,
        name: row.get("band")?,
        base_fare: row.get("base_fare")?,
        fare_per_mile: row.get("fare_per_mile")?,
        voucher,
        delay_voucher: Decimal(div_round(voucher.0 * 35, 100)),
    })
}
