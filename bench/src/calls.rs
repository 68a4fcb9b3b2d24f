//! Three workloads, compiled, beside hand-written Rust, the interpreter and DuckDB.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use bumpalo::Bump;
use specgen::backend::driver::{Calls, SIZES, measure};
use specgen::backend::{Backend, bench};
use specgen_macros::specialize;
use specgen_runtime::{Arena, Date, Timestamp};

use crate::by_hand::harness::{answer_all, check, recycle};
use crate::by_hand::table::Table;
use crate::by_hand::{self, Setup, Workload};
use crate::workloads::{folder, query, requests};
use crate::{figure, header};

/// The quick contenders take turns this often, so that a busy moment cannot favour one.
const ROUNDS: usize = 3;
/// Reading this much pushes a query's code and tables out of a core's own caches.
const FLUSHED_BYTES: usize = 16 << 20;
const COLD_CALLS: usize = 200;

specialize!(
    name = zscore,
    file = "../tests/data/workloads/zscore/query.sql",
    statics = "../tests/data/workloads/zscore/statics",
    input = "row_id BIGINT NOT NULL, species VARCHAR, body_mass_g DOUBLE",
);

specialize!(
    name = flights,
    file = "../tests/data/workloads/flights/query.sql",
    statics = "../tests/data/workloads/flights/statics",
    input = "row_id BIGINT NOT NULL, month INTEGER NOT NULL, day INTEGER NOT NULL,
        hour INTEGER NOT NULL, minute INTEGER NOT NULL, sched_arr_time INTEGER NOT NULL,
        carrier VARCHAR NOT NULL, flight INTEGER NOT NULL, tailnum VARCHAR,
        origin VARCHAR NOT NULL, dest VARCHAR NOT NULL, distance INTEGER NOT NULL, dep_delay DOUBLE",
);

specialize!(
    name = flights_time,
    file = "../tests/data/workloads/flights_time/query.sql",
    statics = "../tests/data/workloads/flights_time/statics",
    input = "row_id BIGINT NOT NULL, flight_date DATE NOT NULL, sched_dep TIMESTAMP NOT NULL,
        actual_dep TIMESTAMP, carrier VARCHAR NOT NULL, flight INTEGER NOT NULL, tailnum VARCHAR,
        origin VARCHAR NOT NULL, dest VARCHAR NOT NULL, distance INTEGER NOT NULL",
);

/// Races `$name`, whose `RowIn` has these fields of the hand-written request, and others.
macro_rules! race {
    ($name:ident, $workload:ident, |$row:ident| { $($same:ident)*; $($field:ident: $value:expr),* }) => {{
        let name = stringify!($name);
        let requests = Table::read(&folder(name), "requests")?.map(by_hand::$name::$workload::request)?;
        let rows = requests.iter().map(|$row| $name::RowIn { $($same: $row.$same.into(),)* $($field: $value),* });
        let (rows, mut arena) = (rows.collect::<Vec<_>>(), Arena::new());
        let expected = Table::read(&folder(name), "expected")?;
        assert_eq!($name::run(&rows, &mut arena)?.len(), expected.rows().len());
        race::<by_hand::$name::$workload>(name, &requests, &expected, &mut |n, range| {
            if n == 1 {
                for row in &rows[range] {
                    black_box(&$name::run_one(black_box(row), &mut arena));
                }
            } else {
                for batch in rows[range].chunks(n) {
                    black_box(&$name::run(black_box(batch), &mut arena));
                }
            }
        })
    }};
}

