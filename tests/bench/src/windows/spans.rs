//! The program that times pairs of queries, whose windows hold 100 and 10,000 events of each of 16 cards.

use std::hint::black_box;
use std::time::Instant;

const PASS: i64 = 400_000;

/// Nanoseconds an event in the best pass. The first one fills the windows.
macro_rules! time {
    ($query:ident) => {{
        let (mut state, mut arena) = ($query::State::new(), specgen_runtime::Arena::new());
        let (mut random, mut best) = (1_u64, f64::INFINITY);
        for pass in 0..20 {
            let start = Instant::now();
            for t in pass * PASS..(pass + 1) * PASS {
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let (card, amount) = ((random >> 60) as i64, (random >> 32) as i64 % 1000);
                let event = $query::RowIn { card, t, amount };
                black_box($query::run_one(&mut state, black_box(&event), &mut arena).unwrap());
            }
            if pass > 0 {
                best = best.min(start.elapsed().as_nanos() as f64 / PASS as f64);
            }
        }
        best
    }};
}

macro_rules! race {
    ($($short:ident $long:ident $name:literal)+) => {
        $(#[allow(dead_code)] mod $short; #[allow(dead_code)] mod $long;)+

        fn main() {$(
            let (short, long) = (time!($short), time!($long));
            println!("`{}`\t{short}\t{long}\t{}", $name, long / short);
        )+}
    };
}

