//! The program that times each card's sum over an hour, with an event a second among 100 cards.
//!
//! It prints nanoseconds an event, and fails unless all the engines give the same sums.

#[allow(dead_code)]
mod query;

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use dbsp::Runtime;
use dbsp::operator::time_series::{RelOffset, RelRange};
use dbsp::typed_batch::IndexedZSetReader;
use dbsp::utils::Tup2;
use query::RowIn;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Answers some events, and gives the total of their sums.
type Engine = Box<dyn FnMut(&[RowIn]) -> Result<i64>>;

const HOUR: i64 = 3600;
const EVENTS: i64 = 40_000;
/// The best stretch of so many events counts, once the windows are full.
const STRETCH: usize = 4000;

fn specgen() -> Result<Engine> {
    let (mut state, mut arena) = (query::State::new(), specgen_runtime::Arena::new());
    Ok(Box::new(move |events| {
        let rows = query::run(&mut state, events, &mut arena)?;
        Ok(rows.iter().filter_map(|row| row.answer.get()).sum())
    }))
}

/// With one worker. It has a thread of its own, which each call waits for.
fn dbsp() -> Result<Engine> {
    let (mut circuit, (input, output)) = Runtime::init_circuit(1, |circuit| {
        let (events, input) = circuit.add_input_indexed_zset::<u64, Tup2<i64, i64>>();
        let sums = events.partitioned_rolling_aggregate_linear(
            |&Tup2(card, amount)| (card, amount),
            |&amount| amount,
            |sum: i64| sum,
            RelRange::new(RelOffset::Before(HOUR as u64), RelOffset::Before(0)),
        );
        Ok((input, sums.output()))
    })?;
    Ok(Box::new(move |events| {
        let tuples = events.iter().map(|it| Tup2(it.t as u64, Tup2(Tup2(it.card, it.amount), 1)));
        input.append(&mut tuples.collect());
        circuit.transaction()?;
        let sums = output.consolidate();
        Ok(sums.iter().map(|(_, Tup2(_, sum), weight)| sum.unwrap_or(0) * weight).sum())
    }))
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

/// A sorted set for each card, and one round trip for each call. Nothing is written to disk.
fn redis() -> Result<Engine> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
    let server = Server(command.stdout(Stdio::null()).spawn()?);
    std::thread::sleep(Duration::from_secs(1));
    let mut connection = redis::Client::open(("127.0.0.1", port))?.get_connection()?;
    Ok(Box::new(move |events| {
        let (_running, mut pipe) = (&server, redis::pipe());
        for &RowIn { card, t, amount } in events {
            pipe.zadd(card, t * 1000 + amount, t).ignore();
            pipe.zrembyscore(card, "-inf", t - HOUR - 1).ignore().zrange(card, 0, -1);
        }
        let windows: Vec<Vec<i64>> = pipe.query(&mut connection)?;
        Ok(windows.iter().flatten().map(|member| member % 1000).sum())
    }))
}

fn main() -> Result<()> {
    let mut random = 1_u64;
    let events = Vec::from_iter((0..EVENTS).map(|t| {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        RowIn { card: (random >> 48) as i64 % 100, t, amount: 1 + (random >> 24) as i64 % 999 }
    }));
    let engines: [(_, fn() -> _); 3] =
        [("specgen", specgen), ("`dbsp` 0.349", dbsp), ("Redis sorted sets", redis)];
    let mut totals = Vec::new();
    for (name, start) in engines {
        print!("{name}");
        for size in [1, 1000] {
            let (mut engine, mut total, mut times) = (start()?, 0, Vec::new());
            for stretch in events.chunks(STRETCH) {
                let start = Instant::now();
                total += stretch.chunks(size).map(&mut engine).sum::<Result<i64>>()?;
                times.push(start.elapsed().as_nanos() as f64 / STRETCH as f64);
            }
            print!("\t{}", times[1..].iter().copied().fold(f64::INFINITY, f64::min));
            totals.push(total);
        }
        println!();
    }
    assert!(totals.iter().all(|total| *total == totals[0]), "the sums differ: {totals:?}");
    Ok(())
}
