//! The program around compiled queries. It takes requests on its standard input, and answers on
//! its standard output.
//!
//! This file is copied into each crate that the compiled backend builds, so it uses the runtime
//! and the standard library alone. specgen compiles it too, for the wire format and the timer.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use specgen_runtime::{
    Arena, Bytes, Date, Decimal, Field, Interval, List, Opt, Str, Time, Timestamp, Trap, Uuid,
};

/// The byte before each value. Numbers follow it in the machine's own order.
pub mod tag {
    pub const NULL: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 2;
    pub const HUGE: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const TEXT: u8 = 6;
    pub const BLOB: u8 = 7;
    pub const INTERVAL: u8 = 8;
    pub const LIST: u8 = 9;
    pub const STRUCT: u8 = 10;
}

/// The first byte of a message, which a list of requests follows.
pub mod call {
    pub const RUN: u8 = 0;
    pub const RUN_ONE: u8 = 1;
    pub const RUN_EACH: u8 = 2;
    pub const BENCH: u8 = 3;
    /// A pack follows in place of requests. The reply is NULL, or why it does not open.
    pub const LOAD: u8 = 4;
    /// Saves a stream's state, and goes back to the one that was saved. Nothing follows.
    pub const MARK: u8 = 5;
    pub const REWIND: u8 = 6;
}

/// The batch sizes that are timed.
pub const SIZES: [usize; 4] = [1, 8, 64, 1024];

/// A value of a row, as bytes.
pub trait Wire<'a>: Copy {
    fn take(from: &mut &'a [u8], arena: &'a Arena) -> Self;
    fn put(self, out: &mut Vec<u8>);
}

pub fn take_array<const N: usize>(from: &mut &[u8]) -> [u8; N] {
    let (head, rest) = from.split_first_chunk().expect("a whole message");
    *from = rest;
    *head
}

/// The `N` bytes after a tag.
pub fn take_tagged<const N: usize>(from: &mut &[u8]) -> [u8; N] {
    *from = &from[1..];
    take_array(from)
}

pub fn put_tagged(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(bytes);
}

pub fn take_len(from: &mut &[u8]) -> usize {
    u64::from_ne_bytes(take_tagged(from)) as usize
}

pub fn put_len(tag: u8, len: usize, out: &mut Vec<u8>) {
    put_tagged(tag, &(len as u64).to_ne_bytes(), out);
}

/// Implements [`Wire`] for types that travel as one number.
macro_rules! fixed {
    ($([$($generics:tt)*] $ty:ty: $tag:ident $wide:ty, $into:expr, $from:expr;)+) => {$(
        impl<'a, $($generics)*> Wire<'a> for $ty {
            fn take(from: &mut &'a [u8], _: &'a Arena) -> Self {
                ($from)(<$wide>::from_ne_bytes(take_tagged(from)) as _)
            }

            fn put(self, out: &mut Vec<u8>) {
                put_tagged(tag::$tag, &(($into)(self) as $wide).to_ne_bytes(), out);
            }
        }
    )+};
    ($tag:ident $wide:ty => $($ty:ty),+) => {
        fixed!($([] $ty: $tag $wide, std::convert::identity, std::convert::identity;)+);
    };
}

fixed!(INT i128 => i8, i16, i32, i64, i128, u8, u16, u32, u64);
fixed!(HUGE u128 => u128);
fixed!(FLOAT f32 => f32);
fixed!(DOUBLE f64 => f64);
fixed! {
    [] bool: BOOL u8, u8::from, |byte: u8| byte != 0;
    [] Uuid: HUGE u128, Self::as_u128, Self::from_u128;
    [] Date: INT i128, Self::days, Self::from_days;
    [] Time: INT i128, Self::micros, Self::from_micros;
    [const DIGITS: u8] Timestamp<DIGITS>: INT i128, Self::ticks, Self::from_ticks;
    [const P: u8, const S: u8] Decimal<P, S>: INT i128, Self::unscaled, Self::from_raw;
}

