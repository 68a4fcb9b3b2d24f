//! The functions of a C library. The generated header declares the same types.
#![allow(unsafe_code)]

mod import;
pub mod json;
pub mod pack;
pub mod stream;

use core::ffi::{CStr, c_char};
use core::fmt::Display;
use core::ptr;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::import::{Import, field};
use crate::__v1::Full;
use crate::__v1::host::Query;
use crate::__v1::host::error::Error;
use crate::{Arena, Trap, TrapKind};

/// Defines the function that answers requests. With `$data`, which names a parameter, it first
/// takes a pack.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_requests {
    ($query:ty: $run:ident($($data:ident)?)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $run<'a>(
            $($data: Option<&'a c::pack::Pack<<$query as $crate::__v1::host::Query>::Data>>,)?
            rows: *const <$query as $crate::__v1::host::Query>::In<'a>,
            count: usize,
            out: *mut <$query as $crate::__v1::host::Query>::Out<'a>,
            capacity: usize,
            arena: Option<&'a mut c::Workspace>,
        ) -> c::Outcome {
            let data = Some(&());
            $(let data = $data.map(c::pack::Pack::data);)?
            // SAFETY: the header asks of the caller what `run` does.
            unsafe { c::run::<$query>(data, rows, count, out, capacity, arena) }
        }
    };
}

/// Defines the functions that every library has, under the names given. `$hash` is what `$identity`
/// gives. Like the other macros, it needs this module in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_library {
    ($arena_new:ident $arena_free:ident $set_work_limit:ident $identity:ident $hash:literal) => {
        #[unsafe(no_mangle)]
        extern "C" fn $arena_new(limit: usize) -> Box<c::Workspace> {
            Box::new(c::Workspace::new(limit))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $arena_free(_arena: Option<Box<c::Workspace>>) {}

        #[unsafe(no_mangle)]
        extern "C" fn $set_work_limit(arena: Option<&mut c::Workspace>, steps: u64) {
            if let Some(arena) = arena {
                arena.set_work_limit(steps);
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $identity() -> *const ::core::ffi::c_char {
            $hash.as_ptr()
        }
    };
}

/// Takes a struct's type, and its fields with their positions among the described columns.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_record {
    (<$a:lifetime> $ty:ty { $($at:literal: $field:ident,)* }) => {
        impl<$a> $crate::__shell::c::Import<$a> for $ty {
            #[inline]
            unsafe fn import(
                from: *const Self,
                ty: &$crate::__v1::host::Type,
                arena: &$a $crate::Arena,
            ) -> Result<Self, $crate::__shell::c::Failure> {
                let mut row = Self::default();
                // SAFETY: `from` points to a struct, so this points to its field.
                $(row.$field = unsafe {
                    $crate::__shell::c::field(&raw const (*from).$field, ty, $at, arena)?
                };)*
                Ok(row)
            }
        }
    };
}

pub use {
    __specgen_c_library as library, __specgen_c_record as record, __specgen_c_requests as requests,
};

/// `specgen_status`.
#[repr(i32)]
#[derive(Clone, Copy)]
enum Status {
    Ok,
    Trap,
    BufferTooSmall,
    NullPointer,
    InvalidUtf8,
    InvalidValue,
    InternalError,
    LateEvent,
    StateFull,
}

/// `specgen_result`.
#[repr(C)]
pub struct Outcome {
    status: Status,
    count: usize,
    request: usize,
    column: *const c_char,
    cause: *const c_char,
}

impl Outcome {
    /// Of a whole call, and not of one request.
    fn new(status: Status, count: usize, cause: &'static CStr) -> Self {
        Self { status, count, request: usize::MAX, column: c"".as_ptr(), cause: cause.as_ptr() }
    }

    fn no_state() -> Self {
        Self::new(Status::NullPointer, 0, c"the state is a null pointer")
    }

    fn too_small(count: usize) -> Self {
        Self::new(Status::BufferTooSmall, count, c"the output buffer is too small")
    }
}

/// Why a value of the caller's cannot be used.
pub struct Failure {
    status: Status,
    cause: &'static str,
    column: &'static str,
}

impl Failure {
    const NOT_UTF8: Self = Self::new(Status::InvalidUtf8, "the text is not UTF-8");

    const fn new(status: Status, cause: &'static str) -> Self {
        Self { status, cause, column: "" }
    }

    const fn invalid(cause: &'static str) -> Self {
        Self::new(Status::InvalidValue, cause)
    }
}

impl From<Full> for Failure {
    fn from(full: Full) -> Self {
        Self::new(Status::Trap, crate::__v1::Cause::from(full).text())
    }
}

/// What C knows as the arena.
pub struct Workspace {
    /// For the checked copies of the requests.
    requests: Arena,
    query: Arena,
    text: json::Answers,
    report: Report,
}

impl Workspace {
    /// A limit of 0 is the default.
    pub fn new(limit: usize) -> Self {
        let arena = || if limit == 0 { Arena::new() } else { Arena::with_limit(limit) };
        let report = Report(Vec::with_capacity(256));
        Self { requests: arena(), query: arena(), text: json::Answers::default(), report }
    }

    /// A limit of 0 is the default.
    pub fn set_work_limit(&mut self, steps: u64) {
        self.query.set_work_limit(if steps == 0 { Arena::DEFAULT_WORK_LIMIT } else { steps });
    }
}

/// The column and the cause of the last failure, each ended by a NUL.
struct Report(Vec<u8>);

impl Report {
    #[cold]
    fn of(&mut self, status: Status, request: usize, column: &str, cause: impl Display) -> Outcome {
        self.0.clear();
        write!(self.0, "{column}\0{cause}\0").expect("a vector takes any bytes");
        let [column, cause] = [0, column.len() + 1].map(|start| self.0[start..].as_ptr().cast());
        Outcome { status, count: 0, request, column, cause }
    }

    fn of_failure(&mut self, request: usize, failure: Failure) -> Outcome {
        self.of(failure.status, request, failure.column, failure.cause)
    }

    fn of_error(&mut self, error: &Error) -> Outcome {
        let status = if error.trap().is_some() { Status::Trap } else { Status::InvalidValue };
        let request = error.request().unwrap_or(usize::MAX);
        self.of(status, request, error.column().unwrap_or_default(), error.cause())
    }

    fn of_trap(&mut self, trap: Trap) -> Outcome {
        let status = match trap.kind() {
            TrapKind::LateEvent => Status::LateEvent,
            TrapKind::StateFull => Status::StateFull,
            _ => Status::Trap,
        };
        self.of(status, trap.request(), trap.column(), trap.summary())
    }
}

/// Runs the query, and copies its rows to `out`.
///
/// # Safety
///
/// Unless they are null or misaligned, `rows` points to `count` rows as [`Import::import`] wants
/// them, and `out` to room for `capacity` rows.
pub unsafe fn run<'a, Q: Query<In<'a>: Import<'a>>>(
    data: Option<&'a Q::Data>,
    rows: *const Q::In<'a>,
    count: usize,
    out: *mut Q::Out<'a>,
    capacity: usize,
    workspace: Option<&'a mut Workspace>,
) -> Outcome {
    guarded(data, workspace, |data, Workspace { requests, query, report, .. }| {
        requests.reset();
        // SAFETY: our caller promises the rows.
        let copies = unsafe { import::copy((rows, count), Q::INPUTS, (out, capacity), requests) };
        match copies.map(|copies| Q::run(data, copies, query)) {
            // SAFETY: `out` was checked, and our caller promises the room.
            Ok(Ok(rows)) => unsafe { deliver(rows, out, capacity) },
            Ok(Err(trap)) => report.of_trap(trap),
            Err((request, failure)) => report.of_failure(request, failure),
        }
    })
}