pub fn run() -> Setup<()> {
    let sizes = SIZES.map(|n| format!("n = {n}: p50 / p99"));
    let sizes = sizes.each_ref().map(String::as_str);
    header(2, &[&["Workload", "Engine"], &sizes[..], &["ns a row", "Cold"]].concat());
    race!(zscore, Zscore, |row| { row_id species body_mass_g; })?;
    race!(flights, Flights, |row| {
        row_id month day hour minute sched_arr_time carrier flight tailnum origin dest distance dep_delay;
    })?;
    race!(flights_time, FlightsTime, |row| {
        row_id carrier flight tailnum origin dest distance;
        flight_date: Date::from_days(row.flight_date.0),
        sched_dep: Timestamp::from_micros(row.sched_dep.0),
        actual_dep: row.actual_dep.map(|at| Timestamp::from_micros(at.0)).into()
    })
}

fn race<W: Workload>(
    name: &str,
    rows: &[W::In<'_>],
    expected: &Table,
    compiled: Calls,
) -> Setup<()> {
    let written = W::load(&folder(name).join("statics"))?;
    check(&written, rows, expected)?;
    let (mut bump, mut spare) = (Bump::new(), Vec::<W::Out<'static>>::with_capacity(rows.len()));
    let by_hand = &mut |n, range: Range<usize>| {
        if n == 1 {
            for row in &rows[range] {
                bump.reset();
                black_box(&written.run(black_box(row), &bump));
            }
            return;
        }
        for batch in rows[range].chunks(n) {
            bump.reset();
            let mut answers = recycle(std::mem::take(&mut spare));
            black_box(&answer_all(&written, black_box(batch), &bump, &mut answers));
            black_box(&mut answers);
            spare = recycle(answers);
        }
    };
    let empty = &mut |n, range: Range<usize>| rows[range].chunks(n).for_each(nothing);

    let mut contenders: [(&str, Calls); 3] =
        [("specgen", compiled), ("by hand", by_hand), ("an empty function", empty)];
    let mut best = [[[f64::INFINITY; 3]; SIZES.len()]; 3];
    for (size, n) in SIZES.into_iter().enumerate().cycle().take(ROUNDS * SIZES.len()) {
        for ((_, calls), best) in contenders.iter_mut().zip(&mut best) {
            let figures = measure(rows.len(), n, *calls);
            best[size] = std::array::from_fn(|at| figures[at].min(best[size][at]));
        }
    }
    for ((engine, calls), figures) in contenders.into_iter().zip(best) {
        print(name, engine, &figures, &figure(cold(rows.len(), calls)));
    }

    for backend in [Backend::Interpreter, Backend::Duckdb] {
        let timings =
            query(name)?.session(|session| bench(session, backend, &requests(name, session)?))?;
        let timings = timings.map_err(|trapped| trapped.to_string())?;
        let figures: Vec<_> =
            timings.iter().map(|at| [at.p50_ns, at.p99_ns, at.ns_per_row]).collect();
        let engine = if backend == Backend::Duckdb { "DuckDB, prepared" } else { "interpreter" };
        print(name, engine, &figures, "");
    }
    Ok(())
}

#[inline(never)]
fn nothing<T>(rows: &[T]) {
    black_box(rows);
}

/// The median nanoseconds of one call after the caches were flushed, reading the clock included.
fn cold(requests: usize, calls: Calls) -> f64 {
    let other = vec![1_u64; FLUSHED_BYTES / 8];
    let time = |request| {
        black_box(black_box(&other).iter().sum::<u64>());
        let start = Instant::now();
        calls(1, request..request + 1);
        start.elapsed()
    };
    let mut times: Vec<_> = (0..requests).step_by(requests / COLD_CALLS).map(time).collect();
    times.sort_unstable();
    times[times.len() / 2].as_nanos() as f64
}

fn print(name: &str, engine: &str, figures: &[[f64; 3]], cold: &str) {
    let calls = figures.iter().map(|&[p50, p99, _]| format!("{} / {}", figure(p50), figure(p99)));
    let (calls, per_row) = (calls.collect::<Vec<_>>().join(" | "), figures[figures.len() - 1][2]);
    println!("| `{name}` | {engine} | {calls} | {} | {cold} |", figure(per_row));
}