impl<'a> Wire<'a> for Interval {
    fn take(from: &mut &'a [u8], _: &'a Arena) -> Self {
        let (months, days) = (take_tagged(from), take_array(from));
        let micros = i64::from_ne_bytes(take_array(from));
        Self::new(i32::from_ne_bytes(months), i32::from_ne_bytes(days), micros)
    }

    fn put(self, out: &mut Vec<u8>) {
        put_tagged(tag::INTERVAL, &self.months.to_ne_bytes(), out);
        out.extend_from_slice(&self.days.to_ne_bytes());
        out.extend_from_slice(&self.micros.to_ne_bytes());
    }
}

impl<'a> Wire<'a> for Bytes<'a> {
    fn take(from: &mut &'a [u8], _: &'a Arena) -> Self {
        let len = take_len(from);
        Self::new(from.split_off(..len).expect("a whole message"))
    }

    fn put(self, out: &mut Vec<u8>) {
        put_len(tag::BLOB, self.len(), out);
        out.extend_from_slice(&self);
    }
}

impl<'a> Wire<'a> for Str<'a> {
    fn take(from: &mut &'a [u8], arena: &'a Arena) -> Self {
        Self::new(str::from_utf8(Bytes::take(from, arena).as_bytes()).expect("text is UTF-8"))
    }

    fn put(self, out: &mut Vec<u8>) {
        put_len(tag::TEXT, self.len(), out);
        out.extend_from_slice(self.as_bytes());
    }
}

impl<'a, T: Wire<'a> + Field> Wire<'a> for Opt<T> {
    fn take(from: &mut &'a [u8], arena: &'a Arena) -> Self {
        match from.strip_prefix(&[tag::NULL]) {
            Some(rest) => {
                *from = rest;
                Self::NULL
            }
            None => Self::new(T::take(from, arena)),
        }
    }

    fn put(self, out: &mut Vec<u8>) {
        self.get().reply(out);
    }
}

impl<'a, T: Wire<'a> + Field> Wire<'a> for List<'a, T> {
    fn take(from: &mut &'a [u8], arena: &'a Arena) -> Self {
        let len = take_len(from);
        let values = arena.filled(len, T::PLACEHOLDER).expect("memory for the requests");
        let valid = arena.filled(len, true).expect("memory for the requests");
        for (valid, value) in valid.iter_mut().zip(values.iter_mut()) {
            (*valid, *value) = Opt::take(from, arena).parts();
        }
        Self::from_parts(values, valid.contains(&false).then_some(&*valid))
    }

    fn put(self, out: &mut Vec<u8>) {
        put_len(tag::LIST, self.len(), out);
        self.iter().for_each(|item| item.reply(out));
    }
}

/// What a generated function returns.
pub trait Reply {
    fn reply(&self, out: &mut Vec<u8>);
}

impl<'a, T: Wire<'a>> Reply for T {
    fn reply(&self, out: &mut Vec<u8>) {
        self.put(out);
    }
}

impl<T: Reply> Reply for Option<T> {
    fn reply(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.reply(out),
            None => out.push(tag::NULL),
        }
    }
}

impl<T: Reply> Reply for &[T] {
    fn reply(&self, out: &mut Vec<u8>) {
        put_len(tag::LIST, self.len(), out);
        self.iter().for_each(|item| item.reply(out));
    }
}

/// A pair of the trap and the rows, one of which is NULL.
impl<T: Reply> Reply for Result<T, Trap> {
    fn reply(&self, out: &mut Vec<u8>) {
        put_len(tag::STRUCT, 2, out);
        put_trap(self.as_ref().err(), out);
        match self {
            Ok(rows) => rows.reply(out),
            Err(_) => out.push(tag::NULL),
        }
    }
}

fn put_trap(trap: Option<&Trap>, out: &mut Vec<u8>) {
    let Some(trap) = trap else { return out.push(tag::NULL) };
    put_len(tag::STRUCT, 5, out);
    (trap.request() as u64).put(out);
    for text in [&trap.kind().to_string(), trap.cause(), trap.column(), trap.operation()] {
        Str::new(text).put(out);
    }
}