/// Makes a call unless it lacks something, and lets no panic out.
#[inline]
fn guarded<'a, D>(
    data: Option<&'a D>,
    workspace: Option<&'a mut Workspace>,
    call: impl FnOnce(&'a D, &'a mut Workspace) -> Outcome,
) -> Outcome {
    let Some(workspace) = workspace else {
        return Outcome::new(Status::NullPointer, 0, c"the arena is a null pointer");
    };
    let Some(data) = data else {
        return Outcome::new(Status::NullPointer, 0, c"the data is a null pointer");
    };
    catch_unwind(AssertUnwindSafe(move || call(data, workspace)))
        .unwrap_or_else(|_| Outcome::new(Status::InternalError, 0, c"a fault of specgen's"))
}

/// Copies an answer to `out`, if it fits.
///
/// # Safety
///
/// Unless `capacity` is 0, `out` points to room for so many rows.
#[inline]
unsafe fn deliver<R: Copy>(rows: &[R], out: *mut R, capacity: usize) -> Outcome {
    if rows.len() > capacity {
        return Outcome::too_small(rows.len());
    }
    if !rows.is_empty() {
        // SAFETY: `out` has room for them, and the caller has no memory in the arena.
        unsafe { ptr::copy_nonoverlapping(rows.as_ptr(), out, rows.len()) };
    }
    Outcome::new(Status::Ok, rows.len(), c"")
}
