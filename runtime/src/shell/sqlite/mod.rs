//! An extension of SQLite: the query as a table-valued function, and as a scalar one if it has one
//! output.

#![allow(unsafe_code)]

mod api;
mod arguments;
mod call;
mod results;
mod table;

use core::cell::RefCell;
use core::ffi::{CStr, c_char, c_int, c_void};
use std::ffi::CString;
use std::rc::Rc;

use self::api::{Function, Handle, Module, api};
use self::arguments::{Argument, Arguments, passed, tag};
use self::call::Call;
use self::results::Context;
use super::extension::{Described, Failure, Served, Source};
use super::json::write;

/// Defines the entry point. `$schema` declares the outputs, and then a hidden column for each input.
#[doc(hidden)]
#[macro_export]
macro_rules! __specgen_sqlite {
    ($query:ty: $schema:literal, $served:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn sqlite3_extension_init(
            database: *mut ::core::ffi::c_void,
            error: *mut *mut ::core::ffi::c_char,
            array: *const *const ::core::ffi::c_void,
        ) -> ::core::ffi::c_int {
            // SAFETY: SQLite calls it.
            unsafe {
                $crate::__shell::sqlite::start::<$query>(database, error, array, $schema, $served)
            }
        }
    };
}
pub use __specgen_sqlite as extension;

/// What a connection's functions share. SQLite lets one thread at a time into a connection.
struct Shared<Q: Described> {
    served: Served<Q::Data>,
    schema: &'static CStr,
    scalar: RefCell<Call<Q>>,
}

/// Adds the functions to a connection, and gives SQLite's status.
///
/// # Safety
///
/// The first three arguments are those that SQLite gave the entry point.
pub unsafe fn start<Q: Described>(
    database: Handle,
    error: *mut *mut c_char,
    array: *const *const c_void,
    schema: &'static CStr,
    served: Served<Q::Data>,
) -> c_int {
    unsafe extern "C" fn release<Q: Described>(shared: *mut c_void) {
        // SAFETY: SQLite calls this once for each share that it was given.
        drop(unsafe { Rc::from_raw(shared.cast::<Shared<Q>>()) });
    }
    let (name, takes_packs) = (served.name, served.takes_packs());
    let shared = Rc::new(Shared::<Q> { served, schema, scalar: RefCell::default() });
    let share = || Rc::into_raw(shared.clone()).cast_mut().cast();
    let named = |suffix: &str| CString::new(format!("{name}{suffix}")).unwrap_or_default();
    // What a pack gives may change, so no index may hold it.
    let pure = api::INNOCUOUS | if takes_packs { 0 } else { api::DETERMINISTIC };
    let functions: [(bool, &str, c_int, c_int, Function); 4] = [
        (Q::OUTPUTS.len() == 1, "", -1, pure, scalar::<Q>),
        (true, "_row", -1, api::INNOCUOUS, row::<Q>),
        (true, "_fingerprint", 0, pure, fingerprint::<Q>),
        (takes_packs, "_load", 1, api::DIRECT_ONLY, load::<Q>),
    ];
    let module: &'static Module = const { &table::module::<Q>() };
    // SAFETY: no other function is looked up until the version is known to have them all.
    unsafe {
        if let Err(message) = api::check_version(array) {
            error.as_mut().into_iter().for_each(|error| *error = message);
            return api::ERROR;
        }
        api::start(array);
        let mut status =
            (api().create_module_v2)(database, named("").as_ptr(), module, share(), release::<Q>);
        for (is_there, suffix, count, flags, function) in functions {
            if is_there && status == api::OK {
                let (name, flags) = (named(suffix), flags | api::UTF8);
                status = (api().create_function_v2)(
                    database,
                    name.as_ptr(),
                    count,
                    flags,
                    share(),
                    function,
                    None,
                    None,
                    release::<Q>,
                );
            }
        }
        status
    }
}

/// Makes a call, and reports its failure.
///
/// # Safety
///
/// `context` is the one that SQLite gave a function that [`start`] added.
#[inline]
unsafe fn called<Q: Described>(
    context: Handle,
    call: impl FnOnce(&Shared<Q>, Context) -> Result<(), Failure>,
) {
    // SAFETY: our caller promises it.
    let (shared, context) =
        unsafe { (&*(api().user_data)(context).cast::<Shared<Q>>(), Context::new(context)) };
    if let Err(message) = shared.served.guarded(|| call(shared, context)) {
        context.error(&message);
    }
}

/// # Safety
///
/// They are the count and the array of the call that SQLite is making.
unsafe fn copy(count: c_int, values: *const Handle, to: &mut Arguments) -> Result<(), Failure> {
    // SAFETY: our caller promises it.
    unsafe { passed(count, values).iter().try_for_each(|&value| to.push(value).map(drop)) }
}

unsafe extern "C" fn scalar<Q: Described>(context: Handle, count: c_int, values: *const Handle) {
    // SAFETY: SQLite is calling.
    unsafe {
        called(context, |Shared { served, scalar, .. }: &Shared<Q>, context| {
            let mut call = scalar.borrow_mut();
            call.run(served, |arguments| copy(count, values, arguments))?;
            let (row, arena) = call.rows();
            match row(0) {
                _ if served.is_many => {
                    let values = (0..).map_while(row).map(|row| row.field(0));
                    context.written(arena, |writer| write::array(writer, values))?;
                }
                Some(row) => context.column(row, 0, arena)?,
                None => context.null(),
            }
            Ok(())
        });
    }
}

unsafe extern "C" fn row<Q: Described>(context: Handle, count: c_int, values: *const Handle) {
    unsafe extern "C" fn release(row: *mut c_void) {
        // SAFETY: SQLite calls this once, with the box below.
        drop(unsafe { Box::from_raw(row.cast::<Arguments>()) });
    }
    // SAFETY: SQLite is calling, and the tag lasts.
    unsafe {
        called(context, |_: &Shared<Q>, _| {
            let mut row = Box::<Arguments>::default();
            copy(count, values, &mut row)?;
            (api().result_pointer)(context, Box::into_raw(row).cast(), tag().as_ptr(), release);
            Ok(())
        });
    }
}

unsafe extern "C" fn fingerprint<Q: Described>(context: Handle, _: c_int, _: *const Handle) {
    // SAFETY: SQLite is calling.
    unsafe {
        called(context, |shared: &Shared<Q>, context| {
            shared.served.held().map(|held| context.text(held.1.as_bytes()))
        });
    }
}

unsafe extern "C" fn load<Q: Described>(context: Handle, count: c_int, values: *const Handle) {
    // SAFETY: SQLite is calling.
    unsafe {
        called(context, |shared: &Shared<Q>, context| {
            let mut given = Arguments::default();
            copy(count, values, &mut given)?;
            let source = match &given.all[..] {
                [Argument::Text(path)] if let Ok(path) = str::from_utf8(given.bytes(path)) => {
                    Source::File(path.as_ref())
                }
                [Argument::Blob(pack)] => Source::Bytes(given.bytes(pack)),
                _ => return Err(Failure("a pack is given by its path, or as a BLOB".to_owned())),
            };
            context.text(shared.served.load(source)?.as_bytes());
            shared.scalar.borrow_mut().forget_data();
            Ok(())
        });
    }
}