/// Implements [`Wire`] for a generated struct.
#[allow(unused_macros, reason = "the crate that this file is copied into uses it")]
macro_rules! row {
    ($ty:ty { $($field:ident)* }) => {
        impl<'a> $crate::driver::Wire<'a> for $ty {
            fn take(from: &mut &'a [u8], arena: &'a specgen_runtime::Arena) -> Self {
                $crate::driver::take_len(from);
                Self { $($field: $crate::driver::Wire::take(from, arena)),* }
            }

            fn put(self, out: &mut Vec<u8>) {
                let fields: &[&str] = &[$(stringify!($field)),*];
                $crate::driver::put_len($crate::driver::tag::STRUCT, fields.len(), out);
                $($crate::driver::Wire::put(self.$field, out);)*
            }
        }
    };
}

/// The [`Handler`] of a generated module.
#[allow(unused_macros, reason = "the crate that this file is copied into uses it")]
macro_rules! handler {
    ($query:ident $(, $form:ident)?) => {
        |kind, message, arena, out| handler!($query() $($form)?, kind, message, arena, out)
    };
    ($query:ident with a pack $(, $form:ident)?) => {
        |kind, message, arena, out| {
            use $crate::driver::*;
            static DATA: std::sync::Mutex<Option<$query::Data>> = std::sync::Mutex::new(None);
            let mut data = DATA.lock().expect("no panic");
            if kind == call::LOAD {
                let loaded = $query::Data::from_bytes(message).map(|new| *data = Some(new));
                let error = loaded.err().map(|error| error.to_string());
                return error.as_deref().map(specgen_runtime::Str::new).reply(out);
            }
            let data = data.as_ref().expect("a pack comes first");
            handler!($query(data) $($form)?, kind, message, arena, out)
        }
    };
    ($query:ident($($data:ident)?), $kind:ident, $message:ident, $arena:ident, $out:ident) => {{
        use std::hint::black_box;
        use $crate::driver::*;
        let inputs = specgen_runtime::Arena::with_limit(usize::MAX);
        let rows = take_rows::<$query::RowIn>($message, &inputs);
        match $kind {
            call::RUN => $query::run($($data,)? &rows, $arena).reply($out),
            call::RUN_EACH => $query::run_each($($data,)? &rows, $arena).reply($out),
            call::RUN_ONE => {
                put_len(tag::LIST, rows.len(), $out);
                for row in &rows {
                    $query::run_one($($data,)? row, $arena).reply($out);
                }
            }
            #[cfg(feature = "bench")]
            _ => put_timings(rows.len(), $out, &mut |n, range| {
                if n == 1 {
                    for row in &rows[range] {
                        black_box(&$query::run_one($(black_box($data),)? black_box(row), $arena));
                    }
                } else {
                    for batch in rows[range].chunks(n) {
                        black_box(&$query::run($(black_box($data),)? black_box(batch), $arena));
                    }
                }
            }),
            #[cfg(not(feature = "bench"))]
            _ => {}
        }
    }};
    ($query:ident($($data:ident)?) events, $kind:ident, $message:ident, $arena:ident, $out:ident) => {{
        use std::hint::black_box;
        use $crate::driver::*;
        static KEPT: std::sync::Mutex<(Option<$query::State>, Vec<u8>)> = std::sync::Mutex::new((None, Vec::new()));
        let (state, saved) = &mut *KEPT.lock().expect("no panic");
        let (state, inputs) = (state.get_or_insert_default(), specgen_runtime::Arena::with_limit(usize::MAX));
        let rows = take_rows::<$query::RowIn>($message, &inputs);
        match $kind {
            call::RUN => $query::run($($data,)? state, &rows, $arena).reply($out),
            call::RUN_EACH => $query::run_each($($data,)? state, &rows, $arena).reply($out),
            call::RUN_ONE => {
                put_len(tag::LIST, rows.len(), $out);
                for row in &rows {
                    let mut peeked = Vec::new();
                    $query::peek_one($($data,)? state, row, $arena).reply(&mut peeked);
                    let answer = $query::run_one($($data,)? state, row, $arena);
                    answer.reply($out);
                    let is_full = answer.is_err_and(|trap| trap.kind() == specgen_runtime::TrapKind::StateFull);
                    assert!(is_full || $out.ends_with(&peeked), "`peek_one` and `run_one` disagree");
                }
            }
            call::MARK => {
                saved.clear();
                state.save(&mut *saved).expect("memory for the state");
                $out.push(tag::NULL);
            }
            call::REWIND => {
                *state = $query::State::load(&saved[..]).expect("its own state");
                $out.push(tag::NULL);
            }
            #[cfg(feature = "bench")]
            _ => measure_in_rounds(&Vec::from_iter(0..=rows.len()), |n, batch| {
                if batch.start == 0 {
                    *state = $query::State::new();
                }
                if n == 1 {
                    black_box(&$query::run_one($(black_box($data),)? state, black_box(&rows[batch.start]), $arena));
                } else {
                    black_box(&$query::run($(black_box($data),)? state, black_box(&rows[batch]), $arena));
                }
            })
            .as_flattened()
            .reply($out),
            #[cfg(not(feature = "bench"))]
            _ => {}
        }
    }};
    ($query:ident($($data:ident)?) groups, $kind:ident, $message:ident, $arena:ident, $out:ident) => {{
        use std::hint::black_box;
        use $crate::driver::*;
        let inputs = specgen_runtime::Arena::with_limit(usize::MAX);
        let (rows, bounds) = take_groups::<$query::RowIn>($message, &inputs);
        let of = |requests: std::ops::Range<usize>| &rows[bounds[requests.start]..bounds[requests.end]];
        let count = bounds.len() - 1;
        match $kind {
            call::RUN => $query::run($($data,)? &rows, $arena).reply($out),
            call::RUN_EACH => $query::run_each($($data,)? &rows, $arena).reply($out),
            call::RUN_ONE => {
                put_len(tag::LIST, count, $out);
                for at in 0..count {
                    $query::run_one($($data,)? of(at..at + 1), $arena).reply($out);
                }
            }
            #[cfg(feature = "bench")]
            _ => measure_in_rounds(&bounds, |n, batch| {
                if n == 1 {
                    black_box(&$query::run_one($(black_box($data),)? black_box(of(batch)), $arena));
                } else {
                    black_box(&$query::run($(black_box($data),)? black_box(of(batch)), $arena));
                }
            })
            .as_flattened()
            .reply($out),
            #[cfg(not(feature = "bench"))]
            _ => {}
        }
    }};
}

