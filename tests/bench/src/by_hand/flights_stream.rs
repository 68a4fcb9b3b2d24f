//! `flights_stream`: what has just happened to an aircraft, an airport, a route and a carrier.
//!
//! It takes the usual short cuts: events must come in order, sums are kept by adding and taking
//! away, keys are never forgotten, and an event is recorded as it is answered.

use std::collections::VecDeque;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Setup;
use super::calendar::Timestamp;
use super::table::{Row, Table, Value, values};

const MINUTE: i64 = 60_000_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const SECOND: i64 = 1_000_000;

#[derive(Clone, Copy)]
pub struct In<'a> {
    pub row_id: i64,
    pub left_at: i64,
    pub carrier: &'a str,
    pub tailnum: Option<&'a str>,
    pub origin: &'a str,
    pub dest: &'a str,
    pub distance: i32,
    pub dep_delay: f64,
}

#[derive(Default)]
pub struct Out {
    row_id: i64,
    minutes_since_last: Option<i64>,
    last_delay: Option<f64>,
    is_shuttle: bool,
    flights_so_far: i64,
    plane_delay_10: Option<f64>,
    plane_flights_24h: i64,
    plane_miles_24h: i64,
    plane_dests_7d: i64,
    departures_1h: i64,
    airport_delay_1h: Option<f64>,
    airport_worst_1h: Option<f64>,
    airport_median_1h: Option<f64>,
    airport_late_24h: i64,
    delay_z_24h: Option<f64>,
    route_best_7d: Option<f64>,
    route_delay_7d: Option<f64>,
    carrier_drift: Option<f64>,
}

/// A code of at most seven letters, as one word.
fn code(text: &str) -> u64 {
    text.bytes().take(7).fold(1, |word, byte| word << 8 | u64::from(byte))
}

fn mean(sum: f64, count: usize) -> Option<f64> {
    (count > 0).then(|| sum / count as f64)
}

/// The last few values, and their sum.
#[derive(Default)]
struct Recent {
    values: VecDeque<f64>,
    sum: f64,
}

impl Recent {
    fn push(&mut self, value: f64, most: usize) {
        if self.values.len() == most {
            self.sum -= self.values.pop_front().unwrap_or(0.0);
        }
        self.values.push_back(value);
        self.sum += value;
    }

    fn mean(&self) -> Option<f64> {
        mean(self.sum, self.values.len())
    }
}

#[derive(Default)]
struct Plane {
    flights: i64,
    last_time: i64,
    last_dests: [u64; 2],
    delays: Recent,
    /// The time, the destination and the miles of each flight in a week.
    week: VecDeque<(i64, u64, i32)>,
    dests: Vec<(u64, u32)>,
}

impl Plane {
    fn add(&mut self, row: &In, out: &mut Out) {
        let (now, dest) = (row.left_at, code(row.dest));
        out.minutes_since_last =
            (self.flights > 0).then(|| now.div_euclid(MINUTE) - self.last_time.div_euclid(MINUTE));
        (out.last_delay, out.plane_delay_10) =
            (self.delays.values.back().copied(), self.delays.mean());
        (out.is_shuttle, out.flights_so_far) = (self.last_dests[1] == dest, self.flights + 1);
        while let Some((_, gone, _)) = self.week.pop_front_if(|flight| flight.0 < now - 7 * DAY) {
            if let Some(at) = self.dests.iter().position(|known| known.0 == gone) {
                self.dests[at].1 -= 1;
                if self.dests[at].1 == 0 {
                    self.dests.swap_remove(at);
                }
            }
        }
        (out.plane_flights_24h, out.plane_miles_24h) = (1, row.distance.into());
        let mut only_tied = 0;
        for &(time, other, miles) in self.week.iter().rev().take_while(|it| it.0 >= now - DAY) {
            if time < now {
                out.plane_flights_24h += 1;
                out.plane_miles_24h += i64::from(miles);
            } else {
                only_tied += i64::from(other != dest && self.dests.contains(&(other, 1)));
            }
        }
        match self.dests.iter_mut().find(|known| known.0 == dest) {
            Some(known) => known.1 += 1,
            None => self.dests.push((dest, 1)),
        }
        out.plane_dests_7d = self.dests.len() as i64 - only_tied;
        self.week.push_back((now, dest, row.distance));
        self.delays.push(row.dep_delay, 10);
        (self.flights, self.last_time, self.last_dests) =
            (self.flights + 1, now, [dest, self.last_dests[0]]);
    }
}

#[derive(Default)]
struct Airport {
    /// A day's times and delays. The frames end at `end`, and the hour's starts at `hour`.
    day: VecDeque<(i64, f64)>,
    hour: usize,
    end: usize,
    sorted: Vec<f64>,
    hour_sum: f64,
    sum: f64,
    squares: f64,
    late: i64,
}

