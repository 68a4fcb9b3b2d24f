//! An extension of DuckDB: the query as a scalar function, which takes a vector of requests at a time.

#![allow(unsafe_code)]

mod api;
pub mod direct;
mod read;
mod types;
mod write;

use core::ffi::c_void;
use core::ptr;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

pub use self::api::{Access, Handle};
use self::api::{Function, Text, api};
use self::direct::Direct;
use self::read::Validity;
use self::types::{Logical, Way};
use super::extension::{Described, Failure, Served, Source};
use super::rows::{RawList, Row};
use crate::__v1::host::{Type, block_len};
use crate::{Arena, Trap};

/// Defines the entry point. `$rows` gives the rows of one of `run_each`'s answers. What may
/// follow is for [`direct::direct!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_duckdb {
    ($query:ty: $entry:literal, $served:expr, |$data:ident, $requests:ident, $arena:ident| $each:expr, $rows:expr $(; $($direct:tt)+)?) => {
        impl $crate::__shell::duckdb::Each for $query {
            $(const DIRECT: Option<$crate::__shell::duckdb::direct::Direct<Self::Data>> =
                Some($crate::__shell::duckdb::direct::direct!($($direct)+));)?

            fn run_each<'a>(
                $data: &'a Self::Data,
                $requests: &[Self::In<'a>],
                $arena: &'a mut $crate::Arena,
                answers: &mut Vec<&'a [Self::Out<'a>]>,
            ) -> Result<(), $crate::Trap> {
                $each.iter().try_for_each(|it| {
                    Ok(answers.push(it.as_ref().map($rows).map_err(|trap| *trap)?))
                })
            }
        }

        #[unsafe(export_name = $entry)]
        unsafe extern "C" fn start(
            info: $crate::__shell::duckdb::Handle,
            access: &$crate::__shell::duckdb::Access,
        ) -> bool {
            // SAFETY: DuckDB calls it.
            unsafe { $crate::__shell::duckdb::start::<$query>(info, access, $served) }
        }
    };
}
pub use __specgen_duckdb as extension;

/// A query that tells its requests' answers apart.
pub trait Each: Described {
    /// Its loop over columns, if it has one.
    const DIRECT: Option<Direct<Self::Data>> = None;

    /// Adds each request's rows to `answers`.
    fn run_each<'a>(
        data: &'a Self::Data,
        requests: &[Self::In<'a>],
        arena: &'a mut Arena,
        answers: &mut Vec<&'a [Self::Out<'a>]>,
    ) -> Result<(), Trap>;
}

/// What a database's functions share.
struct Shared<D> {
    served: Served<D>,
    /// The arenas of the requests and of the query that no thread is using.
    idle: Mutex<Vec<[Arena; 2]>>,
}

/// An arena that has grown beyond this is not kept, since DuckDB's limit of memory does not see it.
const KEPT_BYTES: usize = 16 << 20;

/// Adds the functions to a database, and gives whether it could.
///
/// # Safety
///
/// The arguments are those that DuckDB gave the entry point.
pub unsafe fn start<Q: Each>(info: Handle, access: &Access, served: Served<Q::Data>) -> bool {
    let shared = Arc::new(Shared { served, idle: Mutex::default() });
    let Served { name, is_many, .. } = shared.served;
    // SAFETY: DuckDB gives the array only if it has this version, and else reports that itself.
    unsafe {
        let array = (access.get_api)(info, api::VERSION.as_ptr());
        if array.is_null() {
            return false;
        }
        api::start(array);
        let (database, mut connection) = ((access.get_database)(info), ptr::null_mut());
        let is_connected = !database.is_null() && (api().connect)(*database, &mut connection) == 0;
        let add = |suffix: &str, parameters: &[Logical], result: &Logical, function| {
            let is_volatile = !suffix.is_empty() && shared.served.takes_packs();
            register(
                connection,
                &format!("{name}{suffix}"),
                (parameters, result),
                function,
                is_volatile,
                shared.clone(),
            )
        };
        let inputs =
            Vec::from_iter(Q::INPUTS.iter().map(|column| Logical::of(&column.ty, Way::In)));
        let row = Logical::of(&Type::Struct(Q::OUTPUTS), Way::Out);
        let text = || Logical::of(&Type::Varchar, Way::In);
        let has_started = is_connected
            && add("", &inputs, &if is_many { row.list() } else { row }, answer::<Q>)
            && add("_fingerprint", &[], &text(), fingerprint::<Q::Data>)
            && (!shared.served.takes_packs() || add("_load", &[text()], &text(), load::<Q::Data>));
        (api().disconnect)(&mut connection);
        if !has_started {
            let cause =
                format!("DuckDB did not take the function {name}: build it with another --name\0");
            (access.set_error)(info, cause.as_ptr().cast());
        }
        has_started
    }
}

/// # Safety
///
/// `connection` is open, and `function` is for these types and this data.
unsafe fn register<D>(
    connection: Handle,
    name: &str,
    (parameters, result): (&[Logical], &Logical),
    function: Function,
    is_volatile: bool,
    shared: Arc<Shared<D>>,
) -> bool {
    unsafe extern "C" fn release<D>(shared: *mut c_void) {
        // SAFETY: DuckDB calls this once, with what `register` gave it.
        drop(unsafe { Arc::from_raw(shared.cast::<Shared<D>>()) });
    }
    let (api, name) = (api(), CString::new(name).unwrap_or_default());
    // SAFETY: each call gets the function that was just made, and copies what else it is given.
    unsafe {
        let mut made = (api.create_scalar_function)();
        (api.scalar_function_set_name)(made, name.as_ptr());
        parameters.iter().for_each(|ty| (api.scalar_function_add_parameter)(made, ty.0));
        (api.scalar_function_set_return_type)(made, result.0);
        // Or else a NULL argument would make the result NULL.
        (api.scalar_function_set_special_handling)(made);
        if is_volatile {
            (api.scalar_function_set_volatile)(made);
        }
        (api.scalar_function_set_extra_info)(
            made,
            Arc::into_raw(shared).cast_mut().cast(),
            release::<D>,
        );
        (api.scalar_function_set_function)(made, function);
        let is_taken = (api.register_scalar_function)(connection, made) == 0;
        (api.destroy_scalar_function)(&mut made);
        is_taken
    }
}

