//! The program that `mod.rs` builds around a sum, a distinct count and a median over 20 ticks.
#![allow(dead_code, unused_macros)]

mod counted;
mod query;

use query::{RowIn, State, peek_one, run, run_each, run_one};
use specgen_runtime::{Arena, TrapKind};

fn event(t: i64, card: &str, amount: f64) -> RowIn<'_> {
    RowIn { t, card: card.into(), amount }
}

fn total(state: &mut State, t: i64, card: &str, amount: f64) -> Result<f64, TrapKind> {
    let row = run_one(state, &event(t, card, amount), &mut Arena::new()).map_err(|it| it.kind())?;
    Ok(row.total.get().unwrap())
}

fn drift() {
    let amount = |t: i64| if t % 1000 == 7 { 1e18 } else { (t % 97) as f64 * 0.1 };
    let mut state = State::new();
    for t in 0..10_000_000 {
        let terms = (0.max(t - 20)..=t).map(amount).sum::<f64>();
        let found = total(&mut state, t, "a", amount(t)).unwrap();
        // The contract's bound for 21 terms, none of which is negative.
        assert!((found - terms).abs() <= 20.0 * f64::EPSILON * terms, "{t}: {found}, not {terms}");
    }
}

fn churn() {
    let (mut state, mut arena) = (State::new(), Arena::new());
    let cards = Vec::from_iter((0..40_000).map(|number| format!("card {number}")));
    let mut feed = |times: std::ops::Range<usize>| {
        for t in times {
            let row = event(t as i64, &cards[t / 10], (t % 7) as f64);
            run_one(&mut state, &row, &mut arena).unwrap();
        }
        state.bytes()
    };
    let warm = feed(0..200_000);
    assert_eq!(counted::allocations(|| feed(200_000..400_000)), (warm, 0));
}

fn full() {
    const LIMIT: usize = 50_000;
    let mut state = State::with_limit(LIMIT);
    let fits = |number: &u64| total(&mut state, 0, &format!("card {number}"), 1.0).is_ok();
    let held = (0..10_000).take_while(fits).count() as u64;
    assert_eq!(total(&mut state, 0, "one more", 1.0), Err(TrapKind::StateFull));
    assert!(held > 10 && state.events() == held && state.bytes() <= LIMIT, "{state:?}");
    assert_eq!(total(&mut state, 1, "card 0", 2.0), Ok(3.0), "a key was dropped to make room");
    for number in 0..held - 3 {
        assert_eq!(total(&mut state, 100, &format!("new {number}"), 4.0), Ok(4.0));
    }
}

fn traps() {
    let (mut state, mut arena) = (State::new(), Arena::new());
    for t in [10, 11] {
        total(&mut state, t, "a", 1.0).unwrap();
    }
    assert_eq!(total(&mut state, 5, "a", 8.0), Err(TrapKind::LateEvent));
    assert_eq!(total(&mut state, 12, "a", 1e20), Err(TrapKind::Conversion));
    let peeked = peek_one(&state, &event(12, "a", 16.0), &mut arena).unwrap();
    assert_eq!((peeked.total.get(), state.events()), (Some(18.0), 2));
    // A late event sees only those before its time, and later ones see it.
    assert_eq!([6, 12].map(|t| total(&mut state, t, "a", 2.0)), [Ok(2.0), Ok(6.0)]);

    let batch = [event(13, "b", 1.0), event(0, "b", 2.0), event(14, "b", 4.0)];
    assert_eq!(run(&mut state, &batch, &mut arena).unwrap_err().request(), 1);
    let answers = run_each(&mut state, &batch[1..], &mut arena);
    assert!(answers[0].is_err() && answers[1].unwrap().total.get() == Some(5.0));
}

fn future() {
    let mut state = State::new();
    for t in 0..1000 {
        if t == 500 {
            assert_eq!(total(&mut state, i64::MAX / 2, "a", 7.0), Ok(7.0));
        }
        assert_eq!(total(&mut state, t, "a", 1.0), Ok(21.min(t + 1) as f64));
    }
    // Where long steps are the rule, each counts at once.
    let mut state = State::new();
    for t in [100, 200, 350] {
        total(&mut state, t, "a", 1.0).unwrap();
    }
    assert_eq!(total(&mut state, 340, "a", 1.0), Err(TrapKind::LateEvent));
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "drift" => drift(),
        "churn" => churn(),
        "full" => full(),
        "traps" => traps(),
        "future" => future(),
        other => panic!("no scene is called {other}"),
    }
}