impl Airport {
    fn add(&mut self, row: &In, out: &mut Out) {
        let now = row.left_at;
        while let Some(&(_, delay)) = self.day.get(self.end).filter(|it| it.0 <= now - SECOND) {
            self.sorted.insert(self.sorted.partition_point(|&it| it < delay), delay);
            (self.hour_sum, self.sum) = (self.hour_sum + delay, self.sum + delay);
            (self.squares, self.late) =
                (self.squares + delay * delay, self.late + i64::from(delay > 15.0));
            self.end += 1;
        }
        while let Some(&(_, delay)) = self.day.get(self.hour).filter(|it| it.0 < now - HOUR) {
            self.sorted.remove(self.sorted.partition_point(|&it| it < delay));
            (self.hour_sum, self.hour) = (self.hour_sum - delay, self.hour + 1);
        }
        while let Some((_, delay)) = self.day.pop_front_if(|it| it.0 < now - DAY) {
            (self.sum, self.squares) = (self.sum - delay, self.squares - delay * delay);
            (self.late, self.hour, self.end) =
                (self.late - i64::from(delay > 15.0), self.hour - 1, self.end - 1);
        }
        let (count, n) = (self.sorted.len(), self.end as f64);
        (out.departures_1h, out.airport_delay_1h) = (count as i64, mean(self.hour_sum, count));
        (out.airport_worst_1h, out.airport_late_24h) = (self.sorted.last().copied(), self.late);
        out.airport_median_1h =
            (count > 0).then(|| (self.sorted[(count - 1) / 2] + self.sorted[count / 2]) / 2.0);
        out.delay_z_24h = (self.end > 1).then(|| {
            (row.dep_delay - self.sum / n)
                / ((self.squares - self.sum * self.sum / n) / (n - 1.0)).sqrt()
        });
        self.day.push_back((now, row.dep_delay));
    }
}

#[derive(Default)]
struct Route {
    week: VecDeque<(i64, f64)>,
    end: usize,
    sum: f64,
    /// The flights than which no later one was less delayed.
    best: VecDeque<(i64, f64)>,
}

impl Route {
    fn add(&mut self, row: &In, out: &mut Out) {
        let now = row.left_at;
        while let Some(&flight) = self.week.get(self.end).filter(|it| it.0 < now) {
            while self.best.pop_back_if(|it| it.1 >= flight.1).is_some() {}
            self.best.push_back(flight);
            (self.sum, self.end) = (self.sum + flight.1, self.end + 1);
        }
        while let Some((_, delay)) = self.week.pop_front_if(|it| it.0 < now - 7 * DAY) {
            (self.sum, self.end) = (self.sum - delay, self.end - 1);
        }
        while self.best.pop_front_if(|it| it.0 < now - 7 * DAY).is_some() {}
        (out.route_best_7d, out.route_delay_7d) =
            (self.best.front().map(|it| it.1), mean(self.sum, self.end));
        self.week.push_back((now, row.dep_delay));
    }
}

#[derive(Default)]
pub struct FlightsStream {
    planes: FxHashMap<u64, Plane>,
    airports: FxHashMap<u64, Airport>,
    routes: FxHashMap<(u64, u64), Route>,
    /// Each one's usual delay, and its last ones.
    carriers: FxHashMap<u64, (Option<f64>, Recent)>,
}

impl FlightsStream {
    pub fn load(statics: &Path) -> Setup<Self> {
        let carriers = Table::read(statics, "carrier_stats")?.map(|it| {
            Ok((code(it.get("carrier")?), (it.get("mean_dep_delay")?, Recent::default())))
        })?;
        Ok(Self { carriers: carriers.into_iter().collect(), ..Self::default() })
    }

    #[inline]
    pub fn run(&mut self, row: &In) -> Out {
        let (mut out, origin) = (Out { row_id: row.row_id, ..Out::default() }, code(row.origin));
        self.planes.entry(row.tailnum.map_or(0, code)).or_default().add(row, &mut out);
        self.airports.entry(origin).or_default().add(row, &mut out);
        self.routes.entry((origin, code(row.dest))).or_default().add(row, &mut out);
        let (usual, recent) = self.carriers.entry(code(row.carrier)).or_default();
        recent.push(row.dep_delay, 100);
        out.carrier_drift = recent.mean().zip(*usual).map(|(mean, usual)| mean - usual);
        out
    }
}

pub fn request(row: Row<'_>) -> Setup<In<'static>> {
    Ok(In {
        row_id: row.get("row_id")?,
        left_at: row.get::<Timestamp>("left_at")?.0,
        carrier: row.get("carrier")?,
        tailnum: row.get("tailnum")?,
        origin: row.get("origin")?,
        dest: row.get("dest")?,
        distance: row.get("distance")?,
        dep_delay: row.get("dep_delay")?,
    })
}

/// An answer's values in the order of `expected.parquet`.
pub fn values(out: &Out) -> Vec<Value<'static>> {
    values!(out: row_id, minutes_since_last, last_delay, is_shuttle, flights_so_far, plane_delay_10,
        plane_flights_24h, plane_miles_24h, plane_dests_7d, departures_1h, airport_delay_1h,
        airport_worst_1h, airport_median_1h, airport_late_24h, delay_z_24h, route_best_7d,
        route_delay_7d, carrier_drift)
}
