//! Times each row of the function table on hostile requests of 1 MB, under the default limits.

mod queries;
mod values;

use std::collections::{BTreeSet, HashMap};

use specgen::backend::cargo::Profile;
use specgen::backend::{Process, Row};
use specgen::{Error, Result};
use specgen_emit::Emitted;
use specgen_ir::options::Options;
use specgen_ir::types::Type;
use specgen_ir::value::Value;
use specgen_runtime::TrapKind;
use specgen_sql::functions::{self, rules};

use self::queries::{Call, LOOPS, loop_inputs, window_inputs};
use self::values::Named;
pub use self::values::colliding;
use crate::run::{Built, CRATE_SIZE, Session};
use crate::{table, wrapped};

/// The bytes of a request, and the seconds that it may take.
const REQUEST_BYTES: usize = 1 << 20;
const LONGEST: f64 = 1.0;

/// Which queries to time.
#[derive(clap::Args)]
pub struct Args {
    /// Only the rows that have this name; `over` stands for the windows
    #[arg(long)]
    function: Vec<String>,
    /// Calls each function of text or lists in a loop, which checks the steps that it is charged
    #[arg(long)]
    in_loops: bool,
    /// The most requests for one query
    #[arg(long, default_value_t = 100)]
    requests: usize,
    /// Leaves a query once this many of its requests have worked their way up to the limit
    #[arg(long, default_value_t = 2)]
    stops: usize,
    /// How many of the slowest queries to print
    #[arg(long, default_value_t = 20)]
    show: usize,
}

struct Query {
    sql: String,
    inputs: Vec<Type>,
    emitted: Emitted,
}

/// A query's slowest request.
struct Timing {
    seconds: f64,
    what: String,
    /// Whether it reached the limit of work.
    is_stopped: bool,
}

/// Gives whether each request took less than a second. Each query's slowest goes to standard error.
pub fn main(args: &Args) -> Result<bool> {
    let queries = queries(args)?;
    let (mut slowest, mut requests, mut values) = (Vec::new(), 0, HashMap::new());
    for queries in queries.chunks(CRATE_SIZE) {
        let emitted: Vec<_> = queries.iter().map(|query| &query.emitted).collect();
        let program = wrapped::build(
            &emitted,
            include_str!("timed.rs"),
            Profile::Optimised,
            specgen::Storage::Embedded,
        )?;
        for (at, query) in queries.iter().enumerate() {
            let mut process = Process::start(&program, at)?;
            let all = requests_for(&query.inputs, args.requests, &mut values);
            let mut timings: Vec<Timing> = Vec::new();
            for request in &all {
                timings.push(time(&mut process, query, request)?);
                let long = timings.iter().filter(|it| it.is_stopped && it.seconds > LONGEST / 10.0);
                if long.count() == args.stops {
                    break;
                }
            }
            requests += timings.len();
            let worst = timings.into_iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds));
            worst
                .iter()
                .for_each(|Timing { seconds, what, .. }| eprintln!("{seconds:.3} s  {what}"));
            slowest.extend(worst);
        }
    }
    slowest.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    for Timing { seconds, what, .. } in slowest.iter().take(args.show) {
        println!("{seconds:.3} s  {what}");
    }
    let slow = slowest.iter().filter(|timing| timing.seconds > LONGEST).count();
    println!(
        "{slow} of {} queries took over a second on one of {requests} requests",
        queries.len()
    );
    Ok(slow == 0)
}

fn queries(args: &Args) -> Result<Vec<Query>> {
    let (mut session, mut all) = (Session::default(), Vec::new());
    let is_wanted = |name: &&str| args.function.iter().any(|wanted| wanted == name);
    let (is_whole, mut seen) = (args.function.is_empty(), BTreeSet::new());
    for rule in rules().iter().filter(|rule| is_whole || rule.names.iter().any(is_wanted)) {
        for call in queries::calls(session.empty()?, rule) {
            let call = if args.in_loops { call.in_loop() } else { Some(call) };
            let Some(Call { sql, inputs }) = call else { continue };
            if seen.insert(format!("{sql} {inputs:?}")) {
                // A row's pattern may take types that its function then refuses.
                all.extend(query(&mut session, &format!("{sql} FROM __THIS__"), inputs, None).ok());
            }
        }
    }
    if is_whole && !args.in_loops {
        table::unreached(&functions::take_reached())
            .iter()
            .for_each(|row| println!("unreached: {row}"));
        for sql in LOOPS {
            all.push(query(&mut session, sql, loop_inputs(), None)?);
        }
    }
    if (is_whole || is_wanted(&"over")) && !args.in_loops {
        for sql in queries::windows() {
            all.push(query(&mut session, &sql, window_inputs(), Some("c0".into()))?);
        }
    }
    Ok(all)
}

fn query(
    session: &mut Session,
    sql: &str,
    inputs: Vec<Type>,
    key: Option<String>,
) -> Result<Query> {
    let columns = inputs.iter().enumerate().map(|(at, ty)| format!("c{at} {ty}"));
    let options =
        Options { input: Some(columns.collect::<Vec<_>>().join(", ")), key, ..Options::default() };
    let emitted = Built::new(session.empty()?, &format!("SELECT {sql}"), options)?.emit()?;
    let sql = sql.trim_end_matches(" FROM __THIS__").to_owned();
    Ok(Query { sql, inputs, emitted })
}

/// Each combination of the inputs' values, or `most` of them, among which each value is.
fn requests_for(
    inputs: &[Type],
    most: usize,
    known: &mut HashMap<(Type, usize), Vec<Named>>,
) -> Vec<Vec<Named>> {
    let bytes = REQUEST_BYTES / inputs.iter().filter(|ty| queries::has_size(ty)).count().max(1);
    let mut of = |ty: &Type| {
        known.entry((ty.clone(), bytes)).or_insert_with(|| values::of(ty, bytes)).clone()
    };
    let values: Vec<Vec<Named>> = inputs.iter().map(&mut of).collect();
    let count = values.iter().map(Vec::len).product::<usize>();
    let widest = values.iter().map(Vec::len).max().unwrap_or(1);
    let mut rng = fastrand::Rng::with_seed(0);
    let request = |number: usize| {
        let mut rest = number;
        let pick = |(at, values): (usize, &Vec<Named>)| {
            let choice = match (number / widest, at) {
                _ if count <= most => std::mem::replace(&mut rest, 0),
                // Each value against the first, which most are made to be slow on, then in step.
                (0, 0) => 0,
                (0 | 1, _) => number,
                _ => rng.usize(..),
            };
            rest = choice / values.len();
            values[choice % values.len()].clone()
        };
        values.iter().enumerate().map(pick).collect()
    };
    (0..count.min(most)).map(request).collect()
}

fn time(process: &mut Process, query: &Query, request: &[Named]) -> Result<Timing> {
    let (names, row): (Vec<&str>, Row) =
        request.iter().map(|(name, value)| (&**name, value.clone())).unzip();
    let what = format!("{} on {}", query.sql, names.join(", "));
    let reply = process.run(&[row]).map_err(|error| error.help(format!("it was {what}")))?;
    match reply.as_deref().map(<[Row]>::concat).as_deref() {
        Ok([Value::Double(seconds), Value::Text(outcome)]) => {
            let is_stopped = **outcome == *TrapKind::WorkLimit.to_string();
            Ok(Timing { seconds: *seconds, what: format!("{what}: {outcome}"), is_stopped })
        }
        _ => Err(Error::internal(format!("{what} gave no timing"))),
    }
}
