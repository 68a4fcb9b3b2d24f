//! The functions of a C library. The generated header declares the same types.
#![allow(unsafe_code)]

mod import;
pub mod pack;

use core::ffi::{CStr, c_char};
use core::fmt::Display;
use core::ptr;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::import::{Import, field};
use crate::__v1::Full;
use crate::__v1::host::Query;
use crate::{Arena, Trap};

/// Defines a library's functions, under the names given. `$hash` is what `$identity` gives. With
/// `$data`, which names a parameter, `$run` first takes a pack.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_c_library {
    ($query:ty: $run:ident($($data:ident)?) $arena_new:ident $arena_free:ident $set_work_limit:ident $identity:ident $hash:literal) => {
        use $crate::__shell::c;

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

pub use {__specgen_c_library as library, __specgen_c_record as record};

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
}

/// Why a value of the caller's cannot be used.
pub struct Failure {
    status: Status,
    cause: &'static str,
    column: &'static str,
}

impl Failure {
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
    report: Report,
}

impl Workspace {
    /// A limit of 0 is the default.
    pub fn new(limit: usize) -> Self {
        let arena = || if limit == 0 { Arena::new() } else { Arena::with_limit(limit) };
        Self { requests: arena(), query: arena(), report: Report(Vec::with_capacity(256)) }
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

    fn of_trap(&mut self, trap: Trap) -> Outcome {
        self.of(Status::Trap, trap.request(), trap.column(), trap.summary())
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
    let Some(Workspace { requests, query, report }) = workspace else {
        return Outcome::new(Status::NullPointer, 0, c"the arena is a null pointer");
    };
    let Some(data) = data else {
        return Outcome::new(Status::NullPointer, 0, c"the data is a null pointer");
    };
    let call = AssertUnwindSafe(move || {
        // Moved, so that they are borrowed for all of `'a`.
        let (requests, query) = (requests, query);
        requests.reset();
        let requests = &*requests;
        let copies = import::check_pointer(rows, count)
            .and(import::check_pointer(out, capacity))
            .and_then(|()| Ok(requests.filled(count, Q::In::default())?));
        let copies = match copies {
            Ok(copies) => copies,
            Err(failure) => return report.of_failure(usize::MAX, failure),
        };
        let ty = crate::__v1::host::Type::Struct(Q::INPUTS);
        for (request, copy) in copies.iter_mut().enumerate() {
            // SAFETY: `rows` points to `count` rows.
            match unsafe { Q::In::import(rows.add(request), &ty, requests) } {
                Ok(row) => *copy = row,
                Err(failure) => return report.of_failure(request, failure),
            }
        }
        match Q::run(data, copies, query) {
            Err(trap) => report.of_trap(trap),
            Ok(rows) if rows.len() > capacity => {
                Outcome::new(Status::BufferTooSmall, rows.len(), c"the output buffer is too small")
            }
            Ok([]) => Outcome::new(Status::Ok, 0, c""),
            Ok(rows) => {
                // SAFETY: `out` has room for them, and the caller has no memory in the arena.
                unsafe { ptr::copy_nonoverlapping(rows.as_ptr(), out, rows.len()) };
                Outcome::new(Status::Ok, rows.len(), c"")
            }
        }
    });
    catch_unwind(call)
        .unwrap_or_else(|_| Outcome::new(Status::InternalError, 0, c"a fault of specgen's"))
}
