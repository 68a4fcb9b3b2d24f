//! The functions of a C library whose query has `stream`.

use std::io::{self, Write};

use super::import::{bytes, copy};
use super::pack::Message;
use super::{Import, Outcome, Workspace, deliver, guarded};
use crate::__shell::state::{Keep, from_bytes};
use crate::__v1::host::Stream;

/// Defines the two that answer an event. With `$data`, which names a parameter, they first take a
/// pack. `$is_many` is whether an event may give several rows.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_events {
    ($query:ty: $run:ident $peek:ident($($data:ident)?) $is_many:literal) => {
        $crate::__shell::c::stream::events!($query: $run($($data)?) $is_many Run mut);
        $crate::__shell::c::stream::events!($query: $peek($($data)?) $is_many Peek);
    };
    ($query:ty: $name:ident($($data:ident)?) $is_many:literal $call:ident $($mut:tt)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name<'a>(
            $($data: Option<&'a c::pack::Pack<<$query as $crate::__v1::host::Stream>::Data>>,)?
            state: Option<&$($mut)? <$query as $crate::__v1::host::Stream>::State>,
            event: *const <$query as $crate::__v1::host::Stream>::In<'a>,
            out: *mut <$query as $crate::__v1::host::Stream>::Out<'a>,
            capacity: usize,
            arena: Option<&'a mut c::Workspace>,
        ) -> c::Outcome {
            let data = Some(&());
            $(let data = $data.map(c::pack::Pack::data);)?
            let call = state.map(c::stream::Call::$call);
            // SAFETY: the header asks of the caller what `answer` does.
            unsafe { c::stream::answer::<$query>(data, call, event, (out, capacity), $is_many, arena) }
        }
    };
}

/// Defines those of a state, under the names given.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_state {
    ($state:ty: $new:ident $free:ident $save:ident $load:ident $events:ident $bytes:ident $limit:ident $set_limit:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $new(limit: usize) -> Box<$state> {
            Box::new($crate::__shell::state::Keep::new((limit > 0).then_some(limit)))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $free(_state: Option<Box<$state>>) {}

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $save(state: Option<&$state>, to: *mut u8, capacity: usize) -> usize {
            // SAFETY: the header asks of the caller what this does.
            state.map_or(0, |state| unsafe { c::stream::save(state, to, capacity) })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $load(
            bytes: *const u8,
            len: usize,
            error: *mut ::core::ffi::c_char,
            error_size: usize,
        ) -> Option<Box<$state>> {
            // SAFETY: the header asks of the caller what these do.
            unsafe { c::stream::load(bytes, len, c::pack::Message::new(error, error_size)) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $events(state: Option<&$state>) -> u64 {
            state.map_or(0, <$state>::events)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $bytes(state: Option<&$state>) -> usize {
            state.map_or(0, <$state>::bytes)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $limit(state: Option<&$state>) -> usize {
            state.map_or(0, <$state>::limit)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set_limit(state: Option<&mut $state>, limit: usize) {
            if let Some(state) = state {
                state.set_limit(if limit > 0 { limit } else { <$state>::DEFAULT_LIMIT });
            }
        }
    };
}

pub use {__specgen_c_events as events, __specgen_c_state as state};

/// What to do with an event, and to which state.
pub enum Call<'s, S> {
    /// Answer and record it.
    Run(&'s mut S),
    /// Only answer it.
    Peek(&'s S),
}

/// Copies an event's rows to `out`. It is recorded only if they get there.
///
/// # Safety
///
/// As for [`run`](super::run), with one row.
pub unsafe fn answer<'a, Q: Stream<In<'a>: Import<'a>>>(
    data: Option<&'a Q::Data>,
    call: Option<Call<'_, Q::State>>,
    event: *const Q::In<'a>,
    (out, capacity): (*mut Q::Out<'a>, usize),
    is_many: bool,
    workspace: Option<&'a mut Workspace>,
) -> Outcome {
    let Some(call) = call else { return Outcome::no_state() };
    guarded(data, workspace, |data, Workspace { requests, query, report, .. }| {
        requests.reset();
        // SAFETY: our caller promises the row.
        let copies = unsafe { copy((event, 1), Q::INPUTS, (out, capacity), requests) };
        let event = match copies {
            Ok(copies) => &copies[0],
            Err((request, failure)) => return report.of_failure(request, failure),
        };
        let rows = match call {
            Call::Peek(state) => Q::peek_one(data, state, event, query),
            Call::Run(state) => {
                // A caller whose buffer is too small will try again.
                if is_many || capacity == 0 {
                    let count = Q::peek_one(data, state, Q::shorten(event), query);
                    if let Some(count) =
                        count.ok().map(|rows| rows.len()).filter(|&it| it > capacity)
                    {
                        return Outcome::too_small(count);
                    }
                }
                Q::run_one(data, state, event, query)
            }
        };
        match rows {
            // SAFETY: `out` was checked, and our caller promises the room.
            Ok(rows) => unsafe { deliver(&rows, out, capacity) },
            Err(trap) => report.of_trap(trap),
        }
    })
}

/// The caller's room for a saved state. It counts all the bytes, and takes those that fit.
struct Room {
    start: *mut u8,
    capacity: usize,
    len: usize,
}

impl Write for Room {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() && self.len + bytes.len() <= self.capacity {
            // SAFETY: they are within the room that `save` was promised, and are our own.
            unsafe {
                self.start.add(self.len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
            };
        }
        self.len += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives the size of the saved state, which is whole in `start` if that is at most `capacity`.
///
/// # Safety
///
/// Unless it is null, `start` points to room for `capacity` bytes.
pub unsafe fn save(state: &impl Keep, start: *mut u8, capacity: usize) -> usize {
    let mut room = Room { start, capacity: if start.is_null() { 0 } else { capacity }, len: 0 };
    state.save(&mut room).map_or(0, |()| room.len)
}

/// Reads a saved state.
///
/// # Safety
///
/// Unless it is null, `start` points to `len` bytes.
pub unsafe fn load<S: Keep>(start: *const u8, len: usize, message: Message) -> Option<Box<S>> {
    message.unless(|| {
        // SAFETY: the caller promises the bytes.
        let bytes = unsafe { bytes(start, len) }.map_err(|failure| failure.cause)?;
        from_bytes(bytes).map(Box::new)
    })
}