pub fn take_rows<'a, R: Wire<'a>>(mut from: &'a [u8], arena: &'a Arena) -> Vec<R> {
    (0..take_len(&mut from)).map(|_| R::take(&mut from, arena)).collect()
}

/// The rows of a list of requests, and where each request starts, with the end of the last.
pub fn take_groups<'a, R: Wire<'a>>(mut from: &'a [u8], arena: &'a Arena) -> (Vec<R>, Vec<usize>) {
    let (mut rows, mut bounds) = (Vec::new(), vec![0]);
    for _ in 0..take_len(&mut from) {
        rows.extend((0..take_len(&mut from)).map(|_| R::take(&mut from, arena)));
        bounds.push(rows.len());
    }
    (rows, bounds)
}

/// Answers one message: its kind of call, its requests, the arena to use, and the reply to fill.
pub type Handler = fn(u8, &[u8], &mut Arena, &mut Vec<u8>);

pub fn send(to: &mut impl Write, message: &[u8]) -> io::Result<()> {
    to.write_all(&(message.len() as u64).to_ne_bytes())?;
    to.write_all(message)?;
    to.flush()
}

pub fn receive(from: &mut impl Read, message: &mut Vec<u8>) -> io::Result<()> {
    let mut len = 0_u64.to_ne_bytes();
    from.read_exact(&mut len)?;
    let len = u64::from_ne_bytes(len);
    message.clear();
    let is_whole = from.take(len).read_to_end(message)? as u64 == len;
    is_whole.then_some(()).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

/// Serves the query whose position is the program's argument, until its input ends.
pub fn serve(handlers: &'static [Handler]) {
    let position: Option<usize> = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let handler = handlers[position.expect("a query's position")];
    let work = move || {
        let (mut arena, mut message, mut reply) = (Arena::new(), Vec::new(), Vec::new());
        while receive(&mut io::stdin(), &mut message).is_ok() {
            reply.clear();
            handler(message[0], &message[1..], &mut arena, &mut reply);
            if send(&mut io::stdout(), &reply).is_err() {
                break;
            }
        }
    };
    // Unoptimised code gives each variable of a long query its own place on the stack.
    let thread = std::thread::Builder::new().stack_size(256 << 20).spawn(work);
    thread.expect("a thread").join().expect("no panic");
}

/// Makes calls of `n` requests each, over a range of the requests.
pub type Calls<'a> = &'a mut dyn FnMut(usize, Range<usize>);

/// In nanoseconds: the median call, the 99th percentile, and a row's share of the best pass.
///
/// There must be at least `n` requests.
pub fn measure(requests: usize, n: usize, calls: Calls) -> [f64; 3] {
    measure_rows(requests, n, &|requests| requests, calls)
}

/// The figures for each of [`SIZES`], for requests of which no call may hold one twice. If they
/// are fewer than a batch, it is several calls. `bounds` are as [`take_groups`] gives them.
#[inline]
pub fn measure_in_rounds(
    bounds: &[usize],
    mut call: impl FnMut(usize, Range<usize>),
) -> [[f64; 3]; 4] {
    let count = bounds.len() - 1;
    let rows = |requests: usize| requests / count * bounds[count] + bounds[requests % count];
    SIZES.map(|n| {
        measure_rows(count.max(n), n, &rows, &mut |n, range| {
            let (mut at, mut left) = (range.start % count, range.len());
            while left > 0 {
                let end = count.min(at + n.min(left));
                call(n, at..end);
                (at, left) = (if end == count { 0 } else { end }, left - (end - at));
            }
        })
    })
}

/// `rows` tells how many rows so many of the first requests have.
fn measure_rows(
    requests: usize,
    n: usize,
    rows: &dyn Fn(usize) -> usize,
    calls: Calls,
) -> [f64; 3] {
    const BUDGET: Duration = Duration::from_millis(250);
    /// A pass that would take longer covers only the first requests.
    const LONGEST_PASS_NS: f64 = 1e9;
    /// The clock takes tens of nanoseconds to read, so quicker calls are timed in groups.
    const SHORTEST_SAMPLE_NS: f64 = 1e3;
    let mut time = |range: Range<usize>| {
        let start = Instant::now();
        calls(n, range);
        start.elapsed().as_nanos().max(1) as f64
    };

    // Growing passes warm the caches, and find how much a pass can cover.
    let (mut covered, mut took) = (n, time(0..n));
    while covered < requests && took * 4.0 < LONGEST_PASS_NS {
        covered = requests.min(covered * 4);
        took = time(0..covered);
    }
    let start = Instant::now();
    while start.elapsed() < BUDGET {
        took = took.min(time(0..covered));
    }
    let (per_request, per_row) = (took / covered as f64, took / rows(covered) as f64);

    let group = ((SHORTEST_SAMPLE_NS / (per_request * n as f64)) as usize).clamp(1, requests / n);
    let (start, mut samples) = (Instant::now(), Vec::new());
    for first in (0..=requests - group * n).step_by(group * n).cycle() {
        samples.push(time(first..first + group * n) / group as f64);
        if start.elapsed() > BUDGET {
            break;
        }
    }
    samples.sort_by(f64::total_cmp);
    [samples[samples.len() / 2], samples[samples.len() * 99 / 100], per_row]
}

/// A list of the three figures for each of [`SIZES`].
pub fn put_timings(requests: usize, out: &mut Vec<u8>, calls: Calls) {
    SIZES.map(|n| measure(requests, n, calls)).as_flattened().reply(out);
}
