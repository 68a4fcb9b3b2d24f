//! The program that times `flights_stream`, one event a call. It prints nanoseconds an event.
#![allow(dead_code)]

mod by_hand;
mod query;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use by_hand::flights_stream::{self, FlightsStream, In};
use by_hand::table::Table;
use specgen_runtime::{Arena, Str, Timestamp};

const PASSES: usize = 30;

/// The least time that each stretch of a pass has taken. Another program seldom interrupts one.
#[derive(Default)]
struct Best(Vec<f64>);

impl Best {
    #[inline(never)]
    fn pass<T>(&mut self, events: &[T], mut answer: impl FnMut(&T)) {
        const STRETCH: usize = 512;
        self.0.resize(events.len().div_ceil(STRETCH), f64::INFINITY);
        for (events, best) in events.chunks(STRETCH).zip(&mut self.0) {
            let start = Instant::now();
            events.iter().for_each(|event| answer(black_box(event)));
            *best = best.min(start.elapsed().as_nanos() as f64);
        }
    }

    fn of(&self, events: usize) -> f64 {
        self.0.iter().sum::<f64>() / events as f64
    }
}

fn main() -> by_hand::Setup<()> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("no folder")?);
    let by_hand = || FlightsStream::load(&folder.join("statics"));
    let theirs = Table::read(&folder, "requests")?.map(flights_stream::request)?;
    let mut checked = by_hand()?;
    let found = theirs.iter().flat_map(|row| flights_stream::values(&checked.run(row)));
    Table::read(&folder, "expected")?.check(&Vec::from_iter(found), 1e-9)?;

    let (ours, mut arena) = (Vec::from_iter(theirs.iter().map(generated)), Arena::new());
    let mut best = [0; 2].map(|_| Best::default());
    for _ in 0..PASSES {
        let (mut state, mut by_hand) = (query::State::new(), by_hand()?);
        best[0].pass(&ours, |row| _ = black_box(&query::run_one(&mut state, row, &mut arena)));
        best[1].pass(&theirs, |row| _ = black_box(&by_hand.run(row)));
        assert_eq!(state.events(), ours.len() as u64);
    }
    println!("`flights_stream`\t{}\t{}", best[0].of(ours.len()), best[1].of(ours.len()));
    Ok(())
}

fn generated<'a>(row: &In<'a>) -> query::RowIn<'a> {
    query::RowIn {
        row_id: row.row_id.into(),
        left_at: Timestamp::from_ticks(row.left_at).into(),
        carrier: Str::new(row.carrier).into(),
        tailnum: row.tailnum.map(Str::new).into(),
        origin: Str::new(row.origin).into(),
        dest: Str::new(row.dest).into(),
        distance: row.distance.into(),
        dep_delay: row.dep_delay.into(),
        ..Default::default()
    }
}
