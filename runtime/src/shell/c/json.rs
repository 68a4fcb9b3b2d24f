//! The functions of a C library that take and give JSON.

use super::import::bytes;
use super::stream::Call;
use super::{Failure, Outcome, Report, Status, Workspace, guarded};
use crate::__shell::json;
use crate::__shell::rows::Row;
use crate::__v1::host::error::Error;
use crate::__v1::host::{Query, Stream};
use crate::{Arena, Str};

/// Defines one. With `$data`, which names a parameter, it first takes a pack, and with `$call` a
/// state. `$is_many` is whether a request may give several rows.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_json {
    ($query:ty: $name:ident($($data:ident)?) $is_many:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name<'a>(
            $($data: Option<&'a c::pack::Pack<Data>>,)?
            text: *const u8,
            len: usize,
            answer: Option<&mut ::core::mem::MaybeUninit<$crate::Str<'a>>>,
            arena: Option<&'a mut c::Workspace>,
        ) -> c::Outcome {
            let data = Some(&());
            $(let data = $data.map(c::pack::Pack::data);)?
            let texts = c::json::Texts { request: (text, len), answer, is_many: $is_many };
            // SAFETY: the header asks of the caller what `run` does.
            unsafe { c::json::run::<$query>(data, texts, arena) }
        }
    };
    ($query:ty: $name:ident($($data:ident)?) $is_many:literal $call:ident $($mut:tt)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name<'a>(
            $($data: Option<&'a c::pack::Pack<Data>>,)?
            state: Option<&$($mut)? State>,
            text: *const u8,
            len: usize,
            answer: Option<&mut ::core::mem::MaybeUninit<$crate::Str<'a>>>,
            arena: Option<&'a mut c::Workspace>,
        ) -> c::Outcome {
            let data = Some(&());
            $(let data = $data.map(c::pack::Pack::data);)?
            let texts = c::json::Texts { request: (text, len), answer, is_many: $is_many };
            // SAFETY: the header asks of the caller what `answer` does.
            unsafe { c::json::answer::<$query>(data, state.map(c::stream::Call::$call), texts, arena) }
        }
    };
}
pub use __specgen_c_json as function;

/// What a call reads and writes.
pub struct Texts<'o, 'a> {
    /// The start and the length of the requests' JSON.
    pub request: (*const u8, usize),
    /// Where the answer's goes.
    pub answer: Option<&'o mut core::mem::MaybeUninit<Str<'a>>>,
    /// Whether one request may give several rows.
    pub is_many: bool,
}

impl<'a> Texts<'_, 'a> {
    /// # Safety
    ///
    /// Unless it is null, the request's pointer has so many bytes, for all of `'a`.
    unsafe fn read<R: Row<'a> + Default>(
        &self,
        arena: &'a Arena,
        report: &mut Report,
    ) -> Result<(&'a [R], bool), Outcome> {
        let no_answer = Failure::new(Status::NullPointer, "the answer is a null pointer");
        // SAFETY: our caller promises the bytes.
        let text = unsafe { bytes(self.request.0, self.request.1) }
            .and_then(|bytes| str::from_utf8(bytes).map_err(|_| Failure::NOT_UTF8))
            .and_then(|text| self.answer.as_ref().map(|_| text).ok_or(no_answer))
            .map_err(|failure| report.of_failure(usize::MAX, failure))?;
        json::requests(text, arena).map_err(|error| report.of_error(&error))
    }

    fn write<R: Row<'a>>(
        self,
        rows: &[R],
        is_array: bool,
        arena: &'a Arena,
        report: &mut Report,
    ) -> Outcome {
        match json::answer(rows, is_array || self.is_many, arena) {
            Ok(text) => {
                self.answer.map(|answer| answer.write(text.into()));
                Outcome::new(Status::Ok, rows.len(), c"")
            }
            Err(full) => report.of_failure(usize::MAX, full.into()),
        }
    }
}

/// Answers a request, or an array of them.
///
/// # Safety
///
/// Unless it is null, the request's pointer has so many bytes, for all of `'a`.
pub unsafe fn run<'a, Q: Query<In<'a>: Row<'a>, Out<'a>: Row<'a>>>(
    data: Option<&'a Q::Data>,
    texts: Texts<'_, 'a>,
    workspace: Option<&'a mut Workspace>,
) -> Outcome {
    guarded(data, workspace, |data, Workspace { requests, query, text, report }| {
        requests.reset();
        // SAFETY: our caller promises the same.
        match unsafe { texts.read(requests, report) }
            .map(|(rows, is_array)| (Q::run(data, rows, query), is_array))
        {
            Ok((Ok(rows), is_array)) => {
                texts.write(rows, is_array, text.next(requests.limit()), report)
            }
            Ok((Err(trap), _)) => report.of_trap(trap),
            Err(outcome) => outcome,
        }
    })
}

/// Answers an event.
///
/// # Safety
///
/// As for [`run`].
pub unsafe fn answer<'a, Q: Stream<In<'a>: Row<'a>, Out<'a>: Row<'a>>>(
    data: Option<&'a Q::Data>,
    call: Option<Call<'_, Q::State>>,
    texts: Texts<'_, 'a>,
    workspace: Option<&'a mut Workspace>,
) -> Outcome {
    let Some(call) = call else { return Outcome::no_state() };
    guarded(data, workspace, |data, Workspace { requests, query, text, report }| {
        requests.reset();
        // SAFETY: our caller promises the same.
        let rows = match (unsafe { texts.read(requests, report) }, call) {
            (Ok(([event], false)), Call::Run(state)) => Q::run_one(data, state, event, query),
            (Ok(([event], false)), Call::Peek(state)) => Q::peek_one(data, state, event, query),
            (Ok(_), _) => {
                return report.of_error(&Error::bad_value("an event is one object, and no array"));
            }
            (Err(outcome), _) => return outcome,
        };
        match rows {
            // The event is recorded, so no limit may keep its answer back.
            Ok(rows) => texts.write(&rows, false, text.next(usize::MAX), report),
            Err(trap) => report.of_trap(trap),
        }
    })
}

/// The memory of an answer's text.
#[derive(Default)]
pub(super) struct Answers(Arena);

impl Answers {
    fn next(&mut self, limit: usize) -> &Arena {
        if self.0.limit() != limit {
            self.0.set_limit(limit);
        }
        self.0.reset();
        &self.0
    }
}
