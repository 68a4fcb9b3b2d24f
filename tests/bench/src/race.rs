//! The program that times a compiled query, beside its rival and an empty function.
#![allow(dead_code, unused_macros, reason = "applications include it; here it is only linted")]

use std::hint::black_box;
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use bumpalo::Bump;
use specgen_runtime::Arena;

use crate::by_hand::harness::{answer_all, check, recycle};
use crate::by_hand::table::Table;
use crate::by_hand::{Setup, Workload};
use crate::driver::{Calls, Reply, SIZES, Wire, measure, take_len};

/// The contenders take turns this often, so that a busy moment cannot favour one.
const ROUNDS: usize = 4;
/// Reading this much pushes a query's code and tables out of a core's own caches.
const FLUSHED_BYTES: usize = 16 << 20;
const COLD_CALLS: usize = 200;

/// The driver's handler for a generated module. Its rival is a `Workload` with its data's folder, or
/// the same query's module for a pack with that pack's file.
macro_rules! race {
    ($query:ident $(, $by_hand:ty, $folder:expr)? $(; $packed:ident, $pack:expr)?) => {
        |_, message, _, out| {
            let inputs = &specgen_runtime::Arena::with_limit(usize::MAX);
            let rows: &[$query::RowIn] = &race::requests(message, inputs);
            let empty = &mut |n, range: std::ops::Range<usize>| {
                rows[range].chunks(n).for_each(race::nothing);
            };
            let contenders: &mut [driver::Calls] = &mut [
                empty,
                &mut race!(@ $query(), race::requests(message, inputs)),
                $(&mut race::by_hand::<$by_hand>($folder.as_ref()).expect("the right answers"),)?
                $(&mut {
                    let data = $packed::Data::open($pack).expect("its own pack");
                    race!(@ $packed(data), race::requests(message, inputs))
                },)?
            ];
            race::run(rows.len(), contenders, out);
        }
    };
    (@ $query:ident($($data:ident)?), $rows:expr) => {{
        use std::hint::black_box;
        let (rows, mut arena): (Vec<$query::RowIn>, _) = ($rows, specgen_runtime::Arena::new());
        $query::run($(&$data,)? &rows, &mut arena).expect("no request traps");
        move |n, range: std::ops::Range<usize>| {
            if n == 1 {
                for row in &rows[range] {
                    black_box(&$query::run_one($(black_box(&$data),)? black_box(row), &mut arena));
                }
            } else {
                for batch in rows[range].chunks(n) {
                    black_box(&$query::run($(black_box(&$data),)? black_box(batch), &mut arena));
                }
            }
        }
    }};
}

pub fn requests<'a, T: Wire<'a>>(mut message: &'a [u8], arena: &'a Arena) -> Vec<T> {
    (0..take_len(&mut message)).map(|_| T::take(&mut message, arena)).collect()
}

#[inline(never)]
pub fn nothing<T>(rows: &[T]) {
    black_box(rows);
}

/// Checks a hand-written query's answers, and gives its calls.
pub fn by_hand<W: Workload>(folder: &Path) -> Setup<impl FnMut(usize, Range<usize>)> {
    let query = W::load(&folder.join("statics"))?;
    let rows = Table::read(folder, "requests")?.map(W::request)?;
    check(&query, &rows, &Table::read(folder, "expected")?)?;
    let (mut bump, mut spare) = (Bump::new(), Vec::<W::Out<'static>>::with_capacity(rows.len()));
    Ok(move |n, range: Range<usize>| {
        if n == 1 {
            for row in &rows[range] {
                bump.reset();
                black_box(&query.run(black_box(row), &bump));
            }
            return;
        }
        for batch in rows[range].chunks(n) {
            bump.reset();
            let mut answers = recycle(std::mem::take(&mut spare));
            black_box(&answer_all(&query, black_box(batch), &bump, &mut answers));
            black_box(&mut answers);
            spare = recycle(answers);
        }
    })
}

/// Replies, for each contender, with three figures for each size and then for a cold call.
pub fn run(requests: usize, contenders: &mut [Calls], out: &mut Vec<u8>) {
    let mut best = vec![[[f64::INFINITY; 3]; SIZES.len() + 1]; contenders.len()];
    for (size, n) in SIZES.into_iter().enumerate().cycle().take(ROUNDS * SIZES.len()) {
        for (calls, best) in contenders.iter_mut().zip(&mut best) {
            let figures = measure(requests, n, *calls);
            best[size] = std::array::from_fn(|at| figures[at].min(best[size][at]));
        }
    }
    for (calls, best) in contenders.iter_mut().zip(&mut best) {
        best[SIZES.len()] = [cold(requests, *calls); 3];
    }
    best.as_flattened().as_flattened().reply(out);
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