/// Makes a call with its number of rows, and reports its failure.
///
/// # Safety
///
/// The handles are those that DuckDB gave a function that was registered with such data.
unsafe fn called<D>(
    info: Handle,
    chunk: Handle,
    call: impl FnOnce(&Shared<D>, usize) -> Result<(), Failure>,
) {
    // SAFETY: our caller promises the handles, and the message ends with a NUL.
    unsafe {
        let shared = &*(api().scalar_function_get_extra_info)(info).cast::<Shared<D>>();
        let count = (api().data_chunk_get_size)(chunk) as usize;
        if let Err(message) = shared.served.guarded(|| call(shared, count)) {
            (api().scalar_function_set_error)(info, message.as_ptr().cast());
        }
    }
}

unsafe extern "C" fn answer<Q: Each>(info: Handle, chunk: Handle, result: Handle) {
    // SAFETY: DuckDB has cast the arguments to the inputs' types, and flattened them.
    unsafe {
        called(info, chunk, |Shared { served, idle }: &Shared<Q::Data>, count| {
            let held = served.held()?;
            let mut arenas: [Arena; 2] =
                idle.lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default();
            let len = if Q::DIRECT.is_some() { direct::BLOCK } else { block_len::<Q>() };
            for first in (0..count).step_by(len) {
                let (vectors, block) = ((chunk, result), first..count.min(first + len));
                match Q::DIRECT {
                    Some(direct) => direct(&held.0, vectors, block, &mut arenas[1])?,
                    None => {
                        answer_block::<Q>(&held.0, served.is_many, vectors, block, &mut arenas)?
                    }
                }
            }
            if let Ok(mut idle) = idle.lock()
                && arenas.iter().all(|arena| arena.capacity() <= KEPT_BYTES)
            {
                idle.push(arenas);
            }
            Ok(())
        });
    }
}

/// # Safety
///
/// The handles are those of a call of [`answer`], which has the block's positions.
unsafe fn answer_block<'a, Q: Each>(
    data: &'a Q::Data,
    is_many: bool,
    (chunk, result): (Handle, Handle),
    block: core::ops::Range<usize>,
    [requests, query]: &'a mut [Arena; 2],
) -> Result<(), Failure> {
    requests.reset();
    let (rows, first) = (requests.filled(block.len(), Q::In::default())?, block.start);
    let start = rows.as_mut_ptr();
    let targets = Vec::from_iter(block.map(|at| (at, start.wrapping_add(at - first).cast())));
    for (at, member) in (0..).zip(&Q::In::form().members) {
        // SAFETY: the rows are blank, and are gone before the chunk is.
        unsafe {
            read::member((api().data_chunk_get_vector)(chunk, at), member, &targets, requests)
        }?;
    }
    let mut answers = Vec::with_capacity(rows.len());
    Q::run_each(data, rows, query, &mut answers)?;
    // SAFETY: the result's type was made from the form of these rows.
    unsafe {
        if is_many {
            let list = |rows: &&[Q::Out<'a>]| {
                Some(RawList { values: rows.as_ptr().cast(), len: rows.len(), flags: ptr::null() })
            };
            return Ok(write::lists(
                result,
                Q::Out::form(),
                None,
                first,
                answers.iter().map(list),
            )?);
        }
        let rows = Vec::from_iter(
            answers
                .iter()
                .map(|rows| rows.first().map_or(ptr::null(), |row| ptr::from_ref(row).cast())),
        );
        Ok(write::all(result, Q::Out::form(), first, rows)?)
    }
}

/// # Safety
///
/// `result` is a call's vector of text, which has that position.
unsafe fn give_text(result: Handle, at: usize, text: &str) {
    // SAFETY: our caller promises it.
    unsafe { write::text(result, (api().vector_get_data)(result).cast(), at, text.as_bytes()) }
}

unsafe extern "C" fn fingerprint<D>(info: Handle, chunk: Handle, result: Handle) {
    // SAFETY: it was registered with this data, and gives text.
    unsafe {
        called(info, chunk, |shared: &Shared<D>, count| {
            shared
                .served
                .held()
                .map(|held| (0..count).for_each(|at| give_text(result, at, &held.1)))
        });
    }
}

unsafe extern "C" fn load<D>(info: Handle, chunk: Handle, result: Handle) {
    // SAFETY: it was registered with this data, and takes and gives text.
    unsafe {
        called(info, chunk, |shared: &Shared<D>, count| {
            let paths = (api().data_chunk_get_vector)(chunk, 0);
            for at in 0..count {
                let text = (api().vector_get_data)(paths).cast::<Text>().add(at);
                let path = Validity::of(paths)
                    .holds(at)
                    .then(|| String::from_utf8_lossy(read::bytes(text)));
                let path = path.ok_or_else(|| Failure("the pack's path is NULL".to_owned()))?;
                give_text(result, at, &shared.served.load(Source::File(path.as_ref().as_ref()))?);
            }
            Ok(())
        });
    }
}
