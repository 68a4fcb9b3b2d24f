//! Part of the program that `mod.rs` builds: a call answers with its time on the processor.

use std::ffi::{c_int, c_long};

use specgen_runtime::{Arena, Str, Trap};

#[derive(Clone, Copy)]
pub struct Timing<'a> {
    seconds: f64,
    outcome: Str<'a>,
}

row!(Timing<'a> { seconds outcome });

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
}

/// The seconds that this thread has run for, in the kernel too.
fn now() -> f64 {
    const THREAD_CLOCK: c_int = if cfg!(target_vendor = "apple") { 16 } else { 3 };
    let mut time = [0; 2];
    assert_eq!(clock_gettime(THREAD_CLOCK, &mut time), 0);
    time[0] as f64 + time[1] as f64 / 1e9
}

/// The arena is new, so that the call pays for its pages.
#[inline(never)]
pub fn time(call: &dyn Fn(&mut Arena) -> Option<Trap>) -> Result<Timing<'static>, Trap> {
    let (mut arena, start) = (Arena::new(), now());
    let trap = call(&mut arena);
    let seconds = now() - start;
    let outcome = trap.map_or("an answer".to_owned(), |trap| trap.kind().to_string());
    Ok(Timing { seconds, outcome: Str::new(outcome.leak()) })
}

macro_rules! wrap {
    ($row:ty) => {
        pub fn run<'a>(rows: &[$row], _: &mut specgen_runtime::Arena) -> impl crate::driver::Reply {
            crate::wrapper::time(&|arena| std::hint::black_box(query::run_one(&rows[0], arena)).err())
        }

        pub fn run_one<'a>(_: &$row, _: &mut specgen_runtime::Arena) -> bool {
            unreachable!("only `run` is timed")
        }

        pub fn run_each<'a>(_: &[$row], _: &mut specgen_runtime::Arena) -> bool {
            unreachable!("only `run` is timed")
        }
    };
}
