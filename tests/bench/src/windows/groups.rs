//! The program that times `search_rank`, one request a call. It prints nanoseconds a row.
#![allow(dead_code)]

mod by_hand;
mod query;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use by_hand::search_rank::{self, In, SearchRank};
use by_hand::table::Table;

const PASSES: usize = 400;

fn main() -> by_hand::Setup<()> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("no folder")?);
    let mut by_hand = SearchRank::load(&folder.join("statics"))?;
    let rows = Table::read(&folder, "requests")?.map(search_rank::request)?;
    check(&mut by_hand, &rows, &Table::read(&folder, "expected")?)?;
    let mut arena = specgen_runtime::Arena::new();
    for (label, size) in [("As in the file", 0), ("1,000 rows each", 1000), ("10,000 rows each", 10_000)] {
        let regrouped = |size| {
            let rows = rows.iter().cycle().zip(0..20_000);
            rows.map(|(&row, at)| In { row_id: at, search_id: at / size, ..row }).collect()
        };
        let theirs: Vec<In> = if size == 0 { rows.clone() } else { regrouped(size) };
        let ours: Vec<_> = theirs.iter().map(generated).collect();
        let ours: Vec<_> = ours.chunk_by(|a, b| a.search_id == b.search_id).collect();
        let requests: Vec<_> = theirs.chunk_by(|a, b| a.search_id == b.search_id).collect();
        let mut best = [f64::INFINITY; 2];
        for _ in 0..PASSES {
            let start = Instant::now();
            for rows in &ours {
                black_box(query::run_one(black_box(rows), &mut arena)?);
            }
            let middle = Instant::now();
            for rows in &requests {
                black_box(by_hand.run(black_box(rows))?);
            }
            let times = [middle - start, middle.elapsed()];
            best = [0, 1].map(|at| best[at].min(times[at].as_nanos() as f64 / theirs.len() as f64));
        }
        println!("{label}\t{}\t{}", best[0], best[1]);
    }
    Ok(())
}

fn generated<'a>(row: &In<'a>) -> query::RowIn<'a> {
    let text = |text: Option<&'a str>| text.map(specgen_runtime::Str::new).into();
    query::RowIn {
        row_id: row.row_id.into(),
        search_id: row.search_id.into(),
        wanted_minute: row.wanted_minute.into(),
        carrier: text(row.carrier),
        tailnum: text(row.tailnum),
        origin: text(row.origin),
        dep_minute: row.dep_minute.into(),
    }
}

fn check<'a>(by_hand: &mut SearchRank<'a>, rows: &[In<'a>], expected: &Table) -> by_hand::Setup<()> {
    let mut found = Vec::new();
    for rows in rows.chunk_by(|a, b| a.search_id == b.search_id) {
        found.extend(by_hand.run(rows)?.iter().flat_map(search_rank::values));
    }
    expected.check(&found, 1e-12)
}
