//! Training that ran in a zone other than UTC.

use specgen_duck::check::{self, Oracle};
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::options::Options;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_sql::functions;
use specgen_tests::run::{Backend, Built, run};

/// Their clocks skip an hour, half an hour, midnight, and a whole day.
const ZONES: [&str; 4] =
    ["America/New_York", "Australia/Lord_Howe", "America/Asuncion", "Pacific/Apia"];

const PARTS: &str = "year quarter month day decade century millennium era week dayofweek isodow \
    dayofyear isoyear yearweek julian hour minute second millisecond microsecond epoch timezone \
    timezone_hour timezone_minute";

const UNITS: &str =
    "year quarter month week day hour minute second ms us decade century millennium yearweek";

const OTHERS: &str = "
    a::DATE, a::TIMESTAMP, a::TIMESTAMP_S, a::VARCHAR, [a]::VARCHAR, concat(a), c::TIMESTAMPTZ,
    c::DATE::TIMESTAMPTZ, c::TIMESTAMP_MS::TIMESTAMPTZ, dayname(a), monthname(a), last_day(a),
    nanosecond(a), epoch_ms(a), epoch_us(a), isfinite(a), isinf(a), date_part(u, a),
    date_part(['hour', 'timezone', 'epoch'], a), a + i, i + a, a - i, a - b, a + INTERVAL 90 MINUTE,
    strftime(a, '%c %a %Z'), strftime('%c %z', a), date_trunc('isoyear', a), timezone('Asia/Tokyo', a),
    timezone('Asia/Tokyo', c), time_bucket(INTERVAL 1 DAY, a), time_bucket(INTERVAL 2 MONTH, a, b),
    time_bucket(INTERVAL 7 HOUR, a, INTERVAL 1 DAY), a < c,
    make_timestamptz(year(c), month(c), day(c), hour(c), minute(c), 1.5)";

fn build(db: &Db, zone: &str, sql: &str) -> specgen::Result<Built> {
    let input = "a TIMESTAMPTZ, b TIMESTAMPTZ, c TIMESTAMP, i INTERVAL, u VARCHAR";
    let (input, time_zone) = (Some(input.into()), Some(zone.into()));
    Built::new(db, sql, Options { input, time_zone, ..Options::default() })
}

/// Moments around the changes of the clock, and whole days and months from them.
fn requests(db: &Db) -> Vec<Vec<Value>> {
    let sql = "
        WITH hours AS (SELECT to_timestamp(s) AS t FROM range(1293840000, 1325462400, 1800) r(s)),
        changes AS (
            SELECT t FROM hours QUALIFY timezone(t) <> lag(timezone(t)) OVER (ORDER BY t)
            UNION ALL FROM (VALUES (to_timestamp(-4e9)), (to_timestamp(-7e10)), (to_timestamp(9e10)),
                (TIMESTAMPTZ '2017-10-01 04:00Z'), (TIMESTAMPTZ '2511-03-08 07:00Z'))),
        near AS (
            SELECT t + to_microseconds(m * 1800000000 + m % 3 * 1001) AS t, m FROM changes, range(-4, 5) r(m)),
        pairs AS (
            SELECT t, m, i, t - i AS other FROM near,
                unnest(['1 day', '-1 day', '1 month', '-7 days', '1 year 1 day 1 hour', '-1 month 2 hours']::INTERVAL[]) u(i))
        SELECT t, other + to_minutes(m % 2 * 20), t::TIMESTAMP - to_minutes(45), i, 'timezone' FROM pairs
        UNION ALL SELECT other, t, t::TIMESTAMP, i, 'hour' FROM pairs
        UNION ALL VALUES (NULL, NULL, NULL, NULL, NULL)";
    db.query(sql).unwrap().rows()
}

#[test]
fn each_function_of_a_timestamptz_follows_the_zone() {
    let parts = PARTS.split(' ').map(|part| format!("{part}(a)"));
    let units = UNITS.split(' ').map(|unit| {
        format!("date_trunc('{unit}', a), date_diff('{unit}', a, b), date_sub('{unit}', a, b)")
    });
    let list = parts.chain(units).collect::<Vec<_>>().join(", ");
    let sql = format!("SELECT {list}, {OTHERS} FROM __THIS__");
    on_big_stack(|| {
        for zone in ZONES {
            let db = Db::open().unwrap();
            let built = build(&db, zone, &sql).unwrap();
            let (program, requests) = (&built.compiled.program, requests(&db));
            let ours = check::interpret(program, &requests);
            let mut oracle = Oracle::new(&db, &built.prepared, &built.compiled);
            if let Some(found) = oracle.judge(&requests, &ours).first() {
                let (at, theirs) = (found.request, found.theirs.as_ref().unwrap());
                let sides = (("DuckDB", theirs), ("specgen", &ours[at]));
                panic!("{zone}\n{}", check::describe(program, &requests[at], sides.0, sides.1));
            }
            if zone == ZONES[0] {
                let job = built.job(Backend::Compiled, requests).unwrap();
                assert!(run(&[&job]).remove(0).unwrap() == ours);
            }
        }
        let reached = functions::take_reached();
        let missed = functions::rules().iter().enumerate().filter(|(at, rule)| {
            let takes = |pattern: &functions::Pattern| {
                (pattern.accepts)(&Type::TimestampTz) && !(pattern.accepts)(&Type::Date)
            };
            !reached.contains(at) && rule.params.iter().any(takes)
        });
        let missed: Vec<_> = missed.map(|(_, rule)| rule.names[0]).collect();
        assert_eq!(missed, ["epoch_ns", "age", "range", "generate_series"]);
    });
}

#[test]
fn what_is_served_only_at_utc_is_refused() {
    for call in ["age(a, b)", "range(a, b, i)", "generate_series(a, b, i)", "strftime(a, '%z')"] {
        let sql = format!("SELECT {call} FROM __THIS__");
        let error = build(&Db::open().unwrap(), ZONES[0], &sql).err().unwrap();
        assert!(error.message().ends_with("not supported in America/New_York"), "{error}");
    }
}

#[test]
fn an_unknown_zone_is_named() {
    let error = build(&Db::open().unwrap(), "America/New York'", "FROM __THIS__").err().unwrap();
    assert!(error.to_string().contains("America/New_York"), "{error}");
}
